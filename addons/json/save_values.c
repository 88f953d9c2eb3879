/* Writes components and resources. Of a copy, it writes only what differs from the prefab. */
#include "saver.h"

json_t *cvy_json_write_id(cvy_json_saver *self, cvy_json_id id)
{
    const cvy_json_node *node = &self->outline.nodes.items[id];
    if (!json_object_get(node->json, "id")) {
        const char *name = json_string_value(node->name);
        name = name && *name && !strchr(name, '/') ? name : "entity";
        const json_int_t number = json_integer_value(json_object_get(self->id_counts, name)) + 1;
        cvy_json_put(self, self->id_counts, name, json_integer(number));
        cvy_json_put(self, node->json, "id", json_sprintf("%s-%" JSON_INTEGER_FORMAT, name, number));
    }
    const char *text = json_string_value(json_object_get(node->json, "id"));
    return text ? json_sprintf("#%s", text) : NULL;
}

/* The name if that leads to the entity, or else the shortest end of its path that does, or else an id. */
static json_t *write_reference(void *context, cvy_entity number)
{
    cvy_json_saver *self = context;
    const cvy_json_node *nodes = self->outline.nodes.items;
    json_t *path = NULL;
    for (size_t id = (size_t)number; id && json_is_string(nodes[id].name); id = nodes[id].parent) {
        json_t *longer =
            path ? json_sprintf("%s/%s", json_string_value(nodes[id].name), json_string_value(path))
                 : json_incref(nodes[id].name);
        json_decref(path);
        path = longer;
        cvy_json_id found = 0;
        const cvy_result result =
            path ? cvy_json_resolve(&self->outline, NULL, self->node, json_string_value(path), &found)
                 : CVY_ERROR_MEMORY;
        self->out_of_memory |= result == CVY_ERROR_MEMORY;
        if (!result && found == number) {
            return path;
        }
    }
    json_decref(path);
    return cvy_json_write_id(self, (cvy_json_id)number);
}

static cvy_entity number_of(void *context, cvy_entity entity)
{
    return cvy_json_node_of(context, entity);
}

static cvy_entity inherited_number_of(void *context, cvy_entity entity)
{
    const cvy_json_saver *self = context;
    return cvy_json_counterpart(&self->outline, self->node, cvy_json_node_of(self, entity));
}

static void note_blob(cvy_json_saver *self, const char *handle)
{
    cvy_blob blob = 0;
    size_t size = 0;
    memcpy(&blob, handle, sizeof blob);
    const void *bytes = blob ? cvy_blob_get(self->world, blob, &size) : NULL;
    if (bytes && !json_object_getn(self->blobs, handle, sizeof blob)) {
        self->out_of_memory |= json_object_setn_new_nocheck(self->blobs, handle, sizeof blob,
                                                            cvy_json_write_hex(bytes, size)) != 0;
    }
}

static void note_words(cvy_json_saver *self, const char *bytes, size_t size)
{
    for (size_t at = 0; at + sizeof(cvy_blob) <= size; at += sizeof(cvy_blob)) {
        note_blob(self, bytes + at);
    }
}

/* No field says that it holds a blob, but a blob's handle is a hash, which no other number equals by chance.
 */
static void note_blobs(cvy_json_saver *self, const cvy_json_shape *shape, const char *items, size_t count)
{
    note_words(self, items, shape->field_count ? 0 : count * shape->size);
    for (const cvy_json_field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        for (size_t i = 0; field->kind == CVY_U64 && i < count; i++) {
            const char *item = items + i * shape->size;
            note_words(self, item + field->offset,
                       cvy_json_exists(field, item) ? field->count * field->size : 0);
        }
    }
}

json_t *cvy_json_save_blobs(cvy_json_saver *self)
{
    json_t *array = json_array();
    /* Jansson keeps keys in the order of insertion, so this also reaches those that it adds. */
    for (void *at = json_object_iter(self->blobs); at; at = json_object_iter_next(self->blobs, at)) {
        cvy_blob blob = 0;
        size_t size = 0;
        memcpy(&blob, json_object_iter_key(at), sizeof blob);
        const char *bytes = cvy_blob_get(self->world, blob, &size);
        note_words(self, bytes, size);
        self->out_of_memory |= json_array_append(array, json_object_iter_value(at)) != 0;
    }
    return array;
}

typedef struct hook_call {
    const cvy_type *type;
    const char *value;
    json_t *saved;
} hook_call;

static void call_save_hook(cvy_world *world, void *context)
{
    (void)world;
    hook_call *call = context;
    call->saved = cvy_json_write_saved_form(call->type, call->value);
}

/* A hook that cannot do its work tells the world, and not its caller. */
static json_t *try_saved_form(cvy_json_saver *self, const cvy_type *type, const char *value)
{
    hook_call call = {type, value, NULL};
    cvy_outcome outcome;
    const cvy_result result = cvy_world_try(self->world, call_save_hook, &call, &outcome);
    if (result && !self->hook_result) {
        self->hook_result = FAIL(self->document, result, "cannot save %s: %s", type->name, outcome.message);
    }
    return call.saved;
}

/* Null if the type has hooks and its value equals the inherited one. The hook gets the world's own value. */
static json_t *write_with_hooks(cvy_json_saver *self, const cvy_json_shape *shape, const char *value,
                                const char *inherited)
{
    const cvy_json_naming naming = {.write = write_reference, .context = self};
    json_t *saved = try_saved_form(self, shape->type, value);
    json_t *other = inherited ? try_saved_form(self, shape->type, inherited) : NULL;
    json_t *json = NULL;
    self->out_of_memory |= inherited && !other;
    if (!json_equal(saved, other) ||
        (shape->field_count && !cvy_json_same_items(shape, self->ours.items, self->theirs.items, 1))) {
        json = cvy_json_write_values(shape, self->ours.items, 1, NULL, self->handles ? NULL : &naming);
        cvy_json_put(self, json, SAVED_KEY, json_incref(saved));
    }
    json_decref(saved);
    json_decref(other);
    return json;
}

/* `inherited` is the value of the node's base, or null. Gives null if there is nothing to write. */
static json_t *write_value(cvy_json_saver *self, const cvy_json_shape *shape, const char *value,
                           const char *inherited)
{
    size_t count = 0;
    size_t their_count = 0;
    const char *items = cvy_json_items_of(shape->type, value, &count);
    const char *their_items = inherited ? cvy_json_items_of(shape->type, inherited, &their_count) : "";
    if (!RESERVE(&self->ours, count * shape->size + 1) ||
        !RESERVE(&self->theirs, their_count * shape->size + 1) ||
        !RESERVE(&self->wanted, shape->field_count + 1)) {
        self->out_of_memory = true;
        return NULL;
    }
    char *ours = memcpy(self->ours.items, count ? items : "", count * shape->size);
    char *theirs = memcpy(self->theirs.items, their_count ? their_items : "", their_count * shape->size);
    cvy_json_map_entities(shape, ours, self->handles ? 0 : count, number_of, self);
    cvy_json_map_entities(shape, theirs, their_count, inherited_number_of, self);
    note_blobs(self, shape, ours, count);
    if (shape->type->save) {
        return write_with_hooks(self, shape, value, inherited);
    }
    if (inherited && count == their_count && cvy_json_same_items(shape, ours, theirs, count)) {
        return NULL;
    }
    const bool is_partial = inherited && !shape->type->item_size;
    for (size_t i = 0; is_partial && i < shape->field_count; i++) {
        self->wanted.items[i] = !cvy_json_same_field(&shape->fields[i], ours, theirs);
    }
    const cvy_json_naming naming = {.write = write_reference, .context = self};
    json_t *json = cvy_json_write_values(shape, ours, count, is_partial ? self->wanted.items : NULL,
                                         self->handles ? NULL : &naming);
    self->out_of_memory |= !json;
    return json;
}

/* Jansson gives null both for a text that is not UTF-8 and if memory runs out. */
static bool is_utf8(cvy_json_saver *self, const char *text)
{
    json_error_t fault = {0};
    json_t *json = json_pack_ex(&fault, 0, "s", text);
    const bool is_valid = json || json_error_code(&fault) != json_error_invalid_utf8;
    self->out_of_memory |= !json && is_valid;
    json_decref(json);
    return is_valid;
}

static cvy_result find_shape(cvy_json_saver *self, const cvy_type *descriptor, const cvy_json_shape **shape)
{
    const size_t known = self->catalog.types.count;
    cvy_json_type *type = NULL;
    const cvy_result result = cvy_json_find_type(&self->catalog, self->document, descriptor->name, &type);
    if (result) {
        return result;
    }
    *shape = &type->shape;
    if (known == self->catalog.types.count) {
        return CVY_OK;
    }
    bool is_text = is_utf8(self, descriptor->name);
    for (size_t i = 0; i < type->shape.field_count; i++) {
        is_text &= is_utf8(self, type->shape.fields[i].name);
    }
    if (!is_text) {
        return FAIL(self->document, CVY_ERROR_TYPE, "the name of %s, or of a field of it, is not UTF-8",
                    descriptor->name);
    }
    return cvy_json_has_hooks(descriptor) && !(descriptor->save && descriptor->load) &&
                   !(descriptor->kind & CVY_TRANSIENT)
               ? FAIL(self->document, CVY_ERROR_TYPE,
                      "%s has hooks, so it needs both `save` and `load`, or CVY_TRANSIENT", descriptor->name)
               : CVY_OK;
}

/* Of a tag or a transient type, a scene says only that it is there. So it does of an id, which a load gives
 * anew. */
static cvy_result put_value(cvy_json_saver *self, json_t *object, const cvy_type *type, const char *value,
                            const char *inherited, bool is_inherited)
{
    const cvy_json_shape *shape = NULL;
    const cvy_result result = find_shape(self, type, &shape);
    if (result) {
        return result;
    }
    if (type->size && !(type->kind & CVY_TRANSIENT) && (self->handles || !IS_TYPE(type, cvy_id))) {
        json_t *json = write_value(self, shape, value, inherited);
        if (json) {
            cvy_json_put(self, object, type->name, json);
        }
    } else if (!is_inherited) {
        cvy_json_put(self, object, type->name,
                     shape->is_text    ? json_string("")
                     : type->item_size ? json_array()
                                       : json_object());
    }
    return self->hook_result;
}

static void note_type(const cvy_component_info *component, void *context)
{
    cvy_json_saver *self = context;
    self->out_of_memory |= !PUSH(&self->types, component->type);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const cvy_type *const *)a)->name, (*(const cvy_type *const *)b)->name);
}

/* Lists, by name and with repeats, the types that the node has or might inherit. */
static cvy_result list_types(cvy_json_saver *self, const cvy_json_node *node)
{
    const cvy_json_node *nodes = self->outline.nodes.items;
    const cvy_entity holders[] = {node->entity, nodes[node->base].entity, nodes[node->parent].entity};
    cvy_result result = CVY_OK;
    self->types.count = 0;
    for (size_t i = 0; i < sizeof holders / sizeof *holders && !result; i++) {
        result = holders[i] ? cvy_inspect_components(self->world, holders[i], note_type, self) : CVY_OK;
    }
    if (self->types.count) {
        qsort((void *)self->types.items, self->types.count, sizeof *self->types.items, compare_names);
    }
    return cvy_json_check(self->document, self->world, result);
}

/* True if the keys of the node's JSON say all that there is to say of the type. */
static bool is_implied(const cvy_json_saver *self, const cvy_json_node *node, const cvy_type *type)
{
    if (IS_TYPE(type, cvy_lineage)) {
        const cvy_lineage *lineage = cvy_get(self->world, node->entity, cvy_lineage);
        return node->base || (node->is_base && !lineage->base && !lineage->root);
    }
    if (type->kind & CVY_MANAGED_) {
        return !self->handles || IS_TYPE(type, cvy_links);
    }
    return IS_TYPE(type, cvy_prefab) ? node->is_prefab : !cvy_json_is_component(type);
}

static cvy_result save_component(cvy_json_saver *self, const cvy_json_node *node, const cvy_type *type,
                                 json_t *components, json_t *enabled)
{
    cvy_world *world = self->world;
    const cvy_entity base = self->outline.nodes.items[node->base].entity;
    const cvy_entity parent = self->outline.nodes.items[node->parent].entity;
    const bool base_gives = base && cvy_json_is_instantiated(type) && cvy_has_type(world, base, type);
    const bool parent_gives = parent && (type->kind & CVY_INHERITED) && cvy_has_type(world, parent, type);
    if (!cvy_has_type(world, node->entity, type)) {
        if (base_gives || parent_gives) {
            cvy_json_put(self, components, type->name, json_null());
        }
        return CVY_OK;
    }
    const bool is_on = cvy_enabled_type(world, node->entity, type);
    const bool would_be_on = !base_gives || cvy_enabled_type(world, base, type);
    if (is_on != would_be_on) {
        cvy_json_put(self, enabled, type->name, json_boolean(is_on));
    }
    /* A switch in "enabled" needs its component to be listed. */
    return put_value(self, components, type, type->size ? cvy_get_type(world, node->entity, type) : NULL,
                     base_gives && type->size ? cvy_get_type(world, base, type) : NULL,
                     base_gives || (parent_gives && is_on));
}

/* The key may be that of a former name. */
static const cvy_type *pinned_type(const cvy_json_type_list *all, uint64_t key)
{
    const cvy_type *found = NULL;
    for (size_t i = 0; i < all->count && !(found && found->key == key); i++) {
        const cvy_names *names = all->items[i]->former_names;
        found = all->items[i]->key == key ? all->items[i] : found;
        for (size_t k = 0; names && k < names->count && !found; k++) {
            found = cvy_type_key(names->items[k]) == key ? all->items[i] : NULL;
        }
    }
    return found;
}

/* A pin of a type or field that no longer exists has no effect, and is left out. */
static json_t *write_pins(cvy_json_saver *self, const cvy_pins *pins)
{
    json_t *array = json_array();
    for (size_t i = 0; i < pins->count; i++) {
        const cvy_pin_keys *pin = &cvy_items(pins)[i];
        const cvy_type *type = pinned_type(&self->all_types, pin->type);
        const char *field = type && pin->field ? cvy_json_pinned_field(type, pin->field) : NULL;
        if (type && (field || !pin->field)) {
            self->out_of_memory |= json_array_append_new(array, json_pack("[ss*]", type->name, field)) != 0;
        }
    }
    return array;
}

cvy_result cvy_json_save_entity(cvy_json_saver *self, cvy_json_id id)
{
    const cvy_json_node *node = &self->outline.nodes.items[id];
    json_t *components = json_object();
    json_t *enabled = json_object();
    self->node = id;
    cvy_result result = list_types(self, node);
    for (size_t i = 0; i < self->types.count && !result; i++) {
        const cvy_type *type = self->types.items[i];
        if ((!i || type != self->types.items[i - 1]) && !is_implied(self, node, type)) {
            result = save_component(self, node, type, components, enabled);
        }
    }
    if (!result && !self->handles && json_object_size(components) > CVY_JSON_MAX_COMPONENTS) {
        result =
            FAIL(self->document, CVY_ERROR_LIMIT,
                 "entity #%u.%u has more than CVY_JSON_MAX_COMPONENTS (%d) components",
                 cvy_entity_index(node->entity), (unsigned)(node->entity >> 32), CVY_JSON_MAX_COMPONENTS);
    }
    cvy_json_put_unless_empty(self, node->json, "components", components);
    cvy_json_put_unless_empty(self, node->json, "enabled", enabled);
    const cvy_pins *pins = cvy_get(self->world, node->entity, cvy_pins);
    if (pins) {
        cvy_json_put_unless_empty(self, node->json, "pins", write_pins(self, pins));
    }
    return result;
}

cvy_result cvy_json_save_resources(cvy_json_saver *self, json_t *resources)
{
    cvy_result result = CVY_OK;
    self->node = 0;
    for (size_t i = 0; i < self->all_types.count && !result; i++) {
        const cvy_type *type = self->all_types.items[i];
        const char *value =
            type->size && cvy_json_is_component(type) ? cvy_get_resource_type(self->world, type) : NULL;
        if (value && !cvy_resource_is_bound_type(self->world, type)) {
            result = put_value(self, resources, type, value, NULL, false);
        }
    }
    return result;
}
