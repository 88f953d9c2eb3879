/* A random program's systems and entity jobs in a real world. */
#include "model/program.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_TERMS = 24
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

static void write_value(cvy_batch *batch, const role *self, kind what, void *to, uint32_t value,
                        cvy_entity target)
{
    const cvy_type *type = &self->side->types[what];
    if (what == ITEMS) {
        cvy_buffer_append_type(batch, type, to, &value, 1);
    } else if (holds_pairs(what)) {
        Pairs *pairs = to;
        const Pair pair = pair_of(value, target);
        pairs->count = pairs->count < CROWDED_PAIRS ? pairs->count : 1;
        cvy_buffer_append_type(batch, type, to, &pair, 1);
    } else if (has_records(what)) {
        Record *written = to;
        const uint32_t place = target_written(what, value);
        written->value = value;
        written->team = team_of(value);
        if (place < 3) {
            *(place ? &written->peers[place - 1] : &written->owner) = target;
        }
    } else if (what == BID) {
        *(Bid *)to = bid_with(value);
    } else {
        memcpy(to, &value, sizeof value);
    }
}

static void write_row(cvy_batch *batch, const role *self, size_t row, uint32_t value, cvy_entity target)
{
    const cvy_type *type = &self->side->types[self->script->writes];
    char *values = cvy_write_type(batch, type);
    if (values) {
        write_value(batch, self, self->script->writes, values + row * type->size, value, target);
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

static void accumulate_row(cvy_batch *batch, const role *self, cvy_entity entity, cvy_entity target,
                           uint32_t value)
{
    const cvy_type *type = &self->side->types[self->script->accumulates];
    cell values = {.words = {value}};
    values.words[type->size / sizeof value] = value;
    cvy_accumulate_type(batch, (cvy_entity[]){target, entity}, adds_to_itself(value) ? 2 : 1, type, &values);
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

/* Query order settles ties between bids, and the reference does not know it. So just before a script that
 * ranks, a system or a job of its own logs the bidders. */
static void log_bidders(cvy_batch *batch)
{
    role *self = batch->context;
    log_batch(batch, &self->bidders[batch->tick % MOST_STEPS], cvy_read(batch, Label));
}

static void run_script(cvy_batch *batch)
{
    role *self = batch->context;
    const script *how = self->script;
    const cvy_type *types = self->side->types;
    const Label *labels = cvy_read(batch, Label);
    const void *read = how->reads < KINDS ? cvy_read_type(batch, &types[how->reads]) : NULL;
    uint32_t heard = listen_to_batch(batch, self) + (uint32_t)(batch->dt / TIME_UNIT);
    heard += side_hear_reactions(batch, self);
    log_batch(batch, &self->logs[batch->tick % MOST_STEPS], labels);
    if (how->sorts && !batch->first) {
        side_sort(self->side, batch->commands, how->order);
    }
    for (size_t n = 0; n < batch->count; n++) {
        const size_t i = batch->rows[n];
        const void *other =
            how->looks_up < KINDS ? cvy_lookup_type(batch, labels[i].target, &types[how->looks_up]) : NULL;
        const void *parent =
            how->reads_parent < KINDS ? cvy_read_parent_(batch, i, &types[how->reads_parent]) : NULL;
        const Bid *outcome = read && how->reads == BID ? (const Bid *)read + i : &(const Bid){0};
        uint32_t value =
            next_value(value_at(cvy_read_type(batch, &types[how->writes]), &types[how->writes], i),
                       read ? value_at(read, &types[how->reads], i) : 0, value_at(other, types, 0),
                       value_at(parent, types, 0),
                       heard + blend(outcome->rank, outcome->rivals) +
                           side_ask_index(batch, self, batch->entities[i], labels[i].label));
        write_row(batch, self, i, value, labels[i].target);
        if (other && how->writes_by_lookup) {
            write_value(batch, self, how->looks_up,
                        cvy_lookup_write_type(batch, labels[i].target, &types[how->looks_up]), value / 2,
                        batch->entities[i]);
        }
        if (how->accumulates < KINDS) {
            accumulate_row(batch, self, batch->entities[i], labels[i].target, value);
        }
        publish_row(batch, self, value);
        record_commands(batch, self, i, labels[i]);
    }
}

static void run_sweep(cvy_batch *batch)
{
    role *self = batch->context;
    cvy_random random = cvy_random_stream(self->script->seed, batch->tick, 0);
    kind over = PLAIN;
    action act = choose_sweep(self->script->level, &random, self->script->is_local, &over);
    side_hear_reactions(batch, self);
    if (self->script->sweeps) {
        side_sweep(self->side, batch->commands, act, over, 0);
    }
    if (self->script->sorts) {
        side_sort(self->side, self->script->exclusive ? NULL : batch->commands, self->script->order);
    }
}

/* A script's terms, with what they point to. */
typedef struct term_list {
    cvy_terms terms;
    cvy_term items[MOST_TERMS];
    cvy_field_value filter, index, group;
} term_list;

static void offer(term_list *to, bool wanted, const cvy_type *type, uint32_t access, uint32_t flags,
                  uint64_t detail)
{
    if (wanted) {
        to->items[to->terms.count++] = (cvy_term){type, access, flags, detail};
    }
}

static void list_row_terms(const side *self, const script *how, term_list *to)
{
    const cvy_type *types = self->types;
    const uint32_t sharing = how->appends ? CVY_APPEND : 0U;
    const uint32_t any_of = CVY_ANY_OF(1);
    offer(to, true, CVY_TYPE(Label), CVY_ACCESS_READ, how->lists_rows ? CVY_ROW_LIST : 0U, 0);
    offer(to, true, types + how->writes, CVY_ACCESS_WRITE, how->write_is_optional ? CVY_OPTIONAL : 0U, 0);
    offer(to, how->reads < KINDS, types + how->reads, CVY_ACCESS_READ,
          (how->read_is_optional ? CVY_OPTIONAL : 0U) | (how->read_is_changed ? CVY_CHANGED : 0U) |
              (how->any_of == FIRST_NEED_OR_READ ? any_of : 0U),
          0);
    offer(to, how->lacks < KINDS, types + how->lacks, CVY_ACCESS_WITHOUT, 0, 0);
    offer(to, how->looks_up < KINDS, types + how->looks_up,
          how->writes_by_lookup ? CVY_ACCESS_LOOKUP_WRITE : CVY_ACCESS_LOOKUP, 0,
          how->looks_in < KINDS ? self->with[how->looks_in] : 0);
    offer(to, how->reads_parent < KINDS, types + how->reads_parent, CVY_ACCESS_PARENT, 0, 0);
    offer(to, how->sends, CVY_TYPE(Event), CVY_ACCESS_SEND, 0, 0);
    offer(to, how->receives, CVY_TYPE(Event), CVY_ACCESS_RECEIVE, 0, 0);
    offer(to, how->reads_resource < KINDS, types + how->reads_resource, CVY_ACCESS_READ_RESOURCE, 0, 0);
    offer(to, how->writes_resource < KINDS, types + how->writes_resource, CVY_ACCESS_WRITE_RESOURCE, 0, 0);
    offer(to, how->reduces < KINDS, types + how->reduces, CVY_ACCESS_REDUCE, sharing, 0);
    offer(to, how->collects < LISTS, self->list_types + how->collects,
          how->by_key ? CVY_ACCESS_COLLECT_BY_KEY : CVY_ACCESS_COLLECT, sharing, 0);
    offer(to, how->reads_list < LISTS, self->list_types + how->reads_list, CVY_ACCESS_READ_COLLECTED, 0, 0);
    offer(to, how->needs[0] < KINDS, types + how->needs[0], CVY_ACCESS_WITH, how->any_of ? any_of : 0U, 0);
    offer(to, how->needs[1] < KINDS, types + how->needs[1], CVY_ACCESS_WITH,
          how->any_of == EITHER_NEED ? any_of : 0U, 0);
    offer(to, how->filters < KINDS, types + how->filters, CVY_ACCESS_WHERE, 0, (uintptr_t)&to->filter);
    offer(to, how->indexes < KINDS, types + how->indexes, CVY_ACCESS_INDEX, 0, (uintptr_t)&to->index);
    offer(to, how->groups_by < KINDS, types + how->groups_by, CVY_ACCESS_GROUP_BY, 0, (uintptr_t)&to->group);
    offer(to, how->accumulates < KINDS, types + how->accumulates, CVY_ACCESS_ACCUMULATE, 0, 0);
    offer(to, how->ranks, types + BID, CVY_ACCESS_RANK, 0, 0);
}

static const cvy_terms *list_terms(const side *self, const script *how, term_list *to)
{
    const bool has_rows = !how->sweeps && !how->exclusive;
    const bool watches = how->watches < KINDS;
    to->terms = (cvy_terms){to->items, 0};
    to->filter = (cvy_field_value){field_name(how->filtered_field), (uint64_t)how->filtered_value};
    to->index = (cvy_field_value){field_name(how->indexed_field), 0};
    to->group = (cvy_field_value){field_name(how->grouped_field), 0};
    if (has_rows) {
        list_row_terms(self, how, to);
    }
    offer(to, watches, self->types + how->watches, CVY_ACCESS_REACT, 0, 0);
    offer(to, watches || (has_rows && how->indexes < KINDS), CVY_TYPE(Label), CVY_ACCESS_LOOKUP, 0, 0);
    return &to->terms;
}

static role *cast_role(side *self, const program *all, int index)
{
    role *part = &self->roles[index];
    part->side = self;
    part->script = &all->scripts[index];
    for (int step = 0; step < MOST_STEPS; step++) {
        part->logs[step].count = part->bidders[step].count = 0;
        part->reactions[step].was_read = false;
    }
    return part;
}

void side_add_system(side *self, const program *all, int index)
{
    const script *how = &all->scripts[index];
    role *part = cast_role(self, all, index);
    if (how->is_local && self->is_server) {
        return;
    }
    term_list terms;
    const char *after = how->after < 0 ? NULL : all->scripts[how->after].name;
    if (how->ranks) {
        char name[sizeof how->name + 16];
        (void)snprintf(name, sizeof name, "bidders of %s", how->name);
        cvy_system_create(self->world, &(cvy_system_desc){.name = name,
                                                          .terms = CVY_TERMS(CVY_READ(Label), CVY_WITH(Bid)),
                                                          .each = log_bidders,
                                                          .context = part,
                                                          .group = self->groups[how->group],
                                                          .after = after ? CVY_NAMES(after) : NULL});
    }
    /* A sweep must declare the queries that have a sparse or a value term. */
    const cvy_queries swept = {self->with + SPARSE, (how->is_local ? KINDS : LOCAL) - SPARSE};
    cvy_system made = cvy_system_create(
        self->world, &(cvy_system_desc){
                         .name = how->name,
                         .terms = list_terms(self, how, &terms),
                         .each = how->sweeps || how->exclusive ? NULL : run_script,
                         .run = how->sweeps ? run_sweep : NULL,
                         .exclusive = how->exclusive ? run_sweep : NULL,
                         .context = part,
                         .grain = how->grain,
                         .queries = how->sweeps && how->level->beyond_tables ? &swept : NULL,
                         .group = self->groups[how->group],
                         .after = after ? CVY_NAMES(after) : NULL,
                         .pinned = how->seed % 8 == 0,
                         .local = how->is_local,
                     });
    self->switchable[index] = how->is_local ? 0 : made;
    /* A save does not hold what the host set. */
    if (!how->is_local && all->now.model.switches[index].host_disabled) {
        cvy_system_enable(self->world, made, false);
    }
}

void side_launch_job(side *self, const program *all, int index, uint32_t time, bool blocks)
{
    const script *how = &all->scripts[index];
    role *part = cast_role(self, all, index);
    if (how->is_local && self->is_server) {
        return;
    }
    if (how->ranks) {
        cvy_entity_job_start(self->world,
                             &(cvy_entity_job_desc){.terms = CVY_TERMS(CVY_READ(Label), CVY_WITH(Bid)),
                                                    .each = log_bidders,
                                                    .context = part});
    }
    term_list terms;
    cvy_entity_job_desc desc = {.terms = list_terms(self, how, &terms),
                                .each = run_script,
                                .context = part,
                                .grain = how->grain,
                                .dt = (float)time * TIME_UNIT,
                                .local = how->is_local};
    if (blocks) {
        cvy_entity_job_run(self->world, &desc);
    } else {
        cvy_entity_job_start(self->world, &desc);
    }
}

void side_fold_logs(side *self, int first_role, int role_count)
{
    for (role *part = &self->roles[first_role]; part < &self->roles[first_role + role_count]; part++) {
        uint64_t *digest = part->script->is_local ? &self->seen_locally : &self->seen.batches;
        for (reaction_log *log = part->reactions; log < part->reactions + MOST_STEPS; log++) {
            fold_reactions(digest, log);
            log->was_read = false;
        }
        for (visit_log *log = part->logs; log < part->logs + MOST_STEPS; log++) {
            fold(digest, log->count);
            for (size_t row = 0; row < log->count; row++) {
                fold(digest, log->labels[row]);
                fold(digest, log->batch_sizes[row]);
            }
            log->count = part->bidders[log - part->logs].count = 0;
        }
    }
}
