/* Tells subscribers what structural changes did, so that a cache can follow them and need not be rebuilt.
 *
 * Subscribers are called on the thread that drives the world, while no system runs, in the middle of the
 * change. So a subscriber notes what it is told, and changes no table. Of the rows, it may read only the
 * values that an entity has just lost, which are still in the row that it left unless they own something. It
 * cannot fail the change: if it runs out of memory, it treats its cache as replaced.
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

/* What happened to one entity's component, where no move shows it: the type is sparse, the host or a merge
 * overwrote the value, or a merge removed and added it at once. Systems' writes leave only stamps. */
typedef enum cvy_news {
    CVY_NEWS_GAINED,
    CVY_NEWS_LOST,
    CVY_NEWS_WRITTEN
} cvy_news;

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
    /* A subscriber may name one type, whose tables then have CVY_TABLE_FOLLOWED, and hear the news of it.
     * `table` is the one that the entity has or has just left, and `lost` is the value that it lost. */
    cvy_component *component;
    void (*hear)(struct cvy_subscriber *subscriber, cvy_news news, cvy_entity entity, const cvy_table *table,
                 const void *lost);
    struct cvy_subscriber *next, *next_of_type;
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

static inline void cvy_journal_tell(const cvy_component *component, cvy_news news, cvy_entity entity,
                                    const cvy_table *table, const void *lost)
{
    for (cvy_subscriber *at = component->subscribers; CVY_UNLIKELY(at); at = at->next_of_type) {
        at->hear(at, news, entity, table, lost);
    }
}

/* Tells of a write to some rows of a column. Rows past the table's count have no entity yet. */
void cvy_journal_written(const cvy_table *table, const cvy_column *column, size_t row, size_t count);

/* Notes that the driver has written the cell, for the host or a merge. */
static inline void cvy_cell_stamp(const cvy_store *store, cvy_cell cell)
{
    if (CVY_UNLIKELY(cell.row < cell.table->tracked_rows)) {
        cvy_writes_stamp(cell.table, cell.column, cell.row, 1, store->context.version);
    } else {
        cvy_stamp_set(cvy_table_stamp(cell.table, cell.column, cell.row), store->context.version,
                      store->epoch);
    }
    if (CVY_UNLIKELY(cell.table->traits & CVY_TABLE_FOLLOWED)) {
        cvy_journal_written(cell.table, cell.column, cell.row, 1);
    }
}

#endif
