/* Lays out, grows and packs the slab of a snapshot's tables. */
#include "state/kinds/kept_tables.h"

enum {
    /* Packing leaves tables the room that they had, so that rows which go to and fro stop costing
     * allocations, unless that takes more than this many times what the rows have ever needed, and this many
     * bytes. */
    KEPT_ROOM_FACTOR = 3,
    KEPT_ROOM_BYTES = 1 << 20
};

/* How much room each table gets in a new slab. */
typedef enum packing_policy {
    PACK_KEEPING_ROOM,
    PACK_WITH_MARGIN,
    PACK_EXACTLY
} packing_policy;

static bool table_order_precedes(const void *a, const void *b)
{
    return ((const cvy_table_order *)a)->signature < ((const cvy_table_order *)b)->signature;
}

/* Sorts the new tables in spare room, and merges them with the others. */
bool cvy_kept_tables_list(cvy_store *store, cvy_kept_tables *self)
{
    const size_t count = store->tables.count;
    size_t old = self->tables.count;
    size_t added = count - old;
    if (!CVY_RESERVE(&store->context.allocator, &self->tables, count) ||
        !CVY_RESERVE(&store->context.allocator, &self->order, count + added)) {
        return false;
    }
    cvy_table_order *order = self->order.items;
    for (size_t id = old; id < count; id++) {
        self->tables.items[id] = (cvy_kept_table){.live = store->tables.items[id]};
        order[added + id] = (cvy_table_order){store->tables.items[id]->signature, id};
    }
    cvy_sort(order + count, added, sizeof *order, table_order_precedes);
    while (added) {
        const size_t place = old + added - 1;
        order[place] = old && table_order_precedes(&order[count + added - 1], &order[old - 1])
                           ? order[--old]
                           : order[count + --added];
    }
    self->tables.count = self->order.count = count;
    return true;
}

static size_t kept_column_alignment(const cvy_column *column, size_t capacity)
{
    const size_t least = capacity < CVY_BLOCK_ROWS ? sizeof(uint64_t) : CVY_CACHE_LINE;
    return CVY_MAX(least, column->component ? column->component->type.alignment : 1);
}

static size_t piece_head_bytes(const cvy_table *table, size_t capacity)
{
    return cvy_round_up(table->stored * sizeof(char *), sizeof(uint64_t)) +
           cvy_divide_up(capacity, CVY_CHUNK_ROWS) * table->stored * sizeof(uint64_t);
}

/* It includes what aligning the columns may take, wherever the piece begins. */
static uint64_t piece_bytes(const cvy_table *table, size_t capacity)
{
    uint64_t bytes = capacity ? piece_head_bytes(table, capacity) : 0;
    for (size_t i = 0; capacity && i < table->stored; i++) {
        bytes +=
            (uint64_t)capacity * table->columns[i].size + kept_column_alignment(&table->columns[i], capacity);
    }
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

/* Moves a table's rows to a new piece at the end of the slab, which has room for it. */
static void move_to_new_piece(cvy_kept_tables *self, cvy_kept_table *kept, size_t capacity)
{
    const cvy_table *live = kept->live;
    const cvy_kept_table old = *kept;
    char *piece = capacity ? self->slab + self->slab_used : NULL;
    self->slab_used += (size_t)piece_bytes(live, capacity);
    kept->columns = (void *)piece;
    kept->capacity = (uint32_t)capacity;
    CVY_ASSERT(self->slab_used <= self->slab_size && old.count <= capacity);
    if (!piece) {
        return;
    }
    char *at = piece + piece_head_bytes(live, capacity);
    for (size_t i = 0; i < live->stored; i++) {
        const cvy_column *column = &live->columns[i];
        at += cvy_round_up((uintptr_t)at, kept_column_alignment(column, capacity)) - (uintptr_t)at;
        kept->columns[i] = old.count ? memcpy(at, old.columns[i], (size_t)old.count * column->size) : at;
        at += capacity * column->size;
    }
    if (old.count) {
        memcpy(cvy_kept_versions(kept), cvy_kept_versions(&old),
               cvy_divide_up(old.count, CVY_CHUNK_ROWS) * live->stored * sizeof(uint64_t));
    }
}

/* The margin spares a table whose count wanders from moving soon. One that does grow moves ever less often.
 */
static size_t kept_capacity(const cvy_kept_table *kept, packing_policy policy)
{
    const size_t rows = CVY_MAX(kept->count, kept->live->count);
    const size_t with_margin = rows ? rows + rows / 8 + CVY_MIN(rows, 16) : 0;
    if (policy != PACK_KEEPING_ROOM) {
        return policy == PACK_EXACTLY ? kept->count : with_margin;
    }
    return rows <= kept->capacity ? kept->capacity
                                  : CVY_MAX(with_margin, kept->capacity + (size_t)kept->capacity / 2);
}

static uint64_t packed_bytes(const cvy_kept_tables *self, packing_policy policy)
{
    uint64_t bytes = 0;
    for (size_t id = 0; id < self->tables.count; id++) {
        bytes += piece_bytes(self->tables.items[id].live, kept_capacity(&self->tables.items[id], policy));
    }
    return bytes;
}

static bool pack_kept_tables(cvy_store *store, cvy_kept_tables *self, packing_policy policy, uint64_t size)
{
    char *slab = size && size <= SIZE_MAX / 2
                     ? cvy_allocate(&store->context.allocator, (size_t)size, CVY_CACHE_LINE)
                     : NULL;
    if (size && !slab) {
        return false;
    }
    const cvy_kept_tables old = *self;
    self->slab = slab;
    self->slab_size = (size_t)size;
    self->slab_used = 0;
    for (size_t id = 0; id < self->tables.count; id++) {
        move_to_new_piece(self, &self->tables.items[id], kept_capacity(&self->tables.items[id], policy));
    }
    cvy_release(&store->context.allocator, old.slab, old.slab_size, CVY_CACHE_LINE);
    return true;
}

static bool repack_kept_tables(cvy_store *store, cvy_kept_tables *self)
{
    const uint64_t needed = packed_bytes(self, PACK_WITH_MARGIN);
    const uint64_t roomy = packed_bytes(self, PACK_KEEPING_ROOM);
    self->most_needed = (size_t)CVY_MAX(self->most_needed, needed);
    const bool keeps_room = roomy <= KEPT_ROOM_FACTOR * (uint64_t)self->most_needed + KEPT_ROOM_BYTES;
    const uint64_t size = keeps_room ? roomy : needed;
    return pack_kept_tables(store, self, keeps_room ? PACK_KEEPING_ROOM : PACK_WITH_MARGIN, size + size / 4);
}

bool cvy_kept_tables_reserve(cvy_store *store, cvy_kept_tables *self)
{
    for (size_t id = 0; id < self->tables.count; id++) {
        cvy_kept_table *kept = &self->tables.items[id];
        if (kept->live->count <= kept->capacity) {
            continue;
        }
        const size_t capacity = kept_capacity(kept, PACK_KEEPING_ROOM);
        if (piece_bytes(kept->live, capacity) > self->slab_size - self->slab_used) {
            return repack_kept_tables(store, self);
        }
        move_to_new_piece(self, kept, capacity);
    }
    return true;
}

bool cvy_kept_tables_allocate(cvy_store *store, cvy_kept_tables *self)
{
    CVY_ASSERT(!self->slab);
    return pack_kept_tables(store, self, PACK_KEEPING_ROOM, packed_bytes(self, PACK_KEEPING_ROOM));
}

void cvy_kept_tables_trim(cvy_store *store, cvy_kept_tables *self)
{
    for (size_t id = 0; id < self->tables.count; id++) {
        const cvy_kept_table *kept = &self->tables.items[id];
        for (size_t i = 1; kept->count && i < kept->live->stored; i++) {
            const cvy_component *owner = cvy_column_owner(kept->live, &kept->live->columns[i]);
            if (owner) {
                cvy_buffers_trim(&store->context, &owner->type, kept->columns[i], kept->count);
            }
        }
    }
    const uint64_t size = packed_bytes(self, PACK_EXACTLY);
    if (size < self->slab_size) {
        (void)pack_kept_tables(store, self, PACK_EXACTLY, size);
    }
    self->most_needed = 0;
}

void cvy_kept_tables_release(cvy_store *store, cvy_kept_tables *self)
{
    for (size_t place = 0; place < self->order.count; place++) {
        const cvy_kept_table *kept = &self->tables.items[self->order.items[place].id];
        for (size_t i = 1; kept->count && i < kept->live->stored; i++) {
            const cvy_component *owner = cvy_column_owner(kept->live, &kept->live->columns[i]);
            if (owner) {
                cvy_values_drop(&store->context, &owner->type, kept->columns[i], kept->count);
            }
        }
    }
    cvy_release(&store->context.allocator, self->slab, self->slab_size, CVY_CACHE_LINE);
    CVY_FREE(&store->context.allocator, &self->tables);
    CVY_FREE(&store->context.allocator, &self->order);
}
