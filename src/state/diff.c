/* Describes how two values differ, and asks each kind of state for its first difference. */
#include "state/diff.h"

#include "types/values.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct phrase {
    char text[96];
} phrase;

bool cvy_diff_say(cvy_difference *out, const char *format, ...)
{
    size_t length = strlen(out->message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->message + length, sizeof out->message - length, format, arguments);
    va_end(arguments);
    return true;
}

void cvy_diff_name_place(cvy_comparison *self, cvy_entity entity, const cvy_type *type)
{
    cvy_difference *out = self->out;
    out->entity = entity;
    out->component = type ? type->name : NULL;
    out->field = NULL;
    out->message[0] = 0;
    if (entity) {
        cvy_diff_say(out, CVY_ENTITY_FORMAT "%s%s", CVY_ENTITY_PARTS(entity), type ? ": " : "",
                     type ? type->name : "");
    } else if (type) {
        cvy_diff_say(out, "%s %s", self->kind->name, type->name);
    }
}

static bool say_both(cvy_difference *out, const char *first, const char *second)
{
    return cvy_diff_say(out, " is %s in the first world and %s in the second", first, second);
}

bool cvy_diff_say_either(cvy_difference *out, bool first, const char *so, const char *otherwise)
{
    return say_both(out, first ? so : otherwise, first ? otherwise : so);
}

static phrase element_phrase(const cvy_field *field, const char *item, size_t element)
{
    phrase result = {{0}};
    const uint32_t kind = cvy_field_base(field);
    const union {
        uint64_t bits;
        float single;
        double twice;
    } value = {cvy_field_read(field, item, element)};
    if (kind == CVY_CHAR) {
        (void)snprintf(result.text, sizeof result.text, "\"%.*s\"", (int)CVY_MIN(field->count, 64),
                       item + field->offset);
    } else if (kind == CVY_F32 || kind == CVY_F64) {
        (void)snprintf(result.text, sizeof result.text, "%.*g", kind == CVY_F32 ? 9 : 17,
                       kind == CVY_F32 ? (double)value.single : value.twice);
    } else if (kind == CVY_ENTITY) {
        (void)snprintf(result.text, sizeof result.text, value.bits ? CVY_ENTITY_FORMAT : "null",
                       CVY_ENTITY_PARTS(value.bits));
    } else if (cvy_field_is_signed(field)) {
        (void)snprintf(result.text, sizeof result.text, "%" PRId64, (int64_t)value.bits);
    } else {
        (void)snprintf(result.text, sizeof result.text, "%" PRIu64, value.bits);
    }
    return result;
}

/* A union's member that either side lacks does not differ: its selector does. */
static bool elements_differ(const cvy_field *const fields[2], const char *const items[2], size_t element)
{
    if (!cvy_field_exists(fields[0], items[0]) || !cvy_field_exists(fields[1], items[1])) {
        return false;
    }
    return cvy_field_base(fields[0]) == CVY_CHAR
               ? strncmp(items[0] + fields[0]->offset, items[1] + fields[1]->offset, fields[0]->count) != 0
               : cvy_field_read(fields[0], items[0], element) != cvy_field_read(fields[1], items[1], element);
}

/* Finishes the message with the first element in which the fields, of one kind and count, differ. */
static bool say_element(cvy_difference *out, const cvy_value_pair *pair, const cvy_field *const fields[2])
{
    const cvy_type *type = pair->types[0];
    const cvy_field *field = fields[0];
    size_t items = type->item_size ? ((const cvy_buffer *)(const void *)pair->values[0])->count : 1;
    size_t elements = cvy_field_base(field) == CVY_CHAR ? 1 : field->count;
    for (size_t i = 0; i < items * elements; i++) {
        const char *at[2];
        for (size_t side = 0; side < 2; side++) {
            const char *value = pair->values[side];
            at[side] = (type->item_size ? cvy_buffer_items(pair->types[side], value) : value) +
                       i / elements * pair->types[side]->item_size;
        }
        if (!elements_differ(fields, at, i % elements)) {
            continue;
        }
        if (type->item_size) {
            cvy_diff_say(out, "[%zu]", i / elements);
        }
        if (!field->name) {
            cvy_diff_say(out, " at byte %zu", i % elements);
        } else {
            cvy_diff_say(out, elements > 1 ? ".%s[%zu]" : ".%s", field->name, i % elements);
        }
        return say_both(out, element_phrase(fields[0], at[0], i % elements).text,
                        element_phrase(fields[1], at[1], i % elements).text);
    }
    return false;
}

static const cvy_field *field_like(const cvy_type *type, const cvy_field *model)
{
    for (size_t i = 0; type->fields && i < type->fields->count; i++) {
        const cvy_field *field = &type->fields->items[i];
        if (cvy_fields_are_alike(field, model) && !strcmp(field->name, model->name)) {
            return field;
        }
    }
    return NULL;
}

static bool say_values(cvy_difference *out, const cvy_value_pair *pair)
{
    const cvy_type *type = pair->types[0];
    const cvy_type *other = pair->types[1];
    bool alike = !type->item_size == !other->item_size && type->kind == other->kind && other->size;
    if (alike && type->item_size) {
        const cvy_buffer *first = (const void *)pair->values[0];
        const cvy_buffer *second = (const void *)pair->values[1];
        if (first->count != second->count) {
            return cvy_diff_say(out, " has %u items in the first world and %u in the second", first->count,
                                second->count);
        }
    }
    for (size_t i = 0; alike && type->fields && i < type->fields->count; i++) {
        const cvy_field *const fields[2] = {&type->fields->items[i],
                                            field_like(other, &type->fields->items[i])};
        if (fields[1] && say_element(out, pair, fields)) {
            out->field = fields[0]->name;
            return true;
        }
    }
    if (alike && type->save && other->save) {
        return cvy_diff_say(out, " has a different saved form in each world");
    }
    const cvy_field bytes = {.kind = CVY_U8, .count = type->item_size ? type->item_size : type->size};
    return (alike && !type->fields && type->size == other->size && type->item_size == other->item_size &&
            say_element(out, pair, (const cvy_field *[]){&bytes, &bytes})) ||
           cvy_diff_say(out, " is declared differently in each world");
}

bool cvy_values_differ(cvy_comparison *self, const cvy_value_pair *pair)
{
    uint64_t hashes[2];
    for (size_t side = 0; side < 2; side++) {
        hashes[side] = cvy_hash_values(
            &self->sides[side], &(cvy_owned_values){pair->types[side], pair->values[side], &pair->owner, 1});
    }
    if (hashes[0] == hashes[1]) {
        return false;
    }
    cvy_diff_name_place(self, pair->owner, pair->types[0]);
    return say_values(self->out, pair);
}

static bool some_kind_differs(cvy_comparison *self, bool in_order)
{
    const cvy_store *first = self->sides[0].store;
    const cvy_store *second = self->sides[1].store;
    CVY_ASSERT(first->states.count == second->states.count);
    for (size_t i = 0; i < first->states.count; i++) {
        cvy_state *const sides[2] = {&first->states.items[i], &second->states.items[i]};
        const cvy_state_kind *kind = self->kind = sides[0]->kind;
        CVY_ASSERT(sides[1]->kind == kind);
        if (in_order ? kind->diff_order && kind->diff_order(sides, self)
                     : kind->diff && kind->diff(sides, self)) {
            return true;
        }
    }
    return false;
}

bool cvy_states_differ(cvy_store *first, cvy_store *second, cvy_difference *out)
{
    cvy_comparison self = {.sides = {{.store = first}, {.store = second}}, .out = out};
    bool differ = some_kind_differs(&self, false) || some_kind_differs(&self, true);
    if (self.sides[0].failed || self.sides[1].failed) {
        cvy_diff_name_place(&self, 0, NULL);
        return cvy_diff_say(out, "memory ran out or a save hook failed, so the worlds were not compared");
    }
    return differ;
}
