/* Systems, entity jobs and frames on the reference. */
#include "model/program.h"

#include <string.h>

void reference_defer(program *self, action act)
{
    expect(self, self->action_count < MOST_ACTIONS, "the program outgrew MOST_ACTIONS");
    if (self->action_count < MOST_ACTIONS) {
        self->actions[self->action_count++] = act;
    }
}

static void apply_simulated_commands(program *self)
{
    reference *model = &self->now.model;
    for (size_t applied = 0, end = 0; end < self->action_count;) {
        /* A command skips the things that refused it before it began, and not those that it destroys. */
        do {
            const action act = self->actions[end++];
            /* A CLONE is three commands: the instantiation, and two that set values. */
            self->now.skipped += is_local(act.kind) || !reference_refuses(model, act) ? 0
                                 : act.verb == CLONE                                  ? 3
                                                                                      : 1;
        } while (end < self->action_count && self->actions[end].joins_previous);
        for (; applied < end; applied++) {
            if (!is_local(self->actions[applied].kind)) {
                reference_obey(model, self->actions[applied]);
            }
        }
    }
}

void reference_sync(program *self)
{
    apply_simulated_commands(self);
    for (const action *act = self->actions; act < self->actions + self->action_count; act++) {
        if (is_local(act->kind)) {
            reference_obey(&self->now.model, *act);
        }
    }
    self->action_count = 0;
    reference_apply_rules(&self->now.model);
}

void reference_sweep(program *self, action act, kind over)
{
    const reference *model = &self->now.model;
    for (act.subject = 1; act.subject < model->count; act.subject++) {
        if (reference_selects(&model->things[act.subject], over)) {
            reference_defer(self, act);
            act.joins_previous = true;
        }
    }
}

/* With `by_table`, this leaves aside every term that can change its verdict while the thing stays in its
 * table. */
static bool matches_but_for_switch(const script *how, const thing *it, bool by_table)
{
    const struct {
        kind kind;
        bool applies, wanted;
    } terms[] = {
        {how->writes, !how->write_is_optional, true},
        {how->reads, !how->read_is_optional && how->any_of != FIRST_NEED_OR_READ, true},
        {how->lacks, true, false},
        {how->needs[0], !how->any_of, true},
        {how->needs[1], how->any_of != EITHER_NEED, true},
        {how->groups_by, true, true},
    };
    bool passes = it->alive && !it->lingers && !it->has[DISABLED];
    for (size_t i = 0; i < LENGTH(terms); i++) {
        const kind what = terms[i].kind;
        passes &= what == KINDS || !terms[i].applies || (by_table && is_sparse(what)) ||
                  it->has[what] == terms[i].wanted;
    }
    if (how->any_of && !by_table) {
        passes &= it->has[how->needs[0]] || it->has[how->any_of == EITHER_NEED ? how->needs[1] : how->reads];
    }
    return passes && (by_table || how->filters == KINDS ||
                      reference_holds(it, how->filters, how->filtered_field, how->filtered_value));
}

static bool matches(const script *how, const thing *it)
{
    bool needs_on = how->writes == SWITCHED || (how->reads == SWITCHED && !how->read_is_optional);
    return matches_but_for_switch(how, it, false) && !(needs_on && it->off);
}

static bool has_sparse_value(const script *how, const thing *it)
{
    return (is_sparse(how->writes) && it->has[how->writes]) || (is_sparse(how->reads) && it->has[how->reads]);
}

/* Whether a system with a change filter must visit the thing, if it matches. */
static bool is_due(const program *self, int system, const thing *it, const bool *visited)
{
    const script *how = &self->scripts[system];
    const uint64_t since = self->now.last_run[system];
    const sighting *seen = &it->seen[system];
    const bool is_written = it->has[how->reads] && it->written[how->reads] > since;
    if (is_written || is_sparse(how->reads)) {
        return is_written;
    }
    if (!seen->matched || seen->had_read != it->has[how->reads]) {
        return true;
    }
    const thing *parent = &self->now.model.things[it->parent];
    return how->reads_parent < KINDS &&
           (seen->parent != it->parent || visited[it->parent] ||
            seen->parent_had_read != parent->has[how->reads_parent] ||
            (parent->has[how->reads_parent] && parent->written[how->reads_parent] > since));
}

static int64_t group_of(const script *how, const thing *it)
{
    if (how->groups_by == KINDS) {
        return 0;
    }
    if (how->grouped_field == FIELDS) {
        return it->value[how->groups_by];
    }
    const record *held = it->records[how->groups_by - RELATED];
    return how->grouped_field == TEAM ? held->team : held->targets[0];
}

/* A change filter works by chunk, so it may visit more than changed, but no less. */
static void check_visits(program *self, int system, const visit_log *log, int visits[MOST_ENTITIES])
{
    static bool visited[MOST_ENTITIES];
    const script *how = &self->scripts[system];
    reference *model = &self->now.model;
    index_labels(self);
    memset(visited, 0, (size_t)model->count);
    for (size_t i = 0; i < log->count; i++) {
        visits[i] = find_label(self, log->labels[i]);
        expect(self, matches(how, &model->things[visits[i]]) && !visited[visits[i]],
               "a system visited a wrong row");
        expect(self, !has_sparse_value(how, &model->things[visits[i]]) || log->batch_sizes[i] == 1,
               "a batch with a sparse value has several rows");
        expect(self,
               log->batch_sizes[i] || (i && group_of(how, &model->things[visits[i]]) ==
                                                group_of(how, &model->things[visits[i - 1]])),
               "a batch has several keys");
        visited[visits[i]] = true;
    }
    for (int at = 1; at < model->count; at++) {
        thing *it = &model->things[at];
        bool due = !how->read_is_changed || is_due(self, system, it, visited);
        expect(self, visited[at] || !matches(how, it) || !due, "a system missed a row");
        if (how->read_is_changed) {
            it->seen[system] =
                (sighting){(uint16_t)it->parent, matches_but_for_switch(how, it, true), it->has[how->reads],
                           how->reads_parent < KINDS && model->things[it->parent].has[how->reads_parent]};
        }
    }
}

/* An insertion sort, which keeps the order of rows within each depth. */
static void put_parents_first(const reference *model, int *visits, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        int moving = visits[i];
        int depth = reference_depth(model, moving);
        size_t at = i;
        for (; at && reference_depth(model, visits[at - 1]) > depth; at--) {
            visits[at] = visits[at - 1];
        }
        visits[at] = moving;
    }
}

/* An item goes behind all whose key is not greater. In a list without keys, all keys are zero. */
static void collect(list *to, list_item item)
{
    size_t at = to->count++;
    for (; at && to->items[at - 1].key > item.key; at--) {
        to->items[at] = to->items[at - 1];
    }
    to->items[at] = item;
}

/* What the system learns from events, a list and a resource. */
static uint32_t hear(history *now, const script *how, int system)
{
    uint32_t heard = 0;
    while (how->receives && now->cursors[system] < now->event_count) {
        heard = blend(heard, now->events[now->cursors[system]++ % MOST_EVENTS]);
    }
    for (size_t i = 0; how->reads_list < LISTS && i < now->lists[how->reads_list].count; i++) {
        heard = blend(heard, now->lists[how->reads_list].items[i].value);
    }
    if (how->reads_resource < KINDS && now->model.resources[how->reads_resource].exists) {
        heard = blend(heard, now->model.resources[how->reads_resource].value + 1);
    }
    return heard;
}

/* Gives a row's new value to events, a list and resources. */
static void publish(history *now, const script *how, uint32_t value)
{
    resource *resources = now->model.resources;
    if (how->sends && value % 16 == 0) {
        now->events[now->event_count++ % MOST_EVENTS] = value;
    }
    if (is_collected(how, value)) {
        collect(&now->lists[how->collects], (list_item){how->by_key ? key_of(how, value) : 0, value});
    }
    if (how->writes_resource < KINDS && resources[how->writes_resource].exists) {
        resources[how->writes_resource].value = blend(resources[how->writes_resource].value, value);
    }
    /* Blending the first part into zero gives that part. */
    if (how->reduces < KINDS && value % 5) {
        resources[how->reduces].value = blend(resources[how->reduces].value, value);
    }
}

static void defer_commands(program *self, const script *how, uint64_t tick, int subject)
{
    history *now = &self->now;
    const thing *it = &now->model.things[subject];
    command chosen[MOST_COMMANDS];
    int count = choose_commands(how, now->frame, tick, (Label){it->label, 0, it->born}, self->sides[0].spawns,
                                chosen);
    int cast[] = {NOBODY, subject, it->target, NOBODY};
    for (int i = 0; i < count; i++) {
        action act = chosen[i].act;
        act.object = cast[act.object];
        for (uint32_t born = 0; gives_birth(act) && born < chosen[i].count; born++) {
            act.subject =
                reference_conceive(&now->model, child_label(how, tick, it->label) + born, now->frame);
            cast[3] = born ? cast[3] : act.subject;
            reference_defer(self, act);
        }
        if (!gives_birth(act)) {
            act.subject = cast[act.subject];
            reference_defer(self, act);
        }
        if (act.verb == DESTROY && chosen[i].count > 1) {
            act.subject = subject;
            act.joins_previous = true;
            reference_defer(self, act);
        }
    }
}

static uint32_t value_of(const reference *model, int subject, kind what)
{
    return what < KINDS ? model->things[subject].value[what] : 0;
}

/* What a system does to a component, if the thing has it. */
static void write_value(reference *model, int subject, kind what, uint32_t value, int target)
{
    thing *it = &model->things[subject];
    if (!it->has[what]) {
        return;
    }
    if (has_records(what) && !holds_pairs(what)) {
        record *written = it->records[what - RELATED];
        const uint32_t place = target_written(what, value);
        it->value[what] = value;
        it->written[what] = ++model->clock;
        written->team = team_of(value);
        if (place < 3) {
            written->targets[place] = (uint16_t)target;
        }
        return;
    }
    if (holds_pairs(what) && it->value[what] >= CROWDED_PAIRS) {
        it->value[what] = 1;
    }
    reference_apply(model,
                    (action){is_buffer(what) ? APPEND : SET, what, value, subject, target, false, false});
}

/* Returns the row's new value. */
static uint32_t visit(program *self, const script *how, uint64_t tick, int subject, uint32_t heard)
{
    reference *model = &self->now.model;
    thing *it = &model->things[subject];
    const bool reaches =
        how->looks_in == KINDS || reference_selects(&model->things[it->target], how->looks_in);
    heard += how->reads == BID ? blend(it->bid.rank, it->bid.rivals) : 0;
    uint32_t value = next_value(it->value[how->writes], value_of(model, subject, how->reads),
                                value_of(model, reaches ? it->target : NOBODY, how->looks_up),
                                value_of(model, it->parent, how->reads_parent), heard);
    write_value(model, subject, how->writes, value, it->target);
    if (how->writes_by_lookup && reaches) {
        write_value(model, it->target, how->looks_up, value / 2, subject);
    }
    it->off |= how->writes == SWITCHED && value % 4 == 0;
    publish(&self->now, how, value);
    defer_commands(self, how, tick, subject);
    return value;
}

static void rank_bids(program *self, const visit_log *log)
{
    static int bidders[MOST_ENTITIES];
    reference *model = &self->now.model;
    size_t count = 0;
    for (int at = 1; at < model->count; at++) {
        count += shows(&model->things[at], BID);
    }
    expect(self, log->count == count, "the bidders differ");
    index_labels(self);
    for (size_t i = 0; i < log->count; i++) {
        bidders[i] = find_label(self, log->labels[i]);
    }
    reference_rank(model, bidders, log->count);
}

static bool gives_to(const script *how, int channel)
{
    return !how->sweeps && !how->exclusive &&
           channel == (channel < LISTS ? how->collects : LISTS + (int)how->reduces);
}

static void empty_channel(history *now, int channel)
{
    if (channel < LISTS) {
        now->lists[channel].count = 0;
    } else {
        now->model.resources[channel - LISTS] = (resource){true, 0};
    }
}

static void empty_once_a_tick(program *self, int channel)
{
    if (!self->is_fresh[channel]) {
        empty_channel(&self->now, channel);
    }
    self->is_fresh[channel] = true;
}

static void open_channels(program *self, int system)
{
    const script *how = &self->scripts[system];
    for (int channel = 0; channel < CHANNELS; channel++) {
        if (gives_to(how, channel) && !how->appends) {
            empty_channel(&self->now, channel);
        } else if (gives_to(how, channel) && system < MOST_SYSTEMS) {
            empty_once_a_tick(self, channel);
        }
    }
    if (how->collects < LISTS) {
        self->now.lists[how->collects].by_key = how->by_key;
    }
    if (how->reduces < KINDS) {
        self->now.model.resources[how->reduces].exists = true;
    }
}

/* A bit for each group in which some system appends to the list or total. */
static unsigned groups_sharing(const program *self, int channel)
{
    unsigned groups = 0;
    for (const script *how = self->scripts; how < self->scripts + self->system_count; how++) {
        groups |= how->appends && gives_to(how, channel) ? 1U << how->group : 0;
    }
    return groups;
}

/* A disabled system misses its events, and keeps its reactions for later. */
static void skip_turn(program *self, int system, uint64_t tick)
{
    const script *how = &self->scripts[system];
    self->now.cursors[system] = self->now.event_count;
    for (int channel = 0; channel < CHANNELS; channel++) {
        if (gives_to(how, channel) && how->appends) {
            empty_once_a_tick(self, channel);
        }
    }
    expect(self, !self->sides[0].roles[system].logs[tick % MOST_STEPS].count, "a disabled system ran");
}

void reference_run(program *self, int system, uint64_t tick, uint32_t time)
{
    static int visits[MOST_ENTITIES];
    static uint32_t answers[MOST_ENTITIES], sums[MOST_ENTITIES];
    const script *how = &self->scripts[system];
    history *now = &self->now;
    if (how->exclusive) {
        reference_sync(self);
    }
    if (system < MOST_SYSTEMS && !how->is_local && is_disabled(now->model.switches[system])) {
        skip_turn(self, system, tick);
        return;
    }
    const visit_log *log = &self->sides[0].roles[system].logs[tick % MOST_STEPS];
    const uint32_t reactions =
        check_system_reactions(self, system, tick, how->sweeps || how->exclusive || log->count);
    if (how->exclusive) {
        return;
    }
    if (how->sweeps) {
        cvy_random random = cvy_random_stream(how->seed, tick, 0);
        kind over = PLAIN;
        action act = choose_sweep(how->level, &random, how->is_local, &over);
        reference_sweep(self, act, over);
        return;
    }
    uint32_t heard = hear(now, how, system) + time + reactions;
    open_channels(self, system);
    check_visits(self, system, log, visits);
    if (how->reads_parent < KINDS) {
        put_parents_first(&now->model, visits, log->count);
    }
    expect(self, how->collects == LISTS || now->lists[how->collects].count + log->count <= MOST_LIST_ITEMS,
           "the program outgrew MOST_LIST_ITEMS");
    reference_ask_index(&now->model, how, visits, log->count, answers);
    memset(sums, 0, sizeof sums);
    for (size_t i = 0; i < log->count && !self->fault; i++) {
        const uint32_t value = visit(self, how, tick, visits[i], heard + answers[i]);
        sums[now->model.things[visits[i]].target] += value;
        sums[visits[i]] += adds_to_itself(value) ? value : 0;
    }
    if (how->accumulates < KINDS) {
        reference_add_sums(&now->model, how->accumulates, sums);
    }
    if (how->ranks) {
        rank_bids(self, &self->sides[0].roles[system].bidders[tick % MOST_STEPS]);
    }
    now->last_run[system] = now->model.clock;
}

static void run_group(program *self, int group, uint64_t tick, uint32_t time)
{
    bool done[MOST_SYSTEMS] = {false};
    /* Again and again, the first made of those that wait for nothing. */
    for (int system = 0; system < self->system_count; system++) {
        const script *how = &self->scripts[system];
        if (how->group == group && !done[system] && (how->after < 0 || done[how->after])) {
            reference_run(self, system, tick, time);
            done[system] = true;
            system = -1;
        }
    }
}

static void run_fixed_steps(program *self, int group, uint32_t time)
{
    const group_script *how = &self->groups[group];
    history *now = &self->now;
    uint32_t steps = (now->leftovers[group] + time) / how->step;
    now->leftovers[group] = (now->leftovers[group] + time) % how->step;
    for (int channel = 0; channel < CHANNELS; channel++) {
        const unsigned groups = groups_sharing(self, channel);
        if ((groups >> group & 1) && groups != 1U << group) {
            empty_once_a_tick(self, channel);
        }
    }
    for (uint32_t i = 0; i < steps && i < how->most_steps; i++) {
        for (int channel = 0; channel < CHANNELS; channel++) {
            self->is_fresh[channel] &= groups_sharing(self, channel) != 1U << group;
        }
        run_group(self, group, now->ticks[group]++, how->step);
        reference_sync(self);
    }
}

void reference_step(program *self, uint32_t time)
{
    reference_sync(self);
    memset(self->is_fresh, 0, sizeof self->is_fresh);
    for (int group = 0; group < GROUPS; group++) {
        if (self->groups[group].step) {
            run_fixed_steps(self, group, time);
        } else {
            run_group(self, group, (uint64_t)self->now.frame, time);
        }
        if (self->groups[group].syncs) {
            reference_sync(self);
        }
    }
    reference_sync(self);
    self->now.frame++;
}
