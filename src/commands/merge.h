/* The merge, which applies the waiting commands at a sync point.
 *
 * Who is alive, with which values, is what applying the commands one by one would give. Ids and row order
 * follow a rule that any number of parts can follow too:
 *
 *   1. All spawns take ids first, in replay order, from the top of the free stack (resolve.c).
 *   2. A complex command, or the destruction of an entity that needs teardown, applies alone (apply.c).
 *   3. In each stretch of plain commands between those, an entity's commands fold into one move (fold.c).
 *   4. Arrivals append in the order of each entity's first command. Then the k-th departure from a table, in
 *      that order, has its hole filled by the k-th of the rows that the table is about to lose. Ids are freed
 *      in that order too (move.c).
 *   5. Commands on local types and on systems come last, so that those of one client cut no stretch in
 *      two. Then the rules of relations apply.
 *
 * Every pass is spread over parts. A part leaves undone, and flags, whatever parts cannot do at once:
 * registering a type, making a table or reporting an error. The driving thread then does those things in
 * replay order. */
#ifndef COVEY_COMMANDS_MERGE_H
#define COVEY_COMMANDS_MERGE_H

#include "commands/queue.h"

#define CVY_NO_OP UINT32_MAX

typedef enum cvy_op_role {
    CVY_OP_SKIPPED, /* its entity is dead, or refuses it */
    CVY_OP_IDLE,    /* it switches a component that is absent at that point */
    CVY_OP_APPLIES,
} cvy_op_role;

/* An op is the merge's notes on one command. An entity's first op in a stretch is its leader. */
typedef struct cvy_op {
    cvy_command *command;
    uint32_t next; /* the entity's next op; after its move, the leader's rank among the departures */
    /* A leader has the entity's table and row, and the table where it ends up. Table zero is nowhere. */
    uint32_t from, row, to;
    bool leads;
    bool spawned; /* the entity is spawned in this stretch */
    bool stalled; /* the entity's destination does not exist yet */
    bool gathers; /* this op was the first to mark the entity, so its part folds the entity's commands */
    uint8_t role;
    bool is_alike; /* as in cvy_merge.alike */
    /* A leader has the length of its series: the consecutive ops that are alike, whose entities come from one
     * table and have no other command. A series is counted and moved at once, so its later ops hold only
     * their command and row. */
    uint16_t series;
} cvy_op;

/* Spawns with consecutive pending handles and consecutive places in `ids`. */
typedef struct cvy_spawn_range {
    cvy_entity first_pending;
    size_t count, first_id;
    uint32_t next; /* in its bucket, counted from one */
} cvy_spawn_range;

/* A part's counts for one table; after the prefix sum, its next positions. */
typedef struct cvy_tally {
    uint32_t arrivals, departures;
    uint32_t next; /* the table that the part met before this one, or zero */
} cvy_tally;

typedef struct cvy_part_total {
    uint32_t tables; /* the last table that it met, which heads the list through its tallies */
    size_t spawned, ended, skipped;
    size_t recycled; /* ids that it puts on the free stack */
    cvy_commit_cursor cursor;
} cvy_part_total;

typedef struct cvy_merge {
    cvy_store *store;
    cvy_result result;
    bool has_complex, targets_pending;
    /* Relaxed: parts set these, and the driving thread reads them after the join. */
    atomic_bool unfinished, meets_teardown;

    size_t begin, count, parts; /* the stretch of commands, and how it is cut */
    size_t tally_stride;
    uint64_t folds_told;    /* counts the entities whose commands cvy_merge_tell_news has followed */
    size_t spawning_pieces; /* a piece counts again after each of its parallel-fors that spawned */

    CVY_VECTOR(cvy_recording *) recordings;
    CVY_VECTOR(cvy_command *) commands; /* in replay order */
    /* For each plain command: whether only its target and its values' bytes differ from the one before. */
    CVY_VECTOR(bool) alike;
    CVY_VECTOR(cvy_op) ops; /* for the current stretch */
    cvy_entity_list ids;
    CVY_VECTOR(cvy_spawn_range) spawn_ranges;
    CVY_VECTOR(uint32_t) buckets;
    CVY_VECTOR(cvy_tally) tallies;         /* the first `count` are zero between stretches */
    CVY_VECTOR(cvy_journal_entry) journal; /* the parts' pages: an entry for each op, if anyone watches */
    cvy_part_total totals[CVY_MAX_PARTS];
} cvy_merge;

/* Lists the queue's commands, gives the spawns their ids, rewrites pending entities and registers
 * types. False if memory ran out. */
bool cvy_merge_resolve(cvy_merge *merge, cvy_queue *queue);

/* Finds where each entity of the stretch ends up. False if memory ran out; nothing has then changed. */
bool cvy_merge_fold(cvy_merge *merge);

/* Moves the entities there, and adds to `skipped`. False if memory ran out; nothing has then changed. */
bool cvy_merge_move(cvy_merge *merge, uint64_t *skipped);

/* Comes just before that move. Tells the subscribers of single types what the folded commands do, and no move
 * will show. */
void cvy_merge_tell_news(cvy_merge *merge);

/* Applies a command alone, as the direct call would. False if memory ran out, and the command must wait. */
bool cvy_merge_apply(cvy_queue *queue, const cvy_command *command);

/* Destroys the values, and frees the reserved ids, of a command that will not be applied. */
void cvy_merge_dispose(cvy_store *store, const cvy_command *command);

void cvy_merge_free(cvy_merge *merge, const cvy_allocator *allocator);

static inline void cvy_merge_note(cvy_merge *merge, cvy_result result)
{
    merge->result = merge->result ? merge->result : result;
}

/* Makes errors on this thread name the system that made a recording, until cvy_running is set back. */
static inline void cvy_merge_blame(const cvy_merge *merge, const cvy_recording *recording, cvy_origin *origin,
                                   cvy_origin *outer)
{
    *origin = (cvy_origin){.context = &merge->store->context,
                           .name = recording->source,
                           .version = merge->store->context.version};
    cvy_running = recording->source && merge->store->context.failures.stepping ? origin : outer;
}

typedef struct cvy_op_range {
    cvy_op *begin, *end;
} cvy_op_range;

static inline cvy_op_range cvy_merge_part(const cvy_merge *merge, size_t part)
{
    cvy_op *ops = merge->ops.items;
    if (merge->parts == 1) {
        return (cvy_op_range){ops, ops + merge->count};
    }
    return (cvy_op_range){ops + cvy_part_begin(merge->count, merge->parts, part),
                          ops + cvy_part_begin(merge->count, merge->parts, part + 1)};
}

CVY_INLINE void cvy_merge_spread(cvy_merge *merge, void (*work)(void *merge, size_t part))
{
    if (merge->parts == 1) {
        work(merge, 0);
    } else {
        cvy_spread(&merge->store->context.executor, NULL, merge->parts, work, merge);
    }
}

enum {
    CVY_OPS_PER_PART = 2048,
    CVY_LONGEST_SERIES = 256
};

#endif
