/* The invariants of tables, their rows and their values. */
#include "state/kinds/tables.h"

static const char *columns_fault(const cvy_store *store, const cvy_table *table)
{
    uint64_t signature = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const cvy_column *column = &table->columns[i];
        const cvy_component *component = column->component;
        if ((i < table->stored) != (column->size != 0) || (i != 0) != (component != NULL) ||
            (i > 1 && i != table->stored && column[-1].key >= column->key)) {
            return "has its columns out of order";
        }
        size_t alignment = CVY_MAX(component ? component->type.alignment : 1, CVY_CACHE_LINE);
        if (column->size && (column->capacity < table->capacity || (uintptr_t)column->data % alignment ||
                             (column->capacity && !column->data))) {
            return "has a column that is too short or misaligned";
        }
        if (!component) {
            continue;
        }
        const cvy_type *type = &component->type;
        if (cvy_table_column(table, column->key) != column ||
            cvy_component_find(&store->types, type->key) != component || cvy_type_is_sparse(type) ||
            column->size != (cvy_column_is_component(column) ? type->size : 1) ||
            !cvy_table_column(table, cvy_switch_key(type->key)) != !(type->kind & CVY_ENABLEABLE)) {
            return "has a column that does not fit its component";
        }
        if (!cvy_column_is_listed(store, table, column)) {
            return "has a column that lookups would miss";
        }
        signature += cvy_column_is_component(column) ? cvy_key_signature(type->key) : 0;
    }
    return signature == table->signature ? NULL : "has the wrong signature";
}

static const char *table_fault(const cvy_store *store, const cvy_table *table, size_t id)
{
    if (table->id != id || (id && cvy_map_find(&store->tables.by_signature, table->signature) != table)) {
        return "is not where its id and signature lead";
    }
    if (table->count > table->capacity || table->capacity > (uint64_t)table->stamp_chunks * CVY_CHUNK_ROWS ||
        (!id && table->count)) {
        return "has more rows than room";
    }
    for (size_t i = 0; i < (size_t)table->stamp_chunks * table->stored; i++) {
        if (cvy_stamp_version(&table->stamps[i]) > store->context.version ||
            !cvy_epoch_is_sound(store, &table->stamps[i].epoch)) {
            return "has a change from the future";
        }
    }
    const char *fault = columns_fault(store, table);
    return table->revision > store->tables.revision ? "has a shape from the future" : fault;
}

static bool has_only_cleanup_components(const cvy_store *store, const cvy_table *table)
{
    for (size_t i = 1; i < table->column_count; i++) {
        const cvy_component *component = table->columns[i].component;
        if (component != store->types.destroyed && !(component->type.kind & CVY_CLEANUP)) {
            return false;
        }
    }
    return table->traits & CVY_TABLE_CLEANUP;
}

static bool rows_are_sound(const cvy_store *store, const cvy_table *table, cvy_flaw *flaw)
{
    const cvy_entity *entities = cvy_table_entities(table);
    for (size_t row = 0; row < table->count; row++) {
        const cvy_record *record = cvy_index_find(&store->index, entities[row]);
        if (!record || record->table != table->id || record->row != row) {
            return cvy_flaw_of_entity(flaw, entities[row], "is in a row that the index does not lead to");
        }
    }
    if (table->count && (table->traits & CVY_TABLE_DESTROYED) && !has_only_cleanup_components(store, table)) {
        return cvy_flaw_of_entity(flaw, entities[0],
                                  "was destroyed, and has no cleanup component or others too");
    }
    for (const cvy_column *column = table->columns + 1; column < table->columns + table->stored; column++) {
        const cvy_type *type = &column->component->type;
        bool is_switch = !cvy_column_is_component(column);
        for (size_t row = 0; (is_switch || type->item_size) && row < table->count; row++) {
            const unsigned char *value = cvy_column_at(column, row);
            if (is_switch ? *value > 1 : !cvy_buffer_is_sound(type, value)) {
                return cvy_flaw_found(flaw, "%s of " CVY_ENTITY_FORMAT " %s", type->name,
                                      CVY_ENTITY_PARTS(entities[row]),
                                      is_switch ? "is neither on nor off" : "has more items than room");
            }
        }
    }
    return true;
}

bool cvy_tables_validate(const cvy_state *state, cvy_flaw *flaw)
{
    const cvy_store *store = state->store;
    size_t rows = 0;
    for (size_t id = 0; id < store->tables.count; id++) {
        const cvy_table *table = store->tables.items[id];
        const char *fault = table_fault(store, table, id);
        if (fault) {
            return cvy_flaw_found(flaw, "table %zu %s", id, fault);
        }
        if (!rows_are_sound(store, table, flaw)) {
            return false;
        }
        rows += table->count;
    }
    /* Rows lead to distinct living records, so with equal numbers every such record leads to a row. */
    return rows == store->index.alive ||
           cvy_flaw_found(flaw, "%zu entities are alive, but tables hold %zu", store->index.alive, rows);
}
