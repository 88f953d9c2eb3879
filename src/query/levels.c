/* Orders a plan so that parents come before their children. */
#include "query/plan.h"

#include "features/hierarchy.h"

#include <string.h>

static cvy_entity parent_of(const cvy_store *store, cvy_entity entity)
{
    const cvy_links *links = cvy_links_find(store, entity);
    return links ? links->parent : 0;
}

/* Returns an entity's depth, which is one for a root. `depths` remembers it by id, so each ancestor is
 * visited only once. */
static uint32_t depth_of(const cvy_store *store, uint32_t *depths, cvy_entity entity)
{
    uint32_t depth = 0;
    cvy_entity at = entity;
    for (; at && !depths[(uint32_t)at]; at = parent_of(store, at)) {
        depth++;
    }
    depth += at ? depths[(uint32_t)at] : 0;
    for (cvy_entity below = entity; below != at; below = parent_of(store, below)) {
        depths[(uint32_t)below] = depth--;
    }
    return depths[(uint32_t)entity];
}

/* Adds to `unsorted` each range of a piece's rows that has one depth, with that depth in place of a mask. */
static bool split_by_depth(cvy_store *store, cvy_plan *plan, cvy_piece piece, uint32_t *deepest)
{
    const cvy_extent *extent = &plan->extents.items[piece.extent];
    cvy_piece *range = NULL;
    for (uint32_t row = piece.row; row < piece.row + piece.count; row++) {
        size_t bit = row % CVY_CHUNK_ROWS;
        if (piece.mask != CVY_NO_MASK && !(plan->masks.items[piece.mask].words[bit / 64] >> (bit % 64) & 1)) {
            range = NULL;
            continue;
        }
        uint32_t depth = depth_of(store, plan->depths.items, extent->entities[row]);
        if (!range || range->mask != depth) {
            if (!CVY_PUSH(&store->context.allocator, &plan->unsorted,
                          (cvy_piece){piece.extent, row, 0, piece.first, depth})) {
                return false;
            }
            range = &plan->unsorted.items[plan->unsorted.count - 1];
            *deepest = CVY_MAX(*deepest, depth);
        }
        range->count++;
        piece.first++;
    }
    return true;
}

bool cvy_plan_order_by_depth(cvy_store *store, cvy_plan *plan)
{
    if (!plan->pieces.count) {
        return true;
    }
    if (!CVY_RESERVE(&store->context.allocator, &plan->depths, store->index.records.count)) {
        return false;
    }
    memset(plan->depths.items, 0, store->index.records.count * sizeof *plan->depths.items);
    plan->unsorted.count = 0;
    uint32_t deepest = 0;
    for (size_t i = 0; i < plan->pieces.count; i++) {
        if (!split_by_depth(store, plan, plan->pieces.items[i], &deepest)) {
            return false;
        }
    }
    if (!CVY_RESERVE(&store->context.allocator, &plan->pieces, plan->unsorted.count) ||
        !CVY_RESERVE(&store->context.allocator, &plan->levels, deepest + (size_t)1)) {
        return false;
    }
    /* A counting sort: levels[d - 1] starts as where depth d begins, and ends as where it ends. */
    uint32_t *levels = memset(plan->levels.items, 0, (deepest + (size_t)1) * sizeof *levels);
    for (size_t i = 0; i < plan->unsorted.count; i++) {
        levels[plan->unsorted.items[i].mask]++;
    }
    for (size_t depth = 1; depth <= deepest; depth++) {
        levels[depth] += levels[depth - 1];
    }
    for (size_t i = 0; i < plan->unsorted.count; i++) {
        cvy_piece range = plan->unsorted.items[i];
        uint32_t at = levels[range.mask - 1]++;
        range.mask = CVY_NO_MASK;
        plan->pieces.items[at] = range;
    }
    plan->pieces.count = plan->unsorted.count;
    plan->levels.count = deepest;
    return true;
}
