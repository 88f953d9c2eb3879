/* Turns a watch's changes into text, one line each, so that a test can state them all at once. */
#ifndef COVEY_TESTS_WATCH_CHANGES_H
#define COVEY_TESTS_WATCH_CHANGES_H

#include "support/scene.h"

typedef struct {
    int32_t points, armour;
} Life;
CVY_COMPONENT(Life, .kind = CVY_ENABLEABLE,
              .fields = CVY_FIELDS(CVY_FIELD(Life, points, CVY_I32), CVY_FIELD(Life, armour, CVY_I32)));

typedef struct {
    int32_t points;
} Curse, Score;
CVY_COMPONENT(Curse, .kind = CVY_SPARSE, .fields = CVY_FIELDS(CVY_FIELD(Curse, points, CVY_I32)));
CVY_COMPONENT(Score, .fields = CVY_FIELDS(CVY_FIELD(Score, points, CVY_I32)));

/* Starts a watch with the default limits, and asserts that this works. */
cvy_watch watch_field(cvy_world *world, cvy_entity entity, const cvy_type *type, const char *field);

/* Reads all changes, as lines of "frame event field before>after cause name call". Values are lists of 32-bit
 * numbers, or "-". Valid until the next call. */
const char *read_changes(cvy_world *world, cvy_watch watch);

#define assert_changes(world, watch, text) assert_string_equal(read_changes(world, watch), text)

#endif
