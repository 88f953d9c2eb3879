/* Finds the conflicting pairs of systems that no constraint orders. The graph's edges are a reduced set, so
 * this compares what the systems touch. */
#include "inspect/outline.h"

static const cvy_type *type_in_conflict(const cvy_system_record *first, const cvy_system_record *second)
{
    for (size_t i = 0; i < first->declared.touches.count; i++) {
        const cvy_touch *touch = &first->declared.touches.items[i];
        for (size_t k = 0; touch->component && k < second->declared.touches.count; k++) {
            if (cvy_touches_conflict(touch, &second->declared.touches.items[k])) {
                return &touch->component->type;
            }
        }
    }
    return NULL;
}

static void note_successors(const cvy_outline *outline, const cvy_item *item, size_t search)
{
    for (size_t i = 0; i < item->successors.count; i++) {
        cvy_outline_item *successor = cvy_map_find(&outline->by_handle, item->successors.items[i]->handle);
        successor->follows = search;
    }
}

/* Visits the conflicts of one system with later ones. Constraints hold between siblings, so two systems are
 * ordered by the children of their nearest common group. Siblings are sorted, so one pass forward finds all
 * that follow the system, directly or through others. */
static bool visit_later_conflicts(const cvy_outline *outline, size_t index,
                                  bool (*visit)(const cvy_conflict_info *, void *), void *context)
{
    const cvy_outline_item *items = outline->items.items;
    const cvy_item *first = items[index].record;
    size_t at = index + 1, search = index + 1;
    for (const cvy_item *own = first; own->parent->parent; own = own->parent) {
        const cvy_outline_item *parent = cvy_map_find(&outline->by_handle, own->parent->handle);
        note_successors(outline, own, search);
        while (at < parent->end) {
            const cvy_item *second = items[at].record;
            if (second->parent == own->parent && (items[at].follows == search || second->tier != own->tier)) {
                note_successors(outline, second, search);
                at = items[at].end;
                continue;
            }
            cvy_conflict_info conflict = {
                first->handle, second->handle, first->name, second->name,
                cvy_is_group(second) ? NULL : type_in_conflict(cvy_as_system(first), cvy_as_system(second))};
            if (conflict.type && !visit(&conflict, context)) {
                return false;
            }
            at++;
        }
    }
    return true;
}

void cvy_outline_conflicts(cvy_outline *outline, bool (*visit)(const cvy_conflict_info *, void *),
                           void *context)
{
    for (size_t i = 0; i < outline->items.count; i++) {
        const cvy_item *item = outline->items.items[i].record;
        if (!cvy_is_group(item) && cvy_as_system(item)->declared.touches.count &&
            !visit_later_conflicts(outline, i, visit, context)) {
            return;
        }
    }
}
