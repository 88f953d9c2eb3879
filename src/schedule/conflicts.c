/* Tracks readers and writers. */
#include "schedule/conflicts.h"

enum {
    USE_REQUIRED = 1,
    USE_EXCLUDED = 2,
    /* After this many writers of one thing, none of which covered the rest, the next waits for them all. That
     * may order systems that could overlap, and keeps the graph linear. */
    MOST_OPEN_WRITES = 128,
};

static bool query_says(const cvy_query_record *query, const cvy_component *component, bool excluded)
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
        if (query_says(b, a->terms.items[i].component, false)) {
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
            !(other && query_says(other, term->component, excluded))) {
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
    for (size_t i = 0; i <= system->permit.queries.count; i++) {
        const cvy_query_record *query = i ? system->permit.queries.items[i - 1] : system->declared.query;
        for (size_t at = 0; query && at < query->terms.count; at++) {
            const cvy_term_record *term = &query->terms.items[at];
            conflicts->uses.items[term->component->id] |= at >= query->first_excluded  ? USE_EXCLUDED
                                                          : cvy_term_is_required(term) ? USE_REQUIRED
                                                                                       : 0;
        }
    }
    return true;
}

typedef struct newcomer {
    cvy_conflicts *conflicts;
    cvy_toucher toucher;
    cvy_edge_fn edge;
    void *context;
} newcomer;

/* Reports the edges from one list, and retires what a writer covers. */
static bool follow_touchers(const newcomer *self, uint32_t *link)
{
    const cvy_touch *touch = self->toucher.touch;
    while (*link) {
        cvy_toucher *earlier = &self->conflicts->touchers.items[*link - 1];
        bool forced = self->toucher.meets_all || earlier->meets_all;
        bool meets =
            earlier->node != self->toucher.node && (forced || cvy_touches_conflict(earlier->touch, touch));
        bool own_rows = !forced && earlier->touch->own_rows && touch->own_rows &&
                        !(touch->filters && earlier->touch->writes);
        if (meets && !self->edge(self->context, earlier->node, touch, own_rows)) {
            return false;
        }
        if (meets && touch->writes &&
            (self->toucher.meets_all || query_covers(self->conflicts, touch->query,
                                                     earlier->meets_all ? NULL : earlier->touch->query))) {
            *link = earlier->next;
        } else {
            link = &earlier->next;
        }
    }
    return true;
}

bool cvy_conflicts_add(cvy_conflicts *conflicts, const cvy_store *store, const cvy_system_record *system,
                       uint32_t node, cvy_edge_fn edge, void *context)
{
    size_t things = 1 + store->types.count * CVY_SPACE_COUNT;
    if (!CVY_RESERVE(&store->context.allocator, &conflicts->things, things) ||
        !CVY_RESERVE(&store->context.allocator, &conflicts->touchers,
                     conflicts->touchers.count + system->declared.touches.count)) {
        return false;
    }
    while (conflicts->things.count < things) {
        conflicts->things.items[conflicts->things.count++] = (cvy_touchers){0};
    }
    for (size_t i = 0; i < system->declared.touches.count; i++) {
        const cvy_touch *touch = &system->declared.touches.items[i];
        cvy_touchers *thing =
            &conflicts->things
                 .items[touch->component ? 1 + touch->component->id * CVY_SPACE_COUNT + touch->space : 0];
        if (thing->round != conflicts->round) {
            *thing = (cvy_touchers){.round = conflicts->round};
        }
        bool crowded = touch->writes && thing->writes == MOST_OPEN_WRITES;
        newcomer self = {conflicts, {.touch = touch, .node = node, .meets_all = crowded}, edge, context};
        if (!follow_touchers(&self, &thing->writers) ||
            (touch->writes && !follow_touchers(&self, &thing->readers))) {
            return false;
        }
        if (touch->writes) {
            thing->writes = !crowded && (thing->writers || thing->readers) ? thing->writes + 1 : 0;
        }
        uint32_t *list = touch->writes ? &thing->writers : &thing->readers;
        self.toucher.next = *list;
        conflicts->touchers.items[conflicts->touchers.count++] = self.toucher;
        *list = (uint32_t)conflicts->touchers.count;
    }
    return true;
}

void cvy_conflicts_clear(cvy_conflicts *conflicts)
{
    conflicts->round++;
    conflicts->touchers.count = 0;
}

void cvy_conflicts_free(cvy_conflicts *conflicts, const cvy_allocator *allocator)
{
    CVY_FREE(allocator, &conflicts->things);
    CVY_FREE(allocator, &conflicts->touchers);
    CVY_FREE(allocator, &conflicts->uses);
}
