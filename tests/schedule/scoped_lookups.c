/* Lookups that are declared over one query. Blue entities are inside it, and red ones outside. */
#include "support/scene.h"

/* Entities to look up, and what the host finds for each: its Switch if it is blue, and otherwise null. */
typedef struct probe {
    cvy_entity entities[128];
    const Switch *expected[128];
    size_t count;
    atomic_size_t calls;
} probe;

static void look_up_all(cvy_batch *batch)
{
    probe *self = batch->context;
    const Switch *found[COUNT_OF(self->entities)];
    CHECK(!cvy_lookup_many(batch, self->entities, self->count, Switch, found));
    for (size_t i = 0; i < self->count; i++) {
        CHECK(found[i] == self->expected[i]);
        CHECK(cvy_lookup(batch, self->entities[i], Switch) == self->expected[i]);
        CHECK(cvy_lookup_type(batch, self->entities[i], CVY_TYPE(Switch)) == self->expected[i]);
        CHECK(cvy_lookup_enabled(batch, self->entities[i], Switch) == (self->expected[i] != NULL));
    }
    atomic_fetch_add_explicit(&self->calls, 1, memory_order_relaxed);
}

static void expect_blue(cvy_world *world, probe *self)
{
    for (size_t i = 0; i < self->count; i++) {
        const cvy_entity entity = self->entities[i];
        const bool is_inside = cvy_has(world, entity, Blue) && !cvy_has(world, entity, cvy_disabled);
        self->expected[i] = is_inside ? cvy_get(world, entity, Switch) : NULL;
    }
}

static void assert_finds_blue(cvy_world *world, probe *self)
{
    expect_blue(world, self);
    assert_steps(world);
    assert_true(take(&self->calls));
    assert_checks_held();
}

static cvy_query open_probe(cvy_world *world, probe *self)
{
    SPAWN_NUMBERED(world, MANY);
    self->entities[0] = SPAWN(world, CVY_ZERO(Switch), CVY_ZERO(Blue));
    self->entities[1] = SPAWN(world, CVY_ZERO(Switch), CVY_ZERO(Red));
    self->entities[2] = SPAWN(world, CVY_ZERO(Switch), CVY_ZERO(Blue), CVY_ZERO(cvy_disabled));
    self->entities[3] = SPAWN(world, CVY_ZERO(Blue));
    self->entities[4] = SPAWN(world, CVY_ZERO(Switch), CVY_ZERO(Blue));
    assert_ok(cvy_destroy(world, self->entities[4]));
    self->count = 6; /* the last is null */
    return QUERY(world, CVY_WITH(Blue));
}

/* Adds entities that each have a table of their own, blue and red in turn. */
static void add_tables(cvy_world *world, probe *self, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "Tag%zu", self->count);
        const cvy_value tag = {.type = &(cvy_type){.name = name, .alignment = 1}};
        self->entities[self->count++] =
            SPAWN(world, CVY_ZERO(Switch), tag, i % 2 ? CVY_ZERO(Red) : CVY_ZERO(Blue));
    }
}

WORLD_TEST(every_kind_of_system_finds_only_the_entities_of_the_query)
{
    probe seen = {0};
    const cvy_query blue = open_probe(world, &seen);
    const cvy_terms *terms = CVY_TERMS(CVY_LOOKUP_IN(Switch, blue));
    SYSTEM(world, .terms = terms, .each = look_up_all, .context = &seen);
    SYSTEM(world, .terms = terms, .run = look_up_all, .context = &seen);
    SYSTEM(world, .terms = terms, .exclusive = look_up_all, .context = &seen);
    assert_finds_blue(world, &seen);
    assert_non_null(seen.expected[0]);
}

WORLD_TEST(the_scope_follows_new_tables_moved_rows_trims_restores_and_loads)
{
    probe seen = {0};
    const cvy_query blue = open_probe(world, &seen);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Number), CVY_LOOKUP_IN(Switch, blue)), .each = look_up_all,
           .context = &seen);
    assert_finds_blue(world, &seen);
    add_tables(world, &seen, 100);
    assert_finds_blue(world, &seen);
    assert_ok(cvy_spawn_many(world, MANY, NULL, CVY_ZERO(Switch), CVY_ZERO(Blue)));
    assert_finds_blue(world, &seen);
    for (size_t i = 6; i < 47; i++) {
        assert_ok(cvy_destroy(world, seen.entities[i]));
    }
    assert_ok(cvy_world_trim(world));
    assert_finds_blue(world, &seen);

    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    const size_t size = cvy_world_save_memory(world, NULL, 0);
    char *saved = malloc(size);
    assert_int_equal(cvy_world_save_memory(world, saved, size), size);
    for (int loads = 0; loads < 2; loads++) {
        assert_ok(cvy_remove_all(world, blue, Blue));
        assert_ok(cvy_add(world, seen.entities[1], Blue));
        assert_ok(cvy_world_trim(world));
        assert_finds_blue(world, &seen);
        assert_ok(loads ? cvy_world_load_memory(world, saved, size, NULL)
                        : cvy_snapshot_restore(world, snapshot));
        assert_finds_blue(world, &seen);
    }
    free(saved);
}

WORLD_TEST(an_entity_job_has_its_own_scope_whatever_the_job_before_it_had)
{
    probe seen = {0};
    const cvy_query blue = open_probe(world, &seen);
    const cvy_query red = QUERY(world, CVY_WITH(Red));
    for (int i = 0; i < 4; i++) {
        const cvy_entity_job_desc job = {
            .terms = CVY_TERMS(CVY_READ(Number), CVY_LOOKUP_IN(Switch, i % 2 ? red : blue)),
            .each = look_up_all,
            .context = &seen};
        seen.expected[i % 2] = cvy_get(world, seen.entities[i % 2], Switch);
        seen.expected[1 - i % 2] = NULL;
        assert_true(i < 2 ? !cvy_entity_job_run(world, &job) : cvy_entity_job_start(world, &job) != 0);
        assert_ok(cvy_world_sync(world));
        assert_true(take(&seen.calls));
    }
    assert_ok(cvy_query_destroy(world, blue));
}

static void write_all(cvy_batch *batch)
{
    const probe *self = batch->context;
    for (size_t i = 0; i < self->count; i++) {
        Switch *found = cvy_lookup_write(batch, self->entities[i], Switch);
        CHECK(found == self->expected[i]);
        CHECK(!cvy_lookup_enable(batch, self->entities[i], Switch, false));
        if (found) {
            found->value++;
        }
    }
}

WORLD_TEST(a_scoped_lookup_writes_and_switches_only_inside_its_query)
{
    probe seen = {0};
    const cvy_query blue = open_probe(world, &seen);
    SYSTEM(world, .terms = CVY_TERMS(CVY_LOOKUP_WRITE_IN(Switch, blue)), .run = write_all, .context = &seen);
    expect_blue(world, &seen);
    assert_steps(world);
    for (size_t i = 0; i < 3; i++) {
        assert_value(world, seen.entities[i], Switch, i == 0);
        assert_int_equal(cvy_enabled(world, seen.entities[i], Switch), i != 0);
    }
}

static void add_target_number(cvy_batch *batch)
{
    Number *numbers = cvy_write(batch, Number);
    const Number *target = cvy_lookup(batch, *(const cvy_entity *)batch->context, Number);
    for (size_t i = 0; CHECK(target && !cvy_lookup(batch, batch->entities[0], Number)) && i < batch->count;
         i++) {
        numbers[i].value += target->value;
    }
}

WORLD_TEST(a_scoped_lookup_keeps_its_place_between_the_writers_that_it_can_meet)
{
    const cvy_entity last = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Red))[MANY - 1];
    cvy_entity target = SPAWN(world, CVY_VALUE(Number, {10}), CVY_ZERO(Blue));
    const cvy_query blue = QUERY(world, CVY_WITH(Blue));
    const cvy_terms *on_blue = CVY_TERMS(CVY_WRITE(Number), CVY_WITH(Blue));
    SYSTEM(world, .terms = on_blue, .each = increment_numbers);
    SYSTEM(world, .each = add_target_number, .context = &target,
           .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITHOUT(Blue), CVY_LOOKUP_IN(Number, blue)));
    SYSTEM(world, .terms = on_blue, .each = increment_numbers);
    assert_steps(world);
    assert_steps(world);
    assert_value(world, last, Number, MANY - 1 + 11 + 13);
}

static bool append_text(const char *text, size_t size, void *context)
{
    strncat(context, text, size);
    return true;
}

static bool schedule_says(cvy_world *world, const char *words)
{
    char text[8192] = "";
    assert_ok(cvy_view_schedule(world, &(cvy_output){.write = append_text, .context = text}));
    return strstr(text, words) != NULL;
}

SINGLE_TEST(a_system_is_serial_only_if_its_lookups_can_meet_what_it_writes)
{
    const cvy_query blue = QUERY(world, CVY_WITH(Blue));
    SYSTEM(world, .each = do_nothing,
           .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITHOUT(Blue), CVY_LOOKUP_IN(Number, blue)));
    assert_true(schedule_says(world, "look up Number (in a query)"));
    assert_false(schedule_says(world, "looks up what it also writes"));
    SYSTEM(world, .each = do_nothing,
           .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITH(Red), CVY_LOOKUP_IN(Number, blue)));
    assert_true(schedule_says(world, "looks up what it also writes: Number"));
    SYSTEM(world, .each = do_nothing, .terms = CVY_TERMS(CVY_LOOKUP_WRITE_IN(Mass, blue)));
    assert_true(schedule_says(world, "writes by lookup Mass"));
}

WORLD_TEST_AT(systems_and_jobs_overlap_a_lookup_that_they_cannot_meet, 2, 8)
{
    SPAWN_NUMBERED(world, 1);
    const cvy_query blue = QUERY(world, CVY_WITH(Blue));
    const cvy_terms *terms[] = {CVY_TERMS(CVY_WRITE(Number), CVY_WITHOUT(Blue)),
                                CVY_TERMS(CVY_LOOKUP_WRITE_IN(Number, blue))};
    rendezvous jobs = {0};
    rendezvous systems = {0};
    cvy_entity_job_desc job = {.each = meet_another, .context = &jobs};
    for (size_t i = 0; i < 2; i++) {
        SYSTEM(world, .terms = terms[i], .each = meet_another, .context = &systems);
    }
    assert_steps(world);
    for (size_t i = 0; i < 2; i++) {
        job.terms = terms[i];
        made(cvy_entity_job_start(world, &job));
    }
    assert_ok(cvy_world_sync(world));
    assert_true(systems.arrived == 2 && jobs.arrived == 2);
}

/* The second writer covers the first, unless the graph knows that a lookup's query tells them apart. */
SINGLE_TEST(a_scoped_lookup_waits_for_a_writer_that_a_later_one_does_not_cover)
{
    const cvy_query blue = QUERY(world, CVY_WITH(Blue));
    SYSTEM(world, .name = "everyone", .terms = CVY_TERMS(CVY_WRITE(Number)), .each = do_nothing);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_WITHOUT(Blue)), .each = do_nothing);
    SYSTEM(world, .name = "looker", .terms = CVY_TERMS(CVY_LOOKUP_IN(Number, blue)), .run = do_nothing);
    assert_true(schedule_says(world, "(in a query)\n      waits for everyone"));
}

#define assert_scope_refused(test, code, words, ...)                                                         \
    assert_refused(test,                                                                                     \
                   cvy_system_create((test)->world, &(cvy_system_desc){.name = "looker",                     \
                                                                       .run = do_nothing,                    \
                                                                       .terms = CVY_TERMS(__VA_ARGS__)}),    \
                   code, "looker", "Mass", words)

SINGLE_TEST(a_scope_is_one_living_query_with_no_filter)
{
    const cvy_query blue = QUERY(world, CVY_WITH(Blue));
    const cvy_query red = QUERY(world, CVY_WITH(Red));
    const cvy_query changed = QUERY(world, CVY_READ(Mass, CVY_CHANGED));
    const cvy_query lit = QUERY(world, CVY_WITH(Lit));
    assert_scope_refused(test, CVY_ERROR_ARGUMENT, "changed", CVY_LOOKUP_IN(Mass, changed));
    assert_scope_refused(test, CVY_ERROR_ARGUMENT, "enableable", CVY_LOOKUP_WRITE_IN(Mass, lit));
    assert_scope_refused(test, CVY_ERROR_ARGUMENT, "two queries", CVY_LOOKUP_IN(Mass, blue),
                         CVY_LOOKUP_IN(Mass, red));
    assert_scope_refused(test, CVY_ERROR_ARGUMENT, "without", CVY_LOOKUP(Mass),
                         CVY_LOOKUP_WRITE_IN(Mass, red));
    assert_scope_refused(test, CVY_ERROR_ARGUMENT, "without", CVY_LOOKUP_IN(Mass, red), CVY_LOOKUP(Mass));
    assert_ok(cvy_query_destroy(world, red));
    assert_scope_refused(test, CVY_ERROR_STALE, "destroyed", CVY_LOOKUP_IN(Mass, red));
    assert_scope_refused(test, CVY_ERROR_STALE, "null", CVY_LOOKUP_IN(Mass, 0));
}

SINGLE_TEST(a_system_holds_its_scope_and_keeps_it_through_a_reload)
{
    const cvy_query blue = QUERY(world, CVY_WITH(Blue));
    const cvy_query red = QUERY(world, CVY_WITH(Red));
    cvy_system_desc desc = {
        .name = "looker", .terms = CVY_TERMS(CVY_LOOKUP_IN(Mass, blue)), .run = do_nothing};
    const cvy_system system = made(cvy_system_create(world, &desc));
    assert_fails(test, cvy_query_destroy(world, blue), CVY_ERROR_BUSY, "looker");
    assert_ok(cvy_system_replace(world, system, &desc));
    desc.terms = CVY_TERMS(CVY_LOOKUP_IN(Mass, red));
    assert_fails(test, cvy_system_replace(world, system, &desc), CVY_ERROR_ARGUMENT, "other terms");
    desc.terms = CVY_TERMS(CVY_LOOKUP(Mass));
    assert_fails(test, cvy_system_replace(world, system, &desc), CVY_ERROR_ARGUMENT, "other terms");
    assert_ok(cvy_system_destroy(world, system));
    assert_ok(cvy_query_destroy(world, blue));
}

SINGLE_TEST(a_scoped_lookup_is_refused_or_right_when_memory_runs_out)
{
    for (size_t nth = 1, refusals = 1; refusals; nth++) {
        fixture *poor = fixture_open(1);
        probe seen = {0};
        const cvy_query blue = open_probe(poor->world, &seen);
        const cvy_system_desc desc = {
            .terms = CVY_TERMS(CVY_LOOKUP_IN(Switch, blue)), .run = look_up_all, .context = &seen};
        const cvy_system first = made(cvy_system_create(poor->world, &desc));
        assert_finds_blue(poor->world, &seen);
        add_tables(poor->world, &seen, 100);
        expect_blue(poor->world, &seen);
        counting_allocator_fail_nth(&poor->memory, nth);
        const cvy_system second = cvy_system_create(poor->world, &desc);
        if (cvy_world_step(poor->world, 1) || !second) {
            assert_error(poor, CVY_ERROR_MEMORY, "out of memory");
        }
        refusals = poor->memory.refusals;
        counting_allocator_fail_nth(&poor->memory, 0);
        assert_finds_blue(poor->world, &seen);
        assert_ok(cvy_system_destroy(poor->world, first));
        assert_ok(second ? cvy_system_destroy(poor->world, second) : CVY_OK);
        assert_ok(cvy_query_destroy(poor->world, blue));
        fixture_close(poor);
    }
}
