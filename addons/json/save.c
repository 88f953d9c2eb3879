/* Nests the JSON of a world's entities into a scene. */
#include "files.h"
#include "saver.h"

#include <stdio.h>

static void count_name(cvy_json_saver *self, json_t *counts, const json_t *name)
{
    const char *text = json_string_value(name);
    if (text) {
        cvy_json_put(self, counts, text, json_integer(json_integer_value(json_object_get(counts, text)) + 1));
    }
}

static bool is_unique(const json_t *counts, const json_t *name)
{
    const char *text = json_string_value(name);
    return text && *text != '#' && json_integer_value(json_object_get(counts, text)) == 1;
}

static void name_node(cvy_json_saver *self, cvy_json_id id)
{
    const cvy_json_node *node = &self->outline.nodes.items[id];
    const cvy_json_node *base = &self->outline.nodes.items[node->base];
    if (node->has_own_name) {
        cvy_json_put(self, node->json, "name", node->name ? json_incref(node->name) : json_null());
    }
    if (self->handles) {
        cvy_json_put(self, node->json, "id",
                     json_sprintf("%u.%u", cvy_entity_index(node->entity), (unsigned)(node->entity >> 32)));
    }
    const cvy_entity parent =
        node->parent || !self->handles ? 0 : cvy_get_links(self->world, node->entity).parent;
    if (parent) {
        cvy_json_put(self, node->json, "parent", cvy_json_write_handle(parent));
    }
    if (node->base && !node->root) {
        cvy_json_put(self, node->json, "prefab",
                     base->has_own_name && is_unique(self->prefabs, base->name)
                         ? json_incref(base->name)
                         : cvy_json_write_id(self, node->base));
    }
}

static json_t *nest_node(cvy_json_saver *self, cvy_json_id id);

/* Moves `child` past the parts, which come first. */
static json_t *nest_parts(cvy_json_saver *self, cvy_json_id base, cvy_json_id *child)
{
    const cvy_json_node *nodes = self->outline.nodes.items;
    json_t *parts = json_object();
    json_t *counts = json_object();
    for (cvy_json_id at = nodes[base].first_child; at; at = nodes[at].next_sibling) {
        count_name(self, counts, nodes[at].name);
    }
    size_t position = 0;
    for (cvy_json_id at = nodes[base].first_child; at; at = nodes[at].next_sibling, position++) {
        char numbered[24];
        (void)snprintf(numbered, sizeof numbered, "#%zu", position);
        const char *key = is_unique(counts, nodes[at].name) ? json_string_value(nodes[at].name) : numbered;
        if (nodes[*child].root && nodes[*child].base == at) {
            cvy_json_put_unless_empty(self, parts, key, nest_node(self, *child));
            *child = nodes[*child].next_sibling;
        } else {
            cvy_json_put(self, parts, key, json_null());
        }
    }
    json_decref(counts);
    return parts;
}

static json_t *nest_node(cvy_json_saver *self, cvy_json_id id)
{
    static const char *const order[] = {"name", "id", "parent", "prefab", "components", "enabled", "pins"};
    const cvy_json_node *nodes = self->outline.nodes.items;
    json_t *json = json_object();
    for (size_t i = 0; i < sizeof order / sizeof *order; i++) {
        json_t *value = json_object_get(nodes[id].json, order[i]);
        if (value) {
            cvy_json_put(self, json, order[i], json_incref(value));
        }
    }
    cvy_json_id child = nodes[id].first_child;
    if (nodes[nodes[id].base].first_child) {
        cvy_json_put_unless_empty(self, json, "parts", nest_parts(self, nodes[id].base, &child));
    }
    json_t *children = json_array();
    for (; child; child = nodes[child].next_sibling) {
        self->out_of_memory |= json_array_append_new(children, nest_node(self, child)) != 0;
    }
    cvy_json_put_unless_empty(self, json, "children", children);
    return json;
}

static json_t *nest_roots(cvy_json_saver *self, bool prefabs)
{
    json_t *array = json_array();
    for (cvy_json_id id = 1; id < self->outline.nodes.count; id++) {
        const cvy_json_node *node = &self->outline.nodes.items[id];
        if (!node->parent && node->is_prefab == prefabs) {
            self->out_of_memory |= json_array_append_new(array, nest_node(self, id)) != 0;
        }
    }
    return array;
}

static cvy_result write_scene(cvy_json_saver *self, json_t *scene)
{
    const size_t type_count = cvy_world_types(self->world, NULL, 0);
    if (!scene || !self->blobs || !self->id_counts || !self->prefabs ||
        !RESERVE(&self->all_types, type_count) ||
        !(self->all_types.count = cvy_world_types(self->world, self->all_types.items, type_count))) {
        return FAIL_MEMORY(self->document);
    }
    cvy_result result = cvy_json_save_outline(self);
    const cvy_json_node *nodes = self->outline.nodes.items;
    for (cvy_json_id id = 1; id < self->outline.nodes.count && !result; id++) {
        count_name(self, self->prefabs,
                   nodes[id].is_prefab && nodes[id].has_own_name ? nodes[id].name : NULL);
    }
    json_t *resources = json_object();
    result = result ? result : cvy_json_save_resources(self, resources);
    cvy_json_put_unless_empty(self, scene, "resources", resources);
    for (cvy_json_id id = 1; id < self->outline.nodes.count && !result; id++) {
        name_node(self, id);
        result = cvy_json_save_entity(self, id);
    }
    if (!result) {
        cvy_json_put_unless_empty(self, scene, "prefabs", nest_roots(self, true));
        cvy_json_put(self, scene, "entities", nest_roots(self, false));
        cvy_json_put_unless_empty(self, scene, "blobs", cvy_json_save_blobs(self));
    }
    return result || !self->out_of_memory ? result : FAIL_MEMORY(self->document);
}

static cvy_result make_scene(const cvy_json_place *document, cvy_world *world, const cvy_json_desc *desc,
                             json_t **scene)
{
    cvy_json_saver self = {.document = document,
                           .world = world,
                           .handles = desc->handles,
                           .blobs = json_object(),
                           .id_counts = json_object(),
                           .prefabs = json_object()};
    *scene = json_object();
    cvy_result result = cvy_json_catalog_init(&self.catalog, document, world, desc->types);
    result = result ? result : write_scene(&self, *scene);
    for (size_t i = 0; i < self.outline.nodes.count; i++) {
        json_decref(self.outline.nodes.items[i].json);
        json_decref(self.outline.nodes.items[i].name);
    }
    json_decref(self.blobs);
    json_decref(self.id_counts);
    json_decref(self.prefabs);
    free(self.by_index.items);
    free((void *)self.all_types.items);
    free((void *)self.types.items);
    free(self.ours.items);
    free(self.theirs.items);
    free(self.wanted.items);
    cvy_json_outline_release(&self.outline);
    cvy_json_catalog_release(&self.catalog);
    if (result) {
        json_decref(*scene);
        *scene = NULL;
    }
    return result;
}

json_t *cvy_json_scene_sized(cvy_world *world, const cvy_json_desc *desc, size_t desc_size,
                             cvy_json_error *error)
{
    cvy_json_desc known;
    json_t *scene = NULL;
    if (!cvy_json_read_desc(&known, desc, desc_size, error)) {
        make_scene(DOCUMENT(known.name, error), world, &known, &scene);
    }
    return scene;
}

cvy_result cvy_json_save(cvy_world *world, const char *path, cvy_json_error *error)
{
    const cvy_json_place *document = DOCUMENT(path, error);
    json_t *scene = NULL;
    const cvy_result result = make_scene(document, world, &(cvy_json_desc){0}, &scene);
    return result ? result : cvy_json_write_file(document, path, scene);
}
