/* Cuts a query's rows into pieces. */
#include "query/plan.h"

void cvy_bind_columns(const cvy_query_record *query, const cvy_table *table, cvy_binding *bindings)
{
    for (size_t i = 0; i < query->column_count; i++) {
        const cvy_term_record *term = &query->terms.items[i];
        const cvy_type *type = &term->component->type;
        const cvy_column *column = type->size ? cvy_table_column(table, type->key) : NULL;
        bindings[i] = (cvy_binding){.key = type->key,
                                    .size = type->size,
                                    .column = column ? (unsigned)(column - table->columns) & 0xffffff : 0,
                                    .access = term->access & 0x3f,
                                    .writes = column && term->writes};
    }
    cvy_bindings_follow(bindings, query->column_count, table);
}

static bool add_extent(cvy_store *store, cvy_plan *plan, const cvy_query_record *query, cvy_table *table)
{
    if (!CVY_PUSH(&store->context.allocator, &plan->extents, cvy_extent_of(table)) ||
        !CVY_RESERVE(&store->context.allocator, &plan->bindings,
                     plan->bindings.count + query->column_count + 1)) {
        return false;
    }
    cvy_bind_columns(query, table, plan->bindings.items + plan->bindings.count);
    plan->bindings.count += query->column_count;
    return true;
}

static bool add_chunk(cvy_store *store, cvy_plan *plan, cvy_view view, const cvy_table *table, size_t row)
{
    size_t rows = CVY_MIN(table->count - row, CVY_CHUNK_ROWS);
    cvy_mask mask;
    size_t passed = cvy_query_is_filtered(view.query) ? cvy_view_filter(view, table, row, &mask) : rows;
    bool masked = passed && passed < rows;
    if (masked && !CVY_PUSH(&store->context.allocator, &plan->masks, mask)) {
        return false;
    }
    for (size_t at = 0; passed && at < rows; at += plan->grain) {
        size_t count = CVY_MIN(plan->grain, rows - at);
        size_t passing = masked ? cvy_mask_count(&mask, at, at + count) : count;
        cvy_piece piece = {
            .extent = (uint32_t)plan->extents.count - 1,
            .row = (uint32_t)(row + at),
            .count = (uint32_t)count,
            .first = (uint32_t)plan->total,
            .mask = passing < count ? (uint32_t)plan->masks.count - 1 : CVY_NO_MASK,
        };
        if (passing && !CVY_PUSH(&store->context.allocator, &plan->pieces, piece)) {
            return false;
        }
        plan->total += passing;
    }
    return true;
}

static void clear_plan(cvy_plan *plan)
{
    plan->revision = plan->levels.store_revision = 0;
    plan->total = 0;
    plan->pieces.count = plan->extents.count = plan->bindings.count = plan->masks.count =
        plan->levels.ends.count = 0;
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
        clear_plan(plan);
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
    clear_plan(plan);
    plan->asked_grain = grain;
    plan->column_count = query->column_count;
    plan->grain = cvy_plan_grain(grain, grain ? 0 : cvy_query_rows(query));
    for (size_t i = 0; i < query->tables.count && ok; i++) {
        cvy_table *table = query->tables.items[i];
        ok = !table->count || add_extent(store, plan, query, table);
        for (size_t row = 0; row < table->count && ok && !ancestry; row += CVY_CHUNK_ROWS) {
            ok = add_chunk(store, plan, view, table, row);
        }
    }
    if (!ok || (ancestry && !cvy_plan_by_depth(store, plan, view, ancestry))) {
        clear_plan(plan);
        return cvy_fail_memory(&store->context, "cutting a query into batches");
    }
    /* Filters change without the revision changing. */
    *revision = cvy_query_is_filtered(query) ? 0 : store->tables.revision;
    return CVY_OK;
}

void cvy_plan_free(cvy_store *store, cvy_plan *plan)
{
    clear_plan(plan);
    CVY_FREE(&store->context.allocator, &plan->pieces);
    CVY_FREE(&store->context.allocator, &plan->extents);
    CVY_FREE(&store->context.allocator, &plan->bindings);
    CVY_FREE(&store->context.allocator, &plan->masks);
    cvy_levels_free(store, &plan->levels);
}
