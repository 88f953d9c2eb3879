/* A world's own record of each type that it has met. */
#ifndef COVEY_STORAGE_COMPONENT_H
#define COVEY_STORAGE_COMPONENT_H

#include "storage/collection.h"
#include "storage/events.h"

#include <covey/finder.h>

#include <string.h>

struct cvy_store;

typedef struct cvy_component {
    cvy_type type; /* with its key filled in, and pointing to the world's copies of the name and fields */
    /* Where the last descriptor that was compared in full keeps its fields. Never dereferenced. */
    const cvy_fields *seen_fields;
    uint32_t id;
    bool owns;         /* a buffer, or has a hook: its values take more than a copy of their bytes */
    bool has_entities; /* has entity fields */
    bool is_channel;
    bool resource_is_bound; /* the resource is the host's object */
    void *resource;
    cvy_fields fields;
    cvy_events events;
    cvy_collection collection;
    size_t resolved_items; /* how many collected items have had their pending entities rewritten */
    struct cvy_component *next_channel;
    CVY_VECTOR(uint32_t) tables; /* the ids of those that have it, ascending */
    /* Kept once the type is looked up: by table id, its column, or null. */
    bool is_looked_up;
    CVY_VECTOR(char *) columns;
    struct cvy_component *next_looked_up;
} cvy_component;

/* The members up to `context` are in every descriptor. A later one may be read only through cvy_type_read. */
#define CVY_LEAST_TYPE_SIZE (offsetof(cvy_type, context) + sizeof(void *))

/* A copy of a descriptor, with zero for the members that it lacks. */
static inline cvy_type cvy_type_read(const cvy_type *type)
{
    cvy_type whole = {0};
    const size_t size = CVY_MAX(type->descriptor_size, CVY_LEAST_TYPE_SIZE);
    memcpy(&whole, type, CVY_MIN(size, sizeof whole));
    return whole;
}

static inline uint64_t cvy_key_of(const cvy_type *type)
{
    return CVY_LIKELY(type->key) ? type->key : cvy_type_key(type->name);
}

/* The key of the hidden column that holds an enableable type's switches: a byte a row, zero for on. */
static inline uint64_t cvy_switch_key(uint64_t key)
{
    return ~key;
}

static inline bool cvy_type_owns(const cvy_type *type)
{
    return type->item_size || type->copy || type->destroy;
}

/* True if a descriptor with the component's key needs no closer look. */
static inline bool cvy_component_recognises(const cvy_component *component, const cvy_type *type)
{
    const cvy_type *known = &component->type;
    return known->size == type->size && known->alignment == type->alignment && known->kind == type->kind &&
           known->item_size == type->item_size && component->seen_fields == type->fields &&
           known->copy == type->copy && known->destroy == type->destroy && known->context == type->context;
}

/* The same in fewer steps, but false for a buffer or a type with hooks. */
static inline bool cvy_component_recognises_plain(const cvy_component *component, const cvy_type *type)
{
    const cvy_type *known = &component->type;
    return memcmp(&known->size, &type->size, 2 * sizeof(uint32_t)) == 0 && known->kind == type->kind &&
           component->seen_fields == type->fields &&
           !(component->owns | type->item_size | (uintptr_t)type->copy | (uintptr_t)type->destroy);
}

/* Null, or what is wrong with a descriptor, to follow "type NAME". Looks at nothing else, so any thread may.
 */
const char *cvy_type_fault(const cvy_type *type, cvy_result *code);

/* Null, or how a sound descriptor contradicts the component, to follow "has another". Changes nothing. */
const char *cvy_component_conflict(const cvy_component *component, const cvy_type *type);

/* Finds or makes the component, after checking the whole descriptor. Takes the descriptor's hooks, so that a
 * reloaded plugin's replace those of the old one. */
cvy_result cvy_component_register(struct cvy_store *store, const cvy_type *type, cvy_component **out);

/* The same, but quick where the descriptor is recognised. */
cvy_result cvy_component_resolve(struct cvy_store *store, const cvy_type *type, cvy_component **out);

/* Reports that a descriptor is null, unsound or at odds with the component, which may be null. */
cvy_result cvy_fail_type(struct cvy_store *store, const cvy_component *component, const cvy_type *type);

/* Checks that the type can be an event or a collected item, and lists it among the store's channels. */
cvy_result cvy_component_make_channel(struct cvy_store *store, cvy_component *component);

/* Lists the type among those that systems look up. */
void cvy_component_look_up(struct cvy_store *store, cvy_component *component);

/* Gives a finder the index as it is, and a shortcut to a component whose `columns` cover every table. It
 * holds until the next structural change. */
void cvy_finder_add(cvy_finder_ *finder, const struct cvy_store *store, const cvy_component *component);

/* Extends `columns` over every table, for each type that is looked up. False if memory runs out. */
bool cvy_components_locate(struct cvy_store *store);

void cvy_component_release(struct cvy_store *store, cvy_component *component);

#endif
