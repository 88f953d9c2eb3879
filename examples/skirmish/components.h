/* The simulated state, which is the same on every machine in a match. Lengths are in metres.
 *
 * The hierarchy says what is part of what, and relations say everything else:
 *
 *   squad      Squad
 *     unit     Position, Heading, Velocity, Body, Faction, Health, Threats; perhaps Hull, Follows, Pinned
 *       weapon Heading, Weapon, Target
 *   shot       Position, Heading, Shot
 *   medkit     Position, Medkit; perhaps Carried
 *   crater     Position, Crater
 *
 * Each relation has a rule for the death of the entity that it names, so no system tidies up after one.
 * Systems still check their lookups, since the explorer can clear any field and remove any component. */
#ifndef SKIRMISH_COMPONENTS_H
#define SKIRMISH_COMPONENTS_H

#include "vector.h"

#include <covey/covey.h>

enum {
    RED,
    BLUE,
    FACTION_COUNT
};

static inline uint32_t enemy_of(uint32_t faction)
{
    return faction == RED ? BLUE : RED;
}

/* Resources */

typedef struct {
    uint64_t seed;
    Vector size;                             /* of the field, whose top left corner is the origin */
    cvy_entity squad_prefabs[FACTION_COUNT]; /* what each faction recruits */
    uint32_t strengths[FACTION_COUNT];       /* the units that each may have before it must stop recruiting */
} Battle;
CVY_COMPONENT(Battle, .fields = CVY_FIELDS(CVY_FIELD(Battle, seed, CVY_U64), CVY_FIELD(Battle, size, CVY_F32),
                                           CVY_ENTITY_FIELD(Battle, squad_prefabs),
                                           CVY_FIELD(Battle, strengths, CVY_U32)));

typedef struct {
    uint32_t fallen[FACTION_COUNT];
} Casualties;
CVY_COMPONENT(Casualties, .fields = CVY_FIELDS(CVY_FIELD(Casualties, fallen, CVY_U32)));

/* Squads and units */

typedef Vector Position;
typedef Vector Velocity;
typedef Vector Heading; /* of length one; a turret's does not turn with its hull */
#define VECTOR_FIELDS CVY_FIELDS(CVY_FIELD(Vector, x, CVY_F32), CVY_FIELD(Vector, y, CVY_F32))
CVY_COMPONENT(Position, .fields = VECTOR_FIELDS);
CVY_COMPONENT(Velocity, .fields = VECTOR_FIELDS);
CVY_COMPONENT(Heading, .fields = VECTOR_FIELDS);

enum {
    MOST_SQUAD_UNITS = 32
};

typedef struct {
    uint32_t faction;
    Vector goal;
} Squad;
CVY_COMPONENT(Squad,
              .fields = CVY_FIELDS(CVY_FIELD(Squad, faction, CVY_U32), CVY_FIELD(Squad, goal, CVY_F32)),
              .details = CVY_DETAILS(CVY_ENUM(faction, {"red", RED}, {"blue", BLUE})));

typedef struct {
    uint32_t number;
} Faction;
CVY_COMPONENT(Faction, .fields = CVY_FIELDS(CVY_FIELD(Faction, number, CVY_U32)),
              .details = CVY_DETAILS(CVY_ENUM(number, {"red", RED}, {"blue", BLUE})));

#define LARGEST_RADIUS 1.0f

typedef struct {
    float radius, speed;
} Body;
CVY_COMPONENT(Body, .fields = CVY_FIELDS(CVY_FIELD(Body, radius, CVY_F32), CVY_FIELD(Body, speed, CVY_F32)));

typedef struct {
    int32_t points, full;
} Health;
CVY_COMPONENT(Health,
              .fields = CVY_FIELDS(CVY_FIELD(Health, points, CVY_I32), CVY_FIELD(Health, full, CVY_I32)));

/* A vehicle, where other units go on foot. */
CVY_TAG(Hull);

/* A soldier whom so many aim at that he cannot move. It comes and goes often, so it is sparse. */
CVY_TAG(Pinned, .kind = CVY_SPARSE);

/* The chain of command. A unit whose leader falls makes for its squad's goal by itself. */
typedef struct {
    cvy_entity leader;
    Vector offset;
} Follows;
CVY_COMPONENT(Follows, .fields = CVY_FIELDS(CVY_RELATION(Follows, leader, CVY_THEN_REMOVE),
                                            CVY_FIELD(Follows, offset, CVY_F32)));

/* Every living enemy that has hurt a unit, and how much: many to many, with data on each pair. */
typedef struct {
    cvy_entity attacker;
    int32_t damage;
} Threat;
CVY_BUFFER(Threats, Threat, 4,
           .fields = CVY_FIELDS(CVY_RELATION(Threat, attacker, CVY_THEN_REMOVE),
                                CVY_FIELD(Threat, damage, CVY_I32)));

/* Weapons and shots */

typedef struct {
    float range;
    float turn_rate; /* radians a second */
    int32_t damage;
    int32_t reload_frames;
    int32_t frames_to_wait;
} Weapon;
CVY_COMPONENT(Weapon,
              .fields = CVY_FIELDS(CVY_FIELD(Weapon, range, CVY_F32), CVY_FIELD(Weapon, turn_rate, CVY_F32),
                                   CVY_FIELD(Weapon, damage, CVY_I32),
                                   CVY_FIELD(Weapon, reload_frames, CVY_I32),
                                   CVY_FIELD(Weapon, frames_to_wait, CVY_I32)));

typedef struct {
    cvy_entity unit; /* or null */
} Target;
CVY_COMPONENT(Target, .fields = CVY_FIELDS(CVY_RELATION(Target, unit, CVY_THEN_CLEAR)));

/* A shot outlives its shooter, but not its target. */
typedef struct {
    cvy_entity shooter, target;
    int32_t damage;
} Shot;
CVY_COMPONENT(Shot, .fields = CVY_FIELDS(CVY_RELATION(Shot, shooter, CVY_THEN_CLEAR),
                                         CVY_RELATION(Shot, target, CVY_THEN_DESTROY),
                                         CVY_FIELD(Shot, damage, CVY_I32)));

enum {
    CRATER_FRAMES = 600
};

typedef struct {
    float radius;
    int32_t age; /* in frames */
} Crater;
CVY_COMPONENT(Crater,
              .fields = CVY_FIELDS(CVY_FIELD(Crater, radius, CVY_F32), CVY_FIELD(Crater, age, CVY_I32)));

/* Items */

/* It heals whoever carries it. */
CVY_TAG(Medkit);

/* An item drops where its carrier falls. */
typedef struct {
    cvy_entity by;
} Carried;
CVY_COMPONENT(Carried, .fields = CVY_FIELDS(CVY_RELATION(Carried, by, CVY_THEN_REMOVE)));

/* Events */

typedef enum {
    ORDER_MARCH,   /* sends `squad` to `place` */
    ORDER_RECRUIT, /* makes a new squad there */
    ORDER_BARRAGE  /* shells the enemies there */
} OrderKind;

/* Orders are the simulation's only input, and all that peers would send each other. */
typedef struct {
    uint32_t faction;
    uint32_t kind; /* an OrderKind */
    Vector place;
    cvy_entity squad;
} Order;
CVY_COMPONENT(Order, .fields = CVY_FIELDS(CVY_FIELD(Order, faction, CVY_U32), CVY_FIELD(Order, kind, CVY_U32),
                                          CVY_FIELD(Order, place, CVY_F32), CVY_ENTITY_FIELD(Order, squad)));

typedef enum {
    SOUND_SHOT,
    SOUND_DEATH,
    SOUND_BARRAGE,
    SOUND_KIND_COUNT
} SoundKind;

/* After a rollback, a client hears only the events that differ from those it has heard. So the place is in
 * whole metres: a shot that the correction moved by a hair is still the same sound. */
typedef struct {
    uint32_t kind; /* a SoundKind */
    int32_t x, y;
    cvy_entity source; /* or null */
} Sound;
CVY_COMPONENT(Sound, .fields = CVY_FIELDS(CVY_FIELD(Sound, kind, CVY_U32), CVY_FIELD(Sound, x, CVY_I32),
                                          CVY_FIELD(Sound, y, CVY_I32), CVY_ENTITY_FIELD(Sound, source)));

#endif
