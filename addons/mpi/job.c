/* Starts and ends a job: in good order, or on all ranks at once after an error. */
#include "job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LARGEST_PIECE ((size_t)1 << 30)

void cvy_mpi_abort(const cvy_mpi_job *job, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misses va_start in a second build */
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s: rank %d ends the job: %s\n", job->name, job->public.rank, message);
    /* MPICH's launcher drops the output that it has not yet passed on when a rank aborts. */
    (void)nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _Exit(EXIT_FAILURE);
}

void cvy_mpi_fail(cvy_mpi *mpi, const char *message)
{
    cvy_mpi_abort((cvy_mpi_job *)mpi, "%s", message ? message : "the program gave no reason");
}

void cvy_mpi_require(const cvy_mpi_job *job, uint32_t shard, bool succeeded)
{
    if (!succeeded) {
        const char *message = "";
        cvy_world_error(job->public.shards->shard[shard].world, &message);
        cvy_mpi_abort(job, "shard %u: %s", shard, message);
    }
}

void *cvy_mpi_allocate(const cvy_mpi_job *job, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        cvy_mpi_abort(job, "there is no memory for %zu items of %zu bytes", count, size);
    }
    return memory;
}

int cvy_mpi_holder(const cvy_mpi_job *job, const uint32_t *first, uint32_t shard)
{
    int low = 0, high = job->public.ranks;
    while (high - low > 1) {
        const int middle = low + (high - low) / 2;
        *(first[middle] <= shard ? &low : &high) = middle;
    }
    return low;
}

static cvy_result gather_parts(void *parts, size_t size, void *context)
{
    cvy_mpi_agree(context, CVY_MPI_TOTAL, size, "the size of a total");
    cvy_mpi_gather(context, parts, size);
    return CVY_OK;
}

static void end_after_failure(cvy_result code, const char *message, void *context)
{
    (void)code;
    cvy_mpi_abort(context, "%s", message);
}

/* False if the descriptor is a newer one that sets a member which this library lacks. */
static bool read_descriptor(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
    if (theirs) {
        memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    }
    for (size_t i = our_size; theirs && i < their_size; i++) {
        if (((const char *)theirs)[i]) {
            return false;
        }
    }
    return true;
}

static void join(cvy_mpi_job *job, const MPI_Comm *communicator)
{
    int started = 0, threading = MPI_THREAD_SINGLE;
    MPI_Initialized(&started);
    if (!started) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    }
    job->started_mpi = !started;
    MPI_Comm_rank(communicator ? *communicator : MPI_COMM_WORLD, &job->public.rank);
    MPI_Comm_size(communicator ? *communicator : MPI_COMM_WORLD, &job->public.ranks);
    MPI_Comm_idup(communicator ? *communicator : MPI_COMM_WORLD, &job->communicator, cvy_mpi_request(job));
    cvy_mpi_wait(job);
    /* So no call of MPI's needs its result checked. */
    MPI_Comm_set_errhandler(job->communicator, MPI_ERRORS_ARE_FATAL);
}

static void deal_evenly(cvy_mpi_job *job)
{
    cvy_mpi *mpi = &job->public;
    const uint32_t count = mpi->shards->count;
    if (count < (uint32_t)mpi->ranks) {
        cvy_mpi_abort(job, "%d ranks are too many for %u shard%s: each rank needs one", mpi->ranks, count,
                      count == 1 ? "" : "s");
    }
    job->balanced = cvy_mpi_allocate(job, count, sizeof *job->balanced);
    mpi->first = job->first = cvy_mpi_allocate(job, (size_t)mpi->ranks + 1, sizeof *job->first);
    for (int rank = 0; rank <= mpi->ranks; rank++) {
        job->first[rank] = (uint32_t)((uint64_t)count * (uint64_t)rank / (uint64_t)mpi->ranks);
    }
    for (uint32_t shard = job->first[mpi->rank]; shard < job->first[mpi->rank + 1]; shard++) {
        cvy_shards_hold(mpi->shards, shard, true);
    }
}

static void copy_types(cvy_mpi_job *job, const cvy_types *types)
{
    const size_t count = types ? types->count : 0;
    const cvy_type **items = cvy_mpi_allocate(job, count, sizeof(const cvy_type *));
    for (size_t i = 0; i < count; i++) {
        items[i] = types->items[i];
    }
    job->types = (cvy_types){items, count};
}

cvy_mpi *cvy_mpi_create_sized(const cvy_shards_desc *shards, size_t shards_size, const cvy_mpi_desc *desc,
                              size_t desc_size)
{
    cvy_shards_desc model = {0};
    cvy_mpi_desc options = {0};
    const bool understood = read_descriptor(&model, sizeof model, shards, shards_size) &&
                            read_descriptor(&options, sizeof options, desc, desc_size);
    cvy_mpi_job early = {.piece_size = options.piece_size ? options.piece_size : LARGEST_PIECE};
    (void)snprintf(early.name, sizeof early.name, "%s", model.name ? model.name : "covey");
    join(&early, options.communicator);
    if (!understood || model.carrier || early.piece_size > LARGEST_PIECE) {
        cvy_mpi_abort(&early, "a descriptor given to cvy_mpi_create %s",
                      !understood     ? "sets a field that this version of Covey lacks"
                      : model.carrier ? "has a carrier of its own"
                                      : "has a piece_size above 1 GiB");
    }

    cvy_mpi_job *job = cvy_mpi_allocate(&early, 1, sizeof *job);
    *job = early;
    cvy_mpi_agree(job, CVY_MPI_CREATE, model.count, "the number of shards");
    cvy_mpi_agree(job, CVY_MPI_CREATE, job->piece_size, "the piece_size");
    const cvy_carrier carrier = {cvy_mpi_exchange, gather_parts, end_after_failure, job};
    model.carrier = &carrier;
    job->public.shards = cvy_shards_create(&model);
    if (!job->public.shards) {
        cvy_mpi_abort(job, "the shards could not be made");
    }
    copy_types(job, model.types);
    deal_evenly(job);
    cvy_mpi_compare_models(job, &model);
    cvy_mpi_find_peers(job);
    return &job->public;
}

void cvy_mpi_destroy(cvy_mpi *mpi)
{
    cvy_mpi_job *job = (cvy_mpi_job *)mpi;
    if (!job) {
        return;
    }
    cvy_mpi_agree(job, CVY_MPI_DESTROY, 0, "");
    cvy_shards_destroy(mpi->shards);
    cvy_mpi_forget_peers(job);
    MPI_Comm_free(&job->communicator);
    if (job->started_mpi) {
        MPI_Finalize();
    }
    free((void *)job->types.items);
    free(job->first);
    free(job->balanced);
    free((void *)job->requests);
    free(job->inbox);
    free(job);
}
