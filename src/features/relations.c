/* Finds the holders of destroyed targets through each relation's index, and changes them. */
#include "features/relations.h"

#include "change/sparse.h"
#include "features/field_index.h"

static bool relation_precedes(const cvy_field_index *a, const cvy_field_index *b)
{
    const uint64_t left = a->subscriber.component->type.key;
    const uint64_t right = b->subscriber.component->type.key;
    return left != right ? left < right : a->field < b->field;
}

static cvy_result list_relations_of(cvy_store *store, cvy_field_indexes *indexes, cvy_component *component)
{
    const cvy_fields *fields = &component->fields;
    if (!CVY_RESERVE(&store->context.allocator, &indexes->relations,
                     indexes->relations.count + fields->count)) {
        return cvy_fail_memory(&store->context, "listing relations");
    }
    for (size_t i = 0; i < fields->count; i++) {
        if (fields->items[i].reserved && !cvy_field_index_keep(store, component, &fields->items[i])) {
            return CVY_ERROR_MEMORY;
        }
    }
    cvy_field_index **sorted = indexes->relations.items;
    for (size_t i = 0; i < fields->count; i++) {
        cvy_field_index *index =
            fields->items[i].reserved ? cvy_field_index_keep(store, component, &fields->items[i]) : NULL;
        if (index) {
            size_t at = indexes->relations.count++;
            for (; at && relation_precedes(index, sorted[at - 1]); at--) {
                sorted[at] = sorted[at - 1];
            }
            sorted[at] = index;
        }
    }
    return CVY_OK;
}

/* Lists in order the holders of the index's dead targets. False if memory runs out. */
static bool list_doomed(cvy_field_index *index, cvy_entity_list *doomed)
{
    const cvy_allocator *allocator = &index->store->context.allocator;
    cvy_entity_list *targets = &index->dead_targets;
    /* A target is noted again for each holder that it gains while it is dead. */
    cvy_map listed = {0};
    bool ok = true;
    doomed->count = 0;
    for (size_t i = 0; ok && i < targets->count; i++) {
        cvy_holder_list *list = cvy_holder_find(&index->holders, targets->items[i]);
        if (!list || cvy_entity_is_whole(index->store, list->value) || cvy_map_find(&listed, list->value)) {
            continue;
        }
        const bool is_long = list->holders > 64;
        cvy_holder_sort(allocator, &index->holders, list);
        ok = cvy_map_reserve(allocator, &listed, is_long) &&
             CVY_RESERVE(allocator, doomed, doomed->count + list->count);
        if (ok && is_long) {
            cvy_map_insert(&listed, list->value, list);
        }
        for (size_t k = 0; ok && k < list->count; k++) {
            doomed->items[doomed->count++] = cvy_holder_entries(list)[k];
        }
    }
    cvy_map_release(allocator, &listed);
    const size_t count =
        ok ? cvy_entities_sort_unique(allocator, doomed->items, doomed->count, &index->holders.spare)
           : SIZE_MAX;
    doomed->count = count == SIZE_MAX ? 0 : count;
    targets->count = 0;
    return count != SIZE_MAX;
}

/* Clears the elements of the field that name destroyed entities. Returns true if there were any. */
static bool clear_dead_targets(const cvy_store *store, const cvy_field *field, char *item)
{
    bool cleared = false;
    for (size_t i = 0; i < field->count && cvy_field_exists(field, item); i++) {
        const cvy_entity target = cvy_field_read(field, item, i);
        if (target && !cvy_entity_is_whole(store, target)) {
            memset(item + field->offset + i * sizeof target, 0, sizeof target);
            cleared = true;
        }
    }
    return cleared;
}

/* The rule clears the field, or removes a buffer's items. The others keep their order. */
static void edit_holder(cvy_store *store, const cvy_field_index *index, cvy_entity holder)
{
    const cvy_type *type = &index->subscriber.component->type;
    void *value = cvy_value_edit(store, holder, index->subscriber.component);
    CVY_ASSUME(value);
    if (!type->item_size) {
        clear_dead_targets(store, index->field, value);
        return;
    }
    cvy_buffer *buffer = value;
    char *items = cvy_buffer_items(type, buffer);
    uint32_t kept = 0;
    for (size_t i = 0; i < buffer->count; i++) {
        char *item = items + i * type->item_size;
        if (!clear_dead_targets(store, index->field, item) || index->field->reserved == CVY_THEN_CLEAR) {
            memmove(items + kept++ * (size_t)type->item_size, item, type->item_size);
        }
    }
    buffer->count = kept;
}

static cvy_result apply_rule(cvy_store *store, cvy_field_index *index, const cvy_entity_list *doomed)
{
    cvy_component *component = index->subscriber.component;
    const uint32_t rule = index->field->reserved;
    if (rule == CVY_THEN_CLEAR || (rule == CVY_THEN_REMOVE && component->type.item_size)) {
        for (size_t i = 0; i < doomed->count; i++) {
            edit_holder(store, index, doomed->items[i]);
        }
        return CVY_OK;
    }
    const cvy_change change = rule == CVY_THEN_REMOVE
                                  ? (cvy_change){.kind = CVY_CHANGE_REMOVE, .component = component}
                                  : (cvy_change){.kind = CVY_CHANGE_DESTROY};
    const cvy_result result = cvy_change_many(
        store, &(cvy_selection){.entities = doomed->items, .count = doomed->count}, 1, &change, NULL);
    index->is_stale |= result != CVY_OK; /* so that it finds these targets again */
    return result;
}

/* Applies one relation's rule to all holders of destroyed targets, and sets `applied` if there may be any. */
static cvy_result follow_rule(cvy_field_indexes *indexes, cvy_field_index *index, bool *applied)
{
    cvy_result result = cvy_field_index_refresh(index, index->store->context.version, false);
    if (result || !index->dead_targets.count) {
        return result;
    }
    *applied = true;
    cvy_watcher *watcher = index->store->context.watcher;
    if (watcher) {
        watcher->look(watcher, NULL);
    }
    result = list_doomed(index, &indexes->doomed) ? apply_rule(index->store, index, &indexes->doomed)
                                                  : cvy_field_index_fail(index);
    if (watcher) {
        watcher->look(watcher, &(cvy_author){.cause = CVY_BY_RULE,
                                             .name = index->subscriber.component->type.name,
                                             .field = index->field->name});
    }
    return result;
}

cvy_result cvy_relations_apply_rules(cvy_store *store, bool only_local)
{
    cvy_field_indexes *indexes = cvy_state_of(store, &cvy_field_indexes_kind)->data;
    cvy_result result = CVY_OK;
    while (indexes->types_searched < store->types.count && !result) {
        cvy_component *component = store->types.items[indexes->types_searched];
        result = component->has_relations ? list_relations_of(store, indexes, component) : CVY_OK;
        indexes->types_searched += !result;
    }
    for (int destroys = !only_local; destroys >= 0; destroys--) {
        /* The last pass applies nothing, but lets each index forget the targets that it has dealt with. */
        for (bool applied = true; applied && !result;) {
            applied = false;
            for (size_t i = 0; i < indexes->relations.count && !result; i++) {
                cvy_field_index *index = indexes->relations.items[i];
                if ((index->field->reserved == CVY_THEN_DESTROY) == destroys &&
                    (!only_local || cvy_type_is_local(&index->subscriber.component->type))) {
                    result = follow_rule(indexes, index, &applied);
                }
            }
        }
    }
    return result;
}
