/* The list that systems collect for each type: in replay order, or sorted by key with an index to find keys.
 */
#ifndef COVEY_FEATURES_LISTS_H
#define COVEY_FEATURES_LISTS_H

#include "state/type_records.h"

#include <covey/shared.h>

/* Consecutive items. `labels` is null, or has a uint64_t for each item, such as its key. Neither array is
 * aligned. The labels are kept apart from the items so that counting keys does not push the counters out of
 * the cache. */
typedef struct cvy_slice {
    const char *items, *labels;
    size_t count;
} cvy_slice;

/* A slice that is not empty, and the place of its first item among all that are being added. */
typedef struct cvy_placed_slice {
    cvy_slice slice;
    size_t begin;
} cvy_placed_slice;

typedef struct cvy_keyed_item {
    uint64_t key;
    const void *item;
} cvy_keyed_item;

/* A type's record: see state/type_records.h. Zeroed, it is an empty list. */
typedef struct cvy_list_record {
    const cvy_component *component;
    cvy_list list;   /* what users see */
    size_t resolved; /* how many items have had their pending entities rewritten */
    char *items;     /* list.items, for the merge to rewrite entity fields in */
    size_t items_size, items_alignment;
    CVY_VECTOR(uint64_t) keys;
    CVY_VECTOR(uint32_t) starts;        /* list.starts, and then list.below_ */
    uint64_t last_lowest, last_highest; /* of the latest sort's keys: a guess at the next one's */

    /* Keyed items that systems have appended, and a later system of the same segment will sort in. */
    CVY_VECTOR(cvy_slice) unsorted;

    /* Working space, which holds nothing between calls. */
    CVY_VECTOR(cvy_placed_slice) slices;
    CVY_VECTOR(char) earlier; /* the keys and then the items of earlier appends, as a slice again */
    CVY_VECTOR(uint32_t) counters;
    CVY_VECTOR(cvy_keyed_item) order;
} cvy_list_record;

typedef struct cvy_list_input {
    const cvy_slice *slices; /* in replay order */
    size_t slice_count;
    size_t item_size, item_alignment;
    bool keyed; /* the same for every append between two clears */
    /* For collecting in place: the list is empty, the slices have only keys, and this array receives the
     * index in the list of each key's item. Otherwise null.
     */
    uint32_t *places;
    bool inverts; /* `places` receives the keys' indexes in sorted order instead, and the list is of no use */
    const struct cvy_system_record *system; /* for cvy_spread */
} cvy_list_input;

extern const cvy_state_kind cvy_lists_kind;

/* Every cvy_list_record of the store. */
static inline cvy_type_records *cvy_list_records(const cvy_store *store)
{
    return cvy_state_of(store, &cvy_lists_kind)->data;
}

/* Finds or makes the type's list. Reports failure, or a type that cannot be collected. */
cvy_result cvy_list_keep(cvy_store *store, const cvy_component *component, cvy_list_record **out);

/* Adds items behind those already there, using the executor if they are many. Keeps its memory from one frame
 * to the next. CVY_ERROR_MEMORY, or CVY_ERROR_LIMIT past UINT32_MAX items, leave the list as it was. */
cvy_result cvy_list_append(cvy_list_record *record, const cvy_allocator *allocator, cvy_executor *executor,
                           const cvy_list_input *input);

/* Points the list at the index, after that has moved or been copied in. */
void cvy_list_point(cvy_list_record *record);

/* True if the address lies among its items or in its index. */
bool cvy_list_holds(const cvy_list_record *record, const void *address);

void cvy_list_clear(cvy_list_record *record);

/* Frees everything, and leaves the list empty. */
void cvy_list_release(cvy_list_record *record, const cvy_allocator *allocator);

#endif
