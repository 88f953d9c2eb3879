/* What all the layers of one world share: its allocator, its use of the pool, its errors, and the gate that
 * says who may call it at the moment. */
#ifndef COVEY_CONTEXT_CONTEXT_H
#define COVEY_CONTEXT_CONTEXT_H

#include "base/assert.h"
#include "base/memory.h"
#include "context/executor.h"
#include "context/failure.h"

#include <covey/finder.h>

/* Bits of cvy_context.gate. Each is a reason why a call from the host cannot simply go ahead. The gate is
 * open when none is set. */
enum {
    CVY_GATE_HOOK = 1,      /* a type's hook is running */
    CVY_GATE_DRIVING = 2,   /* the host is inside a step, sync or wait, and not in an exclusive system */
    CVY_GATE_STARTED = 4,   /* a step or entity jobs were started and not waited for */
    CVY_GATE_ITERATING = 8, /* the host is iterating over batches */
};

typedef struct cvy_context {
    /* The cache that the inline cvy_get reads at the world's own address, so it comes first. That code does
     * not look at the gate, so the finder is emptied whenever the gate changes. */
    cvy_finder_ finder;
    /* Only the driving thread writes the gate. Relaxed: other threads read it only to be refused. */
    atomic_uint gate;
    /* The place in replay order of whatever the host or a merge does now, which is after every system that
     * has run so far. Change filters compare versions, and errors are ordered by them. */
    uint64_t version;
    cvy_allocator allocator;
    cvy_executor executor;
    cvy_failures failures;
} cvy_context;

static inline unsigned cvy_gate_get(const cvy_context *context)
{
    return atomic_load_explicit(&context->gate, memory_order_relaxed);
}

/* Empties the host's finder. It writes only if the finder is in use, when no other thread reads it. */
static inline void cvy_finder_close(cvy_context *context)
{
    if (context->finder.record_count) {
        context->finder = (cvy_finder_){0};
    }
}

/* Sets the gate, and returns what it was. */
static inline unsigned cvy_gate_swap(cvy_context *context, unsigned gate)
{
    cvy_finder_close(context);
    unsigned before = cvy_gate_get(context);
    atomic_store_explicit(&context->gate, gate, memory_order_relaxed);
    return before;
}

/* Shuts the gate for a type's hooks. Give the result to cvy_gate_swap afterwards. */
static inline unsigned cvy_gate_shut_for_hooks(cvy_context *context)
{
    return cvy_gate_swap(context, cvy_gate_get(context) | CVY_GATE_HOOK);
}

/* Returns a version for one update of a system: later than all that came before, and earlier than whatever
 * the host does next. */
static inline uint64_t cvy_version_take(cvy_context *context)
{
    context->version += 2;
    return context->version - 1;
}

#endif
