/* Carries an exchange's messages between peers. The greetings give their sizes, and then each message that is
 * not empty goes straight from the shard that made it. Nothing here involves any other rank. */
#include "job.h"

#include <stdlib.h>

void cvy_mpi_forget_peers(cvy_mpi_job *job)
{
    for (size_t i = 0; i < job->peer_count; i++) {
        free(job->peers[i].said);
    }
    free(job->peers);
    job->peers = NULL;
    job->peer_count = 0;
}

void cvy_mpi_find_peers(cvy_mpi_job *job)
{
    const cvy_mpi *mpi = &job->public;
    cvy_mpi_forget_peers(job);
    job->peers = cvy_mpi_allocate(job, (size_t)mpi->ranks, sizeof *job->peers);
    for (uint32_t shard = job->first[mpi->rank]; shard < job->first[mpi->rank + 1]; shard++) {
        const cvy_shard_info *info = &mpi->shards->shard[shard];
        for (size_t i = 0; i < info->neighbour_count; i++) {
            job->peers[cvy_mpi_holder(job, job->first, info->neighbours[i])].pairs++;
        }
    }
    for (int rank = 0; rank < mpi->ranks; rank++) {
        const size_t pairs = job->peers[rank].pairs;
        if (pairs && rank != mpi->rank) {
            uint64_t *words = cvy_mpi_allocate(job, 2 * (1 + pairs), sizeof *words);
            job->peers[job->peer_count++] = (cvy_mpi_peer){rank, pairs, words, words + 1 + pairs, 0};
        }
    }
}

static int compare_with_peer(const void *rank, const void *peer)
{
    return *(const int *)rank - ((const cvy_mpi_peer *)peer)->rank;
}

static cvy_mpi_peer *peer_holding(const cvy_mpi_job *job, uint32_t shard)
{
    const int rank = cvy_mpi_holder(job, job->first, shard);
    return bsearch(&rank, job->peers, job->peer_count, sizeof *job->peers, compare_with_peer);
}

static void rewind_greetings(cvy_mpi_job *job)
{
    for (size_t i = 0; i < job->peer_count; i++) {
        job->peers[i].next = 1;
    }
}

cvy_result cvy_mpi_exchange(const cvy_message *outgoing, size_t outgoing_count, cvy_message *incoming,
                            size_t incoming_count, void *context)
{
    cvy_mpi_job *job = context;
    rewind_greetings(job);
    for (size_t i = 0; i < outgoing_count; i++) {
        cvy_mpi_peer *peer = peer_holding(job, outgoing[i].to);
        peer->said[peer->next++] = outgoing[i].size;
    }
    cvy_mpi_greet(job, CVY_MPI_EXCHANGE);

    rewind_greetings(job);
    size_t total = 0;
    for (size_t i = 0; i < incoming_count; i++) {
        cvy_mpi_peer *peer = peer_holding(job, incoming[i].from);
        incoming[i].size = (size_t)peer->heard[peer->next++];
        total += incoming[i].size;
    }
    if (total > job->inbox_capacity) {
        free(job->inbox);
        job->inbox_capacity = total + total / 8;
        job->inbox = cvy_mpi_allocate(job, job->inbox_capacity, 1);
    }

    size_t offset = 0;
    for (size_t i = 0; i < incoming_count; i++) {
        char *bytes = incoming[i].size ? job->inbox + offset : NULL;
        cvy_mpi_receive(job, peer_holding(job, incoming[i].from)->rank, bytes, incoming[i].size);
        incoming[i].bytes = bytes;
        offset += incoming[i].size;
    }
    for (size_t i = 0; i < outgoing_count; i++) {
        cvy_mpi_send(job, peer_holding(job, outgoing[i].to)->rank, outgoing[i].bytes, outgoing[i].size);
    }
    cvy_mpi_wait(job);
    return CVY_OK;
}
