/* Cuts a plan into levels, so that parents come before their children. The ancestry has each chunk's rows
 * grouped into layers, so the work here follows the number of layers, and not of rows. */
#include "query/plan.h"

/* The parents of rows that have no links. */
static const void *const no_parents[CVY_CHUNK_ROWS];

/* Any change of parent stamps the child's links. */
static bool chunk_is_due(const cvy_store *store, cvy_view view, const cvy_table *table, size_t row)
{
    return !view.query->filters_changes || cvy_chunk_changed(view, table, row) ||
           cvy_column_changed(table, cvy_table_column(table, store->types.links->type.key), row, view.since);
}

static bool add_layers(const cvy_store *store, cvy_levels *levels, const cvy_level_chunk *chunk)
{
    const uint32_t index = (uint32_t)(chunk - levels->chunks.items);
    if (!chunk->known) {
        return !chunk->passed ||
               CVY_PUSH(&store->context.allocator, &levels->layers, (cvy_level_layer){NULL, 1, index});
    }
    const cvy_ancestry_chunk *known = &chunk->known->chunks.items[chunk->row / CVY_CHUNK_ROWS];
    if (!CVY_RESERVE(&store->context.allocator, &levels->layers,
                     levels->layers.count + known->layers.count)) {
        return false;
    }
    for (size_t i = 0; i < known->layers.count; i++) {
        const cvy_layer *layer = &known->layers.items[i];
        levels->layers.items[levels->layers.count++] = (cvy_level_layer){layer, layer->depth, index};
    }
    return true;
}

/* Lists the chunks and their layers, and filters each chunk by what it holds itself. */
static bool list_chunks(const cvy_store *store, cvy_plan *plan, cvy_view view, const cvy_ancestry *ancestry)
{
    cvy_levels *levels = &plan->levels;
    const bool is_filtered = cvy_query_is_filtered(view.query);
    size_t count = 0;
    for (size_t i = 0; i < plan->extents.count; i++) {
        count += cvy_divide_up(plan->extents.items[i].count, CVY_CHUNK_ROWS);
    }
    levels->chunks.count = levels->layers.count = 0;
    if (!CVY_RESERVE(&store->context.allocator, &levels->chunks, count) ||
        !CVY_RESERVE(&store->context.allocator, &plan->masks, is_filtered ? count : 0)) {
        return false;
    }
    for (uint32_t i = 0; i < plan->extents.count; i++) {
        const cvy_table *table = plan->extents.items[i].table;
        for (size_t row = 0; row < table->count; row += CVY_CHUNK_ROWS) {
            cvy_level_chunk *chunk = &levels->chunks.items[levels->chunks.count++];
            *chunk = (cvy_level_chunk){
                .table = table,
                .known = cvy_ancestry_of(ancestry, table->id),
                .extent = i,
                .row = (uint32_t)row,
                .rows = (uint32_t)CVY_MIN(table->count - row, CVY_CHUNK_ROWS),
                .is_due = chunk_is_due(store, view, table, row),
                .passing = is_filtered ? &plan->masks.items[plan->masks.count++] : NULL,
            };
            if (chunk->is_due) {
                chunk->passed =
                    (uint32_t)cvy_chunk_select(view.query, table, row, &cvy_full_mask, chunk->passing);
            }
            if (!add_layers(store, levels, chunk)) {
                return false;
            }
        }
    }
    return true;
}

/* A stable radix sort, a byte of the depth at a time. One pass does for all but very deep trees. */
static bool sort_layers(const cvy_store *store, cvy_levels *levels)
{
    const size_t count = levels->layers.count;
    if (!CVY_RESERVE(&store->context.allocator, &levels->unsorted, count)) {
        return false;
    }
    uint32_t depth_bits = 0;
    for (size_t i = 0; i < count; i++) {
        depth_bits |= levels->layers.items[i].depth;
    }
    for (unsigned shift = 0; shift < 32 && depth_bits >> shift; shift += 8) {
        const cvy_level_layers from = levels->layers;
        levels->layers = levels->unsorted;
        levels->layers.count = count;
        levels->unsorted = from;
        uint32_t next[257] = {0};
        for (size_t i = 0; i < count; i++) {
            next[(from.items[i].depth >> shift & 255) + 1]++;
        }
        for (size_t digit = 0; digit < (depth_bits >> shift & 255); digit++) {
            next[digit + 1] += next[digit];
        }
        for (size_t i = 0; i < count; i++) {
            levels->layers.items[next[from.items[i].depth >> shift & 255]++] = from.items[i];
        }
    }
    return true;
}

typedef struct level_cutter {
    const cvy_allocator *allocator;
    cvy_plan *plan;
    bool lists_rows;
    size_t batches, listed; /* the batches of the pieces so far and, with row lists, their rows */
} level_cutter;

/* Adds a piece for each multiple of the grain behind which the layer has rows that pass. */
static bool cut_layer(level_cutter *self, const cvy_level_chunk *chunk, const cvy_layer *layer)
{
    cvy_plan *plan = self->plan;
    cvy_level_piece detail = {
        .layer = layer ? &layer->rows : &cvy_full_mask,
        .passing = chunk->passed < chunk->rows ? chunk->passing : NULL,
        .parent_values = layer ? chunk->known->parent_values.items + chunk->row : no_parents,
    };
    cvy_mask both;
    const cvy_mask *rows = cvy_level_piece_rows(&detail, &both);
    const bool is_whole = layer && !detail.passing && plan->grain >= chunk->rows;
    for (size_t at = is_whole ? 0 : cvy_mask_seek(rows, 0, chunk->rows); at < chunk->rows;) {
        const size_t begin = at ? at - at % plan->grain : 0;
        const size_t end = CVY_MIN(begin + plan->grain, chunk->rows);
        size_t first = self->listed;
        detail.first_batch = self->batches;
        if (self->lists_rows) {
            self->batches++;
            self->listed += is_whole ? layer->count : cvy_mask_count(rows, begin, end);
        } else {
            self->batches += is_whole && layer->count == 1 ? 1 : cvy_mask_count_runs(rows, begin, end);
            first = chunk->first + (detail.passing ? cvy_mask_count(detail.passing, 0, begin) : begin);
        }
        const cvy_piece piece = {chunk->extent, (uint32_t)(chunk->row + begin), (uint32_t)(end - begin),
                                 (uint32_t)first, CVY_LEVEL_MASK};
        if (!CVY_PUSH(self->allocator, &plan->pieces, piece) ||
            !CVY_PUSH(self->allocator, &plan->levels.pieces, detail)) {
            return false;
        }
        at = cvy_mask_seek(rows, end, chunk->rows);
    }
    return true;
}

bool cvy_plan_by_depth(const cvy_store *store, cvy_plan *plan, cvy_view view, cvy_ancestry *ancestry)
{
    cvy_levels *levels = &plan->levels;
    levels->pieces.count = 0;
    levels->ancestry_revision = ancestry->revision;
    if (!list_chunks(store, plan, view, ancestry) || !sort_layers(store, levels)) {
        return false;
    }
    if (view.query->filters_changes) {
        cvy_pass_descendants(store, levels, view, ancestry);
    }
    for (size_t i = 0; i < levels->chunks.count; i++) {
        levels->chunks.items[i].first = (uint32_t)plan->total;
        plan->total += levels->chunks.items[i].passed;
    }
    level_cutter cutter = {&store->context.allocator, plan, view.query->lists_rows, 0, 0};
    for (size_t i = 0; i < levels->layers.count; i++) {
        const cvy_level_layer *layer = &levels->layers.items[i];
        const cvy_level_chunk *chunk = &levels->chunks.items[layer->chunk];
        const bool ends_level = i + 1 == levels->layers.count || layer[1].depth != layer->depth;
        if ((chunk->passed && !cut_layer(&cutter, chunk, layer->layer)) ||
            (ends_level && !CVY_PUSH(cutter.allocator, &levels->ends, (uint32_t)plan->pieces.count))) {
            return false;
        }
    }
    return true;
}

void cvy_levels_free(const cvy_store *store, cvy_levels *levels)
{
    CVY_FREE(&store->context.allocator, &levels->ends);
    CVY_FREE(&store->context.allocator, &levels->pieces);
    CVY_FREE(&store->context.allocator, &levels->chunks);
    CVY_FREE(&store->context.allocator, &levels->layers);
    CVY_FREE(&store->context.allocator, &levels->unsorted);
}
