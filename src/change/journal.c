/* Keeps the list of subscribers, and calls them. */
#include "change/journal.h"

#include "change/ids.h"

void cvy_journal_subscribe(cvy_store *store, cvy_subscriber *subscriber)
{
    CVY_ASSERT(!subscriber->traits || subscriber->moved);
    subscriber->next = store->journal.subscribers;
    store->journal.subscribers = subscriber;
    store->journal.watched_traits |= subscriber->traits;
    cvy_component *component = subscriber->component;
    if (!component) {
        return;
    }
    subscriber->next_of_type = component->subscribers;
    component->subscribers = subscriber;
    const cvy_table_ids ids = cvy_tables_with(&store->tables, component);
    for (size_t i = 0; i < ids.count; i++) {
        cvy_table *table = store->tables.items[ids.items[i]];
        table->traits |= CVY_TABLE_FOLLOWED;
        memset(table->edges, 0, sizeof table->edges); /* see cvy_edge_find */
    }
}

void cvy_journal_unsubscribe(cvy_store *store, cvy_subscriber *subscriber)
{
    store->journal.watched_traits &= CVY_TABLE_IDS;
    for (cvy_subscriber **link = &store->journal.subscribers; *link;) {
        if (*link == subscriber) {
            *link = subscriber->next;
        } else {
            store->journal.watched_traits |= (*link)->traits;
            link = &(*link)->next;
        }
    }
    if (subscriber->component) {
        cvy_subscriber **link = &subscriber->component->subscribers;
        while (*link != subscriber) {
            link = &(*link)->next_of_type;
        }
        *link = subscriber->next_of_type;
    }
}

void cvy_journal_written(const cvy_table *table, const cvy_column *column, size_t row, size_t count)
{
    const size_t end = column->component->subscribers ? CVY_MIN(row + count, table->count) : 0;
    for (; row < end; row++) {
        cvy_journal_tell(column->component, CVY_NEWS_WRITTEN, cvy_table_entities(table)[row], table, NULL);
    }
}

void cvy_journal_publish(const cvy_store *store, cvy_journal_page *page)
{
    if (store->journal.watched_traits & CVY_TABLE_IDS) {
        cvy_ids_follow((cvy_store *)store, page->entries, page->count);
    }
    for (cvy_subscriber *at = store->journal.subscribers; at && page->count; at = at->next) {
        if (at->traits) {
            at->moved(at, page->entries, page->count);
        }
    }
    page->count = 0;
}

void cvy_journal_filled_or_emptied(const cvy_store *store, const cvy_table *table)
{
    for (cvy_subscriber *at = store->journal.subscribers; at; at = at->next) {
        if (at->filled_or_emptied) {
            at->filled_or_emptied(at, table);
        }
    }
}

void cvy_journal_reparented(const cvy_store *store, cvy_entity child)
{
    for (cvy_subscriber *at = store->journal.subscribers; at; at = at->next) {
        if (at->reparented) {
            at->reparented(at, child);
        }
    }
}

void cvy_journal_replaced(cvy_store *store)
{
    store->uniform_trees.count = 0;
    cvy_ids_forget(store);
    for (cvy_subscriber *at = store->journal.subscribers; at; at = at->next) {
        if (at->replaced) {
            at->replaced(at);
        }
    }
}
