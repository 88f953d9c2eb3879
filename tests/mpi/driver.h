/* The program that scenarios.py starts under mpirun. Its first argument names a scenario, and the second is
 * that scenario's own. */
#ifndef COVEY_TESTS_MPI_DRIVER_H
#define COVEY_TESTS_MPI_DRIVER_H

#include "shards/ring.h"

#include <covey/mpi.h>

/* Ends the job with status 3, which the addon never does. */
#define REQUIRE(condition) require(!!(condition), #condition, __FILE__, __LINE__)
void require(bool holds, const char *condition, const char *file, int line);

/* Of MPI_COMM_WORLD. */
extern int own_rank, all_ranks;

/* results.c: these must succeed. */
void compare_with_one_process(const char *folder);
void count_messages(const char *unused);
void pass_large_migrants(const char *mebibytes);

/* failures.c: the first two must end the job, and the last must succeed after the second. */
void make_mistake(const char *name);
void die_while_saving(const char *folder);
void resume_after_death(const char *folder);

#endif
