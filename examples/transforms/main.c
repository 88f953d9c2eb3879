/* Moons circle planets, which circle stars. Each body's place in the world follows from its parent's, so
 * that system runs depth by depth, each depth on all workers. */
#include "common/example.h"

#include <stdio.h>

enum {
    PLANETS = 3,
    MOONS = 2,
    BODIES = 1 + PLANETS * (1 + MOONS)
};

#define GALAXY_SIDE 1000.0f

/* A rotation is its cosine and sine, and composes by arithmetic alone: sinf differs between platforms. */
typedef struct {
    float cosine, sine;
} Rotation;
typedef struct {
    float x, y;
    Rotation rotation;
} Transform;

typedef Transform Local;  /* relative to the parent */
typedef Transform Global; /* relative to the world */
typedef Rotation Spin;    /* for each frame; it carries the children around */

#define TRANSFORM_FIELDS                                                                                     \
    CVY_FIELDS(CVY_FIELD(Transform, x, CVY_F32), CVY_FIELD(Transform, y, CVY_F32),                           \
               CVY_FIELD(Transform, rotation, CVY_F32))
CVY_COMPONENT(Local, .fields = TRANSFORM_FIELDS);
CVY_COMPONENT(Global, .fields = TRANSFORM_FIELDS);
CVY_COMPONENT(Spin, .fields = CVY_FIELDS(CVY_FIELD(Spin, cosine, CVY_F32), CVY_FIELD(Spin, sine, CVY_F32)));

/* The rotation by the angle whose half has this tangent. */
static Rotation rotation_from(float tangent)
{
    const float square = tangent * tangent;
    return (Rotation){(1 - square) / (1 + square), 2 * tangent / (1 + square)};
}

static Rotation rotate(Rotation a, Rotation b)
{
    return (Rotation){a.cosine * b.cosine - a.sine * b.sine, a.sine * b.cosine + a.cosine * b.sine};
}

static Transform compose(Transform parent, Transform child)
{
    return (Transform){
        parent.x + parent.rotation.cosine * child.x - parent.rotation.sine * child.y,
        parent.y + parent.rotation.sine * child.x + parent.rotation.cosine * child.y,
        rotate(parent.rotation, child.rotation),
    };
}

static void turn(cvy_batch *batch)
{
    Local *local = cvy_write(batch, Local);
    const Spin *spin = cvy_read(batch, Spin);

    for (size_t i = 0; i < batch->count; i++) {
        const Rotation turned = rotate(local[i].rotation, spin[i]);
        /* A step of Newton's method keeps rounding from changing its length. */
        const float scale = 1.5f - 0.5f * (turned.cosine * turned.cosine + turned.sine * turned.sine);
        local[i].rotation = (Rotation){turned.cosine * scale, turned.sine * scale};
    }
}

static void propagate(cvy_batch *batch)
{
    Global *global = cvy_write(batch, Global);
    const Local *local = cvy_read(batch, Local);

    /* Stars, planets and moons lie mixed in a chunk. The batch lists those of one depth. */
    for (size_t n = 0; n < batch->count; n++) {
        const size_t i = batch->rows[n];
        const Global *parent = cvy_read_parent(batch, i, Global);
        global[i] = parent ? compose(*parent, local[i]) : local[i];
    }
}

static void create_systems(cvy_world *world, Example *example)
{
    (void)example;
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "turn",
                                 .terms = CVY_TERMS(CVY_WRITE(Local), CVY_READ(Spin)),
                                 .each = turn,
                             });
    /* Here everything turns. In a scene that is mostly still, CVY_CHANGED skips the trees that did not move.
     */
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "propagate",
                                 .terms = CVY_TERMS(CVY_WRITE(Global, CVY_ROW_LIST),
                                                    CVY_READ(Local, CVY_CHANGED), CVY_PARENT(Global)),
                                 .each = propagate,
                             });
}

static cvy_entity spawn_body(cvy_world *world, cvy_entity parent, float orbit, float speed)
{
    const Spin spin = rotation_from(speed);
    const cvy_entity body =
        cvy_spawn(world, CVY_VALUE(Local, {orbit, 0, {1, 0}}), CVY_ZERO(Global), CVY_COPY(Spin, &spin));
    cvy_set_parent(world, body, parent);
    return body;
}

static cvy_entity spawn_prefab(cvy_world *world)
{
    const cvy_entity star = spawn_body(world, 0, 0, 0.005f);
    for (int p = 1; p <= PLANETS; p++) {
        const cvy_entity planet = spawn_body(world, star, 2.0f * (float)p, 0.03f / (float)p);
        for (int m = 1; m <= MOONS; m++) {
            spawn_body(world, planet, 0.25f * (float)m, 0.05f);
        }
    }
    cvy_add(world, star, cvy_prefab); /* reaches the whole tree */
    return star;
}

static void spawn(cvy_world *world, Example *example)
{
    const cvy_entity prefab = spawn_prefab(world);
    for (uint64_t bodies = 0; bodies < example->entities; bodies += BODIES) {
        cvy_entity star = 0;
        if (cvy_instantiate(world, prefab, 1, &star) != CVY_OK) {
            return;
        }
        cvy_random random = cvy_random_stream(example->seed, 0, star);
        Local *local = cvy_modify(world, star, Local);
        local->x = GALAXY_SIDE * cvy_random_float(&random);
        local->y = GALAXY_SIDE * cvy_random_float(&random);
        local->rotation = rotation_from(2 * cvy_random_float(&random) - 1);
    }
    cvy_destroy(world, prefab); /* and its descendants */
}

/* Follows one line of descent, from a star to a moon. */
static void print_family(cvy_world *world, Example *example)
{
    (void)example;
    const cvy_query bodies = cvy_query_create(world, CVY_TERMS(CVY_WITH(Global)));
    cvy_entity body = 0;
    cvy_query_entities(world, bodies, &body, 1);
    cvy_query_destroy(world, bodies);
    while (cvy_get_links(world, body).parent) {
        body = cvy_get_links(world, body).parent;
    }

    const char *const kinds[] = {"star", "planet", "moon"};
    for (size_t depth = 0; body && depth < sizeof kinds / sizeof *kinds; depth++) {
        const Global *global = cvy_get(world, body, Global);
        printf("%-6s at %.3f, %.3f\n", kinds[depth], global->x, global->y);
        body = cvy_get_links(world, body).first_child;
    }
}

int main(int argc, char **argv)
{
    Example example = {
        .name = "transforms",
        .about = "Stars, planets and moons: a hierarchy, made from a prefab in trees of ten.",
        .landmark = CVY_TYPE(Global),
        .may_be_empty = true,
        .create_systems = create_systems,
        .spawn = spawn,
        .finish = print_family,
        .entities = 100000,
        .frames = 100,
        .seed = 1,
    };
    example_parse(&example, argc, argv);
    return example_run(&example);
}
