/* Makes up a program from a seed, and plays the host's part in it. */
#include "model/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint32_t choose(cvy_random *random, uint32_t bound)
{
    return (uint32_t)(cvy_random_next(random) % bound);
}

action choose_action(cvy_random *random)
{
    action act = {0};
    act.verb = (verb)choose(random, VERBS + 3);
    act.verb = act.verb >= VERBS ? (verb)(act.verb - VERBS) : act.verb;
    /* Half are plain, so that the merge has long stretches to fold. */
    act.kind = (kind)choose(random, choose(random, 2) ? KINDS : OWNING);
    act.kind = act.verb == APPEND ? ITEMS : act.verb == ENABLE || act.verb == DISABLE ? SWITCHED : act.kind;
    act.value = choose(random, 1000);
    return act;
}

action choose_sweep(cvy_random *random, kind *over)
{
    action act;
    do {
        act = choose_action(random);
    } while (act.verb == APPEND || act.verb > DESTROY || (act.verb == DESTROY && choose(random, 2)) ||
             (act.kind == CLEANUP && act.verb != REMOVE));
    *over = (kind)choose(random, KINDS);
    return act;
}

uint64_t child_label(const recipe *how, int frame, uint64_t label)
{
    return cvy_random_stream(how->seed + 1, (uint64_t)frame, label).state;
}

int choose_commands(const recipe *how, int frame, Label label, bool may_spawn, action chosen[3])
{
    cvy_random random = cvy_random_stream(how->seed, (uint64_t)frame, label.label);
    int wanted = choose(&random, 16) < how->commands_in_16 ? 1 + (int)choose(&random, 3) : 0;
    int count = 0;
    uint32_t cast = 2;
    while (count < wanted) {
        action act = choose_action(&random);
        act.subject = act.verb == AIM ? 1 : 1 + (int)choose(&random, cast);
        act.object = 1 + (int)choose(&random, cast);
        bool is_plain = act.kind < OWNING && act.verb != ATTACH;
        /* An entity that lingers has no label, so it must have been paired before it gets a cleanup
         * component. */
        bool may_be_unpaired = act.verb == SPAWN || act.subject != 1 || label.born == frame;
        if ((how->seed % 2 && !is_plain) || (act.kind == CLEANUP && may_be_unpaired) ||
            (act.verb == SPAWN && (cast == 3 || !may_spawn || choose(&random, 2)))) {
            continue;
        }
        if (act.verb == SPAWN) {
            act.subject = 3;
            cast = 3;
        }
        chosen[count++] = act;
    }
    return count;
}

static kind choose_kind_or_none(cvy_random *random, uint32_t bound, kind not_this, kind nor_this)
{
    kind chosen = (kind)choose(random, bound);
    return choose(random, 2) && chosen != not_this && chosen != nor_this ? chosen : KINDS;
}

static void choose_recipes(program *self)
{
    cvy_random *random = &self->random;
    self->system_count = 1 + (int)choose(random, MOST_SYSTEMS);
    uint32_t groups = 1 + choose(random, GROUPS);
    uint32_t ranks[MOST_SYSTEMS];
    for (int i = 0; i < GROUPS; i++) {
        self->group_syncs[i] = choose(random, 2);
    }
    for (int i = 0; i < self->system_count; i++) {
        recipe *how = &self->recipes[i];
        (void)snprintf(how->name, sizeof how->name, "recipe %c", 'a' + i);
        how->group = (int)choose(random, groups);
        how->sweeps = !choose(random, 10);
        how->exclusive = !how->sweeps && !choose(random, 16);
        how->writes = (kind)choose(random, choose(random, 2) ? ITEMS + 1 : ALIGNED);
        how->reads = choose_kind_or_none(random, ITEMS + 1, how->writes, KINDS);
        how->lacks = choose_kind_or_none(random, DISABLED, how->writes, how->reads);
        how->looks_up = choose(random, 2) ? choose_kind_or_none(random, ITEMS + 1, KINDS, KINDS) : KINDS;
        how->read_is_optional = choose(random, 2);
        how->read_is_changed = how->reads < KINDS && !choose(random, 4);
        how->sends = !choose(random, 4);
        how->receives = !choose(random, 4);
        how->commands_in_16 = choose(random, 4);
        how->grain = choose(random, 2) ? 0 : 1 + choose(random, 16);
        how->seed = cvy_random_next(random);
        ranks[i] = choose(random, 100);
    }
    for (int i = 0; i < self->system_count; i++) {
        int other = (int)choose(random, (uint32_t)self->system_count);
        bool holds = ranks[other] < ranks[i] && self->recipes[other].group == self->recipes[i].group;
        self->recipes[i].after = holds ? other : -1;
    }
}

static void act_directly(program *self, action act)
{
    reference *model = &self->now.model;
    if (act.verb == SPAWN) {
        act.subject = reference_conceive(model, cvy_random_next(&self->random), self->now.frame - 1);
    }
    thing *it = &model->things[act.subject];
    /* One that died unpaired has no handle to stand for it. */
    act.object = model->things[act.object].id ? act.object : NOBODY;
    cvy_result expected = reference_apply(model, act);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        cvy_result result = side_act(other, NULL, act, &it->id, model->things[act.object].id,
                                     (Label){it->label, 0, it->born});
        self->fault = result == expected ? self->fault : "a direct call's result differs";
    }
}

static void relabel_tree(program *self, int copy, cvy_entity entity)
{
    thing *it = &self->now.model.things[copy];
    it->id = entity;
    it->label = cvy_random_next(&self->random);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        Label *label = cvy_modify(other->world, entity, Label);
        if (!label) {
            self->fault = "an instance lacks a descendant";
            return;
        }
        label->label = it->label;
        label->born = it->born;
    }
    entity = cvy_get_links(self->sides[0].world, entity).first_child;
    for (int child = NOBODY; (child = reference_child(&self->now.model, copy, child));) {
        relabel_tree(self, child, entity);
        entity = cvy_get_links(self->sides[0].world, entity).next_sibling;
    }
}

static void instantiate(program *self, int original)
{
    const thing *it = &self->now.model.things[original];
    if (!it->alive || it->lingers || self->now.model.count > MOST_ENTITIES / 8) {
        return;
    }
    cvy_entity roots[2] = {0, 0};
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        cvy_instantiate(other->world, it->id, 2, roots);
    }
    for (int i = 0; i < 2; i++) {
        relabel_tree(self, reference_instantiate(&self->now.model, original, self->now.frame - 1), roots[i]);
    }
}

static void copy_history(history *to, const history *from)
{
    memcpy(to, from,
           offsetof(history, events) +
               (from->event_count < MOST_EVENTS ? from->event_count : MOST_EVENTS) * sizeof *to->events);
    memcpy(&to->model, &from->model, offsetof(reference, things) + (size_t)from->model.count * sizeof(thing));
}

static void snapshot_or_restore(program *self, bool restore)
{
    restore &= self->sides[0].snapshot != NULL;
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        other->snapshot = other->snapshot ? other->snapshot : cvy_snapshot_create(other->world);
        (restore ? cvy_snapshot_restore : cvy_snapshot_take)(other->world, other->snapshot);
    }
    copy_history(restore ? &self->now : &self->saved, restore ? &self->saved : &self->now);
}

static void play_host(program *self)
{
    cvy_random *random = &self->random;
    uint32_t what = choose(random, 24);
    kind over = PLAIN;
    action act = what == 0 ? choose_sweep(random, &over) : choose_action(random);
    act.subject = (int)choose(random, (uint32_t)self->now.model.count);
    act.object = (int)choose(random, (uint32_t)self->now.model.count);
    if (what == 0) {
        reference_sweep(self, act, over);
        reference_sync(self);
        for (side *other = self->sides; other < self->sides + WORLDS; other++) {
            side_sweep(other, NULL, act, over);
        }
    } else if (what == 1) {
        instantiate(self, act.subject);
    } else if (what < 4) {
        snapshot_or_restore(self, what == 3);
    } else {
        act_directly(self, act);
    }
}

static void step_all(program *self)
{
    /* Each system can at most double the entities that it sees, and does so for fewer than a fifth. */
    bool spawns = self->now.model.count < MOST_ENTITIES / 4;
    cvy_result results[WORLDS];
    for (int i = 0; i < WORLDS; i++) {
        side *other = &self->sides[i];
        other->spawns = spawns;
        for (int system = 0; system < self->system_count; system++) {
            other->roles[system].visited = 0;
        }
        bool started = i && choose(&self->random, 4) == 0 && cvy_world_start(other->world, 0) == CVY_OK;
        results[i] = started ? cvy_world_wait(other->world) : cvy_world_step(other->world, 0);
        self->fault = results[i] == results[0] ? self->fault : "the steps' results differ";
    }
    reference_step(self);
}

static void populate(program *self)
{
    cvy_random *random = &self->random;
    /* Now and then, enough to fill more than a chunk. */
    bool large = !choose(random, 64);
    for (uint32_t left = large ? 1500 : 1 + choose(random, 80); left; left--) {
        int last = self->now.model.count;
        act_directly(self, (action){SPAWN, PLAIN, left, NOBODY, (int)choose(random, (uint32_t)last)});
        for (uint32_t extra = large ? 1 : choose(random, 6); extra; extra--) {
            act_directly(self, (action){SET, large ? OTHER : (kind)choose(random, DISABLED),
                                        choose(random, 1000), last, NOBODY});
        }
    }
}

const char *program_run(uint64_t seed, cvy_pool *const pools[WORLDS])
{
    static program self;
    self.random = cvy_random_stream(seed, 0, 0);
    self.fault = NULL;
    self.action_count = 0;
    memset(&self.now, 0, offsetof(history, events));
    self.now.model.count = 0;
    reference_conceive(&self.now.model, 0, 0);
    choose_recipes(&self);
    for (int i = 0; i < WORLDS; i++) {
        side_open(&self.sides[i], &self, pools[i]);
        cvy_world_set_chaos(self.sides[i].world, i == 1 || (i == 2 && seed % 4 < 2) ? seed + 1 : 0);
    }
    populate(&self);
    for (int frame = 0; frame < 5 && !self.fault; frame++) {
        for (uint32_t left = choose(&self.random, 12); left && !self.fault; left--) {
            play_host(&self);
        }
        step_all(&self);
        compare_with_reference(&self);
    }
    for (side *other = self.sides; other < self.sides + WORLDS; other++) {
        if (other->snapshot) {
            cvy_snapshot_destroy(other->world, other->snapshot);
        }
        cvy_world_destroy(other->world);
        self.fault =
            self.fault || !atomic_load(&other->tokens) ? self.fault : "hooks ran too often or too seldom";
    }
    return self.fault;
}

bool programs_agree(uint64_t first_seed, uint64_t count)
{
    static const int workers[] = {1, 2, 8};
    cvy_pool *pools[3];
    for (int i = 0; i < 3; i++) {
        pools[i] = cvy_pool_create(&(cvy_pool_desc){.workers = workers[i]});
    }
    const char *fault = NULL;
    for (uint64_t seed = first_seed; seed < first_seed + count && !fault; seed++) {
        fault =
            program_run(seed, (cvy_pool *const[WORLDS]){pools[0], pools[seed % 8 == 7], pools[1 + seed % 2]});
        if (fault) {
            (void)fprintf(stderr, "seed %" PRIu64 ": %s; repeat it with: soak 1 %" PRIu64 "\n", seed, fault,
                          seed);
        }
    }
    for (int i = 0; i < 3; i++) {
        cvy_pool_destroy(pools[i]);
    }
    return !fault;
}
