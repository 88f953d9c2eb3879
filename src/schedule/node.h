/* One node's update: a system alone, or a chain of them fused tile by tile. */
#ifndef COVEY_SCHEDULE_NODE_H
#define COVEY_SCHEDULE_NODE_H

#include "schedule/call.h"

/* Plans the update, decides whether its chain is fused, and counts its pieces. `workers` could share them. */
void cvy_node_open(cvy_call *call, cvy_node *node, size_t workers);

/* Runs some of its pieces. */
void cvy_node_run(cvy_call *call, cvy_node *node, size_t begin, size_t end);

/* Closes the update of each system that it ran. True if any recorded commands. */
bool cvy_node_close(cvy_call *call, cvy_node *node);

/* The next node whose system this one's update includes, or null. */
static inline cvy_node *cvy_node_member_after(const cvy_node *node, const cvy_node *member)
{
    return node->fused ? cvy_next_fused(member) : NULL;
}

#endif
