/* A simulation that uses most of Covey at once, and whose hash depends on every order that Covey promises. */
#ifndef COVEY_TESTS_COLONY_H
#define COVEY_TESTS_COLONY_H

#include "support/scene.h"

enum {
    COLONY_FRAMES = 8
};

/* Fills an empty world with entities and systems. */
void colony_found(cvy_world *world);

/* Whether the world, which has been stepped `frames` times, hashes as it does on one worker. Any thread, once
 * a colony has been founded. */
bool colony_is_on_course(cvy_world *world, int frames);

/* Steps a new colony to its end. False as soon as a frame fails or leaves its course. */
bool colony_runs_true(cvy_world *world);

#define COLONY_DT 0.75F

#endif
