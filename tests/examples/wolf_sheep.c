/* The wolf_sheep example against the sequential model. Their random numbers differ, so what must agree is
 * the mean of each population over many seeds. The seeds are fixed, and so is the outcome. */
#include "sequential.h"
#include "support/suite.h"
#include "wolf_sheep/simulation.h"

enum {
    ANIMALS = 1500,
    SEEDS = 48,
    STEPS = 40,
    SPECIES = 3 /* with the grass */
};

/* In standard errors of the difference. Chance alone puts one of the 123 means beyond it for fewer than one
 * set of seeds in 50. */
#define TOLERANCE 4.0

typedef struct sums {
    double values, squares;
} sums;
typedef struct ensemble {
    sums at[STEPS + 1][SPECIES];
} ensemble;

static void record(ensemble *runs, int step, Census census)
{
    const double counts[SPECIES] = {(double)census.sheep, (double)census.wolves, (double)census.grass};
    for (int i = 0; i < SPECIES; i++) {
        runs->at[step][i].values += counts[i];
        runs->at[step][i].squares += counts[i] * counts[i];
    }
}

static ensemble run_example(Model model)
{
    ensemble runs = {0};
    for (model.seed = 1; model.seed <= SEEDS; model.seed++) {
        cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = 1});
        wolf_sheep_create_systems(world);
        wolf_sheep_spawn(world, &model);
        record(&runs, 0, wolf_sheep_census(world));
        for (int step = 1; step <= STEPS; step++) {
            assert_ok(cvy_world_step(world, 1));
            record(&runs, step, wolf_sheep_census(world));
        }
        cvy_world_destroy(world);
    }
    return runs;
}

static ensemble run_sequential(Model model)
{
    ensemble runs = {0};
    for (model.seed = 1; model.seed <= SEEDS; model.seed++) {
        sequential *field = sequential_create(&model);
        record(&runs, 0, sequential_census(field));
        for (int step = 1; step <= STEPS; step++) {
            sequential_step(field);
            record(&runs, step, sequential_census(field));
        }
        sequential_destroy(field);
    }
    return runs;
}

static double variance_of_mean(sums sample)
{
    return (sample.squares - sample.values * sample.values / SEEDS) / (SEEDS - 1) / SEEDS;
}

/* The largest difference between two means, in standard errors. */
static double widest_gap(const ensemble *ours, ensemble theirs)
{
    double widest = 0;
    for (int step = 0; step <= STEPS; step++) {
        for (int i = 0; i < SPECIES; i++) {
            const sums a = ours->at[step][i], b = theirs.at[step][i];
            const double gap = fabs(a.values - b.values) / SEEDS;
            widest = gap > 0 ? fmax(widest, gap / sqrt(variance_of_mean(a) + variance_of_mean(b))) : widest;
        }
    }
    print_message("widest gap: %.1f standard errors\n", widest);
    return widest;
}

SINGLE_TEST(mean_populations_are_those_of_the_sequential_model_and_of_no_similar_one)
{
    const Model model = wolf_sheep_model(ANIMALS, 0);
    const ensemble ours = run_example(model);
    assert_true(widest_gap(&ours, run_sequential(model)) < TOLERANCE);

    Model changed = model;
    changed.sheep.fertility = 0.38;
    assert_true(widest_gap(&ours, run_sequential(changed)) > TOLERANCE);
    changed = model;
    changed.wolf.least_energy = 1;
    assert_true(widest_gap(&ours, run_sequential(changed)) > TOLERANCE);
}
