/* The life of a store. */
#include "tables/store.h"

#include "types/values.h"

#include <string.h>

cvy_result cvy_store_init(cvy_store *store)
{
    store->context.version = 1;
    store->context.finder.index = store->context.index = (const cvy_finder_index_ *)(void *)&store->index;
    store->epoch = 1;
    cvy_result result = cvy_tables_init(store);
    return result ? result : cvy_registry_init(&store->types, &store->context);
}

void cvy_spawn_layouts_release(cvy_store *store)
{
    for (size_t i = 0; i < store->spawn_layouts.capacity; i++) {
        cvy_spawn_layout *layout = store->spawn_layouts.buckets[i].value;
        if (layout) {
            cvy_release(&store->context.allocator, layout, cvy_spawn_layout_bytes(layout->count),
                        _Alignof(cvy_spawn_layout));
        }
    }
    cvy_map_release(&store->context.allocator, &store->spawn_layouts);
}

void cvy_ids_forget(cvy_store *store)
{
    CVY_FREE(&store->context.allocator, &store->ids.births);
    cvy_map_release(&store->context.allocator, &store->ids.others);
    store->ids.is_cached = false;
}

void cvy_store_trim(cvy_store *store)
{
    cvy_ids_forget(store);
    cvy_spawn_layouts_release(store);
    cvy_writes_release(store);
    cvy_index_untrack(&store->context.allocator, &store->index);
    CVY_FREE(&store->context.allocator, &store->workspace.components);
    CVY_FREE(&store->context.allocator, &store->workspace.entities);
    CVY_FREE(&store->context.allocator, &store->workspace.values);
    CVY_FREE(&store->context.allocator, &store->workspace.bytes);
    CVY_FREE(&store->context.allocator, &store->workspace.marks);
    CVY_FREE(&store->context.allocator, &store->uniform_trees);
}

void cvy_store_release(cvy_store *store)
{
    CVY_ASSERT(!store->states.count);
    cvy_tables_release(store);
    cvy_column_lists_release(store);
    cvy_registry_release(&store->types);
    cvy_index_release(&store->context.allocator, &store->index);
    cvy_store_trim(store);
}

bool cvy_store_reserve_marks(cvy_store *store)
{
    return CVY_EXTEND(&store->context.allocator, &store->workspace.marks, store->index.records.count);
}

cvy_result cvy_fail_entity(cvy_store *store, cvy_entity entity, const char *action, const char *type_name)
{
    const char *name = type_name ? type_name : "";
    const char *joint = type_name ? " on" : "";
    const char *space = type_name ? " " : "";
    if (cvy_entity_is_pending(entity)) {
        return cvy_fail(&store->context, CVY_ERROR_STALE,
                        "cannot %s%s%s%s a pending entity: only commands take one, until its sync point",
                        action, space, name, joint);
    }
    if (!entity) {
        return cvy_fail(&store->context, CVY_ERROR_DEAD, "cannot %s%s%s%s the null entity", action, space,
                        name, joint);
    }
    return cvy_fail(&store->context, CVY_ERROR_DEAD, "cannot %s%s%s%s " CVY_ENTITY_FORMAT ", which %s",
                    action, space, name, joint, CVY_ENTITY_PARTS(entity),
                    cvy_index_find(&store->index, entity) ? "was destroyed and awaits cleanup" : "is dead");
}
