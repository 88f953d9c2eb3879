/* Types of every kind, and seeded changes that use them all, for the tests of hashes, snapshots and scenes.
 */
#ifndef COVEY_TESTS_STATE_SAMPLE_H
#define COVEY_TESTS_STATE_SAMPLE_H

#include "support/scene.h"

typedef struct Position {
    float x, y;
} Position;
CVY_COMPONENT(Position,
              .fields = CVY_FIELDS(CVY_FIELD(Position, x, CVY_F32), CVY_FIELD(Position, y, CVY_F32)));

typedef struct Health {
    int32_t points;
} Health;
CVY_COMPONENT(Health, .kind = CVY_ENABLEABLE);

typedef struct Body {
    int32_t handle;
} Body;
CVY_COMPONENT(Body, .kind = CVY_CLEANUP);

typedef struct Score {
    int64_t total;
} Score;
CVY_COMPONENT(Score);

CVY_TAG(Frozen);

/* Owns a number on the heap. */
typedef struct Box {
    int32_t *number;
} Box;
extern long live_boxes, box_copies;
Box make_box(int32_t number);
void copy_box(void *to, const void *from, void *context);
void destroy_box(void *value, void *context);
size_t save_box(const void *value, void *bytes, size_t capacity, void *context);
CVY_COMPONENT(Box, .copy = copy_box, .destroy = destroy_box, .save = save_box);

/* The same, but it cannot be copied. */
typedef Box Unique;
CVY_COMPONENT(Unique, .destroy = destroy_box);

/* Makes `count` changes of every kind, which depend only on the seed and the world's state. */
void churn(cvy_world *world, uint64_t seed, size_t count);

/* Fails with the difference, if there is one. */
void assert_worlds_alike(cvy_world *first, cvy_world *second);

#endif
