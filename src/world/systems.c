/* The host's calls on systems, groups and entity jobs. */
#include "world/world.h"

/* The part of a descriptor that this version reads. A later one may give `reserved` a meaning, so a
 * descriptor that sets it is refused, as is one that sets an appended field. */
#define KNOWN_SIZE(type) offsetof(type, reserved)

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
    cvy_system_desc desc = {0};
    return enter_with_desc(world, CVY_NEED_IDLE, &desc, KNOWN_SIZE(cvy_system_desc), given, desc_size,
                           "cvy_system_create")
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
        item->is_commanded = false;
        item->host_disabled = !on;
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
    cvy_system_desc desc = {0};
    cvy_result result = enter_with_item(world, CVY_NEED_IDLE, system, &item, "cvy_system_replace");
    result = result ? result
                    : cvy_world_read_desc(world, &desc, KNOWN_SIZE(cvy_system_desc), given, desc_size,
                                          "cvy_system_replace");
    return result ? result : cvy_schedule_replace(&world->schedule, item, &desc);
}

void *cvy_system_state(cvy_world *world, cvy_system system)
{
    cvy_item *item = NULL;
    enter_with_item(world, CVY_NEED_VALUES, system, &item, __func__);
    return item && !cvy_is_group(item) ? cvy_as_system(item)->state : NULL;
}

/* Leaves `group` null on failure. */
static cvy_result enter_to_step(cvy_world *world, cvy_group handle, cvy_group_record **group,
                                const char *call)
{
    if (world && handle == CVY_FRAME) {
        return cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT,
                        "CVY_FRAME is only for cvy_group_run: use cvy_world_step");
    }
    cvy_item *item = NULL;
    cvy_result result = enter_with_item(world, CVY_NEED_IDLE, handle, &item, call);
    if (item && !cvy_is_group(item)) {
        return cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT,
                        "system \"%s\" is not a group, and cannot be stepped", item->name);
    }
    *group = item ? cvy_as_group(item) : NULL;
    return result;
}

cvy_result cvy_group_step(cvy_world *world, cvy_group group, float dt)
{
    cvy_group_record *record = NULL;
    cvy_result result = enter_to_step(world, group, &record, __func__);
    return record ? cvy_schedule_step(&world->schedule, record, dt) : result;
}

cvy_result cvy_group_run(cvy_world *world, cvy_group group, int64_t times, double dt)
{
    cvy_group_record *record = NULL;
    cvy_result result = group == CVY_FRAME ? cvy_world_enter(world, CVY_NEED_IDLE, __func__)
                                           : enter_to_step(world, group, &record, __func__);
    if (result) {
        return result;
    }
    record = record ? record : world->schedule.top;
    for (const cvy_item *above = record->item.parent; above && !(record->fixed_dt > 0);
         above = above->parent) {
        if (cvy_as_group(above)->fixed_dt > 0) {
            return cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT,
                            "\"%s\" takes its ticks from the fixed steps of \"%s\", so run that group",
                            record->item.name, above->name);
        }
    }
    return times < 0 ? cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "cannot run \"%s\" %lld times",
                                record->item.name, (long long)times)
                     : cvy_schedule_run(&world->schedule, record, (uint64_t)times, dt);
}

/* The name of the system that is calling, or null if that is the host or a local system. */
static const char *simulated_caller(const cvy_context *context)
{
    const cvy_permit *permit = cvy_running && cvy_running->context == context ? cvy_running->permit : NULL;
    return !permit ? context->borrower : permit->is_local ? NULL : cvy_running->name;
}

float cvy_group_fraction(cvy_world *world, cvy_group group)
{
    cvy_item *item = NULL;
    enter_with_item(world, CVY_NEED_STRUCTURE, group, &item, __func__);
    if (!item) {
        return 0;
    }
    if (!(cvy_is_group(item) && cvy_as_group(item)->fixed_dt > 0)) {
        cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT,
                 "\"%s\" is not a fixed-step group, and has no fraction", item->name);
        return 0;
    }
    const char *simulated = cvy_item_is_local(item) ? simulated_caller(&world->store.context) : NULL;
    if (simulated) {
        cvy_fail(&world->store.context, CVY_ERROR_ACCESS,
                 "system \"%s\" asked for the fraction of \"%s\", which is local", simulated, item->name);
        return 0;
    }
    return (float)(cvy_as_group(item)->leftover / cvy_as_group(item)->fixed_dt);
}

cvy_job cvy_entity_job_start_sized(cvy_world *world, const cvy_entity_job_desc *given, size_t desc_size)
{
    const char *call = "cvy_entity_job_start";
    cvy_entity_job_desc desc = {0};
    if (cvy_world_check_caller(world, CVY_NEED_CHANGE, call)) {
        return 0;
    }
    /* An entity job may overlap earlier entity jobs, but must wait for a started step. */
    if ((cvy_gate_get(&world->store.context) & CVY_GATE_STARTED) && !world->schedule.jobs.count) {
        cvy_schedule_settle(&world->schedule);
    }
    return cvy_world_read_desc(world, &desc, KNOWN_SIZE(cvy_entity_job_desc), given, desc_size, call)
               ? 0
               : cvy_jobs_start(&world->schedule, &desc);
}

cvy_result cvy_entity_job_run_sized(cvy_world *world, const cvy_entity_job_desc *given, size_t desc_size)
{
    cvy_entity_job_desc desc = {0};
    cvy_result result = enter_with_desc(world, CVY_NEED_CHANGE, &desc, KNOWN_SIZE(cvy_entity_job_desc), given,
                                        desc_size, "cvy_entity_job_run");
    return result ? result : cvy_jobs_run(&world->schedule, &desc, false);
}
