/* What callbacks record, and how it is put in replay order.
 *
 * A recording is consecutive records from one piece, in one slab: commands, or the items for one emitter. A
 * thread links the recordings of the consecutive pieces that it has claimed, and drops them as one delivery
 * in the inbox of their system or parallel-for. When all pieces are done, sorting the deliveries gives the
 * order in which one worker would have recorded. Where recordings and deliveries end depends on which thread
 * ran what, so nothing observable may depend on it. */
#ifndef COVEY_COMMANDS_RECORDINGS_H
#define COVEY_COMMANDS_RECORDINGS_H

#include "commands/slabs.h"

#include <covey/type.h>

#include <stdatomic.h>

typedef struct cvy_recording {
    _Alignas(8) struct cvy_recording *next; /* aligned for the records, which follow this header */
    char *begin, *end;
    const struct cvy_emitter *emitter; /* null for commands */
    size_t count;                      /* of its records */
    const char *labels;                /* a word for each record, where its emitter has them */

    const char *source;                /* the recording system's name, or null */
    const struct cvy_commands *buffer; /* the host's buffer that submitted it, or null; never followed */
    cvy_entity first_pending;          /* its spawns have consecutive pending handles */
    size_t spawns;
    bool has_complex, targets_pending;
    bool comes_last;                /* it has one command, on a local type or a system: see merge.h */
    size_t first_command, first_id; /* where the merge lists its commands and its spawns' ids */

    /* These hold in the first recording of a delivery. */
    struct cvy_recording *next_delivery, *last;
    uint64_t piece;
} cvy_recording;

typedef struct cvy_recordings {
    cvy_recording *first, *last;
} cvy_recordings;

/* Holds the last delivery. Relaxed: the pool orders every piece before the finish that empties the inbox. */
typedef _Atomic(cvy_recording *) cvy_inbox;

/* A writer fills one recording: its records upwards from `cursor`, and their labels downwards from `limit`. A
 * zeroed writer is closed. */
typedef struct cvy_writer {
    char *cursor, *limit;
    cvy_recording *recording;
    cvy_slab *slab;
} cvy_writer;

static inline bool cvy_writer_has_room(const cvy_writer *writer, size_t size)
{
    return (uintptr_t)writer->limit - (uintptr_t)writer->cursor >= size;
}

/* Opens a closed writer on a new recording, which has room for `size` bytes and comes last in `recordings`.
 * False on failure. */
bool cvy_writer_open(cvy_writer *writer, cvy_arena *arena, cvy_slabs *slabs, cvy_recordings *recordings,
                     size_t size);

void cvy_writer_close(cvy_writer *writer, cvy_arena *arena);

/* Moves all of `tail` to the end of `recordings`. */
static inline void cvy_recordings_append(cvy_recordings *recordings, cvy_recordings *tail)
{
    if (tail->first) {
        *(recordings->first ? &recordings->last->next : &recordings->first) = tail->first;
        recordings->last = tail->last;
        *tail = (cvy_recordings){0};
    }
}

/* Any thread. Delivers one or more recordings, made by consecutive pieces from `piece` on. */
void cvy_inbox_drop(cvy_inbox *inbox, cvy_recordings *recordings, uint64_t piece);

/* Moves all that was delivered, in order of piece, to the end of `recordings`. */
void cvy_inbox_empty(cvy_inbox *inbox, cvy_recordings *recordings);

#endif
