/* A view's text in memory, assertions on it, and short ways to add systems. */
#ifndef COVEY_TESTS_CAPTURED_H
#define COVEY_TESTS_CAPTURED_H

#include "support/suite.h"

#include <covey/inspect.h>

/* An output that replaces what was captured before. */
const cvy_output *capture(void);

/* Valid until the next capture. */
const char *captured(void);

#define assert_captured(words) assert_true(captured_has(words))

/* Prints the text if it does not. */
bool captured_has(const char *words);

void do_nothing(cvy_batch *batch);

/* These add a system to `world`: from a descriptor's members; or from a name and others, doing nothing. */
#define ADD_SYSTEM(...) assert_true(cvy_system_create(world, &(cvy_system_desc){__VA_ARGS__}))
#define ADD_IDLE(...) ADD_SYSTEM(.each = do_nothing, .name = __VA_ARGS__)

#endif
