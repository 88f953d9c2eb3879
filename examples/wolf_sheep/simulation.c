/* The systems of the WolfSheep model. A frame is one step:
 *
 *   roam     each sheep moves, and bids for its cell if the grass there is grown;
 *   graze    the first bidder for a cell eats; each sheep starves, breeds or just lives on;
 *            (a sync point, so that the wolves find the lambs and not the starved)
 *   prowl    each wolf moves;
 *   track    all animals leave tracks in their cells;
 *   meet     where both species have, each wolf wants a sheep and each sheep offers itself;
 *   feed     a wolf eats its partner; each wolf starves, breeds or just lives on;
 *   regrow   the grass grows, and the tracks fade.
 *
 * The model has the animals act one at a time, in random order. That order matters only among those in one
 * cell, and there the random priorities of their bids stand for it.
 *
 * In a shard, an animal must have reached its strip before it acts. So two systems replace roam and prowl:
 *
 *   wander   each animal moves, and migrates if it has left the strip;
 *            (an exchange)
 *   sniff    each sheep bids for its cell if the grass there is grown. */
#include "wolf_sheep/simulation.h"

#include <stdlib.h>
#include <string.h>

/* Each use of random numbers has streams of its own. */
typedef enum {
    STREAM_GRASS,
    STREAM_SPAWN,
    STREAM_MOVE,
    STREAM_MEET,
    STREAM_BREED,
    STREAM_COUNT
} Stream;

typedef struct {
    uint16_t x, y;
} Place;
typedef double Energy;

CVY_COMPONENT(Place, .fields = CVY_FIELDS(CVY_FIELD(Place, x, CVY_U16), CVY_FIELD(Place, y, CVY_U16)));
CVY_COMPONENT(Energy, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_F64)));

/* The key of both is a cell. Only sheep have the first. */
CVY_BID(Grazing);
CVY_BID(Hunt);

/* Resources with an item for each cell: the steps until its grass is grown, and who is there. */
CVY_BUFFER(Grass, uint8_t, 1);
CVY_BUFFER(Tracks, uint8_t, 1);
enum {
    SHEEP_TRACK = 1,
    WOLF_TRACK = 2
};

/* Batches are the same at any worker count, so one stream can serve a whole batch. */
static cvy_random batch_stream(const cvy_batch *batch, const Model *model, Stream use)
{
    return cvy_random_stream(model->seed * STREAM_COUNT + use, batch->tick, batch->entities[0]);
}

static Strip strip_or_field(const Strip *strip, const Model *model)
{
    return strip ? *strip : (Strip){0, model->side};
}

/* A world numbers its cells from its own first row. */
static size_t cell_of(const Model *model, uint32_t first_row, Place place)
{
    return (size_t)(place.y - first_row) * model->side + place.x;
}

/* Moves to one of the eight cells around, within the field. Returns a random priority for a bid there. */
static inline uint32_t walk(const Model *model, Place *place, cvy_random *random)
{
    static const int8_t steps[8][2] = {{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}};
    for (;;) {
        const uint64_t bits = cvy_random_next(random);
        const uint32_t x = (uint32_t)(place->x + steps[bits % 8][0]);
        const uint32_t y = (uint32_t)(place->y + steps[bits % 8][1]);
        if (x < model->side && y < model->side) {
            *place = (Place){(uint16_t)x, (uint16_t)y};
            return (uint32_t)(bits >> 32);
        }
    }
}

static void spawn_sheep(cvy_commands *commands, size_t count, const Place *places, const Energy *energies)
{
    cvy_defer_spawn_many(commands, count, NULL, CVY_ZERO(Sheep), CVY_ARRAY(Place, places),
                         CVY_ARRAY(Energy, energies), CVY_ZERO(Grazing), CVY_ZERO(Hunt));
}

static void spawn_wolves(cvy_commands *commands, size_t count, const Place *places, const Energy *energies)
{
    cvy_defer_spawn_many(commands, count, NULL, CVY_ZERO(Wolf), CVY_ARRAY(Place, places),
                         CVY_ARRAY(Energy, energies), CVY_ZERO(Hunt));
}

typedef void (*SpawnFn)(cvy_commands *commands, size_t count, const Place *places, const Energy *energies);

/* Ends the step of a batch of animals. Each pays for its move, and then starves or may share its energy with
 * one young. One command for all deaths and one for all births are much quicker than one for each. */
static void starve_or_breed(cvy_batch *batch, const Model *model, const Species *species, SpawnFn spawn)
{
    const Place *place = cvy_read(batch, Place);
    Energy *energy = cvy_write(batch, Energy);
    cvy_entity *starved = cvy_scratch(batch, cvy_entity, batch->count);
    Place *young_places = cvy_scratch(batch, Place, batch->count);
    Energy *young_energies = cvy_scratch(batch, Energy, batch->count);
    if (!starved || !young_places || !young_energies) {
        return;
    }

    /* Each animal is written to the lists, and kept only by counting it: a branch would be mispredicted. */
    size_t deaths = 0, births = 0;
    cvy_random random = batch_stream(batch, model, STREAM_BREED);
    for (size_t i = 0; i < batch->count; i++) {
        const bool fertile = cvy_random_double(&random) < species->fertility;
        const bool starves = energy[i] - 1 < species->least_energy;
        const bool breeds = fertile & !starves;
        energy[i] = (energy[i] - 1) * (1 - 0.5 * breeds);
        starved[deaths] = batch->entities[i];
        young_places[births] = place[i];
        young_energies[births] = energy[i];
        deaths += starves;
        births += breeds;
    }
    cvy_defer_destroy_many(batch->commands, starved, deaths);
    spawn(batch->commands, births, young_places, young_energies);
}

static void roam(cvy_batch *batch)
{
    const Model *model = cvy_read_resource(batch, Model);
    const Grass *grass = cvy_read_resource(batch, Grass);
    const uint8_t *countdown = cvy_items(grass);
    Place *place = cvy_write(batch, Place);
    Grazing *bid = cvy_write(batch, Grazing);
    cvy_random random = batch_stream(batch, model, STREAM_MOVE);
    for (size_t i = 0; i < batch->count; i++) {
        bid[i].priority = walk(model, &place[i], &random);
        bid[i].key = cell_of(model, 0, place[i]);
        bid[i].role = countdown[bid[i].key] == 0 ? CVY_WANTS : CVY_ABSTAINS;
    }
}

static void wander(cvy_batch *batch)
{
    const Model model = *cvy_read_resource(batch, Model);
    const Strip strip = *cvy_read_resource(batch, Strip);
    const uint32_t shard = cvy_read_resource(batch, cvy_shard)->index;
    Place *place = cvy_write(batch, Place);
    cvy_random random = batch_stream(batch, &model, STREAM_MOVE);
    for (size_t i = 0; i < batch->count; i++) {
        walk(&model, &place[i], &random);
        if (place[i].y - strip.first_row >= strip.rows) {
            cvy_migrate(batch, batch->entities[i], place[i].y < strip.first_row ? shard - 1 : shard + 1);
        }
    }
}

static void sniff(cvy_batch *batch)
{
    const Model model = *cvy_read_resource(batch, Model);
    const Strip strip = *cvy_read_resource(batch, Strip);
    const Grass *grass = cvy_read_resource(batch, Grass);
    const uint8_t *countdown = cvy_items(grass);
    const Place *place = cvy_read(batch, Place);
    Grazing *bid = cvy_write(batch, Grazing);
    cvy_random random = batch_stream(batch, &model, STREAM_GRASS);
    for (size_t i = 0; i < batch->count; i++) {
        bid[i].priority = (uint32_t)cvy_random_next(&random);
        bid[i].key = cell_of(&model, strip.first_row, place[i]);
        bid[i].role = countdown[bid[i].key] == 0 ? CVY_WANTS : CVY_ABSTAINS;
    }
}

/* A cell has one bidder of rank zero, so no two batches touch the same grass, as `scatter` promises. */
static void graze(cvy_batch *batch)
{
    const Model *model = cvy_read_resource(batch, Model);
    Grass *grass = cvy_write_resource(batch, Grass);
    uint8_t *countdown = cvy_items(grass);
    const Grazing *bid = cvy_read(batch, Grazing);
    Energy *energy = cvy_write(batch, Energy);
    for (size_t i = 0; i < batch->count; i++) {
        if (bid[i].role == CVY_WANTS && bid[i].rank == 0) {
            countdown[bid[i].key] = (uint8_t)model->regrowth;
            energy[i] += model->sheep.gain;
        }
    }
    starve_or_breed(batch, model, &model->sheep, spawn_sheep);
}

static void prowl(cvy_batch *batch)
{
    const Model *model = cvy_read_resource(batch, Model);
    Place *place = cvy_write(batch, Place);
    cvy_random random = batch_stream(batch, model, STREAM_MOVE);
    for (size_t i = 0; i < batch->count; i++) {
        walk(model, &place[i], &random);
    }
}

/* Only sheep have Grazing, and a batch is all of one species. */
static bool holds_sheep(cvy_batch *batch)
{
    return cvy_read(batch, Grazing) != NULL;
}

/* These batches write to the same cells, and so run in order. */
static void track(cvy_batch *batch)
{
    const Model model = *cvy_read_resource(batch, Model);
    const Strip strip = strip_or_field(cvy_read_resource(batch, Strip), &model);
    Tracks *tracks = cvy_write_resource(batch, Tracks);
    uint8_t *seen = cvy_items(tracks);
    const Place *place = cvy_read(batch, Place);
    const uint8_t own = holds_sheep(batch) ? SHEEP_TRACK : WOLF_TRACK;
    for (size_t i = 0; i < batch->count; i++) {
        seen[cell_of(&model, strip.first_row, place[i])] |= own;
    }
}

/* Most animals share their cell with none of the other species. They abstain, and need no ranking. */
static void meet(cvy_batch *batch)
{
    const Model *model = cvy_read_resource(batch, Model);
    const Strip strip = strip_or_field(cvy_read_resource(batch, Strip), model);
    const Tracks *tracks = cvy_read_resource(batch, Tracks);
    const uint8_t *seen = cvy_items(tracks);
    const Place *place = cvy_read(batch, Place);
    Hunt *bid = cvy_write(batch, Hunt);
    const uint32_t role = holds_sheep(batch) ? CVY_OFFERS : CVY_WANTS;
    cvy_random random = batch_stream(batch, model, STREAM_MEET);
    for (size_t i = 0; i < batch->count; i++) {
        bid[i].priority = (uint32_t)cvy_random_next(&random);
        bid[i].key = cell_of(model, strip.first_row, place[i]);
        bid[i].role = seen[bid[i].key] == (SHEEP_TRACK | WOLF_TRACK) ? role : CVY_ABSTAINS;
    }
}

static void feed(cvy_batch *batch)
{
    const Model *model = cvy_read_resource(batch, Model);
    const Hunt *bid = cvy_read(batch, Hunt);
    Energy *energy = cvy_write(batch, Energy);
    cvy_entity *eaten = cvy_scratch(batch, cvy_entity, batch->count);
    if (!eaten) {
        return;
    }
    size_t meals = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const bool eats = bid[i].partner != 0;
        eaten[meals] = bid[i].partner;
        meals += eats;
        energy[i] += eats * model->wolf.gain;
    }
    cvy_defer_destroy_many(batch->commands, eaten, meals);
    starve_or_breed(batch, model, &model->wolf, spawn_wolves);
}

static void regrow(cvy_batch *batch)
{
    Grass *grass = cvy_write_resource(batch, Grass);
    uint8_t *countdown = cvy_items(grass);
    const size_t cells = grass->count;
    for (size_t cell = 0; cell < cells; cell++) {
        countdown[cell] = (uint8_t)(countdown[cell] - (countdown[cell] > 0));
    }
    Tracks *tracks = cvy_write_resource(batch, Tracks);
    memset(cvy_items(tracks), 0, tracks->count);
}

void wolf_sheep_create_systems(cvy_world *world)
{
    const bool is_shard = cvy_get_resource(world, cvy_shard) != NULL;
    if (is_shard) {
        cvy_system_create(world, &(cvy_system_desc){
                                     .name = "wander",
                                     .terms = CVY_TERMS(
                                         CVY_WRITE(Place), CVY_READ_RESOURCE(Model), CVY_READ_RESOURCE(Strip),
                                         CVY_READ_RESOURCE(cvy_shard), CVY_SEND(cvy_migrate_request)),
                                     .each = wander,
                                     .group = CVY_INITIALIZATION,
                                 });
    }
    const cvy_group sheep = cvy_group_create(world, &(cvy_group_desc){.name = "sheep", .sync = true});
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = is_shard ? "sniff" : "roam",
                                 .terms = CVY_TERMS(CVY_WRITE(Place), CVY_WRITE(Grazing), CVY_RANK(Grazing),
                                                    CVY_READ_RESOURCE(Grass), CVY_READ_RESOURCE(Model),
                                                    CVY_READ_RESOURCE(Strip)),
                                 .each = is_shard ? sniff : roam,
                                 .group = sheep,
                             });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "graze",
                                 .terms = CVY_TERMS(CVY_READ(Grazing), CVY_READ(Place), CVY_WRITE(Energy),
                                                    CVY_WRITE_RESOURCE(Grass), CVY_READ_RESOURCE(Model)),
                                 .each = graze,
                                 .group = sheep,
                                 .scatter = true,
                             });
    if (!is_shard) {
        cvy_system_create(world,
                          &(cvy_system_desc){
                              .name = "prowl",
                              .terms = CVY_TERMS(CVY_WITH(Wolf), CVY_WRITE(Place), CVY_READ_RESOURCE(Model)),
                              .each = prowl,
                          });
    }
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "track",
                                 .terms = CVY_TERMS(CVY_READ(Place), CVY_READ(Grazing, CVY_OPTIONAL),
                                                    CVY_WRITE_RESOURCE(Tracks), CVY_READ_RESOURCE(Model),
                                                    CVY_READ_RESOURCE(Strip)),
                                 .each = track,
                             });
    cvy_system_create(world,
                      &(cvy_system_desc){
                          .name = "meet",
                          .terms = CVY_TERMS(CVY_READ(Place), CVY_READ(Grazing, CVY_OPTIONAL),
                                             CVY_WRITE(Hunt), CVY_RANK(Hunt), CVY_READ_RESOURCE(Tracks),
                                             CVY_READ_RESOURCE(Model), CVY_READ_RESOURCE(Strip)),
                          .each = meet,
                      });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "feed",
                                 .terms = CVY_TERMS(CVY_WITH(Wolf), CVY_READ(Hunt), CVY_READ(Place),
                                                    CVY_WRITE(Energy), CVY_READ_RESOURCE(Model)),
                                 .each = feed,
                             });
    cvy_system_create(world, &(cvy_system_desc){
                                 .name = "regrow",
                                 .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Grass), CVY_WRITE_RESOURCE(Tracks)),
                                 .run = regrow,
                             });
}

static void sow(cvy_world *world, const Model *model, Strip strip)
{
    const size_t cells = (size_t)strip.rows * model->side;
    uint8_t *countdown = calloc(cells, 1);
    if (!countdown) {
        cvy_world_fail(world, "there is no memory for the grass");
        return;
    }
    cvy_set_resource(world, Tracks, CVY_ITEMS(countdown, cells)); /* still all zero */
    cvy_random random = cvy_random_stream(model->seed * STREAM_COUNT + STREAM_GRASS, 0, 0);
    for (size_t cell = 0; cell < cells; cell++) {
        const bool grown = cvy_random_below(&random, 2);
        countdown[cell] = grown ? 0 : (uint8_t)(1 + cvy_random_below(&random, model->regrowth));
    }
    cvy_set_resource(world, Grass, CVY_ITEMS(countdown, cells));
    free(countdown);
}

void wolf_sheep_spawn(cvy_world *world, const Model *model)
{
    cvy_set_resource_from(world, Model, model);
    const Strip strip = strip_or_field(cvy_get_resource(world, Strip), model);
    sow(world, model, strip);

    cvy_commands *commands = cvy_commands_create(world);
    if (!commands) {
        return;
    }
    cvy_random random = cvy_random_stream(model->seed * STREAM_COUNT + STREAM_SPAWN, 0, 0);
    for (size_t i = 0; i < (size_t)model->first_sheep + model->first_wolves; i++) {
        const bool sheep = i < model->first_sheep;
        const uint16_t x = (uint16_t)cvy_random_below(&random, model->side);
        const uint16_t y = (uint16_t)(strip.first_row + cvy_random_below(&random, strip.rows));
        const uint64_t most = (uint64_t)(2 * (sheep ? model->sheep.gain : model->wolf.gain));
        const Energy energy = (Energy)(1 + cvy_random_below(&random, most));
        (sheep ? spawn_sheep : spawn_wolves)(commands, 1, &(Place){x, y}, &energy);
    }
    cvy_commands_submit(world, commands);
    cvy_commands_destroy(commands);
    cvy_world_sync(world);
}

Census wolf_sheep_census(cvy_world *world)
{
    const cvy_query wolves = cvy_query_create(world, CVY_TERMS(CVY_WITH(Wolf)));
    const cvy_query sheep = cvy_query_create(world, CVY_TERMS(CVY_WITH(Sheep)));
    Census census = {.sheep = cvy_query_count(world, sheep), .wolves = cvy_query_count(world, wolves)};
    cvy_query_destroy(world, sheep);
    cvy_query_destroy(world, wolves);

    const Grass *grass = cvy_get_resource(world, Grass);
    const uint8_t *countdown = cvy_items(grass);
    for (size_t cell = 0; cell < grass->count; cell++) {
        census.grass += countdown[cell] == 0;
    }
    return census;
}
