/* A type as JSON sees it. A world's descriptor lists flat fields such as "slots[2].count", from whose names
 * the shape makes a tree of objects and arrays. */
#ifndef COVEY_JSON_SHAPE_H
#define COVEY_JSON_SHAPE_H

#include "fields.h"

#define BARE_FIELD "value" /* a type that has only this field is written as the field alone */

typedef struct cvy_json_shape {
    const cvy_type *type;
    size_t size; /* of a component, or of a buffer's item */
    cvy_json_field *fields;
    size_t field_count;
    json_t *tree;     /* its leaves are the numbers of fields; that of a bare value is only a leaf */
    json_t *accepted; /* the same, with former names too, and always an object */
    bool is_text;     /* a buffer of chars */
    bool has_entities;
    /* For each field of the item that was read last: its JSON, or null if that left the field out. */
    const json_t **given;
    bool *was_selected; /* for each field, while an item is read */
} cvy_json_shape;

/* False if memory runs out. The shape must be released either way. */
bool cvy_json_shape_init(cvy_json_shape *shape, const cvy_type *type);
void cvy_json_shape_release(cvy_json_shape *shape);

/* The names of a field's values, or null. */
const cvy_constants *cvy_json_constants_of(const cvy_type *type, const char *field);

/* A component, or all the items of a buffer. `wanted`, unless null, says for each field whether to write it.
 */
json_t *cvy_json_write_values(const cvy_json_shape *shape, const char *items, size_t count,
                              const bool *wanted, const cvy_json_naming *naming);

/* What the type's save hook writes, for SAVED_KEY, which the function above leaves to its caller. */
json_t *cvy_json_write_saved_form(const cvy_type *type, const char *value);

/* Overwrites the fields that `json` gives in a component or one item, and some of them on failure. It leaves
 * SAVED_KEY to the caller. */
cvy_result cvy_json_read_item(const cvy_json_place *place, cvy_json_shape *shape, const json_t *json,
                              char *item, const cvy_json_naming *naming);

#endif
