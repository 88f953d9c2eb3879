/* Loads a level. The file states only what a designer chooses, and this adds what follows from that: each
 * unit's faction, place and heading, and the components that start out empty.
 *
 * The level is built in a world of its own, so a faulty file never touches a running game. */
#include "level.h"

#include <covey/json.h>

#include <stdio.h>
#include <stdlib.h>

#define SQUAD_SPACING 12.0f

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

static void arm(cvy_world *world, cvy_entity unit, Heading heading)
{
    for (cvy_entity part = cvy_get_links(world, unit).first_child; part;
         part = cvy_get_links(world, part).next_sibling) {
        if (cvy_has(world, part, Weapon)) {
            cvy_add(world, part, Target);
            cvy_set_from(world, part, Heading, &heading);
        }
    }
}

/* The file's offsets are for a squad that faces east, as red does. A prefab stands around the origin. */
static void form_up(cvy_world *world, cvy_entity squad, void *context)
{
    (void)context;
    const uint32_t faction = cvy_get(world, squad, Squad)->faction;
    const Heading heading = {faction == RED ? 1 : -1, 0};
    const Camp camp = cvy_has(world, squad, cvy_prefab) ? (Camp){0, 0} : *cvy_get(world, squad, Camp);

    for (cvy_entity unit = cvy_get_links(world, squad).first_child; unit;
         unit = cvy_get_links(world, unit).next_sibling) {
        Position place = camp;
        if (cvy_has(world, unit, Follows)) {
            Follows *follows = cvy_modify(world, unit, Follows);
            follows->offset = times(follows->offset, heading.x);
            place = plus(*cvy_get(world, follows->leader, Position), follows->offset);
        }
        Health *health = cvy_modify(world, unit, Health);
        health->points = health->points > 0 && health->points < health->full ? health->points : health->full;
        cvy_set_from(world, unit, Position, &place);
        cvy_set_from(world, unit, Heading, &heading);
        cvy_set(world, unit, Faction, {faction});
        cvy_add(world, unit, Velocity);
        cvy_add(world, unit, Threats);
        arm(world, unit, heading);
    }
}

static void deploy(cvy_world *world, cvy_entity prefab, Vector place, Vector goal)
{
    cvy_entity squad = 0;
    if (cvy_instantiate(world, prefab, 1, &squad) != CVY_OK) {
        return;
    }
    cvy_modify(world, squad, Squad)->goal = goal;
    for (cvy_entity unit = cvy_get_links(world, squad).first_child; unit;
         unit = cvy_get_links(world, unit).next_sibling) {
        Position *position = cvy_modify(world, unit, Position);
        *position = plus(*position, place);
    }
}

/* Up to `reach` along each axis. */
static Vector scatter(cvy_random *random, Vector centre, float reach)
{
    /* One statement each: C leaves the order of calls within an initialiser to the compiler. */
    const float x = 2 * cvy_random_float(random) - 1;
    const float y = 2 * cvy_random_float(random) - 1;
    return plus(centre, times((Vector){x, y}, reach));
}

static size_t count_units(cvy_world *world, cvy_entity squad)
{
    size_t count = 1;
    for (cvy_entity unit = cvy_get_links(world, squad).first_child;
         (unit = cvy_get_links(world, unit).next_sibling);) {
        count++;
    }
    return count;
}

/* The factions face each other in ranks across the middle of a field of 3 by 2. */
static void deploy_in_ranks(cvy_world *world, Battle *battle, size_t units)
{
    const size_t squad_units = count_units(world, battle->squad_prefabs[RED]);
    const size_t squads = (units + squad_units - 1) / squad_units;
    const size_t files = 1 + (size_t)sqrtf((float)squads * 2 / 3);
    battle->size = times((Vector){1.5f, 1}, (float)files * SQUAD_SPACING);

    for (size_t i = 0; i < squads && cvy_world_error(world, NULL) == CVY_OK; i++) {
        const uint32_t faction = i % FACTION_COUNT;
        const size_t rank = i / FACTION_COUNT / files, file = i / FACTION_COUNT % files;
        const Vector front = {battle->size.x / 2, ((float)file + 0.5f) * SQUAD_SPACING};
        const Vector back = {(faction == RED ? -1.0f : 1.0f) * ((float)rank + 0.5f) * SQUAD_SPACING, 0};
        cvy_random random = cvy_random_stream(battle->seed, 0, i);
        const Vector place = scatter(&random, plus(front, back), 1.5f);
        const Position medkit = scatter(&random, place, SQUAD_SPACING / 3);

        deploy(world, battle->squad_prefabs[faction], place, front);
        cvy_spawn(world, CVY_ZERO(Medkit), CVY_COPY(Position, &medkit));
    }
}

static void complete(cvy_world *world, const Level *level)
{
    Battle battle = *cvy_get_resource(world, Battle);
    battle.seed = level->seed;
    const cvy_query squads =
        cvy_query_create(world, CVY_TERMS(CVY_WITH(Squad), CVY_WITH(cvy_prefab, CVY_OPTIONAL),
                                          CVY_WITH(cvy_disabled, CVY_OPTIONAL)));
    cvy_query_visit(world, squads, form_up, NULL);
    if (level->units) {
        cvy_destroy_all(world, cvy_query_create(world, CVY_TERMS(CVY_WITHOUT(cvy_prefab))));
        deploy_in_ranks(world, &battle, level->units);
    }
    for (uint32_t faction = 0; faction < FACTION_COUNT; faction++) {
        const cvy_query army = cvy_query_create(world, CVY_TERMS(CVY_WHERE(Faction, number, faction)));
        battle.strengths[faction] = (uint32_t)cvy_query_count(world, army);
    }
    cvy_set_resource_from(world, Battle, &battle);
    cvy_set_resource(world, Casualties, {{0}});

    /* A spectator knows entities by their ids. Each copy of a prefab that has one gets its own. */
    const cvy_query all = cvy_query_create(
        world, CVY_TERMS(CVY_WITH(cvy_prefab, CVY_OPTIONAL), CVY_WITH(cvy_disabled, CVY_OPTIONAL)));
    cvy_add_all(world, all, cvy_id);
    cvy_remove_all(world, squads, Camp);
}

/* To the game this is a load like any other, so a client's mirror follows it. */
static bool take_over(cvy_world *world, cvy_world *built)
{
    const size_t size = cvy_world_save_memory(built, NULL, 0);
    void *bytes = size ? malloc(size) : NULL;
    const bool done = bytes && cvy_world_save_memory(built, bytes, size) == size &&
                      cvy_world_load_memory(world, bytes, size, NULL) == CVY_OK;
    free(bytes);
    return done;
}

bool level_load(Level *level, cvy_world *world)
{
    const cvy_json_desc desc = {
        .types = CVY_TYPES(CVY_TYPE(Battle), CVY_TYPE(Squad), CVY_TYPE(Camp), CVY_TYPE(Body),
                           CVY_TYPE(Health), CVY_TYPE(Hull), CVY_TYPE(Follows), CVY_TYPE(Weapon),
                           CVY_TYPE(Medkit), CVY_TYPE(Position)),
    };
    stat(level->path, &level->loaded); /* if this fails, the load says why */
    cvy_world *built = cvy_world_create(&(cvy_world_desc){.name = "level", .pool = cvy_world_pool(world)});
    bool done =
        built && cvy_json_load(built, level->path, &desc, NULL) == CVY_OK && level_check(built, level->path);
    if (done) {
        complete(built, level);
        done = cvy_world_error(built, NULL) == CVY_OK && take_over(world, built);
    }
    cvy_world_destroy(built);
    return done;
}

/* Some editors write the file in place, and others rename a new one over it. */
bool level_has_changed(const Level *level)
{
    struct stat now;
    const struct stat *then = &level->loaded;
    return stat(level->path, &now) == 0 &&
           (now.st_ino != then->st_ino || now.st_size != then->st_size || now.st_mtime != then->st_mtime ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}
