/* Tells subscribers what structural changes did, so that a cache can follow them and need not be rebuilt.
 *
 * Subscribers are called on the thread that drives the world, while no system runs, in the middle of the
 * change. So a subscriber notes what it is told, and neither reads rows nor changes the store. It cannot fail
 * the change: if it runs out of memory, it treats its cache as replaced.
 *
 * A trim frees tables and gives the others new ids, and then says that all was replaced. */
#ifndef COVEY_CHANGE_JOURNAL_H
#define COVEY_CHANGE_JOURNAL_H

#include "tables/store.h"

/* One entity's move, between tables that are given by id. It was spawned if `from` is zero, and it ended if
 * `to` is zero. If the two are equal, it filled a hole. Otherwise it gained the components that only `to`
 * has, and lost those that only `from` has. */
typedef struct cvy_journal_entry {
    cvy_entity entity;
    uint32_t from, from_row;
    uint32_t to, to_row;
} cvy_journal_entry;

/* Room for entries that one thread fills, and the driving thread publishes. */
typedef struct cvy_journal_page {
    cvy_journal_entry *entries;
    size_t count;
} cvy_journal_page;

/* A subscriber embeds this, and leaves null the callbacks that it does not need. */
typedef struct cvy_subscriber {
    /* `moved` hears of the moves from or to tables that have one of these traits, and perhaps of others.
     * CVY_TABLE_SOMEWHERE asks for all. */
    uint32_t traits;
    /* The entries come in the same order at any worker count, though not cut into the same calls. A row is
     * left before another entity takes it. */
    void (*moved)(struct cvy_subscriber *subscriber, const cvy_journal_entry *entries, size_t count);
    /* The table got its first rows, or lost its last. Its count says which. */
    void (*filled_or_emptied)(struct cvy_subscriber *subscriber, const cvy_table *table);
    /* The entity was given a parent, or lost the one that it had. */
    void (*reparented)(struct cvy_subscriber *subscriber, cvy_entity child);
    /* A restore, a load or a trim has replaced rows or table ids, so all that `moved` said is void. */
    void (*replaced)(struct cvy_subscriber *subscriber);
    struct cvy_subscriber *next;
} cvy_subscriber;

/* The subscriber stays where it is, and keeps its traits, until it unsubscribes or the store is released. */
void cvy_journal_subscribe(cvy_store *store, cvy_subscriber *subscriber);
void cvy_journal_unsubscribe(cvy_store *store, cvy_subscriber *subscriber);

static inline bool cvy_journal_watches(const cvy_store *store, const cvy_table *from, const cvy_table *to)
{
    return CVY_UNLIKELY((from->traits | to->traits) & store->journal.watched_traits);
}

/* These call the subscribers. Publishing leaves the page empty. */
void cvy_journal_publish(const cvy_store *store, cvy_journal_page *page);
void cvy_journal_filled_or_emptied(const cvy_store *store, const cvy_table *table);
void cvy_journal_reparented(const cvy_store *store, cvy_entity child);
void cvy_journal_replaced(cvy_store *store);

#endif
