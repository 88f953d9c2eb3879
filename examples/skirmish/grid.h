/* Finds the units near a place, as they stood when the frame began. */
#ifndef SKIRMISH_GRID_H
#define SKIRMISH_GRID_H

#include "components.h"

/* Collected by faction and cell. */
typedef struct {
    cvy_entity unit;
    Vector position;
    float radius;
} Sighting;
CVY_COMPONENT(Sighting,
              .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Sighting, unit), CVY_FIELD(Sighting, position, CVY_F32),
                                   CVY_FIELD(Sighting, radius, CVY_F32)));

typedef struct {
    const cvy_list *sightings;
    uint32_t columns, rows;
} Grid;

/* A system that calls grid_read declares these. */
#define GRID_TERMS CVY_READ_COLLECTED(Sighting), CVY_READ_RESOURCE(Battle)
Grid grid_read(cvy_batch *batch);

typedef struct {
    const Grid *grid;
    uint32_t faction;
    Vector centre;
    float range;
    uint32_t left, right, next_row, last_row;
    cvy_range in_row; /* the sightings of the present row that are still to be tried */
} Search;

/* grid_next gives each of the faction's units within range, in an order that every machine shares, and then
 * null. */
Search grid_search(const Grid *grid, uint32_t faction, Vector centre, float range);
const Sighting *grid_next(Search *search);

/* The faction's nearest unit within range, or null. */
cvy_entity grid_nearest(const Grid *grid, uint32_t faction, Vector centre, float range);

#endif
