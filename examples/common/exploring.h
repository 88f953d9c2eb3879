/* --explore: serves the explorer, and paces the frames to real time until Ctrl-C. */
#ifndef EXAMPLES_EXPLORING_H
#define EXAMPLES_EXPLORING_H

#include "common/example.h"

typedef struct Exploring Exploring;

/* Prints the address. Null after a failure, which stops the run. */
Exploring *exploring_start(cvy_world *world, Example *example);

/* Answers the browser until the next frame is due. False after Ctrl-C. Given null, it is true at once. */
bool exploring_await_frame(Exploring *exploring);

/* Null is allowed. */
void exploring_stop(Exploring *exploring);

#endif
