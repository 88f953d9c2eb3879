/* Readers of reactions as a kind of state. Snapshots and saves keep what each system that is not local has
 * yet to read, and hashes leave that out. This kind comes after all that decide who has which type. */
#include "features/reactions.h"

#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"

typedef struct kept_reader {
    uint64_t serial;
    size_t known;
    cvy_reaction_lists lists;
} kept_reader;

/* A snapshot's copy, or what a file held. Entries past the count only keep their memory. */
typedef struct kept_readers {
    CVY_VECTOR(kept_reader) entries;
    size_t count;
} kept_readers;

typedef struct reactions_data {
    cvy_readers readers; /* first, for reactions.c */
    kept_readers loaded;
} reactions_data;

static const kept_reader *kept_lists_of(const kept_readers *kept, const cvy_reader *reader)
{
    for (size_t i = 0; i < kept->count; i++) {
        if (kept->entries.items[i].serial == reader->serial) {
            return &kept->entries.items[i];
        }
    }
    return NULL;
}

static cvy_result reserve_to_rewind(cvy_state *state, const kept_readers *kept)
{
    const cvy_readers *readers = state->data;
    for (size_t i = 0; i < readers->all.count; i++) {
        cvy_reader *reader = readers->all.items[i];
        const kept_reader *lists = kept_lists_of(kept, reader);
        if (lists && !cvy_reaction_list_reserve(reader, &reader->removed, lists->known, true)) {
            return cvy_fail_memory(&state->store->context, "rewinding reactions");
        }
    }
    return CVY_OK;
}

/* Tells each local reader of the ids that it heard of after an epoch. */
static void tell_local_readers(cvy_state *state, uint64_t since, cvy_news news)
{
    const cvy_readers *readers = state->data;
    const size_t end = state->store->index.records.count;
    for (size_t i = 0; i < readers->all.count; i++) {
        cvy_reader *reader = readers->all.items[i];
        for (size_t id = 0;
             reader->is_local && (id = cvy_id_epochs_seek(&reader->heard, since, id, end)) < end; id++) {
            cvy_reader_tell_of_id(reader, id, news);
        }
    }
}

static void before_replacing_holders(cvy_state *state, uint64_t since)
{
    tell_local_readers(state, since, CVY_NEWS_LOST);
}

/* A system that was not kept starts as a new one would. */
static void rewind_readers(cvy_state *state, const kept_readers *kept, uint64_t since)
{
    const cvy_readers *readers = state->data;
    tell_local_readers(state, since, CVY_NEWS_GAINED);
    for (size_t i = 0; i < readers->all.count; i++) {
        cvy_reader *reader = readers->all.items[i];
        const kept_reader *theirs = kept_lists_of(kept, reader);
        if (reader->is_local) {
            cvy_id_epochs_renew(&reader->heard, since, state->store->epoch);
        } else if (!theirs) {
            cvy_reader_start_afresh(reader);
        } else {
            cvy_reaction_list_copy(&reader->removed, &theirs->lists.removed);
            reader->known = theirs->known;
            reader->added_count = 0;
            for (size_t k = 0; k < theirs->lists.added.entities.count; k++) {
                cvy_reader_tell_of_id(reader, (uint32_t)theirs->lists.added.entities.items[k],
                                      CVY_NEWS_GAINED);
            }
        }
    }
}

/* A take must leave the snapshot's entries whole until it commits, so a reader that has none gets a new one.
 */
static kept_reader *entry_for(const cvy_reader *reader, kept_readers *kept)
{
    for (size_t i = 0; i < kept->entries.count; i++) {
        if (kept->entries.items[i].serial == reader->serial) {
            return &kept->entries.items[i];
        }
    }
    return CVY_PUSH(&reader->store->context.allocator, &kept->entries,
                    (kept_reader){.serial = reader->serial})
               ? &kept->entries.items[kept->entries.count - 1]
               : NULL;
}

static bool reserve_kept_lists(const cvy_reader *reader, kept_reader *entry, size_t removed, size_t added)
{
    return entry && cvy_reaction_list_reserve(reader, &entry->lists.removed, removed, true) &&
           cvy_reaction_list_reserve(reader, &entry->lists.added, added, false);
}

static cvy_result plan_readers(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    const cvy_readers *readers = state->data;
    for (size_t i = 0; !mirror->restoring && i < readers->all.count; i++) {
        const cvy_reader *reader = readers->all.items[i];
        if (!reader->is_local && !reserve_kept_lists(reader, entry_for(reader, copy),
                                                     reader->removed.entities.count, reader->added_count)) {
            return cvy_fail_memory(&state->store->context, "adding reactions to a snapshot");
        }
    }
    return mirror->restoring ? reserve_to_rewind(state, copy) : CVY_OK;
}

static void free_kept_lists(const cvy_store *store, kept_reader *entry)
{
    cvy_reaction_list_free(store, &entry->lists.removed);
    cvy_reaction_list_free(store, &entry->lists.added);
}

static void commit_readers(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    const cvy_readers *readers = state->data;
    kept_readers *kept = copy;
    if (mirror->restoring) {
        rewind_readers(state, kept, mirror->since);
        return;
    }
    kept->count = 0;
    for (size_t i = 0; i < readers->all.count; i++) {
        const cvy_reader *reader = readers->all.items[i];
        kept_reader *entry = reader->is_local ? NULL : entry_for(reader, kept);
        if (entry) {
            entry->known = reader->known;
            cvy_reader_copy_lists(reader, &entry->lists);
            CVY_EXCHANGE(kept_reader, *entry, kept->entries.items[kept->count]);
            kept->count++;
        }
    }
    while (kept->entries.count > kept->count) {
        free_kept_lists(state->store, &kept->entries.items[--kept->entries.count]);
    }
}

static void release_kept_readers(cvy_state *state, void *copy)
{
    kept_readers *kept = copy;
    for (size_t i = 0; i < kept->entries.count; i++) {
        free_kept_lists(state->store, &kept->entries.items[i]);
    }
    CVY_FREE(&state->store->context.allocator, &kept->entries);
}

static void mark_types_of_readers(const cvy_state *state, bool *used)
{
    const cvy_readers *readers = state->data;
    for (size_t i = 0; i < readers->all.count; i++) {
        used[readers->all.items[i]->subscriber.component->id] |= !readers->all.items[i]->is_local;
    }
}

/* A file names a reader by this, which does not depend on the order in which a program makes its systems. */
static uint64_t key_of_reader(const char *name, const cvy_component *component)
{
    return cvy_type_key(name) ^ cvy_mix(component->type.key);
}

static void encode_reader(cvy_encoder *encoder, cvy_map_bucket entry)
{
    const cvy_reader *reader = entry.value;
    const cvy_type *type = &reader->subscriber.component->type;
    const size_t removed = reader->removed.entities.count;
    cvy_section_begin(encoder);
    cvy_encode_name(encoder, reader->name);
    cvy_encode_u64(encoder, type->key);
    cvy_encode_u32(encoder, (uint32_t)reader->added_count);
    cvy_encode_u32_of_each(encoder, reader->added.items, reader->added_count, sizeof(cvy_entity));
    cvy_encode_u32(encoder, (uint32_t)removed);
    cvy_encode_array(encoder, reader->removed.entities.items, removed * sizeof(cvy_entity));
    if (reader->removed.size) {
        cvy_encode_values(encoder, type, reader->removed.values, removed);
    }
    cvy_section_end(encoder);
}

static void encode_readers(const cvy_state *state, cvy_encoder *encoder)
{
    const cvy_allocator *allocator = &state->store->context.allocator;
    const cvy_readers *readers = state->data;
    cvy_map by_key = {0};
    if (readers->all.count &&
        cvy_encode_allocated(encoder, cvy_map_reserve(allocator, &by_key, readers->all.count))) {
        for (size_t i = 0; i < readers->all.count; i++) {
            cvy_reader *reader = readers->all.items[i];
            if (!reader->is_local) {
                cvy_map_insert(&by_key, key_of_reader(reader->name, reader->subscriber.component), reader);
            }
        }
        cvy_encode_each(encoder, &by_key, encode_reader);
    }
    cvy_map_release(allocator, &by_key);
}

/* Null if the program has no such system, or it reads no such reactions. */
static const cvy_reader *live_reader(const cvy_decoder *decoder, const char *name, uint64_t key)
{
    const cvy_readers *readers = cvy_state_of(decoder->target, &cvy_reactions_kind)->data;
    for (size_t i = 0; i < readers->all.count; i++) {
        const cvy_reader *reader = readers->all.items[i];
        if (!reader->is_local && reader->subscriber.component->type.key == key &&
            strcmp(reader->name, name) == 0) {
            return reader;
        }
    }
    return NULL;
}

static size_t count_holders(const cvy_store *store, const cvy_component *component)
{
    size_t count = component->set ? component->set->count : 0;
    const cvy_table_ids ids = cvy_tables_with(&store->tables, component);
    for (size_t i = 0; i < ids.count; i++) {
        count += store->tables.items[ids.items[i]]->count;
    }
    return count;
}

static void decode_reader(cvy_state *loaded, cvy_decoder *decoder)
{
    char name[CVY_MAX_NAME + 1];
    cvy_decode_name(decoder, name);
    cvy_saved_type *saved = cvy_decode_type_key(decoder);
    const uint32_t added = cvy_decode_u32(decoder);
    const char *ids = cvy_decode_bytes(decoder, added, sizeof(uint32_t));
    const uint32_t removed = cvy_decode_u32(decoder);
    const char *entities = cvy_decode_bytes(decoder, removed, sizeof(cvy_entity));
    const cvy_reader *reader =
        saved && !decoder->result ? live_reader(decoder, name, saved->component->type.key) : NULL;
    kept_readers *kept = &((reactions_data *)loaded->data)->loaded;
    const bool has_values =
        reader && reader->removed.size && !saved->had_hooks && cvy_last_value_size(saved->was);
    if (!reader || !cvy_decode_require(decoder, !kept_lists_of(kept, reader), "repeats a reader") ||
        (has_values && !cvy_decode_admit(decoder, saved, removed))) {
        return;
    }
    kept_reader *entry = entry_for(reader, kept);
    if (!cvy_decode_allocated(decoder, reserve_kept_lists(reader, entry, removed, added)) || !entry) {
        return;
    }
    kept->count++;
    entry->known = removed + count_holders(loaded->store, saved->component);
    for (size_t i = 0; i < added && !decoder->result; i++) {
        uint32_t id = 0;
        memcpy(&id, ids + i * sizeof id, sizeof id);
        cvy_decode_require(decoder, id < loaded->store->index.records.count,
                           "has an entity that does not exist");
        entry->lists.added.entities.items[entry->lists.added.entities.count++] = id;
    }
    cvy_reaction_list_copy(&entry->lists.removed,
                           &(cvy_reaction_list){.entities = {(void *)entities, removed, 0}});
    if (has_values) {
        cvy_decode_values(decoder, saved, entry->lists.removed.values, removed);
    } else if (reader->removed.size && removed) {
        cvy_bytes_repeat(entry->lists.removed.values, saved->component->initial, reader->removed.size,
                         removed);
    }
}

static cvy_result prepare_for_readers(cvy_state *live, cvy_state *loaded)
{
    return reserve_to_rewind(live, &((reactions_data *)loaded->data)->loaded);
}

static void install_readers(cvy_state *live, cvy_state *loaded)
{
    rewind_readers(live, &((reactions_data *)loaded->data)->loaded, 0);
}

/* Entries past a copy's count are converted too, since a take uses their memory again. */
static cvy_result retype_readers(cvy_state *state, void *copy, struct cvy_retyping *retyping)
{
    const cvy_readers *readers = state->data;
    const kept_readers *kept = copy;
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < readers->all.count && !result; i++) {
        cvy_reader *reader = readers->all.items[i];
        cvy_reaction_list *removed = kept ? NULL : &reader->removed;
        for (size_t k = 0; kept && k < kept->entries.count; k++) {
            kept_reader *entry = &kept->entries.items[k];
            removed = entry->serial == reader->serial ? &entry->lists.removed : removed;
        }
        result = removed ? cvy_reaction_list_retype(retyping, reader, removed) : CVY_OK;
    }
    return result;
}

static void trim_readers(cvy_state *state)
{
    const cvy_readers *readers = state->data;
    for (size_t i = 0; i < readers->all.count; i++) {
        cvy_reader *reader = readers->all.items[i];
        cvy_reaction_list_free(state->store, &reader->taken.removed);
        cvy_reaction_list_free(state->store, &reader->taken.added);
        reader->view = (cvy_reactions){0};
    }
}

/* Systems have destroyed their readers by now, which leaves the host's. */
static void release_readers(cvy_state *state, void *data)
{
    reactions_data *self = data;
    while (self->readers.all.count) {
        cvy_reader_destroy(self->readers.all.items[self->readers.all.count - 1]);
    }
    CVY_FREE(&state->store->context.allocator, &self->readers.all);
    release_kept_readers(state, &self->loaded);
}

const cvy_state_kind cvy_reactions_kind = {
    .name = "reaction",
    .size = sizeof(reactions_data),
    .copy_size = sizeof(kept_readers),
    .plan_copy = plan_readers,
    .commit_copy = commit_readers,
    .release_copy = release_kept_readers,
    .tag = "RCTN",
    .mark_types = mark_types_of_readers,
    .encode = encode_readers,
    .decode = decode_reader,
    .prepare_install = prepare_for_readers,
    .install = install_readers,
    .before_replacing = before_replacing_holders,
    .retype = retype_readers,
    .after_retyping = cvy_readers_after_retyping,
    .trim = trim_readers,
    .release = release_readers,
};
