/* Resources: a type's one value for the whole world. */
#ifndef COVEY_FEATURES_RESOURCES_H
#define COVEY_FEATURES_RESOURCES_H

#include "state/kind.h"

/* A type's record: see state/type_records.h. */
typedef struct cvy_resource {
    const cvy_component *component;
    void *value;      /* null while the world has no such resource */
    bool is_bound;    /* the value is the host's object, which is no part of the world's state */
    bool awaits_part; /* it is a total with CVY_APPEND that was emptied, and has had no part since */
    void *spare; /* raw memory into which a take or restore copies, while there is no value to overwrite */
} cvy_resource;

extern const cvy_state_kind cvy_resources_kind;

/* Finds or makes the type's record. Reports failure. */
cvy_result cvy_resource_keep(cvy_store *store, const cvy_component *component, cvy_resource **out);

/* The value, or null if there is none. */
void *cvy_resource_get(const cvy_store *store, const cvy_component *component);

/* These two make or overwrite the resource, by value. Null data is zero. The second touches nothing but the
 * record, so a system that writes the resource may call it. */
cvy_result cvy_resource_store(cvy_store *store, const cvy_component *component, const void *data);
cvy_result cvy_resource_assign(cvy_store *store, cvy_resource *resource, const void *data);

/* True if the next part replaces the total, and is not combined into it: a minimum cannot start
 * from zero. A value that something else has written there counts as a part. */
bool cvy_resource_awaits_part(const cvy_resource *resource);

/* Drops the resource, and puts the host's object in its place, or nothing if `pointer` is null. */
cvy_result cvy_resource_rebind(cvy_store *store, const cvy_component *component, void *pointer);

#endif
