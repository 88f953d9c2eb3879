/* Records and applies the command that enables a system or a group. */
#include "schedule/schedule.h"

#include "commands/record.h"

cvy_result cvy_defer_system_enable(cvy_commands *commands, cvy_system system, bool on)
{
    if (!system) {
        return cvy_commands_fail(commands, CVY_ERROR_STALE,
                                 "the system or group to enable or disable is null");
    }
    /* Systems stand still while one runs. The host's own buffers and iterations may enable any. */
    const cvy_origin *origin = commands ? commands->origin : NULL;
    const bool is_system = origin && (origin->permit || commands->queue->store->context.borrower);
    const cvy_item *item = is_system ? cvy_map_find(&commands->queue->schedule->by_handle, system) : NULL;
    const bool is_local = origin && origin->permit && origin->permit->is_local;
    if (item && cvy_item_is_local(item) != is_local) {
        return cvy_fail(item->schedule->context, CVY_ERROR_ACCESS,
                        "system \"%s\" cannot enable or disable \"%s\", since only one of the two is local",
                        origin->name, item->name);
    }
    cvy_result result = CVY_OK;
    cvy_enabling *enabling =
        cvy_record_complex(commands, CVY_COMMAND_ENABLE_SYSTEM, 0, NULL, sizeof *enabling, &result);
    if (enabling) {
        *enabling = (cvy_enabling){system, on};
    }
    return result;
}

cvy_result cvy_schedule_apply_enabling(cvy_schedule *schedule, const cvy_enabling *enabling)
{
    cvy_item *item = cvy_map_find(&schedule->by_handle, enabling->system);
    if (!item) {
        return cvy_fail(schedule->context, CVY_ERROR_STALE,
                        "cannot %s system or group %llu, which was destroyed or never existed",
                        enabling->on ? "enable" : "disable", (unsigned long long)enabling->system);
    }
    item->is_commanded = true;
    cvy_schedule_enable(item, enabling->on);
    return CVY_OK;
}
