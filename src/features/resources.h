/* A type's one value for the whole world. */
#ifndef COVEY_FEATURES_RESOURCES_H
#define COVEY_FEATURES_RESOURCES_H

#include "tables/store.h"

/* Makes or overwrites the resource, by value. Null data is zero. */
cvy_result cvy_resource_store(cvy_store *store, cvy_component *component, const void *data);

/* Drops the resource, and puts the host's object, or nothing, in its place. */
void cvy_resource_rebind(cvy_store *store, cvy_component *component, void *pointer);

#endif
