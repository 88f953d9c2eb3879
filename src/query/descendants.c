/* Extends a change filter down the hierarchy, for a system that reads its rows' parents.
 *
 * A row has *news* for its children if it passes the filter itself, or if its chunk got new rows or was
 * written in a type that the system reads from parents. A row whose parent has news passes. That depends only
 * on stamps and links, which snapshots and saves keep.
 *
 * Each row asks its parent, in order of depth. A chunk knows which chunks hold the parents of its rows, and
 * while none of those has news, no row of it is looked at. */
#include "query/filter.h"
#include "query/levels.h"

typedef struct news_search {
    const cvy_store *store;
    cvy_ancestry *ancestry;
    cvy_view view;
    bool any_news;        /* some row that could be a parent has news */
    bool has_seen_others; /* `any_news` covers the tables that the query does not match */
} news_search;

static bool parents_changed(const news_search *self, const cvy_table *table, size_t row)
{
    bool changed = cvy_column_changed(table, table->columns, row, self->view.since);
    for (size_t i = 0; i < self->ancestry->parent_types.count && !changed; i++) {
        const cvy_column *column =
            cvy_table_column(table, self->ancestry->parent_types.items[i]->component->type.key);
        changed = cvy_column_changed(table, column, row, self->view.since);
    }
    return changed;
}

/* The chunk of a place, if the query matches its table. */
CVY_INLINE const cvy_ancestry_chunk *matched_chunk(const cvy_ancestry *ancestry, cvy_place place)
{
    const cvy_ancestry_table *known =
        place.table < ancestry->by_table.count ? ancestry->by_table.items[place.table] : NULL;
    return known && known->news_plan == ancestry->plans ? &known->chunks.items[place.row / CVY_CHUNK_ROWS]
                                                        : NULL;
}

static CVY_NOINLINE bool unmatched_has_news(const news_search *self, cvy_place place)
{
    return parents_changed(self, self->store->tables.items[place.table], place.row);
}

static void list_parent_chunks(cvy_ancestry_chunk *known, const cvy_level_chunk *chunk)
{
    cvy_place recent[2 * CVY_MOST_PARENT_CHUNKS] = {
        {0}}; /* spares the list most repeats; others do no harm */
    const cvy_place *parents = chunk->known->parents.items + chunk->row;
    known->parent_chunk_count = 0;
    known->has_parent_chunks = true;
    for (size_t row = 0; row < chunk->rows; row++) {
        const cvy_place place = {parents[row].table, parents[row].row / CVY_CHUNK_ROWS * CVY_CHUNK_ROWS};
        cvy_place *seen = &recent[(place.table * 11 + place.row / CVY_CHUNK_ROWS) % CVY_LENGTH(recent)];
        if (!place.table || (seen->table == place.table && seen->row == place.row)) {
            continue;
        }
        if (known->parent_chunk_count++ == CVY_MOST_PARENT_CHUNKS) {
            return;
        }
        *seen = known->parent_chunks[known->parent_chunk_count - 1] = place;
    }
}

/* For chunks whose parents lie all over the world. */
static bool anything_has_news(news_search *self)
{
    const cvy_table_ids ids = cvy_tables_with(&self->store->tables, self->store->types.links);
    for (size_t i = 0; !self->has_seen_others && !self->any_news && i < ids.count; i++) {
        const cvy_table *table = self->store->tables.items[ids.items[i]];
        for (size_t row = 0; row < table->count && !self->any_news; row += CVY_CHUNK_ROWS) {
            self->any_news = parents_changed(self, table, row);
        }
    }
    self->has_seen_others = true;
    return self->any_news;
}

static bool may_hear_news(news_search *self, cvy_ancestry_chunk *known, const cvy_level_chunk *chunk)
{
    if (!known->has_parent_chunks) {
        self->ancestry->work += chunk->rows;
        list_parent_chunks(known, chunk);
    }
    if (known->parent_chunk_count > CVY_MOST_PARENT_CHUNKS) {
        return anything_has_news(self);
    }
    for (size_t i = 0; i < known->parent_chunk_count; i++) {
        const cvy_ancestry_chunk *above = matched_chunk(self->ancestry, known->parent_chunks[i]);
        if (above ? above->has_news : unmatched_has_news(self, known->parent_chunks[i])) {
            return true;
        }
    }
    return false;
}

/* Finds the layer's rows whose parents have news. False if there are none. */
static bool ask_parents(const news_search *self, const cvy_level_chunk *chunk, const cvy_layer *layer,
                        cvy_mask *found)
{
    const cvy_place *parents = chunk->known->parents.items + chunk->row;
    uint16_t rows[CVY_MASK_LIST_ROOM];
    const size_t count = cvy_mask_list(&layer->rows, 0, chunk->rows, rows);
    size_t kept = 0;
    self->ancestry->work += count;
    for (size_t i = 0; i < count; i++) {
        const cvy_place parent = parents[rows[i]];
        const cvy_ancestry_chunk *above = matched_chunk(self->ancestry, parent);
        rows[kept] = rows[i];
        kept += above ? above->has_news & cvy_mask_has(&above->news, parent.row % CVY_CHUNK_ROWS)
                      : unmatched_has_news(self, parent);
    }
    *found = (cvy_mask){{0}};
    for (size_t i = 0; i < kept; i++) {
        cvy_mask_flip(found, rows[i]);
    }
    return kept;
}

static void add_rows(cvy_mask *to, bool is_valid, const cvy_mask *rows)
{
    for (size_t word = 0; word < CVY_MASK_WORDS; word++) {
        to->words[word] = (is_valid ? to->words[word] : 0) | rows->words[word];
    }
}

static void pass_children(news_search *self, cvy_level_chunk *chunk, const cvy_layer *layer)
{
    cvy_ancestry_chunk *known = &chunk->known->chunks.items[chunk->row / CVY_CHUNK_ROWS];
    cvy_mask found;
    if (!may_hear_news(self, known, chunk) || !ask_parents(self, chunk, layer, &found)) {
        return;
    }
    cvy_mask on;
    if (cvy_chunk_switched_on(self->view.query, chunk->table, chunk->row, &on) < chunk->rows) {
        cvy_mask_intersect(&found, &found, &on);
    }
    add_rows(chunk->passing, chunk->passed, &found);
    chunk->passed += (uint32_t)cvy_mask_count(&found, 0, chunk->rows);
    add_rows(&known->news, known->has_news, &found);
    known->has_news = self->any_news = true;
}

void cvy_pass_descendants(const cvy_store *store, cvy_levels *levels, cvy_view view, cvy_ancestry *ancestry)
{
    news_search self = {.store = store, .ancestry = ancestry, .view = view};
    ancestry->plans++;
    for (size_t i = 0; i < levels->chunks.count; i++) {
        const cvy_level_chunk *chunk = &levels->chunks.items[i];
        if (!chunk->known) {
            continue;
        }
        cvy_ancestry_chunk *known = &chunk->known->chunks.items[chunk->row / CVY_CHUNK_ROWS];
        const bool all = chunk->passed == chunk->rows || parents_changed(&self, chunk->table, chunk->row);
        chunk->known->news_plan = ancestry->plans;
        known->has_news = all || chunk->passed;
        if (known->has_news) {
            known->news = all ? cvy_full_mask : *chunk->passing;
            self.any_news = true;
        }
    }
    for (size_t i = 0; i < levels->layers.count; i++) {
        const cvy_level_layer *layer = &levels->layers.items[i];
        if (layer->depth > 1 && !levels->chunks.items[layer->chunk].is_due) {
            pass_children(&self, &levels->chunks.items[layer->chunk], layer->layer);
        }
    }
}
