// The program that the `cpp-compile` case compiles. Sparks fly, and are replaced when their fuses burn down.
#include <covey/covey.hpp>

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

int main()
{
    cvy::world world;
    for (int i = 0; i < 1000; i++) {
        world.spawn(Position{0, 0}, Velocity{float(i % 100), 1}, Fuse{1 + i % 60});
    }
    world.system("move", [](cvy::batch &batch, Position &position, const Velocity &velocity) {
        position.x += velocity.x * batch.dt();
        position.y += velocity.y * batch.dt();
    });
    world.system("burn", [](cvy::batch &batch, cvy::entity spark, Fuse &fuse, const Position &position) {
        if (--fuse.frames <= 0) {
            batch.destroy(spark);
            batch.spawn(position, Velocity{-position.y, position.x}, Fuse{30});
        }
    });
    for (int frame = 0; frame < 300; frame++) {
        world.step(1.0f / 60);
    }
    long frames = 0;
    world.each([&frames](const Fuse &fuse) { frames += fuse.frames; });
    std::printf("%ld frames left to burn\n", frames);
}
