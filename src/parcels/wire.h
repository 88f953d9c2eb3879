/* What the files of the codec share: the envelope, the numbers and the form of each type on the wire.
 * docs/parcels.md describes it all. Parcels of a released format must apply for ever: add to this, and change
 * nothing. */
#ifndef COVEY_PARCELS_WIRE_H
#define COVEY_PARCELS_WIRE_H

#include "parcels/codec.h"

#define CVY_PARCEL_MAGIC "\211CVP"

#define CVY_NO_ID_FORMAT "cannot make a parcel: " CVY_ENTITY_FORMAT " has no id; add cvy_id to it"

typedef struct cvy_parcel_header {
    char magic[4];
    uint16_t format;
    uint16_t kind;     /* a cvy_parcel_kind; a move travels as a copy */
    uint64_t size;     /* of the whole parcel, checksum included */
    uint64_t types;    /* the hash of their layouts */
    uint64_t from, to; /* name the baseline that changes need, and the one that the parcel leads to */
    uint64_t digest;   /* of the latter's contents */
} cvy_parcel_header;

enum {
    CVY_MOST_WIRE_FIELDS = 63, /* the last takes all of a type's fields that remain */
    CVY_LONGEST_NUMBER = 10
};

typedef enum cvy_wire_form {
    CVY_WIRE_NOTHING, /* a tag, or a transient type */
    CVY_WIRE_FIXED,
    CVY_WIRE_BUFFER,
    CVY_WIRE_HOOK
} cvy_wire_form;

/* The least that a change sends: one declared field, with the members of the union that it selects. */
typedef struct cvy_wire_field {
    const cvy_field *begin, *end;
    size_t size;
} cvy_wire_field;

/* A type that travels, or the switch of the one before it. */
typedef struct cvy_wire_type {
    cvy_component *component;
    uint64_t key; /* of its column */
    cvy_wire_form form;
    bool is_switch, is_sparse;
    bool is_verbatim; /* a value or item has the same bytes on the wire */
    size_t size;      /* of a value or item on the wire */
    size_t first_field, field_count;
    uint64_t all;  /* the mask of a whole value: a bit for each wire field, but one for a buffer or a hook */
    size_t gained; /* by how many entities at most, in the parcel that is being read */
} cvy_wire_type;

/* An id that the parcel which is being read mentions. */
typedef struct cvy_mention {
    uint64_t id;
    cvy_entity entity; /* null until the commit, if it is not here */
    cvy_table *to;     /* null if it needs no row */
    uint32_t roles;
    uint32_t parent; /* its place among the mentions, counted from one */
} cvy_mention;

/* Consecutive entities of a parcel that have the same types. */
typedef struct cvy_wire_run {
    const unsigned char *shape; /* a bit for each wire type */
    const char *values;
    size_t first, count; /* in `carried` */
    bool arrives;
} cvy_wire_run;

struct cvy_codec {
    cvy_store *store;
    cvy_component *id, *stand_in;
    bool is_open, has_links;
    bool is_checking;  /* the current call makes no parcel, so a target that has no id is no error */
    cvy_result result; /* the first failure of the current call, which has been reported */
    uint64_t layouts;
    CVY_VECTOR(cvy_component *) components; /* by key */
    CVY_VECTOR(cvy_wire_type) types;        /* the same without cvy_links, and with the switches */
    CVY_VECTOR(cvy_wire_field) fields;
    char *value; /* room for one of any of the types */
    size_t value_size, value_alignment;

    cvy_parcel_bytes packed; /* working memory for one value */
    cvy_entity_list family, visited;
    CVY_VECTOR(cvy_mention) mentions;
    cvy_map mentioned; /* by id, and counted from one: places in `mentions`, or a writer's entity indexes */
    CVY_VECTOR(cvy_wire_run) runs;
    CVY_VECTOR(uint32_t) carried, children; /* places in `mentions` */
    cvy_parcel_bytes staged; /* the values that own something, each after the number of its wire type */
};

/* These two keep the first failure of a call, and return false if there is one. */
static inline bool cvy_codec_allocated(cvy_codec *codec, bool succeeded)
{
    if (CVY_UNLIKELY(!succeeded) && !codec->result) {
        codec->result = cvy_fail_memory(&codec->store->context, "working on a parcel");
    }
    return succeeded && !codec->result;
}

static inline bool cvy_codec_outcome(cvy_codec *codec, cvy_result result)
{
    codec->result = codec->result ? codec->result : result;
    return !codec->result;
}

/* types.c. Derives the wire types from `components`. Each call does so anew, since a type may be replaced. */
bool cvy_codec_lay_out(cvy_codec *codec);

/* Begins a call. If the codec is open, it lists all that these entities have. */
bool cvy_codec_begin(cvy_codec *codec, const cvy_entity *entities, size_t count);

bool cvy_codec_lists(const cvy_codec *codec, const cvy_component *component);
uint64_t cvy_wire_layout(const cvy_component *component);

/* True for the types that travel by other means, or not at all. */
static inline bool cvy_codec_ignores(const cvy_codec *codec, const cvy_component *component)
{
    return component == codec->id || component == codec->stand_in ||
           component == codec->store->types.destroyed || cvy_type_is_local(&component->type);
}

static inline cvy_held cvy_wire_held(const cvy_store *store, const cvy_wire_type *type, cvy_entity entity)
{
    if (!type->is_switch) {
        return cvy_held_find(store, entity, type->component);
    }
    const cvy_cell cell = cvy_cell_find(store, entity, type->key);
    return (cvy_held){cell.column != NULL, cell.column ? cvy_cell_value(cell) : NULL};
}

/* Appends room for `size` bytes, which is not zero, and returns it; null after a failure. */
static inline char *cvy_wire_extend(cvy_codec *codec, cvy_parcel_bytes *out, uint64_t size)
{
    if (CVY_UNLIKELY(size > out->capacity - out->count) &&
        !cvy_codec_allocated(
            codec, size < SIZE_MAX / 2 - out->count &&
                       CVY_RESERVE(&codec->store->context.allocator, out, out->count + (size_t)size))) {
        return NULL;
    }
    out->count += (size_t)size;
    return out->items + out->count - size;
}

static inline void cvy_wire_put_number(cvy_codec *codec, cvy_parcel_bytes *out, uint64_t number)
{
    char *at = cvy_wire_extend(codec, out, CVY_LONGEST_NUMBER);
    if (at) {
        for (; number > 127; number >>= 7) {
            *at++ = (char)(number | 128);
        }
        *at++ = (char)number;
        out->count = (size_t)(at - out->items);
    }
}

/* values.c. The id as which an entity field of `holder` travels. It fails the call if a living entity has
 * none. */
uint64_t cvy_wire_reference(cvy_codec *codec, cvy_entity entity, const cvy_component *holder);

/* Appends the wire fields of a value that `mask` has, which is not zero. */
void cvy_wire_put_value(cvy_codec *codec, const cvy_wire_type *type, const void *value, uint64_t mask,
                        cvy_parcel_bytes *out);

/* The bytes of those fields of a fixed value. */
size_t cvy_wire_size(const cvy_codec *codec, const cvy_wire_type *type, uint64_t mask);

/* Writes those fields into a fixed value or an item. `map` turns the ids that are not null into entities. */
void cvy_wire_unpack(const cvy_codec *codec, const cvy_wire_type *type, uint64_t mask, const char *from,
                     char *item, cvy_entity (*map)(void *argument, uint64_t id), void *argument);

/* read.c. Empties `mentioned`, `family` and the other lists of the last parcel. */
void cvy_codec_forget_parcel(cvy_codec *codec);

/* write.c. All that a parcel says. */
typedef struct cvy_parcel_contents {
    cvy_parcel_header header; /* its kind, baselines and digest */
    cvy_entities arrivals, changed;
    const uint64_t *masks;        /* for each changed entity, one for each wire type */
    cvy_entities left, destroyed; /* ids */
} cvy_parcel_contents;

/* Lists in `family` the seeds, and their later siblings that `is_member` accepts, so that making each the
 * last child of its parent, in that order, gives the order that they have here. */
bool cvy_codec_order_family(cvy_codec *codec, cvy_entities seeds, bool (*is_member)(void *, cvy_entity),
                            void *argument);

/* Appends a parcel. For changes, the caller has filled `family`. */
cvy_result cvy_codec_put_parcel(cvy_codec *codec, const cvy_parcel_contents *contents, cvy_parcel_bytes *out);

/* stand_ins.c. The table to which an entity of `from`, which may be nowhere, goes as a stand-in. */
cvy_table *cvy_stand_in_table(cvy_codec *codec, const cvy_table *from);

/* Makes a living entity a stand-in in that table, which has room. */
void cvy_stand_in_become(cvy_store *store, cvy_entity entity, cvy_table *to);

#endif
