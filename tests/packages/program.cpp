// program.c in C++, which prints the same line. Usage: program_cpp WORKERS
#include <covey/covey.hpp>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

struct Cell {
    uint32_t age, span;
};

int main(int argc, char **argv)
try {
    cvy::world world(argc == 2 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 0);
    for (uint32_t i = 0; i < 20000; i++) {
        world.spawn(Cell{0, 1 + i % 20});
    }
    world.system("divide", [](cvy::batch &batch, cvy::entity self, Cell &cell) {
        if (++cell.age == cell.span) {
            batch.destroy(self);
            batch.spawn(Cell{0, cell.span + 20});
            batch.spawn(Cell{0, cell.span + 21});
        }
    });
    for (int frame = 0; frame < 20; frame++) {
        world.step(1.0f);
    }
    std::printf("covey %d.%d.%d: %zu cells, hash %016" PRIx64 "\n", CVY_VERSION_MAJOR, CVY_VERSION_MINOR,
                CVY_VERSION_PATCH, world.count(), world.hash());
    return 0;
} catch (...) {
    return 1;
}
