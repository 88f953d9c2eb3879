/* Keeps the list of subscribers, and calls them. */
#include "change/journal.h"

void cvy_journal_subscribe(cvy_store *store, cvy_subscriber *subscriber)
{
    CVY_ASSERT(!subscriber->traits || subscriber->moved);
    subscriber->next = store->journal.subscribers;
    store->journal.subscribers = subscriber;
    store->journal.watched_traits |= subscriber->traits;
}

void cvy_journal_unsubscribe(cvy_store *store, cvy_subscriber *subscriber)
{
    store->journal.watched_traits = 0;
    for (cvy_subscriber **link = &store->journal.subscribers; *link;) {
        if (*link == subscriber) {
            *link = subscriber->next;
        } else {
            store->journal.watched_traits |= (*link)->traits;
            link = &(*link)->next;
        }
    }
}

void cvy_journal_publish(const cvy_store *store, cvy_journal_page *page)
{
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
    for (cvy_subscriber *at = store->journal.subscribers; at; at = at->next) {
        if (at->replaced) {
            at->replaced(at);
        }
    }
}
