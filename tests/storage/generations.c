/* Slots whose generations run out. That takes two billion spawns, so these tests wind the index forward. */
#include "support/scene.h"
#include "world/world.h"

enum {
    SLOTS = 300
};

/* Leaves every slot free, and each third one with two generations to go. */
static void age_slots(cvy_world *world)
{
    assert_ok(cvy_destroy_many(world, SPAWN_NUMBERED(world, SLOTS), SLOTS));
    for (size_t slot = 0; slot < SLOTS; slot += 3) {
        world->store.index.records.items[slot].generation = CVY_LAST_GENERATION - 1;
    }
}

static void destroy_by_route(cvy_world *world, const cvy_entity *entities, int route)
{
    cvy_commands *commands = cvy_commands_create(world);
    for (size_t i = 0; route < 2 && i < SLOTS; i++) {
        assert_ok(route == 0 ? cvy_destroy(world, entities[i]) : cvy_defer_destroy(commands, entities[i]));
    }
    assert_ok(route == 2 ? cvy_destroy_many(world, entities, SLOTS) : CVY_OK);
    assert_ok(route == 3 ? cvy_destroy_all(world, QUERY(world, CVY_WITH(Number))) : CVY_OK);
    assert_applies(world, commands);
}

WORLD_TEST(a_slot_whose_generations_run_out_is_retired_by_every_route)
{
    uint64_t hashes[4];
    for (int route = 0; route < 4; route++) {
        fixture *aged = fixture_open(test->workers);
        assert_ok(cvy_world_set_chaos(aged->world, (uint64_t)test->workers - 1));
        age_slots(aged->world);
        cvy_entity old[4][SLOTS];
        for (size_t turn = 0; turn < COUNT_OF(old); turn++) {
            memcpy(old[turn], SPAWN_NUMBERED(aged->world, SLOTS), sizeof old[turn]);
            for (size_t i = 0; i < SLOTS; i++) {
                assert_value(aged->world, made(old[turn][i]), Number, i);
                for (size_t earlier = 0; earlier < turn; earlier++) {
                    assert_false(cvy_alive(aged->world, old[earlier][i]));
                }
            }
            destroy_by_route(aged->world, old[turn], route);
            assert_false(cvy_alive(aged->world, 0));
            assert_ok(cvy_world_validate(aged->world));
        }
        assert_int_equal(aged->world->store.index.records.count, SLOTS + SLOTS / 3);

        /* A retired slot has the generation of the null entity. */
        cvy_commands *commands = cvy_commands_create(aged->world);
        assert_ok(cvy_defer_add(commands, 3, Red));
        assert_applies(aged->world, commands);
        assert_int_equal(cvy_world_skipped(aged->world), 1);
        hashes[route] = cvy_world_hash(aged->world);
        assert_int_equal(hashes[route], hashes[0]);
        fixture_close(aged);
    }
}
