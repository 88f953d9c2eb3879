/* Checks the rule that keeps clients in lockstep: a local system writes only local types, and no other system
 * uses one. This is the part that declarations show. commands/record.c checks commands, and the calls that
 * take a world check the systems that have it. */
#include "schedule/schedule.h"

static cvy_result check_use(const cvy_system_record *system, const cvy_component *component, bool writes)
{
    cvy_context *context = system->item.schedule->context;
    if (!component || cvy_type_is_local(&component->type) == system->permit.is_local) {
        return CVY_OK;
    }
    if (!system->permit.is_local) {
        return cvy_fail_local(context, system->item.name, &component->type);
    }
    return writes ? cvy_fail(context, CVY_ERROR_ACCESS,
                             "system \"%s\" is local, so it cannot write %s, which is not declared CVY_LOCAL",
                             system->item.name, component->type.name)
                  : CVY_OK;
}

cvy_result cvy_system_check_locality(const cvy_system_record *system)
{
    const cvy_declarations *declared = &system->declared;
    if (system->permit.is_job && system->is_direct) {
        return CVY_OK; /* the host's own iteration */
    }
    if (system->permit.is_local && (system->is_direct || cvy_system_has_hooks(system))) {
        return cvy_fail(
            system->item.schedule->context, CVY_ERROR_ACCESS,
            "system \"%s\" is local, so it cannot be exclusive or have a start or stop hook, which "
            "could change anything",
            system->item.name);
    }
    cvy_result result = declared->query ? check_use(system, declared->query->local_type, false) : CVY_OK;
    for (size_t i = 0; i < declared->touches.count && !result; i++) {
        result = check_use(system, declared->touches.items[i].component, declared->touches.items[i].writes);
    }
    for (size_t i = 0; i < declared->grants.count && !result; i++) {
        result = check_use(system, declared->grants.items[i].component, false);
    }
    for (size_t i = 0; i < system->permit.queries.count && !result; i++) {
        result = check_use(system, system->permit.queries.items[i]->local_type, false);
    }
    for (size_t i = 0; i < declared->needs.count && !result; i++) {
        result = check_use(system, declared->needs.items[i]->local_type, false);
    }
    return result;
}
