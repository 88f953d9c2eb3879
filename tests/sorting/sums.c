/* Accumulating onto other entities, against adding up in a plain array. */
#include "sorting/types.h"

typedef struct {
    int64_t x, y, z;
} Push;
CVY_COMPONENT(Push, .fields = CVY_FIELDS(CVY_FIELD(Push, x, CVY_I64), CVY_FIELD(Push, y, CVY_I64),
                                         CVY_FIELD(Push, z, CVY_I64)));
typedef struct {
    uint32_t votes[5];
} Ballot;
CVY_COMPONENT(Ballot, .fields = CVY_FIELDS(CVY_FIELD(Ballot, votes, CVY_U32)));

enum {
    CROWD = 20000,
    HITS = 3
};

static cvy_entity crowd[CROWD];

static size_t victim_of(int number, int hit)
{
    return (size_t)(number * 7919 + hit * 104729) % (hit ? CROWD : 50);
}

static void hit_others(cvy_batch *batch)
{
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const int n = number[i].value;
        cvy_entity victims[HITS];
        Push pushes[HITS];
        for (int hit = 0; hit < HITS; hit++) {
            victims[hit] = crowd[victim_of(n, hit)];
            pushes[hit] = (Push){n, -1, INT64_C(1) << 40};
            cvy_accumulate(batch, victims[hit], Damage, {-n});
            cvy_accumulate(batch, victims[hit], Bruise, {n});
            cvy_accumulate(batch, victims[hit], Ballot, {{0, UINT32_MAX, 0, 0, 1}});
        }
        CHECK(cvy_accumulate_many(batch, victims, HITS, Push, pushes) == CVY_OK);
    }
}

WORLD_TEST(sums_reach_every_table_and_pass_over_entities_that_lack_the_type_or_are_dead)
{
    memcpy(crowd, SPAWN_NUMBERED(world, CROWD, CVY_TYPE(Push), CVY_TYPE(Damage), CVY_TYPE(Ballot)),
           sizeof crowd);
    static int64_t sums[CROWD], counts[CROWD];
    memset(sums, 0, sizeof sums);
    memset(counts, 0, sizeof counts);
    for (int i = 0; i < CROWD; i++) {
        assert_ok(i % 3   ? cvy_add(world, crowd[i], Bruise)
                  : i % 2 ? cvy_add(world, crowd[i], Red)
                          : cvy_remove(world, crowd[i], Damage));
        for (int hit = 0; hit < HITS && i != 7; hit++) {
            sums[victim_of(i, hit)] += i;
            counts[victim_of(i, hit)]++;
        }
    }
    assert_ok(cvy_destroy(world, crowd[7]));
    const cvy_entity heir = SPAWN(world, CVY_ZERO(Push));
    SYSTEM(world, .each = hit_others,
           .terms = CVY_TERMS(CVY_READ(Number), CVY_ACCUMULATE(Push), CVY_ACCUMULATE(Damage),
                              CVY_ACCUMULATE(Bruise), CVY_ACCUMULATE(Ballot)));
    for (int step = 1; step <= 2; step++) {
        assert_steps(world);
        for (int i = 0; i < CROWD; i += 1 + (i == 6)) {
            const Push push = {step * sums[i], -step * counts[i], step * counts[i] << 40};
            const Ballot ballot = {{0, (uint32_t)push.y, 0, 0, (uint32_t)-push.y}};
            assert_memory_equal(cvy_get(world, crowd[i], Push), &push, sizeof push);
            assert_memory_equal(cvy_get(world, crowd[i], Ballot), &ballot, sizeof ballot);
            assert_true(i % 6 == 0 || cvy_get(world, crowd[i], Damage)->value == -push.x);
            assert_true(i % 3 == 0 || cvy_get(world, crowd[i], Bruise)->value == push.x);
        }
        assert_ok(cvy_world_trim(world));
    }
    assert_int_equal(cvy_get(world, heir, Push)->y, 0);
}

static void set_one(cvy_batch *batch)
{
    Damage *damage = cvy_write(batch, Damage);
    for (size_t i = 0; i < batch->count; i++) {
        damage[i].value = 1;
    }
}

static void double_and_hit_first(cvy_batch *batch)
{
    Damage *damage = cvy_write(batch, Damage);
    for (size_t i = 0; i < batch->count; i++) {
        damage[i].value *= 2;
        cvy_accumulate(batch, crowd[0], Damage, {1});
    }
}

static void copy_damage(cvy_batch *batch)
{
    const Damage *damage = cvy_read(batch, Damage);
    Mass *mass = cvy_write(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        mass[i].value = damage[i].value;
    }
}

static void note_seriality(const cvy_system_info *system, void *context)
{
    *(bool *)context |= system->serial != NULL;
}

WORLD_TEST(sums_are_added_after_the_systems_own_writes_and_before_the_next_system)
{
    crowd[0] = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Damage), CVY_TYPE(Mass))[0];
    SYSTEM(world, .each = set_one, .terms = CVY_TERMS(CVY_WRITE(Damage)));
    SYSTEM(world, .each = double_and_hit_first,
           .terms = CVY_TERMS(CVY_WRITE(Damage), CVY_ACCUMULATE(Damage)));
    SYSTEM(world, .each = copy_damage, .terms = CVY_TERMS(CVY_READ(Damage), CVY_WRITE(Mass)));
    assert_steps(world);
    assert_value(world, crowd[0], Mass, 2 + MANY);
    bool is_serial = false;
    assert_ok(cvy_inspect_systems(world, note_seriality, &is_serial));
    assert_false(is_serial);
    assert_steps(world);
    assert_value(world, crowd[0], Mass, 2 + MANY);
}

static void hit_first(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_accumulate(batch, crowd[0], Damage, {1});
    }
}

static void hit_in_rounds(cvy_batch *batch)
{
    const int before = cvy_lookup(batch, crowd[0], Damage)->value;
    const size_t hits = *(size_t *)batch->context;
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = hit_first, .count = hits});
    cvy_accumulate(batch, crowd[0], Damage, {1});
    CHECK(cvy_lookup(batch, crowd[0], Damage)->value == before + (int)hits);
}

WORLD_TEST(a_run_system_sees_the_sums_of_its_parallel_for_and_only_their_chunk_changes)
{
    crowd[0] = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Damage))[2000];
    size_t hits = 10000;
    SYSTEM(world, .run = hit_in_rounds, .context = &hits,
           .terms = CVY_TERMS(CVY_ACCUMULATE(Damage), CVY_LOOKUP(Damage)));
    const cvy_query changed = QUERY(world, CVY_READ(Damage, CVY_CHANGED));
    assert_ok(cvy_query_each(world, changed, do_nothing, NULL));
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    assert_int_equal(cvy_holders(cvy_get_index(world, Damage, value), 0).count, MANY);
    assert_steps(world);
    assert_value(world, crowd[0], Damage, 10001);
    assert_int_equal(cvy_query_count(world, changed), CVY_CHUNK_ROWS);
    assert_int_equal(cvy_holders(cvy_get_index(world, Damage, value), 10001).count, 1);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_value(world, crowd[0], Damage, 0);
    assert_ok(cvy_snapshot_destroy(world, snapshot));
}

SINGLE_TEST(more_additions_take_no_more_memory)
{
    crowd[0] = SPAWN(world, CVY_ZERO(Damage));
    size_t hits = 1;
    SYSTEM(world, .run = hit_in_rounds, .context = &hits,
           .terms = CVY_TERMS(CVY_ACCUMULATE(Damage), CVY_LOOKUP(Damage)));
    assert_steps(world);
    hits = 200000;
    counting_allocator_fail_from(&test->memory, 1);
    assert_steps(world);
    counting_allocator_fail_nth(&test->memory, 0);
    assert_value(world, crowd[0], Damage, 200003);
}

typedef struct {
    float x;
} Drift;
CVY_COMPONENT(Drift, .fields = CVY_FIELDS(CVY_FIELD(Drift, x, CVY_F32)));
typedef struct {
    int32_t declared, hidden;
} Half;
CVY_COMPONENT(Half, .fields = CVY_FIELDS(CVY_FIELD(Half, declared, CVY_I32)));

static void refuse_term(fixture *test, cvy_term term, const char *words)
{
    const cvy_system_desc desc = {.name = "culprit", .each = do_nothing, .terms = &(cvy_terms){&term, 1}};
    assert_refused(test, cvy_system_create(test->world, &desc), CVY_ERROR_TYPE, "culprit", term.type->name,
                   words);
}

SINGLE_TEST(what_cannot_be_accumulated_or_ranked_is_refused_by_name)
{
    refuse_term(test, (cvy_term)CVY_ACCUMULATE(Drift), "fixed point");
    refuse_term(test, (cvy_term)CVY_ACCUMULATE(Aim), "integers");
    refuse_term(test, (cvy_term)CVY_ACCUMULATE(Half), "do not declare");
    refuse_term(test, (cvy_term)CVY_ACCUMULATE(Number), "no `fields`");
    refuse_term(test, (cvy_term)CVY_RANK(Damage), "CVY_BID");
    assert_refused(test,
                   cvy_system_create(world, &(cvy_system_desc){.exclusive = do_nothing,
                                                               .terms = CVY_TERMS(CVY_RANK(Seat))}),
                   CVY_ERROR_ARGUMENT, "exclusive", "entity job");
    assert_refused(test,
                   cvy_system_create(world, &(cvy_system_desc){.local = true,
                                                               .run = do_nothing,
                                                               .terms = CVY_TERMS(CVY_ACCUMULATE(Damage))}),
                   CVY_ERROR_ACCESS, "local", "Damage");
    crowd[0] = SPAWN(world, CVY_ZERO(Damage));
    SYSTEM(world, .name = "culprit", .each = hit_first, .terms = CVY_TERMS(CVY_WRITE(Damage)));
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "culprit", "Damage", "CVY_ACCUMULATE");
}

typedef struct {
    uint64_t bins[8192];
} Histogram;
CVY_COMPONENT(Histogram, .fields = CVY_FIELDS(CVY_FIELD(Histogram, bins, CVY_U64)));

static void count_in_bins(cvy_batch *batch)
{
    static const Histogram one = {.bins[8191] = 1};
    cvy_accumulate_many(batch, &crowd[1], 1, Histogram, &one);
}

SINGLE_TEST(a_large_value_takes_the_room_of_one_value)
{
    assert_ok(cvy_spawn_many(world, 3, crowd, CVY_ZERO(Histogram)));
    SYSTEM(world, .run = count_in_bins, .terms = CVY_TERMS(CVY_ACCUMULATE(Histogram)));
    const size_t before = test->memory.live_bytes;
    assert_steps(world);
    assert_true(test->memory.live_bytes < before + 3 * sizeof(Histogram));
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(cvy_get(world, crowd[i], Histogram)->bins[8191], i == 1);
    }
}
