/* Indexes and relations must cost what changed, and not all that they hold. */
#include "features/field_index.h"
#include "followers/followers.h"

enum {
    CROWD = 50000
};

/* Makes an entity whose PartOf changes behind the index's back. Only a needless look would notice that. */
static cvy_entity plant_decoy(cvy_world *world)
{
    const cvy_entity decoy = SPAWN(world, CVY_ZERO(PartOf), CVY_ZERO(Blue));
    assert_steps(world);
    ((PartOf *)cvy_get(world, decoy, PartOf))->target = decoy;
    return decoy;
}

#define assert_unnoticed(world, decoy) assert_holders(world, PartOf, target, decoy, NOBODY)

SINGLE_TEST(frames_in_which_nothing_is_written_look_at_no_value)
{
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(PartOf));
    SYSTEM(world, .each = increment_numbers,
           .terms = CVY_TERMS(CVY_WRITE(Number), CVY_INDEX(PartOf, target)));
    SYSTEM(world, .each = do_nothing, .terms = CVY_TERMS(CVY_WRITE(PartOf)));
    const cvy_entity decoy = plant_decoy(world);
    for (int frame = 0; frame < 3; frame++) {
        assert_ok(cvy_destroy(world, SPAWN(world, CVY_ZERO(PartOf))));
        assert_steps(world);
    }
    assert_unnoticed(world, decoy);
    assert_ok(cvy_world_trim(world));
    assert_holders(world, PartOf, target, decoy, LIST(decoy));
}

SINGLE_TEST(thousands_of_changes_among_a_crowd_with_no_target_do_not_rebuild_the_index)
{
    SPAWN_NUMBERED(world, CROWD, CVY_TYPE(PartOf));
    const cvy_entity decoy = plant_decoy(world);
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(PartOf));
    assert_unnoticed(world, decoy);
}

SINGLE_TEST(a_deep_cascade_needs_no_stack_and_looks_only_at_those_that_it_reaches)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, CROWD, CVY_TYPE(PartOf));
    for (size_t i = 1; i < CROWD; i++) {
        cvy_modify(world, entities[i], PartOf)->target = entities[i - 1];
    }
    const cvy_entity decoy = plant_decoy(world);
    assert_int_equal(cvy_walk(cvy_get_index(world, PartOf, target), entities[0], CVY_TO_HOLDERS, NULL, 0),
                     CROWD - 1);
    const size_t allocations = test->memory.calls;
    assert_ok(cvy_destroy(world, entities[0]));
    assert_int_equal(cvy_world_count(world), 1);
    assert_in_range(test->memory.calls - allocations, 0, 20);
    assert_unnoticed(world, decoy);
}

SINGLE_TEST(a_dead_target_that_gains_a_crowd_of_holders_lists_each_once)
{
    const cvy_entity targets[] = {SPAWN(world), SPAWN(world)};
    const cvy_entity *entities = SPAWN_NUMBERED(world, CROWD, CVY_TYPE(PartOf));
    assert_ok(cvy_destroy_many(world, targets, 2));
    for (size_t i = 0; i < CROWD / 20; i++) {
        cvy_modify(world, entities[i], PartOf)->target = targets[i % 2];
    }
    assert_ok(cvy_world_sync(world));
    assert_int_equal(cvy_world_count(world), CROWD - CROWD / 20);
    const cvy_field_indexes *indexes =
        cvy_state_of(cvy_get_index(world, PartOf, target)->store, &cvy_field_indexes_kind)->data;
    assert_in_range(indexes->doomed.capacity, 1, CROWD / 5);
}

SINGLE_TEST(holders_that_leave_a_crowd_one_at_a_time_move_few_of_the_others)
{
    for (int retargets = 0; retargets <= 1; retargets++) {
        const cvy_entity target = SPAWN(world), other = SPAWN(world);
        const cvy_entity *entities = SPAWN_NUMBERED(world, CROWD, CVY_TYPE(Red));
        assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Red)), PartOf, {target}));
        const cvy_entity decoy = plant_decoy(world);
        const cvy_field_index *index = cvy_get_index(world, PartOf, target);
        size_t sorted = CROWD, moved = 0;
        for (size_t i = 0; i < CROWD - 1; i++) {
            const cvy_entity holder = entities[i * 7919 % CROWD];
            assert_ok(retargets ? cvy_set(world, holder, PartOf, {other}) || cvy_world_sync(world)
                                : cvy_destroy(world, holder));
            const cvy_holder_list *list = cvy_holder_find(&index->holders, target);
            assert_int_equal(list->holders, CROWD - 1 - i);
            moved += list->sorted == sorted ? 0 : sorted;
            sorted = list->sorted;
        }
        assert_in_range(moved, CROWD, 3 * CROWD);
        assert_unnoticed(world, decoy);
        assert_ok(cvy_destroy_many(world, LIST(target, other, decoy).items, 3));
        assert_int_equal(cvy_world_count(world), 0);
    }
}

SINGLE_TEST(followers_that_nobody_reads_stop_growing)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Team));
    assert_holders(world, Team, value, 0, LIST(entity));
    assert_reactions(world, Team, NOBODY, LIST(entity));
    size_t bytes = 0;
    for (int i = 0; i < CROWD; i++) {
        bytes = i == CROWD / 5 ? test->memory.live_bytes : bytes;
        assert_ok(cvy_remove(world, entity, Team));
        assert_ok(cvy_set(world, entity, Team, {i}));
    }
    assert_int_equal(test->memory.live_bytes, bytes);
    assert_holders(world, Team, value, CROWD - 1, LIST(entity));
    assert_reactions(world, Team, LIST(entity), LIST(entity));
}
