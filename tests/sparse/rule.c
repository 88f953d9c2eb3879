/* Each way of breaking the rule between local and simulated state is an error that names the system. */
#include "sparse/types.h"

static void refuse_system(fixture *test, cvy_system_desc desc, const char *word)
{
    desc.name = "culprit";
    assert_refused(test, cvy_system_create(test->world, &desc), CVY_ERROR_ACCESS, "culprit", "local", word);
}

static void refuse_job(fixture *test, cvy_entity_job_desc desc, const char *word)
{
    desc.name = "culprit";
    desc.each = do_nothing;
    assert_fails(test, cvy_entity_job_run(test->world, &desc), CVY_ERROR_ACCESS, "culprit", "local", word);
    assert_refused(test, cvy_entity_job_start(test->world, &desc), CVY_ERROR_ACCESS, "culprit", "local",
                   word);
}

typedef Aim Hover;
CVY_COMPONENT(Hover, .kind = CVY_LOCAL, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Hover, target)));

SINGLE_TEST(a_simulated_system_or_job_may_have_no_term_for_a_local_type)
{
    const cvy_term terms[] = {
        CVY_READ(Hover),           CVY_READ(Hover, CVY_OPTIONAL),
        CVY_WRITE(Hover),          CVY_WITH(Hover),
        CVY_WITHOUT(Hover),        CVY_WITH(Hover, CVY_ANY_OF(1)),
        CVY_LOOKUP(Hover),         CVY_LOOKUP_WRITE(Hover),
        CVY_READ_RESOURCE(Hover),  CVY_WRITE_RESOURCE(Hover),
        CVY_REDUCE(Hover),         CVY_SEND(Hover),
        CVY_COLLECT(Hover),        CVY_COLLECT_BY_KEY(Hover),
        CVY_READ_COLLECTED(Hover), CVY_WHERE(Hover, target, 1),
        CVY_INDEX(Hover, target),  CVY_RECEIVE(Hover),
        CVY_REACT(Hover),
    };
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        const cvy_terms one = {&terms[i], 1};
        refuse_system(test, (cvy_system_desc){.terms = &one, .each = do_nothing}, "Hover");
        /* Only `each` systems match by their terms, and jobs have no last turn to receive or react since. */
        const uint32_t access = terms[i].access;
        if (access > CVY_ACCESS_WITHOUT && access != CVY_ACCESS_WHERE) {
            refuse_system(test, (cvy_system_desc){.terms = &one, .run = do_nothing}, "Hover");
            refuse_system(test, (cvy_system_desc){.terms = &one, .exclusive = do_nothing}, "Hover");
        }
        if (access != CVY_ACCESS_RECEIVE && access != CVY_ACCESS_REACT) {
            refuse_job(test, (cvy_entity_job_desc){.terms = &one}, "Hover");
        }
        SYSTEM(world, .local = true, .terms = &one, .each = do_nothing);
    }
    assert_steps(world);
}

SINGLE_TEST(a_simulated_system_or_job_may_not_use_or_need_a_query_with_a_local_term)
{
    const cvy_query query = QUERY(world, CVY_READ(Number), CVY_WITHOUT(Selected));
    refuse_system(test, (cvy_system_desc){.queries = CVY_QUERIES(query), .run = do_nothing}, "Selected");
    refuse_system(test, (cvy_system_desc){.needs = CVY_QUERIES(query), .run = do_nothing}, "Selected");
    refuse_job(test, (cvy_entity_job_desc){.query = query}, "Selected");
    assert_ok(cvy_query_each(world, query, do_nothing, NULL));
    assert_ok(cvy_query_destroy(world, query));
}

SINGLE_TEST(a_local_system_or_job_may_read_simulated_state_but_not_write_it)
{
    const cvy_query red = QUERY(world, CVY_WITH(Red));
    const cvy_term terms[] = {
        CVY_WRITE(Aim),   CVY_WRITE(Aim, CVY_OPTIONAL), CVY_LOOKUP_WRITE(Aim), CVY_LOOKUP_WRITE_IN(Aim, red),
        CVY_REDUCE(Aim),  CVY_WRITE_RESOURCE(Aim),      CVY_SEND(Aim),         CVY_COLLECT(Aim, CVY_APPEND),
        CVY_COLLECT(Aim), CVY_COLLECT_BY_KEY(Aim),      CVY_WRITE(Lit),        CVY_WRITE(Poison),
    };
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        const cvy_terms one = {&terms[i], 1};
        const char *name = terms[i].type->name;
        refuse_system(test, (cvy_system_desc){.local = true, .terms = &one, .each = do_nothing}, name);
        refuse_job(test, (cvy_entity_job_desc){.local = true, .terms = &one}, name);
    }
    const cvy_query writes = QUERY(world, CVY_WRITE(Aim));
    refuse_system(test, (cvy_system_desc){.local = true, .queries = CVY_QUERIES(writes), .run = do_nothing},
                  "Aim");
    refuse_job(test, (cvy_entity_job_desc){.local = true, .query = writes}, "Aim");
    SYSTEM(world, .local = true, .each = do_nothing, .needs = CVY_QUERIES(writes),
           .terms = CVY_TERMS(CVY_READ(Aim, CVY_CHANGED), CVY_LOOKUP(Aim), CVY_PARENT(Mass), CVY_RECEIVE(Aim),
                              CVY_READ_RESOURCE(Aim), CVY_READ_COLLECTED(Aim), CVY_REACT(Aim),
                              CVY_INDEX(Aim, target)));
    assert_steps(world);
}

static void hook_nothing(cvy_world *world, void *state, void *context)
{
    (void)world, (void)state, (void)context;
}

SINGLE_TEST(a_local_system_is_never_lent_the_world_in_a_step)
{
    refuse_system(test, (cvy_system_desc){.local = true, .exclusive = do_nothing}, "exclusive");
    refuse_system(test, (cvy_system_desc){.local = true, .run = do_nothing, .start = hook_nothing}, "start");
    refuse_system(test, (cvy_system_desc){.local = true, .run = do_nothing, .stop = hook_nothing}, "stop");
    SYSTEM(world, .local = true, .run = do_nothing, .create = hook_nothing, .destroy = hook_nothing);
}

SINGLE_TEST(replacing_a_system_cannot_change_its_side)
{
    const cvy_system local = SYSTEM(world, .name = "draw", .local = true, .run = do_nothing);
    const cvy_system simulated = SYSTEM(world, .name = "move", .run = do_nothing);
    assert_fails(test, cvy_system_replace(world, simulated, &(cvy_system_desc){.local = true}),
                 CVY_ERROR_ACCESS, "move", "local");
    assert_fails(test, cvy_system_replace(world, local, &(cvy_system_desc){.start = hook_nothing}),
                 CVY_ERROR_ACCESS, "draw", "local");
    assert_fails(test, cvy_system_replace(world, local, &(cvy_system_desc){.exclusive = do_nothing}),
                 CVY_ERROR_ARGUMENT, "draw");
    assert_ok(cvy_system_replace(world, local, &(cvy_system_desc){.run = do_nothing}));
    assert_ok(cvy_system_replace(world, local, &(cvy_system_desc){.run = do_nothing, .local = true}));
}

/* One of several ways to misbehave, and what it needs. */
typedef struct attempt {
    int way;
    cvy_entity entity;
    cvy_query all, selected;
    cvy_system other;
    const cvy_type *value, *buffer, *allowed;
    bool was_refused;
} attempt;

enum {
    TYPED_COMMANDS = 11,
    ALL_COMMANDS = 20,
    DIRECT_CALLS = 24
};

static bool records(cvy_commands *commands, const attempt *self)
{
    static int bound;
    const cvy_entity entity = self->entity;
    /* clang-format off */
    switch (self->way) {
    case 0: return !cvy_defer_set_type(commands, entity, self->value, digits);
    case 1: return !cvy_defer_add_type(commands, entity, self->value);
    case 2: return !cvy_defer_remove_type(commands, entity, self->value);
    case 3: return !cvy_defer_append_type(commands, entity, self->buffer, digits, 3);
    case 4: return !cvy_defer_set_field_type(commands, entity, self->value, 0, sizeof(int), digits + 1);
    case 5: return !cvy_defer_add_all_type(commands, self->all, self->value);
    case 6: return !cvy_defer_set_all_type(commands, self->all, self->value, digits);
    case 7: return !cvy_defer_remove_all_type(commands, self->all, self->value);
    case 8: return !cvy_defer_set_resource_type(commands, self->value, digits);
    case 9: return !cvy_defer_bind_resource_type(commands, self->value, &bound);
    case 10: return !cvy_defer_remove_resource_type(commands, self->value);
    case 11: return cvy_defer_spawn(commands, CVY_ZERO(Red));
    case 12: return !cvy_defer_spawn_many(commands, 2, NULL, CVY_ZERO(Path));
    case 13: return cvy_defer_spawn_child(commands, entity, CVY_ZERO(Red));
    case 14: return !cvy_defer_instantiate(commands, entity, 1, NULL);
    case 15: return !cvy_defer_destroy(commands, entity);
    case 16: return !cvy_defer_destroy_many(commands, &entity, 1);
    case 17: return !cvy_defer_destroy_all(commands, self->all);
    case 18: return !cvy_defer_set_parent(commands, entity, 0);
    default: return !cvy_defer_enable(commands, entity, Lit, false);
    }
    /* clang-format on */
}

/* A command that is allowed comes first, so that the other finds a recording under way. */
static void record_both(cvy_batch *batch)
{
    attempt *self = batch->context;
    CHECK(!cvy_defer_add_type(batch->commands, self->entity, self->allowed));
    self->was_refused = !records(batch->commands, self);
}

static void add_red(cvy_batch *batch)
{
    cvy_defer_add(batch->commands, batch->entities[0], Red);
}

WORLD_TEST(a_local_system_may_command_nothing_but_local_types)
{
    attempt self = {.entity = SPAWN(world, CVY_VALUE(Number, {5}), CVY_ZERO(Lit), CVY_ZERO(Red)),
                    .all = QUERY(world, CVY_WITH(Number)),
                    .buffer = CVY_TYPE(Path),
                    .allowed = CVY_TYPE(Selected)};
    /* This one is fused with the culprit, and leaves a recording of its own just before. */
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number)), .each = add_red);
    SYSTEM(world, .name = "culprit", .local = true, .terms = CVY_TERMS(CVY_READ(Number)), .each = record_both,
           .context = &self);
    const uint64_t hash = cvy_world_hash(world);
    for (int i = 0; i < 2 * ALL_COMMANDS; i++) {
        self.way = i / 2;
        self.value = i % 2 ? CVY_TYPE(Number) : CVY_TYPE(Poison);
        assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "culprit", "local");
        assert_true(self.was_refused && cvy_has(world, self.entity, Selected));
        assert_int_equal(cvy_world_hash(world), hash);
    }
    self.value = CVY_TYPE(Glow);
    self.buffer = CVY_TYPE(Sparks);
    for (self.way = 0; self.way < TYPED_COMMANDS; self.way++) {
        assert_steps(world);
        assert_false(self.was_refused);
    }
    assert_digits(world, self.entity, Sparks, 3);
}

static void record_in_a_parallel_for(cvy_batch *batch)
{
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = record_both, .count = 1});
}

WORLD_TEST(a_simulated_system_may_not_command_a_local_type)
{
    attempt self = {.entity = SPAWN(world, CVY_ZERO(Number), CVY_VALUE(Glow, {5})),
                    .all = QUERY(world, CVY_WITH(Number)),
                    .value = CVY_TYPE(Glow),
                    .buffer = CVY_TYPE(Sparks),
                    .allowed = CVY_TYPE(Red)};
    const cvy_system_desc systems[] = {
        {.name = "culprit", .terms = CVY_TERMS(CVY_WITH(Number)), .each = record_both, .context = &self},
        {.name = "culprit", .run = record_in_a_parallel_for, .context = &self},
        {.name = "culprit", .exclusive = record_both, .context = &self},
    };
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        const cvy_system system = made(cvy_system_create(world, &systems[i]));
        for (self.way = 0; self.way < TYPED_COMMANDS; self.way++) {
            assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "culprit", "local",
                         self.way == 3 ? "Sparks" : "Glow");
            assert_true(self.was_refused);
            assert_value(world, self.entity, Glow, 5);
        }
        assert_ok(cvy_system_destroy(world, system));
    }
}

WORLD_TEST(an_entity_job_commands_only_its_own_side)
{
    attempt self = {.entity = SPAWN(world, CVY_ZERO(Number))};
    for (int local = 0; local < 2; local++) {
        self.value = local ? CVY_TYPE(Mass) : CVY_TYPE(Glow);
        self.allowed = local ? CVY_TYPE(Selected) : CVY_TYPE(Red);
        const cvy_entity_job_desc job = {
            .name = "culprit", .each = record_both, .context = &self, .local = local};
        assert_fails(test, cvy_entity_job_run(world, &job), CVY_ERROR_ACCESS, "culprit", self.value->name);
        assert_ok(cvy_world_sync(world));
        assert_false(cvy_has_type(world, self.entity, self.value));
        assert_true(cvy_has_type(world, self.entity, self.allowed));
    }
}

static void spawn_selected(cvy_batch *batch)
{
    CHECK(!cvy_defer_spawn(batch->commands, CVY_ZERO(Number), CVY_ZERO(Selected)));
}

WORLD_TEST(no_deferred_spawn_has_a_local_value)
{
    cvy_commands *commands = cvy_commands_create(world);
    assert_refused(test, cvy_defer_spawn(commands, CVY_ZERO(Selected)), CVY_ERROR_ACCESS, "Selected");
    SYSTEM(world, .name = "culprit", .run = spawn_selected);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "culprit", "Selected");
    assert_int_equal(cvy_world_count(world), 0);
}

static void ask_if_selected(cvy_batch *batch)
{
    attempt *self = batch->context;
    self->was_refused = self->way ? !cvy_query_count(batch->world, self->selected)
                                  : !cvy_has(batch->world, self->entity, Selected);
}

WORLD_TEST(a_simulated_system_may_not_ask_who_has_a_local_type)
{
    attempt self = {.entity = SPAWN(world, CVY_ZERO(Number)), .selected = QUERY(world, CVY_WITH(Selected))};
    const cvy_system system = SYSTEM(world, .name = "culprit", .run = ask_if_selected, .context = &self);
    /* A server, on which nobody has ever had the type, fails in the same way. */
    for (int i = 0; i < 4; i++) {
        self.way = i % 2;
        assert_ok(i == 2 ? cvy_add(world, self.entity, Selected) : CVY_OK);
        assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "culprit");
        assert_true(self.was_refused);
    }
    assert_ok(cvy_system_destroy(world, system));
    SYSTEM(world, .local = true, .run = ask_if_selected, .context = &self,
           .queries = CVY_QUERIES(self.selected));
    for (self.way = 0; self.way < 2; self.way++) {
        assert_steps(world);
        assert_false(self.was_refused);
    }
}

static bool calls_directly(cvy_world *world, const attempt *self)
{
    const cvy_entity entity = self->entity;
    const Glow *found = NULL;
    /* clang-format off */
    switch (self->way) {
    case 0: return cvy_has(world, entity, Glow);
    case 1: return cvy_get(world, entity, Glow);
    case 2: return !cvy_get_many(world, &entity, 1, Glow, &found);
    case 3: return cvy_modify(world, entity, Glow);
    case 4: return cvy_enabled(world, entity, Glow);
    case 5: return !cvy_set(world, entity, Glow, {1});
    case 6: return !cvy_add(world, entity, Selected);
    case 7: return !cvy_remove(world, entity, Glow);
    case 8: return !cvy_append(world, entity, Sparks, digits, 1);
    case 9: return cvy_spawn(world, CVY_ZERO(Glow));
    case 10: return !cvy_set_all(world, self->all, Glow, {1});
    case 11: return !cvy_destroy_all(world, self->selected);
    case 12: return cvy_query_count(world, self->selected);
    case 13: return !cvy_query_each(world, self->selected, do_nothing, NULL);
    case 14: return !cvy_set_resource(world, Glow, {1});
    case 15: return cvy_get_resource(world, Glow);
    case 16: return cvy_modify_resource(world, Glow);
    case 17: return !cvy_remove_resource(world, Glow);
    case 18: return !cvy_world_send(world, Glow, {1});
    case 19: return cvy_world_receive(world, Glow, NULL);
    case 20: return cvy_world_collected(world, Glow);
    case 21: return cvy_get_index(world, Hover, target);
    case 22: return !cvy_entity_job_run(world, &(cvy_entity_job_desc){.local = true, .each = do_nothing});
    default: return !cvy_set_name(world, entity, "x") && cvy_spawn_child(world, entity, CVY_ZERO(Selected));
    }
    /* clang-format on */
}

static void call_from_a_hook(cvy_world *world, void *state, void *context)
{
    (void)state;
    ((attempt *)context)->was_refused = !calls_directly(world, context);
}

static void call_exclusively(cvy_batch *batch)
{
    call_from_a_hook(batch->world, NULL, batch->context);
}

WORLD_TEST(a_system_that_is_lent_the_world_cannot_reach_local_state_through_it)
{
    attempt self = {.entity = SPAWN(world, CVY_ZERO(Number), CVY_VALUE(Glow, {5}), CVY_ZERO(Selected)),
                    .all = QUERY(world, CVY_WITH(Number)),
                    .selected = QUERY(world, CVY_WITH(Selected))};
    assert_ok(cvy_set_resource(world, Glow, {6}));
    const cvy_system_desc systems[] = {
        {.name = "culprit", .exclusive = call_exclusively, .context = &self},
        {.name = "culprit", .run = do_nothing, .start = call_from_a_hook, .context = &self},
        {.name = "culprit", .run = do_nothing, .stop = call_from_a_hook, .context = &self},
    };
    for (size_t i = 0; i < COUNT_OF(systems) * DIRECT_CALLS; i++) {
        self.way = (int)(i / COUNT_OF(systems));
        const cvy_system_desc *desc = &systems[i % COUNT_OF(systems)];
        const cvy_system system = made(cvy_system_create(world, desc));
        if (desc->stop) {
            assert_steps(world);
            assert_ok(cvy_system_enable(world, system, false));
        }
        assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "culprit", "local");
        assert_true(self.was_refused);
        assert_ok(cvy_system_destroy(world, system));
    }
    assert_value(world, self.entity, Glow, 5);
    assert_int_equal(cvy_get_resource(world, Glow)->value, 6);
    assert_int_equal(cvy_world_count(world), 1);
}

static void disable_the_other(cvy_batch *batch)
{
    attempt *self = batch->context;
    self->was_refused = cvy_defer_system_enable(batch->commands, self->other, false) != CVY_OK;
}

WORLD_TEST(a_system_enables_by_command_only_those_on_its_own_side)
{
    atomic_size_t runs[2] = {0};
    const cvy_system targets[] = {
        SYSTEM(world, .name = "move", .run = count_calls, .context = &runs[0]),
        SYSTEM(world, .name = "draw", .local = true, .run = count_calls, .context = &runs[1]),
    };
    for (int local = 0; local < 2; local++) {
        attempt self = {.other = targets[!local]};
        const cvy_system system =
            SYSTEM(world, .name = "culprit", .local = local, .run = disable_the_other, .context = &self);
        assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "culprit", local ? "move" : "draw");
        if (local) {
            self.other = CVY_PRESENTATION;
            assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "culprit", "presentation");
        }
        self.other = targets[local];
        assert_steps(world);
        take(&runs[local]);
        assert_steps(world);
        assert_int_equal(take(&runs[local]), 0);
        assert_ok(cvy_system_destroy(world, system));
    }
}

SINGLE_TEST(a_local_relation_cannot_destroy_its_holder)
{
    const cvy_type tether = {.name = "Tether",
                             .kind = CVY_LOCAL,
                             .size = sizeof(Aim),
                             .alignment = _Alignof(Aim),
                             .fields = CVY_FIELDS(CVY_RELATION(Aim, target, CVY_THEN_DESTROY))};
    assert_fails(test, cvy_claim_hooks_type(world, &tether), CVY_ERROR_ARGUMENT, "Tether", "local");
}

static void tag_all_red(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_add(batch->commands, batch->entities[i], Red);
    }
}

static void count_up(cvy_batch *batch)
{
    Number *number = cvy_write(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        number[i].value++;
    }
}

static void note_tick(cvy_batch *batch)
{
    *(uint64_t *)batch->context = batch->tick;
}

WORLD_TEST(a_local_group_takes_fixed_steps_with_no_sync_point_and_is_not_rewound)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Number));
    uint64_t tick = 0;
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(Number)), .each = tag_all_red);
    const cvy_group physics = GROUP(world, .local = true, .fixed_dt = 0.25F);
    SYSTEM(world, .local = true, .group = physics, .run = note_tick, .context = &tick);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITH(Red)), .each = count_up);
    cvy_snapshot *snapshot = snapshot_of(world);
    for (uint64_t round = 1; round <= 2; round++) {
        assert_steps(world);
        assert_value(world, entity, Number, 0);
        assert_int_equal(tick, 4 * round - 1);
        assert_ok(cvy_snapshot_restore(world, snapshot));
    }
    assert_ok(cvy_snapshot_destroy(world, snapshot));
}

SINGLE_TEST(a_local_group_has_no_sync_point_and_no_simulated_member)
{
    const cvy_group client = GROUP(world, .local = true);
    refuse_system(test, (cvy_system_desc){.group = client, .run = do_nothing}, "group");
    assert_refused(test, cvy_group_create(world, &(cvy_group_desc){.name = "culprit", .group = client}),
                   CVY_ERROR_ACCESS, "culprit", "local");
    assert_refused(test,
                   cvy_group_create(world, &(cvy_group_desc){.name = "culprit", .local = true, .sync = true}),
                   CVY_ERROR_ACCESS, "culprit", "sync point");
    GROUP(world, .local = true, .group = client, .fixed_dt = 0.5F);
    assert_steps(world);
}

static void note_number(cvy_world *world, void *state, void *context)
{
    (void)state;
    int *seen = context;
    cvy_entity entity = 0;
    cvy_query_entities(world, cvy_query_create(world, CVY_TERMS(CVY_WITH(Number))), &entity, 1);
    *seen = cvy_get(world, entity, Number)->value;
}

WORLD_TEST(a_local_loop_does_not_move_a_start_hook_behind_earlier_systems)
{
    SPAWN(world, CVY_ZERO(Number));
    int seen = -1;
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = count_up);
    SYSTEM(world, .local = true, .group = GROUP(world, .local = true, .fixed_dt = 0.5F), .run = do_nothing);
    SYSTEM(world, .run = do_nothing, .start = note_number, .context = &seen);
    assert_steps(world);
    assert_int_equal(seen, 0);
}

SINGLE_TEST(local_systems_shift_no_handle_or_default_name_of_the_others)
{
    const cvy_system first = SYSTEM(world, .run = do_nothing);
    const cvy_system local = SYSTEM(world, .local = true, .run = do_nothing);
    GROUP(world, .local = true);
    assert_int_equal(SYSTEM(world, .run = do_nothing), first + 1);
    assert_int_equal(cvy_system_find(world, "system 5"), first + 1);
    assert_int_equal(cvy_system_find(world, "local system 1"), local);
}

static void ask_for_fraction(cvy_batch *batch)
{
    cvy_group_fraction(batch->world, *(const cvy_group *)batch->context);
}

SINGLE_TEST(only_local_systems_may_ask_how_far_a_local_group_is)
{
    cvy_group client = GROUP(world, .name = "client", .local = true, .fixed_dt = 0.75F);
    SYSTEM(world, .local = true, .run = ask_for_fraction, .context = &client);
    assert_steps(world);
    SYSTEM(world, .name = "culprit", .run = ask_for_fraction, .context = &client);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "culprit", "client", "local");
}
