/* What all the layers of one world share: its allocator, its use of the pool, its errors, and the gate that
 * says who may call it at the moment. */
#ifndef COVEY_CONTEXT_CONTEXT_H
#define COVEY_CONTEXT_CONTEXT_H

#include "base/assert.h"
#include "base/memory.h"
#include "context/executor.h"
#include "context/failure.h"
#include "context/watcher.h"

#include <covey/finder.h>

/* Bits of cvy_context.gate. Each is a reason why a call from the host cannot simply go ahead. The gate is
 * open when none is set. */
enum {
    CVY_GATE_HOOK = 1,      /* a type's hook is running */
    CVY_GATE_DRIVING = 2,   /* the host is inside a step, sync or wait, and not in an exclusive system */
    CVY_GATE_STARTED = 4,   /* a step or entity jobs were started and not waited for */
    CVY_GATE_ITERATING = 8, /* the host is iterating over batches */
    CVY_GATE_READING = 16,  /* a thread holds the readers' lock, and the other bits apply to it alone */
    /* Refuses nothing, but sends every call down the slow path, which tells the watcher. Only
     * cvy_gate_is_open sees it. */
    CVY_GATE_WATCHED = 32,
};

typedef struct cvy_context {
    /* The inline cvy_get reads this at the world's own address, so it comes first. That code does not look at
     * the gate, so the finder leads to the entity index only while the gate would let a read through. */
    cvy_finder_ finder;
    cvy_shortcut_ shortcuts[CVY_WORLD_SHORTCUTS_];
    const cvy_finder_index_ *index;
    /* Only the driving thread, or the holder of the readers' lock, writes the gate. Relaxed: other threads
     * read it only to be refused or let through. */
    atomic_uint gate;
    unsigned watched_bit; /* CVY_GATE_WATCHED while there is a watcher, and otherwise zero */
    /* The place in replay order of whatever the host or a merge does now, which is after every system that
     * has run so far. Change filters compare versions, and errors are ordered by them. */
    uint64_t version;
    /* The name of the system that has the world, as an exclusive system or in a start or stop hook. Only the
     * driver uses it. */
    const char *borrower;
    cvy_watcher *watcher; /* null while nothing is watched */
    cvy_allocator allocator;
    cvy_executor executor;
    cvy_failures failures;
    uint64_t watches_made;
} cvy_context;

static inline unsigned cvy_gate_get(const cvy_context *context)
{
    return atomic_load_explicit(&context->gate, memory_order_relaxed) & ~(unsigned)CVY_GATE_WATCHED;
}

static inline bool cvy_gate_is_open(const cvy_context *context)
{
    return !atomic_load_explicit(&context->gate, memory_order_relaxed);
}

extern const cvy_finder_index_ cvy_no_index;

/* Sets the gate, and returns what it was. */
static inline unsigned cvy_gate_swap(cvy_context *context, unsigned gate)
{
    const bool is_closed = (gate & ~(unsigned)CVY_GATE_ITERATING) && !(gate & CVY_GATE_READING);
    const cvy_finder_index_ *index = is_closed ? &cvy_no_index : context->index;
    /* Threads that ask for no more than the structure may be reading the finder, while it stays closed. */
    if (context->finder.index != index) {
        context->finder.index = index;
    }
    unsigned before = cvy_gate_get(context);
    atomic_store_explicit(&context->gate, gate | context->watched_bit, memory_order_relaxed);
    return before;
}

static inline void cvy_context_set_watcher(cvy_context *context, cvy_watcher *watcher)
{
    context->watcher = watcher;
    context->watched_bit = watcher ? CVY_GATE_WATCHED : 0;
    cvy_gate_swap(context, cvy_gate_get(context));
}

/* Shuts the gate for a type's hooks. Give the result to cvy_gate_swap afterwards. */
static inline unsigned cvy_gate_shut_for_hooks(cvy_context *context)
{
    return cvy_gate_swap(context, cvy_gate_get(context) | CVY_GATE_HOOK);
}

/* Updates have odd versions, and what the host does between them has the even ones. */
#define CVY_VERSION_STEP 2U

/* Takes versions for some updates, CVY_VERSION_STEP apart, and returns the first. They are later than all
 * that came before, and earlier than whatever the host does next. */
static inline uint64_t cvy_versions_take(cvy_context *context, size_t updates)
{
    const uint64_t first = context->version + 1;
    context->version += CVY_VERSION_STEP * (uint64_t)updates;
    return first;
}

static inline uint64_t cvy_version_take(cvy_context *context)
{
    return cvy_versions_take(context, 1);
}

#endif
