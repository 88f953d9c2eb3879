/* One HTTP request, between the server's thread that read it and the host's thread that answers it. */
#ifndef COVEY_EXPLORER_REQUEST_H
#define COVEY_EXPLORER_REQUEST_H

#include <covey/covey.h>
#include <covey/explorer.h>

#include <jansson.h>

enum {
    CVX_OK = 200,
    CVX_BAD_REQUEST = 400,
    CVX_UNAUTHORIZED = 401,
    CVX_FORBIDDEN = 403,
    CVX_NOT_FOUND = 404,
    CVX_BAD_METHOD = 405,
    CVX_LENGTH_REQUIRED = 411,
    CVX_TOO_LARGE = 413,
    CVX_NO_MEMORY = 500,
    CVX_UNAVAILABLE = 503
};

typedef struct cvx_request cvx_request;

typedef struct cvx_route {
    const char *method, *path;
    void (*answer)(cvy_explorer *explorer, cvx_request *request);
    bool is_urgent; /* cheap or rare, so that every request for it is urgent */
} cvx_route;

struct cvx_request {
    const cvx_route *route;
    json_t *arguments; /* an object: the parameters of a GET, all strings, or the body of a POST */
    bool is_urgent;    /* it is not put off to save the host's time */

    /* The answer is `error` unless the status is CVX_OK; then `json` if that is set; and otherwise `bytes`.
     */
    int status;
    char error[1024];
    json_t *json;
    char *bytes;
    size_t size, capacity;
    bool is_html;
    double seconds; /* that the host spent on it */

    /* The server's lock guards these. */
    cvx_request *next;
    bool is_taken, is_answered;
};

/* Fails the request, unless it has failed already. Returns false. */
__attribute__((format(printf, 3, 4))) bool cvx_refuse(cvx_request *request, int status, const char *format,
                                                      ...);
bool cvx_refuse_memory(cvx_request *request);

/* These take over `value`. If it or its container is null, for want of memory, they fail the request. */
void cvx_answer(cvx_request *request, json_t *value);
void cvx_append(cvx_request *request, json_t *array, json_t *value);
void cvx_put(cvx_request *request, json_t *object, const char *key, json_t *value);

/* Adds to a request's `bytes`. It serves as a cvy_output's `write`. */
bool cvx_write_bytes(const char *text, size_t size, void *request);

/* A JSON string of any bytes, with U+FFFD for each that is not UTF-8. A null text gives JSON's null. */
json_t *cvx_text(const char *text);
json_t *cvx_text_of(const char *text, size_t size);

/* Such as "#12.1", or JSON's null. */
json_t *cvx_entity_id(cvy_entity entity);

/* Reads "#12.1", "12.1", "#12" or "12". The last two give a handle with no generation, which is not zero. */
bool cvx_read_entity_id(const char *text, cvy_entity *out);
bool cvx_id_matches(cvy_entity id, cvy_entity entity);

/* The living entity that such a text names. Otherwise it fails the request, and returns zero. */
cvy_entity cvx_find_entity(cvx_request *request, cvy_world *world, const char *text);

static inline bool cvx_has_argument(const cvx_request *request, const char *name)
{
    return json_object_get(request->arguments, name) != NULL;
}

/* These fail the request, and return zero, if the argument is missing or of the wrong sort. */
const char *cvx_text_argument(cvx_request *request, const char *name);
cvy_entity cvx_entity_argument(cvx_request *request, cvy_world *world, const char *name);
const cvy_type *cvx_type_argument(cvx_request *request, cvy_world *world, const char *name);
bool cvx_flag_argument(cvx_request *request, const char *name, bool *out);

/* The same for a whole number up to `most`, but leaves `out` alone if the argument is missing. */
bool cvx_number_argument(cvx_request *request, const char *name, uint64_t most, uint64_t *out);

/* All the world's types by name, for the caller to free. Null if that failed the request. */
const cvy_type **cvx_list_types(cvx_request *request, cvy_world *world, size_t *count);

/* On the monotonic clock. */
double cvx_seconds_now(void);

#endif
