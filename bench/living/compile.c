/* What unused declarations cost the compiler that built this program: both sides, and the row. A round pipes
 * a source file to that compiler. There is no result to compare, but the file must compile. */
#include "living.h"

#include <stdio.h>

enum {
    TYPES = 200,
    QUICK_TYPES = 10
};

typedef struct source {
    int types;
    bool declared;
} source;

static source *create(const bench_load *load, bool declared)
{
    source *self = bench_array(1, sizeof *self);
    *self = (source){.types = load->quick ? QUICK_TYPES : TYPES, .declared = declared};
    return self;
}

static void *create_declared(const bench_load *load)
{
    return create(load, true);
}

static void *create_structs(const bench_load *load)
{
    return create(load, false);
}

static void compile(void *state)
{
    const source *self = state;
    FILE *input = popen(BENCH_COMPILER " -std=c11 -O2 -I'" BENCH_INCLUDE "' -x c -S -o - - >/dev/null", "w");
    bench_require(input, "starting the compiler");
    fputs("#include <covey/covey.h>\n", input);
    for (int i = 0; i < self->types; i++) {
        fprintf(input, "typedef struct { float x, y, z; } Component%d;\n", i);
        if (self->declared)
            fprintf(input, "CVY_COMPONENT(Component%d);\n", i);
    }
    fputs("int main(void) { return 0; }\n", input);
    bench_require(pclose(input) == 0, "compiling with " BENCH_COMPILER);
}

static const bench_side covey_declared = {
    .name = "Covey", .create = create_declared, .run = compile, .destroy = bench_release};
static const bench_side only_structs = {
    .name = "only structs", .create = create_structs, .run = compile, .destroy = bench_release};

void bench_list_compile(bench_suite *suite)
{
    bench_row row = {.name = "compile", .ours = &covey_declared, .unit = BENCH_MS};
    row.setup = row.absolute = row.excess = true;
    row.note =
        "a file at -O2 with 200 unused declarations, against one with only their structs and `covey.h`.";
    bench_add_at(suite, row, 1, &only_structs, 100);
}
