/* Jobs in which the last rank goes wrong, while the others wait for it. */
#include "mpi/driver.h"

#include <signal.h>
#include <sys/resource.h>

static bool is_culprit(const char *mistake, const char *name)
{
    return own_rank == all_ranks - 1 && strcmp(mistake, name) == 0;
}

static void read_undeclared(cvy_batch *batch)
{
    (void)cvy_read_resource(batch, Friend);
}

void make_mistake(const char *name)
{
    cvy_shards_desc desc = ring_desc(strcmp(name, "ranks") == 0 ? 1 : 6, 2);
    /* The size is the same, so only the field tells the two apart. */
    const cvy_type spare = {.name = "Spare",
                            .key = cvy_type_key("Spare"),
                            .size = 4,
                            .alignment = 4,
                            .fields = is_culprit(name, "types") ? CVY_FIELDS(CVY_VALUE_FIELD(CVY_F32))
                                                                : CVY_FIELDS(CVY_VALUE_FIELD(CVY_U32))};
    desc.types = CVY_TYPES(CVY_TYPE(Trail), &spare);
    desc.count += is_culprit(name, "count");
    desc.ghosts = is_culprit(name, "ghosts") ? NULL : desc.ghosts;
    cvy_mpi *mpi = cvy_mpi_create(&desc, NULL);
    cvy_world *last = mpi->shards->shard[mpi->shards->count - 1].world;
    ring_spawn(mpi->shards, 10);
    ring_run(mpi->shards, 2);
    if (is_culprit(name, "request")) {
        cvy_world_send(last, cvy_migrate_request, {cvy_spawn(last, CVY_ZERO(Walker)), 2});
    } else if (is_culprit(name, "system")) {
        cvy_system_create(last, &(cvy_system_desc){.name = "pry", .run = read_undeclared});
    } else if (is_culprit(name, "calls")) {
        cvy_shards_hash(mpi->shards);
    } else if (is_culprit(name, "fail")) {
        cvy_mpi_fail(mpi, "the program gives up");
    }
    ring_run(mpi->shards, 2);
    cvy_mpi_destroy(mpi);
}

static cvy_mpi *start_ring(void)
{
    const cvy_shards_desc desc = ring_desc(6, 1);
    cvy_mpi *mpi = cvy_mpi_create(&desc, NULL);
    ring_spawn(mpi->shards, 40);
    return mpi;
}

static void die(int number)
{
    (void)number;
    (void)raise(SIGKILL);
}

/* A limit on the size of files kills the rank in the middle of writing a shard. */
void die_while_saving(const char *folder)
{
    cvy_mpi *mpi = start_ring();
    for (int i = 0; i < 2; i++) {
        ring_run(mpi->shards, 3);
        cvy_mpi_save(mpi, folder);
    }
    ring_run(mpi->shards, 3);
    if (own_rank == all_ranks - 1) {
        REQUIRE(signal(SIGXFSZ, die) != SIG_ERR && setrlimit(RLIMIT_FSIZE, &(struct rlimit){200, 200}) == 0);
    }
    cvy_mpi_save(mpi, folder);
    cvy_mpi_destroy(mpi);
}

void resume_after_death(const char *folder)
{
    cvy_mpi *mpi = start_ring();
    const uint64_t expected = ring_run(mpi->shards, 12);
    cvy_mpi_load(mpi, folder);
    REQUIRE(ring_run(mpi->shards, 6) == expected);
    cvy_mpi_save(mpi, folder);
    cvy_mpi_destroy(mpi);
}
