/* Writes numbers, names, sections and values in their saved form. */
#ifndef COVEY_STATE_SAVE_ENCODER_H
#define COVEY_STATE_SAVE_ENCODER_H

#include "state/save/format.h"

/* What does not fit is only counted, so no write needs checking: look at `result` and `size` at the end. */
typedef struct cvy_encoder {
    cvy_store *store;
    char *bytes;
    size_t size, capacity;
    bool grows;        /* `bytes` is the encoder's own, from the store's allocator */
    cvy_result result; /* the first failure, which has been reported */
    const char *tag;   /* of the kind that is being written */
    size_t section;    /* where the body of the open section begins */
} cvy_encoder;

/* Null `bytes` are zeros. */
void cvy_encode_bytes(cvy_encoder *encoder, const void *bytes, size_t size);
void cvy_encode_u32(cvy_encoder *encoder, uint32_t number);
void cvy_encode_u64(cvy_encoder *encoder, uint64_t number);
void cvy_encode_name(cvy_encoder *encoder, const char *name);

/* Refuses, by name, a type whose hooks do not let it be saved. */
void cvy_encode_values(cvy_encoder *encoder, const cvy_type *type, const void *values, size_t count);

/* These go round each section of the kind that is being written. Sections do not nest. */
void cvy_section_begin(cvy_encoder *encoder);
void cvy_section_end(cvy_encoder *encoder);

/* Calls `encode` on each entry of the map, in the order of their keys. */
void cvy_encode_each(cvy_encoder *encoder, const cvy_map *map,
                     void (*encode)(cvy_encoder *encoder, cvy_map_slot entry));

/* Fails unless an allocation succeeded. False after any failure. */
bool cvy_encode_allocated(cvy_encoder *encoder, bool succeeded);

void cvy_encoder_release(cvy_encoder *encoder);

#endif
