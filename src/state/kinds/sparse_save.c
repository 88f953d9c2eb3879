/* Saves, loads and installs sparse sets. A set has one section, which lists its holders by id. */
#include "state/kinds/sparse.h"

static bool set_is_saved(const cvy_sparse_set *set)
{
    return set->count && !cvy_sparse_is_local(set);
}

void cvy_sparse_mark_types(const cvy_state *state, bool *used)
{
    for (size_t i = 0; i < state->store->sparse_sets.count; i++) {
        const cvy_sparse_set *set = state->store->sparse_sets.items[i];
        used[set->component->id] |= set_is_saved(set);
    }
}

static void encode_set(cvy_encoder *encoder, const cvy_sparse_set *set)
{
    const cvy_type *type = &set->component->type;
    cvy_section_begin(encoder);
    cvy_encode_u64(encoder, type->key);
    cvy_encode_u32(encoder, (uint32_t)set->count);
    for (size_t id = 0, place = 0; (place = cvy_sparse_seek(set, &id)) != CVY_NO_PLACE; id++) {
        cvy_encode_u32(encoder, (uint32_t)id);
        cvy_encode_u64(encoder, set->versions[place]);
        if (type->size) {
            cvy_encode_values(encoder, type, cvy_sparse_value(set, place), 1);
        }
    }
    cvy_section_end(encoder);
}

void cvy_sparse_encode(const cvy_state *state, cvy_encoder *encoder)
{
    for (size_t i = 0; i < state->store->sparse_sets.count; i++) {
        if (set_is_saved(state->store->sparse_sets.items[i])) {
            encode_set(encoder, state->store->sparse_sets.items[i]);
        }
    }
}

void cvy_sparse_decode_holder(cvy_decoder *decoder, cvy_saved_type *saved, cvy_entity entity,
                              uint64_t version)
{
    cvy_store *store = &decoder->store;
    cvy_sparse_set *set = cvy_sparse_keep(store, saved->component);
    if (!cvy_decode_allocated(decoder, set) ||
        !cvy_decode_require(
            decoder, cvy_entity_is_whole(store, entity) && cvy_sparse_place(set, entity) == CVY_NO_PLACE,
            "has an entity that is not alive, or has one twice") ||
        !cvy_decode_allocated(decoder, !cvy_sparse_expect(store, set, &entity, 1) &&
                                           !cvy_sparse_stage(store, set, NULL, 1, false))) {
        return;
    }
    const size_t place = set->count;
    cvy_sparse_commit(store, set, entity, NULL);
    set->versions[place] = version;
    cvy_decode_values(decoder, saved, cvy_sparse_value(set, place), 1);
}

/* The type is no longer sparse, so its holder moves to the table that has it. */
static void decode_former_holder(cvy_decoder *decoder, cvy_saved_type *saved, cvy_entity entity)
{
    cvy_store *store = &decoder->store;
    cvy_table *from = cvy_entity_is_whole(store, entity) ? cvy_table_of_entity(store, entity) : NULL;
    if (!cvy_decode_require(decoder, from && !cvy_table_has(from, saved->component),
                            "has an entity that is not alive, or has one twice")) {
        return;
    }
    cvy_table *to = cvy_table_toggle(store, from, saved->component);
    if (cvy_decode_allocated(decoder, to && !cvy_table_reserve(store, to, to->count + (size_t)1)) && to) {
        cvy_commit_entity(store, entity, to, CVY_NOTHING_COPIED);
        const cvy_column *column = cvy_table_column(to, saved->component->type.key);
        cvy_decode_values(decoder, saved, column->size ? cvy_column_at(column, to->count - 1) : NULL, 1);
    }
}

void cvy_sparse_decode(cvy_state *loaded, cvy_decoder *decoder)
{
    cvy_store *store = loaded->store;
    cvy_saved_type *saved = cvy_decode_type_key(decoder);
    const uint32_t count = cvy_decode_u32(decoder);
    if (!saved ||
        !cvy_decode_require(decoder, cvy_type_is_sparse(&saved->was->type) && !saved->component->set,
                            "is of a type that is not sparse, or repeats a type") ||
        !cvy_decode_fits(decoder, count, sizeof(uint32_t) + sizeof(uint64_t)) ||
        cvy_decode_leaves_out(saved) || !cvy_decode_admit(decoder, saved, count)) {
        return;
    }
    const bool is_sparse = cvy_type_is_sparse(&saved->component->type);
    cvy_sparse_set *set = is_sparse ? cvy_sparse_keep(store, saved->component) : NULL;
    cvy_decode_allocated(decoder,
                         !is_sparse || (set && cvy_sparse_resize(&store->context.allocator, set, count)));
    for (size_t i = 0; i < count && !decoder->result; i++) {
        const uint32_t id = cvy_decode_u32(decoder);
        const uint64_t version = cvy_decode_version(decoder);
        const cvy_entity entity = id < store->index.records.count
                                      ? cvy_entity_make(id, store->index.records.items[id].generation)
                                      : 0;
        is_sparse ? cvy_sparse_decode_holder(decoder, saved, entity, version)
                  : decode_former_holder(decoder, saved, entity);
    }
}

cvy_result cvy_sparse_prepare_install(cvy_state *live, cvy_state *loaded)
{
    const size_t count = loaded->store->sparse_sets.count;
    return !count || cvy_sparse_expect_sets(live->store, count)
               ? CVY_OK
               : cvy_fail_memory(&live->store->context, "loading a world");
}

/* A live set stays, since snapshots may have copies of it, and takes over the memory of the loaded one. */
void cvy_sparse_install(cvy_state *live, cvy_state *loaded)
{
    cvy_store *store = live->store;
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        cvy_sparse_set *set = store->sparse_sets.items[i];
        if (!cvy_sparse_is_local(set)) {
            cvy_sparse_empty(&store->context, set);
            atomic_init(&set->epoch, store->epoch);
        }
    }
    cvy_sparse_settle_local(store, 0);
    while (loaded->store->sparse_sets.count) {
        cvy_sparse_set *set = loaded->store->sparse_sets.items[--loaded->store->sparse_sets.count];
        cvy_component *ours = cvy_component_counterpart(&store->types, set->component);
        if (!ours->set) {
            cvy_sparse_adopt_set(store, set, ours);
            continue;
        }
        set->component = ours;
        atomic_init(&set->epoch, store->epoch);
        memcpy(ours->set, set, sizeof *set);
        CVY_DELETE(&store->context.allocator, cvy_sparse_set, set);
    }
}
