/* Builds the outline, and finds references in it. */
#include "outline.h"

#include <string.h>

/* A name's scope is its parent. These two are the others, and there a name counts only if the file gives it:
 * otherwise every instance would compete with its prefab. */
#define AMONG_ROOTS 0U
#define ANYWHERE UINT32_MAX

#define SEVERAL UINT32_MAX /* in place of a node */

bool cvy_json_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
    const size_t room = wanted > 2 * *capacity ? wanted : 2 * *capacity;
    char *old = NULL;
    memcpy((void *)&old, items, sizeof old);
    char *grown = room <= SIZE_MAX / size ? realloc(old, room * size) : NULL;
    if (grown) {
        memset(grown + *capacity * size, 0, (room - *capacity) * size);
        memcpy(items, (void *)&grown, sizeof grown);
        *capacity = room;
    }
    return grown;
}

bool cvy_json_outline_init(cvy_json_outline *self)
{
    *self = (cvy_json_outline){.ids = json_object()};
    return self->ids && PUSH(&self->nodes, (cvy_json_node){0});
}

void cvy_json_outline_release(cvy_json_outline *self)
{
    free(self->nodes.items);
    free(self->copies.items);
    free(self->key.items);
    json_decref(self->ids);
    json_decref(self->names);
}

static void raise_height(cvy_json_node *root, int height)
{
    root->height = height > root->height ? (uint16_t)height : root->height;
}

cvy_json_id cvy_json_add_node(cvy_json_outline *self, cvy_json_id parent)
{
    if (!RESERVE(&self->nodes, self->nodes.count + 1)) {
        return 0;
    }
    const cvy_json_id id = (cvy_json_id)self->nodes.count++;
    cvy_json_node *nodes = self->nodes.items;
    nodes[id].parent = parent;
    nodes[id].top = parent ? nodes[parent].top : id;
    nodes[id].ordinal = nodes[nodes[id].top].size++;
    nodes[id].depth = (uint16_t)(nodes[parent].depth + 1);
    raise_height(&nodes[nodes[id].top], nodes[id].depth);
    if (parent) {
        const cvy_json_id last = nodes[parent].last_child;
        *(last ? &nodes[last].next_sibling : &nodes[parent].first_child) = id;
        nodes[parent].last_child = id;
    }
    return id;
}

bool cvy_json_begin_copy(cvy_json_outline *self, cvy_json_id node, cvy_json_id base)
{
    cvy_json_node *nodes = self->nodes.items;
    if (!RESERVE(&self->copies, self->copies.count + nodes[base].size)) {
        return false;
    }
    raise_height(&nodes[nodes[node].top], nodes[node].depth + nodes[base].height);
    nodes[base].is_base = true;
    nodes[node].base = base;
    nodes[node].copies = (uint32_t)self->copies.count;
    self->copies.items[self->copies.count] = node;
    self->copies.count += nodes[base].size;
    return true;
}

void cvy_json_continue_copy(cvy_json_outline *self, cvy_json_id node, cvy_json_id base)
{
    cvy_json_node *nodes = self->nodes.items;
    const cvy_json_id parent = nodes[node].parent;
    nodes[node].base = base;
    nodes[node].root = nodes[parent].root ? nodes[parent].root : parent;
    self->copies.items[nodes[nodes[node].root].copies + nodes[base].ordinal] = node;
}

cvy_json_id cvy_json_counterpart(const cvy_json_outline *self, cvy_json_id node, cvy_json_id target)
{
    const cvy_json_node *nodes = self->nodes.items;
    const cvy_json_node *root = &nodes[nodes[node].root ? nodes[node].root : node];
    return target && nodes[target].top == root->base
               ? self->copies.items[root->copies + nodes[target].ordinal]
               : target;
}

/* The caller has reserved the key's room. */
static json_t *find_entry(cvy_json_outline *self, uint32_t scope, const char *name, size_t length)
{
    memcpy(self->key.items, &scope, sizeof scope);
    memcpy(self->key.items + sizeof scope, name, length);
    self->key.count = sizeof scope + length;
    return json_object_getn(self->names, self->key.items, self->key.count);
}

static bool index_name(cvy_json_outline *self, uint32_t scope, cvy_json_id node)
{
    const json_t *name = self->nodes.items[node].name;
    if (!RESERVE(&self->key, sizeof scope + json_string_length(name))) {
        return false;
    }
    json_t *entry = find_entry(self, scope, json_string_value(name), json_string_length(name));
    return (entry ? json_integer_set(entry, SEVERAL)
                  : json_object_setn_new_nocheck(self->names, self->key.items, self->key.count,
                                                 json_integer(node))) == 0;
}

static bool index_names(cvy_json_outline *self)
{
    self->names = json_object();
    bool is_whole = self->names;
    for (cvy_json_id id = 1; id < self->nodes.count && is_whole; id++) {
        const cvy_json_node *node = &self->nodes.items[id];
        if (json_is_string(node->name) && (node->parent || node->has_own_name)) {
            is_whole = index_name(self, node->parent, id) &&
                       (!node->parent || !node->has_own_name || index_name(self, ANYWHERE, id));
        }
    }
    return is_whole;
}

static cvy_json_id find_name(cvy_json_outline *self, uint32_t scope, const char *name, size_t length)
{
    return (cvy_json_id)json_integer_value(find_entry(self, scope, name, length));
}

/* The nearest scope wins: the entity's children, then its siblings, and so on up to the roots. */
static cvy_json_id find_first_step(cvy_json_outline *self, cvy_json_id from, const char *name, size_t length)
{
    cvy_json_id found = 0;
    for (cvy_json_id scope = from; scope && !found; scope = self->nodes.items[scope].parent) {
        found = self->nodes.items[scope].first_child ? find_name(self, scope, name, length) : 0;
    }
    found = found ? found : find_name(self, AMONG_ROOTS, name, length);
    return found ? found : find_name(self, ANYWHERE, name, length);
}

static cvy_result fail_step(cvy_json_outline *self, const cvy_json_place *place, cvy_json_id parent,
                            const char *name, size_t length, bool is_ambiguous)
{
    memcpy(self->key.items, name, length);
    self->key.items[length] = 0;
    cvy_json_guess guess = {.unknown = self->key.items};
    if (is_ambiguous) {
        return FAIL_FORMAT(
            place,
            "several entities are named \"%.100s\": use a path, or give the one that you mean an "
            "\"id\" and refer to \"#\" and that id",
            guess.unknown);
    }
    for (cvy_json_id id = 1; id < self->nodes.count; id++) {
        const cvy_json_node *node = &self->nodes.items[id];
        if (parent ? node->parent == parent : node->has_own_name) {
            cvy_json_consider(&guess, json_string_value(node->name));
        }
    }
    return FAIL_UNKNOWN(place, &guess, parent ? "child" : "entity");
}

cvy_result cvy_json_resolve(cvy_json_outline *self, const cvy_json_place *place, cvy_json_id from,
                            const char *text, cvy_json_id *found)
{
    *found = 0;
    if (!RESERVE(&self->key, sizeof(uint32_t) + strlen(text)) || (!self->names && !index_names(self))) {
        return place ? FAIL_MEMORY(place) : CVY_ERROR_MEMORY;
    }
    for (const char *step = text;; step++) {
        const size_t length = strcspn(step, "/");
        const cvy_json_id parent = *found;
        const bool is_id = !parent && *step == '#';
        *found = is_id    ? (cvy_json_id)json_integer_value(json_object_getn(self->ids, step + 1, length - 1))
                 : parent ? find_name(self, parent, step, length)
                          : find_first_step(self, from, step, length);
        if ((!*found || *found == SEVERAL) && !place) {
            return CVY_ERROR_FORMAT;
        }
        if (!*found && is_id) {
            cvy_json_guess guess = {.unknown = step + 1};
            cvy_json_consider_keys(&guess, self->ids);
            return FAIL_UNKNOWN(place, &guess, "id");
        }
        if (!*found || *found == SEVERAL) {
            return fail_step(self, place, parent, step, length, *found == SEVERAL);
        }
        step += length;
        if (!*step) {
            return CVY_OK;
        }
    }
}
