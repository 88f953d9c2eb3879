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

cvy_result cvy_inspection_begin(cvy_world *world, const char *call, cvy_reading *reading)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, call);
    if (!result && world->schedule.step.program) {
        result = cvy_fail(&world->store.context, CVY_ERROR_BUSY, "%s cannot be called during a step", call);
    }
    if (!result) {
        *reading = cvy_reading_begin(world, CVY_GATE_ITERATING);
    }
    return result;
}

static cvy_result begin_listing(cvy_world *world, bool has_visitor, const char *call, cvy_reading *reading)
{
    cvy_result result = cvy_inspection_begin(world, call, reading);
    if (!result && !has_visitor) {
        cvy_reading_end(*reading);
        (void)cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "%s was given a null `visit`", call);
        return CVY_ERROR_ARGUMENT;
    }
    return result;
}

/* One of the two callbacks is set, unless the user gave none. */
typedef struct outline_visitor {
    void (*system)(const cvy_system_info *system, void *context);
    void (*conflict)(const cvy_conflict_info *conflict, void *context);
    void *context;
} outline_visitor;

static bool visit_every_conflict(const cvy_conflict_info *conflict, void *context)
{
    const outline_visitor *visitor = context;
    visitor->conflict(conflict, visitor->context);
    return true;
}

static cvy_result visit_outline(cvy_world *world, outline_visitor visitor, const char *call)
{
    cvy_reading reading;
    cvy_result result = begin_listing(world, visitor.system || visitor.conflict, call, &reading);
    if (result) {
        return result;
    }
    cvy_outline outline;
    result = cvy_outline_gather(&outline, &world->schedule);
    if (!result) {
        for (size_t i = 0; visitor.system && i < outline.items.count; i++) {
            cvy_system_info system = cvy_outline_describe(&outline, outline.items.items[i].record);
            visitor.system(&system, visitor.context);
        }
        if (visitor.conflict) {
            cvy_outline_conflicts(&outline, visit_every_conflict, &visitor);
        }
        cvy_outline_release(&outline);
    }
    cvy_reading_end(reading);
    return result;
}

cvy_result cvy_inspect_systems(cvy_world *world, void (*visit)(const cvy_system_info *system, void *context),
                               void *context)
{
    return visit_outline(world, (outline_visitor){.system = visit, .context = context}, __func__);
}

cvy_result cvy_inspect_conflicts(cvy_world *world,
                                 void (*visit)(const cvy_conflict_info *conflict, void *context),
                                 void *context)
{
    return visit_outline(world, (outline_visitor){.conflict = visit, .context = context}, __func__);
}

cvy_result cvy_inspect_tables(cvy_world *world, void (*visit)(const cvy_table_info *table, void *context),
                              void *context)
{
    cvy_reading reading;
    cvy_result result = begin_listing(world, visit, __func__, &reading);
    if (!result) {
        result = cvy_tables_visit(&world->store, visit, context);
        cvy_reading_end(reading);
    }
    return result;
}

cvy_result cvy_inspect_components(cvy_world *world, cvy_entity entity,
                                  void (*visit)(const cvy_component_info *component, void *context),
                                  void *context)
{
    cvy_reading reading;
    cvy_result result = begin_listing(world, visit, __func__, &reading);
    if (!result) {
        result = cvy_components_visit(&world->store, entity, visit, context);
        cvy_reading_end(reading);
    }
    return result;
}
