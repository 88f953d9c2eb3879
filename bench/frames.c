/* The cases that step systems and change no structure: Covey's sides, and the rows. */
#include "peers/peers.h"
#include "scene.h"

typedef vector Acceleration, Low, High;
typedef float Heat;
CVY_COMPONENT(Acceleration);
CVY_COMPONENT(Low);
CVY_COMPONENT(High);
CVY_COMPONENT(Heat);
CVY_COMPONENT(Work);

enum {
    UNTOUCHED_COLUMNS = 8,
    SERIAL_SYSTEMS = 8,
    SERIAL_MICROSECONDS = 100
};

static void fall(cvy_batch *batch)
{
    set_gravity(cvy_write(batch, Acceleration), batch->count);
}

static void drag(cvy_batch *batch)
{
    add_scaled(cvy_write(batch, Acceleration), cvy_read(batch, Velocity), -0.1f, batch->count);
}

static void spring(cvy_batch *batch)
{
    add_scaled(cvy_write(batch, Acceleration), cvy_read(batch, Position), -0.5f, batch->count);
}

static void accelerate(cvy_batch *batch)
{
    add_scaled(cvy_write(batch, Velocity), cvy_read(batch, Acceleration), batch->dt, batch->count);
}

static void move(cvy_batch *batch)
{
    add_scaled(cvy_write(batch, Position), cvy_read(batch, Velocity), batch->dt, batch->count);
}

static void bound_below(cvy_batch *batch)
{
    set_offset(cvy_write(batch, Low), cvy_read(batch, Position), -1, batch->count);
}

static void bound_above(cvy_batch *batch)
{
    set_offset(cvy_write(batch, High), cvy_read(batch, Position), 1, batch->count);
}

static void heat_up(cvy_batch *batch)
{
    warm(cvy_write(batch, Heat), batch->count);
}

static void add_each(scene *self, const char *name, cvy_batch_fn each, const cvy_terms *terms)
{
    cvy_system_create(self->world, &(cvy_system_desc){.name = name, .each = each, .terms = terms});
}

static void add_move(scene *self, const char *name)
{
    add_each(self, name, move, CVY_TERMS(CVY_WRITE(Position), CVY_READ(Velocity)));
}

/* The variant is the number of untouched columns. They are left out of the checksum. */
static void *create_iterate(const bench_load *load)
{
    scene *self = scene_create(load);
    cvy_value untouched[UNTOUCHED_COLUMNS];
    scene_make_types(self, UNTOUCHED_COLUMNS, sizeof(vector));
    for (size_t i = 0; i < UNTOUCHED_COLUMNS; i++)
        untouched[i] = (cvy_value){.type = &self->types[i].type};
    scene_spawn(self, 0, load->entities, CVY_TYPE(Position), untouched, (size_t)load->variant);
    add_move(self, "move");
    return self;
}

/* The variant is the number of archetypes. */
static void *create_fragmented(const bench_load *load)
{
    scene *self = scene_create(load);
    scene_fill_archetypes(self, (size_t)load->variant);
    add_move(self, "move");
    return self;
}

static void *create_frame(const bench_load *load)
{
    scene *self = scene_create(load);
    const cvy_value extras[] = {CVY_ZERO(Acceleration), CVY_ZERO(Low), CVY_ZERO(High), CVY_ZERO(Heat)};
    scene_spawn(self, 0, load->entities, CVY_TYPE(Position), extras, sizeof extras / sizeof *extras);
    add_each(self, "fall", fall, CVY_TERMS(CVY_WRITE(Acceleration)));
    add_each(self, "drag", drag, CVY_TERMS(CVY_WRITE(Acceleration), CVY_READ(Velocity)));
    add_each(self, "spring", spring, CVY_TERMS(CVY_WRITE(Acceleration), CVY_READ(Position)));
    add_each(self, "accelerate", accelerate, CVY_TERMS(CVY_WRITE(Velocity), CVY_READ(Acceleration)));
    add_move(self, "move");
    add_each(self, "bound below", bound_below, CVY_TERMS(CVY_WRITE(Low), CVY_READ(Position)));
    add_each(self, "bound above", bound_above, CVY_TERMS(CVY_WRITE(High), CVY_READ(Position)));
    add_each(self, "heat up", heat_up, CVY_TERMS(CVY_WRITE(Heat)));
    return self;
}

static uint64_t sum_motion(void *state)
{
    return scene_sum(state, CVY_TYPE(Position)) + scene_sum(state, CVY_TYPE(Velocity));
}

static uint64_t sum_frame(void *state)
{
    return sum_motion(state) + scene_sum(state, CVY_TYPE(Acceleration)) + scene_sum(state, CVY_TYPE(Low)) +
           scene_sum(state, CVY_TYPE(High)) + scene_sum(state, CVY_TYPE(Heat));
}

static void move_own_column(cvy_batch *batch)
{
    add_scaled(cvy_write_type(batch, batch->context), cvy_read(batch, Velocity), batch->dt, batch->count);
}

/* The variant is the number of systems. Each has entities, and a type for their positions, of its own. */
static void *create_independent(const bench_load *load)
{
    scene *self = scene_create(load);
    const size_t systems = (size_t)load->variant;
    scene_make_types(self, systems, sizeof(vector));
    for (size_t i = 0; i < systems; i++) {
        cvy_type *own = &self->types[i].type;
        scene_spawn(self, share_start(load->entities, systems, i),
                    share_start(load->entities, systems, i + 1), own, NULL, 0);
        const cvy_term write_own = {.type = own, .access = CVY_ACCESS_WRITE};
        cvy_system_create(self->world, &(cvy_system_desc){.each = move_own_column,
                                                          .terms = CVY_TERMS(write_own, CVY_READ(Velocity)),
                                                          .context = own});
    }
    return self;
}

static void *create_chain(const bench_load *load)
{
    scene *self = scene_create(load);
    scene_fill(self);
    for (int i = 0; i < BENCH_CHAIN_LENGTH; i++)
        add_move(self, NULL);
    return self;
}

static void toil(cvy_batch *batch)
{
    bench_toil(cvy_write(batch, Work), batch->count);
}

static void *create_skewed(const bench_load *load)
{
    scene *self = scene_create(load);
    for (size_t i = 0; i < load->entities; i++) {
        const Work work = first_work(i, load->entities);
        cvy_spawn(self->world, CVY_COPY(Work, &work));
    }
    add_each(self, "toil", toil, CVY_TERMS(CVY_WRITE(Work)));
    return self;
}

static uint64_t sum_work(void *state)
{
    return scene_sum(state, CVY_TYPE(Work));
}

static void hold_worker(cvy_batch *batch)
{
    ++*(uint64_t *)batch->state;
    bench_spin(SERIAL_MICROSECONDS);
}

static const char *const serial_names[SERIAL_SYSTEMS] = {"a", "b", "c", "d", "e", "f", "g", "h"};

static void *create_serial(const bench_load *load)
{
    scene *self = scene_create(load);
    for (size_t i = 0; i < SERIAL_SYSTEMS; i++)
        cvy_system_create(
            self->world,
            &(cvy_system_desc){.name = serial_names[i], .run = hold_worker, .state_size = sizeof(uint64_t)});
    return self;
}

static uint64_t sum_serial(void *state)
{
    cvy_world *world = scene_world(state);
    uint64_t runs = 0;
    for (size_t i = 0; i < SERIAL_SYSTEMS; i++)
        runs += *(const uint64_t *)cvy_system_state(world, cvy_system_find(world, serial_names[i]));
    return bench_hash(&runs, sizeof runs);
}

/* The ideal side of `serial` only counts the runs that are due, and works out how long they need take. */
static void *create_ideal(const bench_load *load)
{
    return bench_jobs_create(load, NULL);
}

static void run_ideal(void *state)
{
    ((bench_jobs *)state)->total += SERIAL_SYSTEMS;
}

static uint64_t sum_ideal(void *state)
{
    return bench_hash(&((bench_jobs *)state)->total, sizeof(uint64_t));
}

static double time_ideal(void *state)
{
    const int workers = ((bench_jobs *)state)->load.workers;
    const int turns = (SERIAL_SYSTEMS + workers - 1) / workers;
    return turns * SERIAL_MICROSECONDS;
}

const bench_side covey_iterate = SCENE_SIDE(create_iterate, NULL, scene_step, sum_motion);
const bench_side covey_fragmented = SCENE_SIDE(create_fragmented, NULL, scene_step, sum_motion);
const bench_side covey_frame = SCENE_SIDE(create_frame, NULL, scene_step, sum_frame);
const bench_side covey_independent = SCENE_SIDE(create_independent, NULL, scene_step, scene_checksum);
static const bench_side covey_chain = SCENE_SIDE(create_chain, NULL, scene_step, sum_motion);
static const bench_side covey_skewed = SCENE_SIDE(create_skewed, NULL, scene_step, sum_work);
static const bench_side covey_serial = SCENE_SIDE(create_serial, NULL, scene_step, sum_serial);
static const bench_side ideal_serial = {.name = "the ideal",
                                        .create = create_ideal,
                                        .run = run_ideal,
                                        .checksum = sum_ideal,
                                        .destroy = bench_jobs_destroy,
                                        .figure = time_ideal};

static void list_iterate(bench_suite *suite, const char *name, int untouched, const char *note)
{
    for (size_t entities = 100000; entities <= 10000000; entities *= 10) {
        bench_row row = {.name = name, .load = {.entities = entities, .variant = untouched}, .note = note};
        row.ours = &covey_iterate;
        bench_add_at(suite, row, 1, &arrays_iterate, entities == 1000000 ? 1.10 : 1.05);
        bench_add_at(suite, row, BENCH_MANY, OPENMP(iterate), 1.15);
    }
}

void bench_list_frames(bench_suite *suite)
{
    bench_row row = {.name = "iterate", .load = {.entities = 10000}, .ours = &covey_iterate};
    bench_add_at(suite, row, 1, &arrays_iterate, 1.25);
    bench_add_at(suite, row, BENCH_MANY, &arrays_iterate, 1.25);
    list_iterate(suite, "iterate", 0, "\"arrays\" are plain loops on one thread, over arrays on huge pages.");
    list_iterate(suite, "iterate-wide", UNTOUCHED_COLUMNS,
                 "the entities have eight more, untouched columns.");

    row = (bench_row){.name = "fragmented", .load = {.entities = 100000, .variant = 1024}};
    row.ours = &covey_fragmented;
    bench_add_at(suite, row, 1, FLECS(fragmented), 0.7);

    for (size_t entities = 100000; entities <= 10000000; entities *= 100) {
        row = (bench_row){.name = "frame", .load = {.entities = entities}, .ours = &covey_frame};
        bench_add_at(suite, row, 1, &arrays_frame, 0.75);
        bench_add_at(suite, row, BENCH_MANY, OPENMP(frame), 0.75);
        row.note =
            "\"hand-fused\" is one loop that does the work of all eight systems. \"chunked loops\" are the "
            "eight bare loops over 1,024 rows at a time, which is the floor for fusing them.";
        bench_add_at(suite, row, 1, &arrays_frame_fused, 0);
        bench_add_at(suite, row, 1, &arrays_frame_chunked, 0);
    }

    row = (bench_row){.name = "independent", .load = {.entities = 100000, .variant = 100}};
    row.ours = &covey_independent;
    bench_add_at(suite, row, 1, &arrays_independent, 1.3);
    bench_add_at(suite, row, BENCH_MANY, &arrays_independent, 1.0);

    row = (bench_row){.name = "chain", .load = {.entities = 10000}, .ours = &covey_chain, .unit = BENCH_US};
    bench_add_at(suite, row, 1, &arrays_chain, 1.05);
    bench_add_at(suite, row, BENCH_MANY, &arrays_chain, 0.7);

    row =
        (bench_row){.name = "skewed", .load = {.entities = 100000}, .ours = &covey_skewed, .unit = BENCH_US};
    bench_add_at(suite, row, BENCH_MANY, OPENMP(skewed), 1.03);

    row = (bench_row){.name = "serial", .ours = &covey_serial, .unit = BENCH_US};
    bench_add_at(suite, row, BENCH_MANY, &ideal_serial, 1.07);
}
