/* Systems, queries and snapshots point to a world's components and tables, so those objects stay, and only
 * their memory is exchanged for the decoder's. First the world is given the types, queries and tables that it
 * lacks, which can fail and is then undone. Nothing after that can fail. */
#include "state/save/install.h"

#include "change/commit.h"
#include "features/blobs.h"
#include "features/resources.h"

#define EXCHANGE(type, a, b)                                                                                 \
    do {                                                                                                     \
        type held = (a);                                                                                     \
        (a) = (b);                                                                                           \
        (b) = held;                                                                                          \
    } while (0)

typedef struct installation {
    cvy_store *store, *loaded;
    cvy_catalog *catalog;
    cvy_decoder *decoder;
    size_t component_count, table_count; /* of the store, beforehand */
    CVY_VECTOR(cvy_query_record *) added_queries;
    CVY_VECTOR(cvy_term) terms;
    CVY_VECTOR(cvy_table *) homes; /* by the id of a loaded table */
    /* The store's, since hooks show the order in which old values are dropped. */
    cvy_sorted_map tables, components;
} installation;

static cvy_result installation_fails_memory(const installation *self)
{
    return cvy_fail_memory(&self->store->context, "loading a world");
}

static cvy_component *counterpart_in(const cvy_store *store, const cvy_component *component)
{
    return cvy_component_find(&store->types, component->type.key);
}

static cvy_result provide_types(installation *self)
{
    cvy_result result = CVY_OK;
    for (size_t id = 0; id < self->loaded->types.count && !result; id++) {
        const cvy_component *loaded = self->loaded->types.items[id];
        cvy_component *component = counterpart_in(self->store, loaded);
        if (!component) {
            result = cvy_component_register(&self->store->types, &loaded->type, &component);
        }
        /* The decoder's copy of the fields is about to be freed, and its address reused. */
        if (component && component->seen_fields == &loaded->fields) {
            component->seen_fields = component->type.fields;
        }
    }
    return result;
}

static bool have_same_terms(const cvy_query_record *a, const cvy_query_record *b)
{
    bool same = a->terms.count == b->terms.count;
    for (size_t i = 0; same && i < a->terms.count; i++) {
        const cvy_term_record *left = &a->terms.items[i];
        const cvy_term_record *right = &b->terms.items[i];
        same = left->component->type.key == right->component->type.key && left->access == right->access &&
               left->flags == right->flags;
    }
    return same;
}

static cvy_result provide_query(installation *self, const cvy_query_record *loaded)
{
    cvy_query handle = loaded->handle;
    const cvy_query_record *present = cvy_map_find(&self->catalog->by_handle, handle);
    if (present) {
        return have_same_terms(present, loaded)
                   ? CVY_OK
                   : cvy_fail(&self->store->context, CVY_ERROR_FORMAT,
                              "cannot load a world whose query %016llx has other terms than this world's",
                              (unsigned long long)handle);
    }
    size_t count = cvy_query_written_terms(loaded);
    if (!CVY_RESERVE(&self->store->context.allocator, &self->terms, count) ||
        !CVY_RESERVE(&self->store->context.allocator, &self->added_queries, self->added_queries.count + 1)) {
        return installation_fails_memory(self);
    }
    for (size_t i = 0; i < count; i++) {
        const cvy_term_record *term = &loaded->terms.items[i];
        self->terms.items[i] =
            (cvy_term){&counterpart_in(self->store, term->component)->type, term->access, term->flags, 0};
    }
    cvy_result result = cvy_catalog_add(self->catalog, &(cvy_terms){self->terms.items, count}, &handle);
    if (!result) {
        self->added_queries.items[self->added_queries.count++] =
            cvy_map_find(&self->catalog->by_handle, handle);
    }
    return result;
}

static cvy_result provide_table(installation *self, const cvy_table *loaded)
{
    cvy_store *store = self->store;
    store->workspace.components.count = 0;
    for (size_t i = 0; i < loaded->column_count; i++) {
        const cvy_column *column = &loaded->columns[i];
        if (cvy_column_is_component(column) &&
            !CVY_PUSH(&store->context.allocator, &store->workspace.components,
                      counterpart_in(store, column->component))) {
            return installation_fails_memory(self);
        }
    }
    self->homes.items[loaded->id] = cvy_table_of_list(store);
    return self->homes.items[loaded->id] ? CVY_OK : store->context.failures.reporter.code;
}

/* Tables come last, so that no query has seen one that is taken away again. */
static cvy_result provide_everything(installation *self)
{
    const cvy_allocator *allocator = &self->store->context.allocator;
    if (!cvy_map_sort(allocator, &self->store->tables.by_signature, &self->tables) ||
        !CVY_RESERVE(allocator, &self->homes, self->loaded->tables.count)) {
        return installation_fails_memory(self);
    }
    cvy_result result = provide_types(self);
    if (!result && !cvy_map_sort(allocator, &self->store->types.by_key, &self->components)) {
        return installation_fails_memory(self);
    }
    const cvy_map *queries = &self->decoder->catalog.by_handle;
    for (size_t i = 0; i < queries->capacity && !result; i++) {
        result = queries->slots[i].value ? provide_query(self, queries->slots[i].value) : CVY_OK;
    }
    self->homes.items[0] = cvy_nowhere(self->store);
    for (size_t id = 1; id < self->loaded->tables.count && !result; id++) {
        result = provide_table(self, self->loaded->tables.items[id]);
    }
    return result;
}

static void withdraw_everything(installation *self)
{
    cvy_store *store = self->store;
    for (size_t i = 0; i < self->added_queries.count; i++) {
        cvy_catalog_remove(self->catalog, self->added_queries.items[i]);
    }
    while (store->tables.count > self->table_count) {
        cvy_tables_remove_last(store);
    }
    while (store->types.count > self->component_count) {
        cvy_registry_remove_last(&store->types);
    }
}

/* The two have the same components, and so the same columns. */
static void take_table_memory(cvy_store *store, cvy_table *home, cvy_table *loaded)
{
    for (size_t i = 0; i < home->stored; i++) {
        EXCHANGE(char *, home->columns[i].data, loaded->columns[i].data);
        EXCHANGE(uint32_t, home->columns[i].capacity, loaded->columns[i].capacity);
    }
    EXCHANGE(char *, home->packed, loaded->packed);
    EXCHANGE(uint32_t, home->capacity, loaded->capacity);
    EXCHANGE(cvy_stamp *, home->stamps, loaded->stamps);
    EXCHANGE(uint32_t, home->stamp_chunks, loaded->stamp_chunks);
    cvy_column_lists_follow(store, home);
    cvy_table_set_count(store, home, loaded->count);
    loaded->count = 0;
}

static void replace_entities(const installation *self)
{
    cvy_store *store = self->store;
    for (size_t i = 0; i < self->tables.count; i++) {
        cvy_table *table = self->tables.items[i].value;
        cvy_rows_drop(store, table, 0, table->count, NULL);
        cvy_table_set_count(store, table, 0);
        /* Its versions may lie in the loaded world's future. */
        cvy_table_free_columns(store, table);
    }
    for (size_t id = 1; id < self->loaded->tables.count; id++) {
        take_table_memory(store, self->homes.items[id], self->loaded->tables.items[id]);
    }
    EXCHANGE(cvy_index, store->index, self->loaded->index);
    for (size_t slot = 0; slot < store->index.records.count; slot++) {
        cvy_record *record = &store->index.records.items[slot];
        record->table = self->homes.items[record->table]->id;
    }
    for (size_t i = 0; i < store->index.epochs.count; i++) {
        cvy_epoch_set(&store->index.epochs.items[i].records, store->epoch);
        cvy_epoch_set(&store->index.epochs.items[i].free, store->epoch);
    }
    store->context.version = self->loaded->context.version;
    store->tables.links_revision = ++store->tables.revision;
    cvy_journal_replaced(store);
}

static void replace_shared_data(cvy_store *store, cvy_component *component, cvy_component *loaded)
{
    if (loaded->resource || !component->resource_is_bound) {
        cvy_resource_rebind(store, component, NULL);
        EXCHANGE(void *, component->resource, loaded->resource);
    }
    cvy_events_free_items(store, component);
    cvy_events events = loaded->events;
    memcpy(&events.cursors, &component->events.cursors, sizeof events.cursors);
    component->events = events;
    loaded->events = (cvy_events){0};

    cvy_collection_release(&component->collection, &store->context.allocator);
    EXCHANGE(cvy_collection, component->collection, loaded->collection);
    component->resolved_items = loaded->resolved_items;
    if (loaded->is_channel) {
        cvy_component_make_channel(&store->types, component);
    }
}

static void replace_queries(const installation *self)
{
    const cvy_map *queries = &self->catalog->by_handle;
    for (size_t i = 0; i < queries->capacity; i++) {
        cvy_query_record *query = queries->slots[i].value;
        if (query) {
            const cvy_query_record *loaded = cvy_map_find(&self->decoder->catalog.by_handle, query->handle);
            query->last_version = loaded ? loaded->last_version : 0;
        }
    }
    EXCHANGE(cvy_map, self->catalog->serials, self->decoder->catalog.serials);
}

static void replace_everything(const installation *self)
{
    replace_entities(self);
    for (size_t i = 0; i < self->components.count; i++) {
        cvy_component *component = self->components.items[i].value;
        cvy_component *loaded = counterpart_in(self->loaded, component);
        replace_shared_data(self->store, component, loaded ? loaded : &(cvy_component){0});
    }
    cvy_blobs_release(self->store);
    EXCHANGE(cvy_map, self->store->blobs, self->loaded->blobs);
    replace_queries(self);
}

cvy_result cvy_install_decoded(cvy_catalog *catalog, cvy_decoder *decoder)
{
    cvy_store *store = catalog->store;
    installation self = {.store = store,
                         .loaded = &decoder->store,
                         .catalog = catalog,
                         .decoder = decoder,
                         .component_count = store->types.count,
                         .table_count = store->tables.count};
    cvy_result result = provide_everything(&self);
    if (result) {
        withdraw_everything(&self);
    } else {
        replace_everything(&self);
    }
    CVY_FREE(&store->context.allocator, &self.added_queries);
    CVY_FREE(&store->context.allocator, &self.terms);
    CVY_FREE(&store->context.allocator, &self.homes);
    CVY_FREE(&store->context.allocator, &self.tables);
    CVY_FREE(&store->context.allocator, &self.components);
    return result;
}
