/* What a random program's host does between frames, on the reference and on every world. */
#include "model/program.h"

/* A resource through which the host learns the entities that pending handles became. */
typedef struct Roots {
    _Alignas(8) cvy_entity roots[2]; /* as Label is */
} Roots;
CVY_COMPONENT(Roots, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Roots, roots)));

/* A thing that died unpaired, or waits to be born, has no handle to stand for it. */
int choose_thing(program *self)
{
    int chosen = (int)choose(&self->random, (uint32_t)self->now.model.count);
    return self->now.model.things[chosen].id ? chosen : NOBODY;
}

static bool has_room_to_double(const program *self)
{
    return self->now.model.count <= MOST_ENTITIES / 4;
}

void side_submit(side *self, cvy_commands *commands)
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
    /* A deferred spawn carries no local value, so further commands give that to the pending entities. */
    const bool sets_later = by_command && is_local(act.kind);
    action later = {.verb = SET, .kind = act.kind, .value = act.value};
    act.kind = sets_later ? TAG : act.kind;
    cvy_entity born[MOST_BORN] = {0};
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        cvy_commands *commands = by_command ? cvy_commands_create(other->world) : NULL;
        side_spawn(other, commands, act, label, count, born);
        for (size_t i = 0; sets_later && i < count; i++) {
            side_act(other, commands, later, born[i], 0, label);
        }
        side_submit(other, commands);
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
    for (later.subject = first; sets_later && later.subject < model->count; later.subject++) {
        reference_defer(self, later);
    }
}

void change_thing(program *self, action act, bool by_command)
{
    reference *model = &self->now.model;
    const thing *it = &model->things[act.subject];
    cvy_result expected = by_command ? CVY_OK : reference_apply(model, act);
    if (by_command) {
        reference_defer(self, act);
    } else if (act.verb == DESTROY && expected == CVY_OK) {
        reference_apply_rules(model);
    }
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        cvy_commands *commands = by_command ? cvy_commands_create(other->world) : NULL;
        cvy_result result = side_act(other, commands, act, it->id, model->things[act.object].id,
                                     (Label){it->label, 0, it->born});
        expect(self, by_command || result == expected || (other->is_server && is_local(act.kind)),
               "a direct call's result differs");
        side_submit(other, commands);
    }
}

static void act_on_random_things(program *self, action act, bool by_command)
{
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
    act_on_random_things(self, choose_action(self->level, &self->random), false);
}

static void act_by_command(program *self)
{
    act_on_random_things(self, choose_action(self->level, &self->random), true);
}

static void act_locally(program *self)
{
    action act = choose_local_action(&self->random);
    if (!choose(&self->random, 6)) {
        act.verb = choose(&self->random, 2) ? SPAWN : CLONE;
        act.is_child = choose(&self->random, 2);
    }
    act_on_random_things(self, act, !choose(&self->random, 3));
}

void sync_all(program *self)
{
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        fold(&other->seen.results, (uint64_t)cvy_world_sync(other->world));
    }
    reference_sync(self);
    compare_with_reference(self);
}

static void change_query(program *self, bool local)
{
    kind over = PLAIN;
    action act = choose_sweep(self->level, &self->random, local, &over);
    act.object = has_records(act.kind) ? choose_thing(self) : NOBODY;
    reference *model = &self->now.model;
    size_t waiting = self->action_count;
    reference_sweep(self, act, over);
    for (size_t i = waiting; i < self->action_count; i++) {
        reference_apply(model, self->actions[i]);
    }
    self->action_count = waiting;
    if (act.verb == DESTROY) {
        reference_apply_rules(model);
    }
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        side_sweep(other, NULL, act, over, model->things[act.object].id);
    }
}

static void sweep(program *self)
{
    change_query(self, false);
}

static void sweep_locally(program *self)
{
    change_query(self, true);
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
    if (all_alive) {
        reference_apply_rules(model);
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

void relabel_tree(program *self, int copy, cvy_entity entity)
{
    relabel(self, copy, entity);
    entity = cvy_get_links(self->sides[0].world, entity).first_child;
    for (int child = NOBODY; !self->fault && (child = reference_child(&self->now.model, copy, child));) {
        relabel_tree(self, child, entity);
        entity = cvy_get_links(self->sides[0].world, entity).next_sibling;
    }
}

/* Applies the commands, and returns the entities that the pending ones became. */
static Roots resolve_roots(side *self, cvy_commands *commands, Roots pending)
{
    cvy_defer_set_resource_from(commands, Roots, &pending);
    side_submit(self, commands);
    cvy_world_sync(self->world);
    const Roots *made = cvy_get_resource(self->world, Roots);
    return made ? *made : pending;
}

static Roots instantiate_by_command(side *self, cvy_entity original)
{
    Roots pending = {{0, 0}};
    cvy_commands *commands = cvy_commands_create(self->world);
    cvy_defer_instantiate(commands, original, 2, pending.roots);
    return resolve_roots(self, commands, pending);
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

/* The roots are those of the whole copy, and of the part's. */
static Roots instantiate_with_part(side *self, cvy_entity original, cvy_entity part, bool by_command)
{
    Roots made = {{0, 0}};
    if (!by_command) {
        made.roots[0] = cvy_spawn_with(
            self->world,
            &(cvy_spawn_desc){.prefab = original, .parts = &part, .part_count = 1, .copies = &made.roots[1]});
        return made;
    }
    cvy_commands *commands = cvy_commands_create(self->world);
    made.roots[0] = cvy_defer_spawn_with(
        commands,
        &(cvy_spawn_desc){.prefab = original, .parts = &part, .part_count = 1, .copies = &made.roots[1]});
    return resolve_roots(self, commands, made);
}

static void instantiate_parts(program *self)
{
    reference *model = &self->now.model;
    bool by_command = choose(&self->random, 2);
    if (by_command) {
        sync_all(self);
    }
    const int part = choose_thing(self);
    int original = model->things[part].parent;
    if (!original || !has_room_to_double(self)) {
        return;
    }
    while (model->things[original].parent && choose(&self->random, 2)) {
        original = model->things[original].parent;
    }
    Roots made = {{0, 0}};
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        made = instantiate_with_part(other, model->things[original].id, model->things[part].id, by_command);
    }
    const int root = reference_instantiate(model, original, self->now.frame - 1);
    int copy = root;
    while (model->things[copy].id != (cvy_entity)part) {
        copy++;
    }
    relabel_tree(self, root, made.roots[0]);
    expect(self, model->things[copy].id == made.roots[1], "the copy of a part differs");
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

static void attach(program *self)
{
    action act = {.verb = ATTACH};
    act.subject = choose_thing(self);
    act.object = choose_thing(self);
    change_thing(self, act, false);
}

/* Makes each of a few things name the next in one relation, and the last name the first. */
static void relate_in_a_ring(program *self)
{
    const kind what = (kind)(RELATED + choose(&self->random, RELATION_KINDS));
    const int first = choose_thing(self);
    action act = {.verb = holds_pairs(what) ? APPEND : SET, .kind = what, .object = first};
    for (uint32_t left = 1 + choose(&self->random, 6); left; left--) {
        act.subject = act.object;
        act.object = left == 1 ? first : choose_thing(self);
        act.value = choose(&self->random, 1000) | 1;
        change_thing(self, act, false);
    }
}

static void destroy_one(program *self)
{
    act_on_random_things(self, (action){.verb = DESTROY}, false);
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
    {act_locally, 8},
    {sweep_locally, 2},
    {host_read_reactions, 8},
    {host_ask_index, 6},
    {relate_in_a_ring, 2},
    {destroy_one, 2},
    {restore_snapshot, 4},
    {replay_frame, 1},
    {instantiate_parts, 2},
    {host_sort, 4},
    {host_edit_variants, 24},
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

/* A third of the things get each kind after DISABLED. Their records name later things too. */
static void populate_beyond_tables(program *self)
{
    for (int subject = 1; subject < self->now.model.count; subject++) {
        for (kind what = SPARSE; what < KINDS; what++) {
            if (!choose(&self->random, 3)) {
                action act = {.verb = SET, .kind = what, .subject = subject};
                act.value = choose(&self->random, 1000);
                act.object = choose_thing(self);
                change_thing(self, act, false);
            }
        }
    }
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
    if (self->level->beyond_tables) {
        populate_beyond_tables(self);
    }
}
