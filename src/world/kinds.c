/* The list of the kinds of state that a world has. state/kind.h says what a kind is. */
#include "state/kinds/kinds.h"
#include "features/blobs.h"
#include "features/events.h"
#include "features/field_index.h"
#include "features/hierarchy.h"
#include "features/id_state.h"
#include "features/lists.h"
#include "features/reactions.h"
#include "features/resources.h"
#include "query/query_state.h"
#include "schedule/progress.h"
#include "world/world.h"

cvy_result cvy_world_add_kinds(cvy_world *world)
{
    /* Saved files have their sections in this order, so the kinds that are here never change places. A kind
     * comes after those whose state it refers to. */
    const struct {
        const cvy_state_kind *kind;
        void *owner;
    } kinds[] = {
        {&cvy_counters_kind, &world->schedule},
        {&cvy_index_kind, NULL},
        {&cvy_types_kind, NULL},
        {&cvy_queries_kind, &world->catalog},
        {&cvy_query_serials_kind, &world->catalog},
        {&cvy_tables_kind, NULL},
        {&cvy_hierarchy_kind, NULL},
        {&cvy_sparse_kind, NULL},
        {&cvy_resources_kind, NULL},
        {&cvy_events_kind, NULL},
        {&cvy_lists_kind, NULL},
        {&cvy_blobs_kind, NULL},
        {&cvy_systems_kind, &world->schedule},
        {&cvy_reactions_kind, NULL},
        {&cvy_field_indexes_kind, NULL},
        {&cvy_ids_kind, NULL},
    };
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < CVY_LENGTH(kinds) && !result; i++) {
        result = cvy_states_add(&world->store, kinds[i].kind, kinds[i].owner);
    }
    return result;
}
