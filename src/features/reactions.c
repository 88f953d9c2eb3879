/* Keeps each reader's net change. */
#include "features/reactions.h"

#include "change/sparse.h"
#include "state/retyping.h"

#include <covey/shards.h>

bool cvy_reaction_list_reserve(const cvy_reader *reader, cvy_reaction_list *list, size_t count,
                               bool has_values)
{
    const cvy_allocator *allocator = &reader->store->context.allocator;
    list->size = has_values ? cvy_last_value_size(reader->subscriber.component) : 0;
    list->alignment = reader->subscriber.component->type.alignment;
    if (!CVY_RESERVE(allocator, &list->entities, count)) {
        return false;
    }
    if (list->size && count > list->value_room) {
        const size_t room = list->entities.capacity;
        char *values =
            room > SIZE_MAX / 2 / list->size
                ? NULL
                : cvy_reallocate(allocator, list->values, list->value_room * list->size, room * list->size,
                                 list->entities.count * list->size, list->alignment);
        if (!values) {
            return false;
        }
        list->values = values;
        list->value_room = room;
    }
    return true;
}

void cvy_reaction_list_free(const cvy_store *store, cvy_reaction_list *list)
{
    CVY_FREE(&store->context.allocator, &list->entities);
    cvy_release(&store->context.allocator, list->values, list->value_room * list->size, list->alignment);
    *list = (cvy_reaction_list){0};
}

void cvy_reaction_list_copy(cvy_reaction_list *to, const cvy_reaction_list *from)
{
    const size_t count = to->entities.count = from->entities.count;
    if (count) {
        memcpy(to->entities.items, from->entities.items, count * sizeof(cvy_entity));
    }
    if (count && from->size) {
        memcpy(to->values, from->values, count * from->size);
    }
}

void cvy_reader_copy_lists(const cvy_reader *reader, cvy_reaction_lists *to)
{
    cvy_reaction_list_copy(&to->removed, &reader->removed);
    cvy_reaction_list_copy(&to->added,
                           &(cvy_reaction_list){.entities = {reader->added.items, reader->added_count, 0}});
}

CVY_INLINE bool is_new_to(const cvy_reader *reader, cvy_entity entity)
{
    const size_t place = ((const uint32_t *)reader->places.items)[(uint32_t)entity];
    return place < reader->added_count && ((const cvy_entity *)reader->added.items)[place] == entity;
}

CVY_INLINE void place_added(const cvy_reader *reader, cvy_entity entity, size_t place)
{
    ((cvy_entity *)reader->added.items)[place] = entity;
    ((uint32_t *)reader->places.items)[(uint32_t)entity] = (uint32_t)place;
}

CVY_INLINE void note_gained(cvy_reader *reader, cvy_entity entity)
{
    CVY_ASSERT(!is_new_to(reader, entity));
    place_added(reader, entity, reader->added_count++);
}

CVY_INLINE void note_lost(cvy_reader *reader, cvy_entity entity, const void *value)
{
    if (reader->added_count && is_new_to(reader, entity)) {
        place_added(reader, ((const cvy_entity *)reader->added.items)[--reader->added_count],
                    ((const uint32_t *)reader->places.items)[(uint32_t)entity]);
        return;
    }
    cvy_reaction_list *removed = &reader->removed;
    CVY_ASSERT(removed->entities.count < reader->known);
    if (removed->size) {
        cvy_bytes_copy(removed->values + removed->entities.count * removed->size, value, removed->size);
    }
    removed->entities.items[removed->entities.count++] = entity;
}

CVY_INLINE void note_heard(const cvy_reader *reader, cvy_entity entity)
{
    if (reader->is_local) {
        cvy_id_epochs_stamp(&reader->heard, (uint32_t)entity, reader->store->epoch);
    }
}

static void reader_follows_rows(cvy_subscriber *subscriber, const cvy_journal_entry *entries, size_t count)
{
    cvy_reader *reader = CVY_CONTAINER(subscriber, cvy_reader, subscriber);
    cvy_table *const *tables = reader->store->tables.items;
    const uint64_t key = subscriber->component->type.key;
    for (const cvy_journal_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->from == entry->to) {
            continue;
        }
        const cvy_table *from = tables[entry->from];
        const cvy_table *to = tables[entry->to];
        const cvy_column *before = from->traits & CVY_TABLE_FOLLOWED ? cvy_table_column(from, key) : NULL;
        const cvy_column *after = to->traits & CVY_TABLE_FOLLOWED ? cvy_table_column(to, key) : NULL;
        const bool had = before && !(from->traits & reader->hiding);
        const bool has = after && !(to->traits & reader->hiding);
        if (had == has) {
            continue;
        }
        note_heard(reader, entry->entity);
        if (has) {
            note_gained(reader, entry->entity);
        } else {
            note_lost(reader, entry->entity,
                      !reader->removed.size ? NULL
                      : after               ? cvy_column_at(after, entry->to_row)
                                            : cvy_column_at(before, entry->from_row));
        }
    }
}

/* A sparse set tells of its own changes, so a move matters only if it hides a holder or shows one. But a
 * restore leaves a local set as it is, and can change only who is alive and visible. So a reader of one notes
 * those changes instead, of every entity. */
static void reader_follows_holders(cvy_subscriber *subscriber, const cvy_journal_entry *entries, size_t count)
{
    cvy_reader *reader = CVY_CONTAINER(subscriber, cvy_reader, subscriber);
    const cvy_component *component = subscriber->component;
    for (const cvy_journal_entry *entry = entries; entry < entries + count; entry++) {
        const uint32_t from = reader->store->tables.items[entry->from]->traits;
        const uint32_t to = reader->store->tables.items[entry->to]->traits;
        const bool flips = !(from & reader->hiding) != !(to & reader->hiding);
        const bool is_gone = (from | to) & CVY_TABLE_GONE;
        const size_t place =
            flips && !is_gone ? cvy_sparse_place(component->set, entry->entity) : CVY_NO_PLACE;
        if (place != CVY_NO_PLACE || (cvy_type_is_local(&component->type) && (flips || is_gone))) {
            note_heard(reader, entry->entity);
        }
        if (place != CVY_NO_PLACE && (to & reader->hiding)) {
            note_lost(reader, entry->entity, cvy_sparse_value(component->set, place));
        } else if (place != CVY_NO_PLACE) {
            note_gained(reader, entry->entity);
        }
    }
}

static void reader_hears(cvy_subscriber *subscriber, cvy_news news, cvy_entity entity, const cvy_table *table,
                         const void *lost)
{
    cvy_reader *reader = CVY_CONTAINER(subscriber, cvy_reader, subscriber);
    if (news == CVY_NEWS_WRITTEN || (table->traits & reader->hiding)) {
        return;
    }
    if (!cvy_type_is_local(&subscriber->component->type)) {
        note_heard(reader, entity);
    }
    news == CVY_NEWS_GAINED ? note_gained(reader, entity) : note_lost(reader, entity, lost);
}

void cvy_reader_tell_of_id(cvy_reader *reader, size_t id, cvy_news news)
{
    const cvy_store *store = reader->store;
    const cvy_record *record = &store->index.records.items[id];
    const cvy_entity entity = cvy_entity_make((uint32_t)id, record->generation);
    const cvy_held held = cvy_held_find(store, entity, reader->subscriber.component);
    if (!held.is_held || (cvy_table_of_record(store, record)->traits & reader->hiding)) {
        return;
    }
    if (news == CVY_NEWS_LOST) {
        note_lost(reader, entity, held.value);
    } else if (!is_new_to(reader, entity)) {
        note_gained(reader, entity);
    }
}

void cvy_reader_start_afresh(cvy_reader *reader)
{
    reader->added_count = reader->removed.entities.count = reader->known = 0;
    for (size_t id = 0; id < reader->store->index.records.count; id++) {
        cvy_reader_tell_of_id(reader, id, CVY_NEWS_GAINED);
    }
}

static cvy_readers *readers_of(const cvy_store *store)
{
    return cvy_state_of(store, &cvy_reactions_kind)->data;
}

static void free_reader(cvy_reader *reader)
{
    cvy_store *store = reader->store;
    cvy_id_array_release(store, &reader->added);
    cvy_id_array_release(store, &reader->places);
    cvy_id_array_release(store, &reader->heard.blocks);
    cvy_reaction_list_free(store, &reader->removed);
    cvy_reaction_list_free(store, &reader->taken.removed);
    cvy_reaction_list_free(store, &reader->taken.added);
    CVY_DELETE(&store->context.allocator, cvy_reader, reader);
}

static cvy_result fail_reactions(cvy_store *store, const cvy_component *component)
{
    cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while following who gains and loses %s",
             component->type.name);
    return CVY_ERROR_MEMORY;
}

static cvy_subscriber subscriber_of_reader(cvy_component *component, uint32_t hiding)
{
    const bool is_sparse = cvy_type_is_sparse(&component->type);
    const uint32_t lives = cvy_type_is_local(&component->type) ? CVY_TABLE_GONE : 0U;
    return (cvy_subscriber){.traits = is_sparse ? hiding | lives : CVY_TABLE_FOLLOWED,
                            .moved = is_sparse ? reader_follows_holders : reader_follows_rows,
                            .component = component,
                            .hear = reader_hears};
}

cvy_result cvy_reaction_list_retype(cvy_retyping *retyping, const cvy_reader *reader,
                                    cvy_reaction_list *removed)
{
    const cvy_component *component = reader->subscriber.component;
    if (!cvy_retype_of(retyping, component)) {
        return CVY_OK;
    }
    const cvy_reaction_list *old = cvy_retyping_set_aside(retyping, removed, sizeof *removed, NULL);
    if (!old) {
        return CVY_ERROR_MEMORY;
    }
    removed->size = cvy_last_value_size(component);
    removed->alignment = component->type.alignment;
    removed->value_room = removed->size ? removed->entities.capacity : 0;
    /* A type that had hooks has left no last values, which take the default, as in a load. */
    const size_t count = removed->size ? removed->entities.count : 0;
    const bool converts = old->size == cvy_former_type(retyping, component)->size;
    const cvy_result result = cvy_retyping_convert_array(
        retyping, component, &removed->values, converts ? count : 0,
        (cvy_allocation){old->value_room * old->size, old->alignment},
        (cvy_allocation){cvy_block_bytes(0, removed->value_room, removed->size), removed->alignment});
    if (!result && !converts && count) {
        cvy_bytes_repeat(removed->values, component->initial, removed->size, count);
    }
    return result;
}

void cvy_readers_after_retyping(cvy_state *state, void *copy)
{
    const cvy_readers *readers = state->data;
    for (size_t i = 0; !copy && i < readers->all.count; i++) {
        cvy_reader *reader = readers->all.items[i];
        const cvy_subscriber subscriber = subscriber_of_reader(reader->subscriber.component, reader->hiding);
        if (subscriber.moved != reader->subscriber.moved) {
            cvy_journal_unsubscribe(state->store, &reader->subscriber);
            reader->subscriber = subscriber;
            cvy_journal_subscribe(state->store, &reader->subscriber);
        }
    }
}

cvy_reader *cvy_reader_create(cvy_store *store, cvy_component *component, const char *name, bool is_local)
{
    /* A local set must not be younger than its readers, or a restore could empty it without telling them. */
    if (cvy_type_is_local(&component->type) && !cvy_sparse_keep(store, component)) {
        return NULL;
    }
    cvy_readers *readers = readers_of(store);
    cvy_reader *reader = CVY_NEW(&store->context.allocator, cvy_reader);
    if (!reader) {
        fail_reactions(store, component);
        return NULL;
    }
    reader->store = store;
    reader->hiding = (component == store->types.prefab ? 0U : CVY_TABLE_PREFAB) |
                     (component == store->types.disabled ? 0U : CVY_TABLE_DISABLED) |
                     (component->type.key == cvy_key_of(CVY_TYPE(cvy_ghost)) ? 0U : CVY_TABLE_GHOST);
    reader->subscriber = subscriber_of_reader(component, reader->hiding);
    reader->is_local = is_local;
    reader->name = name;
    reader->heard.floor = store->epoch;
    if (!cvy_id_array_start(store, &reader->added, CVY_IDS_PER_BLOCK * sizeof(cvy_entity)) ||
        !cvy_id_array_start(store, &reader->places, CVY_IDS_PER_BLOCK * sizeof(uint32_t)) ||
        (is_local && !cvy_id_array_start(store, &reader->heard.blocks, sizeof(cvy_id_epoch_block))) ||
        !cvy_reaction_list_reserve(reader, &reader->removed, 0, true) ||
        !CVY_PUSH(&store->context.allocator, &readers->all, reader)) {
        free_reader(reader);
        fail_reactions(store, component);
        return NULL;
    }
    reader->serial = readers->made++;
    cvy_journal_subscribe(store, &reader->subscriber);
    cvy_reader_start_afresh(reader);
    return reader;
}

void cvy_reader_destroy(cvy_reader *reader)
{
    cvy_readers *readers = readers_of(reader->store);
    size_t at = --readers->all.count;
    while (readers->all.items[at] != reader) {
        at--;
    }
    memmove((void *)&readers->all.items[at], (void *)&readers->all.items[at + 1],
            (readers->all.count - at) * sizeof(cvy_reader *));
    cvy_journal_unsubscribe(reader->store, &reader->subscriber);
    free_reader(reader);
}

cvy_reader *cvy_reader_of_host(cvy_store *store, cvy_component *component)
{
    for (cvy_subscriber *at = component->subscribers; at; at = at->next_of_type) {
        if (at->hear == reader_hears && !CVY_CONTAINER(at, cvy_reader, subscriber)->name) {
            return CVY_CONTAINER(at, cvy_reader, subscriber);
        }
    }
    return cvy_reader_create(store, component, NULL, true);
}

static size_t known_after_reading(const cvy_reader *reader)
{
    return reader->known - reader->removed.entities.count + reader->added_count;
}

static cvy_reactions view_of_lists(const cvy_reaction_list *removed, const cvy_entity *added,
                                   size_t added_count)
{
    const size_t count = removed->entities.count;
    return (cvy_reactions){count ? removed->entities.items : NULL, count ? removed->values : NULL, count,
                           added_count ? added : NULL, added_count};
}

void cvy_reader_show(cvy_reader *reader)
{
    reader->has_room = cvy_reaction_list_reserve(reader, &reader->removed, known_after_reading(reader), true);
    if (reader->has_room) {
        reader->view = view_of_lists(&reader->removed, reader->added.items, reader->added_count);
    } else {
        reader->view = (cvy_reactions){0};
        fail_reactions(reader->store, reader->subscriber.component);
    }
}

void cvy_reader_use_up(cvy_reader *reader)
{
    if (reader->has_room) {
        reader->known = known_after_reading(reader);
        reader->added_count = reader->removed.entities.count = 0;
    }
}

cvy_result cvy_reader_take(cvy_reader *reader)
{
    cvy_reaction_lists *taken = &reader->taken;
    cvy_reader_show(reader);
    if (!reader->has_room) {
        return CVY_ERROR_MEMORY;
    }
    if (!cvy_reaction_list_reserve(reader, &taken->removed, reader->removed.entities.count, true) ||
        !cvy_reaction_list_reserve(reader, &taken->added, reader->added_count, false)) {
        reader->view = (cvy_reactions){0};
        return fail_reactions(reader->store, reader->subscriber.component);
    }
    cvy_reader_copy_lists(reader, taken);
    cvy_reader_use_up(reader);
    reader->view = view_of_lists(&taken->removed, taken->added.entities.items, taken->added.entities.count);
    return CVY_OK;
}
