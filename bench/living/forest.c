/* Draws the forest, and drives a side's store through its changes. */
#include "forest.h"

#include "draw.h"

enum {
    LEVELS = 6,
    CHANGES = 10,
    SPARE_NODES = 100000 /* for the leaves that frames spawn */
};

struct forest_node {
    uint64_t handle;
    transform local;
    uint32_t parent; /* as planted; a root's is itself */
    /* The depth at which it was planted. A parent always has a lower level than its child, so no change of
     * parent makes a cycle, and the forest grows no deeper. */
    uint8_t level;
    uint8_t archetype;
};

static transform draw_transform(uint64_t *stream)
{
    const float x = (float)draw_below(stream, 64), y = (float)draw_below(stream, 64);
    const float tangent = (float)draw_below(stream, 64) / 64, square = tangent * tangent;
    return (transform){x, y, (1 - square) / (1 + square), 2 * tangent / (1 + square)};
}

static size_t draw_node(forest *self, size_t parent, unsigned level)
{
    bench_require(self->count < self->capacity, "making room for a node");
    struct forest_node *node = &self->nodes[self->count];
    node->local = draw_transform(&self->stream);
    node->parent = (uint32_t)parent;
    node->level = (uint8_t)level;
    node->archetype = (uint8_t)draw_below(&self->stream, FOREST_ARCHETYPES);
    return self->count++;
}

static void draw_subtree(forest *self, size_t parent, unsigned level)
{
    const size_t node = draw_node(self, parent, level);
    unsigned children = level == 0 ? 2 + draw_below(&self->stream, 4) : draw_below(&self->stream, 5);
    for (; children > 0 && level + 1 < LEVELS && self->count < self->load.entities; children--)
        draw_subtree(self, node, level + 1);
}

static void spawn(forest *self, struct forest_node *node)
{
    const uint64_t parent = node->level ? self->nodes[node->parent].handle : 0;
    node->handle = self->store->spawn(self, node->archetype, &node->local, parent);
}

void forest_plant(forest *self, const bench_load *load, const forest_store *store)
{
    *self = (forest){.load = *load, .store = store, .stream = load->seed};
    self->capacity = load->entities + SPARE_NODES;
    self->nodes = bench_array(self->capacity, sizeof *self->nodes);
    while (self->count < load->entities)
        draw_subtree(self, self->count, 0);
    for (size_t i = 0; i < self->count; i++)
        spawn(self, &self->nodes[i]);
}

/* A random planted node whose level is in [least, end). */
static struct forest_node *pick(forest *self, unsigned least, unsigned end)
{
    for (;;) {
        struct forest_node *node = &self->nodes[draw_below(&self->stream, self->load.entities)];
        if (node->level >= least && node->level < end)
            return node;
    }
}

void forest_reshape(forest *self)
{
    const struct forest_node *parent = pick(self, 0, LEVELS - 1);
    spawn(self, &self->nodes[draw_node(self, (size_t)(parent - self->nodes), parent->level + 1U)]);
    for (int i = 0; i < CHANGES; i++) {
        const struct forest_node *child = pick(self, 1, LEVELS);
        self->store->set_parent(self, child->handle, pick(self, 0, child->level)->handle);
    }
}

void forest_move(forest *self)
{
    for (int i = 0; i < CHANGES; i++) {
        struct forest_node *node = pick(self, 0, 2);
        node->local = draw_transform(&self->stream);
        self->store->set_local(self, node->handle, &node->local);
    }
}

uint64_t forest_checksum(void *state)
{
    forest *self = state;
    uint64_t sum = 0;
    for (size_t i = 0; i < self->count; i++)
        sum += (2 * i + 1) * bench_hash(self->store->global(self, self->nodes[i].handle), sizeof(transform));
    return sum;
}

void forest_release(forest *self)
{
    bench_release(self->nodes);
}
