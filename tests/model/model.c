/* A few hundred of the soak's programs. */
#include "model/program.h"
#include "support/suite.h"

SINGLE_TEST(random_programs_agree_with_the_reference_at_any_worker_count_and_in_chaos)
{
    assert_true(programs_agree(0, 400));
}
