/* Lists what an entity overrides. */
#include "features/lineage.h"

typedef struct override_list {
    cvy_heir heir;
    const cvy_pins *pins;
    cvy_override *out;
    size_t count, capacity;
} override_list;

static void note_override(override_list *self, const cvy_component *component, const cvy_field *field,
                          enum cvy_override_kind kind, bool is_pinned)
{
    if (self->count < self->capacity) {
        self->out[self->count] = (cvy_override){&component->type, field, kind, is_pinned};
    }
    self->count++;
}

static void list_value_overrides(override_list *self, const cvy_component *component, const void *ours,
                                 const void *theirs)
{
    cvy_family *family = self->heir.family;
    cvy_field_group group = {0};
    if (cvy_is_overridden_whole(component)) {
        if (!cvy_values_agree(family, &self->heir, component, group, ours, theirs)) {
            note_override(self, component, NULL, CVY_OVERRIDE_VALUE, false);
        }
        return;
    }
    while (cvy_field_group_next(component, &group)) {
        const bool is_pinned = cvy_is_pinned(family, self->pins, component, group, 0);
        if (!is_pinned && cvy_values_agree(family, &self->heir, component, group, ours, theirs)) {
            continue;
        }
        for (const cvy_field *field = group.first; field != group.end; field++) {
            if (cvy_field_exists(field, ours)) {
                note_override(self, component, field, CVY_OVERRIDE_VALUE, is_pinned);
            }
        }
    }
}

static void list_overrides_of(override_list *self, const cvy_component *component)
{
    const cvy_family *family = self->heir.family;
    const cvy_store *store = family->store;
    const cvy_held ours = cvy_held_find(store, self->heir.entity, component);
    const cvy_held theirs = cvy_held_find(store, self->heir.base, component);
    const bool is_pinned = cvy_is_pinned(family, self->pins, component, (cvy_field_group){0}, 0);
    if (is_pinned || ours.is_held != theirs.is_held) {
        note_override(self, component, NULL,
                      !ours.is_held    ? CVY_OVERRIDE_REMOVED
                      : theirs.is_held ? CVY_OVERRIDE_VALUE
                                       : CVY_OVERRIDE_ADDED,
                      is_pinned);
    } else if (ours.value) {
        list_value_overrides(self, component, ours.value, theirs.value);
    }
    if (ours.is_held && theirs.is_held && (component->type.kind & CVY_ENABLEABLE)) {
        const bool pins_switch = is_pinned || cvy_is_pinned(family, self->pins, component,
                                                            (cvy_field_group){0}, cvy_type_key(CVY_SWITCH));
        if (pins_switch || cvy_is_switched_off(store, self->heir.entity, component) !=
                               cvy_is_switched_off(store, self->heir.base, component)) {
            note_override(self, component, NULL, CVY_OVERRIDE_SWITCH, pins_switch);
        }
    }
}

static bool component_name_precedes(const void *a, const void *b)
{
    return strcmp((*(cvy_component *const *)a)->type.name, (*(cvy_component *const *)b)->type.name) < 0;
}

/* Puts into the workspace, by name and with repeats, the types that either entity has or a pin names. */
static bool list_candidate_types(const override_list *self)
{
    const cvy_family *family = self->heir.family;
    cvy_store *store = family->store;
    const cvy_allocator *allocator = &store->context.allocator;
    cvy_workspace *work = &store->workspace;
    const cvy_entity sides[] = {self->heir.entity, self->heir.base};
    bool ok = true;
    work->components.count = 0;
    for (size_t side = 0; side < 2; side++) {
        const cvy_table *table = cvy_table_of_entity(store, sides[side]);
        for (size_t i = 1; ok && i < table->column_count; i++) {
            ok = CVY_PUSH(allocator, &work->components, table->columns[i].component);
        }
        for (size_t i = 0; ok && i < store->sparse_sets.count; i++) {
            const cvy_sparse_set *set = store->sparse_sets.items[i];
            ok = cvy_sparse_place(set, sides[side]) == CVY_NO_PLACE ||
                 CVY_PUSH(allocator, &work->components, set->component);
        }
    }
    for (size_t i = 0; ok && self->pins && i < self->pins->count; i++) {
        cvy_component *pinned = cvy_pinned_component(family, &cvy_items(self->pins)[i]);
        ok = !pinned || CVY_PUSH(allocator, &work->components, pinned);
    }
    cvy_sort((void *)work->components.items, work->components.count, sizeof(cvy_component *),
             component_name_precedes);
    return ok;
}

size_t cvy_overrides_list(cvy_store *store, cvy_entity entity, cvy_override *out, size_t capacity)
{
    cvy_family family;
    if (!cvy_entity_is_whole(store, entity)) {
        cvy_fail_entity(store, entity, "list the overrides of", NULL);
        return 0;
    }
    if (cvy_family_open(&family, store)) {
        return 0;
    }
    override_list self = {cvy_heir_of(&family, entity), cvy_pins_of(&family, entity), out, 0, capacity};
    if (!self.heir.base || cvy_is_elsewhere(store, self.heir.base)) {
        return 0;
    }
    if (!list_candidate_types(&self)) {
        cvy_fail_memory(&store->context, "listing overrides");
        return 0;
    }
    cvy_component *const *types = store->workspace.components.items;
    for (size_t i = 0; i < store->workspace.components.count; i++) {
        if ((!i || types[i] != types[i - 1]) && cvy_family_passes_on(&family, types[i])) {
            list_overrides_of(&self, types[i]);
        }
    }
    return family.failed ? 0 : self.count;
}
