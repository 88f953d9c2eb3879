/* The inner loops of the searches. A cell holds two or three boids and a boid sees two or three others, so a
 * loop over either would be mispredicted nearly every time. These do a fixed amount of work instead, some of
 * it wasted, and advance a count by what was needed. */
#include "search.h"

#include <string.h>

enum {
    MOST_CELLS_A_SIDE = 256,
    INDEXES_AT_ONCE = 16,
    SIGHTINGS_AT_ONCE = 4
};

Grid grid_for(const Rules *rules)
{
    /* Only a cell that is wider than the range, with some to spare for rounding, keeps neighbours adjacent.
     */
    float cells = rules->cube_side / (rules->range * at_least(rules->cell_ranges, 1.01f));
    uint32_t side = (uint32_t)at_most(at_least(cells, 1), MOST_CELLS_A_SIDE);
    return (Grid){side, side + 3, (float)side / rules->cube_side};
}

void search_begin(Search *search, const Resident *residents, const Rules *rules,
                  void (*deliver)(const Search *search), void *context)
{
    search->residents = residents;
    search->sight = sight_of(rules);
    search->deliver = deliver;
    search->context = context;
    search->sighting_count = 0;
    memset(&search->candidates, 0, sizeof search->candidates);
}

void search_flush(Search *search)
{
    search->deliver(search);
    search->sighting_count = 0;
}

typedef float Four __attribute__((vector_size(4 * sizeof(float))));

/* The position, and one float that is of no use. */
static Four load_position(const Resident *resident)
{
    Four four;
    memcpy(&four, resident, sizeof four);
    return four;
}

static Four interleave_fronts(Four a, Four b)
{
    return (Four){a[0], b[0], a[1], b[1]};
}

static Four interleave_backs(Four a, Four b)
{
    return (Four){a[2], b[2], a[3], b[3]};
}

/* Turns four residents into columns, with a third of the loads that it takes one float at a time. */
static void gather_four(Candidates *candidates, size_t at, const Resident *residents)
{
    const uint32_t *index = candidates->index + at;
    Four a = load_position(&residents[index[0]]);
    Four b = load_position(&residents[index[1]]);
    Four c = load_position(&residents[index[2]]);
    Four d = load_position(&residents[index[3]]);
    Four x = interleave_fronts(interleave_fronts(a, c), interleave_fronts(b, d));
    Four y = interleave_backs(interleave_fronts(a, c), interleave_fronts(b, d));
    Four z = interleave_fronts(interleave_backs(a, c), interleave_backs(b, d));
    memcpy(candidates->x + at, &x, sizeof x);
    memcpy(candidates->y + at, &y, sizeof y);
    memcpy(candidates->z + at, &z, sizeof z);
}

size_t search_gather(Search *restrict search, cvy_range *restrict runs, size_t run_count)
{
    Candidates *candidates = &search->candidates;
    size_t count = 0;
    for (size_t run = 0; run < run_count; run++) {
        size_t taken = runs[run].end - runs[run].begin;
        taken = taken < SEARCH_CANDIDATES - count ? taken : SEARCH_CANDIDATES - count;
        uint32_t first = (uint32_t)runs[run].begin;
        uint32_t *index = candidates->index + count;
        runs[run].begin += taken;
        count += taken;
        do {
            for (uint32_t i = 0; i < INDEXES_AT_ONCE; i++) {
                index[i] = first + i;
            }
            first += INDEXES_AT_ONCE;
            index += INDEXES_AT_ONCE;
        } while (__builtin_expect(index < candidates->index + count, 0));
    }
    memset(candidates->index + count, 0, 4 * sizeof(uint32_t));
    const Resident *residents = search->residents;
    for (size_t at = 0; at < count; at += 4) {
        gather_four(candidates, at, residents);
    }
    return count;
}

/* A bit for each of SEARCH_LANES candidates. */
static inline uint32_t seen_among(const Candidates *candidates, size_t first, Sight sight,
                                  const Resident *seer)
{
    /* A table, since not every processor can shift each lane by a different amount. */
#define FOUR_BITS(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
    static const uint32_t bits[SEARCH_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                                FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};
    uint32_t seen = 0;
    for (size_t i = 0; i < SEARCH_LANES; i++) {
        Vector other = {candidates->x[first + i], candidates->y[first + i], candidates->z[first + i]};
        seen |= bits[i] & -(uint32_t)sees(sight, seer->position, seer->velocity, other);
    }
    return seen;
}

void search_gathered(Search *search, cvy_range seers, size_t from, size_t to)
{
    const Sight sight = search->sight;
    const size_t sets = (to - from + SEARCH_LANES - 1) / SEARCH_LANES;
    const uint32_t last_lanes = UINT32_MAX >> (sets * SEARCH_LANES - (to - from));
    for (size_t at = seers.begin; sets && at < seers.end; at++) {
        const Resident seer = search->residents[at];
        uint32_t seen[SEARCH_CANDIDATES / SEARCH_LANES + 1];
        for (size_t set = 0; set < sets; set++) {
            seen[set] = seen_among(&search->candidates, from + set * SEARCH_LANES, sight, &seer);
        }
        seen[sets - 1] &= last_lanes;
        seen[sets] = 0;

        if (search->sighting_count + SEARCH_CANDIDATES + SIGHTINGS_AT_ONCE > SEARCH_SIGHTINGS) {
            search_flush(search);
        }
        size_t count = search->sighting_count;
        for (size_t set = 0; set < sets; set += 2) {
            const uint32_t *index = search->candidates.index + from + set * SEARCH_LANES;
            uint64_t left = seen[set] | (uint64_t)seen[set + 1] << SEARCH_LANES;
            do {
                uint32_t found[SIGHTINGS_AT_ONCE];
                size_t real = 0;
                for (size_t i = 0; i < SIGHTINGS_AT_ONCE; i++) {
                    found[i] = index[__builtin_ctzll(left | UINT64_C(1) << 63)];
                    real += left != 0;
                    left &= left - 1;
                }
                for (size_t i = 0; i < SIGHTINGS_AT_ONCE; i++) {
                    search->seers[count + i] = (uint32_t)at;
                    search->seen[count + i] = found[i];
                }
                count += real;
            } while (left);
        }
        search->sighting_count = count;
    }
}

void search_cell(Search *search, cvy_range seers, cvy_range rows[ROWS_AROUND])
{
    for (size_t count = SEARCH_CANDIDATES; count == SEARCH_CANDIDATES;) {
        count = search_gather(search, rows, ROWS_AROUND);
        search_gathered(search, seers, 0, count);
    }
}

void search_pair(Search *search, cvy_range seers, cvy_range others)
{
    const Sight sight = search->sight;
    for (size_t other = others.begin; other < others.end; other++) {
        const Vector position = search->residents[other].position;
        for (size_t at = seers.begin; at < seers.end; at++) {
            if (search->sighting_count == SEARCH_SIGHTINGS) {
                search_flush(search);
            }
            const Resident *seer = &search->residents[at];
            search->seers[search->sighting_count] = (uint32_t)at;
            search->seen[search->sighting_count] = (uint32_t)other;
            search->sighting_count += sees(sight, seer->position, seer->velocity, position);
        }
    }
}

void sum_companies(const Search *search)
{
    const Companies *companies = search->context;
    for (size_t i = 0; i < search->sighting_count; i++) {
        const Resident *seen = &search->residents[search->seen[i]];
        join_company(&companies->items[search->seers[i] - companies->first],
                     minus(seen->position, search->residents[search->seers[i]].position), seen->velocity);
    }
}

void store_forces(const Rules *rules, const Resident *residents, const Company *companies, size_t count,
                  Vector *forces)
{
    /* Neighbours in space are far apart in memory. In a loop of their own, the cache misses overlap. */
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&forces[residents[i].boid], 1);
    }
    const Rules held = *rules;
    for (size_t i = 0; i < count; i++) {
        forces[residents[i].boid] = steering(&held, &companies[i], residents[i].velocity);
    }
}
