/* The numbers of the WolfSheep model. Nothing here depends on Covey. */
#ifndef EXAMPLES_WOLF_SHEEP_MODEL_H
#define EXAMPLES_WOLF_SHEEP_MODEL_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    double gain;         /* the energy in a meal; an animal starts with 1 to twice as much */
    double least_energy; /* with less, it starves */
    double fertility;    /* its chance to have one young in a step */
} Species;

typedef struct {
    Species sheep, wolf;
    uint64_t seed;
    uint32_t first_sheep, first_wolves;
    uint32_t side;     /* of the square field, in cells; from 2 to 65535 */
    uint32_t regrowth; /* the steps that eaten grass takes to grow; from 1 to 255 */
} Model;

typedef struct {
    size_t sheep, wolves, grass; /* the last counts the cells where it is fully grown */
} Census;

/* The model's large case has 1,000 sheep and 500 wolves on 100 by 100 cells. Other sizes keep its density. */
static inline Model wolf_sheep_model(size_t animals, uint64_t seed)
{
    return (Model){
        .sheep = {.gain = 5, .least_energy = 1, .fertility = 0.4},
        .wolf = {.gain = 13, .least_energy = 0, .fertility = 0.2},
        .seed = seed,
        .first_sheep = (uint32_t)(animals - animals / 3),
        .first_wolves = (uint32_t)(animals / 3),
        .side = (uint32_t)fmin(fmax(round(100 * sqrt((double)animals / 1500)), 2), UINT16_MAX),
        .regrowth = 10,
    };
}

#endif
