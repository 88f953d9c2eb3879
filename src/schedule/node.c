/* Opens, runs and closes nodes. */
#include "schedule/node.h"

/* False if the chain's members should run as separate nodes: because they would then keep more workers busy,
 * or because memory has run out. */
static bool plan_as_chain(cvy_call *call, cvy_node *node, size_t workers)
{
    cvy_executor *executor = &call->context->executor;
    cvy_chain *chain = node->chain;
    if (executor->unfused || node->is_watched || !node->segment->can_run ||
        (executor->chaotic && cvy_chaos_draw(executor, 2))) {
        return false;
    }
    if (workers > 1 && node->split_updates) {
        node->split_updates--;
        return false;
    }
    return cvy_chain_plan(call, chain, node->segment,
                          workers > 1 || executor->chaotic || executor->observer) &&
           (workers == 1 || chain->pieces >= workers || !chain->pieces ||
            (node->is_sequence && chain->pieces >= chain->most_pieces));
}

static void open_system(cvy_call *call, cvy_node *node)
{
    cvy_system_record *system = node->system;
    cvy_update_decide(system, node->segment->version + node->version_offset, node->segment->can_run);
    system->update.holds_events = node->holds_events;
    cvy_update_plan(call, system);
    cvy_update_open(call, system);
    node->in_order = system->item.kind != CVY_SYSTEM_EACH || system->declared.serial_reason ||
                     system->pinned || system->declared.parents_first;
    node->pieces = !system->update.runs ? 0
                   : node->in_order     ? system->item.kind != CVY_SYSTEM_EACH || system->plan.pieces.count
                                        : system->plan.pieces.count;
}

void cvy_node_fuse(cvy_call *call, cvy_node *node, size_t workers)
{
    if (node->chain) {
        cvy_span_begin(&call->context->executor, call->slot, CVY_SPAN_SERIAL, node->system);
        node->fused = plan_as_chain(call, node, workers);
        cvy_span_end(&call->context->executor, call->slot, CVY_SPAN_SERIAL, node->system, 0);
    }
}

void cvy_node_open(cvy_call *call, cvy_node *node)
{
    cvy_executor *executor = &call->context->executor;
    if (!node->system) {
        node->pieces = 0;
        return;
    }
    cvy_span_begin(executor, call->slot, CVY_SPAN_SERIAL, node->system);
    if (node->fused) {
        cvy_chain_open(call, node->chain, node->segment);
        node->pieces = node->chain->pieces;
    } else {
        open_system(call, node);
    }
    if (executor->chaotic) {
        node->shuffle = cvy_chaos_shuffle(executor, node->pieces);
    }
    cvy_span_end(executor, call->slot, CVY_SPAN_SERIAL, node->system, 0);
}

CVY_INLINE void run_node_pieces(cvy_call *call, cvy_node *node, size_t begin, size_t end)
{
    cvy_system_record *system = node->system;
    const cvy_executor *executor = &call->context->executor;
    if (node->fused) {
        cvy_chain_run(call, node->chain, begin, end);
    } else if (!node->in_order) {
        cvy_span_begin(executor, call->slot, CVY_SPAN_BATCHES, system);
        cvy_call_pieces(call, &system->dispatch, begin, end);
        cvy_span_end(executor, call->slot, CVY_SPAN_BATCHES, system, end - begin);
    } else {
        cvy_span_begin(executor, call->slot, CVY_SPAN_SERIAL, system);
        if (system->item.kind == CVY_SYSTEM_EACH) {
            /* The last of the costs, as parallel-fors inside it take them from the first. */
            cvy_dispatch_run(&system->dispatch, call->slot, &system->row_costs[CVY_COSTED_CALLS - 1]);
        } else {
            cvy_call_once(call, system);
        }
        cvy_span_end(executor, call->slot, CVY_SPAN_SERIAL, system, 0);
    }
}

static CVY_NOINLINE void run_shuffled(cvy_call *call, cvy_node *node, size_t begin, size_t end)
{
    for (size_t at = begin; at < end; at++) {
        size_t piece = cvy_shuffled(&node->shuffle, at);
        run_node_pieces(call, node, piece, piece + 1);
    }
}

void cvy_node_run(cvy_call *call, cvy_node *node, size_t begin, size_t end)
{
    CVY_ASSERT(end <= node->pieces);
    if (CVY_UNLIKELY(call->store->context.executor.chaotic)) {
        run_shuffled(call, node, begin, end);
    } else if (begin < end) {
        run_node_pieces(call, node, begin, end);
    }
}

bool cvy_node_close(cvy_call *call, cvy_node *node)
{
    if (node->fused) {
        return cvy_chain_close(call, node->chain);
    }
    if (node->system) {
        cvy_update_close(call, node->system);
    }
    const cvy_program *program = node->segment->program;
    for (size_t i = 0; node->publishes && i < node->edge_count; i++) {
        const cvy_node *from = &program->nodes.items[program->edges.items[node->first_edge + i].from];
        if (from->holds_events) {
            cvy_update_publish_events(call, from->system, node->publishes);
        }
    }
    return node->system && node->system->update.output.first;
}
