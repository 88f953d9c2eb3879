/* A serial ECS that is small enough to be obviously right: an array of entities, changed one at a time. It
 * has no tables, ids or row order. Copying the struct is a snapshot. */
#ifndef COVEY_TESTS_MODEL_REFERENCE_H
#define COVEY_TESTS_MODEL_REFERENCE_H

#include <covey/covey.h>

enum {
    MOST_ENTITIES = 8192,
    MOST_ITEMS = 6,
    MOST_WATCHERS = 10,
    HOST_READERS = 3,
    READERS = MOST_WATCHERS + HOST_READERS, /* of reactions: the systems, and then the host */
    MOST_RECORDS = 24,                      /* in one buffer */
    PREFAB_VALUE = 7,
    PLAIN_DEFAULT = 21,
    NOBODY = 0
};

/* One of each kind of component. Golden values depend on the numbers of those up to DISABLED. */
typedef enum kind {
    PLAIN,
    OTHER,
    ALIGNED,
    SWITCHED,
    OWNING, /* this and the next have hooks */
    OTHER_OWNING,
    CLEANUP,
    ITEMS,
    TAG,
    DISABLED,
    SPARSE,
    SPARSE_OWNING,
    SPARSE_TAG,
    SPARSE_SUM, /* this and the next can be accumulated */
    SUM,
    BID,     /* its value is its key */
    RELATED, /* this and the next four hold records */
    SPARSE_RELATED,
    PAIRS, /* this and the next are buffers */
    SPARSE_PAIRS,
    LOCAL, /* this and the rest are local; its record names nobody */
    LOCAL_OWNING,
    LOCAL_TAG,
    KINDS
} kind;

enum {
    RECORD_KINDS = LOCAL + 1 - RELATED,
    RELATION_KINDS = LOCAL - RELATED
};

static inline bool has_data(kind what)
{
    return what != TAG && what != DISABLED && what != SPARSE_TAG && what != LOCAL_TAG;
}

static inline bool has_hooks(kind what)
{
    return what == OWNING || what == OTHER_OWNING || what == SPARSE_OWNING || what == LOCAL_OWNING;
}

static inline bool is_local(kind what)
{
    return what >= LOCAL && what < KINDS;
}

static inline bool is_sparse(kind what)
{
    return what >= SPARSE && what < KINDS && what != SUM && what != BID && what != RELATED && what != PAIRS;
}

static inline bool has_records(kind what)
{
    return what >= RELATED && what <= LOCAL;
}

static inline bool holds_pairs(kind what)
{
    return what == PAIRS || what == SPARSE_PAIRS;
}

static inline bool is_buffer(kind what)
{
    return what == ITEMS || holds_pairs(what);
}

/* The fields of a record. A buffer's item has only the first two, and LOCAL only the first. */
typedef enum field {
    TEAM,
    OWNER,
    PEERS, /* an array of two */
    FIELDS
} field;

static inline field last_field(kind what)
{
    return what == LOCAL ? TEAM : holds_pairs(what) ? OWNER : PEERS;
}

/* What can be overridden and pinned apart from the rest of a component. */
typedef enum aspect {
    VALUE_ASPECT, /* this and the next three are the fields of a record */
    TEAM_ASPECT,
    OWNER_ASPECT,
    PEERS_ASPECT,
    SWITCH_ASPECT,
    WHOLE_ASPECT,
    ASPECTS
} aspect;

static inline bool has_aspect(kind what, aspect which)
{
    return which == SWITCH_ASPECT ? what == SWITCHED
                                  : (which == WHOLE_ASPECT) != (what == RELATED || what == SPARSE_RELATED);
}

/* What indexes and relations see of a component, or of one item of a buffer. */
typedef struct record {
    int16_t team;
    uint16_t targets[3]; /* the owner, and then the peers */
} record;

/* One of four teams, so that many share each, and one of them is negative. */
static inline int16_t team_of(uint32_t value)
{
    return (int16_t)((int)(value / 8 % 4) - 1);
}

/* The bits of the value say which targets are the object. The others are NOBODY. */
static inline record record_of(kind what, uint32_t value, int object)
{
    record made = {.team = team_of(value)};
    for (int i = 0; i < (what == LOCAL ? 0 : holds_pairs(what) ? 1 : 3); i++) {
        made.targets[i] = (uint16_t)(value >> 2 * i & 3 ? object : NOBODY);
    }
    return made;
}

/* A cvy_bid, but for its key. */
typedef struct bid {
    uint16_t role, priority, rank, rivals, partner;
} bid;

/* There are few keys and priorities, so that many bids share each. */
static inline uint32_t bid_key_of(uint32_t value)
{
    return value % 5;
}

static inline bid bid_of(uint32_t value)
{
    return (bid){.role = (uint16_t)(value / 5 % 3), .priority = (uint16_t)(value / 15 % 3)};
}

/* An entity field, and its cvy_rule or zero. */
typedef struct relation {
    kind kind;
    field field;
    uint32_t rule;
} relation;

enum {
    RELATIONS = 6
};

/* How a thing stood at the last run of a system with a change filter. */
typedef struct sighting {
    uint16_t parent;
    bool matched; /* whatever its switch */
    bool had_read, parent_had_read;
} sighting;

typedef struct thing {
    bool alive, lingers, off;
    bool has[KINDS];
    uint32_t value[KINDS]; /* of a buffer: the number of its items */
    bool has_token[KINDS]; /* a value with hooks was set, and not only added */
    uint32_t items[MOST_ITEMS];
    record records[RECORD_KINDS][MOST_RECORDS];
    bid bid;
    uint64_t written[KINDS]; /* the model's clock at the last write */
    int target, parent;
    bool is_linked;      /* it has cvy_lineage */
    int base, root;      /* the fields of that, but a destroyed base is not cleared */
    uint8_t pins[KINDS]; /* a bit for each aspect */
    uint64_t attached;   /* the clock when it got its parent: siblings are in this order */
    uint64_t label;      /* also in the real entity, so that the two can be paired */
    int born;            /* the frame */
    cvy_entity id;       /* once it has been paired */
    sighting seen[MOST_WATCHERS];
    uint16_t known_to; /* a bit for each reader that was told of the thing, and has not lost it since */
    /* A bit for each snapshot, set if the following has held without a break since that last equalled the
     * world. The thing has lived. To each reader, it has shown the kind; or if that is local, which a restore
     * leaves alone, it has not been hidden. */
    uint8_t always_lived, always_shown[READERS];
} thing;

typedef struct loss {
    cvy_entity id; /* zero if the thing had not been paired */
    uint32_t last_value;
} loss;

/* A reader of reactions. It has yet to hear of its losses, and of the things that it does not know. */
typedef struct reader {
    kind watches;   /* KINDS for none */
    bool is_local;  /* a local system, or the host */
    bool has_begun; /* the host's begin at their first call, and know nothing of earlier changes */
    size_t loss_count;
    loss losses[MOST_ENTITIES];
} reader;

/* A kind may also be a resource, which has nothing to do with the components of that kind. */
typedef struct resource {
    bool exists;
    uint32_t value; /* zero unless it exists */
} resource;

/* Whether a system runs. A command has the last word until the host next has. */
typedef struct system_switch {
    bool host_disabled, is_commanded, command_disabled;
} system_switch;

static inline bool is_disabled(system_switch state)
{
    return state.is_commanded ? state.command_disabled : state.host_disabled;
}

typedef struct reference {
    uint64_t clock;
    resource resources[KINDS];
    bool prefab_has_sparse;
    uint32_t plain_default; /* zero if PLAIN has no defaults */
    system_switch switches[MOST_WATCHERS];
    relation relations[RELATIONS]; /* in the order in which their rules apply */
    int count;                     /* things ever made; the first is NOBODY */
    /* These two are last, so that only their used parts need be copied. */
    thing things[MOST_ENTITIES];
    reader readers[READERS];
} reference;

typedef enum verb {
    SET,
    ADD,
    REMOVE,
    APPEND,
    ENABLE,
    DISABLE,
    DESTROY,
    ATTACH,
    AIM,
    SPAWN,
    CLONE, /* a SPAWN from the prefab, which gives OTHER, and maybe SPARSE, the value PREFAB_VALUE */
    SET_RESOURCE,
    REMOVE_RESOURCE,
    SET_FIELD,     /* of a record that is no item: see field_set_by */
    SWITCH_SYSTEM, /* see system_switched_by */
    VERBS
} verb;

typedef struct action {
    verb verb;
    kind kind;
    uint32_t value;
    int subject, object; /* the object is the new parent or target, and what a new record names */
    bool joins_previous; /* the two are one command, on a list of things or a whole query */
    bool is_child;       /* a SPAWN or CLONE of one thing, whose object is its parent too */
} action;

static inline bool gives_birth(action act)
{
    return act.verb == SPAWN || act.verb == CLONE;
}

/* True if a SPAWN gives CVY_DEFAULT in place of its value, where the kind has defaults. */
static inline bool spawns_default(action act)
{
    return act.verb == SPAWN && act.kind == PLAIN && act.value % 4 == 0;
}

/* FIELDS stands for the component's value. */
static inline field field_set_by(action act)
{
    field chosen = (field)(act.value % (FIELDS + 1));
    return chosen <= last_field(act.kind) ? chosen : FIELDS;
}

static inline int system_switched_by(action act)
{
    return (int)(act.value % MOST_WATCHERS);
}

static inline bool switches_system_on(action act)
{
    return act.value / MOST_WATCHERS % 4;
}

/* How many items a SET gives a buffer. */
static inline uint32_t items_set_by(action act)
{
    return act.value % (act.kind == ITEMS ? MOST_ITEMS : 5);
}

static inline uint32_t record_count(const thing *it, kind what)
{
    return holds_pairs(what) ? it->value[what] : it->has[what];
}

/* Whether the thing has the kind, to a query or a reader that does not name DISABLED. */
static inline bool shows(const thing *it, kind what)
{
    return it->alive && it->has[what] && !it->has[DISABLED];
}

/* reference.c */

/* A thing that a SPAWN can bring to life. */
int reference_conceive(reference *model, uint64_t label, int frame);

/* Whether the action names a thing that is dead, or asks of a lingering one what it cannot do. */
bool reference_refuses(const reference *model, action action);

/* What the direct call would return. */
cvy_result reference_apply(reference *model, action action);

/* Applies a command. Only a SWITCH_SYSTEM differs from the direct call. */
void reference_obey(reference *model, action action);

/* Copies a tree, parents first and children in order, and returns the copy of its root. Until it is paired,
 * each copy has the number of its original in `id`. */
int reference_instantiate(reference *model, int root, int frame);

/* The same for a pushed child, whose copy joins the heir's tree. */
int reference_graft(reference *model, int original, int heir, int frame);

/* Whether the query that asks only for `over` matches the thing. Of a kind with records, it asks for team
 * zero. */
bool reference_selects(const thing *it, kind over);

/* Takes what `over` selects, with its descendants, to another world and back. The originals end if they are
 * `moved_out`; cleanup components stay behind if either trip is a copy. `arrivals` gets, for each thing, the
 * one that came back for it, or NOBODY. */
void reference_round_trip(reference *model, kind over, bool moved_out, bool moved_back, int frame,
                          int arrivals[MOST_ENTITIES]);

/* How many ancestors the thing has. */
int reference_depth(const reference *model, int subject);

/* The child after `previous`, or the first; NOBODY at the end. */
int reference_child(const reference *model, int parent, int previous);

/* reference_relations.c */

/* Whether a record of the kind has the value, a team or a thing, in the field. */
bool reference_holds(const thing *it, kind what, field which, int value);

/* Lists the things that the field names, once for each time, and returns how many. */
size_t reference_targets(const thing *it, kind what, field which, int targets[MOST_RECORDS]);

/* Gives the steps from `start` to each thing, or zero if a walk does not meet it. Returns how many it meets.
 */
size_t reference_walk(const reference *model, kind what, field which, int start, enum cvy_direction direction,
                      int steps[MOST_ENTITIES]);

/* Applies the rules of all relations until none is left to apply. */
void reference_apply_rules(reference *model);

/* reference_variants.c */

/* NOBODY if the thing has no base, or that was destroyed. */
int reference_base(const reference *model, int subject);

bool reference_lies_under(const reference *model, int subject, int root);

/* Whether two things have the same base and the same root. */
bool reference_has_twins(const reference *model);

/* What a thing that the heir's base names stands for in the heir. */
int reference_counterpart(const reference *model, int heir, int original);

/* Lists a thing and all that derive from it, breadth first and by id, and returns how many. */
size_t reference_descent(const reference *model, int start, int listed[MOST_ENTITIES]);

/* Makes an edit of the action's kind, which the world does not refuse. */
void reference_edit(reference *model, enum cvy_edit edit, action act, aspect which);

/* A bit for each aspect of the kind that the thing overrides. */
unsigned reference_overrides(const reference *model, int subject, kind what);

/* reference_contention.c */

/* Adds each thing's entry in `sums` to its value, if it has the kind. */
void reference_add_sums(reference *model, kind what, const uint32_t sums[MOST_ENTITIES]);

/* Ranks every bid. `bidders` lists the things that show one, in the order of a query. */
void reference_rank(reference *model, const int *bidders, size_t count);

/* reference_reactions.c */

/* Call this just before the thing stops showing the kind; or with KINDS, any kind. */
void reference_lose(reference *model, int subject, kind what);

/* Whether the reader's next list of added entities has the thing. */
bool reference_is_news(const reference *model, int reader_number, const thing *it);

/* The reader has had its lists. */
void reference_catch_up(reference *model, int reader_number);

/* Copies the model for a snapshot, which is named by one bit, or with no bit for a save. */
void reference_keep(reference *model, reference *kept, unsigned snapshot_bit);

/* Goes back to such a copy, but for local components and local readers. */
void reference_rewind(reference *model, const reference *kept, unsigned snapshot_bit);

#endif
