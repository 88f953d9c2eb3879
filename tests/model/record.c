/* Prints golden.inc. It uses the public API alone, so that it builds against release 1.0. */
#include "model/program.h"

#include <inttypes.h>
#include <stdio.h>

/* The public API cannot do this, and fusing changes no result. */
void switch_off_fusing(cvy_world *world)
{
    (void)world;
}

int main(void)
{
    static digests seen[GOLDEN_PROGRAMS];
    if (!programs_agree(GOLDEN_LEVEL, 0, GOLDEN_PROGRAMS, seen)) {
        return 1;
    }
    puts("/* The low 32 bits of the golden programs' digests (results, batches, hooks, saves), one line\n"
         " * for each seed from zero. record.c printed them with release 1.0, commit 1f9bc0d. Never record\n"
         " * them with a later library. \"Golden values\" in docs/testing.md gives the commands. */");
    for (const digests *at = seen; at < seen + GOLDEN_PROGRAMS; at++) {
        printf("{0x%08" PRIx32 ", 0x%08" PRIx32 ", 0x%08" PRIx32 ", 0x%08" PRIx32 "},\n",
               (uint32_t)at->results, (uint32_t)at->batches, (uint32_t)at->hooks, (uint32_t)at->saves);
    }
    return 0;
}
