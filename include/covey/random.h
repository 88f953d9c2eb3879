/* Random numbers that depend on a seed, a frame and an entity, and on nothing else. Not for secrets. */
#ifndef COVEY_RANDOM_H
#define COVEY_RANDOM_H

#include <covey/type.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cvy_random {
    uint64_t state;
} cvy_random;

/* Any thread. Starts a stream. In a system, pass batch->tick as the frame, and give each use its own seed.
 * For an entity that moves between worlds, pass the value of its cvy_id in place of its handle. */
CVY_API cvy_random cvy_random_stream(uint64_t seed, uint64_t frame, cvy_entity entity);

/* Any thread. The stream's next 64 bits; or next number from 0 to below 1. */
CVY_API uint64_t cvy_random_next(cvy_random *stream);
CVY_API float cvy_random_float(cvy_random *stream);
static inline double cvy_random_double(cvy_random *stream)
{
    return CVY_CAST_(double, cvy_random_next(stream) >> 11) / 9007199254740992.0;
}

/* Any thread. A number from 0 to below `bound`, each as likely as the others; zero if `bound` is. */
CVY_API uint64_t cvy_random_below(cvy_random *stream, uint64_t bound);

/* Any thread. A number from the normal distribution of mean 0 and deviation 1. Like the others, it has the
 * same bits on every platform. It takes one of the stream's numbers, and now and then more. */
CVY_API double cvy_random_normal(cvy_random *stream);

#ifdef __cplusplus
}
#endif

#endif
