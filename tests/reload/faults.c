/* A hot reload that runs out of memory changes nothing, and can be tried again. */
#include "faults/sweep.h"
#include "reload/units.h"

static const unit_change *swept_change;

/* Folds what the world is, what a frame makes of it, and the same for the snapshot. */
static uint64_t close_with_outcome(const army *self, cvy_snapshot *snapshot)
{
    uint64_t outcome = 0;
    for (int restored = 0; restored < 2; restored++) {
        outcome = outcome * 31 + cvy_world_hash(self->world);
        assert_steps(self->world);
        outcome = outcome * 31 + cvy_world_hash(self->world);
        assert_ok(cvy_snapshot_restore(self->world, snapshot));
    }
    fixture_close(self->test);
    assert_int_equal(owned_values, 0);
    return outcome;
}

static void collect_a_unit(cvy_batch *batch)
{
    CHECK(!cvy_collect_type(batch, ((const army *)batch->context)->type, NULL, &(GrownUnit){0}, 1));
}

static cvy_snapshot *open_with_history(army *self, const cvy_type *type)
{
    army_open(self, 1, type);
    army_recruit(self, 6);
    if (type->details && !type->kind && !swept_change->after.item_size && swept_change->after.size) {
        const cvy_field_value wolves = {"team", OLD_WOLVES};
        const cvy_term where = {type, CVY_ACCESS_WHERE, 0, (uintptr_t)&wolves};
        SYSTEM(self->world, .each = collect_a_unit, .context = self,
               .needs = CVY_QUERIES(QUERY(self->world, where)),
               .terms = CVY_TERMS(where, UNIT_TERM(type, COLLECT)));
        SYSTEM(self->world, .run = do_nothing, .local = true, .terms = CVY_TERMS(UNIT_TERM(type, RECEIVE)));
        assert_ok(cvy_set_resource_type(self->world, type, &(OldUnit){5, 0, 0}));
        assert_ok(cvy_world_send_type(self->world, type, &(OldUnit){6, 0, 0}, 1));
    }
    assert_steps(self->world);
    army_recruit(self, 2);
    cvy_snapshot *snapshot = cvy_snapshot_create(self->world);
    assert_ok(cvy_snapshot_take(self->world, snapshot));
    army_recruit(self, 2);
    return snapshot;
}

/* After a failure, every other trial goes on under the old type, and the rest try again. */
static uint64_t replace_a_type(trial *attempt)
{
    static uint64_t unchanged, changed;
    army self;
    if (!attempt->nth) {
        unchanged = close_with_outcome(&self, open_with_history(&self, &swept_change->before));
    }
    cvy_snapshot *snapshot = open_with_history(&self, &swept_change->before);
    starve(attempt, self.test);
    const bool succeeded = !REPLACE(self.world, &swept_change->after);
    relent(attempt, self.test, succeeded);
    if (!succeeded && attempt->nth % 2) {
        assert_int_equal(close_with_outcome(&self, snapshot), unchanged);
        return changed;
    }
    if (!succeeded) {
        assert_ok(REPLACE(self.world, &swept_change->after));
    }
    self.type = &swept_change->after;
    const uint64_t outcome = close_with_outcome(&self, snapshot);
    changed = attempt->nth ? changed : outcome;
    return outcome;
}

SINGLE_TEST(replacing_a_type_survives_any_failed_allocation)
{
    const char *const names[] = {"new names and constants", "sparse",
                                 "no longer sparse",        "sparse and renamed",
                                 "a buffer's items grow",   "a sparse type with hooks gets a column"};
    size_t swept = 0;
    for (swept_change = unit_changes(); swept_change->name; swept_change++) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (strcmp(swept_change->name, names[i]) == 0) {
                assert_true(sweep((trial){0}, replace_a_type) > 100);
                swept++;
            }
        }
    }
    assert_int_equal(swept, COUNT_OF(names));
}

static uint64_t replace_terms(trial *attempt)
{
    army self;
    swept_change = unit_changes();
    cvy_snapshot *snapshot = open_with_history(&self, &old_unit);
    const cvy_query red = QUERY(self.world, CVY_WITH(Red));
    const cvy_system system = cvy_system_find(self.world, "react");
    const cvy_system_desc desc = {.redeclare = true,
                                  .queries = CVY_QUERIES(red),
                                  .terms = CVY_TERMS(CVY_LOOKUP_IN(Heat, red), CVY_RECEIVE(Heat),
                                                     CVY_SEND(Number), CVY_INDEX(Aim, target),
                                                     CVY_WRITE_RESOURCE(Mass), UNIT_TERM(&old_unit, REACT))};
    starve(attempt, self.test);
    const bool succeeded = !cvy_system_replace(self.world, system, &desc);
    relent(attempt, self.test, succeeded);
    if (!succeeded) {
        assert_ok(attempt->nth % 2 ? cvy_query_destroy(self.world, red)
                                   : cvy_system_replace(self.world, system, &desc));
    }
    return close_with_outcome(&self, snapshot);
}

SINGLE_TEST(replacing_terms_survives_any_failed_allocation)
{
    assert_true(sweep((trial){0}, replace_terms) > 20);
}
