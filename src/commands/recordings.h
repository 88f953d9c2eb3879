/* What callbacks record, and how it is put in replay order.
 *
 * A run is consecutive records from one piece: commands, or what goes to one emitter. A thread chains the
 * runs of the consecutive pieces that it has claimed, and drops the chain, as a bundle, in the inbox of their
 * system or parallel-for. When all pieces are done, sorting the bundles gives the order of one worker. Where
 * runs and bundles end depends on who ran what, so nothing observable may depend on it. */
#ifndef COVEY_COMMANDS_RECORDINGS_H
#define COVEY_COMMANDS_RECORDINGS_H

#include "commands/blocks.h"

#include <covey/type.h>

#include <stdatomic.h>

typedef struct cvy_recording {
    struct cvy_recording *next;
    char *begin, *end;
    const struct cvy_emitter *emitter; /* null for commands */
    size_t count;                      /* records */
    const char *labels;                /* a word for each record, where its emitter has them */

    const char *source;       /* the recording system's name, or null */
    cvy_entity first_pending; /* its spawns have consecutive pending handles */
    size_t spawns;
    bool has_complex, targets_pending;
    size_t first_op, first_id; /* for the merge */

    /* In the first run of a bundle. */
    struct cvy_recording *next_bundle, *last;
    size_t piece;
} cvy_recording;

typedef struct cvy_recordings {
    cvy_recording *first, *last;
} cvy_recordings;

/* Relaxed: the pool orders every piece before the finish that empties it. */
typedef _Atomic(cvy_recording *) cvy_inbox;

/* Fills one run: its records upwards from `cursor`, and their labels downwards from `limit`. Zeroed, it is
 * closed. */
typedef struct cvy_writer {
    char *cursor, *limit;
    cvy_recording *run;
    cvy_block *block;
} cvy_writer;

static inline bool cvy_writer_has_room(const cvy_writer *writer, size_t size)
{
    return (uintptr_t)writer->limit - (uintptr_t)writer->cursor >= size;
}

/* Starts a run with room for `size` bytes at the end of the chain. The writer is closed. False on failure. */
bool cvy_writer_open(cvy_writer *writer, cvy_lane *lane, cvy_blocks *blocks, cvy_recordings *chain,
                     size_t size);

void cvy_writer_close(cvy_writer *writer, cvy_lane *lane);

/* Moves all of `tail` to the end of `chain`. */
static inline void cvy_recordings_append(cvy_recordings *chain, cvy_recordings *tail)
{
    if (tail->first) {
        *(chain->first ? &chain->last->next : &chain->first) = tail->first;
        chain->last = tail->last;
        *tail = (cvy_recordings){0};
    }
}

/* Any thread. Takes a chain that is not empty, recorded by consecutive pieces from `piece` on. */
void cvy_inbox_drop(cvy_inbox *inbox, cvy_recordings *chain, size_t piece);

/* Moves all that was dropped, in order of piece, to the end of `chain`. */
void cvy_inbox_empty(cvy_inbox *inbox, cvy_recordings *chain);

#endif
