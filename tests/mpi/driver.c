/* Starts MPI, as a program that has other uses for it would, and runs one scenario. */
#include "mpi/driver.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int own_rank, all_ranks;

void require(bool holds, const char *condition, const char *file, int line)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: on rank %d, this does not hold: %s\n", file, line, own_rank, condition);
        MPI_Abort(MPI_COMM_WORLD, 3);
        abort();
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(const char *argument);
    } scenarios[] = {{"compare", compare_with_one_process},
                     {"messages", count_messages},
                     {"large", pass_large_migrants},
                     {"mistake", make_mistake},
                     {"die", die_while_saving},
                     {"resume", resume_after_death}};
    int threading = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &all_ranks);
    REQUIRE(argc > 1);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run(argv[2]);
            printf("rank %d is done\n", own_rank);
        }
    }
    return MPI_Finalize();
}
