/* Draws the rows that compare Covey with something else as an SVG bar chart, on a logarithmic scale on which
 * a win and a loss by the same factor are equally long. */
#include "results.h"

#include <math.h>

enum {
    WIDTH = 860,
    TOP = 96,
    ROW_HEIGHT = 18,
    BOTTOM = 16,
    PLOT_LEFT = 400,
    OCTAVE = 64,
    LEAST_OCTAVE = -4,
    MOST_OCTAVE = 2
};

static bool charted(const bench_result *result)
{
    return result->outcome == BENCH_MEASURED && isfinite(result->ratio) && !result->row.growth &&
           !result->row.projection && !isnan(result->target);
}

/* A bar that would leave the scale stops at its end. */
static double position(double ratio)
{
    return PLOT_LEFT + OCTAVE * (fmin(fmax(log2(ratio), LEAST_OCTAVE), MOST_OCTAVE) - LEAST_OCTAVE);
}

static void draw_scale(FILE *file, size_t height)
{
    for (int octave = LEAST_OCTAVE; octave <= MOST_OCTAVE; octave++) {
        const double x = position(exp2(octave));
        fprintf(file, "<path d=\"M%.0f %dV%zu\" stroke=\"%s\"/>\n", x, TOP - 4, height - BOTTOM + 4,
                octave ? "#e3e6ea" : "#57606a");
        fprintf(file, "<text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\" class=\"faint\">%s%d</text>\n", x,
                TOP - 10, octave < 0 ? "1/" : "", 1 << (octave < 0 ? -octave : octave));
    }
    fprintf(file,
            "<g class=\"faint\" transform=\"translate(0 %d)\"><text x=\"20\">case</text>"
            "<text x=\"180\" text-anchor=\"end\">entities</text>"
            "<text x=\"216\" text-anchor=\"middle\">workers</text><text x=\"250\">against</text>"
            "<text x=\"%d\" text-anchor=\"end\">ratio</text></g>\n",
            TOP - 10, WIDTH - 20);
}

static void draw_row(FILE *file, const bench_result *result, size_t index)
{
    const double level = position(1), end = position(result->ratio);
    char ratio[24];
    fprintf(file, "<g transform=\"translate(0 %zu)\">", TOP + index * ROW_HEIGHT);
    if (index % 2 == 0)
        fprintf(file, "<rect x=\"12\" width=\"%d\" height=\"%d\" opacity=\"0.035\"/>", WIDTH - 24,
                ROW_HEIGHT);
    fprintf(file,
            "<text x=\"20\" y=\"13\">%s</text><text x=\"180\" y=\"13\" text-anchor=\"end\">%s</text>"
            "<text x=\"216\" y=\"13\" text-anchor=\"middle\">%d</text><text x=\"250\" y=\"13\">%s</text>",
            result->row.name, result->size, result->row.load.workers, result->against);
    fprintf(file, "<rect x=\"%.1f\" y=\"3\" width=\"%.1f\" height=\"12\" fill=\"%s\"/>", fmin(level, end),
            fmax(fabs(end - level), 1), result->ratio <= 1 ? "#1f77b4" : "#e08214");
    fprintf(file, "<text x=\"%d\" y=\"13\" text-anchor=\"end\">%s</text></g>\n", WIDTH - 20,
            bench_number(ratio, result->ratio));
}

void bench_write_chart(FILE *file, const bench_result *results, size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += charted(&results[i]);
    const size_t height = TOP + rows * ROW_HEIGHT + BOTTOM;
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\" "
            "role=\"img\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" fill=\"#1f2328\">\n"
            "<title>Covey's benchmark results</title><style>.faint { fill: #57606a }</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" rx=\"6\" fill=\"#fff\"/>\n"
            "<text x=\"20\" y=\"32\" font-size=\"17\" font-weight=\"bold\">"
            "Covey's time or memory, divided by the other's</text>\n"
            "<text x=\"20\" y=\"52\" class=\"faint\">%s Covey leads where the bar points left.</text>\n",
            WIDTH, height, WIDTH, height,
            results->row.load.quick ? "A quick run, whose figures mean little."
                                    : "Medians of interleaved pairs.");
    draw_scale(file, height);
    for (size_t i = 0, drawn = 0; i < count; i++)
        if (charted(&results[i]))
            draw_row(file, &results[i], drawn++);
    fputs("</svg>\n", file);
}
