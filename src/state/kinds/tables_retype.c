/* Takes the tables through a retyping, in the store and in each snapshot.
 *
 * A new name or kind changes which tables exist, and a type that becomes sparse, or stops being so, joins or
 * splits them. So every table is made anew, and every row is moved to its new home. The rows get the order
 * that a load would give them, which the hash shows. */
#include "change/commit.h"
#include "state/kinds/kinds.h"
#include "state/kinds/sparse.h"
#include "state/kinds/tables.h"
#include "state/retyping.h"

/* The rows of one table: its own, or those that a snapshot keeps. */
typedef struct table_rows {
    const cvy_table *table;
    const cvy_kept_table *kept; /* null for its own */
    size_t count;
} table_rows;

/* The move of all the rows of the store, or of one snapshot. */
typedef struct rehoming {
    cvy_retyping *retyping;
    cvy_store *store;
    const cvy_index *index;              /* its records lead to the new rows, once those are placed */
    cvy_kept_tables *kept;               /* null for the store */
    CVY_VECTOR(table_rows) sources;      /* the old tables that have rows, by signature */
    CVY_VECTOR(cvy_entity_list) members; /* of each new table, by id */
} rehoming;

/* Null for a tag. */
static char *cell_in_rows(table_rows rows, const cvy_column *column, size_t row)
{
    return !column->size ? NULL
           : rows.kept   ? rows.kept->columns[column - rows.table->columns] + row * column->size
                         : cvy_column_at(column, row);
}

static const cvy_entity *entities_in_rows(table_rows rows)
{
    return (const void *)cell_in_rows(rows, rows.table->columns, 0);
}

static uint64_t *kept_version_in_rows(table_rows rows, const cvy_column *column, size_t row)
{
    return &cvy_kept_versions(
        rows.kept)[row / CVY_CHUNK_ROWS * rows.table->stored + (size_t)(column - rows.table->columns)];
}

/* A tag has the version of the entities' column. */
static uint64_t version_in_rows(table_rows rows, const cvy_column *column, size_t row)
{
    column = column->size ? column : rows.table->columns;
    return rows.kept ? *kept_version_in_rows(rows, column, row)
                     : cvy_stamp_version(cvy_table_stamp(rows.table, column, row));
}

/* A new chunk is as recent as the latest of its rows, so no change filter misses one. */
static void raise_version(const rehoming *self, table_rows rows, const cvy_column *column, size_t row,
                          uint64_t version)
{
    if (column->size && version > version_in_rows(rows, column, row)) {
        if (rows.kept) {
            *kept_version_in_rows(rows, column, row) = version;
        } else {
            cvy_stamp_set(cvy_table_stamp(rows.table, column, row), version, self->store->epoch);
        }
    }
}

static cvy_record *new_record_of(const rehoming *self, cvy_entity entity)
{
    return &self->index->records.items[(uint32_t)entity];
}

static table_rows new_rows_of(const rehoming *self, size_t id)
{
    return (table_rows){self->store->tables.items[id], self->kept ? &self->kept->tables.items[id] : NULL,
                        id < self->members.count ? self->members.items[id].count : 0};
}

static bool is_old_switch(const rehoming *self, const cvy_column *column)
{
    return column->key != cvy_former_type(self->retyping, column->component)->key;
}

/* The set that a type had until now, if it is no longer sparse; and otherwise null. */
static cvy_sparse_set *set_that_ends(const rehoming *self, const cvy_component *component)
{
    return cvy_type_is_sparse(&component->type) ? NULL : cvy_sparse_set_in(self->retyping, component);
}

/* Gives an entity the last row of a table. The table is null after a reported failure. */
static cvy_result append_member(rehoming *self, const cvy_table *table, cvy_entity entity)
{
    const cvy_allocator *allocator = &self->store->context.allocator;
    if (!table) {
        return self->store->context.failures.reporter.code;
    }
    if (!CVY_EXTEND(allocator, &self->members, table->id + (size_t)1) ||
        !CVY_PUSH(allocator, &self->members.items[table->id], entity)) {
        return cvy_retyping_fail_memory(self->retyping);
    }
    cvy_index_place(self->index, entity, table->id, (uint32_t)self->members.items[table->id].count - 1);
    return CVY_OK;
}

static cvy_result place_rows(rehoming *self, table_rows source)
{
    cvy_store *store = self->store;
    store->workspace.components.count = 0;
    for (size_t i = 1; i < source.table->column_count; i++) {
        cvy_component *component = source.table->columns[i].component;
        if ((source.table->traits & CVY_TABLE_DESTROYED) && component != store->types.destroyed &&
            !(component->type.kind & CVY_CLEANUP)) {
            return cvy_retyping_refuse(self->retyping, &component->type,
                                       "which is no longer a cleanup type, while destroyed entities have it: "
                                       "remove it from them, and take the snapshots again");
        }
        if (!is_old_switch(self, &source.table->columns[i]) && !cvy_type_is_sparse(&component->type) &&
            !CVY_PUSH(&store->context.allocator, &store->workspace.components, component)) {
            return cvy_retyping_fail_memory(self->retyping);
        }
    }
    const cvy_table *home = cvy_table_of_list(store);
    cvy_result result = CVY_OK;
    for (size_t row = 0; row < source.count && !result; row++) {
        result = append_member(self, home, entities_in_rows(source)[row]);
    }
    return result;
}

static bool entity_id_precedes(const void *a, const void *b)
{
    return (uint32_t) * (const cvy_entity *)a < (uint32_t) * (const cvy_entity *)b;
}

/* Moves the holders of a set that ends as adding the type to each would, in order of id. */
static cvy_result place_holders(rehoming *self, const cvy_sparse_set *set)
{
    cvy_store *store = self->store;
    cvy_entity_list *holders = &store->workspace.entities;
    holders->count = 0;
    if (!CVY_RESERVE(&store->context.allocator, holders, set->count)) {
        return cvy_retyping_fail_memory(self->retyping);
    }
    for (size_t i = 0; i < set->count; i++) {
        holders->items[i] = set->entities[i];
    }
    cvy_sort(holders->items, set->count, sizeof(cvy_entity), entity_id_precedes);
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < set->count && !result; i++) {
        const cvy_record record = *new_record_of(self, holders->items[i]);
        CVY_ASSUME(self->members.items);
        cvy_entity_list *members = &self->members.items[record.table];
        members->items[record.row] = members->items[--members->count];
        new_record_of(self, members->items[record.row])->row = record.row;
        cvy_table *home = cvy_table_toggle(store, store->tables.items[record.table], set->component);
        result = append_member(self, home, holders->items[i]);
    }
    return result;
}

static cvy_result allocate_new_rows(rehoming *self)
{
    cvy_store *store = self->store;
    bool ok = !self->kept || cvy_kept_tables_list(store, self->kept);
    for (size_t id = 0; ok && id < self->members.count; id++) {
        const size_t count = self->members.items[id].count;
        if (self->kept) {
            self->kept->tables.items[id].capacity = (uint32_t)count;
        } else if (count) {
            ok = cvy_table_allocate(store, store->tables.items[id], count);
        }
    }
    return ok && (!self->kept || cvy_kept_tables_allocate(store, self->kept))
               ? CVY_OK
               : cvy_retyping_fail_memory(self->retyping);
}

/* Writes a new table's entities, switches everything on, and makes every chunk differ from every snapshot. */
static void begin_new_rows(const rehoming *self, size_t id)
{
    const table_rows rows = new_rows_of(self, id);
    memcpy(cell_in_rows(rows, rows.table->columns, 0), self->members.items[id].items,
           rows.count * sizeof(cvy_entity));
    for (const cvy_column *column = rows.table->columns; column < rows.table->columns + rows.table->stored;
         column++) {
        if (column->component && !cvy_column_is_component(column)) {
            memset(cell_in_rows(rows, column, 0), 0, rows.count);
        }
        for (size_t row = 0; row < rows.count; row += CVY_CHUNK_ROWS) {
            if (rows.kept) {
                *kept_version_in_rows(rows, column, row) = 0;
            } else {
                cvy_stamp_set(cvy_table_stamp(rows.table, column, row), 0, self->store->epoch);
            }
        }
    }
    if (self->kept) {
        self->kept->tables.items[id].count = (uint32_t)rows.count;
    } else {
        cvy_table_set_count(self->store, self->store->tables.items[id], rows.count);
    }
}

/* Counts the rows from `row` on that stay together, and within one chunk on both sides. */
static size_t count_adjacent_rows(const rehoming *self, table_rows source, size_t row)
{
    const cvy_entity *entities = entities_in_rows(source) + row;
    const cvy_record first = *new_record_of(self, entities[0]);
    const size_t most = CVY_MIN(source.count - row,
                                CVY_CHUNK_ROWS - CVY_MAX(row % CVY_CHUNK_ROWS, first.row % CVY_CHUNK_ROWS));
    size_t count = 1;
    while (count < most && new_record_of(self, entities[count])->table == first.table &&
           new_record_of(self, entities[count])->row == first.row + count) {
        count++;
    }
    return count;
}

static cvy_result move_adjacent_rows(const rehoming *self, table_rows source, size_t row, size_t count)
{
    const cvy_record record = *new_record_of(self, entities_in_rows(source)[row]);
    const table_rows target = new_rows_of(self, record.table);
    const cvy_column *columns = source.table->columns;
    raise_version(self, target, target.table->columns, record.row, version_in_rows(source, columns, row));
    cvy_result result = CVY_OK;
    for (const cvy_column *from = columns + 1; from < columns + source.table->column_count && !result;
         from++) {
        const uint64_t key = from->component->type.key;
        const bool is_switch = is_old_switch(self, from);
        const cvy_column *to = cvy_table_column(target.table, is_switch ? cvy_switch_key(key) : key);
        if (!to) {
            self->retyping->by_id.items[from->component->id].lost_switches |=
                is_switch && memchr(cell_in_rows(source, from, row), 1, count);
            continue;
        }
        raise_version(self, target, to, record.row, version_in_rows(source, from, row));
        char *cells = cell_in_rows(target, to, record.row);
        if (is_switch) {
            cvy_bytes_copy(cells, cell_in_rows(source, from, row), count);
        } else {
            result = cvy_retyping_convert(self->retyping, from->component, cells,
                                          cell_in_rows(source, from, row), count);
        }
    }
    return result;
}

static cvy_result move_set_to_columns(const rehoming *self, cvy_sparse_set *set)
{
    const cvy_component *component = set->component;
    const size_t size = cvy_former_type(self->retyping, component)->size;
    const cvy_sparse_set *old = cvy_sparse_renew(self->retyping, set, 0);
    cvy_result result = old ? CVY_OK : CVY_ERROR_MEMORY;
    for (size_t place = 0; !result && place < old->count; place++) {
        const cvy_record record = *new_record_of(self, old->entities[place]);
        const table_rows target = new_rows_of(self, record.table);
        const cvy_column *to = cvy_table_column(target.table, component->type.key);
        raise_version(self, target, to, record.row, old->versions[place]);
        result = cvy_retyping_convert(self->retyping, component, cell_in_rows(target, to, record.row),
                                      size ? old->values + place * size : NULL, 1);
    }
    return result;
}

static cvy_result move_column_to_set(const rehoming *self, table_rows source, const cvy_column *column,
                                     cvy_sparse_set *set)
{
    const size_t first = set->count;
    for (size_t row = 0; row < source.count; row++) {
        const cvy_entity entity = set->entities[set->count] = entities_in_rows(source)[row];
        const uint64_t version = CVY_MAX(version_in_rows(source, column, row),
                                         version_in_rows(source, source.table->columns, row));
        cvy_sparse_stamp(set, set->count++, version, self->store->epoch);
        uint32_t *slot = cvy_sparse_slot(set, entity); /* a snapshot's set has none */
        if (slot) {
            *slot = (uint32_t)set->count;
        }
    }
    return cvy_retyping_convert(self->retyping, set->component, cvy_sparse_value(set, first),
                                cell_in_rows(source, column, 0), source.count);
}

static cvy_result move_columns_to_set(const rehoming *self, cvy_component *component)
{
    const uint64_t key = cvy_former_type(self->retyping, component)->key;
    cvy_sparse_set *set = cvy_sparse_keep_set_in(self->retyping, component);
    cvy_result result = set ? CVY_OK : CVY_ERROR_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < self->sources.count && !result; i++) {
        const table_rows source = self->sources.items[i];
        const size_t rows = cvy_table_column(source.table, key) ? source.count : 0;
        count += rows;
        result = self->kept ? CVY_OK : cvy_sparse_expect(self->store, set, entities_in_rows(source), rows);
    }
    if (!result && !cvy_sparse_renew(self->retyping, set, count)) {
        return CVY_ERROR_MEMORY;
    }
    for (size_t i = 0; i < self->sources.count && !result; i++) {
        const cvy_column *column = cvy_table_column(self->sources.items[i].table, key);
        result = column ? move_column_to_set(self, self->sources.items[i], column, set) : CVY_OK;
    }
    return result;
}

static cvy_result place_everyone(rehoming *self)
{
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < self->sources.count && !result; i++) {
        result = place_rows(self, self->sources.items[i]);
    }
    /* These are still in the order of their old keys, as they would be in a file. */
    for (size_t i = 0; i < self->store->sparse_sets.count && !result; i++) {
        const cvy_sparse_set *set = set_that_ends(self, self->store->sparse_sets.items[i]->component);
        result = set ? place_holders(self, set) : CVY_OK;
    }
    return result;
}

static cvy_result move_every_value(rehoming *self)
{
    cvy_result result = CVY_OK;
    for (size_t id = 0; id < self->members.count; id++) {
        if (self->members.items[id].count) {
            begin_new_rows(self, id);
        }
    }
    for (size_t i = 0; i < self->sources.count; i++) {
        for (size_t row = 0, count = 0; row < self->sources.items[i].count && !result; row += count) {
            count = count_adjacent_rows(self, self->sources.items[i], row);
            result = move_adjacent_rows(self, self->sources.items[i], row, count);
        }
    }
    for (size_t id = 0; id < self->retyping->by_id.count && !result; id++) {
        const cvy_retype *retype = &self->retyping->by_id.items[id];
        if (retype->component && set_that_ends(self, retype->component)) {
            result = move_set_to_columns(self, set_that_ends(self, retype->component));
        } else if (retype->component && cvy_type_is_sparse(&retype->component->type) &&
                   !cvy_type_is_sparse(&retype->former->type)) {
            result = move_columns_to_set(self, retype->component);
        }
    }
    return result;
}

static void release_table_memory(cvy_store *store, void *object)
{
    const cvy_tables live = store->tables;
    store->tables = *(cvy_tables *)object;
    for (size_t id = 0; id < store->tables.count; id++) {
        store->tables.items[id]->count = 0;
    }
    cvy_tables_release(store);
    store->tables = live;
}

static void release_kept_memory(cvy_store *store, void *object)
{
    ((cvy_kept_tables *)object)->order.count = 0;
    cvy_kept_tables_release(store, object);
}

static bool source_precedes(const void *a, const void *b)
{
    return ((const table_rows *)a)->table->signature < ((const table_rows *)b)->table->signature;
}

/* Lists the sources, and leaves the store or the snapshot with no rows. */
static cvy_result set_tables_aside(rehoming *self)
{
    cvy_store *store = self->store;
    cvy_kept_tables *kept = self->kept;
    for (size_t id = 0; id < (kept ? kept->tables.count : store->tables.count); id++) {
        const cvy_kept_table *one = kept ? &kept->tables.items[id] : NULL;
        const table_rows rows = {one ? one->live : store->tables.items[id], one,
                                 one ? one->count : store->tables.items[id]->count};
        if (rows.count && !CVY_PUSH(&store->context.allocator, &self->sources, rows)) {
            return cvy_retyping_fail_memory(self->retyping);
        }
    }
    cvy_sort(self->sources.items, self->sources.count, sizeof(table_rows), source_precedes);
    const size_t record_bytes = self->index->records.count * sizeof(cvy_record);
    if ((record_bytes &&
         !cvy_retyping_set_aside(self->retyping, self->index->records.items, record_bytes, NULL)) ||
        !(kept ? cvy_retyping_set_aside(self->retyping, kept, sizeof *kept, release_kept_memory)
               : cvy_retyping_set_aside(self->retyping, &store->tables, sizeof store->tables,
                                        release_table_memory))) {
        return CVY_ERROR_MEMORY;
    }
    if (kept) {
        *kept = (cvy_kept_tables){0};
        return CVY_OK;
    }
    const uint64_t revision = store->tables.revision + 1;
    store->tables = (cvy_tables){.reservation = store->tables.reservation};
    store->workspace.components.count = 0;
    const cvy_result result = cvy_tables_init(store);
    store->tables.revision = store->tables.active_revision = store->tables.retired_revision = revision;
    return result;
}

cvy_result cvy_tables_retype(cvy_state *state, void *copy, cvy_retyping *retyping)
{
    cvy_store *store = state->store;
    const cvy_index *index = cvy_snapshot_copy(retyping->snapshot, cvy_state_of(store, &cvy_index_kind));
    rehoming self = {
        .retyping = retyping, .store = store, .index = copy ? index : &store->index, .kept = copy};
    cvy_result result = set_tables_aside(&self);
    result = result ? result : place_everyone(&self);
    result = result ? result : allocate_new_rows(&self);
    result = result ? result : move_every_value(&self);
    for (size_t id = 0; id < self.members.count; id++) {
        CVY_FREE(&store->context.allocator, &self.members.items[id]);
    }
    CVY_FREE(&store->context.allocator, &self.members);
    CVY_FREE(&store->context.allocator, &self.sources);
    return result;
}

void cvy_tables_after_retyping(cvy_state *state, void *copy)
{
    cvy_store *store = state->store;
    if (copy) {
        return;
    }
    for (size_t id = 0; id < store->index.records.count; id += CVY_IDS_PER_EPOCH) {
        cvy_index_stamp(&store->index, id, store->epoch);
    }
    cvy_column_lists_renumber(store);
    cvy_journal_replaced(store);
}
