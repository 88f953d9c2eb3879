/* Decides when each watch looks, and on whose behalf. */
#include "inspect/watcher.h"

#include "commands/merge.h"
#include "inspect/watch.h"

typedef struct watch_list {
    cvy_watcher hooks; /* first */
    cvy_schedule *schedule;
    cvy_author standing;
    const char *outer_call; /* the last that began outside the host's batch iteration */
    cvy_segment *marked;    /* the segment whose systems and chains have `is_watched` set, or null */
    cvy_mutex lock;         /* keeps readers apart in begin_call */
    size_t count;
    cvy_watch_record *items[CVY_MAX_WATCHES];
} watch_list;

static watch_list *watch_list_of(cvy_watcher *hooks)
{
    return CVY_CONTAINER(hooks, watch_list, hooks);
}

static cvy_moment watched_moment(const cvy_schedule *schedule)
{
    return schedule->step.program ? schedule->moment : (cvy_moment){schedule->frame, schedule->frame, 0};
}

static void look_through(const watch_list *self, cvy_watch_record *watch, cvy_author author)
{
    const cvy_moment moment = watched_moment(self->schedule);
    cvy_watch_refresh(watch, &author, &moment);
    if (!watch->component) {
        return;
    }
    const cvy_sight sight = cvy_watch_sight(watch);
    /* The host writes its own object with no call. */
    if (!watch->entity && watch->resource->is_bound && sight.value == watch->seen.value) {
        author.call = NULL;
    }
    cvy_watch_observe(watch, sight, &author, &moment);
}

static void look_through_all(cvy_watcher *hooks, const cvy_author *author)
{
    const watch_list *self = watch_list_of(hooks);
    for (size_t i = 0; i < self->count; i++) {
        look_through(self, self->items[i], author ? *author : self->standing);
    }
}

/* A destroyed system's commands have a copy of its name, which a later system may have taken. */
static cvy_author author_named(const cvy_schedule *schedule, uint32_t cause, const char *name)
{
    const cvy_item *item = name ? cvy_schedule_named(schedule, name) : NULL;
    return (cvy_author){
        .cause = cause, .name = name, .system = item && item->name == name ? item->handle : 0};
}

/* True of the usual calls that only read, which must not take the blame for a pointer that an earlier call
 * gave out. One that is missing here only does that. And the host may free a bound resource before its world.
 */
static bool call_needs_no_look(const char *call)
{
    static const char *const beginnings[] = {"cvy_get",         "cvy_enabled",     "cvy_inspect",
                                             "cvy_view",        "cvy_query_count", "cvy_query_entities",
                                             "cvy_copy_out",    "cvy_type_find",   "cvy_world_types",
                                             "cvy_world_error", "cvy_world_hash",  "cvy_world_destroy"};
    for (size_t i = 0; i < sizeof beginnings / sizeof *beginnings; i++) {
        if (strncmp(call, beginnings[i], strlen(beginnings[i])) == 0) {
            return true;
        }
    }
    return strcmp(call, "cvy_borrow") == 0;
}

static bool host_iterates(const watch_list *self)
{
    return cvy_gate_get(self->schedule->context) & CVY_GATE_ITERATING;
}

static void begin_watched_call(cvy_watcher *hooks, const char *call)
{
    watch_list *self = watch_list_of(hooks);
    if (call_needs_no_look(call)) {
        return;
    }
    cvy_mutex_lock(&self->lock);
    look_through_all(hooks, NULL);
    const char *borrower = self->schedule->context->borrower;
    self->standing = author_named(self->schedule, borrower ? CVY_BY_SYSTEM : CVY_BY_HOST, borrower);
    self->standing.call = call;
    self->outer_call = host_iterates(self) ? self->outer_call : call;
    cvy_mutex_unlock(&self->lock);
}

static void end_watched_call(cvy_watcher *hooks)
{
    watch_list *self = watch_list_of(hooks);
    look_through_all(hooks, NULL);
    self->standing.call = host_iterates(self) ? self->outer_call : NULL;
}

/* Of two systems for which this is true, the graph runs one after the other: see cvy_touches_conflict. It
 * reads nothing of the watch that a look writes. */
static bool may_write_watched(const cvy_system_record *system, const cvy_watch_record *watch)
{
    const cvy_table *table = watch->entity ? cvy_table_of_entity(watch->store, watch->entity) : NULL;
    const cvy_space space = watch->entity ? CVY_SPACE_COMPONENT : CVY_SPACE_RESOURCE;
    for (size_t i = 0; watch->component && i < system->declared.touches.count; i++) {
        const cvy_touch *touch = &system->declared.touches.items[i];
        if (touch->writes && touch->component == watch->component && touch->space == space &&
            (!touch->query || (table && cvy_query_matches_table(touch->query, table)))) {
            return true;
        }
    }
    return false;
}

static bool may_write_any_watched(const watch_list *self, const cvy_system_record *system)
{
    for (size_t i = 0; i < self->count; i++) {
        if (may_write_watched(system, self->items[i])) {
            return true;
        }
    }
    return false;
}

static void look_after_system(cvy_watcher *hooks, const cvy_system_record *system, uint32_t cause)
{
    const watch_list *self = watch_list_of(hooks);
    const cvy_author author = {.cause = cause == CVY_BY_SYSTEM && !system->item.handle ? CVY_BY_JOB : cause,
                               .name = system->item.name,
                               .system = system->item.handle};
    for (size_t i = 0; i < self->count; i++) {
        cvy_watch_record *watch = self->items[i];
        if (may_write_watched(system, watch)) {
            cvy_watch_observe(watch, cvy_watch_sight(watch), &author, system->update.moment);
        }
    }
}

static bool admit_watched_job(cvy_watcher *hooks, const cvy_system_record *job)
{
    watch_list *self = watch_list_of(hooks);
    if (job->is_direct) {
        return false;
    }
    /* Starting a job does not pass the gate, and earlier jobs may be using the watches. */
    if (!self->schedule->jobs.count) {
        end_watched_call(hooks);
    }
    return may_write_any_watched(self, job);
}

static void mark_watched_nodes(const watch_list *self, bool on)
{
    cvy_node *nodes = self->marked->program->nodes.items;
    for (size_t i = 0; i < self->marked->node_count; i++) {
        cvy_node *node = &nodes[self->marked->first_node + i];
        node->is_watched = false;
        if (node->system) {
            node->system->declared.is_watched = on && may_write_any_watched(self, node->system);
            nodes[node->head].is_watched |= node->system->declared.is_watched;
        }
    }
}

static void advance_watched_step(cvy_watcher *hooks, bool is_over)
{
    watch_list *self = watch_list_of(hooks);
    const cvy_step *step = &self->schedule->step;
    look_through_all(hooks, NULL);
    if (self->marked) {
        mark_watched_nodes(self, false);
        self->marked = NULL;
    }
    self->standing = (cvy_author){.cause = is_over ? CVY_BY_HOST : CVY_BY_UNKNOWN};
    if (is_over) {
        return;
    }
    const cvy_instruction *instruction = &step->program->instructions.items[step->next - 1];
    if (instruction->kind == CVY_DO_SEGMENT) {
        self->marked = &step->program->segments.items[instruction->index];
        mark_watched_nodes(self, true);
    } else if (instruction->kind == CVY_DO_EXCLUSIVE || instruction->kind == CVY_DO_FIXED_BEGIN) {
        self->standing =
            author_named(self->schedule, cvy_is_group(instruction->item) ? CVY_BY_GROUP : CVY_BY_SYSTEM,
                         instruction->item->name);
    }
}

/* The call that records such a command. */
static const char *recording_call_of(const cvy_command *command)
{
    static const char *const changes[][2] = {
        [CVY_CHANGE_ADD] = {"cvy_defer_add", "cvy_defer_add_all"},
        [CVY_CHANGE_SET] = {"cvy_defer_set", "cvy_defer_set_all"},
        [CVY_CHANGE_APPEND] = {"cvy_defer_append"},
        [CVY_CHANGE_REMOVE] = {"cvy_defer_remove", "cvy_defer_remove_all"},
        [CVY_CHANGE_ENABLE] = {"cvy_defer_enable", "cvy_defer_enable_all"},
        [CVY_CHANGE_DISABLE] = {"cvy_defer_enable", "cvy_defer_enable_all"},
        [CVY_CHANGE_DESTROY] = {"cvy_defer_destroy", "cvy_defer_destroy_many"}};
    switch (command->kind) {
    case CVY_COMMAND_CHANGE:
    case CVY_COMMAND_CHANGE_LIST:
        return changes[command->change][command->kind == CVY_COMMAND_CHANGE_LIST];
    case CVY_COMMAND_SPAWN:
        return "cvy_defer_spawn";
    case CVY_COMMAND_INSTANTIATE:
        return "cvy_defer_instantiate";
    case CVY_COMMAND_SET_PARENT:
        return "cvy_defer_set_parent";
    case CVY_COMMAND_SET_RESOURCE:
        return "cvy_defer_set_resource";
    case CVY_COMMAND_BIND_RESOURCE:
        return cvy_command_arguments(command)->values->data ? "cvy_defer_bind_resource"
                                                            : "cvy_defer_remove_resource";
    case CVY_COMMAND_SET_FIELD:
        return "cvy_defer_set_field";
    default: /* it changes no value */
        return NULL;
    }
}

static cvy_author author_of_command(const cvy_schedule *schedule, size_t at)
{
    const cvy_merge *merge = schedule->queue->merge;
    size_t low = 0;
    for (size_t high = merge->recordings.count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(merge->recordings.items[middle]->first_command <= at ? &low : &high) = middle;
    }
    const cvy_recording *recording = merge->recordings.items[low];
    cvy_author author = author_named(schedule, CVY_BY_COMMAND, recording->source);
    author.call = recording_call_of(merge->commands.items[at]);
    author.buffer = recording->buffer;
    return author;
}

/* What a plain command on the watch's entity makes of what the watch last saw. */
static cvy_sight sight_after_command(const cvy_watch_record *watch, const cvy_command *command)
{
    cvy_sight sight = watch->seen;
    sight.is_unwritten = true;
    const cvy_packed *value = cvy_command_packed(command);
    if (command->kind == CVY_COMMAND_SPAWN) {
        for (; (const void *)value < (void *)cvy_command_next(command); value = cvy_packed_next(value)) {
            if (cvy_key_of(value->type) == watch->component->type.key) {
                return (cvy_sight){.is_whole = true, .is_held = true, .value = value->data};
            }
        }
        return (cvy_sight){.is_whole = true};
    }
    if (command->change == CVY_CHANGE_DESTROY) {
        return (cvy_sight){0};
    }
    if (!sight.is_whole || cvy_key_of(value->type) != watch->component->type.key) {
        return sight;
    }
    if (command->change == CVY_CHANGE_REMOVE) {
        return (cvy_sight){.is_whole = true};
    }
    if (!cvy_change_gives(command->change)) {
        sight.is_off = sight.is_held && command->change == CVY_CHANGE_DISABLE;
    } else if (command->change == CVY_CHANGE_SET || !sight.is_held) {
        sight.is_held = true;
        sight.is_unwritten = false;
        sight.value = command->change == CVY_CHANGE_SET ? cvy_command_value(command).data
                                                        : watch->component->type.defaults;
    }
    return sight;
}

static void look_after_commands(cvy_watcher *hooks, size_t begin, size_t count, bool folded)
{
    const watch_list *self = watch_list_of(hooks);
    if (!folded) {
        const cvy_author author = author_of_command(self->schedule, begin);
        look_through_all(hooks, &author);
        return;
    }
    const cvy_moment moment = watched_moment(self->schedule);
    for (size_t at = begin; at < begin + count; at++) {
        const cvy_command *command = self->schedule->queue->merge->commands.items[at];
        for (size_t i = 0; command->target && i < self->count; i++) {
            cvy_watch_record *watch = self->items[i];
            if (watch->entity == command->target && watch->component) {
                const cvy_author author = author_of_command(self->schedule, at);
                cvy_watch_observe(watch, sight_after_command(watch, command), &author, &moment);
            }
        }
    }
}

static void release_watch_list(cvy_watcher *hooks)
{
    watch_list *self = watch_list_of(hooks);
    cvy_context *context = self->schedule->context;
    while (self->count) {
        cvy_watch_destroy(self->items[--self->count]);
    }
    cvy_mutex_destroy(&self->lock);
    cvy_context_set_watcher(context, NULL);
    CVY_DELETE(&context->allocator, watch_list, self);
}

static watch_list *make_watch_list(cvy_schedule *schedule)
{
    watch_list *self = CVY_NEW(&schedule->context->allocator, watch_list);
    if (!self) {
        cvy_fail_memory(schedule->context, "starting a watch");
        return NULL;
    }
    self->hooks = (cvy_watcher){.look = look_through_all,
                                .begin_call = begin_watched_call,
                                .end_call = end_watched_call,
                                .advance = advance_watched_step,
                                .admit_job = admit_watched_job,
                                .look_after_system = look_after_system,
                                .look_after_commands = look_after_commands,
                                .release = release_watch_list};
    self->schedule = schedule;
    self->lock = (cvy_mutex)CVY_MUTEX_INITIALIZER;
    cvy_context_set_watcher(schedule->context, &self->hooks);
    return self;
}

cvy_watch cvy_watcher_start(cvy_schedule *schedule, const cvy_watch_desc *desc)
{
    cvy_context *context = schedule->context;
    if (context->watcher && watch_list_of(context->watcher)->count == CVY_MAX_WATCHES) {
        cvy_fail(context, CVY_ERROR_LIMIT, "cannot start more than CVY_MAX_WATCHES watches in one world");
        return 0;
    }
    cvy_watch_record *watch = cvy_watch_create(schedule->store, desc);
    watch_list *self = !watch             ? NULL
                       : context->watcher ? watch_list_of(context->watcher)
                                          : make_watch_list(schedule);
    if (!self) {
        cvy_watch_destroy(watch);
        return 0;
    }
    self->standing = (cvy_author){.cause = CVY_BY_HOST};
    self->items[self->count++] = watch;
    watch->handle = ++context->watches_made;
    return watch->handle;
}

/* Finds a watch's place in the list, for a call that changes nothing which a watch could see. */
static cvy_result find_watch(cvy_context *context, cvy_watch handle, size_t *at)
{
    watch_list *self = context->watcher ? watch_list_of(context->watcher) : NULL;
    for (*at = 0; self && *at < self->count; ++*at) {
        if (self->items[*at]->handle == handle) {
            self->standing.call = NULL;
            return CVY_OK;
        }
    }
    const cvy_result code = handle ? CVY_ERROR_STALE : CVY_ERROR_ARGUMENT;
    cvy_fail(context, code, "watch %llu is null, was stopped, or is not of this world",
             (unsigned long long)handle);
    return code;
}

const cvy_watch_change *cvy_watcher_next(cvy_schedule *schedule, cvy_watch handle)
{
    size_t at = 0;
    return find_watch(schedule->context, handle, &at)
               ? NULL
               : cvy_watch_pop(watch_list_of(schedule->context->watcher)->items[at]);
}

cvy_result cvy_watcher_stop(cvy_schedule *schedule, cvy_watch handle)
{
    size_t at = 0;
    const cvy_result result = find_watch(schedule->context, handle, &at);
    if (result) {
        return result;
    }
    watch_list *self = watch_list_of(schedule->context->watcher);
    cvy_watch_destroy(self->items[at]);
    self->items[at] = self->items[--self->count];
    if (!self->count) {
        release_watch_list(&self->hooks);
    }
    return CVY_OK;
}
