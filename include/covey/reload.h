/* Gives a running world new versions of its types. docs/embedding.md has the steps of a hot reload. */
#ifndef COVEY_RELOAD_H
#define COVEY_RELOAD_H

#include <covey/save.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Host, between steps. Makes each listed descriptor the world's own for the type of its name, or of one of
 * its former names, and converts every value of that type as a load would, in snapshots too. A type that has
 * not changed, or that the world has not met, is left alone. The old and the new hooks must both be callable.
 *
 * Handles stay valid. Pointers to values and descriptors do not, even after a failure, which changes nothing
 * else. From then on an old descriptor is an error. Refused while commands wait for a sync point. */
CVY_API cvy_result cvy_world_replace_types(cvy_world *world, const cvy_types *types);

#ifdef __cplusplus
}
#endif

#endif
