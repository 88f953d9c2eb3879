/* The cases in which the host changes entities directly: Covey's sides, and the rows. */
#include "peers/peers.h"
#include "scene.h"

CVY_TAG(Marked);

static void spawn_each(void *state)
{
    scene *self = state;
    for (size_t i = 0; i < self->load.entities; i++) {
        const vector position = first_position(i), velocity = first_velocity(i);
        self->entities[i] =
            cvy_spawn(self->world, CVY_COPY(Position, &position), CVY_COPY(Velocity, &velocity));
    }
}

static void spawn_bulk(void *state)
{
    scene *self = state;
    const vector position = first_position(1), velocity = first_velocity(1);
    cvy_spawn_many(self->world, self->load.entities, self->entities, CVY_COPY(Position, &position),
                   CVY_COPY(Velocity, &velocity));
}

static void destroy_each(void *state)
{
    scene *self = state;
    for (size_t i = 0; i < self->load.entities; i++)
        cvy_destroy(self->world, self->entities[i]);
}

static scene *create_filled(const bench_load *load)
{
    scene *self = scene_create_with_handles(load);
    scene_fill(self);
    return self;
}

static void *create_add_remove(const bench_load *load)
{
    scene *self = create_filled(load);
    self->marked = cvy_query_create(self->world, CVY_TERMS(CVY_WITH(Health)));
    return self;
}

static void add_remove_each(void *state)
{
    scene *self = state;
    for (size_t i = 0; i < self->load.entities; i++)
        cvy_add(self->world, self->entities[i], Health);
    self->tally += cvy_query_count(self->world, self->marked);
    for (size_t i = 0; i < self->load.entities; i++)
        cvy_remove(self->world, self->entities[i], Health);
    self->tally += cvy_query_count(self->world, self->marked);
}

static void *create_tag_all(const bench_load *load)
{
    scene *self = create_filled(load);
    self->marked = cvy_query_create(self->world, CVY_TERMS(CVY_WITH(Marked)));
    return self;
}

static void tag_all(void *state)
{
    scene *self = state;
    cvy_add_all(self->world, self->movers, Marked);
    self->tally += cvy_query_count(self->world, self->marked);
    cvy_remove_all(self->world, self->marked, Marked);
    self->tally += cvy_query_count(self->world, self->marked);
}

const bench_side covey_spawn = SCENE_SIDE(scene_create_with_handles, scene_clear, spawn_each, scene_checksum);
static const bench_side covey_spawn_bulk =
    SCENE_SIDE(scene_create_with_handles, scene_clear, spawn_bulk, scene_checksum);
static const bench_side covey_destroy =
    SCENE_SIDE(scene_create_with_handles, scene_refill, destroy_each, scene_checksum);
static const bench_side covey_add_remove =
    SCENE_SIDE(create_add_remove, NULL, add_remove_each, scene_checksum);
static const bench_side covey_tag_all = SCENE_SIDE(create_tag_all, NULL, tag_all, scene_checksum);

static void list_change(bench_suite *suite, const char *name, const bench_side *ours,
                        const bench_side *theirs, double target)
{
    bench_add_at(suite, (bench_row){.name = name, .load = {.entities = 1000000}, .ours = ours}, 1, theirs,
                 target);
}

void bench_list_changes(bench_suite *suite)
{
    list_change(suite, "spawn", &covey_spawn, ENTT(spawn), 0.7);
    list_change(suite, "spawn-bulk", &covey_spawn_bulk, ENTT(spawn_bulk), 0.2);
    list_change(suite, "destroy", &covey_destroy, ENTT(destroy), 0.5);
    list_change(suite, "add-remove", &covey_add_remove, FLECS(add_remove), 0.5);
    list_change(suite, "add-remove", &covey_add_remove, ENTT(add_remove), 0);
    list_change(suite, "tag-all", &covey_tag_all, ENTT(tag_all), 0.5);
}
