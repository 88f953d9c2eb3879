/* The aged world, apart from any library: its archetypes, its systems, and who dies and is born. All of it is
 * drawn from the seed, so sides that make the same calls hold the same values.
 *
 * The world has a fixed number of slots, each of which holds one entity at a time. The order of the slots is
 * unrelated to that of ids and rows. */
#ifndef BENCH_AGED_H
#define BENCH_AGED_H

#include "components.h"
#include "draw.h"
#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    AGED_ARCHETYPES = 200,
    AGED_LEAST_WIDTH = 6,
    AGED_MOST_WIDTH = 24,
    AGED_SYSTEMS = 100,
    AGED_TICKETS = 8192,
    AGED_FIRST_VALUES = 1024
};

extern const uint8_t aged_words[AGED_COMPONENTS]; /* the size of each component, in 32-bit words */

typedef struct aged_archetype {
    size_t width;
    uint8_t components[AGED_MOST_WIDTH]; /* ascending */
} aged_archetype;

typedef struct aged_system {
    size_t written, read, excluded; /* components; the last counts only if `excludes` */
    bool excludes;
    size_t written_words, read_words;
} aged_system;

typedef struct aged aged;

/* How a side keeps the entities. */
typedef struct aged_store {
    /* Returns a handle. The value of component c begins at values[c]. */
    uint64_t (*spawn)(aged *world, size_t archetype, const uint32_t *values);
    void (*destroy)(aged *world, uint64_t handle);
    const void *(*read)(aged *world, uint64_t handle, size_t component);
    void *(*modify)(aged *world, uint64_t handle, size_t component); /* only for aged_scribble */
} aged_store;

/* A side's state begins with one. */
struct aged {
    bench_load load;
    const aged_store *store;
    uint64_t stream;
    uint64_t tally; /* what the rounds saw, where they leave no trace in the world */
    uint64_t *handles;
    uint8_t *slot_archetypes;
    aged_archetype archetypes[AGED_ARCHETYPES];
    aged_system systems[AGED_SYSTEMS];
    uint8_t tickets[AGED_TICKETS]; /* archetypes, each as often as Zipf's law has it */
    uint32_t first_values[AGED_FIRST_VALUES + AGED_COMPONENTS + AGED_MOST_WORDS];
};

/* Draws the archetypes, all of which have the first `common` components, and the systems. */
void aged_draw(aged *world, const bench_load *load, const aged_store *store, size_t common);

/* Fills the slots, destroys every entity in one random order, and fills them again in another. */
void aged_populate(aged *world);

/* Replaces that many random entities by new ones of random archetypes. */
void aged_respawn(aged *world, size_t count);

/* The deaths and births of one frame: 0.5% of the entities. */
void aged_churn(aged *world);

/* Changes that many random components of random entities. */
void aged_scribble(aged *world, size_t count);

/* Covers the tally and, slot by slot, the values of the first `components` components. */
uint64_t aged_checksum(aged *world, size_t components);

void aged_release(aged *world);

/* The loop of every system. */
static inline void aged_apply(const aged_system *system, uint32_t *__restrict written,
                              const uint32_t *__restrict read, size_t count)
{
    const size_t written_words = system->written_words, read_words = system->read_words;
    for (size_t i = 0; i < count; i++)
        written[i * written_words] += 3 * read[i * read_words] + 1;
}

/* Returns its argument, and keeps the compiler from vectorising the loop around it. A loop of random reads
 * would become gather instructions, which some processors run several times slower than plain loads. */
static inline uint32_t aged_scalar(uint32_t value)
{
    __asm__("" : "+r"(value));
    return value;
}

/* Ties a value to the slot in which it was found, so that a sum of these shows a wrong order. */
static inline uint64_t aged_weigh(size_t slot, uint64_t value)
{
    return (2 * slot + 1) * value;
}

#ifdef __cplusplus
}
#endif

#endif
