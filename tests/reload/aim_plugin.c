/* The next build of skirmish's `aim`: the game's own source, compiled against a Weapon that has a new first
 * field. It also counts the shots of each weapon, for which it takes a new term. */
#include "aim_plugin.h"

#define Weapon FormerWeapon
#include "components.h"
#undef Weapon

enum {
    SHOTS_WHEN_NEW = 1000
};

typedef struct {
    int64_t shots;
    float range, turn_rate;
    int32_t damage, reload_frames, frames_to_wait;
} Weapon;
CVY_COMPONENT(Weapon, .defaults = CVY_DEFAULTS(Weapon, {.shots = SHOTS_WHEN_NEW}),
              .fields = CVY_FIELDS(CVY_FIELD(Weapon, shots, CVY_I64), CVY_FIELD(Weapon, range, CVY_F32),
                                   CVY_FIELD(Weapon, turn_rate, CVY_F32), CVY_FIELD(Weapon, damage, CVY_I32),
                                   CVY_FIELD(Weapon, reload_frames, CVY_I32),
                                   CVY_FIELD(Weapon, frames_to_wait, CVY_I32)));

#include "combat.c" /* NOLINT(bugprone-suspicious-include) */

static void aim_and_count(cvy_batch *batch)
{
    aim(batch);
    Weapon *weapon = cvy_write(batch, Weapon);
    const cvy_links *links = cvy_read(batch, cvy_links);
    for (size_t i = 0; i < batch->count; i++) {
        const bool has_fired = weapon[i].frames_to_wait == weapon[i].reload_frames;
        weapon[i].shots += has_fired && cvy_lookup(batch, links[i].parent, Health);
    }
}

static cvy_result take_over(cvy_world *world)
{
    const cvy_system_desc desc = {.redeclare = true,
                                  .each = aim_and_count,
                                  .terms = CVY_TERMS(CVY_WRITE(Weapon), CVY_WRITE(Target), CVY_WRITE(Heading),
                                                     CVY_READ(cvy_links), CVY_LOOKUP(Position),
                                                     CVY_LOOKUP(Faction), CVY_LOOKUP(Threats), GRID_TERMS,
                                                     CVY_SEND(Sound), CVY_LOOKUP(Health))};
    const cvy_result result =
        cvy_world_replace_types(world, CVY_TYPES(CVY_TYPE(Weapon), CVY_TYPE(Target), CVY_TYPE(Shot)));
    return result ? result : cvy_system_replace(world, cvy_system_find(world, "aim"), &desc);
}

static void add_shots(cvy_batch *batch)
{
    const Weapon *weapon = cvy_read(batch, Weapon);
    for (size_t i = 0; i < batch->count; i++) {
        *(int64_t *)batch->context += weapon[i].shots - SHOTS_WHEN_NEW;
    }
}

static int64_t count_shots(cvy_world *world)
{
    int64_t shots = 0;
    const cvy_query weapons = cvy_query_create(world, CVY_TERMS(CVY_READ(Weapon)));
    cvy_query_each(world, weapons, add_shots, &shots);
    cvy_query_destroy(world, weapons);
    return shots;
}

__attribute__((visibility("default"))) const aim_plugin_calls aim_plugin = {take_over, count_shots};
