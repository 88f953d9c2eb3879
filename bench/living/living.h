/* The cases of a living world: many small tables, shuffled ids, and something changing in every frame. */
#ifndef BENCH_LIVING_H
#define BENCH_LIVING_H

#include "harness.h"

/* Each adds the rows of the file that it is named for. */
void bench_list_aged_frames(bench_suite *suite);
void bench_list_transforms(bench_suite *suite);
void bench_list_switches(bench_suite *suite);
void bench_list_rollback(bench_suite *suite);
void bench_list_rehash(bench_suite *suite);
void bench_list_random_reads(bench_suite *suite);
void bench_list_many_types(bench_suite *suite);
void bench_list_commands(bench_suite *suite);
void bench_list_flips(bench_suite *suite);
void bench_list_reactions(bench_suite *suite);
void bench_list_targeting(bench_suite *suite);
void bench_list_compile(bench_suite *suite);

#endif
