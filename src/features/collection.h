/* The list that systems collect for a type: in replay order, or sorted by key with an index to find keys. A
 * zeroed collection is empty. */
#ifndef COVEY_FEATURES_COLLECTION_H
#define COVEY_FEATURES_COLLECTION_H

#include "base/array.h"
#include "context/executor.h"

#include <covey/shared.h>

/* Items back to back, and where they have them, a uint64_t label for each, such as its key. Neither is
 * aligned. Labels lie apart so that counting keys does not push the counters out of the cache. */
typedef struct cvy_slice {
    const char *items, *labels;
    size_t count;
} cvy_slice;

/* A slice that is not empty, and the place of its first item among all that are being added. */
typedef struct cvy_placed_slice {
    cvy_slice slice;
    size_t begin;
} cvy_placed_slice;

typedef struct cvy_keyed_record {
    uint64_t key;
    const void *item;
} cvy_keyed_record;

typedef struct cvy_collection {
    cvy_list list;
    char *items; /* list.items, for the merge to rewrite entity fields in */
    size_t items_size, items_alignment;
    CVY_VECTOR(uint64_t) keys;
    CVY_VECTOR(uint32_t) starts;        /* list.starts, and then list.below_ */
    uint64_t last_lowest, last_highest; /* of the latest sort's keys: a guess at the next one's */

    /* Working space, which holds nothing between calls. */
    CVY_VECTOR(cvy_placed_slice) slices;
    CVY_VECTOR(char) earlier; /* the keys and then the items of earlier appends, as a slice again */
    CVY_VECTOR(uint32_t) counters;
    CVY_VECTOR(cvy_keyed_record) order;
} cvy_collection;

typedef struct cvy_collection_input {
    const cvy_slice *slices; /* in replay order */
    size_t slice_count;
    size_t item_size, item_alignment;
    bool keyed; /* the same for every append between two clears */
    /* Unless null, the list is empty and the slices have only keys: this gets each one's index in the list.
     */
    uint32_t *places;
    const struct cvy_system_record *system; /* for cvy_spread */
} cvy_collection_input;

/* Adds items behind those already there, using the executor if they are many. Keeps its memory from one frame
 * to the next. CVY_ERROR_MEMORY, or CVY_ERROR_LIMIT past UINT32_MAX items, leave the list as it was. */
cvy_result cvy_collection_append(cvy_collection *collection, const cvy_allocator *allocator,
                                 cvy_executor *executor, const cvy_collection_input *input);

/* Points the list at the index, after that has moved or been copied in. */
void cvy_collection_point(cvy_collection *collection);

/* True if the address lies among its items or in its index. */
bool cvy_collection_holds(const cvy_collection *collection, const void *address);

void cvy_collection_clear(cvy_collection *collection);

/* Frees everything, and leaves the collection empty. */
void cvy_collection_release(cvy_collection *collection, const cvy_allocator *allocator);

#endif
