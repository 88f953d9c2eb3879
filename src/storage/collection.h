/* The list that systems collect for a type: in replay order, or sorted by key with an index to find keys. A
 * zeroed collection is empty. */
#ifndef COVEY_STORAGE_COLLECTION_H
#define COVEY_STORAGE_COLLECTION_H

#include "storage/crew.h"

#include <covey/shared.h>

/* Records as they were written, unaligned and back to back: an item, behind a uint64_t key if keyed. */
typedef struct cvy_slice {
    const char *records;
    size_t count;
} cvy_slice;

typedef struct cvy_collection {
    cvy_list list; /* first: cvy_list_find gets from it to the index */
    char *items;   /* list.items, for the merge to rewrite entity fields in */
} cvy_collection;

typedef struct cvy_collection_input {
    const cvy_slice *slices; /* in replay order */
    size_t slice_count;
    size_t item_size, item_alignment;
    bool keyed;                             /* the same for every append between two clears */
    const struct cvy_system_record *system; /* for cvy_crew_spread */
} cvy_collection_input;

/* Adds items behind those already there, using the crew if they are many. Keeps its memory from one frame to
 * the next. CVY_ERROR_MEMORY, or CVY_ERROR_LIMIT past UINT32_MAX items, leave the list as it was. */
cvy_result cvy_collection_append(cvy_collection *collection, const cvy_allocator *allocator, cvy_crew *crew,
                                 const cvy_collection_input *input);

void cvy_collection_clear(cvy_collection *collection);

/* Frees everything, and leaves the collection empty. */
void cvy_collection_release(cvy_collection *collection, const cvy_allocator *allocator);

#endif
