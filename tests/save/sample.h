/* A small world that uses everything that a file can hold. The tests and the fuzzer share it. format-1.cvy
 * was saved from it, so its types and systems must keep their names and fields. */
#ifndef COVEY_TESTS_SAVE_SAMPLE_H
#define COVEY_TESTS_SAVE_SAMPLE_H

#include "title.h"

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

/* What format-1.cvy lacks: sparse types, relations, unread reactions and a query that filters by value. */
typedef uint32_t Venom;
typedef Title Nickname;
CVY_COMPONENT(Venom, .kind = CVY_SPARSE, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_U32)));
CVY_TAG(Dazed, .kind = CVY_SPARSE);
CVY_COMPONENT(Nickname, .kind = CVY_SPARSE, .copy = sample_title_copy, .destroy = sample_title_destroy,
              .save = sample_title_save, .load = sample_title_load);

typedef struct Mooring {
    cvy_entity quay;
} Mooring;
CVY_COMPONENT(Mooring, .fields = CVY_FIELDS(CVY_RELATION(Mooring, quay, CVY_THEN_DESTROY)));
CVY_BUFFER(Towed, Mooring, 1, .kind = CVY_SPARSE,
           .fields = CVY_FIELDS(CVY_RELATION(Mooring, quay, CVY_THEN_REMOVE)));

#define HARBOUR_TYPES CVY_TYPES(CVY_TYPE(Title), CVY_TYPE(Nickname))

/* These add the harbour, which has those types, to the sample or to an empty world. */
bool sample_create_harbour_systems(cvy_world *world);
bool sample_build_harbour(cvy_world *world);

#endif
