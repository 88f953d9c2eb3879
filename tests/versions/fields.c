/* A file that release 1.0 wrote, loaded by programs whose fields have changed. */
#include "versions/patches.h"

#include <math.h>
#include <stdlib.h>

static const cvy_type *const slot_type = VERSION_OF(
    "Slot", Slot, .fields = CVY_FIELDS(CVY_FIELD(Slot, item, CVY_U16), CVY_FIELD(Slot, count, CVY_U16)));

SINGLE_TEST(an_unchanged_program_loads_the_old_game_as_it_was)
{
    fixture *source = fixture_open(1);
    build_old_game(source->world);
    assert_ok(load_patched(world, CVY_TYPE(Hero)));
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(source->world));
    fixture_close(source);
}

SINGLE_TEST(nesting_a_struct_that_was_listed_member_by_member_keeps_the_hash)
{
    const cvy_fields *flat = CVY_TYPE(Hero)->fields;
    const cvy_type *nested =
        VERSION_OF("Hero", Hero,
                   .fields = CVY_FIELDS(flat->items[0], flat->items[1], flat->items[2], flat->items[3],
                                        flat->items[8], flat->items[9]),
                   .details = CVY_DETAILS({"bag", slot_type, .offset = offsetof(Hero, bag), .count = 2}));
    fixture *source = fixture_open(1);
    build_old_game(source->world);
    assert_ok(load_patched(world, nested));
    assert_int_equal(cvy_world_hash(world), cvy_world_hash(source->world));
    fixture_close(source);
}

typedef struct Stack {
    uint32_t amount;
    uint8_t item, quality;
} Stack;
CVY_COMPONENT(Stack,
              .fields = CVY_FIELDS(CVY_FIELD(Stack, amount, CVY_U32), CVY_FIELD(Stack, item, CVY_U8),
                                   CVY_FIELD(Stack, quality, CVY_U8)),
              .details = CVY_DETAILS(CVY_FORMERLY(amount, "count")),
              .defaults = CVY_DEFAULTS(Stack, {.quality = 50}));

typedef struct Champion {
    cvy_entity friend;
    double speed;
    int64_t gold;
    float health;
    uint16_t slots[6];
    Stack pack[3];
    char title[16];
} Champion;
CVY_COMPONENT(Champion,
              .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Champion, friend), CVY_FIELD(Champion, speed, CVY_F64),
                                   CVY_FIELD(Champion, gold, CVY_I64), CVY_FIELD(Champion, health, CVY_F32),
                                   CVY_FIELD(Champion, slots, CVY_U16), CVY_FIELD(Champion, title, CVY_CHAR)),
              .details = CVY_DETAILS(CVY_NESTED(Champion, pack, Stack), CVY_FORMERLY(pack, "bag"),
                                     CVY_FORMERLY(health, "life"), CVY_FORMERLY(health, "hp")),
              .former_names = CVY_FORMER_NAMES("Knight", "Hero"));

static void assert_champions(cvy_world *world)
{
    const old_game game = old_game_handles();
    const Champion *ann = cvy_get(world, game.ann, Champion), *bob = cvy_get(world, game.bob, Champion);
    assert_true(ann->health == 70 && bob->health == -5 && ann->speed == 2.5 && ann->gold == 70000);
    assert_memory_equal(ann->slots, ((uint16_t[]){1, 2, 3, 4, 0, 0}), sizeof ann->slots);
    assert_true(ann->pack[1].item == 10 && ann->pack[1].amount == 11 && ann->pack[2].amount == 0);
    assert_true(ann->pack[0].quality == 50 && ann->pack[2].quality == 50);
    assert_string_equal(ann->title, "Zo\xc3\xab");
    assert_int_equal(bob->friend, game.ann);
    assert_null(cvy_type_find(world, "Hero"));
}

WORLD_TEST(renamed_widened_and_grown_fields_of_a_renamed_type_lose_nothing)
{
    assert_ok(load_patched(world, CVY_TYPE(Champion)));
    assert_champions(world);
    const uint64_t hash = cvy_world_hash(world);
    assert_ok(transfer(world, world, NULL));
    assert_int_equal(cvy_world_hash(world), hash);
}

SINGLE_TEST(a_type_that_was_only_met_goes_by_its_former_name_too)
{
    assert_true(cvy_query_create(world, CVY_TERMS(CVY_READ(Champion))));
    assert_ok(load_patched(world, CVY_TYPE(Note)));
    assert_champions(world);
}

SINGLE_TEST(a_load_that_runs_out_of_memory_while_migrating_changes_nothing)
{
    const cvy_type *sparse = VERSION_OF("Armour", Amount, .kind = CVY_SPARSE, .fields = AMOUNT_FIELDS);
    const cvy_types *types = CVY_TYPES(CVY_TYPE(Champion), CVY_TYPE(Note), sparse);
    const uint64_t empty = cvy_world_hash(world);
    size_t nth = 0;
    for (cvy_result result = CVY_ERROR_MEMORY; result; nth++) {
        counting_allocator_fail_from(&test->memory, nth + 1);
        result = cvy_world_load(world, VERSION_TESTS_FOLDER "/old-game.cvy", types);
        counting_allocator_fail_from(&test->memory, 0);
        if (result) {
            assert_errors(test, CVY_ERROR_MEMORY, "memory");
            assert_int_equal(cvy_world_hash(world), empty);
        }
    }
    assert_true(nth > 50);
    assert_champions(world);
}

typedef struct Lesser {
    uint8_t hp;
    int16_t gold;
    int32_t speed;
    uint16_t slots[3];
    Slot bag;
    char title[4];
    float luck;
} Lesser;

SINGLE_TEST(each_field_that_loses_data_is_warned_of_by_name)
{
    const cvy_type *lesser =
        VERSION_OF("Hero", Lesser,
                   .fields = CVY_FIELDS(CVY_FIELD(Lesser, hp, CVY_U8), CVY_FIELD(Lesser, gold, CVY_I16),
                                        CVY_FIELD(Lesser, speed, CVY_I32), CVY_FIELD(Lesser, slots, CVY_U16),
                                        CVY_FIELD(Lesser, title, CVY_CHAR), CVY_FIELD(Lesser, luck, CVY_F32)),
                   .details = CVY_DETAILS({"bag", slot_type, .offset = offsetof(Lesser, bag), .count = 1}),
                   .defaults = CVY_DEFAULTS(Lesser, {.hp = 1, .luck = 0.5f}));
    assert_ok(load_patched(world, lesser));
    assert_warnings(test, "field hp of type Hero", "fit", "field gold", "fit", "field speed", "fit",
                    "field slots", "shorter", "field title", "shorter", "field bag[1].item", "left out",
                    "field bag[1].count", "left out", "field friend", "left out");
    const old_game game = old_game_handles();
    const Lesser *ann = cvy_get_type(world, game.ann, lesser), *bob = cvy_get_type(world, game.bob, lesser);
    assert_true(ann->hp == 70 && bob->hp == 0 && ann->gold == INT16_MAX && bob->gold == 12);
    assert_true(ann->speed == 3 && bob->speed == 4 && ann->slots[2] == 3 && ann->bag.count == 9);
    assert_true(ann->luck == 0.5f);
    assert_string_equal(ann->title, "Zo"); /* and not half of a character */
}

SINGLE_TEST(a_former_name_can_be_given_to_a_new_field)
{
    typedef struct Layers {
        int32_t value, plate;
    } Layers;
    const cvy_type *layers =
        VERSION_OF("Armour", Layers,
                   .fields = CVY_FIELDS(CVY_FIELD(Layers, value, CVY_I32), CVY_FIELD(Layers, plate, CVY_I32)),
                   .details = CVY_DETAILS(CVY_FORMERLY(plate, "value")),
                   .defaults = CVY_DEFAULTS(Layers, {.value = 100}));
    assert_ok(load_patched(world, layers));
    for (int load = 0; load < 2; load++) {
        const Layers *ann = cvy_get_type(world, old_game_handles().ann, layers);
        assert_true(ann->plate == 3 && ann->value == 100);
        assert_ok(transfer(world, world, NULL));
    }
}

#define PACK_AND_BAG(packed)                                                                                 \
    VERSION_OF("Load", Slot[4],                                                                              \
               .details = CVY_DETAILS({"bag", slot_type, .count = 2},                                        \
                                      {"pack", slot_type, .offset = sizeof(Slot[2]), .count = packed},       \
                                      CVY_FORMERLY(pack, "bag")))

SINGLE_TEST(a_renamed_array_that_grows_takes_nothing_from_the_one_that_has_its_former_name)
{
    const Slot slots[4] = {{1, 1}, {2, 2}, {3, 3}};
    const cvy_type *grown = PACK_AND_BAG(2);
    fixture *source = fixture_open(1);
    assert_ok(cvy_set_resource_type(source->world, PACK_AND_BAG(1), slots));
    assert_ok(transfer(source->world, world, CVY_TYPES(grown)));
    assert_memory_equal(cvy_get_resource_type(world, grown), slots, sizeof slots);
    fixture_close(source);
}

SINGLE_TEST(a_field_that_cannot_be_converted_takes_its_default_with_a_warning)
{
    const cvy_type *text = VERSION_OF(
        "Armour", Amount, .fields = CVY_FIELDS(CVY_FIELD(Amount, value, CVY_CHAR)), .defaults = "oak");
    assert_ok(load_patched(world, text));
    assert_warnings(test, "field value of type Armour", "left out");
    assert_string_equal(cvy_get_type(world, old_game_handles().ann, text), "oak");
}

SINGLE_TEST(resources_and_events_follow_a_former_name)
{
    const cvy_fields *real = CVY_FIELDS(CVY_VALUE_FIELD(CVY_F64));
    const cvy_type *points =
        VERSION_OF("Points", double, .fields = real, .former_names = CVY_FORMER_NAMES("Score"));
    const cvy_type *cry =
        VERSION_OF("Cry", double, .fields = real, .former_names = CVY_FORMER_NAMES("Shout"));
    assert_ok(cvy_claim_hooks_type(world, cry));
    assert_ok(load_patched(world, points));
    size_t count = 0;
    const double *cries = cvy_world_receive_type(world, cry, &count);
    assert_true(count == 1 && cries[0] == 55 &&
                *(const double *)cvy_get_resource_type(world, points) == 1234);
}

SINGLE_TEST(a_type_that_was_renamed_without_a_former_name_is_warned_of)
{
    cvy_type knight = *CVY_TYPE(Hero);
    knight.name = "Knight";
    knight.key = 0;
    assert_ok(load_patched(world, &knight));
    assert_warnings(test, "type Hero", "now Knight");
    assert_int_equal(cvy_get(world, old_game_handles().ann, Hero)->hp, 70);
}

SINGLE_TEST(a_complete_list_has_every_other_type_warned_of)
{
    assert_ok(cvy_world_load(world, VERSION_TESTS_FOLDER "/old-game.cvy",
                             CVY_TYPES(CVY_TYPE(Hero), CVY_TYPE(Armour), CVY_TYPE(Shield), CVY_TYPE(Ticket),
                                       CVY_TYPE(Score), CVY_TYPE(Shout), CVY_TYPE(Debts), CVY_TYPE(Raw),
                                       CVY_TYPE(cvy_other_types))));
    assert_warnings(test, "type Stunned", "neither listed", "type Note", "left out");
}

SINGLE_TEST(two_types_with_one_former_name_are_refused)
{
    const cvy_type *rival = VERSION_OF("Rival", Hero, .former_names = CVY_FORMER_NAMES("Hero"));
    assert_ok(cvy_claim_hooks(world, Champion));
    assert_fails(test, load_patched(world, rival), CVY_ERROR_TYPE, "Champion and Rival", "Hero");
}

static bool armour_to_percent(void *value, const cvy_old_value *old, void *context)
{
    ++*(int *)context;
    float points = 0;
    if (old->type->version == 0 && cvy_old_field(old, "value", CVY_F32, &points, 1) == 1) {
        *(float *)value = points * 10;
    }
    return !cvy_old_field(old, "missing", CVY_F32, &points, 1) &&
           !cvy_old_field(old, "value", CVY_CHAR, &points, 1);
}

SINGLE_TEST(a_hook_finishes_values_of_another_version_once)
{
    static int calls;
    const cvy_type *percent = VERSION_OF("Armour", float, .fields = CVY_FIELDS({"percent", CVY_F32, 0, 1, 0}),
                                         .migrate = armour_to_percent, .version = 1, .context = &calls);
    assert_ok(load_patched(world, percent));
    assert_ok(transfer(world, world, NULL));
    assert_int_equal(calls, 2);
    assert_true(*(const float *)cvy_get_type(world, old_game_handles().bob, percent) == 40);
}

static bool double_it(void *value, const cvy_old_value *old, void *context)
{
    (void)old;
    ((Amount *)value)->value *= 2;
    return !context;
}

SINGLE_TEST(a_new_version_runs_the_hook_though_the_layout_is_the_same)
{
    const cvy_type *refusing = VERSION_OF("Armour", Amount, .fields = AMOUNT_FIELDS, .migrate = double_it,
                                          .version = 2, .context = test);
    assert_fails(test, load_patched(world, refusing), CVY_ERROR_FORMAT, "migrate", "Armour");
    assert_int_equal(cvy_world_count(world), 0);
    const cvy_type *doubled =
        VERSION_OF("Armour", Amount, .fields = AMOUNT_FIELDS, .migrate = double_it, .version = 2);
    assert_ok(load_patched(world, doubled));
    assert_int_equal(amount_of(world, old_game_handles().ann, doubled), 6);
}

static bool from_first_byte(void *value, const cvy_old_value *old, void *context)
{
    (void)context;
    *(int64_t *)value = (int64_t)(old->size * 1000 + *(const unsigned char *)old->bytes);
    return true;
}

SINGLE_TEST(a_hook_carries_over_types_that_had_no_fields_or_had_hooks)
{
    const cvy_type *raw = VERSION_OF("Raw", int64_t, .migrate = from_first_byte);
    const cvy_type *note = VERSION_OF("Note", int64_t, .migrate = from_first_byte);
    assert_fails(test, load_patched(world, VERSION_OF("Raw", int64_t, .kind = 0)), CVY_ERROR_TYPE, "Raw",
                 "migrate");
    assert_fails(test, load_patched(world, VERSION_OF("Note", int64_t, .kind = 0)), CVY_ERROR_TYPE, "Note",
                 "migrate");
    assert_ok(cvy_claim_hooks_type(world, raw));
    assert_ok(load_patched(world, note));
    assert_int_equal(*(const int64_t *)cvy_get_type(world, old_game_handles().ann, raw), 4044);
    assert_int_equal(*(const int64_t *)cvy_get_type(world, old_game_handles().ann, note), 1009);
}

SINGLE_TEST(a_type_can_gain_its_list_of_fields)
{
    const cvy_type *described = VERSION_OF("Raw", Amount, .fields = AMOUNT_FIELDS);
    assert_ok(load_patched(world, described));
    assert_int_equal(amount_of(world, old_game_handles().cat, described), 45);
}

SINGLE_TEST(a_type_that_loaded_as_the_file_described_it_takes_the_programs_defaults)
{
    const cvy_type *raw = VERSION_OF("Raw", Amount, .defaults = CVY_DEFAULTS(Amount, {7}));
    assert_ok(load_patched(world, CVY_TYPE(Note)));
    assert_ok(cvy_add_type(world, old_game_handles().bob, raw));
    assert_int_equal(amount_of(world, old_game_handles().bob, raw), 7);
    assert_fails(
        test,
        cvy_claim_hooks_type(world, VERSION_OF("Armour", Amount, .fields = AMOUNT_FIELDS, .version = 1)),
        CVY_ERROR_TYPE, "Armour", "version");
}

/* Saves a number as one kind and loads it as another. True if that gave no warning. */
static bool convert(uint32_t from_kind, const void *from, uint32_t to_kind, void *to)
{
    const cvy_type was = {.name = "Number",
                          .size = from_kind & 0xff,
                          .alignment = 1,
                          .fields = CVY_FIELDS(CVY_VALUE_FIELD(from_kind))};
    const cvy_type now = {.name = "Number",
                          .size = to_kind & 0xff,
                          .alignment = 1,
                          .fields = CVY_FIELDS(CVY_VALUE_FIELD(to_kind))};
    fixture *source = fixture_open(1), *target = fixture_open(1);
    assert_ok(cvy_set_resource_type(source->world, &was, from));
    assert_ok(transfer(source->world, target->world, CVY_TYPES(&now)));
    memcpy(to, cvy_get_resource_type(target->world, &now), now.size);
    const bool fits = !target->errors.count;
    ERROR_LOG_EXPECT(&target->errors, 0, 1, CVY_WARNING, "fit", NULL);
    fixture_close(source);
    fixture_close(target);
    return fits;
}

#define assert_converts(From, from_kind, from, To, to_kind, to, fits)                                        \
    do {                                                                                                     \
        To result = 0;                                                                                       \
        assert_int_equal(convert(from_kind, &(From){from}, to_kind, &result), fits);                         \
        assert_true(result == (to));                                                                         \
    } while (0)

SINGLE_TEST(numbers_at_the_edges_become_the_nearest_that_fit)
{
    assert_converts(int64_t, CVY_I64, INT64_MIN, double, CVY_F64, -0x1p63, true);
    assert_converts(int64_t, CVY_I64, INT64_MIN, int8_t, CVY_I8, INT8_MIN, false);
    assert_converts(uint64_t, CVY_U64, UINT64_MAX, int64_t, CVY_I64, INT64_MAX, false);
    assert_converts(uint64_t, CVY_U64, UINT64_MAX, double, CVY_F64, 0x1p64, false);
    assert_converts(int32_t, CVY_I32, 16777217, float, CVY_F32, 16777216.0f, false);
    assert_converts(int8_t, CVY_I8, -1, int64_t, CVY_I64, -1, true);
    assert_converts(int8_t, CVY_I8, -1, uint64_t, CVY_U64, 0, false);
    assert_converts(int8_t, CVY_I8, -1, bool, CVY_BOOL, true, false);
    assert_converts(bool, CVY_BOOL, true, float, CVY_F32, 1, true);
    assert_converts(double, CVY_F64, -2.5, int32_t, CVY_I32, -3, false);
    assert_converts(double, CVY_F64, -0.0, uint8_t, CVY_U8, 0, true);
    assert_converts(double, CVY_F64, -0x1p63, int64_t, CVY_I64, INT64_MIN, true);
    assert_converts(double, CVY_F64, 0x1p64, uint64_t, CVY_U64, UINT64_MAX, false);
    assert_converts(float, CVY_F32, NAN, int32_t, CVY_I32, 0, false);
    assert_converts(float, CVY_F32, -INFINITY, int16_t, CVY_I16, INT16_MIN, false);
    assert_converts(double, CVY_F64, 0.1, float, CVY_F32, 0.1f, true);
    assert_converts(double, CVY_F64, 1e300, float, CVY_F32, 0x1.fffffep127f, false);
    assert_converts(double, CVY_F64, 1e-300, float, CVY_F32, 0, false);
    assert_converts(uint64_t, CVY_U64, 42, cvy_entity, CVY_ENTITY, 42, true);
}
