/* What readers of reactions are told of each kind of change. */
#include "followers/followers.h"
#include "support/ledger.h"

/* Types that hold one int: in tables, beside them, and local. */
#define FOR_EACH_STORAGE(type)                                                                               \
    for (const cvy_type *const *                                                                             \
             each_ = (const cvy_type *const[]){CVY_TYPE(Mass), CVY_TYPE(Burn), CVY_TYPE(Glow), NULL},        \
            *type = *each_;                                                                                  \
         type; type = *++each_)

static cvy_entity spawn_holder(cvy_world *world, const cvy_type *type, int value)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Red));
    assert_ok(cvy_set_type(world, entity, type, &value));
    return entity;
}

SINGLE_TEST(a_new_reader_is_told_of_every_holder_once)
{
    FOR_EACH_STORAGE(type)
    {
        const cvy_entity a = spawn_holder(world, type, 1), b = spawn_holder(world, type, 2);
        assert_ok(cvy_add(world, b, Blue));
        assert_told(world, type, NOBODY, LIST(a, b));
        const cvy_reactions *none = assert_told(world, type, NOBODY, NOBODY);
        assert_true(!none->removed && !none->added && !none->last_values);
    }
    assert_reactions(world, Heat, NOBODY, NOBODY);
}

SINGLE_TEST(direct_calls_give_the_net_change_and_the_last_values)
{
    FOR_EACH_STORAGE(type)
    {
        cvy_entity e[5];
        for (int i = 0; i < 5; i++) {
            e[i] = spawn_holder(world, type, i);
        }
        assert_told(world, type, NOBODY, ((cvy_entities){e, 5}));
        assert_ok(cvy_set_type(world, e[0], type, &(int){10}));
        assert_ok(cvy_remove_type(world, e[0], type));
        assert_ok(cvy_destroy(world, e[1]));
        assert_ok(cvy_remove_type(world, e[2], type));
        assert_ok(cvy_set_type(world, e[2], type, &(int){12}));
        assert_ok(cvy_remove_type(world, e[3], type));
        assert_ok(cvy_set_type(world, e[3], type, &(int){13}));
        assert_ok(cvy_remove_type(world, e[3], type));
        assert_ok(cvy_destroy(world, spawn_holder(world, type, 5)));
        const cvy_entity fresh = spawn_holder(world, type, 6);
        const cvy_reactions *told = assert_told(world, type, LIST(e[0], e[1], e[2], e[3]), LIST(e[2], fresh));
        for (int i = 0; i < 4; i++) {
            assert_int_equal(last_value(told, e[i]), i ? i : 10);
        }
    }
}

SINGLE_TEST(overwriting_switching_and_moving_are_no_reaction)
{
    const cvy_entity a = SPAWN(world, CVY_ZERO(Switch)), b = SPAWN(world, CVY_ZERO(Switch));
    assert_reactions(world, Switch, NOBODY, LIST(a, b));
    assert_ok(cvy_set(world, a, Switch, {1}));
    assert_ok(cvy_add(world, a, Switch));
    assert_ok(cvy_enable(world, a, Switch, false));
    assert_ok(cvy_add(world, a, Red));
    assert_ok(cvy_set_all(world, QUERY(world, CVY_WITH(Switch)), Switch, {2}));
    assert_reactions(world, Switch, NOBODY, NOBODY);
    assert_ok(cvy_remove(world, a, Switch));
    assert_int_equal(last_value(assert_reactions(world, Switch, LIST(a), NOBODY), a), 1);
}

SINGLE_TEST(a_reader_that_comes_late_hears_of_moves_between_tables_that_were_known_to_each_other)
{
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Number)), other = SPAWN(world, CVY_ZERO(Number));
    assert_ok(cvy_set(world, other, Mass, {2}));
    for (int i = 0; i < 3; i++) {
        assert_ok(cvy_remove(world, entity, Mass));
        assert_ok(cvy_set(world, entity, Mass, {1}));
    }
    assert_ok(cvy_remove(world, other, Mass));
    assert_ok(cvy_set(world, other, Mass, {2}));
    assert_reactions(world, Mass, NOBODY, LIST(entity, other));
    assert_ok(cvy_remove(world, entity, Mass));
    assert_int_equal(last_value(assert_reactions(world, Mass, LIST(entity), NOBODY), entity), 1);
}

SINGLE_TEST(tags_buffers_and_types_with_hooks_have_no_last_values)
{
    ledger_open();
    const cvy_entity entity = SPAWN(world, CVY_ZERO(Red), CVY_ZERO(Path), CVY_VALUE(Owner, {1}));
    const cvy_type *const types[] = {CVY_TYPE(Red), CVY_TYPE(Path), CVY_TYPE(Owner)};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_told(world, types[i], NOBODY, LIST(entity));
    }
    assert_ok(cvy_destroy(world, entity));
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_null(assert_told(world, types[i], LIST(entity), NOBODY)->last_values);
    }
    assert_destroyed(1);
}

enum story {
    SET_THEN_DESTROY,
    SET_THEN_REMOVE,
    REMOVE_THEN_ADD,
    SET_REMOVE_SET,
    REMOVE_SET_REMOVE,
    REMOVE_SET_DESTROY,
    DESTROY_THEN_SET,
    ONLY_REMOVE,
    ONLY_DESTROY,
    SET_AND_MOVE,
    STORIES
};

/* Records one of up to three commands. The entity's value is `old`, and the first that is set is `old + 1`.
 */
static void record_story(cvy_commands *commands, cvy_entity entity, const cvy_type *type, int old, int part)
{
    static const char *const scripts[STORIES] = {"sd ", "sr ", "ra ", "srs", "rsr",
                                                 "rsd", "ds ", "r  ", "d  ", "sm "};
    const char action = scripts[old % STORIES][part];
    assert_ok(action == 's'   ? cvy_defer_set_type(commands, entity, type, &(int){old + 1 + part})
              : action == 'r' ? cvy_defer_remove_type(commands, entity, type)
              : action == 'a' ? cvy_defer_add_type(commands, entity, type)
              : action == 'd' ? cvy_defer_destroy(commands, entity)
              : action == 'm' ? cvy_defer_add(commands, entity, Blue)
                              : CVY_OK);
}

/* Each entity's value starts as its place in the list. */
static void assert_stories_told(const cvy_reactions *told, const cvy_entity *entities, size_t count)
{
    int *olds = calloc(MIRROR_IDS, sizeof *olds);
    assert_non_null(olds);
    for (size_t i = 0; i < count; i++) {
        olds[cvy_entity_index(entities[i])] = (int)i;
    }
    assert_int_equal(told->removed_count, count / STORIES * (STORIES - 1));
    for (size_t i = 0; i < told->removed_count; i++) {
        const int old = olds[cvy_entity_index(told->removed[i])], story = old % STORIES;
        const bool was_set = story == SET_THEN_DESTROY || story == SET_THEN_REMOVE || story == SET_REMOVE_SET;
        CHECK(story != SET_AND_MOVE && ((const int *)told->last_values)[i] == old + was_set);
    }
    assert_int_equal(told->added_count, count / STORIES * 2);
    for (size_t i = 0; i < told->added_count; i++) {
        const int story = olds[cvy_entity_index(told->added[i])] % STORIES;
        CHECK(story == REMOVE_THEN_ADD || story == SET_REMOVE_SET);
    }
    free(olds);
}

/* Returns a hash of what a reader was told. */
static uint64_t play_stories(int workers, const cvy_type *type, size_t count, bool is_interleaved)
{
    fixture *test = fixture_open(workers);
    cvy_world *world = test->world;
    const cvy_entity *entities = SPAWN_NUMBERED(world, count);
    for (size_t i = 0; i < count; i++) {
        assert_ok(cvy_set_type(world, entities[i], type, &(int){(int)i}));
    }
    mirror *seen = mirror_create(type);
    mirror_ask(seen, world);
    cvy_commands *commands = cvy_commands_create(world);
    for (size_t i = 0; i < 3 * count; i++) {
        const size_t at = is_interleaved ? i % count : i / 3;
        record_story(commands, entities[at], type, (int)at, (int)(is_interleaved ? i / count : i % 3));
    }
    assert_applies(world, commands);
    const cvy_reactions *told = cvy_world_reactions_type(world, type);
    assert_stories_told(told, entities, count);
    mirror_apply(seen, told);
    assert_true(mirror_is_right(seen, world));
    const uint64_t history = seen->history;
    free(seen);
    fixture_close(test);
    return history;
}

SINGLE_TEST(folded_commands_tell_what_they_would_one_by_one)
{
    const cvy_type *const types[] = {CVY_TYPE(Mass), CVY_TYPE(Switch), CVY_TYPE(Burn)};
    for (size_t i = 0; i < 2 * COUNT_OF(types); i++) {
        play_stories(1, types[i / 2], STORIES, i % 2);
        play_stories(1, types[i / 2], (size_t)20 * STORIES, i % 2);
    }
}

SINGLE_TEST(a_merge_that_is_cut_into_parts_tells_the_same_in_the_same_order)
{
    for (int is_interleaved = 0; is_interleaved <= 1; is_interleaved++) {
        const uint64_t history = play_stories(1, CVY_TYPE(Mass), 20000, is_interleaved);
        assert_int_equal(play_stories(2, CVY_TYPE(Mass), 20000, is_interleaved), history);
        assert_int_equal(play_stories(8, CVY_TYPE(Mass), 20000, is_interleaved), history);
    }
}

/* For entities from SPAWN_NUMBERED in a new world. */
static void assert_last_numbers(const cvy_reactions *told, const cvy_entity *entities, size_t count)
{
    assert_int_equal(told->removed_count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(entities[((const Number *)told->last_values)[i].value], told->removed[i]);
    }
}

static void destroy_two_in_three(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (cvy_read(batch, Number)[i].value % 3) {
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            cvy_defer_spawn(batch->commands, CVY_VALUE(Number, {-3}));
        }
    }
}

WORLD_TEST(last_values_are_read_before_other_rows_fill_their_holes)
{
    const cvy_entity *entities = SPAWN_NUMBERED(world, 30000);
    assert_int_equal(cvy_world_reactions(world, Number)->added_count, 30000);
    SYSTEM(world, .each = destroy_two_in_three, .terms = CVY_TERMS(CVY_READ(Number)));
    assert_steps(world);
    const cvy_reactions *told = cvy_world_reactions(world, Number);
    assert_last_numbers(told, entities, 20000);
    assert_int_equal(told->added_count, 20000);
}

SINGLE_TEST(an_entity_that_is_spawned_and_destroyed_in_one_merge_is_no_reaction)
{
    assert_reactions(world, Mass, NOBODY, NOBODY);
    assert_reactions(world, Burn, NOBODY, NOBODY);
    cvy_commands *commands = cvy_commands_create(world);
    cvy_defer_destroy(commands, cvy_defer_spawn(commands, CVY_ZERO(Mass), CVY_ZERO(Burn)));
    cvy_defer_destroy(commands, cvy_defer_spawn(commands, CVY_ZERO(Mass)));
    const cvy_entity pending = cvy_defer_spawn(commands, CVY_ZERO(Mass), CVY_ZERO(Red));
    cvy_defer_remove(commands, pending, Mass);
    cvy_defer_set(commands, pending, Mass, {2});
    assert_applies(world, commands);
    assert_reactions(world, Burn, NOBODY, NOBODY);
    const cvy_reactions *told = cvy_world_reactions(world, Mass);
    assert_true(told->removed_count == 0 && told->added_count == 1);
    assert_value(world, told->added[0], Mass, 2);
}

WORLD_TEST(whole_query_changes_tell_of_every_row)
{
    const cvy_query red = QUERY(world, CVY_WITH(Red));
    cvy_commands *commands = cvy_commands_create(world);
    for (int way = 0; way < 6; way++) {
        const cvy_entity *entities = SPAWN_NUMBERED(world, MANY, CVY_TYPE(Red));
        assert_int_equal(cvy_world_reactions(world, Number)->added_count, MANY);
        assert_ok(way == 0   ? cvy_remove_all(world, red, Number)
                  : way == 1 ? cvy_destroy_all(world, red)
                  : way == 2 ? cvy_add_all(world, red, cvy_disabled)
                  : way == 3 ? cvy_defer_remove_all(commands, red, Number)
                  : way == 4 ? cvy_defer_destroy_all(commands, red)
                             : cvy_destroy_many(world, entities, MANY));
        assert_applies(world, commands);
        assert_last_numbers(cvy_world_reactions(world, Number), entities, MANY);
        assert_ok(cvy_destroy_all(world, red));
    }
    SPAWN_NUMBERED(world, MANY, CVY_TYPE(Red));
    FOR_EACH_STORAGE(type)
    {
        assert_told(world, type, NOBODY, NOBODY);
        assert_ok(cvy_set_all_type(world, red, type, &(int){7}));
        assert_int_equal(cvy_world_reactions_type(world, type)->added_count, MANY);
        assert_ok(cvy_remove_all_type(world, red, type));
        const cvy_reactions *told = cvy_world_reactions_type(world, type);
        assert_int_equal(told->removed_count, MANY);
        assert_int_equal(last_value(told, told->removed[MANY - 1]), 7);
    }
}

SINGLE_TEST(cascades_of_the_hierarchy_and_of_relations_are_told)
{
    FOR_EACH_STORAGE(type)
    {
        const cvy_entity root = spawn_holder(world, type, 1), child = spawn_holder(world, type, 2);
        const cvy_entity part = spawn_holder(world, type, 3), ship = SPAWN(world, CVY_VALUE(Docked, {part}));
        assert_ok(cvy_set_parent(world, child, root));
        assert_ok(cvy_set(world, part, PartOf, {child}));
        assert_told(world, type, NOBODY, LIST(root, child, part));
        assert_reactions(world, Docked, NOBODY, LIST(ship));
        assert_ok(cvy_destroy(world, root));
        const cvy_reactions *told = assert_told(world, type, LIST(root, child, part), NOBODY);
        assert_true(last_value(told, root) == 1 && last_value(told, child) == 2);
        assert_int_equal(last_value(told, part), 3);
        told = assert_reactions(world, Docked, LIST(ship), NOBODY);
        assert_int_equal(((const Docked *)told->last_values)->target, part);
    }
}

SINGLE_TEST(a_cleanup_component_is_lost_when_it_is_removed_and_the_others_when_the_entity_is_destroyed)
{
    const cvy_entity entity =
        SPAWN(world, CVY_VALUE(Handle, {1}), CVY_VALUE(Mass, {2}), CVY_VALUE(Burn, {3}));
    assert_reactions(world, Handle, NOBODY, LIST(entity));
    assert_reactions(world, Mass, NOBODY, LIST(entity));
    assert_reactions(world, Burn, NOBODY, LIST(entity));
    assert_reactions(world, cvy_destroyed, NOBODY, NOBODY);
    assert_ok(cvy_destroy(world, entity));
    assert_reactions(world, Handle, NOBODY, NOBODY);
    assert_int_equal(last_value(assert_reactions(world, Mass, LIST(entity), NOBODY), entity), 2);
    assert_int_equal(last_value(assert_reactions(world, Burn, LIST(entity), NOBODY), entity), 3);
    assert_reactions(world, cvy_destroyed, NOBODY, LIST(entity));
    assert_ok(cvy_remove(world, entity, Handle));
    assert_int_equal(last_value(assert_reactions(world, Handle, LIST(entity), NOBODY), entity), 1);
    assert_reactions(world, cvy_destroyed, LIST(entity), NOBODY);
}

SINGLE_TEST(a_disabled_entity_counts_as_lacking_every_type_but_that_tag)
{
    FOR_EACH_STORAGE(type)
    {
        const cvy_entity root = spawn_holder(world, type, 1), child = spawn_holder(world, type, 2);
        assert_ok(cvy_set_parent(world, child, root));
        assert_told(world, type, NOBODY, LIST(root, child));
        assert_ok(cvy_add(world, root, cvy_disabled));
        assert_int_equal(last_value(assert_told(world, type, LIST(root, child), NOBODY), child), 2);
        assert_reactions(world, cvy_disabled, NOBODY, LIST(root, child));
        assert_ok(cvy_remove_type(world, child, type));
        assert_told(world, type, NOBODY, NOBODY);
        assert_ok(cvy_remove(world, root, cvy_disabled));
        assert_told(world, type, NOBODY, LIST(root));
        assert_ok(cvy_add(world, root, cvy_disabled));
        assert_ok(cvy_destroy(world, root));
        assert_told(world, type, LIST(root), NOBODY);
        assert_reactions(world, cvy_disabled, LIST(root, child), NOBODY);
    }
}

SINGLE_TEST(a_prefab_is_no_reaction_and_its_instances_are)
{
    assert_reactions(world, Mass, NOBODY, NOBODY);
    assert_reactions(world, Burn, NOBODY, NOBODY);
    const cvy_entity prefab = SPAWN(world, CVY_ZERO(Mass), CVY_ZERO(cvy_prefab));
    made(cvy_spawn_child(world, prefab, CVY_ZERO(Burn)));
    assert_reactions(world, Mass, NOBODY, NOBODY);
    assert_reactions(world, Burn, NOBODY, NOBODY);
    cvy_entity roots[2];
    assert_ok(cvy_instantiate(world, prefab, 2, roots));
    assert_ok(cvy_destroy(world, prefab));
    assert_reactions(world, Mass, NOBODY, LIST(roots[0], roots[1]));
    assert_reactions(
        world, Burn, NOBODY,
        LIST(cvy_get_links(world, roots[0]).first_child, cvy_get_links(world, roots[1]).first_child));
}

SINGLE_TEST(a_scene_is_lost_by_the_world_that_it_leaves_and_gained_by_the_one_that_it_joins)
{
    fixture *other = fixture_open(1);
    const cvy_type *const types[] = {CVY_TYPE(Mass), CVY_TYPE(Burn)};
    for (size_t i = 0; i < 2 * COUNT_OF(types); i++) {
        const cvy_type *type = types[i / 2];
        const cvy_query query = i % 2 ? QUERY(world, CVY_WITH(Red)) : 0;
        const cvy_entity entity = spawn_holder(world, type, 4);
        cvy_entity copy = entity, moved = entity;
        assert_told(world, type, NOBODY, LIST(entity));
        assert_told(other->world, type, NOBODY, NOBODY);
        assert_ok(cvy_scene_copy(other->world, world, query, &copy, 1));
        assert_told(world, type, NOBODY, NOBODY);
        assert_ok(cvy_scene_move(other->world, world, query, &moved, 1));
        assert_int_equal(last_value(assert_told(world, type, LIST(entity), NOBODY), entity), 4);
        assert_told(other->world, type, NOBODY, LIST(copy, moved));
    }
    fixture_close(other);
}

SINGLE_TEST(a_trim_loses_nothing_that_a_reader_has_yet_to_read)
{
    const cvy_entity early = SPAWN(world, CVY_ZERO(Heat));
    const cvy_entity *entities = SPAWN_NUMBERED(world, MANY);
    mirror *seen = mirror_create(CVY_TYPE(Number));
    mirror_ask(seen, world);
    assert_ok(cvy_destroy(world, early));
    assert_ok(cvy_destroy_many(world, entities + 2, MANY - 2));
    SPAWN(world, CVY_ZERO(Number), CVY_ZERO(Red));
    assert_ok(cvy_world_trim(world));
    assert_ok(cvy_destroy(world, entities[0]));
    const cvy_reactions *told = cvy_world_reactions(world, Number);
    assert_last_numbers(told, entities, MANY - 1);
    mirror_apply(seen, told);
    assert_true(mirror_is_right(seen, world));
    free(seen);
}

/* Each batch expects the counts in its context. */
static void check_counts(cvy_batch *batch)
{
    const size_t *expected = batch->context;
    const cvy_reactions *told = cvy_read_reactions(batch, Mass);
    const size_t removed = told->removed_count, added = told->added_count;
    const Mass *last = told->last_values;
    const cvy_entity *gone = told->removed, *fresh = told->added;
    CHECK(removed == expected[0] && !gone == !removed && (!removed || last[0].value == 5));
    CHECK(added == expected[1] && (!added || cvy_has(batch->world, fresh[added - 1], Mass)));
}

WORLD_TEST(every_batch_of_every_kind_of_system_gets_the_same_lists)
{
    size_t expected[2] = {0, 2};
    SPAWN_NUMBERED(world, MANY);
    const cvy_entity a = SPAWN(world, CVY_VALUE(Mass, {5})), b = SPAWN(world, CVY_VALUE(Mass, {5}));
    const cvy_terms *both = CVY_TERMS(CVY_REACT(Mass));
    const cvy_terms *by_row = CVY_TERMS(CVY_READ(Number), CVY_REACT(Mass));
    SYSTEM(world, .each = increment_numbers, .terms = CVY_TERMS(CVY_WRITE(Number)));
    SYSTEM(world, .each = check_counts, .terms = by_row, .context = expected, .grain = 64);
    SYSTEM(world, .each = check_counts, .terms = by_row, .context = expected, .local = true);
    SYSTEM(world, .run = check_counts, .terms = both, .context = expected);
    SYSTEM(world, .run = check_counts, .terms = both, .context = expected, .local = true);
    SYSTEM(world, .exclusive = check_counts, .terms = both, .context = expected);
    assert_steps(world);
    assert_ok(cvy_destroy(world, a));
    assert_ok(cvy_remove(world, b, Mass));
    assert_ok(cvy_add(world, b, Mass));
    expected[0] = 2, expected[1] = 1;
    assert_steps(world);
    expected[0] = expected[1] = 0;
    assert_steps(world);
    assert_reactions(world, Mass, NOBODY, LIST(b));
}

static void react_on_odd_frames(cvy_batch *batch)
{
    if (batch->frame % 2) {
        mirror_react(batch);
    }
}

WORLD_TEST(a_system_that_is_skipped_or_does_not_ask_gets_the_net_change_later)
{
    mirror *seen[4];
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        seen[i] = mirror_create(CVY_TYPE(Mass));
    }
    const cvy_terms *both = CVY_TERMS(CVY_REACT(Mass));
    const cvy_system disabled = mirror_system(seen[0], world, "disabled", false);
    SYSTEM(world, .run = react_on_odd_frames, .terms = both, .context = seen[1]);
    SYSTEM(world, .run = mirror_react, .terms = both, .context = seen[2],
           .needs = CVY_QUERIES(QUERY(world, CVY_WITH(Blue))));
    SYSTEM(world, .each = mirror_react, .context = seen[3],
           .terms = CVY_TERMS(CVY_WITH(Blue), CVY_REACT(Mass)));
    for (int round = 0; round < 2; round++) {
        const cvy_entity brief = SPAWN(world, CVY_ZERO(Mass));
        SPAWN(world, CVY_ZERO(Mass));
        assert_ok(cvy_system_enable(world, disabled, false));
        assert_steps(world);
        for (size_t i = 0; i < COUNT_OF(seen); i++) {
            assert_int_equal(seen[i]->count, round);
        }
        assert_ok(cvy_destroy(world, brief));
        const cvy_entity blue = SPAWN(world, CVY_ZERO(Blue));
        assert_ok(cvy_system_enable(world, disabled, true));
        assert_steps(world);
        assert_ok(cvy_destroy(world, blue));
    }
    for (size_t i = 0; i < COUNT_OF(seen); i++) {
        assert_true(mirror_is_right(seen[i], world));
        free(seen[i]);
    }
}

static void keep_reactions(cvy_batch *batch)
{
    const cvy_reactions *told = cvy_read_reactions(batch, Mass);
    *(cvy_reactions *)batch->context = told ? *told : (cvy_reactions){0};
}

SINGLE_TEST(a_system_that_declares_a_reaction_twice_is_one_reader)
{
    cvy_reactions told = {0};
    SYSTEM(world, .run = keep_reactions, .terms = CVY_TERMS(CVY_REACT(Mass), CVY_REACT(Mass)),
           .context = &told);
    for (int round = 0; round < 3; round++) {
        const cvy_entity entity = SPAWN(world, CVY_ZERO(Mass));
        assert_steps(world);
        assert_true(told.added_count == 1 && told.removed_count == 0);
        assert_ok(cvy_destroy(world, entity));
        assert_steps(world);
        assert_true(told.added_count == 0 && told.removed_count == 1);
    }
}

static void replace_the_added(cvy_batch *batch)
{
    mirror_react(batch);
    const cvy_reactions *told = cvy_read_reactions(batch, Number);
    const cvy_entity *added = told->added;
    const size_t count = told->added_count;
    CHECK(count == MANY);
    for (size_t i = 0; i < count; i++) {
        CHECK(cvy_spawn(batch->world, CVY_ZERO(Number)) && !cvy_destroy(batch->world, added[i]));
    }
    CHECK(cvy_read_reactions(batch, Number)->added == added);
}

SINGLE_TEST(an_exclusive_system_may_change_the_world_as_it_reads_and_hears_of_that_next_time)
{
    mirror *seen = mirror_create(CVY_TYPE(Number));
    SPAWN_NUMBERED(world, MANY);
    SYSTEM(world, .exclusive = replace_the_added, .context = seen, .terms = CVY_TERMS(CVY_REACT(Number)));
    for (int frame = 0; frame < 3; frame++) {
        assert_steps(world);
        assert_int_equal(seen->count, MANY);
    }
    free(seen);
}

SINGLE_TEST(destroying_one_reader_leaves_the_others)
{
    mirror *seen[3];
    cvy_system systems[3];
    for (size_t i = 0; i < 3; i++) {
        seen[i] = mirror_create(CVY_TYPE(Mass));
        systems[i] = mirror_system(seen[i], world, NULL, i == 2);
    }
    for (size_t i = 0; i < 3; i++) {
        SPAWN(world, CVY_ZERO(Mass));
        assert_steps(world);
        assert_true(mirror_is_right(seen[(i + 1) % 3], world));
        assert_ok(cvy_system_destroy(world, systems[(i + 1) % 3]));
        free(seen[(i + 1) % 3]);
    }
}

static void ask_as_the_host(cvy_batch *batch)
{
    CHECK(!cvy_world_reactions(batch->world, Mass));
}

SINGLE_TEST(reactions_are_refused_to_whoever_did_not_or_cannot_declare_them)
{
    cvy_reactions told = {.added_count = 9};
    cvy_system system = SYSTEM(world, .name = "nosy", .run = keep_reactions, .context = &told,
                               .terms = CVY_TERMS(CVY_LOOKUP(Mass)));
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "nosy", "Mass", "CVY_REACT");
    assert_int_equal(told.added_count, 0);
    assert_ok(cvy_system_destroy(world, system));
    system = SYSTEM(world, .name = "alone", .exclusive = ask_as_the_host);
    assert_fails(test, cvy_world_step(world, 1), CVY_ERROR_ACCESS, "alone", "Mass");
    assert_ok(cvy_system_destroy(world, system));

    const cvy_entity_job_desc job = {.each = do_nothing, .terms = CVY_TERMS(CVY_REACT(Mass))};
    assert_fails(test, cvy_entity_job_run(world, &job), CVY_ERROR_ARGUMENT, "cvy_world_reactions");
    assert_refused(test, cvy_query_create(world, CVY_TERMS(CVY_REACT(Mass))), CVY_ERROR_ARGUMENT, "Mass");
    const cvy_system_desc simulated = {.name = "sim", .run = do_nothing, .terms = CVY_TERMS(CVY_REACT(Glow))};
    assert_refused(test, cvy_system_create(world, &simulated), CVY_ERROR_ACCESS, "sim", "Glow");
    assert_refused(test, cvy_world_reactions_type(world, NULL), CVY_ERROR_ARGUMENT, "null");
}
