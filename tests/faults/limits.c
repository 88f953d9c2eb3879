/* Both sides of every CVY_MAX_: the limit works, and one more is refused by name. */
#include "support/scene.h"

/* "1", "2", and so on; valid for ever. */
static const char *numeral(size_t number)
{
    static char numerals[CVY_MAX_TYPES + 1][8];
    snprintf(numerals[number], sizeof numerals[number], "%u", (unsigned)number % 100000);
    return numerals[number];
}

static cvy_world *world_for(fixture *test, const char *name, int workers)
{
    return cvy_world_create(&(cvy_world_desc){
        .name = name, .workers = workers, .on_error = error_log_record, .error_context = &test->errors});
}

SINGLE_TEST(names_reach_their_limit)
{
    char too_long[CVY_MAX_NAME + 2] = "";
    memset(too_long, 'n', CVY_MAX_NAME + 1);
    const char *longest = too_long + 1;
    const cvy_entity entity = SPAWN(world);

    cvy_world *named = world_for(test, longest, 1);
    assert_string_equal(cvy_world_name(named), longest);
    cvy_world_destroy(named);
    assert_refused(test, world_for(test, too_long, 1), CVY_ERROR_LIMIT, "CVY_MAX_NAME");

    assert_ok(cvy_add_type(world, entity, &(cvy_type){.name = longest}));
    assert_fails(test, cvy_add_type(world, entity, &(cvy_type){.name = too_long}), CVY_ERROR_LIMIT,
                 "CVY_MAX_NAME");

    cvy_field field = {too_long, CVY_U8, 0, 1, 0};
    const cvy_type type = {.name = "Byte", .size = 1, .alignment = 1, .fields = &(cvy_fields){&field, 1}};
    assert_fails(test, cvy_add_type(world, entity, &type), CVY_ERROR_LIMIT, "CVY_MAX_NAME");
    field.name = longest;
    assert_ok(cvy_add_type(world, entity, &type));

    const cvy_system system = SYSTEM(world, .name = longest, .run = do_nothing);
    assert_int_equal(cvy_system_find(world, longest), system);
    assert_ok(cvy_system_destroy(world, system));
    GROUP(world, .name = longest);
    assert_refused(test, cvy_system_create(world, &(cvy_system_desc){.name = too_long, .run = do_nothing}),
                   CVY_ERROR_LIMIT, "CVY_MAX_NAME");
    assert_refused(test, cvy_group_create(world, &(cvy_group_desc){.name = too_long}), CVY_ERROR_LIMIT,
                   "CVY_MAX_NAME");
}

SINGLE_TEST(workers_reach_their_limit)
{
    skip_if(sizeof(void *) < 8, "the workers' stacks do not fit in a 32-bit address space");
    cvy_world *crowded = world_for(test, NULL, CVY_MAX_WORKERS);
    assert_non_null(crowded);
    assert_int_equal(cvy_pool_workers(cvy_world_pool(crowded)), CVY_MAX_WORKERS);
    const cvy_entity last = SPAWN_NUMBERED(crowded, MANY)[MANY - 1];
    SYSTEM(crowded, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = increment_numbers, .grain = 1);
    assert_steps(crowded);
    assert_value(crowded, last, Number, MANY);
    cvy_world_destroy(crowded);
    assert_refused(test, world_for(test, NULL, CVY_MAX_WORKERS + 1), CVY_ERROR_LIMIT, "1024");
}

SINGLE_TEST(types_reach_their_limit)
{
    enum {
        BUILT_IN = 4
    };
    for (size_t i = 0; i < CVY_MAX_TYPES - BUILT_IN; i++) {
        const cvy_type type = {.name = numeral(i)};
        assert_int_equal(MATCHES(world, {&type, CVY_ACCESS_WITH, 0, 0}), 0);
    }
    const cvy_entity entity = SPAWN(world);
    assert_ok(cvy_add_type(world, entity, &(cvy_type){.name = numeral(CVY_MAX_TYPES - BUILT_IN - 1)}));
    assert_fails(test, cvy_add(world, entity, Red), CVY_ERROR_LIMIT, "Red", "CVY_MAX_TYPES");
}

SINGLE_TEST(fields_reach_their_limit)
{
    static cvy_field items[CVY_MAX_FIELDS + 1];
    for (uint32_t i = 0; i < COUNT_OF(items); i++) {
        items[i] = (cvy_field){numeral(i), CVY_U8, i, 1, 0};
    }
    cvy_fields fields = {items, COUNT_OF(items)};
    const cvy_type type = {.name = "Wide", .size = COUNT_OF(items), .alignment = 1, .fields = &fields};
    const cvy_entity entity = SPAWN(world);
    assert_fails(test, cvy_add_type(world, entity, &type), CVY_ERROR_LIMIT, "Wide", "CVY_MAX_FIELDS");
    fields.count--;
    assert_ok(cvy_add_type(world, entity, &type));
}

SINGLE_TEST(size_and_alignment_reach_their_limits)
{
    const cvy_entity entity = SPAWN(world);
    cvy_type type = {.name = "Huge", .size = CVY_MAX_COMPONENT_SIZE + 1, .alignment = 1};
    assert_fails(test, cvy_add_type(world, entity, &type), CVY_ERROR_LIMIT, "Huge", "CVY_MAX_COMPONENT_SIZE");
    type.size = CVY_MAX_COMPONENT_SIZE;
    type.alignment = 2 * CVY_MAX_ALIGNMENT;
    assert_fails(test, cvy_add_type(world, entity, &type), CVY_ERROR_LIMIT, "Huge", "CVY_MAX_ALIGNMENT");
    type.alignment = CVY_MAX_ALIGNMENT;
    assert_ok(cvy_add_type(world, entity, &type));
    const char *bytes = cvy_get_type(world, entity, &type);
    assert_int_equal((uintptr_t)bytes % CVY_MAX_ALIGNMENT, 0);
    assert_int_equal(bytes[0] | bytes[CVY_MAX_COMPONENT_SIZE - 1], 0);
}

/* These two take gigabytes, so reaching the limit is shown by getting as far as asking for them. */
SINGLE_TEST(entities_and_buffer_items_are_allowed_up_to_their_limits)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Path));
    const int item = 1;
    assert_ok(cvy_append(world, entity, Path, &item, 1));
    counting_allocator_fail_from(&test->memory, 1);
    assert_fails(test, cvy_spawn_many(world, CVY_MAX_ENTITIES - 1, NULL, CVY_ZERO(Path)), CVY_ERROR_MEMORY);
    assert_fails(test, cvy_spawn_many(world, CVY_MAX_ENTITIES, NULL, CVY_ZERO(Path)), CVY_ERROR_LIMIT,
                 "CVY_MAX_ENTITIES");
    assert_fails(test, cvy_append(world, entity, Path, &item, CVY_MAX_BUFFER_ITEMS - 1), CVY_ERROR_MEMORY);
    assert_fails(test, cvy_append(world, entity, Path, &item, CVY_MAX_BUFFER_ITEMS), CVY_ERROR_LIMIT,
                 "CVY_MAX_BUFFER_ITEMS");
}

SINGLE_TEST(terms_reach_their_limit)
{
    static cvy_type types[CVY_MAX_TERMS + 1];
    static cvy_term items[CVY_MAX_TERMS + 1];
    static cvy_value values[CVY_MAX_TERMS + 1];
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        types[i] = (cvy_type){.name = numeral(i), .size = 1, .alignment = 1};
        items[i] = (cvy_term){&types[i], CVY_ACCESS_WRITE, 0, 0};
        values[i].type = &types[i];
    }
    made(cvy_spawn_values(world, values, CVY_MAX_TERMS));
    made(cvy_spawn_values(world, values, CVY_MAX_TERMS - 1));

    atomic_size_t rows = 0;
    cvy_terms terms = {items, CVY_MAX_TERMS};
    const cvy_system_desc system = {.terms = &terms, .each = count_rows, .context = &rows};
    made(cvy_system_create(world, &system));
    assert_steps(world);
    assert_int_equal(rows, 1);
    assert_int_equal(count_matches(world, &terms), 1);
    terms.count++;
    assert_refused(test, cvy_query_create(world, &terms), CVY_ERROR_LIMIT, "CVY_MAX_TERMS");
    assert_refused(test, cvy_system_create(world, &system), CVY_ERROR_LIMIT, "CVY_MAX_TERMS");
}

SINGLE_TEST(systems_reach_their_limit)
{
    enum {
        ROOT_GROUPS = 3
    };
    atomic_size_t calls = 0;
    const cvy_system_desc system = {
        .terms = CVY_TERMS(CVY_WRITE(Number)), .each = count_calls, .context = &calls};
    SPAWN(world, CVY_ZERO(Number));
    for (size_t i = ROOT_GROUPS; i < CVY_MAX_SYSTEMS; i++) {
        made(cvy_system_create(world, &system));
    }
    assert_refused(test, cvy_system_create(world, &system), CVY_ERROR_LIMIT, "CVY_MAX_SYSTEMS");
    assert_steps(world);
    assert_int_equal(calls, CVY_MAX_SYSTEMS - ROOT_GROUPS);
}

SINGLE_TEST(group_depth_reaches_its_limit)
{
    cvy_group group = CVY_SIMULATION;
    for (int depth = 1; depth < CVY_MAX_GROUP_DEPTH; depth++) {
        group = GROUP(world, .group = group);
    }
    assert_refused(test, cvy_group_create(world, &(cvy_group_desc){.group = group}), CVY_ERROR_LIMIT,
                   "CVY_MAX_GROUP_DEPTH");
    atomic_size_t calls = 0;
    SYSTEM(world, .group = group, .run = count_calls, .context = &calls);
    assert_steps(world);
    assert_int_equal(calls, 1);
}

static void nest_for_ever(cvy_batch *batch)
{
    cvy_defer_spawn(batch->commands, CVY_ZERO(Red));
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = nest_for_ever, .count = 1});
}

WORLD_TEST(nesting_reaches_its_limit)
{
    SYSTEM(world, .name = "nest", .run = nest_for_ever);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_LIMIT, "nest", "CVY_MAX_NESTING");
    assert_int_equal(cvy_world_count(world), 1 + CVY_MAX_NESTING);
}

#if SIZE_MAX == UINT32_MAX
typedef struct Mebibyte {
    char bytes[1 << 20];
} Mebibyte;
CVY_COMPONENT(Mebibyte);
CVY_BUFFER(Mebibytes, Mebibyte, 1);

/* Each of these sizes would wrap around to almost nothing. */
SINGLE_TEST(more_than_the_address_space_is_out_of_memory)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Mebibytes));
    const uint64_t before = cvy_world_hash(world);
    for (int round = 0; round < 2; round++) {
        assert_fails(test, cvy_spawn_many(world, 4097, NULL, CVY_ZERO(Mebibyte)), CVY_ERROR_MEMORY);
        assert_ok(cvy_world_validate(world));
        assert_true(round || cvy_world_hash(world) == before);
        SPAWN(world, CVY_ZERO(Mebibyte));
    }
    static Mebibyte item;
    assert_fails(test, cvy_append(world, entity, Mebibytes, &item, 4097), CVY_ERROR_MEMORY);
    assert_fails(test, cvy_world_send_type(world, CVY_TYPE(Mebibyte), &item, 4097), CVY_ERROR_MEMORY);
    cvy_commands *commands = cvy_commands_create(world);
    assert_fails(test, cvy_defer_append(commands, entity, Mebibytes, &item, 4097), CVY_ERROR_MEMORY);
    assert_fails(test, cvy_defer_spawn_many(commands, (size_t)1 << 29, NULL), CVY_ERROR_MEMORY);
    assert_fails(test, cvy_defer_spawn_many(commands, ((size_t)1 << 28) - 32, NULL), CVY_ERROR_MEMORY);
    cvy_commands_destroy(commands);
}
#endif
