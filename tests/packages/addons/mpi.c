/* A user of the MPI addon, and through it of MPI, as a job of one rank. */
#include <covey/mpi.h>

#include <mpi.h>
#include <stdio.h>

static void create_no_systems(cvy_world *world, uint32_t shard, void *context)
{
    (void)world;
    (void)shard;
    (void)context;
}

int main(void)
{
    cvy_mpi *mpi = cvy_mpi_create(&(cvy_shards_desc){.count = 2, .create = create_no_systems}, NULL);
    int ranks = 0;
    if (MPI_Comm_size(MPI_COMM_WORLD, &ranks) == MPI_SUCCESS && ranks == mpi->ranks) {
        puts("mpi works");
    }
    cvy_mpi_destroy(mpi);
    return 0;
}
