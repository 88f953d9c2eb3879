/* Sorts each group's children: by tier, then by their constraints, with ties in order of creation. */
#include "schedule/schedule.h"

#include <stdio.h>

static cvy_result apply_constraint(cvy_schedule *schedule, cvy_item *item, cvy_constraint *constraint)
{
    cvy_store *store = schedule->store;
    cvy_item *other = cvy_schedule_named(schedule, constraint->name);
    if (!other || other->parent != item->parent) {
        if (!constraint->warned) {
            cvy_report(&store->context.failures.reporter, CVY_WARNING,
                       "\"%s\" is to run %s \"%s\", which %s; ignored", item->name,
                       constraint->before ? "before" : "after", constraint->name,
                       other ? "is in another group" : "does not exist");
        }
        constraint->warned = true;
        return CVY_OK;
    }
    constraint->warned = false;
    cvy_item *earlier = constraint->before ? item : other;
    cvy_item *later = constraint->before ? other : item;
    if (earlier->tier > later->tier) {
        return cvy_fail(
            &store->context, CVY_ERROR_CYCLE,
            "constraints form a cycle: \"%s\" -> \"%s\" -> \"%s\", the second step because of .first or "
            ".last",
            earlier->name, later->name, earlier->name);
    }
    if (!CVY_PUSH(&store->context.allocator, &earlier->successors, later) ||
        !CVY_PUSH(&store->context.allocator, &later->predecessors, earlier)) {
        return cvy_fail_memory(&store->context, "sorting the schedule");
    }
    return CVY_OK;
}

static bool item_precedes(const cvy_item *a, const cvy_item *b)
{
    return a->tier != b->tier ? a->tier < b->tier : a->serial < b->serial;
}

static void heap_push(cvy_item_list *heap, cvy_item *item)
{
    size_t at = heap->count++;
    for (; at && item_precedes(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2) {
        heap->items[at] = heap->items[(at - 1) / 2];
    }
    heap->items[at] = item;
}

static cvy_item *heap_pop(cvy_item_list *heap)
{
    cvy_item *least = heap->items[0];
    cvy_item *moved = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && item_precedes(heap->items[child + 1], heap->items[child]);
        if (!item_precedes(heap->items[child], moved)) {
            break;
        }
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = moved;
    return least;
}

static cvy_item *unsorted_predecessor(const cvy_item *item)
{
    size_t at = 0;
    while (!item->predecessors.items[at]->unsorted) {
        at++;
    }
    return item->predecessors.items[at];
}

/* Names a cycle among the children that could not be sorted. Each of them has an unsorted predecessor, so
 * going back as many times as there are children must end on a cycle. `path` has room for all children. */
static cvy_result report_cycle(cvy_store *store, const cvy_group_record *group, cvy_item **path,
                               const char *reason)
{
    cvy_item *start = NULL;
    for (size_t i = 0; !start; i++) {
        start = group->children.items[i]->unsorted ? group->children.items[i] : NULL;
    }
    for (size_t i = 0; i < group->children.count; i++) {
        start = unsorted_predecessor(start);
    }
    size_t count = 0;
    do {
        path[count] = unsorted_predecessor(count ? path[count - 1] : start);
    } while (path[count++] != start);
    char text[CVY_MESSAGE_SIZE] = "";
    for (size_t length = 0; count-- > 0 && length < sizeof text;) {
        length += (size_t)snprintf(text + length, sizeof text - length, "\"%s\" -> ", path[count]->name);
    }
    return cvy_fail(&store->context, CVY_ERROR_CYCLE, "constraints in group \"%s\" form a cycle: %s\"%s\"%s",
                    group->item.name, text, start->name, reason);
}

/* A topological sort (Kahn's algorithm), with the ready items in a heap. It leaves out local systems and
 * their constraints, unless it is `with_local`. Returns how many items it put in `order`, or SIZE_MAX on a
 * cycle. */
static size_t order_children(const cvy_group_record *group, bool with_local, cvy_item_list *heap,
                             cvy_item **order)
{
    size_t wanted = 0;
    for (size_t i = 0; i < group->children.count; i++) {
        cvy_item *item = group->children.items[i];
        item->unsorted = 0;
        if (!with_local && cvy_item_is_local(item)) {
            continue;
        }
        for (size_t k = 0; k < item->predecessors.count; k++) {
            item->unsorted += with_local || !cvy_item_is_local(item->predecessors.items[k]);
        }
        wanted++;
        if (!item->unsorted) {
            heap_push(heap, item);
        }
    }
    size_t sorted = 0;
    while (heap->count) {
        cvy_item *item = order[sorted++] = heap_pop(heap);
        for (size_t i = 0; i < item->successors.count; i++) {
            cvy_item *next = item->successors.items[i];
            if (next->unsorted && !--next->unsorted) {
                heap_push(heap, next);
            }
        }
    }
    return sorted == wanted ? sorted : SIZE_MAX;
}

/* A local system must not change the order of the others. So those are sorted without it, and are then held
 * in that order, by one more constraint each, while all are sorted again. */
static cvy_result fit_in_local_systems(cvy_store *store, const cvy_group_record *group, cvy_item_list *heap,
                                       cvy_item **order, size_t simulated)
{
    cvy_item **held = order + group->children.count;
    for (size_t i = 0; i < simulated; i++) {
        held[i] = order[i];
        if (!CVY_RESERVE(&store->context.allocator, &held[i]->successors, held[i]->successors.count + 1) ||
            !CVY_RESERVE(&store->context.allocator, &held[i]->predecessors,
                         held[i]->predecessors.count + 1)) {
            return cvy_fail_memory(&store->context, "sorting the schedule");
        }
    }
    for (size_t i = 1; i < simulated; i++) {
        held[i - 1]->successors.items[held[i - 1]->successors.count++] = held[i];
        held[i]->predecessors.items[held[i]->predecessors.count++] = held[i - 1];
    }
    const cvy_result result =
        order_children(group, true, heap, order) == SIZE_MAX
            ? report_cycle(store, group, order,
                           ", since a local system cannot change the order of the others")
            : CVY_OK;
    for (size_t i = 1; i < simulated; i++) {
        held[i - 1]->successors.count--;
        held[i]->predecessors.count--;
    }
    return result;
}

/* Goes on into nested groups. */
static cvy_result sort_group(cvy_schedule *schedule, cvy_group_record *group, cvy_item_list *heap)
{
    cvy_group_close_gaps(group);
    cvy_item **children = group->children.items;
    size_t count = group->children.count;
    for (size_t i = 0; i < count; i++) {
        children[i]->predecessors.count = children[i]->successors.count = 0;
    }
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < children[i]->constraints.count && !result; at++) {
            result = apply_constraint(schedule, children[i], &children[i]->constraints.items[at]);
        }
    }
    cvy_item **order = heap->items + count;
    const size_t simulated = result ? count : order_children(group, false, heap, order);
    if (simulated != count) {
        result = simulated == SIZE_MAX ? report_cycle(schedule->store, group, order, "")
                                       : fit_in_local_systems(schedule->store, group, heap, order, simulated);
    }
    if (result) {
        return result;
    }
    for (size_t i = 0; i < count; i++) {
        children[i] = order[i];
        children[i]->place = i;
    }
    for (size_t i = 0; i < count && !result; i++) {
        result = cvy_is_group(children[i]) ? sort_group(schedule, cvy_as_group(children[i]), heap) : CVY_OK;
    }
    return result;
}

cvy_result cvy_schedule_sort(cvy_schedule *schedule)
{
    if (schedule->sorted_revision == schedule->revision) {
        return CVY_OK;
    }
    /* One array holds the heap, and behind it the sorted order, twice. */
    cvy_item_list heap = {0};
    if (!CVY_RESERVE(&schedule->context->allocator, &heap, 3 * schedule->by_handle.count + 1)) {
        return cvy_fail_memory(schedule->context, "sorting the schedule");
    }
    CVY_ASSUME(heap.items);
    cvy_result result = sort_group(schedule, schedule->top, &heap);
    CVY_FREE(&schedule->context->allocator, &heap);
    result = result ? result : cvy_schedule_choose_emptiers(schedule);
    schedule->sorted_revision = result ? 0 : schedule->revision;
    return result;
}
