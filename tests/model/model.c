/* A few hundred of the soak's programs, and the golden programs. */
#include "model/program.h"
#include "support/suite.h"

#include <stdio.h>

static const digests golden[] = {
#include "model/golden.inc"
};
_Static_assert(LENGTH(golden) == GOLDEN_PROGRAMS, "golden.inc has one line for each golden program");

SINGLE_TEST(random_programs_agree_with_the_reference_at_any_worker_count_and_in_chaos)
{
    assert_true(programs_agree(TABLES_LEVEL, GOLDEN_PROGRAMS, 200, NULL));
}

SINGLE_TEST(programs_with_sparse_and_local_state_reactions_indexes_and_relations_agree_with_the_reference)
{
    assert_true(programs_agree(FOLLOWERS_LEVEL, 0, 300, NULL));
}

SINGLE_TEST(programs_with_variants_and_defaults_agree_with_the_reference)
{
    assert_true(programs_agree(LATEST_LEVEL, 0, 150, NULL));
}

static int count_difference(size_t seed, const char *what, uint64_t found, uint64_t expected)
{
    if ((uint32_t)found == expected) {
        return 0;
    }
    (void)fprintf(stderr, "seed %zu: its %s differ from those of release 1.0\n", seed, what);
    return 1;
}

SINGLE_TEST(golden_programs_give_the_results_batches_hooks_and_saves_of_release_1_0)
{
    static digests seen[GOLDEN_PROGRAMS];
    assert_true(programs_agree(GOLDEN_LEVEL, 0, GOLDEN_PROGRAMS, seen));
    int differences = 0;
    for (size_t seed = 0; seed < GOLDEN_PROGRAMS && differences < 20; seed++) {
        differences += count_difference(seed, "results", seen[seed].results, golden[seed].results);
        differences += count_difference(seed, "batches", seen[seed].batches, golden[seed].batches);
        differences += count_difference(seed, "hooks", seen[seed].hooks, golden[seed].hooks);
        differences += count_difference(seed, "saves", seen[seed].saves, golden[seed].saves);
    }
    assert_int_equal(differences, 0);
}
