/* What an exchange does with migrants, ghosts and events. */
#include "shards/rig.h"

WORLD_TEST(a_migrant_arrives_whole_and_leaves_a_stand_in)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const uint32_t trail[] = {5, 6, 7, 8, 9};
    const cvy_entity walker =
        cvy_spawn(r.world[0], CVY_VALUE(Walker, {7}), CVY_VALUE(Trail, CVY_ITEMS(trail, COUNT_OF(trail))));
    ask_to_migrate(r.world[0], walker, 1);
    rig_exchange(&r);

    const cvy_entity arrived = counterpart(r.world[1], r.world[0], walker);
    assert_int_equal(cvy_get(r.world[1], arrived, Walker)->luck, 7);
    assert_int_equal(cvy_get(r.world[1], arrived, Trail)->count, COUNT_OF(trail));
    assert_memory_equal(cvy_items(cvy_get(r.world[1], arrived, Trail)), trail, sizeof trail);
    assert_true(cvy_has(r.world[0], walker, cvy_stand_in));
    assert_int_equal(count_owned(r.world[0]), 0);
    assert_int_equal(count_owned(r.world[1]), 1);
    assert_int_equal(r.shards->shard[0].messages, 1);
    assert_int_equal(r.shards->shard[0].migrants, 1);
    assert_int_equal(r.shards->shard[1].bytes, 0);
    rig_close(&r);
}

WORLD_TEST(references_survive_a_trip_round_the_ring)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity home = spawn_walker(r.world[0], 1), rover = spawn_walker(r.world[0], 2);
    cvy_set(r.world[0], home, Friend, {rover});
    cvy_set(r.world[0], rover, Friend, {home});
    for (uint32_t shard = 0; shard < RIG_WORLDS; shard++) {
        ask_to_migrate(r.world[shard], counterpart(r.world[shard], r.world[0], rover),
                       (shard + 1) % RIG_WORLDS);
        for (int i = 0; i < 20; i++) {
            rig_exchange(&r);
        }
    }
    assert_int_equal(cvy_get(r.world[0], cvy_get(r.world[0], home, Friend)->entity, Walker)->luck, 2);
    assert_int_equal(cvy_get(r.world[0], rover, Friend)->entity, home);
    rig_close(&r);
}

WORLD_TEST_AT(stand_ins_do_not_pile_up, 2)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    for (int i = 0; i < 300; i++) {
        ask_to_migrate(r.world[0], spawn_walker(r.world[0], 1), 1);
        rig_exchange(&r);
        assert_in_range(cvy_world_count(r.world[0]), 1, 40);
    }
    assert_int_equal(count_owned(r.world[1]), 300);
    rig_close(&r);
}

WORLD_TEST(descendants_follow_a_migrant_unless_they_have_their_own_request)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity root = spawn_walker(r.world[0], 1);
    const cvy_entity child = cvy_spawn_child(r.world[0], root, CVY_VALUE(Walker, {2}));
    const cvy_entity grandchild = cvy_spawn_child(r.world[0], child, CVY_VALUE(Walker, {3}));
    const cvy_entity stays = cvy_spawn_child(r.world[0], root, CVY_VALUE(Walker, {4}));
    ask_to_migrate(r.world[0], root, 1);
    ask_to_migrate(r.world[0], stays, 0);
    rig_exchange(&r);
    assert_int_equal(count_owned(r.world[1]), 3);
    assert_int_equal(cvy_get_links(r.world[1], counterpart(r.world[1], r.world[0], grandchild)).parent,
                     counterpart(r.world[1], r.world[0], child));
    assert_int_equal(count_owned(r.world[0]), 1);
    assert_int_equal(cvy_get_links(r.world[0], stays).parent, root);
    rig_close(&r);
}

WORLD_TEST(the_last_request_counts_and_one_for_the_dead_is_skipped)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity torn = spawn_walker(r.world[0], 1), dead = spawn_walker(r.world[0], 2);
    ask_to_migrate(r.world[0], torn, 1);
    ask_to_migrate(r.world[0], dead, 1);
    ask_to_mirror(r.world[0], dead, 1);
    ask_to_migrate(r.world[0], torn, 3);
    cvy_destroy(r.world[0], dead);
    rig_exchange(&r);
    assert_int_equal(cvy_world_count(r.world[1]), 0);
    assert_int_equal(count_owned(r.world[3]), 1);
    rig_close(&r);
}

WORLD_TEST(migrants_arrive_by_source_shard_and_then_by_request)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity second = spawn_walker(r.world[0], 1);
    ask_to_migrate(r.world[2], spawn_walker(r.world[2], 2), 1);
    ask_to_migrate(r.world[0], spawn_walker(r.world[0], 0), 1);
    ask_to_migrate(r.world[0], second, 1);
    rig_exchange(&r);
    cvy_entity rows[3];
    assert_int_equal(cvy_query_entities(r.world[1], cvy_query_create(r.world[1], NULL), rows, 3), 3);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(cvy_get(r.world[1], rows[i], Walker)->luck, i);
    }
    rig_close(&r);
}

WORLD_TEST(requests_of_other_cargo_wait)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    ask_to_migrate(r.world[0], spawn_walker(r.world[0], 1), 1);
    assert_ok(cvy_shards_exchange(r.shards, CVY_GHOSTS | CVY_EVENTS));
    assert_ok(cvy_shards_run(r.shards, NULL, 1));
    assert_ok(cvy_shards_run(r.shards, NULL, 1));
    assert_int_equal(count_owned(r.world[1]), 0);
    assert_ok(cvy_shards_exchange(r.shards, CVY_MIGRANTS));
    assert_int_equal(count_owned(r.world[1]), 1);
    rig_close(&r);
}

WORLD_TEST(a_ghost_is_hidden_keeps_its_handle_and_lapses)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity walker = spawn_walker(r.world[0], 0);
    cvy_add(r.world[0], walker, Friend);
    const cvy_query ghosts = cvy_query_create(r.world[1], CVY_TERMS(CVY_WITH(cvy_ghost)));
    cvy_entity ghost = 0;
    for (uint64_t luck = 1; luck <= 3; luck++) {
        cvy_set(r.world[0], walker, Walker, {luck});
        ask_to_mirror(r.world[0], walker, 1);
        ask_to_mirror(r.world[0], walker, 1);
        rig_exchange(&r);
        ghost = ghost ? ghost : counterpart(r.world[1], r.world[0], walker);
        assert_int_equal(cvy_get(r.world[1], ghost, Walker)->luck, luck);
        assert_int_equal(cvy_get(r.world[1], ghost, cvy_ghost)->owner, 0);
        assert_false(cvy_has(r.world[1], ghost, Friend));
        assert_int_equal(count_owned(r.world[1]), 0);
        assert_ok(cvy_shards_exchange(r.shards, CVY_MIGRANTS));
        assert_int_equal(cvy_query_count(r.world[1], ghosts), 1);
    }
    rig_exchange(&r);
    assert_int_equal(cvy_query_count(r.world[1], ghosts), 0);
    assert_int_equal(r.shards->shard[0].ghosts, 3);
    rig_close(&r);
}

WORLD_TEST(a_migrant_and_its_ghost_trade_places_and_keep_their_handles)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity walker = spawn_walker(r.world[0], 1);
    cvy_set(r.world[0], spawn_walker(r.world[0], 2), Friend, {walker}); /* so its stand-in lasts */
    ask_to_mirror(r.world[0], walker, 1);
    rig_exchange(&r);
    const cvy_entity there = counterpart(r.world[1], r.world[0], walker);
    ask_to_mirror(r.world[0], walker, 1);
    ask_to_migrate(r.world[0], walker, 1);
    rig_exchange(&r);
    assert_false(cvy_has(r.world[1], there, cvy_ghost));
    assert_int_equal(count_owned(r.world[1]), 1);
    ask_to_mirror(r.world[1], there, 0);
    rig_exchange(&r);
    assert_int_equal(cvy_get(r.world[0], walker, cvy_ghost)->owner, 1);
    assert_int_equal(cvy_get(r.world[0], walker, Walker)->luck, 1);
    rig_close(&r);
}

WORLD_TEST(a_migrant_keeps_nothing_of_its_ghost)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity walker = spawn_walker(r.world[0], 1);
    ask_to_mirror(r.world[0], walker, 1);
    rig_exchange(&r);
    const cvy_entity there = counterpart(r.world[1], r.world[0], walker);
    cvy_add(r.world[1], there, Friend);
    cvy_remove(r.world[0], walker, Walker);
    ask_to_migrate(r.world[0], walker, 1);
    rig_exchange(&r);
    assert_int_equal(count_owned(r.world[1]), 1);
    assert_false(cvy_has(r.world[1], there, Walker));
    assert_false(cvy_has(r.world[1], there, Friend));
    rig_close(&r);
}

WORLD_TEST(events_reach_the_owner_by_source_shard_and_then_in_order)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity walker = spawn_walker(r.world[1], 1);
    ask_to_mirror(r.world[1], walker, 0);
    ask_to_mirror(r.world[1], walker, 2);
    rig_exchange(&r);
    cvy_entity senders[3];
    for (uint64_t shard = 3; shard-- > 0;) {
        const cvy_entity to = counterpart(r.world[shard], r.world[1], walker);
        senders[shard] = cvy_spawn(r.world[shard], CVY_ZERO(Walker));
        cvy_world_send(r.world[shard], Poke_posted, {to, senders[shard], 2 * shard});
        cvy_world_send(r.world[shard], Poke_posted, {to, senders[shard], 2 * shard + 1});
    }
    cvy_add(r.world[1], senders[1], cvy_id);
    rig_exchange(&r);
    size_t count = 0;
    const Poke *poke = cvy_world_receive(r.world[1], Poke, &count);
    assert_int_equal(count, 6);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(poke[i].value, i);
        assert_int_equal(poke[i].to, walker);
        assert_int_equal(poke[i].from, counterpart(r.world[1], r.world[i / 2], senders[i / 2]));
    }
    rig_close(&r);
}

WORLD_TEST(an_event_follows_a_migrant_and_keeps_its_references)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity walker = spawn_walker(r.world[0], 1), sender = spawn_walker(r.world[0], 2);
    ask_to_migrate(r.world[0], walker, 1);
    rig_exchange(&r);
    ask_to_migrate(r.world[1], counterpart(r.world[1], r.world[0], walker), 2);
    cvy_world_send(r.world[0], Poke_posted, {walker, sender, 9});
    rig_exchange(&r);
    assert_ok(cvy_shards_exchange(r.shards, CVY_GHOSTS));
    rig_exchange(&r);
    size_t count = 0;
    const Poke *poke = cvy_world_receive(r.world[2], Poke, &count);
    assert_int_equal(count, 1);
    assert_int_equal(cvy_get(r.world[2], poke->to, Walker)->luck, 1);
    assert_int_not_equal(poke->from, 0);
    assert_int_equal(poke->from, counterpart(r.world[2], r.world[0], sender));
    rig_close(&r);
}

WORLD_TEST(an_event_for_the_dead_is_dropped_and_counted)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity walker = spawn_walker(r.world[0], 1);
    ask_to_mirror(r.world[0], walker, 1);
    rig_exchange(&r);
    cvy_world_send(r.world[1], Poke_posted, {counterpart(r.world[1], r.world[0], walker), 0, 1});
    cvy_destroy(r.world[0], walker);
    for (int i = 0; i < 3; i++) {
        rig_exchange(&r);
    }
    assert_null(cvy_world_receive(r.world[0], Poke, NULL));
    assert_int_equal(r.shards->shard[0].undelivered, 1);
    assert_int_equal(r.shards->shard[0].events, 0);
    rig_close(&r);
}

enum {
    LONG_RING = 7,
    EXCHANGES_TO_FORGET = 20 /* more than a forwarding address lasts in that ring */
};

static void exchange_until_forgotten(rig *self)
{
    for (int i = 0; i < EXCHANGES_TO_FORGET; i++) {
        rig_exchange(self);
    }
}

/* A rover takes a reference to `friend` from shard 0 to shard 3, and posts a poke to it from there. */
static void poke_from_afar(rig *self, cvy_entity friend)
{
    cvy_entity rover = spawn_walker(self->world[0], 2);
    cvy_set(self->world[0], rover, Friend, {friend});
    for (uint32_t shard = 0; shard < 3; shard++) {
        const uint64_t id = cvy_get(self->world[shard], rover, cvy_id)->value;
        ask_to_migrate(self->world[shard], rover, shard + 1);
        exchange_until_forgotten(self);
        rover = cvy_find_id(self->world[shard + 1], id);
    }
    cvy_world_send(self->world[3], Poke_posted, {cvy_get(self->world[3], rover, Friend)->entity, rover, 9});
}

static void open_long_ring(rig *self, int workers)
{
    cvy_shards_desc desc = idle_ring(workers);
    desc.count = LONG_RING;
    rig_open(self, desc);
}

WORLD_TEST(an_event_from_afar_finds_an_addressee_that_stayed_at_home)
{
    rig r;
    open_long_ring(&r, test->workers);
    const cvy_entity nest = spawn_walker(r.world[0], 1);
    poke_from_afar(&r, nest);
    for (int hop = 0; hop < 3; hop++) {
        assert_null(cvy_world_receive(r.world[0], Poke, NULL));
        rig_exchange(&r);
    }
    size_t count = 0;
    const Poke *poke = cvy_world_receive(r.world[0], Poke, &count);
    assert_int_equal(count, 1);
    assert_int_equal(poke->to, nest);
    rig_close(&r);
}

WORLD_TEST(an_event_for_one_that_died_abroad_does_not_circle)
{
    rig r;
    open_long_ring(&r, test->workers);
    const cvy_entity exile = spawn_walker(r.world[0], 1);
    cvy_set(r.world[0], spawn_walker(r.world[0], 3), Friend, {exile}); /* so its stand-in lasts */
    ask_to_migrate(r.world[0], exile, LONG_RING - 1);
    rig_exchange(&r);
    const cvy_shard_info *abroad = &r.shards->shard[LONG_RING - 1];
    assert_ok(cvy_destroy(abroad->world, counterpart(abroad->world, r.world[0], exile)));
    poke_from_afar(&r, exile);
    exchange_until_forgotten(&r);
    /* The birth shard has heard of the death by now, so the event ends there. */
    assert_int_equal(r.shards->shard[0].events, 0);
    assert_int_equal(r.shards->shard[0].undelivered, 1);
    assert_int_equal(abroad->undelivered, 0);
    rig_close(&r);
}

WORLD_TEST(an_event_outlives_the_stand_in_of_its_addressee_on_the_way)
{
    rig r;
    open_long_ring(&r, test->workers);
    const cvy_entity nest = spawn_walker(r.world[0], 1);
    poke_from_afar(&r, nest);
    rig_exchange(&r);
    assert_ok(cvy_destroy(r.world[2], counterpart(r.world[2], r.world[0], nest)));
    rig_exchange(&r);
    rig_exchange(&r);
    assert_non_null(cvy_world_receive(r.world[0], Poke, NULL));
    rig_close(&r);
}

WORLD_TEST(a_migrant_keeps_its_name_in_a_shard_that_has_named_nothing)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity walker = spawn_walker(r.world[0], 1);
    assert_ok(cvy_set_name(r.world[0], walker, "Ada"));
    ask_to_migrate(r.world[0], walker, 1);
    rig_exchange(&r);
    const cvy_entity there = counterpart(r.world[1], r.world[0], walker);
    assert_string_equal(cvy_items(cvy_get(r.world[1], there, cvy_name)), "Ada");
    rig_close(&r);
}

CVY_TAG(Collider, .kind = CVY_CLEANUP);

WORLD_TEST(a_lapsed_ghost_awaits_the_cleanup_of_what_its_shard_added)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity walker = spawn_walker(r.world[0], 1);
    ask_to_mirror(r.world[0], walker, 1);
    rig_exchange(&r);
    const cvy_entity ghost = counterpart(r.world[1], r.world[0], walker);
    assert_ok(cvy_add(r.world[1], ghost, Collider));
    exchange_until_forgotten(&r);
    assert_true(cvy_has(r.world[1], ghost, Collider) && cvy_has(r.world[1], ghost, cvy_destroyed));
    rig_close(&r);
}
