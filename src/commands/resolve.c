/* The merge's first pass. It gives the spawns their ids, replaces pending handles, and checks the types. */
#include "commands/merge.h"

#include "commands/set_field.h"
#include "features/echo.h"
#include "features/lists.h"
#include "types/values.h"

enum {
    /* No spawn range crosses a multiple of this, so a piece that made many ranges cannot fill one bucket. */
    HANDLES_PER_RANGE = 256,
    KNOWN_TYPES = 8
};

typedef struct resolver {
    cvy_merge *merge;
    bool alone; /* it runs on the driving thread, so it may register types and report errors */
    bool stale, out_of_memory;
    bool has_fields; /* the last command that was resolved has values with entity fields */
    const cvy_recording *recording;
    /* Descriptors that agree with the world's, and whether each has entity fields. */
    const cvy_type *known[KNOWN_TYPES];
    bool has_entities[KNOWN_TYPES];
} resolver;

static size_t bucket_of(const cvy_merge *merge, cvy_entity pending)
{
    return (size_t)(pending / HANDLES_PER_RANGE) & (merge->buckets.count - 1);
}

static cvy_entity resolve_entity(void *context, cvy_entity entity)
{
    if (!cvy_entity_is_pending(entity)) {
        return entity;
    }
    resolver *self = context;
    const cvy_merge *merge = self->merge;
    if (self->recording && entity - self->recording->first_pending < self->recording->spawns) {
        return merge->ids.items[self->recording->first_id + (entity - self->recording->first_pending)];
    }
    uint32_t next = merge->buckets.items[bucket_of(merge, entity)];
    while (next) {
        const cvy_spawn_range *spawn_range = &merge->spawn_ranges.items[next - 1];
        if (entity - spawn_range->first_pending < spawn_range->count) {
            return merge->ids.items[spawn_range->first_id + (entity - spawn_range->first_pending)];
        }
        next = spawn_range->next;
    }
    self->stale = true;
    return self->alone ? 0 : entity;
}

static void leave_unfinished(resolver *self)
{
    atomic_store_explicit(&self->merge->unfinished, true, memory_order_relaxed);
}

static void report_stale(resolver *self, const char *place, const char *type_name)
{
    self->stale = false;
    if (!self->alone) {
        leave_unfinished(self);
        return;
    }
    cvy_merge_note(self->merge,
                   cvy_fail(&self->merge->store->context, CVY_ERROR_STALE,
                            "%s%s is a pending entity that outlived its sync point, or whose spawn was "
                            "never submitted",
                            place, type_name));
}

static CVY_NOINLINE const cvy_component *learn_type(resolver *self, cvy_command *command,
                                                    const cvy_type *type)
{
    cvy_store *store = self->merge->store;
    cvy_component *component = cvy_component_find(&store->types, cvy_key_of(type));
    cvy_result result = CVY_OK;
    if (component && !cvy_component_awaits_hooks(component) && cvy_component_agrees(component, type)) {
        return component;
    }
    if (!self->alone) {
        leave_unfinished(self);
        return NULL;
    }
    result = self->out_of_memory ? CVY_ERROR_MEMORY
                                 : cvy_component_register(&store->types, type, CVY_USE_WRITE, &component);
    cvy_merge_note(self->merge, result);
    if (result == CVY_ERROR_MEMORY) {
        self->out_of_memory = true;
    } else if (result) {
        command->is_void = true;
        self->merge->has_complex = true;
    }
    return result ? NULL : component;
}

static CVY_NOINLINE void resolve_value_fully(resolver *self, cvy_command *command, const cvy_type *type,
                                             void *data, size_t count)
{
    size_t slot = (uintptr_t)type / sizeof *type % KNOWN_TYPES;
    if (CVY_UNLIKELY(self->known[slot] != type)) {
        const cvy_component *component = command->is_void ? NULL : learn_type(self, command, type);
        /* Pending handles end with this sync point, even if the command must wait for the next. */
        if (!component && !(self->out_of_memory && !cvy_type_fault(type, &(cvy_result){CVY_OK}))) {
            return;
        }
        self->known[slot] = component ? type : NULL;
        self->has_entities[slot] = !component || component->has_entities;
    }
    if (CVY_UNLIKELY(self->has_entities[slot])) {
        self->has_fields = true;
        cvy_type layout = cvy_type_read(type);
        if (command->change == CVY_CHANGE_APPEND) {
            layout.size = layout.item_size;
            layout.item_size = 0;
        }
        cvy_values_map_entities(&layout, data, data ? count : 0, resolve_entity, self);
        if (self->stale) {
            report_stale(self, "a field of ", type->name);
        }
    }
}

/* Most values have a type that the world recognises, and no entity fields. */
CVY_INLINE void resolve_value(resolver *self, cvy_command *command, const cvy_type *type, void *data,
                              size_t count)
{
    const cvy_component *component = cvy_component_find(&self->merge->store->types, cvy_known_key_of(type));
    if (CVY_UNLIKELY(!component || component->has_entities || cvy_component_awaits_hooks(component) ||
                     !cvy_component_recognises(component, type))) {
        resolve_value_fully(self, command, type, data, count);
    }
}

static void resolve_arguments(resolver *self, cvy_command *command)
{
    cvy_arguments *arguments = cvy_command_arguments(command);
    for (size_t i = 0; i < arguments->entity_count + arguments->part_count; i++) {
        arguments->entities[i] = resolve_entity(self, arguments->entities[i]);
    }
    arguments->parent = resolve_entity(self, arguments->parent);
    if (self->stale) {
        report_stale(self, "an entity in a command", "");
    }
    for (const cvy_value *value = arguments->values; value < arguments->values + arguments->value_count;
         value++) {
        size_t count = value->is_array ? arguments->entity_count : 1;
        resolve_value(self, command, value->type,
                      command->kind == CVY_COMMAND_BIND_RESOURCE ? NULL : (void *)value->data, count);
    }
}

/* Bytes that may be another member of a union are left as they are, unless they name a spawn of this merge.
 */
static cvy_entity resolve_written_entity(void *context, cvy_entity entity, bool is_certain)
{
    resolver *self = context;
    resolver lenient = {.merge = self->merge, .recording = self->recording};
    return resolve_entity(is_certain ? self : &lenient, entity);
}

static CVY_NOINLINE void resolve_field_write(resolver *self, cvy_command *command)
{
    cvy_field_write *write = cvy_command_field(command);
    resolve_value(self, command, write->type, NULL, 0);
    if (!command->is_void) {
        cvy_field_write_map_entities(write, resolve_written_entity, self);
    }
    if (self->stale) {
        report_stale(self, "a field of ", write->type->name);
    }
}

CVY_INLINE void resolve_command(resolver *self, cvy_command *command)
{
    if (cvy_entity_is_pending(command->target)) {
        command->target = resolve_entity(self, command->target);
        if (CVY_UNLIKELY(self->stale)) {
            report_stale(self, "the target of a command", "");
        }
    }
    cvy_packed *value = cvy_command_packed(command);
    if (CVY_UNLIKELY(cvy_command_has_arguments(command))) {
        resolve_arguments(self, command);
    } else if (command->kind == CVY_COMMAND_SET_PARENT) {
        cvy_entity *parent = cvy_command_parent(command);
        if (parent && cvy_entity_is_pending(*parent)) {
            *parent = resolve_entity(self, *parent);
        }
        if (self->stale) {
            report_stale(self, "an entity in a command", "");
        }
    } else if (command->kind == CVY_COMMAND_SET_FIELD) {
        resolve_field_write(self, command);
    } else if (command->kind == CVY_COMMAND_SPAWN) {
        for (; (void *)value < (void *)cvy_command_next(command); value = cvy_packed_next(value)) {
            resolve_value(self, command, value->type, value->data, 1);
        }
    } else if (command->kind == CVY_COMMAND_CHANGE && command->change != CVY_CHANGE_DESTROY) {
        const cvy_payload payload = cvy_command_value(command);
        resolve_value(self, command, value->type, payload.data, payload.count);
    }
}

/* True for plain commands of one kind, one size and the same types, and for complex changes to one type. */
CVY_INLINE bool are_alike(const cvy_command *a, const cvy_command *b)
{
    if (a->is_complex) {
        return b->is_complex && a->kind == CVY_COMMAND_CHANGE && b->kind == CVY_COMMAND_CHANGE &&
               a->is_void == b->is_void && cvy_command_packed(a)->type == cvy_command_packed(b)->type;
    }
    if (memcmp(a, b, offsetof(cvy_command, target)) != 0) {
        return false;
    }
    const char *end = (const char *)cvy_command_next(a);
    const cvy_packed *theirs = cvy_command_packed(b);
    for (const cvy_packed *ours = cvy_command_packed(a); (const char *)ours < end;) {
        if (ours->type != theirs->type) {
            return false;
        }
        if (a->kind != CVY_COMMAND_SPAWN) {
            break;
        }
        size_t size = cvy_packed_size(ours->type);
        ours = (const cvy_packed *)(const void *)((const char *)ours + size);
        theirs = (const cvy_packed *)(const void *)((const char *)theirs + size);
    }
    return true;
}

static void resolve_recording(resolver *self, const cvy_recording *recording)
{
    const cvy_store *store = self->merge->store;
    const cvy_entity *ids = self->merge->ids.items;
    const cvy_command *previous = NULL;
    cvy_command **listed = self->merge->commands.items + recording->first_command;
    bool *alike = self->merge->alike.items + recording->first_command;
    bool meets_teardown = false;
    self->recording = recording;
    for (cvy_command *command = (void *)recording->begin; (char *)command < recording->end;
         command = cvy_command_next(command)) {
        bool is_alike = previous && are_alike(command, previous);
        CVY_PREFETCH((char *)command + 8 * CVY_CACHE_LINE);
        *listed++ = command;
        *alike++ = is_alike;
        previous = command;
        if (command->target - recording->first_pending < recording->spawns) {
            command->target = ids[recording->first_id + (command->target - recording->first_pending)];
        }
        if (!is_alike || self->has_fields || cvy_entity_is_pending(command->target)) {
            self->has_fields = false;
            resolve_command(self, command);
            meets_teardown |= command->is_void;
        }
        if (command->change == CVY_CHANGE_DESTROY && store->tables.any_needs_teardown && !meets_teardown) {
            const cvy_record *record = cvy_index_find(&store->index, command->target);
            meets_teardown |=
                record && (cvy_table_of_record(store, record)->traits & CVY_TABLE_NEEDS_TEARDOWN);
        }
    }
    if (meets_teardown) {
        atomic_store_explicit(&self->merge->meets_teardown, true, memory_order_relaxed);
    }
}

/* Returns the index of the first recording that begins at or after a command. */
static size_t recording_from(const cvy_merge *merge, size_t command)
{
    size_t low = 0;
    for (size_t high = merge->recordings.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (merge->recordings.items[middle]->first_command < command) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void resolve_part(void *context, size_t part)
{
    cvy_merge *merge = context;
    resolver self = {.merge = merge};
    size_t end = recording_from(merge, cvy_part_begin(merge->count, merge->parts, part + 1));
    for (size_t i = recording_from(merge, cvy_part_begin(merge->count, merge->parts, part)); i < end; i++) {
        resolve_recording(&self, merge->recordings.items[i]);
    }
}

static bool list_recordings(cvy_merge *merge, const cvy_queue *queue)
{
    const cvy_allocator *allocator = &merge->store->context.allocator;
    size_t commands = 0;
    size_t ids = 0;
    cvy_entity next_pending = 0;
    merge->spawning_pieces = 0;
    merge->recordings.count = merge->spawn_ranges.count = merge->commands.count = merge->ids.count = 0;
    merge->has_complex = merge->targets_pending = false;
    for (cvy_recording *recording = queue->waiting.first; recording; recording = recording->next) {
        recording->first_command = commands;
        recording->first_id = ids;
        if (recording->count && !CVY_PUSH(allocator, &merge->recordings, recording)) {
            return false;
        }
        if (recording->spawns) {
            merge->spawning_pieces += recording->first_pending != next_pending;
            next_pending = recording->first_pending + recording->spawns;
        }
        commands += recording->count;
        ids += recording->spawns;
        merge->has_complex |= recording->has_complex;
        merge->targets_pending |= recording->targets_pending;
    }
    if (commands >= CVY_NO_OP || !CVY_RESERVE(allocator, &merge->commands, commands) ||
        !CVY_RESERVE(allocator, &merge->alike, commands) || !CVY_RESERVE(allocator, &merge->ids, ids)) {
        return false;
    }
    merge->commands.count = commands;
    merge->ids.count = ids;
    return true;
}

static void add_spawn_ranges(cvy_merge *merge, const cvy_recording *recording)
{
    for (size_t done = 0; done < recording->spawns;) {
        const cvy_entity pending = recording->first_pending + done;
        const size_t count =
            CVY_MIN(recording->spawns - done, (size_t)(HANDLES_PER_RANGE - pending % HANDLES_PER_RANGE));
        uint32_t *bucket = &merge->buckets.items[bucket_of(merge, pending)];
        cvy_spawn_range *end = merge->spawn_ranges.items + merge->spawn_ranges.count;
        if (*bucket && *bucket == merge->spawn_ranges.count && pending % HANDLES_PER_RANGE &&
            end[-1].first_pending + end[-1].count == pending) {
            end[-1].count += count;
        } else {
            CVY_ASSERT(merge->spawn_ranges.count < merge->spawn_ranges.capacity);
            *end = (cvy_spawn_range){pending, count, recording->first_id + done, *bucket};
            *bucket = (uint32_t)++merge->spawn_ranges.count;
        }
        done += count;
    }
}

/* Makes room for the most ranges that these spawns could take with any handles, so that a steady frame
 * allocates nothing. */
static bool index_spawn_ranges(cvy_merge *merge)
{
    const cvy_allocator *allocator = &merge->store->context.allocator;
    const size_t most = 2 * merge->spawning_pieces + merge->ids.count / HANDLES_PER_RANGE;
    size_t buckets = 1;
    while (buckets < most) {
        buckets *= 2;
    }
    merge->buckets.count = 0;
    if (!CVY_EXTEND(allocator, &merge->buckets, buckets) ||
        !CVY_RESERVE(allocator, &merge->spawn_ranges, most)) {
        return false;
    }
    for (size_t i = 0; most && i < merge->recordings.count; i++) {
        add_spawn_ranges(merge, merge->recordings.items[i]);
    }
    return true;
}

/* Past the limit of entities, waiting would not help: the spawns get the null id, and are skipped. */
static bool take_ids(cvy_merge *merge)
{
    cvy_store *store = merge->store;
    size_t count = merge->ids.count;
    cvy_result result = count ? cvy_index_reserve(store, count) : CVY_OK;
    cvy_merge_note(merge, result);
    if (result == CVY_ERROR_LIMIT) {
        memset(merge->ids.items, 0, count * sizeof *merge->ids.items);
    } else if (count && !result) {
        cvy_index_take_many(store, merge->ids.items, count);
    }
    return result != CVY_ERROR_MEMORY;
}

static void resolve_items(resolver *self, const cvy_component *component, char *items, size_t begin,
                          size_t end)
{
    if (begin < end) {
        cvy_values_map_entities(&component->type, items + begin * component->type.size, end - begin,
                                resolve_entity, self);
    }
    if (self->stale) {
        report_stale(self, "a field of ", component->type.name);
    }
}

typedef struct channel_items {
    cvy_merge *merge;
    const cvy_component *component;
    char *items;
    size_t begin, count, parts;
} channel_items;

static void resolve_part_of_items(void *context, size_t part)
{
    const channel_items *all = context;
    resolve_items(&(resolver){.merge = all->merge}, all->component, all->items,
                  all->begin + cvy_part_begin(all->count, all->parts, part),
                  all->begin + cvy_part_begin(all->count, all->parts, part + 1));
}

static void resolve_channel(cvy_merge *merge, const cvy_component *component, char *items, size_t begin,
                            size_t end)
{
    if (!component->has_entities || begin >= end) {
        return;
    }
    cvy_executor *executor = &merge->store->context.executor;
    channel_items all = {merge, component,   items,
                         begin, end - begin, cvy_count_parts(executor, end - begin, 8192)};
    atomic_store_explicit(&merge->unfinished, false, memory_order_relaxed);
    cvy_spread(executor, NULL, all.parts, resolve_part_of_items, &all);
    if (atomic_load_explicit(&merge->unfinished, memory_order_relaxed)) {
        resolve_items(&(resolver){.merge = merge, .alone = true}, component, items, begin, end);
    }
}

static void resolve_events(cvy_merge *merge, cvy_events *events)
{
    size_t fresh = 0;
    cvy_events_since(events, events->resolved, &fresh);
    resolve_channel(merge, events->component, events->items, events->count - fresh, events->count);
    events->resolved = cvy_events_end(events);
    if (events->echo) {
        resolve_events(merge, &events->echo->log);
    }
}

/* Replaces pending handles in the events and lists that were published since the last merge with spawns. */
static void resolve_channels(cvy_merge *merge)
{
    const cvy_type_records *logs = cvy_event_logs(merge->store);
    CVY_EACH_RECORD (cvy_events, events, logs) {
        resolve_events(merge, events);
    }
    const cvy_type_records *lists = cvy_list_records(merge->store);
    CVY_EACH_RECORD (cvy_list_record, record, lists) {
        resolve_channel(merge, record->component, record->items, record->resolved, record->list.count);
        record->resolved = record->list.count;
    }
}

bool cvy_merge_resolve(cvy_merge *merge, cvy_queue *queue)
{
    if (!list_recordings(merge, queue) || !index_spawn_ranges(merge)) {
        cvy_merge_note(merge, cvy_fail_memory(&merge->store->context, "merging commands"));
        return false;
    }
    if (!take_ids(merge)) {
        return false;
    }
    merge->count = merge->commands.count;
    merge->parts = cvy_count_parts(&merge->store->context.executor, merge->count, CVY_OPS_PER_PART);
    atomic_store_explicit(&merge->unfinished, false, memory_order_relaxed);
    atomic_store_explicit(&merge->meets_teardown, false, memory_order_relaxed);
    cvy_merge_spread(merge, resolve_part);

    resolver alone = {.merge = merge, .alone = true};
    cvy_origin *outer = cvy_running;
    bool unfinished = atomic_load_explicit(&merge->unfinished, memory_order_relaxed);
    for (size_t i = 0; i < merge->recordings.count; i++) {
        if (unfinished) {
            cvy_origin origin;
            cvy_merge_blame(merge, merge->recordings.items[i], &origin, outer);
            resolve_recording(&alone, merge->recordings.items[i]);
            cvy_running = outer;
        }
        merge->recordings.items[i]->spawns = 0;
    }
    if (merge->ids.count) {
        resolve_channels(merge);
    }
    return !alone.out_of_memory;
}
