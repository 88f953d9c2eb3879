/* Converts whole values by their shapes. */
#include "shape.h"

#include <stdlib.h>
#include <string.h>

typedef struct value_writer {
    const cvy_json_shape *shape;
    const char *item;
    const bool *wanted;
    const cvy_json_naming *naming;
    bool failed;
} value_writer;

static bool is_array_field(const cvy_json_field *field)
{
    return field->count > 1 && field->kind != CVY_CHAR;
}

static json_t *write_field(value_writer *self, const cvy_json_field *field)
{
    json_t *json =
        is_array_field(field) ? json_array() : cvy_json_write_element(field, self->item, 0, self->naming);
    self->failed |= !json;
    for (size_t i = 0; is_array_field(field) && i < field->count && !self->failed; i++) {
        self->failed =
            json_array_append_new(json, cvy_json_write_element(field, self->item, i, self->naming));
    }
    return json;
}

/* Null if there is nothing to write. In an array, {} holds the place of such an element. */
static json_t *write_tree(value_writer *self, json_t *tree)
{
    if (json_is_integer(tree)) {
        const size_t number = (size_t)json_integer_value(tree);
        const cvy_json_field *field = &self->shape->fields[number];
        const bool is_wanted = (!self->wanted || self->wanted[number]) && cvy_json_exists(field, self->item);
        return is_wanted ? write_field(self, field) : NULL;
    }
    json_t *json = NULL;
    for (size_t i = 0; i < json_array_size(tree) && !self->failed; i++) {
        json_t *inner = write_tree(self, json_array_get(tree, i));
        if (inner) {
            json = json ? json : json_array();
            while (json_array_size(json) < i && !self->failed) {
                self->failed = json_array_append_new(json, json_object());
            }
            self->failed |= json_array_append_new(json, inner) != 0;
        }
    }
    for (void *at = json_object_iter(tree); at && !self->failed; at = json_object_iter_next(tree, at)) {
        json_t *inner = write_tree(self, json_object_iter_value(at));
        if (inner) {
            json = json ? json : json_object();
            self->failed |= json_object_set_new_nocheck(json, json_object_iter_key(at), inner) != 0;
        }
    }
    return json;
}

json_t *cvy_json_write_saved_form(const cvy_type *type, const char *value)
{
    char no_room = 0; /* so that a hook never sees null */
    const size_t size = type->save(value, &no_room, 0, type->context);
    char *bytes = malloc(size + 1);
    json_t *json = bytes && type->save(value, bytes, size, type->context) == size
                       ? cvy_json_write_hex(bytes, size)
                       : NULL;
    free(bytes);
    return json;
}

/* The bytes of a type with hooks hold pointers, which mean nothing elsewhere. */
static bool is_raw_bytes(const cvy_json_shape *shape)
{
    const cvy_type *type = shape->type;
    return shape->size && !shape->field_count && !type->copy && !type->destroy && !type->save && !type->load;
}

static json_t *write_item(value_writer *self)
{
    const cvy_json_shape *shape = self->shape;
    json_t *json = write_tree(self, shape->tree);
    json = json ? json : json_object();
    if (is_raw_bytes(shape)) {
        self->failed |=
            json_object_set_new(json, BYTES_KEY, cvy_json_write_hex(self->item, shape->size)) != 0;
    }
    return json;
}

json_t *cvy_json_write_values(const cvy_json_shape *shape, const char *items, size_t count,
                              const bool *wanted, const cvy_json_naming *naming)
{
    if (shape->is_text) {
        return cvy_json_write_text(items, count);
    }
    value_writer self = {.shape = shape, .item = items, .wanted = wanted, .naming = naming};
    json_t *json = shape->type->item_size ? json_array() : write_item(&self);
    for (size_t i = 0; shape->type->item_size && i < count && !self.failed; i++) {
        self.item = items + i * shape->size;
        json_t *item = write_item(&self);
        self.failed |= json_array_append_new(json, item) != 0;
    }
    if (self.failed) {
        json_decref(json);
        return NULL;
    }
    return json;
}

static cvy_result fail_unknown_field(const cvy_json_place *place, const cvy_json_shape *shape,
                                     const json_t *tree, const char *key)
{
    if (!shape->field_count) {
        return FAIL_FORMAT(place, "%s %s, so it has no field \"%.100s\"", shape->type->name,
                           shape->size ? "declares no fields" : "is a tag", key);
    }
    cvy_json_guess guess = {.unknown = key};
    cvy_json_consider_keys(&guess,
                           tree == shape->accepted && json_is_object(shape->tree) ? shape->tree : tree);
    return FAIL_UNKNOWN(place, &guess, "field");
}

static cvy_result fail_too_long(const cvy_json_place *place, const json_t *json, size_t most)
{
    return FAIL_FORMAT(place, "the array has %zu elements, but only %zu fit", json_array_size(json), most);
}

/* Notes the JSON of each field in `shape->given`. An empty object gives nothing, wherever it stands. */
static cvy_result match_tree(const cvy_json_place *place, cvy_json_shape *shape, const json_t *tree,
                             const json_t *json)
{
    if (json_is_object(json) && !json_object_size(json)) {
        return CVY_OK;
    }
    if (json_is_integer(tree)) {
        const size_t number = (size_t)json_integer_value(tree);
        if (shape->given[number]) {
            return FAIL_FORMAT(place, "%s is given twice, by two of its names", shape->fields[number].name);
        }
        shape->given[number] = json;
        return CVY_OK;
    }
    if (!json || json_typeof(json) != json_typeof(tree)) {
        return FAIL_EXPECTED(place, json, json_is_array(tree) ? "an array" : "an object");
    }
    cvy_result result = CVY_OK;
    if (json_is_array(json)) {
        if (json_array_size(json) > json_array_size(tree)) {
            return fail_too_long(place, json, json_array_size(tree));
        }
        for (size_t i = 0; i < json_array_size(json) && !result; i++) {
            result = match_tree(ELEMENT(place, i), shape, json_array_get(tree, i), json_array_get(json, i));
        }
        return result;
    }
    for (void *at = json_object_iter((json_t *)json); at && !result;
         at = json_object_iter_next((json_t *)json, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *inner = json_object_get(tree, key);
        if (inner) {
            result = match_tree(MEMBER(place, key), shape, inner, json_object_iter_value(at));
        } else if (tree != shape->accepted || !((shape->type->load && strcmp(key, SAVED_KEY) == 0) ||
                                                (is_raw_bytes(shape) && strcmp(key, BYTES_KEY) == 0))) {
            result = fail_unknown_field(place, shape, tree, key);
        }
    }
    return result;
}

static cvy_result read_field(const cvy_json_place *place, const cvy_json_field *field, const json_t *json,
                             char *item, const cvy_json_naming *naming)
{
    if (!cvy_json_exists(field, item)) {
        return FAIL_FORMAT(place, "this member of a union exists only while %s is %u", field->selector->name,
                           field->when);
    }
    if (!is_array_field(field)) {
        return cvy_json_read_element(place, field, json, item, 0, naming);
    }
    if (!json_is_array(json)) {
        return FAIL_EXPECTED(place, json, "an array");
    }
    cvy_result result =
        json_array_size(json) > field->count ? fail_too_long(place, json, field->count) : CVY_OK;
    for (size_t i = 0; i < json_array_size(json) && !result; i++) {
        result = cvy_json_read_element(ELEMENT(place, i), field, json_array_get(json, i), item, i, naming);
    }
    return result;
}

/* A member that a union has come to hold starts as zero, and not as the bytes of the last one. */
static void clear_new_members(const cvy_json_shape *shape, size_t selector, char *item)
{
    for (size_t i = selector + 1; i < shape->field_count && shape->fields[i].selector; i++) {
        const cvy_json_field *member = &shape->fields[i];
        for (size_t k = 0; !shape->was_selected[i] && cvy_json_exists(member, item) && k < member->count;
             k++) {
            cvy_json_set_bits(member, item, k, 0);
        }
    }
}

static cvy_result read_raw_bytes(const cvy_json_place *place, const cvy_json_shape *shape, const json_t *hex,
                                 char *item)
{
    if (json_is_string(hex) && json_string_length(hex) != 2 * shape->size) {
        return FAIL_FORMAT(place, "%s takes %zu hexadecimal digits, but there are %zu", shape->type->name,
                           2 * shape->size, json_string_length(hex));
    }
    return hex ? cvy_json_read_hex(place, hex, item) : CVY_OK;
}

/* A value may be bare or an object whatever the type's fields are now, so a scene outlasts a patch that adds
 * a second field, or removes it. */
static const json_t *tree_for(const cvy_json_shape *shape, const json_t *json)
{
    const json_t *bare = json_object_get(shape->accepted, BARE_FIELD);
    return bare && (!json_is_object(json) || json_object_get(json, BYTES_KEY)) ? bare : shape->accepted;
}

cvy_result cvy_json_read_item(const cvy_json_place *place, cvy_json_shape *shape, const json_t *json,
                              char *item, const cvy_json_naming *naming)
{
    for (size_t i = 0; i < shape->field_count; i++) {
        shape->given[i] = NULL;
        shape->was_selected[i] = cvy_json_exists(&shape->fields[i], item);
    }
    cvy_result result = match_tree(place, shape, tree_for(shape, json), json);
    if (!result && is_raw_bytes(shape)) {
        return read_raw_bytes(MEMBER(place, BYTES_KEY), shape, json_object_get(json, BYTES_KEY), item);
    }
    /* In the order of declaration, which puts a union's selector before its members. */
    for (size_t i = 0; i < shape->field_count && !result; i++) {
        const cvy_json_field *field = &shape->fields[i];
        if (shape->given[i]) {
            result = read_field(json_is_integer(shape->tree) ? place : MEMBER(place, field->name), field,
                                shape->given[i], item, naming);
            if (!field->selector) {
                clear_new_members(shape, i, item);
            }
        }
    }
    return result;
}

static cvy_result check_flat(const cvy_json_place *place, const cvy_type *type)
{
    if (!type || type->descriptor_size < sizeof *type) {
        return FAIL(place, CVY_ERROR_ARGUMENT, "the type is null, or is not a world's own descriptor");
    }
    for (size_t i = 0; type->details && i < type->details->count; i++) {
        if (type->details->items[i].nested) {
            return FAIL(place, CVY_ERROR_ARGUMENT,
                        "%s nests structs, so take its descriptor from cvy_type_find", type->name);
        }
    }
    return CVY_OK;
}

json_t *cvy_json_from_value(const cvy_type *type, const void *values, size_t count, cvy_json_error *error)
{
    const cvy_json_place *place = DOCUMENT(NULL, error);
    if (check_flat(place, type)) {
        return NULL;
    }
    if (!values && (type->item_size ? count : type->size)) {
        cvy_json_report(place, CVY_ERROR_ARGUMENT, "the value of %s is null", type->name);
        return NULL;
    }
    cvy_json_shape shape;
    json_t *json =
        cvy_json_shape_init(&shape, type) ? cvy_json_write_values(&shape, values, count, NULL, NULL) : NULL;
    cvy_json_shape_release(&shape);
    if (!json ||
        (type->save && json_object_set_new(json, SAVED_KEY, cvy_json_write_saved_form(type, values)))) {
        json_decref(json);
        (void)FAIL_MEMORY(place);
        return NULL;
    }
    return json;
}

cvy_result cvy_json_to_value(const cvy_type *type, const json_t *json, void *value, cvy_json_error *error)
{
    const cvy_json_place *document = DOCUMENT(NULL, error);
    cvy_result result = check_flat(document, type);
    if (result) {
        return result;
    }
    const cvy_json_place *place = MEMBER(document, type->name);
    if (!json || (!value && type->size)) {
        return FAIL(place, CVY_ERROR_ARGUMENT, "the JSON or the value is null");
    }
    if (json_object_get(json, SAVED_KEY)) {
        return FAIL_FORMAT(place, "only a scene can give \"" SAVED_KEY "\"");
    }
    cvy_json_shape shape;
    char *draft = cvy_json_shape_init(&shape, type) ? calloc(shape.size + 1, 1) : NULL;
    if (draft && value) {
        memcpy(draft, value, shape.size);
    }
    result = draft ? cvy_json_read_item(place, &shape, json, draft, NULL) : FAIL_MEMORY(place);
    if (!result && value) {
        memcpy(value, draft, shape.size);
    }
    free(draft);
    cvy_json_shape_release(&shape);
    return result;
}

static cvy_result unpack_field(const cvy_json_place *place, const cvy_type *type, const cvy_field *field,
                               size_t element, const void *value, cvy_json_field *out)
{
    const cvy_result result = check_flat(place, type);
    if (result) {
        return result;
    }
    if (!field || !value) {
        return FAIL(place, CVY_ERROR_ARGUMENT, "the field or the value of %s is null", type->name);
    }
    *out = cvy_json_field_of(field);
    out->constants = cvy_json_constants_of(type, field->name);
    return element < (is_array_field(out) ? out->count : 1)
               ? CVY_OK
               : FAIL(place, CVY_ERROR_ARGUMENT, "%s.%s has no element %zu", type->name, field->name,
                      element);
}

json_t *cvy_json_from_field(const cvy_type *type, const cvy_field *field, size_t element, const void *value,
                            cvy_json_error *error)
{
    cvy_json_field unpacked;
    if (unpack_field(DOCUMENT(NULL, error), type, field, element, value, &unpacked)) {
        return NULL;
    }
    json_t *json = cvy_json_write_element(&unpacked, value, element, NULL);
    if (!json) {
        (void)FAIL_MEMORY(DOCUMENT(NULL, error));
    }
    return json;
}

cvy_result cvy_json_to_field(const cvy_type *type, const cvy_field *field, size_t element, const json_t *json,
                             void *value, cvy_json_error *error)
{
    const cvy_json_place *document = DOCUMENT(NULL, error);
    cvy_json_field unpacked;
    cvy_result result = unpack_field(document, type, field, element, value, &unpacked);
    if (result) {
        return result;
    }
    /* A text may fail halfway, so the field is read into a copy. */
    const size_t size = (size_t)unpacked.count * unpacked.size;
    char *bytes = (char *)value + unpacked.offset;
    char *draft = malloc(size);
    if (!draft) {
        return FAIL_MEMORY(document);
    }
    memcpy(draft, bytes, size);
    unpacked.offset = 0;
    result = cvy_json_read_element(MEMBER(MEMBER(document, type->name), field->name), &unpacked, json, draft,
                                   element, NULL);
    if (!result) {
        memcpy(bytes, draft, size);
    }
    free(draft);
    return result;
}
