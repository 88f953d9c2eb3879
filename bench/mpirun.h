/* Starts a program on ranks of Open MPI, on this machine, where they talk through shared memory alone. */
#ifndef BENCH_MPIRUN_H
#define BENCH_MPIRUN_H

#include "harness.h"

#include <stdio.h>
#include <unistd.h>

/* Returns the job's standard output, for pclose. */
static inline FILE *bench_mpirun(int ranks, const char *program, const char *arguments)
{
    char command[2048];
    snprintf(command, sizeof command,
             "'%s' %s --oversubscribe --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo -np %d "
             "'%s' %s </dev/null",
             BENCH_MPIRUN, geteuid() == 0 ? "--allow-run-as-root" : "", ranks, program, arguments);
    FILE *output = popen(command, "r");
    bench_require(output, command);
    return output;
}

#endif
