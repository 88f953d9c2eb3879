/* The hooks of the sample types, and the seeded changes. */
#include "state/sample.h"

#include <stdlib.h>
#include <string.h>

long live_boxes, box_copies;

Box make_box(int32_t number)
{
    Box box = {malloc(sizeof number)};
    assert_non_null(box.number);
    *box.number = number;
    live_boxes++;
    return box;
}

void copy_box(void *to, const void *from, void *context)
{
    (void)context;
    const Box *original = from;
    if (original->number) {
        *(Box *)to = make_box(*original->number);
        box_copies++;
    }
}

void destroy_box(void *value, void *context)
{
    (void)context;
    Box *box = value;
    live_boxes -= box->number != NULL;
    free(box->number);
}

size_t save_box(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)context;
    const Box *box = value;
    size_t size = box->number ? sizeof *box->number : 0;
    if (size && size <= capacity) {
        memcpy(bytes, box->number, size);
    }
    return size;
}

static uint64_t draw(uint64_t *state, uint64_t bound)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*state >> 33) % bound;
}

static bool is_ancestor(cvy_world *world, cvy_entity above, cvy_entity below)
{
    while (below && below != above) {
        below = cvy_get_links(world, below).parent;
    }
    return below != 0;
}

static bool is_ordinary(cvy_world *world, cvy_entity entity)
{
    return cvy_alive(world, entity) && !cvy_has(world, entity, cvy_destroyed);
}

static cvy_result change_entity(cvy_world *world, uint64_t *state, cvy_entity entity, cvy_entity other)
{
    const int32_t number = (int32_t)draw(state, 1000);
    const int32_t items[] = {number, 1, 2, 3, 4, 5, 6, 7};
    switch (draw(state, 14)) {
    case 0:
        return cvy_set(world, entity, Position, {(float)number, 1});
    case 1:
        return cvy_set(world, entity, Health, {number});
    case 2:
        return cvy_enable(world, entity, Health, number % 2);
    case 3:
        return cvy_set(world, entity, Aim, {other});
    case 4:
        return cvy_append(world, entity, Path, items, (size_t)number % 9);
    case 5:
        return cvy_append(world, entity, Friends, ((cvy_entity[]){other, entity, other}),
                          1 + (size_t)number % 3);
    case 6:
        return cvy_set(world, entity, Box, {make_box(number).number});
    case 7:
        return number % 2 ? cvy_add(world, entity, Frozen) : cvy_remove(world, entity, Frozen);
    case 8:
        return number % 2 ? cvy_remove(world, entity, Path) : cvy_remove(world, entity, Box);
    case 9:
        return cvy_set(world, entity, Body, {number});
    case 10:
        return is_ordinary(world, other) && !is_ancestor(world, entity, other)
                   ? cvy_set_parent(world, entity, other)
                   : CVY_OK;
    case 11:
        return number % 4 ? cvy_set_resource(world, Score, {number}) : cvy_remove_resource(world, Score);
    default:
        return cvy_destroy(world, entity);
    }
}

void churn(cvy_world *world, uint64_t seed, size_t count)
{
    uint64_t state = seed;
    size_t fresh = 1 + count / 4;
    assert_ok(cvy_spawn_many(world, fresh, NULL, CVY_VALUE(Position, {(float)seed, 0})));
    size_t total = cvy_world_count(world);
    cvy_entity *entities = calloc(total, sizeof *entities);
    cvy_query all = cvy_query_create(world, NULL);
    total = cvy_query_entities(world, all, entities, total);
    assert_ok(cvy_query_destroy(world, all));
    for (size_t i = 0; i < count; i++) {
        cvy_entity entity = entities[draw(&state, total)];
        cvy_entity other = entities[draw(&state, total)];
        if (is_ordinary(world, entity)) {
            assert_ok(change_entity(world, &state, entity, other));
        } else if (cvy_alive(world, entity)) {
            assert_ok(cvy_remove(world, entity, Body));
        }
    }
    free(entities);
}

void assert_worlds_alike(cvy_world *first, cvy_world *second)
{
    cvy_difference difference;
    if (cvy_world_diff(first, second, &difference)) {
        fail_msg("%s", difference.message);
    }
    assert_int_equal(cvy_world_hash(first), cvy_world_hash(second));
}
