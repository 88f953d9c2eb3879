/* Finds types by name, and goes through their values. */
#include "catalog.h"

static void keep_quiet(cvy_result code, const char *message, void *context)
{
    (void)code;
    (void)message;
    (void)context;
}

cvy_result cvy_json_read_desc(cvy_json_desc *out, const cvy_json_desc *desc, size_t size,
                              cvy_json_error *error)
{
    *out = (cvy_json_desc){0};
    bool is_known = !desc || size >= sizeof *out;
    for (size_t i = offsetof(cvy_json_desc, reserved); desc && i < size; i++) {
        is_known &= ((const char *)desc)[i] == 0;
    }
    if (is_known && desc) {
        *out = *desc;
    }
    return is_known ? CVY_OK
                    : FAIL(DOCUMENT(NULL, error), CVY_ERROR_ARGUMENT,
                           "the descriptor sets a member that this version of Covey does not know");
}

static cvy_result stage_type(cvy_json_catalog *self, const cvy_json_place *place, const cvy_type *type)
{
    return cvy_json_check(place, self->staging, cvy_claim_hooks_type(self->staging, type));
}

cvy_result cvy_json_catalog_init(cvy_json_catalog *self, const cvy_json_place *place, cvy_world *world,
                                 const cvy_types *listed)
{
    *self = (cvy_json_catalog){.world = world};
    if (!world || (listed && listed->count && !listed->items)) {
        return FAIL(place, CVY_ERROR_ARGUMENT, "the world, or the list of types, is null");
    }
    /* Every world has types, so none means that this call is misplaced. */
    if (!cvy_world_types(world, NULL, 0)) {
        return cvy_json_check(place, world, CVY_ERROR_BUSY);
    }
    self->staging = cvy_world_create(&(cvy_world_desc){.workers = 1, .on_error = keep_quiet});
    self->by_name = json_object();
    if (!self->staging || !self->by_name) {
        return FAIL_MEMORY(place);
    }
    cvy_result result = stage_type(self, place, CVY_TYPE(cvy_name));
    result = result ? result : stage_type(self, place, CVY_TYPE(cvy_lineage));
    result = result ? result : stage_type(self, place, CVY_TYPE(cvy_pins));
    result = result ? result : stage_type(self, place, CVY_TYPE(cvy_id));
    for (size_t i = 0; listed && i < listed->count && !result; i++) {
        result = stage_type(self, place, listed->items[i]);
    }
    return result;
}

void cvy_json_catalog_release(cvy_json_catalog *self)
{
    for (size_t i = 0; i < self->types.count; i++) {
        cvy_json_shape_release(&self->types.items[i]->shape);
        free(self->types.items[i]->bytes.items);
        free(self->types.items[i]);
    }
    free((void *)self->types.items);
    json_decref(self->by_name);
    cvy_world_destroy(self->staging);
}

static int compare_type_names(const void *a, const void *b)
{
    return strcmp((*(const cvy_type *const *)a)->name, (*(const cvy_type *const *)b)->name);
}

cvy_result cvy_json_list_types(cvy_json_catalog *self, const cvy_json_place *place, const cvy_type ***types,
                               size_t *count)
{
    const size_t ours = cvy_world_types(self->staging, NULL, 0);
    const size_t theirs = cvy_world_types(self->world, NULL, 0);
    const cvy_type **all = (const cvy_type **)calloc(ours + theirs, sizeof *all);
    if (!all || !cvy_world_types(self->staging, all, ours) ||
        !cvy_world_types(self->world, all + ours, theirs)) {
        free((void *)all);
        return FAIL_MEMORY(place);
    }
    *count = ours;
    for (size_t i = ours; i < ours + theirs; i++) {
        if (!cvy_type_find(self->staging, all[i]->name)) {
            all[(*count)++] = all[i];
        }
    }
    qsort((void *)all, *count, sizeof *all, compare_type_names);
    *types = all;
    return CVY_OK;
}

static cvy_result find_present_name(cvy_json_catalog *self, const cvy_json_place *place, const char *name,
                                    const char **present)
{
    const cvy_type **types = NULL;
    size_t count = 0;
    const cvy_result result = cvy_json_list_types(self, place, &types, &count);
    cvy_json_guess guess = {.unknown = name};
    for (size_t i = 0; i < count && !*present; i++) {
        const cvy_names *names = types[i]->former_names;
        for (size_t k = 0; names && k < names->count; k++) {
            *present = strcmp(names->items[k], name) == 0 ? types[i]->name : *present;
        }
        cvy_json_consider(&guess, cvy_json_is_component(types[i]) ? types[i]->name : NULL);
    }
    free((void *)types);
    return result || *present ? result : FAIL_UNKNOWN(place, &guess, "type");
}

/* The value lies in the same allocation. */
static cvy_result add_type(cvy_json_catalog *self, const cvy_json_place *place, const cvy_type *descriptor)
{
    cvy_json_type *type = calloc(1, sizeof *type + descriptor->alignment + descriptor->size);
    if (!type || !PUSH(&self->types, type)) {
        free(type);
        return FAIL_MEMORY(place);
    }
    type->value = (char *)(type + 1) + (0 - (uintptr_t)(type + 1)) % descriptor->alignment;
    return cvy_json_shape_init(&type->shape, descriptor) &&
                   !json_object_set_new_nocheck(self->by_name, descriptor->name,
                                                json_integer((json_int_t)self->types.count - 1))
               ? CVY_OK
               : FAIL_MEMORY(place);
}

static cvy_result meet_type(cvy_json_catalog *self, const cvy_json_place *place, const char *name)
{
    const cvy_type *theirs = cvy_type_find(self->world, name);
    if (theirs || cvy_type_find(self->staging, name)) {
        /* This also compares a listed type with the world's. */
        const cvy_result result = theirs ? stage_type(self, place, theirs) : CVY_OK;
        return result ? result : add_type(self, place, cvy_type_find(self->staging, name));
    }
    const char *present = NULL;
    cvy_result result = find_present_name(self, place, name, &present);
    if (!result && !json_object_get(self->by_name, present)) {
        result = meet_type(self, place, present);
    }
    return result || !json_object_set_nocheck(self->by_name, name, json_object_get(self->by_name, present))
               ? result
               : FAIL_MEMORY(place);
}

cvy_result cvy_json_find_type(cvy_json_catalog *self, const cvy_json_place *place, const char *name,
                              cvy_json_type **type)
{
    const json_t *entry = json_object_get(self->by_name, name);
    const cvy_result result = entry ? CVY_OK : meet_type(self, place, name);
    if (!result) {
        *type = self->types.items[json_integer_value(entry ? entry : json_object_get(self->by_name, name))];
    }
    return result;
}

static const char *field_formerly(const cvy_type *type, uint64_t key)
{
    for (size_t i = 0; type->details && i < type->details->count; i++) {
        const cvy_detail *detail = &type->details->items[i];
        if (detail->former_name && cvy_type_key(detail->former_name) == key) {
            return detail->member;
        }
    }
    return NULL;
}

uint64_t cvy_json_pin_key(const cvy_type *type, const char *field)
{
    const uint64_t key = field ? cvy_type_key(field) : 0;
    return key + (field && field_formerly(type, key));
}

const char *cvy_json_pinned_field(const cvy_type *type, uint64_t key)
{
    const char *found = key == cvy_type_key(CVY_SWITCH) ? CVY_SWITCH : field_formerly(type, key);
    for (size_t i = 0; !found && type->fields && i < type->fields->count; i++) {
        const char *name = type->fields->items[i].name;
        found = key - cvy_type_key(name) <= 1 ? name : NULL;
    }
    return found;
}

void cvy_json_map_entities(const cvy_json_shape *shape, char *items, size_t count, cvy_json_map map,
                           void *context)
{
    for (size_t i = 0; shape->has_entities && i < count; i++) {
        char *item = items + i * shape->size;
        for (const cvy_json_field *field = shape->fields; field < shape->fields + shape->field_count;
             field++) {
            for (size_t k = 0; field->kind == CVY_ENTITY && k < field->count && cvy_json_exists(field, item);
                 k++) {
                const cvy_entity entity = cvy_json_get_bits(field, item, k);
                cvy_json_set_bits(field, item, k, entity ? map(context, entity) : 0);
            }
        }
    }
}

bool cvy_json_same_field(const cvy_json_field *field, const char *a, const char *b)
{
    if (!cvy_json_exists(field, a) || !cvy_json_exists(field, b)) {
        return cvy_json_exists(field, a) == cvy_json_exists(field, b);
    }
    if (field->kind == CVY_CHAR) {
        return strncmp(a + field->offset, b + field->offset, field->count) == 0;
    }
    return field->kind >= CVY_UNSIGNED_BITS
               ? cvy_json_get_bits(field, a, 0) == cvy_json_get_bits(field, b, 0)
               : memcmp(a + field->offset, b + field->offset, (size_t)field->count * field->size) == 0;
}

bool cvy_json_same_items(const cvy_json_shape *shape, const char *a, const char *b, size_t count)
{
    bool same = shape->field_count || !count || memcmp(a, b, count * shape->size) == 0;
    for (size_t i = 0; i < count && same; i++) {
        for (size_t k = 0; k < shape->field_count && same; k++) {
            same = cvy_json_same_field(&shape->fields[k], a + i * shape->size, b + i * shape->size);
        }
    }
    return same;
}
