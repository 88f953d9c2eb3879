/* Flattens the tree of groups, and describes systems, terms and edges. */
#include "inspect/outline.h"

#include "features/field_index.h"
#include "inspect/contents.h"
#include "query/filter.h"

#include <inttypes.h>

static size_t most_terms_of(const cvy_system_record *system)
{
    size_t count = system->declared.indexes.count;
    count += system->declared.query ? system->declared.query->terms.count : 0;
    for (size_t i = 0; i < system->declared.grants.count; i++) {
        count += cvy_count_bits(system->declared.grants.items[i].allows);
    }
    for (size_t i = 0; i < system->permit.queries.count; i++) {
        count += system->permit.queries.items[i]->terms.count;
    }
    return count;
}

static bool reserve_described(cvy_outline *outline, size_t count)
{
    const cvy_allocator *allocator = &outline->store->context.allocator;
    return CVY_RESERVE(allocator, &outline->terms, count) && CVY_RESERVE(allocator, &outline->fields, count);
}

static bool outline_children(cvy_outline *outline, const cvy_group_record *group)
{
    const cvy_allocator *allocator = &outline->store->context.allocator;
    for (size_t i = 0; i < group->children.count; i++) {
        const cvy_item *child = group->children.items[i];
        size_t at = outline->items.count;
        if (!CVY_PUSH(allocator, &outline->items, (cvy_outline_item){.record = child}) ||
            !(cvy_is_group(child) ? outline_children(outline, cvy_as_group(child))
                                  : reserve_described(outline, most_terms_of(cvy_as_system(child))))) {
            return false;
        }
        outline->items.items[at].end = outline->items.count;
    }
    return true;
}

cvy_result cvy_outline_gather(cvy_outline *outline, cvy_schedule *schedule)
{
    *outline = (cvy_outline){.store = schedule->store};
    cvy_result result = cvy_program_prepare(schedule, schedule->top);
    result = result ? result : cvy_catalog_refresh(schedule->catalog);
    if (result) {
        return result;
    }
    outline->program = schedule->top->program;
    if (!outline_children(outline, schedule->top) ||
        !cvy_map_reserve(&outline->store->context.allocator, &outline->by_handle, outline->items.count)) {
        result = cvy_fail_memory(&outline->store->context, "listing systems");
    }
    for (size_t i = 0; !result && i < outline->items.count; i++) {
        const cvy_item *item = outline->items.items[i].record;
        cvy_map_insert(&outline->by_handle, item->handle, &outline->items.items[i]);
        cvy_query_record *query = cvy_is_group(item) ? NULL : cvy_as_system(item)->declared.query;
        result = query ? cvy_query_refresh(outline->store, query) : CVY_OK;
    }
    if (result) {
        cvy_outline_release(outline);
    }
    return result;
}

void cvy_outline_release(cvy_outline *outline)
{
    const cvy_allocator *allocator = &outline->store->context.allocator;
    CVY_FREE(allocator, &outline->items);
    CVY_FREE(allocator, &outline->terms);
    CVY_FREE(allocator, &outline->fields);
    cvy_map_release(allocator, &outline->by_handle);
}

static void describe_term(cvy_outline *outline, const cvy_component *component, uint32_t access,
                          uint32_t flags)
{
    CVY_ASSERT(outline->terms.count < outline->terms.capacity);
    outline->terms.items[outline->terms.count++] = (cvy_term){&component->type, access, flags, 0};
}

/* Has the last term name a field. */
static void describe_field(cvy_outline *outline, const cvy_field *field, uint64_t value)
{
    const size_t last = outline->terms.count - 1;
    outline->fields.items[last] = (cvy_field_value){field->name, value};
    outline->terms.items[last].reserved = (uintptr_t)&outline->fields.items[last];
}

/* Adds a term for each kind of access in the grant, and for each index that it lets the system read. */
static void describe_grant(cvy_outline *outline, const cvy_system_record *system, const cvy_grant *grant)
{
    for (uint32_t allows = grant->allows & ~(1U << CVY_ACCESS_INDEX); allows; allows &= allows - 1) {
        const uint32_t access = cvy_lowest_bit(allows);
        describe_term(outline, grant->component, access, grant->appends >> access & 1 ? CVY_APPEND : 0);
        if (grant->scope && (cvy_traits_of(access).flags & CVY_TRAIT_LOOKS_UP)) {
            outline->terms.items[outline->terms.count - 1].reserved = grant->scope->handle;
        }
    }
    for (size_t i = 0; grant->allows >> CVY_ACCESS_INDEX & 1 && i < system->declared.indexes.count; i++) {
        const cvy_field_index *index = system->declared.indexes.items[i];
        if (index->subscriber.component == grant->component) {
            describe_term(outline, grant->component, CVY_ACCESS_INDEX, 0);
            describe_field(outline, index->field, 0);
        }
    }
}

/* Adds the query's terms to the description, and returns how many rows it matches. */
static size_t describe_query(cvy_outline *outline, const cvy_query_record *query)
{
    for (size_t i = 0; i < query->terms.count; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        if (!term->implicit) {
            describe_term(outline, term->component, term->access, term->flags);
        }
        if (term->field) {
            describe_field(outline, term->field, term->value);
        }
    }
    return cvy_query_count_by_types(outline->store, query, SIZE_MAX);
}

static const char *describe_seriality(cvy_outline *outline, const cvy_system_record *system)
{
    if (system->item.kind == CVY_SYSTEM_EXCLUSIVE) {
        return "exclusive";
    }
    if (!system->declared.serial_reason) {
        return system->pinned ? "pinned to the stepping thread" : NULL;
    }
    (void)snprintf(outline->serial, sizeof outline->serial, "%s %s", system->declared.serial_reason,
                   system->declared.serial_component->type.name);
    return outline->serial;
}

cvy_system_info cvy_outline_describe(cvy_outline *outline, const cvy_item *item)
{
    static const char *const kinds[] = {
        [CVY_SYSTEM_EACH] = "each",
        [CVY_SYSTEM_RUN] = "run",
        [CVY_SYSTEM_EXCLUSIVE] = "exclusive",
        [CVY_ITEM_GROUP] = "group",
    };
    cvy_system_info info = {
        .system = item->handle,
        .group = item->parent->parent ? item->parent->handle : 0,
        .name = item->name,
        .kind = kinds[item->kind],
        .enabled = item->active,
        .local = cvy_item_is_local(item),
    };
    if (cvy_is_group(item)) {
        info.dropped = cvy_as_group(item)->dropped;
        return info;
    }
    const cvy_system_record *system = cvy_as_system(item);
    outline->terms.count = 0;
    info.entities = system->declared.query ? describe_query(outline, system->declared.query) : 0;
    for (size_t i = 0; i < system->declared.grants.count; i++) {
        describe_grant(outline, system, &system->declared.grants.items[i]);
    }
    for (size_t i = 0; i < system->permit.queries.count; i++) {
        info.entities += describe_query(outline, system->permit.queries.items[i]);
    }
    info.terms = (cvy_terms){outline->terms.items, outline->terms.count};
    info.queries = (cvy_queries){system->declared.query_handles.items, system->declared.query_handles.count};
    info.serial = describe_seriality(outline, system);
    return info;
}

const cvy_system_record *cvy_segment_last_system(const cvy_segment *segment)
{
    /* A segment's first node is never a join, as it has no edges to join. */
    const cvy_node *node = cvy_segment_nodes(segment) + segment->node_count - 1;
    while (!node->system) {
        node--;
    }
    return node->system;
}

const cvy_item *cvy_root_opened(const cvy_program *program, const cvy_instruction *instruction,
                                const cvy_item *current)
{
    const cvy_item *item = instruction->kind == CVY_DO_SEGMENT
                               ? cvy_segment_nodes(&program->segments.items[instruction->index])->item
                               : instruction->item;
    while (item && item->parent->parent) {
        item = item->parent;
    }
    return item == current ? NULL : item;
}

/* Prints the field that a term names, and the value that a filter wants there. */
static void print_term_field(cvy_printer *printer, const cvy_term *term)
{
    const cvy_field_value *named = (const cvy_field_value *)(uintptr_t)term->reserved;
    cvy_print(printer, ".%s", named->field);
    if (term->access != CVY_ACCESS_WHERE) {
        return;
    }
    const cvy_field *field = cvy_field_named(term->type, named->field);
    if (cvy_field_base(field) == CVY_CHAR) {
        cvy_print(printer, " is a given text");
    } else {
        cvy_print(printer, " = ");
        cvy_print_element(printer, term->type, field, named->value);
    }
}

void cvy_print_term(cvy_printer *printer, const cvy_term *term)
{
    static const char *const flags[] = {"optional", "changed", "off", "on or off", "row list", "append"};
    cvy_print(printer, "%s %s", cvy_traits_of(term->access).verb, term->type->name);
    if (cvy_traits_of(term->access).flags & CVY_TRAIT_NAMES_FIELD) {
        print_term_field(printer, term);
    }
    if (term->reserved && (cvy_traits_of(term->access).flags & CVY_TRAIT_LOOKS_UP)) {
        cvy_print(printer, " (in a query)");
    }
    for (size_t bit = 0; bit < CVY_LENGTH(flags); bit++) {
        if (term->flags >> bit & 1) {
            cvy_print(printer, " (%s)", flags[bit]);
        }
    }
    if (term->flags >= CVY_ANY_OF(1)) {
        cvy_print(printer, " (any of %u)", (unsigned)(term->flags / CVY_ANY_OF(1)));
    }
}

void cvy_print_cause(cvy_printer *printer, const cvy_edge *edge)
{
    static const char *const spaces[] = {
        [CVY_SPACE_COMPONENT] = "", [CVY_SPACE_RESOURCE] = "resource ", [CVY_SPACE_EVENTS] = "events ",
        [CVY_SPACE_LIST] = "list ", [CVY_SPACE_THREAD] = "both pinned", [CVY_SPACE_CONSTRAINT] = "constraint",
    };
    cvy_print(printer, "%s%s", spaces[edge->space], edge->component ? edge->component->type.name : "");
}

void cvy_print_pace(cvy_printer *printer, const cvy_group_record *group)
{
    if (group->every) {
        cvy_print(printer, "once in %" PRIu64 " %s", group->every, group->every == 1 ? "tick" : "ticks");
    } else {
        cvy_print(printer, "once for each %.*g s", 6, group->fixed_dt);
    }
}
