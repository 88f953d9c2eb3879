// The headers and their macros, from C++17.
#include <covey/covey.h>

#include <csetjmp>
#include <cstdarg>
#include <cstring>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <thread>

extern "C" {
#include <cmocka.h>
}

namespace
{

struct Health {
    int points;
    float armour;
};
struct Target {
    cvy_entity entity;
};

struct Terrain {
    int heights[1000];
};
struct Enemy {
};

CVY_COMPONENT(Terrain);
CVY_COMPONENT(Enemy);
CVY_COMPONENT(Health);
CVY_COMPONENT(Target, .kind = CVY_ENABLEABLE, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Target, entity)));
CVY_TAG(Boss);
CVY_BUFFER(Wounds, int, 2);

void wound(cvy_batch *batch)
{
    Health *health = cvy_write(batch, Health);
    Wounds *wounds = cvy_write(batch, Wounds);
    const int damage = cvy_read_resource(batch, Health)->points;
    for (size_t i = 0; i < batch->count; i++) {
        health[i].points -= damage;
        cvy_buffer_append(batch, Wounds, &wounds[i], &damage, 1);
        const cvy_entity minion = cvy_defer_spawn(batch->commands, CVY_VALUE(Health, {1, 0.5F}));
        cvy_defer_set(batch->commands, batch->entities[i], Target, {minion});
        cvy_collect_by_key(batch, Target, 7, {minion});
    }
}

void the_macros_work_from_cplusplus(void **)
{
    cvy_world *world = cvy_world_create(nullptr);
    int scars[] = {1, 2, 3};
    const Health health{10, 2};
    const cvy_entity boss =
        cvy_spawn(world, CVY_COPY(Health, &health), CVY_ZERO(Boss), CVY_VALUE(Wounds, CVY_ITEMS(scars, 3)));
    assert_int_equal(cvy_spawn_many(world, 2, nullptr), CVY_OK);
    assert_int_equal(cvy_destroy(world, cvy_spawn_child(world, boss, CVY_ZERO(Boss))), CVY_OK);
    assert_int_equal(cvy_set_resource(world, Health, {4, 0}), CVY_OK);

    cvy_system_desc desc{};
    desc.terms = CVY_TERMS(CVY_WRITE(Health), CVY_WRITE(Wounds, CVY_CHANGED), CVY_WITH(Boss),
                           CVY_READ_RESOURCE(Health), CVY_COLLECT_BY_KEY(Target));
    desc.after = CVY_NAMES("opening");
    desc.each = wound;
    assert_true(cvy_system_create(world, &desc));
    cvy_group_desc opening{};
    opening.name = "opening";
    assert_true(cvy_group_create(world, &opening));
    assert_int_equal(cvy_world_step(world, 1), CVY_OK);

    assert_int_equal(cvy_get(world, boss, Health)->points, 6);
    const Wounds *wounds = cvy_get(world, boss, Wounds);
    assert_int_equal(wounds->count, 4);
    assert_int_equal(cvy_items(wounds)[wounds->count - 1], 4);
    assert_int_equal(cvy_get(world, cvy_get(world, boss, Target)->entity, Health)->points, 1);
    assert_int_equal(cvy_world_collected(world, Target)->keys[0], 7);
    assert_int_equal(cvy_enable(world, boss, Target, false), CVY_OK);
    assert_true(
        cvy_spawn(world, CVY_VALUE(Health, {static_cast<int>(cvy_query_count(
                                                world, cvy_query_create(world, CVY_TERMS(CVY_WITH(Boss))))),
                                            0})));
    assert_int_equal(CVY_TYPE(Health)->key, cvy_type_key("Health"));
    cvy_world_destroy(world);
}

[[gnu::noinline]] void fill_the_stack(int byte)
{
    volatile char junk[16384];
    for (volatile char &each : junk) {
        each = static_cast<char>(byte);
    }
}

[[gnu::noinline]] void describe(cvy_value *values, int number)
{
    values[0] = CVY_VALUE(Health, {number, 0});
    values[1] = CVY_VALUE(Terrain, {{number, -number}});
}

void a_stored_value_outlives_its_statement(void **)
{
    cvy_world *world = cvy_world_create(nullptr);
    for (int number = 1; number <= 2; number++) {
        cvy_value values[3];
        describe(values, number);
        values[2] = number == 1 ? CVY_VALUE(Wounds, {}) : CVY_VALUE(Target, {0});
        const cvy_output *output = CVY_FILE("/dev/null");
        std::thread([] {
            cvy_value others[2];
            describe(others, 99);
        }).join();
        fill_the_stack(7);
        const cvy_entity entity = cvy_spawn_values(world, values, 3);
        assert_int_equal(cvy_get(world, entity, Health)->points, number);
        assert_int_equal(cvy_get(world, entity, Terrain)->heights[1], -number);
        assert_string_equal(output->path, "/dev/null");
    }
    cvy_world_destroy(world);
}

cvy_entity spawn_chain(cvy_world *world, int length)
{
    return length ? cvy_spawn(world, CVY_VALUE(Health, {length, 0}),
                              CVY_VALUE(Target, {spawn_chain(world, length - 1)}))
                  : 0;
}

void a_call_that_recurses_keeps_its_own_values(void **)
{
    cvy_world *world = cvy_world_create(nullptr);
    cvy_entity link = spawn_chain(world, 5);
    for (int length = 5; length; length--) {
        assert_int_equal(cvy_get(world, link, Health)->points, length);
        link = cvy_get(world, link, Target)->entity;
    }
    cvy_world_destroy(world);
}

void give_enemies(cvy_batch *batch)
{
    cvy_send(batch, Enemy, {});
    cvy_collect(batch, Enemy, {});
    cvy_defer_spawn(batch->commands, CVY_VALUE(Enemy, {}));
    cvy_defer_set(batch->commands, cvy_defer_spawn(batch->commands), Enemy, {});
    const Enemy *dirty = static_cast<const Enemy *>(batch->context);
    cvy_defer_set_from(batch->commands, cvy_defer_spawn(batch->commands), Enemy, dirty);
    cvy_defer_set_resource_from(batch->commands, Enemy, dirty);
}

// Every byte that no initialiser sets is `junk`.
[[gnu::noinline]] uint64_t hash_of_enemies(int junk)
{
    Enemy dirty[3];
    std::memset(static_cast<void *>(dirty), junk, sizeof dirty);
    cvy_world *world = cvy_world_create(nullptr);
    const cvy_query all = cvy_query_create(world, nullptr);
    cvy_spawn(world);
    assert_int_equal(cvy_set_all_from(world, all, Enemy, dirty), CVY_OK);
    assert_true(cvy_spawn(world, CVY_VALUE(Enemy, {})) && cvy_spawn(world, CVY_COPY(Enemy, dirty)));
    assert_int_equal(cvy_spawn_many(world, 3, nullptr, CVY_ARRAY(Enemy, dirty)), CVY_OK);
    assert_int_equal(cvy_set(world, cvy_spawn(world), Enemy, {}), CVY_OK);
    assert_int_equal(cvy_set_from(world, cvy_spawn(world), Enemy, dirty), CVY_OK);
    assert_int_equal(cvy_set_resource_from(world, Enemy, dirty), CVY_OK);
    cvy_system_desc desc{};
    desc.terms = CVY_TERMS(CVY_SEND(Enemy), CVY_COLLECT(Enemy));
    desc.run = give_enemies;
    desc.context = dirty;
    assert_true(cvy_system_create(world, &desc));
    fill_the_stack(junk);
    assert_int_equal(cvy_world_step(world, 1), CVY_OK);
    const uint64_t hash = cvy_world_hash(world);
    cvy_world_destroy(world);
    return hash;
}

void an_empty_struct_is_stored_as_one_zero_byte(void **)
{
    assert_int_equal(CVY_TYPE(Enemy)->size, 1);
    fill_the_stack(0);
    const uint64_t clean = hash_of_enemies(0);
    fill_the_stack(0x5a);
    assert_int_equal(hash_of_enemies(0x5a), clean);
}

struct Squad {
    Health leader;
    cvy_entity members[2];
};
CVY_COMPONENT(Squad, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Squad, members)));

void a_member_is_set_by_command(void **)
{
    cvy_world *world = cvy_world_create(nullptr);
    const cvy_entity squad = cvy_spawn(world, CVY_ZERO(Squad));
    cvy_commands *commands = cvy_commands_create(world);
    const Health health{1, 2};
    cvy_defer_set_field(commands, squad, Squad, leader, health);
    cvy_defer_set_field(commands, squad, Squad, leader, {3, 4});
    cvy_defer_set_field(commands, squad, Squad, leader.armour, 5);
    cvy_defer_set_field(commands, squad, Squad, members, {squad, squad});
    cvy_defer_set_field(commands, squad, Squad, members[1], cvy_defer_spawn(commands, CVY_ZERO(Boss)));
    cvy_commands_submit(world, commands);
    assert_int_equal(cvy_world_sync(world), CVY_OK);
    const Squad *set = cvy_get(world, squad, Squad);
    assert_true(set->leader.points == 3 && set->leader.armour == 5 && set->members[0] == squad);
    assert_true(cvy_has(world, set->members[1], Boss));
    cvy_world_destroy(world);
}

void heal_bosses(cvy_batch *batch)
{
    const Target *targets = cvy_read(batch, Target);
    for (size_t i = 0; i < batch->count; i++) {
        if (cvy_lookup(batch, targets[i].entity, Health)) {
            cvy_lookup_write(batch, targets[i].entity, Health)->points++;
        }
    }
}

void a_lookup_is_declared_over_a_query(void **)
{
    cvy_world *world = cvy_world_create(nullptr);
    const cvy_entity boss = cvy_spawn(world, CVY_ZERO(Health), CVY_ZERO(Boss));
    const cvy_entity minion = cvy_spawn(world, CVY_ZERO(Health), CVY_VALUE(Target, {boss}));
    cvy_set(world, boss, Target, {minion});
    const cvy_query bosses = cvy_query_create(world, CVY_TERMS(CVY_WITH(Boss)));
    cvy_entity_job_desc desc{};
    desc.terms =
        CVY_TERMS(CVY_READ(Target), CVY_LOOKUP_IN(Health, bosses), CVY_LOOKUP_WRITE_IN(Health, bosses));
    desc.each = heal_bosses;
    assert_int_equal(cvy_entity_job_run(world, &desc), CVY_OK);
    assert_int_equal(cvy_get(world, boss, Health)->points, 1);
    assert_int_equal(cvy_get(world, minion, Health)->points, 0);
    cvy_world_destroy(world);
}

struct Team {
    int number;
    bool is_active;
};
struct Cargo {
    cvy_entity ship;
};
CVY_COMPONENT(Team,
              .fields = CVY_FIELDS(CVY_FIELD(Team, number, CVY_I32), CVY_FIELD(Team, is_active, CVY_BOOL)));
CVY_COMPONENT(Cargo, .kind = CVY_SPARSE, .fields = CVY_FIELDS(CVY_RELATION(Cargo, ship, CVY_THEN_DESTROY)));
CVY_TAG(Selected, .kind = CVY_LOCAL);

void each_value_filter_keeps_its_own_value(void **)
{
    cvy_world *world = cvy_world_create(nullptr);
    cvy_query teams[3];
    for (int number = 0; number < 3; number++) {
        cvy_spawn(world, CVY_VALUE(Team, {-number, false}));
        cvy_spawn_many(world, static_cast<size_t>(number) + 1, nullptr, CVY_VALUE(Team, {-number, true}));
        const cvy_terms *terms =
            CVY_TERMS(CVY_WHERE(Team, number, -number), CVY_WHERE(Team, is_active, true));
        fill_the_stack(7);
        teams[number] = cvy_query_create(world, terms);
    }
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(cvy_query_count(world, teams[i]), i + 1);
    }
    cvy_world_destroy(world);
}

struct Manifest {
    cvy_entity ship;
    size_t loaded, aboard, lost;
};

void keep_manifest(cvy_batch *batch)
{
    auto *manifest = static_cast<Manifest *>(batch->context);
    const cvy_reactions *told = cvy_read_reactions(batch, Cargo);
    const auto *last = static_cast<const Cargo *>(told->last_values);
    manifest->lost = told->removed_count && last[0].ship == manifest->ship ? told->removed_count : 0;
    manifest->loaded = told->added_count;
    manifest->aboard = cvy_holders(cvy_read_index(batch, Cargo, ship), manifest->ship).count;
}

void reactions_indexes_and_relations_work_from_cplusplus(void **)
{
    cvy_world *world = cvy_world_create(nullptr);
    Manifest manifest{cvy_spawn(world, CVY_ZERO(Selected)), 0, 0, 0};
    cvy_set_name(world, manifest.ship, "Argo");
    cvy_spawn_many(world, 2, nullptr, CVY_VALUE(Cargo, {manifest.ship}));
    cvy_system_desc desc{};
    desc.terms = CVY_TERMS(CVY_REACT(Cargo), CVY_INDEX(Cargo, ship));
    desc.run = keep_manifest;
    desc.context = &manifest;
    assert_true(cvy_system_create(world, &desc));
    assert_int_equal(cvy_world_step(world, 1), CVY_OK);
    assert_true(manifest.loaded == 2 && manifest.aboard == 2 && manifest.lost == 0);
    assert_int_equal(cvy_world_reactions(world, Selected)->added_count, 1);
    assert_int_equal(cvy_holders(cvy_get_index(world, cvy_name, value), cvy_text_value("Argo")).count, 1);
    assert_int_equal(cvy_walk(cvy_get_index(world, Cargo, ship), manifest.ship, CVY_TO_HOLDERS, nullptr, 0),
                     2);
    assert_int_equal(cvy_destroy(world, cvy_find_path(world, 0, "Argo")), CVY_OK);
    assert_int_equal(cvy_world_step(world, 1), CVY_OK);
    assert_true(manifest.loaded == 0 && manifest.aboard == 0 && manifest.lost == 2);
    cvy_world_destroy(world);
}

struct Caught {
    std::mutex lock;
    std::exception_ptr exception;
};

void throw_and_catch(cvy_batch *batch) noexcept
{
    try {
        throw std::runtime_error("no path");
    } catch (const std::exception &error) {
        auto *caught = static_cast<Caught *>(batch->context);
        const std::lock_guard<std::mutex> guard(caught->lock);
        caught->exception = std::current_exception();
        cvy_world_fail(batch->world, error.what());
    }
}

// This is the recipe in docs/embedding.md.
void an_exception_is_carried_to_the_caller_and_the_world_goes_on(void **)
{
    for (const int workers : {1, 2, 8}) {
        cvy_world_desc world_desc{};
        world_desc.workers = workers;
        world_desc.on_error = [](cvy_result, const char *, void *) {};
        cvy_world *world = cvy_world_create(&world_desc);
        assert_int_equal(cvy_spawn_many(world, 5000, nullptr, CVY_ZERO(Health)), CVY_OK);
        Caught caught;
        cvy_system_desc desc{};
        desc.terms = CVY_TERMS(CVY_READ(Health));
        desc.each = throw_and_catch;
        desc.context = &caught;
        const cvy_system system = cvy_system_create(world, &desc);
        assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_CALLBACK);
        assert_true(caught.exception != nullptr);
        try {
            std::rethrow_exception(caught.exception);
        } catch (const std::runtime_error &error) {
            assert_string_equal(error.what(), "no path");
        }
        assert_int_equal(cvy_system_destroy(world, system), CVY_OK);
        assert_int_equal(cvy_world_step(world, 1), CVY_OK);
        cvy_world_destroy(world);
    }
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_macros_work_from_cplusplus),
        cmocka_unit_test(a_stored_value_outlives_its_statement),
        cmocka_unit_test(a_call_that_recurses_keeps_its_own_values),
        cmocka_unit_test(an_empty_struct_is_stored_as_one_zero_byte),
        cmocka_unit_test(a_member_is_set_by_command),
        cmocka_unit_test(a_lookup_is_declared_over_a_query),
        cmocka_unit_test(each_value_filter_keeps_its_own_value),
        cmocka_unit_test(reactions_indexes_and_relations_work_from_cplusplus),
        cmocka_unit_test(an_exception_is_carried_to_the_caller_and_the_world_goes_on),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
