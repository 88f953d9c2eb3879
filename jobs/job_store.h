/* The nodes behind plain jobs' handles. Nodes are recycled and never move or go back to the allocator before
 * the pool ends, so any handle can be looked up at any time. */
#ifndef COVEY_JOBS_JOB_STORE_H
#define COVEY_JOBS_JOB_STORE_H

#include "base/compiler.h"
#include "base/os_thread.h"
#include "jobs/task.h"

/* A handle is a generation above a node's index. A node's generation is odd while it is a job, and even while
 * it is not, so a job is done once its node's generation has passed its handle's. */
#define CVY_JOB_INDEX_BITS 26U
#define CVY_JOB_GENERATION (UINT64_C(1) << CVY_JOB_INDEX_BITS)
#define CVY_JOB_INDEX_MASK (CVY_JOB_GENERATION - 1)

/* In a node's state: the job's end must take the graph lock and wake the waiters. So while that lock is held,
 * the node of a watched job is not recycled. */
#define CVY_JOB_WATCHED UINT64_C(1)
/* In a node's state: a fork dropped its last job. The node is back in the generation before that job's and is
 * never used again, so that handle is refused for ever, and earlier ones stay done. */
#define CVY_JOB_DROPPED UINT64_C(2)

#define CVY_FIRST_JOB_BLOCK_BITS 8U
#define CVY_JOB_BLOCKS (CVY_JOB_INDEX_BITS - CVY_FIRST_JOB_BLOCK_BITS)
#define CVY_JOB_CACHE_SIZE 64U
#define CVY_HANDLES_PER_NODE 15U

/* What a job calls: a cvy_job_desc without the dependencies, and with its grain resolved. */
typedef struct cvy_job_body {
    cvy_task task;
    void (*run)(void *context);
    void *context;
    void (*range)(size_t begin, size_t end, void *context);
    size_t count;
    size_t grain;
} cvy_job_body;

typedef struct cvy_job_node {
    /* The generation, placed as in a handle, above two flags. Starting a job releases its fields,
     * and ending it releases its effects; every load that decides either acquires. */
    _Alignas(CVY_CACHE_LINE) _Atomic uint64_t state;
    uint32_t index;
    union {
        cvy_job_body body;
        /* A part of another node's list of dependencies. */
        struct {
            struct cvy_job_node *more;
            size_t handle_count;
            cvy_job handles[CVY_HANDLES_PER_NODE];
        };
    };
    /* Under the pool's graph lock once the job has started. In a free node they are null or name a job that
     * is done, so a job without dependencies never touches their cache line. */
    cvy_job blocker;                 /* the dependency or wait that last held it up */
    struct cvy_job_node *after;      /* the dependencies that it has yet to look at */
    struct cvy_job_node *dependents; /* the jobs whose blocker it is, through `next_dependent` */
    struct cvy_job_node *next_dependent;
} cvy_job_node;

typedef struct cvy_job_store {
    /* Each twice as large as the one before. The store of a zeroed block releases; lookups acquire. */
    _Atomic(cvy_job_node *) blocks[CVY_JOB_BLOCKS];
    _Alignas(CVY_CACHE_LINE) cvy_mutex lock; /* guards the rest */
    const cvy_allocator *allocator;
    unsigned block_count;
    size_t issued;       /* nodes from this index on have never been used */
    cvy_job_node **free; /* has room for every node; lies in the newest block, after its nodes */
    size_t free_count;
} cvy_job_store;

/* A slot's own free nodes. They move to and from the store half a cache at a time. */
typedef struct cvy_job_cache {
    size_t count;
    cvy_job_node *nodes[CVY_JOB_CACHE_SIZE];
} cvy_job_cache;

void cvy_job_store_init(cvy_job_store *store, const cvy_allocator *allocator);
void cvy_job_store_release(cvy_job_store *store);

/* Fills half of an empty cache, or says why not. */
cvy_result cvy_job_store_refill(cvy_job_store *store, cvy_job_cache *cache);
/* Empties half of a full cache. */
void cvy_job_store_drain(cvy_job_store *store, cvy_job_cache *cache);

/* In a forked child, whose slots' caches have been emptied. Drops every unfinished job, and frees all other
 * nodes. */
void cvy_job_store_drop_unfinished(cvy_job_store *store);

/* A node whose generations have run out is retired, so that its handles stay done. */
static inline bool cvy_job_node_is_reusable(uint64_t state)
{
    return state + 2 * CVY_JOB_GENERATION > state;
}

/* The nodes in the first `blocks` blocks. */
static inline size_t cvy_job_capacity(unsigned blocks)
{
    return (((size_t)1 << blocks) - 1) << CVY_FIRST_JOB_BLOCK_BITS;
}

/* Null if the store has no node with the handle's index. */
static inline cvy_job_node *cvy_job_store_find(cvy_job_store *store, cvy_job job)
{
    const size_t index = (size_t)(job & CVY_JOB_INDEX_MASK);
    const unsigned block = cvy_highest_bit((index >> CVY_FIRST_JOB_BLOCK_BITS) + 1);
    if (block >= CVY_JOB_BLOCKS)
        return NULL;
    cvy_job_node *nodes = atomic_load_explicit(&store->blocks[block], memory_order_acquire);
    return nodes ? &nodes[index - cvy_job_capacity(block)] : NULL;
}

static inline cvy_result cvy_job_node_take(cvy_job_store *store, cvy_job_cache *cache, cvy_job_node **node)
{
    if (CVY_UNLIKELY(!cache->count)) {
        cvy_result result = cvy_job_store_refill(store, cache);
        if (result != CVY_OK)
            return result;
    }
    *node = cache->nodes[--cache->count];
    return CVY_OK;
}

static inline void cvy_job_node_recycle(cvy_job_store *store, cvy_job_cache *cache, cvy_job_node *node)
{
    if (CVY_UNLIKELY(cache->count == CVY_JOB_CACHE_SIZE))
        cvy_job_store_drain(store, cache);
    cache->nodes[cache->count++] = node;
}

#endif
