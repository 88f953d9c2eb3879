/* The names and layouts of the aged world's 64 components, from which every side declares its own types. They
 * hold integers, so that values neither settle nor overflow, and a checksum shows every frame's work. */
#ifndef BENCH_COMPONENTS_H
#define BENCH_COMPONENTS_H

#include <stdint.h>

enum {
    AGED_COMPONENTS = 64,
    AGED_DESCRIBED = 16, /* the first components, which are declared with fields */
    AGED_MOST_WORDS = 16
};

/* clang-format off */
typedef struct words1 { uint32_t x; } words1;
typedef struct words2 { uint32_t x, y; } words2;
typedef struct words3 { uint32_t x, y, z; } words3;
typedef struct words4 { uint32_t x, y, z, w; } words4;
typedef struct words6 { uint32_t x, y, rest[4]; } words6;
typedef struct words8 { uint32_t x, y, rest[6]; } words8;
typedef struct words12 { uint32_t x, y, rest[10]; } words12;
typedef struct words16 { uint32_t x, y, rest[14]; } words16;

/* Each list calls X(name, words) for its components. */
#define AGED_EACH_DESCRIBED(X) \
    X(Position, 3) X(Velocity, 3) X(Rotation, 4) X(Scale, 3) X(Mass, 1) X(Armor, 2) X(Team, 1) X(Color, 4) \
    X(Bounds, 6) X(Lifetime, 1) X(Sprite, 4) X(Collider, 8) X(Damage, 2) X(Cooldown, 1) X(Steering, 3) \
    X(Transform, 16)
#define AGED_EACH_PLAIN(X) \
    X(Acceleration, 3) X(Ammo, 1) X(Animation, 8) X(Aura, 2) X(Brain, 12) X(Buoyancy, 1) X(Camera, 16) \
    X(Cargo, 6) X(Charge, 1) X(Cloak, 2) X(Destination, 3) X(Drag, 1) X(Emitter, 12) X(Energy, 2) \
    X(Experience, 2) X(Faction, 1) X(Force, 3) X(Friction, 1) X(Fuel, 2) X(Heading, 2) X(Hunger, 1) \
    X(Inertia, 12) X(Input, 4) X(Inventory, 16) X(Joint, 8) X(Layer, 1) X(Light, 8) X(Loot, 4) \
    X(Material, 6) X(Mesh, 4) X(Morale, 1) X(Orbit, 6) X(Patrol, 8) X(Pose, 16) X(Radar, 4) X(Route, 12) \
    X(Score, 2) X(Sensor, 6) X(Shadow, 3) X(Shield, 2) X(Spin, 3) X(Stamina, 2) X(Temperature, 1) \
    X(Thruster, 4) X(Timer, 2) X(Torque, 3) X(Trail, 8) X(Weapon, 6)
#define AGED_EACH(X) AGED_EACH_DESCRIBED(X) AGED_EACH_PLAIN(X)
/* clang-format on */

#endif
