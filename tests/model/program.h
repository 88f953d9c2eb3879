/* A random program, run on the reference and on several worlds at once.
 *
 * The reference knows nothing of row order. So the first world's systems log the rows that they visit; the
 * reference checks that those are the right ones, and then goes over them in that order. The other worlds,
 * which fuse, steal and shuffle, must hash like the first. */
#ifndef COVEY_TESTS_MODEL_PROGRAM_H
#define COVEY_TESTS_MODEL_PROGRAM_H

#include "model/reference.h"

#include <stdatomic.h>

enum {
    WORLDS = 3,
    MOST_SYSTEMS = 10,
    GROUPS = 3,
    MOST_EVENTS = 1 << 16,
    MOST_ACTIONS = 1 << 16
};

typedef struct Label {
    uint64_t label;
    cvy_entity target;
    int64_t born;
} Label;
typedef struct Event {
    uint32_t value;
} Event;
CVY_COMPONENT(Label, .fields = CVY_FIELDS(CVY_FIELD(Label, label, CVY_U64), CVY_ENTITY_FIELD(Label, target),
                                          CVY_FIELD(Label, born, CVY_I64)));
CVY_COMPONENT(Event);
CVY_BUFFER(Items, uint32_t, 2);

/* The bytes of any kind that has data. */
typedef union cell {
    _Alignas(32) uint32_t words[8]; /* the value; then for OWNING, whether it holds a token */
    Items items;
} cell;

/* What a system does. KINDS stands for none. */
typedef struct recipe {
    char name[16];
    int group, after; /* `after` is a system, or -1 */
    bool sweeps;      /* a `run` system that records one whole-query command */
    bool exclusive;   /* does nothing between its sync points */
    kind writes, reads, lacks, looks_up;
    bool read_is_optional, read_is_changed, sends, receives;
    uint32_t commands_in_16;
    size_t grain;
    uint64_t seed;
} recipe;

struct side;

typedef struct role {
    struct side *side;
    const recipe *recipe;
    size_t visited;
    uint64_t labels[MOST_ENTITIES];
} role;

/* One world. */
typedef struct side {
    cvy_world *world;
    cvy_snapshot *snapshot;
    cvy_type types[KINDS];
    cvy_query with[KINDS], labelled;
    atomic_long tokens; /* handed over or copied, and not yet destroyed */
    bool spawns;        /* while the reference has room */
    cvy_result error;   /* any but the cycles that random parents make */
    role roles[MOST_SYSTEMS];
} side;

/* All of the reference's side that a snapshot must bring back. */
typedef struct history {
    int frame;
    uint64_t last_run[MOST_SYSTEMS];
    size_t cursors[MOST_SYSTEMS], event_count;
    uint32_t events[MOST_EVENTS];
    reference model; /* last, so that only its used part need be copied */
} history;

typedef struct program {
    cvy_random random;
    int system_count;
    bool group_syncs[GROUPS];
    recipe recipes[MOST_SYSTEMS];
    side sides[WORLDS];
    history now, saved;
    size_t action_count;
    action actions[MOST_ACTIONS]; /* recorded, and waiting for a sync point */
    int by_label[2 * MOST_ENTITIES];
    const char *fault;
} program;

/* real.c: the worlds' side. */
void side_open(side *self, const program *all, cvy_pool *pool);
/* Acts directly or, given commands, records. A SPAWN uses `label`, and returns its entity in `subject`. */
cvy_result side_act(side *self, cvy_commands *commands, action act, cvy_entity *subject, cvy_entity object,
                    Label label);
cvy_result side_sweep(side *self, cvy_commands *commands, action act, kind over);

/* program.c: choices that both sides make alike. */
uint32_t choose(cvy_random *random, uint32_t bound);
action choose_action(cvy_random *random);
action choose_sweep(cvy_random *random, kind *over);
/* The commands of one row: up to three, whose subjects and objects are 1 for itself, 2 for its target and 3
 * for what it has just spawned. */
int choose_commands(const recipe *how, int frame, Label label, bool may_spawn, action chosen[3]);
uint64_t child_label(const recipe *how, int frame, uint64_t label);

static inline uint32_t next_value(uint32_t old, uint32_t read, uint32_t looked_up, uint32_t events)
{
    return old * 31 + read * 7 + looked_up * 3 + events + 1;
}

/* frame.c: the reference's side. */
void reference_step(program *self);
void reference_sweep(program *self, action act, kind over);
void reference_sync(program *self);
void compare_with_reference(program *self);

/* Null if all went alike; otherwise what did not. */
const char *program_run(uint64_t seed, cvy_pool *const pools[WORLDS]);

/* Runs `count` programs from a seed on, at 1, 2 and 8 workers. False, after printing the seed, if one fails.
 */
bool programs_agree(uint64_t first_seed, uint64_t count);

#endif
