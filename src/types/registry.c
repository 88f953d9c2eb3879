/* Copies descriptors into a world. */
#include "types/registry.h"

#include <covey/parcels.h>

enum {
    MOST_SEEN_FIELDS =
        4096 /* more source files than use one type; only descriptors made at run time pass it */
};

cvy_result cvy_fail_type(cvy_context *context, const cvy_component *component, const cvy_type *type)
{
    if (!type) {
        return cvy_fail(context, CVY_ERROR_ARGUMENT, "the type is null");
    }
    cvy_result code = CVY_OK;
    const char *fault = cvy_type_fault(type, &code);
    if (fault || !component) {
        return cvy_fail(context, code, "type %.255s %s", type->name ? type->name : "(null)",
                        fault ? fault : "is unknown");
    }
    const char *conflict = cvy_type_conflict(&component->type, type);
    return cvy_fail(context, CVY_ERROR_TYPE,
                    "type %s (%u bytes) has another %s than the %s (%u bytes) that %s", type->name,
                    type->size, conflict ? conflict : "definition", component->type.name,
                    component->type.size,
                    component->registry && cvy_component_was_replaced(component) ? "has replaced it"
                                                                                 : "this world met first");
}

static bool count_flat_field(void *count, const cvy_flat_field *flat)
{
    (void)flat;
    ++*(size_t *)count;
    return true;
}

typedef struct field_copier {
    const cvy_allocator *allocator;
    cvy_component *component;
    cvy_field *next;
} field_copier;

static bool copy_flat_field(void *context, const cvy_flat_field *flat)
{
    field_copier *self = context;
    cvy_field *field = self->next++;
    *field = flat->field;
    field->name = cvy_text_copy(self->allocator, field->name);
    self->component->has_entities |= cvy_field_base(field) == CVY_ENTITY;
    self->component->has_relations |= field->reserved != 0;
    return field->name != NULL;
}

static bool copy_fields(const cvy_allocator *allocator, cvy_component *component, const cvy_type *type)
{
    size_t count = 0;
    cvy_each_flat_field(type, count_flat_field, &count);
    if (!count) {
        return true;
    }
    cvy_field *fields = cvy_allocate_zeroed(allocator, count * sizeof *fields, _Alignof(cvy_field));
    if (!fields) {
        return false;
    }
    component->fields = (cvy_fields){fields, count};
    component->type.fields = &component->fields;
    return cvy_each_flat_field(type, copy_flat_field, &(field_copier){allocator, component, fields});
}

/* False if memory runs out. */
static bool take_notes(const cvy_allocator *allocator, cvy_component *component, const cvy_type *type)
{
    if (!cvy_notes_add_to(type, &component->type)) {
        return true;
    }
    cvy_notes *notes = cvy_notes_create(allocator, type, &component->type, component->notes);
    component->notes = notes ? notes : component->notes;
    component->initial = type->item_size ? NULL : component->type.defaults;
    return notes != NULL;
}

/* False if some entity field does not lie on one of the words, or is a union's member. */
static bool list_entity_words(cvy_component *component)
{
    for (size_t i = 0; i < component->fields.count; i++) {
        const cvy_field *field = &component->fields.items[i];
        for (size_t k = 0; cvy_field_base(field) == CVY_ENTITY && k < field->count; k++) {
            const size_t word = field->offset / sizeof(cvy_entity) + k;
            if (field->offset % sizeof(cvy_entity) || word >= 64 || cvy_field_case(field)) {
                return false;
            }
            component->entity_words |= UINT64_C(1) << word;
        }
    }
    return true;
}

void cvy_component_destroy(const cvy_allocator *allocator, cvy_component *component)
{
    cvy_notes_destroy(allocator, component->notes);
    for (size_t i = 0; i < component->fields.count; i++) {
        cvy_text_release(allocator, (char *)component->fields.items[i].name);
    }
    cvy_release(allocator, (void *)component->fields.items, component->fields.count * sizeof(cvy_field),
                _Alignof(cvy_field));
    cvy_text_release(allocator, (char *)component->type.name);
    cvy_map_release(allocator, &component->more_seen_fields);
    CVY_DELETE(allocator, cvy_component, component);
}

cvy_component *cvy_component_create(const cvy_allocator *allocator, const cvy_type *type)
{
    cvy_component *component = CVY_NEW(allocator, cvy_component);
    if (!component) {
        return NULL;
    }
    component->type = cvy_type_read(type);
    component->type.descriptor_size = sizeof *type;
    component->type.key = cvy_key_of(type);
    component->type.alignment = type->size ? type->alignment : 1;
    component->type.fields = NULL;
    component->type.key_cache_ = NULL;
    component->type.details = NULL;
    component->type.defaults = NULL;
    component->type.former_names = NULL;
    component->type.name = cvy_text_copy(allocator, type->name);
    if (!component->type.name || !copy_fields(allocator, component, type) ||
        !take_notes(allocator, component, type)) {
        cvy_component_destroy(allocator, component);
        return NULL;
    }
    component->owns = cvy_type_owns(type);
    component->has_hooks = cvy_type_has_hooks(type);
    const bool is_simple = list_entity_words(component) && cvy_type_is_plain(type) && !component->has_hooks;
    component->plain_kind = is_simple ? type->kind : UINT64_MAX;
    component->seen_fields = component->type.fields;
    return component;
}

static void enter_component(cvy_registry *registry, cvy_component *component)
{
    registry->has_hooks |= component->type.copy || component->type.destroy;
    registry->has_relations |= component->has_relations;
    cvy_map_insert(&registry->by_key, component->type.key, component);
}

static cvy_component *make_component(cvy_registry *registry, const cvy_type *type)
{
    const cvy_allocator *allocator = &registry->context->allocator;
    const bool has_room = CVY_RESERVE(allocator, registry, registry->count + 1) &&
                          cvy_map_reserve(allocator, &registry->by_key, 1);
    cvy_component *component = has_room ? cvy_component_create(allocator, type) : NULL;
    if (component) {
        component->id = (uint32_t)registry->count;
        component->registry = registry;
        registry->items[registry->count++] = component;
        enter_component(registry, component);
    }
    return component;
}

static void take_description(cvy_component *to, const cvy_component *from)
{
    to->type = from->type;
    to->fields = from->fields;
    to->seen_fields = to->type.fields = to->fields.count ? &to->fields : NULL;
    to->notes = from->notes;
    to->initial = from->initial;
    to->plain_kind = from->plain_kind;
    to->entity_words = from->entity_words;
    to->owns = from->owns;
    to->has_entities = from->has_entities;
    to->has_hooks = from->has_hooks;
    to->has_relations = from->has_relations;
    to->is_from_file = from->is_from_file;
}

void cvy_component_exchange(cvy_registry *registry, cvy_component *component, cvy_component *other)
{
    cvy_registry_forget_descriptors(registry);
    cvy_map_remove(&registry->by_key, component->type.key);
    cvy_component held = {0};
    take_description(&held, component);
    take_description(component, other);
    take_description(other, &held);
    enter_component(registry, component);
}

static void list_as_remembering(cvy_component *component)
{
    if (!atomic_exchange_explicit(&component->remembers, true, memory_order_relaxed)) {
        component->next_remembering =
            atomic_exchange_explicit(&component->registry->remembering, component, memory_order_relaxed);
    }
}

/* If memory runs out, the descriptor is only compared in full again the next time. */
static void remember_fields(const cvy_registry *registry, cvy_component *component, const cvy_type *type)
{
    cvy_map *seen = &component->more_seen_fields;
    if (seen->count == MOST_SEEN_FIELDS) {
        cvy_map_release(&registry->context->allocator, seen);
    }
    /* Old and new descriptors of a replaced type share the null address. */
    if (cvy_component_has_seen_fields(component, type) ||
        (!type->fields && cvy_component_was_replaced(component))) {
        return;
    }
    list_as_remembering(component);
    if (component->seen_fields == component->type.fields) {
        component->seen_fields = type->fields;
    } else if (cvy_map_reserve(&registry->context->allocator, seen, 1)) {
        cvy_map_insert(seen, (uintptr_t)type->fields, component);
    }
}

void cvy_registry_forget_descriptors(cvy_registry *registry)
{
    cvy_component *component = atomic_exchange_explicit(&registry->remembering, NULL, memory_order_relaxed);
    for (; component; component = component->next_remembering) {
        atomic_store_explicit(&component->remembers, false, memory_order_relaxed);
        component->seen_fields = component->type.fields;
        cvy_map_release(&registry->context->allocator, &component->more_seen_fields);
        for (size_t i = 0; i < CVY_CHECKED_FIELDS; i++) {
            atomic_store_explicit(&component->checked_fields[i], NULL, memory_order_relaxed);
        }
    }
}

static bool has_checked_fields(const cvy_component *component, const cvy_type *type)
{
    for (size_t i = 0; type->fields && i < CVY_CHECKED_FIELDS; i++) {
        if (atomic_load_explicit(&component->checked_fields[i], memory_order_relaxed) == type->fields) {
            return true;
        }
    }
    return false;
}

/* This leaves `more_seen_fields` alone, which the host may change while an entity job runs. */
static bool compare_and_remember(cvy_component *component, const cvy_type *type)
{
    const cvy_type *known = &component->type;
    if (cvy_known_key_of(type) && has_checked_fields(component, type) &&
        cvy_layout_of(known) == cvy_layout_of(type) && known->kind == type->kind &&
        known->item_size == type->item_size && cvy_hook_set_of(known) == cvy_hook_set_of(type)) {
        return true;
    }
    if (cvy_type_fault(type, &(cvy_result){CVY_OK}) || cvy_type_conflict(known, type)) {
        return false;
    }
    const cvy_fields *newer = type->fields;
    if (newer) {
        list_as_remembering(component);
    }
    for (size_t i = 0; newer && i < CVY_CHECKED_FIELDS; i++) {
        newer = atomic_exchange_explicit(&component->checked_fields[i], newer, memory_order_relaxed);
    }
    return true;
}

bool cvy_component_agrees(cvy_component *component, const cvy_type *type)
{
    return (cvy_known_key_of(type) && cvy_component_recognises(component, type)) ||
           compare_and_remember(component, type);
}

bool cvy_type_differs_from_replacement(const cvy_registry *registry, const cvy_type *type)
{
    const bool has_key = type && (cvy_known_key_of(type) || !cvy_type_fault(type, &(cvy_result){CVY_OK}));
    cvy_component *component = has_key ? cvy_map_find(&registry->replaced, cvy_key_of(type)) : NULL;
    return component && (component->type.key != cvy_key_of(type) || !compare_and_remember(component, type));
}

cvy_result cvy_fail_outdated(const cvy_registry *registry, const cvy_type *type)
{
    const cvy_component *component = cvy_map_find(&registry->replaced, cvy_key_of(type));
    return component->type.key == cvy_key_of(type)
               ? cvy_fail_type(registry->context, component, type)
               : cvy_fail(registry->context, CVY_ERROR_TYPE, "type %.255s has been replaced by %s",
                          type->name, component->type.name);
}

cvy_result cvy_component_consult(const cvy_registry *registry, const cvy_type *type, cvy_component **out)
{
    if (cvy_type_is_outdated(registry, type)) {
        *out = NULL;
        return cvy_fail_outdated(registry, type);
    }
    /* Only a sound descriptor's name may be hashed. */
    const bool has_key = type && (cvy_known_key_of(type) || !cvy_type_fault(type, &(cvy_result){CVY_OK}));
    cvy_component *component = has_key ? cvy_component_find(registry, cvy_key_of(type)) : NULL;
    const bool is_sound = component ? cvy_component_agrees(component, type)
                                    : has_key && !cvy_type_fault(type, &(cvy_result){CVY_OK});
    *out = is_sound ? component : NULL;
    return is_sound ? CVY_OK : cvy_fail_type(registry->context, component, type);
}

void cvy_component_take_hooks(cvy_component *component, const cvy_type *type, cvy_use use)
{
    if (use != CVY_USE_READ && use >= component->hooks_from) {
        component->hooks_from = use;
        component->type.copy = type->copy;
        component->type.destroy = type->destroy;
        component->type.save = type->save;
        component->type.load = type->load;
        component->type.migrate = CVY_LATER_MEMBER(type, migrate);
        component->type.context = type->context;
        for (int i = 0; i < CVY_TWIN_GOALS && component->twins[i]; i++) {
            component->twins[i]->hooks_from = use;
            component->twins[i]->type.migrate = component->type.migrate;
            component->twins[i]->type.context = type->context;
        }
    }
}

bool cvy_component_learn(cvy_component *component, const cvy_type *type, cvy_use use)
{
    if (type == &component->type) {
        return true;
    }
    if (!take_notes(&component->registry->context->allocator, component, type)) {
        return false;
    }
    if (component->has_hooks || type->context || component->type.migrate || CVY_LATER_MEMBER(type, migrate)) {
        cvy_component_take_hooks(component, type,
                                 component->is_from_file ? CVY_MAX(use, CVY_USE_WRITE) : use);
    }
    component->is_from_file = false;
    return true;
}

cvy_result cvy_component_register(cvy_registry *registry, const cvy_type *type, cvy_use use,
                                  cvy_component **out)
{
    cvy_result code = CVY_OK;
    /* The world's own copy has been checked, which takes long for a type of many fields. */
    *out = type && type->key ? cvy_component_find(registry, type->key) : NULL;
    if (*out && type == &(*out)->type) {
        return CVY_OK;
    }
    *out = NULL;
    if (!type || cvy_type_fault(type, &code)) {
        return cvy_fail_type(registry->context, NULL, type);
    }
    cvy_component *component = cvy_component_find(registry, cvy_key_of(type));
    if (component && cvy_type_conflict(&component->type, type)) {
        return cvy_fail_type(registry->context, component, type);
    }
    if (!component) {
        if (cvy_type_is_outdated(registry, type)) {
            return cvy_fail_outdated(registry, type);
        }
        if (registry->count == CVY_MAX_TYPES) {
            return cvy_fail(registry->context, CVY_ERROR_LIMIT, "type %s is one more than CVY_MAX_TYPES",
                            type->name);
        }
        /* A world starts with the other managed types, but meets stand-ins only if it uses parcels. */
        if ((type->kind & CVY_MANAGED_) && registry->links &&
            cvy_type_conflict(CVY_TYPE(cvy_stand_in), type)) {
            return cvy_fail(registry->context, CVY_ERROR_TYPE, "type %s claims to be built in", type->name);
        }
        component = make_component(registry, type);
    }
    if (!component || !cvy_component_learn(component, type, use)) {
        return cvy_fail(registry->context, CVY_ERROR_MEMORY, "out of memory while registering type %s",
                        type->name);
    }
    remember_fields(registry, component, type);
    *out = component;
    return CVY_OK;
}

cvy_result cvy_component_resolve(cvy_registry *registry, const cvy_type *type, cvy_component **out)
{
    const uint64_t key = type ? cvy_known_key_of(type) : 0;
    *out = key ? cvy_component_find(registry, key) : NULL;
    if (!*out || !cvy_component_recognises(*out, type) ||
        ((*out)->has_hooks && cvy_hook_set_of(&(*out)->type) != cvy_hook_set_of(type))) {
        return cvy_component_register(registry, type, CVY_USE_WRITE, out);
    }
    if (CVY_UNLIKELY((*out)->has_hooks)) {
        cvy_component_take_hooks(*out, type, CVY_USE_WRITE);
    }
    return CVY_OK;
}

cvy_result cvy_component_copy(cvy_registry *registry, const cvy_component *other, cvy_component **out)
{
    CVY_ASSERT(!cvy_component_counterpart(registry, other));
    cvy_result result = cvy_component_register(registry, &other->type, CVY_USE_WRITE, out);
    if (!result) {
        /* The other registry may be freed, and the address of its fields reused. No descriptor of the program
         * has this address, so the first is compared in full even if it has no fields. */
        (*out)->seen_fields = other->is_from_file ? &(*out)->fields : (*out)->type.fields;
        (*out)->is_from_file = other->is_from_file;
    }
    return result;
}

cvy_result cvy_fail_local(cvy_context *context, const char *system, const cvy_type *type)
{
    return cvy_fail(context, CVY_ERROR_ACCESS,
                    "system \"%s\" uses %.255s, which is local: only the host and local systems may", system,
                    type->name);
}

cvy_result cvy_type_check_channel(cvy_context *context, const cvy_type *type)
{
    if (cvy_type_owns(type) || !type->size) {
        return cvy_fail(
            context, CVY_ERROR_TYPE,
            "%s cannot be sent, collected or reduced: that takes plain data, not a tag, a buffer or "
            "a type with hooks",
            type->name);
    }
    return CVY_OK;
}

cvy_result cvy_registry_init(cvy_registry *registry, cvy_context *context)
{
    const struct {
        const cvy_type *type;
        cvy_component **component;
    } built_in[] = {
        {CVY_TYPE(cvy_prefab), &registry->prefab},
        {CVY_TYPE(cvy_disabled), &registry->disabled},
        {CVY_TYPE(cvy_destroyed), &registry->destroyed},
        {CVY_TYPE(cvy_links), &registry->links},
    };
    registry->context = context;
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < CVY_LENGTH(built_in) && !result; i++) {
        result = cvy_component_register(registry, built_in[i].type, CVY_USE_WRITE, built_in[i].component);
    }
    return result;
}

void cvy_registry_remove_last(cvy_registry *registry)
{
    CVY_ASSERT(registry->count > registry->links->id + (size_t)1);
    cvy_component *component = registry->items[--registry->count];
    cvy_map_remove(&registry->by_key, component->type.key);
    if (atomic_load_explicit(&component->remembers, memory_order_relaxed)) {
        _Atomic(cvy_component *) *link = &registry->remembering;
        while (*link != component) {
            link = &(*link)->next_remembering;
        }
        *link = component->next_remembering;
    }
    cvy_component_destroy(&registry->context->allocator, component);
}

void cvy_registry_release(cvy_registry *registry)
{
    if (!registry->context) {
        return;
    }
    for (size_t i = 0; i < registry->count; i++) {
        cvy_component_destroy(&registry->context->allocator, registry->items[i]);
    }
    CVY_FREE(&registry->context->allocator, registry);
    cvy_map_release(&registry->context->allocator, &registry->by_key);
    cvy_map_release(&registry->context->allocator, &registry->replaced);
}
