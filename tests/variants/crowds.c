/* Edits among many instances that come and go. */
#include "variants/tanks.h"

#include "features/field_index.h"

typedef struct Mount {
    cvy_entity turret;
} Mount;
CVY_COMPONENT(Mount, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Mount, turret)));

static bool awaits_sorting(const cvy_field_index *index, uint64_t value)
{
    const cvy_holder_list *list = cvy_holder_find(&index->holders, value);
    return list && list->sorted != list->count;
}

/* Sorting such a list takes time in proportion to the crowd. */
SINGLE_TEST(work_on_one_instance_sorts_no_list_of_all_instances)
{
    const cvy_entity base = SPAWN_BASE(world, CVY_ZERO(Mount), CVY_VALUE(cvy_name, CVY_ITEMS("tank", 5)));
    const cvy_entity turret = made(cvy_spawn_child(world, base, CVY_ZERO(Gun)));
    assert_ok(cvy_set(world, base, Mount, {turret}));
    cvy_entity crowd[200];
    assert_ok(cvy_instantiate(world, base, COUNT_OF(crowd), crowd));
    assert_int_equal(cvy_find_path(world, 0, "tank"), base);
    for (size_t i = 0; i < 10; i++) {
        assert_ok(cvy_destroy(world, crowd[i]));
        const cvy_entity fresh = instance_of(world, base);
        assert_ok(cvy_edit(world, fresh, Mount, "turret", CVY_PIN));
        assert_ok(cvy_set(world, fresh, Mount, {0}));
        assert_ok(cvy_edit(world, fresh, Mount, NULL, CVY_REVERT));
        assert_int_equal(cvy_get(world, fresh, Mount)->turret, cvy_get_links(world, fresh).first_child);
        assert_overrides(world, fresh, "");
        assert_int_equal(cvy_find_path(world, 0, "tank"), base);
        assert_true(awaits_sorting(cvy_get_index(world, cvy_lineage, base), base));
        assert_true(awaits_sorting(cvy_get_index(world, cvy_lineage, base), turret));
        assert_true(awaits_sorting(cvy_get_index(world, cvy_name, value), cvy_text_value("tank")));
    }
    assert_int_equal(cvy_holders(cvy_get_index(world, cvy_lineage, base), base).count, COUNT_OF(crowd));
}
