/* What the sides of the command cases share: the changes of a round, and the value that owns memory. */
#ifndef BENCH_CHANGES_H
#define BENCH_CHANGES_H

#include "aged.h"

#include <stdlib.h>

enum {
    LABEL_WORDS = 6
};

/* A round has as many of these as the world has entities. They are drawn before it, untimed. */
typedef struct change {
    uint64_t handle;
    uint64_t value;
} change;

static inline change draw_change(aged *world)
{
    change drawn;
    drawn.handle = world->handles[draw_below(&world->stream, world->load.entities)];
    drawn.value = draw_word(&world->stream);
    return drawn;
}

/* The memory of a hooked value, for `free`. */
static inline uint32_t *make_label(uint32_t value)
{
    uint32_t *words = (uint32_t *)malloc(LABEL_WORDS * sizeof *words);
    bench_require(words != NULL, "allocating a label");
    for (size_t i = 0; i < LABEL_WORDS; i++)
        words[i] = value;
    return words;
}

/* The checksum of one entity's buffer, and of its label, which may be null. */
static inline uint64_t sum_owned(size_t slot, const uint32_t *items, size_t count, const uint32_t *label)
{
    return aged_weigh(slot, 3 * bench_hash(items, count * sizeof *items) +
                                (label ? bench_hash(label, LABEL_WORDS * sizeof *label) : 0));
}

#endif
