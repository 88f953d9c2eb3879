/* Runs one node: either a single system, or a chain of systems fused tile by tile. */
#ifndef COVEY_SCHEDULE_NODE_H
#define COVEY_SCHEDULE_NODE_H

#include "schedule/call.h"

/* Plans and opens the node's updates, decides whether its chain is fused, and counts its pieces. `workers` is
 * how many threads could share those. */
void cvy_node_open(cvy_call *call, cvy_node *node, size_t workers);

/* Runs the node's pieces [begin, end). */
void cvy_node_run(cvy_call *call, cvy_node *node, size_t begin, size_t end);

/* Closes the update of each system that the node ran. Returns true if any of them recorded commands. */
bool cvy_node_close(cvy_call *call, cvy_node *node);

/* Iterates over the systems that `node` runs: returns the node after `member`, or null. */
static inline cvy_node *cvy_node_member_after(const cvy_node *node, const cvy_node *member)
{
    return node->fused ? cvy_next_fused(member) : NULL;
}

#endif
