/* The cases that count bytes and allocations: Covey's sides, and the rows. */
#include "peers/peers.h"
#include "scene.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    LIFETIME = 100 /* in frames: a hundredth of the entities is replaced in each */
};

static void *create_empty(const bench_load *load)
{
    return scene_create(load);
}

static void fill_archetypes(void *state)
{
    scene *self = state;
    scene_fill_archetypes(self, self->load.entities);
}

static const bench_side covey_archetypes = SCENE_SIDE(create_empty, NULL, fill_archetypes, scene_checksum);

typedef struct churn {
    cvy_world *world;
    cvy_entity eldest; /* the last of the first entities to be replaced */
    size_t entities;
    atomic_size_t calls; /* a mere count: relaxed, and read after the step */
} churn;

static void *count_allocate(size_t size, size_t alignment, void *context)
{
    atomic_fetch_add_explicit(&((churn *)context)->calls, 1, memory_order_relaxed);
    return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

static void count_release(void *memory, size_t size, size_t alignment, void *context)
{
    (void)size;
    (void)alignment;
    atomic_fetch_add_explicit(&((churn *)context)->calls, 1, memory_order_relaxed);
    free(memory);
}

static void age(cvy_batch *batch)
{
    Health *health = cvy_write(batch, Health);
    for (size_t i = 0; i < batch->count; i++) {
        if (--health[i].points > 0)
            continue;
        cvy_defer_destroy(batch->commands, batch->entities[i]);
        cvy_defer_spawn(batch->commands, CVY_ZERO(Position), CVY_VALUE(Health, {LIFETIME}));
    }
}

static void step_churn(void *state)
{
    churn *self = state;
    atomic_store_explicit(&self->calls, 0, memory_order_relaxed);
    cvy_world_step(self->world, BENCH_DT);
}

static void *create_churn(const bench_load *load)
{
    churn *self = bench_array(1, sizeof *self);
    const cvy_allocator counting = {count_allocate, count_release, self};
    self->entities = load->entities;
    self->world = cvy_world_create(
        &(cvy_world_desc){.workers = load->workers, .allocator = &counting, .on_error = bench_end_on_error});
    for (size_t i = 0; i < load->entities; i++)
        self->eldest =
            cvy_spawn(self->world, CVY_ZERO(Position), CVY_VALUE(Health, {(int)(i % LIFETIME) + 1}));
    cvy_system_create(self->world, &(cvy_system_desc){.each = age, .terms = CVY_TERMS(CVY_WRITE(Health))});
    for (int frame = 0; frame < LIFETIME; frame++)
        step_churn(self);
    return self;
}

static double count_calls(void *state)
{
    return (double)atomic_load_explicit(&((churn *)state)->calls, memory_order_relaxed);
}

/* With no other side to agree with, this checks that entities were in fact replaced. */
static uint64_t check_churn(void *state)
{
    churn *self = state;
    bench_require(!cvy_alive(self->world, self->eldest) && cvy_world_count(self->world) == self->entities,
                  "replacing entities");
    return self->entities;
}

static void destroy_churn(void *state)
{
    cvy_world_destroy(((churn *)state)->world);
    bench_release(state);
}

static const bench_side covey_churn = {.name = "Covey",
                                       .create = create_churn,
                                       .run = step_churn,
                                       .checksum = check_churn,
                                       .destroy = destroy_churn,
                                       .figure = count_calls};

void bench_list_memory(bench_suite *suite)
{
    bench_row row = {.name = "memory", .load = {.entities = 1000000}, .ours = &covey_spawn};
    row.unit = BENCH_BYTES_EACH;
    row.absolute = true;
    row.note = "at 1M, entities with 24 bytes of data in one archetype; at 10k, an archetype for each.";
    bench_add_at(suite, row, 1, ENTT(spawn), 48);

    row.load.entities = 10000;
    row.ours = &covey_archetypes;
    bench_add_at(suite, row, 1, FLECS(archetypes), 1500);

    row = (bench_row){.name = "allocations", .load = {.entities = 100000}, .ours = &covey_churn};
    row.unit = BENCH_CALLS;
    row.absolute = true;
    bench_add_at(suite, row, 1, NULL, 0);
    bench_add_at(suite, row, BENCH_MANY, NULL, 0);
}
