/* Extends a change filter down the hierarchy, for a system that reads its rows' parents.
 *
 * A row has *news* for its children if it passes the filter itself, or if its chunk got new rows or was
 * written in a type that the system reads from parents. A row whose parent has news passes. That depends only
 * on stamps and links, which snapshots and saves keep.
 *
 * Each row asks its parent, in order of depth. A chunk knows roughly where the parents of its rows lie, so
 * only the rows whose parents lie near some news are looked at. */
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
    const cvy_ancestry_chunk *chunks = ancestry->matched_chunks.items[place.table];
    return chunks ? &chunks[place.row / CVY_CHUNK_ROWS] : NULL;
}

static CVY_NOINLINE bool unmatched_has_news(const news_search *self, cvy_place place)
{
    return parents_changed(self, self->store->tables.items[place.table], place.row);
}

static void list_parent_chunks(cvy_ancestry_chunk *known, const cvy_level_chunk *chunk)
{
    enum {
        BUCKETS = 4 * CVY_MOST_PARENT_CHUNKS
    };
    cvy_parent_chunk *by_place[BUCKETS] = {0}; /* open addressing */
    const cvy_place *parents = chunk->known->parents.items + chunk->row;
    known->parent_chunk_count = 0;
    known->has_parent_chunks = true;
    for (size_t row = 0; row < chunk->rows; row++) {
        const cvy_place first = {parents[row].table, parents[row].row / CVY_CHUNK_ROWS * CVY_CHUNK_ROWS};
        if (!first.table) {
            continue;
        }
        size_t at = (first.table * 11 + first.row / CVY_CHUNK_ROWS) % BUCKETS;
        while (by_place[at] &&
               (by_place[at]->first.table != first.table || by_place[at]->first.row != first.row)) {
            at = (at + 1) % BUCKETS;
        }
        if (!by_place[at]) {
            if (known->parent_chunk_count++ == CVY_MOST_PARENT_CHUNKS) {
                return;
            }
            by_place[at] = &known->parent_chunks[known->parent_chunk_count - 1];
            *by_place[at] = (cvy_parent_chunk){.first = first};
        }
        by_place[at]->parent_words |= (uint16_t)(1U << (parents[row].row - first.row) / 64);
        by_place[at]->child_words |= (uint16_t)(1U << row / 64);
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

/* Returns a bit for each word of the chunk's masks in which some row's parent may have news. */
static unsigned words_near_news(news_search *self, cvy_ancestry_chunk *known, const cvy_level_chunk *chunk)
{
    if (!known->has_parent_chunks) {
        self->ancestry->work += chunk->rows;
        list_parent_chunks(known, chunk);
    }
    if (known->parent_chunk_count > CVY_MOST_PARENT_CHUNKS) {
        return anything_has_news(self) ? (1U << cvy_divide_up(chunk->rows, 64)) - 1 : 0;
    }
    unsigned words = 0;
    for (size_t i = 0; i < known->parent_chunk_count; i++) {
        const cvy_parent_chunk *parents = &known->parent_chunks[i];
        const cvy_ancestry_chunk *above = matched_chunk(self->ancestry, parents->first);
        if (above ? above->news_words & parents->parent_words : unmatched_has_news(self, parents->first)) {
            words |= parents->child_words;
        }
    }
    return words;
}

/* Returns those of the rows in one word of a mask whose parents have news. */
static uint64_t ask_parents(const news_search *self, const cvy_place *parents, uint64_t rows)
{
    uint64_t found = 0;
    size_t asked = 0;
    for (; rows; rows &= rows - 1, asked++) {
        const unsigned bit = cvy_lowest_bit(rows);
        const cvy_ancestry_chunk *above = matched_chunk(self->ancestry, parents[bit]);
        const size_t row = parents[bit].row % CVY_CHUNK_ROWS;
        const bool has_news =
            above ? cvy_mask_has(&above->news, row) : unmatched_has_news(self, parents[bit]);
        found |= (uint64_t)has_news << bit;
    }
    self->ancestry->work += asked;
    return found;
}

static void add_rows(cvy_mask *to, bool is_valid, const cvy_mask *rows)
{
    for (size_t word = 0; word < CVY_MASK_WORDS; word++) {
        to->words[word] = (is_valid ? to->words[word] : 0) | rows->words[word];
    }
}

static void add_news(news_search *self, cvy_ancestry_chunk *known, const cvy_mask *rows)
{
    for (size_t word = 0; word < CVY_MASK_WORDS; word++) {
        known->news.words[word] |= rows->words[word];
        known->news_words |= (uint16_t)((unsigned)(rows->words[word] != 0) << word);
    }
    self->any_news = true;
}

static void pass_children(news_search *self, cvy_level_chunk *chunk, const cvy_layer *layer)
{
    cvy_ancestry_chunk *known = &chunk->known->chunks.items[chunk->row / CVY_CHUNK_ROWS];
    unsigned words = words_near_news(self, known, chunk);
    if (!words) {
        return;
    }
    const cvy_place *parents = chunk->known->parents.items + chunk->row;
    /* The deeper layers will want the other places in these words. */
    for (unsigned left = words & ~chunk->fetched_words; left; left &= left - 1) {
        const size_t first = cvy_lowest_bit(left) * (size_t)64;
        for (size_t row = first; row < CVY_MIN(first + 64, chunk->rows);
             row += CVY_CACHE_LINE / sizeof *parents) {
            CVY_PREFETCH(parents + row);
        }
    }
    chunk->fetched_words |= words;
    cvy_mask found = {{0}};
    uint64_t any = 0;
    for (; words; words &= words - 1) {
        const size_t word = cvy_lowest_bit(words);
        found.words[word] = ask_parents(self, parents + word * 64, layer->rows.words[word]);
        any |= found.words[word];
    }
    if (!any) {
        return;
    }
    cvy_mask on;
    if (cvy_chunk_select(self->view.query, chunk->table, chunk->row, &found, &on) < chunk->rows) {
        cvy_mask_intersect(&found, &found, &on);
    }
    add_rows(chunk->passing, chunk->passed, &found);
    chunk->passed += (uint32_t)cvy_mask_count(&found, 0, chunk->rows);
    add_news(self, known, &found);
}

void cvy_pass_descendants(const cvy_store *store, cvy_levels *levels, cvy_view view, cvy_ancestry *ancestry)
{
    news_search self = {.store = store, .ancestry = ancestry, .view = view};
    for (size_t i = 0; i < levels->chunks.count; i++) {
        const cvy_level_chunk *chunk = &levels->chunks.items[i];
        if (!chunk->known) {
            continue;
        }
        cvy_ancestry_chunk *known = &chunk->known->chunks.items[chunk->row / CVY_CHUNK_ROWS];
        const bool all = chunk->passed == chunk->rows || parents_changed(&self, chunk->table, chunk->row);
        ancestry->matched_chunks.items[chunk->table->id] = chunk->known->chunks.items;
        if (known->news_words) {
            known->news_words = 0;
            known->news = (cvy_mask){{0}};
        }
        if (all || chunk->passed) {
            add_news(&self, known, all ? &cvy_full_mask : chunk->passing);
        }
    }
    for (size_t i = 0; i < levels->layers.count; i++) {
        const cvy_level_layer *layer = &levels->layers.items[i];
        if (layer->depth > 1 && !levels->chunks.items[layer->chunk].is_due) {
            pass_children(&self, &levels->chunks.items[layer->chunk], layer->layer);
        }
    }
    for (size_t i = 0; i < levels->chunks.count; i++) {
        ancestry->matched_chunks.items[levels->chunks.items[i].table->id] = NULL;
    }
}
