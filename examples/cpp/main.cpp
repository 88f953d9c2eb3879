// A fountain in C++17. Plain structs are the components, and a lambda's parameters are its system's terms.
#include "common/example.h"

#include <covey/covey.hpp>

#include <cinttypes>
#include <cstdio>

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

// Fields are optional. They let the report and the explorer show values by name.
template <> struct cvy::traits<Position> {
    static auto fields()
    {
        return cvy::fields(cvy::field("x", &Position::x), cvy::field("y", &Position::y));
    }
};
template <> struct cvy::traits<Velocity> {
    static auto fields()
    {
        return cvy::fields(cvy::field("x", &Velocity::x), cvy::field("y", &Velocity::y));
    }
};
template <> struct cvy::traits<Fountain> {
    static auto fields()
    {
        return cvy::fields(cvy::field("seed", &Fountain::seed), cvy::field("splashes", &Fountain::splashes));
    }
};
template <> struct cvy::traits<Splash> {
    static auto fields()
    {
        return cvy::fields(cvy::field("x", &Splash::x));
    }
};

namespace
{

constexpr float gravity = 9.81f;

Velocity launch(cvy_random random)
{
    // Unlike C, C++ evaluates what is between braces from left to right.
    return {cvy_random_float(&random) - 0.5f, 0.5f + 3 * cvy_random_float(&random)};
}

void create_systems(cvy::world &world, const Example &)
{
    world.system("fall", [](cvy::batch &batch, Position &position, Velocity &velocity) {
        velocity.y -= gravity * batch.dt();
        position.x += velocity.x * batch.dt();
        position.y += velocity.y * batch.dt();
    });

    world.system("splash", [](cvy::batch &batch, cvy::entity drop, const Position &position,
                              cvy::resource<const Fountain> fountain, cvy::send<Splash> splash) {
        if (position.y < 0) {
            splash({position.x});
            batch.destroy(drop);
            batch.spawn(Position{0, 0}, launch(batch.random(fountain->seed, drop)));
        }
    });

    // With no component among its parameters, a system runs once in each frame.
    world.system("count", [](cvy::receive<Splash> splashes, cvy::resource<Fountain> fountain) {
        fountain->splashes += splashes.size();
    });
}

void spawn(cvy::world &world, const Example &example)
{
    world.set_resource(Fountain{example.seed, 0});
    for (uint64_t i = 0; i < example.entities; i++) {
        world.spawn(Position{0, 0}, launch(cvy_random_stream(example.seed, UINT64_MAX, i)));
    }
}

void finish(cvy::world &world, const Example &)
{
    std::printf("splashes: %" PRIu64 "\n", world.get_resource<Fountain>()->splashes);
}

// The frame around the examples is C. It owns the world, and no exception may reach it.
template <void (*stage)(cvy::world &, const Example &)> void from_c(cvy_world *raw, Example *example) noexcept
{
    try {
        cvy::world world = cvy::world::borrow(raw);
        stage(world, *example);
    } catch (const cvy::error &) {
        example->failed = true; // the world has printed it
    } catch (const std::exception &exception) {
        example_fail(example, "%s", exception.what());
    }
}

} // namespace

int main(int argc, char **argv)
{
    Example example{};
    example.name = "cpp";
    example.about = "A fountain, written in C++17.";
    example.landmark = cvy::type_of<Fountain>();
    example.create_systems = from_c<create_systems>;
    example.spawn = from_c<spawn>;
    example.finish = from_c<finish>;
    example.entities = 100000;
    example.frames = 100;
    example.seed = 1;
    example_parse(&example, argc, argv);
    return example_run(&example);
}
