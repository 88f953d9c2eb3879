/* A program built against smaller descriptors runs on this library, and one built against larger ones does
 * until it sets what the library lacks. */
#include "support/scene.h"

typedef struct old_world_desc {
    const char *name;
    int workers;
} old_world_desc;

typedef struct old_system_desc {
    const char *name;
    const cvy_terms *terms;
    cvy_batch_fn each, run;
} old_system_desc;

typedef struct old_group_desc {
    const char *name;
} old_group_desc;

typedef struct old_entity_job_desc {
    const char *name;
    const cvy_terms *terms;
    cvy_query query;
    cvy_batch_fn each;
} old_entity_job_desc;

typedef struct old_for_desc {
    cvy_batch_fn each;
    cvy_query query;
    size_t count;
} old_for_desc;

/* The descriptor and its size, followed by bytes that would be wild as any later field. */
#define OLD(type, ...) before_garbage(&(type){__VA_ARGS__}, sizeof(type)), sizeof(type)

static const void *before_garbage(const void *desc, size_t size)
{
    static _Thread_local uint64_t room[64];
    memset(room, 0xa5, sizeof room);
    return memcpy(room, desc, size);
}

static void spawn_red(cvy_batch *batch)
{
    CHECK(!batch->context && !cvy_defer_spawn_many(batch->commands, batch->count, NULL, CVY_ZERO(Red)));
}

static void spawn_in_parallel(cvy_batch *batch)
{
    CHECK(!cvy_parallel_for_sized(batch, OLD(old_for_desc, .each = spawn_red, .count = 10)));
}

SINGLE_TEST(a_program_with_older_descriptors_runs)
{
    cvy_world *old = cvy_world_create_sized(OLD(old_world_desc, "old", 3));
    assert_string_equal(cvy_world_name(old), "old");
    assert_int_equal(cvy_pool_workers(cvy_world_pool(old)), 3);
    const cvy_entity entity = SPAWN(old, CVY_ZERO(Number));
    const cvy_terms *terms = CVY_TERMS(CVY_WRITE(Number));
    const cvy_system system =
        made(cvy_system_create_sized(old, OLD(old_system_desc, "count", terms, do_nothing, NULL)));
    assert_ok(cvy_system_replace_sized(old, system, OLD(old_system_desc, .each = increment_numbers)));
    made(cvy_system_create_sized(old, OLD(old_system_desc, .run = spawn_in_parallel)));
    made(cvy_group_create_sized(old, OLD(old_group_desc, "group")));
    assert_ok(
        cvy_entity_job_run_sized(old, OLD(old_entity_job_desc, .terms = terms, .each = increment_numbers)));
    made(
        cvy_entity_job_start_sized(old, OLD(old_entity_job_desc, .terms = terms, .each = increment_numbers)));
    assert_steps(old);
    assert_value(old, entity, Number, 3);
    assert_int_equal(MATCHES(old, CVY_WITH(Red)), 10);
    cvy_world_destroy(old);
}

SINGLE_TEST(a_newer_descriptor_is_refused_only_if_it_sets_a_new_field)
{
    struct {
        cvy_system_desc known;
        uint64_t added;
    } system = {.known.run = do_nothing};
    made(cvy_system_create_sized(world, &system.known, sizeof system));
    system.added = 1;
    assert_refused(test, cvy_system_create_sized(world, &system.known, sizeof system), CVY_ERROR_ARGUMENT,
                   "version");

    struct {
        cvy_type known;
        uint64_t added;
    } type = {.known = {.descriptor_size = sizeof type, .name = "Newer"}, .added = 1};
    const cvy_entity entity = SPAWN(world);
    assert_fails(test, cvy_add_type(world, entity, &type.known), CVY_ERROR_ARGUMENT, "version");
    type.added = 0;
    assert_ok(cvy_add_type(world, entity, &type.known));
}

SINGLE_TEST(a_descriptor_that_sets_a_reserved_flag_is_refused)
{
    const cvy_system known = SYSTEM(world, .run = do_nothing);
    const cvy_system_desc system = {.run = do_nothing, .reserved = {true}};
    assert_refused(test, cvy_system_create(world, &system), CVY_ERROR_ARGUMENT, "version");
    assert_fails(test, cvy_system_replace(world, known, &system), CVY_ERROR_ARGUMENT, "version");
    const cvy_entity_job_desc job = {.each = do_nothing, .reserved = {[6] = true}};
    assert_refused(test, cvy_entity_job_start(world, &job), CVY_ERROR_ARGUMENT, "version");
    assert_fails(test, cvy_entity_job_run(world, &job), CVY_ERROR_ARGUMENT, "version");
    assert_fails(test, cvy_profile_start(world, &(cvy_profile_desc){.reserved = {true}}), CVY_ERROR_ARGUMENT,
                 "version");
}
