/* Measures one row. Its sides take turns, in an order that reverses each time, and every turn gives a sample:
 * the other threads fall asleep, the side warms its workers and caches, and then its rounds are timed. A
 * ratio is taken between neighbouring samples, so that a machine whose speed drifts affects both alike. */
#include "process.h"
#include "results.h"

#include <covey/inspect.h>

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_PAIRS = 9,
    MOST_PAIRS = 31,
    MOST_ROUNDS = 20000,
    LEAST_GROWTH_ROUNDS = 12, /* with LEAST_PAIRS, the hundred rounds that a 99th percentile needs */
    GROWTH = 10,
    MOST_ENTRANTS = 4
};
static const double sample_nanoseconds = 10e6;
static const double row_nanoseconds = 1.5e9; /* no pair beyond LEAST_PAIRS starts after this long */
static const double busy_share = 0.1;        /* of a row's time, spent waiting for a core */

/* A side with the load that it runs. */
typedef struct entrant {
    const bench_side *side;
    bench_load load;
    const bench_row *row;
    void *state;
    size_t rounds; /* timed in each sample */
    double samples[MOST_PAIRS];
    size_t sample_count;
    double *times; /* of every timed round, where the row reports a percentile */
    uint64_t checksum;
    double kept_waiting; /* in the processes of its fresh samples */
} entrant;

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts the values. */
static double quantile(double *values, size_t count, double fraction)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[lround(fraction * (double)(count - 1))];
}

static double median_sample(entrant copy)
{
    return quantile(copy.samples, copy.sample_count, copy.row->unit == BENCH_CALLS ? 1 : 0.5);
}

static double ratio_quantile(const entrant *over, const entrant *under, double fraction)
{
    double ratios[MOST_PAIRS];
    for (size_t i = 0; i < over->sample_count; i++)
        ratios[i] = over->samples[i] / under->samples[i];
    return quantile(ratios, over->sample_count, fraction);
}

/* From the nanoseconds or bytes of a whole round. */
static double in_unit(const entrant *self, double amount)
{
    const bench_unit unit = self->row->unit;
    return amount / (unit == BENCH_US ? 1e3 : unit == BENCH_MS ? 1e6 : (double)self->load.entities);
}

/* Never inlined, so that a profiler can tell the timed work from the set-up by this name. */
__attribute__((noinline)) static double timed_round(const entrant *self)
{
    const double start = bench_now();
    self->side->run(self->state);
    return bench_now() - start;
}

static double one_round(const entrant *self)
{
    if (self->side->prepare)
        self->side->prepare(self->state);
    const double elapsed = timed_round(self);
    return self->side->figure ? self->side->figure(self->state) : in_unit(self, elapsed);
}

static double mean_round(const entrant *self)
{
    /* Reading the clock for each round would show in the shortest. */
    if (!self->side->prepare && !self->side->figure && !self->times) {
        const double start = bench_now();
        for (size_t round = 0; round < self->rounds; round++)
            self->side->run(self->state);
        return in_unit(self, bench_now() - start) / (double)self->rounds;
    }
    double total = 0;
    for (size_t round = 0; round < self->rounds; round++) {
        const double figure = one_round(self);
        if (self->times)
            self->times[self->sample_count * self->rounds + round] = figure;
        total += figure;
    }
    return total / (double)self->rounds;
}

static void take_warm_sample(entrant *self)
{
    bench_settle();
    for (size_t round = 0; round < (self->rounds + 1) / 2 && !self->row->whole_runs; round++)
        one_round(self);
    const double sample = mean_round(self);
    self->samples[self->sample_count++] = sample;
}

static void finish(entrant *self)
{
    self->checksum = self->side->checksum ? self->side->checksum(self->state) : 0;
    self->side->destroy(self->state);
}

static void take_fresh_sample(void *data)
{
    entrant *self = data;
    const double start = bench_now();
    self->state = self->side->create(&self->load);
    const double resident = self->row->setup ? 0 : bench_resident();
    one_round(self);
    const double amount = self->row->setup ? bench_now() - start : bench_resident() - resident;
    self->samples[self->sample_count++] = in_unit(self, amount);
    finish(self);
    self->kept_waiting += bench_kept_waiting();
}

/* Entrants of one size do the same rounds, as many as fill a sample for the slowest of them. */
static void warm_up(entrant *entrants, size_t count)
{
    double round_time[MOST_ENTRANTS] = {0};
    for (size_t i = 0; i < count; i++) {
        entrants[i].state = entrants[i].side->create(&entrants[i].load);
        bench_settle();
        round_time[i] = INFINITY;
        for (int round = 0; round < (entrants[i].load.quick || entrants->row->whole_runs ? 1 : 3); round++) {
            const double start = bench_now();
            one_round(&entrants[i]);
            round_time[i] = fmin(round_time[i], bench_now() - start);
        }
    }
    for (entrant *self = entrants; self < entrants + count; self++) {
        double rounds = MOST_ROUNDS;
        for (size_t i = 0; i < count; i++)
            if (entrants[i].load.entities == self->load.entities)
                rounds = fmin(rounds, sample_nanoseconds / round_time[i]);
        self->rounds =
            self->load.quick ? 1 : (size_t)fmax(rounds, self->row->growth ? LEAST_GROWTH_ROUNDS : 1);
        if (self->row->growth)
            self->times = bench_array(self->rounds * MOST_PAIRS, sizeof(double));
    }
}

static void take_turns(entrant *entrants, size_t count)
{
    const bench_row *row = entrants->row;
    const bool fresh = row->setup || row->unit == BENCH_BYTES_EACH;
    if (!fresh)
        warm_up(entrants, count);
    const double deadline = bench_now() + row_nanoseconds;
    for (size_t pair = 0; pair < (row->load.quick ? 1 : MOST_PAIRS); pair++) {
        if (pair >= LEAST_PAIRS && pair % 2 && bench_now() > deadline)
            break;
        for (size_t turn = 0; turn < count; turn++) {
            entrant *self = &entrants[pair % 2 ? count - 1 - turn : turn];
            if (fresh)
                bench_require(bench_isolate(take_fresh_sample, self, sizeof *self), self->side->name);
            else
                take_warm_sample(self);
        }
    }
    for (size_t i = 0; i < count && !fresh; i++)
        finish(&entrants[i]);
}

/* Covey comes first, and what the ratio divides by second. */
static size_t list_entrants(const bench_row *row, entrant *entrants)
{
    bench_load other = row->load;
    if (row->growth) {
        other.entities /= GROWTH;
        other.variant /= GROWTH;
    } else {
        other.workers = 1;
    }
    size_t count = 0;
    entrants[count++] = (entrant){.row = row, .side = row->ours, .load = row->load};
    if (row->growth)
        entrants[count++] = (entrant){.row = row, .side = row->ours, .load = other};
    if (!row->theirs || !row->theirs->create)
        return count;
    entrants[count++] = (entrant){.row = row, .side = row->theirs, .load = row->load};
    if (row->growth || row->best_count)
        entrants[count++] = (entrant){.row = row, .side = row->theirs, .load = other};
    return count;
}

static bool checksums_agree(const entrant *entrants, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (entrants[i].load.entities == entrants[j].load.entities &&
                entrants[i].checksum != entrants[j].checksum)
                return false;
    return true;
}

static double slow_round(const entrant *self)
{
    return self->times ? quantile(self->times, self->sample_count * self->rounds, 0.99) : NAN;
}

static void set_ratio(bench_result *result, const entrant *ours, const entrant *theirs)
{
    result->theirs = median_sample(*theirs);
    result->theirs_p99 = slow_round(theirs);
    result->ratio = ratio_quantile(ours, theirs, 0.5);
    result->low = ratio_quantile(ours, theirs, 0.25);
    result->high = ratio_quantile(ours, theirs, 0.75);
}

static void compare(void *data)
{
    bench_result *result = data;
    const bench_row *row = &result->row;
    entrant entrants[MOST_ENTRANTS];
    const size_t count = list_entrants(row, entrants);
    take_turns(entrants, count);
    for (size_t i = 0; i < count; i++)
        result->kept_waiting += entrants[i].kept_waiting;

    result->outcome = !checksums_agree(entrants, count)     ? BENCH_MISMATCH
                      : row->theirs && !row->theirs->create ? BENCH_NO_PEER
                                                            : BENCH_MEASURED;
    result->pairs = entrants->sample_count;
    result->ours = median_sample(entrants[0]);
    result->ours_p99 = slow_round(entrants);
    if (count == 1)
        return;
    const entrant *theirs = &entrants[1];
    if (row->best_count && median_sample(entrants[2]) < median_sample(entrants[1]))
        theirs = &entrants[2];
    set_ratio(result, entrants, theirs);
    if (count == MOST_ENTRANTS)
        result->target = fmax(result->target, ratio_quantile(&entrants[2], &entrants[3], 0.5));
}

static void name_longest_stage(bench_result *result, const cvy_frame_profile *frame)
{
    const cvy_stage_profile *longest = frame->stages;
    for (size_t i = 1; i < frame->stage_count; i++)
        if (frame->stages[i].critical > longest->critical)
            longest = &frame->stages[i];
    snprintf(result->longest, sizeof result->longest, "%s (%.0f%%)", longest->name,
             100 * (double)longest->critical / (double)frame->critical_path);
}

/* The two figures of each profiled round make a pair. */
static void project(void *data)
{
    bench_result *result = data;
    entrant path = {.row = &result->row, .side = result->row.ours, .load = result->row.load}, work = path;
    path.state = path.side->create(&path.load);
    cvy_world *world = path.side->world(path.state);
    cvy_profile_start(world, &(cvy_profile_desc){.frames = 1});
    for (int round = 0; round < (path.load.quick ? 0 : 2); round++)
        one_round(&path);
    result->pairs = path.load.quick ? 1 : LEAST_PAIRS;
    for (size_t pair = 0; pair < result->pairs; pair++) {
        one_round(&path);
        const cvy_frame_profile *frame = cvy_profile_frame(world, 0);
        bench_require(frame && !frame->incomplete && frame->stage_count, "profiling a frame");
        path.samples[path.sample_count++] = in_unit(&path, (double)frame->critical_path);
        work.samples[work.sample_count++] = in_unit(&work, (double)frame->work);
        name_longest_stage(result, frame);
    }
    path.side->destroy(path.state);
    result->ours = median_sample(path);
    set_ratio(result, &path, &work);
}

static void measure_here(void *data)
{
    bench_result *result = data;
    const bench_row *row = &result->row;
    const double start = bench_now();
    (row->projection ? project : compare)(result);
    const bool timed = row->unit != BENCH_BYTES_EACH && row->unit != BENCH_CALLS && !row->load.quick;
    if (timed && result->outcome == BENCH_MEASURED &&
        result->kept_waiting + bench_kept_waiting() > busy_share * (bench_now() - start))
        result->outcome = BENCH_BUSY;
}

void bench_measure(bench_result *result)
{
    result->ours = result->theirs = result->ours_p99 = result->theirs_p99 = NAN;
    result->ratio = result->low = result->high = NAN;
    result->target = result->row.target > 0 || result->row.absolute ? result->row.target : NAN;
    if (!bench_isolate(measure_here, result, sizeof *result))
        result->outcome = BENCH_FAILED;
}

void bench_run_alone(const bench_row *row, uint64_t rounds)
{
    entrant self = {.row = row, .side = row->ours, .load = row->load};
    self.state = self.side->create(&self.load);
    for (uint64_t round = 0; round < rounds; round++)
        one_round(&self);
    self.side->destroy(self.state);
}
