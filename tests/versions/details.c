/* Nested structs, enums and defaults in a living world. */
#include "versions/patches.h"

#include <stdlib.h>

typedef struct Gun {
    cvy_entity target;
    float range;
    int32_t mode;
} Gun;
CVY_COMPONENT(Gun,
              .fields = CVY_FIELDS(CVY_RELATION(Gun, target, CVY_THEN_CLEAR), CVY_FIELD(Gun, range, CVY_F32),
                                   CVY_FIELD(Gun, mode, CVY_I32)),
              .details = CVY_DETAILS(CVY_ENUM(mode, {"single", 0}, {"burst", 1})),
              .defaults = CVY_DEFAULTS(Gun, {.range = 30, .mode = 1}));

/* It has nothing but nested structs, and no defaults but theirs. */
typedef struct Tank {
    Gun main, sides[2];
} Tank;
CVY_COMPONENT(Tank, .details = CVY_DETAILS(CVY_NESTED(Tank, main, Gun), CVY_NESTED(Tank, sides, Gun)));

typedef Amount Life, Poison;
CVY_COMPONENT(Life, .kind = CVY_ENABLEABLE, .defaults = CVY_DEFAULTS(Life, {100}));
CVY_COMPONENT(Poison, .kind = CVY_SPARSE, .defaults = CVY_DEFAULTS(Poison, {5}));
CVY_BUFFER(Fleet, Tank, 1, .details = CVY_DETAILS(CVY_NESTED(Tank, sides, Gun)));

static void assert_has_defaults(cvy_world *world, cvy_entity entity)
{
    const Tank *tank = cvy_get(world, entity, Tank);
    assert_true(tank->main.range == 30 && tank->sides[1].mode == 1 && !tank->sides[0].target);
    assert_true(cvy_get(world, entity, Life)->value == 100 && cvy_enabled(world, entity, Life));
    assert_int_equal(cvy_get(world, entity, Poison)->value, 5);
    assert_int_equal(cvy_get(world, entity, Fleet)->count, 0);
}

#define DEFAULT_VALUES CVY_DEFAULT(Tank), CVY_DEFAULT(Life), CVY_DEFAULT(Poison), CVY_DEFAULT(Fleet)
static const cvy_type *const with_defaults[] = {CVY_TYPE(Tank), CVY_TYPE(Life), CVY_TYPE(Poison),
                                                CVY_TYPE(Fleet)};

SINGLE_TEST(adding_gives_the_default_and_leaves_a_value_that_is_there)
{
    for (int i = 0; i < 40; i++) { /* so that the later ones take the quick path */
        const cvy_entity entity = cvy_spawn(world);
        for (size_t k = 0; k < COUNT_OF(with_defaults); k++) {
            assert_ok(cvy_add_type(world, entity, with_defaults[k]));
        }
        assert_has_defaults(world, entity);
        assert_has_defaults(world, cvy_spawn(world, DEFAULT_VALUES));
        assert_ok(cvy_set(world, entity, Life, {1}));
        assert_ok(cvy_add(world, entity, Life));
        assert_int_equal(cvy_get(world, entity, Life)->value, 1);
    }
}

SINGLE_TEST(zero_stays_zero)
{
    for (int i = 0; i < 40; i++) {
        const cvy_entity entity = cvy_spawn(world, CVY_ZERO(Life));
        assert_ok(cvy_set_from(world, entity, Tank, NULL));
        assert_ok(cvy_set_from(world, entity, Poison, NULL));
        assert_true(!cvy_get(world, entity, Life)->value && !cvy_get(world, entity, Poison)->value);
        assert_true(cvy_get(world, entity, Tank)->main.range == 0);
    }
}

enum {
    CROWD = 20000
};
static cvy_entity crowd[CROWD];

WORLD_TEST(adding_to_a_whole_query_gives_the_default)
{
    assert_ok(cvy_spawn_many(world, CROWD, crowd, CVY_ZERO(Armour)));
    const cvy_query all = cvy_query_create(world, NULL);
    for (size_t k = 0; k < COUNT_OF(with_defaults); k++) {
        assert_ok(cvy_add_all_type(world, all, with_defaults[k]));
    }
    for (size_t i = 0; i < CROWD; i += 97) {
        assert_has_defaults(world, crowd[i]);
    }
}

static void renew(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_remove(batch->commands, batch->entities[i], Life);
        cvy_defer_add(batch->commands, batch->entities[i], Life);
        cvy_defer_add(batch->commands, batch->entities[i], Tank);
    }
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_add(batch->commands, batch->entities[i], Poison);
        cvy_defer_add(batch->commands, batch->entities[i], Fleet);
    }
    cvy_defer_spawn(batch->commands, DEFAULT_VALUES);
}

static void check_defaults(cvy_world *world, cvy_entity entity, void *count)
{
    ++*(size_t *)count;
    assert_has_defaults(world, entity);
}

WORLD_TEST(commands_give_the_default)
{
    size_t count = 0;
    assert_ok(cvy_spawn_many(world, CROWD, NULL, CVY_VALUE(Life, {1})));
    assert_true(
        cvy_system_create(world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_WITH(Life)), .each = renew}));
    assert_ok(cvy_world_step(world, 1));
    assert_ok(cvy_query_visit(world, cvy_query_create(world, NULL), check_defaults, &count));
    assert_true(count > CROWD);
}

SINGLE_TEST(the_worlds_descriptor_is_flat)
{
    assert_ok(cvy_claim_hooks(world, Tank));
    const cvy_type *flat = cvy_type_find(world, "Tank");
    assert_int_equal(flat->fields->count, 9);
    assert_string_equal(flat->fields->items[0].name, "main.target");
    assert_string_equal(flat->fields->items[7].name, "sides[1].range");
    assert_int_equal(flat->fields->items[7].offset, offsetof(Tank, sides[1].range));
    assert_int_equal(flat->details->count, 3);
    assert_string_equal(flat->details->items[2].member, "sides[1].mode");
    assert_string_equal(flat->details->items[2].constants->items[1].name, "burst");
    assert_true(((const Tank *)flat->defaults)->sides[0].range == 30);
}

SINGLE_TEST(entities_in_nested_structs_are_resolved_indexed_and_cleared)
{
    cvy_commands *commands = cvy_commands_create(world);
    const cvy_entity tank = cvy_spawn(world), pending = cvy_defer_spawn(commands, CVY_ZERO(Stunned));
    const Tank aimed = {.sides[1].target = pending};
    assert_ok(cvy_defer_set_from(commands, tank, Tank, &aimed));
    assert_ok(cvy_defer_set_field(commands, tank, Tank, sides[0].target, pending));
    assert_ok(cvy_defer_append(commands, tank, Fleet, &aimed, 1));
    assert_ok(cvy_commands_submit(world, commands));
    assert_ok(cvy_world_sync(world));
    const cvy_entity target = cvy_get(world, tank, Tank)->sides[1].target;
    assert_true(cvy_has(world, target, Stunned) && cvy_get(world, tank, Tank)->sides[0].target == target);
    assert_int_equal(cvy_get(world, tank, Fleet)->local[0].sides[1].target, target);
    assert_int_equal(cvy_holders(cvy_get_index(world, Tank, sides[1].target), target).count, 1);
    assert_ok(cvy_destroy(world, target));
    assert_int_equal(cvy_get(world, tank, Tank)->sides[1].target, 0);
    assert_fails(test, cvy_set_from(world, tank, Tank, &aimed), CVY_ERROR_STALE, "Tank", "pending");
    cvy_commands_destroy(commands);
}

SINGLE_TEST(a_diff_names_the_nested_field)
{
    fixture *other = fixture_open(1);
    cvy_spawn(world, CVY_DEFAULT(Tank));
    cvy_modify(other->world, cvy_spawn(other->world, CVY_DEFAULT(Tank)), Tank)->sides[1].range = 31;
    cvy_difference difference;
    assert_true(cvy_world_diff(world, other->world, &difference));
    assert_string_equal(difference.field, "sides[1].range");
    fixture_close(other);
}

SINGLE_TEST(a_program_without_the_type_saves_its_enums_again_unchanged)
{
    fixture *source = fixture_open(1);
    const cvy_entity tank = cvy_spawn(source->world, CVY_DEFAULT(Tank));
    saved file = save(source->world);
    assert_ok(cvy_world_load_memory(world, file.bytes, file.size, NULL));
    assert_saves(world, file);
    assert_ok(cvy_set(world, tank, Tank, {.main.mode = 0}));
    assert_has_defaults(world, cvy_spawn(world, DEFAULT_VALUES));
    free(file.bytes);
    fixture_close(source);
}

SINGLE_TEST(a_type_that_cannot_be_registered_for_want_of_memory_leaves_nothing)
{
    size_t nth = 0;
    for (cvy_result result = CVY_ERROR_MEMORY; result; nth++) {
        counting_allocator_fail_from(&test->memory, nth + 1);
        result = cvy_claim_hooks(world, Tank);
        counting_allocator_fail_from(&test->memory, 0);
        ERROR_LOG_EXPECT(&test->errors, result != 0, result != 0, CVY_ERROR_MEMORY, "Tank", NULL);
        assert_int_equal(cvy_type_find(world, "Tank") == NULL, result != 0);
    }
    assert_true(nth > 10);
}

static void forget(void *value, void *context)
{
    (void)value;
    (void)context;
}

SINGLE_TEST(faulty_details_are_refused_by_name)
{
    static cvy_type endless;
    const cvy_detail itself = {"self", &endless, .count = 1};
    endless = *VERSION_OF("Bad", Amount, .details = &(cvy_details){&itself, 1});
    const cvy_fields *gun = CVY_TYPE(Gun)->fields;
    const struct {
        const cvy_type *type;
        cvy_result code;
        const char *word;
    } cases[] = {
        {&endless, CVY_ERROR_LIMIT, "CVY_MAX_STRUCT_DEPTH"},
        {VERSION_OF("Bad", Gun[2000], .details = CVY_DETAILS({"all", CVY_TYPE(Gun), .count = 2000})),
         CVY_ERROR_LIMIT, "CVY_MAX_FIELDS"},
        {VERSION_OF("Bad", Gun, .details = CVY_DETAILS(CVY_NESTED(Tank, sides, Gun))), CVY_ERROR_ARGUMENT,
         "past its end"},
        {VERSION_OF("Bad", Tank, .fields = gun, .details = CVY_DETAILS(CVY_NESTED(Tank, main, Gun))),
         CVY_ERROR_ARGUMENT, "overlaps"},
        {VERSION_OF("Bad", Tank, .details = CVY_DETAILS(CVY_NESTED(Tank, main, Raw))), CVY_ERROR_ARGUMENT,
         "no `fields`"},
        {VERSION_OF("Bad", Tank, .details = CVY_DETAILS(CVY_NESTED(Tank, main, Note))), CVY_ERROR_ARGUMENT,
         "hooks"},
        {VERSION_OF("Bad", Gun, .fields = gun, .details = CVY_DETAILS(CVY_ENUM(range, {"far", 1}))),
         CVY_ERROR_ARGUMENT, "not an integer"},
        {VERSION_OF("Bad", Gun, .fields = gun, .details = CVY_DETAILS(CVY_ENUM(mode, {"a", 1}, {"a", 2}))),
         CVY_ERROR_ARGUMENT, "one name"},
        {VERSION_OF("Bad", Gun, .fields = gun, .details = CVY_DETAILS(CVY_ENUM(mode, {"a", INT64_MAX}))),
         CVY_ERROR_ARGUMENT, "does not fit"},
        {VERSION_OF("Bad", Gun, .fields = gun, .details = CVY_DETAILS(CVY_FORMERLY(reach, "range"))),
         CVY_ERROR_ARGUMENT, "former name"},
        {VERSION_OF("Bad", Gun, .details = CVY_DETAILS({.member = "mode"})), CVY_ERROR_ARGUMENT, "detail"},
        {VERSION_OF("Bad", Gun, .former_names = CVY_FORMER_NAMES("")), CVY_ERROR_ARGUMENT, "former names"},
        {VERSION_OF("Bad", Gun, .destroy = forget, .defaults = CVY_DEFAULTS(Gun, {0})), CVY_ERROR_ARGUMENT,
         "defaults"},
        {VERSION_OF("Bad", Tank, .details = CVY_TYPE(Tank)->details,
                    .defaults = CVY_DEFAULTS(Tank, {.sides[1].target = 3})),
         CVY_ERROR_ARGUMENT, "names an entity"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const cvy_result result = cvy_claim_hooks_type(world, cases[i].type);
        assert_error(test, cases[i].code, "Bad", cases[i].word);
        assert_int_equal(result, cases[i].code);
    }
}

SINGLE_TEST(descriptors_that_disagree_on_a_default_or_an_enum_are_refused)
{
    const cvy_fields *gun = CVY_TYPE(Gun)->fields;
    assert_ok(cvy_claim_hooks(world, Gun));
    assert_fails(test,
                 cvy_claim_hooks_type(
                     world, VERSION_OF("Gun", Gun, .fields = gun, .defaults = CVY_DEFAULTS(Gun, {0}))),
                 CVY_ERROR_TYPE, "Gun", "default");
    assert_fails(
        test,
        cvy_claim_hooks_type(world, VERSION_OF("Gun", Gun, .fields = gun,
                                               .details = CVY_DETAILS(CVY_ENUM(mode, {"burst", 0})))),
        CVY_ERROR_TYPE, "Gun", "constants");
}
