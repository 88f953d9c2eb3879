/* Issues query handles, and turns matches into selections to change. */
#include "query/catalog.h"

#include "query/sort.h"

#include "base/hash.h"
#include "query/filter.h"

#include <string.h>

static uint64_t hash_terms(const cvy_query_record *query)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < query->terms.count; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        hash = cvy_hash_word(hash, term->component->type.key);
        hash = cvy_hash_word(hash, (uint64_t)term->access << 32 | term->flags);
        if (term->field) {
            hash = cvy_hash_word(hash ^ cvy_type_key(term->field->name), term->value);
        }
    }
    return hash;
}

/* The handle may be that of a query with these terms which a restore or a load has left behind. */
static cvy_query issue_handle(cvy_catalog *catalog, const cvy_query_record *query)
{
    uint64_t terms = hash_terms(query);
    uintptr_t serial = (uintptr_t)cvy_map_find(&catalog->serials, terms);
    cvy_query handle = 0;
    for (const cvy_query_record *holder = NULL; !handle || (holder && hash_terms(holder) != terms);) {
        handle = cvy_hash_word(terms, ++serial);
        holder = cvy_map_find(&catalog->by_handle, handle);
    }
    cvy_map_remove(&catalog->serials, terms);
    cvy_map_insert(&catalog->serials, terms, (void *)serial);
    return handle;
}

static void delete_query(cvy_store *store, cvy_query_record *query)
{
    cvy_query_free(store, query);
    CVY_DELETE(&store->context.allocator, cvy_query_record, query);
}

cvy_result cvy_catalog_add(cvy_catalog *catalog, const cvy_terms *terms, cvy_query *handle)
{
    cvy_store *store = catalog->store;
    cvy_result result = cvy_terms_check(store, terms, "a query");
    for (size_t i = 0; !result && terms && i < terms->count; i++) {
        if (cvy_traits_of(terms->items[i].access).role == CVY_ROLE_GRANT) {
            result =
                cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                         "a query has a term for %s that only declares; give it to the system or job instead",
                         terms->items[i].type->name);
        }
    }
    if (result) {
        return result;
    }
    cvy_query_record *query = NULL;
    if (cvy_map_reserve(&store->context.allocator, &catalog->by_handle, 1) &&
        cvy_map_reserve(&store->context.allocator, &catalog->serials, 1)) {
        query = CVY_NEW(&store->context.allocator, cvy_query_record);
    }
    if (!query) {
        return cvy_fail_memory(&store->context, "making a query");
    }
    result = cvy_query_compile(store, query, terms, "a query");
    result = result ? result : cvy_query_refresh(store, query);
    if (result) {
        delete_query(store, query);
        return result;
    }
    *handle = query->handle = *handle ? *handle : issue_handle(catalog, query);
    cvy_query_record *left_behind = cvy_map_find(&catalog->by_handle, *handle);
    if (left_behind) {
        left_behind->last_version = 0;
        left_behind->remade++;
        delete_query(store, query);
    } else {
        cvy_map_insert(&catalog->by_handle, query->handle, query);
    }
    return CVY_OK;
}

void cvy_catalog_remove(cvy_catalog *catalog, cvy_query_record *query)
{
    cvy_map_remove(&catalog->by_handle, query->handle);
    delete_query(catalog->store, query);
}

cvy_result cvy_catalog_find(const cvy_catalog *catalog, cvy_query handle, cvy_query_record **query)
{
    *query = cvy_map_find(&catalog->by_handle, handle);
    if (*query) {
        return CVY_OK;
    }
    cvy_fail(&catalog->store->context, CVY_ERROR_STALE, "query %016llx %s", (unsigned long long)handle,
             handle ? "was destroyed, or belongs to another world" : "is null");
    return CVY_ERROR_STALE;
}

cvy_result cvy_catalog_view(cvy_catalog *catalog, cvy_query handle, cvy_view *view)
{
    cvy_result result = cvy_catalog_find(catalog, handle, &view->query);
    if (result) {
        return result;
    }
    const cvy_origin *origin = cvy_running_in(&catalog->store->context);
    if (!origin || !origin->permit) {
        const cvy_component *local = view->query->local_type;
        view->since = view->query->last_version;
        result = local ? cvy_type_check_local(&catalog->store->context, &local->type) : CVY_OK;
        return result ? result : cvy_query_refresh(catalog->store, view->query);
    }
    view->since = origin->permit->since;
    bool allowed = !cvy_query_is_filtered(view->query);
    for (size_t i = 0; i < origin->permit->queries.count; i++) {
        allowed |= origin->permit->queries.items[i] == view->query;
    }
    return allowed ? CVY_OK
                   : cvy_fail(
                         &catalog->store->context, CVY_ERROR_ACCESS,
                         "system \"%s\" used a query with a changed, enableable, sparse or value term, which "
                         "it did not declare in .queries",
                         origin->name);
}

cvy_result cvy_catalog_refresh(cvy_catalog *catalog)
{
    if (CVY_LIKELY(catalog->seen == catalog->store->tables.active_revision)) {
        return CVY_OK;
    }
    for (size_t i = 0; i < catalog->by_handle.capacity; i++) {
        cvy_query_record *query = catalog->by_handle.buckets[i].value;
        if (query && cvy_query_refresh(catalog->store, query)) {
            return CVY_ERROR_MEMORY;
        }
    }
    catalog->seen = catalog->store->tables.active_revision;
    return CVY_OK;
}

static cvy_result change_selections(cvy_catalog *catalog, bool selected, const cvy_change *change,
                                    uint64_t *skipped)
{
    if (!selected) {
        return cvy_fail_memory(&catalog->store->context, "selecting entities to change");
    }
    return cvy_change_many(catalog->store, catalog->selections.items, catalog->selections.count, change,
                           skipped);
}

cvy_result cvy_catalog_change(cvy_catalog *catalog, cvy_view view, const cvy_change *change)
{
    const cvy_allocator *allocator = &catalog->store->context.allocator;
    if (cvy_query_is_filtered(view.query)) {
        size_t count = cvy_view_count(view).entities;
        if (!CVY_RESERVE(allocator, &catalog->matches, count)) {
            return change_selections(catalog, false, change, NULL);
        }
        cvy_view_copy(view, catalog->matches.items, count);
        return cvy_catalog_change_list(catalog, catalog->matches.items, count, change, NULL);
    }
    catalog->selections.count = 0;
    bool selected = true;
    for (size_t i = 0; i < view.query->tables.count && selected; i++) {
        cvy_table *table = view.query->tables.items[i];
        selected = !table->count || CVY_PUSH(allocator, &catalog->selections,
                                             (cvy_selection){.table = table, .count = table->count});
    }
    return change_selections(catalog, selected, change, NULL);
}

/* The table whose every row the list begins with, or null. A list that repeats it selects it only once. */
static cvy_table *whole_table_at(cvy_store *store, const cvy_entity *entities, size_t count)
{
    const cvy_record *record = cvy_index_find(&store->index, entities[0]);
    cvy_table *table = record && !record->row ? cvy_table_of_record(store, record) : NULL;
    if (!table || table->reservation == store->tables.reservation) {
        return NULL;
    }
    table->reservation = store->tables.reservation;
    bool whole = table->count <= count &&
                 memcmp(entities, cvy_table_entities(table), table->count * sizeof *entities) == 0;
    return whole ? table : NULL;
}

cvy_result cvy_catalog_change_list(cvy_catalog *catalog, const cvy_entity *entities, size_t count,
                                   const cvy_change *change, uint64_t *skipped)
{
    /* Whole tables come first: a stray entity of one of them must not leave before it does. */
    cvy_store *store = catalog->store;
    cvy_selections *selections = &catalog->selections;
    selections->count = 0;
    store->tables.reservation++;
    bool selected = true;
    size_t strays = 0;
    for (size_t at = 0; at < count && selected;) {
        cvy_prefetch_record(&store->index, entities[CVY_MIN(at + 16, count - 1)]);
        cvy_table *table = whole_table_at(store, entities + at, count - at);
        cvy_selection *last = selections->count ? &selections->items[selections->count - 1] : NULL;
        if (!table && last && !last->table) {
            last->count++;
        } else {
            strays += !table;
            selected = CVY_PUSH(&store->context.allocator, selections,
                                (cvy_selection){table, entities + at, table ? table->count : 1});
        }
        at += table ? table->count : 1;
    }
    size_t found = selections->count;
    for (size_t i = 0; i < found && strays && selected; i++) {
        cvy_selection stray = selections->items[i];
        if (!stray.table) {
            selections->items[i].count = 0;
            selected = CVY_PUSH(&store->context.allocator, selections, stray);
        }
    }
    return change_selections(catalog, selected, change, skipped);
}

void cvy_catalog_trim(cvy_catalog *catalog)
{
    cvy_catalog_trim_sorter(catalog);
    for (size_t i = 0; i < catalog->by_handle.capacity; i++) {
        if (catalog->by_handle.buckets[i].value) {
            cvy_query_trim(catalog->store, catalog->by_handle.buckets[i].value);
        }
    }
    catalog->seen = 0;
    CVY_FREE(&catalog->store->context.allocator, &catalog->matches);
    CVY_FREE(&catalog->store->context.allocator, &catalog->selections);
}

void cvy_catalog_release(cvy_catalog *catalog)
{
    cvy_catalog_trim_sorter(catalog);
    cvy_catalog_trim(catalog);
    for (size_t i = 0; i < catalog->by_handle.capacity; i++) {
        if (catalog->by_handle.buckets[i].value) {
            delete_query(catalog->store, catalog->by_handle.buckets[i].value);
        }
    }
    cvy_map_release(&catalog->store->context.allocator, &catalog->by_handle);
    cvy_map_release(&catalog->store->context.allocator, &catalog->serials);
}
