/* The one codec for parcels: it writes a list of entities as bytes, and reads bytes into a world. Endpoints
 * add baselines to it, and shards call it directly. docs/parcels.md describes the format.
 *
 * Every function is for the thread that drives the store, while no system runs. Each reports its failure. */
#ifndef COVEY_PARCELS_CODEC_H
#define COVEY_PARCELS_CODEC_H

#include "change/ids.h"

typedef CVY_VECTOR(char) cvy_parcel_bytes;

/* A list of types, and working memory that is kept from one parcel to the next. */
typedef struct cvy_codec cvy_codec;

/* Registers the types. With null `types` the list is open: a parcel gets all that its entities have but local
 * types, and whoever reads it must have met those that are not built in. Null on failure. */
cvy_codec *cvy_codec_create(cvy_store *store, const cvy_types *types);
void cvy_codec_destroy(cvy_codec *codec);

/* Adds cvy_id to those of the entities that lack it, and to all that their listed types refer to. */
cvy_result cvy_codec_give_ids(cvy_codec *codec, const cvy_entity *entities, size_t count);

/* Appends a parcel of the entities to `out`, which grows through the store's allocator. They are distinct and
 * alive, and they and all that they refer to have ids. On failure `out` keeps its count. */
cvy_result cvy_codec_write(cvy_codec *codec, const cvy_entity *entities, size_t count, cvy_parcel_bytes *out);

/* Fails if a type of the parcel that was last written has members that its fields leave out. Those do not
 * travel, so whoever is about to retire the entities asks first. */
cvy_result cvy_codec_require_whole_values(cvy_codec *codec);

/* What a reader does beyond the parcel, in the same move. Both types are plain, and not in the parcel. */
typedef struct cvy_arrival {
    cvy_component *with;    /* null, or a type that every entity gets */
    const void *value;      /* of that type; null is zero */
    cvy_component *without; /* null, or a type whose holders are replaced as stand-ins are, and lose it */
    cvy_entity_list *out;   /* null, or a list to which the entities are appended, in the parcel's order */
} cvy_arrival;

/* Applies such a parcel, or changes nothing. An entity that is here already keeps its handle, and the types
 * that the parcel does not list; a stand-in keeps only its cleanup components. `arrival` may be null. */
cvy_result cvy_codec_read(cvy_codec *codec, const void *bytes, size_t size, const cvy_arrival *arrival);

/* Turns distinct entities that have ids into stand-ins, or changes nothing. Each leaves its parent, and keeps
 * only its children and the cleanup components that the codec does not list. */
cvy_result cvy_codec_retire(cvy_codec *codec, const cvy_entity *entities, size_t count);

/* Finds the entity that has a sound id, or makes a stand-in for it. The store has had a codec. */
cvy_result cvy_stand_in_keep(cvy_store *store, uint64_t id, cvy_entity *out);

/* Destroys the stand-ins that no component, resource, event or list refers to, if enough have gathered to pay
 * for the search. Whether it does follows from the world's state alone. No function above calls it. */
void cvy_stand_ins_sweep(cvy_store *store);

#endif
