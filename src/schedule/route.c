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
    chain->route_revision = chain->rows_revision = chain->bytes = chain->rows = 0;
    chain->cut_holds = false;
    for (size_t i = 0; i < chain->members.count; i++) {
        chain->members.items[i].total = 0;
    }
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
        .extent = {.table = matches->table, .signature = matches->signature},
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
    /* Wide tables share bits, which only leaves a column to the processor's own prefetching. */
    uint64_t bound[4] = {1};
    for (size_t i = stop.first_binding; i < chain->bindings.count; i++) {
        cvy_binding *binding = &chain->bindings.items[i];
        uint64_t *word = &bound[(size_t)binding->column / 64 % CVY_LENGTH(bound)];
        binding->repeats = *word >> binding->column % 64 & 1;
        *word |= UINT64_C(1) << binding->column % 64;
        stop.row_bytes += binding->repeats ? 0 : binding->size;
    }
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
    chain->cut_holds = false;
    return true;
}

/* Copies the count and the addresses of a table that has changed, and adjusts the totals that include it. */
static void follow_stop_table(cvy_chain *chain, cvy_stop *stop)
{
    cvy_table *table = stop->extent.table;
    const uint32_t before = stop->extent.count;
    stop->extent = cvy_extent_of(table);
    cvy_bindings_follow(chain->bindings.items + stop->first_binding, stop->binding_count, table);
    if (table->count == before) {
        return;
    }
    chain->cut_holds = false;
    chain->rows = chain->rows - before + table->count;
    chain->bytes =
        chain->bytes - (uint64_t)before * stop->row_bytes + (uint64_t)table->count * stop->row_bytes;
    for (size_t i = 0; i < stop->visit_count; i++) {
        cvy_member *member = &chain->members.items[chain->visits.items[stop->first_visit + i].member];
        member->total = member->total - before + table->count;
        if (member->grain_follows_rows) {
            member->grain_shift = (uint8_t)cvy_lowest_bit(cvy_plan_grain(0, member->total));
            cvy_member_size_batches(member);
        }
    }
}

bool cvy_route_refresh(cvy_chain *chain)
{
    const cvy_tables *tables = &chain->schedule->store->tables;
    if (chain->rows_revision == tables->revision) {
        return true;
    }
    if (chain->route_revision != tables->active_revision && !extend_route(chain)) {
        return false;
    }
    const uint64_t known = chain->rows_revision;
    for (size_t i = 0; i < chain->stops.count; i++) {
        if (CVY_UNLIKELY(chain->stops.items[i].extent.table->revision > known)) {
            follow_stop_table(chain, &chain->stops.items[i]);
        }
    }
    chain->rows_revision = tables->revision;
    return true;
}

/* Tells a visit where it starts, and returns the fewest rows of a tile that none of its pieces straddles. */
static uint32_t place_visit(cvy_member *member, cvy_visit *visit, const cvy_extent *extent)
{
    if (!member->has_plan) {
        visit->start = member->next;
        member->next.rows += extent->count;
        member->next.pieces += ((extent->count - 1) >> member->grain_shift) + 1;
        return 1U << member->grain_shift;
    }
    visit->first_piece = member->next.pieces;
    visit->end_piece = cvy_member_pass_pieces(member, extent->table, extent->count);
    const uint32_t grain = visit->first_piece < visit->end_piece ? (uint32_t)member->system->plan.grain : 0;
    return grain & (grain - 1) ? CVY_CHUNK_ROWS : grain;
}

void cvy_route_cut(cvy_chain *chain)
{
    cvy_chain_rewind(chain);
    uint32_t tiles = 0;
    for (size_t i = 0; i < chain->stops.count; i++) {
        cvy_stop *stop = &chain->stops.items[i];
        uint32_t tile_rows = 0;
        for (size_t k = 0; stop->extent.count && k < stop->visit_count; k++) {
            cvy_visit *visit = &chain->visits.items[stop->first_visit + k];
            const uint32_t least = place_visit(&chain->members.items[visit->member], visit, &stop->extent);
            tile_rows = CVY_MAX(tile_rows, least);
        }
        tile_rows = tile_rows ? tile_rows : CVY_CHUNK_ROWS; /* nothing in it passes any filter */
        stop->first_tile = tiles;
        stop->tile_rows = tile_rows;
        tiles += (stop->extent.count + tile_rows - 1) >> cvy_lowest_bit(tile_rows);
    }
    chain->tiles = tiles;
    chain->most_pieces = 0;
    for (size_t i = 0; i < chain->members.count; i++) {
        chain->most_pieces = CVY_MAX(chain->most_pieces, chain->members.items[i].next.pieces);
    }
    chain->cut_holds = true;
}

void cvy_route_free(cvy_chain *chain)
{
    const cvy_allocator *allocator = &chain->schedule->context->allocator;
    clear_route(chain);
    CVY_FREE(allocator, &chain->stops);
    CVY_FREE(allocator, &chain->visits);
    CVY_FREE(allocator, &chain->bindings);
}
