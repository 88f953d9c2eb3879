/* Entities that have been spawned by command and do not exist yet. */
#include "support/scene.h"

typedef struct {
    int before;
    cvy_entity members[3];
    cvy_entity undeclared;
} Squad;
CVY_COMPONENT(Squad,
              .fields = CVY_FIELDS(CVY_FIELD(Squad, before, CVY_I32), CVY_ENTITY_FIELD(Squad, members)));

static cvy_entity only_match(cvy_world *world, const cvy_terms *terms)
{
    cvy_entity found = 0;
    assert_int_equal(cvy_query_entities(world, cvy_query_create(world, terms), &found, 1), 1);
    return found;
}

WORLD_TEST(a_pending_entity_takes_every_kind_of_command)
{
    const cvy_entity parent = SPAWN(world);
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_entity pending = made(cvy_defer_spawn(commands, CVY_ZERO(Red), CVY_ZERO(Heat)));
    const cvy_entity doomed = made(cvy_defer_spawn(commands));
    assert_false(cvy_alive(world, pending));
    assert_ok(cvy_defer_set(commands, pending, Switch, {1}));
    assert_ok(cvy_defer_enable(commands, pending, Switch, false));
    assert_ok(cvy_defer_remove(commands, pending, Heat));
    assert_ok(cvy_defer_set_parent(commands, pending, parent));
    assert_ok(cvy_defer_set_parent(commands, cvy_defer_spawn(commands, CVY_ZERO(Blue)), pending));
    assert_ok(cvy_defer_destroy_many(commands, &doomed, 1));
    assert_applies(world, commands);

    const cvy_entity e =
        only_match(world, CVY_TERMS(CVY_WITH(Red), CVY_WITHOUT(Heat), CVY_WITH(Switch, CVY_OFF)));
    assert_int_equal(cvy_get_links(world, e).parent, parent);
    assert_int_equal(cvy_get_links(world, e).first_child, only_match(world, CVY_TERMS(CVY_WITH(Blue))));
    assert_int_equal(cvy_world_count(world), 3);
}

WORLD_TEST(pending_entities_are_rewritten_in_declared_fields_alone)
{
    const cvy_entity holder = SPAWN(world, CVY_ZERO(Number));
    cvy_commands *commands = cvy_commands_create(world);
    cvy_entity pending = cvy_defer_spawn(commands, CVY_ZERO(Red));
    assert_ok(cvy_defer_set(commands, holder, Squad, {7, {pending, holder, pending}, pending}));
    assert_ok(cvy_defer_set(commands, holder, Friends, CVY_ITEMS(&pending, 1)));
    assert_ok(cvy_defer_append(commands, holder, Friends, ((cvy_entity[]){0, pending}), 2));
    assert_ok(cvy_defer_set(commands, pending, Aim, {pending}));
    assert_ok(cvy_defer_set_all(commands, QUERY(world, CVY_WITH(Number)), Aim, {pending}));
    assert_ok(cvy_defer_set_resource(commands, Aim, {pending}));
    assert_ok(cvy_defer_spawn_many(commands, 1, NULL, CVY_ZERO(Blue), CVY_ARRAY(Aim, &(Aim){pending})));
    assert_applies(world, commands);

    const cvy_entity real = only_match(world, CVY_TERMS(CVY_WITH(Red)));
    const Squad *squad = cvy_get(world, holder, Squad);
    assert_memory_equal(squad->members, ((cvy_entity[]){real, holder, real}), sizeof squad->members);
    assert_int_equal(squad->undeclared, pending);
    assert_memory_equal(cvy_items(cvy_get(world, holder, Friends)), ((cvy_entity[]){real, 0, real}),
                        3 * sizeof real);
    assert_int_equal(cvy_get(world, real, Aim)->target, real);
    assert_int_equal(cvy_get(world, holder, Aim)->target, real);
    assert_int_equal(cvy_get_resource(world, Aim)->target, real);
    assert_int_equal(cvy_get(world, only_match(world, CVY_TERMS(CVY_WITH(Blue))), Aim)->target, real);
}

static void spawn_partners(cvy_batch *batch)
{
    cvy_entity *handles = batch->context;
    const Number *number = cvy_read(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity partner = cvy_defer_spawn(batch->commands, CVY_VALUE(Aim, {batch->entities[i]}));
        cvy_defer_set(batch->commands, batch->entities[i], Aim, {partner});
        cvy_send(batch, Aim, {partner});
        handles[number[i].value] = partner;
    }
}

static void add_partner_system(cvy_world *world, cvy_entity *handles)
{
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_SEND(Aim)), .each = spawn_partners,
           .context = handles, .grain = 50);
}

WORLD_TEST(parallel_spawns_point_at_each_other_and_events_follow)
{
    static cvy_entity handles[MANY];
    const cvy_entity *e = SPAWN_NUMBERED(world, MANY);
    add_partner_system(world, handles);
    assert_steps(world);
    size_t count = 0;
    const Aim *events = cvy_world_receive(world, Aim, &count);
    assert_int_equal(count, MANY);
    for (size_t i = 0; i < MANY; i++) {
        const cvy_entity partner = cvy_get(world, e[i], Aim)->target;
        assert_int_equal(events[i].target, partner);
        assert_int_equal(cvy_get(world, partner, Aim)->target, e[i]);
    }
}

WORLD_TEST_AT(the_bits_of_a_pending_entity_do_not_depend_on_the_worker, 2, 8)
{
    static cvy_entity ours[MANY], theirs[MANY];
    fixture *twin = fixture_open(1);
    SPAWN_NUMBERED(world, MANY);
    SPAWN_NUMBERED(twin->world, MANY);
    add_partner_system(world, ours);
    add_partner_system(twin->world, theirs);
    for (uint64_t seed = 0; seed < 3; seed++) {
        assert_ok(cvy_world_set_chaos(world, seed));
        assert_steps(world);
        assert_steps(twin->world);
        assert_int_equal(memcmp(ours, theirs, sizeof ours), 0);
    }
    fixture_close(twin);
}

static void announce_spawns(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_collect(batch, Aim,
                    {cvy_defer_spawn(batch->commands, CVY_VALUE(Heat, {(int)(batch->first + i)}))});
    }
}

static void adopt_announced(cvy_batch *batch)
{
    const cvy_list *list = cvy_collected(batch, Aim);
    const Aim *items = list->items;
    for (size_t i = 0; i < list->count; i++) {
        CHECK(!cvy_alive(batch->world, items[i].target) && !cvy_lookup(batch, items[i].target, Heat));
        CHECK(cvy_defer_set(batch->commands, items[i].target, Mass, {(int)i}) == CVY_OK);
    }
}

WORLD_TEST(a_later_system_commands_a_pending_entity_and_collected_items_follow)
{
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number), CVY_COLLECT(Aim)), .each = announce_spawns);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ_COLLECTED(Aim), CVY_LOOKUP(Heat)), .run = adopt_announced);
    assert_steps(world);
    const cvy_list *list = cvy_world_collected(world, Aim);
    assert_int_equal(list->count, MANY);
    for (int i = 0; i < MANY; i++) {
        assert_value(world, ((const Aim *)list->items)[i].target, Heat, i);
        assert_value(world, ((const Aim *)list->items)[i].target, Mass, i);
    }
}

WORLD_TEST(a_pending_entity_that_outlives_its_sync_point_is_an_error)
{
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_entity stale = cvy_defer_spawn(commands, CVY_ZERO(Red));
    assert_applies(world, commands);
    assert_false(cvy_alive(world, stale));
    assert_null(cvy_get(world, stale, Mass));
    assert_fails(test, cvy_add(world, stale, Blue), CVY_ERROR_STALE, "pending");

    assert_int_not_equal(cvy_defer_spawn(commands, CVY_ZERO(Red)), stale);
    assert_ok(cvy_defer_add(commands, stale, Blue));
    assert_ok(cvy_commands_submit(world, commands));
    assert_fails(test, cvy_world_sync(world), CVY_ERROR_STALE, "pending");
    assert_int_equal(MATCHES(world, CVY_WITH(Red), CVY_WITHOUT(Blue)), 2);
}

static void reuse_first_frames_handle(cvy_batch *batch)
{
    cvy_entity *kept = batch->state;
    const cvy_entity pending = cvy_defer_spawn(batch->commands, CVY_ZERO(Red));
    if (*kept) {
        CHECK(pending != *kept);
        cvy_defer_add(batch->commands, *kept, Blue);
    } else {
        *kept = pending;
    }
}

WORLD_TEST(a_kept_pending_entity_is_never_taken_for_a_later_spawn)
{
    SYSTEM(world, .name = "hoarder", .run = reuse_first_frames_handle, .state_size = sizeof(cvy_entity));
    assert_steps(world);
    for (int frame = 0; frame < 1100; frame++) {
        assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_STALE, "hoarder", "pending");
    }
    assert_int_equal(MATCHES(world, CVY_WITH(Red), CVY_WITHOUT(Blue)), 1101);
}

WORLD_TEST(a_stale_pending_entity_in_a_payload_is_an_error_and_names_nobody)
{
    const cvy_entity holder = SPAWN(world, CVY_ZERO(Aim));
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_entity stale = cvy_defer_spawn(commands);
    assert_applies(world, commands);
    made(cvy_defer_spawn(commands));
    assert_ok(cvy_defer_set(commands, holder, Aim, {stale}));
    assert_ok(cvy_commands_submit(world, commands));
    assert_fails(test, cvy_world_sync(world), CVY_ERROR_STALE, "pending");
    assert_false(cvy_alive(world, cvy_get(world, holder, Aim)->target));
}

WORLD_TEST(pending_entities_of_different_buffers_do_not_collide)
{
    cvy_commands *one = cvy_commands_create(world), *two = cvy_commands_create(world);
    const cvy_entity red = cvy_defer_spawn(one, CVY_ZERO(Red)), blue = cvy_defer_spawn(two, CVY_ZERO(Blue));
    /* A buffer that has not been submitted has not met its sync point. */
    assert_steps(world);
    assert_ok(cvy_defer_set(one, red, Mass, {1}));
    assert_ok(cvy_defer_set(two, blue, Mass, {2}));
    assert_ok(cvy_commands_submit(world, two));
    assert_ok(cvy_defer_set(two, cvy_defer_spawn(two, CVY_ZERO(Heat)), Mass, {3}));
    assert_ok(cvy_commands_submit(world, two));
    assert_applies(world, one);
    assert_value(world, only_match(world, CVY_TERMS(CVY_WITH(Red))), Mass, 1);
    assert_value(world, only_match(world, CVY_TERMS(CVY_WITH(Blue))), Mass, 2);
    assert_value(world, only_match(world, CVY_TERMS(CVY_WITH(Heat))), Mass, 3);
}
