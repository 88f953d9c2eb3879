/* What a user of any package would write: cells that age and divide. Its line is the same at any worker
 * count. Usage: program WORKERS */
#include <covey/covey.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    uint32_t age, span;
} Cell;

CVY_COMPONENT(Cell);

static void divide(cvy_batch *batch)
{
    Cell *cell = cvy_write(batch, Cell);

    for (size_t i = 0; i < batch->count; i++) {
        if (++cell[i].age == cell[i].span) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            cvy_defer_spawn(batch->commands, CVY_VALUE(Cell, {0, cell[i].span + 20}));
            cvy_defer_spawn(batch->commands, CVY_VALUE(Cell, {0, cell[i].span + 21}));
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        return 2;
    }
    cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = (int)strtol(argv[1], NULL, 10)});
    if (!world) {
        return 1;
    }

    for (uint32_t i = 0; i < 20000; i++) {
        cvy_spawn(world, CVY_VALUE(Cell, {0, 1 + i % 20}));
    }
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "divide",
                                 .terms = CVY_TERMS(CVY_WRITE(Cell)),
                                 .each = divide,
                             });

    cvy_result result = CVY_OK;
    for (int frame = 0; frame < 20 && result == CVY_OK; frame++) {
        result = cvy_world_step(world, 1.0f);
    }

    printf("covey %d.%d.%d: %zu cells, hash %016" PRIx64 "\n", cvy_version() / 10000,
           cvy_version() / 100 % 100, cvy_version() % 100, cvy_world_count(world), cvy_world_hash(world));
    cvy_world_destroy(world);
    return result == CVY_OK ? 0 : 1;
}
