/* What the rules of relations do when a target is destroyed. */
#include "followers/followers.h"
#include "support/ledger.h"

/* A target, and a holder for each of the shared relations. */
typedef struct fleet {
    cvy_entity target, follower, docked, part, hunter;
} fleet;

static fleet surround(cvy_world *world, cvy_entity target)
{
    fleet self = {.target = target};
    self.follower = SPAWN(world, CVY_VALUE(Follows, {target}));
    self.docked = SPAWN(world, CVY_VALUE(Docked, {target}));
    self.part = SPAWN(world, CVY_VALUE(PartOf, {target}));
    self.hunter = SPAWN(world, CVY_VALUE(Hunts, {target}));
    return self;
}

static void assert_rules_applied(cvy_world *world, fleet self)
{
    assert_int_equal(cvy_get(world, self.follower, Follows)->target, 0);
    assert_true(cvy_alive(world, self.docked) && !cvy_has(world, self.docked, Docked));
    assert_false(cvy_alive(world, self.part));
    assert_true(cvy_alive(world, self.hunter) && !cvy_has(world, self.hunter, Hunts));
}

static void assert_untouched(cvy_world *world, fleet self)
{
    assert_int_equal(cvy_get(world, self.follower, Follows)->target, self.target);
    assert_true(cvy_has(world, self.docked, Docked) && cvy_alive(world, self.part) &&
                cvy_has(world, self.hunter, Hunts));
}

static void destroy_by_command(cvy_batch *batch)
{
    cvy_defer_destroy_many(batch->commands, batch->entities, batch->count);
}

WORLD_TEST(the_three_rules_apply_however_the_target_is_destroyed)
{
    const fleet bystanders = surround(world, SPAWN(world, CVY_ZERO(Blue)));
    const fleet aimless = surround(world, 0);
    const cvy_query red = QUERY(world, CVY_WITH(Red));
    cvy_commands *commands = cvy_commands_create(world);
    SYSTEM(world, .each = destroy_by_command, .terms = CVY_TERMS(CVY_WITH(Red)));
    for (int way = 0; way < 7; way++) {
        const fleet self = surround(world, SPAWN(world, CVY_ZERO(Red)));
        const cvy_entity parent = SPAWN(world);
        assert_ok(way == 0   ? cvy_destroy(world, self.target)
                  : way == 1 ? cvy_destroy_many(world, &self.target, 1)
                  : way == 2 ? cvy_destroy_all(world, red)
                  : way == 3 ? cvy_set_parent(world, self.target, parent) || cvy_destroy(world, parent)
                  : way == 4 ? cvy_world_step(world, 1)
                  : way == 5 ? cvy_defer_destroy(commands, self.target)
                             : cvy_defer_destroy_all(commands, red));
        if (way >= 5) {
            assert_applies(world, commands);
        }
        assert_rules_applied(world, self);
    }
    assert_untouched(world, bystanders);
    assert_untouched(world, aimless);
}

SINGLE_TEST(hidden_holders_follow_the_rules_and_a_hidden_target_is_still_one)
{
    const fleet self = surround(world, SPAWN(world));
    assert_ok(cvy_add_all(world, made(cvy_query_create(world, NULL)), cvy_disabled));
    assert_ok(cvy_add(world, self.part, cvy_prefab));
    assert_steps(world);
    assert_untouched(world, self);
    assert_ok(cvy_destroy(world, self.target));
    assert_rules_applied(world, self);
}

SINGLE_TEST(a_holder_that_was_retargeted_in_the_same_merge_is_spared)
{
    const fleet self = surround(world, SPAWN(world));
    cvy_commands *commands = cvy_commands_create(world);
    cvy_defer_destroy(commands, self.target);
    cvy_defer_set_field(commands, self.part, PartOf, target, self.docked);
    assert_applies(world, commands);
    assert_true(cvy_alive(world, self.part));
    assert_ok(cvy_destroy(world, self.docked));
    assert_false(cvy_alive(world, self.part));
}

static void join_the_context(cvy_batch *batch)
{
    PartOf *parts = cvy_write(batch, PartOf);
    for (size_t i = 0; i < batch->count; i++) {
        parts[i].target = cvy_read(batch, Number)[i].value % 2 ? *(const cvy_entity *)batch->context : 0;
    }
}

WORLD_TEST(a_target_that_is_dead_already_is_noticed_at_the_next_sync_point)
{
    cvy_entity dead = SPAWN(world);
    assert_ok(cvy_destroy(world, dead));
    SPAWN(world); /* takes its id */
    const fleet self = surround(world, dead);
    assert_untouched(world, self);
    assert_ok(cvy_world_sync(world));
    assert_rules_applied(world, self);

    SPAWN_NUMBERED(world, MANY, CVY_TYPE(PartOf));
    SYSTEM(world, .each = join_the_context, .context = &dead, .grain = 100,
           .terms = CVY_TERMS(CVY_WRITE(PartOf), CVY_READ(Number)));
    assert_steps(world);
    assert_int_equal(MATCHES(world, CVY_WITH(PartOf)), MANY / 2);
}

SINGLE_TEST(a_pending_target_is_resolved_and_one_that_never_lives_counts_as_dead)
{
    const cvy_entity a = SPAWN(world), b = SPAWN(world), c = SPAWN(world), parent = SPAWN(world);
    cvy_commands *commands = cvy_commands_create(world);
    cvy_defer_set(commands, a, PartOf, {cvy_defer_spawn(commands, CVY_VALUE(Mass, {1}))});
    const cvy_entity brief = cvy_defer_spawn(commands);
    cvy_defer_set(commands, b, PartOf, {brief});
    cvy_defer_destroy(commands, brief);
    cvy_defer_destroy(commands, parent);
    cvy_defer_set(commands, c, PartOf, {cvy_defer_spawn_child(commands, parent)});
    assert_applies(world, commands);
    assert_value(world, cvy_get(world, a, PartOf)->target, Mass, 1);
    assert_true(!cvy_alive(world, b) && !cvy_alive(world, c));
}

typedef struct {
    cvy_entity seats[3];
} Crew, Convoy;
CVY_COMPONENT(Crew, .fields = CVY_FIELDS(CVY_RELATION(Crew, seats, CVY_THEN_CLEAR)));
CVY_COMPONENT(Convoy, .fields = CVY_FIELDS(CVY_RELATION(Convoy, seats, CVY_THEN_REMOVE)));
CVY_BUFFER(Memories, Debt, 2, .fields = CVY_FIELDS(CVY_RELATION(Debt, target, CVY_THEN_CLEAR)));
CVY_BUFFER(Pillars, Debt, 2, .fields = CVY_FIELDS(CVY_RELATION(Debt, target, CVY_THEN_DESTROY)));

SINGLE_TEST(in_an_array_only_the_dead_elements_are_cleared_and_any_one_removes_the_component)
{
    const cvy_entity a = SPAWN(world), b = SPAWN(world);
    const cvy_entity holder = SPAWN(world, CVY_VALUE(Crew, {{a, b, a}}), CVY_VALUE(Convoy, {{0, b, a}}));
    assert_ok(cvy_destroy(world, a));
    assert_true(same_list((cvy_entities){cvy_get(world, holder, Crew)->seats, 3}, LIST(0, b, 0)));
    assert_false(cvy_has(world, holder, Convoy));
}

SINGLE_TEST(a_buffer_loses_or_clears_the_items_of_a_dead_target_and_keeps_the_others_in_order)
{
    const cvy_entity a = SPAWN(world), b = SPAWN(world);
    const Debt debts[] = {{a, 1}, {b, 2}, {a, 3}, {0, 4}, {b, 5}};
    const cvy_entity holder =
        SPAWN(world, CVY_VALUE(Debts, CVY_ITEMS(debts, 5)), CVY_VALUE(Memories, CVY_ITEMS(debts, 5)));
    const cvy_entity roof = SPAWN(world, CVY_VALUE(Pillars, CVY_ITEMS(debts, 5)));
    assert_holders(world, Debts, amount, 3, LIST(holder));
    assert_ok(cvy_destroy(world, a));
    const Debt left[] = {{b, 2}, {0, 4}, {b, 5}}, cleared[] = {{0, 1}, {b, 2}, {0, 3}, {0, 4}, {b, 5}};
    assert_int_equal(cvy_get(world, holder, Debts)->count, 3);
    assert_memory_equal(cvy_items(cvy_get(world, holder, Debts)), left, sizeof left);
    assert_int_equal(cvy_get(world, holder, Memories)->count, 5);
    assert_memory_equal(cvy_items(cvy_get(world, holder, Memories)), cleared, sizeof cleared);
    assert_false(cvy_alive(world, roof));
    assert_holders(world, Debts, amount, 3, NOBODY);
    assert_ok(cvy_destroy(world, b));
    assert_int_equal(cvy_get(world, holder, Debts)->count, 1);
}

typedef struct {
    cvy_entity owner, maker;
} Tool;
CVY_COMPONENT(Tool, .fields = CVY_FIELDS(CVY_RELATION(Tool, owner, CVY_THEN_REMOVE),
                                         CVY_RELATION(Tool, maker, CVY_THEN_CLEAR)));

SINGLE_TEST(each_field_of_a_component_has_its_own_rule)
{
    const cvy_entity a = SPAWN(world), b = SPAWN(world);
    const cvy_entity own_make = SPAWN(world, CVY_VALUE(Tool, {a, a})),
                     bought = SPAWN(world, CVY_VALUE(Tool, {b, a}));
    assert_ok(cvy_destroy(world, a));
    assert_false(cvy_has(world, own_make, Tool));
    assert_memory_equal(cvy_get(world, bought, Tool), (&(Tool){b, 0}), sizeof(Tool));
}

typedef struct {
    cvy_entity target;
} Watches, Highlights;
CVY_COMPONENT(Watches, .kind = CVY_LOCAL,
              .fields = CVY_FIELDS(CVY_RELATION(Watches, target, CVY_THEN_CLEAR)));
CVY_COMPONENT(Highlights, .kind = CVY_LOCAL,
              .fields = CVY_FIELDS(CVY_RELATION(Highlights, target, CVY_THEN_REMOVE)));

SINGLE_TEST(a_local_relation_follows_its_rule_and_leaves_the_hash_alone)
{
    fixture *plain = fixture_open(1);
    const cvy_entity target = SPAWN(world), camera = SPAWN(world);
    assert_ok(cvy_spawn_many(plain->world, 2, NULL));
    assert_ok(cvy_set(world, camera, Watches, {target}));
    assert_ok(cvy_set(world, camera, Highlights, {target}));
    assert_ok(cvy_destroy(world, target));
    assert_ok(cvy_destroy(plain->world, target));
    assert_true(!cvy_get(world, camera, Watches)->target && !cvy_has(world, camera, Highlights));
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(plain->world));
    fixture_close(plain);

    cvy_snapshot *snapshot = snapshot_of(world);
    assert_ok(cvy_set(world, camera, Highlights, {SPAWN(world)}));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_ok(cvy_world_sync(world));
    assert_false(cvy_has(world, camera, Highlights));
}

SINGLE_TEST(a_cascade_ends_on_a_cycle_and_a_cycle_alone_is_left_in_peace)
{
    cvy_entity ring[5];
    assert_ok(cvy_spawn_many(world, 5, ring));
    for (size_t i = 0; i < 5; i++) {
        assert_ok(cvy_set(world, ring[i], PartOf, {ring[(i + 1) % 5]}));
    }
    const cvy_entity narcissus = SPAWN(world);
    assert_ok(cvy_set(world, narcissus, PartOf, {narcissus}));
    assert_steps(world);
    assert_int_equal(cvy_world_count(world), 6);
    assert_ok(cvy_destroy(world, ring[2]));
    assert_ok(cvy_destroy(world, narcissus));
    assert_int_equal(cvy_world_count(world), 0);
}

SINGLE_TEST(a_cascade_passes_through_the_hierarchy_and_from_one_relation_to_another)
{
    const cvy_entity root = SPAWN(world);
    cvy_entity last = root;
    for (int level = 0; level < 6; level++) {
        const Debt pillar = {last, 0};
        last =
            made(cvy_spawn_child(world, level % 2 ? SPAWN(world, CVY_VALUE(PartOf, {last}))
                                                  : SPAWN(world, CVY_VALUE(Pillars, CVY_ITEMS(&pillar, 1)))));
    }
    const fleet self = surround(world, last);
    assert_ok(cvy_destroy(world, root));
    assert_rules_applied(world, self);
    assert_int_equal(cvy_world_count(world), 3);
}

typedef struct {
    cvy_entity target;
} Lease, Tether;
CVY_COMPONENT(Lease, .kind = CVY_CLEANUP, .fields = CVY_FIELDS(CVY_RELATION(Lease, target, CVY_THEN_REMOVE)));
CVY_COMPONENT(Tether, .kind = CVY_CLEANUP,
              .fields = CVY_FIELDS(CVY_RELATION(Tether, target, CVY_THEN_DESTROY)));

SINGLE_TEST(a_target_that_awaits_cleanup_counts_as_destroyed)
{
    const cvy_entity root = SPAWN(world, CVY_ZERO(Handle));
    const fleet self = surround(world, SPAWN(world, CVY_ZERO(Handle), CVY_VALUE(PartOf, {root})));
    assert_ok(cvy_destroy(world, root));
    assert_true(cvy_has(world, root, cvy_destroyed) && cvy_has(world, self.target, cvy_destroyed));
    assert_rules_applied(world, self);
}

SINGLE_TEST(a_relation_may_be_a_cleanup_component)
{
    const cvy_entity target = SPAWN(world);
    const cvy_entity tenant = SPAWN(world, CVY_VALUE(Lease, {target})),
                     kite = SPAWN(world, CVY_VALUE(Tether, {target}));
    assert_ok(cvy_destroy(world, tenant));
    assert_true(cvy_alive(world, tenant));
    assert_ok(cvy_destroy(world, target));
    assert_false(cvy_alive(world, tenant));
    assert_true(cvy_has(world, kite, cvy_destroyed));
    const uint64_t hash = cvy_world_hash(world);
    assert_ok(cvy_world_trim(world)); /* the index then finds the dead target again */
    assert_ok(cvy_world_sync(world));
    assert_int_equal(cvy_world_hash(world), hash);
    assert_int_equal(cvy_get(world, kite, Tether)->target, target);
}

typedef struct {
    int64_t id;
    cvy_entity target;
} Rope;

static void cut_rope(void *value, void *context)
{
    ledger_destroy(&(Owner){(int)((const Rope *)value)->id}, context);
}
CVY_COMPONENT(Rope, .destroy = cut_rope, .context = &ledger,
              .fields = CVY_FIELDS(CVY_RELATION(Rope, target, CVY_THEN_REMOVE)));

WORLD_TEST(hooks_run_once_on_the_driver_level_by_level_and_in_order_of_index)
{
    ledger_open();
    cvy_entity e[5];
    assert_ok(cvy_spawn_many(world, 5, e));
    const cvy_entity root = SPAWN(world, CVY_VALUE(Owner, {1}), CVY_ZERO(Red));
    assert_ok(cvy_set(world, e[0], Rope, {5, e[1]}));
    for (int i = 3; i > 0; i--) {
        assert_ok(cvy_set(world, e[i], Owner, {i == 1 ? 4 : i}));
        assert_ok(cvy_set(world, e[i], PartOf, {i == 1 ? e[3] : root}));
    }
    SYSTEM(world, .each = destroy_by_command, .terms = CVY_TERMS(CVY_WITH(Red)));
    assert_steps(world);
    assert_destroyed(1, 2, 3, 4, 5);
}

WORLD_TEST(a_cleared_field_counts_as_changed_and_a_restore_undoes_every_rule)
{
    atomic_size_t rows = 0;
    const fleet self = surround(world, SPAWN(world));
    SYSTEM(world, .each = count_rows, .context = &rows, .terms = CVY_TERMS(CVY_READ(Follows, CVY_CHANGED)));
    assert_steps(world);
    cvy_snapshot *snapshot = snapshot_of(world);
    const uint64_t before = cvy_world_hash(world);
    uint64_t after = 0;
    for (int round = 0; round < 2; round++) {
        take(&rows);
        assert_ok(cvy_destroy(world, self.target));
        assert_rules_applied(world, self);
        after = round ? after : cvy_world_hash(world);
        assert_true(cvy_world_hash(world) == after && after != before);
        assert_steps(world);
        assert_int_equal(rows, 1);
        assert_ok(cvy_snapshot_restore(world, snapshot));
        assert_untouched(world, self);
        assert_int_equal(cvy_world_hash(world), before);
    }
}

SINGLE_TEST(an_instance_is_related_to_its_own_copies)
{
    const cvy_entity hull = SPAWN(world, CVY_ZERO(cvy_prefab)), turret = made(cvy_spawn_child(world, hull));
    made(cvy_spawn_child(world, hull, CVY_VALUE(PartOf, {turret}), CVY_VALUE(Hunts, {turret})));
    assert_ok(cvy_world_sync(world));
    cvy_entity copies[2];
    assert_ok(cvy_instantiate(world, hull, 2, copies));
    const cvy_links links = cvy_get_links(world, copies[0]);
    assert_holders(world, Hunts, target, links.first_child, LIST(links.last_child));
    assert_ok(cvy_destroy(world, links.first_child));
    assert_false(cvy_alive(world, links.last_child));
    assert_int_equal(cvy_world_count(world), 7);
}

SINGLE_TEST(a_target_that_moves_to_another_world_counts_as_destroyed_and_keeps_the_holders_that_go_with_it)
{
    fixture *other = fixture_open(1);
    const fleet left = surround(world, SPAWN(world, CVY_ZERO(Red)));
    cvy_entity moved[] = {left.target, SPAWN(world, CVY_ZERO(Red), CVY_VALUE(PartOf, {left.target})),
                          SPAWN(world, CVY_ZERO(Red), CVY_VALUE(PartOf, {left.docked}))};
    assert_holders(other->world, PartOf, target, 1, NOBODY);
    assert_ok(cvy_scene_move(other->world, world, QUERY(world, CVY_WITH(Red)), moved, 3));
    assert_rules_applied(world, left);
    assert_holders(other->world, PartOf, target, moved[0], LIST(moved[1]));
    assert_ok(cvy_destroy(other->world, moved[0]));
    assert_true(!cvy_alive(other->world, moved[1]) && cvy_alive(other->world, moved[2]));
    fixture_close(other);
}

SINGLE_TEST(a_type_that_is_known_only_from_a_file_keeps_its_rules)
{
    const fleet self = surround(world, SPAWN(world));
    fixture *loader = fixture_open(1);
    load_world(loader->world, save_world(world));
    assert_ok(cvy_destroy(world, self.target));
    assert_ok(cvy_destroy(loader->world, self.target));
    assert_int_equal(cvy_world_hash(loader->world), cvy_world_hash(world));
    assert_rules_applied(loader->world, self);
    fixture_close(loader);
}

SINGLE_TEST(the_programs_rule_wins_over_the_one_in_a_file)
{
    const cvy_entity target = SPAWN(world), holder = SPAWN(world, CVY_VALUE(Aim, {target}));
    cvy_type strict = *CVY_TYPE(Aim);
    strict.fields = CVY_FIELDS(CVY_RELATION(Aim, target, CVY_THEN_DESTROY));
    fixture *loader = fixture_open(1);
    assert_ok(cvy_claim_hooks_type(loader->world, &strict));
    load_world(loader->world, save_world(world));
    assert_ok(cvy_destroy(loader->world, target));
    assert_false(cvy_alive(loader->world, holder));
    fixture_close(loader);
}

static void fight(cvy_batch *batch)
{
    const cvy_entity *entities = batch->context;
    PartOf *parts = cvy_write(batch, PartOf);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_random random = cvy_random_stream(1, batch->frame, batch->entities[i]);
        const uint64_t draw = cvy_random_next(&random);
        parts[i].target = draw % 4 ? parts[i].target : entities[(draw >> 8) % MANY];
        cvy_defer_set(batch->commands, batch->entities[i], Docked, {entities[(draw >> 32) % MANY]});
        if (draw % 50 == 1) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            cvy_defer_spawn(batch->commands, CVY_ZERO(PartOf));
        }
    }
}

static uint64_t hash_after_a_fight(int workers, bool reads_indexes)
{
    fixture *test = fixture_open(workers);
    cvy_world *world = test->world;
    SYSTEM(world, .each = fight, .terms = CVY_TERMS(CVY_WRITE(PartOf)),
           .context = (void *)SPAWN_NUMBERED(world, MANY, CVY_TYPE(PartOf)));
    if (reads_indexes) {
        SYSTEM(world, .run = do_nothing, .local = true,
               .terms = CVY_TERMS(CVY_INDEX(Docked, target), CVY_INDEX(PartOf, target)));
    }
    for (int frame = 0; frame < 8; frame++) {
        assert_steps(world);
        assert_true(!reads_indexes || frame % 3 || !cvy_world_trim(world));
    }
    assert_in_range(cvy_world_count(world), MANY / 10, MANY - 100);
    const uint64_t hash = cvy_world_hash(world);
    fixture_close(test);
    return hash;
}

WORLD_TEST(the_hash_is_the_same_at_any_worker_count_whether_or_not_anyone_reads_the_index)
{
    assert_int_equal(hash_after_a_fight(test->workers, true), hash_after_a_fight(1, false));
}

SINGLE_TEST(a_rule_is_refused_if_it_is_unknown_or_on_a_number_or_would_destroy_from_a_local_type)
{
    cvy_type type = *CVY_TYPE(Aim);
    type.fields = CVY_FIELDS(CVY_RELATION(Aim, target, CVY_THEN_DESTROY + 1));
    assert_fails(test, cvy_claim_hooks_type(world, &type), CVY_ERROR_ARGUMENT, "Aim", "rule");
    type.fields = CVY_FIELDS({"target", CVY_U64, 0, 1, CVY_THEN_CLEAR});
    assert_fails(test, cvy_claim_hooks_type(world, &type), CVY_ERROR_ARGUMENT, "Aim", "rule");
    type.fields = CVY_FIELDS(CVY_RELATION(Aim, target, CVY_THEN_DESTROY));
    type.kind = CVY_LOCAL;
    assert_fails(test, cvy_claim_hooks_type(world, &type), CVY_ERROR_ARGUMENT, "Aim", "local");
    type.kind = 0;
    SPAWN(world, CVY_ZERO(Aim));
    assert_fails(test, cvy_claim_hooks_type(world, &type), CVY_ERROR_TYPE, "Aim");
}

typedef Aim Gaze, Leash;
CVY_COMPONENT(Gaze, .kind = CVY_LOCAL, .fields = CVY_FIELDS(CVY_RELATION(Gaze, target, CVY_THEN_REMOVE)));
CVY_COMPONENT(Leash, .kind = CVY_TRANSIENT,
              .fields = CVY_FIELDS(CVY_RELATION(Leash, target, CVY_THEN_DESTROY)));

SINGLE_TEST(a_restore_ends_a_local_relation_to_an_entity_that_it_undoes)
{
    const cvy_entity viewer = SPAWN(world);
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    const cvy_entity guessed = SPAWN(world);
    assert_ok(cvy_set(world, viewer, Gaze, {guessed}));
    assert_ok(cvy_snapshot_restore(world, snapshot));
    assert_int_equal(SPAWN(world), guessed);
    assert_false(cvy_has(world, viewer, Gaze));
    assert_ok(cvy_snapshot_destroy(world, snapshot));
}

SINGLE_TEST(a_relation_that_a_load_would_clear_cannot_destroy)
{
    assert_fails(test, cvy_add(world, SPAWN(world), Leash), CVY_ERROR_ARGUMENT, "Leash", "transient");
}

typedef struct Errand {
    uint64_t kind;
    union {
        uint64_t seconds;
        cvy_entity escorted;
    };
} Errand;
CVY_COMPONENT(Errand, .fields = CVY_FIELDS(CVY_FIELD(Errand, kind, CVY_U64),
                                           CVY_FIELD(Errand, seconds, CVY_U64 | CVY_WHEN(0)),
                                           CVY_RELATION(Errand, escorted, CVY_THEN_REMOVE | CVY_WHEN(1))));

SINGLE_TEST(a_relation_in_a_union_holds_only_while_it_is_selected)
{
    const cvy_entity target = SPAWN(world);
    const cvy_entity waiting = SPAWN(world, CVY_VALUE(Errand, {0, {target}}));
    const cvy_entity escort = SPAWN(world, CVY_VALUE(Errand, {1, {target}}));
    assert_ok(cvy_destroy(world, target));
    assert_true(cvy_has(world, waiting, Errand));
    assert_false(cvy_has(world, escort, Errand));
}
