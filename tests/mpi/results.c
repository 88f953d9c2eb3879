/* Jobs that succeed, and give what one process gives. */
#include "melt/shards.h"
#include "mpi/driver.h"
#include "wolf_sheep/shards.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

enum {
    SHARDS = 8,
    HALF = 11 /* of the steps: enough for the melt to rebuild its lists in the second */
};

typedef enum model {
    RING,
    WOLF_SHEEP,
    MELT,
    MODELS
} model;

static cvy_shards_desc describe(model which, int workers)
{
    cvy_shards_desc desc = which == RING   ? ring_desc(SHARDS, workers)
                           : which == MELT ? melt_shards_desc()
                                           : wolf_sheep_shards_desc();
    desc.count = SHARDS;
    desc.workers = workers;
    return desc;
}

static void spawn(model which, cvy_shards *shards)
{
    const Model field = wolf_sheep_model(1500, 1);
    REQUIRE((which == RING   ? ring_spawn(shards, 40)
             : which == MELT ? melt_shards_spawn(shards, 864, 1)
                             : wolf_sheep_shards_spawn(shards, &field)) == CVY_OK);
}

static uint64_t run_half(model which, cvy_shards *shards, uint64_t half)
{
    for (uint64_t frame = half * HALF; frame < (half + 1) * HALF; frame++) {
        REQUIRE((which == RING   ? cvy_shards_step(shards, 1)
                 : which == MELT ? melt_shards_step(shards, frame)
                                 : wolf_sheep_shards_step(shards)) == CVY_OK);
    }
    return cvy_shards_hash(shards);
}

static uint64_t run_alone(model which)
{
    const cvy_shards_desc desc = describe(which, 1);
    cvy_shards *shards = cvy_shards_create(&desc);
    spawn(which, shards);
    run_half(which, shards, 0);
    const uint64_t hash = run_half(which, shards, 1);
    cvy_shards_destroy(shards);
    return hash;
}

static void require_only_own_shards(const cvy_mpi *mpi)
{
    REQUIRE(mpi->first[0] == 0 && mpi->first[mpi->ranks] == mpi->shards->count);
    REQUIRE(mpi->first[mpi->rank] < mpi->first[mpi->rank + 1]);
    for (uint32_t shard = 0; shard < mpi->shards->count; shard++) {
        const bool is_own = shard >= mpi->first[mpi->rank] && shard < mpi->first[mpi->rank + 1];
        REQUIRE(is_own == (mpi->shards->shard[shard].world != NULL));
    }
}

/* The first half comes from the checkpoint of a job with one rank fewer, if there was one. */
static uint64_t run_on(model which, MPI_Comm communicator, int ranks, const char *folder)
{
    const cvy_shards_desc desc = describe(which, 1 + (own_rank + ranks) % 3);
    cvy_mpi *mpi = cvy_mpi_create(&desc, &(cvy_mpi_desc){&communicator, ranks == 3 ? 100 : 0});
    REQUIRE(mpi->ranks == ranks);
    require_only_own_shards(mpi);
    spawn(which, mpi->shards);
    const uint64_t halfway = run_half(which, mpi->shards, 0);
    if (ranks > 1) {
        cvy_mpi_load(mpi, folder);
        REQUIRE(cvy_shards_hash(mpi->shards) == halfway);
    }
    cvy_mpi_save(mpi, folder);

    const uint64_t loads[SHARDS] = {1, 1, 1, 1, 1, 9, 9, 9};
    REQUIRE((cvy_mpi_balance(mpi, loads) > 0) == (ranks > 1));
    REQUIRE(cvy_mpi_balance(mpi, loads) == 0);
    require_only_own_shards(mpi);
    const uint64_t hash = run_half(which, mpi->shards, 1);
    cvy_mpi_balance(mpi, NULL);
    REQUIRE(cvy_shards_hash(mpi->shards) == hash);
    cvy_mpi_destroy(mpi);
    return hash;
}

/* MPI_Barrier would spin on a core that a working rank needs. */
static void wait_for_all(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done; sched_yield()) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

void compare_with_one_process(const char *folder)
{
    for (model which = RING; which < MODELS; which++) {
        const uint64_t expected = own_rank == 0 ? run_alone(which) : 0;
        for (int ranks = 1; ranks <= all_ranks; ranks++) {
            MPI_Comm communicator;
            wait_for_all();
            MPI_Comm_split(MPI_COMM_WORLD, own_rank < ranks, own_rank, &communicator);
            const uint64_t hash = own_rank < ranks ? run_on(which, communicator, ranks, folder) : 0;
            REQUIRE(own_rank > 0 || (hash && hash == expected));
            MPI_Comm_free(&communicator);
        }
    }
}

/* In a ring, a rank has two peers however many ranks there are. */
void count_messages(const char *unused)
{
    (void)unused;
    const cvy_shards_desc desc = ring_desc(2 * (uint32_t)all_ranks, 1);
    cvy_mpi *mpi = cvy_mpi_create(&desc, NULL);
    uint64_t before = mpi->messages;
    cvy_shards_exchange(mpi->shards, CVY_ALL_CARGO);
    REQUIRE(mpi->messages - before == 2);
    ring_spawn(mpi->shards, 200);
    before = mpi->messages;
    cvy_shards_step(mpi->shards, 1);
    REQUIRE(mpi->messages - before == 4);
    cvy_mpi_destroy(mpi);
}

enum {
    WORDS = 1 << 18 /* in a mebibyte */
};

static uint32_t word_at(uint64_t migrant, uint32_t index)
{
    return (uint32_t)((migrant * WORDS + index) * 2654435761U);
}

static void send_large_migrants(cvy_world *world, size_t count)
{
    static uint32_t words[WORDS];
    for (size_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < WORDS; j++) {
            words[j] = word_at(i, j);
        }
        const cvy_entity migrant =
            cvy_spawn(world, CVY_VALUE(Walker, {i}), CVY_VALUE(Trail, CVY_ITEMS(words, WORDS)));
        cvy_world_send(world, cvy_migrate_request, {migrant, 1});
    }
}

static void check_large_migrants(cvy_batch *batch)
{
    const Walker *walker = cvy_read(batch, Walker);
    const Trail *trail = cvy_read(batch, Trail);
    for (size_t i = 0; i < batch->count; i++) {
        REQUIRE(trail[i].count == WORDS);
        for (uint32_t j = 0; j < WORDS; j++) {
            REQUIRE(cvy_items(&trail[i])[j] == word_at(walker[i].luck, j));
        }
    }
}

/* On two ranks, in one message. A small one goes in small pieces; give 2200 to pass the limit of an int. */
void pass_large_migrants(const char *mebibytes)
{
    const size_t count = strtoul(mebibytes, NULL, 10);
    const cvy_shards_desc desc = ring_desc(2, 1);
    const size_t piece = count < 1024 ? 1 << 16 : 1 << 30;
    cvy_mpi *mpi = cvy_mpi_create(&desc, &(cvy_mpi_desc){.piece_size = piece});
    const cvy_shard_info *own = &mpi->shards->shard[own_rank];
    const uint64_t before = mpi->messages;
    send_large_migrants(own->world, own_rank == 0 ? count : 0);
    cvy_shards_exchange(mpi->shards, CVY_MIGRANTS);
    const cvy_query walkers = cvy_query_create(own->world, CVY_TERMS(CVY_READ(Walker), CVY_READ(Trail)));
    REQUIRE(cvy_query_count(own->world, walkers) == (own_rank == 1 ? count : 0));
    REQUIRE(own_rank == 1 || (own->messages == 1 && own->bytes > count << 20));
    REQUIRE(mpi->messages - before == 1 + (own->bytes + piece - 1) / piece);
    cvy_query_each(own->world, walkers, check_large_migrants, NULL);
    cvy_mpi_destroy(mpi);
}
