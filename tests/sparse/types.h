/* The sparse and local types that these tests share. */
#ifndef COVEY_TESTS_SPARSE_TYPES_H
#define COVEY_TESTS_SPARSE_TYPES_H

#include "support/ledger.h"
#include "support/scene.h"

typedef struct {
    int value;
} Poison, Bleed, Memo, Glow;
CVY_COMPONENT(Poison, .kind = CVY_SPARSE);
CVY_COMPONENT(Bleed, .kind = CVY_SPARSE);
CVY_COMPONENT(Memo, .kind = CVY_SPARSE | CVY_TRANSIENT);
CVY_TAG(Stunned, .kind = CVY_SPARSE);
CVY_BUFFER(Trail, int, 4, .kind = CVY_SPARSE);

typedef Aim Chase;
CVY_COMPONENT(Chase, .kind = CVY_SPARSE, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Chase, target)));

/* A Loan can be copied, and a Deed cannot. */
typedef Owner Loan, Deed, Voice;
CVY_COMPONENT(Loan, .kind = CVY_SPARSE, .copy = ledger_copy, .destroy = ledger_destroy, .context = &ledger);
CVY_COMPONENT(Deed, .kind = CVY_SPARSE, .destroy = ledger_destroy, .context = &ledger);

CVY_COMPONENT(Glow, .kind = CVY_LOCAL);
CVY_TAG(Selected, .kind = CVY_LOCAL);
CVY_BUFFER(Sparks, int, 2, .kind = CVY_LOCAL);
CVY_COMPONENT(Voice, .kind = CVY_LOCAL, .destroy = ledger_destroy, .context = &ledger);

static const int digits[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};

/* The entity's buffer holds the first `expected` digits. */
#define assert_digits(world, entity, T, expected)                                                            \
    do {                                                                                                     \
        const T *held = cvy_get(world, entity, T);                                                           \
        assert_non_null(held);                                                                               \
        assert_int_equal(held->count, expected);                                                             \
        assert_memory_equal(cvy_items(held), digits, (expected) * sizeof(int));                              \
    } while (0)

static inline cvy_snapshot *snapshot_of(cvy_world *world)
{
    cvy_snapshot *snapshot = cvy_snapshot_create(world);
    assert_ok(cvy_snapshot_take(world, snapshot));
    return snapshot;
}

/* Saves one world and loads that into another, or into itself. */
static inline cvy_result save_and_load(cvy_world *from, cvy_world *to, const cvy_types *types)
{
    const size_t size = (size_t)made(cvy_world_save_memory(from, NULL, 0));
    void *bytes = test_malloc(size);
    assert_int_equal(cvy_world_save_memory(from, bytes, size), size);
    const cvy_result result = cvy_world_load_memory(to, bytes, size, types);
    test_free(bytes);
    return result;
}

#endif
