/* Runs a chain of `each` systems by table. Each tile of rows goes through all the systems that match its
 * table, while the rows are in cache.
 *
 * A chain has a route: its tables in order of signature, each with the systems that visit it and their
 * columns. The route does not depend on row counts, so it changes only when a table becomes active or is
 * retired. When rows have come or gone, one pass over the route gives each visit its place in its system's
 * update. A system with no filter needs no other plan, and if it matches nothing, an update never reads it.
 */
#ifndef COVEY_SCHEDULE_CHAIN_H
#define COVEY_SCHEDULE_CHAIN_H

#include "schedule/call.h"

/* Where some rows lie in a system's update: how many of its rows and pieces come before them. */
typedef struct cvy_position {
    uint32_t rows, pieces;
} cvy_position;

/* One system of a chain, with a copy of all that its batches need, in one cache line. */
typedef struct cvy_member {
    cvy_system_record *system;
    cvy_batch_fn each;
    void *context, *state;
    const cvy_query *queries;
    const cvy_finder_ *finder;
    cvy_position end;        /* of its whole update */
    uint32_t version_offset; /* from the segment's version */
    uint16_t column_count;
    uint8_t grain_shift; /* its pieces lie between multiples of this power of two */
    bool grain_follows_rows : 1;
    bool runs : 1;
    /* It has a filter or an uneven grain, so its pieces are those of its system's plan. */
    bool has_plan : 1;
    /* Its update has more to it than its batches, so the chain decides, opens and closes it like any other.
     */
    bool is_attended : 1;
} cvy_member;

/* One member's pass over one table. */
typedef struct cvy_visit {
    uint32_t member;
    uint32_t first_binding;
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
    uint32_t first_tile;
    uint32_t tile_shift; /* a tile has at most this power of two of rows */
} cvy_stop;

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
    uint64_t rows_revision;  /* the tables' revision when the visits were last given their places */
    bool has_plans;          /* some member has one */
    bool has_small_tiles;
    size_t tiles;
    size_t most_pieces; /* of any one member */
    size_t bytes;       /* of all the columns that the route binds, each counted once */
    /* Some batch has recorded commands. Relaxed: the pool orders every tile before the update's close. */
    atomic_bool has_recorded;
} cvy_chain;

/* chain.c. Makes the chain that a node heads. Null if memory runs out. */
cvy_chain *cvy_chain_make(cvy_schedule *schedule, const cvy_node *head);
void cvy_chain_free(cvy_chain *chain);

/* Decides which members run in the segment's current update, and counts the chain's tiles. Those are whole
 * chunks unless `small_tiles` asks for the smallest that no piece straddles. False if memory runs out. */
bool cvy_chain_plan(cvy_call *call, cvy_chain *chain, const cvy_segment *segment, bool small_tiles);

/* Open and close the members' updates. Closing returns true if any of them recorded commands. */
void cvy_chain_open(cvy_call *call, cvy_chain *chain, const cvy_segment *segment);
bool cvy_chain_close(cvy_call *call, cvy_chain *chain);

/* A chain does not tell each member the version of each update. This tells them all, and comes before
 * anything that reads or sets a system's `since`, enables a system or frees one. */
void cvy_chains_settle_versions(cvy_schedule *schedule);

/* route.c. Brings the route and its visits' places up to date. False if memory runs out. */
bool cvy_route_refresh(cvy_chain *chain, bool small_tiles);
void cvy_route_free(cvy_chain *chain);

/* tiles.c. Runs the tiles [begin, end). */
void cvy_chain_run(cvy_call *call, cvy_chain *chain, size_t begin, size_t end);

#endif
