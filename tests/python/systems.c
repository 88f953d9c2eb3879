/* Compiled systems and types, which the Python tests load beside their own. */
#include <covey/covey.h>

#include <signal.h>

typedef struct Position {
    float x, y;
} Position;
typedef struct Gravity {
    float pull;
} Gravity;
typedef struct Raw {
    int32_t words[2];
} Raw;
typedef int32_t Score;
typedef int32_t Rare;
typedef int32_t Lit;
CVY_COMPONENT(Position,
              .fields = CVY_FIELDS(CVY_FIELD(Position, x, CVY_F32), CVY_FIELD(Position, y, CVY_F32)));
CVY_COMPONENT(Gravity, .fields = CVY_FIELDS(CVY_FIELD(Gravity, pull, CVY_F32)));
CVY_COMPONENT(Raw);
CVY_COMPONENT(Score, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_I32)));
CVY_COMPONENT(Rare, .kind = CVY_SPARSE, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_I32)));
CVY_COMPONENT(Lit, .kind = CVY_ENABLEABLE, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_I32)));
CVY_BUFFER(Path, int32_t, 2);

void setup(cvy_world *world);
void setup_counter(cvy_world *world);
void setup_growth(cvy_world *world);
void setup_failure(cvy_world *world);
void setup_signal(cvy_world *world);
void setup_kinds(cvy_world *world);

static void fall(cvy_batch *batch)
{
    const Gravity *gravity = cvy_read_resource(batch, Gravity);
    Position *position = cvy_write(batch, Position);
    for (size_t i = 0; i < batch->count; i++) {
        position[i].y -= gravity->pull * batch->dt;
    }
}

void setup(cvy_world *world)
{
    cvy_set_resource(world, Gravity, {1});
    cvy_system_create(
        world, &(cvy_system_desc){.name = "fall",
                                  .each = fall,
                                  .terms = CVY_TERMS(CVY_WRITE(Position), CVY_READ_RESOURCE(Gravity))});
}

static void count_changes(cvy_batch *batch)
{
    Score *score = cvy_write(batch, Score);
    for (size_t i = 0; i < batch->count; i++) {
        score[i]++;
    }
}

void setup_counter(cvy_world *world)
{
    cvy_system_create(
        world, &(cvy_system_desc){.each = count_changes,
                                  .terms = CVY_TERMS(CVY_READ(Position, CVY_CHANGED), CVY_WRITE(Score))});
}

static void grow(cvy_batch *batch)
{
    cvy_spawn_many(batch->world, 100000, NULL, CVY_ZERO(Position));
}

void setup_growth(cvy_world *world)
{
    cvy_system_create(world, &(cvy_system_desc){.name = "grow", .exclusive = grow});
}

static void fail_batch(cvy_batch *batch)
{
    cvy_world_fail(batch->world, batch->first ? "a later batch" : "the first batch");
}

void setup_failure(cvy_world *world)
{
    cvy_system_create(
        world,
        &(cvy_system_desc){.name = "faulty", .each = fail_batch, .terms = CVY_TERMS(CVY_READ(Position))});
}

static void interrupt(cvy_batch *batch)
{
    if (batch->frame == 0 && raise(SIGINT)) {
        cvy_world_fail(batch->world, "no signal could be raised");
    }
}

void setup_signal(cvy_world *world)
{
    cvy_system_create(world, &(cvy_system_desc){.name = "interrupt", .exclusive = interrupt});
}

void setup_kinds(cvy_world *world)
{
    for (int32_t i = 0; i < 5; i++) {
        const cvy_entity entity =
            cvy_spawn(world, CVY_VALUE(Raw, {{i, -i}}), CVY_VALUE(Lit, {i}), CVY_ZERO(Path));
        cvy_set(world, entity, Rare, {10 * i});
        cvy_enable(world, entity, Lit, i != 2);
    }
}
