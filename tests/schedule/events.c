/* Typed events. Senders number theirs consecutively, so a reader notices a gap, a repeat or a swap. */
#include "support/scene.h"

static void send_per_row(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        CHECK(cvy_send(batch, Heat, {(int)(batch->tick * batch->total + batch->first + i)}) == CVY_OK);
    }
}

static cvy_system add_sender(cvy_world *world, cvy_group group)
{
    return SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number), CVY_SEND(Heat)), .each = send_per_row,
                  .group = group, .grain = 30);
}

static void check_consecutive(const Heat *events, size_t count, int *next)
{
    for (size_t i = 0; i < count; i++) {
        CHECK(events[i].value == (*next)++);
    }
}

static void receive_consecutive(cvy_batch *batch)
{
    size_t count = SIZE_MAX;
    const Heat *events = cvy_receive(batch, Heat, &count);
    check_consecutive(events, count, batch->state);
}

/* Returns the number of the event that the reader expects next. */
static int *add_reader(cvy_world *world, const char *name, cvy_group group)
{
    return cvy_system_state(world,
                            SYSTEM(world, .name = name, .terms = CVY_TERMS(CVY_RECEIVE(Heat)),
                                   .run = receive_consecutive, .state_size = sizeof(int), .group = group));
}

static void receive_as_host(cvy_world *world, int *next)
{
    size_t count = SIZE_MAX;
    const Heat *events = cvy_world_receive(world, Heat, &count);
    check_consecutive(events, count, next);
}

WORLD_TEST(later_readers_get_events_in_this_frame_and_earlier_ones_in_the_next)
{
    SPAWN_NUMBERED(world, MANY);
    const int *earlier = add_reader(world, NULL, 0);
    add_sender(world, 0);
    const int *later = add_reader(world, NULL, 0), *last = add_reader(world, NULL, CVY_PRESENTATION);
    int host = 0;
    for (int frame = 0; frame < 6; frame++) {
        assert_ok(cvy_world_set_chaos(world, (uint64_t)frame / 2));
        assert_steps(world);
        receive_as_host(world, &host);
        receive_as_host(world, &host);
        assert_int_equal(*earlier, frame * MANY);
        assert_int_equal(*later, (frame + 1) * MANY);
        assert_int_equal(*last, *later);
        assert_int_equal(host, *later);
    }
}

enum {
    SENDERS = 7,
    SENT_BY_EACH = 200
};

/* The context is the sender's place among the senders. It sends Heat and, from the third on, Mass as well. */
static void send_in_place(cvy_batch *batch)
{
    const size_t place = (size_t)(uintptr_t)batch->context;
    for (size_t i = 0; i < (batch->entities ? batch->count : SENT_BY_EACH); i++) {
        const size_t own = batch->first + i;
        CHECK(!cvy_send(batch, Heat, {(int)((batch->frame * SENDERS + place) * SENT_BY_EACH + own)}));
        CHECK(place < 2 || !cvy_send(batch, Mass, {(int)((place - 2) * SENT_BY_EACH + own)}));
    }
}

WORLD_TEST(senders_that_overlap_publish_in_schedule_order_and_only_to_later_readers)
{
    SPAWN_NUMBERED(world, SENT_BY_EACH);
    const int *seen[SENDERS] = {0};
    for (uintptr_t place = 0; place < SENDERS; place++) {
        const cvy_term terms[] = {CVY_SEND(Heat), CVY_SEND(Mass), CVY_WITH(Number)};
        const bool by_rows = place >= 2 && place % 3;
        SYSTEM(world, .terms = &(cvy_terms){terms, place < 2 ? 1 : 2 + (size_t)by_rows},
               .context = (void *)place, .each = by_rows ? send_in_place : NULL,
               .run = by_rows ? NULL : send_in_place);
        seen[place] = place == 2 || place == 3 ? add_reader(world, NULL, 0) : NULL;
    }
    int host = 0;
    for (int frame = 0; frame < 24; frame++) {
        assert_ok(cvy_world_set_chaos(world, (uint64_t)frame / 2));
        assert_steps(world);
        assert_int_equal(*seen[2], (frame * SENDERS + 3) * SENT_BY_EACH);
        assert_int_equal(*seen[3], (frame * SENDERS + 4) * SENT_BY_EACH);
        receive_as_host(world, &host);
        assert_int_equal(host, (frame + 1) * SENDERS * SENT_BY_EACH);
        size_t count = 0;
        const Mass *masses = cvy_world_receive(world, Mass, &count);
        assert_int_equal(count, (SENDERS - 2) * SENT_BY_EACH);
        check_consecutive(masses, count, &(int){0});
    }
}

WORLD_TEST(fixed_step_readers_and_senders_miss_nothing_and_repeat_nothing)
{
    SPAWN_NUMBERED(world, 100);
    const int *every_frame = add_reader(world, NULL, CVY_PRESENTATION);
    add_sender(world, GROUP(world, .fixed_dt = 1));
    const int *slow = add_reader(world, NULL, GROUP(world, .fixed_dt = 8));
    const int *fast = add_reader(world, NULL, GROUP(world, .fixed_dt = 0.5F));
    const float times[] = {0.25F, 0.25F, 3, 0, 0.5F, 1, 1, 0.125F, 1.875F};
    for (size_t frame = 0; frame < 3 * COUNT_OF(times); frame++) {
        assert_ok(cvy_world_step(world, times[frame % COUNT_OF(times)]));
    }
    assert_int_equal(*every_frame, 2400);
    assert_int_equal(*slow, 2400);
    assert_int_equal(*fast, 2400);
}

WORLD_TEST(a_reader_whose_group_is_stepped_rarely_misses_nothing)
{
    SPAWN_NUMBERED(world, 100);
    add_sender(world, 0);
    const int *reader = add_reader(world, NULL, CVY_PRESENTATION);
    for (int frame = 0; frame < 5; frame++) {
        assert_ok(cvy_group_step(world, CVY_SIMULATION, 1));
    }
    assert_ok(cvy_group_step(world, CVY_PRESENTATION, 1));
    assert_int_equal(*reader, 500);
}

WORLD_TEST(a_skipped_reader_misses_the_events_of_that_turn)
{
    SPAWN_NUMBERED(world, 100);
    add_sender(world, 0);
    int *next = add_reader(world, "reader", 0);
    assert_steps(world);
    assert_ok(cvy_system_enable(world, cvy_system_find(world, "reader"), false));
    assert_steps(world);
    assert_ok(cvy_system_enable(world, cvy_system_find(world, "reader"), true));
    *next = 200;
    assert_steps(world);
    assert_int_equal(*next, 300);
}

static void send_context(cvy_batch *batch)
{
    CHECK(cvy_send_type(batch, CVY_TYPE(Heat), NULL, 0) == CVY_OK);
    CHECK(cvy_send_type(batch, CVY_TYPE(Heat), batch->context, 2) == CVY_OK);
}

WORLD_TEST(events_of_several_senders_come_in_schedule_order_behind_the_hosts)
{
    static Heat events[] = {{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {8}};
    for (size_t i = 1; i < COUNT_OF(events); i += 2) {
        SYSTEM(world, .terms = CVY_TERMS(CVY_SEND(Heat)), .run = send_context, .context = &events[i]);
    }
    int *next = add_reader(world, NULL, 0);
    for (uint64_t seed = 0; seed < 16; seed++) {
        *next = 0;
        assert_ok(cvy_world_send(world, Heat, {0}));
        assert_ok(cvy_world_set_chaos(world, seed));
        assert_steps(world);
        assert_int_equal(*next, COUNT_OF(events));
    }
}

static void receive_and_answer(cvy_batch *batch)
{
    size_t count = 0;
    const Heat *events = cvy_receive(batch, Heat, &count);
    CHECK(count == (batch->frame ? batch->total : 0));
    send_per_row(batch);
    CHECK(count == 0 ||
          (size_t)events[batch->first].value == (batch->frame - 1) * batch->total + batch->first);
}

WORLD_TEST(every_batch_receives_the_same_events_even_while_it_sends)
{
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number), CVY_RECEIVE(Heat), CVY_SEND(Heat)),
           .each = receive_and_answer, .grain = 100);
    for (int frame = 0; frame < 4; frame++) {
        assert_steps(world);
    }
}

WORLD_TEST(the_hosts_first_call_reaches_back_one_step_and_later_ones_miss_nothing)
{
    SPAWN_NUMBERED(world, 100);
    add_sender(world, 0);
    for (int frame = 0; frame < 3; frame++) {
        assert_steps(world);
    }
    int next = 200;
    receive_as_host(world, &next);
    assert_int_equal(next, 300);
    for (int frame = 0; frame < 4; frame++) {
        assert_steps(world);
    }
    receive_as_host(world, &next);
    assert_int_equal(next, 700);
}

SINGLE_TEST(events_do_not_pile_up_for_absent_removed_or_disabled_readers)
{
    SPAWN_NUMBERED(world, 1000);
    add_sender(world, 0);
    add_reader(world, "removed", 0);
    add_reader(world, "disabled", 0);
    const cvy_group fixed = GROUP(world, .fixed_dt = 1);
    add_reader(world, NULL, fixed);
    assert_steps(world);
    assert_ok(cvy_system_destroy(world, cvy_system_find(world, "removed")));
    assert_ok(cvy_system_enable(world, cvy_system_find(world, "disabled"), false));
    assert_ok(cvy_system_enable(world, fixed, false));
    size_t settled = 0;
    for (int frame = 0; frame < 100; frame++) {
        assert_steps(world);
        settled = frame == 10 ? test->memory.live_bytes : settled;
    }
    assert_int_equal(test->memory.live_bytes, settled);
}

SINGLE_TEST(events_are_plain_data)
{
    assert_fails(test, cvy_world_send(world, Path, {0}), CVY_ERROR_TYPE, "Path");
}

typedef struct Echo {
    int value;
} Echo;
CVY_COMPONENT(Echo);

static void echo(cvy_batch *batch)
{
    size_t count = 0;
    cvy_world_send(batch->world, Echo, {1});
    cvy_receive(batch, Echo, &count);
    *(size_t *)batch->context += count;
}

WORLD_TEST(an_exclusive_system_gets_what_it_sent_through_the_world_at_its_next_turn)
{
    size_t heard = 0;
    cvy_system_create(
        world,
        &(cvy_system_desc){.terms = CVY_TERMS(CVY_RECEIVE(Echo)), .exclusive = echo, .context = &heard});
    for (size_t frame = 0; frame < 3; frame++) {
        assert_ok(cvy_world_step(world, 0));
        assert_int_equal(heard, frame);
    }
}
