/* The cases in which a parallel system records a command for each entity: Covey's sides, and the rows. A
 * round is a whole step, so it covers both recording and merging. */
#include "peers/peers.h"
#include "scene.h"

CVY_TAG(Spawner);

static scene *create_recorder(const bench_load *load, cvy_batch_fn record, const cvy_terms *terms)
{
    scene *self = scene_create(load);
    cvy_system_create(self->world, &(cvy_system_desc){.name = "record", .each = record, .terms = terms});
    return self;
}

static void record_adds(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        cvy_defer_add(batch->commands, batch->entities[i], Health);
}

static void *create_add(const bench_load *load)
{
    scene *self = create_recorder(load, record_adds, CVY_TERMS(CVY_WITH(Position)));
    self->marked = cvy_query_create(self->world, CVY_TERMS(CVY_WITH(Health)));
    scene_fill(self);
    return self;
}

static void undo_adds(void *state)
{
    scene *self = state;
    self->tally += cvy_query_count(self->world, self->marked);
    cvy_remove_all(self->world, self->marked, Health);
}

static uint64_t sum_adds(void *state)
{
    scene *self = state;
    const size_t count = cvy_query_count(self->world, self->marked);
    /* flecs leaves what it adds uninitialised, so there is nothing to compare the values with. */
    bench_require(scene_sum(self, CVY_TYPE(Health)) == count * bench_hash(&(Health){0}, sizeof(Health)),
                  "adding zeroed values");
    return scene_checksum(self) + count;
}

static void record_spawns(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        const vector position = first_position(batch->first + i), velocity = first_velocity(batch->first + i);
        cvy_defer_spawn(batch->commands, CVY_COPY(Position, &position), CVY_COPY(Velocity, &velocity));
    }
}

static void *create_spawn(const bench_load *load)
{
    scene *self = create_recorder(load, record_spawns, CVY_TERMS(CVY_WITH(Spawner)));
    cvy_spawn_many(self->world, load->entities, NULL, CVY_ZERO(Spawner));
    return self;
}

static void record_destroys(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        cvy_defer_destroy(batch->commands, batch->entities[i]);
}

static void *create_destroy(const bench_load *load)
{
    return create_recorder(load, record_destroys, CVY_TERMS(CVY_WITH(Position)));
}

const bench_side covey_defer_add = SCENE_SIDE(create_add, undo_adds, scene_step, sum_adds);
const bench_side covey_defer_spawn = SCENE_SIDE(create_spawn, scene_clear, scene_step, scene_checksum);
const bench_side covey_defer_destroy = SCENE_SIDE(create_destroy, scene_refill, scene_step, scene_checksum);

void bench_list_deferred(bench_suite *suite)
{
    bench_row row = {.name = "defer-add", .load = {.entities = 200000}, .ours = &covey_defer_add};
    row.best_count = true;
    row.note = "flecs runs on one thread and on as many as Covey, and its better time counts.";
    bench_add_at(suite, row, BENCH_MANY, FLECS(defer_add), 0.33);

    bench_row direct = {.name = row.name, .load = row.load, .ours = row.ours};
    direct.note = "EnTT has no commands, and adds directly on one thread.";
    bench_add_at(suite, direct, BENCH_MANY, ENTT(add), 0);

    row.name = "defer-destroy";
    row.ours = &covey_defer_destroy;
    bench_add_at(suite, row, BENCH_MANY, FLECS(defer_destroy), 0.5);

    row = (bench_row){.name = "defer-spawn", .load = row.load, .ours = &covey_defer_spawn};
    row.note = "flecs runs on one thread, as it cannot make entities on more.";
    bench_add_at(suite, row, BENCH_MANY, FLECS(defer_spawn), 0.25);
}
