/* A program is what stepping one group does, as a list of instructions: sync points, exclusive systems,
 * fixed-step loops, and between those, segments. A segment is a graph of systems that may overlap. Programs
 * are built when the systems change, not for each frame. */
#ifndef COVEY_SCHEDULE_PROGRAM_H
#define COVEY_SCHEDULE_PROGRAM_H

#include "schedule/system.h"

#define CVY_NO_NODE UINT32_MAX
#define CVY_UNKNOWN_COST UINT64_MAX

typedef struct cvy_edge {
    uint32_t from, to;              /* nodes; `from` is the earlier */
    const cvy_component *component; /* the cause, with `space`; null for the spaces that have no type */
    cvy_space space;
    bool own_rows; /* `to` needs only the same rows of `from` */
} cvy_edge;

/* A node is a system, or a join, where the edges of a group's constraints or of an event's senders meet. */
typedef struct cvy_node {
    cvy_system_record *system; /* null for a join */
    const cvy_item *item;      /* the system's, or the group whose edges it joins */
    uint32_t version_offset;   /* of its system's update, from the segment's version */
    /* A sender that follows another sender of the same events does not wait for it, but holds its events. A
     * join then publishes those of its predecessors, in order, before the next receiver or sync point. */
    bool holds_events;
    const cvy_component *publishes;
    uint32_t first_edge, edge_count; /* those that end here */
    uint32_t first_successor, successor_count;

    /* A chain is `each` systems that depend on one another only through their own rows, if at all (fusion.c).
     * The first is its head. A node in no chain is its own head. */
    uint32_t head, next_fused;
    uint32_t inner_edges; /* from other members of its chain */
    /* While fusing: one past the last system before it that cannot be fused, and the first such after it. */
    uint32_t past_lone_ancestors, first_lone_descendant;

    /* Only heads use this group. */
    struct cvy_chain *chain; /* null for a node that always runs by itself */
    uint32_t chain_length, chain_tail;
    uint32_t outer_edges; /* from outside the chain, to any member */
    bool has_outer_successors;
    bool is_sequence; /* each member depends on the one before */
    bool is_watched;  /* in this update, some member is, so the chain is split */
    bool fused;       /* in this update, the chain runs as one */
    /* The updates in a row in which one tile took most of the time, and those for which it now stays split.
     */
    uint8_t lopsided_updates, split_updates;

    bool in_order; /* in this update, its work is one indivisible piece */
    /* Nanoseconds that its work took when last measured. It steers only how work is spread. */
    uint64_t cost;
    size_t pieces; /* in this update; of a fused chain, its tiles */

    /* Predecessors not yet done. Each decrement releases one's effects, and the last acquires them all. */
    atomic_uint waiting;
    /* The time of all its pieces, and of the longest. Relaxed: the pool orders pieces before their finish. */
    _Atomic uint64_t busy, longest;
    struct cvy_node *next_ready;
    struct cvy_segment *segment;
    cvy_shuffle shuffle;
    cvy_task task;
} cvy_node;

typedef struct cvy_segment {
    struct cvy_schedule *schedule;
    struct cvy_program *program;
    uint32_t first_node, node_count; /* in schedule order */
    uint32_t head_count;
    uint32_t system_count;
    cvy_node **heads;      /* in schedule order, which is one that the graph allows */
    uint32_t hooked_nodes; /* so many, from its first on, include all whose hooks run before it */
    bool has_pinned;
    bool can_run;         /* in this update; false if memory ran out */
    uint64_t version;     /* of its first system's current update */
    bool costs_stale;     /* the costs of its nodes have proved wrong, and must be measured again */
    uint64_t cost;        /* nanoseconds of work, as a decaying maximum */
    size_t cost_entities; /* how many entities the world had when `cost` was measured */
} cvy_segment;

typedef enum cvy_instruction_kind {
    CVY_DO_SYNC,
    CVY_DO_SEGMENT,
    CVY_DO_EXCLUSIVE,
    CVY_DO_FIXED_BEGIN,
    CVY_DO_FIXED_END,
} cvy_instruction_kind;

typedef struct cvy_instruction {
    cvy_instruction_kind kind;
    size_t index;   /* the segment, or the instruction at the other end of the loop */
    cvy_item *item; /* the exclusive system, or the group that loops */
} cvy_instruction;

typedef struct cvy_program {
    uint64_t revision; /* the schedule's when it was built */
    CVY_VECTOR(cvy_instruction) instructions;
    CVY_VECTOR(cvy_segment) segments;
    CVY_VECTOR(cvy_node) nodes;
    CVY_VECTOR(cvy_edge) edges; /* by `to`; a reduced set, whose paths cover every conflict */
    CVY_VECTOR(uint32_t) successors;
    CVY_VECTOR(cvy_node *) heads; /* of all segments */
    CVY_VECTOR(cvy_node *) ready; /* working memory, with room for every node */
} cvy_program;

/* Sorts the schedule and builds group->program, if they are out of date. Reports failure. */
cvy_result cvy_program_prepare(struct cvy_schedule *schedule, cvy_group_record *group);

void cvy_program_free(cvy_store *store, cvy_program *program);

/* fusion.c. Groups a linked segment's nodes into chains. False if memory runs out. */
bool cvy_segment_fuse(cvy_segment *segment);

/* Returns the next member of the node's chain, or null. */
static inline cvy_node *cvy_next_fused(const cvy_node *node)
{
    return node->next_fused == CVY_NO_NODE ? NULL : &node->segment->program->nodes.items[node->next_fused];
}

#endif
