/* A world's watches, and who is to blame for what they see.
 *
 * No write is intercepted. Instead the watches look whenever one author hands over to the next:
 *
 *   - CVY_GATE_WATCHED makes every host call take the slow path, and say that it begins.
 *   - A system that may write a watched value looks at it when its update closes. The graph orders all such
 *     systems, so each watch is used by one thread at a time, in the order of one worker. Only the chains
 * that hold such a system are split, and everything still runs in parallel.
 *   - The merge looks after each command that applies alone. A folded stretch hides the values in between, so
 *     the watcher replays the commands that name a watched entity. */
#ifndef COVEY_INSPECT_WATCHER_H
#define COVEY_INSPECT_WATCHER_H

#include "schedule/schedule.h"

/* The world is idle. These report failure, and the descriptor has its defaults filled in. */
cvy_watch cvy_watcher_start(cvy_schedule *schedule, const cvy_watch_desc *desc);
const cvy_watch_change *cvy_watcher_next(cvy_schedule *schedule, cvy_watch handle);
cvy_result cvy_watcher_stop(cvy_schedule *schedule, cvy_watch handle);

#endif
