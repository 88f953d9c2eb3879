/* Writes the reports that report.test.js opens. Usage: worlds FOLDER */
#include <covey/covey.h>

#include <stdio.h>
#include <string.h>

typedef enum {
    IDLE,
    ATTACK
} Stance;

typedef struct {
    int32_t kills, deaths, stance;
} Soldier;
CVY_COMPONENT(Soldier,
              .fields = CVY_FIELDS(CVY_FIELD(Soldier, kills, CVY_I32), CVY_FIELD(Soldier, deaths, CVY_I32),
                                   CVY_FIELD(Soldier, stance, CVY_I32)),
              .details = CVY_DETAILS(CVY_ENUM(stance, {"idle", IDLE}, {"attack", ATTACK})));

typedef struct {
    cvy_entity owner;
} Projectile;
CVY_COMPONENT(Projectile, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Projectile, owner)));

typedef struct {
    uint64_t seed;
    cvy_entity champion;
} Match;
CVY_COMPONENT(Match,
              .fields = CVY_FIELDS(CVY_FIELD(Match, seed, CVY_U64), CVY_ENTITY_FIELD(Match, champion)));

typedef float Place;
typedef float Speed;
CVY_COMPONENT(Place, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_F32)));
CVY_COMPONENT(Speed, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_F32)));
CVY_TAG(Spark);

enum {
    CROWD = 10000, /* more than a report holds */
    FRAMES = 12
};

static void rest(cvy_batch *batch)
{
    (void)batch;
}

static void shower(cvy_batch *batch)
{
    cvy_defer_destroy(batch->commands, cvy_defer_spawn(batch->commands, CVY_ZERO(Spark)));
}

static void count_error(cvy_result code, const char *message, void *errors)
{
    (void)fprintf(stderr, "%s: %s\n", cvy_result_text(code), message);
    ++*(int *)errors;
}

#define ADD_SYSTEM(...) cvy_system_create(world, &(cvy_system_desc){__VA_ARGS__})

static cvy_entity named(cvy_world *world, cvy_entity entity, const char *name)
{
    cvy_set_name(world, entity, name);
    return entity;
}

/* The projectile's owner and the match's champion are the last of a crowd, which sampling alone leaves out.
 */
static void make_game(cvy_world *world)
{
    named(world, cvy_spawn(world, CVY_VALUE(Soldier, {.kills = 1, .deaths = 3})), "unit 3.1 with kills = 3");
    named(world, cvy_spawn(world, CVY_VALUE(Soldier, {.kills = 30})), "veteran");
    const cvy_entity tank = named(world, cvy_spawn(world, CVY_VALUE(Soldier, {3, 0, ATTACK})), "tank");
    const cvy_entity barrel = named(world, cvy_spawn(world), "barrel");
    cvy_set_parent(world, barrel, named(world, cvy_spawn_child(world, tank), "turret"));
    named(world, cvy_spawn(world, CVY_ZERO(cvy_prefab)), "mould");

    static cvy_entity crowd[CROWD];
    cvy_spawn_many(world, CROWD, crowd, CVY_ZERO(Place), CVY_ZERO(Speed));
    cvy_set(world, crowd[CROWD - 1], Place, {77});
    named(world, cvy_spawn(world, CVY_VALUE(Projectile, {crowd[CROWD - 1]})), "shell");
    cvy_set_resource(world, Match, {UINT64_MAX, crowd[CROWD - 2]});

    ADD_SYSTEM(.name = "survey", .run = rest, .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Match)));
    ADD_SYSTEM(.name = "steer", .each = rest, .terms = CVY_TERMS(CVY_WRITE(Speed)),
               .after = CVY_NAMES("survey"));
    ADD_SYSTEM(.name = "advance", .each = rest, .terms = CVY_TERMS(CVY_WRITE(Place), CVY_READ(Speed)));
    ADD_SYSTEM(.name = "shower", .each = shower, .terms = CVY_TERMS(CVY_READ(Soldier)));
    ADD_SYSTEM(.name = "draw", .exclusive = rest, .group = CVY_PRESENTATION);
}

/* The physics runs twice in a frame, and `rare` in one of three. */
static void make_fixed(cvy_world *world)
{
    const cvy_group physics = cvy_group_create(world, &(cvy_group_desc){.name = "physics", .fixed_dt = 0.5F});
    const cvy_group rare = cvy_group_create(world, &(cvy_group_desc){.name = "rare", .every = 3});
    cvy_spawn(world, CVY_ZERO(Place), CVY_ZERO(Speed));
    ADD_SYSTEM(.name = "fall", .group = physics, .each = rest, .terms = CVY_TERMS(CVY_WRITE(Speed)));
    ADD_SYSTEM(.name = "collide", .group = physics, .each = shower, .terms = CVY_TERMS(CVY_READ(Speed)));
    ADD_SYSTEM(.name = "rebuild", .group = rare, .each = rest, .terms = CVY_TERMS(CVY_READ(Place)));
}

/* Gives the same name to a type, its field, an entity, two systems and a group. */
static void make_named(cvy_world *world, const char *name)
{
    const cvy_field field = {.name = name, .kind = CVY_I32, .count = 1};
    const cvy_type type = {.descriptor_size = sizeof type,
                           .name = name,
                           .size = 4,
                           .alignment = 4,
                           .fields = &(cvy_fields){&field, 1}};
    const cvy_entity entity = named(world, cvy_spawn(world), name);
    cvy_set_type(world, entity, &type, &(int32_t){5});
    named(world, cvy_spawn_child(world, entity, CVY_VALUE(Projectile, {entity})), name);

    char other[CVY_MAX_NAME];
    (void)snprintf(other, sizeof other, "g%.*s", CVY_MAX_NAME - 2, name);
    const cvy_group group = cvy_group_create(world, &(cvy_group_desc){.name = other, .fixed_dt = 0.5F});
    const cvy_terms terms = {&(cvy_term){.type = &type, .access = CVY_ACCESS_WRITE}, 1};
    other[0] = 's';
    ADD_SYSTEM(.name = other, .group = group, .terms = &terms, .each = rest);
    ADD_SYSTEM(.name = name, .group = group, .terms = &terms, .each = shower);
}

static void make_long(cvy_world *world)
{
    char name[CVY_MAX_NAME] = "";
    memset(name, 'W', sizeof name - 1);
    make_named(world, name);
}

static void make_hostile(cvy_world *world)
{
    make_named(world, "</script><img src=x onerror=alert(1)>\"'&lt; @@ #a=b %s");
}

static void make_many(cvy_world *world)
{
    cvy_spawn_many(world, 10, NULL, CVY_ZERO(Place), CVY_ZERO(Speed));
    for (int i = 0; i < 500; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "system %d", i);
        if (i % 5 == 0) {
            ADD_SYSTEM(.name = name, .run = rest, .terms = CVY_TERMS(CVY_LOOKUP(Place)));
        } else if (i % 2) {
            ADD_SYSTEM(.name = name, .each = rest, .terms = CVY_TERMS(CVY_WRITE(Place), CVY_READ(Speed)));
        } else {
            ADD_SYSTEM(.name = name, .each = rest, .terms = CVY_TERMS(CVY_WRITE(Speed)));
        }
    }
}

static void make_empty(cvy_world *world)
{
    (void)world;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*make)(cvy_world *);
        int frames;
    } worlds[] = {
        {"game", make_game, FRAMES}, {"untimed", make_game, 0},         {"fixed", make_fixed, FRAMES},
        {"long", make_long, FRAMES}, {"hostile", make_hostile, FRAMES}, {"many", make_many, FRAMES},
        {"empty", make_empty, 0},
    };
    int errors = argc != 2;
    for (size_t i = 0; !errors && i < sizeof worlds / sizeof *worlds; i++) {
        cvy_world *world = cvy_world_create(&(cvy_world_desc){
            .name = worlds[i].name, .workers = 2, .on_error = count_error, .error_context = &errors});
        worlds[i].make(world);
        cvy_profile_start(world, NULL);
        for (int frame = 0; frame < worlds[i].frames; frame++) {
            cvy_world_step(world, 1);
        }
        char path[4096];
        (void)snprintf(path, sizeof path, "%s/%s.html", argv[1], worlds[i].name);
        cvy_view_report(world, CVY_FILE(path));
        cvy_world_destroy(world);
    }
    return errors != 0;
}
