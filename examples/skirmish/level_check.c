/* The scene loader has checked names, types and ranges. This checks what only the game knows, so that no
 * system has to: that weapons belong to units, units to squads, and squads to a faction. */
#include "level.h"

#include <stdio.h>

#define LONGEST_SIDE 1e6f

typedef struct {
    const char *fault;
    cvy_entity culprit;
} Finding;

static bool is_on_a_field(Vector place)
{
    return fabsf(place.x) <= LONGEST_SIDE && fabsf(place.y) <= LONGEST_SIDE;
}

static const char *squad_fault(cvy_world *world, cvy_entity squad)
{
    const Camp *camp = cvy_get(world, squad, Camp);
    const cvy_links links = cvy_get_links(world, squad);
    size_t units = 0;
    for (cvy_entity unit = links.first_child; unit; unit = cvy_get_links(world, unit).next_sibling) {
        units += cvy_has(world, unit, Body) ? 1 : MOST_SQUAD_UNITS + 1;
    }
    if (cvy_get(world, squad, Squad)->faction >= FACTION_COUNT) {
        return "a squad's faction must be \"red\" or \"blue\"";
    }
    if (links.parent || units == 0 || units > MOST_SQUAD_UNITS) {
        return "a squad has no parent, and from 1 to 32 children that each have a Body";
    }
    if (!cvy_has(world, squad, cvy_prefab) && !camp) {
        return "a squad needs a Camp to start from";
    }
    const bool is_near = is_on_a_field(cvy_get(world, squad, Squad)->goal) && (!camp || is_on_a_field(*camp));
    return is_near ? NULL : "a squad's goal and Camp must lie within 1,000,000 metres of the origin";
}

static const char *unit_fault(cvy_world *world, cvy_entity unit)
{
    const Body *body = cvy_get(world, unit, Body);
    const Health *health = cvy_get(world, unit, Health);
    const Follows *follows = cvy_get(world, unit, Follows);
    const cvy_entity squad = cvy_get_links(world, unit).parent;
    if (!health || health->full <= 0) {
        return "a unit needs a Health whose \"full\" is above zero";
    }
    if (!(body->radius > 0 && body->radius <= LARGEST_RADIUS && body->speed >= 0 && body->speed <= 1000)) {
        return "a Body needs a radius above 0 and up to 1, and a speed from 0 to 1000";
    }
    if (squad ? !cvy_has(world, squad, Squad) : !cvy_has(world, unit, cvy_prefab)) {
        return "a unit must be a child of a squad";
    }
    cvy_entity earlier = squad ? cvy_get_links(world, squad).first_child : unit;
    while (follows && earlier != unit && earlier != follows->leader) {
        earlier = cvy_get_links(world, earlier).next_sibling;
    }
    return follows && (earlier == unit || !is_on_a_field(follows->offset))
               ? "a unit follows an earlier unit of its own squad, at an offset within 1,000,000 metres"
               : NULL;
}

static const char *weapon_fault(cvy_world *world, cvy_entity entity)
{
    const Weapon *weapon = cvy_get(world, entity, Weapon);
    const cvy_entity unit = cvy_get_links(world, entity).parent;
    if (unit ? !cvy_has(world, unit, Body) : !cvy_has(world, entity, cvy_prefab)) {
        return "a weapon must be a child of a unit";
    }
    const bool is_sound = weapon->range >= 0 && weapon->range <= LONGEST_SIDE && weapon->turn_rate >= 0 &&
                          weapon->turn_rate <= 1000 && weapon->damage >= 0 && weapon->damage <= 10000;
    return is_sound
               ? NULL
               : "a Weapon needs a range from 0 to 1,000,000, a turn_rate from 0 to 1000 and a damage from "
                 "0 to 10,000";
}

static const char *entity_fault(cvy_world *world, cvy_entity entity)
{
    const bool is_squad = cvy_has(world, entity, Squad), is_unit = cvy_has(world, entity, Body);
    const bool is_weapon = cvy_has(world, entity, Weapon), is_medkit = cvy_has(world, entity, Medkit);
    const Position *position = cvy_get(world, entity, Position);
    if (is_squad + is_unit + is_weapon + is_medkit != 1) {
        return "an entity needs exactly one of Squad, Body, Weapon and Medkit";
    }
    if (!is_unit &&
        (cvy_has(world, entity, Health) || cvy_has(world, entity, Follows) || cvy_has(world, entity, Hull))) {
        return "only a unit can have Health, Follows or Hull";
    }
    if (position ? !is_medkit || !is_on_a_field(*position)
                 : is_medkit && !cvy_has(world, entity, cvy_prefab)) {
        return "a medkit, and nothing else, needs a Position, within 1,000,000 metres of the origin";
    }
    return is_squad    ? squad_fault(world, entity)
           : is_unit   ? unit_fault(world, entity)
           : is_weapon ? weapon_fault(world, entity)
                       : NULL;
}

static void check_entity(cvy_world *world, cvy_entity entity, void *context)
{
    Finding *finding = context;
    if (!finding->fault) {
        *finding = (Finding){entity_fault(world, entity), entity};
    }
}

static const char *battle_fault(cvy_world *world)
{
    const Battle *battle = cvy_get_resource(world, Battle);
    if (!battle || !(battle->size.x >= 1 && battle->size.y >= 1 && is_on_a_field(battle->size))) {
        return "the resource Battle needs a size, from 1 to 1,000,000 metres each way";
    }
    for (uint32_t faction = 0; faction < FACTION_COUNT; faction++) {
        const cvy_entity prefab = battle->squad_prefabs[faction];
        const Squad *squad =
            prefab && cvy_has(world, prefab, cvy_prefab) ? cvy_get(world, prefab, Squad) : NULL;
        if (!squad || squad->faction != faction) {
            return "Battle.squad_prefabs must name a prefab of a red squad, and then one of a blue squad";
        }
    }
    return NULL;
}

static void print_path(cvy_world *world, cvy_entity entity)
{
    const cvy_entity parent = cvy_get_links(world, entity).parent;
    const char *name = cvy_get_name(world, entity);
    if (parent) {
        print_path(world, parent);
    }
    fprintf(stderr, "%s%s", parent ? "/" : "", name ? name : "(no name)");
}

bool level_check(cvy_world *world, const char *path)
{
    Finding finding = {battle_fault(world), 0};
    const cvy_query all = cvy_query_create(
        world, CVY_TERMS(CVY_WITH(cvy_prefab, CVY_OPTIONAL), CVY_WITH(cvy_disabled, CVY_OPTIONAL)));
    cvy_query_visit(world, all, check_entity, &finding);
    cvy_query_destroy(world, all);
    if (finding.fault) {
        fprintf(stderr, "%s: ", path);
        if (finding.culprit) {
            print_path(world, finding.culprit);
            fputs(": ", stderr);
        }
        fprintf(stderr, "%s\n", finding.fault);
    }
    return !finding.fault;
}
