/* Puts a world's entities in order, and finds which of them a file can describe as copies of its prefabs. */
#include "saver.h"

/* Roots go by name, and then by what they have. A load keeps the order of those that are alike in both. */
typedef struct root_entry {
    cvy_entity entity;
    const char *name;
    uint64_t likeness;
    bool is_prefab;
} root_entry;

typedef struct root_list {
    cvy_json_saver *saver;
    LIST(root_entry) roots;
} root_list;

/* A stand-in is nothing but an id, and a scene keeps no ids. Its children are written as roots. */
static bool is_left_out(const cvy_json_saver *self, cvy_entity entity)
{
    return !self->handles && cvy_has(self->world, entity, cvy_stand_in);
}

static void list_roots(const cvy_table_info *table, void *context)
{
    root_list *self = context;
    cvy_json_saver *saver = self->saver;
    root_entry entry = {0};
    for (size_t i = 0; i < table->type_count; i++) {
        const cvy_type *type = table->types[i];
        if ((IS_TYPE(type, cvy_destroyed) || IS_TYPE(type, cvy_stand_in)) && !saver->handles) {
            return;
        }
        entry.is_prefab |= IS_TYPE(type, cvy_prefab);
        entry.likeness += IS_TYPE(type, cvy_links) || saver->handles ? 0 : type->key;
    }
    for (size_t row = 0; row < table->rows; row++) {
        root_entry root = entry;
        root.entity = table->entities[row];
        const cvy_links links = cvy_get_links(saver->world, root.entity);
        root.name = saver->handles ? NULL : cvy_get_name(saver->world, root.entity);
        cvy_entity child = links.first_child;
        while (child && is_left_out(saver, child)) {
            child = cvy_get_links(saver->world, child).next_sibling;
        }
        root.likeness += child && !saver->handles;
        saver->out_of_memory |=
            !RESERVE(&saver->by_index, (size_t)cvy_entity_index(root.entity) + 1) ||
            ((!links.parent || is_left_out(saver, links.parent)) && !PUSH(&self->roots, root));
    }
}

static int compare_roots(const void *first, const void *second)
{
    const root_entry *a = first;
    const root_entry *b = second;
    int order = b->is_prefab - a->is_prefab;
    order = order ? order : a->name && b->name ? strcmp(a->name, b->name) : !a->name - !b->name;
    order = order ? order : (a->likeness > b->likeness) - (a->likeness < b->likeness);
    return order ? order : (int)cvy_entity_index(a->entity) - (int)cvy_entity_index(b->entity);
}

cvy_json_id cvy_json_node_of(const cvy_json_saver *self, cvy_entity entity)
{
    const size_t index = cvy_entity_index(entity);
    const cvy_json_id id = index < self->by_index.capacity ? self->by_index.items[index] : 0;
    return self->outline.nodes.items[id].entity == entity ? id : 0;
}

/* A view with handles must show any world, so there an entity that lies too deep is listed as another root.
 */
static cvy_result add_tree(root_list *list, cvy_entity entity, cvy_json_id parent, int depth)
{
    cvy_json_saver *self = list->saver;
    if (depth > CVY_JSON_MAX_DEPTH && self->handles) {
        return PUSH(&list->roots, (root_entry){.entity = entity}) ? CVY_OK : FAIL_MEMORY(self->document);
    }
    if (depth > CVY_JSON_MAX_DEPTH) {
        return FAIL(self->document, CVY_ERROR_LIMIT, "entity #%u.%u lies deeper than CVY_JSON_MAX_DEPTH (%d)",
                    cvy_entity_index(entity), (unsigned)(entity >> 32), CVY_JSON_MAX_DEPTH);
    }
    const cvy_json_id id = cvy_json_add_node(&self->outline, parent);
    if (!id) {
        return FAIL_MEMORY(self->document);
    }
    const cvy_name *name = cvy_get(self->world, entity, cvy_name);
    cvy_json_node *node = &self->outline.nodes.items[id];
    self->by_index.items[cvy_entity_index(entity)] = id;
    node->entity = entity;
    node->json = json_object();
    node->name = name ? cvy_json_write_text(cvy_items(name), name->count) : NULL;
    node->has_own_name = name;
    node->is_prefab = !parent && cvy_has(self->world, entity, cvy_prefab);
    cvy_result result = !node->json || (name && !node->name) ? FAIL_MEMORY(self->document) : CVY_OK;
    for (cvy_entity child = cvy_get_links(self->world, entity).first_child; child && !result;
         child = cvy_get_links(self->world, child).next_sibling) {
        result = is_left_out(self, child) ? CVY_OK : add_tree(list, child, id, depth + 1);
    }
    return result;
}

static cvy_lineage lineage_of(const cvy_json_saver *self, cvy_json_id id)
{
    const cvy_lineage *lineage = cvy_get(self->world, self->outline.nodes.items[id].entity, cvy_lineage);
    return lineage ? *lineage : (cvy_lineage){0};
}

static void link_node(cvy_json_saver *self, cvy_json_id id, int depth);

static void link_root(cvy_json_saver *self, cvy_json_id id, int depth)
{
    cvy_json_node *root = &self->outline.nodes.items[id];
    if (root->progress == NOT_BEGUN) {
        root->progress = BEGUN;
        link_node(self, id, depth);
        root->progress = DONE;
    }
}

/* A load makes the parts first, in the prefab's order. Children from the first that breaks it are no parts.
 */
static void link_parts(cvy_json_saver *self, cvy_json_id id)
{
    const cvy_json_node *nodes = self->outline.nodes.items;
    const cvy_entity root = nodes[nodes[id].root ? nodes[id].root : id].entity;
    cvy_json_id last = 0;
    for (cvy_json_id child = nodes[id].first_child; child; child = nodes[child].next_sibling) {
        const cvy_lineage lineage = lineage_of(self, child);
        const cvy_json_id base = cvy_json_node_of(self, lineage.base);
        if (lineage.root != root || base <= last || nodes[base].parent != nodes[id].base) {
            return;
        }
        cvy_json_continue_copy(&self->outline, child, base);
        last = base;
    }
}

/* An entity whose lineage "prefab" cannot express is written in full, with cvy_lineage as a component. */
static void link_node(cvy_json_saver *self, cvy_json_id id, int depth)
{
    cvy_json_node *nodes = self->outline.nodes.items;
    const cvy_lineage lineage = lineage_of(self, id);
    const cvy_json_id base = lineage.root ? 0 : cvy_json_node_of(self, lineage.base);
    if (nodes[base].is_prefab && cvy_has(self->world, lineage.base, cvy_lineage) &&
        depth < CVY_JSON_MAX_DEPTH) {
        link_root(self, base, depth + 1);
        self->out_of_memory |= nodes[base].progress == DONE && cvy_json_copy_fits(&self->outline, id, base) &&
                               !cvy_json_begin_copy(&self->outline, id, base);
    }
    if (nodes[id].base) {
        const json_t *inherited = nodes[nodes[id].base].name;
        nodes[id].has_own_name = nodes[id].name ? !json_equal(nodes[id].name, inherited) : inherited != NULL;
        link_parts(self, id);
    }
    for (cvy_json_id child = nodes[id].first_child; child; child = nodes[child].next_sibling) {
        link_node(self, child, depth + 1);
    }
}

cvy_result cvy_json_save_outline(cvy_json_saver *self)
{
    root_list list = {.saver = self};
    cvy_result result =
        cvy_json_check(self->document, self->world, cvy_inspect_tables(self->world, list_roots, &list));
    if (!result && (self->out_of_memory || !cvy_json_outline_init(&self->outline))) {
        result = FAIL_MEMORY(self->document);
    }
    if (list.roots.count) {
        qsort(list.roots.items, list.roots.count, sizeof(root_entry), compare_roots);
    }
    for (size_t i = 0; i < list.roots.count && !result; i++) {
        result = add_tree(&list, list.roots.items[i].entity, 0, 1);
    }
    free(list.roots.items);
    for (cvy_json_id id = 1; !result && !self->handles && id < self->outline.nodes.count; id++) {
        if (!self->outline.nodes.items[id].parent) {
            link_root(self, id, 1);
        }
    }
    return result;
}
