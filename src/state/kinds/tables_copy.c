/* Copies the chunks of tables in which a store and a snapshot may differ. */
#include "change/commit.h"
#include "state/chunk_scan.h"
#include "state/kinds/tables.h"

static size_t table_copy_bytes(const cvy_table *table)
{
    return sizeof *table + table->column_count * sizeof(cvy_column);
}

static cvy_table *make_table_copy(cvy_store *store, const cvy_table *live)
{
    cvy_table *copy =
        cvy_allocate_zeroed(&store->context.allocator, table_copy_bytes(live), _Alignof(cvy_table));
    if (copy) {
        copy->stored = live->stored;
        copy->column_count = live->column_count;
        copy->traits = live->traits;
        copy->lookup = live->lookup;
        copy->lookup_mask = live->lookup_mask;
        for (size_t i = 0; i < live->column_count; i++) {
            const cvy_column *column = &live->columns[i];
            copy->columns[i] =
                (cvy_column){.key = column->key, .component = column->component, .size = column->size};
        }
    }
    return copy;
}

/* `from` is null if the table was made after the snapshot was taken. */
static cvy_result plan_column(const cvy_mirror *mirror, const cvy_table *to, const cvy_table *from,
                              size_t index)
{
    const cvy_table *live = mirror->restoring ? to : from;
    const cvy_column *column = &to->columns[index];
    cvy_chunk_scan scan = {.own = (const char *)&live->stamps[index].epoch,
                           .rows = (const char *)&live->stamps[0].epoch,
                           .stride = live->stored * sizeof(cvy_stamp),
                           .since = mirror->since,
                           .to_count = to->count,
                           .from_count = from ? from->count : 0};
    cvy_result result = cvy_transfers_expect(mirror->store, mirror->transfers, cvy_scan_most_ranges(&scan));
    while (!result && cvy_scan_next(&scan)) {
        cvy_transfer transfer =
            cvy_scan_transfer(&scan, column->data, from ? from->columns[index].data : NULL, column->size);
        transfer.owner =
            cvy_column_is_component(column) && column->component->owns ? column->component : NULL;
        if (from && transfer.count) {
            transfer.to_stamps = &to->stamps[scan.begin * to->stored + index];
            transfer.from_stamps = &from->stamps[scan.begin * to->stored + index];
            transfer.stamp_stride = to->stored;
        }
        result = cvy_transfers_add(mirror->store, mirror->transfers, transfer);
    }
    return result;
}

static size_t rows_kept(const cvy_table_pair *table)
{
    return table->copy ? table->copy->count : 0;
}

static cvy_result plan_table(const cvy_mirror *mirror, cvy_table_pair *table)
{
    cvy_store *store = mirror->store;
    if (!table->live->count && !rows_kept(table)) {
        return CVY_OK;
    }
    if (!table->copy && !mirror->restoring) {
        table->copy = make_table_copy(store, table->live);
        if (!table->copy) {
            return cvy_fail_memory(&store->context, "adding a table to a snapshot");
        }
    }
    cvy_table *to = mirror->restoring ? table->live : table->copy;
    const cvy_table *from = mirror->restoring ? table->copy : table->live;
    /* A trimmed table has no stamps. Room for one row gives the scans below some to point at. */
    cvy_result result = cvy_table_reserve(store, table->live, 1);
    result = result ? result : cvy_table_reserve(store, to, from ? from->count : 0);
    size_t listed = mirror->transfers->list.count;
    for (size_t i = 0; i < to->stored && !result; i++) {
        result = plan_column(mirror, to, from, i);
    }
    if (mirror->restoring && mirror->transfers->list.count > listed) {
        to->revision = ++store->tables.revision;
    }
    return result;
}

static bool table_pair_precedes(const void *a, const void *b)
{
    return ((const cvy_table_pair *)a)->live->signature < ((const cvy_table_pair *)b)->live->signature;
}

cvy_result cvy_tables_plan_copy(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    cvy_store *store = state->store;
    cvy_table_pairs *pairs = copy;
    if (pairs->count < store->tables.count) {
        if (!CVY_RESERVE(&store->context.allocator, pairs, store->tables.count)) {
            return cvy_fail_memory(&store->context, "adding a table to a snapshot");
        }
        for (size_t id = pairs->count; id < store->tables.count; id++) {
            pairs->items[pairs->count++] = (cvy_table_pair){.live = store->tables.items[id]};
        }
        cvy_sort(pairs->items, pairs->count, sizeof(cvy_table_pair), table_pair_precedes);
    }
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < pairs->count && !result; i++) {
        result = plan_table(mirror, &pairs->items[i]);
    }
    return result;
}

static void commit_table(const cvy_mirror *mirror, const cvy_table_pair *table)
{
    cvy_table *live = table->live;
    if (!mirror->restoring) {
        if (table->copy) {
            table->copy->count = live->count;
        }
        return;
    }
    if (live->count != rows_kept(table)) {
        cvy_table_set_count(mirror->store, live, rows_kept(table));
    }
    /* Chunks that have no rows may have had some in the frames that are undone, and keep their versions. */
    size_t used = cvy_divide_up(live->count, CVY_CHUNK_ROWS);
    if (used < live->stamp_chunks) {
        memset(live->stamps + used * live->stored, 0,
               (live->stamp_chunks - used) * live->stored * sizeof(cvy_stamp));
    }
}

void cvy_tables_commit_copy(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    const cvy_table_pairs *pairs = copy;
    CVY_ASSERT(pairs->count == state->store->tables.count);
    for (size_t i = 0; i < pairs->count; i++) {
        commit_table(mirror, &pairs->items[i]);
    }
    if (mirror->restoring) {
        cvy_journal_replaced(state->store);
    }
}

void cvy_tables_release_copy(cvy_state *state, void *copy)
{
    cvy_store *store = state->store;
    cvy_table_pairs *pairs = copy;
    for (size_t i = 0; i < pairs->count; i++) {
        cvy_table *table = pairs->items[i].copy;
        if (table) {
            cvy_rows_drop(store, table, 0, table->count, NULL);
            cvy_table_free_columns(store, table);
            cvy_release(&store->context.allocator, table, table_copy_bytes(table), _Alignof(cvy_table));
        }
    }
    CVY_FREE(&store->context.allocator, pairs);
}
