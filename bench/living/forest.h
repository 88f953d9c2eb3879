/* The forest of the transform cases, apart from any library: its shape, and what changes in each frame. A
 * tree has about a hundred nodes on up to six levels. */
#ifndef BENCH_FOREST_H
#define BENCH_FOREST_H

#include "harness.h"

enum {
    FOREST_ARCHETYPES = 4 /* bit 0 stands for a Mesh, and bit 1 for a Light */
};

/* A place in the plane. The rotation is kept as its cosine and sine. */
typedef struct transform {
    float x, y, cosine, sine;
} transform;

typedef struct forest_mesh {
    uint32_t model, material;
} forest_mesh;

typedef struct forest_light {
    float red, green, blue;
} forest_light;

typedef struct forest forest;

/* How a side keeps the nodes. A handle is never zero, which stands for no parent. */
typedef struct forest_store {
    uint64_t (*spawn)(forest *self, unsigned archetype, const transform *local, uint64_t parent);
    void (*set_parent)(forest *self, uint64_t child, uint64_t parent);
    void (*set_local)(forest *self, uint64_t node, const transform *local); /* only for forest_move */
    const transform *(*global)(forest *self, uint64_t node);
} forest_store;

/* A side's state begins with one. */
struct forest {
    bench_load load;
    const forest_store *store;
    uint64_t stream;
    struct forest_node *nodes;
    size_t count, capacity;
};

/* Draws the forest and spawns it, depth first. */
void forest_plant(forest *self, const bench_load *load, const forest_store *store);

/* A frame's changes of shape: one leaf is spawned, and ten nodes, with their subtrees, get another parent. */
void forest_reshape(forest *self);

/* Gives a new local transform to ten roots, or children of roots. */
void forest_move(forest *self);

/* Covers every node's global transform. */
uint64_t forest_checksum(void *state);

void forest_release(forest *self);

static inline transform compose(transform parent, transform child)
{
    return (transform){parent.x + parent.cosine * child.x - parent.sine * child.y,
                       parent.y + parent.sine * child.x + parent.cosine * child.y,
                       parent.cosine * child.cosine - parent.sine * child.sine,
                       parent.sine * child.cosine + parent.cosine * child.sine};
}

#endif
