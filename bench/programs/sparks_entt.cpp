// sparks.cpp on EnTT, with the smallest of its headers that serves.
#include <entt/entity/registry.hpp>

#include <cstdio>

struct Position {
    float x, y;
};
struct Velocity {
    float x, y;
};
struct Fuse {
    int frames;
};

static void spawn(entt::registry &registry, Position position, Velocity velocity, Fuse fuse)
{
    const entt::entity spark = registry.create();
    registry.emplace<Position>(spark, position);
    registry.emplace<Velocity>(spark, velocity);
    registry.emplace<Fuse>(spark, fuse);
}

int main()
{
    entt::registry registry;
    for (int i = 0; i < 1000; i++) {
        spawn(registry, {0, 0}, {float(i % 100), 1}, {1 + i % 60});
    }
    for (int frame = 0; frame < 300; frame++) {
        registry.view<Position, const Velocity>().each([](Position &position, const Velocity &velocity) {
            position.x += velocity.x * (1.0f / 60);
            position.y += velocity.y * (1.0f / 60);
        });
        registry.view<Fuse, const Position>().each(
            [&registry](entt::entity spark, Fuse &fuse, Position position) {
                if (--fuse.frames <= 0) {
                    registry.destroy(spark);
                    spawn(registry, position, {-position.y, position.x}, {30});
                }
            });
    }
    long frames = 0;
    registry.view<const Fuse>().each([&frames](const Fuse &fuse) { frames += fuse.frames; });
    std::printf("%ld frames left to burn\n", frames);
}
