/* Cuts a query's rows into pieces. */
#include "query/plan.h"

#include "features/field_index.h"

void cvy_bind_columns(const cvy_query_record *query, const cvy_table *table, cvy_binding *bindings)
{
    for (size_t i = 0; i < query->column_count; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        const cvy_type *type = &term->component->type;
        const cvy_column *column = type->size ? cvy_table_column(table, type->key) : NULL;
        bindings[i] = (cvy_binding){.key = cvy_component_quick_key(term->component),
                                    .size = type->size,
                                    .column = column ? (unsigned)(column - table->columns) & 0xffffff : 0,
                                    .access = term->access & 0x3f,
                                    .writes = column && term->writes};
    }
    cvy_bindings_follow(bindings, query->column_count, table);
}

/* Gives the plan an extent for each of the query's tables. Those of tables that have not changed stay. */
static bool follow_tables(cvy_store *store, cvy_plan *plan, const cvy_query_record *query)
{
    const size_t known = plan->extents.count;
    const size_t columns = plan->column_count = query->column_count;
    if (!CVY_RESERVE(&store->context.allocator, &plan->extents, query->tables.count) ||
        !CVY_RESERVE(&store->context.allocator, &plan->bindings, query->tables.count * columns + 1)) {
        return false;
    }
    for (size_t i = 0; i < query->tables.count; i++) {
        cvy_table *table = query->tables.items[i];
        if (i >= known || plan->extents.items[i].table != table) {
            cvy_bind_columns(query, table, plan->bindings.items + i * columns);
        } else if (table->revision > plan->extents_revision) {
            cvy_bindings_follow(plan->bindings.items + i * columns, columns, table);
        } else {
            continue;
        }
        plan->extents.items[i] = cvy_extent_of(table);
    }
    plan->extents.count = query->tables.count;
    plan->bindings.count = query->tables.count * columns;
    plan->extents_revision = store->tables.revision;
    return true;
}

/* Finds the shortest list of entities that includes every match: the holders of a sparse type, or of a value.
 * False if there is none. */
static bool find_shortlist(const cvy_plan *plan, const cvy_query_record *query, cvy_entities *list)
{
    const cvy_sparse_set *set = cvy_query_smallest_set(query);
    *list = set ? (cvy_entities){set->entities, set->count} : (cvy_entities){NULL, SIZE_MAX};
    const cvy_term_record *term = query->terms.items;
    while (plan->index && !cvy_term_filters_values(term)) {
        term++;
    }
    /* An index that is stale has run out of memory, and none lists the null entity. */
    if (plan->index && !plan->index->is_stale && (term->value || cvy_field_base(term->field) != CVY_ENTITY)) {
        const cvy_entities holders = cvy_holders(plan->index, term->value);
        *list = holders.count < list->count ? holders : *list;
    }
    return list->count != SIZE_MAX;
}

/* Gives each chunk a mask of candidates, if a short list says where all matches are, so that the filters need
 * not ask every row. Returns false, and they then do, if there is no such list or no memory. */
static bool narrow_search(cvy_store *store, cvy_plan *plan, const cvy_query_record *query)
{
    cvy_entities list;
    if (!query->filters_rows || !find_shortlist(plan, query, &list) ||
        list.count > cvy_query_rows(query) / 8) {
        return false;
    }
    /* By table id: one more than the number of the table's first chunk, or zero if the table does not match.
     */
    plan->first_chunks.count = plan->candidates.count = 0;
    if (!CVY_EXTEND(&store->context.allocator, &plan->first_chunks, store->tables.count)) {
        return false;
    }
    size_t chunks = 0;
    for (size_t i = 0; i < query->tables.count; i++) {
        plan->first_chunks.items[query->tables.items[i]->id] = chunks + 1;
        chunks += cvy_divide_up(query->tables.items[i]->count, CVY_CHUNK_ROWS);
    }
    if (!CVY_EXTEND(&store->context.allocator, &plan->candidates, chunks)) {
        return false;
    }
    for (size_t i = 0; i < list.count; i++) {
        const cvy_record *record = cvy_record_of(&store->index, list.items[i]);
        const size_t first = plan->first_chunks.items[record->table];
        if (first) {
            cvy_mask_flip(&plan->candidates.items[first - 1 + record->row / CVY_CHUNK_ROWS],
                          record->row % CVY_CHUNK_ROWS);
        }
    }
    return true;
}

static bool add_chunk(cvy_store *store, cvy_plan *plan, cvy_view view, uint32_t extent, size_t row,
                      const cvy_mask *among)
{
    const cvy_table *table = plan->extents.items[extent].table;
    size_t rows = CVY_MIN(plan->extents.items[extent].count - row, CVY_CHUNK_ROWS);
    cvy_mask mask;
    size_t passed =
        cvy_query_is_filtered(view.query) ? cvy_view_filter(view, table, row, among, &mask) : rows;
    const bool is_split = view.query->has_sparse_columns || view.query->grouping; /* by the scattered path */
    bool masked = passed && (passed < rows || is_split);
    if (masked && !CVY_PUSH(&store->context.allocator, &plan->masks, mask)) {
        return false;
    }
    for (size_t at = 0; passed && at < rows; at += plan->grain) {
        size_t count = CVY_MIN(plan->grain, rows - at);
        size_t passing = masked ? cvy_mask_count(&mask, at, at + count) : count;
        cvy_piece piece = {
            .extent = extent,
            .row = (uint32_t)(row + at),
            .count = (uint32_t)count,
            .first = (uint32_t)plan->total,
            .mask = passing < count || is_split ? (uint32_t)plan->masks.count - 1 : CVY_NO_MASK,
        };
        if (passing && !CVY_PUSH(&store->context.allocator, &plan->pieces, piece)) {
            return false;
        }
        plan->total += passing;
    }
    return true;
}

static void clear_pieces(cvy_plan *plan)
{
    plan->revision = plan->levels.store_revision = 0;
    plan->total = 0;
    plan->pieces.count = plan->masks.count = plan->levels.ends.count = 0;
}

void cvy_plan_clear(cvy_plan *plan)
{
    clear_pieces(plan);
    plan->extents.count = plan->bindings.count = 0;
}

/* True if no table that the plan depends on has changed since the store had this revision. */
static bool plan_survives(const cvy_store *store, uint64_t revision, const cvy_query_record *query)
{
    for (size_t i = 0; i < query->tables.count; i++) {
        if (query->tables.items[i]->revision > revision) {
            return false;
        }
    }
    return revision >= store->tables.retired_revision;
}

cvy_result cvy_plan_rebuild(cvy_store *store, cvy_plan *plan, cvy_view view, size_t grain,
                            cvy_ancestry *ancestry)
{
    cvy_query_record *query = view.query;
    if (cvy_query_refresh(store, query)) {
        cvy_plan_clear(plan);
        return CVY_ERROR_MEMORY;
    }
    bool ok = !ancestry || cvy_ancestry_refresh(store, ancestry, query);
    uint64_t *revision = ancestry ? &plan->levels.store_revision : &plan->revision;
    if (ok && plan->asked_grain == grain &&
        (!ancestry || plan->levels.ancestry_revision == ancestry->revision) &&
        plan_survives(store, *revision, query)) {
        *revision = store->tables.revision;
        return CVY_OK;
    }
    clear_pieces(plan);
    plan->asked_grain = grain;
    plan->grain = cvy_plan_grain(grain, grain ? 0 : cvy_query_rows(query));
    ok = ok && follow_tables(store, plan, query);
    const bool is_narrowed = ok && !ancestry && narrow_search(store, plan, query);
    size_t chunk = 0;
    for (uint32_t i = 0; i < plan->extents.count && ok && !ancestry; i++) {
        for (size_t row = 0; row < plan->extents.items[i].count && ok; row += CVY_CHUNK_ROWS) {
            const cvy_mask *among = is_narrowed ? &plan->candidates.items[chunk++] : &cvy_full_mask;
            ok = cvy_mask_seek(among, 0, CVY_CHUNK_ROWS) == CVY_CHUNK_ROWS ||
                 add_chunk(store, plan, view, i, row, among);
        }
    }
    if (!ok || (ancestry && !cvy_plan_by_depth(store, plan, view, ancestry))) {
        cvy_plan_clear(plan);
        return cvy_fail_memory(&store->context, "cutting a query into batches");
    }
    /* Filters change without the revision changing. */
    *revision = cvy_query_is_filtered(query) ? 0 : store->tables.revision;
    return CVY_OK;
}

void cvy_plan_free(cvy_store *store, cvy_plan *plan)
{
    cvy_plan_clear(plan);
    CVY_FREE(&store->context.allocator, &plan->pieces);
    CVY_FREE(&store->context.allocator, &plan->extents);
    CVY_FREE(&store->context.allocator, &plan->bindings);
    CVY_FREE(&store->context.allocator, &plan->masks);
    CVY_FREE(&store->context.allocator, &plan->candidates);
    CVY_FREE(&store->context.allocator, &plan->first_chunks);
    cvy_levels_free(store, &plan->levels);
}
