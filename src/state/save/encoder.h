/* Writes numbers, names, sections and values in their saved form. */
#ifndef COVEY_STATE_SAVE_ENCODER_H
#define COVEY_STATE_SAVE_ENCODER_H

#include "state/save/format.h"

/* Bytes of the saved form that are copied from the world at the end, by all workers. */
typedef struct cvy_encoder_copy {
    size_t begin, end;
    const char *from;
    size_t stride; /* zero; or else the copy takes the first four of every `stride` bytes */
} cvy_encoder_copy;

/* What does not fit is only counted, so no write needs checking: look at `result` and `size` at the end. */
typedef struct cvy_encoder {
    cvy_store *store;
    char *bytes;
    size_t size, capacity;
    bool grows;                          /* `bytes` is the encoder's own, from the store's allocator */
    cvy_result result;                   /* the first failure, which has been reported */
    const char *tag;                     /* of the kind that is being written */
    size_t section;                      /* where the body of the open section begins */
    CVY_VECTOR(cvy_encoder_copy) copies; /* in order */
} cvy_encoder;

/* Null `bytes` are zeros. */
void cvy_encode_bytes(cvy_encoder *encoder, const void *bytes, size_t size);
void cvy_encode_u32(cvy_encoder *encoder, uint32_t number);
void cvy_encode_u64(cvy_encoder *encoder, uint64_t number);
void cvy_encode_name(cvy_encoder *encoder, const char *name);

/* These three may read their memory only when the save ends, so it must be the world's own. */
void cvy_encode_array(cvy_encoder *encoder, const void *bytes, size_t size);
/* Writes the number at the start of each of `count` items. */
void cvy_encode_u32_of_each(cvy_encoder *encoder, const void *items, size_t count, size_t item_size);
/* Refuses, by name, a type whose hooks do not let it be saved. */
void cvy_encode_values(cvy_encoder *encoder, const cvy_type *type, const void *values, size_t count);

/* These go round each section of the kind that is being written. Sections do not nest. */
void cvy_section_begin(cvy_encoder *encoder);
void cvy_section_end(cvy_encoder *encoder);

/* Calls `encode` on each entry of the map, in the order of their keys. */
void cvy_encode_each(cvy_encoder *encoder, const cvy_map *map,
                     void (*encode)(cvy_encoder *encoder, cvy_map_bucket entry));

/* Fails unless an allocation succeeded. False after any failure. */
bool cvy_encode_allocated(cvy_encoder *encoder, bool succeeded);

/* Makes the copies that are left, and fills in the header and the checksum, if all of that fits. */
void cvy_encoder_finish(cvy_encoder *encoder);

void cvy_encoder_release(cvy_encoder *encoder);

#endif
