// The headers and their macros, from C++17.
#include <covey/covey.h>

#include <csetjmp>
#include <cstdarg>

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

} // namespace

int main()
{
    const CMUnitTest tests[] = {cmocka_unit_test(the_macros_work_from_cplusplus)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
