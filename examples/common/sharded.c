/* Runs an example in shards. MPI is started only under mpirun, or for a checkpoint. */
#include "common/sharded.h"

#include "common/stopwatch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef HAVE_MPI
#include <covey/mpi.h>
#endif

enum {
    DEFAULT_SHARDS = 8,
    STATUS_BAD_USAGE = 2
};

enum {
    ENTITIES,
    MESSAGES,
    BYTES,
    MIGRANTS,
    GHOSTS,
    EVENTS,
    FIGURES
};
typedef struct {
    uint64_t of[FIGURES];
} Figures;

typedef struct {
    Sharded *sharded;
    cvy_shards *shards;
    struct cvy_mpi *mpi; /* null in a process that runs alone */
    int ranks;
    Figures sent, counted; /* by the frames so far; the shards' own figures when that was last brought up */
    uint64_t moved;
} Run;

/* Open MPI, MPICH and Slurm each set one of these. */
static bool is_a_rank(void)
{
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMI_RANK") || getenv("PMIX_RANK");
}

static bool asks_for_shards(const Sharded *sharded)
{
    return sharded->shards || sharded->checkpoint || sharded->balance || is_a_rank();
}

static bool is_a_checkpoint(const char *folder)
{
    char path[FILENAME_MAX];
    const int length = snprintf(path, sizeof path, "%s/checkpoint", folder);
    FILE *file = length > 0 && (size_t)length < sizeof path ? fopen(path, "rb") : NULL;
    return file && fclose(file) == 0;
}

bool sharded_is_wanted(const Sharded *sharded)
{
    return asks_for_shards(sharded) || (sharded->example->load && is_a_checkpoint(sharded->example->load));
}

static cvy_world *first_held(const cvy_shards *shards)
{
    const cvy_shard_info *shard = shards->shard;
    while (!shard->world) {
        shard++;
    }
    return shard->world;
}

uint64_t sharded_frame(const cvy_shards *shards)
{
    return cvy_world_frame(first_held(shards));
}

static void report_error(cvy_result code, const char *message, void *context)
{
    Example *example = context;
    fprintf(stderr, "%s: %s\n", example->name, message);
    example->failed |= code != CVY_WARNING;
}

static void read_figures(cvy_world *world, uint32_t shard, void *part, void *context)
{
    const cvy_shard_info *info = &((const cvy_shards *)context)->shard[shard];
    const cvy_query owned = cvy_query_create(world, NULL);
    *(Figures *)part = (Figures){{cvy_query_count(world, owned), info->messages, info->bytes, info->migrants,
                                  info->ghosts, info->events}};
    cvy_query_destroy(world, owned);
}

static void add_figures(void *total, const void *part, void *context)
{
    (void)context;
    for (int i = 0; i < FIGURES; i++) {
        ((Figures *)total)->of[i] += ((const Figures *)part)->of[i];
    }
}

static Figures total_figures(cvy_shards *shards)
{
    Figures total = {0};
    cvy_shards_each(shards, &(cvy_shards_each_desc){read_figures, shards, sizeof total, add_figures, &total});
    return total;
}

static void count_traffic(Run *run)
{
    const Figures now = total_figures(run->shards);
    for (int i = MESSAGES; i < FIGURES; i++) {
        run->sent.of[i] += now.of[i] - run->counted.of[i];
    }
    run->counted = now;
}

#ifdef HAVE_MPI

static void start_mpi(Run *run, const cvy_shards_desc *model)
{
    run->mpi = cvy_mpi_create(model, NULL);
    run->shards = run->mpi->shards;
    run->ranks = run->mpi->ranks;
    run->sharded->speaks = run->mpi->rank == 0;
    if (run->sharded->example->load) {
        cvy_mpi_load(run->mpi, run->sharded->example->load);
    }
}

static void between_frames(Run *run, uint64_t frames, bool is_last)
{
    const Sharded *sharded = run->sharded;
    if (sharded->example->failed) {
        cvy_mpi_fail(run->mpi, "the example has failed");
    }
    if (sharded->example->save && (is_last || (sharded->checkpoint && frames % sharded->checkpoint == 0))) {
        cvy_mpi_save(run->mpi, sharded->example->save);
    }
    if (sharded->balance && !is_last && frames % sharded->balance == 0) {
        /* The figures of a shard start afresh when it moves. */
        count_traffic(run);
        run->moved += cvy_mpi_balance(run->mpi, NULL);
        run->counted = total_figures(run->shards);
    }
}

static void end_mpi(Run *run)
{
    cvy_mpi_destroy(run->mpi);
}

#else

static void start_mpi(Run *run, const cvy_shards_desc *model)
{
    (void)model;
    example_fail(run->sharded->example, "%s needs MPI, and this program was built without it",
                 is_a_rank() ? "mpirun" : "saving or loading shards");
}

static void between_frames(Run *run, uint64_t frames, bool is_last)
{
    (void)run, (void)frames, (void)is_last;
}

static void end_mpi(Run *run)
{
    (void)run;
}

#endif

static void check_landmark(cvy_world *world, uint32_t shard, void *part, void *context)
{
    const Example *example = context;
    (void)shard, (void)part;
    if (!cvy_get_resource_type(world, example->landmark)) {
        cvy_world_fail(world, "the checkpoint was saved by another program");
    }
}

/* A shard that moves gets a new world, which must be shuffled too. */
static void create_world(cvy_world *world, uint32_t shard, void *context)
{
    const Sharded *sharded = context;
    cvy_world_set_chaos(world, sharded->example->chaos);
    sharded->model.create(world, shard, NULL);
}

static void make_shards(Run *run)
{
    Sharded *sharded = run->sharded;
    Example *example = sharded->example;
    cvy_shards_desc model = sharded->model;
    model.name = example->name;
    model.count = sharded->shards ? (uint32_t)sharded->shards : DEFAULT_SHARDS;
    model.workers = (int)example->workers;
    model.create = create_world;
    model.context = sharded;
    model.on_error = report_error;
    model.error_context = example;
    sharded->speaks = true;
    if (is_a_rank() || example->load || example->save) {
        start_mpi(run, &model);
    } else {
        run->shards = cvy_shards_create(&model);
    }
    if (run->shards && example->load) {
        cvy_shards_each(run->shards, &(cvy_shards_each_desc){.each = check_landmark, .context = example});
    } else if (run->shards) {
        sharded->spawn(run->shards, sharded);
    }
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void print_summary(const Run *run, const Stopwatch *watch, double seconds)
{
    const uint32_t shards = run->shards->count;
    const int workers = cvy_pool_workers(run->shards->pool);
    printf("%s: %" PRIu64 " entities at frame %" PRIu64 ", %u shard%s on %d rank%s of %d worker%s\n",
           run->sharded->example->name, run->counted.of[ENTITIES], sharded_frame(run->shards), shards,
           plural(shards), run->ranks, plural((uint64_t)run->ranks), workers, plural((uint64_t)workers));
    if (!watch->laps) {
        return;
    }
    printf("frame time: median %.3f ms, 99th percentile %.3f ms; %.3f ms in all\n",
           stopwatch_percentile(watch, 50) * 1e3, stopwatch_percentile(watch, 99) * 1e3, seconds * 1e3);
    const double share = 1 / ((double)shards * (double)watch->laps);
    const uint64_t *sent = run->sent.of;
    printf("a shard sends in a frame: %.1f messages, %.0f bytes, %.1f migrants, %.1f ghosts, %.1f events\n",
           (double)sent[MESSAGES] * share, (double)sent[BYTES] * share, (double)sent[MIGRANTS] * share,
           (double)sent[GHOSTS] * share, (double)sent[EVENTS] * share);
    if (run->sharded->balance) {
        printf("balancing moved %" PRIu64 " shard%s\n", run->moved, plural(run->moved));
    }
}

static void run_frames(Run *run)
{
    Sharded *sharded = run->sharded;
    const Example *example = sharded->example;
    run->counted = total_figures(run->shards);
    Stopwatch watch = stopwatch_create(example->frames);
    watch.on_terminal &= sharded->speaks;
    while (watch.laps < example->frames && !example->failed) {
        stopwatch_start(&watch);
        sharded->step(run->shards, sharded);
        stopwatch_stop(&watch);
        if (run->mpi && watch.laps < example->frames) {
            between_frames(run, watch.laps, false);
        }
    }
    count_traffic(run);
    /* That total has waited for the slowest rank, so a lap that begins now ends the whole run. */
    stopwatch_start(&watch);
    stopwatch_end(&watch);
    if (run->mpi) {
        between_frames(run, watch.laps, true);
    }
    if (sharded->speaks) {
        print_summary(run, &watch, watch.started - watch.created);
    }
}

static bool check_flags(const Sharded *sharded)
{
    Example *example = sharded->example;
    const char *view = example->schedule  ? "schedule"
                       : example->dot     ? "dot"
                       : example->trace   ? "trace"
                       : example->report  ? "report"
                       : example->explore ? "explore"
                                          : NULL;
    if (!asks_for_shards(sharded)) {
        example_fail(example, "\"%s\" is a checkpoint of shards: add --shards, with the number that saved it",
                     example->load);
    } else if (view) {
        example_fail(example, "--%s shows one world, and does not go with shards", view);
    } else if (sharded->checkpoint && !example->save) {
        example_fail(example, "--checkpoint needs --save, which names the folder");
    }
    return !example->failed;
}

int sharded_run(Sharded *sharded)
{
    Example *example = sharded->example;
    if (!check_flags(sharded)) {
        return STATUS_BAD_USAGE;
    }
    Run run = {.sharded = sharded, .ranks = 1};
    make_shards(&run);
    if (run.shards && !example->failed) {
        sharded->start(run.shards, sharded);
        run_frames(&run);
    }
    if (run.shards && !example->failed) {
        const uint64_t hash = cvy_shards_hash(run.shards);
        if (sharded->finish) {
            sharded->finish(run.shards, sharded);
        }
        if (sharded->speaks && !example->failed) {
            printf("hash %016" PRIx64 "\n", hash);
        }
    }
    if (fflush(stdout) != 0) {
        example_fail(example, "cannot write to standard output");
    }
    if (run.mpi) {
        end_mpi(&run);
    } else {
        cvy_shards_destroy(run.shards);
    }
    return run.shards && !example->failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
