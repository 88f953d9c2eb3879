/* Versions of one type, "Unit", as successive builds of a program would declare it, and a world that uses it.
 */
#ifndef COVEY_TESTS_RELOAD_UNITS_H
#define COVEY_TESTS_RELOAD_UNITS_H

#include "support/scene.h"

typedef struct {
    int32_t health, team;
    cvy_entity target;
} OldUnit;

/* The same size. */
typedef struct {
    int32_t team;
    float health;
    cvy_entity target;
} SwappedUnit;

typedef struct {
    _Alignas(32) double armour; /* 7 by default */
    cvy_entity target;
    int64_t health;
    int32_t team;
} GrownUnit;

enum {
    OLD_WOLVES = 1,
    NEW_WOLVES = 5
};

extern const cvy_type old_unit, swapped_unit, grown_unit;
extern const cvy_type renamed_unit;  /* a GrownUnit named "Soldier", whose `team` is named "side" */
extern const cvy_type relating_unit; /* an OldUnit that is destroyed with its target */
extern const cvy_type unit_tag;

cvy_type with_kind(const cvy_type *type, uint32_t kind);

/* One type before and after a reload. */
typedef struct unit_change {
    const char *name;
    cvy_type before, after;
    const char *warning; /* words of the warnings that it gives, or null */
} unit_change;

/* The list ends with a null name. */
const unit_change *unit_changes(void);

/* The values of hooked types that are alive, in all worlds. */
extern int owned_values;

/* A world whose systems use whichever descriptor `type` points to. */
typedef struct army {
    fixture *test;
    cvy_world *world;
    const cvy_type *type;
} army;

/* Makes the systems. The army stays where it is. */
void army_open(army *self, int workers, const cvy_type *type);

/* Spawns entities with and without the type, in several tables, and changes some that it spawned before. */
void army_recruit(const army *self, size_t count);

/* Loads the army as it is now into a new one, of another type. */
void army_open_loaded(army *self, const army *from, const cvy_type *type);

/* Expects the change's warnings, or none. */
void assert_warned(fixture *test, const unit_change *change);

#define UNIT_TERM(type, access) ((cvy_term){type, CVY_ACCESS_##access, 0, 0})
#define REPLACE(world, ...) cvy_world_replace_types(world, CVY_TYPES(__VA_ARGS__))

cvy_entity spawn_unit(cvy_world *world, const cvy_type *type, OldUnit value);

#endif
