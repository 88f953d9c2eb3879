/* How long one small program takes to compile on covey.hpp and on EnTT: both sides, and the rows. A round
 * pipes a file of programs/ to the compiler that built this program, so no cache in front of it answers. */
#include "peers/peers.h"

#include <stdio.h>
#include <stdlib.h>

/* The variant is the level of optimisation. */
static void *create(const bench_load *load)
{
    int *level = bench_array(1, sizeof *level);
    *level = load->variant;
    return level;
}

static void compile(const int *level, const char *include, const char *file)
{
    char command[4096];
    const int length =
        snprintf(command, sizeof command, "%s -std=c++17 -O%d -I'%s' -x c++ -S -o - - <'%s/%s' >/dev/null",
                 BENCH_CPP_COMPILER, *level, include, BENCH_PROGRAMS, file);
    bench_require(length < (int)sizeof command && system(command) == 0, "compiling with " BENCH_CPP_COMPILER);
}

static void compile_on_covey(void *state)
{
    compile(state, BENCH_INCLUDE, "sparks.cpp");
}

static const bench_side covey_compile = {
    .name = "Covey", .create = create, .run = compile_on_covey, .destroy = bench_release};

#ifdef BENCH_ENTT
static void compile_on_entt(void *state)
{
    compile(state, BENCH_ENTT_INCLUDE, "sparks_entt.cpp");
}

static const bench_side entt_compile = {
    .name = "EnTT", .create = create, .run = compile_on_entt, .destroy = bench_release};
#endif

void bench_list_compile_cpp(bench_suite *suite)
{
    bench_row row = {.name = "cpp-compile-debug", .ours = &covey_compile, .unit = BENCH_MS, .setup = true};
    row.note = "the programs of `bench/programs`, at -O0.";
    bench_add_at(suite, row, 1, ENTT(compile), 1.0);

    row.name = "cpp-compile";
    row.load.variant = 2;
    row.note = "the same at -O2.";
    bench_add_at(suite, row, 1, ENTT(compile), 1.0);
}
