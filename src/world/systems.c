/* The host's calls on systems, groups and entity jobs. */
#include "world/world.h"

static cvy_result enter_with_desc(cvy_world *world, cvy_need need, void *ours, size_t our_size,
                                  const void *theirs, size_t their_size, const char *call)
{
    cvy_result result = cvy_world_enter(world, need, call);
    return result ? result : cvy_world_read_desc(world, ours, our_size, theirs, their_size, call);
}

static cvy_result enter_with_item(cvy_world *world, cvy_need need, cvy_system handle, cvy_item **item,
                                  const char *call)
{
    cvy_result result = cvy_world_enter(world, need, call);
    *item = result ? NULL : cvy_schedule_find(&world->schedule, handle);
    return *item ? CVY_OK : result ? result : CVY_ERROR_STALE;
}

cvy_system cvy_system_create_sized(cvy_world *world, const cvy_system_desc *given, size_t desc_size)
{
    cvy_system_desc desc;
    return enter_with_desc(world, CVY_NEED_IDLE, &desc, sizeof desc, given, desc_size, "cvy_system_create")
               ? 0
               : cvy_schedule_add_system(&world->schedule, &desc);
}

cvy_group cvy_group_create_sized(cvy_world *world, const cvy_group_desc *given, size_t desc_size)
{
    cvy_group_desc desc;
    return enter_with_desc(world, CVY_NEED_IDLE, &desc, sizeof desc, given, desc_size, "cvy_group_create")
               ? 0
               : cvy_schedule_add_group(&world->schedule, &desc);
}

cvy_system cvy_system_find(cvy_world *world, const char *name)
{
    if (cvy_world_enter(world, CVY_NEED_VALUES, __func__) || !name) {
        return 0;
    }
    const cvy_item *item = cvy_schedule_named(&world->schedule, name);
    return item ? item->handle : 0;
}

cvy_result cvy_system_enable(cvy_world *world, cvy_system system, bool on)
{
    cvy_item *item = NULL;
    cvy_result result = enter_with_item(world, CVY_NEED_IDLE, system, &item, __func__);
    if (item) {
        cvy_schedule_enable(item, on);
    }
    return result;
}

cvy_result cvy_system_destroy(cvy_world *world, cvy_system system)
{
    cvy_item *item = NULL;
    cvy_result result = enter_with_item(world, CVY_NEED_IDLE, system, &item, __func__);
    if (item && item->parent == &world->schedule.top->item) {
        return cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT,
                        "the root group \"%s\" cannot be destroyed", item->name);
    }
    if (item) {
        cvy_schedule_remove(&world->schedule, item);
    }
    return result;
}

cvy_result cvy_system_replace_sized(cvy_world *world, cvy_system system, const cvy_system_desc *given,
                                    size_t desc_size)
{
    cvy_item *item = NULL;
    cvy_system_desc desc;
    cvy_result result = enter_with_item(world, CVY_NEED_IDLE, system, &item, "cvy_system_replace");
    result = result ? result
                    : cvy_world_read_desc(world, &desc, sizeof desc, given, desc_size, "cvy_system_replace");
    return result ? result : cvy_schedule_replace(&world->schedule, item, &desc);
}

void *cvy_system_state(cvy_world *world, cvy_system system)
{
    cvy_item *item = NULL;
    enter_with_item(world, CVY_NEED_VALUES, system, &item, __func__);
    return item && !cvy_is_group(item) ? cvy_as_system(item)->state : NULL;
}

cvy_result cvy_group_step(cvy_world *world, cvy_group group, float dt)
{
    cvy_item *item = NULL;
    cvy_result result = enter_with_item(world, CVY_NEED_IDLE, group, &item, __func__);
    if (item && !cvy_is_group(item)) {
        return cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT,
                        "system \"%s\" is not a group, and cannot be stepped", item->name);
    }
    return item ? cvy_schedule_step(&world->schedule, cvy_as_group(item), dt) : result;
}

/* Null after reporting. `wanted` completes "has no". */
static const cvy_group_record *enter_with_fixed_group(cvy_world *world, cvy_group group, const char *wanted,
                                                      const char *call)
{
    cvy_item *item = NULL;
    enter_with_item(world, CVY_NEED_STRUCTURE, group, &item, call);
    if (item && !(cvy_is_group(item) && cvy_as_group(item)->fixed_dt > 0)) {
        cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "\"%s\" is not a fixed-step group, and has no %s",
                 item->name, wanted);
        return NULL;
    }
    return item ? cvy_as_group(item) : NULL;
}

float cvy_group_fraction(cvy_world *world, cvy_group group)
{
    const cvy_group_record *record = enter_with_fixed_group(world, group, "fraction", __func__);
    return record ? (float)(record->leftover / record->fixed_dt) : 0;
}

double cvy_group_dropped(cvy_world *world, cvy_group group)
{
    const cvy_group_record *record = cvy_world_enter(world, CVY_NEED_VALUES, __func__)
                                         ? NULL
                                         : enter_with_fixed_group(world, group, "dropped time", __func__);
    return record ? record->dropped : 0;
}

cvy_job cvy_entity_job_start_sized(cvy_world *world, const cvy_entity_job_desc *given, size_t desc_size)
{
    const char *call = "cvy_entity_job_start";
    cvy_entity_job_desc desc;
    if (cvy_world_check_caller(world, CVY_NEED_CHANGE, call)) {
        return 0;
    }
    /* An entity job may overlap earlier entity jobs, but must wait for a started step. */
    if ((cvy_gate_get(&world->store.context) & CVY_GATE_STARTED) && !world->schedule.jobs.count) {
        cvy_schedule_settle(&world->schedule);
    }
    return cvy_world_read_desc(world, &desc, sizeof desc, given, desc_size, call)
               ? 0
               : cvy_jobs_start(&world->schedule, &desc);
}

cvy_result cvy_entity_job_run_sized(cvy_world *world, const cvy_entity_job_desc *given, size_t desc_size)
{
    cvy_entity_job_desc desc;
    cvy_result result =
        enter_with_desc(world, CVY_NEED_CHANGE, &desc, sizeof desc, given, desc_size, "cvy_entity_job_run");
    return result ? result : cvy_jobs_run(&world->schedule, &desc, false);
}
