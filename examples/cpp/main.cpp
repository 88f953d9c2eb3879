// A fountain in C++17. Types, terms and values are written as in C, and lambdas serve as systems.
#include "common/example.h"

#include <cinttypes>
#include <cstdio>

namespace
{

struct Position {
    float x, y;
};
struct Velocity {
    float x, y;
};
struct Fountain {
    uint64_t seed, splashes;
};
struct Splash {
    float x;
};

CVY_COMPONENT(Position,
              .fields = CVY_FIELDS(CVY_FIELD(Position, x, CVY_F32), CVY_FIELD(Position, y, CVY_F32)));
CVY_COMPONENT(Velocity,
              .fields = CVY_FIELDS(CVY_FIELD(Velocity, x, CVY_F32), CVY_FIELD(Velocity, y, CVY_F32)));
CVY_COMPONENT(Fountain, .fields = CVY_FIELDS(CVY_FIELD(Fountain, seed, CVY_U64),
                                             CVY_FIELD(Fountain, splashes, CVY_U64)));
CVY_COMPONENT(Splash, .fields = CVY_FIELDS(CVY_FIELD(Splash, x, CVY_F32)));

constexpr float gravity = 9.81f;

Velocity launch(cvy_random random)
{
    // Unlike C, C++ evaluates what is between braces from left to right.
    return {cvy_random_float(&random) - 0.5f, 0.5f + 3 * cvy_random_float(&random)};
}

// C++17 has no designated initialisers, so a descriptor starts as zero and is assigned to.
void create_each(cvy_world *world, const char *name, const cvy_terms *terms, cvy_batch_fn each)
{
    cvy_system_desc desc{};
    desc.name = name;
    desc.terms = terms;
    desc.each = each;
    cvy_system_create(world, &desc);
}

void create_systems(cvy_world *world, Example *)
{
    create_each(world, "fall", CVY_TERMS(CVY_WRITE(Position), CVY_WRITE(Velocity)), [](cvy_batch *batch) {
        auto *position = cvy_write(batch, Position);
        auto *velocity = cvy_write(batch, Velocity);
        const float dt = batch->dt;
        for (size_t i = 0; i < batch->count; i++) {
            velocity[i].y -= gravity * dt;
            position[i].x += velocity[i].x * dt;
            position[i].y += velocity[i].y * dt;
        }
    });

    const auto *terms = CVY_TERMS(CVY_READ(Position), CVY_READ_RESOURCE(Fountain), CVY_SEND(Splash));
    create_each(world, "splash", terms, [](cvy_batch *batch) {
        const auto *position = cvy_read(batch, Position);
        const uint64_t seed = cvy_read_resource(batch, Fountain)->seed;
        for (size_t i = 0; i < batch->count; i++) {
            if (position[i].y < 0) {
                const Velocity velocity = launch(cvy_random_stream(seed, batch->tick, batch->entities[i]));
                cvy_send(batch, Splash, {position[i].x});
                cvy_defer_destroy(batch->commands, batch->entities[i]);
                cvy_defer_spawn(batch->commands, CVY_VALUE(Position, {0, 0}), CVY_COPY(Velocity, &velocity));
            }
        }
    });

    cvy_system_desc count{};
    count.name = "count";
    count.terms = CVY_TERMS(CVY_RECEIVE(Splash), CVY_WRITE_RESOURCE(Fountain));
    count.run = [](cvy_batch *batch) {
        size_t splashes = 0;
        cvy_receive(batch, Splash, &splashes);
        cvy_write_resource(batch, Fountain)->splashes += splashes;
    };
    cvy_system_create(world, &count);
}

void spawn(cvy_world *world, Example *example)
{
    cvy_set_resource(world, Fountain, {example->seed, 0});
    for (uint64_t i = 0; i < example->entities; i++) {
        const Velocity velocity = launch(cvy_random_stream(example->seed, UINT64_MAX, i));
        if (!cvy_spawn(world, CVY_ZERO(Position), CVY_COPY(Velocity, &velocity))) {
            return;
        }
    }
}

} // namespace

int main(int argc, char **argv)
{
    Example example{};
    example.name = "cpp";
    example.about = "A fountain, written in C++17.";
    example.landmark = CVY_TYPE(Fountain);
    example.create_systems = create_systems;
    example.spawn = spawn;
    example.finish = [](cvy_world *world, Example *) {
        std::printf("splashes: %" PRIu64 "\n", cvy_get_resource(world, Fountain)->splashes);
    };
    example.entities = 100000;
    example.frames = 100;
    example.seed = 1;
    example_parse(&example, argc, argv);
    return example_run(&example);
}
