/* Finds the new order of each table, and then has its rows moved. */
#include "query/sort.h"

#include "change/reorder.h"
#include "features/lists.h"

enum {
    STRAY_LOOKAHEAD = 8,
    KEYS_PER_STRIDE = 8,    /* a cache line: the processor follows such a scan, but not a binary search */
    ROWS_FOR_EACH_STRAY = 4 /* with more strays than that, sorting every row is quicker */
};

/* A table's share of the sorter's `from`, `to` and `shifts`. */
typedef struct table_order {
    cvy_table *table;
    size_t first_stray, stray_count, first_shift, shift_count;
} table_order;

typedef struct kept_range {
    uint32_t begin, end;
} kept_range;

typedef struct cvy_sorter {
    cvy_store *store;
    CVY_VECTOR(table_order) orders;
    CVY_VECTOR(uint32_t) from, to;
    CVY_VECTOR(cvy_shift) shifts;

    /* For one table at a time. */
    CVY_VECTOR(uint64_t) keys;
    CVY_VECTOR(kept_range) kept; /* the rows that ascend */
    CVY_VECTOR(uint32_t) strays; /* the others, unless all are; in order of row, as are their keys */
    CVY_VECTOR(uint64_t) stray_keys;
    cvy_list_record sorted;
} cvy_sorter;

void cvy_catalog_trim_sorter(cvy_catalog *catalog)
{
    cvy_sorter *self = catalog->sorter;
    if (!self) {
        return;
    }
    const cvy_allocator *allocator = &self->store->context.allocator;
    CVY_FREE(allocator, &self->orders);
    CVY_FREE(allocator, &self->from);
    CVY_FREE(allocator, &self->to);
    CVY_FREE(allocator, &self->shifts);
    CVY_FREE(allocator, &self->keys);
    CVY_FREE(allocator, &self->kept);
    CVY_FREE(allocator, &self->strays);
    CVY_FREE(allocator, &self->stray_keys);
    cvy_list_release(&self->sorted, allocator);
    CVY_DELETE(allocator, cvy_sorter, self);
    catalog->sorter = NULL;
}

/* Of two rows that are out of order it keeps neither, which makes at most twice the fewest strays there could
 * be. If those would be too many, it keeps none. Returns the number of strays. */
static size_t keep_ascending_rows(cvy_sorter *self, size_t rows)
{
    const uint64_t *keys = self->keys.items;
    kept_range *kept = self->kept.items;
    size_t count = 0;
    size_t strays = 0;
    for (size_t row = 0; row < rows; row++) {
        const size_t begin = row;
        for (uint64_t highest = count ? keys[kept[count - 1].end - 1] : 0;
             row < rows && keys[row] >= highest;) {
            highest = keys[row++];
        }
        if (row > begin) {
            kept[count++] = (kept_range){(uint32_t)begin, (uint32_t)row};
        }
        if (row == rows) {
            break;
        }
        strays += 2;
        if (strays * ROWS_FOR_EACH_STRAY > rows) {
            self->kept.count = 0;
            return rows;
        }
        kept_range *last = &kept[count - 1];
        count -= --last->end == last->begin;
    }
    self->kept.count = count;
    return strays;
}

/* Lists the rows that were not kept, and their keys. */
static void list_strays(cvy_sorter *self, size_t rows)
{
    const kept_range *kept = self->kept.items;
    size_t count = 0;
    for (size_t i = 0; i <= self->kept.count; i++) {
        const size_t end = i < self->kept.count ? kept[i].begin : rows;
        for (size_t row = i ? kept[i - 1].end : 0; row < end; row++, count++) {
            self->strays.items[count] = (uint32_t)row;
            self->stray_keys.items[count] = self->keys.items[row];
        }
    }
}

/* Puts the strays in order of key, past the end of `from`. False if memory runs out. */
static bool sort_strays(cvy_sorter *self, size_t count)
{
    cvy_context *context = &self->store->context;
    const cvy_slice slice = {.labels =
                                 (const char *)(self->kept.count ? self->stray_keys.items : self->keys.items),
                             .count = count};
    uint32_t *from = self->from.items + self->from.count;
    const cvy_list_input input = {
        .slices = &slice, .slice_count = 1, .keyed = true, .places = from, .inverts = true};
    cvy_list_clear(&self->sorted);
    if (cvy_list_append(&self->sorted, &context->allocator, &context->executor, &input)) {
        return false;
    }
    for (size_t i = 0; self->kept.count && i < count; i++) {
        from[i] = self->strays.items[from[i]];
    }
    return true;
}

CVY_INLINE bool row_precedes(const uint64_t *keys, uint32_t a, uint32_t b)
{
    return (keys[a] < keys[b]) | ((keys[a] == keys[b]) & (a < b));
}

/* Returns the first row of an ascending range that belongs after a stray, or else the range's end. */
static uint32_t first_row_after(const uint64_t *keys, kept_range range, uint32_t stray)
{
    uint32_t row = range.begin;
    for (uint32_t step = KEYS_PER_STRIDE; step; step /= KEYS_PER_STRIDE) {
        while (step <= range.end - row && row_precedes(keys, row + step - 1, stray)) {
            row += step;
        }
    }
    return row;
}

/* Merges the sorted strays with the kept rows. Each stray gets its new row, and the kept rows between two
 * strays that leave or arrive make a shift. */
static void merge_strays(cvy_sorter *self, table_order *order)
{
    const uint64_t *keys = self->keys.items;
    const uint32_t *from = self->from.items + order->first_stray;
    uint32_t *to = self->to.items + order->first_stray;
    const size_t count = order->stray_count;
    size_t placed = 0;
    uint32_t filled = 0;
    for (size_t i = 0; i < self->kept.count; i++) {
        for (kept_range rest = self->kept.items[i]; rest.begin < rest.end;) {
            const uint32_t end = placed < count ? first_row_after(keys, rest, from[placed]) : rest.end;
            if (end > rest.begin && filled != rest.begin) {
                self->shifts.items[self->shifts.count++] = (cvy_shift){rest.begin, filled, end - rest.begin};
            }
            filled += end - rest.begin;
            rest.begin = end;
            if (end < rest.end) {
                CVY_PREFETCH(&keys[from[CVY_MIN(placed + STRAY_LOOKAHEAD, count - 1)]]);
                to[placed++] = filled++;
            }
        }
    }
    while (placed < count) {
        to[placed++] = filled++;
    }
    order->shift_count = self->shifts.count - order->first_shift;
}

/* Adds the table's new order to the others, unless it has that order already. False if memory runs out. */
static bool find_table_order(cvy_sorter *self, const cvy_sort_request *request, cvy_table *table)
{
    const cvy_allocator *allocator = &self->store->context.allocator;
    const size_t rows = table->count;
    self->kept.count = 0;
    if (!CVY_RESERVE(allocator, &self->keys, rows) ||
        !CVY_RESERVE(allocator, &self->kept, rows / ROWS_FOR_EACH_STRAY / 2 + 1) ||
        !cvy_sort_keys_fill(self->store, request, table, self->keys.items)) {
        return false;
    }
    const size_t strays = keep_ascending_rows(self, rows);
    const size_t merged = self->kept.count ? strays : 0;
    table_order order = {table, self->from.count, strays, self->shifts.count, 0};
    if (!strays) {
        return true;
    }
    self->to.count = CVY_MIN(self->to.capacity, self->from.count);
    if (!CVY_RESERVE(allocator, &self->from, self->from.count + strays) ||
        !CVY_RESERVE(allocator, &self->to, merged ? self->from.count + merged : 0) ||
        !CVY_RESERVE(allocator, &self->shifts, self->shifts.count + 2 * merged + 1) ||
        !CVY_RESERVE(allocator, &self->strays, merged) ||
        !CVY_RESERVE(allocator, &self->stray_keys, merged)) {
        return false;
    }
    if (merged) {
        list_strays(self, rows);
    }
    if (!sort_strays(self, strays)) {
        return false;
    }
    self->from.count += strays;
    if (merged) {
        merge_strays(self, &order);
    }
    return CVY_PUSH(allocator, &self->orders, order);
}

static cvy_reordering reordering_of(const cvy_sorter *self, const table_order *order)
{
    return (cvy_reordering){
        .table = order->table,
        .from = self->from.items + order->first_stray,
        .to = order->stray_count < order->table->count ? self->to.items + order->first_stray : NULL,
        .stray_count = order->stray_count,
        .shifts = self->shifts.items + order->first_shift,
        .shift_count = order->shift_count,
    };
}

/* Also makes the room that moving the rows takes. False if memory runs out. */
static bool find_orders(cvy_sorter *self, const cvy_sort_request *request, const cvy_query_record *query)
{
    cvy_store *store = self->store;
    bool ok = true;
    self->orders.count = self->from.count = self->to.count = self->shifts.count =
        store->workspace.entities.count = 0;
    for (size_t i = 0; ok && i < query->tables.count; i++) {
        cvy_table *table = query->tables.items[i];
        const bool has_keys = request->type ? cvy_table_column(table, cvy_key_of(request->type)) != NULL
                                            : (table->traits & CVY_TABLE_LINKS) != 0;
        ok = table->count < 2 || !has_keys || find_table_order(self, request, table);
    }
    for (size_t i = 0; i < store->workspace.entities.count; i++) {
        cvy_mark_set(store, store->workspace.entities.items[i], 0);
    }
    for (size_t i = 0; ok && i < self->orders.count; i++) {
        const cvy_reordering order = reordering_of(self, &self->orders.items[i]);
        ok = CVY_RESERVE(&store->context.allocator, &store->workspace.bytes, cvy_reorder_bytes(&order));
    }
    return ok;
}

cvy_result cvy_catalog_sort(cvy_catalog *catalog, const cvy_sort_request *request)
{
    cvy_store *store = catalog->store;
    cvy_query_record *query = NULL;
    cvy_result result = cvy_catalog_find(catalog, request->query, &query);
    cvy_component *component = NULL;
    result = result || !request->type
                 ? result
                 : cvy_component_register(&store->types, request->type, CVY_USE_READ, &component);
    result = result ? result : cvy_query_refresh(store, query);
    if (result) {
        return result;
    }
    cvy_sorter *self = catalog->sorter =
        catalog->sorter ? catalog->sorter : CVY_NEW(&store->context.allocator, cvy_sorter);
    if (self) {
        self->store = store;
    }
    if (!self || !find_orders(self, request, query)) {
        return cvy_fail_memory(&store->context, "sorting rows");
    }
    for (size_t i = 0; i < self->orders.count; i++) {
        const cvy_reordering order = reordering_of(self, &self->orders.items[i]);
        cvy_reorder(store, &order, store->workspace.bytes.items);
    }
    return CVY_OK;
}
