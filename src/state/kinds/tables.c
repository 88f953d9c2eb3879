/* Installs loaded tables, and gathers all their operations as a kind of state.
 *
 * Systems, queries and snapshots point to a world's tables, so a load keeps those objects, and only exchanges
 * their memory for that of the loaded ones. */
#include "state/kinds/tables.h"

#include "change/commit.h"
#include "state/kinds/kinds.h"
#include "tables/renumber.h"

/* Finds or makes the live table with the components of a loaded one. Reports failure, and returns null. */
static cvy_table *provide_table(cvy_store *store, const cvy_table *loaded)
{
    store->workspace.components.count = 0;
    for (size_t i = 0; i < loaded->column_count; i++) {
        const cvy_column *column = &loaded->columns[i];
        if (cvy_column_is_component(column) &&
            !CVY_PUSH(&store->context.allocator, &store->workspace.components,
                      cvy_component_counterpart(&store->types, column->component))) {
            cvy_fail_memory(&store->context, "loading a world");
            return NULL;
        }
    }
    return cvy_table_of_list(store);
}

/* Queries are prepared before tables, so that none has seen a table that is withdrawn again. */
static cvy_result provide_tables(cvy_state *live, cvy_state *loaded)
{
    cvy_store *store = live->store;
    const cvy_tables *incoming = &loaded->store->tables;
    cvy_tables_data *self = loaded->data;
    self->count_before = store->tables.count;
    if (!cvy_map_sort(&store->context.allocator, &store->tables.by_signature, &self->before) ||
        !CVY_RESERVE(&store->context.allocator, &self->homes, incoming->count)) {
        return cvy_fail_memory(&store->context, "loading a world");
    }
    for (size_t id = 0; id < incoming->count; id++) {
        self->homes.items[id] = id ? provide_table(store, incoming->items[id]) : cvy_nowhere(store);
        if (!self->homes.items[id]) {
            return store->context.failures.reporter.code;
        }
    }
    return CVY_OK;
}

static void withdraw_tables(cvy_state *live, cvy_state *loaded)
{
    while (live->store->tables.count > ((cvy_tables_data *)loaded->data)->count_before) {
        cvy_tables_remove_last(live->store);
    }
}

/* The two tables have the same components, and so the same columns. */
static void take_table_memory(cvy_store *store, cvy_table *home, cvy_table *loaded)
{
    CVY_ASSERT(home->stored == loaded->stored && !home->count);
    for (size_t i = 0; i < home->stored; i++) {
        CVY_EXCHANGE(char *, home->columns[i].data, loaded->columns[i].data);
        CVY_EXCHANGE(uint32_t, home->columns[i].capacity, loaded->columns[i].capacity);
    }
    CVY_EXCHANGE(char *, home->packed, loaded->packed);
    CVY_EXCHANGE(uint32_t, home->capacity, loaded->capacity);
    CVY_EXCHANGE(cvy_stamp *, home->stamps, loaded->stamps);
    CVY_EXCHANGE(uint32_t, home->stamp_chunks, loaded->stamp_chunks);
    cvy_column_lists_follow(store, home);
    cvy_table_set_count(store, home, loaded->count);
    loaded->count = 0;
}

static void install_tables(cvy_state *live, cvy_state *loaded)
{
    cvy_store *store = live->store;
    const cvy_tables_data *self = loaded->data;
    for (size_t i = 0; i < self->before.count; i++) {
        cvy_table *table = self->before.items[i].value;
        cvy_rows_drop(store, table, 0, table->count, NULL);
        cvy_table_set_count(store, table, 0);
        /* Its versions may lie in the loaded world's future. */
        cvy_table_free_columns(store, table);
    }
    for (size_t id = 1; id < loaded->store->tables.count; id++) {
        take_table_memory(store, self->homes.items[id], loaded->store->tables.items[id]);
    }
    for (size_t id = 0; id < store->index.records.count; id++) {
        cvy_record *record = &store->index.records.items[id];
        record->table = self->homes.items[record->table]->id;
    }
    store->tables.revision++;
    cvy_journal_replaced(store);
}

static void trim_table_and_buffers(cvy_store *store, cvy_table *table)
{
    for (size_t i = 1; i < table->stored; i++) {
        if (cvy_column_is_component(&table->columns[i])) {
            cvy_buffers_trim(&store->context, &table->columns[i].component->type, table->columns[i].data,
                             table->count);
        }
    }
    cvy_table_trim(store, table);
}

static void trim_tables(cvy_state *state)
{
    cvy_tables_retire_empty(&state->store->tables);
    cvy_tables_forget_sums(state);
    for (size_t id = 0; id < state->store->tables.count; id++) {
        trim_table_and_buffers(state->store, state->store->tables.items[id]);
    }
}

/* The store would release its tables too, but their destroy hooks must run before those of later kinds. */
static void release_tables(cvy_state *state, void *data)
{
    cvy_tables_data *self = data;
    CVY_FREE(&state->store->context.allocator, &self->before);
    CVY_FREE(&state->store->context.allocator, &self->homes);
    cvy_tables_forget_sums(state);
    cvy_tables_release(state->store);
}

static void hold_kept_tables(void *copy)
{
    const cvy_kept_tables *self = copy;
    for (size_t id = 1; id < self->tables.count; id++) {
        if (self->tables.items[id].count) {
            cvy_table_hold(self->tables.items[id].live);
        }
    }
}

static void renumber_kept_tables(cvy_state *state, void *copy)
{
    cvy_kept_tables *self = copy;
    size_t placed = 0, kept = 0;
    for (size_t i = 0; i < self->order.count; i++) {
        const cvy_table_order order = self->order.items[i];
        const size_t id = self->tables.items[order.id].live->id;
        if (id || !order.id) {
            self->order.items[placed++] = (cvy_table_order){order.signature, id};
        }
    }
    for (size_t id = 0; id < self->tables.count; id++) {
        if (!id || self->tables.items[id].live->id) {
            self->tables.items[kept++] = self->tables.items[id];
        }
    }
    CVY_ASSERT(placed == kept);
    self->tables.count = self->order.count = kept;
    CVY_SHRINK(&state->store->context.allocator, &self->tables);
    CVY_SHRINK(&state->store->context.allocator, &self->order);
}

const cvy_state_kind cvy_tables_kind = {
    .name = "table",
    .size = sizeof(cvy_tables_data),
    .hash = cvy_tables_hash,
    .hash_type = cvy_tables_hash_type,
    .diff = cvy_tables_diff,
    .validate = cvy_tables_validate,
    .copy_size = sizeof(cvy_kept_tables),
    .plan_copy = cvy_tables_plan_copy,
    .commit_copy = cvy_tables_commit_copy,
    .trim_copy = cvy_tables_trim_copy,
    .hold_tables = hold_kept_tables,
    .renumber_tables = renumber_kept_tables,
    .release_copy = cvy_tables_release_copy,
    .tag = "TABL",
    .mark_types = cvy_tables_mark_types,
    .encode = cvy_tables_encode,
    .decode = cvy_tables_decode,
    .prepare_install = provide_tables,
    .cancel_install = withdraw_tables,
    .install = install_tables,
    .retype = cvy_tables_retype,
    .after_retyping = cvy_tables_after_retyping,
    .trim = trim_tables,
    .release = release_tables,
};
