/* A frame on the reference, and its comparison with the first world. */
#include "model/program.h"

#include <string.h>

static void expect(program *self, bool holds, const char *fault)
{
    self->fault = self->fault || holds ? self->fault : fault;
}

static int *label_slot(program *self, uint64_t label)
{
    size_t size = 2 * (size_t)self->now.model.count;
    size_t at = (size_t)(label % size);
    while (self->by_label[at] && self->now.model.things[self->by_label[at]].label != label) {
        at = (at + 1) % size;
    }
    return &self->by_label[at];
}

static void index_labels(program *self)
{
    const reference *model = &self->now.model;
    memset(self->by_label, 0, 2 * (size_t)model->count * sizeof *self->by_label);
    for (int at = 1; at < model->count; at++) {
        *label_slot(self, model->things[at].label) = at;
    }
}

void reference_sync(program *self)
{
    for (size_t i = 0; i < self->action_count; i++) {
        reference_apply(&self->now.model, self->actions[i]);
    }
    self->action_count = 0;
}

void reference_sweep(program *self, action act, kind over)
{
    const reference *model = &self->now.model;
    for (act.subject = 1; act.subject < model->count; act.subject++) {
        const thing *it = &model->things[act.subject];
        if (it->alive && it->has[over] && (over == DISABLED || !it->has[DISABLED])) {
            self->actions[self->action_count++] = act;
        }
    }
}

static bool matches(const recipe *how, const thing *it)
{
    bool needs_read = how->reads < KINDS && !how->read_is_optional;
    bool needs_on = how->writes == SWITCHED || (needs_read && how->reads == SWITCHED);
    return it->alive && !it->lingers && !it->has[DISABLED] && it->has[how->writes] &&
           (!needs_read || it->has[how->reads]) && !(how->lacks < KINDS && it->has[how->lacks]) &&
           !(needs_on && it->off);
}

/* A change filter works by chunk, so it may visit more than changed, but no less. */
static void check_visits(program *self, int system, int visits[MOST_ENTITIES])
{
    static bool visited[MOST_ENTITIES];
    const role *log = &self->sides[0].roles[system];
    const recipe *how = log->recipe;
    const reference *model = &self->now.model;
    index_labels(self);
    memset(visited, 0, (size_t)model->count);
    for (size_t i = 0; i < log->visited; i++) {
        visits[i] = *label_slot(self, log->labels[i]);
        expect(self, matches(how, &model->things[visits[i]]) && !visited[visits[i]],
               "a system visited a wrong row");
        visited[visits[i]] = true;
    }
    for (int at = 1; at < model->count; at++) {
        const thing *it = &model->things[at];
        bool due = !how->read_is_changed ||
                   (it->has[how->reads] && it->written[how->reads] > self->now.last_run[system]);
        expect(self, visited[at] || !matches(how, it) || !due, "a system missed a row");
    }
}

static void visit(program *self, const recipe *how, int subject, uint32_t heard)
{
    history *now = &self->now;
    thing *it = &now->model.things[subject];
    uint32_t value =
        next_value(it->value[how->writes], how->reads < KINDS ? it->value[how->reads] : 0,
                   how->looks_up < KINDS ? now->model.things[it->target].value[how->looks_up] : 0, heard);
    reference_apply(&now->model,
                    (action){how->writes == ITEMS ? APPEND : SET, how->writes, value, subject, NOBODY});
    it->off |= how->writes == SWITCHED && value % 4 == 0;
    if (how->sends && value % 16 == 0) {
        now->events[now->event_count++ % MOST_EVENTS] = value;
    }
    action chosen[3];
    int count = choose_commands(how, now->frame, (Label){it->label, it->target != NOBODY, it->born},
                                self->sides[0].spawns, chosen);
    int cast[] = {NOBODY, subject, it->target, NOBODY};
    for (int i = 0; i < count; i++) {
        if (chosen[i].verb == SPAWN) {
            cast[3] = reference_conceive(&now->model, child_label(how, now->frame, it->label), now->frame);
        }
        chosen[i].subject = cast[chosen[i].subject];
        chosen[i].object = cast[chosen[i].object];
        self->actions[self->action_count++] = chosen[i];
    }
}

static void run_system(program *self, int system)
{
    static int visits[MOST_ENTITIES];
    const recipe *how = &self->recipes[system];
    history *now = &self->now;
    if (how->exclusive) {
        reference_sync(self);
        return;
    }
    if (how->sweeps) {
        cvy_random random = cvy_random_stream(how->seed, (uint64_t)now->frame, 0);
        kind over = PLAIN;
        action act = choose_sweep(&random, &over);
        reference_sweep(self, act, over);
        return;
    }
    uint32_t heard = 0;
    while (how->receives && now->cursors[system] < now->event_count) {
        heard = heard * 3 + now->events[now->cursors[system]++ % MOST_EVENTS];
    }
    check_visits(self, system, visits);
    for (size_t i = 0; i < self->sides[0].roles[system].visited && !self->fault; i++) {
        visit(self, how, visits[i], heard);
    }
    now->last_run[system] = now->model.clock;
}

void reference_step(program *self)
{
    bool done[MOST_SYSTEMS] = {false};
    for (int group = 0; group < GROUPS; group++) {
        /* Again and again, the first made of those that wait for nothing. */
        for (int system = 0; system < self->system_count; system++) {
            const recipe *how = &self->recipes[system];
            if (how->group == group && !done[system] && (how->after < 0 || done[how->after])) {
                run_system(self, system);
                done[system] = true;
                system = -1;
            }
        }
        if (self->group_syncs[group]) {
            reference_sync(self);
        }
    }
    reference_sync(self);
    self->now.frame++;
}

static void pair_up(cvy_batch *batch)
{
    program *self = batch->context;
    const Label *labels = cvy_read(batch, Label);
    for (size_t i = 0; i < batch->count; i++) {
        thing *it = &self->now.model.things[*label_slot(self, labels[i].label)];
        expect(self, it->alive && (!it->id || it->id == batch->entities[i]), "an entity should not exist");
        it->id = it->alive ? batch->entities[i] : 0;
    }
}

static void compare_values(program *self, const thing *it)
{
    const side *first = &self->sides[0];
    for (kind what = PLAIN; what < KINDS; what++) {
        const uint32_t *value = cvy_get_type(first->world, it->id, &first->types[what]);
        expect(self, cvy_has_type(first->world, it->id, &first->types[what]) == it->has[what],
               "components differ");
        expect(self, (value ? *value : 0) == it->value[what], "values differ");
    }
    const Items *items = cvy_get(first->world, it->id, Items);
    for (uint32_t i = 0; items && i < items->count && i < MOST_ITEMS; i++) {
        expect(self, cvy_items(items)[i] == it->items[i], "items differ");
    }
    expect(self,
           cvy_enabled_type(first->world, it->id, &first->types[SWITCHED]) == (it->has[SWITCHED] && !it->off),
           "switches differ");
    expect(self, cvy_has(first->world, it->id, cvy_destroyed) == it->lingers, "cleanup differs");
}

static void compare_relations(program *self, int subject)
{
    const reference *model = &self->now.model;
    const thing *it = &model->things[subject];
    const thing *target = &model->things[it->target];
    cvy_world *world = self->sides[0].world;
    const Label *label = cvy_get(world, it->id, Label);
    expect(self, !label || (target->id ? label->target == target->id : !cvy_alive(world, label->target)),
           "targets differ");
    cvy_links links = cvy_get_links(world, it->id);
    expect(self, links.parent == model->things[it->parent].id, "parents differ");
    expect(self,
           !it->parent || links.next_sibling == model->things[reference_child(model, it->parent, subject)].id,
           "the order of children differs");
}

void compare_with_reference(program *self)
{
    const reference *model = &self->now.model;
    cvy_world *world = self->sides[0].world;
    index_labels(self);
    cvy_query_each(world, self->sides[0].labelled, pair_up, self);
    size_t alive = 0;
    for (int at = 1; at < model->count; at++) {
        alive += model->things[at].alive;
        expect(self, cvy_alive(world, model->things[at].id) == model->things[at].alive,
               "who is alive differs");
        if (model->things[at].alive) {
            compare_values(self, &model->things[at]);
            compare_relations(self, at);
        }
    }
    expect(self, cvy_world_count(world) == alive, "the counts differ");
    uint64_t hash = cvy_world_hash(world);
    for (const side *other = self->sides; other < self->sides + WORLDS; other++) {
        expect(self, cvy_world_validate(other->world) == CVY_OK && !other->error,
               "a world is invalid, or reported an error");
        expect(self, other->world == world || cvy_world_hash(other->world) == hash,
               "the worlds' hashes differ");
        expect(self, cvy_world_skipped(other->world) == cvy_world_skipped(world),
               "the worlds skipped different commands");
    }
}
