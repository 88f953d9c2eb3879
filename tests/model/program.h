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
    MOST_JOBS = 3,
    MOST_ROLES = MOST_SYSTEMS + MOST_JOBS, /* the systems, and then the entity jobs */
    GROUPS = 3,
    MOST_STEPS = 3, /* of a fixed-step group in one frame */
    LISTS = 2,
    CHANNELS = LISTS + KINDS, /* the lists, and then the totals */
    MOST_LIST_ITEMS = 4 * MOST_ENTITIES,
    MOST_COMMANDS = 3, /* from one row */
    MOST_BORN = 24,    /* from one call */
    MOST_EVENTS = 1 << 16,
    MOST_ACTIONS = 1 << 16
};

enum {
    GOLDEN_LEVEL = 1,
    GOLDEN_PROGRAMS = 400,
    LATEST_LEVEL = 4
};

/* Times are whole numbers of this unit, and fixed steps are powers of two of it, so nothing is rounded. */
#define TIME_UNIT (1.0F / 64)

#define LENGTH(array) (sizeof(array) / sizeof *(array))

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
    _Alignas(32) uint32_t words[8]; /* the value; then, if it holds a token for hooks to count, its kind */
    Items items;
} cell;

_Static_assert((int)MOST_SYSTEMS <= (int)MOST_WATCHERS, "a thing remembers each system's last run");

/* The features that a program may draw from. choices.c says how to add one. */
typedef struct level {
    uint32_t kinds, verbs, host_moves; /* how many of each, from the start of its list */
    /* A changed term may be optional, or go with CVY_PARENT. Release 1.0 visited too few rows for these. */
    bool any_change_filter;
    bool row_lists; /* a system or an entity job may ask for them */
    bool spawns_children;
    bool appends; /* systems may share lists and totals, so each list is always keyed or never */
} level;

/* What a system or an entity job does. KINDS and LISTS stand for none. */
typedef struct script {
    const level *level;
    char name[16];
    int group, after; /* `after` is a system, or -1 */
    bool sweeps;      /* a `run` system that records one whole-query command */
    bool exclusive;   /* does nothing between its sync points */
    kind writes, reads, lacks, looks_up, reads_parent;
    kind reads_resource, writes_resource, reduces;
    int collects, reads_list;
    bool read_is_optional, read_is_changed, lists_rows, sends, receives, by_key, appends;
    uint32_t commands_in_16;
    size_t grain;
    uint64_t seed;
} script;

typedef struct group_script {
    bool syncs;
    uint32_t step, most_steps; /* zero unless it has a fixed step */
} group_script;

/* A row's command. The subject and object are 1 for the row's entity, 2 for its target and 3 for the first
 * that it has just spawned. */
typedef struct command {
    action act;
    /* A SPAWN or CLONE makes this many. Above one, a DESTROY lists its subject and the row's entity. */
    uint32_t count;
} command;

/* The rows of one run of a system, in the query's order. */
typedef struct visit_log {
    size_t count;
    uint64_t labels[MOST_ENTITIES];
    uint16_t batch_sizes[MOST_ENTITIES]; /* at the first row of each batch; zero at the others */
} visit_log;

struct side;

typedef struct role {
    struct side *side;
    const script *script;
    visit_log logs[MOST_STEPS]; /* by tick */
} role;

/* All that a program has observed of a world, folded into four numbers so that a difference can be named. */
typedef struct digests {
    uint64_t results; /* world hashes, skipped commands, events, lists, and what steps and syncs returned */
    uint64_t batches; /* the rows that each system, job and query visited, and where each batch began */
    uint64_t hooks;   /* the copy and destroy hooks that changes ran, in order, with their values */
    uint64_t saves;   /* the bytes of every save */
} digests;

typedef struct save {
    unsigned char *bytes; /* from malloc */
    size_t size;
} save;

/* One world. */
typedef struct side {
    cvy_pool *pool;
    uint64_t chaos;
    cvy_world *world;
    cvy_snapshot *snapshot;
    save saved;
    cvy_type types[KINDS], list_types[LISTS];
    cvy_query with[KINDS], labelled;
    cvy_group groups[GROUPS];
    cvy_entity prefab;  /* what CLONE copies; no query matches it, and the reference has no thing for it */
    atomic_long tokens; /* handed over, copied or loaded, and not yet destroyed */
    /* Set while a world is copied, replaced or freed as a whole, when hooks run in no promised order. */
    bool ignores_hook_order;
    bool spawns;      /* while the reference has room */
    cvy_result error; /* any that a random program should not cause */
    digests seen;
    role roles[MOST_ROLES];
} side;

typedef struct list_item {
    uint64_t key;
    uint32_t value;
} list_item;

/* A collected list on the reference's side. */
typedef struct list {
    bool by_key;
    size_t count;
    list_item items[MOST_LIST_ITEMS];
} list;

/* All of the reference's side that a snapshot or a save must bring back. */
typedef struct history {
    int frame;
    uint64_t skipped;
    uint64_t ticks[GROUPS];
    uint32_t leftovers[GROUPS];
    uint64_t last_run[MOST_ROLES];
    size_t cursors[MOST_SYSTEMS], host_cursor, event_count;
    /* These three are last, so that only their used parts need be copied. */
    uint32_t events[MOST_EVENTS];
    list lists[LISTS];
    reference model;
} history;

typedef struct program {
    const level *level;
    cvy_random random;
    int system_count;
    bool host_receives;
    group_script groups[GROUPS];
    script scripts[MOST_ROLES];
    side sides[WORLDS];
    history now, in_snapshot, in_save;
    bool is_fresh[CHANNELS]; /* it has been emptied in its present tick */
    size_t action_count;
    action actions[MOST_ACTIONS]; /* recorded, and waiting for a sync point */
    int by_label[2 * MOST_ENTITIES];
    const char *fault; /* the first thing that went wrong */
} program;

/* The arithmetic that both sides share. */

static inline bool has_hooks(kind what)
{
    return what == OWNING || what == OTHER_OWNING;
}

static inline bool is_resource(kind what)
{
    return what <= ALIGNED || what == OWNING;
}

/* The result depends on the order of the values. */
static inline uint32_t blend(uint32_t total, uint32_t value)
{
    return total * 3 + value;
}

static inline uint32_t next_value(uint32_t old, uint32_t read, uint32_t looked_up, uint32_t parents,
                                  uint32_t heard)
{
    return old * 31 + read * 7 + looked_up * 3 + parents * 5 + heard + 1;
}

/* Those that append collect less, since many turns must fit in one list. */
static inline bool is_collected(const script *how, uint32_t value)
{
    return how->collects < LISTS && (how->appends ? value % 13 == 1 : value % 3);
}

/* Some systems' keys are dense, and others' lie far apart. */
static inline uint64_t key_of(const script *how, uint32_t value)
{
    return how->seed & 16 ? value % 23 : value % 101 * UINT64_C(0x0123456789ABCDEF);
}

static inline void fold(uint64_t *digest, uint64_t value)
{
    *digest = (*digest + value + 1) * UINT64_C(0x9E3779B97F4A7C15);
    *digest ^= *digest >> 29;
}

/* choices.c: choices that both sides make alike. */
const level *level_numbered(int number);
uint32_t choose(cvy_random *random, uint32_t bound);
action choose_action(const level *features, cvy_random *random);
action choose_sweep(const level *features, cvy_random *random, kind *over);
int choose_commands(const script *how, int frame, uint64_t tick, Label label, bool may_spawn,
                    command chosen[MOST_COMMANDS]);
uint64_t child_label(const script *how, uint64_t tick, uint64_t label);
script choose_job(const level *features, cvy_random *random);
void choose_schedule(program *self);

/* real.c: a world. side_make_world makes an empty one, with the side's pool and error callback. */
cvy_world *side_make_world(side *self);
void side_open(side *self, const program *all);
save side_save(side *self);
void side_load(side *self, save from);
void side_take_snapshot(side *self);
void side_restore_snapshot(side *self);
void side_drop_snapshot(side *self);
void side_destroy_world(side *self, cvy_world *world);

/* unfused.c: makes each system finish before the next takes its rows. */
void switch_off_fusing(cvy_world *world);

/* actions.c: each of these acts directly or, given commands, records. An AIM keeps the rest of `label`. */
cvy_result side_act(side *self, cvy_commands *commands, action act, cvy_entity entity, cvy_entity object,
                    Label label);
/* A SPAWN or CLONE. The labels count up from `first`. */
void side_spawn(side *self, cvy_commands *commands, action act, Label first, size_t count, cvy_entity *born);
cvy_result side_sweep(side *self, cvy_commands *commands, action act, kind over);

/* systems.c: `index` names a script and its role. */
void side_add_system(side *self, const program *all, int index);
void side_launch_job(side *self, const program *all, int index, uint32_t time, bool blocks);
/* Folds the roles' logs into the side's digest, and empties them. */
void side_fold_logs(side *self, int first_role, int role_count);

/* frame.c: the reference's side. */
void reference_defer(program *self, action act);
void reference_sweep(program *self, action act, kind over);
void reference_sync(program *self);
/* One run of a system or an entity job, which the first world has already made. */
void reference_run(program *self, int system, uint64_t tick, uint32_t time);
void reference_step(program *self, uint32_t time);

/* compare.c. find_label gives a thing, or NOBODY, as of the last index_labels. */
void expect(program *self, bool holds, const char *fault);
void index_labels(program *self);
int find_label(program *self, uint64_t label);
void compare_with_reference(program *self);

/* host.c */
void host_populate(program *self);
void host_play(program *self);

/* program.c */
void allow_spawns(program *self);
/* Runs `count` programs from a seed on, at 1, 2 and 8 workers. `seen`, unless null, gets the digests of each.
 * False, after printing the seed, if one fails. */
bool programs_agree(int level_number, uint64_t first_seed, uint64_t count, digests *seen);

#endif
