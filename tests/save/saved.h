/* The sample, as a saved world. */
#ifndef COVEY_TESTS_SAVE_SAVED_H
#define COVEY_TESTS_SAVE_SAVED_H

#include "save/in_memory.h"
#include "save/sample.h"

/* The sample after five frames, from a world of its own. */
saved saved_sample(void);

#endif
