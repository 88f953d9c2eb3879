/* A small simulation whose final hash is the same with every compiler, processor and worker count, in chaos
 * mode, and when frames are rolled back. It needs only the public header, so that ports can run it too. */
#include <covey/covey.h>

#include <inttypes.h>
#include <stdio.h>

#define GOLDEN_HASH UINT64_C(0x1d0295681e7af5df)

typedef struct Motion {
    float x, speed;
    uint8_t bounces;
} Motion;
CVY_COMPONENT(Motion, .fields = CVY_FIELDS(CVY_FIELD(Motion, x, CVY_F32), CVY_FIELD(Motion, speed, CVY_F32),
                                           CVY_FIELD(Motion, bounces, CVY_U8)));

typedef struct Spark {
    float x, age;
} Spark;
CVY_COMPONENT(Spark, .kind = CVY_ENABLEABLE);

typedef struct Bounce {
    cvy_entity ball;
} Bounce;
CVY_COMPONENT(Bounce, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Bounce, ball)));

typedef struct Energy {
    float total;
} Energy;
CVY_COMPONENT(Energy);

CVY_BUFFER(Trail, float, 2);

/* A compiler may fuse a product with a sum, which rounds differently. Products here are by powers of two, and
 * so exact either way. */
static void fall(cvy_batch *batch)
{
    Motion *motions = cvy_write(batch, Motion);
    Trail *trails = cvy_write(batch, Trail);
    for (size_t i = 0; i < batch->count; i++) {
        Motion *motion = &motions[i];
        motion->speed -= 9.81F * batch->dt;
        motion->x += motion->speed * batch->dt;
        if (motion->x < 0) {
            motion->x = -motion->x;
            motion->speed /= -1.3F;
            motion->bounces++;
            cvy_buffer_append(batch, Trail, &trails[i], &motion->speed, 1);
            cvy_send(batch, Bounce, {batch->entities[i]});
        }
        if (motion->bounces == 5) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
        }
    }
}

static void strike_sparks(cvy_batch *batch)
{
    size_t count = 0;
    const Bounce *bounces = cvy_receive(batch, Bounce, &count);
    for (size_t i = 0; i < count; i += 3) {
        cvy_entity spark = cvy_defer_spawn(batch->commands, CVY_ZERO(Spark), CVY_COPY(Bounce, &bounces[i]));
        cvy_defer_set_parent(batch->commands, spark, bounces[i].ball);
    }
}

static void follow(cvy_batch *batch)
{
    Spark *sparks = cvy_write(batch, Spark);
    for (size_t i = 0; i < batch->count; i++) {
        const Motion *parent = cvy_read_parent(batch, i, Motion);
        sparks[i].x += parent ? parent->x / 3 : 0;
        sparks[i].age += batch->dt;
        if (sparks[i].age > 1) {
            cvy_row_enable(batch, i, Spark, false);
        }
    }
}

static void add_energy(void *total, const void *part, void *context)
{
    (void)context;
    ((Energy *)total)->total += ((const Energy *)part)->total;
}

static void measure(cvy_batch *batch)
{
    const Motion *motions = cvy_read(batch, Motion);
    float sum = 0;
    for (size_t i = 0; i < batch->count; i++) {
        sum += motions[i].x / 7;
    }
    cvy_reduce(batch, Energy, add_energy, {sum});
}

static bool populate(cvy_world *world)
{
    const cvy_system_desc systems[] = {
        {.each = fall, .terms = CVY_TERMS(CVY_WRITE(Motion), CVY_WRITE(Trail), CVY_SEND(Bounce))},
        {.run = strike_sparks, .terms = CVY_TERMS(CVY_RECEIVE(Bounce))},
        {.each = follow, .terms = CVY_TERMS(CVY_WRITE(Spark), CVY_PARENT(Motion))},
        {.each = measure, .terms = CVY_TERMS(CVY_READ(Motion), CVY_REDUCE(Energy))},
    };
    bool made = cvy_set_resource(world, Energy, {0}) == CVY_OK;
    for (size_t i = 0; made && i < sizeof systems / sizeof *systems; i++) {
        made = cvy_system_create(world, &systems[i]) != 0;
    }
    for (int i = 0; made && i < 5000; i++) {
        made = cvy_spawn(world, CVY_VALUE(Motion, {(float)(i * 37 % 1000) / 90, 0, 0}), CVY_ZERO(Trail)) != 0;
    }
    return made;
}

/* Zero if anything fails. */
static uint64_t simulate(int workers, uint64_t chaos, bool mispredicts)
{
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = workers});
    cvy_snapshot *snapshot = world ? cvy_snapshot_create(world) : NULL;
    bool failed = !snapshot || !populate(world) || cvy_world_set_chaos(world, chaos);
    for (int frame = 0; !failed && frame < 80; frame++) {
        if (mispredicts && frame % 8 == 0) {
            failed = cvy_snapshot_take(world, snapshot) || cvy_world_step(world, 0.5F) ||
                     cvy_snapshot_restore(world, snapshot);
        }
        failed = failed || cvy_world_step(world, 0.0625F);
    }
    uint64_t hash = failed || cvy_world_validate(world) ? 0 : cvy_world_hash(world);
    cvy_world_destroy(world);
    return hash;
}

int main(void)
{
    static const struct {
        int workers;
        unsigned chaos;
        bool mispredicts;
    } runs[] = {{1, 0, false}, {2, 0, false}, {3, 0, true}, {8, 0, false}, {1, 7, true}, {4, 11, false}};
    int status = 0;
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        uint64_t hash = simulate(runs[i].workers, runs[i].chaos, runs[i].mispredicts);
        printf("%d workers, chaos %u%s: hash %016" PRIx64 "%s\n", runs[i].workers, runs[i].chaos,
               runs[i].mispredicts ? ", rolled back" : "", hash,
               hash == GOLDEN_HASH ? "" : ", not the golden one");
        status |= hash != GOLDEN_HASH;
    }
    return status;
}
