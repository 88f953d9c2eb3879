/* The constants of the save format, and the envelope round its sections. docs/saving.md describes it all.
 * Files of a released format must load for ever: add to this, and change nothing. */
#ifndef COVEY_STATE_SAVE_FORMAT_H
#define COVEY_STATE_SAVE_FORMAT_H

#include "state/kind.h"

#include <covey/save.h>

_Static_assert(CVY_IS_LITTLE_ENDIAN, "numbers are saved as they lie in memory");

#define CVY_SAVE_MAGIC "\211CVY\r\n\032\n"

/* No counter gets this far, so one that a file sets below it never wraps. */
#define CVY_SAVE_COUNTER_LIMIT (UINT64_C(1) << 62)

typedef struct cvy_save_header {
    char magic[8];
    uint64_t format;
    uint64_t size; /* of the whole file, checksum included */
} cvy_save_header;

#define CVY_TAG_SIZE 4

/* The tag of a type's section, and what opens the part of it that release 1.0 ignores. */
#define CVY_TYPE_TAG "TYPE"
#define CVY_MORE_OF_TYPE "more"

/* How a type's values, or a buffer's items, are written. */
typedef enum cvy_encoding {
    CVY_ENCODING_BYTES,
    CVY_ENCODING_FIELDS,
    CVY_ENCODING_HOOK,
    /* A zero byte for each value, so that a file cannot hold more values than bytes. */
    CVY_ENCODING_TRANSIENT
} cvy_encoding;

static inline cvy_encoding cvy_encoding_of(const cvy_type *type)
{
    return type->kind & CVY_TRANSIENT            ? CVY_ENCODING_TRANSIENT
           : type->save || type->load            ? CVY_ENCODING_HOOK
           : type->fields && type->fields->count ? CVY_ENCODING_FIELDS
                                                 : CVY_ENCODING_BYTES;
}

static inline bool cvy_type_can_be_saved(const cvy_type *type)
{
    return !cvy_type_has_hooks(type) || (type->kind & CVY_TRANSIENT) || (type->save && type->load);
}

typedef CVY_VECTOR(cvy_map_bucket) cvy_sorted_map;

/* Lists a map's entries by key, which unlike its own order does not depend on history. */
bool cvy_map_sort(const cvy_allocator *allocator, const cvy_map *map, cvy_sorted_map *sorted);

/* The `size` bytes begin with room for the header. */
void cvy_envelope_write_header(char *bytes, size_t size);

/* These two report to `store` what is wrong. The first looks at the header alone, of which `size` bytes
 * exist. The second also compares the size, but leaves the checksum to checksum.h. */
cvy_result cvy_envelope_read_header(cvy_store *store, const char *bytes, size_t size,
                                    cvy_save_header *header);
cvy_result cvy_envelope_check(cvy_store *store, const char *bytes, size_t size);

#endif
