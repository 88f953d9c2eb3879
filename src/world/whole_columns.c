/* The host's calls that copy or lend one component of all of a query's matches. */
#include "world/world.h"

#include "query/spans.h"

#include <string.h>

/* What a call does with the values. */
typedef struct column_use {
    const char *call;
    bool copies, writes;
} column_use;

/* Null, or why the type cannot be used so, as words to follow "which". */
static const char *column_fault(const cvy_type *type, column_use use)
{
    if (!type->size) {
        return "is a tag, and has no values";
    }
    if ((use.copies || use.writes) && cvy_type_owns(type)) {
        return type->item_size ? "is a buffer, whose items lie outside its column"
                               : "has a copy or destroy hook, so its values are more than their bytes";
    }
    return use.writes ? cvy_change_fault(CVY_CHANGE_SET, type) : NULL;
}

static cvy_result begin_walk(cvy_world *world, cvy_query query, const cvy_type *type, column_use use,
                             cvy_span_walk *walk)
{
    cvy_component *component = NULL;
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, use.call);
    result = result ? result : cvy_component_consult(&world->store.types, type, &component);
    result = result ? result : cvy_type_check_local(&world->store.context, type);
    if (result) {
        return result;
    }
    const char *fault = column_fault(type, use);
    if (fault) {
        return cvy_fail(&world->store.context, CVY_ERROR_TYPE, "%s cannot take %s, which %s", use.call,
                        type->name, fault);
    }
    walk->component = component;
    return cvy_reading_view(world, query, &walk->view);
}

static cvy_result check_array(cvy_world *world, cvy_view view, const cvy_type *type, const void *values,
                              size_t count, const char *call)
{
    const size_t matches = cvy_view_count(view).entities;
    if (count != matches) {
        return cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT,
                        "%s was given an array of %zu values of %s, but the query matches %zu entities", call,
                        count, type->name, matches);
    }
    return count && !values ? cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT,
                                       "%s was given a null array of %s", call, type->name)
                            : CVY_OK;
}

cvy_result cvy_copy_out_type(cvy_world *world, cvy_query query, const cvy_type *type, void *values,
                             size_t count)
{
    const column_use use = {"cvy_copy_out", .copies = true};
    cvy_span_walk walk = {0};
    cvy_result result = begin_walk(world, query, type, use, &walk);
    result = result ? result : check_array(world, walk.view, type, values, count, use.call);
    while (!result && count && cvy_span_walk_next(&walk)) {
        char *to = (char *)values + walk.first * type->size;
        if (walk.span.values) {
            memmove(to, walk.span.values, walk.span.count * type->size);
        } else {
            memset(to, 0, walk.span.count * type->size);
        }
    }
    return result;
}

/* Checks the values that would be written. This takes a walk of its own. */
static cvy_result check_entity_fields(cvy_world *world, cvy_span_walk walk, const char *values)
{
    cvy_result result = CVY_OK;
    while (!result && walk.component && walk.component->has_entities && cvy_span_walk_next(&walk)) {
        for (size_t i = 0; walk.span.values && i < walk.span.count && !result; i++) {
            result = cvy_value_check(&world->store.context, walk.component,
                                     values + (walk.first + i) * walk.component->type.size);
        }
    }
    return result;
}

cvy_result cvy_copy_in_type(cvy_world *world, cvy_query query, const cvy_type *type, const void *values,
                            size_t count)
{
    const column_use use = {"cvy_copy_in", .copies = true, .writes = true};
    cvy_span_walk walk = {0};
    cvy_result result = begin_walk(world, query, type, use, &walk);
    result = result ? result : check_array(world, walk.view, type, values, count, use.call);
    result = result ? result : check_entity_fields(world, walk, values);
    while (!result && count && cvy_span_walk_next(&walk)) {
        if (walk.span.values) {
            memmove(walk.span.values, (const char *)values + walk.first * type->size,
                    walk.span.count * type->size);
            cvy_span_walk_stamp(&walk, &world->store);
        }
    }
    return result;
}

size_t cvy_borrow_type(cvy_world *world, cvy_query query, const cvy_type *type, bool writes,
                       cvy_column_span *spans, size_t capacity)
{
    const column_use use = {writes ? "cvy_borrow_write" : "cvy_borrow", .writes = writes};
    cvy_span_walk walk = {0};
    if (begin_walk(world, query, type, use, &walk)) {
        return 0;
    }
    if (capacity && !spans) {
        cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "%s was given a capacity but no array", use.call);
        return 0;
    }
    size_t count = 0;
    for (; cvy_span_walk_next(&walk); count++) {
        if (count >= capacity) {
            continue;
        }
        spans[count] = walk.span;
        if (writes && walk.span.values) {
            world->hashes.modified_period = cvy_world_period(world);
            cvy_span_walk_stamp(&walk, &world->store);
        }
    }
    return count;
}
