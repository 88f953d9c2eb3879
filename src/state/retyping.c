/* Matches new descriptors with a store's types, takes the kinds of state through the change, and keeps the
 * log that can undo it. */
#include "state/retyping.h"

#include "state/twins.h"

/* One entry of the log: an object that was set aside, or values that were converted. */
typedef struct cvy_retyping_step {
    void *object, *copy;
    size_t size;
    cvy_release_fn release;

    const cvy_component *component;
    size_t count;
    struct {
        char *values;
        cvy_allocation allocation; /* its size is zero unless the step frees it */
    } old, fresh;
} cvy_retyping_step;

cvy_result cvy_retyping_refuse(const cvy_retyping *self, const cvy_type *type, const char *fault)
{
    return cvy_fail(&self->store->context, CVY_ERROR_TYPE, "cannot replace type %s, %s", type->name, fault);
}

cvy_result cvy_retyping_fail_memory(const cvy_retyping *self)
{
    cvy_fail_memory(&self->store->context, "replacing types");
    return CVY_ERROR_MEMORY;
}

static bool reserve_step(cvy_retyping *self)
{
    return CVY_RESERVE(&self->store->context.allocator, &self->log, self->log.count + 1);
}

void *cvy_retyping_set_aside(cvy_retyping *self, void *object, size_t size, cvy_release_fn release)
{
    void *copy =
        reserve_step(self) ? cvy_allocate(&self->store->context.allocator, size, CVY_CACHE_LINE) : NULL;
    if (!copy) {
        cvy_retyping_fail_memory(self);
        return NULL;
    }
    self->log.items[self->log.count++] =
        (cvy_retyping_step){.object = object, .copy = copy, .size = size, .release = release};
    return memcpy(copy, object, size);
}

cvy_result cvy_retyping_convert(cvy_retyping *self, const cvy_component *component, void *to, void *from,
                                size_t count)
{
    const cvy_retype *retype = cvy_retype_of(self, component);
    if (!count || !retype || cvy_migration_is_verbatim(retype->migration)) {
        if (count && to) {
            memcpy(to, from, count * component->type.size);
        }
        return CVY_OK;
    }
    const bool owns = component->owns || retype->former->owns;
    if (owns && !reserve_step(self)) {
        return cvy_retyping_fail_memory(self);
    }
    const cvy_result result = cvy_migrate_values(&self->store->context, retype->migration, to, from, count);
    if (owns && !result) {
        self->log.items[self->log.count++] = (cvy_retyping_step){
            .component = component, .count = count, .old.values = from, .fresh.values = to};
    }
    return result;
}

cvy_result cvy_retyping_convert_array(cvy_retyping *self, const cvy_component *component, char **values,
                                      size_t count, cvy_allocation old, cvy_allocation fresh)
{
    const bool has_room = reserve_step(self);
    char *from = *values;
    char *to = has_room && fresh.size
                   ? cvy_allocate(&self->store->context.allocator, fresh.size, fresh.alignment)
                   : NULL;
    if (!has_room || (fresh.size && !to)) {
        return cvy_retyping_fail_memory(self);
    }
    self->log.items[self->log.count++] = (cvy_retyping_step){.old = {from, old}, .fresh = {to, fresh}};
    *values = to;
    return cvy_retyping_convert(self, component, to, from, count);
}

cvy_result cvy_retyping_sort(cvy_retyping *self, void *pointers, size_t count,
                             bool (*less)(const void *a, const void *b))
{
    if (count && !cvy_retyping_set_aside(self, pointers, count * sizeof(void *), NULL)) {
        return CVY_ERROR_MEMORY;
    }
    cvy_sort(pointers, count, sizeof(void *), less);
    return CVY_OK;
}

/* Releases the old side of each step, or else undoes it. */
static void empty_log(cvy_retyping *self, bool succeeded)
{
    cvy_context *context = &self->store->context;
    while (self->log.count) {
        const cvy_retyping_step *step = &self->log.items[--self->log.count];
        char *values = succeeded ? step->old.values : step->fresh.values;
        const cvy_allocation allocation = succeeded ? step->old.allocation : step->fresh.allocation;
        if (step->component) {
            cvy_values_drop(context, &step->component->type, values, step->count);
        }
        if (allocation.size) {
            cvy_release(&context->allocator, values, allocation.size, allocation.alignment);
        }
        if (step->release) {
            step->release(self->store, succeeded ? step->copy : step->object);
        }
        if (step->object && !succeeded) {
            memcpy(step->object, step->copy, step->size);
        }
        cvy_release(&context->allocator, step->copy, step->size, CVY_CACHE_LINE);
    }
}

/* Finds the component that a descriptor stands for, if there is one. A former name that is listed too belongs
 * to another type by now. */
static cvy_result find_replaced(const cvy_retyping *self, const cvy_type *type, cvy_component **out)
{
    const cvy_names *names = CVY_LATER_MEMBER(type, former_names);
    *out = cvy_component_find(&self->store->types, cvy_key_of(type));
    for (size_t i = 0; names && i < names->count; i++) {
        const uint64_t key = cvy_type_key(names->items[i]);
        cvy_component *named =
            cvy_map_find(&self->listed, key) ? NULL : cvy_component_find(&self->store->types, key);
        if (named && *out && named != *out) {
            return cvy_fail(&self->store->context, CVY_ERROR_TYPE,
                            "cannot replace type %s, since the world knows both %s and %s: replace a type "
                            "before using its new name, or list %s too if that is another type",
                            type->name, (*out)->type.name, named->type.name, named->type.name);
        }
        *out = named ? named : *out;
    }
    return CVY_OK;
}

/* Declarations that agree may still differ in that only one of them gives its defaults, or its enums. */
static bool is_same_version(const cvy_type *known, const cvy_type *type)
{
    return !cvy_type_conflict(known, type) && cvy_type_has_defaults(known) == cvy_type_has_defaults(type) &&
           cvy_enums_digest(known) == cvy_enums_digest(type);
}

static cvy_result consider_type(cvy_retyping *self, const cvy_type *type)
{
    const cvy_allocator *allocator = &self->store->context.allocator;
    const cvy_registry *types = &self->store->types;
    cvy_component *component = NULL;
    const cvy_result result = find_replaced(self, type, &component);
    if (result || !component || cvy_describes_twin(type, component) ||
        is_same_version(&component->type, type)) {
        return result;
    }
    if (component->id <= types->links->id || (type->kind & CVY_MANAGED_)) {
        return cvy_retyping_refuse(self, type, "which is built in");
    }
    if (cvy_type_is_local(&component->type) != cvy_type_is_local(type)) {
        return cvy_retyping_refuse(
            self, type,
            "since CVY_LOCAL cannot be given or taken away while systems and snapshots "
            "rely on it: declare a type of another name, and copy the values to it");
    }
    if (!CVY_EXTEND(allocator, &self->by_id, types->count)) {
        return cvy_retyping_fail_memory(self);
    }
    if (cvy_retype_of(self, component)) {
        return cvy_retyping_refuse(self, &component->type, "which two listed types have as a former name");
    }
    cvy_component *former = cvy_component_create(allocator, type);
    self->by_id.items[component->id] = (cvy_retype){.component = former ? component : NULL, .former = former};
    return former ? cvy_retyping_add_twins(self, component, type) : cvy_retyping_fail_memory(self);
}

cvy_result cvy_retyping_open(cvy_retyping *self, const cvy_types *types)
{
    cvy_context *context = &self->store->context;
    if (!types || (types->count && !types->items) || types->count > CVY_MAX_TYPES) {
        return cvy_fail(context, types && types->items ? CVY_ERROR_LIMIT : CVY_ERROR_ARGUMENT,
                        "the list of types to replace is null, or longer than CVY_MAX_TYPES");
    }
    if (!cvy_map_reserve(&context->allocator, &self->listed, types->count)) {
        return cvy_retyping_fail_memory(self);
    }
    for (size_t i = 0; i < types->count; i++) {
        const cvy_type *type = types->items[i];
        if (!type || cvy_type_fault(type, &(cvy_result){CVY_OK})) {
            return cvy_fail_type(context, NULL, type);
        }
        if (cvy_map_find(&self->listed, cvy_key_of(type))) {
            return cvy_fail(context, CVY_ERROR_ARGUMENT, "type %s is listed twice", type->name);
        }
        cvy_map_insert(&self->listed, cvy_key_of(type), (void *)type);
    }
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < types->count && !result; i++) {
        result = consider_type(self, types->items[i]);
    }
    return result;
}

/* Declares `retype`, and runs the statement that follows for each type that changes. */
#define EACH_RETYPE(retype, self)                                                                            \
    for (cvy_retype *retype = (self)->by_id.items;                                                           \
         retype && retype < (self)->by_id.items + (self)->by_id.count; retype++)                             \
        if (retype->component)

static void exchange_descriptions(cvy_retyping *self)
{
    EACH_RETYPE(retype, self)
    {
        cvy_component_exchange(&self->store->types, retype->component, retype->former);
    }
}

/* Converts the store itself if the snapshot is null. */
static cvy_result retype_kinds(cvy_retyping *self, const cvy_snapshot *snapshot)
{
    cvy_result result = CVY_OK;
    self->snapshot = snapshot;
    CVY_EACH_STATE (state, self->store) {
        if (!result && state->kind->retype && (!snapshot || state->kind->copy_size)) {
            result = state->kind->retype(state, cvy_snapshot_copy(snapshot, state), self);
        }
    }
    return result;
}

static void finish_kinds(const cvy_retyping *self, const cvy_snapshot *snapshot)
{
    CVY_EACH_STATE (state, self->store) {
        if (state->kind->after_retyping && (!snapshot || state->kind->copy_size)) {
            state->kind->after_retyping(state, cvy_snapshot_copy(snapshot, state));
        }
    }
}

/* Transient data may differ between peers, so it must not enter the hash. No load would have it either. */
static cvy_result plan_retype(cvy_context *context, cvy_retype *retype)
{
    const cvy_type *from = &retype->former->type, *to = &retype->component->type;
    return from->kind & ~to->kind & CVY_TRANSIENT
               ? cvy_migration_create_for(context, from, CVY_OLD_NOTHING, to, &retype->migration)
               : cvy_migration_create(context, from, to, &retype->migration);
}

static cvy_result convert_everything(cvy_retyping *self)
{
    cvy_context *context = &self->store->context;
    cvy_result result = CVY_OK;
    size_t count = 0;
    EACH_RETYPE(retype, self)
    {
        count++;
        result = result ? result : plan_retype(context, retype);
    }
    if (!result && !cvy_map_reserve(&context->allocator, &self->store->types.replaced, 2 * count)) {
        return cvy_retyping_fail_memory(self);
    }
    /* Systems that are declared from here on must check every descriptor of these types. */
    cvy_map *replaced = &self->store->types.replaced;
    if (!result && (!cvy_retyping_set_aside(self, replaced, sizeof *replaced, NULL) ||
                    !cvy_retyping_set_aside(self, replaced->buckets,
                                            replaced->capacity * sizeof *replaced->buckets, NULL))) {
        return CVY_ERROR_MEMORY;
    }
    EACH_RETYPE(retype, self)
    {
        const uint64_t keys[] = {retype->former->type.key, retype->component->type.key};
        for (size_t i = 0; i < CVY_LENGTH(keys) && !result; i++) {
            cvy_map_remove(replaced, keys[i]);
            cvy_map_insert(replaced, keys[i], retype->component);
        }
    }
    result = result ? result : retype_kinds(self, NULL);
    for (const cvy_snapshot *at = self->snapshots->oldest; at && !result; at = cvy_snapshot_newer(at)) {
        result = retype_kinds(self, at);
    }
    return result;
}

static cvy_result change_types(cvy_retyping *self)
{
    exchange_descriptions(self);
    const cvy_result result = convert_everything(self);
    if (!result) {
        exchange_descriptions(self);
    }
    empty_log(self, !result);
    exchange_descriptions(self);
    for (const cvy_snapshot *at = self->snapshots->oldest; at; at = cvy_snapshot_newer(at)) {
        finish_kinds(self, at);
    }
    finish_kinds(self, NULL);
    EACH_RETYPE(retype, self)
    {
        if (!result) {
            /* No descriptor has this address, so even one with no fields is compared in full. */
            retype->component->seen_fields = &retype->component->fields;
            cvy_migration_warn(retype->migration, &self->store->context);
        }
        if (!result && retype->lost_switches) {
            cvy_report(&self->store->context.failures.reporter, CVY_WARNING,
                       "type %s is no longer enableable, so it is on where it was switched off",
                       retype->component->type.name);
        }
    }
    return result;
}

cvy_result cvy_retyping_run(cvy_retyping *self)
{
    cvy_registry *types = &self->store->types;
    const unsigned gate = cvy_gate_shut_for_hooks(types->context);
    const cvy_result result = self->by_id.count ? change_types(self) : CVY_OK;
    cvy_gate_swap(types->context, gate);
    /* A listed type may take a name that another has given up. */
    for (size_t i = 0; !result && i < self->listed.capacity; i++) {
        const cvy_map_bucket entry = self->listed.buckets[i];
        if (entry.value && !cvy_component_find(types, entry.key)) {
            cvy_map_remove(&types->replaced, entry.key);
        }
    }
    return result;
}

void cvy_retyping_close(cvy_retyping *self)
{
    cvy_context *context = &self->store->context;
    EACH_RETYPE(retype, self)
    {
        cvy_migration_destroy(context, retype->migration);
        cvy_component_destroy(&context->allocator, retype->former);
    }
    CVY_FREE(&context->allocator, &self->by_id);
    CVY_FREE(&context->allocator, &self->log);
    cvy_map_release(&context->allocator, &self->listed);
}
