/* Walks the queue: stretches of plain commands go to the fold, and the commands between them apply alone. */
#include "commands/merge.h"

#include "change/spawn.h"
#include "features/hierarchy.h"
#include "features/resources.h"

void cvy_merge_dispose(cvy_store *store, const cvy_command *command)
{
    if (command->is_complex) {
        unsigned gate = cvy_gate_shut_for_hooks(&store->context);
        cvy_command_discard(command);
        cvy_gate_swap(&store->context, gate);
    }
    const cvy_entity *ids = command->is_complex ? cvy_command_arguments(command)->entities : &command->target;
    size_t count = command->is_complex ? cvy_command_arguments(command)->entity_count : 1;
    for (size_t i = 0; cvy_command_spawns(command) && i < count; i++) {
        if (ids[i] && !cvy_entity_is_pending(ids[i])) {
            cvy_index_give_back(&store->index, ids[i], store->epoch);
        }
    }
}

/* Null if the entity is dead. */
static const cvy_table *table_of_target(const cvy_store *store, cvy_entity entity)
{
    const cvy_record *record = cvy_index_find(&store->index, entity);
    return record ? cvy_table_of_record(store, record) : NULL;
}

static bool is_whole(const cvy_store *store, cvy_entity entity)
{
    const cvy_table *table = table_of_target(store, entity);
    return table && !(table->traits & CVY_TABLE_DESTROYED);
}

static bool is_skipped(const cvy_store *store, const cvy_command *command)
{
    const cvy_arguments *arguments = cvy_command_arguments(command);
    const cvy_table *table = table_of_target(store, command->target);
    if (cvy_command_spawns(command) && arguments->entity_count && !arguments->entities[0]) {
        return true;
    }
    switch (command->kind) {
    case CVY_COMMAND_CHANGE:
        return !table ||
               (cvy_change_gives(command->change) && !cvy_table_accepts(table, arguments->values[0].type));
    case CVY_COMMAND_INSTANTIATE:
        return !is_whole(store, command->target);
    case CVY_COMMAND_SET_PARENT:
        return !is_whole(store, command->target) ||
               (arguments->entity_count && !is_whole(store, arguments->entities[0]));
    default:
        return false;
    }
}

static cvy_result apply_typed(cvy_queue *queue, const cvy_command *command)
{
    cvy_store *store = queue->store;
    const cvy_arguments *arguments = cvy_command_arguments(command);
    cvy_change change = {.kind = command->change};
    bool binds = command->kind == CVY_COMMAND_BIND_RESOURCE;
    if (change.kind != CVY_CHANGE_DESTROY) {
        change.data = binds ? NULL : arguments->values[0].data;
        change.count = arguments->item_count;
        cvy_result result = cvy_change_prepare(store, &change, arguments->values[0].type);
        if (result) {
            return result;
        }
    }
    switch (command->kind) {
    case CVY_COMMAND_CHANGE:
        return cvy_change_entity(store, command->target, &change);
    case CVY_COMMAND_CHANGE_LIST:
        return cvy_catalog_change_list(queue->catalog, arguments->entities, arguments->entity_count, &change,
                                       &queue->skipped);
    case CVY_COMMAND_SET_RESOURCE:
        return cvy_resource_store(store, change.component, change.data);
    default:
        return cvy_resource_rebind(store, change.component, (void *)arguments->values[0].data);
    }
}

static cvy_result apply_complex(cvy_queue *queue, const cvy_command *command)
{
    const cvy_arguments *arguments = cvy_command_arguments(command);
    switch (command->kind) {
    case CVY_COMMAND_SPAWN:
        return cvy_spawn_rows(queue->store,
                              &(cvy_spawn_ids){.count = arguments->entity_count, .ids = arguments->entities},
                              arguments->values, arguments->value_count);
    case CVY_COMMAND_INSTANTIATE:
        return cvy_spawn_copies(
            queue->store, &(cvy_spawn_ids){.count = arguments->entity_count, .ids = arguments->entities},
            command->target);
    case CVY_COMMAND_SET_PARENT:
        return cvy_tree_attach(queue->store, command->target,
                               arguments->entity_count ? arguments->entities[0] : 0);
    default:
        return apply_typed(queue, command);
    }
}

/* False if memory ran out, and the command must wait. */
static bool apply_alone(cvy_queue *queue, const cvy_command *command)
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

static bool applies_alone(const cvy_store *store, const cvy_command *command)
{
    if (command->is_complex || command->is_void) {
        return true;
    }
    const cvy_table *table =
        command->change == CVY_CHANGE_DESTROY ? table_of_target(store, command->target) : NULL;
    return table && (table->traits & CVY_TABLE_NEEDS_TEARDOWN);
}

/* Measures the stretch of plain commands that begins at an op. Only a command that applies alone can make an
 * entity need teardown, so the stretch can be measured before it is applied. */
static size_t stretch_from(const cvy_merge *merge, size_t begin)
{
    if (!merge->has_complex && !atomic_load_explicit(&merge->meets_teardown, memory_order_relaxed)) {
        return merge->ops.count - begin;
    }
    size_t end = begin;
    while (end < merge->ops.count && !applies_alone(merge->store, merge->ops.items[end].command)) {
        end++;
    }
    return end - begin;
}

/* Returns how many ops were applied. */
static size_t apply_ops(cvy_merge *merge, cvy_queue *queue)
{
    cvy_origin *outer = cvy_running;
    size_t recording = 0;
    size_t done = 0;
    while (done < merge->ops.count) {
        merge->begin = done;
        merge->count = stretch_from(merge, done);
        if (merge->count) {
            /* Each part has a tally for every table, so with very many tables there are fewer parts. */
            size_t parts = cvy_count_parts(&merge->store->context.executor, merge->count, CVY_OPS_PER_PART);
            merge->parts = CVY_MIN(parts, 16 * merge->count / merge->store->tables.count + 1);
            if (!cvy_merge_fold(merge) || !cvy_merge_move(merge, &queue->skipped)) {
                cvy_merge_note(merge, CVY_ERROR_MEMORY);
                break;
            }
            done += merge->count;
            continue;
        }
        while (done - merge->recordings.items[recording]->first_op >=
               merge->recordings.items[recording]->count) {
            recording++;
        }
        cvy_origin origin;
        cvy_merge_blame(merge, merge->recordings.items[recording], &origin, outer);
        bool applied = apply_alone(queue, merge->ops.items[done].command);
        cvy_running = outer;
        if (!applied) {
            break;
        }
        done++;
    }
    return done;
}

static void dequeue_ops(cvy_queue *queue, size_t done)
{
    const cvy_merge *merge = queue->merge;
    queue->applied += done;
    if (done == merge->ops.count) {
        queue->waiting = (cvy_recordings){0};
        return;
    }
    cvy_recording *recording = queue->waiting.first;
    while (done - recording->first_op >= recording->count) {
        recording = recording->next;
    }
    recording->begin = (char *)merge->ops.items[done].command;
    recording->count -= done - recording->first_op;
    queue->waiting.first = recording;
}

cvy_result cvy_queue_merge(cvy_queue *queue)
{
    if (!queue->waiting.first) {
        cvy_queue_recycle(queue);
        return CVY_OK;
    }
    cvy_merge *merge = queue->merge;
    cvy_executor *executor = &queue->store->context.executor;
    merge->store = queue->store;
    merge->result = CVY_OK;
    cvy_slot *slot = cvy_pool_enter(executor->pool);
    cvy_span_begin(executor, slot, CVY_SPAN_SYNC, NULL);
    size_t done = 0;
    if (cvy_merge_resolve(merge, queue)) {
        done = apply_ops(merge, queue);
        dequeue_ops(queue, done);
    }
    cvy_queue_recycle(queue);
    cvy_span_end(executor, slot, CVY_SPAN_SYNC, NULL, done);
    cvy_pool_leave(slot);
    return merge->result;
}

void cvy_merge_free(cvy_merge *merge, const cvy_allocator *allocator)
{
    CVY_FREE(allocator, &merge->recordings);
    CVY_FREE(allocator, &merge->ops);
    CVY_FREE(allocator, &merge->ids);
    CVY_FREE(allocator, &merge->spawn_ranges);
    CVY_FREE(allocator, &merge->buckets);
    CVY_FREE(allocator, &merge->tallies);
    CVY_FREE(allocator, &merge->journal);
}
