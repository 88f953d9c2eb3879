/* The host's calls on entities. */
#include "world/world.h"

#include "change/sparse.h"
#include "change/spawn.h"
#include "change/tree.h"
#include "features/hierarchy.h"
#include "features/relations.h"

static bool is_open(const cvy_world *world)
{
    return CVY_LIKELY(world && cvy_gate_is_open(&world->store.context));
}

static CVY_NOINLINE cvy_entity spawn_after_gate(cvy_world *world, const cvy_value *values, size_t value_count)
{
    return cvy_world_enter(world, CVY_NEED_CHANGE, "cvy_spawn")
               ? 0
               : cvy_spawn_one(&world->store, values, value_count);
}

cvy_entity cvy_spawn_values(cvy_world *world, const cvy_value *values, size_t value_count)
{
    return is_open(world) ? cvy_spawn_one(&world->store, values, value_count)
                          : spawn_after_gate(world, values, value_count);
}

cvy_result cvy_spawn_many_values(cvy_world *world, size_t count, cvy_entity *out, const cvy_value *values,
                                 size_t value_count)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_CHANGE, "cvy_spawn_many");
    return result ? result
                  : cvy_spawn_rows(&world->store, &(cvy_spawn_ids){.count = count, .out = out}, values,
                                   value_count);
}

cvy_result cvy_instantiate(cvy_world *world, cvy_entity prefab, size_t count, cvy_entity *out)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_CHANGE, __func__);
    return result ? result
                  : cvy_spawn_copies(&world->store, &(cvy_spawn_ids){.count = count, .out = out}, prefab);
}

cvy_entity cvy_spawn_with_sized(cvy_world *world, const cvy_spawn_desc *given, size_t desc_size)
{
    if (cvy_world_enter(world, CVY_NEED_CHANGE, "cvy_spawn_with")) {
        return 0;
    }
    cvy_spawn_desc desc;
    const char *fault = cvy_spawn_desc_read(&desc, given, desc_size);
    if (fault) {
        cvy_fail(&world->store.context, CVY_ERROR_ARGUMENT, "%s", fault);
        return 0;
    }
    if ((desc.parent || desc.needs_parent) &&
        cvy_tree_check_member(&world->store, desc.parent, "give a child to")) {
        return 0;
    }
    cvy_entity root = 0;
    const cvy_spawn_ids one = {
        .count = 1, .out = &root, .parent = desc.parent, .parts = {desc.parts, desc.part_count, desc.copies}};
    if (desc.values) {
        cvy_spawn_rows(&world->store, &one, desc.values, desc.value_count);
    } else {
        cvy_spawn_copies(&world->store, &one, desc.prefab);
    }
    return root;
}

cvy_result cvy_destroy(cvy_world *world, cvy_entity entity)
{
    cvy_result result = is_open(world) ? CVY_OK : cvy_world_enter(world, CVY_NEED_CHANGE, __func__);
    if (result) {
        return result;
    }
    cvy_store *store = &world->store;
    const cvy_record *record = cvy_index_find(&store->index, entity);
    cvy_table *table = record ? cvy_table_of_record(store, record) : NULL;
    if (CVY_UNLIKELY(!table || (table->traits & CVY_TABLE_NEEDS_TEARDOWN) || store->types.has_relations)) {
        return cvy_relations_settle(
            store, cvy_change_entity(store, entity, &(cvy_change){.kind = CVY_CHANGE_DESTROY}));
    }
    cvy_table *nowhere = cvy_nowhere(store);
    CVY_ASSUME(table->id && !nowhere->id);
    cvy_commit_one(store, entity, table, record->row, nowhere, CVY_NOTHING_COPIED);
    return CVY_OK;
}

cvy_result cvy_destroy_many(cvy_world *world, const cvy_entity *entities, size_t count)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_CHANGE, __func__);
    if (result) {
        return result;
    }
    if ((count && !entities) || count > CVY_MAX_ENTITIES) {
        return cvy_fail(&world->store.context, entities ? CVY_ERROR_LIMIT : CVY_ERROR_ARGUMENT,
                        "the entities to destroy are null, or more than CVY_MAX_ENTITIES");
    }
    for (size_t i = 0; i < count; i++) {
        if (!cvy_index_find(&world->store.index, entities[i])) {
            return cvy_fail_entity(&world->store, entities[i], "destroy", NULL);
        }
    }
    result = cvy_catalog_change_list(&world->catalog, entities, count,
                                     &(cvy_change){.kind = CVY_CHANGE_DESTROY}, NULL);
    return cvy_relations_settle(&world->store, result);
}

bool cvy_alive(cvy_world *world, cvy_entity entity)
{
    return !cvy_world_enter(world, CVY_NEED_STRUCTURE, __func__) &&
           cvy_index_find(&world->store.index, entity);
}

/* The result has no column if the component is absent, or after a reported error. */
CVY_INLINE cvy_cell ask_for_cell(cvy_world *world, cvy_need need, cvy_entity entity, const cvy_type *type,
                                 const char *call)
{
    if (cvy_world_enter(world, need, call)) {
        return (cvy_cell){0};
    }
    if (cvy_type_is_outdated(&world->store.types, type)) {
        cvy_fail_outdated(&world->store.types, type);
        return (cvy_cell){0};
    }
    cvy_cell cell = type ? cvy_cell_find(&world->store, entity, cvy_key_of(type)) : (cvy_cell){0};
    if (CVY_UNLIKELY(!type || (cell.column && cell.column->size != type->size))) {
        cvy_fail_type(&world->store.context, cell.column ? cell.column->component : NULL, type);
        return (cvy_cell){0};
    }
    return cell;
}

static bool is_sparse(const cvy_type *type)
{
    return CVY_UNLIKELY(type && cvy_type_is_sparse(type));
}

/* Returns the component of a sparse type. Null if nobody has ever held it, or after a reported error. */
static const cvy_component *ask_for_sparse(cvy_world *world, cvy_need need, const cvy_type *type,
                                           const char *call)
{
    if (cvy_world_enter(world, need, call)) {
        return NULL;
    }
    cvy_context *context = &world->store.context;
    const cvy_origin *origin = cvy_running_in(context);
    const cvy_permit *permit = origin ? origin->permit : NULL;
    if (permit ? cvy_type_is_local(type) && !permit->is_local && cvy_fail_local(context, origin->name, type)
               : cvy_type_check_local(context, type)) {
        return NULL;
    }
    if (cvy_type_is_outdated(&world->store.types, type)) {
        cvy_fail_outdated(&world->store.types, type);
        return NULL;
    }
    const cvy_sparse_set *set = cvy_sparse_set_of(&world->store, cvy_key_of(type));
    const cvy_component *component = set ? set->component : NULL;
    if (component && component->type.size != type->size) {
        cvy_fail_type(context, component, type);
        return NULL;
    }
    return component;
}

static CVY_NOINLINE cvy_held find_sparse(cvy_world *world, cvy_need need, cvy_entity entity,
                                         const cvy_type *type, const char *call)
{
    const cvy_component *component = ask_for_sparse(world, need, type, call);
    return component ? cvy_held_find(&world->store, entity, component) : (cvy_held){0};
}

bool cvy_has_type(cvy_world *world, cvy_entity entity, const cvy_type *type)
{
    return is_sparse(type) ? find_sparse(world, CVY_NEED_STRUCTURE, entity, type, "cvy_has").is_held
                           : ask_for_cell(world, CVY_NEED_STRUCTURE, entity, type, "cvy_has").column != NULL;
}

const void *cvy_get_type(cvy_world *world, cvy_entity entity, const cvy_type *type)
{
    if (is_sparse(type)) {
        return find_sparse(world, CVY_NEED_VALUES, entity, type, "cvy_get").value;
    }
    cvy_cell cell = ask_for_cell(world, CVY_NEED_VALUES, entity, type, "cvy_get");
    return cell.column && cell.column->size ? cvy_cell_value(cell) : NULL;
}

cvy_result cvy_get_many_type(cvy_world *world, const cvy_entity *entities, size_t count, const cvy_type *type,
                             const void **values)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, "cvy_get_many");
    if (result) {
        return result;
    }
    if (cvy_type_is_outdated(&world->store.types, type)) {
        return cvy_fail_outdated(&world->store.types, type);
    }
    const cvy_component *component = type ? cvy_component_find(&world->store.types, cvy_key_of(type)) : NULL;
    if (!type || (component && component->type.size != type->size)) {
        return cvy_fail_type(&world->store.context, component, type);
    }
    result = cvy_type_check_local(&world->store.context, type);
    return result ? result : cvy_values_find(&world->store, component, entities, count, values);
}

void *cvy_modify_type(cvy_world *world, cvy_entity entity, const cvy_type *type)
{
    if (is_sparse(type)) {
        const cvy_component *component = ask_for_sparse(world, CVY_NEED_VALUES, type, "cvy_modify");
        if (component) {
            world->hashes.modified_period = cvy_world_period(world);
        }
        return component ? cvy_value_edit(&world->store, entity, component) : NULL;
    }
    cvy_cell cell = ask_for_cell(world, CVY_NEED_VALUES, entity, type, "cvy_modify");
    if (!cell.column || !cell.column->size) {
        return NULL;
    }
    const char *fault = cvy_change_fault(CVY_CHANGE_SET, &cell.column->component->type);
    if (fault) {
        cvy_fail(&world->store.context, CVY_ERROR_TYPE, "cannot modify %s, which %s", type->name, fault);
        return NULL;
    }
    world->hashes.modified_period = cvy_world_period(world);
    cvy_cell_stamp(&world->store, cell);
    return cvy_cell_value(cell);
}

bool cvy_enabled_type(cvy_world *world, cvy_entity entity, const cvy_type *type)
{
    return is_sparse(type)
               ? find_sparse(world, CVY_NEED_VALUES, entity, type, "cvy_enabled").is_held
               : cvy_cell_is_on(ask_for_cell(world, CVY_NEED_VALUES, entity, type, "cvy_enabled"));
}

static CVY_NOINLINE cvy_result change_directly(cvy_world *world, cvy_entity entity, const cvy_type *type,
                                               cvy_change change, const char *call)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_VALUES, call);
    result = result ? result : cvy_change_prepare(&world->store, &change, type);
    if (result) {
        return result;
    }
    cvy_context *context = &world->store.context;
    if (CVY_LIKELY(cvy_gate_is_open(context))) {
        return cvy_change_entity(&world->store, entity, &change);
    }
    if ((cvy_gate_get(context) & CVY_GATE_ITERATING) && cvy_change_gives_or_takes(change.kind)) {
        bool has = cvy_held_find(&world->store, entity, change.component).is_held;
        if (has != cvy_change_gives(change.kind) || cvy_change_reaches_descendants(&change)) {
            return cvy_world_check_caller(world, CVY_NEED_CHANGE, call);
        }
    }
    result = cvy_change_entity(&world->store, entity, &change);
    if (context->watcher) {
        context->watcher->end_call(context->watcher);
    }
    return result;
}

/* Null unless the call can go ahead at once, and the handle is current. */
CVY_INLINE const cvy_record *record_to_change(const cvy_world *world, cvy_entity entity, const cvy_type *type)
{
    return is_open(world) && type ? cvy_index_match(&world->store.index, entity) : NULL;
}

CVY_INLINE bool try_toggle(cvy_world *world, cvy_entity entity, const cvy_record *record,
                           cvy_change_kind kind, const cvy_type *type, const void *data)
{
    cvy_store *store = &world->store;
    return cvy_try_toggle(store, entity, cvy_table_of_record(store, record), record->row, kind, type, data);
}

static CVY_NOINLINE cvy_result set_directly(cvy_world *world, cvy_entity entity, const cvy_type *type,
                                            const void *data)
{
    return change_directly(world, entity, type, (cvy_change){.kind = CVY_CHANGE_SET, .data = data},
                           "cvy_set");
}

/* This is apart from cvy_set_type so that overwriting a value has fewer registers to save. */
static CVY_NOINLINE cvy_result set_absent(cvy_world *world, cvy_entity entity, const cvy_type *type,
                                          const void *data, const cvy_record *record)
{
    return try_toggle(world, entity, record, CVY_CHANGE_SET, type, data)
               ? CVY_OK
               : set_directly(world, entity, type, data);
}

cvy_result cvy_set_type(cvy_world *world, cvy_entity entity, const cvy_type *type, const void *data)
{
    const cvy_record *record = record_to_change(world, entity, type);
    if (CVY_UNLIKELY(!record)) {
        return set_directly(world, entity, type, data);
    }
    cvy_table *table = cvy_table_of_record(&world->store, record);
    const cvy_cell cell = {table, cvy_table_column(table, cvy_known_key_of(type)), record->row};
    if (!cell.column) {
        return set_absent(world, entity, type, data, record);
    }
    return cvy_try_overwrite(&world->store, cell, type, data) ? CVY_OK
                                                              : set_directly(world, entity, type, data);
}

cvy_result cvy_add_type(cvy_world *world, cvy_entity entity, const cvy_type *type)
{
    const cvy_record *record = record_to_change(world, entity, type);
    if (record && try_toggle(world, entity, record, CVY_CHANGE_ADD, type, NULL)) {
        return CVY_OK;
    }
    return change_directly(world, entity, type, (cvy_change){.kind = CVY_CHANGE_ADD}, "cvy_add");
}

cvy_result cvy_remove_type(cvy_world *world, cvy_entity entity, const cvy_type *type)
{
    const cvy_record *record = record_to_change(world, entity, type);
    if (record && try_toggle(world, entity, record, CVY_CHANGE_REMOVE, type, NULL)) {
        return CVY_OK;
    }
    return change_directly(world, entity, type, (cvy_change){.kind = CVY_CHANGE_REMOVE}, "cvy_remove");
}

cvy_result cvy_append_type(cvy_world *world, cvy_entity entity, const cvy_type *type, const void *items,
                           size_t count)
{
    return change_directly(world, entity, type,
                           (cvy_change){.kind = CVY_CHANGE_APPEND, .data = items, .count = count},
                           "cvy_append");
}

cvy_result cvy_enable_type(cvy_world *world, cvy_entity entity, const cvy_type *type, bool on)
{
    return change_directly(world, entity, type,
                           (cvy_change){.kind = on ? CVY_CHANGE_ENABLE : CVY_CHANGE_DISABLE}, "cvy_enable");
}

cvy_result cvy_set_parent(cvy_world *world, cvy_entity child, cvy_entity parent)
{
    cvy_result result = cvy_world_enter(world, CVY_NEED_CHANGE, __func__);
    return result ? result : cvy_tree_attach(&world->store, child, parent);
}

cvy_links cvy_get_links(cvy_world *world, cvy_entity entity)
{
    const cvy_links *links =
        cvy_world_enter(world, CVY_NEED_STRUCTURE, __func__) ? NULL : cvy_links_find(&world->store, entity);
    return links ? *links : (cvy_links){0};
}
