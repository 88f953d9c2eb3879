/* Walks the queue. Each stretch of plain commands is folded and moved, and the commands between the stretches
 * apply alone. */
#include "commands/lookahead.h"

#include "change/sparse.h"
#include "features/relations.h"

enum {
    TAG_CHANGES_AT_ONCE = 128
};

CVY_INLINE bool applies_alone(const cvy_store *store, const cvy_command *command)
{
    if (command->is_complex || command->is_void) {
        return true;
    }
    const cvy_table *table =
        command->change == CVY_CHANGE_DESTROY ? cvy_table_of_entity(store, command->target) : NULL;
    return table && (table->traits & CVY_TABLE_NEEDS_TEARDOWN);
}

/* Measures the stretch of plain commands that begins at a command. Only a command that applies alone can make
 * an entity need teardown, so the stretch can be measured before it is applied. */
CVY_INLINE size_t stretch_from(const cvy_merge *merge, size_t begin)
{
    size_t end = begin;
    while (end < merge->commands.count && !applies_alone(merge->store, merge->commands.items[end])) {
        end++;
    }
    return end - begin;
}

/* False if memory ran out, and the stretch must wait. */
static bool apply_stretch(cvy_queue *queue, size_t begin, size_t count)
{
    cvy_merge *merge = queue->merge;
    merge->begin = begin;
    merge->count = count;
    merge->parts = cvy_count_parts(&merge->store->context.executor, count, CVY_OPS_PER_PART);
    /* Each part has a tally for every table, so with very many tables there are fewer parts. */
    if (merge->parts > 1) {
        merge->parts = CVY_MIN(merge->parts, 16 * count / merge->store->tables.count + 1);
    }
    if (!cvy_merge_fold(merge) || !cvy_merge_move(merge, &queue->skipped)) {
        cvy_merge_note(merge, CVY_ERROR_MEMORY);
        return false;
    }
    return true;
}

/* Applies a stretch that only sets values which are there already, and so needs no folding. Returns false,
 * with nothing done, for any other stretch, and for one that reaches past the window. */
CVY_INLINE bool overwrite_stretch(const cvy_merge *merge, const cvy_lookahead *lookahead, size_t begin,
                                  size_t count)
{
    for (size_t at = begin; at < begin + count; at++) {
        if (at >= lookahead->end || !cvy_lookahead_cell(lookahead, merge, at).column) {
            return false;
        }
    }
    for (size_t at = begin; at < begin + count; at++) {
        const cvy_cell cell = cvy_lookahead_cell(lookahead, merge, at);
        cvy_bytes_move(cvy_cell_value(cell), cvy_command_packed(merge->commands.items[at])->data,
                       cell.column->size);
        cvy_cell_stamp(merge->store, cell);
    }
    return true;
}

/* Applies a command alone, given the cell that the lookahead found for it. Most complex commands set or
 * append to a value that is there already, and their type and data were checked when they were recorded
 * and resolved. */
CVY_INLINE bool apply_alone(cvy_queue *queue, const cvy_command *command, cvy_cell cell)
{
    if (!cell.column) {
        return cvy_merge_apply(queue, command);
    }
    const cvy_payload payload = cvy_command_value(command);
    const cvy_result result =
        cvy_change_cell(queue->store, cell, command->change, payload.data, payload.count);
    if (CVY_UNLIKELY(result)) {
        cvy_merge_note(queue->merge, result);
    }
    return result != CVY_ERROR_MEMORY;
}

/* Returns an entity's slot in the set, or null if a change to it could fail or be skipped. */
CVY_INLINE uint32_t *slot_to_change(const cvy_store *store, const cvy_sparse_set *set, cvy_entity entity)
{
    const cvy_record *record = cvy_index_find(&store->index, entity);
    const bool is_whole = record && !(store->tables.any_needs_teardown &&
                                      (cvy_table_of_record(store, record)->traits & CVY_TABLE_DESTROYED));
    return CVY_LIKELY(is_whole) ? cvy_sparse_slot(set, entity) : NULL;
}

/* Applies the changes to one sparse type that begin at a command and come before `end`. They move no row, so
 * they need no lookahead. It stops at any that could fail or be skipped, and returns where. */
static CVY_NOINLINE size_t apply_sparse_changes(const cvy_merge *merge, size_t at, size_t end)
{
    cvy_store *store = merge->store;
    cvy_command *const *commands = merge->commands.items;
    const bool *alike = merge->alike.items;
    cvy_component *component =
        cvy_component_find(&store->types, cvy_key_of(cvy_command_packed(commands[at])->type));
    cvy_sparse_set *set = component && !component->owns ? component->set : NULL;
    if (!set) {
        return at;
    }
    cvy_sparse_stamp_set(set, store->context.version, store->epoch);
    if (!component->type.size && !component->subscribers) {
        /* Checking some commands before changing any lets their cache misses overlap. */
        cvy_tag_change changes[TAG_CHANGES_AT_ONCE];
        const size_t most = CVY_MIN(CVY_MIN(end - at, set->capacity - set->count), TAG_CHANGES_AT_ONCE);
        size_t count = 0;
        for (; count < most && (!count || alike[at + count]); count++) {
            const cvy_command *command = commands[at + count];
            changes[count] = (cvy_tag_change){slot_to_change(store, set, command->target), command->target,
                                              command->change == CVY_CHANGE_REMOVE};
            if (!changes[count].slot) {
                break;
            }
        }
        cvy_sparse_change_tags(set, changes, count, store->context.version);
        return at + count;
    }
    while (set->count < set->capacity && slot_to_change(store, set, commands[at]->target)) {
        const cvy_command *command = commands[at];
        const cvy_change change = {
            .kind = command->change, .component = component, .data = cvy_command_value(command).data};
        cvy_sparse_change(store, command->target, cvy_table_of_entity(store, command->target), &change);
        if (++at == end || !alike[at]) {
            break;
        }
    }
    return at;
}

CVY_INLINE bool is_sparse_command(const cvy_command *command)
{
    return command->is_complex && command->kind == CVY_COMMAND_CHANGE && !command->is_void &&
           cvy_type_is_sparse(cvy_command_packed(command)->type);
}

/* Returns how many commands were applied. It is inlined, so that the copy with no watcher tests for none. */
CVY_INLINE size_t apply_mixed_commands(cvy_queue *queue, cvy_watcher *watcher)
{
    cvy_merge *merge = queue->merge;
    const size_t count = merge->commands.count;
    cvy_lookahead lookahead;
    lookahead.end = 0;
    cvy_origin *outer = cvy_running;
    cvy_origin origin;
    cvy_recording *const *recording = merge->recordings.items;
    size_t blamed_end = 0; /* errors name the right system for the commands before this */
    size_t done = 0;
    uint64_t skipped = UINT64_MAX; /* before the first local command, none of which may change that count */
    while (done < count) {
        const cvy_command *command = merge->commands.items[done];
        const bool is_sparse = is_sparse_command(command);
        if (done >= lookahead.end && !is_sparse) {
            cvy_lookahead_fill(&lookahead, merge, done);
        }
        if (!applies_alone(merge->store, command)) {
            const size_t length = stretch_from(merge, done);
            cvy_running = outer;
            blamed_end = 0;
            if (!overwrite_stretch(merge, &lookahead, done, length) && !apply_stretch(queue, done, length)) {
                break;
            }
            if (watcher) {
                watcher->look_after_commands(watcher, done, length, true);
            }
            done += length;
            continue;
        }
        if (done >= blamed_end) {
            while (done - (*recording)->first_command >= (*recording)->count) {
                recording++;
            }
            blamed_end = (*recording)->first_command + (*recording)->count;
            cvy_merge_blame(merge, *recording, &origin, outer);
            skipped = (*recording)->comes_last ? CVY_MIN(skipped, queue->skipped) : skipped;
        }
        const size_t end =
            is_sparse ? apply_sparse_changes(merge, done, watcher ? done + 1 : blamed_end) : done;
        if (end == done &&
            !apply_alone(queue, command,
                         is_sparse ? (cvy_cell){0} : cvy_lookahead_cell(&lookahead, merge, done))) {
            break;
        }
        if (watcher) {
            watcher->look_after_commands(watcher, done, 1, false);
        }
        done = CVY_MAX(end, done + 1);
    }
    cvy_running = outer;
    queue->skipped = CVY_MIN(skipped, queue->skipped);
    return done;
}

static CVY_NOINLINE size_t apply_watched_commands(cvy_queue *queue)
{
    return apply_mixed_commands(queue, queue->store->context.watcher);
}

/* Returns how many commands were applied. A few commands gain from the lookahead even if all are plain. */
static size_t apply_commands(cvy_queue *queue)
{
    const cvy_merge *merge = queue->merge;
    const size_t count = merge->commands.count;
    if (CVY_UNLIKELY(queue->store->context.watcher)) {
        return apply_watched_commands(queue);
    }
    if (count <= CVY_LOOKAHEAD_WINDOW || merge->has_complex ||
        atomic_load_explicit(&merge->meets_teardown, memory_order_relaxed)) {
        return apply_mixed_commands(queue, NULL);
    }
    return apply_stretch(queue, 0, count) ? count : 0;
}

static void dequeue_commands(cvy_queue *queue, size_t done)
{
    const cvy_merge *merge = queue->merge;
    queue->applied += done;
    if (done == merge->commands.count) {
        queue->waiting = (cvy_recordings){0};
        return;
    }
    cvy_recording *recording = queue->waiting.first;
    while (done - recording->first_command >= recording->count) {
        recording = recording->next;
    }
    recording->begin = (char *)merge->commands.items[done];
    recording->count -= done - recording->first_command;
    queue->waiting.first = recording;
}

static void put_local_commands_last(cvy_recordings *waiting)
{
    cvy_recordings sorted[2] = {{0}};
    for (cvy_recording *recording = waiting->first, *next = NULL; recording; recording = next) {
        next = recording->next;
        recording->next = NULL;
        cvy_recordings_append(&sorted[recording->comes_last], &(cvy_recordings){recording, recording});
    }
    cvy_recordings_append(&sorted[0], &sorted[1]);
    *waiting = sorted[0];
}

cvy_result cvy_queue_merge(cvy_queue *queue)
{
    if (!queue->waiting.first) {
        cvy_queue_recycle(queue);
        return cvy_relations_settle(queue->store, CVY_OK);
    }
    put_local_commands_last(&queue->waiting);
    cvy_merge *merge = queue->merge;
    cvy_executor *executor = &queue->store->context.executor;
    merge->store = queue->store;
    merge->result = CVY_OK;
    cvy_slot *slot = cvy_pool_enter(executor->pool);
    cvy_span_begin(executor, slot, CVY_SPAN_SYNC, NULL);
    size_t done = 0;
    if (cvy_merge_resolve(merge, queue)) {
        done = apply_commands(queue);
        dequeue_commands(queue, done);
    }
    cvy_queue_recycle(queue);
    if (!queue->waiting.first) {
        cvy_merge_note(merge, cvy_relations_settle(queue->store, CVY_OK));
    }
    cvy_span_end(executor, slot, CVY_SPAN_SYNC, NULL, done);
    cvy_pool_leave(slot);
    return merge->result;
}

void cvy_merge_free(cvy_merge *merge, const cvy_allocator *allocator)
{
    CVY_FREE(allocator, &merge->recordings);
    CVY_FREE(allocator, &merge->commands);
    CVY_FREE(allocator, &merge->alike);
    CVY_FREE(allocator, &merge->ops);
    CVY_FREE(allocator, &merge->ids);
    CVY_FREE(allocator, &merge->spawn_ranges);
    CVY_FREE(allocator, &merge->buckets);
    CVY_FREE(allocator, &merge->tallies);
    CVY_FREE(allocator, &merge->journal);
}
