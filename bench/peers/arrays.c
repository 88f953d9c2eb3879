/* The loops over plain arrays, and the sides that run them on one thread. */
#include "arrays.h"

#include "peers.h"

#include <covey/query.h>

#include <stdlib.h>

static void fall(const arrays *self, size_t begin, size_t count)
{
    set_gravity(self->acceleration + begin, count);
}

static void drag(const arrays *self, size_t begin, size_t count)
{
    add_scaled(self->acceleration + begin, self->velocity + begin, -0.1f, count);
}

static void spring(const arrays *self, size_t begin, size_t count)
{
    add_scaled(self->acceleration + begin, self->position + begin, -0.5f, count);
}

static void accelerate(const arrays *self, size_t begin, size_t count)
{
    add_scaled(self->velocity + begin, self->acceleration + begin, BENCH_DT, count);
}

static void move(const arrays *self, size_t begin, size_t count)
{
    add_scaled(self->position + begin, self->velocity + begin, BENCH_DT, count);
}

static void bound_below(const arrays *self, size_t begin, size_t count)
{
    set_offset(self->low + begin, self->position + begin, -1, count);
}

static void bound_above(const arrays *self, size_t begin, size_t count)
{
    set_offset(self->high + begin, self->position + begin, 1, count);
}

static void heat_up(const arrays *self, size_t begin, size_t count)
{
    warm(self->heat + begin, count);
}

static arrays *create_empty(const bench_load *load)
{
    arrays *self = calloc(1, sizeof *self);
    bench_require(self, "allocating the arrays");
    self->load = *load;
    return self;
}

static void fill(void *state)
{
    const arrays *self = state;
    for (size_t i = 0; i < self->load.entities; i++) {
        self->position[i] = first_position(i);
        self->velocity[i] = first_velocity(i);
    }
}

void *arrays_create_iterate(const bench_load *load)
{
    static const arrays_loop loops[] = {move, NULL};
    arrays *self = create_empty(load);
    self->loops = loops;
    self->position = bench_array(load->entities, sizeof(vector));
    self->velocity = bench_array(load->entities, sizeof(vector));
    fill(self);
    return self;
}

void *arrays_create_frame(const bench_load *load)
{
    static const arrays_loop loops[] = {fall,        drag,        spring,  accelerate, move,
                                        bound_below, bound_above, heat_up, NULL};
    arrays *self = arrays_create_iterate(load);
    self->loops = loops;
    self->acceleration = bench_array(load->entities, sizeof(vector));
    self->low = bench_array(load->entities, sizeof(vector));
    self->high = bench_array(load->entities, sizeof(vector));
    self->heat = bench_array(load->entities, sizeof(float));
    return self;
}

void *arrays_create_skewed(const bench_load *load)
{
    arrays *self = create_empty(load);
    self->work = bench_array(load->entities, sizeof(Work));
    for (size_t i = 0; i < load->entities; i++)
        self->work[i] = first_work(i, load->entities);
    return self;
}

static uint64_t sum_column(const arrays *self, const void *column, size_t size)
{
    return column ? bench_sum(column, self->load.entities, size) : 0;
}

uint64_t arrays_checksum(void *state)
{
    const arrays *self = state;
    const vector *const columns[] = {self->position, self->velocity, self->acceleration, self->low,
                                     self->high};
    uint64_t sum = sum_column(self, self->heat, sizeof(float)) + sum_column(self, self->work, sizeof(Work));
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        sum += sum_column(self, columns[i], sizeof(vector));
    return sum;
}

void arrays_release(void *state)
{
    arrays *self = state;
    void *const columns[] = {self->position, self->velocity, self->acceleration, self->low,
                             self->high,     self->heat,     self->work};
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        bench_release(columns[i]);
    free(self);
}

static void run_loops(void *state)
{
    const arrays *self = state;
    for (const arrays_loop *loop = self->loops; *loop; loop++)
        (*loop)(self, 0, self->load.entities);
}

static void run_chunks(void *state)
{
    const arrays *self = state;
    const size_t count = self->load.entities;
    for (size_t begin = 0; begin < count; begin += CVY_CHUNK_ROWS)
        for (const arrays_loop *loop = self->loops; *loop; loop++)
            (*loop)(self, begin, count - begin < CVY_CHUNK_ROWS ? count - begin : CVY_CHUNK_ROWS);
}

/* The frame treats the three axes alike but for gravity, so this takes the vectors as plain floats. The
 * compiler then vectorises it with no shuffles. */
static inline void fuse(float *restrict position, float *restrict velocity, float *restrict acceleration,
                        float *restrict low, float *restrict high, const float *restrict gravity,
                        size_t floats)
{
    for (size_t i = 0; i < floats; i++) {
        acceleration[i] = gravity[i] + velocity[i] * -0.1f + position[i] * -0.5f;
        velocity[i] += acceleration[i] * BENCH_DT;
        position[i] += velocity[i] * BENCH_DT;
        low[i] = position[i] - 1;
        high[i] = position[i] + 1;
    }
}

static inline void fuse_rows(const arrays *self, const vector *gravity, size_t begin, size_t count)
{
    fuse((float *)(self->position + begin), (float *)(self->velocity + begin),
         (float *)(self->acceleration + begin), (float *)(self->low + begin), (float *)(self->high + begin),
         (const float *)gravity, 3 * count);
    warm(self->heat + begin, count);
}

static void run_fused(void *state)
{
    enum {
        BLOCK_ROWS = 32
    };
    const arrays *self = state;
    vector gravity[BLOCK_ROWS];
    set_gravity(gravity, BLOCK_ROWS);
    size_t begin = 0;
    for (; begin + BLOCK_ROWS <= self->load.entities; begin += BLOCK_ROWS)
        fuse_rows(self, gravity, begin, BLOCK_ROWS);
    fuse_rows(self, gravity, begin, self->load.entities % BLOCK_ROWS);
}

/* Each of `variant` systems has an equal share of the arrays. */
static void run_independent(void *state)
{
    const arrays *self = state;
    const size_t share = self->load.entities / (size_t)self->load.variant;
    for (size_t begin = 0; begin < self->load.entities; begin += share)
        self->loops[0](self, begin, share);
}

static void run_chain(void *state)
{
    for (int i = 0; i < BENCH_CHAIN_LENGTH; i++)
        run_loops(state);
}

const bench_side arrays_iterate = ARRAYS_SIDE("arrays", arrays_create_iterate, run_loops);
const bench_side arrays_frame = ARRAYS_SIDE("arrays", arrays_create_frame, run_loops);
const bench_side arrays_frame_fused = ARRAYS_SIDE("hand-fused", arrays_create_frame, run_fused);
const bench_side arrays_frame_chunked = ARRAYS_SIDE("chunked loops", arrays_create_frame, run_chunks);
const bench_side arrays_independent = ARRAYS_SIDE("arrays", arrays_create_iterate, run_independent);
const bench_side arrays_chain = ARRAYS_SIDE("arrays", arrays_create_iterate, run_chain);
const bench_side arrays_spawn = ARRAYS_SIDE("arrays", arrays_create_iterate, fill);
