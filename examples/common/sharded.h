/* The frame around an example that is cut into shards: in one process, or on the ranks that mpirun starts.
 *
 * Such an example adds SHARDED_FLAGS to its own, and calls sharded_run in place of example_run if
 * sharded_is_wanted. Every rank runs the callbacks, and they need not check their calls on the shards. */
#ifndef EXAMPLES_SHARDED_H
#define EXAMPLES_SHARDED_H

#include "common/example.h"

typedef struct Sharded Sharded;
typedef void (*ShardedFn)(cvy_shards *shards, Sharded *sharded);

struct Sharded {
    Example *example;                     /* its flags, context and landmark apply; its callbacks do not */
    cvy_shards_desc model;                /* without the count, the workers and the name */
    ShardedFn spawn, start, step, finish; /* as in Example */

    uint64_t shards, checkpoint, balance; /* from the command line */
    bool speaks;                          /* this is the one process that prints and writes files */
};

/* clang-format off */
#define SHARDED_FLAGS(sharded) \
    {"shards", "cut the model into shards (default: none; under mpirun, 8)", .number = &(sharded)->shards, \
     .least = 1, .most = CVY_MAX_SHARDS}, \
    {"checkpoint", "with shards, --save and --load name folders; save every N frames too", \
     .number = &(sharded)->checkpoint, .least = 1}, \
    {"balance", "move shards between ranks by their load, every N frames", .number = &(sharded)->balance, \
     .least = 1}
/* clang-format on */

/* True if one of those flags was given, or mpirun started the program. */
bool sharded_is_wanted(const Sharded *sharded);

/* Makes the shards, runs the frames and prints the summary. Returns the exit status. */
int sharded_run(Sharded *sharded);

/* The frame that the shards have reached. */
uint64_t sharded_frame(const cvy_shards *shards);

#endif
