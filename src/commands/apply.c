/* Applies the commands that the merge cannot fold, one at a time, through the code of the direct calls. */
#include "commands/merge.h"

#include "change/spawn.h"
#include "commands/set_field.h"
#include "features/hierarchy.h"
#include "features/push.h"
#include "features/resources.h"
#include "query/sort.h"

void cvy_merge_dispose(cvy_store *store, const cvy_command *command)
{
    if (command->is_complex) {
        unsigned gate = cvy_gate_shut_for_hooks(&store->context);
        cvy_command_discard(command);
        cvy_gate_swap(&store->context, gate);
    }
    if (!cvy_command_spawns(command)) {
        return;
    }
    const cvy_entity *ids = command->is_complex ? cvy_command_arguments(command)->entities : &command->target;
    size_t count = command->is_complex ? cvy_command_arguments(command)->entity_count : 1;
    for (size_t i = 0; i < count; i++) {
        if (ids[i] && !cvy_entity_is_pending(ids[i])) {
            cvy_index_give_back(&store->index, ids[i], store->epoch);
        }
    }
}

static bool is_skipped(const cvy_store *store, const cvy_command *command)
{
    if (command->kind == CVY_COMMAND_CHANGE) {
        const cvy_table *table = cvy_table_of_entity(store, command->target);
        return !table || (cvy_change_gives(command->change) &&
                          !cvy_table_accepts(table, cvy_command_packed(command)->type));
    }
    if (command->kind == CVY_COMMAND_SET_PARENT) {
        const cvy_entity *parent = cvy_command_parent(command);
        return !cvy_entity_is_whole(store, command->target) ||
               (parent && !cvy_entity_is_whole(store, *parent));
    }
    if (!cvy_command_has_arguments(command)) {
        return false; /* it finds out as it applies */
    }
    const cvy_arguments *arguments = cvy_command_arguments(command);
    const bool lacks_ids = cvy_command_spawns(command) && arguments->entity_count && !arguments->entities[0];
    return lacks_ids || (arguments->is_child && !cvy_entity_is_whole(store, arguments->parent)) ||
           ((command->kind == CVY_COMMAND_INSTANTIATE || command->kind == CVY_COMMAND_EDIT) &&
            !cvy_entity_is_whole(store, command->target));
}

static cvy_result apply_change(cvy_store *store, const cvy_command *command)
{
    cvy_change change = {.kind = command->change};
    cvy_result result = CVY_OK;
    if (change.kind != CVY_CHANGE_DESTROY) {
        const cvy_payload payload = cvy_command_value(command);
        change.data = payload.data;
        change.count = payload.count;
        result = cvy_change_prepare(store, &change, cvy_command_packed(command)->type);
    }
    return result ? result : cvy_change_entity(store, command->target, &change);
}

static cvy_result apply_to_list(cvy_queue *queue, const cvy_command *command)
{
    const cvy_arguments *arguments = cvy_command_arguments(command);
    cvy_change change = {.kind = command->change};
    cvy_result result = CVY_OK;
    if (change.kind != CVY_CHANGE_DESTROY) {
        change.data = arguments->values[0].data;
        result = cvy_change_prepare(queue->store, &change, arguments->values[0].type);
    }
    return result ? result
                  : cvy_catalog_change_list(queue->catalog, arguments->entities, arguments->entity_count,
                                            &change, &queue->skipped);
}

static cvy_result apply_to_resource(cvy_store *store, const cvy_command *command)
{
    const cvy_value *value = cvy_command_arguments(command)->values;
    const bool binds = command->kind == CVY_COMMAND_BIND_RESOURCE;
    cvy_change change = {.kind = command->change, .data = binds ? NULL : value->data};
    cvy_result result = cvy_change_prepare(store, &change, value->type);
    if (result) {
        return result;
    }
    return binds ? cvy_resource_rebind(store, change.component, (void *)value->data)
                 : cvy_resource_store(store, change.component, change.data);
}

static cvy_result apply_spawns(cvy_store *store, const cvy_command *command)
{
    const cvy_arguments *arguments = cvy_command_arguments(command);
    const cvy_spawn_ids spawns = {
        .count = arguments->entity_count - arguments->part_count,
        .ids = arguments->entities,
        .parent = arguments->parent,
        .parts = {arguments->entities + arguments->entity_count, arguments->part_count, NULL}};
    return command->kind == CVY_COMMAND_SPAWN
               ? cvy_spawn_rows(store, &spawns, arguments->values, arguments->value_count)
               : cvy_spawn_copies(store, &spawns, command->target);
}

static cvy_result apply_edit(cvy_store *store, const cvy_command *command)
{
    const cvy_arguments *arguments = cvy_command_arguments(command);
    const cvy_value value = arguments->value_count ? arguments->values[0] : (cvy_value){0};
    const char *field = arguments->has_field ? (const char *)arguments->entities : NULL;
    return cvy_edit_apply(
        store, &(cvy_edit_request){arguments->edit, command->target, value.type, field, value.data});
}

static cvy_result apply_complex(cvy_queue *queue, const cvy_command *command)
{
    /* No default, so that the compiler names a kind that has no case. */
    switch ((cvy_command_kind)command->kind) {
    case CVY_COMMAND_CHANGE:
        return apply_change(queue->store, command);
    case CVY_COMMAND_SPAWN:
    case CVY_COMMAND_INSTANTIATE:
        return apply_spawns(queue->store, command);
    case CVY_COMMAND_SET_PARENT: {
        const cvy_entity *parent = cvy_command_parent(command);
        return cvy_tree_attach(queue->store, command->target, parent ? *parent : 0);
    }
    case CVY_COMMAND_CHANGE_LIST:
        return apply_to_list(queue, command);
    case CVY_COMMAND_SET_RESOURCE:
    case CVY_COMMAND_BIND_RESOURCE:
        return apply_to_resource(queue->store, command);
    case CVY_COMMAND_SET_FIELD:
        queue->skipped += !cvy_field_write_apply(queue->store, command->target, cvy_command_field(command));
        return CVY_OK;
    case CVY_COMMAND_EDIT:
        return apply_edit(queue->store, command);
    case CVY_COMMAND_SORT:
        return cvy_catalog_sort(queue->catalog, (const cvy_sort_request *)(const void *)(command + 1));
    case CVY_COMMAND_ENABLE_SYSTEM:
        return queue->enable_system(queue->schedule, (const cvy_enabling *)(const void *)(command + 1));
    }
    return CVY_ERROR_ARGUMENT;
}

bool cvy_merge_apply(cvy_queue *queue, const cvy_command *command)
{
    bool skipped = !command->is_void && is_skipped(queue->store, command);
    cvy_result result = command->is_void || skipped ? CVY_OK : apply_complex(queue, command);
    cvy_merge_note(queue->merge, result);
    if (result == CVY_ERROR_MEMORY) {
        return false;
    }
    queue->skipped += skipped;
    if (command->is_void || skipped || result) {
        cvy_merge_dispose(queue->store, command);
    }
    return true;
}
