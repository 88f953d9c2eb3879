/* Compares the entities that may have changed with what was sent, and lists the differences. */
#include "parcels/baseline.h"

#include "base/hash.h"
#include "parcels/digest.h"

static bool is_in_baseline(void *self, cvy_entity entity)
{
    const cvy_sent *sent = cvy_baseline_sent(self, entity);
    return sent && sent->entity == entity;
}

static bool begin_baseline(cvy_baseline *self, const cvy_query_record *query)
{
    cvy_codec *codec = self->codec;
    const cvy_allocator *allocator = cvy_baseline_allocator(self);
    const size_t count = codec->types.count;
    cvy_baseline_forget(self);
    if (!cvy_codec_allocated(codec, CVY_EXTEND(allocator, &self->word_counts, count) &&
                                        CVY_EXTEND(allocator, &self->words, count) &&
                                        CVY_RESERVE(allocator, &self->doubted, count) &&
                                        CVY_RESERVE(allocator, &self->watches, count + query->terms.count))) {
        return false;
    }
    self->layouts = codec->layouts;
    for (size_t k = 0; k < count; k++) {
        self->word_counts.items[k] = 1 + cvy_digest_word_count(&codec->types.items[k]);
    }
    self->doubts_all = true;
    return true;
}

void cvy_baseline_forget(cvy_baseline *self)
{
    const cvy_allocator *allocator = cvy_baseline_allocator(self);
    cvy_baseline_unsubscribe(self);
    for (size_t k = 0; k < self->words.count; k++) {
        cvy_pages_free(allocator, &self->words.items[k], self->word_counts.items[k] * sizeof(uint64_t),
                       false);
    }
    cvy_pages_free(allocator, &self->sent, sizeof(cvy_sent), false);
    cvy_entity_list *lists[] = {&self->suspects, &self->arrivals, &self->changed,   &self->gone,
                                &self->away,     &self->left,     &self->destroyed, &self->seeds};
    for (size_t i = 0; i < CVY_LENGTH(lists); i++) {
        CVY_FREE(allocator, lists[i]);
    }
    CVY_FREE(allocator, &self->words);
    CVY_FREE(allocator, &self->word_counts);
    CVY_FREE(allocator, &self->watches);
    CVY_FREE(allocator, &self->masks);
    CVY_FREE(allocator, &self->doubted);
    *self = (cvy_baseline){.codec = self->codec};
}

static uint64_t *words_sent(const cvy_baseline *self, size_t type, cvy_entity entity)
{
    return cvy_pages_find(&self->words.items[type], (uint32_t)entity,
                          self->word_counts.items[type] * sizeof(uint64_t));
}

/* Takes a value out of the baseline, and returns true if it was there. */
static bool unsend_value(cvy_baseline *self, size_t type, cvy_entity entity)
{
    uint64_t *old = words_sent(self, type, entity);
    if (!old || !old[0]) {
        return false;
    }
    self->digest -= old[0];
    old[0] = 0;
    return true;
}

static void unsend_entity(cvy_baseline *self, cvy_sent *sent)
{
    for (size_t k = 0; k < self->words.count; k++) {
        unsend_value(self, k, sent->entity);
    }
    self->digest -= cvy_hash_word(sent->id, sent->parent);
    cvy_entity_list *list = sent->is_away ? &self->away : &self->gone;
    cvy_codec_allocated(self->codec, CVY_PUSH(cvy_baseline_allocator(self), list, sent->id));
    *sent = (cvy_sent){.is_target = sent->is_target};
}

static cvy_entity note_sent_target(void *argument, cvy_entity entity)
{
    cvy_baseline *self = argument;
    if (cvy_id_of(self->codec->store, entity)) {
        cvy_sent *sent =
            cvy_pages_keep(cvy_baseline_allocator(self), &self->sent, (uint32_t)entity, sizeof *sent);
        if (cvy_codec_allocated(self->codec, sent != NULL)) {
            sent->is_target = true;
        }
    }
    return entity;
}

/* Returns the mask of the fields that differ from those sent, and remembers the new ones. */
static uint64_t compare_with_sent(cvy_baseline *self, size_t number, const cvy_sent *sent, void *value)
{
    const cvy_wire_type *type = &self->codec->types.items[number];
    const size_t count = self->word_counts.items[number];
    uint64_t *old = cvy_pages_keep(cvy_baseline_allocator(self), &self->words.items[number],
                                   (uint32_t)sent->entity, count * sizeof *old);
    if (!old) {
        cvy_codec_allocated(self->codec, false);
        return 0;
    }
    uint64_t words[1 + CVY_MOST_WIRE_FIELDS];
    cvy_digest_words(self->codec, type, value, words);
    uint64_t mask = old[0] ? 0 : type->all;
    for (size_t i = 1; i < count; i++) {
        mask |= (uint64_t)(old[i] != words[i]) << (i - 1);
        old[i] = words[i];
    }
    if (mask) {
        self->digest -= old[0];
        self->digest += old[0] = cvy_digest_summand(type, sent->id, old);
    }
    /* After a restore, or a death and a return, the same id may have another handle. */
    if ((mask || self->doubts_all || self->doubts_targets) && type->component->has_entities &&
        !type->is_switch && count > 1) {
        cvy_values_map_entities(&type->component->type, value, 1, note_sent_target, self);
    }
    return mask;
}

/* Puts an entity among the changed ones, with masks of zero, unless the parcel has it. False after a failure.
 */
static bool list_as_changed(cvy_baseline *self, cvy_sent *sent)
{
    const cvy_allocator *allocator = cvy_baseline_allocator(self);
    const size_t masks = self->masks.count + self->words.count;
    const bool is_listed = sent->listed == self->round;
    sent->listed = self->round;
    return cvy_codec_allocated(self->codec, is_listed || (CVY_PUSH(allocator, &self->changed, sent->entity) &&
                                                          CVY_EXTEND(allocator, &self->masks, masks)));
}

static void compare_parent(cvy_baseline *self, cvy_sent *sent, bool arrives)
{
    const uint64_t parent = cvy_digest_parent(self->codec, sent->entity);
    if ((parent && (arrives || self->doubts_all || sent->is_reparented)) || parent != sent->parent) {
        cvy_codec_allocated(self->codec, CVY_PUSH(cvy_baseline_allocator(self), &self->seeds, sent->entity));
    }
    self->digest += cvy_hash_word(sent->id, parent) - (arrives ? 0 : cvy_hash_word(sent->id, sent->parent));
    sent->parent = parent;
    sent->is_reparented = false;
}

/* Compares an entity that matches with what was sent: all of it, or only the types in `doubted`. */
static void examine_match(cvy_baseline *self, cvy_entity entity, bool wholly)
{
    cvy_codec *codec = self->codec;
    const uint64_t id = cvy_id_of(codec->store, entity);
    if (!cvy_id_is_sound(id) && !codec->result) {
        codec->result =
            cvy_fail(&codec->store->context, CVY_ERROR_ARGUMENT, CVY_NO_ID_FORMAT, CVY_ENTITY_PARTS(entity));
    }
    cvy_sent *sent =
        cvy_pages_keep(cvy_baseline_allocator(self), &self->sent, (uint32_t)entity, sizeof *sent);
    if (!cvy_codec_allocated(codec, sent != NULL) || sent->examined == self->round) {
        return;
    }
    if (sent->entity && (sent->entity != entity || sent->id != id)) {
        unsend_entity(self, sent);
    }
    const bool arrives = !sent->entity;
    sent->examined = self->round;
    sent->is_away = false;
    if (arrives) {
        *sent = (cvy_sent){entity, id, 0, self->round, self->round, false, sent->is_target, false};
        cvy_codec_allocated(codec, CVY_PUSH(cvy_baseline_allocator(self), &self->arrivals, entity));
        wholly = true;
    }
    if (wholly) {
        compare_parent(self, sent, arrives);
    }
    for (size_t i = 0; i < (wholly ? codec->types.count : self->doubted.count); i++) {
        const size_t number = wholly ? i : self->doubted.items[i];
        const cvy_held held = cvy_wire_held(codec->store, &codec->types.items[number], entity);
        const uint64_t mask = held.is_held ? compare_with_sent(self, number, sent, held.value) : 0;
        const bool differs = held.is_held ? mask != 0 : unsend_value(self, number, entity);
        if (differs && !arrives && list_as_changed(self, sent)) {
            self->masks.items[self->masks.count - codec->types.count + number] = mask;
        }
    }
}

static bool table_travels(const cvy_baseline *self, const cvy_table *table)
{
    return !(table->traits & CVY_TABLE_DESTROYED) && !cvy_table_has(table, self->codec->stand_in);
}

static void examine_suspect(cvy_baseline *self, const cvy_query_record *query, cvy_entity entity)
{
    const cvy_store *store = self->codec->store;
    const cvy_record *record = cvy_index_find(&store->index, entity);
    const cvy_table *table = record ? cvy_table_of_record(store, record) : NULL;
    bool matches = table && cvy_query_matches_table(query, table) && table_travels(self, table);
    if (matches && cvy_query_is_filtered(query)) {
        const size_t row = record->row % CVY_CHUNK_ROWS;
        cvy_mask among = {0};
        cvy_mask passed;
        cvy_mask_flip(&among, row);
        const size_t count = cvy_chunk_select(query, table, record->row - row, &among, &passed);
        matches = count == CVY_MIN(table->count - (record->row - row), CVY_CHUNK_ROWS) ||
                  (count && cvy_mask_has(&passed, row));
    }
    if (matches) {
        examine_match(self, entity, true);
    } else if (is_in_baseline(self, entity)) {
        unsend_entity(self, cvy_baseline_sent(self, entity));
    }
}

static void examine_table(cvy_baseline *self, const cvy_query_record *query, const cvy_table *table)
{
    for (size_t row = 0; row < table->count && !self->codec->result; row += CVY_CHUNK_ROWS) {
        if (!cvy_baseline_doubt_chunk(self, query, table, row)) {
            continue;
        }
        cvy_mask passed;
        const size_t rows = CVY_MIN(table->count - row, CVY_CHUNK_ROWS);
        const size_t count = cvy_query_is_filtered(query)
                                 ? cvy_chunk_select(query, table, row, &cvy_full_mask, &passed)
                                 : rows;
        for (size_t i = 0; i < rows; i++) {
            const cvy_entity entity = cvy_table_entities(table)[row + i];
            if (count == rows || (count && cvy_mask_has(&passed, i))) {
                examine_match(self, entity, self->doubts_all);
            } else if (is_in_baseline(self, entity)) {
                unsend_entity(self, cvy_baseline_sent(self, entity));
            }
        }
    }
}

/* An entity that is no longer in the baseline has left, was destroyed, or has come back with another handle.
 */
static void sort_out_departures(cvy_baseline *self, const cvy_entity_list *ids)
{
    cvy_codec *codec = self->codec;
    if (!ids->count || codec->result || !cvy_codec_outcome(codec, cvy_ids_expect(codec->store, 0))) {
        return;
    }
    for (size_t i = 0; i < ids->count; i++) {
        const uint64_t id = ids->items[i];
        const cvy_entity entity = cvy_ids_find(codec->store, id);
        cvy_entity_list *list = entity || ids == &self->away ? &self->left : &self->destroyed;
        if (!entity || !is_in_baseline(self, entity)) {
            cvy_codec_allocated(codec, CVY_PUSH(cvy_baseline_allocator(self), list, id));
        }
    }
}

static void examine_world(cvy_baseline *self, const cvy_query_record *query)
{
    cvy_baseline_suspect_sparse_writes(self);
    for (size_t i = 0; !self->doubts_all && i < self->suspects.count && !self->codec->result; i++) {
        examine_suspect(self, query, self->suspects.items[i]);
    }
    for (size_t i = 0; i < query->tables.count; i++) {
        if (table_travels(self, query->tables.items[i])) {
            examine_table(self, query, query->tables.items[i]);
        }
    }
    for (size_t index = 0; self->doubts_all && index < self->sent.count * CVY_PAGE_ITEMS; index++) {
        cvy_sent *sent = cvy_baseline_sent(self, index);
        if (sent && sent->entity && sent->examined != self->round) {
            unsend_entity(self, sent);
        }
    }
}

static cvy_entities entities_of_list(const cvy_entity_list *list)
{
    return (cvy_entities){list->items, list->count};
}

bool cvy_baseline_update(cvy_baseline *self, cvy_query_record *query, cvy_parcel_contents *contents)
{
    cvy_codec *codec = self->codec;
    if ((!self->name || self->layouts != codec->layouts) && !begin_baseline(self, query)) {
        return false;
    }
    if (self->doubts_all) { /* a hot reload may have changed which types are sparse */
        cvy_baseline_subscribe(self, query);
    }
    self->round++;
    self->arrivals.count = self->changed.count = self->masks.count = self->seeds.count = 0;
    self->gone.count = self->away.count = self->left.count = self->destroyed.count = 0;
    examine_world(self, query);
    sort_out_departures(self, &self->gone);
    sort_out_departures(self, &self->away);
    if (codec->result ||
        !cvy_codec_order_family(codec, entities_of_list(&self->seeds), is_in_baseline, self)) {
        return false;
    }
    for (size_t i = 0; i < codec->family.count; i++) {
        list_as_changed(self, cvy_baseline_sent(self, codec->family.items[i]));
    }
    self->suspects.count = 0;
    self->doubts_all = self->doubts_targets = false;
    self->since = cvy_version_take(&codec->store->context);
    const uint64_t from = self->name;
    if (!from || self->arrivals.count || self->changed.count || self->gone.count || self->away.count) {
        self->name = cvy_hash_word(from, self->digest) | 1;
    }
    *contents = (cvy_parcel_contents){
        .header = {.kind = CVY_PARCEL_CHANGES, .from = from, .to = self->name, .digest = self->digest},
        .arrivals = entities_of_list(&self->arrivals),
        .changed = entities_of_list(&self->changed),
        .masks = self->masks.items,
        .left = entities_of_list(&self->left),
        .destroyed = entities_of_list(&self->destroyed),
    };
    return !codec->result;
}
