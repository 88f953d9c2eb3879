/* What lists.c and list_sort.c share: walking over the items of an append, and sorting them. */
#ifndef COVEY_FEATURES_LIST_SORT_H
#define COVEY_FEATURES_LIST_SORT_H

#include "features/lists.h"

/* Fewer items than this are not worth a thread. */
#define CVY_LIST_PART 4096

/* Whether `count` items with keys from `lowest` to `highest` get a table with an entry for every number. */
static inline bool cvy_keys_dense(uint64_t lowest, uint64_t highest, size_t count)
{
    return highest - lowest < 8 * (uint64_t)count;
}

/* One part of the items in record->slices. */
typedef struct cvy_slice_walk {
    const cvy_placed_slice *next;
    size_t item_size, at, end;
} cvy_slice_walk;

cvy_slice_walk cvy_slice_walk_start(const cvy_list_record *record, size_t item_size, size_t parts,
                                    size_t part);

/* Gives what the part has of the next slice. False when there is none. */
bool cvy_slice_walk_next(cvy_slice_walk *walk, cvy_slice *slice);

/* The items in record->slices. */
static inline size_t cvy_placed_count(const cvy_list_record *record)
{
    const cvy_placed_slice *last =
        record->slices.count ? &record->slices.items[record->slices.count - 1] : NULL;
    return last ? last->begin + last->slice.count : 0;
}

/* Replaces the list by the keyed items in record->slices, sorted stably; record->items has room for
 * them. False, with the list as it was, if memory runs out. */
bool cvy_list_sort(cvy_list_record *record, const cvy_allocator *allocator, cvy_executor *executor,
                   const cvy_list_input *input);

/* How many of the list's keys are below `key`. */
size_t cvy_keys_below(const cvy_list *list, uint64_t key);

#endif
