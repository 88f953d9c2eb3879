/* Lists entities, a page at a time. Rows move about in a living world, so pages follow the entities' indices,
 * which do not. */
#include "explorer.h"

#include "search.h"

#include <string.h>

enum {
    DEFAULT_LIMIT = 100,
    MOST_LIMIT = 1000,
    BUCKET_COUNT = 1024
};

typedef struct page {
    uint64_t offset, limit, total;
    size_t count;
    cvy_entity entities[MOST_LIMIT];
} page;

typedef struct name_list {
    cvx_request *request;
    json_t *names;
} name_list;

static void list_component_name(const cvy_component_info *component, void *context)
{
    const name_list *list = context;
    cvx_append(list->request, list->names, cvx_text(component->type->name));
}

/* Returns how many children there are, and puts those that fall on the page there, unless that is null. */
static uint64_t list_children(cvy_world *world, cvy_entity parent, page *out)
{
    uint64_t count = 0;
    for (cvy_entity child = cvy_get_links(world, parent).first_child; child; count++) {
        if (out && count >= out->offset && out->count < out->limit) {
            out->entities[out->count++] = child;
        }
        child = cvy_get_links(world, child).next_sibling;
    }
    return count;
}

json_t *cvx_entity_row(cvx_request *request, cvy_world *world, cvy_entity entity)
{
    name_list components = {request, json_array()};
    cvy_inspect_components(world, entity, list_component_name, &components);
    /* clang-format off */
    return json_pack("{so so sb sb so sI so}",
        "id", cvx_entity_id(entity),
        "name", cvx_text(cvy_get_name(world, entity)),
        "prefab", cvy_has(world, entity, cvy_prefab),
        "disabled", cvy_has(world, entity, cvy_disabled),
        "parent", cvx_entity_id(cvy_get_links(world, entity).parent),
        "children", (json_int_t)list_children(world, entity, NULL),
        "components", components.names);
    /* clang-format on */
}

static int compare_indices(const void *left, const void *right)
{
    const uint32_t a = cvy_entity_index(*(const cvy_entity *)left);
    const uint32_t b = cvy_entity_index(*(const cvy_entity *)right);
    return (a > b) - (a < b);
}

/* Adds the matches from the `offset`th lowest index on to the page. Sorting a million would take too long, so
 * it counts them by ranges of indices, and sorts only the ranges that the page touches. */
static void select_page(cvy_entity *entities, size_t count, uint64_t offset, page *out)
{
    uint32_t highest = 0, counts[BUCKET_COUNT] = {0};
    unsigned shift = 0;
    for (size_t i = 0; i < count; i++) {
        highest |= cvy_entity_index(entities[i]);
    }
    while (highest >> shift >= BUCKET_COUNT) {
        shift++;
    }
    for (size_t i = 0; i < count; i++) {
        counts[cvy_entity_index(entities[i]) >> shift]++;
    }

    uint32_t first = 0;
    for (; first < BUCKET_COUNT && counts[first] <= offset; first++) {
        offset -= counts[first];
    }
    uint32_t end = first;
    for (uint64_t covered = 0; end < BUCKET_COUNT && covered < offset + out->limit; end++) {
        covered += counts[end];
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if ((cvy_entity_index(entities[i]) >> shift) - first < end - first) {
            entities[kept++] = entities[i];
        }
    }
    qsort(entities, kept, sizeof *entities, compare_indices);
    for (; offset < kept && out->count < out->limit; offset++) {
        out->entities[out->count++] = entities[offset];
    }
}

static void list_matches(cvx_matches matches, page *out)
{
    out->total = matches.count + (matches.exact != 0);
    if (matches.exact && !out->offset && out->limit) {
        out->entities[out->count++] = matches.exact;
    }
    if (matches.count) {
        select_page(matches.entities, matches.count, out->offset - (matches.exact && out->offset), out);
    }
    free(matches.entities);
}

void cvx_get_entities(cvy_explorer *explorer, cvx_request *request)
{
    cvy_world *world = explorer->world;
    page listed = {.limit = DEFAULT_LIMIT};
    const char *search = json_string_value(json_object_get(request->arguments, "q"));
    const bool has_search = search && search[strspn(search, " \t")];
    const bool has_parent = cvx_has_argument(request, "parent");
    const bool has_target = cvx_has_argument(request, "refers");
    if (has_search + has_parent + has_target > 1) {
        cvx_refuse(request, CVX_BAD_REQUEST, "the request may have only one of parent, q and refers");
    }
    const cvy_entity subject =
        has_parent || has_target ? cvx_entity_argument(request, world, has_parent ? "parent" : "refers") : 0;
    cvx_number_argument(request, "offset", UINT32_MAX, &listed.offset);
    cvx_number_argument(request, "limit", MOST_LIMIT, &listed.limit);
    if (request->status != CVX_OK) {
        return;
    }

    if (has_parent) {
        listed.total = list_children(world, subject, &listed);
    } else {
        list_matches(has_target   ? cvx_find_referrers(request, world, subject)
                     : has_search ? cvx_search(request, world, search)
                                  : cvx_find_roots(request, world),
                     &listed);
    }
    json_t *rows = json_array();
    for (size_t i = 0; i < listed.count; i++) {
        json_t *row = cvx_entity_row(request, world, listed.entities[i]);
        if (has_target) {
            cvx_put(request, row, "via", cvx_referring_fields(request, world, listed.entities[i], subject));
        }
        cvx_append(request, rows, row);
    }
    cvx_answer(request, json_pack("{sI sI so}", "total", (json_int_t)listed.total, "offset",
                                  (json_int_t)listed.offset, "entities", rows));
}
