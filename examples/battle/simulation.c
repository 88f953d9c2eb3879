/* The systems of the battle. A frame runs them in this order, and all but the last on every worker:
 *
 *   survey   files each unit in a grid, by team and cell;
 *   fire     a loaded unit finds its nearest enemy there, turns to it and spawns a projectile;
 *   move     moves units and projectiles;
 *   land     a projectile ends its flight, and sends a Damage event if its target is still near;
 *   regroup  collects those events by target, so that each target's Health has one writer;
 *   wound    applies them, and collects the kills by attacker;
 *   promote  credits each kill to the projectile's owner;
 *   relieve  destroys the dead, and spawns a recruit for each, so that the battle keeps its size;
 *   score    adds up the losses. */
#include "battle/simulation.h"

#include <math.h>

enum {
    UNITS_PER_CELL = 3,
    FULL_HEALTH = 100,
    BASE_DAMAGE = 35,
    DAMAGE_PER_KILL = 5,
    RELOAD_FRAMES = 30,
    SEARCH_FRAMES = 5,
    FLIGHT_FRAMES = 8
};

#define RANGE 1.0f /* at most a cell, so that the 3 by 3 cells around a unit hold all that it can reach */
#define MARCH_SPEED 1.0f
#define AIM_ERROR 0.3f
#define BLAST_RADIUS 0.2f

/* Added to the seed, so that each use of random numbers has streams of its own. */
enum {
    STREAM_SPAWN,
    STREAM_FIRE,
    STREAM_RECRUIT
};

typedef struct {
    cvy_entity unit;
    Position position;
} Sighting; /* collected by team and cell */
typedef struct {
    cvy_entity attacker, target;
    int32_t points;
} Damage; /* an event */
typedef struct {
    cvy_entity attacker;
    int32_t points;
} Wound; /* collected by target */
typedef struct {
    cvy_entity victim;
} Kill;               /* collected by attacker */
typedef Score Losses; /* of one frame */

CVY_COMPONENT(Sighting,
              .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Sighting, unit), CVY_FIELD(Sighting, position, CVY_F32)));
CVY_COMPONENT(Damage,
              .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Damage, attacker), CVY_ENTITY_FIELD(Damage, target),
                                   CVY_FIELD(Damage, points, CVY_I32)));
CVY_COMPONENT(Wound,
              .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Wound, attacker), CVY_FIELD(Wound, points, CVY_I32)));
CVY_COMPONENT(Kill, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Kill, victim)));
CVY_COMPONENT(Losses, .fields = CVY_FIELDS(CVY_FIELD(Losses, fallen, CVY_U64)));

static float squared_distance(Position a, Position b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

/* From -0.5 to below 0.5. */
static float random_offset(cvy_random *random)
{
    return cvy_random_float(random) - 0.5f;
}

/* The row or column of a coordinate. Whoever strays off the field counts as on its edge. */
static uint32_t cell_of(float place, uint32_t side)
{
    const float last = (float)(side - 1);
    place = place > 0 ? place : 0;
    return (uint32_t)(int32_t)(place < last ? place : last);
}

/* Neighbours in a row have consecutive keys, so one search finds a row of three cells. */
static uint64_t grid_key(Team team, uint32_t column, uint32_t row, uint32_t side)
{
    return (team * side + row) * side + column;
}

static void survey(cvy_batch *batch)
{
    const Position *position = cvy_read(batch, Position);
    const Team *team = cvy_read(batch, Team);
    const uint32_t side = cvy_read_resource(batch, Battlefield)->side;
    const size_t count = batch->count;
    Sighting *sightings = cvy_scratch(batch, Sighting, count);
    uint64_t *keys = cvy_scratch(batch, uint64_t, count);
    if (!sightings || !keys) {
        return;
    }

    for (size_t i = 0; i < count; i++) {
        keys[i] = grid_key(team[i], cell_of(position[i].x, side), cell_of(position[i].y, side), side);
    }
    for (size_t i = 0; i < count; i++) {
        sightings[i] = (Sighting){batch->entities[i], position[i]};
    }
    cvy_collect_many_by_key(batch, Sighting, keys, sightings, count);
}

/* Of two equally near, the first in the grid wins; the grid's order is the same at any worker count. */
static const Sighting *find_nearest(const cvy_list *grid, uint32_t side, Team team, Position from)
{
    const Sighting *sightings = grid->items;
    const Sighting *nearest = NULL;
    float least = RANGE * RANGE;
    const uint32_t left = cell_of(from.x - RANGE, side);
    const uint32_t right = cell_of(from.x + RANGE, side);

    for (uint32_t row = cell_of(from.y - RANGE, side); row <= cell_of(from.y + RANGE, side); row++) {
        const cvy_range found =
            cvy_list_find(grid, grid_key(team, left, row, side), grid_key(team, right, row, side));
        for (size_t i = found.begin; i < found.end; i++) {
            const float distance = squared_distance(from, sightings[i].position);
            if (distance < least) {
                least = distance;
                nearest = &sightings[i];
            }
        }
    }
    return nearest;
}

static Velocity march_towards(Position from, Position to)
{
    const float distance = sqrtf(squared_distance(from, to));
    const float scale = distance > 0 ? MARCH_SPEED / distance : 0;
    return (Velocity){(to.x - from.x) * scale, (to.y - from.y) * scale};
}

static void fire(cvy_batch *batch)
{
    Weapon *weapon = cvy_write(batch, Weapon);
    Velocity *velocity = cvy_write(batch, Velocity);
    const Position *position = cvy_read(batch, Position);
    const Team *team = cvy_read(batch, Team);
    const Battlefield *field = cvy_read_resource(batch, Battlefield);
    const cvy_list *grid = cvy_collected(batch, Sighting);
    const Position middle = {(float)field->side / 2, (float)field->side / 2};
    const float flight_time = FLIGHT_FRAMES * batch->dt;

    for (size_t i = 0; i < batch->count; i++) {
        if (--weapon[i].reload_frames > 0) {
            continue;
        }
        const Sighting *enemy = find_nearest(grid, field->side, !team[i], position[i]);
        velocity[i] = march_towards(position[i], enemy ? enemy->position : middle);
        weapon[i].reload_frames = enemy ? RELOAD_FRAMES : SEARCH_FRAMES;
        if (!enemy) {
            continue;
        }

        cvy_random random = cvy_random_stream(field->seed + STREAM_FIRE, batch->tick, batch->entities[i]);
        const float dx = enemy->position.x - position[i].x + AIM_ERROR * random_offset(&random);
        const float dy = enemy->position.y - position[i].y + AIM_ERROR * random_offset(&random);
        const int32_t damage = BASE_DAMAGE + DAMAGE_PER_KILL * (int32_t)weapon[i].kills;
        cvy_defer_spawn(batch->commands, CVY_COPY(Position, &position[i]),
                        CVY_VALUE(Velocity, {dx / flight_time, dy / flight_time}),
                        CVY_VALUE(Projectile, {batch->entities[i], enemy->unit, damage, FLIGHT_FRAMES}));
    }
}

static void move(cvy_batch *batch)
{
    Position *position = cvy_write(batch, Position);
    const Velocity *velocity = cvy_read(batch, Velocity);
    const float dt = batch->dt;

    for (size_t i = 0; i < batch->count; i++) {
        position[i].x += velocity[i].x * dt;
        position[i].y += velocity[i].y * dt;
    }
}

static void land(cvy_batch *batch)
{
    Projectile *projectile = cvy_write(batch, Projectile);
    const Position *position = cvy_read(batch, Position);

    for (size_t i = 0; i < batch->count; i++) {
        if (--projectile[i].flight_frames > 0) {
            continue;
        }
        /* Null if the target died during the flight, even where a recruit now has its index. */
        const Position *target = cvy_lookup(batch, projectile[i].target, Position);
        if (target && squared_distance(position[i], *target) < BLAST_RADIUS * BLAST_RADIUS) {
            cvy_send(batch, Damage, {projectile[i].owner, projectile[i].target, projectile[i].damage});
        }
        cvy_defer_destroy(batch->commands, batch->entities[i]);
    }
}

static void group_by_target(cvy_batch *batch)
{
    const Damage *damage = batch->context;
    for (size_t i = batch->first; i < batch->first + batch->count; i++) {
        cvy_collect_by_key(batch, Wound, damage[i].target, {damage[i].attacker, damage[i].points});
    }
}

/* One index for each target. Its wounds come in the order in which they were sent, which decides the killer.
 */
static void wound_targets(cvy_batch *batch)
{
    const cvy_list *list = cvy_collected(batch, Wound);
    const Wound *wounds = list->items;

    for (size_t k = batch->first; k < batch->first + batch->count; k++) {
        const cvy_entity target = list->keys[k];
        Health *health = cvy_lookup_write(batch, target, Health);
        for (size_t i = list->starts[k]; i < list->starts[k + 1] && health->points > 0; i++) {
            health->points -= wounds[i].points;
            if (health->points <= 0) {
                cvy_collect_by_key(batch, Kill, wounds[i].attacker, {target});
            }
        }
    }
}

static void promote_attackers(cvy_batch *batch)
{
    const cvy_list *kills = cvy_collected(batch, Kill);

    for (size_t k = batch->first; k < batch->first + batch->count; k++) {
        Weapon *weapon = cvy_lookup_write(batch, kills->keys[k], Weapon);
        if (weapon) { /* a projectile can outlive its owner */
            weapon->kills += kills->starts[k + 1] - kills->starts[k];
        }
    }
}

static void regroup(cvy_batch *batch)
{
    size_t count = 0;
    const Damage *damage = cvy_receive(batch, Damage, &count);
    cvy_parallel_for(
        batch, &(cvy_parallel_for_desc){.each = group_by_target, .count = count, .context = (void *)damage});
}

static void wound(cvy_batch *batch)
{
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = wound_targets,
                                                     .count = cvy_collected(batch, Wound)->key_count});
}

static void promote(cvy_batch *batch)
{
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){.each = promote_attackers,
                                                     .count = cvy_collected(batch, Kill)->key_count});
}

static void enlist(cvy_commands *commands, Team team, uint32_t side, cvy_random random)
{
    /* One statement each: C leaves the order of calls within an initialiser to the compiler. */
    const float x = (float)side * cvy_random_float(&random);
    const float y = (float)side * cvy_random_float(&random);
    const int32_t reload_frames = 1 + (int32_t)(cvy_random_next(&random) % RELOAD_FRAMES);
    cvy_defer_spawn(commands, CVY_VALUE(Position, {x, y}), CVY_ZERO(Velocity), CVY_COPY(Team, &team),
                    CVY_VALUE(Health, {FULL_HEALTH}), CVY_VALUE(Weapon, {reload_frames, 0}));
}

static void add_losses(void *total, const void *part, void *context)
{
    (void)context;
    for (int team = 0; team < TEAM_COUNT; team++) {
        ((Losses *)total)->fallen[team] += ((const Losses *)part)->fallen[team];
    }
}

static void relieve(cvy_batch *batch)
{
    const Health *health = cvy_read(batch, Health);
    const Team *team = cvy_read(batch, Team);
    const Battlefield *field = cvy_read_resource(batch, Battlefield);
    uint64_t fallen[TEAM_COUNT] = {0};

    for (size_t i = 0; i < batch->count; i++) {
        if (health[i].points > 0) {
            continue;
        }
        const cvy_entity unit = batch->entities[i];
        cvy_defer_destroy(batch->commands, unit);
        enlist(batch->commands, team[i], field->side,
               cvy_random_stream(field->seed + STREAM_RECRUIT, batch->tick, unit));
        fallen[team[i]]++;
    }
    cvy_reduce(batch, Losses, add_losses, {{fallen[0], fallen[1]}});
}

static void score(cvy_batch *batch)
{
    add_losses(cvy_write_resource(batch, Score), cvy_read_resource(batch, Losses), NULL);
}

void battle_create_systems(cvy_world *world)
{
    /* `scatter` is safe below because a list has each key once: no two batches write the same unit. */
    const cvy_system_desc systems[] = {
        {.name = "survey",
         .each = survey,
         .terms = CVY_TERMS(CVY_READ(Position), CVY_READ(Team), CVY_READ_RESOURCE(Battlefield),
                            CVY_COLLECT_BY_KEY(Sighting))},
        {.name = "fire",
         .each = fire,
         .terms = CVY_TERMS(CVY_WRITE(Weapon), CVY_WRITE(Velocity), CVY_READ(Position), CVY_READ(Team),
                            CVY_READ_RESOURCE(Battlefield), CVY_READ_COLLECTED(Sighting))},
        {.name = "move", .each = move, .terms = CVY_TERMS(CVY_WRITE(Position), CVY_READ(Velocity))},
        {.name = "land",
         .each = land,
         .terms =
             CVY_TERMS(CVY_WRITE(Projectile), CVY_READ(Position), CVY_LOOKUP(Position), CVY_SEND(Damage))},
        {.name = "regroup",
         .run = regroup,
         .terms = CVY_TERMS(CVY_RECEIVE(Damage), CVY_COLLECT_BY_KEY(Wound))},
        {.name = "wound",
         .run = wound,
         .scatter = true,
         .terms = CVY_TERMS(CVY_READ_COLLECTED(Wound), CVY_LOOKUP_WRITE(Health), CVY_COLLECT_BY_KEY(Kill))},
        {.name = "promote",
         .run = promote,
         .scatter = true,
         .terms = CVY_TERMS(CVY_READ_COLLECTED(Kill), CVY_LOOKUP_WRITE(Weapon))},
        {.name = "relieve",
         .each = relieve,
         .terms =
             CVY_TERMS(CVY_READ(Health), CVY_READ(Team), CVY_READ_RESOURCE(Battlefield), CVY_REDUCE(Losses))},
        {.name = "score",
         .run = score,
         .terms = CVY_TERMS(CVY_READ_RESOURCE(Losses), CVY_WRITE_RESOURCE(Score))},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        cvy_system_create(world, &systems[i]);
    }
}

void battle_spawn(cvy_world *world, size_t units, uint64_t seed)
{
    const uint32_t side = 1 + (uint32_t)sqrtf((float)units / UNITS_PER_CELL);
    cvy_set_resource(world, Battlefield, {seed, side});
    cvy_set_resource(world, Score, {{0}});

    cvy_commands *commands = cvy_commands_create(world);
    if (!commands) {
        return;
    }
    for (size_t i = 0; i < units && cvy_world_error(world, NULL) == CVY_OK; i++) {
        enlist(commands, (Team)(i % TEAM_COUNT), side, cvy_random_stream(seed + STREAM_SPAWN, 0, i));
    }
    cvy_commands_submit(world, commands);
    cvy_commands_destroy(commands);
    cvy_world_sync(world);
}
