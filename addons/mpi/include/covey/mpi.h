/* Runs the shards of covey/shards.h on the ranks of an MPI job, with the result that one process would give.
 * docs/shards.md is the guide.
 *
 * One thread of each rank makes all of these calls, and those on the shards, in the same order on every rank.
 * None returns an error: whatever fails on one rank prints its message and ends the whole job with status 1.
 * So do ranks whose shards or types differ, or that make different calls. */
#ifndef COVEY_MPI_H
#define COVEY_MPI_H

#include <covey/shards.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cvy_mpi_desc {
    /* The address of an MPI_Comm, which is duplicated. Default: MPI_COMM_WORLD. */
    const void *communicator;
    /* The most bytes in one MPI message; more go in pieces. Default, and at most: 1 GiB. */
    size_t piece_size;
} cvy_mpi_desc;

/* Only the library makes one. */
typedef struct cvy_mpi {
    cvy_shards *shards;
    int rank, ranks;
    const uint32_t *first;    /* rank r holds the shards from first[r] to below first[r + 1] */
    uint64_t messages, bytes; /* that this rank has sent to single ranks, for any call */
} cvy_mpi;

/* Deals the shards to the ranks in equal runs, and makes this rank's. There must be no fewer shards than
 * ranks. Starts MPI, unless the program has, in which case it must have asked for MPI_THREAD_FUNNELED or
 * more. Valid until destroyed. `desc` may be null. */
CVY_API cvy_mpi *cvy_mpi_create_sized(const cvy_shards_desc *shards, size_t shards_size,
                                      const cvy_mpi_desc *desc, size_t desc_size);
static inline cvy_mpi *cvy_mpi_create(const cvy_shards_desc *shards, const cvy_mpi_desc *desc)
{
    return cvy_mpi_create_sized(shards, sizeof *shards, desc, sizeof *desc);
}

/* Destroys the shards, and ends MPI if cvy_mpi_create started it. Null is allowed. */
CVY_API void cvy_mpi_destroy(cvy_mpi *mpi);

/* Writes a checkpoint of all shards into a folder that all ranks share, making the folder if its parent
 * exists. The checkpoint that was there stays whole until the new one is. */
CVY_API void cvy_mpi_save(cvy_mpi *mpi, const char *folder);

/* Replaces the contents of all shards with a checkpoint's, which any number of ranks may have written. */
CVY_API void cvy_mpi_load(cvy_mpi *mpi, const char *folder);

/* Deals the shards again, in runs, so that the busiest rank has as little load as can be, unless that gains
 * less than 5%. Returns how many shards moved, whose worlds are then new ones; no result changes.
 *
 * A shard's load is the time spent on it since the last such call. `loads`, unless null, has one for each
 * shard instead, of which a rank reads those of its own. */
CVY_API uint32_t cvy_mpi_balance(cvy_mpi *mpi, const uint64_t *loads);

/* On any one rank. Ends the whole job with this message, as an error does. */
CVY_API void cvy_mpi_fail(cvy_mpi *mpi, const char *message);

#ifdef __cplusplus
}
#endif

#endif
