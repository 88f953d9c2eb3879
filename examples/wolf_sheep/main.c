/* Runs the WolfSheep model, and writes the populations of every step as a table or a chart. */
#include "common/sharded.h"
#include "wolf_sheep/plot.h"
#include "wolf_sheep/shards.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *csv, *png;
    uint64_t first_step; /* above zero after --load */
    Census *history;     /* kept only if one of the files is wanted */
    size_t count, capacity;
} Record;

static void create_systems(cvy_world *world, Example *example)
{
    (void)example;
    wolf_sheep_create_systems(world);
}

static void spawn(cvy_world *world, Example *example)
{
    const Model model = wolf_sheep_model(example->entities, example->seed);
    wolf_sheep_spawn(world, &model);
}

static bool keeps_history(const Example *example)
{
    const Record *record = example->context;
    return record->csv || record->png;
}

static void remember(Example *example, Census census)
{
    Record *record = example->context;
    if (record->count == record->capacity) {
        const size_t capacity = 2 * record->capacity + 128;
        Census *grown = realloc(record->history, capacity * sizeof *grown);
        if (!grown) {
            example_fail(example, "there is no memory for the populations");
            return;
        }
        record->history = grown;
        record->capacity = capacity;
    }
    record->history[record->count++] = census;
}

static void take_census(cvy_world *world, Example *example)
{
    if (keeps_history(example)) {
        remember(example, wolf_sheep_census(world));
    }
}

static void start(cvy_world *world, Example *example)
{
    Record *record = example->context;
    record->first_step = cvy_world_frame(world);
    take_census(world, example);
}

static void step(cvy_world *world, Example *example)
{
    cvy_world_step(world, 1);
    take_census(world, example);
}

static bool write_csv(const Record *record)
{
    FILE *file = fopen(record->csv, "w");
    if (!file) {
        return false;
    }
    fputs("step,sheep,wolves,grass\n", file);
    for (size_t i = 0; i < record->count; i++) {
        const Census *census = &record->history[i];
        fprintf(file, "%" PRIu64 ",%zu,%zu,%zu\n", record->first_step + i, census->sheep, census->wolves,
                census->grass);
    }
    const bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

static void report(Example *example, Census census)
{
    const Record *record = example->context;
    printf("%zu sheep, %zu wolves, %zu cells of grass\n", census.sheep, census.wolves, census.grass);
    if (record->csv && !write_csv(record)) {
        example_fail(example, "cannot write \"%s\": %s", record->csv, strerror(errno));
    }
    if (record->png) {
        plot_write(example, record->png, record->history, record->count, record->first_step);
    }
}

static void finish(cvy_world *world, Example *example)
{
    report(example, wolf_sheep_census(world));
}

static void spawn_shards(cvy_shards *shards, Sharded *sharded)
{
    const Model model = wolf_sheep_model(sharded->example->entities, sharded->example->seed);
    wolf_sheep_shards_spawn(shards, &model);
}

static void take_census_of_shards(cvy_shards *shards, Example *example)
{
    if (keeps_history(example)) {
        remember(example, wolf_sheep_shards_census(shards));
    }
}

static void start_shards(cvy_shards *shards, Sharded *sharded)
{
    Record *record = sharded->example->context;
    record->first_step = sharded_frame(shards);
    take_census_of_shards(shards, sharded->example);
}

static void step_shards(cvy_shards *shards, Sharded *sharded)
{
    wolf_sheep_shards_step(shards);
    take_census_of_shards(shards, sharded->example);
}

static void finish_shards(cvy_shards *shards, Sharded *sharded)
{
    const Census census = wolf_sheep_shards_census(shards);
    if (sharded->speaks) {
        report(sharded->example, census);
    }
}

int main(int argc, char **argv)
{
    Record record = {0};
    Sharded sharded = {
        .model = wolf_sheep_shards_desc(),
        .spawn = spawn_shards,
        .start = start_shards,
        .step = step_shards,
        .finish = finish_shards,
    };
    Example example = {
        .name = "wolf_sheep",
        .about = "Sheep eat grass, and wolves eat sheep. The field grows with --entities, the first animals.",
        .flags = (const Flag[]){{"csv", "write the populations of every step", .text = &record.csv},
                                {"png", "plot them", .text = &record.png},
                                SHARDED_FLAGS(&sharded),
                                {0}},
        .context = &record,
        .landmark = CVY_TYPE(Model),
        .create_systems = create_systems,
        .spawn = spawn,
        .start = start,
        .step = step,
        .finish = finish,
        .entities = 1500,
        .frames = 100,
        .seed = 1,
    };
    example_parse(&example, argc, argv);
    sharded.example = &example;
    const int status = sharded_is_wanted(&sharded) ? sharded_run(&sharded) : example_run(&example);
    free(record.history);
    return status;
}
