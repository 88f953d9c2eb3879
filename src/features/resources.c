/* Holds resources by value or by pointer. Those held by value are a kind of state. */
#include "features/resources.h"

#include "state/diff.h"
#include "state/save/decoder.h"
#include "state/save/encoder.h"
#include "state/snapshot.h"
#include "state/type_records.h"
#include "state/validate.h"
#include "types/values.h"

static cvy_type_records *resources_of(const cvy_store *store)
{
    return cvy_state_of(store, &cvy_resources_kind)->data;
}

/* `resource` may be null. */
static bool is_held_by_value(const cvy_resource *resource)
{
    return resource && resource->value && !resource->is_bound;
}

cvy_result cvy_resource_keep(cvy_store *store, const cvy_component *component, cvy_resource **out)
{
    *out = cvy_type_record_keep(store, resources_of(store), component, sizeof **out);
    return *out ? CVY_OK : CVY_ERROR_MEMORY;
}

void *cvy_resource_get(const cvy_store *store, const cvy_component *component)
{
    const cvy_resource *resource = cvy_type_record_find(resources_of(store), component);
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
    return is_held_by_value(resource) && !(resource->component->type.kind & CVY_TRANSIENT);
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

static bool validate_resources(const cvy_state *state, cvy_flaw *flaw)
{
    CVY_EACH_RECORD (const cvy_resource, resource, state->data) {
        const cvy_type *type = &resource->component->type;
        if (is_held_by_value(resource) && type->item_size && !cvy_buffer_is_sound(type, resource->value)) {
            return cvy_flaw_found(flaw, "type %s is a resource with more items than room", type->name);
        }
    }
    return true;
}

/* Resources have no epochs, so they are copied whole. */
static cvy_result plan_resource(const cvy_mirror *mirror, cvy_resource *live, cvy_resource *copy)
{
    const cvy_resource *to = cvy_mirror_to(mirror, live, copy);
    const cvy_resource *from = cvy_mirror_from(mirror, live, copy);
    const cvy_type *type = &live->component->type;
    cvy_result result = cvy_transfers_expect(mirror->store, mirror->transfers, 1);
    if (result || !is_held_by_value(from)) {
        return result;
    }
    bool held = is_held_by_value(to);
    if (!held && !copy->spare) {
        copy->spare = cvy_allocate(&mirror->store->context.allocator, type->size, type->alignment);
        if (!copy->spare) {
            return cvy_fail(&mirror->store->context, CVY_ERROR_MEMORY,
                            "out of memory while copying resource %s", type->name);
        }
    }
    return cvy_transfers_add(mirror->store, mirror->transfers,
                             (cvy_transfer){.to = held ? to->value : copy->spare,
                                            .from = from->value,
                                            .size = type->size,
                                            .count = 1,
                                            .held = held,
                                            .owner = live->component->owns ? live->component : NULL});
}

static cvy_result plan_resources(cvy_state *state, void *copies, const cvy_mirror *mirror)
{
    CVY_EACH_RECORD (cvy_resource, live, state->data) {
        cvy_resource *copy = cvy_type_record_keep(state->store, copies, live->component, sizeof *copy);
        cvy_result result = copy ? plan_resource(mirror, live, copy) : CVY_ERROR_MEMORY;
        if (result) {
            return result;
        }
    }
    return CVY_OK;
}

static void commit_resources(cvy_state *state, void *copies, const cvy_mirror *mirror)
{
    CVY_EACH_RECORD (cvy_resource, live, state->data) {
        cvy_resource *copy = cvy_type_record_find(copies, live->component);
        cvy_resource *to = cvy_mirror_to(mirror, live, copy);
        const cvy_resource *from = cvy_mirror_from(mirror, live, copy);
        if (is_held_by_value(from) && !is_held_by_value(to)) {
            to->value = copy->spare;
            to->is_bound = false;
            copy->spare = NULL;
        } else if (is_held_by_value(to) && !is_held_by_value(from)) {
            empty_resource(state->store, to);
        }
    }
}

static void release_resource_records(cvy_state *state, void *records)
{
    cvy_type_records_release(state->store, records, sizeof(cvy_resource), empty_resource);
}

static void mark_resource_types(const cvy_state *state, bool *used)
{
    CVY_EACH_RECORD (const cvy_resource, resource, state->data) {
        used[resource->component->id] |= is_held_by_value(resource);
    }
}

static void encode_resources(const cvy_state *state, cvy_encoder *encoder)
{
    CVY_EACH_RECORD (const cvy_resource, resource, state->data) {
        if (is_held_by_value(resource)) {
            cvy_section_begin(encoder);
            cvy_encode_u64(encoder, resource->component->type.key);
            cvy_encode_values(encoder, &resource->component->type, resource->value, 1);
            cvy_section_end(encoder);
        }
    }
}

static void decode_resource(cvy_state *loaded, cvy_decoder *decoder)
{
    cvy_saved_type *saved = cvy_decode_type_key(decoder);
    if (saved &&
        cvy_decode_require(decoder, !cvy_resource_get(loaded->store, saved->component),
                           "repeats a resource") &&
        cvy_decode_admit(decoder, saved, 1)) {
        cvy_decode_outcome(decoder, cvy_resource_store(loaded->store, saved->component, NULL));
        cvy_decode_values(decoder, saved, cvy_resource_get(loaded->store, saved->component),
                          decoder->result ? 0 : 1);
    }
}

/* The host's object stays bound, unless the file has a value for its type. */
static void replace_resource(cvy_store *store, void *record, void *loaded_record)
{
    cvy_resource *resource = record;
    cvy_resource *loaded = loaded_record;
    if (loaded || !resource->is_bound) {
        empty_resource(store, resource);
    }
    if (loaded) {
        CVY_EXCHANGE(void *, resource->value, loaded->value);
    }
}

static void install_resources(cvy_state *live, cvy_state *loaded)
{
    cvy_type_records_install(live, loaded, replace_resource);
}

static void release_resources(cvy_state *state)
{
    release_resource_records(state, state->data);
}

const cvy_state_kind cvy_resources_kind = {
    .name = "resource",
    .size = sizeof(cvy_type_records),
    .hash = hash_resources,
    .hash_type = hash_resource,
    .diff = resources_differ,
    .validate = validate_resources,
    .copy_size = sizeof(cvy_type_records),
    .plan_copy = plan_resources,
    .commit_copy = commit_resources,
    .release_copy = release_resource_records,
    .tag = "RSRC",
    .mark_types = mark_resource_types,
    .encode = encode_resources,
    .decode = decode_resource,
    .prepare_install = cvy_type_records_prepare_install,
    .install = install_resources,
    .release = release_resources,
};
