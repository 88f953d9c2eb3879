/* One rank's share of a job.
 *
 * No mistake may leave a rank waiting for ever. So every call that communicates opens with a greeting between
 * peers, the ranks that hold neighbouring shards, which says what call each is in. A call of all ranks then
 * compares that among them all, by a reduction that has the same shape whatever the call. Whoever finds a
 * difference, or any other error, aborts the job. */
#ifndef COVEY_MPI_JOB_H
#define COVEY_MPI_JOB_H

#include <covey/covey.h>
#include <covey/mpi.h>

#include <mpi.h>

typedef enum cvy_mpi_call {
    CVY_MPI_CREATE,
    CVY_MPI_EXCHANGE,
    CVY_MPI_TOTAL,
    CVY_MPI_SAVE,
    CVY_MPI_LOAD,
    CVY_MPI_BALANCE,
    CVY_MPI_DESTROY,
    CVY_MPI_CALL_COUNT
} cvy_mpi_call;

typedef struct cvy_mpi_peer {
    int rank;
    size_t pairs; /* of neighbours, of which each of the two ranks holds one */
    /* The greetings, each of 1 + `pairs` words: the call, then the size of each message of an exchange. */
    uint64_t *said, *heard;
    size_t next; /* the word of a greeting that is to be written or read */
} cvy_mpi_peer;

typedef struct cvy_mpi_job {
    cvy_mpi public; /* first */
    MPI_Comm communicator;
    bool started_mpi;
    size_t piece_size;
    char name[CVY_MAX_NAME + 1];
    cvy_types types;     /* for loads */
    uint32_t *first;     /* as in `public` */
    uint64_t *balanced;  /* each shard's nanoseconds when it was last balanced */
    cvy_mpi_peer *peers; /* by rank */
    size_t peer_count;
    MPI_Request *requests; /* started, and not yet waited for */
    size_t request_count, request_capacity;
    char *inbox; /* the bytes that came in the last exchange */
    size_t inbox_capacity;
} cvy_mpi_job;

/* job.c */

__attribute__((format(printf, 2, 3))) _Noreturn void cvy_mpi_abort(const cvy_mpi_job *job, const char *format,
                                                                   ...);

/* Aborts with the world's last error unless `succeeded`. */
void cvy_mpi_require(const cvy_mpi_job *job, uint32_t shard, bool succeeded);

/* Zeroed memory, for `free`. Aborts if there is none. */
void *cvy_mpi_allocate(const cvy_mpi_job *job, size_t count, size_t size);

/* The rank that holds a shard, by a list like cvy_mpi.first. */
int cvy_mpi_holder(const cvy_mpi_job *job, const uint32_t *first, uint32_t shard);

/* transfer.c. Messages between two ranks are received in the order in which they were sent. */

/* Room for a request that cvy_mpi_wait will complete. */
MPI_Request *cvy_mpi_request(cvy_mpi_job *job);
void cvy_mpi_send(cvy_mpi_job *job, int rank, const void *bytes, size_t size);
void cvy_mpi_receive(cvy_mpi_job *job, int rank, void *bytes, size_t size);

/* Completes all requests, and lets other processes have the core meanwhile. */
void cvy_mpi_wait(cvy_mpi_job *job);

/* On all ranks. `parts` has `size` bytes for each shard, and gets those of the other ranks' shards. */
void cvy_mpi_gather(cvy_mpi_job *job, void *parts, size_t size);

/* On all ranks. Gives the others the bytes of rank 0. */
void cvy_mpi_broadcast(cvy_mpi_job *job, void *bytes, size_t size);

/* exchange.c */

/* Lists the peers afresh, after shards have been dealt. */
void cvy_mpi_find_peers(cvy_mpi_job *job);
void cvy_mpi_forget_peers(cvy_mpi_job *job);

/* As in cvy_carrier. */
cvy_result cvy_mpi_exchange(const cvy_message *outgoing, size_t outgoing_count, cvy_message *incoming,
                            size_t incoming_count, void *context);

/* agree.c */

/* Trades greetings with the peers, and aborts unless they are in the same call. */
void cvy_mpi_greet(cvy_mpi_job *job, cvy_mpi_call call);

/* Returns when all ranks are in this call. Aborts unless they give the same `value`, which `what` names. */
void cvy_mpi_agree(cvy_mpi_job *job, cvy_mpi_call call, uint64_t value, const char *what);

/* On all ranks. Aborts unless they have described the same shards, and the same types by the same names. */
void cvy_mpi_compare_models(cvy_mpi_job *job, const cvy_shards_desc *desc);

#endif
