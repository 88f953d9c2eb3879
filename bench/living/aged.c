/* Draws the aged world, and drives a side's store through its life. */
#include "aged.h"

#define WORDS(name, words) words,
const uint8_t aged_words[AGED_COMPONENTS] = {AGED_EACH(WORDS)};

static aged_archetype draw_archetype(uint64_t *stream, size_t common)
{
    const size_t least = common < AGED_LEAST_WIDTH ? AGED_LEAST_WIDTH : common + 2;
    const size_t width = least + draw_below(stream, AGED_MOST_WIDTH - least + 1);
    uint64_t chosen = (UINT64_C(1) << common) - 1;
    while ((size_t)__builtin_popcountll(chosen) < width)
        chosen |= UINT64_C(1) << draw_below(stream, AGED_COMPONENTS);
    aged_archetype archetype = {0};
    for (size_t component = 0; component < AGED_COMPONENTS; component++)
        if (chosen >> component & 1)
            archetype.components[archetype.width++] = (uint8_t)component;
    return archetype;
}

static aged_system draw_system(uint64_t *stream, bool excludes)
{
    aged_system system = {.excludes = excludes};
    while (system.written == system.read || system.excluded == system.written ||
           system.excluded == system.read) {
        system.written = draw_below(stream, AGED_COMPONENTS);
        system.read = draw_below(stream, AGED_COMPONENTS);
        system.excluded = draw_below(stream, AGED_COMPONENTS);
    }
    system.written_words = aged_words[system.written];
    system.read_words = aged_words[system.read];
    return system;
}

/* The archetype of rank k gets tickets in proportion to 1 / k. */
static void deal_tickets(aged *world)
{
    double total = 0, dealt = 0;
    for (size_t rank = 1; rank <= AGED_ARCHETYPES; rank++)
        total += 1 / (double)rank;
    size_t ticket = 0;
    for (size_t rank = 1; rank <= AGED_ARCHETYPES; rank++) {
        dealt += 1 / (double)rank;
        while (ticket < AGED_TICKETS && (double)ticket < dealt / total * AGED_TICKETS)
            world->tickets[ticket++] = (uint8_t)(rank - 1);
    }
}

void aged_draw(aged *world, const bench_load *load, const aged_store *store, size_t common)
{
    *world = (aged){.load = *load, .store = store, .stream = load->seed};
    world->handles = bench_array(load->entities, sizeof *world->handles);
    world->slot_archetypes = bench_array(load->entities, sizeof *world->slot_archetypes);
    for (size_t i = 0; i < AGED_ARCHETYPES; i++)
        world->archetypes[i] = draw_archetype(&world->stream, common);
    for (size_t i = 0; i < AGED_SYSTEMS; i++)
        world->systems[i] = draw_system(&world->stream, i % 5 == 4);
    for (size_t i = 0; i < sizeof world->first_values / sizeof *world->first_values; i++)
        world->first_values[i] = draw_word(&world->stream);
    deal_tickets(world);
}

static void fill_slot(aged *world, size_t slot)
{
    const uint8_t archetype = world->tickets[draw_below(&world->stream, AGED_TICKETS)];
    const uint32_t *values = &world->first_values[draw_below(&world->stream, AGED_FIRST_VALUES)];
    world->slot_archetypes[slot] = archetype;
    world->handles[slot] = world->store->spawn(world, archetype, values);
}

static void shuffle_slots(aged *world, uint32_t *order)
{
    for (size_t i = 0; i < world->load.entities; i++) {
        const size_t other = draw_below(&world->stream, i + 1);
        order[i] = order[other];
        order[other] = (uint32_t)i;
    }
}

void aged_populate(aged *world)
{
    const size_t count = world->load.entities;
    uint32_t *order = bench_array(count, sizeof *order);
    for (size_t slot = 0; slot < count; slot++)
        fill_slot(world, slot);
    shuffle_slots(world, order);
    for (size_t i = 0; i < count; i++)
        world->store->destroy(world, world->handles[order[i]]);
    shuffle_slots(world, order);
    for (size_t i = 0; i < count; i++)
        fill_slot(world, order[i]);
    bench_release(order);
}

void aged_respawn(aged *world, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t slot = draw_below(&world->stream, world->load.entities);
        world->store->destroy(world, world->handles[slot]);
        fill_slot(world, slot);
    }
}

void aged_churn(aged *world)
{
    aged_respawn(world, world->load.entities / 200);
}

void aged_scribble(aged *world, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t slot = draw_below(&world->stream, world->load.entities);
        const aged_archetype *archetype = &world->archetypes[world->slot_archetypes[slot]];
        const size_t component = archetype->components[draw_below(&world->stream, archetype->width)];
        uint32_t *value = world->store->modify(world, world->handles[slot], component);
        *value += draw_word(&world->stream);
    }
}

uint64_t aged_checksum(aged *world, size_t components)
{
    uint64_t sum = world->tally;
    for (size_t slot = 0; slot < world->load.entities; slot++) {
        const aged_archetype *archetype = &world->archetypes[world->slot_archetypes[slot]];
        for (size_t i = 0; i < archetype->width && archetype->components[i] < components; i++) {
            const size_t component = archetype->components[i];
            const void *value = world->store->read(world, world->handles[slot], component);
            bench_require(value, "finding a component of the aged world");
            sum += aged_weigh(slot * AGED_COMPONENTS + component,
                              bench_hash(value, aged_words[component] * sizeof(uint32_t)));
        }
    }
    return sum;
}

void aged_release(aged *world)
{
    bench_release(world->handles);
    bench_release(world->slot_archetypes);
}
