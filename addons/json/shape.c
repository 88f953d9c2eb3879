/* Makes the tree of a type's fields from their names. */
#include "shape.h"

#include <stdlib.h>
#include <string.h>

typedef enum insertion {
    INSERTED,
    NO_PLACE,
    NO_MEMORY
} insertion;

/* One step of a field's name: a member, or else an index. */
typedef struct name_step {
    const char *member;
    size_t length, index;
    const char *rest;
} name_step;

/* False if the name is not one that C would write. */
static bool take_step(const char *name, bool is_index, name_step *step)
{
    if (is_index) {
        char *end = NULL;
        const size_t digits = strspn(name + 1, "0123456789");
        *step = (name_step){.index = strtoul(name + 1, &end, 10), .rest = name + digits + 2};
        return digits && name[digits + 1] == ']' && strchr(".[", *step->rest);
    }
    const size_t length = strcspn(name, ".[");
    *step = (name_step){.member = name, .length = length, .rest = name + length};
    return length != 0;
}

static insertion insert_field(json_t *tree, const char *name, size_t number)
{
    for (name_step step; take_step(name, json_is_array(tree), &step);
         name = step.rest + (*step.rest == '.')) {
        json_t *inner =
            step.member ? json_object_getn(tree, step.member, step.length) : json_array_get(tree, step.index);
        const json_type wanted = *step.rest == '.' ? JSON_OBJECT : JSON_ARRAY;
        if (inner ? !*step.rest || json_typeof(inner) != wanted : step.index != json_array_size(tree)) {
            return NO_PLACE;
        }
        if (!inner) {
            inner = !*step.rest             ? json_integer((json_int_t)number)
                    : wanted == JSON_OBJECT ? json_object()
                                            : json_array();
            if (step.member ? json_object_setn_new_nocheck(tree, step.member, step.length, inner)
                            : json_array_append_new(tree, inner)) {
                return NO_MEMORY;
            }
        }
        if (!*step.rest) {
            return INSERTED;
        }
        tree = inner;
    }
    return NO_PLACE;
}

/* Where the names form no tree, as "a" and "a.b" do not, each is a key as it stands. */
static json_t *make_tree(const cvy_json_shape *shape)
{
    json_t *tree = json_object();
    insertion outcome = tree ? INSERTED : NO_MEMORY;
    for (size_t i = 0; i < shape->field_count && outcome == INSERTED; i++) {
        outcome = insert_field(tree, shape->fields[i].name, i);
    }
    if (outcome == NO_PLACE) {
        json_object_clear(tree);
        for (size_t i = 0; i < shape->field_count && outcome != NO_MEMORY; i++) {
            if (json_object_set_new_nocheck(tree, shape->fields[i].name, json_integer((json_int_t)i))) {
                outcome = NO_MEMORY;
            }
        }
    }
    if (outcome == NO_MEMORY) {
        json_decref(tree);
        return NULL;
    }
    return tree;
}

/* A former name that a field has now means that field. */
static bool take_details(cvy_json_shape *shape, const cvy_details *details)
{
    size_t number = 0;
    for (size_t i = 0; i < details->count; i++) {
        const cvy_detail *detail = &details->items[i];
        /* Details come in the order of their fields, so the search goes on from the last one. */
        size_t tried = 0;
        for (; tried < shape->field_count && strcmp(shape->fields[number].name, detail->member) != 0;
             tried++) {
            number = (number + 1) % shape->field_count;
        }
        if (tried == shape->field_count) {
            continue;
        }
        if (detail->constants) {
            shape->fields[number].constants = detail->constants;
        } else if (detail->former_name &&
                   insert_field(shape->accepted, detail->former_name, number) == NO_MEMORY) {
            return false;
        }
    }
    return true;
}

const cvy_constants *cvy_json_constants_of(const cvy_type *type, const char *field)
{
    for (size_t i = 0; type->details && i < type->details->count; i++) {
        const cvy_detail *detail = &type->details->items[i];
        if (detail->constants && strcmp(detail->member, field) == 0) {
            return detail->constants;
        }
    }
    return NULL;
}

bool cvy_json_shape_init(cvy_json_shape *shape, const cvy_type *type)
{
    const size_t count = type->fields ? type->fields->count : 0;
    *shape = (cvy_json_shape){.type = type,
                              .size = type->item_size ? type->item_size : type->size,
                              .fields = calloc(count + 1, sizeof *shape->fields),
                              .field_count = count,
                              .given = calloc(count + 1, sizeof *shape->given),
                              .was_selected = calloc(count + 1, sizeof(bool))};
    if (!shape->fields || !shape->given || !shape->was_selected) {
        return false;
    }
    const cvy_json_field *selector = NULL;
    for (size_t i = 0; i < count; i++) {
        cvy_json_field *field = &shape->fields[i];
        *field = cvy_json_field_of(&type->fields->items[i]);
        if (field->when == UINT32_MAX) {
            selector = field;
        } else {
            field->selector = selector;
        }
        shape->has_entities |= field->kind == CVY_ENTITY;
    }
    const bool is_bare = count == 1 && strcmp(shape->fields[0].name, BARE_FIELD) == 0 && !type->save;
    shape->tree = is_bare ? json_integer(0) : make_tree(shape);
    shape->accepted = shape->tree && (is_bare || type->details) ? make_tree(shape) : json_incref(shape->tree);
    shape->is_text =
        type->item_size == 1 && json_is_integer(shape->tree) && shape->fields[0].kind == CVY_CHAR;
    return shape->accepted && (!type->details || take_details(shape, type->details));
}

void cvy_json_shape_release(cvy_json_shape *shape)
{
    json_decref(shape->tree);
    json_decref(shape->accepted);
    free(shape->fields);
    free((void *)shape->given);
    free(shape->was_selected);
}
