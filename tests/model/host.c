/* What a random program's host does between frames, on the reference and on every world. */
#include "model/program.h"

#include <stdlib.h>
#include <string.h>

/* A resource through which the host learns the entities that pending handles became. */
typedef struct Roots {
    cvy_entity roots[2];
} Roots;
CVY_COMPONENT(Roots, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Roots, roots)));

/* A thing that died unpaired, or waits to be born, has no handle to stand for it. */
static int choose_thing(program *self)
{
    int chosen = (int)choose(&self->random, (uint32_t)self->now.model.count);
    return self->now.model.things[chosen].id ? chosen : NOBODY;
}

static bool has_room_to_double(const program *self)
{
    return self->now.model.count <= MOST_ENTITIES / 4;
}

static void submit(side *self, cvy_commands *commands)
{
    if (commands) {
        cvy_commands_submit(self->world, commands);
        cvy_commands_destroy(commands);
    }
}

static void spawn_things(program *self, action act, size_t count, bool by_command)
{
    reference *model = &self->now.model;
    const int first = model->count;
    count = act.is_child ? 1 : count;
    Label label = {cvy_random_next(&self->random), model->things[act.object].id,
                   self->now.frame - !by_command};
    cvy_entity born[MOST_BORN] = {0};
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        cvy_commands *commands = by_command ? cvy_commands_create(other->world) : NULL;
        side_spawn(other, commands, act, label, count, born);
        submit(other, commands);
    }
    for (size_t i = 0; i < count; i++) {
        act.subject = reference_conceive(model, label.label + i, (int)label.born);
        if (by_command) {
            reference_defer(self, act);
        } else {
            reference_apply(model, act);
            model->things[first + (int)i].id = born[i];
        }
    }
}

static void change_thing(program *self, action act, bool by_command)
{
    reference *model = &self->now.model;
    const thing *it = &model->things[act.subject];
    cvy_result expected = by_command ? CVY_OK : reference_apply(model, act);
    if (by_command) {
        reference_defer(self, act);
    }
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        cvy_commands *commands = by_command ? cvy_commands_create(other->world) : NULL;
        cvy_result result = side_act(other, commands, act, it->id, model->things[act.object].id,
                                     (Label){it->label, 0, it->born});
        expect(self, by_command || result == expected, "a direct call's result differs");
        submit(other, commands);
    }
}

static void act_at_random(program *self, bool by_command)
{
    action act = choose_action(self->level, &self->random);
    act.subject = choose_thing(self);
    act.object = choose_thing(self);
    if (gives_birth(act)) {
        size_t count = choose(&self->random, 2) ? 1 : 1 + choose(&self->random, MOST_BORN);
        /* A thing must be paired before it gets a cleanup component. */
        spawn_things(self, act, count, by_command && act.kind != CLEANUP);
    } else {
        change_thing(self, act, by_command);
    }
}

static void act_directly(program *self)
{
    act_at_random(self, false);
}

static void act_by_command(program *self)
{
    act_at_random(self, true);
}

static void sync_all(program *self)
{
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        fold(&other->seen.results, (uint64_t)cvy_world_sync(other->world));
    }
    reference_sync(self);
    compare_with_reference(self);
}

static void sweep(program *self)
{
    kind over = PLAIN;
    action act = choose_sweep(self->level, &self->random, &over);
    reference *model = &self->now.model;
    size_t waiting = self->action_count;
    reference_sweep(self, act, over);
    for (size_t i = waiting; i < self->action_count; i++) {
        reference_apply(model, self->actions[i]);
    }
    self->action_count = waiting;
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        side_sweep(other, NULL, act, over);
    }
}

/* The list may repeat things, and one list in four may hold dead ones. */
static void destroy_many(program *self)
{
    reference *model = &self->now.model;
    int things[8];
    cvy_entity entities[LENGTH(things)];
    size_t count = 0;
    bool takes_dead = !choose(&self->random, 4);
    bool all_alive = true;
    for (size_t i = 0; i < LENGTH(things); i++) {
        things[count] = choose_thing(self);
        const thing *it = &model->things[things[count]];
        if (it->alive || takes_dead) {
            all_alive &= it->alive;
            entities[count++] = it->id;
        }
    }
    for (size_t i = 0; all_alive && i < count; i++) {
        reference_apply(model, (action){.verb = DESTROY, .subject = things[i]});
    }
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        expect(self, cvy_destroy_many(other->world, entities, count) == (all_alive ? CVY_OK : CVY_ERROR_DEAD),
               "the result of destroying many differs");
    }
}

/* A copy has its original's label, until this pairs it with its entity and gives it one of its own. */
static void relabel(program *self, int copy, cvy_entity entity)
{
    thing *it = &self->now.model.things[copy];
    it->id = entity;
    it->label = cvy_random_next(&self->random);
    for (side *other = self->sides; !it->lingers && other < self->sides + WORLDS; other++) {
        Label *label = cvy_modify(other->world, entity, Label);
        expect(self, label != NULL, "a copy is missing");
        if (label) {
            label->label = it->label;
            label->born = it->born;
        }
    }
}

static void relabel_tree(program *self, int copy, cvy_entity entity)
{
    relabel(self, copy, entity);
    entity = cvy_get_links(self->sides[0].world, entity).first_child;
    for (int child = NOBODY; !self->fault && (child = reference_child(&self->now.model, copy, child));) {
        relabel_tree(self, child, entity);
        entity = cvy_get_links(self->sides[0].world, entity).next_sibling;
    }
}

static Roots instantiate_by_command(side *self, cvy_entity original)
{
    Roots pending = {{0, 0}};
    cvy_commands *commands = cvy_commands_create(self->world);
    cvy_defer_instantiate(commands, original, 2, pending.roots);
    cvy_defer_set_resource_from(commands, Roots, &pending);
    submit(self, commands);
    cvy_world_sync(self->world);
    const Roots *made = cvy_get_resource(self->world, Roots);
    return made ? *made : pending;
}

static void instantiate(program *self)
{
    bool by_command = choose(&self->random, 2);
    if (by_command) {
        sync_all(self);
    }
    int original = choose_thing(self);
    const thing *it = &self->now.model.things[original];
    if (!it->alive || it->lingers || !has_room_to_double(self)) {
        return;
    }
    Roots made = {{0, 0}};
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        if (by_command) {
            made = instantiate_by_command(other, it->id);
        } else {
            cvy_instantiate(other->world, it->id, 2, made.roots);
        }
    }
    for (int i = 0; i < 2; i++) {
        relabel_tree(self, reference_instantiate(&self->now.model, original, self->now.frame - 1),
                     made.roots[i]);
    }
}

/* Moves or copies a scene to an empty world, and moves or copies all of that world back. */
static void carry_scene(program *self)
{
    static cvy_entity handles[MOST_ENTITIES];
    static int arrivals[MOST_ENTITIES];
    reference *model = &self->now.model;
    const size_t count = (size_t)model->count;
    kind over = (kind)choose(&self->random, self->level->kinds);
    bool moved_out = choose(&self->random, 2);
    bool moved_back = choose(&self->random, 2);
    if (!has_room_to_double(self)) {
        return;
    }
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        for (size_t at = 0; at < count; at++) {
            handles[at] = model->things[at].id;
        }
        cvy_world *staging = side_make_world(other);
        (moved_out ? cvy_scene_move : cvy_scene_copy)(staging, other->world, other->with[over], handles,
                                                      count);
        fold(&other->seen.results, cvy_world_hash(staging));
        size_t staged = cvy_world_count(staging);
        (moved_back ? cvy_scene_move : cvy_scene_copy)(other->world, staging, 0, handles, count);
        expect(self, cvy_world_count(staging) == (moved_back ? 0 : staged) && !cvy_world_validate(staging),
               "a scene left its staging world wrong");
        side_destroy_world(other, staging);
    }
    reference_round_trip(model, over, moved_out, moved_back, self->now.frame - 1, arrivals);
    for (size_t at = 0; at < count; at++) {
        expect(self, !arrivals[at] == !handles[at], "a scene took the wrong entities");
        if (arrivals[at]) {
            relabel(self, arrivals[at], handles[at]);
        }
    }
}

/* Started jobs may overlap, and the commands of all wait for the next sync point. */
static void launch_jobs(program *self)
{
    int count = 1 + (int)choose(&self->random, MOST_JOBS);
    uint32_t time = choose(&self->random, 8);
    allow_spawns(self);
    for (int job = MOST_SYSTEMS; job < MOST_SYSTEMS + count; job++) {
        self->scripts[job] = choose_job(self->level, &self->random);
        bool blocks = !choose(&self->random, 3);
        for (side *other = self->sides; other < self->sides + WORLDS; other++) {
            side_launch_job(other, self, job, time, blocks);
        }
    }
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        cvy_world_wait(other->world);
    }
    for (int job = MOST_SYSTEMS; job < MOST_SYSTEMS + count; job++) {
        reference_run(self, job, (uint64_t)self->now.frame, time);
    }
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        side_fold_logs(other, MOST_SYSTEMS, count);
    }
}

static void send_event(program *self)
{
    uint32_t value = choose(&self->random, 1000);
    self->now.events[self->now.event_count++ % MOST_EVENTS] = value;
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        cvy_world_send(other->world, Event, {value});
    }
}

/* The first world is left alone, to show that a trim changes nothing. */
static void trim(program *self)
{
    for (side *other = self->sides + 1; other < self->sides + WORLDS; other++) {
        cvy_world_trim(other->world);
    }
}

static void copy_history(history *to, const history *from)
{
    memcpy(to, from,
           offsetof(history, events) +
               (from->event_count < MOST_EVENTS ? from->event_count : MOST_EVENTS) * sizeof *to->events);
    for (int which = 0; which < LISTS; which++) {
        memcpy(&to->lists[which], &from->lists[which],
               offsetof(list, items) + from->lists[which].count * sizeof(list_item));
    }
    memcpy(&to->model, &from->model, offsetof(reference, things) + (size_t)from->model.count * sizeof(thing));
}

static void take_snapshot(program *self)
{
    sync_all(self);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        side_take_snapshot(other);
    }
    copy_history(&self->in_snapshot, &self->now);
}

static void restore_snapshot(program *self)
{
    if (!self->sides[0].snapshot) {
        take_snapshot(self);
        return;
    }
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        side_restore_snapshot(other);
    }
    copy_history(&self->now, &self->in_snapshot);
    self->action_count = 0;
}

static void save_worlds(program *self)
{
    sync_all(self);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        free(other->saved.bytes);
        other->saved = side_save(other);
    }
    copy_history(&self->in_save, &self->now);
}

static void load_worlds(program *self)
{
    if (!self->sides[0].saved.bytes) {
        save_worlds(self);
        return;
    }
    sync_all(self);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        side_load(other, other->saved);
    }
    copy_history(&self->now, &self->in_save);
}

/* The first world is left alone, to show that a new world which loads a save has the saved one's future. */
static void continue_in_new_worlds(program *self)
{
    sync_all(self);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        save current = side_save(other);
        side_drop_snapshot(other);
        if (other != self->sides) {
            side_destroy_world(other, other->world);
            side_open(other, self);
            side_load(other, current);
        }
        free(current.bytes);
    }
}

static void attach(program *self)
{
    action act = {.verb = ATTACH};
    act.subject = choose_thing(self);
    act.object = choose_thing(self);
    change_thing(self, act, false);
}

/* A level draws from the first `host_moves` of these. */
static const struct {
    void (*play)(program *self);
    uint32_t weight;
} moves[] = {
    {act_directly, 28},
    {act_by_command, 6},
    {attach, 4},
    {sync_all, 1},
    {sweep, 2},
    {destroy_many, 1},
    {instantiate, 2},
    {carry_scene, 2},
    {launch_jobs, 3},
    {send_event, 1},
    {trim, 1},
    {take_snapshot, 1},
    {restore_snapshot, 2},
    {save_worlds, 1},
    {load_worlds, 2},
    {continue_in_new_worlds, 1},
};

void host_play(program *self)
{
    uint32_t total = 0;
    for (uint32_t i = 0; i < self->level->host_moves; i++) {
        total += moves[i].weight;
    }
    uint32_t drawn = choose(&self->random, total);
    size_t move = 0;
    while (drawn >= moves[move].weight) {
        drawn -= moves[move++].weight;
    }
    moves[move].play(self);
}

void host_populate(program *self)
{
    cvy_random *random = &self->random;
    /* Now and then, enough to fill more than a chunk. */
    bool large = !choose(random, 32);
    for (uint32_t left = large ? 1500 : 1 + choose(random, 80); left; left--) {
        int last = self->now.model.count;
        int elder = choose_thing(self);
        spawn_things(self, (action){SPAWN, PLAIN, left, NOBODY, elder, false, false}, 1, false);
        for (uint32_t extra = large ? 1 : choose(random, 6); extra; extra--) {
            kind what = large ? OTHER : (kind)choose(random, DISABLED);
            change_thing(self, (action){SET, what, choose(random, 1000), last, NOBODY, false, false}, false);
        }
        if (!choose(random, large ? 32 : 3)) {
            change_thing(self, (action){.verb = ATTACH, .subject = last, .object = elder}, false);
        }
    }
}
