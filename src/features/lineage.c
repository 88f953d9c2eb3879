/* Relates an entity and its values to its base's. */
#include "features/lineage.h"

#include "change/links.h"
#include "state/hash.h"

/* A loaded file may have described a type of this name in any way, so the descriptor is checked. */
static cvy_result find_family_type(cvy_store *store, const cvy_type *type, cvy_component **out)
{
    return cvy_component_find(&store->types, cvy_key_of(type))
               ? cvy_component_resolve(&store->types, type, out)
               : CVY_OK;
}

cvy_result cvy_family_open(cvy_family *family, cvy_store *store)
{
    *family = (cvy_family){.store = store};
    cvy_result result = find_family_type(store, CVY_TYPE(cvy_lineage), &family->lineage);
    result = result ? result : find_family_type(store, CVY_TYPE(cvy_pins), &family->pins);
    if (result || !family->lineage) {
        return result;
    }
    cvy_field_index *index =
        cvy_field_index_keep(store, family->lineage, cvy_field_named(&family->lineage->type, "base"));
    family->by_base = index;
    return index ? cvy_field_index_open_for_host(index) : CVY_ERROR_MEMORY;
}

cvy_heir cvy_heir_of(cvy_family *family, cvy_entity entity)
{
    const cvy_lineage *lineage =
        family->lineage ? cvy_held_find(family->store, entity, family->lineage).value : NULL;
    return (cvy_heir){family, entity,
                      lineage && cvy_entity_is_whole(family->store, lineage->base) ? lineage->base : 0,
                      lineage && lineage->root ? lineage->root : entity};
}

bool cvy_lies_under(const cvy_store *store, cvy_entity entity, cvy_entity root)
{
    while (entity && entity != root) {
        const cvy_links *links = cvy_links_find(store, entity);
        entity = links ? links->parent : 0;
    }
    return entity != 0;
}

static bool is_copy_for(const cvy_heir *heir, cvy_entity candidate, cvy_entity original)
{
    const cvy_heir other = cvy_heir_of(heir->family, candidate);
    return other.base == original && other.root == heir->root;
}

/* Searches a whole tree for the copy. False if it has several, or once the operation has searched `most`
 * entities in all. */
static bool find_only_copy(const cvy_heir *heir, cvy_entity top, cvy_entity original, size_t most,
                           cvy_entity *out)
{
    size_t found = 0;
    cvy_entity at = top;
    for (; at && heir->family->searched < most;
         heir->family->searched++, at = cvy_tree_next(heir->family->store, top, at, false)) {
        if (is_copy_for(heir, at, original)) {
            *out = at;
            found++;
        }
    }
    return !at && found < 2;
}

cvy_entity cvy_heir_counterpart(void *heir, cvy_entity entity)
{
    const cvy_heir *self = heir;
    const cvy_store *store = self->family->store;
    if (entity == self->base) {
        return self->entity;
    }
    cvy_heir top = cvy_heir_of(self->family, self->root);
    if (!cvy_lies_under(store, self->entity, top.entity) || !cvy_lies_under(store, self->base, top.base)) {
        top = *self; /* it, or its base, was detached */
    }
    if (!cvy_lies_under(store, entity, top.base)) {
        return entity;
    }
    /* Reading a list that has changed sorts it, which takes longer than searching a smaller tree. */
    const cvy_holder_list *list = cvy_holder_find(&self->family->by_base->holders, entity);
    cvy_entity only = 0;
    if (list && list->sorted != list->count &&
        find_only_copy(self, top.entity, entity, list->holders, &only)) {
        return only;
    }
    /* The copy is in both lists, so going through both at once takes as long as the shorter. */
    const cvy_entities copies = cvy_holders(self->family->by_base, entity);
    cvy_entity at = top.entity;
    for (size_t i = 0; at && i < copies.count; i++, at = cvy_tree_next(store, top.entity, at, false)) {
        if (is_copy_for(self, at, entity)) {
            return at;
        }
        if (is_copy_for(self, copies.items[i], entity) &&
            cvy_lies_under(store, copies.items[i], top.entity)) {
            return copies.items[i];
        }
    }
    return 0;
}

bool cvy_family_passes_on(const cvy_family *family, const cvy_component *component)
{
    return !(component->type.kind & (CVY_CLEANUP | CVY_LOCAL | CVY_MANAGED_)) &&
           component != family->store->types.prefab && component != family->lineage &&
           component != family->pins && component->type.key != family->store->ids.key;
}

bool cvy_field_group_next(const cvy_component *component, cvy_field_group *group)
{
    const cvy_field *end = component->fields.items + component->fields.count;
    group->first = group->end ? group->end : component->fields.items;
    if (group->first == end) {
        return false;
    }
    group->end = group->first + 1;
    while (group->end < end && cvy_field_case(group->end)) {
        group->end++;
    }
    return true;
}

bool cvy_field_group_is_named(cvy_field_group group, const char *name)
{
    const size_t length = strlen(name);
    for (const cvy_field *field = group.first; field != group.end; field++) {
        if (!strncmp(field->name, name, length) && strchr(".[", field->name[length])) {
            return true; /* strchr finds the closing zero too */
        }
    }
    return false;
}

static cvy_entity null_if_destroyed(void *heir, cvy_entity entity)
{
    return cvy_entity_is_whole(((const cvy_heir *)heir)->family->store, entity) ? entity : 0;
}

static cvy_entity counterpart_or_null(void *heir, cvy_entity entity)
{
    return null_if_destroyed(heir, entity) ? cvy_heir_counterpart(heir, entity) : 0;
}

static bool field_agrees(cvy_heir *heir, const cvy_field *field, const char *ours, const char *theirs)
{
    if (cvy_field_is_bits(field)) {
        return cvy_field_read(field, ours, 0) == cvy_field_read(field, theirs, 0);
    }
    if (cvy_field_base(field) == CVY_CHAR) {
        return !strncmp(ours + field->offset, theirs + field->offset, field->count);
    }
    if (!heir || cvy_field_base(field) != CVY_ENTITY) {
        return !memcmp(ours + field->offset, theirs + field->offset, cvy_field_size(field));
    }
    for (size_t i = 0; i < field->count; i++) {
        if (null_if_destroyed(heir, cvy_field_read(field, ours, i)) !=
            counterpart_or_null(heir, cvy_field_read(field, theirs, i))) {
            return false;
        }
    }
    return true;
}

/* A selector comes before its members, so both sides have the same members by the time those are met. */
static bool fields_agree(cvy_heir *heir, cvy_field_group group, const char *ours, const char *theirs)
{
    for (const cvy_field *field = group.first; field != group.end; field++) {
        if (cvy_field_exists(field, ours) && !field_agrees(heir, field, ours, theirs)) {
            return false;
        }
    }
    return true;
}

/* Hashes what the save hook writes, after `map` has changed the entity fields of a shallow copy. */
static uint64_t hash_for_comparing(cvy_family *family, cvy_heir *heir, const cvy_type *type,
                                   const void *value, cvy_entity (*map)(void *heir, cvy_entity entity))
{
    cvy_context *context = &family->store->context;
    char *copy = heir ? cvy_allocate(&context->allocator, type->size, type->alignment) : NULL;
    if (heir && !copy) {
        family->failed = cvy_fail_memory(context, "comparing an entity with its base");
        return 0;
    }
    if (copy) {
        cvy_values_map_entities(type, memcpy(copy, value, type->size), 1, map, heir);
    }
    cvy_hasher hasher = {.store = family->store};
    const uint64_t hash =
        cvy_hash_values(&hasher, &(cvy_owned_values){type, copy ? copy : value, &(cvy_entity){0}, 1});
    family->failed = family->failed ? family->failed : hasher.failed;
    cvy_release(&context->allocator, copy, type->size, type->alignment);
    return hash;
}

bool cvy_values_agree(cvy_family *family, cvy_heir *heir, const cvy_component *component,
                      cvy_field_group group, const void *ours, const void *theirs)
{
    const cvy_type *type = &component->type;
    heir = component->has_entities ? heir : NULL;
    if (group.first) {
        return fields_agree(heir, group, ours, theirs);
    }
    if (cvy_type_hashes_by_hook(type)) {
        return family->failed || hash_for_comparing(family, heir, type, ours, null_if_destroyed) ==
                                     hash_for_comparing(family, heir, type, theirs, counterpart_or_null);
    }
    size_t count = 1;
    size_t size = type->size;
    if (type->item_size) {
        count = ((const cvy_buffer *)ours)->count;
        size = type->item_size;
        if (count != ((const cvy_buffer *)theirs)->count) {
            return false;
        }
        ours = cvy_buffer_items(type, ours);
        theirs = cvy_buffer_items(type, theirs);
    }
    if (!component->fields.count) {
        /* A copy hook may change any byte, so those say nothing. */
        return type->copy || !size || !memcmp(ours, theirs, count * size);
    }
    group = (cvy_field_group){component->fields.items, component->fields.items + component->fields.count};
    for (size_t i = 0; i < count; i++) {
        if (!fields_agree(heir, group, (const char *)ours + i * size, (const char *)theirs + i * size)) {
            return false;
        }
    }
    return true;
}
