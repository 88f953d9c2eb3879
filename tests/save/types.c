/* How a file's types meet the program's: migration, mismatches and hooks. */
#include "save/saved.h"

#include <stdlib.h>
#include <string.h>

typedef struct old_unit {
    uint8_t team;
    int32_t health;
    float speed[2];
} old_unit;

typedef struct new_unit {
    float speed[2];
    uint64_t added;
    int32_t health;
} new_unit;

#define UNIT(T, ...)                                                                                         \
    {                                                                                                        \
        .name = "Unit", .size = sizeof(T), .alignment = _Alignof(T), __VA_ARGS__                             \
    }

static const cvy_type old_type = UNIT(old_unit, .fields = CVY_FIELDS(CVY_FIELD(old_unit, team, CVY_U8),
                                                                     CVY_FIELD(old_unit, health, CVY_I32),
                                                                     CVY_FIELD(old_unit, speed, CVY_F32)));
static const cvy_type new_type = UNIT(new_unit, .fields = CVY_FIELDS(CVY_FIELD(new_unit, speed, CVY_F32),
                                                                     CVY_FIELD(new_unit, added, CVY_U64),
                                                                     CVY_FIELD(new_unit, health, CVY_I32)));
static const old_unit old_units[] = {{1, 70, {1.5f, -2}}, {2, 80, {3, 4}}};

static void assert_migrated(const new_unit *unit, const old_unit *was)
{
    assert_int_equal(unit->health, was->health);
    assert_int_equal(unit->added, 0);
    assert_memory_equal(unit->speed, was->speed, sizeof was->speed);
}

static void assert_team_was_lost(fixture *test)
{
    assert_error(test, CVY_WARNING, "field team", "left out");
}

/* A file with one entity that has the type. */
static saved saved_value(const cvy_type *type, const void *value, cvy_entity *entity)
{
    fixture *source = fixture_open(1);
    *entity = cvy_spawn_values(source->world, &(cvy_value){.type = type, .data = value}, 1);
    saved file = save(source->world);
    fixture_close(source);
    return file;
}

static cvy_result load_as(cvy_world *world, const cvy_type *was, const cvy_type *now)
{
    cvy_entity entity = 0;
    saved file = saved_value(was, NULL, &entity);
    cvy_result result = cvy_world_load_memory(world, file.bytes, file.size, now ? CVY_TYPES(now) : NULL);
    free(file.bytes);
    return result;
}

SINGLE_TEST(fields_can_be_added_removed_and_reordered_in_components_resources_and_events)
{
    fixture *source = fixture_open(1);
    cvy_entity units[2];
    assert_ok(cvy_spawn_many_values(source->world, 2, units, &(cvy_value){&old_type, old_units, true, 0}, 1));
    assert_ok(cvy_set_resource_type(source->world, &old_type, &old_units[1]));
    assert_ok(cvy_world_send_type(source->world, &old_type, old_units, 2));
    assert_ok(transfer(source->world, world, CVY_TYPES(&new_type)));
    assert_team_was_lost(test);

    size_t count = 0;
    const new_unit *events = cvy_world_receive_type(world, &new_type, &count);
    assert_int_equal(count, 2);
    for (size_t i = 0; i < 2; i++) {
        assert_migrated(cvy_get_type(world, units[i], &new_type), &old_units[i]);
        assert_migrated(&events[i], &old_units[i]);
    }
    assert_migrated(cvy_get_resource_type(world, &new_type), &old_units[1]);
    fixture_close(source);
}

SINGLE_TEST(a_type_that_the_world_has_met_migrates_without_being_listed)
{
    cvy_entity entity = 0;
    saved file = saved_value(&old_type, old_units, &entity);
    assert_true(cvy_query_create(world, &(cvy_terms){&(cvy_term){&new_type, CVY_ACCESS_READ, 0, 0}, 1}));
    assert_ok(cvy_world_load_memory(world, file.bytes, file.size, NULL));
    assert_team_was_lost(test);
    assert_migrated(cvy_get_type(world, entity, &new_type), old_units);
    assert_fails(test, cvy_world_load_memory(world, file.bytes, file.size, CVY_TYPES(&old_type)),
                 CVY_ERROR_TYPE, "Unit");
    free(file.bytes);
}

CVY_BUFFER(OldSquad, old_unit, 2);
CVY_BUFFER(NewSquad, new_unit, 1);

SINGLE_TEST(the_items_of_a_buffer_migrate)
{
    cvy_type was = *CVY_TYPE(OldSquad);
    cvy_type now = *CVY_TYPE(NewSquad);
    now.name = was.name;
    now.key = was.key;
    was.fields = old_type.fields;
    now.fields = new_type.fields;
    cvy_entity entity = 0;
    saved file = saved_value(&was, &(OldSquad)CVY_ITEMS((old_unit *)old_units, 2), &entity);
    assert_ok(cvy_world_load_memory(world, file.bytes, file.size, CVY_TYPES(&now)));
    assert_team_was_lost(test);
    const NewSquad *squad = cvy_get_type(world, entity, &now);
    assert_int_equal(squad->count, 2);
    assert_migrated(&cvy_items(squad)[1], &old_units[1]);
    free(file.bytes);
}

typedef struct Gun {
    float range;
    cvy_entity target;
    uint32_t rounds;
} Gun;
CVY_COMPONENT(Gun, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Gun, target)));
CVY_BUFFER(Battery, Gun, 1, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Gun, target)));
static const Gun guns[] = {{2.5f, 7, 30}, {4, 8, 60}};

static void collect_guns(cvy_batch *batch)
{
    cvy_collect_many(batch, Gun, guns, 2);
}

SINGLE_TEST(members_that_no_field_declares_come_back)
{
    fixture *source = fixture_open(1);
    assert_true(cvy_system_create(
        source->world, &(cvy_system_desc){.terms = CVY_TERMS(CVY_COLLECT(Gun)), .run = collect_guns}));
    assert_true(sample_step(source->world, 1));
    cvy_entity entity =
        cvy_spawn(source->world, CVY_COPY(Gun, &guns[1]), CVY_VALUE(Battery, CVY_ITEMS((Gun *)guns, 2)));
    assert_ok(cvy_set_resource_from(source->world, Gun, &guns[1]));
    assert_ok(cvy_world_send_type(source->world, CVY_TYPE(Gun), guns, 2));
    assert_ok(transfer(source->world, world, CVY_TYPES(CVY_TYPE(Gun))));
    size_t count = 0;
    const Battery *battery = cvy_get(world, entity, Battery);
    const Gun *const loaded[] = {cvy_get(world, entity, Gun), &cvy_items(battery)[1],
                                 cvy_get_resource(world, Gun), cvy_world_receive(world, Gun, &count) + 1,
                                 (const Gun *)cvy_world_collected(world, Gun)->items + 1};
    for (size_t i = 0; i < COUNT_OF(loaded); i++) {
        assert_memory_equal(loaded[i], &guns[1], sizeof(Gun));
    }
    fixture_close(source);
}

SINGLE_TEST(undeclared_members_of_a_changed_type_load_as_zero_with_a_warning)
{
    cvy_type larger = *CVY_TYPE(Gun);
    larger.size += 8;
    cvy_entity entity = 0;
    saved file = saved_value(CVY_TYPE(Gun), guns, &entity);
    assert_ok(cvy_world_load_memory(world, file.bytes, file.size, CVY_TYPES(&larger)));
    assert_error(test, CVY_WARNING, "Gun");
    const Gun *gun = cvy_get_type(world, entity, &larger);
    assert_true(gun->target == 7 && gun->range == 0 && gun->rounds == 0);
    /* With nothing lost, there is nothing to warn of. */
    assert_ok(load_as(world, CVY_TYPE(Gun), &larger));
    free(file.bytes);
}

SINGLE_TEST(an_unmentioned_type_loads_as_the_file_describes_it)
{
    cvy_entity entity = 0;
    saved file = saved_value(&old_type, old_units, &entity);
    assert_ok(cvy_world_load_memory(world, file.bytes, file.size, NULL));
    assert_saves(world, file);
    assert_int_equal(((const old_unit *)cvy_get_type(world, entity, &old_type))->health, 70);
    assert_fails(test, cvy_set_type(world, entity, &new_type, NULL), CVY_ERROR_TYPE, "Unit");
    free(file.bytes);
}

SINGLE_TEST(a_change_that_no_rule_covers_names_the_type)
{
    const cvy_type plain = UNIT(old_unit, .kind = 0);
    const struct {
        const cvy_type *was, now;
        const char *word;
    } cases[] = {
        {&old_type, UNIT(new_unit, .kind = 0), "fields"},
        {&plain, new_type, "fields"},
        {&plain, UNIT(new_unit, .kind = 0), "size"},
        {&plain, UNIT(old_unit, .destroy = sample_title_destroy), "hooks"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_fails(test, load_as(world, cases[i].was, &cases[i].now), CVY_ERROR_TYPE, "Unit",
                     cases[i].word);
    }
    /* None of the failed loads has left its idea of the type behind. */
    assert_ok(load_as(world, &old_type, &new_type));
    assert_team_was_lost(test);
}

SINGLE_TEST(hooks_without_save_and_load_are_refused_by_name)
{
    const cvy_type owning = UNIT(Title, .destroy = sample_title_destroy);
    cvy_entity entity = cvy_spawn_values(world, &(cvy_value){.type = &owning}, 1);
    assert_refused(test, cvy_world_save_memory(world, NULL, 0), CVY_ERROR_TYPE, "Unit", "hook");
    assert_ok(cvy_destroy(world, entity));
    assert_true(cvy_world_save_memory(world, NULL, 0));
}

SINGLE_TEST(a_type_saved_through_hooks_needs_them_to_load)
{
    cvy_type lame = *CVY_TYPE(Title);
    lame.load = NULL;
    assert_fails(test, load_as(world, CVY_TYPE(Title), NULL), CVY_ERROR_TYPE, "Title", "list it");
    assert_fails(test, load_as(world, CVY_TYPE(Title), &lame), CVY_ERROR_TYPE, "Title", "load hook");
    assert_ok(load_as(world, CVY_TYPE(Title), CVY_TYPE(Title)));
}

SINGLE_TEST(a_transient_type_needs_no_save_hook_and_may_change_its_size)
{
    const cvy_type was = UNIT(Title, .kind = CVY_TRANSIENT, .destroy = sample_title_destroy);
    const cvy_type now = UNIT(new_unit, .kind = CVY_TRANSIENT);
    cvy_entity entity = 0;
    saved file = saved_value(&was, &(Title){sample_title("gone")}, &entity);
    assert_ok(cvy_world_load_memory(world, file.bytes, file.size, CVY_TYPES(&now)));
    assert_memory_equal(cvy_get_type(world, entity, &now), (char[sizeof(new_unit)]){0}, sizeof(new_unit));
    free(file.bytes);
}

static bool load_all_but_the_last(void *value, const void *bytes, size_t size, void *context)
{
    return *(const char *)bytes != 'c' && sample_title_load(value, bytes, size, context);
}

SINGLE_TEST(when_a_load_hook_refuses_what_was_loaded_is_destroyed)
{
    fixture *source = fixture_open(1);
    const Title titles[] = {sample_title("a"), sample_title("b"), sample_title("c")};
    assert_ok(cvy_spawn_many(source->world, 3, NULL, CVY_ARRAY(Title, titles)));
    cvy_type picky = *CVY_TYPE(Title);
    picky.load = load_all_but_the_last;
    assert_fails(test, transfer(source->world, world, CVY_TYPES(&picky)), CVY_ERROR_FORMAT, "Title",
                 "load hook");
    fixture_close(source);
    assert_int_equal(sample_live_titles, 0);
}

static size_t save_meddling(const void *value, void *bytes, size_t capacity, void *context)
{
    CHECK(!cvy_spawn(context));
    return sample_title_save(value, bytes, capacity, context);
}

static bool load_meddling(void *value, const void *bytes, size_t size, void *context)
{
    CHECK(!cvy_spawn(context));
    return sample_title_load(value, bytes, size, context);
}

SINGLE_TEST(save_and_load_hooks_cannot_change_the_world)
{
    const cvy_type meddling = UNIT(Title, .save = save_meddling, .load = load_meddling, .context = world);
    assert_true(cvy_spawn_values(world, &(cvy_value){.type = &meddling}, 1));
    assert_ok(transfer(world, world, NULL));
    assert_errors(test, CVY_ERROR_BUSY, "hook");
    assert_int_equal(cvy_world_count(world), 1);
}

SINGLE_TEST(large_and_aligned_components_load)
{
    static char value[25600];
    const cvy_type large = {.name = "Large", .size = sizeof value, .alignment = 128};
    memset(value, 0x3c, sizeof value);
    cvy_entity entity = 0;
    saved file = saved_value(&large, value, &entity);
    assert_ok(cvy_world_load_memory(world, file.bytes, file.size, NULL));
    assert_int_equal((uintptr_t)cvy_get_type(world, entity, &large) % 128, 0);
    assert_memory_equal(cvy_get_type(world, entity, &large), value, sizeof value);
    free(file.bytes);
}
