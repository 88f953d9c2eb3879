/* The migration cases. Two worlds trade some of their entities in each round, through a buffer of bytes: by
 * parcel, or packed and unpacked by hand. Packing by hand keeps no ids or references, and checks nothing. */
#include "scene.h"

#include <stdlib.h>

CVY_TAG(Leaving);

enum {
    LEAVING_SHARE = 20 /* one entity in this many leaves in each round */
};

typedef struct packed_entity {
    Position position;
    Velocity velocity;
    Health health;
} packed_entity;

typedef struct country {
    cvy_world *world;
    cvy_query all, leaving;
    cvy_endpoint *border; /* null if packing by hand */
    cvy_parcel parcel;
    packed_entity *packed;
    size_t packed_count;
} country;

typedef struct migration {
    country sides[2];
    cvy_entity *entities; /* room for all */
    size_t count;
    uint64_t round;
} migration;

static migration *create_worlds(const bench_load *load, bool by_parcel)
{
    migration *self = calloc(1, sizeof *self);
    bench_require(self, "allocating the worlds");
    self->count = load->entities;
    self->entities = bench_array(self->count, sizeof(cvy_entity));
    for (size_t k = 0; k < 2; k++) {
        country *side = &self->sides[k];
        side->world = cvy_world_create(
            &(cvy_world_desc){.workers = 1, .on_error = bench_end_on_error, .birth_shard = k});
        side->all = cvy_query_create(side->world, CVY_TERMS(CVY_WITH(Health)));
        side->leaving = cvy_query_create(side->world, CVY_TERMS(CVY_WITH(Leaving), CVY_READ(Position),
                                                                CVY_READ(Velocity), CVY_READ(Health)));
        for (size_t i = k; i < self->count; i += 2) {
            const vector position = first_position(i), velocity = first_velocity(i);
            const cvy_entity entity = cvy_spawn(side->world, CVY_COPY(Position, &position),
                                                CVY_COPY(Velocity, &velocity), CVY_VALUE(Health, {(int)i}));
            if (by_parcel)
                cvy_add(side->world, entity, cvy_id);
        }
        if (by_parcel)
            side->border = cvy_endpoint_create(side->world, &(cvy_endpoint_desc){.query = side->leaving});
        else
            side->packed = bench_array(self->count, sizeof(packed_entity));
    }
    return self;
}

static void *create_for_parcels(const bench_load *load)
{
    return create_worlds(load, true);
}

static void *create_for_packing(const bench_load *load)
{
    return create_worlds(load, false);
}

/* Health numbers the entities, so both sides choose the same ones whatever the order of their rows. */
static void choose_migrants(void *state)
{
    migration *self = state;
    self->round++;
    for (country *side = self->sides; side < self->sides + 2; side++) {
        cvy_remove_all(side->world, side->leaving, Leaving);
        const size_t count = cvy_query_entities(side->world, side->all, self->entities, self->count);
        for (size_t i = 0; i < count; i++) {
            const uint64_t key[] = {self->round,
                                    (uint64_t)cvy_get(side->world, self->entities[i], Health)->points};
            if (bench_hash(key, sizeof key) % LEAVING_SHARE == 0)
                cvy_add(side->world, self->entities[i], Leaving);
        }
    }
}

static void migrate_by_parcel(void *state)
{
    country *sides = ((migration *)state)->sides;
    for (size_t k = 0; k < 2; k++)
        cvy_parcel_make(sides[k].border, CVY_PARCEL_MOVE, &sides[k].parcel);
    for (size_t k = 0; k < 2; k++)
        cvy_parcel_apply(sides[!k].border, sides[k].parcel.bytes, sides[k].parcel.size);
}

static void pack_batch(cvy_batch *batch)
{
    country *side = batch->context;
    const Position *position = cvy_read(batch, Position);
    const Velocity *velocity = cvy_read(batch, Velocity);
    const Health *health = cvy_read(batch, Health);
    for (size_t i = 0; i < batch->count; i++)
        side->packed[side->packed_count++] = (packed_entity){position[i], velocity[i], health[i]};
}

static void migrate_by_hand(void *state)
{
    country *sides = ((migration *)state)->sides;
    for (size_t k = 0; k < 2; k++) {
        sides[k].packed_count = 0;
        cvy_query_each(sides[k].world, sides[k].leaving, pack_batch, &sides[k]);
        cvy_destroy_all(sides[k].world, sides[k].leaving);
    }
    for (size_t k = 0; k < 2; k++)
        for (const packed_entity *at = sides[k].packed; at < sides[k].packed + sides[k].packed_count; at++)
            cvy_spawn(sides[!k].world, CVY_COPY(Position, &at->position), CVY_COPY(Velocity, &at->velocity),
                      CVY_COPY(Health, &at->health), CVY_ZERO(Leaving));
}

/* Covers the values, and which world has them. */
static uint64_t sum_worlds(void *state)
{
    migration *self = state;
    uint64_t sum = 0;
    for (size_t k = 0; k < 2; k++) {
        cvy_world *world = self->sides[k].world;
        const size_t count = cvy_query_entities(world, self->sides[k].all, self->entities, self->count);
        for (const cvy_entity *at = self->entities; at < self->entities + count; at++) {
            const packed_entity values = {*cvy_get(world, *at, Position), *cvy_get(world, *at, Velocity),
                                          *cvy_get(world, *at, Health)};
            sum += bench_hash(&values, sizeof values) * (2 * k + 1);
        }
    }
    return sum;
}

static void destroy_worlds(void *state)
{
    migration *self = state;
    for (size_t k = 0; k < 2; k++) {
        cvy_world_destroy(self->sides[k].world);
        bench_release(self->sides[k].packed);
    }
    bench_release(self->entities);
    free(self);
}

static const bench_side by_parcel = {.name = "Covey",
                                     .create = create_for_parcels,
                                     .prepare = choose_migrants,
                                     .run = migrate_by_parcel,
                                     .checksum = sum_worlds,
                                     .destroy = destroy_worlds};
static const bench_side by_hand = {.name = "by hand",
                                   .create = create_for_packing,
                                   .prepare = choose_migrants,
                                   .run = migrate_by_hand,
                                   .checksum = sum_worlds,
                                   .destroy = destroy_worlds};

void bench_list_migrating(bench_suite *suite)
{
    bench_row row = {.name = "migrate", .load = {.entities = 100000}, .ours = &by_parcel, .unit = BENCH_US};
    row.note = "two worlds trade a twentieth of their entities; packing by hand keeps no ids or references.";
    bench_add_at(suite, row, 1, &by_hand, 0);
}
