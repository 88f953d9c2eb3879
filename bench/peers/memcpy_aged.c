/* The limit for keeping a whole aged world: one memcpy of a block that holds all of its entities, packed. */
#include "living/history.h"
#include "peers.h"

#include <string.h>

enum {
    /* An entity's record is its archetype, the next free record while it is free, and then its values. The
     * first two take the room of a handle. */
    ARCHETYPE,
    NEXT_FREE,
    HEADER_WORDS
};

/* A handle is the index in `words` of a record. */
typedef struct block {
    uint32_t used;
    uint32_t first_free[AGED_ARCHETYPES]; /* zero if there is none */
    uint32_t words[];
} block;

typedef struct packed {
    aged base;
    history history;
    block *live, *ring[HISTORY_RING];
    size_t capacity; /* of a block, in words */
} packed;

/* Where a component lies in a record; for AGED_COMPONENTS, the record's length. */
static uint32_t offset_of(const aged_archetype *archetype, size_t component)
{
    uint32_t offset = HEADER_WORDS;
    for (size_t i = 0; i < archetype->width && archetype->components[i] < component; i++)
        offset += aged_words[archetype->components[i]];
    return offset;
}

static uint64_t spawn(aged *base, size_t archetype, const uint32_t *values)
{
    const packed *self = (packed *)base;
    const aged_archetype *layout = &base->archetypes[archetype];
    block *live = self->live;
    uint32_t record = live->first_free[archetype];
    if (record) {
        live->first_free[archetype] = live->words[record + NEXT_FREE];
    } else {
        record = live->used;
        live->used += offset_of(layout, AGED_COMPONENTS);
        bench_require(live->used <= self->capacity, "making room for a record");
    }
    live->words[record + ARCHETYPE] = (uint32_t)archetype;
    uint32_t *value = &live->words[record + HEADER_WORDS];
    for (size_t i = 0; i < layout->width; i++) {
        const size_t component = layout->components[i];
        memcpy(value, &values[component], aged_words[component] * sizeof *value);
        value += aged_words[component];
    }
    return record;
}

static void destroy_entity(aged *base, uint64_t record)
{
    block *live = ((packed *)base)->live;
    uint32_t *first_free = &live->first_free[live->words[record + ARCHETYPE]];
    live->words[record + NEXT_FREE] = *first_free;
    *first_free = (uint32_t)record;
}

static void *modify_value(aged *base, uint64_t record, size_t component)
{
    uint32_t *words = &((packed *)base)->live->words[record];
    return words + offset_of(&base->archetypes[words[ARCHETYPE]], component);
}

static const void *read_value(aged *base, uint64_t record, size_t component)
{
    return modify_value(base, record, component);
}

static void copy_block(block *to, const block *from)
{
    memcpy(to, from, sizeof *from + from->used * sizeof *from->words);
}

static void copy_out(aged *base, size_t copy)
{
    const packed *self = (packed *)base;
    copy_block(self->ring[copy], self->live);
}

static void copy_in(aged *base, size_t copy)
{
    const packed *self = (packed *)base;
    copy_block(self->live, self->ring[copy]);
}

static block *make_block(size_t words)
{
    return bench_array(1, sizeof(block) + words * sizeof(uint32_t));
}

static void *create(const bench_load *load)
{
    static const aged_store store = {spawn, destroy_entity, read_value, modify_value};
    packed *self = bench_array(1, sizeof *self);
    aged_draw(&self->base, load, &store, 0);
    self->capacity = load->entities * (HEADER_WORDS + AGED_MOST_WIDTH * AGED_MOST_WORDS);
    self->live = make_block(self->capacity);
    self->live->used = 1;
    aged_populate(&self->base);
    self->capacity = self->live->used + self->live->used / 4;
    for (int i = 0; i < load->variant; i++)
        self->ring[i] = make_block(self->capacity);
    self->history = (history){.world = &self->base, .keep = copy_out, .bring_back = copy_in};
    history_start(&self->history);
    return self;
}

static void run_frame(void *state)
{
    history_frame(state);
}

static void keep(void *state)
{
    history_keep(&((packed *)state)->history);
}

static void run_ahead(void *state)
{
    history_run_ahead(&((packed *)state)->history);
}

static void go_back(void *state)
{
    history_go_back(&((packed *)state)->history);
}

static uint64_t sum_latest(void *state)
{
    return history_sum_latest(&((packed *)state)->history);
}

static uint64_t sum_live(void *state)
{
    return aged_checksum(state, AGED_COMPONENTS);
}

static void destroy(void *state)
{
    packed *self = state;
    for (size_t i = 0; i < HISTORY_RING; i++)
        bench_release(self->ring[i]);
    bench_release(self->live);
    aged_release(&self->base);
    bench_release(self);
}

const bench_side memcpy_aged_keep = {.name = "memcpy",
                                     .create = create,
                                     .prepare = run_frame,
                                     .run = keep,
                                     .checksum = sum_latest,
                                     .destroy = destroy};
const bench_side memcpy_aged_go_back = {.name = "memcpy",
                                        .create = create,
                                        .prepare = run_ahead,
                                        .run = go_back,
                                        .checksum = sum_live,
                                        .destroy = destroy};
