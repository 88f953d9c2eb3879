/* Makes stand-ins, and destroys those that nothing refers to.
 *
 * Finding the latter means reading every entity field of the world. So a search waits until the stand-ins
 * that have come since the last one are a fair share of that work. It reads only what hashes and saves have,
 * and so happens at the same time, with the same result, in every replay. */
#include "parcels/wire.h"

#include "change/links.h"
#include "change/sparse.h"
#include "features/events.h"
#include "features/lists.h"
#include "features/resources.h"

enum {
    VALUES_PER_STAND_IN = 8 /* that a search may read for each new stand-in */
};

static cvy_table *table_of_stand_ins(cvy_store *store, const cvy_codec *codec, const cvy_table *from)
{
    if (!CVY_RESERVE(&store->context.allocator, &store->workspace.components,
                     from->column_count + (size_t)3)) {
        cvy_fail_memory(&store->context, "making a stand-in");
        return NULL;
    }
    cvy_component **list = store->workspace.components.items;
    size_t count = 0;
    for (const cvy_column *column = from->columns + 1; column < from->columns + from->column_count;
         column++) {
        cvy_component *component = column->component;
        const bool awaits_cleanup = (component->type.kind & CVY_CLEANUP) && codec && !codec->is_open &&
                                    !cvy_codec_lists(codec, component);
        if (cvy_column_is_component(column) && (awaits_cleanup || component == store->types.links)) {
            list[count++] = component;
        }
    }
    list[count++] = cvy_component_find(&store->types, store->ids.key);
    list[count++] = cvy_component_find(&store->types, cvy_key_of(CVY_TYPE(cvy_stand_in)));
    list[count++] = store->types.disabled;
    store->workspace.components.count = count;
    return cvy_table_of_list(store);
}

cvy_table *cvy_stand_in_table(cvy_codec *codec, const cvy_table *from)
{
    return table_of_stand_ins(codec->store, codec, from);
}

/* Takes from an entity what no move between tables does: its parent and its sparse values. */
static void strip_for_stand_in(cvy_store *store, cvy_entity entity, const cvy_table *from)
{
    if (from->traits & CVY_TABLE_LINKS) {
        store->uniform_trees.count = 0; /* its children do not inherit cvy_disabled */
        cvy_tree_detach(store, entity);
    }
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        cvy_sparse_set *set = store->sparse_sets.items[i];
        const size_t place = cvy_sparse_place_of_living(set, entity);
        if (place != CVY_NO_PLACE) {
            cvy_sparse_remove(store, set, place, from, true);
        }
    }
}

void cvy_stand_in_become(cvy_store *store, cvy_entity entity, cvy_table *to)
{
    const cvy_table *from = cvy_table_of_entity(store, entity);
    strip_for_stand_in(store, entity, from);
    if (to != from) {
        cvy_change_move(store, entity, to);
    }
}

/* How many of the entities, from the first on, are in its table. */
static size_t count_table_mates(const cvy_store *store, const cvy_entity *entities, size_t count)
{
    const uint32_t table = cvy_record_of(&store->index, entities[0])->table;
    size_t mates = 1;
    while (mates < count && cvy_record_of(&store->index, entities[mates])->table == table) {
        mates++;
    }
    return mates;
}

/* A query's matches are whole tables, which move at once. */
static void retire_table_mates(cvy_store *store, const cvy_entity *entities, size_t count, cvy_table *from,
                               cvy_table *to)
{
    const bool is_whole = from != to && count == from->count &&
                          memcmp(entities, cvy_table_entities(from), count * sizeof *entities) == 0;
    for (size_t i = 0; i < count; i++) {
        if (is_whole) {
            strip_for_stand_in(store, entities[i], from);
        } else {
            cvy_stand_in_become(store, entities[i], to);
        }
    }
    if (is_whole) {
        cvy_rows_drop(store, from, 0, count, to);
        cvy_commit_table(store, from, to);
    }
}

cvy_result cvy_codec_retire(cvy_codec *codec, const cvy_entity *entities, size_t count)
{
    cvy_store *store = codec->store;
    store->tables.reservation++;
    /* The first pass reserves, and the second finds the same tables and cannot fail. */
    for (int commits = 0; commits < 2; commits++) {
        for (size_t at = 0, mates = 0; at < count; at += mates) {
            cvy_table *from = cvy_table_of_entity(store, entities[at]);
            CVY_ASSUME(from);
            CVY_ASSERT(from->traits & CVY_TABLE_IDS);
            mates = count_table_mates(store, entities + at, count - at);
            cvy_table *to = cvy_stand_in_table(codec, from);
            if (!to || (!commits && cvy_table_expect(store, to, mates))) {
                return CVY_ERROR_MEMORY;
            }
            if (commits) {
                retire_table_mates(store, entities + at, mates, from, to);
            }
        }
    }
    return CVY_OK;
}

cvy_result cvy_stand_in_keep(cvy_store *store, uint64_t id, cvy_entity *out)
{
    cvy_result result = cvy_ids_expect(store, 1);
    *out = result ? 0 : cvy_ids_find(store, id);
    if (result || *out) {
        return result;
    }
    cvy_table *table = table_of_stand_ins(store, NULL, cvy_nowhere(store));
    result = table ? cvy_table_reserve(store, table, table->count + (size_t)1) : CVY_ERROR_MEMORY;
    result = result ? result : cvy_index_reserve(store, 1);
    if (!result) {
        *out = cvy_table_entities(table)[table->count] = cvy_index_take(&store->index);
        memcpy(cvy_column_at(&table->columns[1], table->count), &id, sizeof id); /* its only value */
        cvy_ids_commit_spawns(store, table, 1);
    }
    return result;
}

typedef struct stand_in_search {
    cvy_store *store;
    const cvy_component *stand_in;
    bool marks; /* otherwise it only counts the values */
    size_t values;
} stand_in_search;

static cvy_entity mark_stand_in(void *argument, cvy_entity entity)
{
    const stand_in_search *self = argument;
    const cvy_table *table = cvy_table_of_entity(self->store, entity);
    if (table && cvy_table_has(table, self->stand_in)) {
        cvy_mark_set(self->store, entity, 1);
    }
    return entity;
}

static void search_values(stand_in_search *self, const cvy_component *component, const void *values,
                          size_t count)
{
    if (component->has_entities && !(component->type.kind & (CVY_LOCAL | CVY_TRANSIENT)) &&
        component != self->store->types.links && count) {
        self->values += count;
        if (self->marks) {
            cvy_values_map_entities(&component->type, (void *)values, count, mark_stand_in, self);
        }
    }
}

static void search_world(stand_in_search *self)
{
    cvy_store *store = self->store;
    for (size_t i = 0; i < store->tables.active.count; i++) {
        const cvy_table *table = store->tables.active.items[i];
        for (size_t k = 1; (table->traits & CVY_TABLE_ENTITY_FIELDS) && k < table->stored; k++) {
            const cvy_column *column = &table->columns[k];
            search_values(self, column->component, column->data,
                          cvy_column_is_component(column) ? table->count : 0);
        }
    }
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        const cvy_sparse_set *set = store->sparse_sets.items[i];
        search_values(self, set->component, set->values, set->count);
    }
    const cvy_type_records *resources = cvy_state_of(store, &cvy_resources_kind)->data;
    CVY_EACH_RECORD (cvy_resource, resource, resources) {
        search_values(self, resource->component, resource->value, resource->value && !resource->is_bound);
    }
    CVY_EACH_RECORD (cvy_list_record, list, cvy_list_records(store)) {
        search_values(self, list->component, list->items, list->list.count);
    }
    /* How long a log keeps the events that every system has seen depends on the host. */
    CVY_EACH_RECORD (cvy_events, events, cvy_event_logs(store)) {
        uint64_t oldest = cvy_events_end(events);
        for (size_t i = 0; i < events->cursors.count; i++) {
            oldest = CVY_MIN(oldest, *events->cursors.items[i]);
        }
        size_t count = 0;
        const void *items = cvy_events_since(events, oldest, &count);
        search_values(self, events->component, items, count);
    }
}

/* The table of stand-ins that follows another, or the first. Unlike ids, signatures follow from state. */
static cvy_table *next_stand_in_table(const stand_in_search *self, const cvy_table *after)
{
    const cvy_table_ids ids = cvy_tables_with(&self->store->tables, self->stand_in);
    cvy_table *next = NULL;
    for (size_t i = 0; i < ids.count; i++) {
        cvy_table *table = self->store->tables.items[ids.items[i]];
        if (table->count && (!after || table->signature > after->signature) &&
            (!next || table->signature < next->signature)) {
            next = table;
        }
    }
    return next;
}

static size_t count_stand_ins(const stand_in_search *self)
{
    const cvy_table_ids ids = cvy_tables_with(&self->store->tables, self->stand_in);
    size_t count = 0;
    for (size_t i = 0; i < ids.count; i++) {
        count += self->store->tables.items[ids.items[i]]->count;
    }
    return count;
}

/* One whose cleanup components find no memory waits for the next search. */
static void destroy_unmarked(cvy_store *store, cvy_table *table)
{
    bool goes_by_row = table->traits & CVY_TABLE_NEEDS_TEARDOWN;
    for (size_t row = 0; !goes_by_row && row < table->count; row++) {
        goes_by_row = cvy_mark_get(store, cvy_table_entities(table)[row]) != 0;
    }
    if (!goes_by_row) {
        cvy_commit_table(store, table, cvy_nowhere(store));
    }
    for (size_t row = table->count; row-- > 0;) {
        const cvy_entity entity = cvy_table_entities(table)[row];
        const cvy_links *links = table->traits & CVY_TABLE_LINKS ? cvy_links_find(store, entity) : NULL;
        if (!cvy_mark_get(store, entity) && !(links && links->first_child)) {
            cvy_change_entity(store, entity, &(cvy_change){.kind = CVY_CHANGE_DESTROY});
        }
        cvy_mark_set(store, entity, 0);
    }
}

void cvy_stand_ins_sweep(cvy_store *store)
{
    stand_in_search self = {store, cvy_component_find(&store->types, cvy_key_of(CVY_TYPE(cvy_stand_in))),
                            false, 0};
    const size_t count = self.stand_in ? count_stand_ins(&self) : 0;
    uint64_t *kept = &store->ids.state.stand_ins_kept;
    if (count <= *kept) {
        *kept = count;
        return;
    }
    search_world(&self);
    if ((count - *kept) * VALUES_PER_STAND_IN < self.values + *kept || !cvy_store_reserve_marks(store)) {
        return;
    }
    self.marks = true;
    search_world(&self);
    for (cvy_table *table = NULL; (table = next_stand_in_table(&self, table));) {
        destroy_unmarked(store, table);
    }
    *kept = count_stand_ins(&self);
}
