/* What planning a migration leaves for carrying it out. Only the files of migration.h include this. */
#ifndef COVEY_TYPES_MIGRATION_PLAN_H
#define COVEY_TYPES_MIGRATION_PLAN_H

#include "types/migration.h"

/* The ways in which data can be lost, which are also the bits of `losses`. */
typedef enum cvy_loss {
    CVY_LOSS_HOMELESS, /* a field, or all the data of a type, that nothing takes */
    CVY_LOSS_MISFIT,   /* a number that was changed to fit */
    CVY_LOSS_CUT,      /* the end of an array, a text or a buffer */
    CVY_LOSS_CONSTANT, /* a constant that the enum no longer has */
    CVY_LOSS_MEMBER,   /* a union's member that its selector no longer selects */
    CVY_LOSS_UNDECLARED
} cvy_loss;

/* What becomes of one of the old fields. */
typedef struct cvy_field_fate {
    const cvy_field *heir; /* the new field that takes its values, or null */
    cvy_map constants; /* the new cvy_constant for each number that changes; or this fate, if it has none */
    unsigned losses;
    bool is_copied; /* its bytes, as they are */
    bool was_asked; /* a `migrate` hook has read it, and so answers for it */
} cvy_field_fate;

typedef struct cvy_byte_range {
    size_t begin, end;
} cvy_byte_range;

struct cvy_migration {
    const cvy_type *from, *to;
    cvy_old_form form;
    bool keeps_bytes; /* an item's layout is the same, so members that no field declares stay too */
    bool is_changed;  /* so the `migrate` hook runs */
    unsigned losses;  /* of the type as a whole */
    CVY_VECTOR(cvy_field_fate) fates;     /* by old field */
    CVY_VECTOR(cvy_field_fate *) sources; /* by new field; null if it takes its default */
    CVY_VECTOR(cvy_byte_range) gaps;      /* the bytes of an old item that no field covers */
    CVY_VECTOR(char) saved_form;          /* working memory */
};

#endif
