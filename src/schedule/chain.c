/* Makes chains, and decides, opens and closes their members' updates. */
#include "schedule/chain.h"

static cvy_member member_of_node(const cvy_node *node)
{
    cvy_system_record *system = node->system;
    const cvy_declarations *declared = &system->declared;
    const size_t grain = cvy_plan_grain(system->grain, 0);
    const bool is_even = !(grain & (grain - 1));
    const bool has_plan = !is_even || cvy_query_is_filtered(declared->query);
    return (cvy_member){
        .system = system,
        .dispatch = &system->dispatch,
        .name = system->item.name,
        .permit = &system->permit,
        .each = system->dispatch.each,
        .context = system->dispatch.context,
        .state = system->state,
        .queries = declared->query_handles.items,
        .finder = cvy_system_finder(system),
        .version_offset = node->version_offset,
        .column_count = (uint16_t)declared->query->column_count,
        .grain_shift = (uint8_t)cvy_lowest_bit(is_even ? grain : CVY_CHUNK_ROWS),
        .grain_follows_rows = !system->grain && !has_plan,
        .has_plan = has_plan,
        .holds_events = node->holds_events,
        .is_attended = has_plan || declared->has_channels || declared->looks_up || declared->has_followers ||
                       declared->needs.count || system->permit.queries.count || cvy_system_has_hooks(system),
    };
}

cvy_chain *cvy_chain_make(cvy_schedule *schedule, const cvy_node *head)
{
    const cvy_allocator *allocator = &schedule->context->allocator;
    cvy_chain *chain = CVY_NEW(allocator, cvy_chain);
    if (!chain) {
        return NULL;
    }
    chain->schedule = schedule;
    chain->enablings = schedule->enablings - 1;
    bool ok = CVY_RESERVE(allocator, &chain->members, head->chain_length);
    for (const cvy_node *node = head; node && ok; node = cvy_next_fused(node)) {
        cvy_member *member = &chain->members.items[chain->members.count++];
        *member = member_of_node(node);
        chain->has_plans |= member->has_plan;
        ok = !member->is_attended || CVY_PUSH(allocator, &chain->attended, member);
    }
    if (!ok) {
        cvy_chain_free(chain);
    }
    return ok ? chain : NULL;
}

void cvy_chain_free(cvy_chain *chain)
{
    if (chain) {
        const cvy_allocator *allocator = &chain->schedule->context->allocator;
        CVY_ASSERT(!chain->is_unsettled);
        cvy_route_free(chain);
        CVY_FREE(allocator, &chain->members);
        CVY_FREE(allocator, &chain->attended);
        CVY_DELETE(allocator, cvy_chain, chain);
    }
}

static CVY_NOINLINE void follow_enablings(cvy_chain *chain)
{
    chain->enablings = chain->schedule->enablings;
    chain->running = 0;
    for (size_t i = 0; i < chain->members.count; i++) {
        cvy_member *member = &chain->members.items[i];
        member->runs = member->system->item.active;
        cvy_member_size_batches(member);
        chain->running += member->runs && !member->is_attended;
    }
}

/* Prefetching only slows rows that are in a near cache, or in a far one if several systems share each wait.
 * For rows in memory, fetching the next tile overlaps the wait with the work of the later systems. But
 * whether that pays, and into which cache, differs from one chain and one processor to the next. So a large
 * chain times each way for one update, now and then. */
static void choose_fetch(cvy_chain *chain)
{
    enum {
        MOST_CACHED_BYTES = 1 << 20,
        LEAST_TRIED_BYTES = 8 << 20
    };
    const bool shares_waits = chain->visits.count >= 2 * chain->stops.count;
    chain->fetch = chain->bytes >= LEAST_TRIED_BYTES                   ? CVY_FETCH_STARTS
                   : chain->bytes > MOST_CACHED_BYTES && !shares_waits ? CVY_FETCH_CACHED_STARTS
                                                                       : CVY_FETCH_NOTHING;
    if (chain->bytes < LEAST_TRIED_BYTES || chain->members.count == 1) {
        chain->large_updates = 0;
        return;
    }
    /* The count wraps round. The first update is no fair trial, since it may find everything cold. */
    const unsigned trial = chain->large_updates++ - 1U;
    chain->is_trial = trial <= CVY_FETCH_STARTS;
    chain->fetch = chain->is_trial ? (cvy_fetch)trial : chain->best_fetch;
}

static void end_trial(cvy_chain *chain)
{
    const double cost =
        (double)atomic_exchange_explicit(&chain->trial_time, 0, memory_order_relaxed) / (double)chain->bytes;
    if (chain->fetch == CVY_FETCH_TILE_TO_L1 || cost < chain->best_cost) {
        chain->best_fetch = chain->fetch;
        chain->best_cost = cost;
    }
    chain->is_trial = false;
}

bool cvy_chain_plan(cvy_call *call, cvy_chain *chain, const cvy_segment *segment, bool cut)
{
    if (CVY_UNLIKELY(chain->enablings != chain->schedule->enablings)) {
        follow_enablings(chain);
    }
    size_t running = chain->running;
    for (size_t i = 0; i < chain->attended.count; i++) {
        cvy_member *member = chain->attended.items[i];
        cvy_update_decide(member->system, segment->version + member->version_offset, true);
        member->system->update.holds_events = member->holds_events;
        if (member->has_plan) {
            cvy_update_plan(call, member->system);
        }
        member->runs = member->system->update.runs;
        cvy_member_size_batches(member);
        running += member->runs;
    }
    chain->is_cut = cut;
    chain->pieces = 0;
    if (running && !cvy_route_refresh(chain)) {
        return false;
    }
    if (running && chain->rows) {
        if (cut && (chain->has_plans || !chain->cut_holds)) {
            cvy_route_cut(chain);
        }
        chain->pieces = cut ? chain->tiles : 1;
    }
    return true;
}

void cvy_chain_open(cvy_call *call, cvy_chain *chain, const cvy_segment *segment)
{
    CVY_ASSERT(chain->is_unsettled);
    chain->version = segment->version;
    choose_fetch(chain);
    for (size_t i = 0; i < chain->attended.count; i++) {
        cvy_update_open(call, chain->attended.items[i]->system);
    }
}

bool cvy_chain_close(cvy_call *call, cvy_chain *chain)
{
    if (CVY_UNLIKELY(chain->is_trial)) {
        end_trial(chain);
    }
    bool recorded = atomic_load_explicit(&chain->has_recorded, memory_order_relaxed);
    if (recorded) {
        atomic_store_explicit(&chain->has_recorded, false, memory_order_relaxed);
        for (size_t i = 0; i < chain->members.count; i++) {
            cvy_update_take_inbox(chain->members.items[i].system);
        }
    }
    for (size_t i = 0; i < chain->attended.count; i++) {
        cvy_system_record *system = chain->attended.items[i]->system;
        cvy_update_close(call, system);
        recorded |= system->update.output.first != NULL;
    }
    return recorded;
}

void cvy_chains_settle_versions(cvy_schedule *schedule)
{
    while (schedule->unsettled) {
        cvy_chain *chain = schedule->unsettled;
        schedule->unsettled = chain->next_unsettled;
        for (size_t i = 0; chain->version && i < chain->members.count; i++) {
            const cvy_member *member = &chain->members.items[i];
            /* The system may since have run alone, or in the chain of another group's program. */
            if (member->runs && !member->is_attended) {
                cvy_permit *permit = &member->system->permit;
                permit->since = CVY_MAX(permit->since, chain->version + member->version_offset);
            }
        }
        chain->version = 0;
        chain->is_unsettled = false;
    }
}
