/* The rows that check how the cost of an item changes at ten times as many of them. */
#include "peers/peers.h"
#include "scene.h"

static void list_growth(bench_suite *suite, bench_row row, const char *setup_name, const bench_side *arrays)
{
    row.growth = true;
    bench_add_at(suite, row, row.load.workers, arrays, 2);
    row.name = setup_name;
    row.setup = true;
    bench_add_at(suite, row, row.load.workers, arrays, 2);
}

void bench_list_growth(bench_suite *suite)
{
    list_growth(suite,
                (bench_row){.name = "growth-entities",
                            .load = {.entities = 10000000, .workers = 1},
                            .ours = &covey_iterate,
                            .note = "`iterate` at 10M against 1M."},
                "growth-entities-setup", &arrays_iterate);
    list_growth(suite,
                (bench_row){.name = "growth-archetypes",
                            .load = {.entities = 1000000, .workers = 1, .variant = 10000},
                            .ours = &covey_fragmented,
                            .note = "10,000 archetypes against 1,000, of 100 entities each."},
                "growth-archetypes-setup", &arrays_iterate);
    list_growth(suite,
                (bench_row){.name = "growth-systems",
                            .load = {.entities = 500000, .workers = 1, .variant = 5000},
                            .ours = &covey_independent,
                            .note = "5,000 systems against 500, with 100 entities each."},
                "growth-systems-setup", &arrays_independent);
    list_growth(suite,
                (bench_row){.name = "growth-commands",
                            .load = {.entities = 1000000, .workers = BENCH_MANY},
                            .ours = &covey_defer_spawn,
                            .note = "a deferred spawn for each entity."},
                "growth-commands-setup", &arrays_spawn);
}
