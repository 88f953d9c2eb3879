/* Ids, which name an entity in every world, and parcels, which are bytes that carry entities between worlds.
 * docs/parcels.md has examples, and describes the format.
 *
 *   server: cvy_parcel_make(out, CVY_PARCEL_CHANGES, &parcel);  send(parcel.bytes, parcel.size);
 *   client: cvy_parcel_apply(in, bytes, size); */
#ifndef COVEY_PARCELS_H
#define COVEY_PARCELS_H

#include <covey/index.h>
#include <covey/save.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The format that this version writes. It reads this one and every earlier one. */
#define CVY_PARCEL_FORMAT 1

/* An id has its world's `birth_shard` above this many bits, and in them a count that starts at one. */
#define CVY_ID_COUNT_BITS 48
#define CVY_MAX_ID_SHARDS 65536

/* Spawn an entity with CVY_ZERO(cvy_id), or add this type, and the world gives it the next id, in replay
 * order. So it does for instances, and for entities that come in a scene. Only parcels keep an id. Read it as
 * any component, but never write or remove it. */
typedef struct cvy_id {
    CVY_ALIGNAS_(8) uint64_t value;
} cvy_id;
CVY_COMPONENT(cvy_id, .fields = CVY_FIELDS(CVY_FIELD(cvy_id, value, CVY_U64)));

/* On an entity that stands for one that is not here. It has that entity's id, and cvy_disabled hides it. If
 * the entity arrives, it takes over this handle. A stand-in that nothing refers to is destroyed in time. */
CVY_TAG(cvy_stand_in, .kind = CVY_MANAGED_);

/* Host. The entity or stand-in that has an id, or zero. A system declares CVY_INDEX(cvy_id, value), and calls
 * cvy_holders itself. */
static inline cvy_entity cvy_find_id(cvy_world *world, uint64_t id)
{
    const cvy_entities found = cvy_holders(cvy_get_index(world, cvy_id, value), id);
    return found.count ? found.items[0] : 0;
}

/* Makes one world's parcels, or applies them. It keeps a baseline: what the other end is known to have. That
 * is no part of the world's state, so no hash, snapshot or save has it. */
typedef struct cvy_endpoint cvy_endpoint;

typedef struct cvy_endpoint_desc {
    /* The entities to send, which all need an id. It may have no CVY_CHANGED term, and must outlast the
     * endpoint. Default: the endpoint only applies parcels. */
    cvy_query query;
    /* What travels, in any order; both ends list the same. cvy_links stands for parents and the order of
     * children. Default: all that each entity has but local types, which serves only to copy and move. */
    const cvy_types *types;
} cvy_endpoint_desc;

/* Host. Makes an endpoint, valid until it or its world is destroyed. Null on failure. */
CVY_API cvy_endpoint *cvy_endpoint_create_sized(cvy_world *world, const cvy_endpoint_desc *desc,
                                                size_t desc_size);
static inline cvy_endpoint *cvy_endpoint_create(cvy_world *world, const cvy_endpoint_desc *desc)
{
    return cvy_endpoint_create_sized(world, desc, sizeof *desc);
}

/* Host. Frees an endpoint, and leaves the entities as they are. Null is allowed. */
CVY_API void cvy_endpoint_destroy(cvy_endpoint *endpoint);

enum cvy_parcel_kind {
    /* What has changed since the endpoint's last whole parcel or parcel of changes. If there was none, or if
     * making one has failed since, the parcel is whole. */
    CVY_PARCEL_CHANGES = 1,
    /* All that matches. Any receiver takes it, and can then apply the changes that follow. */
    CVY_PARCEL_WHOLE,
    CVY_PARCEL_COPY, /* all that matches, outside any baseline */
    /* The same, and the entities leave: each becomes a stand-in. Refused if one would lose something that the
     * endpoint does not list, other than a local or cleanup component, or a member that has no field. */
    CVY_PARCEL_MOVE
};

typedef struct cvy_parcel {
    const void *bytes;
    size_t size;
    size_t entities; /* that it carries, changes or takes away */
} cvy_parcel;

/* Host. Makes a parcel, whose bytes are valid until the endpoint makes another or is destroyed. */
CVY_API cvy_result cvy_parcel_make(cvy_endpoint *endpoint, enum cvy_parcel_kind kind, cvy_parcel *out);

/* Host. Applies a parcel, whose bytes need not be aligned and are not kept. A refusal changes nothing:
 * CVY_ERROR_FORMAT if it is truncated or corrupt, CVY_ERROR_TYPE if it has other types, and CVY_ERROR_STALE
 * if it has changes for another baseline, or for an entity that is no longer here. */
CVY_API cvy_result cvy_parcel_apply(cvy_endpoint *endpoint, const void *bytes, size_t size);

/* Host. Compares the entities that whole parcels and changes have brought with what the sender had when it
 * made the last of those. CVY_ERROR_STALE if they differ. It reads all those entities. */
CVY_API cvy_result cvy_parcel_check(cvy_endpoint *endpoint);

#ifdef __cplusplus
}
#endif

#endif
