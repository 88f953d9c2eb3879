/* The public calls on a world or a command buffer, each with arguments that work. A test spoils one argument,
 * or the place or the allocator, and goes through them all. */
#ifndef COVEY_TESTS_CALLS_H
#define COVEY_TESTS_CALLS_H

#include "support/scene.h"

typedef struct arguments {
    cvy_world *world;
    cvy_commands *commands;
    cvy_entity entity, parent, prefab;
    const cvy_type *held, *absent, *buffer, *enableable; /* as seen from `entity` */
    cvy_query query, spare_query;
    cvy_system system;
    cvy_group group;
    cvy_blob blob;
    cvy_snapshot *snapshot;
    size_t count;
} arguments;

enum call_trait {
    /* These rule out, in turn: a system; batch iteration too; an exclusive system too; all three. */
    FOR_HOST = 1,
    CHANGES = 2 | FOR_HOST,
    OUTSIDE_STEPS = 4 | FOR_HOST,
    BETWEEN_STEPS = OUTSIDE_STEPS | CHANGES,
    RECORDS = 8, /* takes `commands` in place of `world` */
    ASKS = 16,   /* about an entity, so a dead one is no error */
    RUNS = 32,   /* systems or commands, so a failure may leave changes */
    TAKES_ENTITY = 64,
    TAKES_TYPE = 128,
    TAKES_QUERY = 256,
    TAKES_SYSTEM = 512,
    TAKES_COUNT = 1024
};

typedef struct public_call {
    const char *name; /* null ends the list */
    unsigned traits;
    bool (*succeeds)(const arguments *given);
} public_call;

extern const public_call public_calls[];

static inline bool has_traits(const public_call *call, unsigned traits)
{
    return (call->traits & traits) == traits;
}

/* Opens a world with something of everything in it, on which any one of the calls succeeds. */
fixture *stage_open(int workers, arguments *good);

/* Closes it, and asserts that each value with hooks was destroyed once. */
void stage_close(fixture *test);

/* Fails the test, naming the call. */
#define assert_for(call, condition)                                                                          \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fail_msg("%s: %s", (call)->name, #condition);                                                    \
        }                                                                                                    \
    } while (0)

#endif
