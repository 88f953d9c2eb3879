/* Holds resources by value or by pointer. Those held by value are a kind of state. */
#include "features/resources.h"

#include "state/diff.h"
#include "state/retyping.h"
#include "state/type_records.h"
#include "types/values.h"

/* The record may be null. */
static bool is_held_by_value(const void *record)
{
    const cvy_resource *resource = record;
    return resource && resource->value && !resource->is_bound;
}

cvy_result cvy_resource_keep(cvy_store *store, const cvy_component *component, cvy_resource **out)
{
    *out = cvy_type_record_keep(cvy_state_of(store, &cvy_resources_kind), component);
    return *out ? CVY_OK : CVY_ERROR_MEMORY;
}

void *cvy_resource_get(const cvy_store *store, const cvy_component *component)
{
    const cvy_resource *resource =
        cvy_type_record_find(cvy_state_of(store, &cvy_resources_kind)->data, component);
    return resource ? resource->value : NULL;
}

cvy_result cvy_resource_assign(cvy_store *store, cvy_resource *resource, const void *data)
{
    const cvy_component *component = resource->component;
    const cvy_type *type = &component->type;
    if (!type->size) {
        return cvy_fail(&store->context, CVY_ERROR_TYPE, "%s is a tag, and a resource needs data",
                        type->name);
    }
    cvy_result result = cvy_value_check(&store->context, component, data);
    if (result) {
        return result;
    }
    if (is_held_by_value(resource)) {
        return cvy_value_overwrite(&store->context, component, resource->value, data);
    }
    void *value = cvy_allocate(&store->context.allocator, type->size, type->alignment);
    if (!value || !cvy_value_adopt(&store->context, component, value, data)) {
        cvy_release(&store->context.allocator, value, type->size, type->alignment);
        return cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while setting resource %s",
                        type->name);
    }
    resource->value = value;
    resource->is_bound = false;
    return CVY_OK;
}

cvy_result cvy_resource_store(cvy_store *store, const cvy_component *component, const void *data)
{
    cvy_resource *resource = NULL;
    cvy_result result = cvy_resource_keep(store, component, &resource);
    return result ? result : cvy_resource_assign(store, resource, data);
}

bool cvy_resource_awaits_part(const cvy_resource *resource)
{
    const char *bytes = resource->value;
    return resource->awaits_part && !bytes[0] &&
           memcmp(bytes, bytes + 1, resource->component->type.size - 1) == 0;
}

static void empty_resource(cvy_store *store, void *record)
{
    cvy_resource *resource = record;
    const cvy_type *type = &resource->component->type;
    if (is_held_by_value(resource)) {
        cvy_values_drop(&store->context, type, resource->value, 1);
        cvy_release(&store->context.allocator, resource->value, type->size, type->alignment);
    }
    cvy_release(&store->context.allocator, resource->spare, type->size, type->alignment);
    *resource = (cvy_resource){.component = resource->component};
}

cvy_result cvy_resource_rebind(cvy_store *store, const cvy_component *component, void *pointer)
{
    if (cvy_resource_get(store, component) == pointer) {
        return CVY_OK;
    }
    cvy_resource *resource = NULL;
    cvy_result result = cvy_resource_keep(store, component, &resource);
    if (!result) {
        empty_resource(store, resource);
        resource->value = pointer;
        resource->is_bound = pointer != NULL;
    }
    return result;
}

static bool resource_is_hashed(const cvy_resource *resource)
{
    return is_held_by_value(resource) && !(resource->component->type.kind & (CVY_TRANSIENT | CVY_LOCAL));
}

static uint64_t hash_resource(cvy_state *state, cvy_hasher *hasher, const cvy_component *component)
{
    const cvy_resource *resource = cvy_type_record_find(state->data, component);
    const cvy_entity nobody = 0;
    if (!resource_is_hashed(resource)) {
        return 0;
    }
    return cvy_hash_presence(component->type.key, &nobody, 1) +
           cvy_hash_values(hasher, &(cvy_owned_values){&component->type, resource->value, &nobody, 1});
}

static uint64_t hash_resources(cvy_state *state, cvy_hasher *hasher)
{
    uint64_t sum = 0;
    for (size_t id = 0; id < state->store->types.count; id++) {
        sum += hash_resource(state, hasher, state->store->types.items[id]);
    }
    return sum;
}

static bool resource_differs(cvy_state *const sides[2], cvy_comparison *comparison, const cvy_type *type)
{
    cvy_value_pair pair = {0};
    for (size_t side = 0; side < 2; side++) {
        const cvy_component *component = cvy_component_find(&sides[side]->store->types, type->key);
        const cvy_resource *resource = component ? cvy_type_record_find(sides[side]->data, component) : NULL;
        if (!resource_is_hashed(resource)) {
            cvy_diff_name_place(comparison, 0, type);
            return cvy_diff_say_either(comparison->out, side, "held by value", "not");
        }
        pair.types[side] = &component->type;
        pair.values[side] = resource->value;
    }
    return cvy_values_differ(comparison, &pair);
}

/* Goes through the resources of both sides, and describes the first by name that differs. */
static bool resources_differ(cvy_state *const sides[2], cvy_comparison *comparison)
{
    const char *found = NULL;
    for (size_t side = 0; side < 2; side++) {
        CVY_EACH_RECORD (const cvy_resource, resource, sides[side]->data) {
            const cvy_type *type = &resource->component->type;
            if (resource_is_hashed(resource) && (!found || strcmp(type->name, found) < 0) &&
                resource_differs(sides, comparison, type)) {
                found = type->name;
            }
        }
    }
    return found != NULL;
}

static const char *resource_fault(const void *record)
{
    const cvy_resource *resource = record;
    const cvy_type *type = &resource->component->type;
    bool broken =
        is_held_by_value(resource) && type->item_size && !cvy_buffer_is_sound(type, resource->value);
    return broken ? "is a resource with more items than room" : NULL;
}

/* Resources have no epochs, so they are copied whole. */
static cvy_result plan_resource(const cvy_mirror *mirror, void *to_record, const void *from_record)
{
    cvy_resource *to = to_record;
    const cvy_resource *from = from_record;
    const cvy_type *type = &to->component->type;
    cvy_result result = cvy_transfers_expect(mirror->store, mirror->transfers, 1);
    if (result || !is_held_by_value(from)) {
        return result;
    }
    bool held = is_held_by_value(to);
    if (!held && !to->spare) {
        to->spare = cvy_allocate(&mirror->store->context.allocator, type->size, type->alignment);
        if (!to->spare) {
            return cvy_fail(&mirror->store->context, CVY_ERROR_MEMORY,
                            "out of memory while copying resource %s", type->name);
        }
    }
    return cvy_transfers_add(mirror->store, mirror->transfers,
                             (cvy_transfer){.to = held ? to->value : to->spare,
                                            .from = from->value,
                                            .size = type->size,
                                            .count = 1,
                                            .held = held,
                                            .owner = to->component->owns ? to->component : NULL});
}

static void commit_resource(cvy_store *store, void *to_record, const void *from)
{
    cvy_resource *to = to_record;
    if (is_held_by_value(from) && !is_held_by_value(to)) {
        *to = (cvy_resource){.component = to->component, .value = to->spare};
    } else if (is_held_by_value(to) && !is_held_by_value(from)) {
        empty_resource(store, to);
    }
    to->awaits_part = ((const cvy_resource *)from)->awaits_part;
}

static void encode_resource(cvy_encoder *encoder, const void *record)
{
    const cvy_resource *resource = record;
    cvy_encode_values(encoder, &resource->component->type, resource->value, 1);
    if (resource->awaits_part) {
        cvy_encode_u32(encoder, true);
    }
}

static void decode_resource(cvy_decoder *decoder, cvy_saved_type *saved, void *record)
{
    cvy_resource *resource = record;
    if (cvy_decode_require(decoder, !resource->value, "repeats a resource") &&
        cvy_decode_admit(decoder, saved, 1)) {
        cvy_decode_outcome(decoder, cvy_resource_assign(&decoder->store, resource, NULL));
        cvy_decode_values(decoder, saved, resource->value, decoder->result ? 0 : 1);
        resource->awaits_part =
            (size_t)(decoder->end - decoder->at) >= sizeof(uint32_t) && cvy_decode_u32(decoder) == 1;
    }
}

/* The host's object stays bound, unless the file has a value for its type. */
static void install_resource(cvy_store *store, void *record, void *loaded_record)
{
    cvy_resource *resource = record;
    cvy_resource *loaded = loaded_record;
    if (loaded || !resource->is_bound) {
        empty_resource(store, resource);
    }
    if (loaded) {
        CVY_EXCHANGE(void *, resource->value, loaded->value);
        resource->awaits_part = loaded->awaits_part;
    }
}

static cvy_result retype_resource(cvy_retyping *retyping, void *record)
{
    cvy_resource *resource = record;
    const cvy_retype *retype = cvy_retype_of(retyping, resource->component);
    const cvy_type *old = &retype->former->type;
    const cvy_type *type = &resource->component->type;
    CVY_ASSERT(!resource->spare);
    if (resource->is_bound && !cvy_migration_is_verbatim(retype->migration)) {
        return cvy_retyping_refuse(
            retyping, type,
            "while an object of the host is bound as its resource: remove the resource, "
            "and bind a new object afterwards");
    }
    if (resource->value && !type->size) {
        return cvy_retyping_refuse(
            retyping, type,
            "which becomes a tag, while it is a resource: remove the resource, and take "
            "the snapshots again");
    }
    if (!is_held_by_value(resource)) {
        return CVY_OK;
    }
    if (!cvy_retyping_set_aside(retyping, resource, sizeof *resource, NULL)) {
        return CVY_ERROR_MEMORY;
    }
    char *value = resource->value;
    const cvy_result result = cvy_retyping_convert_array(retyping, resource->component, &value, 1,
                                                         (cvy_allocation){old->size, old->alignment},
                                                         (cvy_allocation){type->size, type->alignment});
    resource->value = value;
    return result;
}

static void trim_resource(cvy_store *store, void *record)
{
    cvy_resource *resource = record;
    const cvy_type *type = &resource->component->type;
    cvy_buffers_trim(&store->context, type, resource->value, is_held_by_value(resource));
    cvy_release(&store->context.allocator, resource->spare, type->size, type->alignment);
    resource->spare = NULL;
}

static const cvy_record_operations resource_operations = {
    .size = sizeof(cvy_resource),
    .fault = resource_fault,
    .plan_copy = plan_resource,
    .commit_copy = commit_resource,
    .is_saved = is_held_by_value,
    .encode = encode_resource,
    .decode = decode_resource,
    .install = install_resource,
    .retype = retype_resource,
    .trim = trim_resource,
    .release = empty_resource,
};

const cvy_state_kind cvy_resources_kind = {
    .name = "resource",
    .tag = "RSRC",
    .hash = hash_resources,
    .hash_type = hash_resource,
    .diff = resources_differ,
    CVY_RECORD_FOR_EACH_TYPE(&resource_operations),
};
