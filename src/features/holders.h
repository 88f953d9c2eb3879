/* The inside of an index: a hash table from a value to the entities that hold it, in order of id.
 *
 * A short list is kept in order as it changes. Changes to a long one are noted behind it, and sorted in when
 * it is next read or has doubled. So any number of changes to one value takes linear time. The first note
 * repeats the one with the lowest id, which tells how much of the list the notes leave as it is. */
#ifndef COVEY_FEATURES_HOLDERS_H
#define COVEY_FEATURES_HOLDERS_H

#include "tables/store.h"

enum {
    CVY_LONGEST_SHORT_LIST = 48 /* a list with no more capacity has no notes */
};

/* The holders of one value. It is unused if there are none. */
typedef struct cvy_holder_list {
    uint64_t value;
    uint32_t holders; /* how many there are now */
    uint32_t sorted;  /* the entries that are in order. Each later one adds, or with its top bit removes */
    uint32_t count, capacity;
    union {
        cvy_entity only; /* while the capacity is one */
        cvy_entity *many;
    };
} cvy_holder_list;

/* Zeroed, it is empty. */
typedef struct cvy_holder_table {
    cvy_holder_list *lists;        /* open addressing */
    size_t count, capacity;        /* that is zero, or a power of two */
    CVY_VECTOR(uint64_t) unsorted; /* the values whose lists have notes, and perhaps others */
    cvy_entity_list spare;         /* working memory, with room for the notes of any list */
} cvy_holder_table;

static inline cvy_entity *cvy_holder_entries(const cvy_holder_list *list)
{
    return list->capacity == 1 ? (cvy_entity *)&list->only : list->many;
}

static inline size_t cvy_holder_home(const cvy_holder_table *table, uint64_t value)
{
    return (size_t)(((value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (table->capacity - 1);
}

/* The value's list, or else the unused one where it would go. The table has some capacity. */
static inline cvy_holder_list *cvy_holder_probe(const cvy_holder_table *table, uint64_t value)
{
    size_t at = cvy_holder_home(table, value);
    while (table->lists[at].holders && table->lists[at].value != value) {
        at = (at + 1) & (table->capacity - 1);
    }
    return &table->lists[at];
}

/* Null if nobody holds the value. */
static inline cvy_holder_list *cvy_holder_find(const cvy_holder_table *table, uint64_t value)
{
    cvy_holder_list *list = table->count ? cvy_holder_probe(table, value) : NULL;
    return list && list->holders ? list : NULL;
}

/* These two are false if memory runs out, after which the table may only be released. An entity is added
 * only while its id is not listed for the value, and removed only while it is. */
bool cvy_holder_add(const cvy_allocator *allocator, cvy_holder_table *table, uint64_t value,
                    cvy_entity entity);
bool cvy_holder_remove(const cvy_allocator *allocator, cvy_holder_table *table, uint64_t value,
                       cvy_entity entity);

/* These two allocate nothing. */
void cvy_holder_sort(const cvy_allocator *allocator, cvy_holder_table *table, cvy_holder_list *list);
void cvy_holder_sort_all(const cvy_allocator *allocator, cvy_holder_table *table);

void cvy_holder_release(const cvy_allocator *allocator, cvy_holder_table *table);

/* Sorts entities by id, and keeps only the last of each id. `spare` is working memory. Returns how many are
 * left, or SIZE_MAX if memory runs out. */
size_t cvy_entities_sort_unique(const cvy_allocator *allocator, cvy_entity *entities, size_t count,
                                cvy_entity_list *spare);

#endif
