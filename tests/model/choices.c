/* Makes up a program from a seed.
 *
 * The golden values depend on every draw that level 1 makes, here and in host.c. So a new feature gets a
 * new row of `levels`, and draws only in programs of that level or a later one. A new kind, verb or
 * host move goes at the end of its list. No expression draws twice unless C fixes the order of the draws. */
#include "model/program.h"

#include <stdio.h>

static const level levels[LATEST_LEVEL] = {
    {.kinds = DISABLED + 1, .verbs = REMOVE_RESOURCE + 1, .host_moves = 16},
    {.kinds = DISABLED + 1,
     .verbs = REMOVE_RESOURCE + 1,
     .host_moves = 16,
     .any_change_filter = true,
     .row_lists = true},
    {.kinds = DISABLED + 1,
     .verbs = REMOVE_RESOURCE + 1,
     .host_moves = 16,
     .any_change_filter = true,
     .row_lists = true,
     .spawns_children = true},
    {.kinds = DISABLED + 1,
     .verbs = REMOVE_RESOURCE + 1,
     .host_moves = 16,
     .any_change_filter = true,
     .row_lists = true,
     .spawns_children = true,
     .appends = true},
};

const level *level_numbered(int number)
{
    return &levels[number - 1];
}

uint32_t choose(cvy_random *random, uint32_t bound)
{
    return (uint32_t)(cvy_random_next(random) % bound);
}

static kind choose_resource(cvy_random *random)
{
    kind chosen = (kind)choose(random, SWITCHED + 1);
    return is_resource(chosen) ? chosen : OWNING;
}

action choose_action(const level *features, cvy_random *random)
{
    action act = {0};
    /* The first three verbs come up twice as often. */
    act.verb = (verb)(choose(random, features->verbs + 3) % features->verbs);
    /* Half are plain, so that the merge has long stretches to fold. */
    act.kind = (kind)choose(random, choose(random, 2) ? features->kinds : OWNING);
    act.kind = act.verb == APPEND ? ITEMS : act.verb == ENABLE || act.verb == DISABLE ? SWITCHED : act.kind;
    act.kind = act.verb == SET_RESOURCE || act.verb == REMOVE_RESOURCE ? choose_resource(random) : act.kind;
    act.value = choose(random, 1000);
    act.is_child = features->spawns_children && gives_birth(act) && choose(random, 2);
    return act;
}

action choose_sweep(const level *features, cvy_random *random, kind *over)
{
    action act;
    do {
        act = choose_action(features, random);
    } while (act.verb == APPEND || act.verb > DESTROY || (act.verb == DESTROY && choose(random, 2)) ||
             (act.kind == CLEANUP && act.verb != REMOVE));
    *over = (kind)choose(random, features->kinds);
    return act;
}

uint64_t child_label(const script *how, uint64_t tick, uint64_t label)
{
    cvy_random random = cvy_random_stream(how->seed + 1, tick, label);
    return cvy_random_next(&random);
}

int choose_commands(const script *how, int frame, uint64_t tick, Label label, bool may_spawn,
                    command chosen[MOST_COMMANDS])
{
    cvy_random random = cvy_random_stream(how->seed, tick, label.label);
    int wanted = choose(&random, 16) < how->commands_in_16 ? 1 + (int)choose(&random, MOST_COMMANDS) : 0;
    int count = 0;
    uint32_t cast = 2;
    while (count < wanted) {
        action act = choose_action(how->level, &random);
        act.subject = act.verb == AIM ? 1 : 1 + (int)choose(&random, cast);
        act.object = 1 + (int)choose(&random, cast);
        uint32_t entities = choose(&random, 4) ? 1 : 2 + choose(&random, 2);
        bool is_plain = act.kind < OWNING && act.verb != ATTACH && act.verb <= SPAWN && !act.is_child;
        /* An entity that lingers has no label, so it must have been paired before it gets a cleanup
         * component. */
        bool may_be_unpaired = gives_birth(act) || act.subject != 1 || label.born == frame;
        if ((how->seed % 2 && !is_plain) || (act.kind == CLEANUP && may_be_unpaired) ||
            (gives_birth(act) && (cast == 3 || !may_spawn || choose(&random, 2)))) {
            continue;
        }
        cast = gives_birth(act) ? 3 : cast;
        chosen[count++] = (command){act, act.is_child ? 1 : entities};
    }
    return count;
}

static kind choose_kind_or_none(cvy_random *random, uint32_t bound, kind not_this, kind nor_this)
{
    kind chosen = (kind)choose(random, bound);
    return choose(random, 2) && chosen != not_this && chosen != nor_this ? chosen : KINDS;
}

/* A system uses a resource or a list in at most one way. */
static void choose_shared_data(cvy_random *random, script *how)
{
    how->sends = !choose(random, 4);
    how->receives = !choose(random, 4);
    how->reduces = choose(random, 4) ? KINDS : (kind)choose(random, ALIGNED + 1);
    kind written = choose(random, 6) ? KINDS : choose_resource(random);
    how->writes_resource = written == how->reduces ? KINDS : written;
    kind read = choose(random, 3) ? KINDS : choose_resource(random);
    how->reads_resource = read == how->reduces || read == written ? KINDS : read;
    how->collects = choose(random, 3) ? LISTS : (int)choose(random, LISTS);
    how->by_key = choose(random, 2);
    int list_read = choose(random, 3) ? LISTS : (int)choose(random, LISTS);
    how->reads_list = list_read == how->collects ? LISTS : list_read;
    if (how->level->appends) {
        how->appends = choose(random, 4);
        how->by_key = how->collects % 2;
    }
}

static script choose_script(const level *features, cvy_random *random)
{
    script how = {.level = features, .after = -1};
    how.writes = (kind)choose(random, choose(random, 2) ? ITEMS + 1 : ALIGNED);
    how.reads = choose_kind_or_none(random, ITEMS + 1, how.writes, KINDS);
    how.lacks = choose_kind_or_none(random, DISABLED, how.writes, how.reads);
    how.looks_up = choose(random, 2) ? choose_kind_or_none(random, ITEMS + 1, KINDS, KINDS) : KINDS;
    how.reads_parent = choose(random, 4)   ? KINDS
                       : choose(random, 2) ? how.writes
                                           : (kind)choose(random, ITEMS + 1);
    how.read_is_optional = choose(random, 2);
    how.read_is_changed = how.reads < KINDS && !choose(random, 3);
    if (how.read_is_changed && !features->any_change_filter) {
        how.read_is_optional = false;
        how.reads_parent = KINDS;
    }
    how.lists_rows = features->row_lists && choose(random, 2);
    choose_shared_data(random, &how);
    how.commands_in_16 = choose(random, 4);
    how.grain = choose(random, 2) ? 0 : 1 + choose(random, 16);
    how.seed = cvy_random_next(random);
    return how;
}

script choose_job(const level *features, cvy_random *random)
{
    script how = choose_script(features, random);
    /* A job has no earlier run from which to count changes or events. */
    how.read_is_changed = how.receives = false;
    return how;
}

void choose_schedule(program *self)
{
    cvy_random *random = &self->random;
    self->host_receives = choose(random, 4);
    self->system_count = 1 + (int)choose(random, MOST_SYSTEMS);
    uint32_t groups = 1 + choose(random, GROUPS);
    uint32_t ranks[MOST_SYSTEMS];
    for (group_script *how = self->groups; how < self->groups + GROUPS; how++) {
        how->syncs = choose(random, 2);
        how->step = choose(random, 3) ? 0 : 1U << choose(random, 3);
        how->most_steps = how->step ? 1 + choose(random, MOST_STEPS) : 0;
    }
    for (int i = 0; i < self->system_count; i++) {
        script *how = &self->scripts[i];
        *how = choose_script(self->level, random);
        (void)snprintf(how->name, sizeof how->name, "system %c", 'a' + i);
        how->group = (int)choose(random, groups);
        how->sweeps = !choose(random, 10);
        how->exclusive = !how->sweeps && !choose(random, 16);
        ranks[i] = choose(random, 100);
    }
    for (int i = 0; i < self->system_count; i++) {
        int other = (int)choose(random, (uint32_t)self->system_count);
        bool holds = ranks[other] < ranks[i] && self->scripts[other].group == self->scripts[i].group;
        self->scripts[i].after = holds ? other : -1;
    }
}
