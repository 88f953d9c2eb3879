/* Narrows a difference between two worlds down from chunk to entity and component. */
#include "state/kinds/tables.h"

static bool component_differs(cvy_comparison *self, cvy_entity entity, const cvy_type *type)
{
    cvy_value_pair pair = {.owner = entity};
    bool off[2];
    for (size_t side = 0; side < 2; side++) {
        cvy_cell cell = cvy_cell_find(self->sides[side].store, entity, type->key);
        if (!cell.column) {
            cvy_diff_name_place(self, entity, type);
            return cvy_diff_say_either(self->out, side, "present", "absent");
        }
        pair.types[side] = &cell.column->component->type;
        pair.values[side] = cell.column->size ? cvy_cell_value(cell) : NULL;
        cell.column = cvy_table_column(cell.table, cvy_switch_key(type->key));
        off[side] = cell.column && *(const char *)cvy_cell_value(cell);
    }
    if (off[0] != off[1]) {
        cvy_diff_name_place(self, entity, type);
        return cvy_diff_say_either(self->out, off[0], "off", "on");
    }
    return cvy_values_differ(self, &pair);
}

/* Goes through the components of both sides, and describes the first by name that differs. */
static bool entity_differs(cvy_comparison *self, cvy_entity entity)
{
    const cvy_record *records[2];
    for (size_t side = 0; side < 2; side++) {
        records[side] = cvy_index_find(&self->sides[side].store->index, entity);
        if (!records[side]) {
            cvy_diff_name_place(self, entity, NULL);
            return cvy_diff_say_either(self->out, side, "alive", "not");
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
    return found != NULL;
}

/* `lowest` is the lowest id that is known to differ, and which the description is about. */
static void compare_table(cvy_comparison *self, size_t side, const cvy_table *table, size_t *lowest)
{
    const cvy_table *twin = cvy_map_find(&self->sides[!side].store->tables.by_signature, table->signature);
    for (size_t chunk = 0; chunk < cvy_divide_up(table->count, CVY_CHUNK_ROWS); chunk++) {
        if (twin && cvy_chunk_hash(&self->sides[side], table, chunk) ==
                        cvy_chunk_hash(&self->sides[!side], twin, chunk)) {
            continue;
        }
        for (size_t row = chunk * CVY_CHUNK_ROWS; row < CVY_MIN((chunk + 1) * CVY_CHUNK_ROWS, table->count);
             row++) {
            cvy_entity entity = cvy_table_entities(table)[row];
            if ((uint32_t)entity < *lowest && entity_differs(self, entity)) {
                *lowest = (uint32_t)entity;
            }
        }
    }
}

bool cvy_tables_diff(cvy_state *const sides[2], cvy_comparison *self)
{
    size_t lowest = SIZE_MAX;
    for (size_t side = 0; side < 2; side++) {
        const cvy_tables *tables = &sides[side]->store->tables;
        for (size_t id = 0; id < tables->count; id++) {
            compare_table(self, side, tables->items[id], &lowest);
        }
    }
    return lowest != SIZE_MAX;
}
