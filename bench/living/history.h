/* The rounds of the cases that keep copies of the aged world in a ring, and go back to them. The load's
 * variant is the number of copies. A frame here writes to 1% of the entities and respawns ten. */
#ifndef BENCH_HISTORY_H
#define BENCH_HISTORY_H

#include "aged.h"

enum {
    HISTORY_RING = 8 /* the most copies */
};

typedef struct history {
    aged *world;
    void (*keep)(aged *world, size_t copy);
    void (*bring_back)(aged *world, size_t copy);
    size_t latest; /* the copy that was last kept, or that the world is to go back to */
} history;

void history_frame(aged *world);

/* Fills the ring, so that no timed round makes a first copy. */
void history_start(history *self);

/* Keeps the world in place of the oldest copy. */
void history_keep(history *self);

/* Runs and keeps one frame, and then the frames that history_go_back undoes: one for each other copy in the
 * ring, or one if there is no other. The slots' handles are then already those of the earlier world. */
void history_run_ahead(history *self);
void history_go_back(history *self);

/* The checksum of the latest copy, which shows only in a world that it has replaced. */
uint64_t history_sum_latest(history *self);

#endif
