/* Aiming, shooting and dying. A death is one command: the hierarchy takes the unit's weapons with it, and the
 * relations' rules deal with its followers, its medkit, and all that aimed or flew at it. */
#include "grid.h"
#include "simulation.h"

#define SHOT_SPEED 24.0f
#define WELL_AIMED 0.999f /* the cosine of the largest error */

/* Of the enemies in range, the one that has hurt the unit most; or else the nearest, or null. */
static cvy_entity choose_target(cvy_batch *batch, const Grid *grid, cvy_entity unit, Position from,
                                float range)
{
    const Faction *faction = cvy_lookup(batch, unit, Faction);
    const Threats *threats = cvy_lookup(batch, unit, Threats);
    Threat worst = {0};
    for (size_t i = 0; threats && i < threats->count; i++) {
        const Threat threat = cvy_items(threats)[i];
        const Position *attacker = cvy_lookup(batch, threat.attacker, Position);
        if (attacker && threat.damage > worst.damage && within(from, *attacker, range)) {
            worst = threat;
        }
    }
    return worst.attacker || !faction ? worst.attacker
                                      : grid_nearest(grid, enemy_of(faction->number), from, range);
}

static void aim(cvy_batch *batch)
{
    Weapon *weapon = cvy_write(batch, Weapon);
    Target *target = cvy_write(batch, Target);
    Heading *heading = cvy_write(batch, Heading);
    const cvy_links *links = cvy_read(batch, cvy_links);
    const Grid grid = grid_read(batch);

    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity unit = links[i].parent;
        const Position *from = cvy_lookup(batch, unit, Position);
        if (!from) {
            continue;
        }
        if (weapon[i].frames_to_wait > 0) {
            weapon[i].frames_to_wait--;
        }
        if (weapon[i].frames_to_wait == 0 || !target[i].unit) {
            target[i].unit = choose_target(batch, &grid, unit, *from, weapon[i].range);
        }
        const Position *to = cvy_lookup(batch, target[i].unit, Position);
        if (!to) {
            continue;
        }

        const Vector wanted = direction(minus(*to, *from));
        heading[i] = turn_towards(heading[i], wanted, weapon[i].turn_rate * batch->dt);
        if (weapon[i].frames_to_wait == 0 && dot(heading[i], wanted) > WELL_AIMED) {
            weapon[i].frames_to_wait = weapon[i].reload_frames;
            cvy_defer_spawn(batch->commands, CVY_COPY(Position, from), CVY_COPY(Heading, &wanted),
                            CVY_VALUE(Shot, {unit, target[i].unit, weapon[i].damage}), CVY_ZERO(cvy_id));
            make_sound(batch, SOUND_SHOT, *from, batch->entities[i]);
        }
    }
}

static void fly(cvy_batch *batch)
{
    Position *position = cvy_write(batch, Position);
    Heading *heading = cvy_write(batch, Heading);
    const Shot *shot = cvy_read(batch, Shot);
    const float stride = SHOT_SPEED * batch->dt;

    for (size_t i = 0; i < batch->count; i++) {
        const Position *target = cvy_lookup(batch, shot[i].target, Position);
        if (!target) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
        } else if (within(position[i], *target, stride)) {
            cvy_collect_by_key(batch, Wound, shot[i].target, {shot[i].shooter, shot[i].damage});
            cvy_defer_destroy(batch->commands, batch->entities[i]);
        } else {
            heading[i] = direction(minus(*target, position[i]));
            position[i] = plus(position[i], times(heading[i], stride));
        }
    }
}

static void remember_attacker(cvy_batch *batch, Threats *threats, const Wound *wound)
{
    for (size_t i = 0; i < threats->count; i++) {
        if (cvy_items(threats)[i].attacker == wound->attacker) {
            cvy_items(threats)[i].damage += wound->damage;
            return;
        }
    }
    cvy_buffer_append(batch, Threats, threats, wound, 1);
}

static void wound(cvy_batch *batch)
{
    Health *health = cvy_write(batch, Health);
    Threats *threats = cvy_write(batch, Threats);
    const Position *position = cvy_read(batch, Position);
    const Body *body = cvy_read(batch, Body);
    const cvy_list *list = cvy_collected(batch, Wound);
    const Wound *wounds = list->items;

    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity unit = batch->entities[i];
        const cvy_range own = cvy_list_find(list, unit, unit);
        for (size_t w = own.begin; w < own.end; w++) {
            health[i].points -= wounds[w].damage;
            if (wounds[w].attacker) {
                remember_attacker(batch, &threats[i], &wounds[w]);
            }
        }
        if (health[i].points <= 0) {
            cvy_defer_destroy(batch->commands, unit);
            cvy_defer_spawn(batch->commands, CVY_COPY(Position, &position[i]),
                            CVY_VALUE(Crater, {.radius = 2 * body[i].radius}), CVY_ZERO(cvy_id));
            make_sound(batch, SOUND_DEATH, position[i], unit);
        }
    }
}

/* The reaction tells of every unit that has gone since the last frame's turn, whatever destroyed it. This
 * system is not local, so a rollback rewinds it and no mispredicted death is counted. */
static void tally(cvy_batch *batch)
{
    Casualties *casualties = cvy_write_resource(batch, Casualties);
    const cvy_reactions *told = cvy_read_reactions(batch, Faction);
    const Faction *factions = told->last_values;
    for (size_t i = 0; i < told->removed_count; i++) {
        casualties->fallen[factions[i].number]++;
    }
}

static void disband(cvy_batch *batch)
{
    const cvy_links *links = cvy_read(batch, cvy_links);

    for (size_t i = 0; i < batch->count; i++) {
        if (!links[i].first_child) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
        }
    }
}

static void weather(cvy_batch *batch)
{
    Crater *crater = cvy_write(batch, Crater);

    for (size_t i = 0; i < batch->count; i++) {
        if (++crater[i].age >= CRATER_FRAMES) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
        }
    }
}

void combat_create_systems(cvy_world *world)
{
    /* `fly` writes the positions of shots and looks up only those of units, so it can run in parallel. */
    const cvy_query units = cvy_query_create(world, CVY_TERMS(CVY_WITH(Body)));
    const cvy_system_desc systems[] = {
        {.name = "aim",
         .each = aim,
         .terms = CVY_TERMS(CVY_WRITE(Weapon), CVY_WRITE(Target), CVY_WRITE(Heading), CVY_READ(cvy_links),
                            CVY_LOOKUP(Position), CVY_LOOKUP(Faction), CVY_LOOKUP(Threats), GRID_TERMS,
                            CVY_SEND(Sound))},
        {.name = "fly",
         .each = fly,
         .terms = CVY_TERMS(CVY_WRITE(Position), CVY_WRITE(Heading), CVY_READ(Shot), CVY_WITHOUT(Body),
                            CVY_LOOKUP_IN(Position, units), CVY_COLLECT_BY_KEY(Wound, CVY_APPEND))},
        {.name = "wound",
         .each = wound,
         .terms = CVY_TERMS(CVY_WRITE(Health), CVY_WRITE(Threats), CVY_READ(Position), CVY_READ(Body),
                            CVY_READ_COLLECTED(Wound), CVY_SEND(Sound))},
        {.name = "tally",
         .run = tally,
         .terms = CVY_TERMS(CVY_REACT(Faction), CVY_WRITE_RESOURCE(Casualties))},
        {.name = "disband", .each = disband, .terms = CVY_TERMS(CVY_WITH(Squad), CVY_READ(cvy_links))},
        {.name = "weather", .each = weather, .terms = CVY_TERMS(CVY_WRITE(Crater))},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        cvy_system_create(world, &systems[i]);
    }
}
