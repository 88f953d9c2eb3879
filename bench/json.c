/* The scene case: loading a level of JSON into an empty world, against Jansson's parsing it and no more. */
#include "harness.h"

#include <covey/covey.h>
#include <covey/json.h>

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Place {
    float x, y, z;
} Place;
CVY_COMPONENT(Place, .fields = CVY_FIELDS(CVY_FIELD(Place, x, CVY_F32), CVY_FIELD(Place, y, CVY_F32),
                                          CVY_FIELD(Place, z, CVY_F32)));

typedef struct Fighter {
    cvy_entity target;
    int32_t health, stance;
} Fighter;
CVY_COMPONENT(Fighter,
              .fields = CVY_FIELDS(CVY_RELATION(Fighter, target, CVY_THEN_CLEAR),
                                   CVY_FIELD(Fighter, health, CVY_I32), CVY_FIELD(Fighter, stance, CVY_I32)),
              .details = CVY_DETAILS(CVY_ENUM(stance, {"idle", 0}, {"guard", 1})));
CVY_BUFFER(Patrol, int32_t, 4, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_I32)));

typedef struct level {
    char *text;
    size_t size;
    cvy_world *world;
    uint64_t count; /* of the entities that the last round found */
} level;

/* A third of the entities are scenery. The others are named fighters that aim at each other, of which half
 * are instances of a prefab. */
static void write_entity(FILE *stream, size_t index, size_t count)
{
    const double x = (double)(bench_hash(&index, sizeof index) % 100000) / 100;
    const size_t target = (index * 7919 % (count / 3)) * 3 + 1;
    if (index % 3 == 0) {
        (void)fprintf(stream, "{\"components\": {");
    } else if (index % 3 == 1) {
        (void)fprintf(stream,
                      "{\"name\": \"unit %zu\", \"components\": {\"Fighter\": {\"target\": \"unit %zu\", "
                      "\"health\": 80, \"stance\": \"guard\"}, \"Patrol\": [1, 2, 3], ",
                      index, target);
    } else {
        (void)fprintf(stream,
                      "{\"name\": \"unit %zu\", \"prefab\": \"soldier\", \"components\": {\"Fighter\": "
                      "{\"target\": \"unit %zu\"}, ",
                      index, target);
    }
    (void)fprintf(stream, "\"Place\": {\"x\": %.2f, \"y\": 1.5, \"z\": %.2f}}}", x + 1, 1001 - x);
}

static void *create(const bench_load *load)
{
    level *self = bench_array(1, sizeof *self);
    FILE *stream = open_memstream(&self->text, &self->size);
    bench_require(stream, "memory for the scene");
    (void)fprintf(stream,
                  "{\"prefabs\": [{\"name\": \"soldier\", \"components\": {\"Fighter\": {\"health\": 100}, "
                  "\"Patrol\": [4, 5], \"Place\": {}}}],\n\"entities\": [\n");
    for (size_t i = 0; i < load->entities; i++) {
        (void)fputs(i ? ",\n" : "", stream);
        write_entity(stream, i, load->entities);
    }
    bench_require(fputs("]}\n", stream) >= 0 && fclose(stream) == 0, "memory for the scene");
    return self;
}

static void empty_world(void *state)
{
    level *self = state;
    cvy_world_destroy(self->world);
    self->world = cvy_world_create(&(cvy_world_desc){.workers = 1, .on_error = bench_end_on_error});
}

static void load_level(void *state)
{
    level *self = state;
    const cvy_json_desc desc = {.types = CVY_TYPES(CVY_TYPE(Place), CVY_TYPE(Fighter), CVY_TYPE(Patrol))};
    bench_require(!cvy_json_load_text(self->world, self->text, self->size, &desc, NULL), "loading the scene");
    self->count = cvy_world_count(self->world);
}

static void parse_level(void *state)
{
    level *self = state;
    json_t *json = json_loadb(self->text, self->size, 0, NULL);
    self->count = json_array_size(json_object_get(json, "prefabs")) +
                  json_array_size(json_object_get(json, "entities"));
    json_decref(json);
}

static uint64_t count_entities(void *state)
{
    return ((const level *)state)->count;
}

static void destroy(void *state)
{
    level *self = state;
    cvy_world_destroy(self->world);
    free(self->text);
    bench_release(self);
}

void bench_list_json(bench_suite *suite)
{
    static const bench_side loading = {.name = "Covey",
                                       .create = create,
                                       .prepare = empty_world,
                                       .run = load_level,
                                       .checksum = count_entities,
                                       .destroy = destroy};
    static const bench_side parsing = {.name = "Jansson's parse",
                                       .create = create,
                                       .run = parse_level,
                                       .checksum = count_entities,
                                       .destroy = destroy};
    const bench_row row = {.name = "json-load",
                           .load = {.entities = 100000},
                           .ours = &loading,
                           .unit = BENCH_MS,
                           .note =
                               "both sides parse the text and free its tree; Covey also makes the entities."};
    bench_add_at(suite, row, 1, &parsing, 2);
}
