/* Deals the shards again by their loads, and moves whole worlds as saves. Each rank keeps one run of
 * consecutive shards, so most neighbours stay on one rank. Every rank works out the same deal for itself. */
#include "job.h"

#include <stdlib.h>
#include <string.h>

/* Fills each rank up to `most`, which no one load exceeds, but leaves a shard for each later rank. False if
 * shards are left over. */
static bool deal_up_to(const cvy_mpi *mpi, const uint64_t *loads, uint64_t most, uint32_t *first)
{
    const uint32_t count = mpi->shards->count;
    uint32_t shard = 0;
    for (int rank = 0; rank < mpi->ranks; rank++) {
        const uint32_t end = count - (uint32_t)(mpi->ranks - 1 - rank);
        first[rank] = shard;
        for (uint64_t room = most; shard < end && loads[shard] <= room; shard++) {
            room -= loads[shard];
        }
    }
    first[mpi->ranks] = count;
    return shard == count;
}

/* False if the best deal is not worth the moves. */
static bool find_deal(const cvy_mpi *mpi, const uint64_t *loads, uint32_t *first)
{
    uint64_t low = 0, busiest = 0;
    for (int rank = 0; rank < mpi->ranks; rank++) {
        uint64_t sum = 0;
        for (uint32_t shard = mpi->first[rank]; shard < mpi->first[rank + 1]; shard++) {
            sum += loads[shard];
            low = loads[shard] > low ? loads[shard] : low;
        }
        busiest = sum > busiest ? sum : busiest;
    }
    for (uint64_t high = busiest; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (deal_up_to(mpi, loads, middle, first)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return busiest - low > busiest / 20 && deal_up_to(mpi, loads, low, first);
}

static void give_shard(cvy_mpi_job *job, uint32_t shard, int rank)
{
    cvy_world *world = job->public.shards->shard[shard].world;
    const uint64_t size = cvy_world_save_memory(world, NULL, 0);
    cvy_mpi_require(job, shard, size != 0);
    char *bytes = cvy_mpi_allocate(job, size, 1);
    cvy_mpi_require(job, shard, cvy_world_save_memory(world, bytes, size) == size);
    cvy_shards_hold(job->public.shards, shard, false);
    cvy_mpi_send(job, rank, &size, sizeof size);
    cvy_mpi_send(job, rank, bytes, size);
    cvy_mpi_wait(job);
    free(bytes);
}

static void take_shard(cvy_mpi_job *job, uint32_t shard, int rank)
{
    uint64_t size = 0;
    cvy_mpi_receive(job, rank, &size, sizeof size);
    cvy_mpi_wait(job);
    char *bytes = cvy_mpi_allocate(job, size, 1);
    cvy_mpi_receive(job, rank, bytes, size);
    cvy_mpi_wait(job);
    cvy_shards_hold(job->public.shards, shard, true);
    cvy_world *world = job->public.shards->shard[shard].world;
    cvy_mpi_require(job, shard, cvy_world_load_memory(world, bytes, size, &job->types) == CVY_OK);
    free(bytes);
}

/* A rank has one save in memory at a time. All ranks go by ascending shard, so the two ranks of the lowest
 * shard that has yet to move are both at it, and none waits for ever. */
static uint32_t move_shards(cvy_mpi_job *job, const uint32_t *first)
{
    uint32_t moved = 0;
    for (uint32_t shard = 0; shard < job->public.shards->count; shard++) {
        const int from = cvy_mpi_holder(job, job->first, shard), to = cvy_mpi_holder(job, first, shard);
        moved += from != to;
        if (from != to && from == job->public.rank) {
            give_shard(job, shard, to);
        } else if (from != to && to == job->public.rank) {
            take_shard(job, shard, from);
        }
    }
    memcpy(job->first, first, ((size_t)job->public.ranks + 1) * sizeof *first);
    cvy_mpi_find_peers(job);
    return moved;
}

uint32_t cvy_mpi_balance(cvy_mpi *mpi, const uint64_t *loads)
{
    cvy_mpi_job *job = (cvy_mpi_job *)mpi;
    const cvy_shards *shards = mpi->shards;
    cvy_mpi_agree(job, CVY_MPI_BALANCE, 0, "");
    uint64_t *all = cvy_mpi_allocate(job, shards->count, sizeof *all);
    for (uint32_t shard = job->first[mpi->rank]; shard < job->first[mpi->rank + 1]; shard++) {
        const uint64_t load = loads ? loads[shard] : shards->shard[shard].nanoseconds - job->balanced[shard];
        const uint64_t most = UINT64_MAX / shards->count; /* so that no sum overflows */
        all[shard] = load < most ? load : most;
    }
    cvy_mpi_gather(job, all, sizeof *all);

    uint32_t *first = cvy_mpi_allocate(job, (size_t)mpi->ranks + 1, sizeof *first);
    const uint32_t moved = find_deal(mpi, all, first) ? move_shards(job, first) : 0;
    for (uint32_t shard = 0; shard < shards->count; shard++) {
        job->balanced[shard] = shards->shard[shard].nanoseconds;
    }
    free(first);
    free(all);
    return moved;
}
