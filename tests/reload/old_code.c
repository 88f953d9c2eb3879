/* Code that still has the old descriptor gets an error, even where the size is the same, and new code works.
 * These descriptors have keys, as the macros' do, so that they reach the quickest paths. */
#include "reload/units.h"

static cvy_type keyed(const cvy_type *type)
{
    cvy_type copy = *type;
    copy.key = cvy_type_key(type->name);
    return copy;
}

SINGLE_TEST(the_host_cannot_use_an_old_descriptor)
{
    const cvy_type before = keyed(&old_unit);
    const cvy_type afters[] = {keyed(&swapped_unit), keyed(&grown_unit), keyed(&renamed_unit),
                               with_kind(&before, CVY_SPARSE)};
    for (const cvy_type *after = afters; after < afters + COUNT_OF(afters); after++) {
        fixture *own = fixture_open(1);
        const cvy_entity unit = spawn_unit(own->world, &before, (OldUnit){40, 0, 0});
        const void *value = cvy_get_(own->world, unit, &before);
        assert_non_null(value);
        assert_ok(REPLACE(own->world, after));
        const uint64_t hash = cvy_world_hash(own->world);
        assert_non_null(cvy_get_(own->world, unit, after));

        assert_refused(own, cvy_get_(own->world, unit, &before), CVY_ERROR_TYPE, "Unit", "replaced");
        assert_refused(own, cvy_has_(own->world, unit, &before), CVY_ERROR_TYPE, "Unit");
        assert_refused(own, cvy_modify_type(own->world, unit, &before), CVY_ERROR_TYPE, "Unit");
        assert_refused(own, cvy_get_resource_type(own->world, &before), CVY_ERROR_TYPE, "Unit");
        assert_refused(own, cvy_spawn_values(own->world, &(cvy_value){&before, NULL, 0, 0}, 1),
                       CVY_ERROR_TYPE, "Unit");
        assert_refused(own, cvy_query_create(own->world, CVY_TERMS(UNIT_TERM(&before, READ))), CVY_ERROR_TYPE,
                       "Unit");
        assert_fails(own, cvy_get_many_type(own->world, &unit, 1, &before, &value), CVY_ERROR_TYPE, "Unit");
        assert_fails(own, cvy_set_type(own->world, unit, &before, &(OldUnit){0}), CVY_ERROR_TYPE, "Unit");
        assert_fails(own, cvy_remove_type(own->world, unit, &before), CVY_ERROR_TYPE, "Unit");

        cvy_commands *commands = cvy_commands_create(own->world);
        assert_ok(cvy_defer_set_type(commands, unit, &before, &(OldUnit){0}));
        assert_ok(cvy_commands_submit(own->world, commands));
        assert_fails(own, cvy_world_sync(own->world), CVY_ERROR_TYPE, "Unit");
        cvy_commands_destroy(commands);
        assert_int_equal(cvy_world_hash(own->world), hash);
        fixture_close(own);
    }
}

typedef struct reader {
    const cvy_type *type;
    atomic_size_t answers;
} reader;

enum {
    WAYS_TO_READ = 6
};

/* Counts the ways that give a child a value. */
static void read_in_every_way(cvy_batch *batch)
{
    reader *self = batch->context;
    const cvy_type *type = self->type;
    for (size_t i = 0; i < batch->count; i++) {
        if (cvy_read(batch, cvy_links)[i].parent) {
            self->answers += (cvy_read_type(batch, type) != NULL) + (cvy_write_type(batch, type) != NULL) +
                             (cvy_lookup_(batch, batch->entities[i], type) != NULL) +
                             (cvy_read_parent_(batch, i, type) != NULL) +
                             (cvy_read_resource_type(batch, type) != NULL) +
                             (cvy_send_type(batch, type, &(OldUnit){0}, 1) == CVY_OK);
        }
    }
}

WORLD_TEST(a_system_cannot_use_an_old_descriptor_of_the_same_size)
{
    const cvy_type before = keyed(&old_unit), after = keyed(&swapped_unit);
    reader self = {.type = &before};
    SYSTEM(world, .each = read_in_every_way, .context = &self,
           .terms =
               CVY_TERMS(UNIT_TERM(&before, WRITE), UNIT_TERM(&before, LOOKUP), UNIT_TERM(&before, PARENT),
                         UNIT_TERM(&before, READ_RESOURCE), UNIT_TERM(&before, SEND), CVY_READ(cvy_links)));
    const cvy_entity parent = spawn_unit(world, &before, (OldUnit){0});
    assert_ok(cvy_set_parent(world, spawn_unit(world, &before, (OldUnit){0}), parent));
    assert_ok(cvy_set_resource_type(world, &before, NULL));
    assert_steps(world);
    assert_int_equal(take(&self.answers), WAYS_TO_READ);

    assert_ok(REPLACE(world, &after));
    assert_int_equal(cvy_world_step(world, 1), CVY_ERROR_TYPE);
    assert_errors(test, CVY_ERROR_TYPE, "Unit", "replaced");
    assert_int_equal(take(&self.answers), 0);

    self.type = &after;
    assert_steps(world);
    assert_int_equal(take(&self.answers), WAYS_TO_READ);
}

static void heal_units(cvy_batch *batch)
{
    SwappedUnit *units = cvy_write_type(batch, batch->context);
    for (size_t i = 0; i < batch->count; i++) {
        units[i].health += 0.5F;
    }
}

WORLD_TEST(parallel_systems_and_jobs_use_the_new_descriptor)
{
    cvy_type after = keyed(&swapped_unit);
    const cvy_entity *units = SPAWN_NUMBERED(world, MANY, &old_unit);
    for (int i = 0; i < 2; i++) {
        SYSTEM(world, .each = heal_units, .context = &after, .terms = CVY_TERMS(UNIT_TERM(&old_unit, WRITE)));
    }
    assert_ok(REPLACE(world, &after));
    for (int i = 0; i < 2; i++) {
        made(cvy_entity_job_start(
            world, &(cvy_entity_job_desc){
                       .each = heal_units, .context = &after, .terms = CVY_TERMS(UNIT_TERM(&after, WRITE))}));
    }
    assert_steps(world);
    assert_true(((const SwappedUnit *)cvy_get_(world, units[MANY - 1], &after))->health == 2);
}

SINGLE_TEST(a_former_name_is_free_again_once_it_is_listed)
{
    const cvy_entity unit = spawn_unit(world, &old_unit, (OldUnit){0});
    assert_ok(REPLACE(world, &renamed_unit));
    assert_fails(test, cvy_add_type(world, unit, &unit_tag), CVY_ERROR_TYPE,
                 "Unit has been replaced by Soldier");
    assert_ok(REPLACE(world, &renamed_unit, &unit_tag));
    assert_ok(cvy_add_type(world, unit, &unit_tag));
    assert_true(cvy_has_type(world, unit, &renamed_unit));
}

SINGLE_TEST(an_old_descriptor_with_no_fields_is_told_by_its_version)
{
    cvy_type second = *CVY_TYPE(Heat);
    second.version = 2;
    const cvy_entity entity = SPAWN(world, CVY_VALUE(Heat, {1}));
    assert_ok(REPLACE(world, &second));
    for (int i = 0; i < 3; i++) {
        assert_ok(cvy_set_type(world, entity, &second, &(Heat){2}));
        assert_true(cvy_spawn_values(world, &(cvy_value){&second, NULL, 0, 0}, 1));
        assert_fails(test, cvy_set(world, entity, Heat, {3}), CVY_ERROR_TYPE, "Heat", "version");
        assert_refused(test, cvy_spawn(world, CVY_ZERO(Heat)), CVY_ERROR_TYPE, "Heat", "version");
        assert_refused(test, cvy_get(world, entity, Heat), CVY_ERROR_TYPE, "Heat", "version");
    }
}
