/* Copies the chunks of tables, and of the entity index, in which a store and an image may differ. */
#include "state/image.h"

#include "change/commit.h"

/* Goes through the runs of chunks that must be copied. */
typedef struct epoch_scan {
    const char *own, *rows; /* the first of the live side's epochs, and of those of its entities' column */
    size_t stride;
    uint64_t since;
    size_t to_count, from_count;
    size_t begin, end; /* the current run, in chunks */
} epoch_scan;

static bool chunk_is_newer(const epoch_scan *scan, size_t chunk)
{
    const _Atomic uint64_t *own = (const void *)(scan->own + chunk * scan->stride);
    const _Atomic uint64_t *rows = (const void *)(scan->rows + chunk * scan->stride);
    return atomic_load_explicit(own, memory_order_relaxed) > scan->since ||
           atomic_load_explicit(rows, memory_order_relaxed) > scan->since;
}

static size_t scan_chunks(const epoch_scan *scan)
{
    return cvy_divide_up(CVY_MAX(scan->to_count, scan->from_count), CVY_CHUNK_ROWS);
}

static size_t most_runs(const epoch_scan *scan)
{
    return (scan_chunks(scan) + 1) / 2;
}

static bool scan_next_run(epoch_scan *shared)
{
    epoch_scan scan = *shared;
    size_t chunks = scan_chunks(&scan);
    size_t equally_full =
        scan.to_count == scan.from_count ? chunks : CVY_MIN(scan.to_count, scan.from_count) / CVY_CHUNK_ROWS;
    size_t at = scan.end;
    while (at < equally_full && !chunk_is_newer(&scan, at)) {
        at++;
    }
    shared->begin = at;
    while (at < equally_full && chunk_is_newer(&scan, at)) {
        at++;
    }
    shared->end = at < equally_full ? at : chunks;
    return shared->begin < shared->end;
}

/* How many of `count` rows lie in the current run. */
static size_t rows_in_run(const epoch_scan *scan, size_t count)
{
    return CVY_MIN(count, scan->end * CVY_CHUNK_ROWS) - CVY_MIN(count, scan->begin * CVY_CHUNK_ROWS);
}

static cvy_transfer transfer_of_run(const epoch_scan *scan, void *to, const void *from, size_t size)
{
    size_t offset = scan->begin * CVY_CHUNK_ROWS * size;
    size_t count = rows_in_run(scan, scan->from_count);
    return (cvy_transfer){.to = (char *)to + offset,
                          .from = count ? (const char *)from + offset : NULL,
                          .size = size,
                          .count = count,
                          .held = rows_in_run(scan, scan->to_count)};
}

static cvy_index *target_index(const cvy_mirror *mirror)
{
    return mirror->restoring ? &mirror->store->index : &mirror->image->index;
}

static const cvy_index *source_index(const cvy_mirror *mirror)
{
    return mirror->restoring ? &mirror->image->index : &mirror->store->index;
}

static cvy_result plan_index_array(const cvy_mirror *mirror, epoch_scan scan, size_t epoch_offset, void *to,
                                   const void *from, size_t size)
{
    cvy_store *store = mirror->store;
    if (!scan_chunks(&scan)) {
        return CVY_OK;
    }
    char *epochs = (char *)store->index.epochs.items + epoch_offset;
    scan.own = scan.rows = epochs;
    scan.stride = sizeof(cvy_index_epochs);
    /* Reserved ids are freed between plan and commit, which may write anywhere. */
    scan.since = store->index.reserved ? 0 : mirror->image->epoch;
    cvy_result result = cvy_transfers_expect(store, mirror->transfers, most_runs(&scan));
    while (!result && scan_next_run(&scan)) {
        result = cvy_transfers_add(store, mirror->transfers, transfer_of_run(&scan, to, from, size));
        /* Should the restore fail, an epoch that is too new only costs a copy. */
        for (size_t chunk = scan.begin; mirror->restoring && chunk < scan.end; chunk++) {
            cvy_epoch_set((void *)(epochs + chunk * scan.stride), store->epoch);
        }
    }
    return result;
}

static cvy_result plan_index(const cvy_mirror *mirror, cvy_index *to, const cvy_index *from)
{
    if (!cvy_index_grow(&mirror->store->context.allocator, to, from->records.count)) {
        return cvy_fail_memory(&mirror->store->context, "copying the entity index");
    }
    cvy_result result = plan_index_array(
        mirror, (epoch_scan){.to_count = to->records.count, .from_count = from->records.count},
        offsetof(cvy_index_epochs, records), to->records.items, from->records.items, sizeof(cvy_record));
    return result ? result
                  : plan_index_array(
                        mirror, (epoch_scan){.to_count = to->free.count, .from_count = from->free.count},
                        offsetof(cvy_index_epochs, free), to->free.items, from->free.items, sizeof(uint32_t));
}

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

/* `from` is null if the table was made after the image was taken. */
static cvy_result plan_column(const cvy_mirror *mirror, const cvy_table *to, const cvy_table *from,
                              size_t index)
{
    const cvy_table *live = mirror->restoring ? to : from;
    const cvy_column *column = &to->columns[index];
    epoch_scan scan = {.own = (const char *)&live->stamps[index].epoch,
                       .rows = (const char *)&live->stamps[0].epoch,
                       .stride = live->stored * sizeof(cvy_stamp),
                       .since = mirror->image->epoch,
                       .to_count = to->count,
                       .from_count = from ? from->count : 0};
    cvy_result result = cvy_transfers_expect(mirror->store, mirror->transfers, most_runs(&scan));
    while (!result && scan_next_run(&scan)) {
        cvy_transfer transfer =
            transfer_of_run(&scan, column->data, from ? from->columns[index].data : NULL, column->size);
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

static size_t rows_kept(const cvy_table_image *table)
{
    return table->copy ? table->copy->count : 0;
}

static cvy_result plan_table(const cvy_mirror *mirror, cvy_table_image *table)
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
    /* A row more than none, so that a live table which was trimmed has stamps to point at. */
    cvy_result result = cvy_table_reserve(store, table->live, 1);
    result = result ? result : cvy_table_reserve(store, to, from ? from->count : 0);
    size_t listed = mirror->transfers->list.count;
    for (size_t i = 0; i < to->stored && !result; i++) {
        result = plan_column(mirror, to, from, i);
    }
    if (mirror->restoring && mirror->transfers->list.count > listed) {
        to->revision = ++store->tables.revision;
        store->tables.links_revision =
            to->traits & CVY_TABLE_LINKS ? store->tables.revision : store->tables.links_revision;
    }
    return result;
}

static bool table_image_precedes(const void *a, const void *b)
{
    return ((const cvy_table_image *)a)->live->signature < ((const cvy_table_image *)b)->live->signature;
}

static cvy_result plan_tables(const cvy_mirror *mirror)
{
    cvy_store *store = mirror->store;
    cvy_image *image = mirror->image;
    if (image->tables.count < store->tables.count) {
        if (!CVY_RESERVE(&store->context.allocator, &image->tables, store->tables.count)) {
            return cvy_fail_memory(&store->context, "adding a table to a snapshot");
        }
        for (size_t id = image->tables.count; id < store->tables.count; id++) {
            image->tables.items[image->tables.count++] = (cvy_table_image){.live = store->tables.items[id]};
        }
        cvy_sort(image->tables.items, image->tables.count, sizeof(cvy_table_image), table_image_precedes);
    }
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < image->tables.count && !result; i++) {
        result = plan_table(mirror, &image->tables.items[i]);
    }
    return result;
}

static void commit_table(const cvy_mirror *mirror, const cvy_table_image *table)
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

cvy_result cvy_mirror_plan(const cvy_mirror *mirror)
{
    cvy_result result = plan_index(mirror, target_index(mirror), source_index(mirror));
    result = result ? result : plan_tables(mirror);
    result = result ? result : cvy_mirror_plan_shared(mirror);
    if (result) {
        cvy_transfers_cancel(mirror->store, mirror->transfers);
        cvy_mirror_cancel_shared(mirror);
    }
    return result;
}

void cvy_mirror_commit(const cvy_mirror *mirror)
{
    cvy_store *store = mirror->store;
    cvy_image *image = mirror->image;
    cvy_index *to = target_index(mirror);
    const cvy_index *from = source_index(mirror);
    cvy_transfers_run(store, mirror->transfers);
    to->records.count = from->records.count;
    to->free.count = from->free.count;
    to->alive = from->alive;
    to->reserved = from->reserved;
    for (size_t i = 0; i < image->tables.count; i++) {
        commit_table(mirror, &image->tables.items[i]);
    }
    if (mirror->restoring) {
        cvy_journal_replaced(store);
    }
    cvy_mirror_commit_shared(mirror);
    store->context.version = image->version = mirror->restoring ? image->version : store->context.version;
    image->epoch = store->epoch++;
}

void cvy_image_release(cvy_store *store, cvy_image *image)
{
    for (size_t i = 0; i < image->tables.count; i++) {
        cvy_table *copy = image->tables.items[i].copy;
        if (copy) {
            cvy_rows_drop(store, copy, 0, copy->count, NULL);
            cvy_table_free_columns(store, copy);
            cvy_release(&store->context.allocator, copy, table_copy_bytes(copy), _Alignof(cvy_table));
        }
    }
    CVY_FREE(&store->context.allocator, &image->tables);
    cvy_index_release(&store->context.allocator, &image->index);
    cvy_image_release_shared(store, image);
}
