/* Saves the worlds that the fuzzer starts from into the working directory. */
#include "save/sample.h"

typedef struct Waypoint {
    uint8_t order;
    cvy_entity beacon;
} Waypoint;
CVY_BUFFER(Patrol, Waypoint, 1, .kind = CVY_ENABLEABLE,
           .fields = CVY_FIELDS(CVY_FIELD(Waypoint, order, CVY_U8), CVY_ENTITY_FIELD(Waypoint, beacon)));
CVY_TAG(Frozen, .kind = CVY_INHERITED);

static bool build_nothing(cvy_world *world)
{
    return world != NULL;
}

static bool build_sample(cvy_world *world)
{
    return sample_build(world, 4, 5);
}

static bool build_two_chunks(cvy_world *world)
{
    return !cvy_spawn_many(world, CVY_CHUNK_ROWS + 1, NULL, CVY_ZERO(Marked));
}

/* Types that the fuzzer's world has never met, in a tree, in resources and in a query. */
static bool build_strangers(cvy_world *world)
{
    cvy_entity tree[6];
    bool built = !cvy_spawn_many(world, 6, tree, CVY_ZERO(Patrol));
    Waypoint waypoints[] = {{1, tree[0]}, {2, tree[3]}};
    for (size_t i = 1; i < 6; i++) {
        built &= !cvy_set_parent(world, tree[i], tree[(i - 1) / 2]) &&
                 !cvy_append(world, tree[i], Patrol, waypoints, i % 3);
    }
    return built && !cvy_add(world, tree[1], Frozen) && !cvy_add(world, tree[2], cvy_prefab) &&
           !cvy_destroy(world, tree[4]) && !cvy_set_resource(world, Patrol, CVY_ITEMS(waypoints, 2)) &&
           !cvy_set_resource(world, Title, {sample_title("Harbour")}) && !cvy_world_send(world, Cache, {1}) &&
           cvy_query_create(world, CVY_TERMS(CVY_WRITE(Patrol, CVY_CHANGED | CVY_ANY_OF(1)),
                                             CVY_WITH(Frozen, CVY_ANY_OF(1)), CVY_WITHOUT(Body)));
}

static bool build_harbour(cvy_world *world)
{
    return sample_build(world, 1, 1) && sample_build_harbour(world);
}

int main(void)
{
    const struct {
        const char *path;
        bool (*build)(cvy_world *world);
    } seeds[] = {{"empty.cvy", build_nothing},
                 {"sample.cvy", build_sample},
                 {"chunks.cvy", build_two_chunks},
                 {"strangers.cvy", build_strangers},
                 {"harbour.cvy", build_harbour}};
    bool saved = true;
    for (size_t i = 0; i < sizeof seeds / sizeof *seeds; i++) {
        cvy_world *world = cvy_world_create(&(cvy_world_desc){.workers = 1});
        saved &= seeds[i].build(world) && !cvy_world_save(world, seeds[i].path);
        cvy_world_destroy(world);
    }
    return !saved;
}
