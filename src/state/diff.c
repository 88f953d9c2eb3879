/* Narrows a difference down from chunk to entity, component, field and element, and puts it into words. */
#include "state/diff.h"

#include "state/hash.h"
#include "types/values.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct comparison {
    cvy_hasher sides[2];
    cvy_difference *out;
    size_t slot;       /* the lowest known to differ; `out` describes it */
    size_t moved_slot; /* the lowest known to be in different rows */
} comparison;

/* A value on each side. */
typedef struct value_pair {
    const cvy_type *types[2];
    const char *values[2];
    cvy_entity owner;
} value_pair;

typedef struct phrase {
    char text[96];
} phrase;

/* Adds to the message, and returns true. */
CVY_PRINTF(2) static bool say(cvy_difference *out, const char *format, ...)
{
    size_t length = strlen(out->message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->message + length, sizeof out->message - length, format, arguments);
    va_end(arguments);
    return true;
}

/* Starts the description anew. */
static void name_place(cvy_difference *out, cvy_entity entity, const cvy_type *type)
{
    out->entity = entity;
    out->component = type ? type->name : NULL;
    out->field = NULL;
    out->message[0] = 0;
    if (entity) {
        say(out, CVY_ENTITY_FORMAT "%s%s", CVY_ENTITY_PARTS(entity), type ? ": " : "",
            type ? type->name : "");
    } else if (type) {
        say(out, "resource %s", type->name);
    }
}

static bool say_both(cvy_difference *out, const char *first, const char *second)
{
    return say(out, " is %s in the first world and %s in the second", first, second);
}

static bool say_either(cvy_difference *out, bool first, const char *so, const char *otherwise)
{
    return say_both(out, first ? so : otherwise, first ? otherwise : so);
}

static phrase element_phrase(const cvy_field *field, const char *at)
{
    phrase result = {{0}};
    size_t size = field->kind & 0xffU;
    union {
        uint64_t bits;
        float single;
        double twice;
    } value = {0};
    memcpy(&value, at, size);
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    if (field->kind == CVY_CHAR) {
        (void)snprintf(result.text, sizeof result.text, "\"%.*s\"", (int)CVY_MIN(field->count, 64), at);
    } else if (field->kind == CVY_F32 || field->kind == CVY_F64) {
        (void)snprintf(result.text, sizeof result.text, "%.*g", size == sizeof(float) ? 9 : 17,
                       size == sizeof(float) ? (double)value.single : value.twice);
    } else if (field->kind == CVY_ENTITY) {
        (void)snprintf(result.text, sizeof result.text, value.bits ? CVY_ENTITY_FORMAT : "null",
                       CVY_ENTITY_PARTS(value.bits));
    } else if (field->kind <= CVY_I64) {
        (void)snprintf(result.text, sizeof result.text, "%" PRId64, (int64_t)((value.bits ^ sign) - sign));
    } else {
        (void)snprintf(result.text, sizeof result.text, "%" PRIu64, value.bits);
    }
    return result;
}

/* Finishes the message with the first element in which the fields, of one kind and count, differ. */
static bool say_element(cvy_difference *out, const value_pair *pair, const cvy_field *const fields[2])
{
    const cvy_type *type = pair->types[0];
    const cvy_field *field = fields[0];
    size_t items = type->item_size ? ((const cvy_buffer *)(const void *)pair->values[0])->count : 1;
    size_t size = field->kind & 0xffU;
    size_t elements = field->kind == CVY_CHAR ? 1 : field->count;
    for (size_t i = 0; i < items * elements; i++) {
        const char *at[2];
        for (size_t side = 0; side < 2; side++) {
            const char *value = pair->values[side];
            at[side] = (type->item_size ? cvy_buffer_items(pair->types[side], value) : value) +
                       i / elements * pair->types[side]->item_size + fields[side]->offset +
                       i % elements * size;
        }
        if ((field->kind == CVY_CHAR ? strncmp(at[0], at[1], field->count) : memcmp(at[0], at[1], size)) ==
            0) {
            continue;
        }
        if (type->item_size) {
            say(out, "[%zu]", i / elements);
        }
        if (!field->name) {
            say(out, " at byte %zu", i % elements);
        } else {
            say(out, elements > 1 ? ".%s[%zu]" : ".%s", field->name, i % elements);
        }
        return say_both(out, element_phrase(field, at[0]).text, element_phrase(field, at[1]).text);
    }
    return false;
}

static const cvy_field *field_like(const cvy_type *type, const cvy_field *model)
{
    for (size_t i = 0; type->fields && i < type->fields->count; i++) {
        const cvy_field *field = &type->fields->items[i];
        if (field->kind == model->kind && field->count == model->count && !strcmp(field->name, model->name)) {
            return field;
        }
    }
    return NULL;
}

static bool say_values(cvy_difference *out, const value_pair *pair)
{
    const cvy_type *type = pair->types[0];
    const cvy_type *other = pair->types[1];
    bool alike = !type->item_size == !other->item_size && type->kind == other->kind && other->size;
    if (alike && type->item_size) {
        const cvy_buffer *first = (const void *)pair->values[0];
        const cvy_buffer *second = (const void *)pair->values[1];
        if (first->count != second->count) {
            return say(out, " has %u items in the first world and %u in the second", first->count,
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
        return say(out, " has a different saved form in each world");
    }
    const cvy_field bytes = {.kind = CVY_U8, .count = type->item_size ? type->item_size : type->size};
    return (alike && !type->fields && type->size == other->size && type->item_size == other->item_size &&
            say_element(out, pair, (const cvy_field *[]){&bytes, &bytes})) ||
           say(out, " is declared differently in each world");
}

static bool values_differ(comparison *self, const value_pair *pair)
{
    uint64_t hashes[2];
    for (size_t side = 0; side < 2; side++) {
        hashes[side] = cvy_hash_values(
            &self->sides[side], &(cvy_owned_values){pair->types[side], pair->values[side], &pair->owner, 1});
    }
    if (hashes[0] == hashes[1]) {
        return false;
    }
    name_place(self->out, pair->owner, pair->types[0]);
    return say_values(self->out, pair);
}

static bool component_differs(comparison *self, cvy_entity entity, const cvy_type *type)
{
    value_pair pair = {.owner = entity};
    bool off[2];
    for (size_t side = 0; side < 2; side++) {
        cvy_cell cell = cvy_cell_find(self->sides[side].store, entity, type->key);
        if (!cell.column) {
            name_place(self->out, entity, type);
            return say_either(self->out, side, "present", "absent");
        }
        pair.types[side] = &cell.column->component->type;
        pair.values[side] = cell.column->size ? cvy_cell_value(cell) : NULL;
        cell.column = cvy_table_column(cell.table, cvy_switch_key(type->key));
        off[side] = cell.column && *(const char *)cvy_cell_value(cell);
    }
    if (off[0] != off[1]) {
        name_place(self->out, entity, type);
        return say_either(self->out, off[0], "off", "on");
    }
    return values_differ(self, &pair);
}

/* Goes through the components of both sides, and describes the first by name that differs. */
static bool entity_differs(comparison *self, cvy_entity entity)
{
    const cvy_record *records[2];
    for (size_t side = 0; side < 2; side++) {
        records[side] = cvy_index_find(&self->sides[side].store->index, entity);
        if (!records[side]) {
            name_place(self->out, entity, NULL);
            return say_either(self->out, side, "alive", "not");
        }
    }
    const char *found = NULL;
    for (size_t side = 0; side < 2; side++) {
        const cvy_table *table = cvy_table_of_record(self->sides[side].store, records[side]);
        for (size_t i = 1; i < table->column_count; i++) {
            const cvy_type *type = &table->columns[i].component->type;
            if ((!found || strcmp(type->name, found) < 0) && component_differs(self, entity, type)) {
                found = type->name;
            }
        }
    }
    if (records[0]->row != records[1]->row) {
        self->moved_slot = CVY_MIN(self->moved_slot, (uint32_t)entity);
    }
    return found != NULL;
}

static void compare_table(comparison *self, size_t side, const cvy_table *table)
{
    const cvy_table *twin = cvy_map_find(&self->sides[!side].store->tables.by_signature, table->signature);
    for (size_t chunk = 0; chunk < cvy_divide_up(table->count, CVY_CHUNK_ROWS); chunk++) {
        if (twin && cvy_hash_chunk(&self->sides[side], table, chunk) ==
                        cvy_hash_chunk(&self->sides[!side], twin, chunk)) {
            continue;
        }
        for (size_t row = chunk * CVY_CHUNK_ROWS; row < CVY_MIN((chunk + 1) * CVY_CHUNK_ROWS, table->count);
             row++) {
            cvy_entity entity = cvy_table_entities(table)[row];
            if ((uint32_t)entity < self->slot && entity_differs(self, entity)) {
                self->slot = (uint32_t)entity;
            }
        }
    }
}

static bool entities_differ(comparison *self)
{
    for (size_t side = 0; side < 2; side++) {
        const cvy_store *store = self->sides[side].store;
        for (size_t id = 0; id < store->tables.count; id++) {
            compare_table(self, side, store->tables.items[id]);
        }
    }
    return self->slot != SIZE_MAX;
}

static bool resource_differs(comparison *self, const cvy_type *type)
{
    value_pair pair = {0};
    for (size_t side = 0; side < 2; side++) {
        const cvy_component *component = cvy_component_find(&self->sides[side].store->types, type->key);
        if (!cvy_resource_is_hashed(component)) {
            name_place(self->out, 0, type);
            return say_either(self->out, side, "held by value", "not");
        }
        pair.types[side] = &component->type;
        pair.values[side] = component->resource;
    }
    return values_differ(self, &pair);
}

static bool resources_differ(comparison *self)
{
    const char *found = NULL;
    for (size_t side = 0; side < 2; side++) {
        const cvy_store *store = self->sides[side].store;
        for (size_t id = 0; id < store->types.count; id++) {
            const cvy_component *component = store->types.items[id];
            if (cvy_resource_is_hashed(component) && (!found || strcmp(component->type.name, found) < 0) &&
                resource_differs(self, &component->type)) {
                found = component->type.name;
            }
        }
    }
    return found != NULL;
}

/* Null past the end of the free ids. */
static cvy_entity free_id_from_top(const cvy_index *index, size_t depth)
{
    if (depth >= index->free.count) {
        return 0;
    }
    uint32_t slot = index->free.items[index->free.count - 1 - depth];
    return cvy_entity_make(slot, index->records.items[slot].generation);
}

static bool order_differs(const comparison *self)
{
    const cvy_index *first = &self->sides[0].store->index;
    const cvy_index *second = &self->sides[1].store->index;
    if (self->moved_slot != SIZE_MAX) {
        const cvy_record *record = &first->records.items[self->moved_slot];
        name_place(self->out, cvy_entity_make((uint32_t)self->moved_slot, record->generation), NULL);
        return say(self->out, " is in row %u of its table in the first world and row %u in the second",
                   record->row, second->records.items[self->moved_slot].row);
    }
    for (size_t depth = 0; depth < CVY_MAX(first->free.count, second->free.count); depth++) {
        if (free_id_from_top(first, depth) != free_id_from_top(second, depth)) {
            return say(self->out, "the free ids differ: spawn %zu from now gets a different id in each world",
                       depth + 1);
        }
    }
    return first->records.count != second->records.count &&
           say(self->out, "%zu ids have been used in the first world and %zu in the second",
               first->records.count, second->records.count);
}

bool cvy_stores_differ(cvy_store *first, cvy_store *second, cvy_difference *out)
{
    comparison self = {{{.store = first}, {.store = second}}, out, SIZE_MAX, SIZE_MAX};
    bool differ = entities_differ(&self) || resources_differ(&self) || order_differs(&self);
    if (self.sides[0].failed || self.sides[1].failed) {
        name_place(out, 0, NULL);
        return say(out, "memory ran out before the worlds were compared");
    }
    return differ;
}
