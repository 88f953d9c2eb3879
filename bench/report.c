/* Writes results as a Markdown table and as JSON. Every text in them is one of the suite's own literals. */
#include "results.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum column {
    CASE,
    ENTITIES,
    WORKERS,
    AGAINST,
    OURS,
    THEIRS,
    UNIT,
    RATIO,
    SPREAD,
    TARGET,
    MET,
    COLUMNS
};

typedef struct line {
    char cells[COLUMNS][64];
} line;

static const line heading = {
    {"case", "entities", "workers", "against", "Covey", "other", "unit", "ratio", "spread", "target", "met"}};

static const line projection_heading = {{"case", "entities", "work, ms", "path, ms", "work / path", "8 cores",
                                         "16 cores", "64 cores", "most of the path", "target", "met"}};
static const int projected_cores[] = {8, 16, 64};

static const char *unit_name(bench_unit unit)
{
    static const char *const names[] = {[BENCH_NS_EACH] = "ns each",
                                        [BENCH_US] = "us",
                                        [BENCH_MS] = "ms",
                                        [BENCH_BYTES_EACH] = "bytes each",
                                        [BENCH_CALLS] = "calls"};
    return names[unit];
}

static bool meets_target(const bench_result *result)
{
    const double figure = result->row.excess ? result->ours - result->theirs : result->ours;
    return result->outcome != BENCH_MISMATCH &&
           (result->row.absolute ? figure : result->ratio) <= result->target;
}

const char *bench_number(char text[static 24], double value)
{
    const int decimals = value == 0 || value >= 100 ? 0 : value >= 10 ? 1 : value >= 0.1 ? 2 : 3;
    text[0] = '\0';
    if (isfinite(value))
        snprintf(text, 24, "%.*f", decimals, value);
    return text;
}

static bool judged(const bench_result *result)
{
    return !result->row.load.quick && !isnan(result->target) && result->outcome != BENCH_BUSY &&
           (result->outcome != BENCH_NO_PEER || result->row.absolute);
}

static const char *verdict(const bench_result *result)
{
    if (result->outcome == BENCH_FAILED)
        return "FAILED";
    if (result->outcome == BENCH_MISMATCH)
        return "CHECKSUMS DIFFER";
    if (result->outcome == BENCH_BUSY)
        return "busy";
    return !judged(result) ? "" : meets_target(result) ? "yes" : "no";
}

static void format_figure(char cell[static 64], double median, double p99)
{
    char first[24], second[24];
    bench_number(cell, median);
    if (!isnan(p99))
        snprintf(cell, 64, "%s (p99 %s)", bench_number(first, median), bench_number(second, p99));
}

static line format_line(const bench_result *result)
{
    line made = {0};
    const size_t capacity = sizeof made.cells[0];
    char low[24], high[24];
    snprintf(made.cells[CASE], capacity, "%s", result->row.name);
    snprintf(made.cells[ENTITIES], capacity, "%s", result->size);
    snprintf(made.cells[WORKERS], capacity, "%d", result->row.load.workers);
    snprintf(made.cells[AGAINST], capacity, "%s", result->against);
    format_figure(made.cells[OURS], result->ours, result->ours_p99);
    format_figure(made.cells[THEIRS], result->theirs, result->theirs_p99);
    if (result->outcome == BENCH_NO_PEER)
        snprintf(made.cells[THEIRS], capacity, "not installed");
    snprintf(made.cells[UNIT], capacity, "%s", unit_name(result->row.unit));
    bench_number(made.cells[RATIO], result->ratio);
    if (result->pairs > 1 && !isnan(result->ratio))
        snprintf(made.cells[SPREAD], capacity, "%s-%s", bench_number(low, result->low),
                 bench_number(high, result->high));
    if (result->row.absolute)
        snprintf(made.cells[TARGET], capacity, "%g %s%s", result->target, unit_name(result->row.unit),
                 result->row.excess ? " more" : "");
    else
        bench_number(made.cells[TARGET], result->target);
    snprintf(made.cells[MET], capacity, "%s", verdict(result));
    return made;
}

/* A greedy scheduler needs at most (work - path) / cores + path. */
static double projected_speed_up(const bench_result *result, int cores)
{
    return 1 / ((1 - result->ratio) / cores + result->ratio);
}

static line format_projection(const bench_result *result)
{
    line made = {0};
    char(*cell)[64] = made.cells;
    snprintf(*cell++, sizeof *cell, "%s", result->row.name);
    snprintf(*cell++, sizeof *cell, "%s", result->size);
    bench_number(*cell++, result->theirs);
    bench_number(*cell++, result->ours);
    bench_number(*cell++, 1 / result->ratio);
    for (size_t i = 0; i < sizeof projected_cores / sizeof *projected_cores; i++)
        bench_number(*cell++, projected_speed_up(result, projected_cores[i]));
    snprintf(*cell++, sizeof *cell, "%s", result->longest);
    bench_number(*cell++, 1 / result->target);
    snprintf(*cell, sizeof *cell, "%s", verdict(result));
    return made;
}

/* The growth rows have percentiles, and the projections other columns, so each sort gets a table. */
typedef struct table {
    const char *title;
    bool growth, projection;
    const line *heading;
    line (*format)(const bench_result *result);
} table;

static const table tables[] = {
    {"Comparisons. The ratio is Covey's figure over the other's, as the median of interleaved pairs, and "
     "lower is\n"
     "better. The spread is the middle half of the pairs.",
     false, false, &heading, format_line},
    {"Growth: Covey's cost for an item, against its own at a tenth of the size. The target is 2, or what "
     "plain\n"
     "arrays lose over the same step if that is more. Set-up is making the world, and its first frame.",
     true, false, &heading, format_line},
    {"A projection, not a measurement: the speed-up that the profiled work and critical path allow, as\n"
     "work / ((work - path) / cores + path). It ignores memory bandwidth and the cost of waking workers.",
     false, true, &projection_heading, format_projection}};

static bool holds(const table *self, const bench_result *result)
{
    return result->row.growth == self->growth && result->row.projection == self->projection;
}

static void write_line(FILE *file, const line *text, const int *widths)
{
    for (int column = 0; column < COLUMNS; column++)
        fprintf(file, "| %-*s ", widths[column], text->cells[column]);
    fputs("|\n", file);
}

static void widen(int *widths, line text)
{
    for (int column = 0; column < COLUMNS; column++)
        widths[column] = (int)fmax(widths[column], (double)strlen(text.cells[column]));
}

static void write_one_table(FILE *file, const table *self, const bench_result *results, size_t count)
{
    int widths[COLUMNS] = {0};
    for (size_t i = 0; i < count; i++)
        if (holds(self, &results[i]))
            widen(widths, self->format(&results[i]));
    if (!widths[CASE])
        return;
    widen(widths, *self->heading);
    line text = {0};
    for (int column = 0; column < COLUMNS; column++)
        memset(text.cells[column], '-', (size_t)widths[column]);
    fprintf(file, "%s\n\n", self->title);
    write_line(file, self->heading, widths);
    write_line(file, &text, widths);
    for (size_t i = 0; i < count; i++) {
        text = self->format(&results[i]);
        if (holds(self, &results[i]))
            write_line(file, &text, widths);
    }
    fputs("\n", file);
}

static void write_notes(FILE *file, const bench_result *results, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const bench_row *row = &results[i].row;
        bool first = row->note;
        for (size_t j = 0; j < i && first; j++)
            first = results[j].row.note != row->note;
        if (first)
            fprintf(file, "- %s: %s\n", row->name, row->note);
    }
}

void bench_write_table(FILE *file, const bench_result *results, size_t count)
{
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        write_one_table(file, &tables[i], results, count);
    size_t targets = 0, met = 0, busy = 0;
    for (size_t i = 0; i < count; i++) {
        busy += results[i].outcome == BENCH_BUSY;
        targets += judged(&results[i]);
        met += judged(&results[i]) && meets_target(&results[i]);
    }
    if (results->row.load.quick) {
        fputs("A quick run checks the checksums; its figures mean little.\n", file);
        return;
    }
    fprintf(file, "%zu of %zu targets met, with seed %" PRIu64 ".\n", met, targets, results->row.load.seed);
    if (busy)
        fprintf(file, "Not judged, as they had to wait for cores: %zu. Run them again on a quiet machine.\n",
                busy);
    write_notes(file, results, count);
}

static void write_member(FILE *file, const char *name, double value)
{
    fprintf(file, ", \"%s\": ", name);
    if (isfinite(value))
        fprintf(file, "%.6g", value);
    else
        fputs("null", file);
}

void bench_write_json(FILE *file, const bench_result *results, size_t count)
{
    static const char *const outcomes[] = {[BENCH_MEASURED] = "measured",
                                           [BENCH_BUSY] = "busy",
                                           [BENCH_NO_PEER] = "not installed",
                                           [BENCH_MISMATCH] = "checksums differ",
                                           [BENCH_FAILED] = "failed"};
    fputs("[\n", file);
    for (const bench_result *result = results; result < results + count; result++) {
        const bench_row *row = &result->row;
        fprintf(file, "  {\"case\": \"%s\", \"entities\": %zu, \"workers\": %d, \"against\": \"%s\"",
                row->name, row->load.entities, row->load.workers, result->against);
        write_member(file, "ours", result->ours);
        write_member(file, "theirs", result->theirs);
        fprintf(file, ", \"unit\": \"%s\"", unit_name(row->unit));
        write_member(file, "ratio", result->ratio);
        write_member(file, "ratio_low", result->low);
        write_member(file, "ratio_high", result->high);
        write_member(file, "ours_p99", result->ours_p99);
        write_member(file, "theirs_p99", result->theirs_p99);
        for (size_t i = 0; i < sizeof projected_cores / sizeof *projected_cores && row->projection; i++) {
            char name[48];
            snprintf(name, sizeof name, "projected_speed_up_%d", projected_cores[i]);
            write_member(file, name, projected_speed_up(result, projected_cores[i]));
        }
        write_member(file, row->excess ? "excess_limit" : row->absolute ? "limit" : "target", result->target);
        fprintf(file, ", \"seed\": %" PRIu64, row->load.seed);
        fprintf(file, ", \"met\": %s, \"pairs\": %zu, \"outcome\": \"%s\"}%s\n",
                !judged(result)        ? "null"
                : meets_target(result) ? "true"
                                       : "false",
                result->pairs, outcomes[result->outcome], result + 1 < results + count ? "," : "");
    }
    fputs("]\n", file);
}
