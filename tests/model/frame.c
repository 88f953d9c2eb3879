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

void reference_sync(program *self)
{
    reference *model = &self->now.model;
    for (size_t applied = 0, end = 0; end < self->action_count;) {
        /* A command skips the things that refused it before it began, and not those that it destroys. */
        do {
            const action act = self->actions[end++];
            /* A CLONE is three commands: the instantiation, and two that set values. */
            self->now.skipped += !reference_refuses(model, act) ? 0 : act.verb == CLONE ? 3 : 1;
        } while (end < self->action_count && self->actions[end].joins_previous);
        while (applied < end) {
            reference_apply(model, self->actions[applied++]);
        }
    }
    self->action_count = 0;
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

static bool matches_but_for_switch(const script *how, const thing *it)
{
    return it->alive && !it->lingers && !it->has[DISABLED] && it->has[how->writes] &&
           (how->reads == KINDS || how->read_is_optional || it->has[how->reads]) &&
           !(how->lacks < KINDS && it->has[how->lacks]);
}

static bool matches(const script *how, const thing *it)
{
    bool needs_on = how->writes == SWITCHED || (how->reads == SWITCHED && !how->read_is_optional);
    return matches_but_for_switch(how, it) && !(needs_on && it->off);
}

/* Whether a system with a change filter must visit the thing, if it matches. */
static bool is_due(const program *self, int system, const thing *it, const bool *visited)
{
    const script *how = &self->scripts[system];
    const uint64_t since = self->now.last_run[system];
    const sighting *seen = &it->seen[system];
    if (!seen->matched || seen->had_read != it->has[how->reads] ||
        (it->has[how->reads] && it->written[how->reads] > since)) {
        return true;
    }
    const thing *parent = &self->now.model.things[it->parent];
    return how->reads_parent < KINDS &&
           (seen->parent != it->parent || visited[it->parent] ||
            seen->parent_had_read != parent->has[how->reads_parent] ||
            (parent->has[how->reads_parent] && parent->written[how->reads_parent] > since));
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
        visited[visits[i]] = true;
    }
    for (int at = 1; at < model->count; at++) {
        thing *it = &model->things[at];
        bool due = !how->read_is_changed || is_due(self, system, it, visited);
        expect(self, visited[at] || !matches(how, it) || !due, "a system missed a row");
        if (how->read_is_changed) {
            it->seen[system] =
                (sighting){(uint16_t)it->parent, matches_but_for_switch(how, it), it->has[how->reads],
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

static void visit(program *self, const script *how, uint64_t tick, int subject, uint32_t heard)
{
    reference *model = &self->now.model;
    thing *it = &model->things[subject];
    uint32_t value = next_value(it->value[how->writes], value_of(model, subject, how->reads),
                                value_of(model, it->target, how->looks_up),
                                value_of(model, it->parent, how->reads_parent), heard);
    reference_apply(model, (action){how->writes == ITEMS ? APPEND : SET, how->writes, value, subject, NOBODY,
                                    false, false});
    it->off |= how->writes == SWITCHED && value % 4 == 0;
    publish(&self->now, how, value);
    defer_commands(self, how, tick, subject);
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

void reference_run(program *self, int system, uint64_t tick, uint32_t time)
{
    static int visits[MOST_ENTITIES];
    const script *how = &self->scripts[system];
    history *now = &self->now;
    if (how->exclusive) {
        reference_sync(self);
        return;
    }
    if (how->sweeps) {
        cvy_random random = cvy_random_stream(how->seed, tick, 0);
        kind over = PLAIN;
        action act = choose_sweep(how->level, &random, &over);
        reference_sweep(self, act, over);
        return;
    }
    uint32_t heard = hear(now, how, system) + time;
    open_channels(self, system);
    const visit_log *log = &self->sides[0].roles[system].logs[tick % MOST_STEPS];
    check_visits(self, system, log, visits);
    if (how->reads_parent < KINDS) {
        put_parents_first(&now->model, visits, log->count);
    }
    expect(self, how->collects == LISTS || now->lists[how->collects].count + log->count <= MOST_LIST_ITEMS,
           "the program outgrew MOST_LIST_ITEMS");
    for (size_t i = 0; i < log->count && !self->fault; i++) {
        visit(self, how, tick, visits[i], heard);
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
