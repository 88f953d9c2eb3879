/* Error messages that say where in a JSON document the fault lies. */
#ifndef COVEY_JSON_ERRORS_H
#define COVEY_JSON_ERRORS_H

#include <covey/json.h>

#include <jansson.h>

/* One step of the path to a value. Steps live on the stack, and are spelled out only when something fails.
 * The outermost has no `outer`; its key is the document's name or null, and it says where errors go. */
typedef struct cvy_json_place {
    const struct cvy_json_place *outer;
    const char *key; /* null for an element of an array */
    size_t index;
    const char *entity; /* the name of the entity that lies here, or null */
    cvy_json_error *error;
} cvy_json_place;

#define DOCUMENT(name, error_) (&(const cvy_json_place){.key = (name), .error = (error_)})
#define MEMBER(place, name) (&(const cvy_json_place){.outer = (place), .key = (name)})
#define ELEMENT(place, number) (&(const cvy_json_place){.outer = (place), .index = (number)})

void cvy_json_report(const cvy_json_place *place, cvy_result code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* These report, and give the code. */
#define FAIL(place, code, ...) (cvy_json_report(place, code, __VA_ARGS__), (cvy_result)(code))
#define FAIL_FORMAT(place, ...) FAIL(place, CVY_ERROR_FORMAT, __VA_ARGS__)
#define FAIL_MEMORY(place) FAIL(place, CVY_ERROR_MEMORY, "out of memory")
#define FAIL_EXPECTED(place, json, wanted)                                                                   \
    (cvy_json_report_expected(place, json, wanted), (cvy_result)CVY_ERROR_FORMAT)
void cvy_json_report_expected(const cvy_json_place *place, const json_t *json, const char *wanted);

/* Passes on the world's last error if `result` is one, and returns `result`. */
cvy_result cvy_json_check(const cvy_json_place *place, cvy_world *world, cvy_result result);

/* The search for the known name that is nearest to an unknown one. */
typedef struct cvy_json_guess {
    const char *unknown;
    const char *nearest;
    size_t distance;
} cvy_json_guess;

void cvy_json_consider(cvy_json_guess *guess, const char *known);
void cvy_json_consider_keys(cvy_json_guess *guess, const json_t *object);

/* Reports that there is no `thing` of that name. */
#define FAIL_UNKNOWN(place, guess, thing)                                                                    \
    (cvy_json_report_unknown(place, guess, thing), (cvy_result)CVY_ERROR_FORMAT)
void cvy_json_report_unknown(const cvy_json_place *place, const cvy_json_guess *guess, const char *thing);

/* Fails unless `json` is an object whose keys are all in `keys`, which ends in a null. `values` gets the
 * value of each key that is present. */
cvy_result cvy_json_unpack(const cvy_json_place *place, const json_t *json, const char *const *keys,
                           const json_t **values);

#endif
