/* The life of a store. */
#include "storage/store.h"

#include "storage/blobs.h"
#include "storage/values.h"

#include <string.h>

cvy_result cvy_store_init(cvy_store *store)
{
    store->version = 1;
    store->stamp = 1;
    store->shape = 1;
    cvy_result result = cvy_tables_init(store);
    const struct {
        const cvy_type *type;
        cvy_component **component;
    } built_in[] = {
        {CVY_TYPE(cvy_prefab), &store->prefab},
        {CVY_TYPE(cvy_disabled), &store->disabled},
        {CVY_TYPE(cvy_destroyed), &store->destroyed},
        {CVY_TYPE(cvy_links), &store->links},
    };
    for (size_t i = 0; i < CVY_LENGTH(built_in) && !result; i++) {
        result = cvy_component_register(store, built_in[i].type, built_in[i].component);
    }
    return result;
}

static void release_working_memory(cvy_store *store)
{
    CVY_FREE(&store->allocator, &store->component_list);
    CVY_FREE(&store->allocator, &store->entity_list);
    CVY_FREE(&store->allocator, &store->value_list);
    CVY_FREE(&store->allocator, &store->staging);
    CVY_FREE(&store->allocator, &store->claims);
}

static bool component_precedes(const void *a, const void *b)
{
    return (*(cvy_component *const *)a)->type.key < (*(cvy_component *const *)b)->type.key;
}

void cvy_store_release(cvy_store *store)
{
    /* Destroy hooks show the order, and ids depend on history. */
    cvy_sort(store->tables.items, store->tables.count, sizeof(cvy_table *), cvy_table_precedes);
    cvy_sort(store->components.items, store->components.count, sizeof(cvy_component *), component_precedes);
    for (size_t i = 0; i < store->tables.count; i++) {
        cvy_table *table = store->tables.items[i];
        cvy_rows_drop(store, table, 0, table->count, NULL);
        cvy_table_release(store, table);
    }
    for (size_t i = 0; i < store->components.count; i++) {
        cvy_component_release(store, store->components.items[i]);
    }
    CVY_FREE(&store->allocator, &store->tables);
    CVY_FREE(&store->allocator, &store->components);
    cvy_map_release(&store->allocator, &store->tables_by_signature);
    cvy_map_release(&store->allocator, &store->components_by_key);
    cvy_blobs_release(store);
    cvy_index_release(&store->allocator, &store->index);
    release_working_memory(store);
}

void cvy_store_trim(cvy_store *store)
{
    for (size_t i = 0; i < store->tables.count; i++) {
        cvy_table_trim(store, store->tables.items[i]);
    }
    for (cvy_component *component = store->channels; component; component = component->next_channel) {
        if (!component->events.count) {
            cvy_events_free_items(store, component);
        }
        if (!component->collection.list.count) {
            cvy_collection_release(&component->collection, &store->allocator);
        }
    }
    release_working_memory(store);
}

bool cvy_store_reserve_claims(cvy_store *store)
{
    size_t needed = store->index.records.count;
    if (needed > store->claims.count) {
        if (!CVY_RESERVE(&store->allocator, &store->claims, needed)) {
            return false;
        }
        memset((void *)(store->claims.items + store->claims.count), 0,
               (needed - store->claims.count) * sizeof *store->claims.items);
        store->claims.count = needed;
    }
    return true;
}

cvy_result cvy_fail_entity(cvy_store *store, cvy_entity entity, const char *action, const char *type_name)
{
    const char *name = type_name ? type_name : "";
    const char *joint = type_name ? " on" : "";
    const char *space = type_name ? " " : "";
    if (cvy_entity_is_pending(entity)) {
        return cvy_fail(store, CVY_ERROR_STALE,
                        "cannot %s%s%s%s a pending entity: only commands take one, until its sync point",
                        action, space, name, joint);
    }
    if (!entity) {
        return cvy_fail(store, CVY_ERROR_DEAD, "cannot %s%s%s%s the null entity", action, space, name, joint);
    }
    return cvy_fail(store, CVY_ERROR_DEAD, "cannot %s%s%s%s " CVY_ENTITY_FORMAT ", which %s", action, space,
                    name, joint, CVY_ENTITY_PARTS(entity),
                    cvy_index_find(&store->index, entity) ? "was destroyed and awaits cleanup" : "is dead");
}
