/* Spells out paths, and finds the name that was probably meant. */
#include "errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    SHOWN_STEPS = 12,     /* of a longer path, the first steps are left out */
    COMPARED_LETTERS = 64 /* of each name, in the search for the nearest */
};

typedef struct sentence {
    char *text;
    size_t size, length;
} sentence;

__attribute__((format(printf, 2, 0))) static void say_list(sentence *self, const char *format, va_list list)
{
    const int length = vsnprintf(self->text + self->length, self->size - self->length, format, list);
    self->length += length < 0 ? 0 : (size_t)length;
    self->length = self->length < self->size ? self->length : self->size - 1;
}

__attribute__((format(printf, 2, 3))) static void say(sentence *self, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    say_list(self, format, list);
    va_end(list);
}

static void say_path(sentence *self, const cvy_json_place *place, int steps)
{
    const bool is_first = !place->outer->outer;
    if (!is_first && steps) {
        say_path(self, place->outer, steps - 1);
    } else if (!is_first) {
        say(self, "...");
    }
    if (place->key) {
        say(self, "%s%.100s", is_first ? "" : ".", place->key);
    } else {
        say(self, "[%zu]", place->index);
    }
}

/* The bytes in the UTF-8 character at `text`; zero for a malformed one or a control character. */
static size_t printable_size(const unsigned char *text)
{
    const size_t size = text[0] < 0x80 ? 1 : text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    const unsigned least = text[0] == 0xe0 || text[0] == 0xc2 ? 0xa0 : text[0] == 0xf0 ? 0x90 : 0x80;
    const unsigned most = text[0] == 0xed ? 0x9f : text[0] == 0xf4 ? 0x8f : 0xbf;
    if (text[0] < ' ' || (text[0] >= 0x7f && text[0] < 0xc2) || text[0] > 0xf4) {
        return 0;
    }
    for (size_t i = 1; i < size; i++) {
        if (text[i] < (i == 1 ? least : 0x80) || text[i] > (i == 1 ? most : 0xbf)) {
            return 0;
        }
    }
    return size;
}

/* A message quotes the user's text, cut short at any byte, and goes to a terminal. */
static void make_printable(char *text)
{
    while (*text) {
        const size_t size = printable_size((const unsigned char *)text);
        if (!size) {
            *text = '?';
        }
        text += size ? size : 1;
    }
}

void cvy_json_report(const cvy_json_place *place, cvy_result code, const char *format, ...)
{
    const cvy_json_place *document = place;
    const char *entity = NULL;
    for (; document->outer; document = document->outer) {
        entity = entity ? entity : document->entity;
    }
    cvy_json_error error = {.code = code};
    sentence self = {error.message, sizeof error.message, 0};
    if (document->key) {
        say(&self, "%.400s: ", document->key);
    }
    if (place != document) {
        say_path(&self, place, SHOWN_STEPS);
        if (entity) {
            say(&self, " (in \"%.100s\")", entity);
        }
        say(&self, ": ");
    }
    va_list list;
    va_start(list, format);
    say_list(&self, format, list);
    va_end(list);
    make_printable(error.message);
    if (document->error) {
        *document->error = error;
    } else {
        (void)fprintf(stderr, "covey: %s\n", error.message);
    }
}

void cvy_json_report_expected(const cvy_json_place *place, const json_t *json, const char *wanted)
{
    static const char *const kinds[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array", [JSON_STRING] = "a text",
        [JSON_INTEGER] = "a number", [JSON_REAL] = "a number",  [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",      [JSON_NULL] = "null"};
    if (json_is_string(json)) {
        cvy_json_report(place, CVY_ERROR_FORMAT, "expected %s, but found the text \"%.100s\"", wanted,
                        json_string_value(json));
    } else {
        cvy_json_report(place, CVY_ERROR_FORMAT, "expected %s, but found %s", wanted,
                        json ? kinds[json_typeof(json)] : "nothing");
    }
}

cvy_result cvy_json_check(const cvy_json_place *place, cvy_world *world, cvy_result result)
{
    if (result) {
        const char *message = NULL;
        const bool is_known = cvy_world_error(world, &message) == result && message;
        cvy_json_report(place, result, "%s", is_known ? message : cvy_result_text(result));
    }
    return result;
}

static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* The edit distance, in which a change of case costs half as much as any other edit. */
static size_t distance_between(const char *a, const char *b)
{
    const size_t width = strnlen(b, COMPARED_LETTERS);
    size_t row[COMPARED_LETTERS + 1];
    for (size_t k = 0; k <= COMPARED_LETTERS; k++) {
        row[k] = 2 * k;
    }
    for (size_t i = 0; i < COMPARED_LETTERS && a[i]; i++) {
        size_t diagonal = row[0];
        row[0] += 2;
        for (size_t k = 0; k < width; k++) {
            const size_t change = diagonal + (a[i] != b[k]) + (lower_case(a[i]) != lower_case(b[k]));
            const size_t gap = (row[k] < row[k + 1] ? row[k] : row[k + 1]) + 2;
            diagonal = row[k + 1];
            row[k + 1] = change < gap ? change : gap;
        }
    }
    return row[width];
}

void cvy_json_consider(cvy_json_guess *guess, const char *known)
{
    const size_t distance = known ? distance_between(guess->unknown, known) : 0;
    if (known && (!guess->nearest || distance < guess->distance)) {
        guess->nearest = known;
        guess->distance = distance;
    }
}

void cvy_json_consider_keys(cvy_json_guess *guess, const json_t *object)
{
    for (void *at = json_object_iter((json_t *)object); at;
         at = json_object_iter_next((json_t *)object, at)) {
        cvy_json_consider(guess, json_object_iter_key(at));
    }
}

void cvy_json_report_unknown(const cvy_json_place *place, const cvy_json_guess *guess, const char *thing)
{
    if (guess->nearest) {
        cvy_json_report(place, CVY_ERROR_FORMAT, "there is no %s \"%.100s\"; the nearest is \"%.100s\"",
                        thing, guess->unknown, guess->nearest);
    } else {
        cvy_json_report(place, CVY_ERROR_FORMAT, "there is no %s \"%.100s\", nor any other", thing,
                        guess->unknown);
    }
}

cvy_result cvy_json_unpack(const cvy_json_place *place, const json_t *json, const char *const *keys,
                           const json_t **values)
{
    if (!json_is_object(json)) {
        return FAIL_EXPECTED(place, json, "an object");
    }
    for (void *at = json_object_iter((json_t *)json); at; at = json_object_iter_next((json_t *)json, at)) {
        cvy_json_guess guess = {.unknown = json_object_iter_key(at)};
        size_t i = 0;
        while (keys[i] && (keys[i][0] != guess.unknown[0] || strcmp(keys[i], guess.unknown) != 0)) {
            i++;
        }
        if (!keys[i]) {
            for (i = 0; keys[i]; i++) {
                cvy_json_consider(&guess, keys[i]);
            }
            return FAIL_UNKNOWN(place, &guess, "key");
        }
        values[i] = json_object_iter_value(at);
    }
    return CVY_OK;
}
