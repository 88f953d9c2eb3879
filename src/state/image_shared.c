/* The part of an image that belongs to no entity. Resources, events and collected lists have no epochs, and
 * are copied whole. Blobs never change, so an image only holds on to them. */
#include "state/image.h"

#include "features/resources.h"

enum {
    TRANSFERS_PER_COMPONENT = 5 /* resource, events, and a list's items, keys and starts */
};

static bool holds_by_value(const cvy_component *component)
{
    return component->resource && !component->resource_is_bound;
}

static cvy_result plan_resource(const cvy_mirror *mirror, cvy_component_image *kept, const cvy_component *to,
                                const cvy_component *from)
{
    const cvy_type *type = &kept->live->type;
    if (!holds_by_value(from)) {
        return CVY_OK;
    }
    bool held = holds_by_value(to);
    if (!held) {
        kept->fresh_resource = cvy_allocate(&mirror->store->context.allocator, type->size, type->alignment);
        if (!kept->fresh_resource) {
            return cvy_fail(&mirror->store->context, CVY_ERROR_MEMORY,
                            "out of memory while copying resource %s", type->name);
        }
    }
    return cvy_transfers_add(mirror->store, mirror->transfers,
                             (cvy_transfer){.to = held ? to->resource : kept->fresh_resource,
                                            .from = from->resource,
                                            .size = type->size,
                                            .count = 1,
                                            .held = held,
                                            .owner = kept->live->owns ? kept->live : NULL});
}

static void point_list(cvy_collection *collection)
{
    collection->list.items = collection->items;
    cvy_collection_point(collection);
}

static bool reserve_list(const cvy_allocator *allocator, const cvy_type *type, cvy_collection *to,
                         const cvy_collection *from)
{
    if (from->list.count * type->size > to->items_size) {
        char *items = cvy_reallocate(allocator, to->items, to->items_size, from->items_size,
                                     to->list.count * type->size, from->items_alignment);
        if (!items) {
            return false;
        }
        to->items = items;
        to->items_size = from->items_size;
        to->items_alignment = from->items_alignment;
    }
    bool reserved = CVY_RESERVE(allocator, &to->keys, from->keys.count) &&
                    CVY_RESERVE(allocator, &to->starts, from->starts.count);
    point_list(to);
    return reserved;
}

static cvy_result plan_channel(const cvy_mirror *mirror, cvy_component *to, const cvy_component *from)
{
    cvy_store *store = mirror->store;
    const cvy_collection *list = &from->collection;
    size_t size = to->type.size;
    if (!cvy_events_reserve(store, to, from->events.count - CVY_MIN(from->events.count, to->events.count)) ||
        !reserve_list(&store->context.allocator, &to->type, &to->collection, list)) {
        return cvy_fail(&store->context, CVY_ERROR_MEMORY,
                        "out of memory while copying the events or list of %s", to->type.name);
    }
    const cvy_transfer arrays[TRANSFERS_PER_COMPONENT - 1] = {
        {.to = to->events.items, .from = from->events.items, .size = size, .count = from->events.count},
        {.to = to->collection.items, .from = list->items, .size = size, .count = list->list.count},
        {.to = (char *)to->collection.keys.items,
         .from = (const char *)list->keys.items,
         .size = sizeof(uint64_t),
         .count = list->keys.count},
        {.to = (char *)to->collection.starts.items,
         .from = (const char *)list->starts.items,
         .size = sizeof(uint32_t),
         .count = list->starts.count},
    };
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < CVY_LENGTH(arrays) && !result; i++) {
        result = cvy_transfers_add(store, mirror->transfers, arrays[i]);
    }
    return result;
}

static void commit_channel(cvy_component *to, const cvy_component *from)
{
    cvy_events events = from->events;
    events.items = to->events.items;
    events.capacity = to->events.capacity;
    events.cursors = to->events.cursors;
    to->events = events;
    to->resolved_items = from->resolved_items;
    to->collection.list = from->collection.list;
    to->collection.keys.count = from->collection.keys.count;
    to->collection.starts.count = from->collection.starts.count;
    point_list(&to->collection);
}

static cvy_result plan_component(const cvy_mirror *mirror, cvy_component_image *kept)
{
    cvy_store *store = mirror->store;
    if (!kept->copy) {
        if (!holds_by_value(kept->live) && !kept->live->is_channel) {
            return CVY_OK;
        }
        kept->copy = CVY_NEW(&store->context.allocator, cvy_component);
        if (!kept->copy) {
            return cvy_fail_memory(&store->context, "adding a type to a snapshot");
        }
    }
    kept->copy->type = kept->live->type; /* a reloaded plugin may have brought new hooks */
    cvy_component *to = mirror->restoring ? kept->live : kept->copy;
    const cvy_component *from = mirror->restoring ? kept->copy : kept->live;
    cvy_result result = cvy_transfers_expect(store, mirror->transfers, TRANSFERS_PER_COMPONENT);
    result = result ? result : plan_resource(mirror, kept, to, from);
    return result || !kept->live->is_channel ? result : plan_channel(mirror, to, from);
}

static void commit_component(const cvy_mirror *mirror, cvy_component_image *kept)
{
    cvy_component *to = mirror->restoring ? kept->live : kept->copy;
    const cvy_component *from = mirror->restoring ? kept->copy : kept->live;
    if (kept->fresh_resource) {
        to->resource = kept->fresh_resource;
        to->resource_is_bound = false;
        kept->fresh_resource = NULL;
    } else if (holds_by_value(to) && !holds_by_value(from)) {
        cvy_resource_rebind(mirror->store, to, NULL);
    }
    if (kept->live->is_channel) {
        commit_channel(to, from);
    }
}

static void let_go_of_blobs(cvy_store *store, cvy_image *image)
{
    for (size_t i = 0; i < image->blobs.count; i++) {
        image->blobs.items[i].blob->holds--;
        cvy_blobs_collect(store, image->blobs.items[i].blob);
    }
    image->blobs.count = 0;
}

static void hold_blobs(cvy_store *store, cvy_image *image)
{
    let_go_of_blobs(store, image);
    for (size_t i = 0; i < store->blobs.capacity; i++) {
        cvy_blob_record *blob = store->blobs.slots[i].value;
        if (blob) {
            blob->holds++;
            image->blobs.items[image->blobs.count++] = (cvy_held_blob){blob, blob->references};
        }
    }
}

static void restore_blobs(cvy_store *store, const cvy_image *image)
{
    cvy_map *blobs = &store->blobs;
    for (size_t i = 0; i < blobs->capacity; i++) {
        if (blobs->slots[i].value) {
            ((cvy_blob_record *)blobs->slots[i].value)->references = 0;
        }
    }
    for (size_t i = 0; i < image->blobs.count; i++) {
        image->blobs.items[i].blob->references = image->blobs.items[i].references;
    }
    /* Removing one may pull a later one into its slot. */
    for (size_t i = 0; i < blobs->capacity; i++) {
        while (blobs->slots[i].value && !((cvy_blob_record *)blobs->slots[i].value)->references) {
            cvy_blobs_collect(store, blobs->slots[i].value);
        }
    }
    for (size_t i = 0; i < image->blobs.count; i++) {
        cvy_blob_record *blob = image->blobs.items[i].blob;
        if (!cvy_map_find(blobs, blob->handle)) {
            cvy_map_insert(blobs, blob->handle, blob);
        }
    }
}

static bool component_image_precedes(const void *a, const void *b)
{
    return ((const cvy_component_image *)a)->live->type.key <
           ((const cvy_component_image *)b)->live->type.key;
}

cvy_result cvy_mirror_plan_shared(const cvy_mirror *mirror)
{
    cvy_store *store = mirror->store;
    cvy_image *image = mirror->image;
    const cvy_allocator *allocator = &store->context.allocator;
    size_t missing_blobs = image->blobs.count - CVY_MIN(image->blobs.count, store->blobs.count);
    if (!CVY_RESERVE(allocator, &image->components, store->types.count) ||
        !(mirror->restoring ? !missing_blobs || cvy_map_reserve(allocator, &store->blobs, missing_blobs)
                            : CVY_RESERVE(allocator, &image->blobs, store->blobs.count))) {
        return cvy_fail_memory(&store->context, "listing the types and blobs of a snapshot");
    }
    if (image->components.count < store->types.count) {
        for (size_t id = image->components.count; id < store->types.count; id++) {
            image->components.items[image->components.count++] =
                (cvy_component_image){.live = store->types.items[id]};
        }
        cvy_sort(image->components.items, image->components.count, sizeof(cvy_component_image),
                 component_image_precedes);
    }
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < image->components.count && !result; i++) {
        result = plan_component(mirror, &image->components.items[i]);
    }
    return result;
}

void cvy_mirror_commit_shared(const cvy_mirror *mirror)
{
    cvy_image *image = mirror->image;
    for (size_t i = 0; i < image->components.count; i++) {
        if (image->components.items[i].copy) {
            commit_component(mirror, &image->components.items[i]);
        }
    }
    if (mirror->restoring) {
        restore_blobs(mirror->store, image);
    } else {
        hold_blobs(mirror->store, image);
    }
}

void cvy_mirror_cancel_shared(const cvy_mirror *mirror)
{
    for (size_t i = 0; i < mirror->image->components.count; i++) {
        cvy_component_image *kept = &mirror->image->components.items[i];
        cvy_release(&mirror->store->context.allocator, kept->fresh_resource, kept->live->type.size,
                    kept->live->type.alignment);
        kept->fresh_resource = NULL;
    }
}

void cvy_image_release_shared(cvy_store *store, cvy_image *image)
{
    for (size_t i = 0; i < image->components.count; i++) {
        cvy_component *copy = image->components.items[i].copy;
        if (copy) {
            copy->type = image->components.items[i].live->type;
            copy->type.name = NULL; /* it stays the live one's */
            cvy_component_release(&store->context, copy);
        }
    }
    let_go_of_blobs(store, image);
    CVY_FREE(&store->context.allocator, &image->components);
    CVY_FREE(&store->context.allocator, &image->blobs);
}
