/* Reads a descriptor's details. A walk presents a type with nested structs as the flat list of fields that a
 * world keeps, so that nothing above this layer knows of nesting. Any thread may call these. */
#ifndef COVEY_TYPES_DETAILS_H
#define COVEY_TYPES_DETAILS_H

#include "types/descriptor.h"

#include <covey/details.h>

/* Empty if the descriptor has none, or is too old to have the member. */
static inline cvy_details cvy_details_of(const cvy_type *type)
{
    const cvy_details *details = CVY_LATER_MEMBER(type, details);
    return details ? *details : (cvy_details){0};
}

/* One step of the way from a type down to a field: a member of `owner`, or an element of that member. */
typedef struct cvy_member_step {
    const struct cvy_member_step *inner; /* null at the field */
    const cvy_type *owner;
    const char *member;
    uint32_t element; /* one more than its index; zero if the member is no array of structs */
} cvy_member_step;

typedef struct cvy_flat_field {
    cvy_field field; /* with its whole name, and its offset in the outermost value */
    const cvy_constants *constants;
    const cvy_member_step *path;
} cvy_flat_field;

/* Visits a sound type's own fields, and then those of each nested struct. These two stop and return false if
 * `visit` does, or if a name is longer than CVY_MAX_NAME. What they pass lasts for that call. */
bool cvy_each_flat_field(const cvy_type *type, bool (*visit)(void *context, const cvy_flat_field *flat),
                         void *context);

/* Visits the whole names that the field has had. */
bool cvy_each_former_name(const cvy_flat_field *flat, bool (*visit)(void *context, const char *name),
                          void *context);

/* Null unless the type's own field of that name is an enum. */
const cvy_constants *cvy_constants_of(const cvy_type *type, const char *field);

/* The name of a value, as cvy_field_read gives it; or null. `constants` may be null. */
const char *cvy_constant_name(const cvy_constants *constants, uint64_t value);

/* True if the type, or a struct nested in it, has defaults. */
bool cvy_type_has_defaults(const cvy_type *type);

/* Writes the default of a value, or of a buffer's item, over zeroed memory. */
void cvy_defaults_write(const cvy_type *type, char *item);

/* Null, or what is wrong with the members after `key_cache_`, as words to follow "type NAME". The type's own
 * fields are sound. May change `code`. */
const char *cvy_details_fault(const cvy_type *type, cvy_result *code);

/* A hash of the flat fields, in their order; and one of the enums, which is zero if there are none. */
uint64_t cvy_fields_digest(const cvy_type *type);
uint64_t cvy_enums_digest(const cvy_type *type);

/* True unless both types, which have the same flat fields, have defaults and those differ in some field. */
bool cvy_defaults_agree(const cvy_type *flat, const cvy_type *type);

#endif
