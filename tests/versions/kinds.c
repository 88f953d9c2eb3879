/* Saves loaded by programs in which a type has another kind, or an enum has other numbers. */
#include "save/seal.h"
#include "versions/patches.h"

#include <stdlib.h>

#define AMOUNT_AS(called, sort) VERSION_OF(called, Amount, .kind = (sort), .fields = AMOUNT_FIELDS)

WORLD_TEST(a_component_can_become_sparse_and_come_back)
{
    const old_game game = old_game_handles();
    const cvy_type *sparse = AMOUNT_AS("Armour", CVY_SPARSE);
    assert_ok(load_patched(world, sparse));
    assert_true(amount_of(world, game.ann, sparse) == 3 && amount_of(world, game.bob, sparse) == 4);
    /* These two differed only by their armour, and now share a table. */
    assert_true(cvy_get(world, game.ann, Raw)->value == 44 && cvy_get(world, game.cat, Raw)->value == 45);
    assert_false(cvy_has_type(world, game.cat, sparse));
    assert_ok(cvy_world_validate(world));

    fixture *back = fixture_open(test->workers), *original = fixture_open(1);
    build_old_game(original->world);
    assert_ok(transfer(world, back->world, CVY_TYPES(CVY_TYPE(Armour), CVY_TYPE(Note))));
    assert_false(cvy_world_diff(back->world, original->world, NULL));
    fixture_close(back);
    fixture_close(original);
}

WORLD_TEST(tables_of_many_chunks_merge_when_a_tag_becomes_sparse)
{
    enum {
        EACH = 2500
    };
    static cvy_entity entities[2 * EACH];
    fixture *source = fixture_open(1);
    for (int i = 0; i < 2 * EACH; i++) {
        entities[i] = cvy_spawn(source->world, CVY_VALUE(Armour, {i}), CVY_VALUE(Shield, {-i}));
        assert_ok(cvy_enable(source->world, entities[i], Shield, i % 3));
        assert_ok(i % 2 ? cvy_add(source->world, entities[i], Stunned) : CVY_OK);
    }
    const cvy_type *sparse = TAG_NAMED("Stunned", .kind = CVY_SPARSE);
    assert_ok(transfer(source->world, world, CVY_TYPES(sparse)));
    for (int i = 0; i < 2 * EACH; i++) {
        assert_int_equal(cvy_get(world, entities[i], Armour)->value, i);
        assert_int_equal(cvy_enabled(world, entities[i], Shield), i % 3 != 0);
        assert_int_equal(cvy_has_type(world, entities[i], sparse), i % 2);
    }
    fixture_close(source);
}

SINGLE_TEST(a_component_that_becomes_enableable_is_on)
{
    const cvy_type *switched = AMOUNT_AS("Armour", CVY_ENABLEABLE);
    assert_ok(load_patched(world, switched));
    assert_true(cvy_enabled_type(world, old_game_handles().ann, switched));
    assert_int_equal(amount_of(world, old_game_handles().ann, switched), 3);
    assert_int_equal(cvy_query_count(world, old_game_handles().shields_off), 1);
}

SINGLE_TEST(lost_switches_and_the_queries_of_them_are_warned_of)
{
    const cvy_type *plain = AMOUNT_AS("Shield", 0);
    assert_ok(load_patched(world, plain));
    assert_warnings(test, "type Shield", "switched off", "type Shield", "query");
    assert_int_equal(amount_of(world, old_game_handles().bob, plain), 30);
}

SINGLE_TEST(an_entity_ends_if_what_it_waited_with_is_no_longer_for_cleanup)
{
    const old_game game = old_game_handles();
    assert_ok(load_patched(world, AMOUNT_AS("Ticket", 0)));
    assert_warnings(test, "type Ticket", "cleanup");
    assert_false(cvy_alive(world, game.gone));
    assert_int_equal(cvy_world_count(world), 3);
    assert_int_equal(cvy_entity_index(cvy_spawn(world)), cvy_entity_index(game.gone));
}

SINGLE_TEST(a_component_can_become_one_for_cleanup)
{
    const cvy_type *lasting = AMOUNT_AS("Armour", CVY_CLEANUP);
    assert_ok(load_patched(world, lasting));
    assert_ok(cvy_destroy(world, old_game_handles().ann));
    assert_int_equal(amount_of(world, old_game_handles().ann, lasting), 3);
}

SINGLE_TEST(a_tag_that_gains_data_has_its_default)
{
    const cvy_type *timed =
        VERSION_OF("Stunned", Amount, .fields = AMOUNT_FIELDS, .defaults = CVY_DEFAULTS(Amount, {60}));
    assert_ok(load_patched(world, timed));
    assert_int_equal(amount_of(world, old_game_handles().bob, timed), 60);
}

SINGLE_TEST(data_of_what_is_now_a_tag_is_warned_of)
{
    const cvy_type *armour = TAG_NAMED("Armour", .kind = 0);
    assert_ok(cvy_claim_hooks_type(world, TAG_NAMED("Score", .kind = 0)));
    assert_ok(load_patched(world, armour));
    assert_warnings(test, "type Armour", "left out", "type Score", "resource");
    assert_true(cvy_has_type(world, old_game_handles().ann, armour));
    assert_false(cvy_has_type(world, old_game_handles().cat, armour));
}

SINGLE_TEST(a_tag_can_become_inherited)
{
    const cvy_type *inherited = TAG_NAMED("Stunned", .kind = CVY_INHERITED);
    assert_ok(load_patched(world, inherited));
    assert_true(cvy_has_type(world, cvy_spawn_child(world, old_game_handles().bob), inherited));
}

SINGLE_TEST(a_value_becomes_a_buffer_of_one_item_and_a_buffer_keeps_its_first)
{
    cvy_type layers = *CVY_TYPE(Debts);
    layers.name = "Armour";
    layers.key = 0;
    const cvy_type *debt = AMOUNT_AS("Debts", 0);
    assert_ok(cvy_claim_hooks_type(world, debt));
    assert_ok(load_patched(world, &layers));
    assert_warnings(test, "type Debts", "first");
    const Debts *armour = cvy_get_type(world, old_game_handles().bob, &layers);
    assert_true(armour->count == 1 && cvy_items(armour)[0].value == 4);
    assert_int_equal(amount_of(world, old_game_handles().bob, debt), 5);
}

SINGLE_TEST(what_has_become_local_is_left_out_with_a_warning)
{
    const cvy_type *armour = AMOUNT_AS("Armour", CVY_LOCAL), *score = AMOUNT_AS("Score", CVY_LOCAL);
    assert_ok(cvy_claim_hooks_type(world, score));
    assert_ok(load_patched(world, armour));
    assert_warnings(test, "type Armour", "local", "type Score", "local");
    assert_false(cvy_has_type(world, old_game_handles().ann, armour));
    assert_null(cvy_get_resource_type(world, score));
    assert_int_equal(cvy_get(world, old_game_handles().ann, Hero)->hp, 70);
}

SINGLE_TEST(transient_data_loads_as_its_default)
{
    const cvy_type *passing = VERSION_OF("Armour", Amount, .kind = CVY_TRANSIENT, .fields = AMOUNT_FIELDS,
                                         .defaults = CVY_DEFAULTS(Amount, {-1}));
    assert_ok(load_patched(world, passing));
    assert_int_equal(amount_of(world, old_game_handles().ann, passing), 3);
    assert_ok(transfer(world, world, NULL));
    assert_int_equal(amount_of(world, old_game_handles().ann, passing), -1);
}

typedef struct Order {
    int32_t verb;
    union {
        int32_t place;
        float seconds;
    };
} Order;

#define ORDER_WITH(moves, waits, ...)                                                                        \
    VERSION_OF("Order", Order,                                                                               \
               .fields = CVY_FIELDS(CVY_FIELD(Order, verb, CVY_I32),                                         \
                                    CVY_FIELD(Order, place, CVY_I32 | CVY_WHEN(moves)),                      \
                                    CVY_FIELD(Order, seconds, CVY_F32 | CVY_WHEN(waits))),                   \
               .details = CVY_DETAILS(CVY_ENUM(verb, __VA_ARGS__)),                                          \
               .defaults = CVY_DEFAULTS(Order, {.verb = 9}))

SINGLE_TEST(constants_and_the_union_members_that_they_select_follow_their_names)
{
    const cvy_type *was = ORDER_WITH(0, 1, {"move", 0}, {"wait", 1}, {"flee", 2}, {"dance", 3}, {"idle", 9});
    const cvy_type *now =
        ORDER_WITH(1, 3, {"guard", 0}, {"move", 1}, {"retreat", 2}, {"wait", 3}, {"idle", 9});
    const Order before[] = {{0, {.place = 12}}, {1, {.seconds = 1.5f}}, {2, {0}}, {3, {0}}, {77, {0}}};
    const Order after[] = {{1, {.place = 12}}, {3, {.seconds = 1.5f}}, {2, {0}}, {9, {0}}, {77, {0}}};
    cvy_entity entities[COUNT_OF(before)];
    fixture *source = fixture_open(1);
    assert_ok(
        cvy_spawn_many_values(source->world, COUNT_OF(before), entities, &(cvy_value){was, before, 1, 0}, 1));
    const cvy_query moving = cvy_query_create(
        source->world, CVY_TERMS({was, CVY_ACCESS_WHERE, 0, (uintptr_t) & (cvy_field_value){"verb", 0}}));
    assert_ok(transfer(source->world, world, CVY_TYPES(now)));
    assert_warnings(test, "field verb of type Order", "constant");
    for (size_t i = 0; i < COUNT_OF(after); i++) {
        assert_memory_equal(cvy_get_type(world, entities[i], now), &after[i], sizeof(Order));
    }
    cvy_entity match = 0;
    assert_true(cvy_query_entities(world, moving, &match, 1) == 1 && match == entities[0]);
    fixture_close(source);
}

#define TERM_ON_VERB(type, access, number)                                                                   \
    CVY_TERMS({type, CVY_ACCESS_##access, 0, (uintptr_t) & (cvy_field_value){"verb", number}})

SINGLE_TEST(a_query_for_a_removed_constant_does_not_match_the_one_that_took_its_number)
{
    const cvy_type *was = ORDER_WITH(0, 1, {"move", 0}, {"wait", 1}, {"idle", 9});
    const cvy_type *now = ORDER_WITH(5, 0, {"wait", 0}, {"idle", 9});
    fixture *source = fixture_open(1);
    assert_ok(cvy_set_type(source->world, cvy_spawn(source->world), was, &(Order){1, {.seconds = 2}}));
    const cvy_query moving = cvy_query_create(source->world, TERM_ON_VERB(was, WHERE, 0));
    const cvy_query waiting = cvy_query_create(source->world, TERM_ON_VERB(was, WHERE, 1));
    assert_ok(transfer(source->world, world, CVY_TYPES(now)));
    assert_warnings(test, "type Order", "query");
    assert_int_equal(cvy_query_count(world, waiting), 1);
    assert_fails(test, cvy_query_destroy(world, moving), CVY_ERROR_STALE, "query");
    fixture_close(source);
}

/* The patched game saves the migrated query under its old handle, which its next run gives to another. */
SINGLE_TEST(a_save_with_a_migrated_query_loads_where_the_program_has_made_its_queries)
{
    const cvy_type *was = ORDER_WITH(0, 1, {"move", 0}, {"wait", 1}, {"idle", 9});
    const cvy_type *now = ORDER_WITH(1, 0, {"wait", 0}, {"move", 1}, {"idle", 9});
    fixture *released = fixture_open(1), *patched = fixture_open(1);
    assert_ok(cvy_set_type(released->world, cvy_spawn(released->world), was, &(Order){1, {.seconds = 2}}));
    assert_true(cvy_query_create(released->world, TERM_ON_VERB(was, WHERE, 0)));
    assert_ok(transfer(released->world, patched->world, CVY_TYPES(now)));
    const cvy_query waiting = cvy_query_create(world, TERM_ON_VERB(now, WHERE, 0));
    assert_ok(transfer(patched->world, world, NULL));
    assert_int_equal(cvy_query_count(world, waiting), 1);
    fixture_close(released);
    fixture_close(patched);
}

typedef struct Errand {
    int32_t verb;
    union {
        struct {
            int32_t place, pace;
        };
        double seconds;
    };
} Errand;

SINGLE_TEST(a_new_member_of_a_union_is_not_filled_from_the_default_of_another)
{
    static const Errand waits = {1, {.seconds = 1.5}};
    const cvy_type *now = VERSION_OF("Order", Errand, .defaults = &waits,
                                     .fields = CVY_FIELDS(CVY_FIELD(Errand, verb, CVY_I32),
                                                          CVY_FIELD(Errand, place, CVY_I32 | CVY_WHEN(0)),
                                                          CVY_FIELD(Errand, pace, CVY_I32 | CVY_WHEN(0)),
                                                          CVY_FIELD(Errand, seconds, CVY_F64 | CVY_WHEN(1))));
    fixture *source = fixture_open(1);
    const cvy_entity walker = cvy_spawn(source->world);
    assert_ok(cvy_set_type(source->world, walker, ORDER_WITH(0, 1, {"move", 0}), &(Order){0, {.place = 12}}));
    assert_ok(transfer(source->world, world, CVY_TYPES(now)));
    const Errand *errand = cvy_get_type(world, walker, now);
    assert_int_equal(errand->place, 12);
    assert_int_equal(errand->pace, 0);
    fixture_close(source);
}

static void count_reactions(cvy_batch *batch)
{
    const cvy_type *type = batch->context;
    size_t events = 0;
    const cvy_reactions *told = cvy_read_reactions_type(batch, type);
    const Amount *last = told->last_values;
    cvy_receive_type(batch, type, &events);
    *(Amount *)batch->state = (Amount){(int32_t)events * 1000 + (told->removed_count ? last->value : 0)};
}

static const Amount *add_listener(cvy_world *world, const cvy_type *type)
{
    return cvy_system_state(
        world,
        cvy_system_create(world, &(cvy_system_desc){.name = "listen",
                                                    .terms = CVY_TERMS({type, CVY_ACCESS_REACT, 0, 0},
                                                                       {type, CVY_ACCESS_RECEIVE, 0, 0}),
                                                    .run = count_reactions,
                                                    .context = (void *)type,
                                                    .state_size = sizeof(Amount)}));
}

SINGLE_TEST(a_system_keeps_its_place_in_the_events_and_reactions_of_a_renamed_type)
{
    const cvy_type *mail =
        VERSION_OF("Mail", Amount, .fields = AMOUNT_FIELDS, .former_names = CVY_FORMER_NAMES("Armour"));
    fixture *source = fixture_open(1);
    add_listener(source->world, CVY_TYPE(Armour));
    const cvy_entity entity = cvy_spawn(source->world, CVY_VALUE(Armour, {42}));
    assert_ok(cvy_world_send(source->world, Armour, {1}));
    assert_ok(cvy_world_step(source->world, 1));
    assert_ok(cvy_world_send(source->world, Armour, {2}));
    assert_ok(cvy_destroy(source->world, entity));
    const Amount *heard = add_listener(world, mail);
    assert_ok(transfer(source->world, world, NULL));
    assert_ok(cvy_world_step(world, 1));
    assert_int_equal(heard->value, 1042);
    fixture_close(source);
}

/* Each byte of the descriptions and tables in turn, behind a good checksum. */
SINGLE_TEST(a_damaged_file_that_needs_migration_gives_a_valid_world_or_none)
{
    fixture *source = fixture_open(1);
    const old_game game = build_old_game(source->world);
    const cvy_type *order = ORDER_WITH(0, 1, {"move", 0}, {"wait", 1});
    assert_ok(cvy_add_type(source->world, game.ann, order));
    assert_ok(cvy_add_type(source->world, game.ann, AMOUNT_AS("Mark", CVY_SPARSE)));
    assert_ok(cvy_set_parent(source->world, game.cat, game.ann));
    saved file = save(source->world);
    const cvy_types *types =
        CVY_TYPES(ORDER_WITH(1, 0, {"move", 1}, {"wait", 0}), AMOUNT_AS("Mark", 0), CVY_TYPE(Note),
                  AMOUNT_AS("Armour", CVY_SPARSE), AMOUNT_AS("Ticket", 0), AMOUNT_AS("Debts", 0));
    size_t loaded = 0;
    for (size_t at = 0; at < file.size; at++) {
        fixture *target = fixture_open(1);
        ((unsigned char *)file.bytes)[at] ^= (unsigned char)(1U << at % 3);
        seal(file.bytes, file.size);
        loaded += cvy_world_load_memory(target->world, file.bytes, file.size, types) == CVY_OK;
        ((unsigned char *)file.bytes)[at] ^= (unsigned char)(1U << at % 3);
        target->errors.count = 0;
        fixture_close(target);
    }
    assert_in_range(loaded, 100, file.size - 100);
    free(file.bytes);
    fixture_close(source);
}
