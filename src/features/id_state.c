/* Hashes, compares, copies and saves a store's cvy_id_state. The ids themselves are in a column. */
#include "features/id_state.h"

#include "change/ids.h"
#include "state/diff.h"
#include "state/type_records.h"

/* The birth shard alone is a setting, and becomes state with the first id. */
static cvy_id_state id_state_in_use(const cvy_state *state)
{
    const cvy_id_state ids = state->store->ids.state;
    return cvy_id_count(ids.last) || ids.stand_ins_kept ? ids : (cvy_id_state){0};
}

static uint64_t hash_id_state(cvy_state *state, cvy_hasher *hasher)
{
    (void)hasher;
    const cvy_id_state ids = id_state_in_use(state);
    return ids.last || ids.stand_ins_kept
               ? cvy_summand_of_word(cvy_type_key("ids"), ids.stand_ins_kept, ids.last)
               : 0;
}

static bool id_states_differ(cvy_state *const sides[2], cvy_comparison *comparison)
{
    const cvy_id_state first = id_state_in_use(sides[0]);
    const cvy_id_state second = id_state_in_use(sides[1]);
    if (first.last != second.last) {
        return cvy_diff_say(comparison->out,
                            "the first world last gave " CVY_ID_FORMAT ", and the second " CVY_ID_FORMAT,
                            CVY_ID_PARTS(first.last), CVY_ID_PARTS(second.last));
    }
    return first.stand_ins_kept != second.stand_ins_kept &&
           cvy_diff_say(comparison->out, "their last searches kept different numbers of stand-ins");
}

static void copy_id_state(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    cvy_id_state *live = &state->store->ids.state;
    *(cvy_id_state *)cvy_mirror_to(mirror, live, copy) =
        *(const cvy_id_state *)cvy_mirror_from(mirror, live, copy);
}

static void encode_id_state(const cvy_state *state, cvy_encoder *encoder)
{
    const cvy_id_state ids = id_state_in_use(state);
    if (ids.last || ids.stand_ins_kept) {
        cvy_section_begin(encoder);
        cvy_encode_u64(encoder, ids.last);
        cvy_encode_u64(encoder, ids.stand_ins_kept);
        cvy_section_end(encoder);
    }
}

static void decode_id_state(cvy_state *loaded, cvy_decoder *decoder)
{
    cvy_id_state *ids = &loaded->store->ids.state;
    cvy_decode_require(decoder, !ids->last && !ids->stand_ins_kept, "comes twice");
    ids->last = cvy_decode_u64(decoder);
    ids->stand_ins_kept = cvy_decode_u64(decoder);
    cvy_decode_require(decoder,
                       (!cvy_id_count(ids->last) || cvy_id_is_sound(ids->last)) &&
                           ids->stand_ins_kept <= CVY_MAX_ENTITIES,
                       "has a count that no world reaches");
}

static void install_id_state(cvy_state *live, cvy_state *loaded)
{
    cvy_store *store = live->store;
    const cvy_id_state ids = id_state_in_use(loaded);
    const uint64_t last = store->ids.state.last;
    store->ids.state = ids.last || ids.stand_ins_kept ? ids : (cvy_id_state){last - cvy_id_count(last), 0};
}

static void release_id_users(cvy_state *state, void *data)
{
    (void)state;
    for (cvy_id_user *user = *(cvy_id_user **)data, *next = NULL; user; user = next) {
        next = user->next;
        user->release(user);
    }
}

const cvy_state_kind cvy_ids_kind = {
    .name = "id",
    .size = sizeof(cvy_id_user *),
    .release = release_id_users,
    .hash = hash_id_state,
    .diff = id_states_differ,
    .copy_size = sizeof(cvy_id_state),
    .commit_copy = copy_id_state,
    .tag = "IDCT",
    .encode = encode_id_state,
    .decode = decode_id_state,
    .install = install_id_state,
};
