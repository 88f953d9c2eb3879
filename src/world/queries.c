/* The host's calls on queries. */
#include "world/world.h"

#include "features/relations.h"
#include "query/sort.h"

cvy_query cvy_query_create(cvy_world *world, const cvy_terms *terms)
{
    cvy_query handle = 0;
    if (!cvy_world_enter(world, CVY_NEED_VALUES, __func__)) {
        cvy_catalog_add(&world->catalog, terms, &handle);
    }
    return handle;
}

/* Returns the first system within `item` that declared or needs the query, or null. */
static const cvy_item *user_of_query(const cvy_item *item, const cvy_query_record *query)
{
    const cvy_item *user = NULL;
    if (cvy_is_group(item)) {
        const cvy_item_list children = cvy_children_of(item);
        for (size_t i = 0; i < children.count && !user; i++) {
            user = user_of_query(children.items[i], query);
        }
        return user;
    }
    const cvy_system_record *system = cvy_as_system(item);
    const size_t permitted = cvy_named_query_count(system);
    for (size_t i = 0; i < permitted + system->declared.needs.count; i++) {
        if ((i < permitted ? cvy_named_query(system, i) : system->declared.needs.items[i - permitted]) ==
            query) {
            return item;
        }
    }
    return NULL;
}

cvy_result cvy_query_destroy(cvy_world *world, cvy_query query)
{
    cvy_query_record *record = NULL;
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, __func__);
    result = result ? result : cvy_catalog_find(&world->catalog, query, &record);
    if (result) {
        return result;
    }
    if (record->remade) {
        record->remade--;
        return CVY_OK;
    }
    if (record->users) {
        const cvy_item *user = user_of_query(&world->schedule.top->item, record);
        return cvy_fail(&world->store.context, CVY_ERROR_BUSY, "cannot destroy a query that \"%s\" uses",
                        user ? user->name : "host iteration");
    }
    cvy_catalog_remove(&world->catalog, record);
    return CVY_OK;
}

static cvy_result view_query(cvy_world *world, cvy_need need, cvy_query query, cvy_view *view,
                             const char *call)
{
    cvy_result result = cvy_world_enter(world, need, call);
    return result ? result : cvy_reading_view(world, query, view);
}

size_t cvy_query_count(cvy_world *world, cvy_query query)
{
    cvy_view view;
    return view_query(world, CVY_NEED_STRUCTURE, query, &view, __func__) ? 0 : cvy_view_count(view).entities;
}

size_t cvy_query_chunks(cvy_world *world, cvy_query query)
{
    cvy_view view;
    return view_query(world, CVY_NEED_STRUCTURE, query, &view, __func__) ? 0 : cvy_view_count(view).chunks;
}

size_t cvy_query_entities(cvy_world *world, cvy_query query, cvy_entity *out, size_t capacity)
{
    cvy_view view;
    if (view_query(world, CVY_NEED_STRUCTURE, query, &view, __func__)) {
        return 0;
    }
    if (capacity && !out) {
        cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT,
                 "cvy_query_entities was given a capacity but no array");
        return 0;
    }
    cvy_view_copy(view, out, capacity);
    return cvy_view_count(view).entities;
}

cvy_result cvy_query_each(cvy_world *world, cvy_query query, cvy_batch_fn each, void *context)
{
    cvy_view view;
    cvy_result result = view_query(world, CVY_NEED_VALUES, query, &view, __func__);
    cvy_entity_job_desc job = {.query = query, .each = each, .context = context, .grain = CVY_CHUNK_ROWS};
    return result ? result : cvy_jobs_run(&world->schedule, &job, true);
}

typedef void (*visit_fn)(cvy_world *world, cvy_entity entity, void *context);

/* Fisher and Yates' shuffle. No world reaches the stream's frame, so a program may use the same seed itself.
 */
static void shuffle_entities(cvy_entity *entities, size_t count, uint64_t seed)
{
    cvy_random stream = cvy_random_stream(seed, UINT64_MAX, 0);
    for (; count > 1; count--) {
        cvy_entity *drawn = &entities[cvy_random_below(&stream, count)];
        const cvy_entity last = entities[count - 1];
        entities[count - 1] = *drawn;
        *drawn = last;
    }
}

/* With a null `seed`, the visits are in query order. */
static cvy_result visit_matches(cvy_world *world, cvy_query query, const uint64_t *seed, visit_fn visit,
                                void *context, const char *call)
{
    cvy_view view;
    cvy_result result = view_query(world, CVY_NEED_VALUES, query, &view, call);
    if (result || !visit) {
        return result ? result
                      : cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "%s was given no callback", call);
    }
    /* Take the catalog's list away from it for now, since the callback may make calls that use that list. */
    cvy_entity_list matches = world->catalog.matches;
    size_t count = cvy_view_count(view).entities;
    if (!CVY_RESERVE(&world->store.context.allocator, &matches, count)) {
        return cvy_fail_memory(&world->store.context, "listing the entities to visit");
    }
    world->catalog.matches = (cvy_entity_list){0};
    cvy_view_copy(view, matches.items, count);
    if (seed) {
        shuffle_entities(matches.items, count, *seed);
    }
    view.query->last_version = cvy_version_take(&world->store.context);
    world->schedule.lent++;
    const unsigned raised = cvy_failures_raised(&world->store.context.failures);
    for (size_t i = 0; i < count && !result; i++) {
        if (cvy_alive(world, matches.items[i])) {
            visit(world, matches.items[i], context);
            result =
                cvy_failures_raised(&world->store.context.failures) == raised ? CVY_OK : CVY_ERROR_CALLBACK;
        }
    }
    world->schedule.lent--;
    CVY_FREE(&world->store.context.allocator, &world->catalog.matches);
    world->catalog.matches = matches;
    return result;
}

cvy_result cvy_query_visit(cvy_world *world, cvy_query query, visit_fn visit, void *context)
{
    return visit_matches(world, query, NULL, visit, context, __func__);
}

cvy_result cvy_query_visit_shuffled(cvy_world *world, cvy_query query, uint64_t seed, visit_fn visit,
                                    void *context)
{
    return visit_matches(world, query, &seed, visit, context, __func__);
}

static cvy_result change_matches(cvy_world *world, cvy_query query, const cvy_type *type, cvy_change change,
                                 const char *call)
{
    cvy_view view;
    cvy_result result = view_query(world, CVY_NEED_CHANGE, query, &view, call);
    result = result ? result : cvy_change_prepare(&world->store, &change, type);
    return result ? result : cvy_catalog_change(&world->catalog, view, &change);
}

cvy_result cvy_add_all_type(cvy_world *world, cvy_query query, const cvy_type *type)
{
    return change_matches(world, query, type, (cvy_change){.kind = CVY_CHANGE_ADD}, "cvy_add_all");
}

cvy_result cvy_set_all_type(cvy_world *world, cvy_query query, const cvy_type *type, const void *data)
{
    return change_matches(world, query, type, (cvy_change){.kind = CVY_CHANGE_SET, .data = data},
                          "cvy_set_all");
}

cvy_result cvy_remove_all_type(cvy_world *world, cvy_query query, const cvy_type *type)
{
    return change_matches(world, query, type, (cvy_change){.kind = CVY_CHANGE_REMOVE}, "cvy_remove_all");
}

cvy_result cvy_enable_all_type(cvy_world *world, cvy_query query, const cvy_type *type, bool on)
{
    return change_matches(world, query, type,
                          (cvy_change){.kind = on ? CVY_CHANGE_ENABLE : CVY_CHANGE_DISABLE},
                          "cvy_enable_all");
}

cvy_result cvy_destroy_all(cvy_world *world, cvy_query query)
{
    const cvy_result result =
        change_matches(world, query, NULL, (cvy_change){.kind = CVY_CHANGE_DESTROY}, __func__);
    return result ? result : cvy_relations_settle(&world->store, result);
}

cvy_result cvy_query_sort_sized(cvy_world *world, const cvy_sort_desc *given, size_t desc_size)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_CHANGE, "cvy_query_sort");
    if (result) {
        return result;
    }
    cvy_context *context = &world->store.context;
    cvy_sort_desc desc;
    if (!cvy_descriptor_read(&desc, sizeof desc, given, desc_size)) {
        return cvy_fail(context, CVY_ERROR_ARGUMENT, "a cvy_sort_desc sets a field that this Covey lacks");
    }
    cvy_component *component = NULL;
    result =
        desc.type ? cvy_component_register(&world->store.types, desc.type, CVY_USE_READ, &component) : CVY_OK;
    if (result) {
        return result;
    }
    cvy_sort_request request;
    char fault[CVY_SORT_FAULT_ROOM];
    result = cvy_sort_request_make(&desc, &request, fault);
    return result ? cvy_fail(context, result, "%s", fault) : cvy_catalog_sort(&world->catalog, &request);
}
