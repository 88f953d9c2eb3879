/* The registered types as a kind of state. Types are never forgotten, so hashes and snapshots leave them out.
 * A saved file describes the ones that it uses, and save/decode_types.c matches those with the program's. */
#include "state/kinds/kinds.h"
#include "state/save/describe.h"
#include "state/validate.h"

typedef struct loaded_types {
    size_t count_before; /* how many the live store had before the load */
} loaded_types;

static bool validate_types(const cvy_state *state, cvy_flaw *flaw)
{
    const cvy_registry *types = &state->store->types;
    for (size_t id = 0; id < types->count; id++) {
        const cvy_component *component = types->items[id];
        if (component->id != id || cvy_component_find(types, component->type.key) != component) {
            return cvy_flaw_found(flaw, "type %s is not where its id and key lead", component->type.name);
        }
    }
    return true;
}

/* A type that nothing uses is left out, so that the bytes do not depend on the world's history. */
static void encode_types(const cvy_state *state, cvy_encoder *encoder)
{
    cvy_store *store = state->store;
    CVY_VECTOR(bool) used = {0};
    cvy_sorted_map sorted = {0};
    if (cvy_encode_allocated(encoder,
                             CVY_EXTEND(&store->context.allocator, &used, store->types.count) &&
                                 cvy_map_sort(&store->context.allocator, &store->types.by_key, &sorted))) {
        CVY_EACH_STATE (user, store) {
            if (user->kind->mark_types) {
                user->kind->mark_types(user, used.items);
            }
        }
        for (size_t i = 0; used.items && i < sorted.count; i++) {
            const cvy_component *component = sorted.items[i].value;
            if (used.items[component->id]) {
                cvy_section_begin(encoder);
                cvy_encode_description(encoder, component);
                cvy_section_end(encoder);
            }
        }
    }
    CVY_FREE(&store->context.allocator, &used);
    CVY_FREE(&store->context.allocator, &sorted);
}

static cvy_result provide_types(cvy_state *live, cvy_state *loaded)
{
    cvy_registry *types = &live->store->types;
    ((loaded_types *)loaded->data)->count_before = types->count;
    cvy_result result = CVY_OK;
    for (size_t id = 0; id < loaded->store->types.count && !result; id++) {
        const cvy_component *theirs = loaded->store->types.items[id];
        cvy_component *ours = cvy_component_counterpart(types, theirs);
        if (!ours) {
            result = cvy_component_copy(types, theirs, &ours);
        }
    }
    return result;
}

static void withdraw_types(cvy_state *live, cvy_state *loaded)
{
    while (live->store->types.count > ((loaded_types *)loaded->data)->count_before) {
        cvy_registry_remove_last(&live->store->types);
    }
    cvy_column_lists_drop_newest(live->store);
}

const cvy_state_kind cvy_types_kind = {
    .name = "type",
    .size = sizeof(loaded_types),
    .validate = validate_types,
    .tag = CVY_TYPE_TAG,
    .encode = encode_types,
    .decode = cvy_decode_type,
    .prepare_install = provide_types,
    .cancel_install = withdraw_types,
};
