/* Changes the count and the plan while the flock flies. The host asks by spawning a trigger entity; a system
 * consumes it and answers with another. */
#include "systems.h"

typedef struct Request {
    cvy_query boids;
    uint64_t wanted;
} Request;

#define REQUEST_COMPONENT(T)                                                                                 \
    typedef Request T;                                                                                       \
    CVY_COMPONENT(T, .fields = CVY_FIELDS(CVY_FIELD(T, boids, CVY_U64), CVY_FIELD(T, wanted, CVY_U64)))
REQUEST_COMPONENT(CountRequest);
REQUEST_COMPONENT(PlanRequest);

/* On the prefab, and on its instances until they have a position. */
CVY_TAG(Unplaced);

/* Destroys the batch's triggers. Returns the latest request of the frame, or null if another batch has it. */
static const Request *consume(cvy_batch *batch, const Request *requests)
{
    cvy_defer_destroy_many(batch->commands, batch->entities, batch->count);
    return batch->first + batch->count == batch->total ? &requests[batch->count - 1] : NULL;
}

static void answer(cvy_batch *batch, const Flock *flock)
{
    cvy_defer_spawn(batch->commands, CVY_VALUE(Outcome, {flock->count, flock->plan}));
}

/* The prefab changes too, so that later boids are born with the plan. */
static void defer_everywhere(cvy_batch *batch, cvy_query boids, cvy_entity prefab, const cvy_type *type,
                             bool add)
{
    (add ? cvy_defer_add_all_type : cvy_defer_remove_all_type)(batch->commands, boids, type);
    (add ? cvy_defer_add_type : cvy_defer_remove_type)(batch->commands, prefab, type);
}

static void change_plan(cvy_batch *batch)
{
    const Request *request = consume(batch, cvy_read(batch, PlanRequest));
    if (!request) {
        return;
    }
    Flock *flock = cvy_write_resource(batch, Flock);
    Plan plan = (Plan)(request->wanted < PLAN_COUNT ? request->wanted : flock->plan);
    defer_everywhere(batch, request->boids, flock->prefab, plan_tag((Plan)flock->plan), false);
    defer_everywhere(batch, request->boids, flock->prefab, plan_tag(plan), true);
    defer_everywhere(batch, request->boids, flock->prefab, CVY_TYPE(Neighbours), plan_has_buffer(plan));
    flock->plan = plan;
    answer(batch, flock);
}

static void change_count(cvy_batch *batch)
{
    const Request *request = consume(batch, cvy_read(batch, CountRequest));
    if (!request) {
        return;
    }
    Flock *flock = cvy_write_resource(batch, Flock);
    size_t wanted = (size_t)request->wanted;
    size_t count = cvy_query_count(batch->world, request->boids);
    if (wanted > count) {
        cvy_defer_instantiate(batch->commands, flock->prefab, wanted - count, NULL);
    } else if (wanted < count) {
        cvy_entity *all = cvy_scratch(batch, cvy_entity, count);
        if (!all) {
            return;
        }
        cvy_query_entities(batch->world, request->boids, all, count);
        cvy_defer_destroy_many(batch->commands, all + wanted, count - wanted);
    }
    Rules *rules = cvy_write_resource(batch, Rules);
    rules->cube_side = at_least((float)cbrt((double)wanted / rules->density), rules->least_cube_side);
    flock->count = (uint32_t)wanted;
    answer(batch, flock);
}

/* Uniform from -1 to 1 on each axis. */
static Vector random_in_cube(cvy_random *random)
{
    Vector point;
    point.x = 2 * cvy_random_float(random) - 1;
    point.y = 2 * cvy_random_float(random) - 1;
    point.z = 2 * cvy_random_float(random) - 1;
    return point;
}

static void place(cvy_batch *batch)
{
    const Rules *rules = cvy_read_resource(batch, Rules);
    const Flock *flock = cvy_read_resource(batch, Flock);
    Position *position = cvy_write(batch, Position);
    Velocity *velocity = cvy_write(batch, Velocity);
    for (size_t i = 0; i < batch->count; i++) {
        cvy_random random = cvy_random_stream(flock->seed, batch->tick, batch->entities[i]);
        position[i] = times(random_in_cube(&random), 0.4f * rules->cube_side);
        /* Points in the corners would favour the diagonals. */
        Vector direction = random_in_cube(&random);
        while (dot(direction, direction) > 1) {
            direction = random_in_cube(&random);
        }
        velocity[i] = times(unit(direction), rules->initial_speed);
    }
    if (batch->first == 0) {
        cvy_defer_remove_all(batch->commands, batch->queries[0], Unplaced);
    }
}

void create_manager_systems(cvy_world *world)
{
    cvy_group manage = cvy_group_create(world, &(cvy_group_desc){.name = "manage", .sync = true});
    cvy_group requests =
        cvy_group_create(world, &(cvy_group_desc){.name = "requests", .group = manage, .sync = true});
    /* The plan goes first: a whole-query command would miss boids that are still to be spawned. */
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "change plan",
                                 .group = requests,
                                 .terms = CVY_TERMS(CVY_READ(PlanRequest), CVY_WRITE_RESOURCE(Flock)),
                                 .each = change_plan,
                             });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "change count",
                                 .group = requests,
                                 .terms = CVY_TERMS(CVY_READ(CountRequest), CVY_WRITE_RESOURCE(Flock),
                                                    CVY_WRITE_RESOURCE(Rules)),
                                 .each = change_count,
                             });
    const cvy_query unplaced = cvy_query_create(world, CVY_TERMS(CVY_WITH(Unplaced)));
    cvy_system_create(world,
                      &(cvy_system_desc){
                          .name = "place",
                          .group = manage,
                          .terms = CVY_TERMS(CVY_WITH(Unplaced), CVY_WRITE(Position), CVY_WRITE(Velocity),
                                             CVY_READ_RESOURCE(Rules), CVY_READ_RESOURCE(Flock)),
                          .queries = CVY_QUERIES(unplaced),
                          .each = place,
                      });
}

void boids_spawn(const Boids *boids, uint32_t count, Plan plan, uint64_t seed)
{
    cvy_world *world = boids->world;
    cvy_entity prefab = cvy_spawn(world, CVY_ZERO(cvy_prefab), CVY_ZERO(Unplaced), CVY_ZERO(Position),
                                  CVY_ZERO(Velocity), CVY_ZERO(Acceleration));
    if (cvy_set_resource(world, Flock, {.prefab = prefab, .seed = seed}) ||
        cvy_set_resource_from(world, Rules, &default_rules) || cvy_set_resource(world, Grid, {0})) {
        return;
    }
    boids_request_plan(boids, plan);
    boids_request_count(boids, count);
    boids_obey_now(boids);
}

void boids_obey_now(const Boids *boids)
{
    cvy_group_step(boids->world, cvy_system_find(boids->world, "manage"), 0);
    cvy_destroy_all(boids->world, boids->outcomes);
}

void boids_request_count(const Boids *boids, uint32_t count)
{
    cvy_spawn(boids->world, CVY_VALUE(CountRequest, {boids->all, count}));
}

void boids_request_plan(const Boids *boids, Plan plan)
{
    cvy_spawn(boids->world, CVY_VALUE(PlanRequest, {boids->all, plan}));
}

static void take_outcome(cvy_world *world, cvy_entity trigger, void *outcome)
{
    *(Outcome *)outcome = *cvy_get(world, trigger, Outcome);
    cvy_destroy(world, trigger);
}

bool boids_take_outcome(const Boids *boids, Outcome *outcome)
{
    return cvy_query_count(boids->world, boids->outcomes) &&
           cvy_query_visit(boids->world, boids->outcomes, take_outcome, outcome) == CVY_OK;
}
