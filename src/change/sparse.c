/* Keeps a store's sparse sets, and changes them. */
#include "change/sparse.h"

static void follow_lives(cvy_subscriber *subscriber, const cvy_journal_entry *entries, size_t count)
{
    cvy_sparse_keeper *keeper = CVY_CONTAINER(subscriber, cvy_sparse_keeper, subscriber);
    cvy_store *store = keeper->store;
    for (const cvy_journal_entry *entry = entries; entry < entries + count; entry++) {
        const bool ends = store->tables.items[entry->to]->traits & CVY_TABLE_GONE;
        if (keeper->births.floor && (ends || !entry->from)) {
            cvy_id_epochs_stamp(&keeper->births, (uint32_t)entry->entity, store->epoch);
        }
        for (size_t i = 0; ends && i < store->sparse_sets.count; i++) {
            cvy_sparse_set *set = store->sparse_sets.items[i];
            const size_t place = set->count ? cvy_sparse_place(set, entry->entity) : CVY_NO_PLACE;
            if (place != CVY_NO_PLACE) {
                cvy_sparse_remove(store, set, place, store->tables.items[entry->from], true);
            }
        }
    }
}

bool cvy_sparse_expect_sets(cvy_store *store, size_t extra)
{
    const cvy_allocator *allocator = &store->context.allocator;
    if (!store->sparse_keeper) {
        cvy_sparse_keeper *keeper = store->sparse_keeper = CVY_NEW(allocator, cvy_sparse_keeper);
        if (!keeper) {
            return false;
        }
        *keeper = (cvy_sparse_keeper){{.traits = CVY_TABLE_GONE, .moved = follow_lives}, .store = store};
        cvy_journal_subscribe(store, &keeper->subscriber);
    }
    return CVY_RESERVE(allocator, &store->sparse_sets, store->sparse_sets.count + extra);
}

void cvy_sparse_adopt_set(cvy_store *store, cvy_sparse_set *set, cvy_component *component)
{
    cvy_sparse_set **sets = store->sparse_sets.items;
    size_t at = store->sparse_sets.count++;
    for (; at && sets[at - 1]->component->type.key > component->type.key; at--) {
        sets[at] = sets[at - 1];
    }
    sets[at] = component->set = set;
    set->component = component;
    atomic_init(&set->epoch, store->epoch);
}

const cvy_sparse_set *cvy_sparse_set_of(const cvy_store *store, uint64_t key)
{
    cvy_sparse_set *const *sets = store->sparse_sets.items;
    for (size_t left = store->sparse_sets.count; left > 1; left -= left / 2) {
        sets += sets[left / 2]->component->type.key <= key ? left / 2 : 0;
    }
    return store->sparse_sets.count && (*sets)->component->type.key == key ? *sets : NULL;
}

/* Of the entities that are alive already, it is known only that none has changed its identity since the
 * latest restore or load. */
static bool follow_births(cvy_store *store)
{
    cvy_id_epochs *births = &store->sparse_keeper->births;
    if (!births->floor && !cvy_id_array_start(store, &births->blocks, sizeof(cvy_id_epoch_block))) {
        cvy_id_array_release(store, &births->blocks);
        return false;
    }
    births->floor = births->floor ? births->floor : CVY_MAX(store->replaced_epoch, 1);
    return true;
}

cvy_result cvy_sparse_fail(cvy_store *store, const cvy_component *component)
{
    cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while adding %s", component->type.name);
    return CVY_ERROR_MEMORY;
}

cvy_sparse_set *cvy_sparse_keep(cvy_store *store, cvy_component *component)
{
    if (CVY_LIKELY(component->set)) {
        return component->set;
    }
    const bool has_room =
        cvy_sparse_expect_sets(store, 1) && (!cvy_type_is_local(&component->type) || follow_births(store));
    cvy_sparse_set *set = has_room ? CVY_NEW(&store->context.allocator, cvy_sparse_set) : NULL;
    if (set) {
        cvy_sparse_adopt_set(store, set, component);
    } else {
        cvy_sparse_fail(store, component);
    }
    return set;
}

cvy_result cvy_sparse_expect(cvy_store *store, cvy_sparse_set *set, const cvy_entity *entities, size_t count)
{
    const cvy_index *index = &store->index;
    for (size_t i = 0; i < count; i++) {
        const size_t id = entities                ? (uint32_t)entities[i]
                          : i < index->free.count ? index->free.items[index->free.count - 1 - i]
                                                  : index->records.count + i - index->free.count;
        if (!cvy_pages_keep(&store->context.allocator, &set->places, id, sizeof(uint32_t))) {
            return cvy_sparse_fail(store, set->component);
        }
    }
    return CVY_OK;
}

/* Makes room for `count` more values, and keeps `data` pointing at its bytes if they lie in the set. */
static bool reserve_staging(cvy_store *store, cvy_sparse_set *set, size_t count, const void **data)
{
    const size_t offset = (uintptr_t)*data - (uintptr_t)set->values;
    const bool is_own = offset < set->count * set->component->type.size;
    const bool has_room =
        cvy_sparse_reserve(&store->context.allocator, set, set->count + set->staged + count);
    *data = is_own ? set->values + offset : *data;
    return has_room;
}

/* Buffers that were given the inline items of a value in the set follow those, now that the set has moved. */
static void follow_moved_items(const cvy_sparse_set *set, uintptr_t old_values, char *buffers, size_t count)
{
    const cvy_type *type = &set->component->type;
    for (size_t i = 0; i < count; i++) {
        cvy_buffer *buffer = (void *)(buffers + i * type->size);
        const size_t offset = (uintptr_t)cvy_buffer_items(type, buffer) - old_values;
        if (buffer->spilled && offset < set->count * type->size) {
            cvy_buffer_point(type, buffer, set->values + offset, buffer->spilled);
        }
    }
}

cvy_result cvy_sparse_stage(cvy_store *store, cvy_sparse_set *set, const void *data, size_t count,
                            bool is_array)
{
    const cvy_type *type = &set->component->type;
    const uintptr_t old_values = (uintptr_t)set->values;
    if (!reserve_staging(store, set, count, &data)) {
        return cvy_sparse_fail(store, set->component);
    }
    void *values = cvy_sparse_value(set, set->count + set->staged);
    if (values && data && is_array) {
        memcpy(values, data, count * type->size);
    } else if (values) {
        cvy_bytes_repeat(values, data, type->size, count);
    }
    if (type->item_size && old_values != (uintptr_t)set->values) {
        follow_moved_items(set, old_values, values, count);
    }
    if (type->item_size && !cvy_values_separate(&store->context, type, values, count, NULL, 0)) {
        return cvy_sparse_fail(store, set->component);
    }
    set->staged += count;
    return CVY_OK;
}

void cvy_sparse_unstage(cvy_store *store)
{
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        cvy_sparse_set *set = store->sparse_sets.items[i];
        if (set->staged && set->component->type.item_size) {
            cvy_values_drop(&store->context, &set->component->type, cvy_sparse_value(set, set->count),
                            set->staged);
        }
        set->staged = 0;
    }
}

static cvy_result add_to_set(cvy_store *store, cvy_entity entity, const cvy_table *table,
                             const cvy_change *change)
{
    cvy_sparse_set *set = cvy_sparse_keep(store, change->component);
    const void *data = change->kind == CVY_CHANGE_ADD ? change->component->initial : change->data;
    if (!set || cvy_sparse_expect(store, set, &entity, 1)) {
        return CVY_ERROR_MEMORY;
    }
    const bool appends = change->kind == CVY_CHANGE_APPEND;
    if (appends && !reserve_staging(store, set, 1, &data)) {
        return cvy_sparse_fail(store, set->component);
    }
    cvy_result result = cvy_sparse_stage(store, set, appends ? NULL : data, 1, false);
    if (!result && appends) {
        result = cvy_buffer_extend(&store->context, &set->component->type, cvy_sparse_value(set, set->count),
                                   data, change->count);
    }
    result ? cvy_sparse_unstage(store) : cvy_sparse_commit(store, set, entity, table);
    return result;
}

cvy_result cvy_sparse_change(cvy_store *store, cvy_entity entity, const cvy_table *table,
                             const cvy_change *change)
{
    const cvy_component *component = change->component;
    const size_t place = cvy_sparse_place_of_living(component->set, entity);
    if (place == CVY_NO_PLACE) {
        return cvy_change_gives(change->kind) ? add_to_set(store, entity, table, change) : CVY_OK;
    }
    if (change->kind == CVY_CHANGE_REMOVE) {
        cvy_sparse_remove(store, component->set, place, table, true);
        return CVY_OK;
    }
    void *value = cvy_sparse_value(component->set, place);
    if (!value || change->kind == CVY_CHANGE_ADD) {
        return CVY_OK;
    }
    const cvy_result result =
        change->kind == CVY_CHANGE_APPEND
            ? cvy_buffer_add(&store->context, &component->type, value, change->data, change->count)
            : cvy_value_overwrite(&store->context, component, value, change->data);
    if (!result) {
        cvy_value_edit(store, entity, component);
    }
    return result;
}

/* Adds and removes may come in any order, so both take one path with no branch. A removal moves the last
 * holder to the freed place, and an add moves its own entity onto itself. */
void cvy_sparse_change_tags(cvy_sparse_set *set, const cvy_tag_change *changes, size_t count,
                            uint64_t version)
{
    CVY_ASSERT(count <= set->capacity - set->count);
    char *const *pages = set->places.items;
    cvy_entity *entities = set->entities;
    uint64_t *versions = set->versions;
    size_t holders = set->count;
    for (const cvy_tag_change *change = changes; change < changes + count; change++) {
        uint32_t *slot = change->slot;
        const size_t held = *slot;
        const size_t removes = change->removes;
        if (CVY_UNLIKELY((held != 0) != removes)) {
            continue;
        }
        entities[holders] = change->entity;
        versions[holders] = version;
        const size_t place = held + ((holders + 1) & (removes - 1)) - 1;
        const cvy_entity moved = entities[holders - removes];
        versions[place] = versions[holders - removes];
        entities[place] = moved;
        ((uint32_t *)(void *)pages[(uint32_t)moved / CVY_PAGE_ITEMS])[moved % CVY_PAGE_ITEMS] =
            (uint32_t)place + 1;
        *slot = (uint32_t)((holders + 1) & (removes - 1));
        holders += 1 - 2 * removes;
    }
    set->count = holders;
}

void *cvy_value_edit(cvy_store *store, cvy_entity entity, const cvy_component *component)
{
    void *value = cvy_held_find(store, entity, component).value;
    if (value && cvy_type_is_sparse(&component->type)) {
        cvy_sparse_stamp(component->set, cvy_sparse_place(component->set, entity), store->context.version,
                         store->epoch);
        cvy_journal_tell(component, CVY_NEWS_WRITTEN, entity, cvy_table_of_entity(store, entity), NULL);
    } else if (value) {
        cvy_cell_stamp(store, cvy_cell_find(store, entity, component->type.key));
    }
    return value;
}

void cvy_sparse_release(cvy_store *store)
{
    const cvy_allocator *allocator = &store->context.allocator;
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        cvy_sparse_empty(&store->context, store->sparse_sets.items[i]);
        CVY_DELETE(allocator, cvy_sparse_set, store->sparse_sets.items[i]);
    }
    CVY_FREE(allocator, &store->sparse_sets);
    if (store->sparse_keeper) {
        cvy_journal_unsubscribe(store, &store->sparse_keeper->subscriber);
        cvy_id_array_release(store, &store->sparse_keeper->births.blocks);
        CVY_DELETE(allocator, cvy_sparse_keeper, store->sparse_keeper);
    }
}
