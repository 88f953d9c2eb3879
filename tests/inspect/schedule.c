/* The listings of systems and conflicts, and the schedule as text and DOT. */
#include "inspect/captured.h"

#include <stdio.h>
#include <string.h>

typedef int32_t Place;
typedef int32_t Speed;
CVY_COMPONENT(Place);
CVY_COMPONENT(Speed);
CVY_TAG(Asleep);

static void add_sample(cvy_world *world)
{
    assert_ok(cvy_spawn_many(world, 5, NULL, CVY_ZERO(Place), CVY_ZERO(Speed)));
    assert_true(cvy_spawn(world, CVY_ZERO(Place)));
    cvy_group physics = cvy_group_create(world, &(cvy_group_desc){.name = "physics", .fixed_dt = 0.25F});
    ADD_IDLE("fall", .group = physics, .terms = CVY_TERMS(CVY_WRITE(Speed), CVY_WITHOUT(Asleep)));
    ADD_IDLE("move", .group = physics, .terms = CVY_TERMS(CVY_WRITE(Place), CVY_READ(Speed)));
    ADD_IDLE("sum", .terms = CVY_TERMS(CVY_READ(Place, CVY_CHANGED), CVY_WRITE_RESOURCE(Speed)));
    cvy_query placed = cvy_query_create(world, CVY_TERMS(CVY_READ(Place)));
    ADD_SYSTEM(.name = "look", .run = do_nothing, .queries = CVY_QUERIES(placed), .after = CVY_NAMES("sum"));
    ADD_SYSTEM(.name = "draw", .exclusive = do_nothing, .group = CVY_PRESENTATION);
    assert_ok(cvy_system_enable(world, cvy_system_find(world, "draw"), false));
}

SINGLE_TEST(the_text_gives_order_causes_chains_and_serial_reasons)
{
    add_sample(world);
    assert_ok(cvy_view_schedule(world, capture()));
    assert_string_equal(captured(), "-- sync point --\n"
                                    "simulation:\n"
                                    "  physics: once for each 0.25 s\n"
                                    "    fall (5 entities): write Speed, without Asleep\n"
                                    "    move (5 entities): write Place, read Speed\n"
                                    "        fused behind fall: Speed\n"
                                    "    -- sync point --\n"
                                    "  sum (6 entities): read Place (changed), write resource Speed\n"
                                    "      on one worker: writes resource Speed\n"
                                    "  look (6 entities): read Place\n"
                                    "      waits for sum: constraint\n"
                                    "  -- sync point --\n"
                                    "presentation:\n"
                                    "  draw (switched off)\n"
                                    "      on one worker: exclusive\n"
                                    "  -- sync point --\n"
                                    "\n"
                                    "Conflicting, and ordered only by their creation:\n"
                                    "  fall before move: Speed\n"
                                    "  move before sum: Place\n"
                                    "  move before look: Place\n");
}

SINGLE_TEST(a_system_fuses_where_its_other_needs_are_met_by_way_of_a_third)
{
    ADD_IDLE("watch", .terms = CVY_TERMS(CVY_LOOKUP(Place)));
    ADD_IDLE("decide", .after = CVY_NAMES("watch"));
    ADD_IDLE("fall", .terms = CVY_TERMS(CVY_WRITE(Speed)), .after = CVY_NAMES("decide"));
    ADD_IDLE("move", .terms = CVY_TERMS(CVY_WRITE(Place), CVY_READ(Speed)));
    assert_ok(cvy_view_schedule(world, capture()));
    assert_captured("waits for watch: Place");
    assert_captured("fused behind fall: Speed");
}

SINGLE_TEST(the_graph_gives_the_same)
{
    add_sample(world);
    assert_ok(cvy_view_dot(world, capture()));
    assert_captured("label=\"fused\"");
    assert_captured("n0 -> n1 [color=black, label=\"Speed\"]");
    assert_captured("n2 -> n3 [color=black, label=\"constraint\"]");
    assert_captured("sum\\non one worker: writes resource Speed");
}

typedef struct Crew {
    int32_t rank;
    cvy_entity ship;
} Crew;
CVY_COMPONENT(Crew, .fields = CVY_FIELDS(CVY_FIELD(Crew, rank, CVY_I32), CVY_ENTITY_FIELD(Crew, ship)));
CVY_TAG(Stunned, .kind = CVY_SPARSE);

SINGLE_TEST(the_views_give_fields_values_reactions_and_locality)
{
    const cvy_entity ship = cvy_spawn(world, CVY_ZERO(Crew), CVY_ZERO(Stunned));
    assert_true(cvy_spawn(world, CVY_ZERO(Crew)));
    ADD_IDLE("muster", .terms = CVY_TERMS(CVY_WHERE(Crew, rank, -2), CVY_WHERE(Crew, ship, ship)));
    ADD_IDLE("mirror", .local = true,
             .terms = CVY_TERMS(CVY_WITH(Stunned), CVY_REACT(Place), CVY_INDEX(Crew, rank),
                                CVY_INDEX(Crew, ship)));
    assert_ok(cvy_view_schedule(world, capture()));
    assert_captured("muster (2 entities): where Crew.rank = -2, where Crew.ship = #0.1\n");
    assert_captured("mirror (local) (1 entity): with Stunned, ");
    assert_captured("react to Place");
    assert_captured("read index of Crew.rank, read index of Crew.ship");
    assert_ok(cvy_view_dot(world, capture()));
    assert_captured("mirror (local)");
    assert_ok(cvy_view_report(world, capture()));
    assert_captured("\"local\":1,\"entities\":1,");
}

static void note_system(const cvy_system_info *system, void *context)
{
    char *notes = context;
    (void)snprintf(notes + strlen(notes), 60, "%s:%s:%d:%zu:%zu:%zu ", system->name, system->kind,
                   (int)system->group, system->terms.count, system->queries.count, system->entities);
}

SINGLE_TEST(systems_are_listed_in_order_with_their_matches)
{
    add_sample(world);
    char notes[1000] = "";
    assert_ok(cvy_inspect_systems(world, note_system, notes));
    assert_string_equal(notes, "initialization:group:0:0:0:0 simulation:group:0:0:0:0 physics:group:2:0:0:0 "
                               "fall:each:4:2:0:5 move:each:4:2:0:5 sum:each:2:2:0:6 look:run:2:1:1:6 "
                               "presentation:group:0:0:0:0 draw:exclusive:3:0:0:0 ");
}

static void note_conflict(const cvy_conflict_info *conflict, void *context)
{
    char *notes = context;
    (void)snprintf(notes + strlen(notes), 20, "%s%s ", conflict->first_name, conflict->second_name);
}

static void assert_conflicts(cvy_world *world, const char *expected)
{
    char notes[1000] = "";
    assert_ok(cvy_inspect_conflicts(world, note_conflict, notes));
    assert_string_equal(notes, expected);
}

#define ADD_WRITER(...) ADD_IDLE(__VA_ARGS__, .terms = CVY_TERMS(CVY_WRITE(Place)))

SINGLE_TEST(a_conflict_is_listed_though_the_graph_needs_no_edge_for_it)
{
    ADD_WRITER("a");
    ADD_WRITER("b");
    ADD_WRITER("c");
    assert_conflicts(world, "ab ac bc ");
}

SINGLE_TEST(constraints_tiers_and_root_groups_settle_a_conflict)
{
    cvy_group group = cvy_group_create(world, &(cvy_group_desc){.before = CVY_NAMES("between")});
    ADD_WRITER("a", .group = group);
    ADD_SYSTEM(.name = "between", .run = do_nothing);
    ADD_WRITER("b", .after = CVY_NAMES("between"));
    ADD_WRITER("c", .last = true);
    ADD_WRITER("d", .group = CVY_PRESENTATION);
    assert_conflicts(world, "");
    ADD_WRITER("e");
    assert_conflicts(world, "ae be ");
}

SINGLE_TEST(readers_and_disjoint_writers_do_not_conflict)
{
    ADD_IDLE("a", .terms = CVY_TERMS(CVY_WRITE(Place), CVY_READ(Speed), CVY_WITH(Asleep)));
    ADD_IDLE("b", .terms = CVY_TERMS(CVY_WRITE(Place), CVY_READ(Speed), CVY_WITHOUT(Asleep)));
    assert_conflicts(world, "");
}

SINGLE_TEST(a_groups_constraint_shows_as_a_join)
{
    cvy_group group = cvy_group_create(world, &(cvy_group_desc){.name = "early"});
    ADD_SYSTEM(.name = "a", .run = do_nothing, .group = group);
    ADD_SYSTEM(.name = "b", .run = do_nothing, .group = group);
    ADD_SYSTEM(.name = "c", .run = do_nothing, .after = CVY_NAMES("early"));
    assert_ok(cvy_view_schedule(world, capture()));
    assert_captured("    join 2\n        waits for a: constraint\n        waits for b: constraint\n"
                    "  c\n      waits for join 2: constraint\n");
}

SINGLE_TEST(views_say_when_they_leave_conflicts_out)
{
    for (int i = 0; i < 30; i++) {
        ADD_WRITER(NULL);
    }
    assert_ok(cvy_view_schedule(world, capture()));
    assert_captured("and more");
    assert_ok(cvy_view_report(world, capture()));
    assert_captured("\"moreConflicts\":1");
}

SINGLE_TEST(a_cycle_is_an_error_and_writes_nothing)
{
    ADD_WRITER("a", .after = CVY_NAMES("b"));
    ADD_WRITER("b", .after = CVY_NAMES("a"));
    assert_fails(test, cvy_view_dot(world, capture()), CVY_ERROR_CYCLE, "\"a\"");
    assert_string_equal(captured(), "");
}

SINGLE_TEST(every_view_says_how_often_a_group_runs)
{
    ADD_IDLE("rebuild", .group = cvy_group_create(world, &(cvy_group_desc){.name = "rare", .every = 20}));
    assert_ok(cvy_view_schedule(world, capture()));
    assert_captured("  rare: once in 20 ticks\n    rebuild");
    assert_ok(cvy_view_dot(world, capture()));
    assert_captured("label=\"rare\\nonce in 20 ticks\"; style=dashed;\n");
    assert_ok(cvy_view_report(world, capture()));
    assert_captured("\"pace\":\"once in 20 ticks\"");
}
