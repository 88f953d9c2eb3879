/* Spectators of a world whose types are replaced. */
#include "parcels/sample.h"
#include "support/suite.h"

#include <string.h>

static void replace(cvy_world *world, const cvy_type *type)
{
    assert_ok(cvy_world_replace_types(world, CVY_TYPES(type)));
}

/* Returns how many entities the parcel had. */
static size_t update(cvy_endpoint *out, cvy_endpoint *in)
{
    cvy_parcel parcel;
    assert_ok(cvy_parcel_make(out, CVY_PARCEL_CHANGES, &parcel));
    assert_ok(cvy_parcel_apply(in, parcel.bytes, parcel.size));
    assert_ok(cvy_parcel_check(in));
    return parcel.entities;
}

SINGLE_TEST(a_spectator_follows_a_type_that_becomes_sparse_and_back)
{
    fixture *far = fixture_open(1);
    cvy_endpoint *out = sample_endpoint(world);
    cvy_endpoint *in = sample_endpoint(far->world);
    const cvy_entity e = cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(Seen), CVY_ZERO(Place));
    update(out, in);
    const cvy_entity copy = cvy_find_id(far->world, 1);
    cvy_type place = *CVY_TYPE(Place);
    for (int32_t round = 1; round <= 3; round++) {
        place.kind ^= CVY_SPARSE;
        replace(world, &place);
        assert_int_equal(update(out, in), 0);
        assert_ok(cvy_set_type(world, e, &place, &(Place){round, 0, 0}));
        assert_int_equal(update(out, in), 1);
        assert_int_equal(cvy_get(far->world, copy, Place)->x, round);
        assert_ok(cvy_remove_type(world, e, &place));
        update(out, in);
        assert_false(cvy_has(far->world, copy, Place));
        assert_ok(cvy_add_type(world, e, &place));
        update(out, in);
        assert_true(cvy_has(far->world, copy, Place));
    }
    fixture_close(far);
}

SINGLE_TEST(a_spectator_follows_a_term_that_becomes_sparse)
{
    fixture *far = fixture_open(1);
    const cvy_types *shown = CVY_TYPES(CVY_TYPE(Place));
    const cvy_query query = cvy_query_create(world, CVY_TERMS(CVY_WITH(Place), CVY_WITHOUT(Seen)));
    cvy_endpoint *out = cvy_endpoint_create(world, &(cvy_endpoint_desc){query, shown});
    cvy_endpoint *in = cvy_endpoint_create(far->world, &(cvy_endpoint_desc){0, shown});
    const cvy_entity e = cvy_spawn(world, CVY_ZERO(cvy_id), CVY_ZERO(Place));
    update(out, in);
    cvy_type seen = *CVY_TYPE(Seen);
    seen.kind = CVY_SPARSE;
    replace(world, &seen);
    update(out, in);
    assert_ok(cvy_add_type(world, e, &seen));
    assert_int_equal(update(out, in), 1);
    assert_false(cvy_has(far->world, cvy_find_id(far->world, 1), Place));
    fixture_close(far);
}

/* A parcel lists its types by key, and a new name is a new key. */
SINGLE_TEST(a_new_spectator_joins_an_endpoint_whose_type_was_renamed)
{
    cvy_endpoint *out = sample_endpoint(world);
    sample_build(world);
    const cvy_type renamed = {.descriptor_size = sizeof(cvy_type),
                              .name = "Location",
                              .size = sizeof(Place),
                              .alignment = _Alignof(Place),
                              .fields = CVY_TYPE(Place)->fields,
                              .former_names = CVY_FORMER_NAMES("Place")};
    assert_true(cvy_type_key("Place") < cvy_type_key("cvy_links") &&
                cvy_type_key("cvy_links") < cvy_type_key(renamed.name));
    replace(world, &renamed);
    const cvy_type *types[16];
    assert_true(every_type.count <= COUNT_OF(types));
    for (size_t i = 0; i < every_type.count; i++) {
        types[i] = strcmp(every_type.items[i]->name, "Place") == 0 ? &renamed : every_type.items[i];
    }
    fixture *far = fixture_open(1);
    const cvy_endpoint_desc desc = {.types = &(cvy_types){types, every_type.count}};
    assert_int_equal(update(out, cvy_endpoint_create(far->world, &desc)), 6);
    fixture_close(far);
}
