/* The benchmark program: reads the flags, selects rows, measures them and writes the reports. */
#define _GNU_SOURCE

#include "common/flags.h"
#include "living/living.h"
#include "results.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    QUICK_ENTITIES = 40000 /* enough for the library to spread spawns and guess at lookups */
};

static const char about[] =
    "Measures Covey against plain arrays and other libraries. Exits with 1 if checksums\n"
    "differ or a row fails; a missed target is no failure.";

struct bench_suite {
    const char *filter, *json, *svg;
    bool workers[CVY_MAX_WORKERS + 1];
    uint64_t seed, alone;
    bool quick, list;
    bench_result *results;
    size_t count;
};

__attribute__((format(printf, 1, 2))) static _Noreturn void refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    exit(2);
}

static void read_workers(bench_suite *suite, const char *list)
{
    char *end = NULL;
    do {
        const long count = strtol(end ? end + 1 : list, &end, 10);
        if (count < 1 || count > CVY_MAX_WORKERS || (*end && *end != ','))
            refuse("--workers takes counts from 1 to %d, such as 1,2,8, not \"%s\"", CVY_MAX_WORKERS, list);
        suite->workers[count] = true;
    } while (*end);
}

static void read_flags(bench_suite *suite, int count, char **arguments)
{
    const char *workers = "1,2";
    const Flag flags[] = {
        {.name = "filter",
         .help = "only rows whose label holds this, as in \"iterate 100k 2w\"",
         .text = &suite->filter,
         .value_name = "TEXT"},
        {.name = "workers",
         .help = "worker counts, separated by commas (default: 1,2)",
         .text = &workers,
         .value_name = "LIST"},
        {.name = "seed", .help = "draw other living worlds", .number = &suite->seed},
        {.name = "quick", .help = "small sizes and one sample, to check the checksums", .on = &suite->quick},
        {.name = "alone",
         .help = "for a profiler: run this many rounds of only Covey's side of the first row",
         .number = &suite->alone},
        {.name = "json", .help = "also write the rows as JSON", .text = &suite->json},
        {.name = "svg", .help = "also draw the ratios as a chart", .text = &suite->svg},
        {.name = "list", .help = "print the rows' labels and measure nothing", .on = &suite->list},
        {0}};
    flags_parse("bench", about, (const Flag *const[]){flags, NULL}, count, arguments);
    read_workers(suite, workers);
}

static void name_result(bench_result *result)
{
    const bench_row *row = &result->row;
    const size_t entities = row->load.entities;
    const size_t scale = entities % 1000000 == 0 ? 1000000 : entities % 1000 == 0 ? 1000 : 1;
    if (entities)
        snprintf(result->size, sizeof result->size, "%zu%s", entities / scale,
                 scale == 1      ? ""
                 : scale == 1000 ? "k"
                                 : "M");
    result->against = row->growth       ? "a tenth"
                      : row->projection ? "its work"
                      : row->theirs     ? row->theirs->name
                                        : "";
    snprintf(result->label, sizeof result->label, "%s %s%s%dw %s", row->name, result->size,
             entities ? " " : "", row->load.workers, result->against);
}

static void add_selected(bench_suite *suite, const bench_row *row, int workers)
{
    bench_result result = {.row = *row};
    result.row.load.workers = workers;
    result.row.load.seed = suite->seed;
    name_result(&result);
    if (suite->filter && !strcasestr(result.label, suite->filter))
        return;
    if (suite->quick) {
        result.row.load.quick = true;
        result.row.load.entities = row->load.entities < QUICK_ENTITIES ? row->load.entities : QUICK_ENTITIES;
        name_result(&result);
    }
    /* Rows that differ only in size become one in a quick run. */
    for (size_t i = 0; i < suite->count; i++)
        if (strcmp(suite->results[i].label, result.label) == 0)
            return;
    bench_result *grown = realloc(suite->results, (suite->count + 1) * sizeof result);
    bench_require(grown, "listing the rows");
    suite->results = grown;
    suite->results[suite->count++] = result;
}

void bench_add(bench_suite *suite, const bench_row *row)
{
    for (int workers = 1; workers <= CVY_MAX_WORKERS; workers++)
        if (suite->workers[workers] && (workers > 1) == (row->load.workers == BENCH_MANY))
            add_selected(suite, row, workers);
}

void bench_add_at(bench_suite *suite, bench_row row, int workers, const bench_side *theirs, double target)
{
    row.load.workers = workers;
    row.theirs = theirs;
    row.target = target;
    bench_add(suite, &row);
}

/* Tried before the minutes of measuring, and in a mode that keeps what the file holds. */
static void require_writable(const char *path)
{
    if (!path)
        return;
    FILE *file = fopen(path, "a");
    if (!file)
        refuse("cannot write \"%s\": %s", path, strerror(errno));
    fclose(file);
}

static bool write_file(const bench_suite *suite, const char *path,
                       void (*write_results)(FILE *, const bench_result *, size_t))
{
    if (!path)
        return true;
    FILE *file = fopen(path, "w");
    if (file) {
        write_results(file, suite->results, suite->count);
        const bool written = !ferror(file);
        if (fclose(file) == 0 && written)
            return true;
    }
    fprintf(stderr, "bench: cannot write \"%s\": %s\n", path, strerror(errno));
    return false;
}

static bool run(bench_suite *suite)
{
    if (suite->json && suite->svg && strcmp(suite->json, suite->svg) == 0)
        refuse("--json and --svg both name \"%s\"", suite->json);
    require_writable(suite->json);
    require_writable(suite->svg);
    const bool terminal = isatty(STDERR_FILENO);
    bool ok = true;
    for (size_t i = 0; i < suite->count; i++) {
        bench_result *result = &suite->results[i];
        fprintf(stderr, "[%zu/%zu] %s%s", i + 1, suite->count, result->label, terminal ? "" : "\n");
        bench_measure(result);
        fputs(terminal ? "\r\033[K" : "", stderr);
        if (result->outcome == BENCH_MISMATCH)
            fprintf(stderr, "bench: the checksums of \"%s\" differ\n", result->label);
        ok &= result->outcome != BENCH_MISMATCH && result->outcome != BENCH_FAILED;
    }
    bench_write_table(stdout, suite->results, suite->count);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fputs("bench: cannot write to standard output\n", stderr);
        ok = false;
    }
    ok &= write_file(suite, suite->json, bench_write_json);
    ok &= write_file(suite, suite->svg, bench_write_chart);
    return ok;
}

int main(int count, char **arguments)
{
    bench_suite suite = {.seed = 1};
    read_flags(&suite, count, arguments);
    bench_list_aged_frames(&suite);
    bench_list_transforms(&suite);
    bench_list_switches(&suite);
    bench_list_rollback(&suite);
    bench_list_rehash(&suite);
    bench_list_random_reads(&suite);
    bench_list_many_types(&suite);
    bench_list_commands(&suite);
    bench_list_flips(&suite);
    bench_list_reactions(&suite);
    bench_list_targeting(&suite);
#ifdef BENCH_CPP
    bench_list_sorting(&suite);
    bench_list_cpp(&suite);
    bench_list_compile_cpp(&suite);
#endif
    bench_list_melt(&suite);
    bench_list_wolf_sheep(&suite);
    bench_list_compile(&suite);
    bench_list_frames(&suite);
    bench_list_boids(&suite);
    bench_list_changes(&suite);
    bench_list_deferred(&suite);
    bench_list_snapshots(&suite);
#ifdef BENCH_JSON
    bench_list_json(&suite);
#endif
    bench_list_migrating(&suite);
    bench_list_jobs(&suite);
    bench_list_memory(&suite);
    bench_list_growth(&suite);
    bench_list_profiled(&suite);
#ifdef BENCH_EXPLORER
    bench_list_explorer(&suite);
#endif
    if (!suite.count)
        refuse("no row's label holds \"%s\" at these worker counts; see --list",
               suite.filter ? suite.filter : "");

    bool ok = true;
    if (suite.list) {
        for (size_t i = 0; i < suite.count; i++)
            puts(suite.results[i].label);
    } else if (suite.alone) {
        fprintf(stderr, "Running Covey's side of \"%s\"\n", suite.results->label);
        bench_run_alone(&suite.results->row, suite.alone);
    } else {
        ok = run(&suite);
    }
    free(suite.results);
    return ok ? 0 : 1;
}
