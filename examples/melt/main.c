/* Runs the melt, and prints its temperature and energies as it goes. */
#include "common/sharded.h"
#include "melt/shards.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    uint64_t interval; /* steps from one line of the table to the next */
    uint64_t last;     /* the run's last step, which has a line too */
} Table;

static void create_systems(cvy_world *world, Example *example)
{
    (void)example;
    melt_create_systems(world);
}

static void spawn(cvy_world *world, Example *example)
{
    melt_spawn(world, example->entities, example->seed);
}

static void print_line(uint64_t frame, Thermo thermo)
{
    printf("%8" PRIu64 " %13.7f %13.7f %13.7f\n", frame, thermo.temperature, thermo.pair_energy,
           thermo.total_energy);
}

static void print_head(uint64_t frame, Thermo thermo)
{
    printf("%8s %13s %13s %13s\n", "step", "temperature", "pair energy", "total energy");
    print_line(frame, thermo);
}

static bool has_line(const Table *table, uint64_t frame)
{
    return frame % table->interval == 0 || frame == table->last;
}

static void start(cvy_world *world, Example *example)
{
    Table *table = example->context;
    table->last = cvy_world_frame(world) + example->frames;
    print_head(cvy_world_frame(world), melt_thermo(world));
}

static void step(cvy_world *world, Example *example)
{
    if (cvy_group_run(world, CVY_FRAME, 1, MELT_TIME_STEP) == CVY_OK &&
        has_line(example->context, cvy_world_frame(world))) {
        print_line(cvy_world_frame(world), melt_thermo(world));
    }
}

static void spawn_shards(cvy_shards *shards, Sharded *sharded)
{
    melt_shards_spawn(shards, sharded->example->entities, sharded->example->seed);
}

static void start_shards(cvy_shards *shards, Sharded *sharded)
{
    Table *table = sharded->example->context;
    table->last = sharded_frame(shards) + sharded->example->frames;
    const Thermo thermo = melt_shards_thermo(shards);
    if (sharded->speaks) {
        print_head(sharded_frame(shards), thermo);
    }
}

static void step_shards(cvy_shards *shards, Sharded *sharded)
{
    const uint64_t frame = sharded_frame(shards);
    if (melt_shards_step(shards, frame) == CVY_OK && has_line(sharded->example->context, frame + 1)) {
        const Thermo thermo = melt_shards_thermo(shards);
        if (sharded->speaks) {
            print_line(frame + 1, thermo);
        }
    }
}

int main(int argc, char **argv)
{
    Table table = {.interval = 20};
    Sharded sharded = {
        .model = melt_shards_desc(), .spawn = spawn_shards, .start = start_shards, .step = step_shards};
    Example example = {
        .name = "melt",
        .about = "A crystal of Lennard-Jones atoms melts. --entities is rounded up to a whole lattice.",
        .flags = (const Flag[]){{"thermo", "steps between lines of the table", .number = &table.interval,
                                 .least = 1},
                                SHARDED_FLAGS(&sharded),
                                {0}},
        .context = &table,
        .landmark = CVY_TYPE(Box),
        .create_systems = create_systems,
        .spawn = spawn,
        .start = start,
        .step = step,
        .entities = 32000,
        .frames = 100,
        .seed = 1,
    };
    example_parse(&example, argc, argv);
    sharded.example = &example;
    return sharded_is_wanted(&sharded) ? sharded_run(&sharded) : example_run(&example);
}
