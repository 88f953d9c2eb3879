/* What the tests of variants share. */
#ifndef COVEY_TESTS_TANKS_H
#define COVEY_TESTS_TANKS_H

#include "support/scene.h"

typedef struct Gun {
    int damage, range;
} Gun;
CVY_COMPONENT(Gun, .fields = CVY_FIELDS(CVY_FIELD(Gun, damage, CVY_I32), CVY_FIELD(Gun, range, CVY_I32)));

#define SPAWN_BASE(world, ...) SPAWN(world, CVY_ZERO(cvy_prefab), CVY_ZERO(cvy_lineage), __VA_ARGS__)

#define assert_gun(world, entity, expected_damage, expected_range)                                           \
    do {                                                                                                     \
        assert_non_null(cvy_get(world, entity, Gun));                                                        \
        assert_int_equal(cvy_get(world, entity, Gun)->damage, expected_damage);                              \
        assert_int_equal(cvy_get(world, entity, Gun)->range, expected_range);                                \
    } while (0)

static inline cvy_entity instance_of(cvy_world *world, cvy_entity base)
{
    cvy_entity instance = 0;
    assert_ok(cvy_instantiate(world, base, 1, &instance));
    return instance;
}

/* Such as "Gun.range! +Red -Mass ~Switch ", where "!" says that it is pinned. Valid until the next call. */
static inline const char *overrides_of(cvy_world *world, cvy_entity entity)
{
    static const char *const signs[] = {"", "+", "-", "", "~"};
    static char text[512];
    cvy_override found[8];
    const size_t count = cvy_get_overrides(world, entity, found, COUNT_OF(found));
    assert_in_range(count, 0, COUNT_OF(found));
    text[0] = 0;
    for (size_t i = 0, used = 0; i < count; i++) {
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s%s%s%s ", signs[found[i].kind],
                                 found[i].type->name, found[i].field ? "." : "",
                                 found[i].field ? found[i].field->name : "", found[i].is_pinned ? "!" : "");
    }
    return text;
}

#define assert_overrides(world, entity, text) assert_string_equal(overrides_of(world, entity), text)

#endif
