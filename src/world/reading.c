/* Lets many threads read a world that is at rest.
 *
 * Most reading calls write nothing, and take no lock. The rest use working memory, fill caches or run the
 * user's hooks and visitors, and take turns at one lock. Its holder may write only what no lockless reader
 * reads: so it registers no type, and leaves the finder open. */
#include "world/world.h"

/* No two live threads have a thread-local variable at one address. */
static const void *calling_thread(void)
{
    return (const void *)&cvy_running;
}

bool cvy_world_is_reader(const cvy_world *world)
{
    return atomic_load_explicit(&world->reader, memory_order_relaxed) == calling_thread();
}

cvy_reading cvy_reading_begin(cvy_world *world, unsigned bits)
{
    cvy_context *context = &world->store.context;
    cvy_reading reading = {.world = world};
    if (!cvy_world_is_reader(world)) {
        /* The slot comes first, since jobs that wait for the lock could hold all of them. */
        reading.slot = cvy_pool_enter(context->executor.pool);
        cvy_mutex_lock(&world->readers_lock);
        atomic_store_explicit(&world->reader, calling_thread(), memory_order_relaxed);
        context->executor.isolated = true;
    }
    reading.gate = cvy_gate_swap(context, cvy_gate_get(context) | CVY_GATE_READING | bits);
    return reading;
}

void cvy_reading_end(cvy_reading reading)
{
    cvy_world *world = reading.world;
    cvy_gate_swap(&world->store.context, reading.gate);
    if (reading.slot) {
        world->store.context.executor.isolated = false;
        atomic_store_explicit(&world->reader, NULL, memory_order_relaxed);
        cvy_mutex_unlock(&world->readers_lock);
        cvy_pool_leave(reading.slot);
    }
}

cvy_result cvy_reading_view(cvy_world *world, cvy_query query, cvy_view *view)
{
    /* While systems run, every query is up to date. Otherwise the first reader brings this one up to date. */
    const bool locks = !(cvy_gate_get(&world->store.context) & (CVY_GATE_DRIVING | CVY_GATE_STARTED)) &&
                       !cvy_running_in(&world->store.context) && !cvy_world_is_reader(world);
    if (locks) {
        cvy_mutex_lock(&world->readers_lock);
    }
    cvy_result result = cvy_catalog_view(&world->catalog, query, view);
    if (locks) {
        cvy_mutex_unlock(&world->readers_lock);
    }
    return result;
}
