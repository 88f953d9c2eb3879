/* A battle between two teams, which any world can run: see simulation.c for its systems. Distances are in
 * cells of the grid. */
#ifndef EXAMPLES_BATTLE_SIMULATION_H
#define EXAMPLES_BATTLE_SIMULATION_H

#include <covey/covey.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TEAM_COUNT = 2
};

/* Units and projectiles both have these. */
typedef struct {
    float x, y;
} Position;
typedef struct {
    float x, y;
} Velocity;

typedef uint8_t Team;
typedef struct {
    int32_t points;
} Health;
typedef struct {
    int32_t reload_frames;
    uint32_t kills;
} Weapon;
typedef struct {
    cvy_entity owner, target;
    int32_t damage, flight_frames;
} Projectile;

/* Resources. */
typedef struct {
    uint64_t seed;
    uint32_t side;
} Battlefield;
typedef struct {
    uint64_t fallen[TEAM_COUNT];
} Score;

CVY_COMPONENT(Position,
              .fields = CVY_FIELDS(CVY_FIELD(Position, x, CVY_F32), CVY_FIELD(Position, y, CVY_F32)));
CVY_COMPONENT(Velocity,
              .fields = CVY_FIELDS(CVY_FIELD(Velocity, x, CVY_F32), CVY_FIELD(Velocity, y, CVY_F32)));
CVY_COMPONENT(Team, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_U8)));
CVY_COMPONENT(Health, .fields = CVY_FIELDS(CVY_FIELD(Health, points, CVY_I32)));
CVY_COMPONENT(Weapon, .fields = CVY_FIELDS(CVY_FIELD(Weapon, reload_frames, CVY_I32),
                                           CVY_FIELD(Weapon, kills, CVY_U32)));
CVY_COMPONENT(Projectile,
              .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Projectile, owner), CVY_ENTITY_FIELD(Projectile, target),
                                   CVY_FIELD(Projectile, damage, CVY_I32),
                                   CVY_FIELD(Projectile, flight_frames, CVY_I32)));
CVY_COMPONENT(Battlefield, .fields = CVY_FIELDS(CVY_FIELD(Battlefield, seed, CVY_U64),
                                                CVY_FIELD(Battlefield, side, CVY_U32)));
CVY_COMPONENT(Score, .fields = CVY_FIELDS(CVY_FIELD(Score, fallen, CVY_U64)));

/* After either of these, cvy_world_error tells whether it failed. */
void battle_create_systems(cvy_world *world);
void battle_spawn(cvy_world *world, size_t units, uint64_t seed);

#ifdef __cplusplus
}
#endif

#endif
