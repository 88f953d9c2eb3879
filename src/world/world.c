/* Makes, steps and destroys worlds. */
#include "world/world.h"

#include "change/ids.h"
#include "schedule/reload.h"

#include <string.h>

static const char *world_desc_fault(const cvy_world_desc *desc, bool readable, cvy_result *code)
{
    if (readable && desc->name && cvy_name_fault(desc->name, code)) {
        return "its name is empty or longer than CVY_MAX_NAME bytes";
    }
    *code = CVY_ERROR_ARGUMENT;
    if (!readable) {
        return "its descriptor sets a field that this version of Covey lacks";
    }
    if (desc->pool && desc->workers) {
        return "it has both .pool and .workers";
    }
    if (desc->allocator && (!desc->allocator->allocate || !desc->allocator->release)) {
        return "its allocator lacks allocate or release";
    }
    if (desc->birth_shard >= CVY_MAX_ID_SHARDS) {
        return "its birth_shard is not below CVY_MAX_ID_SHARDS";
    }
    return NULL;
}

/* The world's own pool reports through the world, which then has its last error too. */
static void forward_pool_error(cvy_result code, const char *message, void *context)
{
    cvy_report(context, code, "%s", message);
}

static cvy_result build_world(cvy_world *world, const cvy_world_desc *desc)
{
    cvy_store *store = &world->store;
    world->catalog.store = store;
    world->schedule.store = store;
    world->schedule.context = &store->context;
    world->schedule.catalog = &world->catalog;
    world->schedule.queue = &world->queue;
    world->schedule.world = world;
    cvy_result result = cvy_queue_init(&world->queue, store, &world->catalog);
    result = result ? result : cvy_store_init(store);
    result = result ? result : cvy_world_add_kinds(world);
    result = result ? result : cvy_schedule_init(&world->schedule);
    if (result) {
        return result;
    }
    cvy_ids_set_shard(store, (uint32_t)desc->birth_shard);
    world->owns_pool = !desc->pool;
    store->context.executor.pool =
        desc->pool ? desc->pool
                   : cvy_pool_create(&(cvy_pool_desc){.workers = desc->workers,
                                                      .allocator = desc->allocator,
                                                      .on_error = forward_pool_error,
                                                      .error_context = &store->context.failures.reporter});
    return store->context.executor.pool ? CVY_OK : store->context.failures.reporter.code;
}

static void release_world(cvy_world *world)
{
    cvy_store *store = &world->store;
    if (store->context.watcher) {
        store->context.watcher->release(store->context.watcher);
    }
    cvy_schedule_release(&world->schedule);
    if (world->schedule.observer) {
        world->schedule.observer->release(world->schedule.observer);
    }
    cvy_gate_swap(&store->context, CVY_GATE_HOOK);
    cvy_queue_release(&world->queue);
    cvy_snapshots_release(&world->snapshots, store);
    if (world->owns_pool && store->context.executor.pool) {
        cvy_pool_destroy(store->context.executor.pool);
    }
    cvy_catalog_release(&world->catalog);
    cvy_states_release(store);
    cvy_reporter_release(&store->context.failures.reporter);
    cvy_mutex_destroy(&world->readers_lock);
    cvy_allocator allocator = store->context.allocator;
    CVY_DELETE(&allocator, cvy_world, world);
}

cvy_world *cvy_world_create_sized(const cvy_world_desc *given, size_t desc_size)
{
    cvy_world_desc desc;
    cvy_result code = CVY_OK;
    bool readable = cvy_descriptor_read(&desc, sizeof desc, given, desc_size);
    const char *fault = world_desc_fault(&desc, readable, &code);
    cvy_allocator allocator = desc.allocator ? *desc.allocator : (cvy_allocator){0};
    cvy_world *world = fault ? NULL : CVY_NEW(&allocator, cvy_world);
    if (!world) {
        cvy_reporter reporter;
        cvy_reporter_init(&reporter, desc.on_error, desc.error_context);
        cvy_report(&reporter, fault ? code : CVY_ERROR_MEMORY, "cannot make a world: %s",
                   fault ? fault : "out of memory");
        cvy_reporter_release(&reporter);
        return NULL;
    }
    const char *name = desc.name ? desc.name : "world";
    memcpy(world->name, name, strlen(name) + 1);
    world->store.context.allocator = allocator;
    world->readers_lock = (cvy_mutex)CVY_MUTEX_INITIALIZER;
    cvy_reporter_init(&world->store.context.failures.reporter, desc.on_error, desc.error_context);
    world->store.context.failures.reporter.name = desc.name ? world->name : NULL;
    if (build_world(world, &desc)) {
        release_world(world);
        return NULL;
    }
    return world;
}

void cvy_world_destroy(cvy_world *world)
{
    if (world && !cvy_world_enter(world, CVY_NEED_IDLE, __func__)) {
        release_world(world);
    }
}

const char *cvy_world_name(const cvy_world *world)
{
    return world ? world->name : NULL;
}

cvy_pool *cvy_world_pool(const cvy_world *world)
{
    return world ? world->store.context.executor.pool : NULL;
}

cvy_result cvy_world_step(cvy_world *world, float dt)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, __func__);
    return result ? result : cvy_schedule_step(&world->schedule, world->schedule.top, dt);
}

cvy_result cvy_world_start(cvy_world *world, float dt)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, __func__);
    return result ? result : cvy_schedule_start(&world->schedule, dt);
}

bool cvy_world_poll(cvy_world *world)
{
    return cvy_world_check_caller(world, CVY_NEED_IDLE, __func__) || cvy_schedule_poll(&world->schedule);
}

cvy_result cvy_world_wait(cvy_world *world)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, __func__);
    if (!result) {
        result = world->schedule.step.result;
        world->schedule.step.result = CVY_OK;
    }
    return result;
}

cvy_result cvy_world_sync(cvy_world *world)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_CHANGE, __func__);
    return result ? result : cvy_schedule_sync(&world->schedule);
}

size_t cvy_world_count(cvy_world *world)
{
    return cvy_world_enter(world, CVY_NEED_STRUCTURE, __func__) ? 0 : world->store.index.alive;
}

uint64_t cvy_world_frame(cvy_world *world)
{
    return cvy_world_enter(world, CVY_NEED_STRUCTURE, __func__) ? 0 : world->schedule.frame;
}

uint64_t cvy_world_skipped(cvy_world *world)
{
    return cvy_world_enter(world, CVY_NEED_VALUES, __func__) ? 0 : world->queue.skipped;
}

cvy_result cvy_world_error(cvy_world *world, const char **message)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, __func__);
    if (message) {
        *message = result ? cvy_result_text(result) : world->store.context.failures.reporter.message;
    }
    return result ? result : world->store.context.failures.reporter.code;
}

cvy_result cvy_world_fail(cvy_world *world, const char *message)
{
    /* This changes nothing but errors, so it needs no gate, and a type's hook may call it too. */
    if (!world) {
        return cvy_world_check_caller(NULL, CVY_NEED_STRUCTURE, __func__);
    }
    if (!cvy_running_in(&world->store.context)) {
        atomic_fetch_add_explicit(&world->store.context.failures.raised, 1, memory_order_relaxed);
    }
    return cvy_fail(&world->store.context, CVY_ERROR_CALLBACK, "%s",
                    message && *message ? message : "cvy_world_fail was called, with no message");
}

cvy_result cvy_world_set_chaos(cvy_world *world, uint64_t seed)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, __func__);
    if (!result) {
        world->store.context.executor.chaotic = seed != 0;
        atomic_store_explicit(&world->store.context.executor.chaos, cvy_mix(seed), memory_order_relaxed);
    }
    return result;
}

cvy_result cvy_claim_hooks_type(cvy_world *world, const cvy_type *type)
{
    cvy_component *component = NULL;
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, "cvy_claim_hooks");
    if (result) {
        return result;
    }
    cvy_reload_forget(&world->store);
    return cvy_component_register(&world->store.types, type, CVY_USE_CLAIM, &component);
}

cvy_result cvy_world_trim(cvy_world *world)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_IDLE, __func__);
    if (!result) {
        cvy_schedule_trim(&world->schedule);
        cvy_queue_trim(&world->queue);
        cvy_catalog_trim(&world->catalog);
        cvy_snapshots_trim(&world->snapshots, &world->store);
        cvy_states_trim(&world->store);
        cvy_snapshots_free_unused_tables(&world->snapshots, &world->store);
    }
    return result;
}

cvy_commands *cvy_commands_create(cvy_world *world)
{
    if (!world) {
        cvy_world_check_caller(NULL, CVY_NEED_STRUCTURE, __func__);
        return NULL;
    }
    return cvy_queue_make_buffer(&world->queue);
}

cvy_result cvy_commands_submit(cvy_world *world, cvy_commands *commands)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, __func__);
    return result ? result : cvy_queue_submit(&world->queue, commands);
}
