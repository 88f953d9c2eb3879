/* The mirror learns what came and went from reactions alone. It has no code for spawns, deaths, rollbacks or
 * joining late, because each of those reaches it as a list of removed entities and a list of added ones. */
#include "mirror.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

_Static_assert(sizeof(cpDataPointer) >= sizeof(cvy_entity), "a body's user data holds its entity");

static cvy_entity entity_of(const cpBody *body)
{
    return (uintptr_t)cpBodyGetUserData(body);
}

static cpBitmask category_of(uint32_t faction)
{
    return 1U << faction;
}

static bool make_room(Mirror *mirror, size_t index)
{
    if (index < mirror->capacity) {
        return true;
    }
    const size_t capacity = 2 * index + 1;
    cpShape **shapes = realloc(mirror->shapes, capacity * sizeof *shapes);
    if (!shapes) {
        return false;
    }
    memset(shapes + mirror->capacity, 0, (capacity - mirror->capacity) * sizeof *shapes);
    mirror->shapes = shapes;
    mirror->capacity = capacity;
    return true;
}

static void add_body(Mirror *mirror, cvy_batch *batch, cvy_entity unit)
{
    if (!make_room(mirror, cvy_entity_index(unit))) {
        cvy_world_fail(batch->world, "no memory for the mirror");
        return;
    }
    const Position *position = cvy_lookup(batch, unit, Position);
    cpBody *body = cpBodyNewKinematic();
    cpBodySetUserData(body, (cpDataPointer)(uintptr_t)unit);
    cpBodySetPosition(body, cpv(position->x, position->y));
    cpShape *shape = cpCircleShapeNew(body, cvy_lookup(batch, unit, Body)->radius, cpvzero);
    const cpBitmask category = category_of(cvy_lookup(batch, unit, Faction)->number);
    cpShapeSetFilter(shape, cpShapeFilterNew(CP_NO_GROUP, category, CP_ALL_CATEGORIES));

    cpSpaceAddBody(mirror->space, body);
    mirror->shapes[cvy_entity_index(unit)] = cpSpaceAddShape(mirror->space, shape);
    mirror->added++;
}

static cpShape *shape_at(const Mirror *mirror, size_t index)
{
    return index < mirror->capacity ? mirror->shapes[index] : NULL;
}

static void remove_body(Mirror *mirror, size_t index)
{
    cpShape *shape = shape_at(mirror, index);
    if (!shape) {
        return;
    }
    cpBody *body = cpShapeGetBody(shape);
    cpSpaceRemoveShape(mirror->space, shape);
    cpSpaceRemoveBody(mirror->space, body);
    cpShapeFree(shape);
    cpBodyFree(body);
    mirror->shapes[index] = NULL;
    mirror->removed++;
}

static void place_bodies(cvy_batch *batch)
{
    const Mirror *mirror = cvy_write_resource(batch, Mirror);
    const Position *position = cvy_read(batch, Position);

    for (size_t i = 0; i < batch->count; i++) {
        const cpShape *shape = shape_at(mirror, cvy_entity_index(batch->entities[i]));
        if (shape) {
            cpBodySetPosition(cpShapeGetBody(shape), cpv(position[i].x, position[i].y));
        }
    }
}

/* Removals come first: after a rollback one handle can be in both lists, as two different units. */
static void update_mirror(cvy_batch *batch)
{
    Mirror *mirror = cvy_write_resource(batch, Mirror);
    const cvy_reactions *told = cvy_read_reactions(batch, Body);
    for (size_t i = 0; i < told->removed_count; i++) {
        remove_body(mirror, cvy_entity_index(told->removed[i]));
    }
    for (size_t i = 0; i < told->added_count; i++) {
        add_body(mirror, batch, told->added[i]);
    }
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.query = batch->queries[0], .each = place_bodies});
    cpSpaceStep(mirror->space, batch->dt);
}

typedef struct {
    cvy_batch *batch;
    const Mirror *mirror;
    size_t bodies, shapes;
    char fault[128]; /* the last one found, or empty */
} Check;

/* Null if the shape is as its unit is. */
static const char *fault_of(const Check *check, const cpShape *shape, cvy_entity unit)
{
    const Body *body = cvy_lookup(check->batch, unit, Body);
    if (!body) {
        return "belongs to no unit";
    }
    if (shape != shape_at(check->mirror, cvy_entity_index(unit))) {
        return "is the unit's second";
    }
    if (cpCircleShapeGetRadius(shape) != body->radius ||
        cpShapeGetFilter(shape).categories != category_of(cvy_lookup(check->batch, unit, Faction)->number)) {
        return "was made for another unit";
    }
    const Position *position = cvy_lookup(check->batch, unit, Position);
    if (!cpveql(cpBodyGetPosition(cpShapeGetBody(shape)), cpv(position->x, position->y))) {
        return "is in the wrong place";
    }
    return NULL;
}

static void check_shape(cpShape *shape, void *context)
{
    Check *check = context;
    const cvy_entity unit = entity_of(cpShapeGetBody(shape));
    const char *fault = fault_of(check, shape, unit);
    if (fault) {
        snprintf(check->fault, sizeof check->fault, "Chipmunk's body for entity %#" PRIx64 " %s", unit,
                 fault);
    }
    check->shapes++;
}

static void count_body(cpBody *body, void *context)
{
    (void)body;
    ((Check *)context)->bodies++;
}

/* If each shape that Chipmunk holds matches a different unit, and the counts agree, no unit is missing. */
static void check_mirror(cvy_batch *batch)
{
    Mirror *mirror = cvy_write_resource(batch, Mirror);
    Check check = {.batch = batch, .mirror = mirror};
    cpSpaceEachShape(mirror->space, check_shape, &check);
    cpSpaceEachBody(mirror->space, count_body, &check);
    const size_t units = cvy_query_count(batch->world, batch->queries[0]);
    if (!check.fault[0] && (check.bodies != units || check.shapes != units)) {
        snprintf(check.fault, sizeof check.fault, "Chipmunk has %zu bodies and %zu shapes for %zu units",
                 check.bodies, check.shapes, units);
    }
    if (check.fault[0]) {
        cvy_world_fail(batch->world, check.fault);
    }
    mirror->checks++;
}

void mirror_open(Mirror *mirror, cvy_world *world)
{
    mirror->space = cpSpaceNew();
    cvy_bind_resource(world, Mirror, mirror);

    const cvy_query units = cvy_query_create(world, CVY_TERMS(CVY_READ(Position), CVY_WITH(Body)));
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "update_mirror",
                                 .run = update_mirror,
                                 .terms = CVY_TERMS(CVY_REACT(Body), CVY_LOOKUP(Body), CVY_LOOKUP(Faction),
                                                    CVY_LOOKUP(Position), CVY_WRITE_RESOURCE(Mirror)),
                                 .queries = CVY_QUERIES(units),
                                 .group = CVY_PRESENTATION,
                                 .local = true,
                             });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "check_mirror",
                                 .run = check_mirror,
                                 .terms = CVY_TERMS(CVY_LOOKUP(Body), CVY_LOOKUP(Faction),
                                                    CVY_LOOKUP(Position), CVY_WRITE_RESOURCE(Mirror)),
                                 .queries = CVY_QUERIES(units),
                                 .group = CVY_PRESENTATION,
                                 .local = true,
                             });
}

typedef struct {
    void (*visit)(cvy_entity unit, void *context);
    void *context;
} Pick;

static void pick_shape(cpShape *shape, void *context)
{
    const Pick *pick = context;
    pick->visit(entity_of(cpShapeGetBody(shape)), pick->context);
}

void mirror_pick(const Mirror *mirror, uint32_t faction, Vector from, Vector to,
                 void (*visit)(cvy_entity unit, void *context), void *context)
{
    const cpBB box = cpBBExpand(cpBBNew(from.x, from.y, from.x, from.y), cpv(to.x, to.y));
    cpSpaceBBQuery(mirror->space, box, cpShapeFilterNew(CP_NO_GROUP, CP_ALL_CATEGORIES, category_of(faction)),
                   pick_shape, &(Pick){visit, context});
}

void mirror_close(Mirror *mirror)
{
    for (size_t index = 0; index < mirror->capacity; index++) {
        remove_body(mirror, index);
    }
    free(mirror->shapes);
    cpSpaceFree(mirror->space);
}
