/* Tracks the reads and writes of each type, as conflicts.h describes. */
#include "schedule/conflicts.h"

enum {
    USE_REQUIRED = 1,
    USE_EXCLUDED = 2,
    /* After this many writes of one type, none of which covered the rest, the next write waits for them all.
     * That may order systems that could overlap, but it keeps the size of the graph linear. */
    MOST_OPEN_WRITES = 128,
};

static bool query_has_term(const cvy_query_record *query, const cvy_component *component, bool excluded)
{
    size_t end = excluded ? query->terms.count : query->first_excluded;
    for (size_t i = excluded ? query->first_excluded : 0; i < end; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        if (term->component == component && (excluded || cvy_term_is_required(term))) {
            return true;
        }
    }
    return false;
}

static bool excludes_requirement(const cvy_query_record *a, const cvy_query_record *b)
{
    for (size_t i = a->first_excluded; i < a->terms.count; i++) {
        if (query_has_term(b, a->terms.items[i].component, false)) {
            return true;
        }
    }
    return false;
}

bool cvy_touches_conflict(const cvy_touch *a, const cvy_touch *b)
{
    if (a->component != b->component || a->space != b->space || !(a->writes || b->writes)) {
        return false;
    }
    return !a->query || !b->query ||
           !(excludes_requirement(a->query, b->query) || excludes_requirement(b->query, a->query));
}

/* True if every query that can meet `other` can meet `query`. Null is any entity. */
static bool query_covers(const cvy_conflicts *conflicts, const cvy_query_record *query,
                         const cvy_query_record *other)
{
    for (size_t i = 0; query && i < query->terms.count; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        bool excluded = i >= query->first_excluded;
        uint32_t id = term->component->id;
        bool divides =
            id >= conflicts->uses.count || conflicts->uses.items[id] == (USE_REQUIRED | USE_EXCLUDED);
        if (divides && (excluded || cvy_term_is_required(term)) &&
            !(other && query_has_term(other, term->component, excluded))) {
            return false;
        }
    }
    return true;
}

bool cvy_conflicts_survey(cvy_conflicts *conflicts, const cvy_store *store, const cvy_system_record *system)
{
    if (!CVY_RESERVE(&store->context.allocator, &conflicts->uses, store->types.count)) {
        return false;
    }
    while (conflicts->uses.count < store->types.count) {
        conflicts->uses.items[conflicts->uses.count++] = 0;
    }
    for (size_t i = 0; i <= cvy_named_query_count(system); i++) {
        const cvy_query_record *query = i ? cvy_named_query(system, i - 1) : system->declared.query;
        for (size_t at = 0; query && at < query->terms.count; at++) {
            const cvy_term_record *term = &query->terms.items[at];
            conflicts->uses.items[term->component->id] |= at >= query->first_excluded  ? USE_EXCLUDED
                                                          : cvy_term_is_required(term) ? USE_REQUIRED
                                                                                       : 0;
        }
    }
    return true;
}

typedef struct new_touch {
    cvy_conflicts *conflicts;
    cvy_tracked_touch tracked;
    cvy_edge_fn edge;
    void *context;
} new_touch;

/* Reports the edges from one list of earlier touches, and unlinks those that a new write covers. */
static bool report_edges(const new_touch *self, uint32_t *link)
{
    const cvy_touch *touch = self->tracked.touch;
    while (*link) {
        cvy_tracked_touch *earlier = &self->conflicts->touches.items[*link - 1];
        bool forced = self->tracked.meets_all || earlier->meets_all;
        bool meets =
            earlier->node != self->tracked.node && (forced || cvy_touches_conflict(earlier->touch, touch));
        bool own_rows = !forced && earlier->touch->own_rows && touch->own_rows &&
                        !(touch->filters && earlier->touch->writes);
        if (meets && !self->edge(self->context, earlier->node, touch, own_rows)) {
            return false;
        }
        if (meets && touch->writes &&
            (self->tracked.meets_all || query_covers(self->conflicts, touch->query,
                                                     earlier->meets_all ? NULL : earlier->touch->query))) {
            *link = earlier->next;
        } else {
            link = &earlier->next;
        }
    }
    return true;
}

bool cvy_conflicts_add_touch(cvy_conflicts *conflicts, const cvy_store *store, const cvy_touch *touch,
                             uint32_t node, cvy_edge_fn edge, void *context)
{
    const size_t list_index =
        touch->component ? 1 + touch->component->id * CVY_SPACE_COUNT + touch->space : 0;
    if (!CVY_EXTEND(&store->context.allocator, &conflicts->lists, list_index + 1) ||
        !CVY_RESERVE(&store->context.allocator, &conflicts->touches, conflicts->touches.count + 1)) {
        return false;
    }
    cvy_touch_lists *lists = &conflicts->lists.items[list_index];
    if (lists->round != conflicts->round) {
        *lists = (cvy_touch_lists){.round = conflicts->round};
    }
    bool crowded = touch->writes && lists->writes == MOST_OPEN_WRITES;
    new_touch self = {conflicts, {.touch = touch, .node = node, .meets_all = crowded}, edge, context};
    if (!report_edges(&self, &lists->writers) || (touch->writes && !report_edges(&self, &lists->readers))) {
        return false;
    }
    if (touch->writes) {
        lists->writes = !crowded && (lists->writers || lists->readers) ? lists->writes + 1 : 0;
    }
    uint32_t *list = touch->writes ? &lists->writers : &lists->readers;
    self.tracked.next = *list;
    conflicts->touches.items[conflicts->touches.count++] = self.tracked;
    *list = (uint32_t)conflicts->touches.count;
    return true;
}

bool cvy_conflicts_add(cvy_conflicts *conflicts, const cvy_store *store, const cvy_system_record *system,
                       bool with_sends, uint32_t node, cvy_edge_fn edge, void *context)
{
    bool ok = true;
    /* A write unlinks the earlier touches that it covers, so what reads a type up front meets those first. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < system->declared.touches.count && ok; i++) {
            const cvy_touch *touch = &system->declared.touches.items[i];
            const bool goes_first =
                !touch->writes && (touch->filters || !touch->query) && touch->space == CVY_SPACE_COMPONENT;
            ok = goes_first == pass || (cvy_touch_sends(touch) && !with_sends) ||
                 cvy_conflicts_add_touch(conflicts, store, touch, node, edge, context);
        }
    }
    return ok;
}

void cvy_conflicts_clear(cvy_conflicts *conflicts)
{
    conflicts->round++;
    conflicts->touches.count = 0;
}

void cvy_conflicts_free(cvy_conflicts *conflicts, const cvy_allocator *allocator)
{
    CVY_FREE(allocator, &conflicts->lists);
    CVY_FREE(allocator, &conflicts->touches);
    CVY_FREE(allocator, &conflicts->uses);
}
