/* A system: what it declared, and the state of its current update. An update is one run of a system. */
#ifndef COVEY_SCHEDULE_SYSTEM_H
#define COVEY_SCHEDULE_SYSTEM_H

#include "commands/emitter.h"
#include "commands/queue.h"
#include "query/plan.h"
#include "schedule/item.h"

/* One thing that a system reads or writes. Conflicts between touches order the systems. */
typedef struct cvy_touch {
    const cvy_component *component;
    const cvy_query_record *query; /* the entities that it touches; null for any entity */
    cvy_space space;
    bool writes;
    bool own_rows; /* each batch touches only its own rows */
    bool filters;  /* the touched value decides which rows the system gets */
} cvy_touch;

/* What a system's terms allow it to do with one type, apart from using its batches' columns. */
typedef struct cvy_grant {
    uint64_t key;
    uint32_t size;
    uint32_t allows;  /* a CVY_ALLOWS bit for each kind of term */
    uint32_t appends; /* the bits of `allows` whose terms have CVY_APPEND */
    cvy_component *component;
    cvy_shared shared;
    const cvy_column_list *column_list; /* set if the system looks the type up, or reads it from parents */
    cvy_query_record *scope;            /* the query to which its lookups of the type are confined, or null */
    uint64_t cursor, update_end; /* a receiver's current update gets the events in [cursor, update_end) */
    cvy_events *received;        /* the log that those are in: for a local system, the echo */
    struct cvy_reader *reader;   /* of reactions */
    struct cvy_sums *sums;
    struct cvy_ranking *ranking;
} cvy_grant;

#define CVY_ALLOWS(access) (1U << CVY_ACCESS_##access)

typedef CVY_VECTOR(cvy_grant) cvy_grant_list;

/* What a system's terms and queries imply (declare.c). Every update reads the members before `grants`. */
typedef struct cvy_declarations {
    /* These two are adjacent, so that one comparison tests both. */
    bool has_followers; /* it uses an index, or reads reactions: see followers.c */
    bool is_watched;    /* its current update may write a watched value: see inspect/watcher.h */
    bool parents_first, has_channels, looks_up; /* some term has that trait */
    cvy_query_record *query; /* of an `each` system: `own_query`, or the query that an entity job names */
    /* Why the batches must run in order on one worker, or null. `serial_component` completes the phrase. */
    const char *serial_reason;
    CVY_VECTOR(cvy_query_record *) needs;
    CVY_VECTOR(cvy_query) query_handles; /* one for each of the system's permit.queries */
    cvy_grant_list grants;
    cvy_store *store;
    CVY_VECTOR(struct cvy_field_index *) indexes; /* for its CVY_INDEX terms and its value filters */
    CVY_VECTOR(cvy_emitter) emitters;
    CVY_VECTOR(cvy_touch) touches;
    const cvy_component *serial_component;
    cvy_query_record own_query;
    uint64_t terms_fingerprint;
    bool scatter;
} cvy_declarations;

/* The state of a system's current update. */
typedef struct cvy_update {
    bool runs;         /* false if the update is skipped */
    bool holds_events; /* closing it does not publish its events: see cvy_node.publishes */
    uint64_t version;
    const cvy_moment *moment;
    cvy_recordings output; /* the commands that it has recorded, in replay order */
} cvy_update;

/* A callback and the pieces to call it for: those of an `each` system, or of a parallel-for. */
typedef struct cvy_dispatch {
    struct cvy_system_record *system;
    cvy_batch_fn each;
    void *context;
    const cvy_query_record *query; /* null for a range of indexes, as is `plan` */
    const cvy_plan *plan;
    const cvy_origin *caller; /* the callback that started this parallel-for, or null */
    cvy_inbox inbox;
    size_t count, grain; /* of a range of indexes */
} cvy_dispatch;

enum {
    CVY_COSTED_CALLS = 4
};

/* The column list of a scoped lookup: see scope.h. */
typedef struct cvy_scoped_list {
    cvy_column_list columns;
    uint64_t revision; /* of the tables, when it was last filled */
} cvy_scoped_list;

/* What every update reads lies together, from `item.schedule` up to `declared.grants`, and is prefetched. */
typedef struct cvy_system_record {
    cvy_item item;
    bool pinned;
    bool is_direct; /* its callback uses the world as the host does */
    bool stops_step;
    bool started; /* its last update ran; kept only if it has a start or stop hook */
    cvy_update update;
    cvy_permit permit;
    void *state;
    size_t grain;
    cvy_dispatch dispatch; /* holds the callback and its context, for every kind of system */
    cvy_plan plan;
    cvy_declarations declared;

    cvy_lookup_finder *finder; /* serves its lookups; null until it declares one */
    cvy_ancestry *ancestry;    /* made by the first CVY_PARENT term; a job's record keeps it for later jobs */
    CVY_VECTOR(cvy_plan) query_plans; /* one for each of permit.queries */
    /* Picoseconds a row in its first few parallel-fors, or zero. Relaxed: a hint that publishes nothing. */
    _Atomic uint64_t row_costs[CVY_COSTED_CALLS];
    CVY_VECTOR(uint64_t) term_hooks;          /* a fingerprint for each term whose descriptor has hooks */
    CVY_VECTOR(cvy_scoped_list) scoped_lists; /* by grant; empty until it declares a scoped lookup */
    size_t state_size;
    cvy_mutex list_lock; /* see watch_own_list; an entity job has none */
    cvy_hook_fn destroy, start, stop;
} cvy_system_record;

static inline cvy_system_record *cvy_as_system(const cvy_item *item)
{
    CVY_ASSERT(!cvy_is_group(item));
    return CVY_CONTAINER(item, cvy_system_record, item);
}

/* Null unless the system runs parents first. */
static inline cvy_ancestry *cvy_system_ancestry(const cvy_system_record *system)
{
    return system->declared.parents_first ? system->ancestry : NULL;
}

static inline const cvy_finder_ *cvy_system_finder(const cvy_system_record *system)
{
    return system->declared.looks_up ? &system->finder->finder : &cvy_empty_finder.finder;
}

/* True if it has a start or a stop hook. */
static inline bool cvy_system_has_hooks(const cvy_system_record *system)
{
    return system->start || system->stop;
}

/* True if the system is active and each query that it needs has rows. That cannot change within a segment. */
static inline bool cvy_system_wants_to_run(const cvy_system_record *system)
{
    for (size_t i = 0; system->item.active && i < system->declared.needs.count; i++) {
        if (!cvy_query_has_match(system->declared.store, system->declared.needs.items[i])) {
            return false;
        }
    }
    return system->item.active;
}

static inline bool cvy_item_is_local(const cvy_item *item)
{
    return cvy_is_group(item) ? cvy_as_group(item)->is_local : cvy_as_system(item)->permit.is_local;
}

/* The queries through which a system touches rows, besides its own: its `queries`, and then the scope of each
 * grant, which may be null. */
static inline size_t cvy_named_query_count(const cvy_system_record *system)
{
    return system->permit.queries.count + system->declared.grants.count;
}

static inline const cvy_query_record *cvy_named_query(const cvy_system_record *system, size_t index)
{
    const size_t permitted = system->permit.queries.count;
    return index < permitted ? system->permit.queries.items[index]
                             : system->declared.grants.items[index - permitted].scope;
}

/* A group has no grants. */
static inline cvy_grant_list cvy_grants_of(const cvy_item *item)
{
    return cvy_is_group(item) ? (cvy_grant_list){0} : cvy_as_system(item)->declared.grants;
}

/* The members that the descriptors of systems and of entity jobs have in common. */
typedef struct cvy_declare_desc {
    const cvy_terms *terms;
    cvy_query query;
    const cvy_queries *queries, *needs;
    bool scatter, is_job, is_local;
} cvy_declare_desc;

/* Fills in `declared` for a system that has its item and `pinned`. Reports failure, after which the system
 * must still be undeclared. */
cvy_result cvy_system_declare(cvy_system_record *system, const cvy_declare_desc *desc);

/* followers.c. Parts of declaring: for a term that reacts or names a field, and for the value filters of a
 * query whose batches `plan` lists. */
cvy_result cvy_declare_follower(cvy_system_record *system, cvy_grant *grant, const cvy_term *term,
                                bool is_job);
cvy_result cvy_declare_value_filters(cvy_system_record *system, const cvy_query_record *query,
                                     cvy_plan *plan);

/* settling.c. The part of declaring for a term that accumulates or ranks; and freeing its working memory. */
cvy_result cvy_declare_settling(cvy_system_record *system, cvy_grant *grant, const cvy_term *term);
void cvy_grant_trim(const cvy_grant *grant);

/* locality.c. The last part of declaring: reports any use of a type that its locality forbids the system. */
cvy_result cvy_system_check_locality(const cvy_system_record *system);

/* Gives up the system's holds on queries and event logs, and keeps its memory for another declaration. */
void cvy_system_undeclare(cvy_system_record *system);

/* Undeclares the system, and frees that memory too. */
void cvy_system_release_declaration(cvy_system_record *system);

/* Undeclares the system and frees what it owns, apart from its item. Runs no hook. */
void cvy_system_release(cvy_system_record *system);

static inline cvy_grant *cvy_system_grant(const cvy_system_record *system, uint64_t key)
{
    for (size_t i = 0; i < system->declared.grants.count; i++) {
        if (system->declared.grants.items[i].key == key) {
            return &system->declared.grants.items[i];
        }
    }
    return NULL;
}

#endif
