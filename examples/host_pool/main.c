/* Runs the battle on an engine's own threads, here OpenMP's. Covey starts none, and the hash is battle's. */
#include "battle/example.h"

#include <omp.h>
#include <stdlib.h>

typedef struct {
    void (*task)(void *argument);
    void *argument;
} Ticket;

/* The ticket's address tells OpenMP which task `finish` waits for. */
static void *enqueue(void (*task)(void *argument), void *argument, void *context)
{
    (void)context;
    Ticket *ticket = malloc(sizeof *ticket);
    if (!ticket) {
        task(argument); /* running it at once is always allowed */
        return NULL;
    }
    *ticket = (Ticket){task, argument};
#pragma omp task depend(out : ticket[0])
    ticket->task(ticket->argument);
    return ticket;
}

static void finish(void *ticket, void *context)
{
    (void)context;
    Ticket *awaited = ticket;
#pragma omp taskwait depend(in : awaited[0])
    free(awaited);
}

int main(int argc, char **argv)
{
    Example example = battle_example("host_pool", "The battle example, on OpenMP's threads.");
    example_parse(&example, argc, argv);

    int status = EXIT_FAILURE;
    /* One thread of the team drives the world, and the others take its tasks. */
#pragma omp parallel num_threads(example.workers ? (int)example.workers : omp_get_max_threads())
#pragma omp single
    {
        example.pool = cvy_pool_create(&(cvy_pool_desc){
            .workers = omp_get_num_threads(),
            .enqueue = enqueue,
            .finish = finish,
        });
        if (example.pool) {
            status = example_run(&example);
            cvy_pool_destroy(example.pool);
        }
    }
    return status;
}
