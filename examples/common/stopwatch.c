/* Frame times and the progress line. */
#include "common/stopwatch.h"

#include <covey/random.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define QUIET_SECONDS 0.5
#define PROGRESS_SECONDS 0.2
#define CLEAR_LINE "\r\033[K"

double stopwatch_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static size_t sample_count(const Stopwatch *watch)
{
    return watch->laps < STOPWATCH_SAMPLES ? (size_t)watch->laps : STOPWATCH_SAMPLES;
}

Stopwatch stopwatch_create(uint64_t expected_laps)
{
    const double now = stopwatch_now();
    return (Stopwatch){
        .expected_laps = expected_laps,
        .created = now,
        .next_progress = now + QUIET_SECONDS,
        .on_terminal = isatty(STDERR_FILENO),
    };
}

void stopwatch_start(Stopwatch *watch)
{
    watch->started = stopwatch_now();
}

void stopwatch_stop(Stopwatch *watch)
{
    const double now = stopwatch_now();
    uint64_t place = watch->laps++;
    if (place >= STOPWATCH_SAMPLES) {
        cvy_random random = cvy_random_stream(0, place, 0);
        place = cvy_random_next(&random) % watch->laps;
    }
    if (place < STOPWATCH_SAMPLES) {
        watch->samples[place] = (float)(now - watch->started);
    }

    if (watch->on_terminal && now >= watch->next_progress) {
        const double lap = (now - watch->created) / (double)watch->laps;
        fprintf(stderr, CLEAR_LINE "frame %" PRIu64 " of %" PRIu64 ", about %.0f s to go", watch->laps,
                watch->expected_laps, lap * (double)(watch->expected_laps - watch->laps));
        watch->showing_progress = true;
        watch->next_progress = now + PROGRESS_SECONDS;
    }
}

static int compare_samples(const void *left, const void *right)
{
    const float a = *(const float *)left;
    const float b = *(const float *)right;
    return (a > b) - (a < b);
}

void stopwatch_end(Stopwatch *watch)
{
    if (watch->showing_progress) {
        fputs(CLEAR_LINE, stderr);
    }
    qsort(watch->samples, sample_count(watch), sizeof *watch->samples, compare_samples);
}

double stopwatch_percentile(const Stopwatch *watch, size_t percent)
{
    return watch->samples[(sample_count(watch) * percent + 99) / 100 - 1];
}
