/* An allocator that counts, can fail on demand, and gives no more than its contract asks: blocks are full of
 * garbage and aligned to exactly what was requested. A breach of the contract fails a CHECK. */
#ifndef COVEY_TESTS_ALLOCATOR_H
#define COVEY_TESTS_ALLOCATOR_H

#include <covey/base.h>

#ifdef __cplusplus
extern "C++" {
#include <atomic>
using std::atomic_size_t;
}
#else
#include <stdatomic.h>
#endif

/* Every counter is relaxed, so that it hides no race from ThreadSanitizer. */
typedef struct counting_allocator {
    cvy_allocator allocator; /* give this to Covey */
    atomic_size_t calls;     /* of allocate, failed ones included */
    atomic_size_t releases;
    atomic_size_t refusals;
    atomic_size_t live_blocks;
    atomic_size_t live_bytes;
    atomic_size_t fail_first, fail_last; /* the calls to refuse, counted from 1 */
} counting_allocator;

void counting_allocator_init(counting_allocator *counter);

/* Refuses the nth call from now (1 is the next); or that and all later ones. Zero refuses none. */
void counting_allocator_fail_nth(counting_allocator *counter, size_t nth);
void counting_allocator_fail_from(counting_allocator *counter, size_t nth);

#endif
