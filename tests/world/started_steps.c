/* Steps that run while the host does something else, and systems pinned to the host's thread. */
#include "support/scene.h"

#include <pthread.h>

WORLD_TEST_AT(a_started_step_runs_while_the_host_is_elsewhere, 2, 8)
{
    rendezvous point = {0};
    SYSTEM(world, .run = meet_another, .context = &point);
    assert_ok(cvy_world_start(world, 1));
    rendezvous_meet(&point, 2);
    assert_ok(cvy_world_wait(world));
}

typedef struct host {
    cvy_world *world;
    pthread_t thread;
    bool waiting; /* the host is inside a step, a poll or a wait */
    size_t turns;
} host;

static void run_on_host(cvy_batch *batch)
{
    host *self = batch->context;
    if (CHECK(pthread_equal(pthread_self(), self->thread))) {
        CHECK(self->waiting);
        self->turns += batch->entities ? batch->count : 1;
    }
}

WORLD_TEST(pinned_and_exclusive_systems_run_inside_the_step_wait_or_poll)
{
    host self = {.thread = pthread_self()};
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .exclusive = run_on_host, .context = &self, .group = CVY_INITIALIZATION);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = run_on_host, .context = &self,
           .pinned = true);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers);
    SYSTEM(world, .run = run_on_host, .context = &self, .pinned = true, .group = CVY_PRESENTATION);
    for (int frame = 0; frame < 12; frame++) {
        assert_ok(cvy_world_set_chaos(world, (uint64_t)frame / 6));
        self.waiting = frame % 3 == 0;
        assert_ok(self.waiting ? cvy_world_step(world, 1) : cvy_world_start(world, 1));
        self.waiting = true;
        while (frame % 3 == 1 && !cvy_world_poll(world)) {
        }
        assert_ok(frame % 3 == 2 ? cvy_world_wait(world) : CVY_OK);
        assert_int_equal(self.turns, (frame + 1) * (MANY + 2));
    }
    assert_value(world, e[1], Number, 25);
}

WORLD_TEST_AT(a_pinned_system_does_not_stall_unrelated_work, 2, 8)
{
    rendezvous point = {0};
    SYSTEM(world, .run = meet_another, .context = &point, .pinned = true);
    SYSTEM(world, .run = meet_another, .context = &point);
    assert_steps(world);

    /* Nor does one that is waiting for the host to come back. */
    point = (rendezvous){0};
    fixture *other = fixture_open(test->workers);
    SYSTEM(other->world, .run = do_nothing, .pinned = true);
    SYSTEM(other->world, .run = meet_another, .context = &point);
    assert_ok(cvy_world_start(other->world, 1));
    rendezvous_meet(&point, 2);
    assert_ok(cvy_world_wait(other->world));
    fixture_close(other);
}

static void take_turn(cvy_batch *batch)
{
    CHECK((*(size_t *)batch->context)++ % 6 == *(const size_t *)batch->state);
}

WORLD_TEST(pinned_systems_keep_their_order_without_a_conflict)
{
    size_t turns = 0;
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers);
    const cvy_terms *behind_the_writer = CVY_TERMS(CVY_LOOKUP(Number));
    for (size_t turn = 0; turn < 6; turn++) {
        const cvy_system system = SYSTEM(world, .terms = turn ? NULL : behind_the_writer, .run = take_turn,
                                         .context = &turns, .pinned = true, .state_size = sizeof turn);
        *(size_t *)cvy_system_state(world, system) = turn;
    }
    for (uint64_t seed = 0; seed < 8; seed++) {
        assert_ok(cvy_world_set_chaos(world, seed));
        assert_steps(world);
    }
    assert_int_equal(turns, 48);
}

static void spawn_and_fail(cvy_batch *batch)
{
    cvy_defer_spawn(batch->commands, CVY_ZERO(Red));
    cvy_read_resource(batch, Mass);
}

WORLD_TEST(a_direct_call_finishes_a_started_step_and_the_wait_still_has_its_result)
{
    SYSTEM(world, .name = "faulty", .run = spawn_and_fail, .group = CVY_PRESENTATION);
    assert_ok(cvy_world_start(world, 1));
    assert_int_equal(cvy_world_count(world), 1);
    assert_true(cvy_world_poll(world));
    assert_fails(test, cvy_world_wait(world), CVY_ERROR_ACCESS, "faulty");

    assert_ok(cvy_world_start(world, 1));
    while (!cvy_world_poll(world)) {
    }
    assert_fails(test, cvy_world_wait(world), CVY_ERROR_ACCESS, "faulty");
}

WORLD_TEST(starting_again_or_destroying_the_world_finishes_a_started_step)
{
    atomic_size_t calls = 0;
    cvy_world *doomed = cvy_world_create(&(cvy_world_desc){.workers = test->workers});
    SYSTEM(doomed, .run = count_calls, .context = &calls);
    SYSTEM(doomed, .exclusive = count_calls, .context = &calls);
    assert_ok(cvy_world_start(doomed, 1));
    assert_ok(cvy_world_start(doomed, 1));
    cvy_world_destroy(doomed);
    assert_int_equal(calls, 4);
}

WORLD_TEST(waiting_for_nothing_returns_at_once)
{
    assert_true(cvy_world_poll(world));
    assert_ok(cvy_world_wait(world));
    assert_int_equal(cvy_world_frame(world), 0);
}

static void *step_from_here(void *context)
{
    host *self = context;
    self->thread = pthread_self();
    CHECK(cvy_world_step(self->world, 1) == CVY_OK);
    return NULL;
}

WORLD_TEST(the_stepping_thread_may_change_between_frames)
{
    host self = {.world = world, .waiting = true};
    SYSTEM(world, .run = run_on_host, .context = &self, .pinned = true);
    SYSTEM(world, .exclusive = run_on_host, .context = &self);
    for (int frame = 0; frame < 3; frame++) {
        pthread_t thread;
        assert_ok(pthread_create(&thread, NULL, step_from_here, &self));
        assert_ok(pthread_join(thread, NULL));
        step_from_here(&self);
    }
    assert_int_equal(self.turns, 12);
}
