/* Ranking bids, against their definition. */
#include "sorting/types.h"

enum {
    BIDDERS = 12000
};

static cvy_entity listed[BIDDERS];
static cvy_bid bids[BIDDERS];
static size_t order[BIDDERS];

/* The context says how far apart keys lie, which decides how they are sorted. */
static void place_bids(cvy_batch *batch)
{
    Seat *seat = cvy_write(batch, Seat);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_random stream = cvy_random_stream(1, batch->tick, batch->entities[i]);
        seat[i].key =
            (draw(&stream, 10) ? draw(&stream, BIDDERS / 3) : 0) * *(const uint64_t *)batch->context;
        seat[i].role = (uint32_t)draw(&stream, 4);
        seat[i].priority = (uint32_t)draw(&stream, 3) * (UINT32_MAX / 2);
    }
}

static int compare_bidders(const void *a, const void *b)
{
    const size_t i = *(const size_t *)a, k = *(const size_t *)b;
    const uint64_t left[] = {bids[i].key, bids[i].role, bids[i].priority, i};
    const uint64_t right[] = {bids[k].key, bids[k].role, bids[k].priority, k};
    size_t at = 0;
    while (at < 3 && left[at] == right[at]) {
        at++;
    }
    return (left[at] > right[at]) - (left[at] < right[at]);
}

/* Returns the end of the bids from `at` on that have this key and role. */
static size_t end_of_role(size_t at, uint64_t key, uint32_t role)
{
    while (at < BIDDERS && bids[order[at]].key == key && bids[order[at]].role == role) {
        at++;
    }
    return at;
}

static void assert_role_ranked(size_t begin, size_t end, size_t others, size_t others_end)
{
    for (size_t rank = 0; begin + rank < end; rank++) {
        const cvy_bid *bid = &bids[order[begin + rank]];
        assert_int_equal(bid->rank, rank);
        assert_int_equal(bid->rivals, end - begin);
        assert_int_equal(bid->partner, others + rank < others_end ? listed[order[others + rank]] : 0);
    }
}

static void assert_ranked(cvy_world *world, cvy_query query)
{
    assert_int_equal(cvy_query_entities(world, query, listed, BIDDERS), BIDDERS);
    for (size_t i = 0; i < BIDDERS; i++) {
        bids[i] = *cvy_get(world, listed[i], Seat);
        order[i] = i;
        if (bids[i].role != CVY_WANTS && bids[i].role != CVY_OFFERS) {
            assert_true(!bids[i].rank && !bids[i].rivals && !bids[i].partner);
            bids[i].role = CVY_ABSTAINS;
        }
    }
    qsort(order, BIDDERS, sizeof *order, compare_bidders);
    for (size_t at = 0; at < BIDDERS;) {
        const uint64_t key = bids[order[at]].key;
        const size_t wanting = end_of_role(at, key, CVY_ABSTAINS);
        const size_t offering = end_of_role(wanting, key, CVY_WANTS);
        at = end_of_role(offering, key, CVY_OFFERS);
        assert_role_ranked(wanting, offering, offering, at);
        assert_role_ranked(offering, at, wanting, offering);
    }
}

WORLD_TEST(every_bid_learns_its_rank_its_rivals_and_its_partner)
{
    SPAWN_NUMBERED(world, BIDDERS / 3, CVY_TYPE(Seat), CVY_TYPE(Red));
    SPAWN_NUMBERED(world, BIDDERS / 3, CVY_TYPE(Seat), CVY_TYPE(Blue));
    SPAWN_NUMBERED(world, BIDDERS / 3, CVY_TYPE(Seat));
    uint64_t spacing = 1;
    SYSTEM(world, .each = place_bids, .context = &spacing,
           .terms = CVY_TERMS(CVY_WRITE(Seat), CVY_RANK(Seat)));
    const cvy_query query = QUERY(world, CVY_WITH(Seat));
    for (int round = 0; round < 3; round++) {
        assert_steps(world);
        assert_ranked(world, query);
        spacing = UINT64_C(0x9e3779b97f4a7c15);
        assert_ok(cvy_world_trim(world));
    }
}

SINGLE_TEST(hidden_and_switched_off_bids_abstain_and_a_job_that_matches_nothing_still_ranks)
{
    const Berth stale = {5, CVY_WANTS, 0, 7, 7, 0};
    const cvy_entity absent[] = {SPAWN(world, CVY_COPY(Berth, &stale), CVY_ZERO(cvy_prefab)),
                                 SPAWN(world, CVY_COPY(Berth, &stale), CVY_ZERO(cvy_disabled)),
                                 SPAWN(world, CVY_COPY(Berth, &stale))};
    assert_ok(cvy_enable(world, absent[2], Berth, false));
    const cvy_entity ship = SPAWN(world, CVY_COPY(Berth, &stale));
    const cvy_entity dock = SPAWN(world, CVY_VALUE(Berth, {.key = 5, .role = CVY_OFFERS}));
    assert_ok(cvy_entity_job_run(
        world,
        &(cvy_entity_job_desc){.each = do_nothing, .terms = CVY_TERMS(CVY_WITH(Red), CVY_RANK(Berth))}));
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        assert_int_equal(cvy_get(world, absent[i], Berth)->rivals, 0);
    }
    assert_int_equal(cvy_get(world, ship, Berth)->partner, dock);
    assert_int_equal(cvy_get(world, dock, Berth)->partner, ship);
}

static void note_winners(cvy_batch *batch)
{
    const Seat *seat = cvy_read(batch, Seat);
    Mass *won = cvy_write(batch, Mass);
    for (size_t i = 0; i < batch->count; i++) {
        won[i].value += seat[i].rivals && !seat[i].rank;
    }
}

WORLD_TEST(the_next_system_sees_the_ranks_even_if_the_ranking_one_has_no_rows)
{
    const cvy_entity *all = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Seat), CVY_TYPE(Mass));
    assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Seat)), Seat, {.role = CVY_WANTS, .priority = 1}));
    cvy_modify(world, all[MANY - 1], Seat)->priority = 0;
    SYSTEM(world, .each = do_nothing, .terms = CVY_TERMS(CVY_WITH(Red), CVY_RANK(Seat)));
    SYSTEM(world, .each = note_winners, .terms = CVY_TERMS(CVY_READ(Seat), CVY_WRITE(Mass)));
    assert_steps(world);
    for (int i = 0; i < MANY; i++) {
        assert_value(world, all[i], Mass, i == MANY - 1);
    }
}
