/* Builds, steps and sums up the worlds of Covey's sides. */
#include "scene.h"

#include <stdio.h>
#include <stdlib.h>

scene *scene_create(const bench_load *load)
{
    scene *self = calloc(1, sizeof *self);
    bench_require(self, "allocating a scene");
    self->load = *load;
    self->world =
        cvy_world_create(&(cvy_world_desc){.workers = load->workers, .on_error = bench_end_on_error});
    self->movers = cvy_query_create(self->world, CVY_TERMS(CVY_WITH(Position)));
    return self;
}

void *scene_create_with_handles(const bench_load *load)
{
    scene *self = scene_create(load);
    self->entities = bench_array(load->entities, sizeof *self->entities);
    return self;
}

void scene_make_types(scene *self, size_t count, uint32_t size)
{
    self->types = calloc(count, sizeof *self->types);
    bench_require(self->types, "allocating types");
    self->type_count = count;
    for (size_t i = 0; i < count; i++) {
        scene_type *made = &self->types[i];
        snprintf(made->name, sizeof made->name, "Type%u", (unsigned)i);
        made->type = (cvy_type){.descriptor_size = sizeof(cvy_type),
                                .key = cvy_type_key(made->name),
                                .name = made->name,
                                .size = size,
                                .alignment = size ? _Alignof(vector) : 1};
    }
}

void scene_spawn(scene *self, size_t begin, size_t end, const cvy_type *position, const cvy_value *extras,
                 size_t extra_count)
{
    vector positions[CVY_CHUNK_ROWS], velocities[CVY_CHUNK_ROWS];
    cvy_value values[2 + BENCH_TAG_BITS] = {{.type = position, .data = positions, .is_array = true},
                                            CVY_ARRAY(Velocity, velocities)};
    for (size_t i = 0; i < extra_count; i++)
        values[2 + i] = extras[i];
    for (size_t first = begin; first < end; first += CVY_CHUNK_ROWS) {
        const size_t count = end - first < CVY_CHUNK_ROWS ? end - first : CVY_CHUNK_ROWS;
        for (size_t i = 0; i < count; i++) {
            positions[i] = first_position(first + i);
            velocities[i] = first_velocity(first + i);
        }
        cvy_spawn_many_values(self->world, count, self->entities ? self->entities + first : NULL, values,
                              2 + extra_count);
    }
}

void scene_fill(scene *self)
{
    scene_spawn(self, 0, self->load.entities, CVY_TYPE(Position), NULL, 0);
}

void scene_fill_archetypes(scene *self, size_t archetypes)
{
    scene_make_types(self, BENCH_TAG_BITS, 0);
    for (size_t archetype = 0; archetype < archetypes; archetype++) {
        cvy_value tags[BENCH_TAG_BITS];
        size_t tag_count = 0;
        for (size_t bit = 0; bit < BENCH_TAG_BITS; bit++)
            if (archetype >> bit & 1)
                tags[tag_count++] = (cvy_value){.type = &self->types[bit].type};
        scene_spawn(self, share_start(self->load.entities, archetypes, archetype),
                    share_start(self->load.entities, archetypes, archetype + 1), CVY_TYPE(Position), tags,
                    tag_count);
    }
}

typedef struct summing {
    const cvy_type *type;
    uint64_t sum;
} summing;

static void sum_batch(cvy_batch *batch)
{
    summing *total = batch->context;
    total->sum += bench_sum(cvy_read_type(batch, total->type), batch->count, total->type->size);
}

uint64_t scene_sum(scene *self, const cvy_type *type)
{
    summing total = {.type = type};
    const cvy_query query =
        cvy_query_create(self->world, CVY_TERMS({.type = type, .access = CVY_ACCESS_READ}));
    cvy_query_each(self->world, query, sum_batch, &total);
    cvy_query_destroy(self->world, query);
    return total.sum;
}

void scene_step(void *state)
{
    cvy_world_step(scene_world(state), BENCH_DT);
}

void scene_clear(void *state)
{
    scene *self = state;
    cvy_destroy_all(self->world, self->movers);
}

void scene_refill(void *state)
{
    scene *self = state;
    scene_fill(self);
    self->tally += cvy_query_count(self->world, self->movers);
}

uint64_t scene_checksum(void *state)
{
    scene *self = state;
    uint64_t sum = self->tally + scene_sum(self, CVY_TYPE(Position)) + scene_sum(self, CVY_TYPE(Velocity));
    for (size_t i = 0; i < self->type_count; i++)
        if (self->types[i].type.size)
            sum += scene_sum(self, &self->types[i].type);
    return sum;
}

void scene_destroy(void *state)
{
    scene *self = state;
    cvy_world_destroy(self->world);
    bench_release(self->entities);
    free(self->types);
    free(self);
}

cvy_world *scene_world(void *state)
{
    return ((scene *)state)->world;
}
