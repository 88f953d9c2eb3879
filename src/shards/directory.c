/* What a shard knows of where entities are, in a model that posts events. It keeps an entry, by id, for
 *
 *   each entity that was born here and lives elsewhere, until that dies or comes back;
 *   each entity that it owns and that was born elsewhere, so as to notice when that has died;
 *   each other entity that has left it lately: a forwarding address.
 *
 * The owner sends the birth shard a notice when the entity moves on or has died. Notices travel as events do,
 * so the birth shard's answer can be out of date by a trip there and back. Forwarding addresses last longer
 * than that, and each leads to a later one, so from that answer they lead to the entity, and never in a
 * circle.
 *
 * The entries are a hash table in a resource, and the size and order of that follow from the model alone. */
#include "shards/shards.h"

#include "base/hash.h"

enum {
    LEAST_DIRECTORY_SLOTS = 16,
    SLOTS_PRUNED_IN_A_ROUND = 16 /* on average, in a directory that does not grow */
};

typedef struct cvy_directory_entry {
    uint64_t id;       /* zero in a free slot */
    uint64_t exchange; /* in which the entity went to `shard` */
    uint32_t shard;
    uint32_t round; /* the low bits of cvy_directory_counts.rounds when the entry was written */
} cvy_directory_entry;
CVY_BUFFER(cvy_directory, cvy_directory_entry, 1,
           .fields = CVY_FIELDS(CVY_FIELD(cvy_directory_entry, id, CVY_U64),
                                CVY_FIELD(cvy_directory_entry, exchange, CVY_U64),
                                CVY_FIELD(cvy_directory_entry, shard, CVY_U32),
                                CVY_FIELD(cvy_directory_entry, round, CVY_U32)));

typedef struct cvy_directory_counts {
    CVY_ALIGNAS_(8) uint64_t rounds; /* exchanges of events so far */
    uint64_t used;                   /* slots that are not free */
} cvy_directory_counts;
CVY_COMPONENT(cvy_directory_counts, .fields = CVY_FIELDS(CVY_FIELD(cvy_directory_counts, rounds, CVY_U64),
                                                         CVY_FIELD(cvy_directory_counts, used, CVY_U64)));

/* Both resources, until either is set anew. */
typedef struct directory_view {
    cvy_directory_entry *slots;
    size_t size; /* zero or a power of two */
    cvy_directory_counts *counts;
} directory_view;

cvy_result cvy_directory_create(cvy_shard_record *shard)
{
    const cvy_result result = cvy_set_resource_from(shard->world, cvy_directory, NULL);
    return result ? result : cvy_set_resource_from(shard->world, cvy_directory_counts, NULL);
}

static cvy_result open_directory(cvy_shard_record *shard, directory_view *out)
{
    cvy_directory *directory = cvy_modify_resource(shard->world, cvy_directory);
    cvy_directory_counts *counts = cvy_modify_resource(shard->world, cvy_directory_counts);
    if (!directory || !counts) {
        cvy_fail(&shard->world->store.context, CVY_ERROR_ARGUMENT,
                 "its resource cvy_directory is missing: was it saved by shards with no `events`?");
        return CVY_ERROR_ARGUMENT;
    }
    *out = (directory_view){cvy_items(directory), directory->count, counts};
    return CVY_OK;
}

/* The slot that has the id, or else the free one where it belongs. Null if there is neither. */
static cvy_directory_entry *find_directory_slot(const directory_view *view, uint64_t id)
{
    const size_t first = (size_t)cvy_hash_word(0, id);
    for (size_t i = 0; i < view->size; i++) {
        cvy_directory_entry *slot = &view->slots[(first + i) & (view->size - 1)];
        if (!slot->id || slot->id == id) {
            return slot;
        }
    }
    return NULL;
}

/* An entry that is void counts as absent, whether or not it has been pruned yet. */
static bool entry_is_void(const cvy_shard_record *shard, const directory_view *view,
                          const cvy_directory_entry *entry)
{
    if (!entry->id || cvy_birth_shard(entry->id) == shard->index) {
        return !entry->id || entry->shard == shard->index;
    }
    return entry->shard != shard->index &&
           (uint32_t)view->counts->rounds - entry->round > shard->set->forwarding_rounds;
}

static cvy_result notify_birth_shard(cvy_shard_record *shard, uint64_t id, uint64_t where)
{
    return cvy_world_send(shard->world, cvy_notice, {id, shard->exchange, where});
}

/* Frees the slots of void entries and of the dead, whose birth shards it notifies, and counts the rest. */
static cvy_result free_needless_slots(cvy_shard_record *shard, const directory_view *view, size_t *kept)
{
    cvy_store *store = &shard->world->store;
    cvy_result result = cvy_ids_expect(store, 0);
    for (cvy_directory_entry *entry = view->slots; entry < view->slots + view->size && !result; entry++) {
        if (entry_is_void(shard, view, entry)) {
            entry->id = 0;
        } else if (entry->shard == shard->index &&
                   cvy_presence_of(shard, cvy_ids_find(store, entry->id)) != CVY_PRESENCE_OWNED) {
            result = notify_birth_shard(shard, entry->id, cvy_birth_shard(entry->id));
            entry->id = 0;
        }
        *kept += entry->id != 0;
    }
    return result;
}

/* Makes the table anew from the entries that are still needed, and leaves it less than half full. */
static cvy_result prune_directory(cvy_shard_record *shard, directory_view *view)
{
    size_t kept = 0, size = LEAST_DIRECTORY_SLOTS;
    cvy_result result = free_needless_slots(shard, view, &kept);
    while (size <= 2 * kept) {
        size *= 2;
    }
    CVY_VECTOR(cvy_directory_entry) slots = {0};
    if (result || !CVY_EXTEND(&shard->set->allocator, &slots, size)) {
        return result ? result : cvy_fail_memory(&shard->world->store.context, "noting where entities are");
    }
    const directory_view pruned = {slots.items, size, view->counts};
    for (const cvy_directory_entry *entry = view->slots; entry < view->slots + view->size; entry++) {
        cvy_directory_entry *slot = entry->id ? find_directory_slot(&pruned, entry->id) : NULL;
        if (slot) {
            *slot = *entry;
        }
    }
    view->counts->used = kept;
    result = cvy_set_resource(shard->world, cvy_directory, CVY_ITEMS(slots.items, size));
    CVY_FREE(&shard->set->allocator, &slots);
    return result ? result : open_directory(shard, view);
}

static cvy_result write_directory_entry(cvy_shard_record *shard, directory_view *view, uint64_t id,
                                        uint32_t where)
{
    cvy_directory_entry *slot = find_directory_slot(view, id);
    if (!slot || (!slot->id && view->counts->used >= view->size / 4 * 3)) {
        const cvy_result result = prune_directory(shard, view);
        if (result) {
            return result;
        }
        slot = find_directory_slot(view, id);
        CVY_ASSUME(slot);
    }
    view->counts->used += !slot->id;
    *slot = (cvy_directory_entry){id, shard->exchange, where, (uint32_t)view->counts->rounds};
    return CVY_OK;
}

cvy_result cvy_directory_note_moves(cvy_shard_record *shard, const cvy_entity_list *migrants, uint32_t to)
{
    if (!shard->set->posted.count || !migrants->count) {
        return CVY_OK;
    }
    directory_view view;
    cvy_result result = open_directory(shard, &view);
    for (size_t i = 0; i < migrants->count && !result; i++) {
        const uint64_t id = cvy_id_of(&shard->world->store, migrants->items[i]);
        const uint32_t home = cvy_birth_shard(id);
        result = write_directory_entry(shard, &view, id, to);
        if (!result && to != shard->index && home != shard->index && home != to) {
            result = notify_birth_shard(shard, id, to);
        }
    }
    return result;
}

cvy_result cvy_directory_begin_round(cvy_shard_record *shard)
{
    directory_view view;
    const cvy_result result = open_directory(shard, &view);
    if (result) {
        return result;
    }
    const uint64_t round = ++view.counts->rounds;
    return view.counts->used && round % (view.size / SLOTS_PRUNED_IN_A_ROUND + 1) == 0
               ? prune_directory(shard, &view)
               : CVY_OK;
}

cvy_result cvy_directory_take_notice(cvy_shard_record *shard, const cvy_notice *notice)
{
    if (cvy_birth_shard(notice->id) != shard->index) {
        return cvy_world_send_type(shard->world, CVY_TYPE(cvy_notice), notice, 1);
    }
    directory_view view;
    const cvy_result result = open_directory(shard, &view);
    cvy_directory_entry *entry = result ? NULL : find_directory_slot(&view, notice->id);
    /* A notice from far away can be overtaken by a later one, or by the entity itself. */
    if (entry && entry->id && entry->exchange < notice->exchange) {
        entry->exchange = notice->exchange;
        entry->shard = (uint32_t)notice->shard;
    }
    return result;
}

cvy_result cvy_directory_look_up(cvy_shard_record *shard, uint64_t id, uint32_t *out)
{
    directory_view view;
    const cvy_result result = open_directory(shard, &view);
    const cvy_directory_entry *entry = result ? NULL : find_directory_slot(&view, id);
    *out = entry && !entry_is_void(shard, &view, entry) ? entry->shard : cvy_birth_shard(id);
    return result;
}
