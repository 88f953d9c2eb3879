/* The boids simulation: its rules, its plans, and changing it while it runs. */
#include "boids/boids.h"
#include "support/suite.h"

enum {
    MOST_BOIDS = 1500
};

typedef struct Sample {
    size_t count;
    cvy_entity entities[MOST_BOIDS];
    Position position[MOST_BOIDS];
    Velocity velocity[MOST_BOIDS];
} Sample;

static Sample sample_of(const Boids *boids)
{
    Sample sample = {0};
    sample.count = cvy_query_entities(boids->world, boids->all, sample.entities, MOST_BOIDS);
    assert_in_range(sample.count, 0, MOST_BOIDS);
    for (size_t i = 0; i < sample.count; i++) {
        sample.position[i] = *cvy_get(boids->world, sample.entities[i], Position);
        sample.velocity[i] = *cvy_get(boids->world, sample.entities[i], Velocity);
    }
    return sample;
}

static Boids hatch(cvy_world *world, uint32_t count, Plan plan)
{
    Boids boids = boids_create_systems(world);
    boids_spawn(&boids, count, plan, 5);
    return boids;
}

/* Returns how many mismatches were reported. */
static size_t fly(const Boids *boids, int frames)
{
    size_t total = 0;
    for (int frame = 0; frame < frames; frame++) {
        size_t count = 0;
        assert_ok(cvy_world_step(boids->world, 1.0f / 60));
        cvy_world_receive(boids->world, Mismatch, &count);
        total += count;
    }
    return total;
}

static void put(const Boids *boids, cvy_entity boid, Position position, Velocity velocity)
{
    assert_ok(cvy_set_from(boids->world, boid, Position, &position));
    assert_ok(cvy_set_from(boids->world, boid, Velocity, &velocity));
}

/* Every plan must fly the flock that `arrange` makes exactly as `direct` does, and pass validation.
 * The last plan moves rows, and so sums in another order, which only validation follows. */
static void assert_plans_agree(int workers, uint32_t count, int frames, void (*arrange)(const Boids *boids))
{
    Sample direct = {0};
    for (Plan plan = PLAN_DIRECT; plan < PLAN_COUNT; plan++) {
        fixture *test = fixture_open(workers);
        Boids boids = hatch(test->world, count, plan);
        boids_add_validation(&boids);
        if (arrange) {
            arrange(&boids);
        }
        assert_int_equal(fly(&boids, frames), 0);
        Sample sample = sample_of(&boids);
        if (plan == PLAN_DIRECT) {
            direct = sample;
        }
        assert_int_equal(sample.count, count);
        if (plan != PLAN_SORTED) {
            assert_memory_equal(sample.position, direct.position, sizeof sample.position);
            assert_memory_equal(sample.velocity, direct.velocity, sizeof sample.velocity);
        }
        for (size_t i = 0; i < count; i++) {
            assert_true(isfinite(dot(sample.position[i], sample.velocity[i])));
        }
        fixture_close(test);
    }
}

WORLD_TEST_AT(every_plan_flies_the_flock_as_direct_does, 1, 3)
{
    assert_plans_agree(test->workers, 500, 4, NULL);
}

/* Groups of four: on walls, edges and corners, just outside them, and far away. Two of each share a point. */
static void push_to_the_walls(const Boids *boids)
{
    const float half = cvy_get_resource(boids->world, Rules)->cube_side / 2;
    const float places[] = {-1e4f, -half - 0.5f, -half, 0, half, half + 2};
    Sample sample = sample_of(boids);
    for (size_t i = 0; i < sample.count; i++) {
        size_t spot = i / 4 * 7;
        Position at = {places[spot % 6], places[spot / 6 % 6], places[spot / 36 % 6]};
        put(boids, sample.entities[i], i % 4 < 2 ? at : plus(at, times(sample.position[i], 0.15f)),
            sample.velocity[i]);
    }
}

WORLD_TEST_AT(plans_agree_on_the_walls_and_outside_the_cube, 2)
{
    assert_plans_agree(test->workers, 600, 2, push_to_the_walls);
}

static void crowd_together(const Boids *boids)
{
    Sample sample = sample_of(boids);
    for (size_t i = 0; i < sample.count; i++) {
        put(boids, sample.entities[i], times(sample.position[i], 0.3f), sample.velocity[i]);
    }
}

WORLD_TEST_AT(plans_agree_in_a_crowd_that_is_gathered_in_instalments, 2)
{
    assert_plans_agree(test->workers, SEARCH_CANDIDATES + 100, 1, crowd_together);
}

static void widen_the_view(const Boids *boids)
{
    Rules *rules = cvy_modify_resource(boids->world, Rules);
    rules->view_degrees = 150;
    rules->range = 2;
    rules->cell_ranges = 0.5f;
}

static void see_across_the_cube(const Boids *boids)
{
    Rules *rules = cvy_modify_resource(boids->world, Rules);
    rules->view_degrees = 30;
    rules->range = 50;
}

WORLD_TEST_AT(plans_agree_under_other_rules, 2)
{
    assert_plans_agree(test->workers, 200, 2, widen_the_view);
    assert_plans_agree(test->workers, 100, 2, see_across_the_cube);
}

SINGLE_TEST(a_neighbour_is_near_in_view_and_elsewhere)
{
    const Position others[] = {{1.19f, 0, 0}, {0.01f, 1, 0}, {1.21f, 0, 0}, {-0.01f, 1, 0}, {0, 0, 0}};
    Boids boids = hatch(world, COUNT_OF(others) + 1, PLAN_DIRECT);
    Sample sample = sample_of(&boids);
    put(&boids, sample.entities[0], (Position){0}, (Velocity){3, 0, 0});
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        put(&boids, sample.entities[i + 1], others[i], (Velocity){3, 0, 0});
    }
    fly(&boids, 1);
    const Neighbours *neighbours = cvy_get(world, sample.entities[0], Neighbours);
    assert_int_equal(neighbours->count, 2);
    assert_in_set(cvy_items(neighbours)[0], ((LargestIntegralType[]){sample.entities[1], sample.entities[2]}),
                  2);
    assert_int_equal(cvy_items(neighbours)[0] ^ cvy_items(neighbours)[1],
                     sample.entities[1] ^ sample.entities[2]);
}

static void assert_near(Vector actual, Vector expected)
{
    assert_float_equal(length(minus(actual, expected)), 0, 1e-5f);
}

SINGLE_TEST(the_rules_give_the_velocities_worked_out_by_hand)
{
    Boids boids = hatch(world, 4, PLAN_FUSED);
    Sample sample = sample_of(&boids);
    put(&boids, sample.entities[0], (Position){1, 1, -3}, (Velocity){3, 0, 0});
    put(&boids, sample.entities[1], (Position){1.5f, 1, -3}, (Velocity){1, 4, 0});
    put(&boids, sample.entities[2], (Position){0, 0, 6}, (Velocity){0, 0, 0.5f});
    put(&boids, sample.entities[3], (Position){0, 6, 0}, (Velocity){0, -6, 0});
    fly(&boids, 1);
    sample = sample_of(&boids);
    /* Alignment (-3, 6, 0), cohesion (1.5, 0, 0), separation (-9, 0, 0), walls (-0.5, -0.5, 1). */
    assert_near(sample.velocity[0], (Vector){3 - 11.0f / 60, 5.5f / 60, 1.0f / 60});
    assert_near(sample.position[0], plus((Vector){1, 1, -3}, times(sample.velocity[0], 1.0f / 60)));
    assert_near(sample.velocity[2], (Vector){0, 0, 0.5f - 200.0f / 60});
    assert_near(sample.velocity[3], (Vector){0, -7, 0});
}

static void nudge(cvy_batch *batch)
{
    cvy_write(batch, Acceleration)[0].x += batch->first ? 0 : 0.01f;
}

SINGLE_TEST(validation_names_a_boid_that_was_steered_wrongly)
{
    Boids boids = hatch(world, 50, PLAN_FUSED);
    cvy_system_create(world, &(cvy_system_desc){.group = cvy_system_find(world, "steer"),
                                                .terms = CVY_TERMS(CVY_WRITE(Acceleration)),
                                                .each = nudge});
    boids_add_validation(&boids);
    assert_ok(cvy_world_step(world, 0));
    size_t count = 0;
    const Mismatch *mismatches = cvy_world_receive(world, Mismatch, &count);
    assert_int_equal(count, 1);
    assert_int_equal(mismatches->boid, sample_of(&boids).entities[0]);
}

/* Goes through all plans while the count rises and falls. With `restless`, the workers change too. */
static uint64_t hash_after_changes(int workers, bool restless)
{
    const uint32_t counts[PLAN_COUNT] = {100, 1100, 300, 0, 450, 450, 1, 200};
    fixture *test = fixture_open(workers);
    Boids boids = hatch(test->world, 200, PLAN_MERGED);
    boids_add_validation(&boids);
    for (Plan plan = 0; plan < PLAN_COUNT; plan++) {
        Outcome outcome = {0};
        assert_false(boids_take_outcome(&boids, &outcome));
        boids_request_count(&boids, 77);
        boids_request_count(&boids, counts[plan]);
        boids_request_plan(&boids, plan);
        if (restless) {
            assert_ok(cvy_pool_set_workers(cvy_world_pool(test->world), 1 + (int)plan % 4));
        }
        assert_int_equal(fly(&boids, 2), 0);
        assert_true(boids_take_outcome(&boids, &outcome));
        assert_int_equal(outcome.count, counts[plan]);
        assert_int_equal(outcome.plan, plan);
        assert_int_equal(cvy_world_count(test->world), counts[plan] + 1);

        Sample sample = sample_of(&boids);
        assert_int_equal(sample.count, counts[plan]);
        for (size_t i = 0; i < sample.count; i++) {
            assert_int_equal(cvy_has(test->world, sample.entities[i], Neighbours),
                             plan != PLAN_FUSED && plan != PLAN_FUSED_PAIRS && plan != PLAN_SORTED);
            assert_true(length(sample.velocity[i]) > 1.999f && length(sample.velocity[i]) < 7.001f);
        }
        float side = cvy_get_resource(test->world, Rules)->cube_side;
        assert_float_equal(0.4f * side * side * side, at_least((float)counts[plan], 400), 0.01f);
    }
    uint64_t hash = cvy_world_hash(test->world);
    fixture_close(test);
    return hash;
}

SINGLE_TEST(count_plan_and_workers_change_in_mid_run)
{
    assert_int_equal(hash_after_changes(1, false), hash_after_changes(2, true));
}

SINGLE_TEST(the_sorted_plan_leaves_the_rows_of_a_still_flock_in_order_of_cell)
{
    Boids boids = hatch(world, 500, PLAN_SORTED);
    assert_ok(cvy_world_step(world, 0));
    const Sample sample = sample_of(&boids);
    const Grid grid = *cvy_get_resource(world, Grid);
    for (size_t i = 1; i < sample.count; i++) {
        assert_true(grid_cell(grid, sample.position[i - 1]) <= grid_cell(grid, sample.position[i]));
    }
}

static uint64_t hash_after_flight(Plan plan, uint32_t count, int workers, uint64_t chaos)
{
    fixture *test = fixture_open(workers);
    assert_ok(cvy_world_set_chaos(test->world, chaos));
    Boids boids = hatch(test->world, count, plan);
    fly(&boids, 2);
    uint64_t hash = cvy_world_hash(test->world);
    fixture_close(test);
    return hash;
}

SINGLE_TEST(a_plan_has_one_hash_at_every_worker_count)
{
    for (Plan plan = 0; plan < PLAN_COUNT; plan++) {
        /* The larger flock has its grid sorted in parts. */
        uint32_t count = plan == PLAN_FUSED ? 9000 : 1200;
        uint64_t expected = hash_after_flight(plan, count, 1, 0);
        assert_int_equal(hash_after_flight(plan, count, 2, 0), expected);
        assert_int_equal(hash_after_flight(plan, count, 8, 0), expected);
        assert_int_equal(hash_after_flight(plan, count, 3, 1 + plan), expected);
    }
}
