/* What a sender remembers of the entities that it has sent, and how it finds what has changed since.
 *
 * For each wire field that it sent, a baseline keeps the word of digest.h. It compares again only what may
 * have changed. The journal names the entities that were spawned, moved, destroyed or given a parent, and
 * stamps name the chunks and sparse values that were written. */
#ifndef COVEY_PARCELS_BASELINE_H
#define COVEY_PARCELS_BASELINE_H

#include "parcels/wire.h"
#include "query/filter.h"

/* What a baseline knows of one entity index. */
typedef struct cvy_sent {
    cvy_entity entity; /* null unless it is in the baseline */
    uint64_t id, parent;
    uint64_t examined, listed; /* the last rounds in which it was compared, and was put in the parcel */
    bool is_reparented;
    bool is_target; /* some value that was sent has referred to it */
    bool is_away;   /* it has become a stand-in, which may since have been swept */
} cvy_sent;

typedef struct cvy_sparse_watch {
    cvy_subscriber subscriber;
    struct cvy_baseline *baseline;
} cvy_sparse_watch;

typedef struct cvy_baseline {
    cvy_codec *codec;
    uint64_t name; /* as parcels have it; zero while there is none */
    uint64_t digest, layouts;
    uint64_t round;
    uint64_t since;                 /* writes up to this version are in it */
    cvy_pages sent;                 /* by entity index */
    CVY_VECTOR(cvy_pages) words;    /* for each wire type, by entity index: its summand, and its words */
    CVY_VECTOR(size_t) word_counts; /* likewise */
    cvy_subscriber subscriber;      /* subscribed while there is a baseline */
    CVY_VECTOR(cvy_sparse_watch) watches; /* likewise */
    cvy_entity_list suspects;
    bool doubts_all;     /* anything may have changed */
    bool doubts_targets; /* a target has died, so its id has become null in values that nobody wrote */

    /* What the last update found, and its working memory. */
    cvy_entity_list arrivals, changed, gone, away, left, destroyed, seeds;
    CVY_VECTOR(uint64_t) masks;
    CVY_VECTOR(size_t) doubted; /* numbers of wire types */
} cvy_baseline;

static inline const cvy_allocator *cvy_baseline_allocator(const cvy_baseline *self)
{
    return &self->codec->store->context.allocator;
}

static inline cvy_sent *cvy_baseline_sent(const cvy_baseline *self, cvy_entity entity)
{
    return cvy_pages_find(&self->sent, (uint32_t)entity, sizeof(cvy_sent));
}

/* Brings the baseline up to date with the query's matches, and says what a parcel of changes has. The codec's
 * call has begun. After a failure, the caller forgets the baseline. */
bool cvy_baseline_update(cvy_baseline *self, cvy_query_record *query, cvy_parcel_contents *contents);

/* Frees all, so that the next update starts from nothing. */
void cvy_baseline_forget(cvy_baseline *self);

/* suspects.c. Starts to follow the journal anew. `watches` has room for all the types and terms.
 * Unsubscribing is allowed without that. */
void cvy_baseline_subscribe(cvy_baseline *self, const cvy_query_record *query);
void cvy_baseline_unsubscribe(cvy_baseline *self);

/* Adds to `suspects` the holders of the sparse values that systems have written. */
void cvy_baseline_suspect_sparse_writes(cvy_baseline *self);

/* Lists in `doubted` the types that may have changed in the chunk at `row`. True if its rows need a look. */
bool cvy_baseline_doubt_chunk(cvy_baseline *self, const cvy_query_record *query, const cvy_table *table,
                              size_t row);

#endif
