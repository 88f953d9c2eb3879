/* The entity index as a kind of state: each id's generation and row, and the order of the free ids. */
#include "state/chunk_scan.h"
#include "state/diff.h"
#include "state/kinds/kinds.h"
#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"
#include "state/validate.h"

/* The tables hash the living entities. An id that is neither alive nor free is retired, which the count of
 * ids shows. */
static uint64_t hash_free_ids(cvy_state *state, cvy_hasher *hasher)
{
    (void)hasher;
    const cvy_index *index = &state->store->index;
    uint64_t salt = cvy_hash_word(index->records.count, CVY_SALT_FREE);
    uint64_t sum = salt;
    for (size_t i = 0; i < index->free.count; i++) {
        uint32_t id = index->free.items[i];
        sum += cvy_term_of_word(salt, cvy_entity_make(id, index->records.items[id].generation), i);
    }
    return sum;
}

/* Null past the end of the free ids. */
static cvy_entity free_id_from_top(const cvy_index *index, size_t depth)
{
    if (depth >= index->free.count) {
        return 0;
    }
    uint32_t id = index->free.items[index->free.count - 1 - depth];
    return cvy_entity_make(id, index->records.items[id].generation);
}

/* The same entities are alive on both sides, or the tables would have found a difference. */
static bool order_differs(cvy_state *const sides[2], cvy_comparison *self)
{
    const cvy_index *first = &sides[0]->store->index;
    const cvy_index *second = &sides[1]->store->index;
    for (uint32_t id = 0; id < CVY_MIN(first->records.count, second->records.count); id++) {
        const cvy_record *record = &first->records.items[id];
        if (record->table && record->row != second->records.items[id].row) {
            cvy_diff_name_place(self, cvy_entity_make(id, record->generation), NULL);
            return cvy_diff_say(self->out,
                                " is in row %u of its table in the first world and row %u in the second",
                                record->row, second->records.items[id].row);
        }
    }
    for (size_t depth = 0; depth < CVY_MAX(first->free.count, second->free.count); depth++) {
        if (free_id_from_top(first, depth) != free_id_from_top(second, depth)) {
            return cvy_diff_say(self->out,
                                "the free ids differ: spawn %zu from now gets a different id in each world",
                                depth + 1);
        }
    }
    return first->records.count != second->records.count &&
           cvy_diff_say(self->out, "%zu ids have been used in the first world and %zu in the second",
                        first->records.count, second->records.count);
}

static bool records_are_sound(const cvy_store *store, cvy_flaw *flaw)
{
    const cvy_index *index = &store->index;
    if (index->records.count > index->room || index->free.count > index->records.count ||
        index->room > CVY_MIN(index->records.capacity, index->free.capacity) ||
        index->epochs.count < cvy_divide_up(index->room, CVY_CHUNK_ROWS)) {
        return cvy_flaw_found(flaw, "the entity index has more entries than room");
    }
    size_t alive = 0;
    size_t unused = 0;
    for (size_t id = 0; id < index->records.count; id++) {
        const cvy_record *record = &index->records.items[id];
        if (record->generation > CVY_LAST_GENERATION || (record->table ? !record->generation : record->row)) {
            return cvy_flaw_of_entity(flaw, cvy_entity_make((uint32_t)id, record->generation),
                                      "has an impossible entry in the index");
        }
        alive += record->table != 0;
        unused += !record->table && record->generation;
    }
    if (alive != index->alive || unused != index->free.count + index->reserved) {
        return cvy_flaw_found(flaw, "the index has %zu living and %zu unused ids, but counts %zu and %zu",
                              alive, unused, index->alive, index->free.count + index->reserved);
    }
    for (size_t i = 0; i < index->epochs.count; i++) {
        if (!cvy_epoch_is_sound(store, &index->epochs.items[i].records) ||
            !cvy_epoch_is_sound(store, &index->epochs.items[i].free)) {
            return cvy_flaw_found(flaw, "the entity index has a change from the future");
        }
    }
    return true;
}

/* A dead record's row is zero. To find an id that is listed twice, this sets the row of each listed id to
 * one, and afterwards clears it. */
static bool free_ids_are_sound(const cvy_index *index, cvy_flaw *flaw)
{
    size_t sound = 0;
    for (; sound < index->free.count; sound++) {
        uint32_t id = index->free.items[sound];
        cvy_record *record = id < index->records.count ? &index->records.items[id] : NULL;
        if (!record || record->table || record->row || !record->generation) {
            break;
        }
        record->row = 1;
    }
    for (size_t i = 0; i < sound; i++) {
        index->records.items[index->free.items[i]].row = 0;
    }
    return sound == index->free.count ||
           cvy_flaw_found(flaw, "id %u is listed as free, but is not, or twice", index->free.items[sound]);
}

static bool validate_index(const cvy_state *state, cvy_flaw *flaw)
{
    const cvy_store *store = state->store;
    for (size_t id = 0; id < store->workspace.marks.count; id++) {
        if (cvy_mark_get(store, id)) {
            return cvy_flaw_found(flaw, "id %zu is still claimed by an operation that has ended", id);
        }
    }
    return records_are_sound(store, flaw) && free_ids_are_sound(&store->index, flaw);
}

/* Plans the copy of the records or of the free ids. `epoch_offset` picks that array's member of
 * cvy_index_epochs. */
static cvy_result plan_index_array(const cvy_mirror *mirror, cvy_chunk_scan scan, size_t epoch_offset,
                                   void *to, const void *from, size_t size)
{
    cvy_store *store = mirror->store;
    if (!cvy_scan_chunks(&scan)) {
        return CVY_OK;
    }
    char *epochs = (char *)store->index.epochs.items + epoch_offset;
    scan.own = scan.rows = epochs;
    scan.stride = sizeof(cvy_index_epochs);
    /* A restore frees reserved ids between plan and commit, which may write to any chunk. So copy them all.
     */
    scan.since = store->index.reserved ? 0 : mirror->since;
    cvy_result result = cvy_transfers_expect(store, mirror->transfers, cvy_scan_most_ranges(&scan));
    while (!result && cvy_scan_next(&scan)) {
        result = cvy_transfers_add(store, mirror->transfers, cvy_scan_transfer(&scan, to, from, size));
        /* Should the restore fail, an epoch that is too new only costs a copy. */
        for (size_t chunk = scan.begin; mirror->restoring && chunk < scan.end; chunk++) {
            cvy_epoch_set((void *)(epochs + chunk * scan.stride), store->epoch);
        }
    }
    return result;
}

static cvy_result plan_index(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    cvy_index *to = cvy_mirror_to(mirror, &state->store->index, copy);
    const cvy_index *from = cvy_mirror_from(mirror, &state->store->index, copy);
    if (!cvy_index_grow(&mirror->store->context.allocator, to, from->records.count)) {
        return cvy_fail_memory(&mirror->store->context, "copying the entity index");
    }
    cvy_result result = plan_index_array(
        mirror, (cvy_chunk_scan){.to_count = to->records.count, .from_count = from->records.count},
        offsetof(cvy_index_epochs, records), to->records.items, from->records.items, sizeof(cvy_record));
    return result ? result
                  : plan_index_array(
                        mirror, (cvy_chunk_scan){.to_count = to->free.count, .from_count = from->free.count},
                        offsetof(cvy_index_epochs, free), to->free.items, from->free.items, sizeof(uint32_t));
}

static void commit_index(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    cvy_index *to = cvy_mirror_to(mirror, &state->store->index, copy);
    const cvy_index *from = cvy_mirror_from(mirror, &state->store->index, copy);
    to->records.count = from->records.count;
    to->free.count = from->free.count;
    to->alive = from->alive;
    to->reserved = from->reserved;
}

static void release_index_copy(cvy_state *state, void *copy)
{
    cvy_index_release(&state->store->context.allocator, copy);
}

static void encode_index(const cvy_state *state, cvy_encoder *encoder)
{
    const cvy_index *index = &state->store->index;
    cvy_section_begin(encoder);
    cvy_encode_u32(encoder, (uint32_t)index->records.count);
    for (size_t id = 0; id < index->records.count; id++) {
        cvy_encode_u32(encoder, index->records.items[id].generation);
    }
    cvy_encode_u32(encoder, (uint32_t)index->free.count);
    cvy_encode_bytes(encoder, index->free.items, index->free.count * sizeof *index->free.items);
    cvy_section_end(encoder);
}

/* Every id starts dead. The sections of the tables then give the living ones their rows. */
static void decode_index(cvy_state *loaded, cvy_decoder *decoder)
{
    cvy_index *index = &loaded->store->index;
    uint32_t count = cvy_decode_u32(decoder);
    const char *generations = cvy_decode_bytes(decoder, count, sizeof(uint32_t));
    uint32_t free_count = cvy_decode_u32(decoder);
    const char *free_ids = cvy_decode_bytes(decoder, free_count, sizeof(uint32_t));
    if (!cvy_decode_require(decoder, count <= CVY_MAX_ENTITIES && free_count <= count,
                            "has too many slots") ||
        !cvy_decode_allocated(decoder, cvy_index_grow(&decoder->store.context.allocator, index, count))) {
        return;
    }
    for (size_t id = 0; id < count; id++) {
        index->records.items[id] = (cvy_record){0};
        memcpy(&index->records.items[id].generation, generations + id * sizeof(uint32_t), sizeof(uint32_t));
    }
    if (free_count) {
        memcpy(index->free.items, free_ids, free_count * sizeof(uint32_t));
    }
    index->records.count = count;
    index->free.count = free_count;
}

/* The records still have the ids of the loaded tables, until the tables are installed. */
static void install_index(cvy_state *live, cvy_state *loaded)
{
    cvy_store *store = live->store;
    CVY_EXCHANGE(cvy_index, store->index, loaded->store->index);
    for (size_t i = 0; i < store->index.epochs.count; i++) {
        cvy_epoch_set(&store->index.epochs.items[i].records, store->epoch);
        cvy_epoch_set(&store->index.epochs.items[i].free, store->epoch);
    }
}

const cvy_state_kind cvy_index_kind = {
    .name = "id",
    .hash = hash_free_ids,
    .diff_order = order_differs,
    .validate = validate_index,
    .copy_size = sizeof(cvy_index),
    .plan_copy = plan_index,
    .commit_copy = commit_index,
    .release_copy = release_index_copy,
    .tag = "SLOT",
    .is_single_section = true,
    .encode = encode_index,
    .decode = decode_index,
    .install = install_index,
};
