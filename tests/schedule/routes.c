/* Chains that run by table, in a world whose tables fill and empty, against one system at a time. */
#include "schedule/chain.h"
#include "support/scene.h"
#include "world/world.h"

enum {
    FRAMES = 90,
    MOST_ALIVE = 6000
};

static const cvy_type *const optional_types[] = {CVY_TYPE(Mass), CVY_TYPE(Heat), CVY_TYPE(Red),
                                                 CVY_TYPE(Blue), CVY_TYPE(Aim),  CVY_TYPE(Switch),
                                                 CVY_TYPE(Lit),  CVY_TYPE(Path)};

/* Folds all that a batch is told, and the value of a pending handle, into the column that its context names.
 */
static void absorb_batch(cvy_batch *batch)
{
    uint64_t told =
        cvy_mix(cvy_mix(cvy_mix(batch->first) + batch->total) + batch->count) + batch->entities[0];
    if (told % 7 == 0) {
        const cvy_entity pending = cvy_defer_spawn(batch->commands, CVY_ZERO(Red));
        CHECK(!cvy_defer_destroy(batch->commands, pending));
        told += pending;
    }
    /* Some batches write nothing, so that stamps differ from chunk to chunk. */
    unsigned *values = told % 3 ? cvy_write_type(batch, batch->context) : NULL;
    for (size_t i = 0; values && i < batch->count; i++) {
        values[i] = values[i] * 31 + (unsigned)told;
    }
}

#define ABSORB(world, T, grain_rows, ...)                                                                    \
    SYSTEM(world, .each = absorb_batch, .context = (void *)CVY_TYPE(T), .grain = grain_rows,                 \
           .terms = CVY_TERMS(CVY_WRITE(T), __VA_ARGS__))

typedef struct living {
    cvy_world *world;
    cvy_system paused;
    uint64_t draws;
    cvy_entity alive[MOST_ALIVE];
    size_t count;
} living;

static living *make_living(cvy_world *world)
{
    living *self = calloc(1, sizeof *self);
    assert_non_null(self);
    self->world = world;
    ABSORB(world, Number, 0, CVY_READ(Mass));
    ABSORB(world, Heat, 0, CVY_WITHOUT(Red));
    self->paused = ABSORB(world, Mass, 8, CVY_READ(Number));
    ABSORB(world, Number, 30, CVY_WITH(Blue));
    ABSORB(world, Heat, 0, CVY_WITH(Switch));
    ABSORB(world, Mass, 0, CVY_WITH(Handle));
    ABSORB(world, Number, 0, CVY_READ(Heat, CVY_OPTIONAL));
    ABSORB(world, Mass, 0, CVY_READ(Heat, CVY_CHANGED));
    ABSORB(world, Heat, 0, CVY_LOOKUP(Number));
    return self;
}

static size_t draw_below(living *self, size_t bound)
{
    return (size_t)(cvy_mix(++self->draws) % bound);
}

/* The world swells, nearly dies out for long enough that its tables retire, and swells again. */
static void live_one_frame(living *self, int frame)
{
    const size_t wanted = frame < 15 ? 400 * (size_t)frame : frame < 60 ? 10 : 100 * (size_t)(frame - 59);
    for (size_t deaths = 3; self->count && (deaths-- || self->count > wanted); deaths += deaths == SIZE_MAX) {
        cvy_entity *dying = &self->alive[draw_below(self, self->count)];
        assert_ok(cvy_destroy(self->world, *dying));
        *dying = self->alive[--self->count];
    }
    while (self->count < wanted) {
        const size_t kinds = draw_below(self, 2) ? 0x2b : draw_below(self, 256);
        cvy_value values[1 + CVY_LENGTH(optional_types)] = {CVY_ZERO(Number)};
        size_t count = 1;
        for (size_t i = 0; i < CVY_LENGTH(optional_types); i++) {
            if (kinds >> i & 1) {
                values[count++] = (cvy_value){.type = optional_types[i]};
            }
        }
        const cvy_entity born = self->alive[self->count++] =
            made(cvy_spawn_values(self->world, values, count));
        if (cvy_has(self->world, born, Switch) && draw_below(self, 3) == 0) {
            assert_ok(cvy_enable(self->world, born, Switch, false));
        }
    }
    if (frame % 7 == 0) {
        assert_ok(cvy_system_enable(self->world, self->paused, frame % 2));
    }
    if (frame == 70) {
        assert_ok(cvy_world_trim(self->world));
    }
    assert_ok(frame % 5 ? cvy_world_step(self->world, 1) : cvy_group_step(self->world, CVY_SIMULATION, 1));
}

static void assert_same_saves(cvy_world *one, cvy_world *other)
{
    const size_t size = cvy_world_save_memory(one, NULL, 0);
    char *bytes = malloc(2 * size);
    assert_non_null(bytes);
    assert_int_equal(cvy_world_save_memory(one, bytes, size), size);
    assert_int_equal(cvy_world_save_memory(other, bytes + size, size), size);
    assert_true(memcmp(bytes, bytes + size, size) == 0);
    free(bytes);
}

WORLD_TEST(a_chain_gives_the_batches_stamps_and_versions_of_one_system_at_a_time)
{
    fixture *reference = fixture_open(1);
    reference->world->store.context.executor.unfused = true;
    living *fused = make_living(world), *plain = make_living(reference->world);
    uint64_t retired = world->store.tables.retired_revision;
    for (int frame = 0; frame < FRAMES; frame++) {
        assert_ok(cvy_world_set_chaos(world, frame % 4 == 3 ? (uint64_t)frame : 0));
        live_one_frame(fused, frame);
        live_one_frame(plain, frame);
        if (frame % 3 == 2) {
            assert_same_saves(world, reference->world);
        }
        assert_true(frame != 59 || world->store.tables.retired_revision > retired);
    }
    free(fused);
    free(plain);
    fixture_close(reference);
}

static const cvy_node *node_of(const cvy_world *world, size_t index)
{
    return &world->schedule.top->program->nodes.items[index];
}

SINGLE_TEST(spawning_and_emptying_a_table_make_no_plan_and_leave_the_route_alone)
{
    atomic_size_t rows = 0;
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = count_rows, .context = &rows);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Mass)), .each = count_rows, .context = &rows);
    SPAWN(world, CVY_ZERO(Number), CVY_ZERO(Mass));
    assert_ok(cvy_destroy(world, SPAWN(world, CVY_ZERO(Number))));
    assert_steps(world);
    const cvy_chain *chain = node_of(world, 0)->chain;
    const uint64_t routed = chain->route_revision;
    for (int frame = 0; frame < 100; frame++) {
        const cvy_entity visitor = SPAWN(world, CVY_ZERO(Number));
        assert_steps(world);
        assert_ok(cvy_destroy(world, visitor));
        assert_steps(world);
    }
    assert_int_equal(rows, 2 + 100 * (3 + 2));
    assert_int_equal(chain->route_revision, routed);
    assert_int_equal(node_of(world, 0)->system->plan.pieces.capacity, 0);
    assert_int_equal(node_of(world, 1)->system->plan.pieces.capacity, 0);
}

SINGLE_TEST(a_chain_takes_in_no_system_that_would_delay_a_serial_one)
{
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Mass)), .each = do_nothing);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number)), .each = do_nothing);
    SYSTEM(world, .terms = CVY_TERMS(CVY_LOOKUP(Number), CVY_WRITE_RESOURCE(Heat)), .run = do_nothing);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Heat), CVY_READ_RESOURCE(Heat)), .each = do_nothing);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Aim)), .each = do_nothing);
    assert_steps(world);
    const uint32_t heads[] = {0, 1, 2, 3, 0};
    for (size_t i = 0; i < CVY_LENGTH(heads); i++) {
        assert_int_equal(node_of(world, i)->head, heads[i]);
    }
}
