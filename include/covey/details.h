/* What a type can say beyond its flat fields: nested structs, the names of an enum's values, its default
 * value, and how it has changed since older saves. docs/versions.md has the rules of migration.
 *
 *   CVY_COMPONENT(Unit,
 *       .fields = CVY_FIELDS(CVY_FIELD(Unit, health, CVY_F32), CVY_FIELD(Unit, stance, CVY_I32)),
 *       .details = CVY_DETAILS(CVY_NESTED(Unit, slots, Slot), CVY_FORMERLY(health, "hp"),
 *           CVY_ENUM(stance, {"idle", IDLE}, {"attack", ATTACK})),
 *       .defaults = CVY_DEFAULTS(Unit, {.health = 100}));
 *
 * The world's own descriptor, which cvy_type_find and the listings give, is flat. It has one field for each
 * field of a nested struct, named as C would: "weapon.range" or "slots[2].count". Its details name such
 * fields and nest nothing, and its `defaults` include those of the nested structs. */
#ifndef COVEY_DETAILS_H
#define COVEY_DETAILS_H

#include <covey/type.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVY_MAX_STRUCT_DEPTH 16 /* structs within structs */
#define CVY_MAX_DETAILS 16384   /* of one type, those of its nested structs included */
#define CVY_MAX_CONSTANTS 4096  /* of one enum */

/* One value of an enum. Names are unique; of several names for one value, the first is shown. */
typedef struct cvy_constant {
    const char *name;
    int64_t value;
} cvy_constant;

typedef struct cvy_constants {
    const cvy_constant *items;
    size_t count;
} cvy_constants;

/* One fact about one member. Exactly one of `nested`, `constants` and `former_name` is set. */
typedef struct cvy_detail {
    const char *member;
    const cvy_type *nested;
    const cvy_constants *constants;
    const char *former_name;
    uint32_t offset; /* of a nested member */
    uint32_t count;  /* the structs in a nested member */
    uint64_t reserved;
} cvy_detail;

typedef struct cvy_details {
    const cvy_detail *items;
    size_t count;
} cvy_details;

#define CVY_DETAILS(...) CVY_LASTING_LIST_(cvy_details, cvy_detail, __VA_ARGS__)

/* A member of T that is an Inner, or an array of them. Inner is declared with CVY_COMPONENT, has fields or
 * nested structs, and is no buffer and has no copy, destroy, save or load hook. Leave it out of `fields`. */
#define CVY_NESTED(T, member, Inner)                                                                         \
    CVY_ITEM_(cvy_detail, #member, CVY_TYPE(Inner), CVY_NULL_, CVY_NULL_, offsetof(T, member),               \
              sizeof(CVY_CAST_(T *, CVY_NULL_)->member) / (sizeof(Inner)), 0)

/* Names the values of an integer field or bitfield, each as a braced cvy_constant. The views and JSON show
 * the names, and a load follows them if the numbers have changed. */
#define CVY_ENUM(member, ...)                                                                                \
    CVY_ITEM_(cvy_detail, #member, CVY_NULL_, CVY_LASTING_LIST_(cvy_constants, cvy_constant, __VA_ARGS__),   \
              CVY_NULL_, 0, 0, 0)

/* A name that a field or a nested member has in older saves. It may have several, the latest first. */
#define CVY_FORMERLY(member, name) CVY_ITEM_(cvy_detail, #member, CVY_NULL_, CVY_NULL_, name, 0, 0, 0)

/* For `defaults`, from an initialiser. In a buffer, T is the item. */
#define CVY_DEFAULTS(T, ...) CVY_STATIC_LITERAL_(T, __VA_ARGS__)

/* For `former_names`: the names that the type has in older saves. */
#define CVY_FORMER_NAMES(...) CVY_LASTING_LIST_(cvy_names, const char *, __VA_ARGS__)

/* What a `migrate` hook is given, valid until it returns. */
typedef struct cvy_old_value {
    const cvy_type *type; /* as it was: name, version, size and flat fields */
    const void *bytes;    /* the value or item, or what its save hook wrote; not aligned */
    size_t size;
} cvy_old_value;

/* In a `migrate` hook. Converts up to `count` elements of an old field to `kind`, a cvy_field_kind other than
 * a bitfield's, and returns how many it wrote: zero if the old value has no such field, or none that
 * converts. A field that was asked for has found a home, so no warning names it. */
CVY_API size_t cvy_old_field(const cvy_old_value *old, const char *name, uint32_t kind, void *out,
                             size_t count);

#ifdef __cplusplus
}
#endif

#endif
