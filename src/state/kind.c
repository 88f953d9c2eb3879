/* Keeps a store's list of kinds. */
#include "state/kind.h"

size_t cvy_states_copy_size(const cvy_store *store)
{
    const cvy_state *last = store->states.count ? &store->states.items[store->states.count - 1] : NULL;
    return last ? cvy_round_up(last->copy_offset + last->kind->copy_size, CVY_VECTOR_ALIGNMENT) : 0;
}

cvy_result cvy_states_add(cvy_store *store, const cvy_state_kind *kind, void *owner)
{
    CVY_ASSERT(!kind->tag == !kind->encode && !kind->tag == !kind->decode);
    const cvy_allocator *allocator = &store->context.allocator;
    const cvy_state state = {
        .kind = kind,
        .store = store,
        .data = kind->size ? cvy_allocate_zeroed(allocator, kind->size, CVY_VECTOR_ALIGNMENT) : NULL,
        .owner = owner,
        .copy_offset = cvy_states_copy_size(store),
    };
    if ((kind->size && !state.data) || !CVY_PUSH(allocator, &store->states, state)) {
        cvy_release(allocator, state.data, kind->size, CVY_VECTOR_ALIGNMENT);
        return cvy_fail_memory(&store->context, "making a world");
    }
    return CVY_OK;
}

void cvy_states_before_replacing(cvy_store *store, uint64_t since)
{
    store->replaced_epoch = store->epoch;
    CVY_EACH_STATE (state, store) {
        if (state->kind->before_replacing) {
            state->kind->before_replacing(state, since);
        }
    }
}

void cvy_states_trim(cvy_store *store)
{
    CVY_EACH_STATE (state, store) {
        if (state->kind->trim) {
            state->kind->trim(state);
        }
    }
    cvy_store_trim(store);
}

void cvy_states_release(cvy_store *store)
{
    CVY_EACH_STATE (state, store) {
        if (state->kind->release) {
            state->kind->release(state, state->data);
        }
        cvy_release(&store->context.allocator, state->data, state->kind->size, CVY_VECTOR_ALIGNMENT);
    }
    CVY_FREE(&store->context.allocator, &store->states);
    cvy_store_release(store);
}
