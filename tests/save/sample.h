/* A small world that uses everything that a file can hold. The tests and the fuzzer share it. format-1.cvy
 * was saved from it, so its types and systems must keep their names and fields. */
#ifndef COVEY_TESTS_SAVE_SAMPLE_H
#define COVEY_TESTS_SAVE_SAMPLE_H

#include <covey/covey.h>

typedef struct Place {
    int32_t x, y;
} Place;
CVY_COMPONENT(Place);

/* With padding. */
typedef struct Aim {
    uint8_t mode;
    cvy_entity target;
    char label[6];
} Aim;
CVY_COMPONENT(Aim, .fields = CVY_FIELDS(CVY_FIELD(Aim, mode, CVY_U8), CVY_ENTITY_FIELD(Aim, target),
                                        CVY_FIELD(Aim, label, CVY_CHAR)));

CVY_BUFFER(Route, uint16_t, 4);
CVY_TAG(Marked, .kind = CVY_ENABLEABLE);

typedef uint32_t Shield, Body, Cache, Ping, Sighting, Footprint;
CVY_COMPONENT(Shield, .kind = CVY_ENABLEABLE);
CVY_COMPONENT(Body, .kind = CVY_CLEANUP);
CVY_COMPONENT(Cache, .kind = CVY_TRANSIENT);
CVY_COMPONENT(Ping);
CVY_COMPONENT(Sighting);
CVY_COMPONENT(Footprint);

/* Owns a string from malloc, or is null. Its load hook refuses a zero byte. */
typedef char *Title;
extern long sample_live_titles;
Title sample_title(const char *text);
void sample_title_copy(void *to, const void *from, void *context);
void sample_title_destroy(void *value, void *context);
size_t sample_title_save(const void *value, void *bytes, size_t capacity, void *context);
bool sample_title_load(void *value, const void *bytes, size_t size, void *context);
CVY_COMPONENT(Title, .copy = sample_title_copy, .destroy = sample_title_destroy, .save = sample_title_save,
              .load = sample_title_load);

/* A resource. The systems fold all that they see into `digest`, so that the hash shows any difference in it.
 */
typedef struct Journal {
    uint64_t digest;
    cvy_entity captain, mate, wreck;
    cvy_query shielded;
    cvy_blob chart;
} Journal;
CVY_COMPONENT(Journal);

#define SAMPLE_TYPES CVY_TYPES(CVY_TYPE(Title))
#define SAMPLE_DT 0.016f
#define SAMPLE_CHART "north by north-west"

/* Each returns false if a call failed. */
bool sample_create_systems(cvy_world *world);
bool sample_spawn(cvy_world *world, size_t extra_entities);
bool sample_step(cvy_world *world, int frames);

/* All three. */
bool sample_build(cvy_world *world, size_t extra_entities, int frames);

#endif
