/* Runs a chain of `each` systems by table. Each tile of rows goes through all the systems that match its
 * table, while the rows are in cache.
 *
 * A chain has a route: its tables in order of signature, each with the systems that visit it and their
 * columns. The route does not depend on row counts, so it changes only when a table becomes active or is
 * retired, and a table that gains or loses rows only adjusts the totals of its own visitors. A system with no
 * filter needs no other plan, and costs nothing if it matches nothing.
 *
 * One thread walks the whole route in order, and counts each system's rows and pieces as it goes. Several
 * threads start anywhere, so the route is first cut into tiles, and each visit is told where it starts. */
#ifndef COVEY_SCHEDULE_CHAIN_H
#define COVEY_SCHEDULE_CHAIN_H

#include "schedule/call.h"

/* Where some rows lie in a system's update: how many of its rows and pieces come before them. */
typedef struct cvy_position {
    uint32_t rows, pieces;
} cvy_position;

/* One system of a chain, with a copy of all that its batches need. */
typedef struct cvy_member {
    cvy_system_record *system;
    const cvy_dispatch *dispatch;
    const char *name;
    const cvy_permit *permit;
    void *context, *state;
    const cvy_query *queries;
    const cvy_finder_ *finder;
    cvy_batch_fn each;
    uint32_t total;          /* the rows of its tables */
    cvy_position next;       /* in a pass over the whole route: how far it has got */
    uint32_t version_offset; /* from the segment's version */
    uint16_t column_count;
    /* A tile of at most this many rows is one batch. It is the grain, or zero unless it runs with no plan. */
    uint16_t batch_rows;
    uint8_t grain_shift; /* its pieces lie between multiples of this power of two */
    bool grain_follows_rows : 1;
    bool runs : 1;
    /* It has a filter or an uneven grain, so its pieces are those of its system's plan. */
    bool has_plan : 1;
    /* Its update has more to it than its batches, so the chain decides, opens and closes it like any other.
     */
    bool is_attended : 1;
    bool holds_events : 1; /* as its node does */
} cvy_member;

/* One member's pass over one table. */
typedef struct cvy_visit {
    uint32_t member;
    uint32_t first_binding;
    /* These hold only while the route is cut. */
    union {
        cvy_position start;
        struct {
            uint32_t first_piece, end_piece; /* of a member that has a plan */
        };
    };
} cvy_visit;

/* One table of a route. Its visits are in schedule order, and their bindings are consecutive. */
typedef struct cvy_stop {
    cvy_extent extent; /* it may have no rows */
    uint32_t first_visit, visit_count;
    uint32_t first_binding, binding_count;
    size_t row_bytes;               /* of the columns that it binds, each counted once */
    uint32_t first_tile, tile_rows; /* while the route is cut */
} cvy_stop;

/* How a chain asks for memory ahead of its use. Each way includes the starts. */
typedef enum cvy_fetch {
    CVY_FETCH_TILE_TO_L1,    /* before each visit, an equal share of every column of the table's next tile */
    CVY_FETCH_TILE_TO_L2,    /* the same, but no nearer than the second-level cache */
    CVY_FETCH_STARTS,        /* the first lines of a later table's columns */
    CVY_FETCH_CACHED_STARTS, /* a few of those lines, which set the processor's own prefetching going */
    CVY_FETCH_NOTHING
} cvy_fetch;

typedef struct cvy_chain {
    cvy_schedule *schedule;
    CVY_VECTOR(cvy_member) members; /* in schedule order */
    CVY_VECTOR(cvy_member *) attended;
    uint64_t enablings; /* the schedule's, when the members' `runs` were last set */
    size_t running;     /* how many of the members that are not attended run */
    uint64_t version;   /* the segment's, in the chain's latest update */
    /* Set from the start of an update until cvy_chains_settle_versions, while the schedule lists the chain.
     */
    bool is_unsettled;
    struct cvy_chain *next_unsettled;

    CVY_VECTOR(cvy_stop) stops;
    CVY_VECTOR(cvy_visit) visits;
    CVY_VECTOR(cvy_binding) bindings;
    uint64_t route_revision; /* the tables' active_revision when the route was last extended */
    uint64_t rows_revision;  /* the tables' revision when the stops last followed them */
    uint64_t bytes;          /* of all the rows of the columns that the stops bind */
    size_t rows;             /* of all the stops */
    bool has_plans;          /* some member has one */
    bool is_cut;             /* in this update; otherwise its one piece is the whole route */
    bool cut_holds;          /* no stop's rows have changed since the route was last cut */
    size_t tiles;            /* of that cut */
    size_t most_pieces;      /* of any one member, in that cut */
    size_t pieces;           /* in this update */

    /* See choose_fetch. */
    cvy_fetch fetch, best_fetch;
    bool is_trial;
    uint8_t large_updates;
    double best_cost;            /* in nanoseconds a byte */
    _Atomic uint64_t trial_time; /* relaxed, like the next member */
    /* Some batch has recorded commands. Relaxed: the pool orders every tile before the update's close. */
    atomic_bool has_recorded;
} cvy_chain;

/* Comes after a change to the member's `runs` or `grain_shift`. */
static inline void cvy_member_size_batches(cvy_member *member)
{
    member->batch_rows = (uint16_t)(member->runs && !member->has_plan ? 1U << member->grain_shift : 0);
}

/* Begins a pass over the whole route. */
static inline void cvy_chain_rewind(cvy_chain *chain)
{
    for (size_t i = 0; i < chain->members.count; i++) {
        chain->members.items[i].next = (cvy_position){0};
    }
}

/* Takes a member that has a plan past its pieces in a table's first `rows` rows. Returns its next piece. */
static inline uint32_t cvy_member_pass_pieces(cvy_member *member, const cvy_table *table, size_t rows)
{
    const cvy_plan *plan = &member->system->plan;
    uint32_t at = member->next.pieces;
    while (member->runs && at < plan->pieces.count && plan->pieces.items[at].row < rows &&
           plan->extents.items[plan->pieces.items[at].extent].table == table) {
        at++;
    }
    return member->next.pieces = at;
}

/* chain.c. Makes the chain that a node heads. Null if memory runs out. */
cvy_chain *cvy_chain_make(cvy_schedule *schedule, const cvy_node *head);
void cvy_chain_free(cvy_chain *chain);

/* Decides which members run in the segment's current update, and counts the chain's pieces. With `cut`, those
 * are the smallest tiles that no member's piece straddles. False if memory runs out. */
bool cvy_chain_plan(cvy_call *call, cvy_chain *chain, const cvy_segment *segment, bool cut);

/* Open and close the members' updates. Closing returns true if any of them recorded commands. */
void cvy_chain_open(cvy_call *call, cvy_chain *chain, const cvy_segment *segment);
bool cvy_chain_close(cvy_call *call, cvy_chain *chain);

/* A chain does not tell each member the version of each update. This tells them all, and comes before
 * anything that reads or sets a system's `since`, enables a system or frees one. */
void cvy_chains_settle_versions(cvy_schedule *schedule);

/* route.c. Refreshing brings the route up to date with the tables, and is false if memory runs out. */
bool cvy_route_refresh(cvy_chain *chain);
void cvy_route_cut(cvy_chain *chain);
void cvy_route_free(cvy_chain *chain);

/* tiles.c. Runs the chain's pieces [begin, end). */
void cvy_chain_run(cvy_call *call, cvy_chain *chain, size_t begin, size_t end);

#endif
