/* The stable, parallel sort of keyed items, and the index over its result.
 *
 * All of it rests on one counting pass: each part counts its items by bucket, the counts become places,
 * bucket by bucket and within a bucket part by part, and each part moves its items to their places. That is
 * stable however the items were cut into parts.
 *
 * Where every part can afford a counter for every possible key, one such pass takes the items straight from
 * the items to the list, and the places are the index. Otherwise it is repeated as a radix sort of keys
 * with pointers, lowest digit first and over only the bits in which keys differ. Neither way gives a thread
 * more work because keys are skewed. */
#include "features/list_sort.h"

#include "base/bytes.h"

#include <string.h>

#define MOST_FOR_INSERTION 48
#define WIDEST_DIGIT 11
#define PREFETCHED_RECORDS 24

/* What a part or section found in the latest stage. */
typedef union sort_finding {
    struct {
        uint64_t lowest, highest;
    } bounds;
    uint64_t differing;
    struct {
        uint32_t items, keys;
    } counts;
} sort_finding;

typedef struct key_sort {
    cvy_list_record *record;
    cvy_executor *executor;
    const cvy_list_input *input;
    size_t count, parts;
    uint64_t lowest, highest;
    bool dense;

    /* The counting pass. Part p has the counters from first_counter + p * stride; sections divide the
     * buckets. */
    size_t buckets, first_counter, stride, sections;
    bool direct; /* a bucket is a key */

    /* The radix sort. A key's bucket is ((key - base) >> shift) % buckets. */
    cvy_keyed_item *from, *to;
    uint64_t base;
    unsigned shift;

    sort_finding *found; /* one for each part or section, and a spare */
} key_sort;

cvy_slice_walk cvy_slice_walk_start(const cvy_list_record *record, size_t item_size, size_t parts,
                                    size_t part)
{
    const cvy_placed_slice *next = record->slices.items;
    size_t count = cvy_placed_count(record);
    size_t at = cvy_part_begin(count, parts, part);
    for (size_t left = record->slices.count; left > 1; left -= left / 2) {
        next += next[left / 2].begin <= at ? left / 2 : 0;
    }
    return (cvy_slice_walk){next, item_size, at, cvy_part_begin(count, parts, part + 1)};
}

bool cvy_slice_walk_next(cvy_slice_walk *walk, cvy_slice *slice)
{
    if (walk->at == walk->end) {
        return false;
    }
    const cvy_slice *whole = &walk->next->slice;
    const size_t skipped = walk->at - walk->next++->begin;
    *slice = (cvy_slice){whole->items ? whole->items + skipped * walk->item_size : NULL,
                         whole->labels ? whole->labels + skipped * sizeof(uint64_t) : NULL,
                         CVY_MIN(whole->count - skipped, walk->end - walk->at)};
    walk->at += slice->count;
    return true;
}

size_t cvy_keys_below(const cvy_list *list, uint64_t key)
{
    size_t below = 0;
    for (size_t left = list->key_count; left > 1; left -= left / 2) {
        below += list->keys[below + left / 2] < key ? left / 2 : 0;
    }
    return below + (list->keys[below] < key);
}

static uint64_t key_at(cvy_slice slice, size_t index)
{
    uint64_t key = 0;
    CVY_ASSUME(slice.labels);
    memcpy(&key, slice.labels + index * sizeof key, sizeof key);
    return key;
}

static cvy_slice_walk walk_part(const key_sort *self, size_t part)
{
    return cvy_slice_walk_start(self->record, self->input->item_size, self->parts, part);
}

static void spread_sort(key_sort *self, size_t parts, void (*work)(void *context, size_t part))
{
    cvy_spread(self->executor, self->input->system, parts, work, self);
}

static uint32_t *counters_of(const key_sort *self, size_t part)
{
    return self->record->counters.items + self->first_counter + part * self->stride;
}

/* Finds the lowest and highest key, and counts the keys that have a bucket, if there are any buckets. */
static void survey_records(void *context, size_t part)
{
    const key_sort self = *(const key_sort *)context;
    uint32_t *counters =
        self.buckets ? memset(counters_of(&self, part), 0, self.buckets * sizeof *counters) : NULL;
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    cvy_slice_walk walk = walk_part(&self, part);
    for (cvy_slice next; cvy_slice_walk_next(&walk, &next);) {
        const cvy_slice slice = next;
        for (size_t i = 0; i < slice.count; i++) {
            uint64_t key = key_at(slice, i);
            lowest = CVY_MIN(lowest, key);
            highest = CVY_MAX(highest, key);
            if (counters && key - self.lowest < self.buckets) {
                counters[key - self.lowest]++;
            }
        }
    }
    self.found[part].bounds.lowest = lowest;
    self.found[part].bounds.highest = highest;
}

/* Replaces the counts of each part by those of all parts before it; the spare gets the totals. */
static void accumulate_found(key_sort *self, size_t parts)
{
    uint32_t items = 0;
    uint32_t keys = 0;
    self->found[parts].counts.items = self->found[parts].counts.keys = 0;
    for (size_t part = 0; part <= parts; part++) {
        uint32_t its_items = self->found[part].counts.items;
        uint32_t its_keys = self->found[part].counts.keys;
        self->found[part].counts.items = items;
        self->found[part].counts.keys = keys;
        items += its_items;
        keys += its_keys;
    }
}

void cvy_list_point(cvy_list_record *record)
{
    cvy_list *list = &record->list;
    list->keys = list->key_count ? record->keys.items : NULL;
    list->starts = list->key_count ? record->starts.items : NULL;
    list->below_ = list->span_ ? list->starts + list->key_count + 1 : NULL;
}

static void publish_index(const key_sort *self, size_t key_count)
{
    cvy_list_record *record = self->record;
    record->list = (cvy_list){
        .items = record->items,
        .count = self->count,
        .key_count = key_count,
        .lowest_ = self->lowest,
        .span_ = self->dense ? self->highest - self->lowest + 1 : 0,
    };
    cvy_list_point(record);
    record->keys.count = key_count;
    record->starts.count = key_count + 1 + (self->dense ? (size_t)(self->highest - self->lowest) + 2 : 0);
    record->starts.items[key_count] = (uint32_t)self->count;
    record->starts.items[record->starts.count - 1] = (uint32_t)self->count;
}

/* The middle of the counting pass: from counts to places. */

static void total_section(void *context, size_t section)
{
    key_sort *self = context;
    const uint32_t *counters = counters_of(self, 0);
    size_t end = cvy_part_begin(self->buckets, self->sections, section + 1);
    uint32_t items = 0;
    uint32_t keys = 0;
    /* Summing a block at a time reads each part's counters in order, which vectorises. */
    uint32_t sums[256];
    for (size_t at = cvy_part_begin(self->buckets, self->sections, section); at < end;
         at += CVY_LENGTH(sums)) {
        size_t length = CVY_MIN(CVY_LENGTH(sums), end - at);
        memcpy(sums, counters + at, length * sizeof *sums);
        for (size_t part = 1; part < self->parts; part++) {
            for (size_t i = 0; i < length; i++) {
                sums[i] += counters[part * self->stride + at + i];
            }
        }
        for (size_t i = 0; i < length; i++) {
            items += sums[i];
            keys += sums[i] != 0;
        }
    }
    self->found[section].counts.items = items;
    self->found[section].counts.keys = keys;
}

static void place_section(void *context, size_t section)
{
    const key_sort self = *(const key_sort *)context;
    uint32_t *counters = counters_of(&self, 0);
    uint64_t *keys = self.record->keys.items;
    uint32_t *starts = self.record->starts.items;
    uint32_t *table = self.direct ? starts + self.record->list.key_count + 1 : NULL;
    uint32_t place = self.found[section].counts.items;
    uint32_t key = self.found[section].counts.keys;
    uint32_t key_end = self.found[section + 1].counts.keys;
    size_t end = cvy_part_begin(self.buckets, self.sections, section + 1);
    for (size_t bucket = cvy_part_begin(self.buckets, self.sections, section); bucket < end; bucket++) {
        uint32_t start = place;
        for (size_t part = 0; part < self.parts; part++) {
            uint32_t *counter = &counters[part * self.stride + bucket];
            uint32_t count = *counter;
            *counter = place;
            place += count;
        }
        if (!table) {
            continue;
        }
        table[bucket] = start;
        /* An empty bucket is written too, and then overwritten: a branch on that would be mispredicted. */
        if (key < key_end) {
            keys[key] = self.lowest + bucket;
            starts[key] = start;
            key += place != start;
        }
    }
}

static void place_and_move(key_sort *self, void (*move)(void *context, size_t part))
{
    self->sections = cvy_count_parts(self->executor, self->buckets * self->parts, 2 * CVY_LIST_PART);
    spread_sort(self, self->sections, total_section);
    accumulate_found(self, self->sections);
    if (self->direct) {
        publish_index(self, self->found[self->sections].counts.keys);
    }
    spread_sort(self, self->sections, place_section);
    spread_sort(self, self->parts, move);
}

/* The direct sort, in which each key has a bucket of its own. */

static void move_records(void *context, size_t part)
{
    const key_sort self = *(const key_sort *)context;
    uint32_t *places = counters_of(&self, part);
    char *items = self.record->items;
    const size_t size = self.input->item_size;
    cvy_slice_walk walk = walk_part(&self, part);
    for (cvy_slice next; cvy_slice_walk_next(&walk, &next);) {
        const cvy_slice slice = next;
        for (size_t i = 0; i < slice.count; i++) {
            if (i + PREFETCHED_RECORDS < slice.count) {
                CVY_PREFETCH_TO_WRITE(items +
                                      places[key_at(slice, i + PREFETCHED_RECORDS) - self.lowest] * size);
            }
            cvy_bytes_copy(items + places[key_at(slice, i) - self.lowest]++ * size, slice.items + i * size,
                           size);
        }
    }
}

static void tell_places(void *context, size_t part)
{
    const key_sort self = *(const key_sort *)context;
    uint32_t *counters = counters_of(&self, part);
    cvy_slice_walk walk = walk_part(&self, part);
    uint32_t *places = self.input->places;
    const bool inverts = self.input->inverts;
    uint32_t index = (uint32_t)walk.at;
    for (cvy_slice next; cvy_slice_walk_next(&walk, &next);) {
        const cvy_slice slice = next;
        for (size_t i = 0; i < slice.count; i++, index++) {
            const uint32_t place = counters[key_at(slice, i) - self.lowest]++;
            places[inverts ? place : index] = inverts ? index : place;
        }
    }
}

/* The radix sort. Each cvy_keyed_item points at its item, or at its entry in `places`. */

static void point_at_records(void *context, size_t part)
{
    const key_sort self = *(const key_sort *)context;
    uint64_t differing = 0;
    cvy_slice_walk walk = walk_part(&self, part);
    cvy_keyed_item *to = self.from + walk.at;
    for (cvy_slice slice; cvy_slice_walk_next(&walk, &slice);) {
        for (size_t i = 0; i < slice.count; i++) {
            uint64_t key = key_at(slice, i);
            differing |= (key - self.base) ^ (self.lowest - self.base);
            const void *item = self.input->places ? (const void *)(self.input->places + (to - self.from))
                                                  : slice.items + i * walk.item_size;
            *to++ = (cvy_keyed_item){key, item};
        }
    }
    self.found[part].differing = differing;
}

static size_t digit_of(const key_sort *self, uint64_t key)
{
    return (size_t)((key - self->base) >> self->shift) & (self->buckets - 1);
}

static void count_digits(void *context, size_t part)
{
    const key_sort self = *(const key_sort *)context;
    uint32_t *counters = memset(counters_of(&self, part), 0, self.buckets * sizeof *counters);
    size_t end = cvy_part_begin(self.count, self.parts, part + 1);
    for (size_t at = cvy_part_begin(self.count, self.parts, part); at < end; at++) {
        counters[digit_of(&self, self.from[at].key)]++;
    }
}

static void move_by_digit(void *context, size_t part)
{
    const key_sort self = *(const key_sort *)context;
    uint32_t *places = counters_of(&self, part);
    size_t end = cvy_part_begin(self.count, self.parts, part + 1);
    for (size_t at = cvy_part_begin(self.count, self.parts, part); at < end; at++) {
        /* There are too many buckets for the processor to follow, so fetch each one's next line. */
        const size_t place = places[digit_of(&self, self.from[at].key)]++;
        CVY_PREFETCH_TO_WRITE(&self.to[CVY_MIN(place + CVY_CACHE_LINE / sizeof *self.to, self.count - 1)]);
        self.to[place] = self.from[at];
    }
}

static void insert_in_key_order(cvy_keyed_item *items, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        cvy_keyed_item moving = items[next];
        size_t at = next;
        for (; at && items[at - 1].key > moving.key; at--) {
            items[at] = items[at - 1];
        }
        items[at] = moving;
    }
}

static void gather_sorted_items(void *context, size_t part)
{
    const key_sort self = *(const key_sort *)context;
    char *items = self.record->items;
    size_t item_size = self.input->item_size;
    size_t end = cvy_part_begin(self.count, self.parts, part + 1);
    uint32_t keys = 0;
    for (size_t at = cvy_part_begin(self.count, self.parts, part); at < end; at++) {
        CVY_PREFETCH(self.from[CVY_MIN(at + PREFETCHED_RECORDS, end - 1)].item);
        if (self.input->places) {
            *(uint32_t *)self.from[at].item = (uint32_t)at;
        } else {
            cvy_bytes_copy(items + at * item_size, self.from[at].item, item_size);
        }
        keys += !at || self.from[at].key != self.from[at - 1].key;
    }
    self.found[part].counts.items = 0;
    self.found[part].counts.keys = keys;
}

static void tell_order(void *context, size_t part)
{
    const key_sort self = *(const key_sort *)context;
    uint32_t *places = self.input->places;
    size_t end = cvy_part_begin(self.count, self.parts, part + 1);
    for (size_t at = cvy_part_begin(self.count, self.parts, part); at < end; at++) {
        places[at] = (uint32_t)((const uint32_t *)self.from[at].item - places);
    }
}

static void list_sorted_keys(void *context, size_t part)
{
    const key_sort self = *(const key_sort *)context;
    uint64_t *keys = self.record->keys.items;
    uint32_t *starts = self.record->starts.items;
    uint32_t key_end = self.found[part + 1].counts.keys;
    size_t at = cvy_part_begin(self.count, self.parts, part);
    for (uint32_t key = self.found[part].counts.keys; key < key_end; at++) {
        keys[key] = self.from[at].key;
        starts[key] = (uint32_t)at;
        key += !at || self.from[at].key != self.from[at - 1].key;
    }
}

static void fill_key_table(void *context, size_t part)
{
    const key_sort self = *(const key_sort *)context;
    const cvy_list list = self.record->list;
    uint32_t *table = self.record->starts.items + list.key_count + 1;
    size_t span = (size_t)(self.highest - self.lowest) + 1;
    size_t at = cvy_part_begin(span, self.parts, part);
    size_t end = cvy_part_begin(span, self.parts, part + 1);
    for (size_t key = cvy_keys_below(&list, self.lowest + at); at < end; at++) {
        table[at] = list.starts[key];
        key += list.keys[key] == self.lowest + at;
    }
}

static void sort_by_digits(key_sort *self)
{
    self->from = self->record->order.items;
    self->to = self->from + self->count;
    /* Taking off the lowest key shortens dense keys, but would borrow across the fields of packed ones. */
    self->base = self->dense ? self->lowest : 0;
    spread_sort(self, self->parts, point_at_records);
    uint64_t differing = 0;
    for (size_t part = 0; part < self->parts; part++) {
        differing |= self->found[part].differing;
    }
    if (self->count <= MOST_FOR_INSERTION) {
        insert_in_key_order(self->from, self->count);
        differing = 0;
    }
    while (differing) {
        self->shift = cvy_lowest_bit(differing);
        differing &= ~((uint64_t)(self->buckets - 1) << self->shift);
        spread_sort(self, self->parts, count_digits);
        place_and_move(self, move_by_digit);
        cvy_keyed_item *sorted = self->to;
        self->to = self->from;
        self->from = sorted;
    }
    if (self->input->inverts) {
        spread_sort(self, self->parts, tell_order);
        return;
    }
    spread_sort(self, self->parts, gather_sorted_items);
    accumulate_found(self, self->parts);
    publish_index(self, self->found[self->parts].counts.keys);
    spread_sort(self, self->parts, list_sorted_keys);
    if (self->dense) {
        spread_sort(self, self->parts, fill_key_table);
    }
}

/* Chooses between the direct and the radix sort, and the buckets and parts for it. */
static void plan_key_sort(key_sort *self)
{
    self->dense = cvy_keys_dense(self->lowest, self->highest, self->count);
    if (self->dense) {
        /* Each part costs a set of counters, so go down as far as one part for each worker. */
        size_t span = (size_t)(self->highest - self->lowest) + 1;
        size_t fewest = CVY_MAX(cvy_divide_up(self->parts, 4), CVY_MIN(self->parts, 2));
        size_t parts = CVY_MIN(self->parts, CVY_MAX(self->count / span, fewest));
        self->direct = cvy_keys_dense(1, (uint64_t)parts * span, self->count);
        if (self->direct) {
            self->parts = parts;
            self->buckets = span;
        }
    }
    if (!self->direct) {
        self->buckets = 32;
        while (self->buckets < 1U << WIDEST_DIGIT && 4 * self->buckets * self->parts <= self->count) {
            self->buckets *= 2;
        }
    }
    /* The spare line keeps parts off each other's cache lines, and off the same cache sets. */
    self->stride = self->buckets + CVY_CACHE_LINE / sizeof(uint32_t);
}

static bool reserve_key_sort(const key_sort *self, const cvy_allocator *allocator, bool counted)
{
    cvy_list_record *record = self->record;
    size_t table = self->dense ? (size_t)(self->highest - self->lowest) + 2 : 0;
    bool reserved =
        CVY_RESERVE(allocator, &record->keys, self->count) &&
        CVY_RESERVE(allocator, &record->starts, self->count + 1 + table) &&
        (counted || CVY_RESERVE(allocator, &record->counters, self->parts * self->stride * 5 / 4)) &&
        (self->direct || CVY_RESERVE(allocator, &record->order, 2 * self->count));
    if (record->list.key_count) {
        cvy_list_point(record);
    }
    return reserved;
}

/* Finds the bounds of the keys, and plans the sort. Keys mostly lie about where the last sort's did, so the
 * same reading of the items counts them on that guess. True if it was right. */
static bool survey_keys(key_sort *self)
{
    cvy_list_record *record = self->record;
    uint64_t margin = (record->last_highest - record->last_lowest) / 16;
    key_sort guess = *self;
    guess.lowest = record->last_lowest - CVY_MIN(margin, record->last_lowest);
    guess.highest = record->last_highest + CVY_MIN(margin, UINT64_MAX - record->last_highest);
    plan_key_sort(&guess);
    if (!guess.direct || guess.parts * guess.stride > record->counters.capacity) {
        guess = *self;
    }
    spread_sort(&guess, guess.parts, survey_records);
    for (size_t part = 0; part < guess.parts; part++) {
        self->lowest = CVY_MIN(self->lowest, self->found[part].bounds.lowest);
        self->highest = CVY_MAX(self->highest, self->found[part].bounds.highest);
    }
    record->last_lowest = self->lowest;
    record->last_highest = self->highest;
    if (!guess.direct || self->lowest < guess.lowest || self->highest > guess.highest) {
        plan_key_sort(self);
        return false;
    }
    guess.first_counter = (size_t)(self->lowest - guess.lowest);
    guess.buckets = (size_t)(self->highest - self->lowest) + 1;
    guess.lowest = self->lowest;
    guess.highest = self->highest;
    *self = guess;
    return true;
}

bool cvy_list_sort(cvy_list_record *record, const cvy_allocator *allocator, cvy_executor *executor,
                   const cvy_list_input *input)
{
    sort_finding found[CVY_MAX_PARTS + 1];
    key_sort self = {
        .record = record,
        .executor = executor,
        .input = input,
        .count = cvy_placed_count(record),
        .lowest = UINT64_MAX,
        .found = found,
    };
    self.parts = cvy_count_parts(executor, self.count, CVY_LIST_PART);
    bool counted = survey_keys(&self);
    if (!reserve_key_sort(&self, allocator, counted)) {
        return false;
    }
    if (!self.direct) {
        sort_by_digits(&self);
        return true;
    }
    if (!counted) {
        spread_sort(&self, self.parts, survey_records);
    }
    place_and_move(&self, input->places ? tell_places : move_records);
    return true;
}
