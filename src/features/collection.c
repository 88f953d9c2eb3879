/* Gathers what systems collected into one list, and finds keys in it. collection_sort.c orders keyed lists.
 */
#include "features/collection.h"

#include "features/collection_sort.h"

#include <string.h>

typedef struct appending {
    cvy_collection *collection;
    size_t item_size, parts;
} appending;

static bool reserve_collected_items(cvy_collection *collection, const cvy_allocator *allocator, size_t count,
                                    const cvy_collection_input *input)
{
    if (count > SIZE_MAX / 4 / (input->item_size + sizeof(cvy_keyed_record))) {
        return false;
    }
    size_t needed = CVY_MAX(count * input->item_size, 1);
    if (needed <= collection->items_size) {
        return true;
    }
    size_t size = CVY_MAX(needed, 2 * collection->items_size);
    size_t alignment = CVY_MAX(input->item_alignment, CVY_CACHE_LINE);
    char *items = cvy_reallocate(allocator, collection->items, collection->items_size, size,
                                 collection->list.count * input->item_size, alignment);
    if (!items) {
        return false;
    }
    collection->list.items = collection->items = items;
    collection->items_size = size;
    collection->items_alignment = alignment;
    return true;
}

/* There is room for it. */
static void place_slice(cvy_collection *collection, cvy_slice slice)
{
    if (slice.count) {
        const size_t begin = cvy_placed_count(collection);
        collection->slices.items[collection->slices.count++] = (cvy_placed_slice){slice, begin};
    }
}

static void copy_unkeyed_part(void *context, size_t part)
{
    const appending *self = context;
    const cvy_collection *collection = self->collection;
    cvy_slice_walk walk = cvy_slice_walk_start(collection, self->item_size, self->parts, part);
    char *to = collection->items + (collection->list.count + walk.at) * self->item_size;
    for (cvy_slice slice; cvy_slice_walk_next(&walk, &slice); to += slice.count * self->item_size) {
        memcpy(to, slice.items, slice.count * self->item_size);
    }
}

/* Turns a part of the sorted list back into a slice, to be sorted again ahead of the new ones. */
static void unpack_earlier_part(void *context, size_t part)
{
    const appending *self = context;
    const cvy_collection *collection = self->collection;
    const cvy_list *list = &collection->list;
    size_t at = cvy_part_begin(list->count, self->parts, part);
    size_t end = cvy_part_begin(list->count, self->parts, part + 1);
    size_t key = 0;
    for (size_t beyond = list->key_count; beyond - key > 1;) {
        size_t middle = key + (beyond - key) / 2;
        *(list->starts[middle] <= at ? &key : &beyond) = middle;
    }
    char *keys = collection->earlier.items;
    memcpy(keys + list->count * sizeof(uint64_t) + at * self->item_size,
           collection->items + at * self->item_size, (end - at) * self->item_size);
    for (; at < end; at++) {
        key += list->starts[key + 1] == at;
        memcpy(keys + at * sizeof(uint64_t), &list->keys[key], sizeof(uint64_t));
    }
}

cvy_result cvy_collection_append(cvy_collection *collection, const cvy_allocator *allocator,
                                 cvy_executor *executor, const cvy_collection_input *input)
{
    size_t earlier = collection->list.count;
    size_t count = earlier;
    for (size_t i = 0; i < input->slice_count; i++) {
        if (input->slices[i].count > UINT32_MAX - count) {
            return CVY_ERROR_LIMIT;
        }
        count += input->slices[i].count;
    }
    if (count == earlier) {
        return CVY_OK;
    }
    collection->slices.count = 0;
    if (!reserve_collected_items(collection, allocator, count, input) ||
        !CVY_RESERVE(allocator, &collection->slices, input->slice_count + 1)) {
        return CVY_ERROR_MEMORY;
    }

    appending self = {.collection = collection, .item_size = input->item_size};
    if (input->keyed && earlier) {
        if (!CVY_RESERVE(allocator, &collection->earlier, earlier * (sizeof(uint64_t) + input->item_size))) {
            return CVY_ERROR_MEMORY;
        }
        self.parts = cvy_count_parts(executor, earlier, CVY_COLLECTION_PART);
        cvy_spread(executor, input->system, self.parts, unpack_earlier_part, &self);
        const char *keys = collection->earlier.items;
        place_slice(collection, (cvy_slice){keys + earlier * sizeof(uint64_t), keys, earlier});
    }
    for (size_t i = 0; i < input->slice_count; i++) {
        place_slice(collection, input->slices[i]);
    }
    if (input->keyed) {
        return cvy_collection_sort(collection, allocator, executor, input) ? CVY_OK : CVY_ERROR_MEMORY;
    }
    self.parts = cvy_count_parts(executor, count - earlier, 4 * CVY_COLLECTION_PART);
    cvy_spread(executor, input->system, self.parts, copy_unkeyed_part, &self);
    collection->list.count = count;
    return CVY_OK;
}

bool cvy_collection_holds(const cvy_collection *collection, const void *address)
{
    return cvy_lies_in(address, collection->items, collection->items_size) ||
           cvy_lies_in(address, collection->keys.items, collection->keys.capacity * sizeof(uint64_t)) ||
           cvy_lies_in(address, collection->starts.items, collection->starts.capacity * sizeof(uint32_t));
}

void cvy_collection_clear(cvy_collection *collection)
{
    collection->list = (cvy_list){.items = collection->items};
    collection->keys.count = collection->starts.count = 0;
}

void cvy_collection_release(cvy_collection *collection, const cvy_allocator *allocator)
{
    cvy_release(allocator, collection->items, collection->items_size, collection->items_alignment);
    CVY_FREE(allocator, &collection->keys);
    CVY_FREE(allocator, &collection->starts);
    CVY_FREE(allocator, &collection->slices);
    CVY_FREE(allocator, &collection->earlier);
    CVY_FREE(allocator, &collection->counters);
    CVY_FREE(allocator, &collection->order);
    *collection = (cvy_collection){0};
}

cvy_range cvy_list_search(const cvy_list *list, uint64_t first, uint64_t last)
{
    if (!list || !list->key_count) {
        return (cvy_range){0, 0};
    }
    first = CVY_MAX(first, list->lowest_);
    last = CVY_MIN(last, list->keys[list->key_count - 1]);
    if (first > last) {
        return (cvy_range){0, 0};
    }
    if (list->span_) {
        return (cvy_range){list->below_[first - list->lowest_], list->below_[last - list->lowest_ + 1]};
    }
    size_t beyond = last == UINT64_MAX ? list->key_count : cvy_keys_below(list, last + 1);
    return (cvy_range){list->starts[cvy_keys_below(list, first)], list->starts[beyond]};
}
