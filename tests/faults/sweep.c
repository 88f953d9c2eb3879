/* Fails each allocation of a scenario in turn. */
#include "faults/sweep.h"

/* Refusing just one allocation finds a failure that is ignored; refusing all later ones too finds a recovery
 * that needs memory. */
static void (*const failures[])(counting_allocator *, size_t) = {counting_allocator_fail_nth,
                                                                 counting_allocator_fail_from};

size_t sweep(trial attempt, uint64_t (*scenario)(trial *))
{
    size_t refused = 0;
    attempt.failure = failures[0];
    const uint64_t expected = scenario(&attempt);
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        attempt.failure = failures[i];
        attempt.nth = 0;
        do {
            attempt.nth++;
            if (scenario(&attempt) != expected) {
                fail_msg("%s ends differently after allocation %zu failed",
                         attempt.call ? attempt.call->name : "the scenario", attempt.nth);
            }
            refused += attempt.reached;
        } while (attempt.reached);
    }
    return refused;
}

void starve(const trial *attempt, fixture *test)
{
    attempt->failure(&test->memory, attempt->nth);
}

void relent(trial *attempt, fixture *test, bool succeeded)
{
    counting_allocator_fail_nth(&test->memory, 0);
    attempt->reached = test->memory.refusals > 0;
    if (succeeded != (test->errors.count == 0) || (!succeeded && !attempt->reached)) {
        fail_msg("%s %s with %zu errors when allocation %zu failed: %s",
                 attempt->call ? attempt->call->name : "the scenario", succeeded ? "succeeded" : "failed",
                 test->errors.count, attempt->nth, test->errors.entries[0].message);
    }
    if (!succeeded) {
        assert_errors(test, CVY_ERROR_MEMORY, "memory");
    }
    if (test->world) {
        assert_ok(cvy_world_validate(test->world));
    }
}
