/* A retyping gives some of a live store's types new descriptions, and converts all that holds their values.
 *
 * It first exchanges the descriptions, so each component keeps its address and id. Then each kind of state
 * replaces its own objects in place, after it has set the old ones aside in a log. If all succeed, the old
 * objects are released. Otherwise the new ones are, and the old ones are put back. Either way, a component
 * has the description that an object was made under while that object is released.
 *
 * The caller has trimmed the world, so a cache that a trim frees needs no care. */
#ifndef COVEY_STATE_RETYPING_H
#define COVEY_STATE_RETYPING_H

#include "state/snapshot.h"
#include "types/migration.h"

#include <covey/save.h>

/* One type that changes. */
typedef struct cvy_retype {
    cvy_component *component; /* the store's; null if the type stays as it is */
    cvy_component *former;    /* in no registry; while the kinds work, it has the old description */
    cvy_migration *migration;
    bool lost_switches; /* it is no longer enableable, and was off somewhere */
} cvy_retype;

/* The caller sets the first two members, and zeroes the rest. */
typedef struct cvy_retyping {
    cvy_store *store;
    cvy_snapshots *snapshots;
    const cvy_snapshot *snapshot; /* the one whose copies are being converted, or null for the store itself */
    CVY_VECTOR(cvy_retype) by_id; /* empty if no type changes */
    cvy_map listed;               /* from a key to the descriptor that the user gave */
    CVY_VECTOR(struct cvy_retyping_step) log;
} cvy_retyping;

/* Finds the types that the list changes, and changes nothing. Reports failure. */
cvy_result cvy_retyping_open(cvy_retyping *self, const cvy_types *types);

/* Changes them all, or reports why it has changed none. */
cvy_result cvy_retyping_run(cvy_retyping *self);

/* Follows cvy_retyping_open, even if that failed. */
void cvy_retyping_close(cvy_retyping *self);

/* The rest is for the kinds of state. Whatever can fail reports its failure. */

/* Null if the type does not change. */
static inline const cvy_retype *cvy_retype_of(const cvy_retyping *self, const cvy_component *component)
{
    return self->by_id.items[component->id].component ? &self->by_id.items[component->id] : NULL;
}

static inline const cvy_type *cvy_former_type(const cvy_retyping *self, const cvy_component *component)
{
    return cvy_retype_of(self, component) ? &cvy_retype_of(self, component)->former->type : &component->type;
}

/* Frees the memory of an object, or of a copy of its bytes, and drops no value. */
typedef void (*cvy_release_fn)(cvy_store *store, void *object);

/* Logs an object's bytes, and returns a copy of them that lasts to the end; or null. The object must stay at
 * its address. With a `release`, the copy now owns the object's memory, so the caller clears the object's
 * pointers before anything else can fail. */
void *cvy_retyping_set_aside(cvy_retyping *self, void *object, size_t size, cvy_release_fn release);

/* Fills raw memory with the new form of some values of any type. Whichever side is given up is dropped in the
 * end. A side that is a tag has a null pointer. */
cvy_result cvy_retyping_convert(cvy_retyping *self, const cvy_component *component, void *to, void *from,
                                size_t count);

typedef struct cvy_allocation {
    size_t size, alignment;
} cvy_allocation;

/* The same for values that have an allocation to themselves. It points `*values`, which the caller has set
 * aside, to a new one. A size of zero stands for a null pointer. */
cvy_result cvy_retyping_convert_array(cvy_retyping *self, const cvy_component *component, char **values,
                                      size_t count, cvy_allocation old, cvy_allocation fresh);

/* Sets aside and sorts a list of pointers, which a new name may have put out of order. */
cvy_result cvy_retyping_sort(cvy_retyping *self, void *pointers, size_t count,
                             bool (*less)(const void *a, const void *b));

/* `fault` follows "cannot replace type NAME, ". */
cvy_result cvy_retyping_refuse(const cvy_retyping *self, const cvy_type *type, const char *fault);
cvy_result cvy_retyping_fail_memory(const cvy_retyping *self);

#endif
