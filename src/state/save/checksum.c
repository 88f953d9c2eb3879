/* Computes the checksum of a saved world while other threads write or read its bytes. */
#include "state/save/checksum.h"

#include "base/hash.h"

#include <string.h>

enum {
    LEAST_FILLED_BYTES = 64 * 1024, /* a range that was just filled is still in the cache when it is summed */
    MOST_FILLED_RANGES = 2048,
    CHECKED_BYTES_PER_WORKER = 256 * 1024
};

/* Threads fill the ranges in order, and between two ranges each offers to sum those that are ready. So one of
 * them soon does nothing but sum, and none ever waits. */
typedef struct checksum_writer {
    const char *bytes;
    size_t size, range_size;
    size_t ranges; /* the last one is summed after the join */
    void (*fill)(void *context, size_t begin, size_t end);
    void *context;
    _Atomic size_t claimed; /* relaxed: it only deals out the ranges */
    /* A lock that nobody waits for. Its release and acquire pass on the two members after it. */
    _Atomic bool is_summing;
    size_t summed;
    cvy_hash_stream stream;
    _Atomic bool filled[MOST_FILLED_RANGES]; /* each filler's release publishes the range to the summer */
} checksum_writer;

static void fill_and_sum_ranges(void *context, size_t part)
{
    (void)part;
    checksum_writer *self = context;
    for (;;) {
        if (!atomic_exchange_explicit(&self->is_summing, true, memory_order_acquire)) {
            while (self->summed + 1 < self->ranges &&
                   atomic_load_explicit(&self->filled[self->summed], memory_order_acquire)) {
                cvy_hash_stripes(&self->stream, self->bytes + self->summed++ * self->range_size,
                                 self->range_size);
            }
            atomic_store_explicit(&self->is_summing, false, memory_order_release);
        }
        const size_t range = atomic_fetch_add_explicit(&self->claimed, 1, memory_order_relaxed);
        if (range >= self->ranges) {
            return;
        }
        self->fill(self->context, range * self->range_size,
                   CVY_MIN((range + 1) * self->range_size, self->size));
        atomic_store_explicit(&self->filled[range], true, memory_order_release);
    }
}

void cvy_checksum_write(cvy_executor *executor, char *bytes, size_t size,
                        void (*fill)(void *context, size_t begin, size_t end), void *context)
{
    checksum_writer self = {.bytes = bytes,
                            .size = size - sizeof(uint64_t),
                            .fill = fill,
                            .context = context,
                            .stream = cvy_hash_begin(0)};
    self.range_size = cvy_round_up(cvy_divide_up(self.size, MOST_FILLED_RANGES), LEAST_FILLED_BYTES);
    self.ranges = cvy_divide_up(self.size, self.range_size);
    cvy_spread(executor, NULL, cvy_count_parts(executor, size, CHECKED_BYTES_PER_WORKER), fill_and_sum_ranges,
               &self);
    const size_t summed = self.summed * self.range_size;
    const uint64_t checksum = cvy_hash_end(&self.stream, bytes + summed, self.size - summed);
    memcpy(bytes + self.size, &checksum, sizeof checksum);
}

static void compare_checksum(cvy_checksum_check *check)
{
    const uint64_t checksum = cvy_hash_bytes(0, check->bytes, check->size - sizeof checksum);
    check->matches = memcmp(check->bytes + check->size - sizeof checksum, &checksum, sizeof checksum) == 0;
}

static void run_checksum_check(cvy_task *task, cvy_slot *slot, size_t begin, size_t end)
{
    (void)slot;
    (void)begin;
    (void)end;
    compare_checksum(CVY_CONTAINER(task, cvy_checksum_check, task));
}

static void finish_checksum_check(cvy_task *task, cvy_slot *slot)
{
    atomic_store(&CVY_CONTAINER(task, cvy_checksum_check, task)->is_done, true);
    cvy_slot_notify(slot);
}

static bool checksum_is_checked(void *check)
{
    return atomic_load(&((cvy_checksum_check *)check)->is_done);
}

void cvy_checksum_start(cvy_checksum_check *check, cvy_executor *executor, const char *bytes, size_t size)
{
    *check = (cvy_checksum_check){
        .task = {.run = run_checksum_check, .finish = finish_checksum_check, .count = 1, .step = 1},
        .bytes = bytes,
        .size = size};
    if (cvy_count_parts(executor, size, CHECKED_BYTES_PER_WORKER) < 2) {
        compare_checksum(check);
        return;
    }
    check->slot = cvy_pool_enter(executor->pool);
    cvy_task_start(check->slot, &check->task);
}

bool cvy_checksum_wait(cvy_checksum_check *check)
{
    if (check->slot) {
        cvy_slot_help_until(check->slot, checksum_is_checked, check);
        cvy_pool_leave(check->slot);
        check->slot = NULL;
    }
    return check->matches;
}
