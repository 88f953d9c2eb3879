/* A random program, run on the reference and on several worlds at once.
 *
 * The reference knows nothing of row order. So the first world's systems log the rows that they visit; the
 * reference checks that those are the right ones, and then goes over them in that order. The other worlds,
 * which fuse, steal and shuffle, must hash like the first. From level 5 on, one of them is the server: it
 * leaves out the local systems, and all that the host does with local components, reactions and indexes. */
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
    SNAPSHOTS = 2,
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
    TABLES_LEVEL = 4,    /* the last whose components all lie in tables */
    FOLLOWERS_LEVEL = 5, /* the last without variants */
    LATEST_LEVEL = 6
};

/* Times are whole numbers of this unit, and fixed steps are powers of two of it, so nothing is rounded. */
#define TIME_UNIT (1.0F / 64)

#define LENGTH(array) (sizeof(array) / sizeof *(array))

typedef struct Label {
    _Alignas(8) uint64_t label; /* so that saves have the same bytes on i686 */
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
CVY_BID(Bid);

/* A record as a world holds it: in a component, and as an item. */
typedef struct Record {
    uint32_t value;
    int32_t team;
    cvy_entity owner, peers[2];
} Record;
typedef struct Pair {
    int64_t team;
    cvy_entity owner;
} Pair;
CVY_BUFFER(Pairs, Pair, 2);

/* The bytes of any kind that has data. */
typedef union cell {
    _Alignas(32) uint32_t words[8]; /* the value; then, if it holds a token for hooks to count, its kind */
    Items items;
    Record record;
    Pairs pairs;
    Bid bid;
} cell;

_Static_assert((int)MOST_SYSTEMS == (int)MOST_WATCHERS, "the reference keeps state for each system");

/* The features that a program may draw from. choices.c says how to add one. */
typedef struct level {
    uint32_t kinds, verbs, host_moves; /* how many of each, from the start of its list */
    /* A changed term may be optional, or go with CVY_PARENT. Release 1.0 visited too few rows for these. */
    bool any_change_filter;
    bool row_lists; /* a system or an entity job may ask for them */
    bool spawns_children;
    bool appends; /* systems may share lists and totals, so each list is always keyed or never */
    /* The kinds after DISABLED and all that comes with them: more terms, reactions, indexes, relations, local
     * systems, a server, a second snapshot, sorts, sums and claims. `kinds` leaves out the local ones. */
    bool beyond_tables;
    bool has_defaults; /* PLAIN has them */
} level;

/* Which of a script's terms share a CVY_ANY_OF. */
typedef enum alternatives {
    NO_ALTERNATIVES,
    EITHER_NEED,
    FIRST_NEED_OR_READ
} alternatives;

typedef enum sort_key {
    BY_VALUE,
    BY_TEAM,
    BY_OWNER,
    BY_FUNCTION,
    BY_DEPTH,
    SORT_KEYS
} sort_key;

/* A sort of the tables that the query for `over` matches. */
typedef struct ordering {
    kind over;
    sort_key key;
    kind kind; /* that holds the key, unless that is the depth */
} ordering;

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
    /* The rest is drawn only beyond tables. */
    bool is_local, write_is_optional, writes_by_lookup;
    kind needs[2]; /* CVY_WITH */
    alternatives any_of;
    kind looks_in; /* lookups reach only what this kind's query selects */
    kind filters;  /* CVY_WHERE */
    field filtered_field;
    int filtered_value; /* a team, or NOBODY */
    kind indexes;
    field indexed_field;
    kind watches;   /* its reactions */
    kind groups_by; /* CVY_GROUP_BY */
    field grouped_field;
    kind accumulates;
    bool ranks, sorts;
    ordering order;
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

/* The lists that a reader of reactions got, in their order. */
typedef struct reaction_log {
    bool was_read, has_last_values;
    size_t removed_count, added_count;
    loss removed[MOST_ENTITIES];
    struct {
        cvy_entity id;
        bool has_label;
        uint64_t label;
    } added[MOST_ENTITIES];
} reaction_log;

struct side;

typedef struct role {
    struct side *side;
    const script *script;
    visit_log logs[MOST_STEPS]; /* these three by tick */
    reaction_log reactions[MOST_STEPS];
    visit_log bidders[MOST_STEPS]; /* all of them, if it ranks */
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
    bool is_server;
    cvy_snapshot *snapshots[SNAPSHOTS];
    save saved;
    cvy_type types[KINDS], list_types[LISTS];
    cvy_field record_fields[RECORD_KINDS][FIELDS + 1];
    cvy_fields record_field_lists[RECORD_KINDS];
    cvy_query with[KINDS], labelled;
    cvy_system switchable[MOST_SYSTEMS]; /* zero for a system that is local, or that the program lacks */
    cvy_group groups[GROUPS];
    cvy_entity prefab;  /* what CLONE copies; no query matches it, and the reference has no thing for it */
    atomic_long tokens; /* handed over, copied or loaded, and not yet destroyed */
    /* Set while a world is copied, replaced or freed as a whole, when hooks run in no promised order. */
    bool ignores_hook_order;
    bool spawns;      /* while the reference has room */
    cvy_result error; /* any that a random program should not cause */
    digests seen;
    uint64_t seen_locally; /* likewise, all that the server does not see */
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
    history now, in_snapshots[SNAPSHOTS], in_save;
    bool is_fresh[CHANNELS]; /* it has been emptied in its present tick */
    size_t action_count;
    action actions[MOST_ACTIONS]; /* recorded, and waiting for a sync point */
    int by_label[2 * MOST_ENTITIES];
    const char *fault; /* the first thing that went wrong */
} program;

/* The arithmetic that both sides share. */

static inline bool is_resource(kind what)
{
    return what <= ALIGNED || what == OWNING;
}

static inline const char *field_name(field which)
{
    return which == TEAM ? "team" : which == OWNER ? "owner" : which == PEERS ? "peers" : "value";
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

/* The place in a record's targets at which a system that writes the value puts its row's target; or, from 3
 * up, none. */
static inline uint32_t target_written(kind what, uint32_t value)
{
    return what == LOCAL ? 3 : value % 16;
}

/* A system that writes a buffer of this many pairs drops all but one of them first. */
enum {
    CROWDED_PAIRS = 4
};

/* A row that accumulates adds its new value to its target; and in some cases to itself, in the same call. */
static inline bool adds_to_itself(uint32_t value)
{
    return value % 3 == 0;
}

/* A system leaves its reactions unread in some updates. */
static inline bool reads_reactions(const script *how, uint64_t tick)
{
    return how->watches < KINDS && (how->seed / 32 + tick) % 4;
}

/* A system with an index of entities walks it from a few of its rows. */
static inline bool walks_from(const script *how, uint64_t label)
{
    return how->indexed_field != TEAM && label % 16 == 0;
}

static inline enum cvy_direction direction_from(uint64_t label)
{
    return label / 16 % 2 ? CVY_TO_HOLDERS : CVY_TO_TARGETS;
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
action choose_local_action(cvy_random *random);
action choose_sweep(const level *features, cvy_random *random, bool local, kind *over);
int choose_commands(const script *how, int frame, uint64_t tick, Label label, bool may_spawn,
                    command chosen[MOST_COMMANDS]);
uint64_t child_label(const script *how, uint64_t tick, uint64_t label);
ordering choose_ordering(cvy_random *random, uint32_t queries);
script choose_job(const level *features, cvy_random *random);
void choose_schedule(program *self);

/* real.c: a world. side_make_world makes an empty one, with the side's pool and error callback. */
cvy_world *side_make_world(side *self);
uint64_t kind_key(kind what);
void side_open(side *self, const program *all);
/* The query that reference_selects stands for. */
cvy_query side_make_query(side *self, kind over);
save side_save(side *self);
void side_load(side *self, save from);
void side_take_snapshot(side *self, int which);
void side_restore_snapshot(side *self, int which);
void side_drop_snapshots(side *self);
void side_destroy_world(side *self, cvy_world *world);

/* unfused.c: makes each system finish before the next takes its rows. */
void switch_off_fusing(cvy_world *world);

/* actions.c: each of these acts directly or, given commands, records. An AIM keeps the rest of `label`. The
 * server leaves out whatever is local. */
cvy_result side_act(side *self, cvy_commands *commands, action act, cvy_entity entity, cvy_entity object,
                    Label label);
/* A SPAWN or CLONE. The labels count up from `first`. */
void side_spawn(side *self, cvy_commands *commands, action act, Label first, size_t count, cvy_entity *born);
void side_sweep(side *self, cvy_commands *commands, action act, kind over, cvy_entity object);
/* `act` has the kind, and the value of a CVY_PUSH_SET. */
cvy_result side_edit(side *self, cvy_commands *commands, enum cvy_edit edit, action act, cvy_entity entity,
                     cvy_entity object, const char *name);
/* The item that `record_of` stands for. */
Pair pair_of(uint32_t value, cvy_entity object);
/* The bid that `bid_of` and `bid_key_of` stand for. */
Bid bid_with(uint32_t value);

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

/* reactions.c. A system's callback logs its lists in its first batch. Both of these return a blend of the
 * lists, in their order. */
uint32_t side_hear_reactions(cvy_batch *batch, role *part);
uint32_t check_system_reactions(program *self, int system, uint64_t tick, bool had_a_batch);
void fold_reactions(uint64_t *digest, const reaction_log *log);
void host_read_reactions(program *self);

/* indexes.c. What a row learns from its system's index: in a world; and on the reference, for each of the
 * things that the system is about to visit. */
uint32_t side_ask_index(cvy_batch *batch, const role *part, cvy_entity entity, uint64_t label);
void reference_ask_index(const reference *model, const script *how, const int *visits, size_t count,
                         uint32_t *answers);
void host_ask_index(program *self);

/* sorting.c. side_sort acts directly or, given commands, records. */
void side_sort(side *self, cvy_commands *commands, ordering order);
void host_sort(program *self);

/* variants.c */
void host_edit_variants(program *self);

/* compare.c. find_label gives a thing, or NOBODY, as of the last index_labels. */
void expect(program *self, bool holds, const char *fault);
void index_labels(program *self);
int find_label(program *self, uint64_t label);
void compare_with_reference(program *self);

/* rollback.c: moves of the host. */
void take_snapshot(program *self);
void restore_snapshot(program *self);
void replay_frame(program *self);
void save_worlds(program *self);
void load_worlds(program *self);
void continue_in_new_worlds(program *self);

/* host.c */
/* Submits the commands, unless they are null, and destroys them. */
void side_submit(side *self, cvy_commands *commands);
void sync_all(program *self);
int choose_thing(program *self);
void change_thing(program *self, action act, bool by_command);
/* Pairs the things of a copied tree with their entities, and gives them labels of their own. */
void relabel_tree(program *self, int copy, cvy_entity entity);
void host_populate(program *self);
void host_play(program *self);

/* program.c */
void allow_spawns(program *self);
void step_all(program *self, uint32_t time);
/* Runs `count` programs from a seed on, at 1, 2 and 8 workers. `seen`, unless null, gets the digests of each.
 * False, after printing the seed, if one fails. */
bool programs_agree(int level_number, uint64_t first_seed, uint64_t count, digests *seen);

#endif
