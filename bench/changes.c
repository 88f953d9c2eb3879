/* The cases in which the host changes or reads entities directly, and their cousin `lookup`: Covey's sides,
 * and the rows. */
#include "peers/peers.h"
#include "scene.h"

typedef cvy_entity Target;
CVY_COMPONENT(Target);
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

static scene *shuffle_handles(scene *self)
{
    uint32_t *order = bench_shuffle(self->load.entities);
    cvy_entity *shuffled = bench_array(self->load.entities, sizeof *shuffled);
    for (size_t i = 0; i < self->load.entities; i++)
        shuffled[i] = self->entities[order[i]];
    bench_release(order);
    bench_release(self->entities);
    self->entities = shuffled;
    return self;
}

static void *create_shuffled(const bench_load *load)
{
    return shuffle_handles(create_filled(load));
}

static void get_each(void *state)
{
    scene *self = state;
    cvy_world *world = self->world;
    const cvy_entity *entities = self->entities;
    uint64_t seen = 0;
    for (size_t i = 0; i < self->load.entities; i++)
        seen += glance(cvy_get(world, entities[i], Position));
    self->tally += seen;
}

/* Adds to the tally unguarded, which holds only at one worker. */
static void look_up_targets(cvy_batch *batch)
{
    const Target *targets = cvy_read(batch, Target);
    uint64_t seen = 0;
    for (size_t i = 0; i < batch->count; i++)
        seen += glance(cvy_lookup(batch, targets[i], Position));
    ((scene *)batch->context)->tally += seen;
}

/* The timed loops add up what they find, which any permutation would pass. These tie each find to its asker.
 */

static uint64_t sum_gets(void *state)
{
    scene *self = state;
    uint64_t sum = scene_checksum(self);
    for (size_t i = 0; i < self->load.entities; i++)
        sum += hash_find(first_position(i), cvy_get(self->world, self->entities[i], Position));
    return sum;
}

static void hash_targets(cvy_batch *batch)
{
    const Target *targets = cvy_read(batch, Target);
    const Position *own = cvy_read(batch, Position);
    for (size_t i = 0; i < batch->count; i++)
        *(uint64_t *)batch->context += hash_find(own[i], cvy_lookup(batch, targets[i], Position));
}

static uint64_t sum_lookups(void *state)
{
    uint64_t sum = scene_checksum(state);
    cvy_entity_job_run(
        scene_world(state),
        &(cvy_entity_job_desc){.each = hash_targets,
                               .terms = CVY_TERMS(CVY_READ(Target), CVY_READ(Position), CVY_LOOKUP(Position)),
                               .context = &sum});
    return sum;
}

static scene *add_targets(scene *self)
{
    const bench_load *load = &self->load;
    /* A second set of entities would pass the million that EnTT's default handle can name. */
    cvy_entity *owners = bench_array(load->entities, sizeof *owners);
    cvy_query_entities(self->world, self->movers, owners, load->entities);
    for (size_t i = 0; i < load->entities; i++)
        cvy_set_from(self->world, owners[i], Target, &self->entities[i]);
    bench_release(owners);
    cvy_system_create(self->world,
                      &(cvy_system_desc){.each = look_up_targets,
                                         .terms = CVY_TERMS(CVY_READ(Target), CVY_LOOKUP(Position)),
                                         .context = self});
    return self;
}

static void *create_lookup(const bench_load *load)
{
    return add_targets(create_shuffled(load));
}

static void *create_churned(const bench_load *load)
{
    scene *self = create_shuffled(load);
    destroy_each(self);
    scene_fill(self);
    return shuffle_handles(self);
}

static void *create_lookup_churned(const bench_load *load)
{
    return add_targets(create_churned(load));
}

const bench_side covey_spawn = SCENE_SIDE(scene_create_with_handles, scene_clear, spawn_each, scene_checksum);
static const bench_side covey_spawn_bulk =
    SCENE_SIDE(scene_create_with_handles, scene_clear, spawn_bulk, scene_checksum);
static const bench_side covey_destroy =
    SCENE_SIDE(scene_create_with_handles, scene_refill, destroy_each, scene_checksum);
static const bench_side covey_add_remove =
    SCENE_SIDE(create_add_remove, NULL, add_remove_each, scene_checksum);
static const bench_side covey_tag_all = SCENE_SIDE(create_tag_all, NULL, tag_all, scene_checksum);
static const bench_side covey_get = SCENE_SIDE(create_shuffled, NULL, get_each, sum_gets);
static const bench_side covey_get_churned = SCENE_SIDE(create_churned, NULL, get_each, sum_gets);
static const bench_side covey_lookup = SCENE_SIDE(create_lookup, NULL, scene_step, sum_lookups);
static const bench_side covey_lookup_churned =
    SCENE_SIDE(create_lookup_churned, NULL, scene_step, sum_lookups);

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
    list_change(suite, "tag-all", &covey_tag_all, ENTT(tag_all), 0.5);
    list_change(suite, "get", &covey_get, ENTT(get), 1.0);
    list_change(suite, "lookup", &covey_lookup, ENTT(lookup), 1.0);

    bench_row row = {.name = "get-churned", .load = {.entities = 1000000}, .ours = &covey_get_churned};
    row.note = "`get` after every entity was destroyed in shuffled order and spawned again.";
    bench_add_at(suite, row, 1, ENTT(get_churned), 1.0);
    row = (bench_row){.name = "lookup-churned",
                      .load = row.load,
                      .ours = &covey_lookup_churned,
                      .note = "`lookup` likewise."};
    bench_add_at(suite, row, 1, ENTT(lookup_churned), 1.0);
}
