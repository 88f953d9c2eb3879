/* A system's use of what the library writes for it when it ends: accumulated sums, and the ranks of bids. */
#include "schedule/access.h"

#include "features/bids.h"
#include "features/sums.h"

#include <covey/contention.h>

static const cvy_request accumulating = {CVY_ALLOWS(ACCUMULATE), 0, "accumulate", "CVY_ACCUMULATE"};

cvy_result cvy_declare_settling(cvy_system_record *system, cvy_grant *grant, const cvy_term *term)
{
    cvy_store *store = system->declared.store;
    const cvy_type *type = &grant->component->type;
    const bool ranks = term->access == CVY_ACCESS_RANK;
    const char *verb = cvy_traits_of(term->access).verb;
    const char *fault = ranks ? cvy_bids_fault(type) : cvy_sums_fault(type);
    if (fault) {
        return cvy_fail(&store->context, CVY_ERROR_TYPE, "system \"%s\" cannot %s %s, which %s",
                        system->item.name, verb, type->name, fault);
    }
    if (system->is_direct) {
        return cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                        "system \"%s\" is exclusive and may move rows, so let it %s %s in an entity job",
                        system->item.name, verb, type->name);
    }
    system->declared.has_channels = true; /* which open and close at the same moments */
    if (ranks) {
        grant->ranking = cvy_ranking_create(store, grant->component);
    } else {
        grant->sums = cvy_sums_create(store, grant->component);
    }
    return grant->ranking || grant->sums
               ? CVY_OK
               : cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while making system \"%s\"",
                          system->item.name);
}

void cvy_grant_trim(const cvy_grant *grant)
{
    if (grant->sums) {
        cvy_sums_trim(grant->sums);
    }
    if (grant->ranking) {
        cvy_ranking_trim(grant->ranking);
    }
}

void cvy_update_settle(const cvy_system_record *system, bool ends)
{
    for (size_t i = 0; system->update.runs && i < system->declared.grants.count; i++) {
        const cvy_grant *grant = &system->declared.grants.items[i];
        if (grant->sums) {
            cvy_update_tell_watcher(system, CVY_BY_SYSTEM);
            cvy_sums_settle(grant->sums, system->update.version, system);
            cvy_update_tell_watcher(system, CVY_BY_SUM);
        }
        if (grant->ranking && ends) {
            cvy_update_tell_watcher(system, CVY_BY_SYSTEM);
            cvy_ranking_settle(grant->ranking, system->update.version, system);
            cvy_update_tell_watcher(system, CVY_BY_RANK);
        }
    }
}

cvy_result cvy_accumulate_type(cvy_batch *batch, const cvy_entity *entities, size_t count,
                               const cvy_type *type, const void *values)
{
    cvy_result result = CVY_OK;
    const cvy_grant *grant = cvy_access_grant(batch, type, &accumulating, &result);
    if (!grant || !count) {
        return result;
    }
    const cvy_call *call = cvy_call_of(batch);
    if (CVY_UNLIKELY(!entities || !values)) {
        return cvy_fail(call->context, CVY_ERROR_ARGUMENT,
                        "the entities or values to accumulate of %s are null", type->name);
    }
    if (CVY_UNLIKELY(call->commands.suspended)) {
        return cvy_access_refuse_callers_batch(call);
    }
    return cvy_sums_add(grant->sums, cvy_slot_index(call->slot), entities, values, count);
}
