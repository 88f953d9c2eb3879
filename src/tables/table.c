/* Finds and makes tables. */
#include "tables/table.h"

#include "tables/store.h"

#include <covey/shards.h>

static size_t table_bytes(size_t column_count, size_t lookup_size)
{
    return sizeof(cvy_table) + column_count * sizeof(cvy_column) + lookup_size * sizeof(uint32_t);
}

static bool column_precedes(const void *a, const void *b)
{
    const cvy_column *left = a;
    const cvy_column *right = b;
    return !left->size != !right->size ? !right->size : left->key < right->key;
}

/* A damaged file may have another type of that name. */
static bool is_id(const cvy_store *store, const cvy_component *component)
{
    const cvy_type *type = &component->type;
    return type->key == store->ids.key && type->size == sizeof(cvy_id) &&
           type->alignment >= _Alignof(cvy_id) && !type->kind && !component->owns;
}

static uint32_t traits_of(const cvy_store *store, const cvy_component *component)
{
    uint32_t kind = component->type.kind;
    return (component->owns ? CVY_TABLE_OWNS : 0U) | (kind & CVY_CLEANUP ? CVY_TABLE_CLEANUP : 0U) |
           (kind & CVY_ENABLEABLE ? CVY_TABLE_SWITCHES : 0U) |
           (component == store->types.links ? CVY_TABLE_LINKS : 0U) |
           (component == store->types.destroyed ? CVY_TABLE_DESTROYED : 0U) |
           (component == store->types.prefab ? CVY_TABLE_PREFAB : 0U) |
           (component == store->types.disabled ? CVY_TABLE_DISABLED : 0U) |
           (component->type.key == cvy_key_of(CVY_TYPE(cvy_ghost)) ? CVY_TABLE_GHOST : 0U) |
           (is_id(store, component) ? CVY_TABLE_IDS : 0U) |
           (component->subscribers ? CVY_TABLE_FOLLOWED : 0U) |
           (component->has_entities ? CVY_TABLE_ENTITY_FIELDS : 0U);
}

static void lay_out_columns(const cvy_store *store, cvy_table *table)
{
    uint32_t count = 0;
    table->columns[count++] = (cvy_column){.size = sizeof(cvy_entity)};
    for (size_t i = 0; i < store->workspace.components.count; i++) {
        cvy_component *component = store->workspace.components.items[i];
        const cvy_type *type = &component->type;
        table->columns[count++] = (cvy_column){.key = type->key, .component = component, .size = type->size};
        if (type->kind & CVY_ENABLEABLE) {
            table->columns[count++] =
                (cvy_column){.key = cvy_switch_key(type->key), .component = component, .size = 1};
        }
        cvy_table_ids *ids = &store->tables.by_type.items[component->id];
        ids->items[ids->count++] = table->id;
        table->traits |= traits_of(store, component);
        table->filter |= cvy_key_filter(type->key);
    }
    cvy_sort(table->columns + 1, count - 1, sizeof(cvy_column), column_precedes);
    table->stored = 1;
    for (uint32_t column = 1; column < count; column++) {
        table->stored += table->columns[column].size != 0;
        uint32_t at = cvy_key_home(table->columns[column].key);
        while (table->lookup[at & table->lookup_mask]) {
            at++;
        }
        table->lookup[at & table->lookup_mask] = column;
    }
}

/* Makes the table for store->workspace.components, and lists it by id. */
static cvy_table *make_table(cvy_store *store)
{
    size_t column_count = 1;
    bool listable = CVY_EXTEND(&store->context.allocator, &store->tables.by_type, store->types.count);
    for (size_t i = 0; i < store->workspace.components.count; i++) {
        cvy_component *component = store->workspace.components.items[i];
        column_count += component->type.kind & CVY_ENABLEABLE ? 2 : 1;
        listable =
            listable && CVY_RESERVE(&store->context.allocator, &store->tables.by_type.items[component->id],
                                    store->tables.by_type.items[component->id].count + 1);
    }
    size_t lookup_size = 8;
    while (lookup_size < 4 * column_count) {
        lookup_size *= 2;
    }
    cvy_table *table = NULL;
    if (listable && cvy_column_lists_reserve(store) &&
        CVY_RESERVE(&store->context.allocator, &store->tables, store->tables.count + 1) &&
        CVY_RESERVE(&store->context.allocator, &store->tables.active, store->tables.count + 1) &&
        cvy_map_reserve(&store->context.allocator, &store->tables.by_signature, 1)) {
        table = cvy_allocate_zeroed(&store->context.allocator, table_bytes(column_count, lookup_size),
                                    _Alignof(cvy_table));
    }
    if (!table) {
        cvy_fail_memory(&store->context, "making a table");
        return NULL;
    }
    table->id = (uint32_t)store->tables.count;
    table->traits = table->id ? CVY_TABLE_SOMEWHERE : CVY_TABLE_NOWHERE;
    table->column_count = (uint32_t)column_count;
    table->lookup = (uint32_t *)(void *)(table->columns + column_count);
    table->lookup_mask = (uint32_t)lookup_size - 1;
    lay_out_columns(store, table);
    store->tables.any_needs_teardown |= (table->traits & CVY_TABLE_NEEDS_TEARDOWN) != 0;
    store->journal.watched_traits |= table->traits & CVY_TABLE_IDS;
    store->tables.items[store->tables.count++] = table;
    cvy_column_lists_follow(store, table);
    return table;
}

cvy_result cvy_tables_init(cvy_store *store)
{
    store->ids.key = cvy_key_of(CVY_TYPE(cvy_id));
    store->tables.revision = store->tables.active_revision = store->tables.retired_revision = 1;
    return make_table(store) ? CVY_OK : CVY_ERROR_MEMORY;
}

static bool table_is_of_list(const cvy_store *store, const cvy_table *table)
{
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        count += cvy_column_is_component(&table->columns[i]);
    }
    for (size_t i = 0; i < store->workspace.components.count; i++) {
        if (!cvy_table_has(table, store->workspace.components.items[i])) {
            return false;
        }
    }
    return count == store->workspace.components.count;
}

cvy_table *cvy_table_of_list(cvy_store *store)
{
    uint64_t signature = 0;
    for (size_t i = 0; i < store->workspace.components.count; i++) {
        signature += cvy_key_signature(store->workspace.components.items[i]->type.key);
    }
    cvy_table *table = cvy_map_find(&store->tables.by_signature, signature);
    if (table && !table_is_of_list(store, table)) {
        cvy_fail(&store->context, CVY_ERROR_LIMIT,
                 "two different sets of components have the same hash; rename one type");
        return NULL;
    }
    if (!table) {
        table = make_table(store);
        if (table) {
            table->signature = signature;
            cvy_map_insert(&store->tables.by_signature, signature, table);
        }
    }
    return table;
}

/* Lists the table's components, but for `omitted` and those whose kind has `unwanted` or lacks `required`,
 * and leaves room for one more. */
static bool list_components(cvy_store *store, const cvy_table *table, const cvy_component *omitted,
                            uint32_t unwanted, uint32_t required)
{
    store->workspace.components.count = 0;
    if (!CVY_RESERVE(&store->context.allocator, &store->workspace.components, table->column_count)) {
        cvy_fail_memory(&store->context, "making a table");
        return false;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        cvy_component *component = table->columns[i].component;
        if (cvy_column_is_component(&table->columns[i]) && component != omitted &&
            (component->type.kind & (unwanted | required)) == required) {
            store->workspace.components.items[store->workspace.components.count++] = component;
        }
    }
    return true;
}

cvy_table *cvy_table_toggle(cvy_store *store, cvy_table *table, cvy_component *component)
{
    bool has = cvy_table_has(table, component);
    cvy_table *other = cvy_table_neighbour(&store->tables, table, component->type.key, has);
    if (!other || cvy_table_has(other, component) == has) {
        if (!list_components(store, table, component, 0, 0)) {
            return NULL;
        }
        if (!has) {
            store->workspace.components.items[store->workspace.components.count++] = component;
        }
        other = cvy_table_of_list(store);
    }
    return other;
}

cvy_table *cvy_table_without(cvy_store *store, const cvy_table *table, uint32_t kinds,
                             const cvy_component *also)
{
    return list_components(store, table, also, kinds, 0) ? cvy_table_of_list(store) : NULL;
}

cvy_table *cvy_table_remains(cvy_store *store, cvy_table *table)
{
    if (!(table->traits & CVY_TABLE_CLEANUP)) {
        return cvy_nowhere(store);
    }
    if (!table->remains && list_components(store, table, NULL, 0, CVY_CLEANUP)) {
        store->workspace.components.items[store->workspace.components.count++] = store->types.destroyed;
        table->remains = cvy_table_of_list(store);
    }
    return table->remains;
}

bool cvy_table_precedes(const void *a, const void *b)
{
    return (*(cvy_table *const *)a)->signature < (*(cvy_table *const *)b)->signature;
}

void cvy_tables_remove_last(cvy_store *store)
{
    cvy_table *table = store->tables.items[--store->tables.count];
    for (size_t i = 0; i < table->column_count; i++) {
        if (cvy_column_is_component(&table->columns[i])) {
            store->tables.by_type.items[table->columns[i].component->id].count--;
        }
    }
    cvy_column_lists_forget(store, table);
    cvy_map_remove(&store->tables.by_signature, table->signature);
    cvy_table_release(store, table);
}

void cvy_table_release(cvy_store *store, cvy_table *table)
{
    cvy_table_free_columns(store, table);
    cvy_release(&store->context.allocator, table,
                table_bytes(table->column_count, table->lookup_mask + (size_t)1), _Alignof(cvy_table));
}

void cvy_tables_release(cvy_store *store)
{
    cvy_tables *tables = &store->tables;
    cvy_writes_release(store);
    /* Destroy hooks show the order, and ids depend on history. */
    cvy_sort(tables->items, tables->count, sizeof(cvy_table *), cvy_table_precedes);
    for (size_t i = 0; i < tables->count; i++) {
        cvy_rows_drop(store, tables->items[i], 0, tables->items[i]->count, NULL);
    }
    while (tables->count) {
        cvy_table_release(store, tables->items[--tables->count]);
    }
    for (size_t id = 0; id < tables->by_type.count; id++) {
        CVY_FREE(&store->context.allocator, &tables->by_type.items[id]);
    }
    CVY_FREE(&store->context.allocator, &tables->by_type);
    CVY_FREE(&store->context.allocator, &tables->active);
    CVY_FREE(&store->context.allocator, tables);
    cvy_map_release(&store->context.allocator, &tables->by_signature);
}
