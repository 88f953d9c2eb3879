/* The host's calls for names and listings. */
#include "world/inspect.h"

#include "inspect/contents.h"
#include "inspect/outline.h"

#include <string.h>

cvy_result cvy_set_name(cvy_world *world, cvy_entity entity, const char *name)
{
    if (!name) {
        return cvy_remove(world, entity, cvy_name);
    }
    /* A count past the limit is refused like that of any buffer. */
    size_t size = strnlen(name, CVY_MAX_BUFFER_ITEMS) + 1;
    return cvy_set(world, entity, cvy_name, CVY_ITEMS((char *)name, size));
}

const char *cvy_get_name(cvy_world *world, cvy_entity entity)
{
    return cvy_world_enter(world, CVY_NEED_VALUES, __func__) ? NULL : cvy_entity_name(&world->store, entity);
}

cvy_result cvy_inspection_begin(cvy_world *world, const char *call, unsigned *gate)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, call);
    if (!result && world->schedule.step.program) {
        result = cvy_fail(&world->store, CVY_ERROR_BUSY, "%s cannot be called during a step", call);
    }
    if (!result) {
        *gate = cvy_gate_swap(&world->store, cvy_gate_get(&world->store) | CVY_GATE_ITERATING);
    }
    return result;
}

void cvy_inspection_end(cvy_world *world, unsigned gate)
{
    cvy_gate_swap(&world->store, gate);
}

static cvy_result begin_listing(cvy_world *world, bool has_visitor, const char *call, unsigned *gate)
{
    cvy_result result = cvy_inspection_begin(world, call, gate);
    if (!result && !has_visitor) {
        cvy_inspection_end(world, *gate);
        (void)cvy_fail(&world->store, CVY_ERROR_ARGUMENT, "%s was given a null `visit`", call);
        return CVY_ERROR_ARGUMENT;
    }
    return result;
}

cvy_result cvy_inspect_systems(cvy_world *world, void (*visit)(const cvy_system_info *system, void *context),
                               void *context)
{
    unsigned gate = 0;
    cvy_result result = begin_listing(world, visit, __func__, &gate);
    if (result) {
        return result;
    }
    cvy_outline outline;
    result = cvy_outline_gather(&outline, &world->schedule);
    if (!result) {
        for (size_t i = 0; i < outline.items.count; i++) {
            cvy_system_info system = cvy_outline_describe(&outline, outline.items.items[i].record);
            visit(&system, context);
        }
        cvy_outline_release(&outline);
    }
    cvy_inspection_end(world, gate);
    return result;
}

typedef struct conflict_visitor {
    void (*visit)(const cvy_conflict_info *conflict, void *context);
    void *context;
} conflict_visitor;

static bool visit_every_conflict(const cvy_conflict_info *conflict, void *context)
{
    const conflict_visitor *visitor = context;
    visitor->visit(conflict, visitor->context);
    return true;
}

cvy_result cvy_inspect_conflicts(cvy_world *world,
                                 void (*visit)(const cvy_conflict_info *conflict, void *context),
                                 void *context)
{
    unsigned gate = 0;
    cvy_result result = begin_listing(world, visit, __func__, &gate);
    if (result) {
        return result;
    }
    cvy_outline outline;
    result = cvy_outline_gather(&outline, &world->schedule);
    if (!result) {
        cvy_outline_conflicts(&outline, visit_every_conflict, &(conflict_visitor){visit, context});
        cvy_outline_release(&outline);
    }
    cvy_inspection_end(world, gate);
    return result;
}

cvy_result cvy_inspect_tables(cvy_world *world, void (*visit)(const cvy_table_info *table, void *context),
                              void *context)
{
    unsigned gate = 0;
    cvy_result result = begin_listing(world, visit, __func__, &gate);
    if (!result) {
        result = cvy_tables_visit(&world->store, visit, context);
        cvy_inspection_end(world, gate);
    }
    return result;
}

cvy_result cvy_inspect_components(cvy_world *world, cvy_entity entity,
                                  void (*visit)(const cvy_component_info *component, void *context),
                                  void *context)
{
    unsigned gate = 0;
    cvy_result result = begin_listing(world, visit, __func__, &gate);
    if (!result) {
        result = cvy_components_visit(&world->store, entity, visit, context);
        cvy_inspection_end(world, gate);
    }
    return result;
}
