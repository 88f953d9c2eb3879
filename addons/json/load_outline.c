/* Reads the structure of a scene: its entities, their names and ids, and the prefabs that they copy. */
#include "loader.h"

#include <stdio.h>

const char *const cvy_json_entity_keys[ENTITY_KEYS + 1] = {
    [KEY_NAME] = "name",       [KEY_COMPONENTS] = "components",
    [KEY_PREFAB] = "prefab",   [KEY_CHILDREN] = "children",
    [KEY_PARTS] = "parts",     [KEY_ID] = "id",
    [KEY_ENABLED] = "enabled", [KEY_PINS] = "pins"};

static cvy_result expand_node(cvy_json_loader *self, const cvy_json_place *outer, cvy_json_id id, int depth);

static cvy_result fail_too_many(const cvy_json_place *place)
{
    return FAIL(place, CVY_ERROR_LIMIT, "the scene makes more than CVY_JSON_MAX_ENTITIES (%d) entities",
                CVY_JSON_MAX_ENTITIES);
}

static cvy_result fail_too_deep(const cvy_json_place *place)
{
    return FAIL(place, CVY_ERROR_LIMIT, "children and prefabs nest deeper than CVY_JSON_MAX_DEPTH (%d)",
                CVY_JSON_MAX_DEPTH);
}

/* Gives the node the JSON that describes it, and from that its name and id. */
static cvy_result describe_node(cvy_json_loader *self, const cvy_json_place *outer, cvy_json_id id,
                                json_t *json)
{
    cvy_json_node *node = &self->outline.nodes.items[id];
    json_t *name = json_object_get(json, "name");
    const json_t *label = json_object_get(json, "id");
    node->json = json;
    node->has_own_name = name;
    node->name = !name ? node->name : json_is_null(name) ? NULL : name;
    if (!label) {
        return CVY_OK;
    }
    const cvy_json_place *place = MEMBER(NODE_PLACE(outer, node), "id");
    const char *text = json_string_value(label);
    if (!text || strchr(text, '/')) {
        return FAIL_EXPECTED(place, label, "a text with no slash");
    }
    if (json_object_get(self->outline.ids, text)) {
        return FAIL_FORMAT(place, "another entity has the id \"%.100s\"", text);
    }
    return json_object_set_new_nocheck(self->outline.ids, text, json_integer(id)) ? FAIL_MEMORY(place)
                                                                                  : CVY_OK;
}

static cvy_result add_node(cvy_json_loader *self, const cvy_json_place *place, cvy_json_id parent,
                           cvy_json_id *id)
{
    if (self->outline.nodes.count > CVY_JSON_MAX_ENTITIES) {
        return fail_too_many(place);
    }
    *id = cvy_json_add_node(&self->outline, parent);
    return *id ? CVY_OK : FAIL_MEMORY(place);
}

static cvy_result expand_root(cvy_json_loader *self, cvy_json_id id, int depth)
{
    if (self->outline.nodes.items[id].progress == DONE) {
        return CVY_OK;
    }
    self->outline.nodes.items[id].progress = BEGUN;
    const cvy_result result = expand_node(self, self->document, id, depth);
    self->outline.nodes.items[id].progress = DONE;
    return result || PUSH(&self->order, id) ? result : FAIL_MEMORY(self->document);
}

static cvy_result find_prefab(cvy_json_loader *self, const cvy_json_place *place, const json_t *json,
                              cvy_json_id *found)
{
    const char *text = json_string_value(json);
    if (!text) {
        return FAIL_EXPECTED(place, json, "the name or #id of a prefab");
    }
    const json_t *names = *text == '#' ? self->outline.ids : self->prefabs;
    cvy_json_guess guess = {.unknown = text + (*text == '#')};
    const json_t *entry = json_object_get(names, guess.unknown);
    if (!entry) {
        cvy_json_consider_keys(&guess, names);
        return FAIL_UNKNOWN(place, &guess, *text == '#' ? "id" : "prefab");
    }
    *found = (cvy_json_id)json_integer_value(entry);
    const cvy_json_node *prefab = &self->outline.nodes.items[*found];
    if (!prefab->is_prefab) {
        return FAIL_FORMAT(place,
                           *found ? "\"%.100s\" is not listed in \"prefabs\""
                                  : "several prefabs are named \"%.100s\"",
                           text);
    }
    return prefab->progress == BEGUN ? FAIL(place, CVY_ERROR_CYCLE,
                                            "the prefab \"%.100s\" would contain or derive from itself", text)
                                     : CVY_OK;
}

static cvy_result take_prefab(cvy_json_loader *self, const cvy_json_place *place, cvy_json_id id,
                              const json_t *json, int depth)
{
    if (self->outline.nodes.items[id].root) {
        return FAIL_FORMAT(place, "a part is a copy already, and cannot name another prefab");
    }
    cvy_json_id base = 0;
    cvy_result result = find_prefab(self, place, json, &base);
    result = result ? result : expand_root(self, base, depth + 1);
    if (result) {
        return result;
    }
    cvy_json_node *nodes = self->outline.nodes.items;
    if (self->outline.copies.count + nodes[base].size > CVY_JSON_MAX_ENTITIES) {
        return fail_too_many(place);
    }
    if (!cvy_json_copy_fits(&self->outline, id, base)) {
        return fail_too_deep(place);
    }
    nodes[id].name = nodes[id].has_own_name ? nodes[id].name : nodes[base].name;
    return cvy_json_begin_copy(&self->outline, id, base) ? CVY_OK : FAIL_MEMORY(place);
}

/* The entry of `parts` for one child of the base, by its position or its name; null if there is none. */
static cvy_result find_part(const cvy_json_place *place, json_t *parts, json_t *used, size_t position,
                            const char *name, void **entry)
{
    char numbered[24];
    (void)snprintf(numbered, sizeof numbered, "#%zu", position);
    void *named = name && *name != '#' ? json_object_iter_at(parts, name) : NULL;
    *entry = json_object_iter_at(parts, numbered);
    if (named && (*entry || json_object_get(used, name))) {
        return FAIL_FORMAT(place,
                           "\"%.100s\" names a part that is given already, or several parts: use \"%s\"",
                           name, numbered);
    }
    *entry = named ? named : *entry;
    return *entry && json_object_set_new_nocheck(used, json_object_iter_key(*entry), json_null())
               ? FAIL_MEMORY(place)
               : CVY_OK;
}

static cvy_result check_parts(const cvy_json_loader *self, const cvy_json_place *place, cvy_json_id base,
                              json_t *parts, const json_t *used)
{
    const cvy_json_node *nodes = self->outline.nodes.items;
    for (void *at = json_object_iter(parts); at; at = json_object_iter_next(parts, at)) {
        cvy_json_guess guess = {.unknown = json_object_iter_key(at)};
        if (!json_object_get(used, guess.unknown)) {
            for (cvy_json_id child = nodes[base].first_child; child; child = nodes[child].next_sibling) {
                cvy_json_consider(&guess, json_string_value(nodes[child].name));
            }
            return FAIL_UNKNOWN(place, &guess, "part");
        }
    }
    return CVY_OK;
}

static cvy_result copy_part(cvy_json_loader *self, const cvy_json_place *place, cvy_json_id parent,
                            cvy_json_id base, void *entry, uint32_t position, int depth)
{
    cvy_json_id id = 0;
    cvy_result result = add_node(self, place, parent, &id);
    if (result) {
        return result;
    }
    cvy_json_continue_copy(&self->outline, id, base);
    cvy_json_node *nodes = self->outline.nodes.items;
    nodes[id].name = nodes[base].name;
    nodes[id].key = json_object_iter_key(entry);
    nodes[id].place = position;
    result = entry ? describe_node(self, place, id, json_object_iter_value(entry)) : CVY_OK;
    return result ? result : expand_node(self, place, id, depth + 1);
}

static cvy_result copy_parts(cvy_json_loader *self, const cvy_json_place *place, cvy_json_id id,
                             json_t *parts, int depth)
{
    const cvy_json_place *inner = MEMBER(place, "parts");
    const cvy_json_id base = self->outline.nodes.items[id].base;
    if (parts && (!base || !json_is_object(parts))) {
        return base ? FAIL_EXPECTED(inner, parts, "an object")
                    : FAIL_FORMAT(inner, "only the copy of a prefab has parts; others have \"children\"");
    }
    json_t *used = parts ? json_object() : NULL;
    cvy_result result = parts && !used ? FAIL_MEMORY(inner) : CVY_OK;
    uint32_t position = 0;
    for (cvy_json_id child = self->outline.nodes.items[base].first_child; child && !result;
         child = self->outline.nodes.items[child].next_sibling, position++) {
        const char *name = json_string_value(self->outline.nodes.items[child].name);
        void *entry = NULL;
        result = parts ? find_part(inner, parts, used, position, name, &entry) : CVY_OK;
        if (!result && !json_is_null(json_object_iter_value(entry))) {
            result = copy_part(self, place, id, child, entry, position, depth);
        }
    }
    result = result ? result : check_parts(self, inner, base, parts, used);
    json_decref(used);
    return result;
}

static cvy_result list_prefab(cvy_json_loader *self, cvy_json_id id)
{
    const char *name = json_string_value(self->outline.nodes.items[id].name);
    return name && json_object_set_new_nocheck(self->prefabs, name,
                                               json_integer(json_object_get(self->prefabs, name) ? 0 : id))
               ? FAIL_MEMORY(self->document)
               : CVY_OK;
}

/* Adds the entities of an array. A prefab may name a later one, so prefabs are expanded afterwards. */
static cvy_result add_listed(cvy_json_loader *self, const cvy_json_place *outer, const char *key,
                             const json_t *array, cvy_json_id parent, int depth)
{
    const bool are_prefabs = strcmp(key, "prefabs") == 0;
    cvy_result result =
        !array || json_is_array(array) ? CVY_OK : FAIL_EXPECTED(MEMBER(outer, key), array, "an array");
    for (size_t i = 0; i < json_array_size(array) && !result; i++) {
        cvy_json_id id = 0;
        result = add_node(self, MEMBER(outer, key), parent, &id);
        if (!result) {
            self->outline.nodes.items[id].place = (uint32_t)i;
            self->outline.nodes.items[id].is_prefab = are_prefabs;
            result = describe_node(self, outer, id, json_array_get(array, i));
        }
        if (!result) {
            result = are_prefabs ? list_prefab(self, id)
                     : parent    ? expand_node(self, outer, id, depth + 1)
                                 : expand_root(self, id, 1);
        }
    }
    return result;
}

static cvy_result expand_node(cvy_json_loader *self, const cvy_json_place *outer, cvy_json_id id, int depth)
{
    const cvy_json_node *node = &self->outline.nodes.items[id];
    const cvy_json_place *place = NODE_PLACE(outer, node);
    if (depth > CVY_JSON_MAX_DEPTH) {
        return fail_too_deep(place);
    }
    const json_t *values[ENTITY_KEYS] = {0};
    cvy_result result =
        node->json ? cvy_json_unpack(place, node->json, cvy_json_entity_keys, values) : CVY_OK;
    if (!result && values[KEY_PREFAB]) {
        result = take_prefab(self, MEMBER(place, "prefab"), id, values[KEY_PREFAB], depth);
    }
    result = result ? result : copy_parts(self, place, id, (json_t *)values[KEY_PARTS], depth);
    return result || !values[KEY_CHILDREN]
               ? result
               : add_listed(self, place, "children", values[KEY_CHILDREN], id, depth);
}

cvy_result cvy_json_load_outline(cvy_json_loader *self, const json_t *prefabs, const json_t *entities)
{
    self->prefabs = json_object();
    const size_t roots = json_array_size(prefabs) + json_array_size(entities);
    if (roots > CVY_JSON_MAX_ENTITIES) {
        return fail_too_many(self->document);
    }
    if (!self->prefabs || !cvy_json_outline_init(&self->outline) ||
        !RESERVE(&self->outline.nodes, roots + 1)) {
        return FAIL_MEMORY(self->document);
    }
    cvy_result result = add_listed(self, self->document, "prefabs", prefabs, 0, 0);
    for (cvy_json_id id = 1; id <= json_array_size(prefabs) && !result; id++) {
        result = expand_root(self, id, 1);
    }
    return result ? result : add_listed(self, self->document, "entities", entities, 0, 0);
}
