/* The entity index as a kind of state: each id's generation and row, and the order of the free ids. */
#include "state/diff.h"
#include "state/kinds/kinds.h"
#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"
#include "state/validate.h"
#include "tables/id_arrays.h"
#include "tables/renumber.h"

/* The kind's data: the summands of the free ids in the latest hash. */
typedef struct free_id_sums {
    CVY_VECTOR(uint64_t) chunks; /* the sum for each chunk of the stack that was full */
    size_t id_count;             /* on which every summand depends */
} free_id_sums;

static uint64_t read_epoch(const _Atomic uint64_t *epoch)
{
    return atomic_load_explicit(epoch, memory_order_relaxed);
}

static uint64_t sum_free_ids(const cvy_index *index, uint64_t salt, size_t begin, size_t end)
{
    uint64_t sum = 0;
    for (size_t i = begin; i < end; i++) {
        uint32_t id = index->free.items[i];
        sum += cvy_summand_of_word(salt, cvy_entity_make(id, index->records.items[id].generation), i);
    }
    return sum;
}

/* The tables hash the living entities. An id that is neither alive nor free is retired, which the count of
 * ids shows. */
static uint64_t hash_free_ids(cvy_state *state, cvy_hasher *hasher)
{
    const cvy_index *index = &state->store->index;
    free_id_sums *sums = state->data;
    const uint64_t salt = cvy_hash_word(index->records.count, CVY_SALT_FREE);
    const size_t known = sums->id_count == index->records.count ? sums->chunks.count : 0;
    const size_t full = index->free.count / CVY_CHUNK_ROWS;
    sums->id_count = index->records.count;
    sums->chunks.count = CVY_RESERVE(&state->store->context.allocator, &sums->chunks, full) ? full : 0;
    uint64_t sum = salt + sum_free_ids(index, salt, sums->chunks.count * CVY_CHUNK_ROWS, index->free.count);
    for (size_t i = 0; i < sums->chunks.count; i++) {
        if (i >= known || read_epoch(&index->epochs.items[i].free) > hasher->since) {
            sums->chunks.items[i] = sum_free_ids(index, salt, i * CVY_CHUNK_ROWS, (i + 1) * CVY_CHUNK_ROWS);
        }
        sum += sums->chunks.items[i];
    }
    return sum;
}

static void release_free_id_sums(cvy_state *state, void *data)
{
    CVY_FREE(&state->store->context.allocator, &((free_id_sums *)data)->chunks);
}

static void trim_index(cvy_state *state)
{
    release_free_id_sums(state, state->data);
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

/* A restore frees reserved ids between plan and commit, which may write anywhere. So then all is copied. */
static bool index_copies_all(const cvy_mirror *mirror)
{
    return !mirror->since || mirror->store->index.reserved;
}

/* Should a restore fail, the epochs that its plan has set only cost a copy. */
static cvy_result plan_records(const cvy_mirror *mirror, const cvy_index *to, const cvy_index *from)
{
    const cvy_index *live = &mirror->store->index;
    const size_t count = from->records.count;
    const size_t shared = index_copies_all(mirror) ? 0 : CVY_MIN(count, to->records.count);
    cvy_partial_copy partial = {
        .mirror = mirror,
        .whole = {.to = (char *)to->records.items,
                  .from = (const char *)from->records.items,
                  .size = sizeof(cvy_record),
                  .count = count},
        .result = cvy_transfers_expect(mirror->store, mirror->transfers, count / CVY_IDS_PER_EPOCH / 2 + 1)};
    for (size_t first = 0; first < count; first += CVY_CHUNK_ROWS) {
        const size_t last = CVY_MIN(first + CVY_CHUNK_ROWS, count);
        if (last <= shared &&
            read_epoch(&live->epochs.items[first / CVY_CHUNK_ROWS].records) <= mirror->since) {
            continue;
        }
        for (size_t id = first; id < last; id += CVY_IDS_PER_EPOCH) {
            const size_t end = CVY_MIN(id + CVY_IDS_PER_EPOCH, last);
            if (end > shared ||
                read_epoch(&live->fine_epochs.items[id / CVY_IDS_PER_EPOCH]) > mirror->since) {
                cvy_partial_copy_add(&partial, id, end);
                if (mirror->restoring) {
                    cvy_index_stamp(live, id, mirror->store->epoch);
                }
            }
        }
    }
    return cvy_partial_copy_finish(&partial);
}

static cvy_result plan_free_ids(const cvy_mirror *mirror, const cvy_index *to, const cvy_index *from)
{
    const size_t count = from->free.count;
    const size_t shared = index_copies_all(mirror) ? 0 : CVY_MIN(count, to->free.count);
    cvy_partial_copy partial = {.mirror = mirror,
                                .whole = {.to = (char *)to->free.items,
                                          .from = (const char *)from->free.items,
                                          .size = sizeof(uint32_t),
                                          .count = count},
                                .result = cvy_transfers_expect(mirror->store, mirror->transfers,
                                                               from->records.count / CVY_CHUNK_ROWS / 2 + 1)};
    for (size_t first = 0; first < count; first += CVY_CHUNK_ROWS) {
        const size_t end = CVY_MIN(first + CVY_CHUNK_ROWS, count);
        _Atomic uint64_t *epoch = &mirror->store->index.epochs.items[first / CVY_CHUNK_ROWS].free;
        if (end > shared || read_epoch(epoch) > mirror->since) {
            cvy_partial_copy_add(&partial, first, end);
            if (mirror->restoring) {
                cvy_epoch_set(epoch, mirror->store->epoch);
            }
        }
    }
    return cvy_partial_copy_finish(&partial);
}

static cvy_result plan_index(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    const cvy_allocator *allocator = &state->store->context.allocator;
    cvy_index *to = cvy_mirror_to(mirror, &state->store->index, copy);
    const cvy_index *from = cvy_mirror_from(mirror, &state->store->index, copy);
    if (!cvy_index_grow(allocator, to, from->records.count) ||
        !cvy_index_track(allocator, &state->store->index)) {
        return cvy_fail_memory(&mirror->store->context, "copying the entity index");
    }
    cvy_result result = plan_records(mirror, to, from);
    return result ? result : plan_free_ids(mirror, to, from);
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

/* A copy takes no ids and frees none, so it needs no room until the next take. */
static void trim_index_copy(cvy_state *state, void *copy)
{
    cvy_index *index = copy;
    CVY_SHRINK(&state->store->context.allocator, &index->records);
    CVY_SHRINK(&state->store->context.allocator, &index->free);
    CVY_FREE(&state->store->context.allocator, &index->epochs);
    index->room = 0;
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
    _Static_assert(offsetof(cvy_record, generation) == 0, "the next call reads it there");
    cvy_encode_u32_of_each(encoder, index->records.items, index->records.count, sizeof(cvy_record));
    cvy_encode_u32(encoder, (uint32_t)index->free.count);
    cvy_encode_array(encoder, index->free.items, index->free.count * sizeof *index->free.items);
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

static cvy_result prepare_for_index(cvy_state *live, cvy_state *loaded)
{
    cvy_store *store = live->store;
    return cvy_id_arrays_grow(&store->context.allocator, &store->index, loaded->store->index.room)
               ? CVY_OK
               : cvy_fail_memory(&store->context, "loading a world");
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
    CVY_EXCHANGE(cvy_id_array *, live->store->index.arrays, loaded->store->index.arrays);
}

static void renumber_tables_in_index_copy(cvy_state *state, void *copy)
{
    cvy_index_renumber_tables(state->store, copy);
}

const cvy_state_kind cvy_index_kind = {
    .name = "id",
    .size = sizeof(free_id_sums),
    .hash = hash_free_ids,
    .diff_order = order_differs,
    .validate = validate_index,
    .copy_size = sizeof(cvy_index),
    .plan_copy = plan_index,
    .commit_copy = commit_index,
    .trim_copy = trim_index_copy,
    .renumber_tables = renumber_tables_in_index_copy,
    .release_copy = release_index_copy,
    .tag = "SLOT",
    .is_single_section = true,
    .encode = encode_index,
    .decode = decode_index,
    .prepare_install = prepare_for_index,
    .install = install_index,
    .trim = trim_index,
    .release = release_free_id_sums,
};
