/* Frees unused tables, and closes the gaps that they leave in everything that goes by table id. */
#include "tables/renumber.h"

void cvy_tables_mark_unused(const cvy_store *store)
{
    for (size_t id = 1; id < store->tables.count; id++) {
        store->tables.items[id]->id = store->tables.items[id]->count != 0;
    }
}

void cvy_tables_renumber(const cvy_store *store)
{
    uint32_t next = 1;
    for (size_t id = 1; id < store->tables.count; id++) {
        cvy_table *table = store->tables.items[id];
        table->id = table->id ? next++ : 0;
    }
}

void cvy_index_renumber_tables(const cvy_store *store, const cvy_index *index)
{
    for (size_t i = 0; i < index->records.count; i++) {
        cvy_record *record = &index->records.items[i];
        CVY_ASSERT(!record->table || cvy_table_of_record(store, record)->id);
        record->table = cvy_table_of_record(store, record)->id;
    }
}

static void renumber_table_ids(cvy_store *store, cvy_table_ids *ids)
{
    size_t kept = 0;
    for (size_t i = 0; i < ids->count; i++) {
        ids->items[kept] = store->tables.items[ids->items[i]]->id;
        kept += ids->items[kept] != 0;
    }
    ids->count = kept;
    CVY_SHRINK(&store->context.allocator, ids);
}

void cvy_tables_free_unused(cvy_store *store)
{
    const cvy_allocator *allocator = &store->context.allocator;
    cvy_tables *tables = &store->tables;
    cvy_index_renumber_tables(store, &store->index);
    for (size_t type = 0; type < tables->by_type.count; type++) {
        renumber_table_ids(store, &tables->by_type.items[type]);
    }
    size_t kept = 0;
    for (size_t id = 0; id < tables->count; id++) {
        cvy_table *table = tables->items[id];
        if (id && !table->id) {
            CVY_ASSERT(!table->count && !table->active_since);
            cvy_map_remove(&tables->by_signature, table->signature);
            cvy_table_release(store, table);
            continue;
        }
        memset(table->edges, 0, sizeof table->edges);
        table->remains = NULL;
        tables->items[kept++] = table;
    }
    tables->count = kept;
    CVY_SHRINK(allocator, tables);
    cvy_vector_shrink(allocator, (void *)&tables->active.items, &tables->active.capacity, kept,
                      sizeof(cvy_table *));
    cvy_map_shrink(allocator, &tables->by_signature);
    cvy_column_lists_renumber(store);
}
