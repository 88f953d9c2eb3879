/* Moves bytes by non-blocking calls. MPI counts in ints, so a long message goes in pieces. */
#include "job.h"

#include <sched.h>
#include <stdlib.h>

enum {
    BYTES_TAG = 1 /* greetings have zero */
};

MPI_Request *cvy_mpi_request(cvy_mpi_job *job)
{
    if (job->request_count == job->request_capacity) {
        const size_t capacity = 2 * job->request_capacity + 16;
        MPI_Request *requests = realloc((void *)job->requests, capacity * sizeof(MPI_Request));
        if (!requests) {
            cvy_mpi_abort(job, "there is no memory for %zu MPI requests", capacity);
        }
        job->requests = requests;
        job->request_capacity = capacity;
    }
    return &job->requests[job->request_count++];
}

static int next_piece(const cvy_mpi_job *job, size_t left)
{
    return (int)(left < job->piece_size ? left : job->piece_size);
}

void cvy_mpi_send(cvy_mpi_job *job, int rank, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += job->piece_size) {
        MPI_Isend((const char *)bytes + done, next_piece(job, size - done), MPI_BYTE, rank, BYTES_TAG,
                  job->communicator, cvy_mpi_request(job));
        job->public.messages++;
    }
    job->public.bytes += size;
}

void cvy_mpi_receive(cvy_mpi_job *job, int rank, void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += job->piece_size) {
        MPI_Irecv((char *)bytes + done, next_piece(job, size - done), MPI_BYTE, rank, BYTES_TAG,
                  job->communicator, cvy_mpi_request(job));
    }
}

/* MPI_Wait would spin, and where ranks outnumber cores that keeps the awaited rank from running. Testing one
 * request makes progress on all. */
void cvy_mpi_wait(cvy_mpi_job *job)
{
    for (size_t i = 0; i < job->request_count;) {
        int done = 0;
        MPI_Test(&job->requests[i], &done, MPI_STATUS_IGNORE);
        if (done) {
            i++;
        } else {
            (void)sched_yield();
        }
    }
    job->request_count = 0;
}

void cvy_mpi_gather(cvy_mpi_job *job, void *parts, size_t size)
{
    const size_t ranks = (size_t)job->public.ranks;
    int *counts = cvy_mpi_allocate(job, 2 * ranks, sizeof *counts), *starts = counts + ranks;
    for (size_t rank = 0; rank < ranks; rank++) {
        starts[rank] = (int)job->first[rank];
        counts[rank] = (int)(job->first[rank + 1] - job->first[rank]);
    }
    /* A part is at most CVY_MAX_COMPONENT_SIZE bytes. */
    MPI_Datatype part;
    MPI_Type_contiguous((int)size, MPI_BYTE, &part);
    MPI_Type_commit(&part);
    MPI_Iallgatherv(MPI_IN_PLACE, 0, part, parts, counts, starts, part, job->communicator,
                    cvy_mpi_request(job));
    cvy_mpi_wait(job);
    MPI_Type_free(&part);
    free(counts);
}

void cvy_mpi_broadcast(cvy_mpi_job *job, void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += job->piece_size) {
        MPI_Ibcast((char *)bytes + done, next_piece(job, size - done), MPI_BYTE, 0, job->communicator,
                   cvy_mpi_request(job));
    }
    cvy_mpi_wait(job);
}
