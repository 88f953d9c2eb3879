/* Carries values from one description of a type to another. A load and a hot reload both use it, and
 * docs/versions.md gives users its rules. It knows nothing of where values are kept. */
#ifndef COVEY_TYPES_MIGRATION_H
#define COVEY_TYPES_MIGRATION_H

#include "types/registry.h"

typedef struct cvy_migration cvy_migration;

/* What there is of each old value. */
typedef enum cvy_old_form {
    CVY_OLD_NOTHING, /* a tag, or data that was left out */
    CVY_OLD_ITEMS,   /* the bytes of the value, or of a buffer's items */
    CVY_OLD_SAVED    /* what a save hook wrote */
} cvy_old_form;

/* Plans for values of `from` to become values of `to`. Both are flat descriptors, such as a world's own, and
 * outlast the plan. Reports a change that no rule or hook covers, and returns that failure. */
cvy_result cvy_migration_create(cvy_context *context, const cvy_type *from, const cvy_type *to,
                                cvy_migration **out);
/* The same for values in a file, whose description has no hooks to tell their form. */
cvy_result cvy_migration_create_for(cvy_context *context, const cvy_type *from, cvy_old_form form,
                                    const cvy_type *to, cvy_migration **out);
/* Null is allowed. */
void cvy_migration_destroy(cvy_context *context, cvy_migration *migration);

/* True if values need no work: the same bytes mean the same under both descriptions. */
bool cvy_migration_is_verbatim(const cvy_migration *migration);

/* Fills raw memory with `count` new values, and leaves the old ones as they are, for their owner to drop. So
 * the code behind both types' hooks must be loaded. Reports failure, after which `to` holds nothing. */
cvy_result cvy_migrate_values(cvy_context *context, cvy_migration *migration, void *to, const void *from,
                              size_t count);

/* The same for one value, from `count` items or else that many bytes of a saved form, which need not be
 * aligned. After a failure `to` is zero. `to` may be null if the new type is a tag. */
cvy_result cvy_migrate_value(cvy_context *context, cvy_migration *migration, void *to, const char *from,
                             size_t count);

/* The new field that takes the values of the old one of this name, or null. A filter also gives its `value`,
 * which is otherwise null. That is replaced if it is a constant that has another number now, and the result
 * is null if the constant is gone. */
const cvy_field *cvy_migration_follow(const cvy_migration *migration, const char *name, uint64_t *value);

/* Warns once of each field that lost data in all the values so far. */
void cvy_migration_warn(const cvy_migration *migration, cvy_context *context);

#endif
