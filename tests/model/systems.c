/* A random program's systems and entity jobs in a real world. */
#include "model/program.h"

#include <string.h>

enum {
    MOST_TERMS = 16
};

/* Every kind with data begins with its value, or its number of items. */
static uint32_t value_at(const void *values, const cvy_type *type, size_t row)
{
    uint32_t value = 0;
    if (values) {
        memcpy(&value, (const char *)values + row * type->size, sizeof value);
    }
    return value;
}

static void write_row(cvy_batch *batch, const role *self, size_t row, uint32_t value)
{
    const cvy_type *type = &self->side->types[self->script->writes];
    char *values = cvy_write_type(batch, type);
    if (self->script->writes == ITEMS) {
        cvy_buffer_append_type(batch, type, values + row * type->size, &value, 1);
    } else {
        memcpy(values + row * type->size, &value, sizeof value);
    }
    if (self->script->writes == SWITCHED && value % 4 == 0) {
        cvy_row_enable_type(batch, row, type, false);
    }
}

static void record_commands(cvy_batch *batch, const role *self, size_t row, Label label)
{
    command chosen[MOST_COMMANDS];
    int count =
        choose_commands(self->script, (int)batch->frame, batch->tick, label, self->side->spawns, chosen);
    cvy_entity cast[] = {0, batch->entities[row], label.target, 0};
    for (int i = 0; i < count; i++) {
        action act = chosen[i].act;
        if (gives_birth(act)) {
            Label child = {child_label(self->script, batch->tick, label.label), cast[act.object],
                           (int64_t)batch->frame};
            cvy_entity born[MOST_BORN] = {0};
            side_spawn(self->side, batch->commands, act, child, chosen[i].count, born);
            cast[3] = born[0];
        } else if (act.verb == DESTROY && chosen[i].count > 1) {
            cvy_defer_destroy_many(batch->commands, (cvy_entity[]){cast[act.subject], cast[1]}, 2);
        } else {
            side_act(self->side, batch->commands, act, cast[act.subject], cast[act.object], label);
        }
    }
}

/* What the system learns from events, a list and a resource. */
static uint32_t listen_to_batch(cvy_batch *batch, const role *self)
{
    const script *how = self->script;
    uint32_t heard = 0;
    size_t event_count = 0;
    const Event *events = how->receives ? cvy_receive(batch, Event, &event_count) : NULL;
    for (size_t i = 0; i < event_count; i++) {
        heard = blend(heard, events[i].value);
    }
    const cvy_list *found =
        how->reads_list < LISTS ? cvy_collected_type(batch, &self->side->list_types[how->reads_list]) : NULL;
    for (size_t i = 0; found && i < found->count; i++) {
        heard = blend(heard, ((const uint32_t *)found->items)[i]);
    }
    const uint32_t *value = how->reads_resource < KINDS
                                ? cvy_read_resource_type(batch, &self->side->types[how->reads_resource])
                                : NULL;
    return value ? blend(heard, *value + 1) : heard;
}

static void blend_part(void *total, const void *part, void *context)
{
    (void)context;
    *(uint32_t *)total = blend(*(uint32_t *)total, *(const uint32_t *)part);
}

/* Gives a row's new value to events, a list and resources. */
static void publish_row(cvy_batch *batch, const role *self, uint32_t value)
{
    const script *how = self->script;
    const cvy_type *types = self->side->types;
    if (how->sends && value % 16 == 0) {
        cvy_send(batch, Event, {value});
    }
    if (is_collected(how, value)) {
        uint64_t key = key_of(how, value);
        cvy_collect_type(batch, &self->side->list_types[how->collects], how->by_key ? &key : NULL, &value, 1);
    }
    uint32_t *written =
        how->writes_resource < KINDS ? cvy_write_resource_type(batch, &types[how->writes_resource]) : NULL;
    if (written) {
        *written = blend(*written, value);
    }
    if (how->reduces < KINDS && value % 5) {
        cvy_reduce_type(batch, &types[how->reduces], blend_part, &(cell){.words = {value}});
    }
}

static void log_batch(const cvy_batch *batch, visit_log *log, const Label *labels)
{
    if (!batch->first) {
        log->count = batch->total;
    }
    for (size_t i = 0; i < batch->count; i++) {
        log->labels[batch->first + i] = labels[batch->rows[i]].label;
        log->batch_sizes[batch->first + i] = (uint16_t)(i ? 0 : batch->count);
    }
}

static void run_script(cvy_batch *batch)
{
    role *self = batch->context;
    const script *how = self->script;
    const cvy_type *types = self->side->types;
    const Label *labels = cvy_read(batch, Label);
    const void *read = how->reads < KINDS ? cvy_read_type(batch, &types[how->reads]) : NULL;
    uint32_t heard = listen_to_batch(batch, self) + (uint32_t)(batch->dt / TIME_UNIT);
    log_batch(batch, &self->logs[batch->tick % MOST_STEPS], labels);
    for (size_t n = 0; n < batch->count; n++) {
        const size_t i = batch->rows[n];
        const void *other =
            how->looks_up < KINDS ? cvy_lookup_type(batch, labels[i].target, &types[how->looks_up]) : NULL;
        const void *parent =
            how->reads_parent < KINDS ? cvy_read_parent_(batch, i, &types[how->reads_parent]) : NULL;
        uint32_t value =
            next_value(value_at(cvy_read_type(batch, &types[how->writes]), &types[how->writes], i),
                       read ? value_at(read, &types[how->reads], i) : 0, value_at(other, types, 0),
                       value_at(parent, types, 0), heard);
        write_row(batch, self, i, value);
        publish_row(batch, self, value);
        record_commands(batch, self, i, labels[i]);
    }
}

static void run_sweep(cvy_batch *batch)
{
    const role *self = batch->context;
    cvy_random random = cvy_random_stream(self->script->seed, batch->tick, 0);
    kind over = PLAIN;
    action act = choose_sweep(self->script->level, &random, &over);
    if (self->script->sweeps) {
        side_sweep(self->side, batch->commands, act, over);
    }
}

static cvy_terms list_terms(const side *self, const script *how, cvy_term items[MOST_TERMS])
{
    const uint32_t sharing = how->appends ? CVY_APPEND : 0U;
    const struct {
        bool wanted;
        const cvy_type *type;
        uint32_t access, flags;
    } offers[] = {
        {true, CVY_TYPE(Label), CVY_ACCESS_READ, how->lists_rows ? CVY_ROW_LIST : 0U},
        {true, self->types + how->writes, CVY_ACCESS_WRITE, 0},
        {how->reads < KINDS, self->types + how->reads, CVY_ACCESS_READ,
         (how->read_is_optional ? CVY_OPTIONAL : 0U) | (how->read_is_changed ? CVY_CHANGED : 0U)},
        {how->lacks < KINDS, self->types + how->lacks, CVY_ACCESS_WITHOUT, 0},
        {how->looks_up < KINDS, self->types + how->looks_up, CVY_ACCESS_LOOKUP, 0},
        {how->reads_parent < KINDS, self->types + how->reads_parent, CVY_ACCESS_PARENT, 0},
        {how->sends, CVY_TYPE(Event), CVY_ACCESS_SEND, 0},
        {how->receives, CVY_TYPE(Event), CVY_ACCESS_RECEIVE, 0},
        {how->reads_resource < KINDS, self->types + how->reads_resource, CVY_ACCESS_READ_RESOURCE, 0},
        {how->writes_resource < KINDS, self->types + how->writes_resource, CVY_ACCESS_WRITE_RESOURCE, 0},
        {how->reduces < KINDS, self->types + how->reduces, CVY_ACCESS_REDUCE, sharing},
        {how->collects < LISTS, self->list_types + how->collects,
         how->by_key ? CVY_ACCESS_COLLECT_BY_KEY : CVY_ACCESS_COLLECT, sharing},
        {how->reads_list < LISTS, self->list_types + how->reads_list, CVY_ACCESS_READ_COLLECTED, 0},
    };
    _Static_assert(LENGTH(offers) <= MOST_TERMS, "MOST_TERMS must hold every term");
    cvy_terms terms = {items, 0};
    for (size_t i = 0; !how->sweeps && !how->exclusive && i < LENGTH(offers); i++) {
        if (offers[i].wanted) {
            items[terms.count++] = (cvy_term){offers[i].type, offers[i].access, offers[i].flags, 0};
        }
    }
    return terms;
}

static role *cast_role(side *self, const program *all, int index)
{
    role *part = &self->roles[index];
    part->side = self;
    part->script = &all->scripts[index];
    for (int step = 0; step < MOST_STEPS; step++) {
        part->logs[step].count = 0;
    }
    return part;
}

void side_add_system(side *self, const program *all, int index)
{
    const script *how = &all->scripts[index];
    cvy_term items[MOST_TERMS];
    cvy_terms terms = list_terms(self, how, items);
    const char *after = how->after < 0 ? NULL : all->scripts[how->after].name;
    cvy_system_create(self->world, &(cvy_system_desc){
                                       .name = how->name,
                                       .terms = &terms,
                                       .each = how->sweeps || how->exclusive ? NULL : run_script,
                                       .run = how->sweeps ? run_sweep : NULL,
                                       .exclusive = how->exclusive ? run_sweep : NULL,
                                       .context = cast_role(self, all, index),
                                       .grain = how->grain,
                                       .group = self->groups[how->group],
                                       .after = after ? CVY_NAMES(after) : NULL,
                                       .pinned = how->seed % 8 == 0,
                                   });
}

void side_launch_job(side *self, const program *all, int index, uint32_t time, bool blocks)
{
    const script *how = &all->scripts[index];
    cvy_term items[MOST_TERMS];
    cvy_terms terms = list_terms(self, how, items);
    cvy_entity_job_desc desc = {.terms = &terms,
                                .each = run_script,
                                .context = cast_role(self, all, index),
                                .grain = how->grain,
                                .dt = (float)time * TIME_UNIT};
    if (blocks) {
        cvy_entity_job_run(self->world, &desc);
    } else {
        cvy_entity_job_start(self->world, &desc);
    }
}

void side_fold_logs(side *self, int first_role, int role_count)
{
    for (role *part = &self->roles[first_role]; part < &self->roles[first_role + role_count]; part++) {
        for (visit_log *log = part->logs; log < part->logs + MOST_STEPS; log++) {
            fold(&self->seen.batches, log->count);
            for (size_t row = 0; row < log->count; row++) {
                fold(&self->seen.batches, log->labels[row]);
                fold(&self->seen.batches, log->batch_sizes[row]);
            }
            log->count = 0;
        }
    }
}
