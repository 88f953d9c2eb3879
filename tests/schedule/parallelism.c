/* How the work of a frame is spread over workers, and where it must not be. */
#include "support/scene.h"

#include <pthread.h>

enum {
    CHUNKS = 32,
    ROWS = CHUNKS * CVY_CHUNK_ROWS
};

static void meet_all_workers(cvy_batch *batch)
{
    rendezvous_meet(batch->context, (size_t)cvy_pool_workers(cvy_world_pool(batch->world)));
}

WORLD_TEST_AT(one_system_occupies_every_worker, 2, 3, 8)
{
    rendezvous point = {0};
    SPAWN_NUMBERED(world, ROWS);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = meet_all_workers, .context = &point);
    assert_steps(world);
    assert_int_equal(point.arrived, CHUNKS);
}

WORLD_TEST_AT(a_thousand_entities_spread_over_a_few_workers, 2, 4)
{
    rendezvous point = {0};
    SPAWN_NUMBERED(world, 1000);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = meet_all_workers, .context = &point);
    assert_steps(world);
    assert_int_equal(point.arrived, 4);
}

/* A fixed split among the workers would leave a whole share waiting behind the first batch. */
static void stall_first_batch(cvy_batch *batch)
{
    if (batch->first == 0) {
        rendezvous_await(batch->context, CHUNKS - 2);
    } else {
        rendezvous_arrive(batch->context);
    }
}

WORLD_TEST_AT(the_ranges_of_a_stalled_worker_are_stolen, 2, 8)
{
    rendezvous point = {0};
    SPAWN_NUMBERED(world, ROWS);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = stall_first_batch, .context = &point);
    assert_steps(world);
    assert_int_equal(point.arrived, CHUNKS - 1);
}

static void await_two(cvy_batch *batch)
{
    rendezvous_await(batch->context, 2);
}

static void arrive(cvy_batch *batch)
{
    rendezvous_arrive(batch->context);
}

WORLD_TEST_AT(a_chain_runs_to_its_end_while_an_unrelated_system_waits, 2, 8)
{
    rendezvous point = {0};
    SYSTEM(world, .run = await_two, .context = &point);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Mass)), .run = arrive, .context = &point);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ_RESOURCE(Mass)), .run = arrive, .context = &point,
           .group = GROUP(world, .name = "no barrier"));
    assert_steps(world);
    assert_int_equal(point.arrived, 2);
}

WORLD_TEST_AT(building_blocks_and_scatter_keep_a_system_parallel, 2, 8)
{
    const cvy_system_desc cases[] = {
        {.terms = CVY_TERMS(CVY_WRITE(Number), CVY_SEND(Aim), CVY_RECEIVE(Aim), CVY_REDUCE(Mass))},
        {.terms = CVY_TERMS(CVY_WRITE(Number), CVY_COLLECT(Aim), CVY_COLLECT_BY_KEY(Heat))},
        {.terms = CVY_TERMS(CVY_WRITE(Number), CVY_LOOKUP(Mass), CVY_READ_RESOURCE(Heat))},
        {.terms = CVY_TERMS(CVY_READ(Number), CVY_LOOKUP(Number))},
        {.terms = CVY_TERMS(CVY_WRITE(Number), CVY_LOOKUP(Number)), .scatter = true},
        {.terms = CVY_TERMS(CVY_READ(Number), CVY_LOOKUP_WRITE(Mass), CVY_WRITE_RESOURCE(Heat)),
         .scatter = true},
    };
    SPAWN_NUMBERED(world, ROWS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rendezvous point = {0};
        cvy_system_desc desc = cases[i];
        desc.each = meet_another;
        desc.context = &point;
        const cvy_system system = made(cvy_system_create(world, &desc));
        assert_steps(world);
        assert_checks_held();
        assert_ok(cvy_system_destroy(world, system));
    }
}

typedef struct serial {
    pthread_t thread;
    size_t next;
    cvy_query query;
} serial;

static void check_in_order(cvy_batch *batch)
{
    serial *progress = batch->context;
    if (batch->first == 0) {
        progress->thread = pthread_self();
    }
    CHECK(batch->first == progress->next && pthread_equal(progress->thread, pthread_self()));
    progress->next = (batch->first + batch->count) % batch->total;
}

static void loop_in_order(cvy_batch *batch)
{
    const serial *progress = batch->context;
    cvy_parallel_for(batch,
                     &(cvy_parallel_for_desc){.each = check_in_order, .query = progress->query, .grain = 16});
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = check_in_order, .count = MANY, .grain = 16});
}

WORLD_TEST(batches_that_could_race_run_in_order_on_one_worker)
{
    SPAWN_NUMBERED(world, MANY);
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(Red));
    const cvy_terms *racy[] = {CVY_TERMS(CVY_READ(Number), CVY_WRITE_RESOURCE(Mass)),
                               CVY_TERMS(CVY_READ(Number), CVY_LOOKUP_WRITE(Mass)),
                               CVY_TERMS(CVY_WRITE(Number), CVY_LOOKUP(Number))};
    serial progress[4] = {[3] = {.query = QUERY(world, CVY_READ(Number))}};
    for (size_t i = 0; i < COUNT_OF(racy); i++) {
        SYSTEM(world, .terms = racy[i], .each = check_in_order, .context = &progress[i], .grain = 16);
    }
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Heat)), .queries = CVY_QUERIES(progress[3].query),
           .run = loop_in_order, .context = &progress[3]);
    for (uint64_t seed = 0; seed < 4; seed++) {
        assert_ok(cvy_world_set_chaos(world, seed));
        assert_steps(world);
    }
}

static void scatter_to_mirror(cvy_batch *batch)
{
    const cvy_entity *e = batch->context;
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity mirror = e[MANY - 1 - number[i].value];
        cvy_lookup_write(batch, mirror, Switch)->value += number[i].value;
        cvy_lookup_enable(batch, mirror, Switch, number[i].value % 2);
    }
}

WORLD_TEST(scattered_writes_share_chunks_safely)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Switch));
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_LOOKUP_WRITE(Switch)), .each = scatter_to_mirror,
           .context = (void *)e, .scatter = true, .grain = 7);
    assert_steps(world);
    for (int i = 0; i < MANY; i++) {
        assert_value(world, e[MANY - 1 - i], Switch, i);
        assert_int_equal(cvy_enabled(world, e[MANY - 1 - i], Switch), i % 2);
    }
}

static void double_into_mass(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    Mass *mass = cvy_write(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        mass[i].value = 2 * number[i].value;
    }
}

static void fetch_mirrored_mass(cvy_batch *batch)
{
    const cvy_entity *e = batch->context;
    const Number *number = cvy_read(batch, Number);
    Heat *heat = cvy_write(batch, Heat);
    for (size_t i = 0; i < batch->count; i++) {
        heat[i].value =
            cvy_lookup(batch, e[MANY - 1 - (number[i].value - 2 * (int)batch->frame - 2)], Mass)->value;
    }
}

WORLD_TEST(chains_of_systems_with_different_grains_and_tables_give_the_serial_result)
{
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Mass), CVY_TYPE(Heat));
    for (size_t i = 0; i < MANY; i += 3) {
        assert_ok(cvy_add(world, e[i], Red));
    }
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers, .grain = 100);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_WRITE(Mass)), .each = double_into_mass,
           .grain = 64);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITH(Red)), .each = increment_numbers,
           .grain = 7);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITHOUT(Red)), .each = increment_numbers);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_WRITE(Heat), CVY_LOOKUP(Mass)),
           .each = fetch_mirrored_mass, .context = (void *)e);
    for (int frame = 0; frame < 8; frame++) {
        assert_ok(cvy_world_set_chaos(world, (uint64_t)(frame / 3)));
        assert_steps(world);
        for (int i = 0; i < MANY; i++) {
            assert_value(world, e[MANY - 1 - i], Heat, 2 * (i + 2 * frame + 1));
        }
    }
}

static void note_first_batch(cvy_batch *batch)
{
    size_t *first = batch->context;
    *first = *first == SIZE_MAX ? batch->first : *first;
}

SINGLE_TEST(chaos_shuffles_batches_on_one_worker_and_zero_turns_it_off)
{
    size_t first, shuffled = 0;
    SPAWN_NUMBERED(world, ROWS);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = note_first_batch, .context = &first);
    for (uint64_t seed = 16; seed-- > 0;) {
        first = SIZE_MAX;
        assert_ok(cvy_world_set_chaos(world, seed));
        assert_steps(world);
        shuffled += first != 0;
    }
    assert_true(shuffled > 0);
    assert_int_equal(first, 0);
}
