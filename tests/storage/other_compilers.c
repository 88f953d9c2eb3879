/* The public headers as a compiler that is not GNU C reads them. It cannot fold a type's key. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma push_macro("__GNUC__")
#pragma push_macro("__clang__")
#undef __GNUC__
#undef __clang__
#include <covey/covey.h>
#pragma pop_macro("__clang__")
#pragma pop_macro("__GNUC__")

#include "support/suite.h"

typedef struct {
    int value;
} Unfolded;
CVY_COMPONENT(Unfolded);

SINGLE_TEST(a_key_that_was_not_folded_is_computed_once_and_then_found_inline)
{
    const cvy_type *type = CVY_TYPE(Unfolded);
    assert_int_equal(type->key, 0);
    const cvy_entity entity = cvy_spawn(world, CVY_VALUE(Unfolded, {7}));
    assert_int_equal(cvy_key_(type), cvy_type_key("Unfolded"));
    const void *value = NULL;
    assert_true(cvy_find_value_(world, CVY_WORLD_SHORTCUTS_, entity, type, &value));
    assert_int_equal(((const Unfolded *)value)->value, 7);
    assert_false(cvy_has(world, entity, cvy_prefab) || cvy_has(world, entity, cvy_disabled) ||
                 cvy_has(world, entity, cvy_destroyed) || cvy_has(world, entity, cvy_links));
}

SINGLE_TEST(a_renamed_copy_of_a_descriptor_does_not_share_its_key)
{
    const cvy_entity entity = cvy_spawn(world, CVY_ZERO(Unfolded));
    cvy_type renamed = *CVY_TYPE(Unfolded);
    renamed.name = "Renamed";
    assert_false(cvy_has_type(world, entity, &renamed));
    assert_ok(cvy_add_type(world, entity, &renamed));
    assert_ok(cvy_remove(world, entity, Unfolded));
    assert_true(cvy_has_type(world, entity, &renamed));
}
