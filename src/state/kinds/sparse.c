/* Sparse sets as a kind of state. A set has one epoch, so a snapshot or a hash takes all of it or nothing.
 * Local sets take no part, but must let go of the entities that a restore or a load replaces. */
#include "state/kinds/sparse.h"

#include "state/diff.h"
#include "state/kinds/kinds.h"
#include "state/retyping.h"
#include "state/validate.h"

/* A snapshot's copies, by component id. They have no `places`. */
typedef CVY_VECTOR(cvy_sparse_set *) kept_sets;

static bool set_is_newer(const cvy_sparse_set *set, uint64_t since)
{
    return atomic_load_explicit(&set->epoch, memory_order_relaxed) > since;
}

static uint64_t hash_set_of_type(cvy_state *state, cvy_hasher *hasher, const cvy_component *component)
{
    (void)state;
    const cvy_sparse_set *set = component->set;
    if (!set || !set->count || cvy_sparse_is_local(set)) {
        return 0;
    }
    return cvy_hash_presence(component->type.key, set->entities, set->count) +
           cvy_hash_values(hasher,
                           &(cvy_owned_values){&component->type, set->values, set->entities, set->count});
}

static uint64_t hash_sets(cvy_state *state, cvy_hasher *hasher)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < state->store->sparse_sets.count; i++) {
        cvy_sparse_set *set = state->store->sparse_sets.items[i];
        if (!set->has_sum || set_is_newer(set, hasher->since)) {
            set->sum = hash_set_of_type(state, hasher, set->component);
            set->has_sum = !cvy_type_hashes_by_hook(&set->component->type);
        }
        sum += set->sum;
    }
    return sum;
}

static bool holder_differs(cvy_comparison *comparison, cvy_entity entity, const cvy_type *type)
{
    cvy_value_pair pair = {.owner = entity};
    for (size_t side = 0; side < 2; side++) {
        const cvy_store *store = comparison->sides[side].store;
        const cvy_component *component = cvy_component_find(&store->types, type->key);
        const cvy_held held = component && !cvy_type_is_local(&component->type)
                                  ? cvy_held_find(store, entity, component)
                                  : (cvy_held){0};
        if (!held.is_held) {
            cvy_diff_name_place(comparison, entity, type);
            return cvy_diff_say_either(comparison->out, side, "present", "absent");
        }
        pair.types[side] = &component->type;
        pair.values[side] = held.value;
    }
    return cvy_values_differ(comparison, &pair);
}

/* Describes the difference with the lowest id, and among those the first by name. */
static bool sets_differ(cvy_state *const sides[2], cvy_comparison *comparison)
{
    const char *found = NULL;
    uint32_t lowest = UINT32_MAX;
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < sides[side]->store->sparse_sets.count; i++) {
            const cvy_sparse_set *set = sides[side]->store->sparse_sets.items[i];
            const cvy_type *type = &set->component->type;
            for (size_t place = 0; !cvy_sparse_is_local(set) && place < set->count; place++) {
                const uint32_t id = (uint32_t)set->entities[place];
                if ((id < lowest || (found && id == lowest && strcmp(type->name, found) < 0)) &&
                    holder_differs(comparison, set->entities[place], type)) {
                    lowest = id;
                    found = type->name;
                }
            }
        }
    }
    return found != NULL;
}

static const char *holder_fault(const cvy_store *store, const cvy_sparse_set *set, size_t place)
{
    const cvy_type *type = &set->component->type;
    if (!cvy_entity_is_whole(store, set->entities[place]) ||
        cvy_sparse_place(set, set->entities[place]) != place) {
        return "is destroyed, or is not where its id leads";
    }
    if (set->versions[place] > store->context.version) {
        return "has a change from the future";
    }
    return type->item_size && !cvy_buffer_is_sound(type, cvy_sparse_value(set, place))
               ? "has more items than room"
               : NULL;
}

static bool validate_sets(const cvy_state *state, cvy_flaw *flaw)
{
    for (size_t i = 0; i < state->store->sparse_sets.count; i++) {
        const cvy_sparse_set *set = state->store->sparse_sets.items[i];
        for (size_t place = 0; place < set->count; place++) {
            const char *fault = holder_fault(state->store, set, place);
            if (fault) {
                return cvy_flaw_found(flaw, CVY_ENTITY_FORMAT ", which holds %s, %s",
                                      CVY_ENTITY_PARTS(set->entities[place]), set->component->type.name,
                                      fault);
            }
        }
    }
    return true;
}

static cvy_sparse_set *keep_copy_of_set(cvy_store *store, kept_sets *kept, const cvy_sparse_set *live)
{
    const size_t id = live->component->id;
    if (!CVY_EXTEND(&store->context.allocator, kept, id + 1)) {
        return NULL;
    }
    kept->items[id] = kept->items[id] ? kept->items[id] : CVY_NEW(&store->context.allocator, cvy_sparse_set);
    if (kept->items[id]) {
        kept->items[id]->component = live->component;
    }
    return kept->items[id];
}

static cvy_result plan_set(const cvy_mirror *mirror, cvy_sparse_set *live, cvy_sparse_set *copy)
{
    cvy_store *store = mirror->store;
    const cvy_component *component = live->component;
    cvy_sparse_set *to = cvy_mirror_to(mirror, live, copy);
    const cvy_sparse_set *from = cvy_mirror_from(mirror, live, copy);
    if (!copy || !cvy_sparse_reserve(&store->context.allocator, to, from->count)) {
        return cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while copying %s",
                        component->type.name);
    }
    if (mirror->restoring && from->count && cvy_sparse_expect(store, live, from->entities, from->count)) {
        return CVY_ERROR_MEMORY;
    }
    const cvy_transfer values = {to->values,  from->values, component->type.size,
                                 from->count, to->count,    .owner = component->owns ? component : NULL};
    return values.size ? cvy_transfers_add(store, mirror->transfers, values) : CVY_OK;
}

static cvy_result plan_sets(cvy_state *state, void *kept, const cvy_mirror *mirror)
{
    cvy_store *store = state->store;
    cvy_result result = cvy_transfers_expect(store, mirror->transfers, store->sparse_sets.count);
    for (size_t i = 0; i < store->sparse_sets.count && !result; i++) {
        cvy_sparse_set *live = store->sparse_sets.items[i];
        if (!cvy_sparse_is_local(live) && set_is_newer(live, mirror->since)) {
            result = plan_set(mirror, live, keep_copy_of_set(store, kept, live));
        }
    }
    return result;
}

/* Points the id of each holder at its place, or at none. */
static void list_places(const cvy_sparse_set *set, bool are_held)
{
    for (size_t place = 0; place < set->count; place++) {
        uint32_t *slot = cvy_sparse_slot(set, set->entities[place]);
        CVY_ASSUME(slot);
        *slot = are_held ? (uint32_t)place + 1 : 0;
    }
}

static void copy_holders(cvy_sparse_set *to, const cvy_sparse_set *from)
{
    to->count = from->count;
    if (from->count) {
        memcpy(to->entities, from->entities, from->count * sizeof *from->entities);
        memcpy(to->versions, from->versions, from->count * sizeof *from->versions);
    }
    atomic_init(&to->version, atomic_load_explicit(&from->version, memory_order_relaxed));
}

static void commit_sets(cvy_state *state, void *copy, const cvy_mirror *mirror)
{
    cvy_store *store = state->store;
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        cvy_sparse_set *live = store->sparse_sets.items[i];
        if (cvy_sparse_is_local(live) || !set_is_newer(live, mirror->since)) {
            continue;
        }
        cvy_sparse_set *kept = ((kept_sets *)copy)->items[live->component->id];
        if (mirror->restoring) {
            list_places(live, false);
            copy_holders(live, kept);
            list_places(live, true);
            atomic_init(&live->epoch, store->epoch);
        } else {
            copy_holders(kept, live);
        }
    }
    if (mirror->restoring) {
        cvy_sparse_settle_local(store, mirror->since);
    }
}

void cvy_sparse_settle_local(cvy_store *store, uint64_t since)
{
    cvy_id_epochs *births = store->sparse_keeper ? &store->sparse_keeper->births : NULL;
    if (!births || !births->floor) {
        return;
    }
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        cvy_sparse_set *set = store->sparse_sets.items[i];
        for (size_t place = set->count; cvy_sparse_is_local(set) && place-- > 0;) {
            const size_t id = (uint32_t)set->entities[place];
            set->versions[place] = CVY_MIN(set->versions[place], store->context.version);
            if (cvy_id_epochs_seek(births, since, id, id + 1) == id ||
                !cvy_entity_is_whole(store, set->entities[place])) {
                cvy_sparse_remove(store, set, place, NULL, true);
            }
        }
    }
    cvy_id_epochs_renew(births, since, store->epoch);
}

static kept_sets *kept_sets_in(const cvy_retyping *retyping)
{
    return cvy_snapshot_copy(retyping->snapshot, cvy_state_of(retyping->store, &cvy_sparse_kind));
}

cvy_sparse_set *cvy_sparse_set_in(const cvy_retyping *retyping, const cvy_component *component)
{
    const kept_sets *kept = kept_sets_in(retyping);
    return !kept ? component->set : component->id < kept->count ? kept->items[component->id] : NULL;
}

cvy_sparse_set *cvy_sparse_keep_set_in(const cvy_retyping *retyping, cvy_component *component)
{
    kept_sets *kept = kept_sets_in(retyping);
    cvy_sparse_set *set = kept ? keep_copy_of_set(retyping->store, kept, component->set)
                               : cvy_sparse_keep(retyping->store, component);
    if (kept && !set) {
        cvy_retyping_fail_memory(retyping);
    }
    return set;
}

static void release_set_memory(cvy_store *store, void *object)
{
    cvy_sparse_set *set = object;
    set->count = 0;
    cvy_sparse_resize(&store->context.allocator, set, 0);
}

const cvy_sparse_set *cvy_sparse_renew(cvy_retyping *retyping, cvy_sparse_set *set, size_t capacity)
{
    const cvy_sparse_set *old = cvy_retyping_set_aside(retyping, set, sizeof *set, release_set_memory);
    if (!old) {
        return NULL;
    }
    set->values = NULL;
    set->count = set->capacity = 0;
    set->has_sum = false;
    atomic_init(&set->epoch, retyping->store->epoch);
    if (!cvy_sparse_resize(&retyping->store->context.allocator, set, capacity)) {
        cvy_retyping_fail_memory(retyping);
        return NULL;
    }
    return old;
}

/* The tables have dealt with the types that come from them or go to them. */
static cvy_result retype_sets(cvy_state *state, void *copy, cvy_retyping *retyping)
{
    (void)copy;
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < state->store->sparse_sets.count && !result; i++) {
        const cvy_component *component = state->store->sparse_sets.items[i]->component;
        const cvy_retype *retype = cvy_retype_of(retyping, component);
        cvy_sparse_set *set = cvy_sparse_set_in(retyping, component);
        if (!retype || !set || !cvy_type_is_sparse(&component->type) ||
            !cvy_type_is_sparse(&retype->former->type)) {
            continue;
        }
        const cvy_sparse_set *old = cvy_sparse_renew(retyping, set, set->count);
        if (!old) {
            return CVY_ERROR_MEMORY;
        }
        copy_holders(set, old);
        result = cvy_retyping_convert(retyping, component, cvy_sparse_value(set, 0),
                                      retype->former->type.size ? old->values : NULL, old->count);
    }
    return result;
}

static bool sparse_set_precedes(const void *a, const void *b)
{
    return (*(cvy_sparse_set *const *)a)->component->type.key <
           (*(cvy_sparse_set *const *)b)->component->type.key;
}

/* Frees the sets of types that are not sparse, which are empty by now. */
static void finish_retyping_sets(cvy_state *state, void *copy)
{
    cvy_store *store = state->store;
    kept_sets *kept = copy;
    size_t left = 0;
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        cvy_component *component = store->sparse_sets.items[i]->component;
        const bool has_place = !kept || component->id < kept->count;
        cvy_sparse_set **set = kept && has_place ? &kept->items[component->id] : &component->set;
        if (has_place && *set && !cvy_type_is_sparse(&component->type)) {
            CVY_ASSERT(!(*set)->count);
            cvy_sparse_empty(&store->context, *set);
            CVY_DELETE(&store->context.allocator, cvy_sparse_set, *set);
            *set = NULL;
        }
        if (component->set) {
            store->sparse_sets.items[left++] = component->set;
        }
    }
    store->sparse_sets.count = left;
    cvy_sort((void *)store->sparse_sets.items, left, sizeof(cvy_sparse_set *), sparse_set_precedes);
}

static void trim_set(cvy_store *store, cvy_sparse_set *set)
{
    if (set) {
        cvy_buffers_trim(&store->context, &set->component->type, set->values, set->count);
        cvy_pages_free(&store->context.allocator, &set->places, sizeof(uint32_t), true);
        (void)(set->count == set->capacity || cvy_sparse_resize(&store->context.allocator, set, set->count));
    }
}

static void trim_sets(cvy_state *state)
{
    for (size_t i = 0; i < state->store->sparse_sets.count; i++) {
        trim_set(state->store, state->store->sparse_sets.items[i]);
    }
}

static void trim_kept_sets(cvy_state *state, void *copy)
{
    for (size_t id = 0; id < ((kept_sets *)copy)->count; id++) {
        trim_set(state->store, ((kept_sets *)copy)->items[id]);
    }
}

/* The copies go in the order of the live sets, since ids depend on history and hooks show the order. */
static void release_kept_sets(cvy_state *state, void *copy)
{
    cvy_store *store = state->store;
    kept_sets *kept = copy;
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        const size_t id = store->sparse_sets.items[i]->component->id;
        if (id < kept->count && kept->items[id]) {
            cvy_sparse_empty(&store->context, kept->items[id]);
            CVY_DELETE(&store->context.allocator, cvy_sparse_set, kept->items[id]);
        }
    }
    CVY_FREE(&store->context.allocator, kept);
}

static void release_sets(cvy_state *state, void *data)
{
    (void)data;
    cvy_sparse_release(state->store);
}

const cvy_state_kind cvy_sparse_kind = {
    .name = "sparse set",
    .hash = hash_sets,
    .hash_type = hash_set_of_type,
    .diff = sets_differ,
    .validate = validate_sets,
    .copy_size = sizeof(kept_sets),
    .plan_copy = plan_sets,
    .commit_copy = commit_sets,
    .trim_copy = trim_kept_sets,
    .release_copy = release_kept_sets,
    .tag = "SPRS",
    .mark_types = cvy_sparse_mark_types,
    .encode = cvy_sparse_encode,
    .decode = cvy_sparse_decode,
    .prepare_install = cvy_sparse_prepare_install,
    .install = cvy_sparse_install,
    .retype = retype_sets,
    .after_retyping = finish_retyping_sets,
    .trim = trim_sets,
    .release = release_sets,
};
