/* Decodes a saved world into a store of its own, so that nothing of the target changes until all of the file
 * has proved sound. Every byte is suspect: a count is compared with the bytes that are left before it sizes
 * an allocation. A kind's `decode` checks what keeps its own writes in bounds, and leaves the rest to its
 * `validate`. */
#ifndef COVEY_STATE_SAVE_DECODER_H
#define COVEY_STATE_SAVE_DECODER_H

#include "state/save/checksum.h"
#include "state/save/format.h"
#include "state/transfer.h"
#include "types/migration.h"

/* How the file's values of a type become those of the program. */
typedef struct cvy_saved_type {
    cvy_component *was;       /* as the file describes it, in no registry */
    cvy_component *component; /* of the decoder's store */
    cvy_migration *migration; /* null if the type is local now */
    size_t least_bytes;       /* in the file, of any value */
    bool had_hooks, is_transient;
    bool is_changed;       /* in a way that a query can notice */
    bool is_verbatim;      /* its values lie in the file as they will in memory */
    const char *losses[4]; /* beyond those of its values, as words to follow "type NAME" */
} cvy_saved_type;

/* After a failure, reads give zero and null, so a series of them needs one check. */
typedef struct cvy_decoder {
    cvy_store store;   /* its reporter keeps the failure, silently */
    cvy_store *target; /* the live store, which decoding only consults */
    cvy_map listed;    /* the caller's descriptors, by key */
    cvy_map described; /* the keys of the file's types */
    cvy_map renamed;   /* the program's descriptors, by the keys that they have in the file */
    cvy_map types;     /* cvy_saved_type, by the file's key */
    CVY_VECTOR(cvy_saved_type *) in_order;
    size_t known_types;   /* how many the target had before the load */
    bool reshapes;        /* some type has moved into or out of tables, so rows may move while decoding */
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

/* Passes over values. */
void cvy_decode_skip(cvy_decoder *decoder, cvy_saved_type *saved, size_t count);

/* Fills raw memory, which may be null for a tag. After a failure, too, it holds values that can be dropped.
 */
void cvy_decode_values(cvy_decoder *decoder, cvy_saved_type *saved, void *values, size_t count);

/* The same, but a user's plain values, which no kind validates, may arrive only after the validation, and
 * after a failure not at all. */
void cvy_decode_column(cvy_decoder *decoder, cvy_saved_type *saved, void *values, size_t count);

/* The rest is in decode_types.c. A load first gives it the caller's list, then the start of each section that
 * describes a type, and then has it find the renamed ones. Only then does it decode those sections. */
void cvy_decode_list_types(cvy_decoder *decoder, const cvy_types *types);
void cvy_decode_note_type(cvy_decoder *decoder);
void cvy_decode_find_renamed_types(cvy_decoder *decoder);
void cvy_decode_type(cvy_state *loaded, cvy_decoder *decoder);

/* Notes a loss, which is a string literal, for a warning if the load succeeds. */
void cvy_decode_lose(cvy_saved_type *saved, const char *loss);

/* True, with such a note, if the type has become one that is never loaded. */
bool cvy_decode_leaves_out(cvy_saved_type *saved);

void cvy_decode_warn_of_losses(const cvy_decoder *decoder);
void cvy_decode_release_types(cvy_decoder *decoder);

#endif
