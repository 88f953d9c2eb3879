/* The host's calls that hash, compare and check worlds, and carry entities between them. */
#include "features/relations.h"
#include "features/scene.h"
#include "state/diff.h"
#include "state/hash.h"
#include "state/validate.h"
#include "world/world.h"

#include <stdio.h>

/* A value is stamped when a pointer to it is handed out, and may be written for as long as that pointer
 * lasts: after this hash, too. So while any such pointer may last, the next hash looks again at what this one
 * did. */
uint64_t cvy_world_hash(cvy_world *world)
{
    if (cvy_world_enter(world, CVY_NEED_VALUES, __func__)) {
        return 0;
    }
    const cvy_reading reading = cvy_reading_begin(world, 0);
    cvy_store *store = &world->store;
    cvy_hash_history *history = &world->hashes;
    const uint64_t hash = cvy_states_hash(store, NULL, history->since);
    const uint64_t period = cvy_world_period(world);
    const bool iterating = cvy_gate_get(&store->context) & CVY_GATE_ITERATING;
    if (!iterating && !world->schedule.lent && history->modified_period != period) {
        history->since = store->epoch;
    } else if (history->period != period) {
        history->since = history->epoch;
    }
    /* An iteration stamps all its batches with the epoch in which it began, so that one must go on. */
    history->epoch = iterating ? store->epoch - 1 : store->epoch++;
    history->period = period;
    cvy_reading_end(reading);
    return hash;
}

uint64_t cvy_component_hash_type(cvy_world *world, const cvy_type *type)
{
    cvy_component *component = NULL;
    if (cvy_world_enter(world, CVY_NEED_VALUES, __func__) ||
        cvy_component_consult(&world->store.types, type, &component)) {
        return 0;
    }
    const cvy_reading reading = cvy_reading_begin(world, 0);
    const uint64_t hash = component ? cvy_states_hash(&world->store, component, 0) : cvy_hash_of_sum(0);
    cvy_reading_end(reading);
    return hash;
}

/* A null world has no callback, so the other one reports it. */
static cvy_result enter_both(cvy_world *first, cvy_world *second, cvy_need need, const char *call)
{
    if (!first || !second) {
        cvy_world *given = first ? first : second;
        cvy_report(given ? &given->store.context.failures.reporter : NULL, CVY_ERROR_ARGUMENT,
                   "%s was given a null world", call);
        return CVY_ERROR_ARGUMENT;
    }
    cvy_result result = cvy_world_enter(first, need, call);
    return result ? result : cvy_world_enter(second, need, call);
}

bool cvy_world_diff(cvy_world *first, cvy_world *second, cvy_difference *out)
{
    cvy_difference unwanted;
    out = out ? out : &unwanted;
    *out = (cvy_difference){0};
    cvy_result result = enter_both(first, second, CVY_NEED_VALUES, __func__);
    if (result) {
        (void)snprintf(out->message, sizeof out->message, "the worlds were not compared: %s",
                       cvy_result_text(result));
        return true;
    }
    /* Every thread takes the two locks in one order. */
    const bool first_is_lower = (uintptr_t)first < (uintptr_t)second;
    const cvy_reading outer = cvy_reading_begin(first_is_lower ? first : second, 0);
    const cvy_reading inner = cvy_reading_begin(first_is_lower ? second : first, 0);
    const bool differ = cvy_states_differ(&first->store, &second->store, out);
    cvy_reading_end(inner);
    cvy_reading_end(outer);
    return differ;
}

cvy_result cvy_world_validate(cvy_world *world)
{
    cvy_flaw flaw;
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, __func__);
    if (result) {
        return result;
    }
    const cvy_reading reading = cvy_reading_begin(world, 0);
    const bool is_sound = cvy_states_are_sound(&world->store, &flaw);
    cvy_reading_end(reading);
    return is_sound
               ? CVY_OK
               : cvy_fail(&world->store.context, CVY_ERROR_FORMAT, "the world is corrupt: %s", flaw.text);
}

static cvy_result carry_between(cvy_world *to, cvy_world *from, cvy_query query, cvy_scene scene,
                                const char *call)
{
    cvy_result result = enter_both(to, from, CVY_NEED_CHANGE, call);
    if (result) {
        return result;
    }
    if (to == from || (scene.handle_count && !scene.handles)) {
        return cvy_fail(&to->store.context, CVY_ERROR_ARGUMENT, "%s was given %s", call,
                        to == from ? "the same world twice" : "a count of entities, but a null list");
    }
    scene.to = &to->store;
    scene.from = &from->store;
    if (query) {
        cvy_view view;
        result = cvy_catalog_view(&from->catalog, query, &view);
        if (result) {
            return result;
        }
        cvy_entity_list *roots = &from->store.workspace.entities;
        const size_t count = cvy_view_count(view).entities;
        roots->count = 0;
        if (!CVY_RESERVE(&from->store.context.allocator, roots, count)) {
            return cvy_fail_memory(&to->store.context, "listing the entities of a scene");
        }
        cvy_view_copy(view, roots->items, count);
        roots->count = count;
        scene.roots = roots;
    }
    result = cvy_scene_carry(&scene);
    return scene.copying ? result : cvy_relations_settle(scene.from, result);
}

cvy_result cvy_scene_move(cvy_world *to, cvy_world *from, cvy_query query, cvy_entity *entities, size_t count)
{
    return carry_between(to, from, query, (cvy_scene){.handles = entities, .handle_count = count}, __func__);
}

cvy_result cvy_scene_copy(cvy_world *to, cvy_world *from, cvy_query query, cvy_entity *entities, size_t count)
{
    return carry_between(to, from, query,
                         (cvy_scene){.copying = true, .handles = entities, .handle_count = count}, __func__);
}
