/* Keeps a chain's route: adds the tables that become active, and follows the rows of those that it has. */
#include "schedule/chain.h"

/* A member's query matches a table. */
typedef struct route_match {
    uint64_t signature;
    cvy_table *table;
    uint32_t member;
} route_match;

typedef CVY_VECTOR(route_match) route_matches;

static bool match_precedes(const void *a, const void *b)
{
    const route_match *left = a;
    const route_match *right = b;
    return left->signature != right->signature ? left->signature < right->signature
                                               : left->member < right->member;
}

static void clear_route(cvy_chain *chain)
{
    chain->stops.count = chain->visits.count = chain->bindings.count = 0;
    chain->route_revision = chain->rows_revision = 0;
}

/* Lists the matches with tables that have become active, and makes room in the route for them. */
static bool find_new_matches(cvy_chain *chain, route_matches *matches)
{
    cvy_store *store = chain->schedule->store;
    const cvy_allocator *allocator = &store->context.allocator;
    size_t bindings = chain->bindings.count + 1;
    for (size_t i = 0; i < chain->members.count; i++) {
        cvy_member *member = &chain->members.items[i];
        cvy_query_record *query = member->system->declared.query;
        if (!cvy_query_try_refresh(store, query)) {
            return false;
        }
        for (size_t at = 0; at < query->tables.count; at++) {
            cvy_table *table = query->tables.items[at];
            if (table->active_since > chain->route_revision) {
                if (!CVY_PUSH(allocator, matches, (route_match){table->signature, table, (uint32_t)i})) {
                    return false;
                }
                bindings += member->has_plan ? 0 : member->column_count;
            }
        }
    }
    cvy_sort(matches->items, matches->count, sizeof(route_match), match_precedes);
    return bindings < UINT32_MAX && chain->visits.count + matches->count < UINT32_MAX &&
           CVY_RESERVE(allocator, &chain->bindings, bindings) &&
           CVY_RESERVE(allocator, &chain->visits, chain->visits.count + matches->count);
}

/* Adds the visits of some matches with one table, and returns their stop. */
static cvy_stop add_visits(cvy_chain *chain, const route_match *matches, size_t count)
{
    cvy_stop stop = {
        .extent = cvy_extent_of(matches->table),
        .first_visit = (uint32_t)chain->visits.count,
        .visit_count = (uint32_t)count,
        .first_binding = (uint32_t)chain->bindings.count,
    };
    for (const route_match *match = matches; match < matches + count; match++) {
        const cvy_member *member = &chain->members.items[match->member];
        chain->visits.items[chain->visits.count++] =
            (cvy_visit){.member = match->member, .first_binding = (uint32_t)chain->bindings.count};
        if (!member->has_plan) {
            cvy_bind_columns(member->system->declared.query, match->table,
                             chain->bindings.items + chain->bindings.count);
            chain->bindings.count += member->column_count;
        }
    }
    stop.binding_count = (uint32_t)chain->bindings.count - stop.first_binding;
    return stop;
}

/* Merges the stops of sorted matches into the route, from the back. */
static bool add_stops(cvy_chain *chain, const route_matches *matches)
{
    size_t fresh = 0;
    for (size_t i = 0; i < matches->count; i++) {
        fresh += !i || matches->items[i].table != matches->items[i - 1].table;
    }
    size_t old = chain->stops.count;
    if (!CVY_RESERVE(&chain->schedule->context->allocator, &chain->stops, old + (old ? 2 : 1) * fresh)) {
        return false;
    }
    cvy_stop *stops = chain->stops.items;
    size_t aside = old ? old + fresh : 0;
    for (size_t begin = 0, end = 0, at = aside; begin < matches->count; begin = end) {
        while (end < matches->count && matches->items[end].table == matches->items[begin].table) {
            end++;
        }
        stops[at++] = add_visits(chain, matches->items + begin, end - begin);
    }
    chain->stops.count += fresh;
    while (aside && fresh) {
        bool take_old = old && stops[old - 1].extent.signature > stops[aside + fresh - 1].extent.signature;
        const cvy_stop *last = take_old ? &stops[--old] : &stops[aside + --fresh];
        stops[old + fresh] = *last;
    }
    return true;
}

static CVY_NOINLINE bool extend_route(cvy_chain *chain)
{
    const cvy_store *store = chain->schedule->store;
    if (chain->route_revision < store->tables.retired_revision) {
        clear_route(chain);
    }
    route_matches matches = {0};
    const bool ok = find_new_matches(chain, &matches) && add_stops(chain, &matches);
    CVY_FREE(&store->context.allocator, &matches);
    if (!ok) {
        clear_route(chain);
        return false;
    }
    chain->route_revision = store->tables.active_revision;
    return true;
}

/* Copies the counts and addresses of the tables that have changed. Returns true if any has. */
static bool follow_tables(cvy_chain *chain)
{
    const uint64_t known = chain->rows_revision;
    bool changed = !known;
    for (size_t i = 0; i < chain->stops.count; i++) {
        cvy_stop *stop = &chain->stops.items[i];
        cvy_table *table = stop->extent.table;
        if (table->revision > known) {
            changed = true;
            stop->extent = cvy_extent_of(table);
            cvy_bindings_follow(chain->bindings.items + stop->first_binding, stop->binding_count, table);
        }
    }
    return changed;
}

/* Gives a visit the pieces of its member's plan that lie in its table. */
static CVY_NOINLINE void place_planned_visit(cvy_member *member, cvy_visit *visit, const cvy_table *table)
{
    const cvy_plan *plan = &member->system->plan;
    visit->first_piece = member->end.pieces;
    while (member->runs && member->end.pieces < plan->pieces.count &&
           plan->extents.items[plan->pieces.items[member->end.pieces].extent].table == table) {
        member->end.pieces++;
    }
    visit->end_piece = member->end.pieces;
}

/* Gives each visit its place, and each stop its tiles, supposing that no member's grain changes. */
CVY_INLINE void place_visits(cvy_chain *chain, bool small_tiles, bool has_plans)
{
    cvy_member *members = chain->members.items;
    for (size_t i = 0; i < chain->members.count; i++) {
        members[i].end = (cvy_position){0};
    }
    uint32_t tiles = 0;
    for (size_t i = 0; i < chain->stops.count; i++) {
        cvy_stop *stop = &chain->stops.items[i];
        const uint32_t rows = stop->extent.count;
        uint32_t tile_shift = small_tiles ? 0 : cvy_lowest_bit(CVY_CHUNK_ROWS);
        cvy_visit *visit = chain->visits.items + stop->first_visit;
        for (const cvy_visit *end = visit + (rows ? stop->visit_count : 0); visit != end; visit++) {
            cvy_member *member = &members[visit->member];
            const uint32_t shift = member->grain_shift;
            tile_shift = small_tiles ? CVY_MAX(tile_shift, shift) : tile_shift;
            if (has_plans && member->has_plan) {
                place_planned_visit(member, visit, stop->extent.table);
            } else {
                const cvy_position start = visit->start = member->end;
                member->end = (cvy_position){start.rows + rows, start.pieces + ((rows - 1) >> shift) + 1};
            }
        }
        stop->first_tile = tiles;
        stop->tile_shift = tile_shift;
        tiles += rows ? ((rows - 1) >> tile_shift) + 1 : 0;
    }
    chain->tiles = tiles;
}

/* Gives each member the grain that its rows call for. Returns true if that changed any. */
static bool follow_grains(cvy_chain *chain)
{
    bool changed = false;
    chain->most_pieces = 0;
    for (size_t i = 0; i < chain->members.count; i++) {
        cvy_member *member = &chain->members.items[i];
        chain->most_pieces = CVY_MAX(chain->most_pieces, member->end.pieces);
        if (member->grain_follows_rows && (member->runs || !member->has_plan)) {
            const size_t grain =
                member->has_plan ? member->system->plan.grain : cvy_plan_grain(0, member->end.rows);
            changed |= member->grain_shift != cvy_lowest_bit(grain);
            member->grain_shift = (uint8_t)cvy_lowest_bit(grain);
        }
    }
    return changed;
}

bool cvy_route_refresh(cvy_chain *chain, bool small_tiles)
{
    const cvy_tables *tables = &chain->schedule->store->tables;
    bool changed = chain->has_plans || chain->has_small_tiles != small_tiles;
    if (chain->rows_revision != tables->revision) {
        if (chain->route_revision != tables->active_revision && !extend_route(chain)) {
            return false;
        }
        changed |= follow_tables(chain);
        chain->rows_revision = tables->revision;
    }
    chain->has_small_tiles = small_tiles;
    for (; changed; changed = follow_grains(chain)) {
        if (small_tiles || chain->has_plans) {
            place_visits(chain, small_tiles, chain->has_plans);
        } else {
            place_visits(chain, false, false);
        }
    }
    return true;
}

void cvy_route_free(cvy_chain *chain)
{
    const cvy_allocator *allocator = &chain->schedule->context->allocator;
    clear_route(chain);
    CVY_FREE(allocator, &chain->stops);
    CVY_FREE(allocator, &chain->visits);
    CVY_FREE(allocator, &chain->bindings);
}
