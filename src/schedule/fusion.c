/* Groups a segment's `each` systems into chains.
 *
 * A chain starts when all that any member waits for outside it is done, and whatever waits for a member waits
 * for the whole chain. So a node joins only a chain whose head is no earlier than the heads of its
 * predecessors, which keeps the heads in an order that the graph allows.
 *
 * That extra waiting is harmless among chains, since each can keep every worker busy. It would harm a system
 * that runs on one worker, which others should overlap. So the members of a chain all come after the same
 * such system, and before the same one. */
#include "schedule/chain.h"

enum {
    MOST_CHAINS_TRIED = 32 /* the latest ones, which keeps building linear */
};

static bool can_fuse(const cvy_node *node)
{
    const cvy_system_record *system = node->system;
    return system && system->item.kind == CVY_SYSTEM_EACH && !system->pinned &&
           !system->declared.serial_reason && !system->declared.parents_first;
}

static bool stands_alone(const cvy_node *node)
{
    return node->system && !can_fuse(node);
}

static void find_lone_neighbours(cvy_program *program, uint32_t begin, uint32_t end)
{
    cvy_node *nodes = program->nodes.items;
    for (uint32_t i = begin; i < end; i++) {
        nodes[i].first_lone_descendant = CVY_NO_NODE;
        nodes[i].past_lone_ancestors = stands_alone(&nodes[i]) ? i + 1 : 0;
        for (size_t k = 0; k < nodes[i].edge_count; k++) {
            const cvy_node *from = &nodes[program->edges.items[nodes[i].first_edge + k].from];
            nodes[i].past_lone_ancestors = CVY_MAX(nodes[i].past_lone_ancestors, from->past_lone_ancestors);
        }
    }
    for (uint32_t i = end; i-- > begin;) {
        const uint32_t lone = stands_alone(&nodes[i]) ? i : nodes[i].first_lone_descendant;
        for (size_t k = 0; k < nodes[i].edge_count; k++) {
            cvy_node *from = &nodes[program->edges.items[nodes[i].first_edge + k].from];
            from->first_lone_descendant = CVY_MIN(from->first_lone_descendant, lone);
        }
    }
}

/* Returns the head of the earliest chain that the node can join, or the node itself. */
static uint32_t choose_head(const cvy_program *program, const cvy_segment *segment, uint32_t index)
{
    const cvy_node *nodes = program->nodes.items;
    const cvy_node *node = &nodes[index];
    uint32_t earliest = 0;
    for (size_t k = 0; k < node->edge_count; k++) {
        const cvy_edge *edge = &program->edges.items[node->first_edge + k];
        earliest = CVY_MAX(earliest, nodes[edge->from].head + !edge->own_rows);
    }
    const size_t tried = can_fuse(node) ? CVY_MIN(segment->head_count, MOST_CHAINS_TRIED) : 0;
    for (size_t i = program->heads.count - tried; i < program->heads.count; i++) {
        const cvy_node *head = program->heads.items[i];
        if (head->head >= earliest && can_fuse(head) &&
            head->past_lone_ancestors == node->past_lone_ancestors &&
            head->first_lone_descendant == node->first_lone_descendant) {
            return head->head;
        }
    }
    return index;
}

static void join_chain(cvy_program *program, cvy_segment *segment, uint32_t index)
{
    cvy_node *nodes = program->nodes.items;
    cvy_node *node = &nodes[index];
    node->head = choose_head(program, segment, index);
    cvy_node *head = &nodes[node->head];
    bool follows_tail = false;
    for (size_t k = 0; k < node->edge_count; k++) {
        const uint32_t from = program->edges.items[node->first_edge + k].from;
        const bool is_inner = nodes[from].head == node->head;
        node->inner_edges += is_inner;
        head->outer_edges += !is_inner;
        nodes[nodes[from].head].has_outer_successors |= !is_inner;
        follows_tail |= from == head->chain_tail;
    }
    if (head == node) {
        program->heads.items[program->heads.count++] = node;
        segment->head_count++;
    } else {
        nodes[head->chain_tail].next_fused = index;
    }
    head->is_sequence = head == node || (head->is_sequence && follows_tail);
    head->chain_tail = index;
    head->chain_length++;
}

bool cvy_segment_fuse(cvy_segment *segment)
{
    cvy_program *program = segment->program;
    const uint32_t end = segment->first_node + segment->node_count;
    find_lone_neighbours(program, segment->first_node, end);
    segment->heads = program->heads.items + program->heads.count;
    for (uint32_t i = segment->first_node; i < end; i++) {
        join_chain(program, segment, i);
    }
    for (size_t i = 0; i < segment->head_count; i++) {
        cvy_node *head = segment->heads[i];
        /* A filtered system alone gains nothing from a route, since it needs its own plan. */
        if (can_fuse(head) &&
            (head->chain_length > 1 || !cvy_query_is_filtered(head->system->declared.query))) {
            head->chain = cvy_chain_make(segment->schedule, head);
            if (!head->chain) {
                return false;
            }
        }
    }
    return true;
}
