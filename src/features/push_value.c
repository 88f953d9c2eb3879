/* Pushes a change to one component. It first plans what each entity will hold, from what its base held and
 * will hold, and writes nothing. It then reserves room, and only then changes the world.
 *
 * An heir follows its base wherever it agreed with the base and has no pin. Where it did not agree and now
 * would, it gets a pin, since the override could otherwise no longer be seen. */
#include "features/push.h"

#include "change/sparse.h"

/* One entity's component, before and after. */
typedef struct push_plan {
    const void *old; /* in the world, so valid only while planning */
    bool had, has, was_off, is_off;
    bool writes; /* its new value is staged */
} push_plan;

typedef struct staged_pins {
    cvy_entity entity;
    cvy_pins pins;
} staged_pins;

typedef struct pushing {
    cvy_descent *descent;
    cvy_family *family;
    const cvy_edit_request *request;
    cvy_component *component;
    push_plan *plans;
    /* One for each plan, and a spare. A buffer has items of its own; a value with hooks is only bytes. */
    char *values;
    CVY_VECTOR(staged_pins) pins; /* in the order of the plans */
    cvy_entity_list toggled;      /* those that gain the component, or else those that lose it */
} pushing;

static char *staged_value(const pushing *self, size_t at)
{
    return self->values + at * self->component->type.size;
}

static void fail_pushing(pushing *self)
{
    if (!self->family->failed) {
        self->family->failed = cvy_fail(&self->family->store->context, CVY_ERROR_MEMORY,
                                        "out of memory while pushing %s", self->component->type.name);
    }
}

/* Returns the pins that an entity will have, for changing. Null after a reported failure. */
static cvy_pins *stage_pins(pushing *self, cvy_entity entity)
{
    cvy_context *context = &self->family->store->context;
    if (!self->pins.count || self->pins.items[self->pins.count - 1].entity != entity) {
        const cvy_pins *old = cvy_pins_of(self->family, entity);
        if (!CVY_PUSH(&context->allocator, &self->pins, (staged_pins){entity, old ? *old : (cvy_pins){0}}) ||
            !cvy_values_separate(context, CVY_TYPE(cvy_pins), &self->pins.items[self->pins.count - 1].pins, 1,
                                 NULL, 0)) {
            fail_pushing(self);
        }
    }
    return self->family->failed ? NULL : &self->pins.items[self->pins.count - 1].pins;
}

/* Pins a group or, if that is empty, what `key` stands for. */
static void add_pin(pushing *self, cvy_entity entity, cvy_field_group group, uint64_t key)
{
    const cvy_pin_keys pin = {self->component->type.key,
                              group.first ? cvy_pin_key_of(self->component, group.first) : key};
    cvy_pins *pins = stage_pins(self, entity);
    if (pins && !cvy_is_pinned(self->family, pins, self->component, group, key) &&
        cvy_buffer_extend(&self->family->store->context, CVY_TYPE(cvy_pins), pins, &pin, 1)) {
        self->family->failed = CVY_ERROR_MEMORY;
    }
}

static bool pin_is_named(const pushing *self, const cvy_pin_keys *pin, const char *name)
{
    if (!strcmp(name, CVY_SWITCH)) {
        return pin->field == cvy_type_key(name);
    }
    for (cvy_field_group group = {0}; cvy_field_group_next(self->component, &group);) {
        if (cvy_field_group_is_named(group, name) && cvy_pin_covers(pin, self->component, group)) {
            return true;
        }
    }
    return false;
}

/* Takes away the pins of a field or, if that is null, all of the component's. */
static void remove_pins(pushing *self, cvy_entity entity, const char *field)
{
    cvy_pins *pins = cvy_pins_of(self->family, entity) ? stage_pins(self, entity) : NULL;
    if (!pins) {
        return;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < pins->count; i++) {
        const cvy_pin_keys pin = cvy_items(pins)[i];
        if (cvy_pinned_component(self->family, &pin) != self->component ||
            (field && !pin_is_named(self, &pin, field))) {
            cvy_items(pins)[kept++] = pin;
        }
    }
    pins->count = kept;
}

/* Stages a whole value, which may be null for zero. With an heir, it is the base's. */
static void stage_whole_value(pushing *self, size_t at, const void *value, cvy_heir *heir)
{
    const cvy_type *type = &self->component->type;
    if (type->size &&
        !cvy_value_adopt(&self->family->store->context, self->component, staged_value(self, at), value)) {
        fail_pushing(self);
    }
    if (heir && self->component->has_entities) {
        cvy_values_map_entities(type, staged_value(self, at), 1, cvy_heir_counterpart, heir);
    }
    self->plans[at].writes = type->size != 0;
}

/* Stages one group from the spare value, beside the entity's other fields. */
static void stage_group(pushing *self, size_t at, cvy_field_group group)
{
    const char *from = staged_value(self, self->descent->entities.count);
    char *to = staged_value(self, at);
    if (!self->plans[at].writes) {
        memcpy(to, self->plans[at].old, self->component->type.size);
        self->plans[at].writes = true;
    }
    for (const cvy_field *field = group.first; field != group.end; field++) {
        if (!cvy_field_exists(field, from)) {
            continue;
        }
        if (cvy_field_is_bits(field)) {
            cvy_field_store(field, to, 0, cvy_field_read(field, from, 0));
        } else {
            memcpy(to + field->offset, from + field->offset, cvy_field_size(field));
        }
    }
}

/* True if an heir takes the new value of a group from its base. Otherwise it may get a pin. */
static bool follows_base(pushing *self, size_t at, cvy_heir *heir, cvy_field_group group)
{
    const size_t base = self->descent->bases.items[at];
    const cvy_component *component = self->component;
    const void *ours = self->plans[at].old;
    const void *was = self->plans[base].old;
    const void *will_be = staged_value(self, base);
    /* Values with hooks may differ in ways that no comparison sees. */
    if ((!component->has_hooks && cvy_values_agree(self->family, NULL, component, group, was, will_be)) ||
        cvy_is_pinned(self->family, cvy_pins_of(self->family, heir->entity), component, group, 0)) {
        return false;
    }
    if (cvy_values_agree(self->family, heir, component, group, ours, was)) {
        return true;
    }
    /* Pins are hashed, so transient data must not decide them. */
    if (!(component->type.kind & CVY_TRANSIENT) &&
        cvy_values_agree(self->family, heir, component, group, ours, will_be)) {
        add_pin(self, heir->entity, group, 0);
    }
    return false;
}

static void plan_heir_value(pushing *self, size_t at, cvy_heir *heir)
{
    const char *value = staged_value(self, self->descent->bases.items[at]);
    cvy_field_group group = {0};
    if (cvy_is_overridden_whole(self->component)) {
        if (follows_base(self, at, heir, group)) {
            stage_whole_value(self, at, value, heir);
        }
        return;
    }
    while (cvy_field_group_next(self->component, &group)) {
        if (follows_base(self, at, heir, group)) {
            if (!self->plans[at].writes) {
                stage_whole_value(self, self->descent->entities.count, value, heir);
            }
            stage_group(self, at, group);
        }
    }
}

static void plan_heir(pushing *self, size_t at)
{
    const size_t base_at = self->descent->bases.items[at];
    const push_plan *base = &self->plans[base_at];
    push_plan *plan = &self->plans[at];
    cvy_heir heir = cvy_heir_of(self->family, self->descent->entities.items[at]);
    const cvy_pins *pins = cvy_pins_of(self->family, heir.entity);
    const cvy_field_group whole = {0};
    if (cvy_is_pinned(self->family, pins, self->component, whole, 0)) {
        return;
    }
    if (base->had != base->has && plan->had == base->has) {
        add_pin(self, heir.entity, whole, 0);
    } else if (base->had != base->has) {
        remove_pins(self, heir.entity, NULL);
        plan->has = base->has;
        plan->is_off = base->is_off;
        if (plan->has) {
            stage_whole_value(self, at, staged_value(self, base_at), &heir);
        }
    } else if (base->has && plan->has) {
        if (base->writes) {
            plan_heir_value(self, at, &heir);
        }
        if (base->is_off != base->was_off && plan->was_off == base->is_off) {
            add_pin(self, heir.entity, whole, cvy_type_key(CVY_SWITCH));
        } else if (base->is_off != base->was_off &&
                   !cvy_is_pinned(self->family, pins, self->component, whole, cvy_type_key(CVY_SWITCH))) {
            plan->is_off = base->is_off;
        }
    }
}

/* Gives the edited entity the named fields of a value, or pins them. */
static void plan_named_fields(pushing *self, const void *value, cvy_heir *heir)
{
    const cvy_edit_request *request = self->request;
    stage_whole_value(self, self->descent->entities.count, value, heir);
    for (cvy_field_group group = {0}; cvy_field_group_next(self->component, &group);) {
        if (cvy_field_group_is_named(group, request->field) && request->edit == CVY_PIN) {
            add_pin(self, request->entity, group, 0);
        } else if (cvy_field_group_is_named(group, request->field)) {
            stage_group(self, 0, group);
        }
    }
}

static void plan_revert(pushing *self, cvy_heir *heir, bool names_value)
{
    const cvy_store *store = self->family->store;
    const cvy_held held = cvy_held_find(store, heir->base, self->component);
    remove_pins(self, heir->entity, self->request->field);
    if (names_value) {
        plan_named_fields(self, held.value, heir);
        return;
    }
    self->plans->has = held.is_held;
    self->plans->is_off = cvy_is_switched_off(store, heir->base, self->component);
    if (held.is_held && !self->request->field) {
        stage_whole_value(self, 0, held.value, heir);
    }
}

static void plan_edited(pushing *self, cvy_heir *heir)
{
    const cvy_edit_request *request = self->request;
    const bool names_value = request->field && strcmp(request->field, CVY_SWITCH) != 0;
    if (request->edit == CVY_REVERT) {
        plan_revert(self, heir, names_value);
    } else if (names_value) {
        plan_named_fields(self, request->data, NULL);
    } else if (request->edit == CVY_PIN) {
        add_pin(self, heir->entity, (cvy_field_group){0}, request->field ? cvy_type_key(CVY_SWITCH) : 0);
    } else if (request->edit == CVY_PUSH_SET) {
        self->plans->has = true;
        stage_whole_value(self, 0, request->data, NULL);
    } else if (request->edit == CVY_PUSH_REMOVE) {
        self->plans->has = false;
    } else {
        self->plans->is_off = request->edit == CVY_PUSH_DISABLE;
    }
}

/* Null, or why this world refuses the edit, as words to follow a colon. */
static const char *component_edit_fault(const pushing *self, const cvy_heir *heir)
{
    const cvy_edit_request *request = self->request;
    const cvy_component *component = self->component;
    const cvy_store *store = self->family->store;
    if (!cvy_family_passes_on(self->family, component)) {
        return "an instance does not get that type from its base";
    }
    if (cvy_is_elsewhere(store, heir->entity)) {
        return "the entity is a stand-in or a ghost of one that is not in this world";
    }
    if (heir->base && request->edit == CVY_REVERT && cvy_is_elsewhere(store, heir->base)) {
        return "its base is a stand-in or a ghost of an entity that is not in this world";
    }
    if (!heir->base && (request->edit == CVY_REVERT || request->edit == CVY_PIN)) {
        return "the entity has no base; give a prefab cvy_lineage before instantiating it";
    }
    if (!request->field) {
        return NULL;
    }
    bool is_known = request->edit != CVY_PUSH_SET && !strcmp(request->field, CVY_SWITCH);
    if (!is_known && cvy_is_overridden_whole(component)) {
        return "a buffer, or a type with hooks or without fields, is overridden only as a whole";
    }
    for (cvy_field_group group = {0}; !is_known && cvy_field_group_next(component, &group);) {
        is_known = cvy_field_group_is_named(group, request->field);
    }
    return !is_known                                                ? "the type declares no such field"
           : !cvy_held_find(store, heir->entity, component).is_held ? "the entity lacks the component"
           : request->edit == CVY_REVERT && !cvy_held_find(store, heir->base, component).is_held
               ? "its base lacks the component"
               : NULL;
}

/* True if the staged value must become a copy of the base's, where the others are the user's to hand over. */
static bool copies_from_base(const pushing *self, size_t at)
{
    return at || self->request->edit == CVY_REVERT;
}

static cvy_result plan_push(pushing *self, cvy_heir *edited)
{
    cvy_store *store = self->family->store;
    const cvy_entity_list *entities = &self->descent->entities;
    cvy_result result = CVY_OK;
    for (size_t at = 0; at < entities->count && !result; at++) {
        const cvy_held held = cvy_held_find(store, entities->items[at], self->component);
        const bool is_off = cvy_is_switched_off(store, entities->items[at], self->component);
        push_plan *plan = &self->plans[at];
        *plan = (push_plan){held.value, held.is_held, held.is_held, is_off, is_off, false};
        if (at) {
            plan_heir(self, at);
        } else {
            plan_edited(self, edited);
        }
        if (plan->had != plan->has &&
            !CVY_PUSH(&store->context.allocator, &self->toggled, entities->items[at])) {
            fail_pushing(self);
        }
        result = self->family->failed;
        if (!result && plan->writes && copies_from_base(self, at)) {
            result = cvy_component_check_copy(&store->context, self->component, "push");
        }
    }
    return result;
}

static cvy_result reserve_pins(const pushing *self)
{
    cvy_store *store = self->family->store;
    cvy_result result = cvy_component_resolve(&store->types, CVY_TYPE(cvy_pins), &self->family->pins);
    cvy_sparse_set *set = result ? NULL : cvy_sparse_keep(store, self->family->pins);
    if (!set) {
        return result ? result : CVY_ERROR_MEMORY;
    }
    if (!cvy_sparse_reserve(&store->context.allocator, set, set->count + self->pins.count)) {
        return cvy_sparse_fail(store, set->component);
    }
    for (size_t i = 0; i < self->pins.count && !result; i++) {
        result = cvy_sparse_expect(store, set, &self->pins.items[i].entity, 1);
    }
    return result;
}

/* The world takes the staged pins, and what is left in their place is freed later. */
static void install_pins(const pushing *self, staged_pins *staged)
{
    cvy_store *store = self->family->store;
    const cvy_change change = {.kind = staged->pins.count ? CVY_CHANGE_ADD : CVY_CHANGE_REMOVE,
                               .component = self->family->pins};
    cvy_change_entity(store, staged->entity, &change);
    cvy_pins *held = cvy_value_edit(store, staged->entity, self->family->pins);
    if (held) {
        const cvy_pins old = *held;
        *held = staged->pins;
        staged->pins = old;
    }
}

static void install_value(const pushing *self, size_t at)
{
    cvy_store *store = self->family->store;
    const cvy_type *type = &self->component->type;
    const cvy_entity entity = self->descent->entities.items[at];
    void *value = cvy_value_edit(store, entity, self->component);
    const bool is_own = !at && self->request->data && self->request->data == self->plans->old;
    if (type->item_size || (self->plans[at].had && !is_own)) {
        cvy_values_drop(&store->context, type, value, 1);
    }
    if (type->copy && copies_from_base(self, at)) {
        cvy_heir heir = cvy_heir_of(self->family, entity);
        const void *original = cvy_held_find(store, heir.base, self->component).value;
        cvy_bytes_copy(value, original, type->size);
        cvy_values_separate(&store->context, type, value, 1, original, 0);
        cvy_values_map_entities(type, value, 1, cvy_heir_counterpart, &heir);
    } else {
        cvy_bytes_copy(value, staged_value(self, at), type->size);
    }
}

/* Only the first two steps can fail, and neither then changes anything. */
static cvy_result install_push(pushing *self)
{
    cvy_store *store = self->family->store;
    cvy_result result = self->pins.count ? reserve_pins(self) : CVY_OK;
    cvy_change change = {.kind = self->plans->has ? CVY_CHANGE_ADD : CVY_CHANGE_REMOVE,
                         .component = self->component};
    if (!result && self->toggled.count) {
        const cvy_selection toggled = {.entities = self->toggled.items, .count = self->toggled.count};
        result = cvy_change_many(store, &toggled, 1, &change, NULL);
    }
    for (size_t at = 0; at < self->descent->entities.count && !result; at++) {
        const push_plan *plan = &self->plans[at];
        if (plan->writes) {
            install_value(self, at);
        }
        if (plan->has && plan->is_off != plan->was_off) {
            change.kind = plan->is_off ? CVY_CHANGE_DISABLE : CVY_CHANGE_ENABLE;
            cvy_change_entity(store, self->descent->entities.items[at], &change);
        }
    }
    for (size_t i = 0; i < self->pins.count && !result; i++) {
        install_pins(self, &self->pins.items[i]);
    }
    return result;
}

cvy_result cvy_push_component(cvy_descent *descent, const cvy_edit_request *request, cvy_component *component)
{
    pushing self = {
        .descent = descent, .family = &descent->family, .request = request, .component = component};
    cvy_context *context = &descent->family.store->context;
    const cvy_type *type = &component->type;
    cvy_heir edited = cvy_heir_of(self.family, request->entity);
    const char *fault = component_edit_fault(&self, &edited);
    if (fault) {
        const char *verb = request->edit == CVY_PIN ? "pin" : request->edit == CVY_REVERT ? "revert" : "push";
        return cvy_fail(context, CVY_ERROR_ARGUMENT, "cannot %s %s%s%s of " CVY_ENTITY_FORMAT ": %s", verb,
                        type->name, request->field ? "." : "", request->field ? request->field : "",
                        CVY_ENTITY_PARTS(request->entity), fault);
    }
    /* An entity that is its own base, which only a cvy_set can arrange, has nothing to go back to. */
    if (request->edit == CVY_REVERT && edited.base == edited.entity) {
        return CVY_OK;
    }
    const size_t count = descent->entities.count + 1;
    const size_t bytes = cvy_block_bytes(0, count, CVY_MAX(type->size, 1));
    self.plans = cvy_allocate_zeroed(&context->allocator, count * sizeof *self.plans, _Alignof(push_plan));
    self.values = self.plans ? cvy_allocate_zeroed(&context->allocator, bytes, type->alignment) : NULL;
    cvy_result result = CVY_ERROR_MEMORY;
    if (self.values) {
        result = plan_push(&self, &edited);
        result = result ? result : install_push(&self);
        cvy_values_drop(context, type, self.values, result && type->item_size ? count : 0);
    } else {
        fail_pushing(&self);
    }
    for (size_t i = 0; i < self.pins.count; i++) {
        cvy_values_drop(context, CVY_TYPE(cvy_pins), &self.pins.items[i].pins, 1);
    }
    CVY_FREE(&context->allocator, &self.pins);
    CVY_FREE(&context->allocator, &self.toggled);
    cvy_release(&context->allocator, self.values, bytes, type->alignment);
    cvy_release(&context->allocator, self.plans, count * sizeof *self.plans, _Alignof(push_plan));
    return result;
}
