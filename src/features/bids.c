/* Lists the bids, and gives each its rank and its partner. */
#include "features/bids.h"

#include <covey/contention.h>

enum {
    BIDS_PER_PART = 4096,
    MOST_BIDS_INSERTED = 16,
    MOST_BIDS_COMPARED = 256,
    BID_DIGIT_BITS = 9
};

typedef struct listed_bid {
    uint64_t order; /* its role, then its priority, then its place in the order of a query */
    cvy_bid *bid;
    cvy_entity entity;
} listed_bid;

#define BID_PLACE_BITS 31
#define BID_OFFERS (UINT64_C(1) << 63)

/* A chunk, and the place of its first row among those of all chunks. */
typedef struct bid_chunk {
    const cvy_table *table;
    size_t row, place;
} bid_chunk;

struct cvy_ranking {
    cvy_store *store;
    const cvy_component *component;
    CVY_VECTOR(const cvy_table *) tables;
    CVY_VECTOR(bid_chunk) chunks;
    CVY_VECTOR(cvy_slice) slices; /* for each chunk, its part of the next two */
    CVY_VECTOR(listed_bid) listed;
    CVY_VECTOR(uint64_t) keys;
    cvy_list_record sorted;
    size_t parts;
    uint64_t version;
};

const char *cvy_bids_fault(const cvy_type *type)
{
    const cvy_field *partner = cvy_field_named(type, "partner");
    if (type->size != sizeof(cvy_bid) || cvy_type_owns(type) || !partner ||
        partner->offset != offsetof(cvy_bid, partner) || type->alignment < _Alignof(cvy_bid)) {
        return "was not declared with CVY_BID";
    }
    return cvy_type_is_sparse(type) ? "is sparse: let the entities that do not bid abstain instead" : NULL;
}

cvy_ranking *cvy_ranking_create(cvy_store *store, const cvy_component *component)
{
    cvy_ranking *self = CVY_NEW(&store->context.allocator, cvy_ranking);
    if (self) {
        self->store = store;
        self->component = component;
    }
    return self;
}

void cvy_ranking_trim(cvy_ranking *self)
{
    const cvy_allocator *allocator = &self->store->context.allocator;
    CVY_FREE(allocator, &self->tables);
    CVY_FREE(allocator, &self->chunks);
    CVY_FREE(allocator, &self->slices);
    CVY_FREE(allocator, &self->listed);
    CVY_FREE(allocator, &self->keys);
    cvy_list_release(&self->sorted, allocator);
}

void cvy_ranking_destroy(cvy_ranking *self)
{
    if (self) {
        cvy_ranking_trim(self);
        CVY_DELETE(&self->store->context.allocator, cvy_ranking, self);
    }
}

/* False if memory runs out. */
static bool list_bid_chunks(cvy_ranking *self, size_t *rows)
{
    const cvy_store *store = self->store;
    const cvy_allocator *allocator = &store->context.allocator;
    const cvy_table_ids ids = cvy_tables_with(&store->tables, self->component);
    bool ok = true;
    self->tables.count = self->chunks.count = 0;
    for (size_t i = 0; ok && i < ids.count; i++) {
        const cvy_table *table = store->tables.items[ids.items[i]];
        ok = !table->count || CVY_PUSH(allocator, &self->tables, table);
    }
    cvy_sort((void *)self->tables.items, self->tables.count, sizeof(cvy_table *), cvy_table_precedes);
    for (size_t i = 0; ok && i < self->tables.count; i++) {
        const cvy_table *table = self->tables.items[i];
        for (size_t row = 0; ok && row < table->count; row += CVY_CHUNK_ROWS) {
            ok = CVY_PUSH(allocator, &self->chunks, (bid_chunk){table, row, *rows + row});
        }
        *rows += table->count;
    }
    return ok && CVY_RESERVE(allocator, &self->slices, self->chunks.count) &&
           CVY_RESERVE(allocator, &self->listed, *rows) && CVY_RESERVE(allocator, &self->keys, *rows);
}

/* Gives some bids of a table the results of one that abstains, and returns them. */
static cvy_bid *clear_bids(const cvy_ranking *self, const cvy_table *table, size_t row, size_t count)
{
    const cvy_column *column = cvy_table_column(table, self->component->type.key);
    cvy_bid *bids = cvy_column_at(column, row);
    for (size_t i = 0; i < count; i++) {
        bids[i].rank = bids[i].rivals = 0;
        bids[i].partner = 0;
    }
    cvy_rows_stamp_at(self->store, table, column, row, count, self->version);
    return bids;
}

static cvy_slice list_bids_of_chunk(const cvy_ranking *self, bid_chunk chunk)
{
    const cvy_table *table = chunk.table;
    const size_t rows = CVY_MIN(table->count - chunk.row, CVY_CHUNK_ROWS);
    cvy_bid *bids = clear_bids(self, table, chunk.row, rows);
    const cvy_entity *entities = cvy_table_entities(table) + chunk.row;
    const cvy_column *switches = cvy_table_column(table, cvy_switch_key(self->component->type.key));
    const char *off = switches ? switches->data + chunk.row : NULL;
    listed_bid *listed = self->listed.items + chunk.place;
    uint64_t *keys = self->keys.items + chunk.place;
    size_t count = 0;
    for (size_t i = 0;
         !(table->traits & (CVY_TABLE_PREFAB | CVY_TABLE_DISABLED | CVY_TABLE_DESTROYED)) && i < rows; i++) {
        const uint32_t role = bids[i].role;
        const uint64_t order = (uint64_t)bids[i].priority << BID_PLACE_BITS | (chunk.place + i);
        listed[count] = (listed_bid){order | (role == CVY_OFFERS ? BID_OFFERS : 0), &bids[i], entities[i]};
        keys[count] = bids[i].key;
        count += (role - CVY_WANTS <= CVY_OFFERS - CVY_WANTS) & !(off && off[i]);
    }
    return (cvy_slice){(const char *)listed, (const char *)keys, count};
}

static void list_part_of_bids(void *context, size_t part)
{
    const cvy_ranking *self = context;
    const size_t end = cvy_part_begin(self->chunks.count, self->parts, part + 1);
    for (size_t i = cvy_part_begin(self->chunks.count, self->parts, part); i < end; i++) {
        self->slices.items[i] = list_bids_of_chunk(self, self->chunks.items[i]);
    }
}

static bool bid_precedes(const void *a, const void *b)
{
    return ((const listed_bid *)a)->order < ((const listed_bid *)b)->order;
}

/* The bids come in order of place, so four stable passes over the role and the priority are enough. */
static void order_bids_by_digits(listed_bid *bids, listed_bid *spare, size_t count)
{
    for (unsigned shift = BID_PLACE_BITS; shift < 64; shift += BID_DIGIT_BITS) {
        uint32_t places[1 << BID_DIGIT_BITS] = {0};
        for (size_t i = 0; i < count; i++) {
            places[(bids[i].order >> shift) % CVY_LENGTH(places)]++;
        }
        for (uint32_t digit = 0, place = 0; digit < CVY_LENGTH(places); digit++) {
            place += places[digit];
            places[digit] = place - places[digit];
        }
        for (size_t i = 0; i < count; i++) {
            spare[places[(bids[i].order >> shift) % CVY_LENGTH(places)]++] = bids[i];
        }
        listed_bid *sorted = spare;
        spare = bids;
        bids = sorted;
    }
}

static void order_bids(listed_bid *bids, listed_bid *spare, size_t count)
{
    if (count > MOST_BIDS_INSERTED) {
        count > MOST_BIDS_COMPARED ? order_bids_by_digits(bids, spare, count)
                                   : cvy_sort(bids, count, sizeof *bids, bid_precedes);
        return;
    }
    for (size_t next = 1; next < count; next++) {
        const listed_bid moving = bids[next];
        size_t at = next;
        for (; at && bids[at - 1].order > moving.order; at--) {
            bids[at] = bids[at - 1];
        }
        bids[at] = moving;
    }
}

static void rank_bids_of_key(listed_bid *bids, listed_bid *spare, size_t count)
{
    order_bids(bids, spare, count);
    size_t wanting = 0;
    for (size_t i = 0; i < count; i++) {
        wanting += !(bids[i].order & BID_OFFERS);
    }
    const size_t pairs = CVY_MIN(wanting, count - wanting);
    for (size_t i = 0; i < count; i++) {
        const size_t rank = i < wanting ? i : i - wanting;
        bids[i].bid->rank = (uint32_t)rank;
        bids[i].bid->rivals = (uint32_t)(i < wanting ? wanting : count - wanting);
        bids[i].bid->partner = rank < pairs ? bids[i < wanting ? wanting + rank : rank].entity : 0;
    }
}

static void rank_part_of_bids(void *context, size_t part)
{
    const cvy_ranking *self = context;
    const cvy_list *list = &self->sorted.list;
    listed_bid *bids = (listed_bid *)(void *)self->sorted.items;
    const size_t end = cvy_part_begin(list->key_count, self->parts, part + 1);
    for (size_t key = cvy_part_begin(list->key_count, self->parts, part); key < end; key++) {
        const size_t count = list->starts[key + 1] - list->starts[key];
        if (count == 1) {
            bids[list->starts[key]].bid->rivals = 1;
        } else {
            rank_bids_of_key(bids + list->starts[key], self->listed.items + list->starts[key], count);
        }
    }
}

static void fail_ranking(const cvy_ranking *self)
{
    const cvy_table_ids ids = cvy_tables_with(&self->store->tables, self->component);
    for (size_t i = 0; i < ids.count; i++) {
        const cvy_table *table = self->store->tables.items[ids.items[i]];
        if (table->count) {
            clear_bids(self, table, 0, table->count);
        }
    }
    cvy_fail(&self->store->context, CVY_ERROR_MEMORY, "out of memory while ranking %s",
             self->component->type.name);
}

void cvy_ranking_settle(cvy_ranking *self, uint64_t version, const struct cvy_system_record *system)
{
    cvy_context *context = &self->store->context;
    size_t rows = 0;
    self->version = version;
    if (!list_bid_chunks(self, &rows)) {
        fail_ranking(self);
        return;
    }
    self->parts = cvy_count_parts(&context->executor, rows, BIDS_PER_PART);
    cvy_spread(&context->executor, system, self->parts, list_part_of_bids, self);
    const cvy_list_input input = {.slices = self->slices.items,
                                  .slice_count = self->chunks.count,
                                  .item_size = sizeof(listed_bid),
                                  .item_alignment = _Alignof(listed_bid),
                                  .keyed = true,
                                  .system = system};
    cvy_list_clear(&self->sorted);
    if (cvy_list_append(&self->sorted, &context->allocator, &context->executor, &input)) {
        fail_ranking(self);
        return;
    }
    self->parts = cvy_count_parts(&context->executor, self->sorted.list.count, BIDS_PER_PART);
    cvy_spread(&context->executor, system, self->parts, rank_part_of_bids, self);
}
