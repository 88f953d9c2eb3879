/* Decodes a saved world into a store of its own, so that nothing of the target changes until all of the file
 * has proved sound. Every byte is suspect: a count is compared with the bytes that are left before it sizes
 * an allocation. A kind's `decode` checks what keeps its own writes in bounds, and leaves the rest to its
 * `validate`. */
#ifndef COVEY_STATE_SAVE_DECODER_H
#define COVEY_STATE_SAVE_DECODER_H

#include "state/save/checksum.h"
#include "state/save/format.h"
#include "state/transfer.h"

/* Bytes that go from a saved item into one in memory. */
typedef struct cvy_saved_span {
    uint32_t from, to, size;
} cvy_saved_span;

typedef CVY_VECTOR(cvy_saved_span) cvy_saved_spans;

/* A bitfield or a union's member, which takes more than copying bytes. The saved fields have no names. */
typedef struct cvy_saved_field {
    cvy_field theirs, selector;
    const cvy_field *ours;
} cvy_saved_field;

/* How the file's values of a type become those of the program. */
typedef struct cvy_saved_type {
    cvy_component *component; /* of the decoder's store */
    bool unknown;             /* the program has no such type, so its size comes from the file */
    size_t item_bytes;        /* in the file, of a buffer's item or a value with no hooks */
    size_t least_bytes;       /* in the file, of any value */
    cvy_saved_spans spans;
    CVY_VECTOR(cvy_saved_field) special_fields; /* only after a change of layout */
    cvy_saved_spans gaps; /* after a change of layout: the saved bytes that no field covers */
    bool lost_bytes;      /* some byte in a gap was not zero */
} cvy_saved_type;

/* After a failure, reads give zero and null, so a series of them needs one check. */
typedef struct cvy_decoder {
    cvy_store store;      /* its reporter keeps the failure, silently */
    cvy_store *target;    /* the live store, which decoding only consults */
    cvy_map listed;       /* the caller's descriptors, by key */
    cvy_map types;        /* cvy_saved_type, by key */
    uint64_t allowance;   /* the memory left for values of unknown types */
    const char *tag;      /* of the section that is being read */
    const char *at, *end; /* what is left of the section */
    cvy_result result;
    cvy_checksum_check checksum; /* which runs beside the decoding */
    cvy_transfers transfers;     /* copies that all workers make once every section has been read */
} cvy_decoder;

/* Fails, unless the condition holds. `fault` says what is wrong with the section. False after any failure. */
bool cvy_decode_require(cvy_decoder *decoder, bool condition, const char *fault);

/* The same, for an allocation. */
bool cvy_decode_allocated(cvy_decoder *decoder, bool succeeded);

/* Waits for the checksum. If that is wrong, it is the failure, whatever else has gone wrong because of it. */
void cvy_decode_await_checksum(cvy_decoder *decoder);

/* Takes the result of a call on the store. Short of memory, whatever it refuses is the file's fault. */
void cvy_decode_outcome(cvy_decoder *decoder, cvy_result result);

/* Requires that `count` things of at least `size` bytes can follow. */
bool cvy_decode_fits(cvy_decoder *decoder, uint64_t count, size_t size);

const char *cvy_decode_bytes(cvy_decoder *decoder, uint64_t count, size_t size);
uint32_t cvy_decode_u32(cvy_decoder *decoder);
uint64_t cvy_decode_u64(cvy_decoder *decoder);
uint64_t cvy_decode_counter(cvy_decoder *decoder);
uint64_t cvy_decode_version(cvy_decoder *decoder);
bool cvy_decode_flag(cvy_decoder *decoder);

/* Terminates `name`, also on failure. */
void cvy_decode_name(cvy_decoder *decoder, char name[CVY_MAX_NAME + 1]);

/* Reads the key of a type that the file has described. */
cvy_saved_type *cvy_decode_type_key(cvy_decoder *decoder);

/* Comes before the allocation for `count` values: the file must be able to hold them, and to justify it. */
bool cvy_decode_admit(cvy_decoder *decoder, cvy_saved_type *saved, uint64_t count);

/* Fills raw memory. After a failure, too, it holds values that can be dropped. */
void cvy_decode_values(cvy_decoder *decoder, cvy_saved_type *saved, void *values, size_t count);

/* The same, but a user's plain values, which no kind validates, may arrive only after the validation, and
 * after a failure not at all. */
void cvy_decode_column(cvy_decoder *decoder, cvy_saved_type *saved, void *values, size_t count);

/* decode_types.c: the caller's list, a section that describes a type, a warning to the target for each type
 * that lost bytes, and the memory of all that. */
void cvy_decode_list_types(cvy_decoder *decoder, const cvy_types *types);
void cvy_decode_type(cvy_state *loaded, cvy_decoder *decoder);
void cvy_decode_warn_of_losses(const cvy_decoder *decoder);
void cvy_decode_release_types(cvy_decoder *decoder);

#endif
