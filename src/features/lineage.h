/* How an entity stands to its base: which of its tree's entities are copies of which, and where its values
 * agree with the base's.
 *
 * Nothing remembers what a base once held. An override is a difference or a pin, and a push sees the base's
 * old value and its new one at once. So a migration or a scene, which converts all values alike, leaves
 * nothing out of date. */
#ifndef COVEY_FEATURES_LINEAGE_H
#define COVEY_FEATURES_LINEAGE_H

#include "change/tree.h"
#include "features/field_index.h"

#include <covey/variants.h>

/* What one operation on variants needs of the store. */
typedef struct cvy_family {
    cvy_store *store;
    cvy_component *lineage, *pins;  /* each is null if the world has not met the type */
    const cvy_field_index *by_base; /* as it was when the operation began; null with `lineage` */
    size_t searched;   /* the entities of trees that it has searched to avoid sorting a list of copies */
    cvy_result failed; /* memory ran out or a save hook failed, which was reported */
} cvy_family;

/* Reports failure. */
cvy_result cvy_family_open(cvy_family *family, cvy_store *store);

/* An entity that derives from another. */
typedef struct cvy_heir {
    cvy_family *family;
    cvy_entity entity;
    cvy_entity base; /* null if it has none that is whole */
    cvy_entity root; /* of its copy, which may be itself */
} cvy_heir;

cvy_heir cvy_heir_of(cvy_family *family, cvy_entity entity);

/* True if the entity is `root`, or one of its descendants. */
bool cvy_lies_under(const cvy_store *store, cvy_entity entity, cvy_entity root);

/* What an entity field of the base stands for in a cvy_heir. An entity of the base's tree gives its copy, or
 * null if the heir's tree has none. Any other gives itself. */
cvy_entity cvy_heir_counterpart(void *heir, cvy_entity entity);

/* True if instances get the type from their base, so that it can be pushed and overridden. */
bool cvy_family_passes_on(const cvy_family *family, const cvy_component *component);

/* The least that can be overridden: one field, or a selector with its union's members. It has no fields if
 * it is a whole value. */
typedef struct cvy_field_group {
    const cvy_field *first, *end;
} cvy_field_group;

static inline bool cvy_is_overridden_whole(const cvy_component *component)
{
    return component->owns || component->has_hooks || !component->fields.count;
}

/* Moves on to the next group of a type that has fields, from a zeroed one. False at the end. */
bool cvy_field_group_next(const cvy_component *component, cvy_field_group *group);

/* True if `name` is that of one of its fields, or of a nested member that holds one. */
bool cvy_field_group_is_named(cvy_field_group group, const char *name);

/* True if two values hold the same in a group. With an heir, `ours` is its value and `theirs` its base's:
 * entity fields are then compared through counterparts, and a destroyed entity equals null. */
bool cvy_values_agree(cvy_family *family, cvy_heir *heir, const cvy_component *component,
                      cvy_field_group group, const void *ours, const void *theirs);

static inline bool cvy_is_switched_off(const cvy_store *store, cvy_entity entity,
                                       const cvy_component *component)
{
    const cvy_cell cell = cvy_cell_find(store, entity, cvy_switch_key(component->type.key));
    return cell.column && *(const char *)cvy_cell_value(cell);
}

/* pins.c. A pin keeps the names under which it was made, so these follow former names. */

/* Null if the entity has none. */
const cvy_pins *cvy_pins_of(const cvy_family *family, cvy_entity entity);

/* Null if the world knows no such type. */
cvy_component *cvy_pinned_component(const cvy_family *family, const cvy_pin_keys *pin);

/* What a new pin of the field holds. */
uint64_t cvy_pin_key_of(const cvy_component *component, const cvy_field *field);

/* For a pin of this component. */
bool cvy_pin_covers(const cvy_pin_keys *pin, const cvy_component *component, cvy_field_group group);

/* True if the pins, which may be null, hold the group. An empty group asks for a pin whose field is `key`. */
bool cvy_is_pinned(const cvy_family *family, const cvy_pins *pins, const cvy_component *component,
                   cvy_field_group group, uint64_t key);

/* overrides.c: does the work of cvy_get_overrides. */
size_t cvy_overrides_list(cvy_store *store, cvy_entity entity, cvy_override *out, size_t capacity);

#endif
