/* The types and assertions that the tests of reactions, indexes and relations share. */
#ifndef COVEY_TESTS_FOLLOWERS_H
#define COVEY_TESTS_FOLLOWERS_H

#include "support/scene.h"

typedef struct {
    int value;
} Burn, Glow, Team, Badge;
CVY_COMPONENT(Burn, .kind = CVY_SPARSE);
CVY_COMPONENT(Glow, .kind = CVY_LOCAL);
CVY_COMPONENT(Team, .fields = CVY_FIELDS(CVY_FIELD(Team, value, CVY_I32)));
CVY_COMPONENT(Badge, .kind = CVY_SPARSE, .fields = CVY_FIELDS(CVY_FIELD(Badge, value, CVY_I32)));

/* A relation for each rule, and one beside the tables. */
typedef struct {
    cvy_entity target;
} Follows, Docked, PartOf, Hunts;
CVY_COMPONENT(Follows, .fields = CVY_FIELDS(CVY_RELATION(Follows, target, CVY_THEN_CLEAR)));
CVY_COMPONENT(Docked, .fields = CVY_FIELDS(CVY_RELATION(Docked, target, CVY_THEN_REMOVE)));
CVY_COMPONENT(PartOf, .fields = CVY_FIELDS(CVY_RELATION(PartOf, target, CVY_THEN_DESTROY)));
CVY_COMPONENT(Hunts, .kind = CVY_SPARSE, .fields = CVY_FIELDS(CVY_RELATION(Hunts, target, CVY_THEN_REMOVE)));

typedef struct {
    cvy_entity target;
    int64_t amount;
} Debt;
CVY_BUFFER(Debts, Debt, 2,
           .fields = CVY_FIELDS(CVY_RELATION(Debt, target, CVY_THEN_REMOVE),
                                CVY_FIELD(Debt, amount, CVY_I64)));

/* Lists of entities, to the end of the block. */
#define LIST(...) ((cvy_entities){(const cvy_entity[]){__VA_ARGS__}, CVY_COUNT_(cvy_entity, __VA_ARGS__)})
#define NOBODY ((cvy_entities){0})

/* Any thread. The same entities, in the same order; or in any. */
bool same_list(cvy_entities a, cvy_entities b);
bool same_set(cvy_entities a, cvy_entities b);

#define assert_holders(world, T, field, value, list)                                                         \
    assert_true(same_list(cvy_holders(cvy_get_index(world, T, field), (uint64_t)(value)), list))

/* Asks for the host's reactions to a type, and gives them. */
#define assert_reactions(world, T, removed, added) assert_told(world, CVY_TYPE(T), removed, added)
#define assert_told(world, type, removed, added)                                                             \
    expect_reactions(cvy_world_reactions_type(world, type), (removed), (added), __FILE__, __LINE__)
const cvy_reactions *expect_reactions(const cvy_reactions *found, cvy_entities removed, cvy_entities added,
                                      const char *file, int line);

/* The last value that a removed entity had, of a type that holds one int. */
int last_value(const cvy_reactions *reactions, cvy_entity entity);

/* A saved world, from malloc. */
typedef struct saved_world {
    void *bytes;
    size_t size;
} saved_world;
saved_world save_world(cvy_world *world);

/* Loads it, and frees it. */
void load_world(cvy_world *world, saved_world saved);

/* Makes a snapshot that holds the world as it is. */
cvy_snapshot *snapshot_of(cvy_world *world);

enum {
    MIRROR_IDS = 1 << 16
};

/* Who has a type, as learnt from reactions alone. Being told what makes no sense fails a CHECK. */
typedef struct mirror {
    const cvy_type *type;
    size_t count;
    uint64_t history; /* a hash of all that it was told, in order and with last values */
    cvy_entity known[MIRROR_IDS];
} mirror;

/* Free it with `free`. */
mirror *mirror_create(const cvy_type *type);
void mirror_apply(mirror *self, const cvy_reactions *reactions);

/* Asks for the host's reactions, and applies them. */
void mirror_ask(mirror *self, cvy_world *world);

/* A callback whose context is a mirror. Its system declares both reactions to the mirror's type. */
void mirror_react(cvy_batch *batch);

/* Makes such a system, which runs last in the frame. */
cvy_system mirror_system(mirror *self, cvy_world *world, const char *name, bool is_local);

/* True if it knows exactly the visible entities that have the type. */
bool mirror_is_right(const mirror *self, cvy_world *world);

#endif
