/* Keeps each thread's sums, and folds them into the components. */
#include "features/sums.h"

enum {
    MOST_SUM_SHIFT = 7, /* a block has at most so many rows, as a power of two, and so lies in one chunk */
    SUM_BLOCK_BYTES = 4096, /* it has fewer if they would take more than this */
    SUM_BLOCKS_PER_PART = 64
};

/* One thread's blocks. */
typedef struct partial_sums {
    CVY_VECTOR(char *) by_number; /* null where it has added nothing */
    CVY_VECTOR(char *) owned;
    size_t used; /* of those that it owns */
} partial_sums;

/* A table that has the type, or with no table the sparse set. */
typedef struct summed_rows {
    const cvy_table *table;
    size_t count, first_block;
} summed_rows;

struct cvy_sums {
    cvy_store *store;
    const cvy_component *component;
    size_t lane;                       /* the bytes of each integer */
    size_t shift;                      /* from a row to its block */
    CVY_VECTOR(uint32_t) first_blocks; /* by table id: one more than its first block's number, or zero */
    CVY_VECTOR(summed_rows) extents;
    size_t blocks;
    bool is_open;
    /* Relaxed: the pool orders every addition before the settling. */
    atomic_bool has_failed;
    atomic_size_t slots; /* no later slot has partial sums */
    partial_sums *partials[CVY_MAX_SLOTS];

    /* While settling. */
    size_t parts;
    uint64_t version;
};

const char *cvy_sums_fault(const cvy_type *type)
{
    if (!type->fields || !type->fields->count || cvy_type_owns(type)) {
        return "declares no `fields`, or is a buffer or has hooks";
    }
    const size_t lane = cvy_element_size(type->fields->items);
    size_t covered = 0;
    for (size_t i = 0; i < type->fields->count; i++) {
        const cvy_field *field = &type->fields->items[i];
        const bool is_integer = lane == sizeof(uint32_t) ? field->kind == CVY_I32 || field->kind == CVY_U32
                                                         : field->kind == CVY_I64 || field->kind == CVY_U64;
        if (!is_integer || cvy_element_size(field) != lane || field->offset % lane) {
            return "has fields that are not all 32-bit or all 64-bit integers. Only those add up alike in "
                   "any "
                   "order, so keep fractions in fixed point";
        }
        covered += cvy_field_size(field);
    }
    return covered == type->size ? NULL : "has members or padding that its `fields` do not declare";
}

cvy_sums *cvy_sums_create(cvy_store *store, const cvy_component *component)
{
    cvy_sums *self = CVY_NEW(&store->context.allocator, cvy_sums);
    if (self) {
        self->store = store;
        self->component = component;
        self->lane = cvy_element_size(component->fields.items);
        while (self->shift < MOST_SUM_SHIFT &&
               (size_t)component->type.size << (self->shift + 1) <= SUM_BLOCK_BYTES) {
            self->shift++;
        }
    }
    return self;
}

static size_t sum_block_bytes(const cvy_sums *self)
{
    return (size_t)self->component->type.size << self->shift;
}

void cvy_sums_trim(cvy_sums *self)
{
    const cvy_allocator *allocator = &self->store->context.allocator;
    for (size_t slot = 0; slot < atomic_load_explicit(&self->slots, memory_order_relaxed); slot++) {
        partial_sums *partial = self->partials[slot];
        if (!partial) {
            continue;
        }
        for (size_t i = 0; i < partial->owned.count; i++) {
            cvy_release(allocator, partial->owned.items[i], sum_block_bytes(self), CVY_CACHE_LINE);
        }
        CVY_FREE(allocator, &partial->owned);
        CVY_FREE(allocator, &partial->by_number);
        CVY_DELETE(allocator, partial_sums, partial);
        self->partials[slot] = NULL;
    }
    CVY_FREE(allocator, &self->first_blocks); /* a trim renumbers the tables */
    CVY_FREE(allocator, &self->extents);
}

void cvy_sums_destroy(cvy_sums *self)
{
    if (self) {
        cvy_sums_trim(self);
        CVY_DELETE(&self->store->context.allocator, cvy_sums, self);
    }
}

static cvy_result fail_sums(cvy_sums *self)
{
    atomic_store_explicit(&self->has_failed, true, memory_order_relaxed);
    return cvy_fail(&self->store->context, CVY_ERROR_MEMORY, "out of memory while accumulating %s",
                    self->component->type.name);
}

static void number_blocks(cvy_sums *self, const cvy_table *table, size_t count)
{
    if (count) {
        self->extents.items[self->extents.count++] = (summed_rows){table, count, self->blocks};
        self->blocks += cvy_divide_up(count, (size_t)1 << self->shift);
    }
}

void cvy_sums_open(cvy_sums *self)
{
    const cvy_store *store = self->store;
    const cvy_table_ids ids = cvy_tables_with(&store->tables, self->component);
    self->extents.count = self->blocks = 0;
    self->is_open = CVY_EXTEND(&store->context.allocator, &self->first_blocks, store->tables.count) &&
                    CVY_RESERVE(&store->context.allocator, &self->extents, ids.count + 1);
    if (!self->is_open) {
        fail_sums(self);
        return;
    }
    for (size_t i = 0; i < ids.count; i++) {
        const cvy_table *table = store->tables.items[ids.items[i]];
        self->first_blocks.items[table->id] = (uint32_t)self->blocks + 1;
        number_blocks(self, table, table->count);
    }
    number_blocks(self, NULL, self->component->set ? self->component->set->count : 0);
}

/* Null if memory runs out. */
static CVY_NOINLINE partial_sums *keep_partial_sums(cvy_sums *self, size_t slot)
{
    const cvy_allocator *allocator = &self->store->context.allocator;
    size_t seen = atomic_load_explicit(&self->slots, memory_order_relaxed);
    while (seen <= slot && !atomic_compare_exchange_weak_explicit(
                               &self->slots, &seen, slot + 1, memory_order_relaxed, memory_order_relaxed)) {
    }
    partial_sums *partial = self->partials[slot] ? self->partials[slot] : CVY_NEW(allocator, partial_sums);
    self->partials[slot] = partial;
    return partial && CVY_EXTEND(allocator, &partial->by_number, self->blocks) ? partial : NULL;
}

/* Null if memory runs out. */
static CVY_NOINLINE char *begin_sum_block(const cvy_sums *self, partial_sums *partial, size_t number)
{
    const cvy_allocator *allocator = &self->store->context.allocator;
    if (partial->used == partial->owned.count) {
        char *block = CVY_RESERVE(allocator, &partial->owned, partial->used + 1)
                          ? cvy_allocate(allocator, sum_block_bytes(self), CVY_CACHE_LINE)
                          : NULL;
        if (!block) {
            return NULL;
        }
        partial->owned.items[partial->owned.count++] = block;
    }
    return partial->by_number.items[number] =
               memset(partial->owned.items[partial->used++], 0, sum_block_bytes(self));
}

CVY_INLINE void add_lanes(char *restrict to, const char *restrict from, size_t bytes, size_t lane)
{
    for (size_t at = 0; at < bytes; at += lane) {
        uint64_t sum = 0;
        uint64_t part = 0;
        memcpy(&sum, to + at, lane);
        memcpy(&part, from + at, lane);
        sum += part;
        memcpy(to + at, &sum, lane);
    }
}

static void add_many_lanes(char *restrict to, const char *restrict from, size_t bytes, size_t lane)
{
    lane == sizeof(uint32_t) ? add_lanes(to, from, bytes, sizeof(uint32_t))
                             : add_lanes(to, from, bytes, sizeof(uint64_t));
}

/* False if memory runs out. A `lane` of zero stands for the type's own, which is then not a constant. */
CVY_INLINE bool add_to_blocks(const cvy_sums *self, partial_sums *partial, const cvy_entity *entities,
                              const char *values, size_t count, size_t size, size_t lane)
{
    const cvy_index index = self->store->index;
    const uint32_t *first_blocks = self->first_blocks.items;
    char *const *blocks = partial->by_number.items;
    const cvy_sparse_set *set = lane ? NULL : self->component->set;
    const size_t shift = lane ? MOST_SUM_SHIFT : self->shift;
    CVY_ASSERT(shift == self->shift);
    for (size_t i = 0; i < count; i++) {
        const cvy_record *record = cvy_index_find(&index, entities[i]);
        const size_t row = !record ? 0 : set ? cvy_sparse_place_of_living(set, entities[i]) : record->row;
        const size_t first = !record ? 0 : set ? row != CVY_NO_PLACE : first_blocks[record->table];
        if (CVY_UNLIKELY(!first)) {
            continue;
        }
        const size_t number = first - 1 + (row >> shift);
        char *block = CVY_LIKELY(blocks[number]) ? blocks[number] : begin_sum_block(self, partial, number);
        if (CVY_UNLIKELY(!block)) {
            return false;
        }
        char *sum = block + (row & (((size_t)1 << shift) - 1)) * size;
        lane ? add_lanes(sum, values + i * size, size, lane)
             : add_many_lanes(sum, values + i * size, size, self->lane);
    }
    return true;
}

cvy_result cvy_sums_add(cvy_sums *self, size_t slot, const cvy_entity *entities, const void *values,
                        size_t count)
{
    if (CVY_UNLIKELY(!self->is_open)) {
        return CVY_ERROR_MEMORY;
    }
    partial_sums *partial = self->partials[slot];
    if (CVY_UNLIKELY(!partial || partial->by_number.count < self->blocks)) {
        partial = keep_partial_sums(self, slot);
    }
    /* A single number and a vector in space have loops of their own. */
    const size_t size = self->component->type.size;
    const size_t lane = self->component->set ? 0 : self->lane;
    const bool added =
        !partial                  ? false
        : lane == 8 && size == 24 ? add_to_blocks(self, partial, entities, values, count, 24, 8)
        : lane == 8 && size == 8  ? add_to_blocks(self, partial, entities, values, count, 8, 8)
        : lane == 4 && size == 4  ? add_to_blocks(self, partial, entities, values, count, 4, 4)
                                  : add_to_blocks(self, partial, entities, values, count, size, 0);
    return added ? CVY_OK : fail_sums(self);
}

/* Takes a block from every thread that has it, and returns their sum; or null if none has. */
static const char *take_sum_block(const cvy_sums *self, size_t number, size_t bytes)
{
    char *total = NULL;
    for (size_t slot = 0; slot < atomic_load_explicit(&self->slots, memory_order_relaxed); slot++) {
        const partial_sums *partial = self->partials[slot];
        char *block = partial && partial->used ? partial->by_number.items[number] : NULL;
        if (!block) {
            continue;
        }
        partial->by_number.items[number] = NULL;
        if (total) {
            add_many_lanes(total, block, bytes, self->lane);
        }
        total = total ? total : block;
    }
    return total;
}

/* Which values share a block depends on a set's history, so only those that change count as written. */
static void add_to_sparse_values(const cvy_sums *self, size_t place, size_t count, const char *sums)
{
    cvy_sparse_set *set = self->component->set;
    const size_t size = self->component->type.size;
    for (; count--; place++, sums += size) {
        if (sums[0] || memcmp(sums, sums + 1, size - 1) != 0) {
            add_many_lanes(cvy_sparse_value(set, place), sums, size, self->lane);
            cvy_sparse_stamp(set, place, self->version, self->store->epoch);
        }
    }
}

static void settle_part_of_sums(void *context, size_t part)
{
    const cvy_sums *self = context;
    const size_t size = self->component->type.size;
    const summed_rows *extent = self->extents.items;
    const size_t end = cvy_part_begin(self->blocks, self->parts, part + 1);
    for (size_t number = cvy_part_begin(self->blocks, self->parts, part); number < end; number++) {
        while ((number - extent->first_block) << self->shift >= extent->count) {
            extent++;
        }
        const size_t row = (number - extent->first_block) << self->shift;
        const size_t count = CVY_MIN(extent->count - row, (size_t)1 << self->shift);
        const char *sums = take_sum_block(self, number, count * size);
        if (!sums || atomic_load_explicit(&self->has_failed, memory_order_relaxed)) {
            continue;
        }
        if (!extent->table) {
            add_to_sparse_values(self, row, count, sums);
            continue;
        }
        const cvy_column *column = cvy_table_column(extent->table, self->component->type.key);
        add_many_lanes(cvy_column_at(column, row), sums, count * size, self->lane);
        cvy_rows_stamp_at(self->store, extent->table, column, row, count, self->version);
    }
}

void cvy_sums_settle(cvy_sums *self, uint64_t version, const struct cvy_system_record *system)
{
    const size_t slots = atomic_load_explicit(&self->slots, memory_order_relaxed);
    size_t used = 0;
    for (size_t slot = 0; slot < slots; slot++) {
        used += self->partials[slot] ? self->partials[slot]->used : 0;
    }
    if (used) {
        cvy_executor *executor = &self->store->context.executor;
        self->version = version;
        self->parts = cvy_count_parts(executor, used, SUM_BLOCKS_PER_PART);
        cvy_spread(executor, system, self->parts, settle_part_of_sums, self);
    }
    for (size_t slot = 0; used && slot < slots; slot++) {
        if (self->partials[slot]) {
            self->partials[slot]->used = 0;
        }
    }
    atomic_store_explicit(&self->has_failed, false, memory_order_relaxed);
}
