/* Finds what a pin stands for. It names a type and a field, and never an offset, so that it outlasts a change
 * of layout. As in a migration, a field's former name comes first. A field that has taken over such a name is
 * therefore pinned under its key plus one. */
#include "features/lineage.h"

#include <covey/details.h>

const cvy_pins *cvy_pins_of(const cvy_family *family, cvy_entity entity)
{
    return family->pins ? cvy_held_find(family->store, entity, family->pins).value : NULL;
}

static bool had_key(const cvy_component *component, uint64_t key)
{
    const cvy_names *names = component->type.former_names;
    for (size_t i = 0; names && i < names->count; i++) {
        if (cvy_type_key(names->items[i]) == key) {
            return true;
        }
    }
    return false;
}

cvy_component *cvy_pinned_component(const cvy_family *family, const cvy_pin_keys *pin)
{
    const cvy_registry *types = &family->store->types;
    cvy_component *found = cvy_component_find(types, pin->type);
    for (size_t i = 0; !found && i < types->count; i++) {
        found = had_key(types->items[i], pin->type) ? types->items[i] : NULL;
    }
    return found;
}

/* The name of the field that had the name of this key, or null. */
static const char *renamed_field(const cvy_component *component, uint64_t key)
{
    const cvy_details *details = component->type.details;
    for (size_t i = 0; details && i < details->count; i++) {
        if (details->items[i].former_name && cvy_type_key(details->items[i].former_name) == key) {
            return details->items[i].member;
        }
    }
    return NULL;
}

uint64_t cvy_pin_key_of(const cvy_component *component, const cvy_field *field)
{
    const uint64_t key = cvy_type_key(field->name);
    return key + (renamed_field(component, key) != NULL);
}

bool cvy_pin_covers(const cvy_pin_keys *pin, const cvy_component *component, cvy_field_group group)
{
    const char *renamed = renamed_field(component, pin->field);
    for (const cvy_field *field = group.first; field != group.end; field++) {
        if (renamed ? !strcmp(field->name, renamed) : pin->field - cvy_type_key(field->name) <= 1) {
            return true;
        }
    }
    return false;
}

bool cvy_is_pinned(const cvy_family *family, const cvy_pins *pins, const cvy_component *component,
                   cvy_field_group group, uint64_t key)
{
    for (size_t i = 0; pins && i < pins->count; i++) {
        const cvy_pin_keys *pin = &cvy_items(pins)[i];
        const cvy_component *pinned = cvy_pinned_component(family, pin);
        if (pinned && pinned == component &&
            (group.first ? cvy_pin_covers(pin, component, group) : pin->field == key)) {
            return true;
        }
    }
    return false;
}
