/* Migrants that have the library's own types. */
#include "shards/rig.h"

WORLD_TEST(a_migrant_brings_built_in_types_that_its_new_shard_has_not_met)
{
    rig r;
    rig_open(&r, idle_ring(test->workers));
    const cvy_entity prefab =
        cvy_spawn(r.world[0], CVY_ZERO(cvy_prefab), CVY_ZERO(cvy_lineage), CVY_VALUE(Walker, {7}));
    cvy_entity walker = 0;
    assert_ok(cvy_instantiate(r.world[0], prefab, 1, &walker));
    assert_ok(cvy_edit(r.world[0], walker, Walker, "luck", CVY_PIN));
    assert_ok(cvy_set_name(r.world[0], walker, "rover"));
    assert_null(cvy_type_find(r.world[1], "cvy_lineage"));
    ask_to_migrate(r.world[0], walker, 1);
    rig_exchange(&r);

    const cvy_entity arrived = counterpart(r.world[1], r.world[0], walker);
    assert_string_equal(cvy_get_name(r.world[1], arrived), "rover");
    assert_int_equal(cvy_get(r.world[1], arrived, cvy_pins)->count, 1);
    const cvy_entity base = cvy_get(r.world[1], arrived, cvy_lineage)->base;
    assert_int_equal(base, counterpart(r.world[1], r.world[0], prefab));

    /* The rule of the relation holds in a world that has only now met it. */
    assert_ok(cvy_destroy(r.world[1], base));
    assert_int_equal(cvy_get(r.world[1], arrived, cvy_lineage)->base, 0);
    rig_close(&r);
}
