/* Applying a parcel takes three steps. read.c checks every byte, and builds the values that own something.
 * plan.c checks the parcel against the world, and reserves all that it needs. arrive.c then changes the
 * world, and cannot fail. */
#ifndef COVEY_PARCELS_READER_H
#define COVEY_PARCELS_READER_H

#include "parcels/wire.h"

#include "features/id_state.h"

/* What whole parcels and changes have brought to one endpoint. It holds an id while the sender has the
 * entity. After that the id is gone, but is remembered as long as a restore could bring the entity back. */
typedef struct cvy_received {
    cvy_id_user user;  /* lists it with those of the world's other endpoints */
    uint64_t baseline; /* zero before the first */
    uint64_t digest;
    cvy_map ids; /* by cvy_id_map_key: the record's own address if the id is held, or else a mark */
    size_t gone, gone_kept; /* at least as many ids as are gone; that number after the last sweep */
    bool is_second_mark;    /* a sweep gives the other of two marks to the gone ids that it keeps */
} cvy_received;

static inline void *cvy_received_gone_mark(const cvy_received *self)
{
    return (void *)(uintptr_t)(1 + self->is_second_mark);
}

/* True if a restore has brought back the entity of an id that is gone. */
static inline bool cvy_gone_id_is_back(const cvy_codec *codec, uint64_t id)
{
    const cvy_table *table = cvy_table_of_entity(codec->store, cvy_ids_find(codec->store, id));
    return table && !cvy_table_has(table, codec->stand_in);
}

/* Bits of cvy_mention.roles. */
enum {
    CVY_MENTION_CARRIED = 1,
    CVY_MENTION_LEAVES = 2,
    CVY_MENTION_DESTROYED = 4,
    CVY_MENTION_TARGET = 8, /* of an entity field */
    CVY_MENTION_PARENT = 16,
    CVY_MENTION_CHILD = 32,     /* the parcel gives it a parent, or none */
    CVY_MENTION_DETACHED = 64,  /* from the parent that it has now */
    CVY_MENTION_RELEASED = 128, /* it leaves this endpoint, but stays in the world, since another has it */
    CVY_MENTION_GOES = CVY_MENTION_LEAVES | CVY_MENTION_RELEASED | CVY_MENTION_DESTROYED,
    CVY_MENTION_SUBJECT = CVY_MENTION_CARRIED | CVY_MENTION_GOES
};

typedef struct cvy_parcel_reader {
    cvy_codec *codec;
    cvy_received *received; /* null unless the parcel is whole, or has changes */
    cvy_arrival arrival;
    cvy_parcel_header header;
    const char *at, *end;
    uint64_t last_id;
    size_t staged_used; /* the bytes of `staged` that the world has taken */
} cvy_parcel_reader;

/* Applies a parcel of any kind; without `received`, only a copy. The codec's `family` then lists the entities
 * that it destroyed. */
cvy_result cvy_codec_receive(cvy_codec *codec, const void *bytes, size_t size, const cvy_arrival *arrival,
                             cvy_received *received);

/* Fails the call unless the condition holds. `fault` says how the parcel is corrupt. False after any failure.
 */
bool cvy_parcel_require(cvy_parcel_reader *self, bool condition, const char *fault);

/* After a failure, these give zero and null. */
uint64_t cvy_parcel_number(cvy_parcel_reader *self);
const char *cvy_parcel_take(cvy_parcel_reader *self, uint64_t count, size_t size);

/* Finds or makes the mention of an id, and gives it roles. The pointer lasts until the next such call. */
cvy_mention *cvy_parcel_mention(cvy_parcel_reader *self, uint64_t id, uint32_t roles);

/* Mentions an entity that earlier parcels brought, and that no longer matches their sender's query. */
void cvy_parcel_mention_leaver(cvy_parcel_reader *self, uint64_t id);

/* Null if the parcel does not mention the id. */
static inline cvy_mention *cvy_mention_find(const cvy_codec *codec, uint64_t id)
{
    const size_t number = (uintptr_t)cvy_map_find(&codec->mentioned, cvy_id_map_key(codec->store, id));
    return number ? &codec->mentions.items[number - 1] : NULL;
}

static inline cvy_mention *cvy_run_mention(const cvy_codec *codec, const cvy_wire_run *run, size_t i)
{
    return &codec->mentions.items[codec->carried.items[run->first + i]];
}

static inline bool cvy_run_has(const cvy_wire_run *run, size_t type)
{
    return run->shape[type / 8] >> type % 8 & 1;
}

/* True if an entity of this table keeps only its cleanup components when a parcel carries it. */
static inline bool cvy_arrival_replaces(const cvy_codec *codec, const cvy_arrival *arrival,
                                        const cvy_table *from)
{
    return cvy_table_has(from, codec->stand_in) ||
           (arrival->without && cvy_table_has(from, arrival->without));
}

bool cvy_parcel_plan(cvy_parcel_reader *self);
void cvy_parcel_commit(cvy_parcel_reader *self);

#endif
