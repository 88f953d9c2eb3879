/* Reads a request's arguments, and builds its answer. */
#include "request.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* No entity has this generation, since the top bit of a handle marks it as pending. */
#define ANY_GENERATION UINT32_MAX

bool cvx_refuse(cvx_request *request, int status, const char *format, ...)
{
    if (request->status == CVX_OK) {
        request->status = status;
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(request->error, sizeof request->error, format, arguments);
        va_end(arguments);
    }
    return false;
}

bool cvx_refuse_memory(cvx_request *request)
{
    return cvx_refuse(request, CVX_NO_MEMORY, "the explorer ran out of memory");
}

void cvx_answer(cvx_request *request, json_t *value)
{
    request->json = value;
    if (!value) {
        cvx_refuse_memory(request);
    }
}

void cvx_append(cvx_request *request, json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) != 0) {
        cvx_refuse_memory(request);
    }
}

void cvx_put(cvx_request *request, json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0) {
        cvx_refuse_memory(request);
    }
}

bool cvx_write_bytes(const char *text, size_t size, void *request)
{
    cvx_request *self = request;
    if (self->size + size >= self->capacity) {
        const size_t capacity = 2 * (self->size + size) + 1;
        char *bytes = realloc(self->bytes, capacity);
        if (!bytes) {
            return cvx_refuse_memory(self);
        }
        self->bytes = bytes;
        self->capacity = capacity;
    }
    memcpy(self->bytes + self->size, text, size);
    self->size += size;
    return true;
}

/* The bytes in the character that begins here, or zero if none does. Jansson is the judge of UTF-8. */
static size_t character_size(const char *text, size_t size)
{
    const unsigned char first = (unsigned char)*text;
    if (first < 0x80) {
        return 1;
    }
    const size_t needed = 2 + (size_t)(first >= 0xe0) + (size_t)(first >= 0xf0);
    json_t *character = needed <= size ? json_stringn(text, needed) : NULL;
    const bool is_valid = character != NULL;
    json_decref(character);
    return is_valid ? needed : 0;
}

json_t *cvx_text_of(const char *text, size_t size)
{
    static const char replacement[] = "\xef\xbf\xbd";
    const size_t replacement_size = sizeof replacement - 1;
    json_t *string = json_stringn(text, size);
    char *mended = string ? NULL : malloc(size * replacement_size + 1);
    if (!mended) {
        return string;
    }
    size_t length = 0;
    for (size_t at = 0; at < size;) {
        const size_t valid = character_size(text + at, size - at);
        memcpy(mended + length, valid ? text + at : replacement, valid ? valid : replacement_size);
        length += valid ? valid : replacement_size;
        at += valid ? valid : 1;
    }
    string = json_stringn(mended, length);
    free(mended);
    return string;
}

json_t *cvx_text(const char *text)
{
    return text ? cvx_text_of(text, strlen(text)) : json_null();
}

json_t *cvx_entity_id(cvy_entity entity)
{
    return entity ? json_sprintf("#%" PRIu32 ".%" PRIu64, cvy_entity_index(entity), entity >> 32)
                  : json_null();
}

/* Reads the digits at `*text`. False if there are none, or if they make more than `most`. */
static bool read_digits(const char **text, uint64_t most, uint64_t *out)
{
    const char *start = *text;
    for (*out = 0; isdigit((unsigned char)**text); ++*text) {
        if (__builtin_mul_overflow(*out, 10, out) || __builtin_add_overflow(*out, **text - '0', out)) {
            return false;
        }
    }
    return *text != start && *out <= most;
}

bool cvx_read_entity_id(const char *text, cvy_entity *out)
{
    uint64_t index = 0, generation = ANY_GENERATION;
    text += strspn(text, " \t");
    text += *text == '#';
    if (!read_digits(&text, UINT32_MAX, &index)) {
        return false;
    }
    if (*text == '.') {
        text++;
        if (!read_digits(&text, INT32_MAX, &generation) || !generation) {
            return false;
        }
    }
    *out = generation << 32 | index;
    return !text[strspn(text, " \t")];
}

bool cvx_id_matches(cvy_entity id, cvy_entity entity)
{
    return id == entity ||
           (id >> 32 == ANY_GENERATION && entity && cvy_entity_index(id) == cvy_entity_index(entity));
}

static void complete_id(const cvy_table_info *table, void *context)
{
    cvy_entity *id = context;
    for (size_t row = 0; row < table->rows && *id >> 32 == ANY_GENERATION; row++) {
        *id = cvx_id_matches(*id, table->entities[row]) ? table->entities[row] : *id;
    }
}

cvy_entity cvx_find_entity(cvx_request *request, cvy_world *world, const char *text)
{
    cvy_entity id = 0;
    if (!cvx_read_entity_id(text, &id)) {
        return cvx_refuse(request, CVX_BAD_REQUEST, "\"%s\" is no entity's id, such as #12.1", text);
    }
    if (id >> 32 == ANY_GENERATION) {
        cvy_inspect_tables(world, complete_id, &id);
    }
    if (id >> 32 == ANY_GENERATION || !cvy_alive(world, id)) {
        return cvx_refuse(request, CVX_NOT_FOUND, "entity %s is not alive", text);
    }
    return id;
}

const char *cvx_text_argument(cvx_request *request, const char *name)
{
    const char *text = json_string_value(json_object_get(request->arguments, name));
    if (!text) {
        cvx_refuse(request, CVX_BAD_REQUEST, "the request needs \"%s\", as a string", name);
    }
    return text;
}

cvy_entity cvx_entity_argument(cvx_request *request, cvy_world *world, const char *name)
{
    const char *text = cvx_text_argument(request, name);
    return text ? cvx_find_entity(request, world, text) : 0;
}

const cvy_type *cvx_type_argument(cvx_request *request, cvy_world *world, const char *name)
{
    const char *text = cvx_text_argument(request, name);
    const cvy_type *type = text && *text ? cvy_type_find(world, text) : NULL;
    if (text && !type) {
        cvx_refuse(request, CVX_NOT_FOUND, "the world has no type named \"%s\"", text);
    }
    return type;
}

bool cvx_flag_argument(cvx_request *request, const char *name, bool *out)
{
    const json_t *flag = json_object_get(request->arguments, name);
    if (!json_is_boolean(flag)) {
        return cvx_refuse(request, CVX_BAD_REQUEST, "the request needs \"%s\", as true or false", name);
    }
    *out = json_is_true(flag);
    return true;
}

bool cvx_number_argument(cvx_request *request, const char *name, uint64_t most, uint64_t *out)
{
    const json_t *number = json_object_get(request->arguments, name);
    const char *text = json_string_value(number);
    if (json_is_integer(number) && json_integer_value(number) >= 0 &&
        (uint64_t)json_integer_value(number) <= most) {
        *out = (uint64_t)json_integer_value(number);
        return true;
    }
    return !number || (text && read_digits(&text, most, out) && !*text) ||
           cvx_refuse(request, CVX_BAD_REQUEST, "\"%s\" takes a whole number from 0 to %" PRIu64, name, most);
}

const cvy_type **cvx_list_types(cvx_request *request, cvy_world *world, size_t *count)
{
    *count = cvy_world_types(world, NULL, 0);
    const cvy_type **types = (const cvy_type **)calloc(*count + 1, sizeof(cvy_type *));
    if (!types || cvy_world_types(world, types, *count) != *count) {
        free((void *)types);
        *count = 0;
        cvx_refuse_memory(request);
        return NULL;
    }
    return types;
}

double cvx_seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
