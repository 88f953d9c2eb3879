/* Holds a world still while a listing or view walks it and calls the user's code. */
#ifndef COVEY_WORLD_INSPECT_H
#define COVEY_WORLD_INSPECT_H

#include "world/world.h"

/* Like cvy_world_enter between steps, but also from inside a listing. On success, structural changes and
 * steps are refused until cvy_reading_end. */
cvy_result cvy_inspection_begin(cvy_world *world, const char *call, cvy_reading *reading);

#endif
