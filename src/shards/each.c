/* Runs work on all the shards of a process, and folds totals over all that there are. */
#include "shards/shards.h"

#include "base/os.h"

#include <stdio.h>

cvy_result cvy_shards_enter(cvy_shard_set *set, const char *call)
{
    if (!set) {
        cvy_report(NULL, CVY_ERROR_ARGUMENT, "%s was given null shards", call);
        return CVY_ERROR_ARGUMENT;
    }
    if (set->is_busy) {
        return cvy_report(&set->reporter, CVY_ERROR_BUSY,
                          "%s cannot be called from a shard, or within another call on the shards", call);
    }
    set->is_busy = true;
    return CVY_OK;
}

cvy_result cvy_shards_leave(cvy_shard_set *set, cvy_result result)
{
    if (result && set->carrier.fail) {
        set->carrier.fail(result, set->reporter.message, set->carrier.context);
    }
    set->is_busy = false;
    return result;
}

typedef struct shard_pass {
    cvy_shard_set *set;
    void (*work)(cvy_shard_record *shard, void *context);
    void *context;
} shard_pass;

static void work_on_shards(size_t begin, size_t end, void *context)
{
    const shard_pass *pass = context;
    for (size_t i = begin; i < end; i++) {
        cvy_shard_record *shard = pass->set->held.items[i];
        cvy_reporter *reporter = &shard->world->store.context.failures.reporter;
        const cvy_result earlier = atomic_exchange_explicit(&reporter->code, CVY_OK, memory_order_relaxed);
        const uint64_t start = cvy_os_nanoseconds();
        pass->work(shard, pass->context);
        shard->result = cvy_world_error(shard->world, NULL);
        shard->info->nanoseconds += cvy_os_nanoseconds() - start;
        atomic_store_explicit(&reporter->code, shard->result ? shard->result : earlier, memory_order_relaxed);
    }
}

cvy_result cvy_shards_pass(cvy_shard_set *set, void (*work)(cvy_shard_record *shard, void *context),
                           void *context)
{
    shard_pass pass = {set, work, context};
    const cvy_result result = cvy_job_run(
        set->public.pool,
        &(cvy_job_desc){.range = work_on_shards, .context = &pass, .count = set->held.count, .grain = 1});
    if (result) {
        return cvy_report(&set->reporter, result, "the pool could not run the shards");
    }
    for (size_t i = 0; i < set->held.count; i++) {
        const cvy_shard_record *shard = set->held.items[i];
        if (shard->result) {
            /* It has been reported, but another shard's error may have followed. */
            (void)snprintf(set->reporter.message, sizeof set->reporter.message, "shard %u: %.1000s",
                           shard->index, shard->world->store.context.failures.reporter.message);
            return shard->result;
        }
    }
    return CVY_OK;
}

typedef struct shard_visit {
    cvy_shards_each_desc desc;
    char *parts;
    size_t stride;
} shard_visit;

static void visit_shard(cvy_shard_record *shard, void *context)
{
    const shard_visit *visit = context;
    visit->desc.each(shard->world, shard->index,
                     visit->stride ? visit->parts + shard->index * visit->stride : NULL, visit->desc.context);
}

static cvy_result visit_and_fold(cvy_shard_set *set, const cvy_shards_each_desc *desc)
{
    const size_t stride =
        (desc->size + CVY_VECTOR_ALIGNMENT - 1) / CVY_VECTOR_ALIGNMENT * CVY_VECTOR_ALIGNMENT;
    set->parts.count = 0;
    if (stride > SIZE_MAX / set->public.count ||
        !CVY_EXTEND(&set->allocator, &set->parts, stride * set->public.count)) {
        return cvy_shards_fail_memory(set);
    }
    const cvy_result result =
        cvy_shards_pass(set, visit_shard, &(shard_visit){*desc, set->parts.items, stride});
    if (result || !stride) {
        return result;
    }
    const cvy_result carried =
        set->carrier.gather ? set->carrier.gather(set->parts.items, stride, set->carrier.context) : CVY_OK;
    if (carried) {
        return cvy_report(&set->reporter, carried, "the carrier could not gather the parts of a total");
    }
    memcpy(desc->total, set->parts.items, desc->size);
    for (size_t i = 1; i < set->public.count; i++) {
        desc->combine(desc->total, set->parts.items + i * stride, desc->context);
    }
    return CVY_OK;
}

cvy_result cvy_shards_each_sized(cvy_shards *shards, const cvy_shards_each_desc *desc, size_t desc_size)
{
    cvy_shard_set *set = (cvy_shard_set *)shards;
    cvy_result result = cvy_shards_enter(set, "cvy_shards_each");
    if (result) {
        return result;
    }
    cvy_shards_each_desc read;
    const char *fault = !cvy_descriptor_read(&read, sizeof read, desc, desc_size)
                            ? "sets a field that this version of Covey lacks"
                        : !read.each ? "has no `each`"
                        : !read.size != !read.combine || !read.size != !read.total
                            ? "needs all of `size`, `combine` and `total`, or none"
                        : read.size > CVY_MAX_COMPONENT_SIZE ? "has a size above CVY_MAX_COMPONENT_SIZE"
                                                             : NULL;
    result = fault ? cvy_report(&set->reporter, CVY_ERROR_ARGUMENT,
                                "the descriptor given to cvy_shards_each %s", fault)
                   : visit_and_fold(set, &read);
    return cvy_shards_leave(set, result);
}
