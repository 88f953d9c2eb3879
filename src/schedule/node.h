/* Runs one node: a single system, or the whole chain that it heads. */
#ifndef COVEY_SCHEDULE_NODE_H
#define COVEY_SCHEDULE_NODE_H

#include "schedule/chain.h"

/* Decides whether the node's chain, if it heads one, is fused in this update. `workers` is how many threads
 * could share its tiles. */
void cvy_node_fuse(cvy_call *call, cvy_node *node, size_t workers);

/* Then opens the updates that the node will run, and counts its pieces. */
void cvy_node_open(cvy_call *call, cvy_node *node);

/* Runs the node's pieces [begin, end). */
void cvy_node_run(cvy_call *call, cvy_node *node, size_t begin, size_t end);

/* Closes the update of each system that the node ran. Returns true if any of them recorded commands. */
bool cvy_node_close(cvy_call *call, cvy_node *node);

/* True if the node heads a chain whose members must run as nodes of their own. */
static inline bool cvy_node_is_split(const cvy_node *node)
{
    return node->chain_length > 1 && !node->fused;
}

#endif
