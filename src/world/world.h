/* The layers put together, and the gate through which every call on a world passes. */
#ifndef COVEY_WORLD_WORLD_H
#define COVEY_WORLD_WORLD_H

#include "schedule/schedule.h"
#include "state/snapshot.h"

#include <covey/covey.h>

/* What the next hash must know of those before it: see cvy_world_hash. */
typedef struct cvy_hash_history {
    uint64_t since;           /* what was stamped in this epoch or before is in the cached sums for good */
    uint64_t epoch;           /* the last one that the latest hash saw the end of */
    uint64_t period;          /* that of the latest hash */
    uint64_t modified_period; /* that of the latest cvy_modify */
} cvy_hash_history;

struct cvy_world {
    cvy_store store; /* first: see its finder */
    cvy_catalog catalog;
    cvy_queue queue;
    cvy_schedule schedule;
    cvy_snapshots snapshots;
    cvy_hash_history hashes;
    /* Serialises the reading calls that use working memory or caches: see reading.c. */
    cvy_mutex readers_lock;
    _Atomic(const void *) reader; /* relaxed: a thread only asks whether it is the holder itself */
    bool owns_pool;
    char name[CVY_MAX_NAME + 1];
};

_Static_assert(offsetof(struct cvy_world, store.context.finder) == 0, "cvy_get reads it there");

/* A number that changes only with a structural change, step, restore, load or trim, each of which ends the
 * pointers that cvy_modify has returned. */
static inline uint64_t cvy_world_period(const cvy_world *world)
{
    return world->store.tables.revision + world->schedule.frame;
}

/* kinds.c. Gives the store of a new world its list of kinds. Reports failure. */
cvy_result cvy_world_add_kinds(cvy_world *world);

/* What a call needs of the world. Each allows all that the one before does. */
typedef enum cvy_need {
    CVY_NEED_STRUCTURE, /* to read what no system can change: for the host or a system */
    CVY_NEED_VALUES,    /* to read or overwrite values: for the host, during batch iteration too */
    CVY_NEED_CHANGE,    /* to make structural changes */
    CVY_NEED_IDLE,      /* that no step, hook or visit is under way */
} cvy_need;

cvy_result cvy_world_admit(cvy_world *world, cvy_need need, const char *call);

/* Waits for the started step and entity jobs, or reports why `call` cannot be made from here. */
CVY_INLINE cvy_result cvy_world_enter(cvy_world *world, cvy_need need, const char *call)
{
    if (CVY_LIKELY(world && cvy_gate_is_open(&world->store.context) &&
                   (need != CVY_NEED_IDLE || !world->schedule.lent))) {
        return CVY_OK;
    }
    cvy_result result = cvy_world_admit(world, need, call);
    return world ? result : CVY_ERROR_ARGUMENT;
}

/* Like cvy_world_enter, but does not wait: for calls that go along with a started step or entity jobs. */
cvy_result cvy_world_check_caller(cvy_world *world, cvy_need need, const char *call);

/* reading.c. What a reading call must undo when it ends. */
typedef struct cvy_reading {
    cvy_world *world;
    cvy_slot *slot; /* null if the thread held the lock already */
    unsigned gate;
} cvy_reading;

/* True if the calling thread holds the readers' lock. */
bool cvy_world_is_reader(const cvy_world *world);

/* Takes the readers' lock for a call that has entered the world, and adds `bits` to the gate. Calls nest. */
cvy_reading cvy_reading_begin(cvy_world *world, unsigned bits);
void cvy_reading_end(cvy_reading reading);

/* cvy_catalog_view, for any number of threads at once. */
cvy_result cvy_reading_view(cvy_world *world, cvy_query query, cvy_view *view);

/* Copies a descriptor that must be given, into one of today's size. Reports failure. */
cvy_result cvy_world_read_desc(cvy_world *world, void *ours, size_t our_size, const void *theirs,
                               size_t their_size, const char *call);

#endif
