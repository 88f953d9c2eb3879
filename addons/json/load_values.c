/* Drafts each entity's components, from its prefab and then from the file, and spawns it. */
#include "loader.h"

static cvy_result read_reference(void *context, const cvy_json_place *place, const char *text,
                                 cvy_entity *entity)
{
    cvy_json_loader *self = context;
    cvy_json_id found = 0;
    const cvy_result result = cvy_json_resolve(&self->outline, place, self->node, text, &found);
    *entity = found;
    return result;
}

/* A load hook may have left a stale handle in a field, which is no node's number. */
cvy_entity cvy_json_entity_of(void *context, cvy_entity number)
{
    const cvy_json_loader *self = context;
    return number < self->outline.nodes.count ? self->outline.nodes.items[number].entity : 0;
}

static cvy_entity counterpart_of(void *context, cvy_entity number)
{
    const cvy_json_loader *self = context;
    return number < self->outline.nodes.count
               ? cvy_json_counterpart(&self->outline, self->node, (cvy_json_id)number)
               : 0;
}

static void drop_value(cvy_json_type *type)
{
    if (type->is_present && type->shape.type->destroy) {
        type->shape.type->destroy(type->value, type->shape.type->context);
    }
    type->is_present = false;
}

void cvy_json_drop_draft(cvy_json_loader *self)
{
    for (size_t i = 0; i < self->draft.count; i++) {
        drop_value(self->draft.items[i]);
    }
    self->draft.count = 0;
    self->pins.count = 0;
    self->draft_number++;
}

/* Finds a type, and lists it in the draft, as absent unless it is there already. */
static cvy_result list_type(cvy_json_loader *self, const cvy_json_place *place, const char *name,
                            cvy_json_type **type)
{
    const cvy_result result = cvy_json_find_type(&self->catalog, place, name, type);
    if (result || (*type)->listed_in == self->draft_number) {
        return result;
    }
    (*type)->listed_in = self->draft_number;
    (*type)->is_inherited = (*type)->is_stated = (*type)->is_off = false;
    return PUSH(&self->draft, *type) ? CVY_OK : FAIL_MEMORY(place);
}

/* Makes the type present, with `count` items if it is a buffer, and gives the bytes to fill. */
static cvy_result make_room(cvy_json_loader *self, const cvy_json_place *place, cvy_json_type *type,
                            size_t count, char **items)
{
    const cvy_type *descriptor = type->shape.type;
    const uint64_t item_bytes = (uint64_t)count * descriptor->item_size;
    if (self->value_bytes + item_bytes + descriptor->size > CVY_JSON_MAX_VALUES) {
        return FAIL(place, CVY_ERROR_LIMIT,
                    "the scene's values take more than CVY_JSON_MAX_VALUES (%d) bytes", CVY_JSON_MAX_VALUES);
    }
    self->value_bytes += (size_t)item_bytes + descriptor->size;
    memset(type->value, 0, descriptor->size);
    *items = type->value;
    if (descriptor->item_size) {
        if (!RESERVE(&type->bytes, (size_t)item_bytes + 1)) {
            return FAIL_MEMORY(place);
        }
        cvy_json_lend_items(descriptor, type->value, type->bytes.items, count);
        *items = type->bytes.items;
    }
    type->is_present = true;
    return CVY_OK;
}

typedef struct inheritance {
    cvy_json_loader *loader;
    const cvy_json_place *place;
    cvy_result result;
} inheritance;

static void inherit_component(const cvy_component_info *component, void *context)
{
    inheritance *self = context;
    const cvy_type *descriptor = component->type;
    if (self->result || !cvy_json_is_instantiated(descriptor)) {
        return;
    }
    if (descriptor->destroy && !descriptor->copy) {
        self->result = FAIL(self->place, CVY_ERROR_TYPE,
                            "the prefab has %s, which has a destroy hook but no copy hook", descriptor->name);
        return;
    }
    cvy_json_type *type = NULL;
    char *items = NULL;
    self->result = list_type(self->loader, self->place, descriptor->name, &type);
    self->result =
        self->result ? self->result : make_room(self->loader, self->place, type, component->count, &items);
    if (self->result) {
        return;
    }
    type->is_inherited = true;
    type->is_off = !component->enabled;
    if (component->count) {
        memcpy(items, component->values, component->count * type->shape.size);
    }
    if (descriptor->copy) {
        descriptor->copy(items, component->values, descriptor->context);
    }
    cvy_json_map_entities(&type->shape, items, component->count, counterpart_of, self->loader);
}

static cvy_result pin(cvy_json_loader *self, const cvy_json_place *place, const cvy_type *type,
                      const char *field)
{
    const cvy_pin_keys keys = {type->key, cvy_json_pin_key(type, field)};
    for (size_t i = 0; i < self->pins.count; i++) {
        if (self->pins.items[i].type == keys.type && self->pins.items[i].field == keys.field) {
            return CVY_OK;
        }
    }
    return PUSH(&self->pins, keys) ? CVY_OK : FAIL_MEMORY(place);
}

/* Whatever the file states is an override, so what equals the prefab's value must be pinned. */
static cvy_result pin_restated(cvy_json_loader *self, const cvy_json_place *place, const cvy_json_type *type)
{
    const cvy_json_shape *shape = &type->shape;
    const char *before = self->inherited.items;
    if (cvy_json_has_hooks(shape->type) || (shape->type->kind & CVY_TRANSIENT)) {
        return CVY_OK;
    }
    if (shape->type->item_size || !shape->field_count) {
        size_t count = 0;
        const char *items = cvy_json_items_of(shape->type, type->value, &count);
        return count * shape->size == self->inherited.count &&
                       cvy_json_same_items(shape, before, items, count)
                   ? pin(self, place, shape->type, NULL)
                   : CVY_OK;
    }
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < shape->field_count && !result; i++) {
        if (shape->given[i] && cvy_json_same_field(&shape->fields[i], before, type->value)) {
            result = pin(self, place, shape->type, shape->fields[i].name);
        }
    }
    return result;
}

static void give_defaults(const cvy_json_shape *shape, char *item)
{
    if (shape->type->defaults) {
        memcpy(item, shape->type->defaults, shape->size);
    } else {
        memset(item, 0, shape->size);
    }
}

static cvy_result read_buffer(cvy_json_loader *self, const cvy_json_place *place, cvy_json_type *type,
                              const json_t *json)
{
    cvy_json_shape *shape = &type->shape;
    size_t count = json_array_size(json);
    char *items = NULL;
    cvy_result result = shape->is_text        ? cvy_json_measure_text(place, json, &count)
                        : json_is_array(json) ? CVY_OK
                                              : FAIL_EXPECTED(place, json, "an array of the buffer's items");
    result = result ? result : make_room(self, place, type, count, &items);
    if (!result && shape->is_text) {
        return cvy_json_read_text(place, json, items);
    }
    const cvy_json_naming naming = {.read = read_reference, .context = self};
    for (size_t i = 0; i < count && !result; i++) {
        give_defaults(shape, items + i * shape->size);
        result = cvy_json_read_item(ELEMENT(place, i), shape, json_array_get(json, i),
                                    items + i * shape->size, &naming);
    }
    return result;
}

static cvy_result run_load_hook(const cvy_json_place *place, cvy_json_type *type, const json_t *hex)
{
    const cvy_type *descriptor = type->shape.type;
    const size_t size = json_string_length(hex) / 2;
    const cvy_result result = RESERVE(&type->bytes, size + 1)
                                  ? cvy_json_read_hex(place, hex, type->bytes.items)
                                  : FAIL_MEMORY(place);
    if (result) {
        return result;
    }
    memset(type->value, 0, descriptor->size);
    type->is_present = descriptor->load(type->value, type->bytes.items, size, descriptor->context);
    return type->is_present ? CVY_OK : FAIL_FORMAT(place, "the load hook of %s refuses it", descriptor->name);
}

static cvy_result read_value(cvy_json_loader *self, const cvy_json_place *place, cvy_json_type *type,
                             const json_t *json)
{
    const json_t *saved = type->shape.type->load ? json_object_get(json, SAVED_KEY) : NULL;
    cvy_result result = CVY_OK;
    if (saved) {
        drop_value(type);
    }
    if (!type->is_present) {
        char *value = NULL;
        result = make_room(self, place, type, 1, &value);
        if (!result && saved) {
            type->is_present = false;
            result = run_load_hook(MEMBER(place, SAVED_KEY), type, saved);
        } else if (!result) {
            give_defaults(&type->shape, value);
        }
    }
    const cvy_json_naming naming = {.read = read_reference, .context = self};
    return result ? result : cvy_json_read_item(place, &type->shape, json, type->value, &naming);
}

static cvy_result check_stated(const cvy_json_place *place, const cvy_json_type *type)
{
    const cvy_type *descriptor = type->shape.type;
    if (!cvy_json_is_component(descriptor)) {
        return FAIL(place, CVY_ERROR_TYPE, "%s is %s", descriptor->name,
                    descriptor->kind & CVY_LOCAL ? "local, and no scene holds a local type"
                                                 : "built in, and cannot be listed here");
    }
    return type->is_stated ? FAIL_FORMAT(place, "%s is given twice, by two of its names", descriptor->name)
                           : CVY_OK;
}

static cvy_result state_component(cvy_json_loader *self, const cvy_json_place *place, cvy_json_type *type,
                                  const json_t *json)
{
    cvy_result result = check_stated(place, type);
    type->is_stated = true;
    if (result || json_is_null(json)) {
        drop_value(type);
        return result;
    }
    if (type->is_inherited) {
        size_t count = 0;
        const char *items = cvy_json_items_of(type->shape.type, type->value, &count);
        self->inherited.count = count * type->shape.size;
        if (!RESERVE(&self->inherited, self->inherited.count + 1)) {
            return FAIL_MEMORY(place);
        }
        memcpy(self->inherited.items, items, self->inherited.count);
    }
    result = (type->shape.type->item_size ? read_buffer : read_value)(self, place, type, json);
    return result || !type->is_inherited ? result : pin_restated(self, place, type);
}

static cvy_result state_switch(cvy_json_loader *self, const cvy_json_place *place, cvy_json_type *type,
                               const json_t *json)
{
    const cvy_type *descriptor = type->shape.type;
    if (!type->is_present || !(descriptor->kind & CVY_ENABLEABLE)) {
        return FAIL_FORMAT(place, type->is_present ? "%s is not enableable" : "the entity has no %s",
                           descriptor->name);
    }
    if (!json_is_boolean(json)) {
        return FAIL_EXPECTED(place, json, "true or false");
    }
    const bool is_restated = type->is_inherited && type->is_off == json_is_false(json);
    type->is_off = json_is_false(json);
    return is_restated ? pin(self, place, descriptor, CVY_SWITCH) : CVY_OK;
}

static cvy_result state_resource(cvy_json_loader *self, const cvy_json_place *place, cvy_json_type *type,
                                 const json_t *json)
{
    const cvy_type *known = cvy_type_find(self->catalog.world, type->shape.type->name);
    if (!type->shape.size || (known && cvy_resource_is_bound_type(self->catalog.world, known))) {
        return FAIL(place, CVY_ERROR_TYPE, "%s is %s", type->shape.type->name,
                    type->shape.size ? "bound to an object of the program"
                                     : "a tag, and a resource needs data");
    }
    return json_is_null(json) ? FAIL_EXPECTED(place, json, "a value")
                              : state_component(self, place, type, json);
}

typedef cvy_result (*statement)(cvy_json_loader *, const cvy_json_place *, cvy_json_type *, const json_t *);

/* Goes through an object whose keys are types, or through nothing if that is null. */
static cvy_result state_each(cvy_json_loader *self, const cvy_json_place *place, const json_t *json,
                             statement state)
{
    cvy_result result = !json || json_is_object(json) ? CVY_OK : FAIL_EXPECTED(place, json, "an object");
    for (void *at = json_object_iter((json_t *)json); at && !result;
         at = json_object_iter_next((json_t *)json, at)) {
        const char *name = json_object_iter_key(at);
        cvy_json_type *type = NULL;
        result = list_type(self, place, name, &type);
        result = result ? result : state(self, MEMBER(place, name), type, json_object_iter_value(at));
    }
    return result;
}

static cvy_result pin_field(cvy_json_loader *self, const cvy_json_place *place, const cvy_json_shape *shape,
                            const char *field)
{
    if (!field || strcmp(field, CVY_SWITCH) == 0) {
        return pin(self, place, shape->type, field);
    }
    cvy_json_guess guess = {.unknown = field};
    for (size_t i = 0; i < shape->field_count; i++) {
        if (strcmp(shape->fields[i].name, field) == 0) {
            return pin(self, place, shape->type, field);
        }
        cvy_json_consider(&guess, shape->fields[i].name);
    }
    const cvy_details *details = shape->type->details;
    for (size_t i = 0; details && i < details->count; i++) {
        if (details->items[i].former_name && strcmp(details->items[i].former_name, field) == 0) {
            return pin(self, place, shape->type, details->items[i].member);
        }
    }
    return FAIL_UNKNOWN(place, &guess, "field");
}

/* Each is ["Type"] or ["Type", "field"]. */
static cvy_result state_pins(cvy_json_loader *self, const cvy_json_place *outer, const json_t *pins)
{
    cvy_result result = !pins || json_is_array(pins) ? CVY_OK : FAIL_EXPECTED(outer, pins, "an array");
    for (size_t i = 0; i < json_array_size(pins) && !result; i++) {
        const cvy_json_place *place = ELEMENT(outer, i);
        const json_t *names = json_array_get(pins, i);
        const char *name = json_string_value(json_array_get(names, 0));
        const char *field = json_string_value(json_array_get(names, 1));
        cvy_json_type *type = NULL;
        result = name && json_array_size(names) == (field ? 2U : 1U)
                     ? cvy_json_find_type(&self->catalog, place, name, &type)
                     : FAIL_EXPECTED(place, names, "[\"Type\"] or [\"Type\", \"field\"]");
        result = result ? result : pin_field(self, place, &type->shape, field);
    }
    return result;
}

/* Drafts a built-in type from bytes, unless the file has spoken of it. */
static cvy_result draft_built_in(cvy_json_loader *self, const cvy_json_place *place, const char *name,
                                 const void *bytes, size_t count)
{
    cvy_json_type *type = NULL;
    char *items = NULL;
    cvy_result result = list_type(self, place, name, &type);
    result = result || type->is_stated ? result : make_room(self, place, type, count, &items);
    if (items && count) {
        memcpy(items, bytes, count * type->shape.size);
    }
    return result;
}

static cvy_result draft_entity(cvy_json_loader *self, const cvy_json_place *place, const cvy_json_node *node)
{
    const json_t *keys[ENTITY_KEYS] = {0};
    cvy_result result = node->json ? cvy_json_unpack(place, node->json, cvy_json_entity_keys, keys) : CVY_OK;
    if (json_object_size(keys[KEY_COMPONENTS]) > CVY_JSON_MAX_COMPONENTS) {
        return FAIL(place, CVY_ERROR_LIMIT,
                    "the entity lists more than CVY_JSON_MAX_COMPONENTS (%d) components",
                    CVY_JSON_MAX_COMPONENTS);
    }
    if (!result && node->base) {
        inheritance from = {self, place, CVY_OK};
        cvy_world *staging = self->catalog.staging;
        result =
            cvy_inspect_components(staging, cvy_json_entity_of(self, node->base), inherit_component, &from);
        result = result ? cvy_json_check(place, staging, result) : from.result;
    }
    result = result ? result : state_pins(self, MEMBER(place, "pins"), keys[KEY_PINS]);
    result = result ? result
                    : state_each(self, MEMBER(place, "components"), keys[KEY_COMPONENTS], state_component);
    result = result ? result : state_each(self, MEMBER(place, "enabled"), keys[KEY_ENABLED], state_switch);
    if (!result && node->name) {
        cvy_json_type *type = NULL;
        result = list_type(self, place, "cvy_name", &type);
        result = result ? result : read_buffer(self, MEMBER(place, "name"), type, node->name);
    }
    if (!result && node->is_prefab) {
        result = draft_built_in(self, place, "cvy_prefab", NULL, 0);
    }
    if (!result && (node->base || node->is_base)) {
        result = draft_built_in(self, place, "cvy_lineage", &(cvy_lineage){node->base, node->root}, 1);
    }
    return result || !self->pins.count
               ? result
               : draft_built_in(self, place, "cvy_pins", self->pins.items, self->pins.count);
}

static cvy_result spawn_draft(cvy_json_loader *self, const cvy_json_place *place, cvy_json_node *node)
{
    cvy_world *staging = self->catalog.staging;
    if (!RESERVE(&self->values, self->draft.count + 1) ||
        !RESERVE(&self->holders, self->holders.count + self->draft.count)) {
        return FAIL_MEMORY(place);
    }
    size_t count = 0;
    for (size_t i = 0; i < self->draft.count; i++) {
        const cvy_json_type *type = self->draft.items[i];
        if (type->is_present) {
            self->values.items[count++] =
                (cvy_value){.type = type->shape.type, .data = type->shape.size ? type->value : NULL};
        }
    }
    const cvy_entity parent = cvy_json_entity_of(self, node->parent);
    node->entity = cvy_spawn_with(
        staging, &(cvy_spawn_desc){.parent = parent, .values = self->values.items, .value_count = count});
    cvy_result result = node->entity ? CVY_OK : cvy_world_error(staging, NULL);
    for (size_t i = 0; i < self->draft.count && node->entity; i++) {
        cvy_json_type *type = self->draft.items[i];
        if (!result && !type->is_present && (type->shape.type->kind & CVY_INHERITED)) {
            result = cvy_remove_type(staging, node->entity, type->shape.type); /* it came from the parent */
        } else if (!result && type->is_present && type->is_off) {
            result = cvy_enable_type(staging, node->entity, type->shape.type, false);
        }
        if (type->is_present && type->shape.has_entities) {
            self->holders.items[self->holders.count++] = (cvy_json_holder){node->entity, type};
        }
        type->is_present = false;
    }
    return cvy_json_check(place, staging, result);
}

static cvy_result spawn_tree(cvy_json_loader *self, const cvy_json_place *outer, cvy_json_id id)
{
    cvy_json_node *nodes = self->outline.nodes.items;
    const cvy_json_place *place = NODE_PLACE(outer, &nodes[id]);
    cvy_json_drop_draft(self);
    self->node = id;
    cvy_result result = draft_entity(self, place, &nodes[id]);
    result = result ? result : spawn_draft(self, place, &nodes[id]);
    for (cvy_json_id child = nodes[id].first_child; child && !result; child = nodes[child].next_sibling) {
        result = spawn_tree(self, place, child);
    }
    return result;
}

cvy_result cvy_json_spawn_nodes(cvy_json_loader *self)
{
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < self->order.count && !result; i++) {
        result = spawn_tree(self, self->document, self->order.items[i]);
    }
    for (size_t i = 0; i < self->holders.count && !result; i++) {
        const cvy_json_holder *holder = &self->holders.items[i];
        const cvy_json_shape *shape = &holder->type->shape;
        void *value = cvy_modify_type(self->catalog.staging, holder->entity, shape->type);
        size_t count = 0;
        char *items = value ? cvy_json_items_of(shape->type, value, &count) : NULL;
        cvy_json_map_entities(shape, items, count, cvy_json_entity_of, self);
        result = value ? CVY_OK : FAIL_MEMORY(self->document);
    }
    return result;
}

cvy_result cvy_json_draft_resources(cvy_json_loader *self, const json_t *resources)
{
    cvy_json_drop_draft(self);
    self->node = 0;
    return state_each(self, MEMBER(self->document, "resources"), resources, state_resource);
}
