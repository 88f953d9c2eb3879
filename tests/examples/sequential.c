/* Implements sequential.h with an array for each species. It shares no rule and no random numbers with the
 * example. */
#include "sequential.h"

#include <stdbool.h>
#include <stdlib.h>

typedef struct animal {
    double energy;
    uint16_t x, y;
    uint32_t next; /* while the wolves act: one more than the index of the cell's next sheep, or zero */
} animal;

typedef struct herd {
    animal *animals;
    size_t count, capacity;
} herd;

struct sequential {
    Model model;
    uint64_t random;
    herd sheep, wolves;
    size_t cells;
    uint8_t *countdown;    /* for each cell: the steps until its grass is grown */
    uint32_t *first_sheep; /* for each cell: like `next`, and zero between steps */
};

static const double eaten = -1; /* as a sheep's energy */

static void *or_abort(void *memory)
{
    if (!memory) {
        abort();
    }
    return memory;
}

/* SplitMix64. */
static uint64_t draw(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static uint32_t draw_below(uint64_t *state, size_t bound)
{
    return (uint32_t)((draw(state) >> 32) * bound >> 32);
}

static size_t cell_of(const sequential *self, const animal *one)
{
    return (size_t)one->y * self->model.side + one->x;
}

static void reserve(herd *group, size_t count)
{
    if (count >= group->capacity) {
        group->capacity = 2 * count + 1;
        group->animals = or_abort(realloc(group->animals, group->capacity * sizeof(animal)));
    }
}

static void populate(sequential *self, herd *group, const Species *species, size_t count)
{
    reserve(group, count);
    for (; group->count < count; group->count++) {
        animal *one = &group->animals[group->count];
        *one = (animal){.energy = 1 + draw_below(&self->random, (size_t)(2 * species->gain))};
        one->x = (uint16_t)draw_below(&self->random, self->model.side);
        one->y = (uint16_t)draw_below(&self->random, self->model.side);
    }
}

sequential *sequential_create(const Model *model)
{
    sequential *self = or_abort(malloc(sizeof *self));
    uint64_t seed = model->seed;
    *self = (sequential){.model = *model, .random = draw(&seed), .cells = (size_t)model->side * model->side};
    self->countdown = or_abort(calloc(self->cells, sizeof *self->countdown));
    self->first_sheep = or_abort(calloc(self->cells, sizeof *self->first_sheep));
    for (size_t cell = 0; cell < self->cells; cell++) {
        if (draw(&self->random) & 1) {
            self->countdown[cell] = (uint8_t)(1 + draw_below(&self->random, model->regrowth));
        }
    }
    populate(self, &self->sheep, &model->sheep, model->first_sheep);
    populate(self, &self->wolves, &model->wolf, model->first_wolves);
    return self;
}

static void shuffle(herd *group, uint64_t *random)
{
    for (size_t left = group->count; left > 1; left--) {
        animal *chosen = &group->animals[draw_below(random, left)];
        const animal last = group->animals[left - 1];
        group->animals[left - 1] = *chosen;
        *chosen = last;
    }
}

static void walk(animal *one, uint32_t side, uint64_t *random)
{
    static const int8_t across[8] = {1, 1, 0, -1, -1, -1, 0, 1}, down[8] = {0, 1, 1, 1, 0, -1, -1, -1};
    uint32_t x = 0, y = 0;
    do {
        const uint64_t way = draw(random) % 8;
        x = (uint32_t)(one->x + across[way]);
        y = (uint32_t)(one->y + down[way]);
    } while (x >= side || y >= side);
    one->x = (uint16_t)x;
    one->y = (uint16_t)y;
}

static bool eat_grass(sequential *self, size_t cell)
{
    const bool grown = self->countdown[cell] == 0;
    self->countdown[cell] |= (uint8_t)(grown * self->model.regrowth);
    return grown;
}

/* Takes any one of the cell's sheep, each as likely as the others. */
static bool eat_sheep(sequential *self, size_t cell, uint64_t *random)
{
    animal *sheep = self->sheep.animals;
    uint32_t *link = &self->first_sheep[cell];
    if (!*link) {
        return false;
    }
    size_t count = 0;
    for (uint32_t at = *link; at; at = sheep[at - 1].next) {
        count++;
    }
    for (uint32_t skip = draw_below(random, count); skip; skip--) {
        link = &sheep[*link - 1].next;
    }
    animal *prey = &sheep[*link - 1];
    *link = prey->next;
    prey->energy = eaten;
    return true;
}

/* Survivors move to the front, and the young wait behind those that act. Both are written in any case and
 * kept by counting them, which spares two unpredictable branches. */
static inline void act(sequential *self, herd *group, Species species, bool hunts)
{
    const size_t count = group->count;
    uint64_t random = self->random;
    reserve(group, 2 * count);
    shuffle(group, &random);
    animal *animals = group->animals;
    size_t survivors = 0, young = 0;
    for (size_t i = 0; i < count; i++) {
        animal one = animals[i];
        walk(&one, self->model.side, &random);
        const size_t cell = cell_of(self, &one);
        const bool fed = hunts ? eat_sheep(self, cell, &random) : eat_grass(self, cell);
        one.energy = one.energy + fed * species.gain - 1;
        const bool lives = one.energy >= species.least_energy;
        const bool breeds = lives & ((double)(draw(&random) >> 11) * 0x1p-53 < species.fertility);
        one.energy *= 1 - 0.5 * breeds;
        animals[survivors] = animals[count + young] = one;
        survivors += lives;
        young += breeds;
    }
    for (size_t i = 0; i < young; i++) {
        animals[survivors + i] = animals[count + i];
    }
    group->count = survivors + young;
    self->random = random;
}

void sequential_step(sequential *self)
{
    act(self, &self->sheep, self->model.sheep, false);

    animal *sheep = self->sheep.animals;
    for (size_t i = 0; i < self->sheep.count; i++) {
        uint32_t *first = &self->first_sheep[cell_of(self, &sheep[i])];
        sheep[i].next = *first;
        *first = (uint32_t)i + 1;
    }
    act(self, &self->wolves, self->model.wolf, true);
    size_t survivors = 0;
    for (size_t i = 0; i < self->sheep.count; i++) {
        const animal one = sheep[i];
        self->first_sheep[cell_of(self, &one)] = 0;
        sheep[survivors] = one;
        survivors += one.energy != eaten;
    }
    self->sheep.count = survivors;

    uint8_t *countdown = self->countdown;
    for (size_t cell = 0, cells = self->cells; cell < cells; cell++) {
        countdown[cell] = (uint8_t)(countdown[cell] - (countdown[cell] > 0));
    }
}

Census sequential_census(const sequential *self)
{
    Census census = {.sheep = self->sheep.count, .wolves = self->wolves.count};
    for (size_t cell = 0; cell < self->cells; cell++) {
        census.grass += self->countdown[cell] == 0;
    }
    return census;
}

void sequential_destroy(sequential *self)
{
    free(self->sheep.animals);
    free(self->wolves.animals);
    free(self->countdown);
    free(self->first_sheep);
    free(self);
}
