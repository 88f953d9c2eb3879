/* Grows the store of job nodes, and moves free nodes between it and the slots' caches. */
#include "jobs/job_store.h"

#include "base/memory.h"

#include <string.h>

enum {
    NODE_BATCH = CVY_JOB_CACHE_SIZE / 2
};

static size_t nodes_in_block(unsigned block)
{
    return (size_t)1 << (CVY_FIRST_JOB_BLOCK_BITS + block);
}

/* A block brings a larger list of free nodes with it, so that the store grows by one atomic store, which a
 * fork cannot split. */
static size_t job_block_size(unsigned block)
{
    return nodes_in_block(block) * sizeof(cvy_job_node) +
           cvy_job_capacity(block + 1) * sizeof(cvy_job_node *);
}

static void count_job_block(cvy_job_store *store, cvy_job_node *nodes)
{
    store->free = (cvy_job_node **)(void *)(nodes + nodes_in_block(store->block_count));
    store->block_count++;
}

void cvy_job_store_init(cvy_job_store *store, const cvy_allocator *allocator)
{
    *store = (cvy_job_store){.lock = CVY_MUTEX_INITIALIZER, .allocator = allocator};
}

void cvy_job_store_release(cvy_job_store *store)
{
    for (unsigned block = 0; block < store->block_count; block++)
        cvy_release(store->allocator, atomic_load(&store->blocks[block]), job_block_size(block),
                    _Alignof(cvy_job_node));
    cvy_mutex_destroy(&store->lock);
}

/* Only called when no node is free. */
static cvy_result add_job_block(cvy_job_store *store)
{
    const unsigned block = store->block_count;
    if (block == CVY_JOB_BLOCKS)
        return CVY_ERROR_LIMIT;
    cvy_job_node *nodes =
        cvy_allocate_zeroed(store->allocator, job_block_size(block), _Alignof(cvy_job_node));
    if (!nodes)
        return CVY_ERROR_MEMORY;
    count_job_block(store, nodes);
    atomic_store_explicit(&store->blocks[block], nodes, memory_order_release);
    return CVY_OK;
}

static cvy_result issue_job_nodes(cvy_job_store *store)
{
    if (store->issued == cvy_job_capacity(store->block_count)) {
        cvy_result result = add_job_block(store);
        if (result != CVY_OK)
            return result;
    }
    /* Backwards, so that they are taken in order of address. */
    for (size_t index = store->issued + NODE_BATCH; index-- > store->issued;) {
        cvy_job_node *node = cvy_job_store_find(store, index);
        node->index = (uint32_t)index;
        store->free[store->free_count++] = node;
    }
    store->issued += NODE_BATCH;
    return CVY_OK;
}

cvy_result cvy_job_store_refill(cvy_job_store *store, cvy_job_cache *cache)
{
    cvy_mutex_lock(&store->lock);
    cvy_result result = store->free_count ? CVY_OK : issue_job_nodes(store);
    if (result == CVY_OK) {
        store->free_count -= NODE_BATCH;
        memcpy((void *)cache->nodes, (void *)&store->free[store->free_count], NODE_BATCH * sizeof(void *));
        cache->count = NODE_BATCH;
    }
    cvy_mutex_unlock(&store->lock);
    /* These were last used long ago or by another core. Fetched together, their misses overlap. */
    for (size_t index = cache->count; index-- > 0;) {
        for (size_t offset = 0; offset < offsetof(cvy_job_node, body.range); offset += CVY_CACHE_LINE)
            CVY_PREFETCH_TO_WRITE((char *)cache->nodes[index] + offset);
    }
    return result;
}

void cvy_job_store_drain(cvy_job_store *store, cvy_job_cache *cache)
{
    cache->count -= NODE_BATCH;
    cvy_mutex_lock(&store->lock);
    memcpy((void *)&store->free[store->free_count], (void *)&cache->nodes[cache->count],
           NODE_BATCH * sizeof(void *));
    store->free_count += NODE_BATCH;
    cvy_mutex_unlock(&store->lock);
}

void cvy_job_store_drop_unfinished(cvy_job_store *store)
{
    store->lock = (cvy_mutex)CVY_MUTEX_INITIALIZER;
    store->block_count = 0;
    while (store->block_count < CVY_JOB_BLOCKS && atomic_load(&store->blocks[store->block_count]))
        count_job_block(store, atomic_load(&store->blocks[store->block_count]));
    store->issued = CVY_MIN(store->issued, cvy_job_capacity(store->block_count));
    store->free_count = 0;
    for (size_t index = store->issued; index-- > 0;) {
        cvy_job_node *node = cvy_job_store_find(store, index);
        const uint64_t state = atomic_load(&node->state);
        if (state & CVY_JOB_GENERATION) {
            atomic_store(&node->state, (state & ~CVY_JOB_INDEX_MASK) - CVY_JOB_GENERATION + CVY_JOB_DROPPED);
        } else if (!(state & CVY_JOB_DROPPED) && cvy_job_node_is_reusable(state)) {
            *node = (cvy_job_node){.state = state, .index = (uint32_t)index};
            store->free[store->free_count++] = node;
        }
    }
    store->free_count -= store->free_count % NODE_BATCH; /* nodes leave in whole batches */
}
