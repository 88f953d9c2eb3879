/* What the game starts with: its kinds of unit, its squads and its field, from a file such as level.json. */
#ifndef SKIRMISH_LEVEL_H
#define SKIRMISH_LEVEL_H

#include "components.h"

#include <sys/stat.h>

/* Where a squad of the level starts. Its units form up around this place. */
typedef Vector Camp;
CVY_COMPONENT(Camp, .fields = VECTOR_FIELDS);

typedef struct {
    const char *path;
    size_t
        units; /* unless zero, this many stand in ranks on a field that fits them, in place of the file's */
    uint64_t seed;
    struct stat loaded; /* the file, as it was at the last load */
} Level;

/* Replaces all that the world holds with the level. If the file is at fault, prints why, leaves the world as
 * it was and returns false. */
bool level_load(Level *level, cvy_world *world);

/* Whether the file has changed since level_load last read it. */
bool level_has_changed(const Level *level);

/* Prints the first thing in a newly read level that the game's rules cannot work with, and returns false. */
bool level_check(cvy_world *world, const char *path);

#endif
