/* The table of public calls, and the world that they are tried on. */
#include "faults/calls.h"

#include "support/ledger.h"

enum {
    CROWD = 1500,
    MATCHED = CROWD + 1, /* by the stage's query */
    /* The limit on events is UINT32_MAX, which a 32-bit size_t cannot pass. */
    TAKES_EVENT_COUNT = SIZE_MAX > UINT32_MAX ? TAKES_COUNT : 0
};

/* Transient, so that a world can be saved with it. */
typedef Owner Lease;
CVY_COMPONENT(Lease, .kind = CVY_TRANSIENT, .copy = ledger_copy, .destroy = ledger_destroy,
              .context = &ledger);

static const int items[CROWD] = {1, 2, 3};
static Heat bound;

static void visit_nothing(cvy_world *world, cvy_entity entity, void *context)
{
    (void)world, (void)entity, (void)context;
}

/* A small part of a sound count, or all of one that is past the limit. */
static size_t few(const arguments *given, size_t divisor)
{
    return given->count > CVY_MAX_ENTITIES ? given->count : given->count / divisor;
}

static const cvy_entity *crowd(const arguments *given)
{
    static _Thread_local cvy_entity list[CROWD];
    for (size_t i = 0; i < CROWD; i++) {
        list[i] = given->entity;
    }
    return list;
}

static bool discard(const char *text, size_t size, void *context)
{
    (void)text, (void)size, (void)context;
    return true;
}

#define DEFINE_VISITOR(item)                                                                                 \
    static void see_##item(const cvy_##item##_info *info, void *context)                                     \
    {                                                                                                        \
        (void)info, (void)context;                                                                           \
    }
DEFINE_VISITOR(system)
DEFINE_VISITOR(conflict)
DEFINE_VISITOR(table)
DEFINE_VISITOR(component)

#define NOWHERE                                                                                              \
    &(cvy_output)                                                                                            \
    {                                                                                                        \
        .write = discard                                                                                     \
    }
#define WORLD given->world
#define COMMANDS given->commands
#define VALUES (const cvy_value[]){{.type = given->absent}, CVY_VALUE(Path, CVY_ITEMS((int *)items, 20))}, 2
#define JOB                                                                                                  \
    &(cvy_entity_job_desc)                                                                                   \
    {                                                                                                        \
        .query = given->query, .each = do_nothing                                                            \
    }

/* clang-format off */
#define CALLS(X) \
    X(world_step, BETWEEN_STEPS | RUNS, !cvy_world_step(WORLD, 1)) \
    X(world_start, BETWEEN_STEPS | RUNS, !cvy_world_start(WORLD, 1) && !cvy_world_wait(WORLD)) \
    X(world_wait, BETWEEN_STEPS, !cvy_world_wait(WORLD)) \
    X(world_sync, CHANGES | RUNS, !cvy_world_sync(WORLD)) \
    X(world_count, 0, cvy_world_count(WORLD)) \
    X(world_frame, 0, cvy_world_frame(WORLD)) \
    X(world_skipped, FOR_HOST, cvy_world_skipped(WORLD)) \
    X(world_error, FOR_HOST, !cvy_world_error(WORLD, NULL)) \
    X(world_set_chaos, BETWEEN_STEPS, !cvy_world_set_chaos(WORLD, 1)) \
    X(claim, BETWEEN_STEPS | TAKES_TYPE, !cvy_claim_hooks_type(WORLD, given->absent)) \
    X(world_trim, BETWEEN_STEPS, !cvy_world_trim(WORLD)) \
    X(spawn, CHANGES | TAKES_TYPE, cvy_spawn_values(WORLD, VALUES)) \
    X(spawn_many, CHANGES | TAKES_TYPE | TAKES_COUNT, !cvy_spawn_many_values(WORLD, few(given, 50), NULL, VALUES)) \
    X(spawn_crowd, CHANGES | TAKES_COUNT, !cvy_spawn_many(WORLD, given->count, NULL, CVY_ZERO(Number), CVY_ZERO(Red))) \
    X(spawn_child, CHANGES | TAKES_ENTITY, cvy_spawn_child(WORLD, given->entity, CVY_ZERO(Mass)) != 0) \
    X(instantiate_child, CHANGES | TAKES_ENTITY, cvy_instantiate_child(WORLD, given->entity, given->prefab) != 0) \
    X(instantiate, CHANGES | TAKES_ENTITY | TAKES_COUNT, !cvy_instantiate(WORLD, given->prefab, few(given, 100), NULL)) \
    X(destroy, CHANGES | TAKES_ENTITY, !cvy_destroy(WORLD, given->parent)) \
    X(destroy_many, CHANGES | TAKES_ENTITY | TAKES_COUNT, !cvy_destroy_many(WORLD, crowd(given), given->count)) \
    X(alive, ASKS, cvy_alive(WORLD, given->entity)) \
    X(has, ASKS | TAKES_TYPE, cvy_has_type(WORLD, given->entity, given->held)) \
    X(get, FOR_HOST | ASKS | TAKES_TYPE, cvy_get_type(WORLD, given->entity, given->held)) \
    X(modify, FOR_HOST | ASKS | TAKES_TYPE, cvy_modify_type(WORLD, given->entity, given->held)) \
    X(overwrite, FOR_HOST | TAKES_ENTITY | TAKES_TYPE, !cvy_set_type(WORLD, given->entity, given->held, items)) \
    X(set, CHANGES | TAKES_ENTITY | TAKES_TYPE, !cvy_set_type(WORLD, given->entity, given->absent, items)) \
    X(add, CHANGES | TAKES_ENTITY | TAKES_TYPE, !cvy_add_type(WORLD, given->entity, given->absent)) \
    X(add_to_tree, CHANGES | TAKES_ENTITY, !cvy_add(WORLD, given->parent, cvy_disabled)) \
    X(remove, CHANGES | TAKES_ENTITY | TAKES_TYPE, !cvy_remove_type(WORLD, given->entity, given->held)) \
    X(append, FOR_HOST | TAKES_ENTITY | TAKES_TYPE | TAKES_COUNT, !cvy_append_type(WORLD, given->entity, given->buffer, items, given->count)) \
    X(enable, FOR_HOST | TAKES_ENTITY | TAKES_TYPE, !cvy_enable_type(WORLD, given->entity, given->enableable, false)) \
    X(enabled, FOR_HOST | ASKS | TAKES_TYPE, cvy_enabled_type(WORLD, given->entity, given->enableable)) \
    X(set_parent, CHANGES | TAKES_ENTITY, !cvy_set_parent(WORLD, given->parent, given->prefab)) \
    X(push, CHANGES | TAKES_ENTITY | TAKES_TYPE, !cvy_edit_type(WORLD, given->entity, given->absent, NULL, CVY_PUSH_SET, items)) \
    X(get_links, ASKS, cvy_get_links(WORLD, given->entity).parent) \
    X(query_create, FOR_HOST | TAKES_TYPE, cvy_query_create(WORLD, CVY_TERMS({given->absent, CVY_ACCESS_WITHOUT, 0, 0}))) \
    X(query_release, FOR_HOST | TAKES_QUERY, !cvy_query_destroy(WORLD, given->spare_query)) \
    X(query_count, TAKES_QUERY, cvy_query_count(WORLD, given->query)) \
    X(query_chunks, TAKES_QUERY, cvy_query_chunks(WORLD, given->query)) \
    X(query_entities, TAKES_QUERY, cvy_query_entities(WORLD, given->query, &(cvy_entity){0}, 1)) \
    X(query_each, FOR_HOST | TAKES_QUERY, !cvy_query_each(WORLD, given->query, do_nothing, NULL)) \
    X(query_visit, FOR_HOST | TAKES_QUERY, !cvy_query_visit(WORLD, given->query, visit_nothing, NULL)) \
    X(query_visit_shuffled, FOR_HOST | TAKES_QUERY, !cvy_query_visit_shuffled(WORLD, given->query, 1, visit_nothing, NULL)) \
    X(copy_out, FOR_HOST | TAKES_QUERY | TAKES_TYPE, !cvy_copy_out_type(WORLD, given->query, given->held, (int[MATCHED]){0}, MATCHED)) \
    X(copy_in, FOR_HOST | TAKES_QUERY | TAKES_TYPE, !cvy_copy_in_type(WORLD, given->query, given->held, (int[MATCHED]){0}, MATCHED)) \
    X(borrow, FOR_HOST | TAKES_QUERY | TAKES_TYPE, cvy_borrow_type(WORLD, given->query, given->held, false, &(cvy_column_span){0}, 1)) \
    X(borrow_write, FOR_HOST | TAKES_QUERY | TAKES_TYPE, cvy_borrow_type(WORLD, given->query, given->held, true, &(cvy_column_span){0}, 1)) \
    X(type_find, FOR_HOST, cvy_type_find(WORLD, "Number")) \
    X(world_types, FOR_HOST, cvy_world_types(WORLD, (const cvy_type *[1]){0}, 1)) \
    X(add_all, CHANGES | TAKES_QUERY | TAKES_TYPE, !cvy_add_all_type(WORLD, given->query, given->absent)) \
    X(set_all, CHANGES | TAKES_QUERY | TAKES_TYPE, !cvy_set_all_type(WORLD, given->query, given->absent, items)) \
    X(remove_all, CHANGES | TAKES_QUERY | TAKES_TYPE, !cvy_remove_all_type(WORLD, given->query, given->held)) \
    X(enable_all, FOR_HOST | TAKES_QUERY | TAKES_TYPE, !cvy_enable_all_type(WORLD, given->query, given->enableable, false)) \
    X(destroy_all, CHANGES | TAKES_QUERY, !cvy_destroy_all(WORLD, given->query)) \
    X(system_create, BETWEEN_STEPS | TAKES_QUERY, cvy_system_create(WORLD, &(cvy_system_desc){ \
        .name = "new", .terms = CVY_TERMS(CVY_LOOKUP(Heat), CVY_SEND(Aim)), .run = do_nothing, \
        .queries = CVY_QUERIES(given->query), .after = CVY_NAMES("idle"), .state_size = 8})) \
    X(group_create, BETWEEN_STEPS, cvy_group_create(WORLD, &(cvy_group_desc){.name = "new", .before = CVY_NAMES("idle")})) \
    X(system_find, FOR_HOST, cvy_system_find(WORLD, "idle")) \
    X(system_enable, BETWEEN_STEPS | TAKES_SYSTEM, !cvy_system_enable(WORLD, given->system, false)) \
    X(system_destroy, BETWEEN_STEPS | TAKES_SYSTEM, !cvy_system_destroy(WORLD, given->system)) \
    X(system_replace, BETWEEN_STEPS | TAKES_SYSTEM, !cvy_system_replace(WORLD, given->system, &(cvy_system_desc){.each = do_nothing})) \
    X(system_state, FOR_HOST | TAKES_SYSTEM, cvy_system_state(WORLD, given->system)) \
    X(group_step, BETWEEN_STEPS | RUNS | TAKES_SYSTEM, !cvy_group_step(WORLD, given->group, 1)) \
    X(group_run, BETWEEN_STEPS | RUNS | TAKES_SYSTEM, !cvy_group_run(WORLD, given->group, 2, 0)) \
    X(group_fraction, TAKES_SYSTEM, cvy_group_fraction(WORLD, given->group) > 0) \
    X(entity_job_start, FOR_HOST | RUNS, cvy_entity_job_start(WORLD, JOB) && !cvy_world_sync(WORLD)) \
    X(entity_job_run, FOR_HOST | RUNS, !cvy_entity_job_run(WORLD, JOB)) \
    X(set_resource, FOR_HOST | TAKES_TYPE, !cvy_set_resource_type(WORLD, given->absent, items)) \
    X(bind_resource, FOR_HOST | TAKES_TYPE, !cvy_bind_resource_type(WORLD, given->absent, &bound)) \
    X(remove_resource, FOR_HOST | TAKES_TYPE, !cvy_remove_resource_type(WORLD, given->held)) \
    X(get_resource, FOR_HOST | TAKES_TYPE, cvy_get_resource_type(WORLD, given->held)) \
    X(modify_resource, FOR_HOST | TAKES_TYPE, cvy_modify_resource_type(WORLD, given->held)) \
    X(world_send, FOR_HOST | TAKES_TYPE | TAKES_EVENT_COUNT, !cvy_world_send_type(WORLD, given->absent, items, given->count)) \
    X(world_receive, FOR_HOST | TAKES_TYPE, cvy_world_receive_type(WORLD, given->held, &(size_t){0})) \
    X(world_collected, FOR_HOST | TAKES_TYPE, cvy_world_collected_type(WORLD, given->absent)) \
    X(blob_acquire, FOR_HOST | TAKES_COUNT, cvy_blob_acquire(WORLD, items, given->count)) \
    X(blob_release, FOR_HOST, !cvy_blob_release(WORLD, given->blob)) \
    X(blob_get, 0, cvy_blob_get(WORLD, given->blob, NULL)) \
    X(world_hash, FOR_HOST, cvy_world_hash(WORLD)) \
    X(component_hash, FOR_HOST | TAKES_TYPE, cvy_component_hash_type(WORLD, given->held)) \
    X(world_validate, FOR_HOST, !cvy_world_validate(WORLD)) \
    X(snapshot_create, FOR_HOST, cvy_snapshot_create(WORLD)) \
    X(snapshot_destroy, FOR_HOST, !cvy_snapshot_destroy(WORLD, given->snapshot)) \
    X(snapshot_take, BETWEEN_STEPS, !cvy_snapshot_take(WORLD, given->snapshot)) \
    X(snapshot_restore, BETWEEN_STEPS, !cvy_snapshot_restore(WORLD, given->snapshot)) \
    X(world_save_memory, BETWEEN_STEPS, cvy_world_save_memory(WORLD, NULL, 0)) \
    X(set_name, CHANGES | TAKES_ENTITY, !cvy_set_name(WORLD, given->parent, "a name too long to be kept inline")) \
    X(get_name, FOR_HOST | ASKS, cvy_get_name(WORLD, given->entity)) \
    X(inspect_systems, OUTSIDE_STEPS, !cvy_inspect_systems(WORLD, see_system, NULL)) \
    X(inspect_conflicts, OUTSIDE_STEPS, !cvy_inspect_conflicts(WORLD, see_conflict, NULL)) \
    X(inspect_tables, OUTSIDE_STEPS, !cvy_inspect_tables(WORLD, see_table, NULL)) \
    X(inspect_components, OUTSIDE_STEPS | TAKES_ENTITY, !cvy_inspect_components(WORLD, given->entity, see_component, NULL)) \
    X(profile_start, BETWEEN_STEPS, !cvy_profile_start(WORLD, NULL)) \
    X(profile_stop, BETWEEN_STEPS, !cvy_profile_stop(WORLD)) \
    X(view_schedule, OUTSIDE_STEPS, !cvy_view_schedule(WORLD, NOWHERE)) \
    X(view_dot, OUTSIDE_STEPS, !cvy_view_dot(WORLD, NOWHERE)) \
    X(view_entity, OUTSIDE_STEPS | TAKES_ENTITY, !cvy_view_entity(WORLD, given->entity, NOWHERE)) \
    X(view_trace, OUTSIDE_STEPS, !cvy_view_trace(WORLD, NOWHERE)) \
    X(view_report, OUTSIDE_STEPS, !cvy_view_report(WORLD, NOWHERE)) \
    X(commands_create, 0, cvy_commands_create(WORLD)) \
    X(commands_submit, FOR_HOST, !cvy_commands_submit(WORLD, COMMANDS)) \
    X(defer_spawn, RECORDS | TAKES_TYPE, cvy_defer_spawn_values(COMMANDS, VALUES)) \
    X(defer_spawn_many, RECORDS | TAKES_TYPE | TAKES_COUNT, !cvy_defer_spawn_many_values(COMMANDS, few(given, 50), NULL, VALUES)) \
    X(defer_spawn_child, RECORDS, cvy_defer_spawn_child(COMMANDS, given->entity, CVY_ZERO(Mass)) != 0) \
    X(defer_instantiate_child, RECORDS, cvy_defer_instantiate_child(COMMANDS, given->entity, given->prefab) != 0) \
    X(defer_instantiate, RECORDS | TAKES_COUNT, !cvy_defer_instantiate(COMMANDS, given->prefab, few(given, 100), NULL)) \
    X(defer_set, RECORDS | TAKES_TYPE, !cvy_defer_set_type(COMMANDS, given->entity, given->absent, items)) \
    X(defer_add, RECORDS | TAKES_TYPE, !cvy_defer_add_type(COMMANDS, given->entity, given->absent)) \
    X(defer_remove, RECORDS | TAKES_TYPE, !cvy_defer_remove_type(COMMANDS, given->entity, given->held)) \
    X(defer_append, RECORDS | TAKES_TYPE | TAKES_COUNT, !cvy_defer_append_type(COMMANDS, given->entity, given->buffer, items, given->count)) \
    X(defer_enable, RECORDS | TAKES_TYPE, !cvy_defer_enable_type(COMMANDS, given->entity, given->enableable, false)) \
    X(defer_push, RECORDS | TAKES_TYPE, !cvy_defer_edit_type(COMMANDS, given->entity, given->absent, NULL, CVY_PUSH_SET, items)) \
    X(defer_set_parent, RECORDS, !cvy_defer_set_parent(COMMANDS, given->parent, given->prefab)) \
    X(defer_add_all, RECORDS | TAKES_QUERY | TAKES_TYPE, !cvy_defer_add_all_type(COMMANDS, given->query, given->absent)) \
    X(defer_set_all, RECORDS | TAKES_QUERY | TAKES_TYPE, !cvy_defer_set_all_type(COMMANDS, given->query, given->absent, items)) \
    X(defer_remove_all, RECORDS | TAKES_QUERY | TAKES_TYPE, !cvy_defer_remove_all_type(COMMANDS, given->query, given->held)) \
    X(defer_enable_all, RECORDS | TAKES_QUERY | TAKES_TYPE, !cvy_defer_enable_all_type(COMMANDS, given->query, given->enableable, false)) \
    X(defer_set_resource, RECORDS | TAKES_TYPE, !cvy_defer_set_resource_type(COMMANDS, given->absent, items)) \
    X(defer_remove_resource, RECORDS | TAKES_TYPE, !cvy_defer_remove_resource_type(COMMANDS, given->held)) \
    X(defer_bind_resource, RECORDS | TAKES_TYPE, !cvy_defer_bind_resource_type(COMMANDS, given->absent, &bound)) \
    X(defer_destroy, RECORDS, !cvy_defer_destroy(COMMANDS, given->parent)) \
    X(defer_destroy_many, RECORDS | TAKES_COUNT, !cvy_defer_destroy_many(COMMANDS, crowd(given), given->count)) \
    X(defer_destroy_all, RECORDS | TAKES_QUERY, !cvy_defer_destroy_all(COMMANDS, given->query))

#define DEFINE_CALL(name, traits, ...) static bool try_##name(const arguments *given) { return __VA_ARGS__; }
#define LIST_CALL(name, traits, ...) {#name, traits, try_##name},
CALLS(DEFINE_CALL)
const public_call public_calls[] = {CALLS(LIST_CALL) {0}};
/* clang-format on */

static cvy_entity spawn_member(cvy_world *world, int id)
{
    return SPAWN(world, CVY_VALUE(Number, {id}), CVY_VALUE(Lease, {id}), CVY_ZERO(Switch), CVY_ZERO(Handle),
                 CVY_VALUE(Path, CVY_ITEMS((int *)items, 9)));
}

fixture *stage_open(int workers, arguments *good)
{
    ledger_open();
    fixture *test = fixture_open(workers);
    cvy_world *world = test->world;
    *good = (arguments){.world = world,
                        .commands = cvy_commands_create(world),
                        .held = CVY_TYPE(Number),
                        .absent = CVY_TYPE(Heat),
                        .buffer = CVY_TYPE(Path),
                        .enableable = CVY_TYPE(Switch),
                        .snapshot = cvy_snapshot_create(world),
                        .count = CROWD};
    good->query = QUERY(world, CVY_READ(Number));
    good->spare_query = QUERY(world, CVY_WITH(Red));
    good->group = GROUP(world, .fixed_dt = 0.75f);
    good->system = SYSTEM(world, .name = "idle", .terms = CVY_TERMS(CVY_WRITE(Number)),
                          .each = increment_numbers, .state_size = 8);

    good->prefab = spawn_member(world, 1);
    assert_ok(cvy_add(world, good->prefab, cvy_prefab));
    assert_ok(cvy_set_parent(world, spawn_member(world, 2), good->prefab));
    /* From here on the world and its snapshot drift apart. */
    assert_ok(cvy_snapshot_take(world, good->snapshot));
    assert_ok(cvy_remove(world, good->prefab, Switch));

    good->parent = spawn_member(world, 3);
    good->entity = spawn_member(world, 4);
    assert_ok(cvy_set_name(world, good->entity, "child"));
    assert_ok(cvy_set_parent(world, good->entity, good->parent));
    const cvy_entity gone = SPAWN_NUMBERED(world, CROWD, CVY_TYPE(Red))[7];
    assert_ok(cvy_destroy(world, gone));
    assert_ok(cvy_defer_destroy(good->commands, gone));
    assert_ok(cvy_commands_submit(world, good->commands));
    assert_steps(world);
    assert_ok(cvy_set_resource(world, Number, {5}));
    assert_ok(cvy_world_send(world, Number, {6}));
    good->blob = made(cvy_blob_acquire(world, "blob", 4));
    return test;
}

void stage_close(fixture *test)
{
    fixture_close(test);
    assert_int_equal(ledger.destroys, 4 + ledger.copies);
}
