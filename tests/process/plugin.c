/* A plugin that uses its host's copy of Covey. */
#include "process/plugin.h"

static void read_labels(cvy_batch *batch)
{
    (void)cvy_read(batch, Label);
}

static void read_units(cvy_batch *batch)
{
    *(int32_t *)batch->state = cvy_read(batch, Unit)->ammo;
}

static bool read_every_way(cvy_world *world, cvy_entity entity)
{
    const Label *label = NULL;
    const cvy_terms *terms = CVY_TERMS(CVY_READ(Label), CVY_WITH(Note, CVY_OPTIONAL), CVY_LOOKUP(Label),
                                       CVY_READ_RESOURCE(Label), CVY_PARENT(Note));
    const cvy_system system =
        cvy_system_create(world, &(cvy_system_desc){.each = read_labels, .terms = terms});
    const cvy_query query = cvy_query_create(world, CVY_TERMS(CVY_READ(Label), CVY_WITHOUT(Note)));
    (void)cvy_get_resource(world, Label);
    (void)cvy_get(world, entity, Label);
    (void)cvy_has(world, entity, Note);
    return !cvy_get_many(world, &entity, 1, Label, &label) && cvy_component_hash(world, Label) &&
           cvy_component_hash(world, Note) && cvy_world_collected(world, Note) &&
           !cvy_query_each(world, query, read_labels, NULL) &&
           !cvy_entity_job_run(world, &(cvy_entity_job_desc){.each = read_labels, .terms = terms}) &&
           !cvy_system_replace(world, system, &(cvy_system_desc){.each = read_labels, .terms = terms}) &&
           !cvy_world_step(world, 0) && !cvy_system_destroy(world, system);
}

static bool write_every_way(cvy_world *world, cvy_entity entity)
{
    const cvy_terms *terms = CVY_TERMS(CVY_WRITE(Label), CVY_LOOKUP_WRITE(Note), CVY_WRITE_RESOURCE(Label));
    const cvy_system system =
        cvy_system_create(world, &(cvy_system_desc){.each = read_labels, .terms = terms});
    cvy_commands *commands = cvy_commands_create(world);
    cvy_defer_spawn(commands, CVY_ZERO(Label), CVY_ZERO(Note));
    char saved[1 << 14];
    size_t size = 0;
    return cvy_spawn(world, CVY_ZERO(Label)) && !cvy_set(world, entity, Label, {NULL}) &&
           !cvy_set(world, entity, Note, {NULL}) && !cvy_set_resource(world, Label, {NULL}) &&
           !cvy_commands_submit(world, commands) && !cvy_world_sync(world) &&
           (size = cvy_world_save_memory(world, saved, sizeof saved)) &&
           !cvy_world_load_memory(world, saved, size, CVY_TYPES(CVY_TYPE(Label), CVY_TYPE(Note))) &&
           !cvy_system_replace(world, system, &(cvy_system_desc){.each = read_labels, .terms = terms}) &&
           !cvy_system_destroy(world, system);
}

static bool check(cvy_world *world)
{
    const cvy_query all = cvy_query_create(world, CVY_TERMS(CVY_WITH(Label), CVY_WITH(Note), CVY_WITH(Unit)));
    return all && !cvy_query_destroy(world, all);
}

static bool claim(cvy_world *world)
{
    return !cvy_claim_hooks(world, Label) && !cvy_claim_hooks(world, Note);
}

static bool attach(cvy_world *world, const cvy_system_desc *desc)
{
    const cvy_system old = cvy_system_find(world, desc->name);
    return old ? !cvy_system_replace(world, old, desc) : cvy_system_create(world, desc) != 0;
}

static bool attach_labels(cvy_world *world, uint32_t access)
{
    return attach(world, &(cvy_system_desc){.name = "labels",
                                            .each = read_labels,
                                            .terms = CVY_TERMS({CVY_TYPE(Label), access, 0, 0},
                                                               {CVY_TYPE(Note), access, CVY_OPTIONAL, 0})});
}

static bool attach_units(cvy_world *world)
{
    return attach(world, &(cvy_system_desc){.name = "units",
                                            .each = read_units,
                                            .terms = CVY_TERMS(CVY_READ(Unit)),
                                            .state_size = sizeof(int32_t)});
}

__attribute__((visibility("default")))
const plugin_calls plugin = {read_every_way, write_every_way, check, claim, attach_labels, attach_units};
