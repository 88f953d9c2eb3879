/* Finds what may have changed since a baseline, by following the journal and reading the stamps. */
#include "parcels/baseline.h"

/* An endpoint that makes no parcel must not grow for ever. */
static void suspect_entity(cvy_baseline *self, cvy_entity entity)
{
    enum {
        LEAST_SUSPECTS = 4096
    };
    self->doubts_all = self->doubts_all ||
                       self->suspects.count > self->codec->store->index.alive + LEAST_SUSPECTS ||
                       !CVY_PUSH(cvy_baseline_allocator(self), &self->suspects, entity);
}

static void note_if_away(const cvy_baseline *self, cvy_entity entity, const cvy_table *to)
{
    cvy_sent *sent = to->traits & CVY_TABLE_IDS ? cvy_baseline_sent(self, entity) : NULL;
    if (sent && sent->entity == entity) {
        sent->is_away = cvy_table_has(to, self->codec->stand_in);
    }
}

static void baseline_follows_moves(cvy_subscriber *subscriber, const cvy_journal_entry *entries, size_t count)
{
    cvy_baseline *self = CVY_CONTAINER(subscriber, cvy_baseline, subscriber);
    cvy_table *const *tables = self->codec->store->tables.items;
    for (const cvy_journal_entry *entry = entries; entry < entries + count; entry++) {
        const uint32_t from = tables[entry->from]->traits;
        const uint32_t to = tables[entry->to]->traits;
        if ((from | to) & CVY_TABLE_DISABLED) {
            note_if_away(self, entry->entity, tables[entry->to]);
        }
        /* Even a row that only fills a hole counts, since it leaves behind the stamp of a system's write. */
        if ((from | to) & CVY_TABLE_IDS) {
            suspect_entity(self, entry->entity);
        }
        cvy_sent *sent = from & ~to & CVY_TABLE_IDS ? cvy_baseline_sent(self, entry->entity) : NULL;
        if (sent && sent->is_target) {
            sent->is_target = false;
            self->doubts_targets = true;
        }
        self->doubts_all |= (from & ~to & CVY_TABLE_IDS) && !(to & CVY_TABLE_GONE); /* it may be a parent */
    }
}

static void baseline_follows_parents(cvy_subscriber *subscriber, cvy_entity child)
{
    cvy_baseline *self = CVY_CONTAINER(subscriber, cvy_baseline, subscriber);
    cvy_sent *sent = cvy_baseline_sent(self, child);
    if (self->codec->has_links && sent && sent->entity == child) {
        sent->is_reparented = true;
        suspect_entity(self, child);
    }
}

static void baseline_doubts_all(cvy_subscriber *subscriber)
{
    CVY_CONTAINER(subscriber, cvy_baseline, subscriber)->doubts_all = true;
}

static void baseline_hears(cvy_subscriber *subscriber, cvy_news news, cvy_entity entity,
                           const cvy_table *table, const void *lost)
{
    (void)news;
    (void)table;
    (void)lost;
    suspect_entity(CVY_CONTAINER(subscriber, cvy_sparse_watch, subscriber)->baseline, entity);
}

static void watch_if_sparse(cvy_baseline *self, cvy_component *component)
{
    if (cvy_type_is_sparse(&component->type)) {
        cvy_sparse_watch *watch = &self->watches.items[self->watches.count++];
        *watch = (cvy_sparse_watch){{.component = component, .hear = baseline_hears}, self};
        cvy_journal_subscribe(self->codec->store, &watch->subscriber);
    }
}

void cvy_baseline_subscribe(cvy_baseline *self, const cvy_query_record *query)
{
    const cvy_codec *codec = self->codec;
    cvy_baseline_unsubscribe(self);
    self->watches.count = 0;
    self->subscriber = (cvy_subscriber){.traits = CVY_TABLE_IDS,
                                        .moved = baseline_follows_moves,
                                        .reparented = baseline_follows_parents,
                                        .replaced = baseline_doubts_all};
    cvy_journal_subscribe(codec->store, &self->subscriber);
    for (size_t k = 0; k < codec->types.count; k++) {
        watch_if_sparse(self, codec->types.items[k].component);
    }
    for (size_t i = 0; i < query->terms.count; i++) {
        watch_if_sparse(self, query->terms.items[i].component);
    }
}

void cvy_baseline_unsubscribe(cvy_baseline *self)
{
    if (self->subscriber.traits) {
        cvy_journal_unsubscribe(self->codec->store, &self->subscriber);
    }
    for (size_t i = 0; i < self->watches.count; i++) {
        cvy_journal_unsubscribe(self->codec->store, &self->watches.items[i].subscriber);
    }
}

static bool refers_to_dead_target(const cvy_baseline *self, const cvy_component *component)
{
    return self->doubts_targets && component->has_entities;
}

bool cvy_baseline_doubt_chunk(cvy_baseline *self, const cvy_query_record *query, const cvy_table *table,
                              size_t row)
{
    const cvy_codec *codec = self->codec;
    self->doubted.count = 0;
    for (size_t k = 0; k < codec->types.count; k++) {
        const cvy_column *column = cvy_table_column(table, codec->types.items[k].key);
        if (cvy_column_changed(table, column, row, self->since) ||
            (column && refers_to_dead_target(self, column->component))) {
            self->doubted.items[self->doubted.count++] = k;
        }
    }
    /* The journal is silent on a table without ids, and a match there is an error. */
    bool needs_look = self->doubts_all || self->doubted.count || !(table->traits & CVY_TABLE_IDS);
    for (size_t i = 0; !needs_look && cvy_query_is_filtered(query) && i < query->terms.count; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        const uint64_t key = term->component->type.key;
        needs_look =
            (term->field && cvy_column_changed(table, cvy_table_column(table, key), row, self->since)) ||
            cvy_column_changed(table, cvy_table_column(table, cvy_switch_key(key)), row, self->since);
    }
    return needs_look;
}

static bool suspect_precedes(const void *a, const void *b)
{
    return *(const cvy_entity *)a < *(const cvy_entity *)b;
}

/* Systems' writes to sparse values leave only versions. A set's order follows its history, so this sorts. */
void cvy_baseline_suspect_sparse_writes(cvy_baseline *self)
{
    const size_t first = self->suspects.count;
    for (size_t i = 0; i < self->watches.count; i++) {
        const cvy_component *component = self->watches.items[i].subscriber.component;
        const cvy_sparse_set *set = component->set;
        const bool all = refers_to_dead_target(self, component);
        const bool any =
            set && (all || atomic_load_explicit(&set->version, memory_order_relaxed) > self->since);
        for (size_t place = 0; any && place < set->count; place++) {
            if (all || set->versions[place] > self->since) {
                suspect_entity(self, set->entities[place]);
            }
        }
    }
    if (self->suspects.count > first) {
        cvy_sort(self->suspects.items + first, self->suspects.count - first, sizeof(cvy_entity),
                 suspect_precedes);
    }
}
