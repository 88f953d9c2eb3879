/* Describes one entity, the resources and the types. */
#include "explorer.h"

#include "cells.h"

enum {
    MOST_CELLS = 256, /* of one component in one answer */
    MOST_ANCESTORS = 256
};

/* The components that a request asks for. */
typedef struct component_list {
    cvx_request *request;
    cvy_world *world;
    cvy_entity entity;
    const cvy_type *only; /* or null for all */
    uint64_t offset;
    json_t *components;
} component_list;

static json_t *describe_type(const cvy_type *type)
{
    /* clang-format off */
    return json_pack("{so ss sb sb sb sI}",
        "name", cvx_text(type->name),
        "kind", type->item_size ? "buffer" : type->size ? "component" : "tag",
        "switchable", (type->kind & CVY_ENABLEABLE) != 0,
        "editable", !(type->kind & CVY_MANAGED_),
        "local", (type->kind & CVY_LOCAL) != 0,
        "size", (json_int_t)type->size);
    /* clang-format on */
}

static json_t *describe_cell(const component_list *list, const cvx_cell *cell)
{
    char path[CVX_PATH_SIZE];
    cvx_cell_path(cell, path);
    const uint32_t kind = cvx_field_kind(cell->field);
    const cvy_constants *constants = cvx_field_constants(cell->type, cell->field);
    json_t *described =
        json_pack("{so so ss so}", "path", cvx_text(path), "field", cvx_text(cell->field->name), "kind",
                  cvx_kind_name(kind), "value", cvx_cell_json(cell));
    if (constants) {
        json_t *options = json_array();
        for (size_t i = 0; i < constants->count; i++) {
            cvx_append(list->request, options, cvx_text(constants->items[i].name));
        }
        cvx_put(list->request, described, "options", options);
    }
    if (kind == CVY_ENTITY) {
        const cvy_entity target = cvx_cell_bits(cell);
        const bool is_alive = cvy_alive(list->world, target);
        cvx_put(list->request, described, "alive", json_boolean(is_alive));
        cvx_put(list->request, described, "name",
                cvx_text(is_alive ? cvy_get_name(list->world, target) : NULL));
    }
    return described;
}

/* Returns true if there are more cells than it listed. */
static bool list_cells(const component_list *list, const cvy_type *type, const void *value, json_t *cells)
{
    const cvx_items items = cvx_items_of(type, value);
    uint64_t skipped = list->offset;
    size_t listed = 0;
    for (size_t item = 0; item < items.count; item++) {
        for (size_t i = 0; i < cvx_field_count(type); i++) {
            cvx_cell cell = cvx_cell_at(type, &type->fields->items[i], items, item);
            const size_t count = cvx_cell_exists(&cell) ? cvx_field_cells(cell.field) : 0;
            cell.element = skipped < count ? (size_t)skipped : count;
            skipped -= cell.element;
            for (; cell.element < count; cell.element++) {
                if (listed++ == MOST_CELLS) {
                    return true;
                }
                cvx_append(list->request, cells, describe_cell(list, &cell));
            }
        }
    }
    return false;
}

/* `value` is null for a tag. */
static void list_component(const component_list *list, const cvy_type *type, const void *value, bool enabled)
{
    if (list->only && list->only != type) {
        return;
    }
    cvx_request *request = list->request;
    json_t *component = describe_type(type), *cells = json_array();
    /* A bound resource is the host's own object, which its other threads may be using. */
    const bool is_bound = !list->entity && cvy_resource_is_bound_type(list->world, type);
    const bool has_more = value && !is_bound && cvx_field_count(type) && list_cells(list, type, value, cells);
    if (is_bound) {
        cvx_put(request, component, "editable", json_false());
    }
    cvx_put(request, component, "bound", json_boolean(is_bound));
    cvx_put(request, component, "enabled", json_boolean(enabled));
    cvx_put(request, component, "items",
            value && !is_bound && type->item_size ? json_integer(cvx_buffer_count(value)) : json_null());
    cvx_put(request, component, "more", json_boolean(has_more));
    cvx_put(request, component, "fields", cells);
    cvx_append(request, list->components, component);
}

static void list_entity_component(const cvy_component_info *component, void *context)
{
    const component_list *list = context;
    const cvy_type *type = component->type;
    list_component(list, type, type->size ? cvy_get_type(list->world, list->entity, type) : NULL,
                   component->enabled);
}

static component_list begin_components(cvx_request *request, cvy_world *world, cvy_entity entity)
{
    component_list list = {.request = request, .world = world, .entity = entity, .components = json_array()};
    if (cvx_has_argument(request, "component")) {
        list.only = cvx_type_argument(request, world, "component");
        cvx_number_argument(request, "offset", INT64_MAX, &list.offset);
    }
    return list;
}

void cvx_get_entity(cvy_explorer *explorer, cvx_request *request)
{
    cvy_world *world = explorer->world;
    const cvy_entity entity = cvx_entity_argument(request, world, "id");
    if (!entity) {
        return;
    }
    component_list list = begin_components(request, world, entity);
    cvy_inspect_components(world, entity, list_entity_component, &list);

    cvy_entity above[MOST_ANCESTORS];
    size_t depth = 0;
    for (cvy_entity parent = cvy_get_links(world, entity).parent; parent && depth < MOST_ANCESTORS;
         parent = cvy_get_links(world, parent).parent) {
        above[depth++] = parent;
    }
    json_t *ancestors = json_array();
    while (depth) {
        cvx_append(request, ancestors, cvx_entity_row(request, world, above[--depth]));
    }
    cvx_answer(request, cvx_entity_row(request, world, entity));
    cvx_put(request, request->json, "components", list.components);
    cvx_put(request, request->json, "ancestors", ancestors);
}

void cvx_get_resources(cvy_explorer *explorer, cvx_request *request)
{
    size_t count = 0;
    const cvy_type **types = cvx_list_types(request, explorer->world, &count);
    const component_list list = begin_components(request, explorer->world, 0);
    for (size_t i = 0; i < count; i++) {
        const void *value = types[i]->size ? cvy_get_resource_type(explorer->world, types[i]) : NULL;
        if (value) {
            list_component(&list, types[i], value, true);
        }
    }
    free((void *)types);
    cvx_answer(request, json_pack("{so}", "resources", list.components));
}

void cvx_get_types(cvy_explorer *explorer, cvx_request *request)
{
    size_t count = 0;
    const cvy_type **types = cvx_list_types(request, explorer->world, &count);
    json_t *described = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *type = describe_type(types[i]), *fields = json_array();
        for (size_t k = 0; k < cvx_field_count(types[i]); k++) {
            const cvy_field *field = &types[i]->fields->items[k];
            cvx_append(request, fields,
                       json_pack("{so ss sI}", "name", cvx_text(field->name), "kind",
                                 cvx_kind_name(cvx_field_kind(field)), "count", (json_int_t)field->count));
        }
        cvx_put(request, type, "fields", fields);
        cvx_append(request, described, type);
    }
    free((void *)types);
    cvx_answer(request, json_pack("{so}", "types", described));
}
