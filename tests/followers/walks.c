/* Walking along an entity field, and finding entities by name or by path. */
#include "followers/followers.h"

static bool walk_meets(const cvy_field_index *index, cvy_entity start, enum cvy_direction direction,
                       cvy_entities expected)
{
    cvy_entity met[8];
    return same_list((cvy_entities){met, cvy_walk(index, start, direction, met, COUNT_OF(met))}, expected);
}

static void befriend(cvy_world *world, cvy_entity entity, cvy_entities friends)
{
    assert_ok(cvy_append(world, entity, Friends, friends.items, friends.count));
}

SINGLE_TEST(a_walk_goes_breadth_first_and_meets_each_living_entity_once)
{
    cvy_entity e[6];
    assert_ok(cvy_spawn_many(world, 6, e));
    befriend(world, e[0], LIST(e[3], e[2], e[5], 0));
    befriend(world, e[2], LIST(e[1], e[2]));
    befriend(world, e[3], LIST(e[1], e[0]));
    befriend(world, e[1], LIST(e[4]));
    assert_ok(cvy_destroy(world, e[5]));
    const cvy_field_index *index = cvy_get_index(world, Friends, value);
    assert_true(walk_meets(index, e[0], CVY_TO_TARGETS, LIST(e[2], e[3], e[1], e[4])));
    assert_true(walk_meets(index, e[4], CVY_TO_HOLDERS, LIST(e[1], e[2], e[3], e[0])));
    assert_true(walk_meets(index, e[4], CVY_TO_TARGETS, NOBODY));
    assert_true(walk_meets(index, e[5], CVY_TO_HOLDERS, LIST(e[0], e[3])));
    assert_true(walk_meets(index, 0, CVY_TO_HOLDERS, NOBODY) && walk_meets(index, 0, CVY_TO_TARGETS, NOBODY));

    cvy_entity few[3] = {0};
    assert_int_equal(cvy_walk(index, e[0], CVY_TO_TARGETS, few, 2), 4);
    assert_true(same_list((cvy_entities){few, 3}, LIST(e[2], e[3], 0)));
    assert_int_equal(cvy_walk(index, e[0], CVY_TO_TARGETS, NULL, 0), 4);
}

enum {
    RING = 100
};

static void walk_round_the_ring(cvy_batch *batch)
{
    const cvy_field_index *index = cvy_read_index(batch, Aim, target);
    cvy_entity met[RING];
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity next = cvy_read(batch, Aim)[i].target;
        CHECK(cvy_walk(index, batch->entities[i], CVY_TO_TARGETS, met, RING) == RING - 1 && met[0] == next);
        CHECK(cvy_walk(index, batch->entities[i], CVY_TO_HOLDERS, met, RING) == RING - 1 &&
              met[RING - 2] == next);
    }
}

WORLD_TEST(parallel_batches_walk_round_a_long_cycle)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, RING);
    for (size_t i = 0; i < RING; i++) {
        assert_ok(cvy_set(world, entities[i], Aim, {entities[(i + 37) % RING]}));
    }
    SYSTEM(world, .each = walk_round_the_ring, .grain = 4,
           .terms = CVY_TERMS(CVY_READ(Aim), CVY_INDEX(Aim, target)));
    assert_steps(world);
}

SINGLE_TEST(a_walk_needs_an_entity_field_a_direction_and_room)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Team));
    assert_refused(test, cvy_walk(cvy_get_index(world, Team, value), entity, CVY_TO_HOLDERS, NULL, 0),
                   CVY_ERROR_TYPE, "Team.value");
    const cvy_field_index *index = cvy_get_index(world, Aim, target);
    assert_refused(test, cvy_walk(index, entity, CVY_TO_HOLDERS, NULL, 1), CVY_ERROR_ARGUMENT, "Aim.target");
    assert_refused(test, cvy_walk(index, entity, (enum cvy_direction)2, NULL, 0), CVY_ERROR_ARGUMENT,
                   "direction");
    assert_int_equal(cvy_walk(NULL, entity, CVY_TO_HOLDERS, NULL, 0), 0);
}

static cvy_entity spawn_named(cvy_world *world, cvy_entity parent, const char *name)
{
    const cvy_entity entity = made(parent ? cvy_spawn_child(world, parent) : cvy_spawn(world));
    assert_ok(cvy_set_name(world, entity, name));
    return entity;
}

SINGLE_TEST(a_name_finds_its_lowest_holder_and_follows_renaming)
{
    const char *lengthy = "a name that is longer than a buffer's own room, and than the span of a type's key";
    assert_int_equal(cvy_find_path(world, 0, "tank"), 0);
    const cvy_entity first = spawn_named(world, 0, "tank"), second = spawn_named(world, 0, "tank");
    assert_ok(cvy_add(world, first, cvy_prefab));
    assert_int_equal(cvy_find_path(world, 0, "tank"), first);
    assert_true(!cvy_find_path(world, 0, "tan") && !cvy_find_path(world, 0, "tanks") &&
                !cvy_find_path(world, 0, ""));
    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_set_name(world, first, lengthy));
    assert_int_equal(cvy_find_path(world, 0, "tank"), second);
    assert_int_equal(cvy_find_path(world, 0, lengthy), first);
    assert_holders(world, cvy_name, value, cvy_text_value(lengthy), LIST(first));
    assert_ok(cvy_set_name(world, first, ""));
    assert_int_equal(cvy_find_path(world, 0, ""), first);
    assert_ok(cvy_set_name(world, second, NULL));
    assert_int_equal(cvy_find_path(world, 0, "tank"), 0);
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(cvy_find_path(world, 0, "tank"), first);
    assert_refused(test, cvy_find_path(world, 0, NULL), CVY_ERROR_ARGUMENT, "cvy_find_path", "null");
}

static void find_the_tank(cvy_batch *batch)
{
    const cvy_entities found = cvy_holders(cvy_read_index(batch, cvy_name, value), cvy_text_value("tank"));
    CHECK(same_list(found, LIST(*(const cvy_entity *)batch->context)));
}

WORLD_TEST(a_system_finds_a_name_through_its_index)
{
    spawn_named(world, 0, "truck");
    cvy_entity tank = spawn_named(world, 0, "tank");
    SYSTEM(world, .run = find_the_tank, .context = &tank, .terms = CVY_TERMS(CVY_INDEX(cvy_name, value)));
    assert_steps(world);
}

SINGLE_TEST(a_path_gives_the_first_full_match)
{
    const cvy_entity wreck = spawn_named(world, 0, "tank"), tank = spawn_named(world, 0, "tank");
    const cvy_entity stump = spawn_named(world, wreck, "turret");
    spawn_named(world, tank, NULL);
    const cvy_entity decoy = spawn_named(world, tank, "turret");
    spawn_named(world, spawn_named(world, decoy, "barrel"), "rust");
    const cvy_entity barrel = spawn_named(world, spawn_named(world, tank, "turret"), "barrel");
    const cvy_entity muzzle = spawn_named(world, barrel, "muzzle");
    assert_int_equal(cvy_find_path(world, 0, "tank"), wreck);
    assert_int_equal(cvy_find_path(world, 0, "tank/turret"), stump);
    assert_int_equal(cvy_find_path(world, 0, "tank/turret/barrel/muzzle"), muzzle);
    assert_int_equal(cvy_find_path(world, tank, "turret"), decoy);
    assert_int_equal(cvy_find_path(world, tank, "turret/barrel/muzzle"), muzzle);
    const char *const misses[] = {"",         "/", "turret", "/tank", "tank/", "tank//turret", "tank/barrel",
                                  "tank/turr"};
    for (size_t i = 0; i < COUNT_OF(misses); i++) {
        assert_int_equal(cvy_find_path(world, 0, misses[i]), 0);
    }
    assert_int_equal(cvy_find_path(world, decoy, "barrel/muzzle"), 0);
    assert_int_equal(cvy_find_path(world, tank, "tank"), 0);
    assert_ok(cvy_destroy(world, wreck));
    assert_int_equal(cvy_find_path(world, wreck, "turret"), 0);
    assert_refused(test, cvy_find_path(world, tank, NULL), CVY_ERROR_ARGUMENT, "cvy_find_path", "null");
}
