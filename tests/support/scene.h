/* The components and shorthands that tests of a world share. */
#ifndef COVEY_TESTS_SCENE_H
#define COVEY_TESTS_SCENE_H

#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int value;
} Number, Mass, Heat, Switch, Handle, Socket;
CVY_COMPONENT(Number);
CVY_COMPONENT(Mass);
CVY_COMPONENT(Heat);
CVY_COMPONENT(Switch, .kind = CVY_ENABLEABLE);
CVY_COMPONENT(Handle, .kind = CVY_CLEANUP);
CVY_COMPONENT(Socket, .kind = CVY_CLEANUP);

CVY_TAG(Red);
CVY_TAG(Blue);
CVY_TAG(Lit, .kind = CVY_ENABLEABLE);

typedef struct {
    cvy_entity target;
} Aim;
CVY_COMPONENT(Aim, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Aim, target)));

CVY_BUFFER(Path, int, 4);
CVY_BUFFER(Friends, cvy_entity, 2, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_ENTITY)));

/* Several chunks, and a last one that is not full. */
enum {
    MANY = 5000
};

/* These make something, and assert that it worked. */
#define SYSTEM(world, ...) made(cvy_system_create(world, &(cvy_system_desc){__VA_ARGS__}))
#define GROUP(world, ...) made(cvy_group_create(world, &(cvy_group_desc){__VA_ARGS__}))
#define QUERY(world, ...) made(cvy_query_create(world, CVY_TERMS(__VA_ARGS__)))
#define SPAWN(...) made(cvy_spawn(__VA_ARGS__))
uint64_t made(uint64_t handle);

/* Spawns entities whose Numbers count up from zero, each with a zeroed value of the types listed. The list
 * that is returned lasts until the next call. */
#define SPAWN_NUMBERED(world, ...) SPAWN_NUMBERED_(world, __VA_ARGS__, NULL)
#define SPAWN_NUMBERED_(world, count, ...)                                                                   \
    spawn_numbered(world, count, (const cvy_type *const[]){__VA_ARGS__})
const cvy_entity *spawn_numbered(cvy_world *world, size_t count, const cvy_type *const *types);

/* How many entities match these terms. */
#define MATCHES(world, ...) count_matches(world, CVY_TERMS(__VA_ARGS__))
size_t count_matches(cvy_world *world, const cvy_terms *terms);

#define assert_steps(world) assert_ok(cvy_world_step(world, 1))

/* Submits the commands and reaches a sync point. */
#define assert_applies(world, commands)                                                                      \
    do {                                                                                                     \
        assert_ok(cvy_commands_submit(world, commands));                                                     \
        assert_ok(cvy_world_sync(world));                                                                    \
    } while (0)

/* For components that hold one int. */
#define assert_value(world, entity, T, expected)                                                             \
    do {                                                                                                     \
        assert_non_null(cvy_get(world, entity, T));                                                          \
        assert_int_equal(cvy_get(world, entity, T)->value, expected);                                        \
    } while (0)

/* The query's matches are exactly these entities, in this order. */
#define assert_rows(world, query, ...)                                                                       \
    assert_true(                                                                                             \
        rows_are(world, query, (const cvy_entity[]){__VA_ARGS__}, CVY_COUNT_(cvy_entity, __VA_ARGS__)))
bool rows_are(cvy_world *world, cvy_query query, const cvy_entity *expected, size_t count);

/* Callbacks. The counters add to the atomic_size_t that is their context. */
void do_nothing(cvy_batch *batch);
void count_rows(cvy_batch *batch);
void count_calls(cvy_batch *batch);
void increment_numbers(cvy_batch *batch);

/* Waits at the rendezvous that is its context until there have been two arrivals. */
void meet_another(cvy_batch *batch);

/* Reads a counter and zeroes it. */
size_t take(atomic_size_t *counter);

#endif
