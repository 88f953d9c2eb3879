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
    {.kinds = LOCAL,
     .verbs = SWITCH_SYSTEM + 1,
     .host_moves = 26,
     .any_change_filter = true,
     .row_lists = true,
     .spawns_children = true,
     .appends = true,
     .beyond_tables = true},
    {.kinds = LOCAL,
     .verbs = SWITCH_SYSTEM + 1,
     .host_moves = 27,
     .any_change_filter = true,
     .row_lists = true,
     .spawns_children = true,
     .appends = true,
     .beyond_tables = true,
     .has_defaults = true},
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

/* From `first` up to, but not including, `end`. */
static kind choose_between(cvy_random *random, kind first, kind end)
{
    return (kind)(first + choose(random, end - first));
}

action choose_action(const level *features, cvy_random *random)
{
    action act = {0};
    /* The first three verbs come up twice as often. */
    act.verb = (verb)(choose(random, features->verbs + 3) % features->verbs);
    /* Half are plain, so that the merge has long stretches to fold. */
    act.kind = (kind)choose(random, choose(random, 2) ? features->kinds : OWNING);
    if (features->beyond_tables && !choose(random, 3)) {
        act.kind = choose_between(random, SPARSE, LOCAL);
    }
    act.kind = act.verb == APPEND ? ITEMS : act.verb == ENABLE || act.verb == DISABLE ? SWITCHED : act.kind;
    act.kind = act.verb == SET_RESOURCE || act.verb == REMOVE_RESOURCE ? choose_resource(random) : act.kind;
    if (features->beyond_tables && act.verb == APPEND && choose(random, 3)) {
        act.kind = choose_between(random, PAIRS, LOCAL);
    }
    act.kind = act.verb == SET_FIELD ? choose_between(random, RELATED, PAIRS) : act.kind;
    act.value = choose(random, 1000);
    act.is_child = features->spawns_children && gives_birth(act) && choose(random, 2);
    return act;
}

action choose_local_action(cvy_random *random)
{
    static const verb verbs[] = {SET, SET, ADD, REMOVE, SET_FIELD};
    action act = {.verb = verbs[choose(random, LENGTH(verbs))]};
    act.kind = act.verb == SET_FIELD ? LOCAL : choose_between(random, LOCAL, KINDS);
    act.value = choose(random, 1000);
    return act;
}

action choose_sweep(const level *features, cvy_random *random, bool local, kind *over)
{
    action act;
    do {
        act = local ? choose_local_action(random) : choose_action(features, random);
    } while (act.verb == APPEND || act.verb > DESTROY || (act.verb == DESTROY && choose(random, 2)) ||
             (act.kind == CLEANUP && act.verb != REMOVE));
    *over = (kind)choose(random, local ? KINDS : features->kinds);
    return act;
}

/* Sorts one of the first `queries` kinds' queries. */
ordering choose_ordering(cvy_random *random, uint32_t queries)
{
    static const kind with_value_field[] = {OTHER, OWNING, SUM, RELATED};
    ordering order = {.kind = RELATED};
    order.over = choose(random, 2) ? PLAIN : (kind)choose(random, queries);
    order.key = (sort_key)choose(random, SORT_KEYS);
    if (order.key == BY_VALUE) {
        order.kind = with_value_field[choose(random, LENGTH(with_value_field))];
    } else if (order.key == BY_FUNCTION) {
        order.kind = choose(random, 2) ? PLAIN : (kind)choose(random, ITEMS + 1);
    }
    return order;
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
        action act = how->is_local ? choose_local_action(&random) : choose_action(how->level, &random);
        act.subject = act.verb == AIM ? 1 : 1 + (int)choose(&random, cast);
        act.object = 1 + (int)choose(&random, cast);
        uint32_t entities = choose(&random, 4) ? 1 : 2 + choose(&random, 2);
        bool is_plain = (act.kind < OWNING || act.kind == RELATED) && act.verb != ATTACH &&
                        (act.verb <= SPAWN || act.verb == SET_FIELD) && !act.is_child;
        /* An entity that lingers has no label, so it must have been paired before it gets a cleanup
         * component. */
        bool may_be_unpaired = gives_birth(act) || act.subject != 1 || label.born == frame;
        if ((how->seed % 2 && !is_plain && !how->is_local) || (act.kind == CLEANUP && may_be_unpaired) ||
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

static bool is_matched_by(const script *how, kind what)
{
    return what == how->writes || what == how->reads || what == how->lacks || what == how->needs[0] ||
           what == how->needs[1];
}

/* A kind that the script may touch, and most often one after DISABLED. */
static kind choose_usable(cvy_random *random, const script *how, bool with_data)
{
    kind chosen = DISABLED;
    while (chosen == DISABLED || (with_data && !has_data(chosen))) {
        kind first = choose(random, 3) ? SPARSE : PLAIN;
        chosen = choose_between(random, first, how->is_local ? KINDS : LOCAL);
    }
    return chosen;
}

/* One time in `odds`, replaces the kind of a term that matches. */
static void choose_term(cvy_random *random, script *how, kind *term, uint32_t odds, bool with_data)
{
    kind chosen = choose_usable(random, how, with_data);
    if (!choose(random, odds) && chosen != SWITCHED && !is_matched_by(how, chosen)) {
        *term = chosen;
    }
}

static kind choose_record_kind(cvy_random *random, const script *how)
{
    return choose_between(random, RELATED, how->is_local ? LOCAL + 1 : LOCAL);
}

/* A local script gives nothing to the simulation. The reference does not know what its change filter or its
 * events would give after a restore. */
static void make_local(cvy_random *random, script *how)
{
    how->is_local = true;
    how->writes = choose_between(random, LOCAL, LOCAL_TAG);
    how->writes_resource = how->reduces = KINDS;
    how->collects = LISTS;
    how->sends = how->receives = how->read_is_changed = false;
    how->commands_in_16 *= 2;
}

static void choose_matching_terms(cvy_random *random, script *how)
{
    if (!how->is_local) {
        choose_term(random, how, &how->writes, 2, true);
    }
    how->write_is_optional = how->writes > DISABLED && !choose(random, 3);
    choose_term(random, how, &how->reads, 3, true);
    choose_term(random, how, &how->lacks, 4, false);
    choose_term(random, how, &how->needs[0], 3, false);
    choose_term(random, how, &how->needs[1], 6, false);
    if (how->needs[0] < KINDS && how->needs[1] < KINDS) {
        how->any_of = choose(random, 4) ? EITHER_NEED : NO_ALTERNATIVES;
    } else if (how->needs[0] < KINDS && how->reads < KINDS && how->reads != SWITCHED &&
               !how->read_is_optional && !how->read_is_changed) {
        how->any_of = FIRST_NEED_OR_READ;
    }
    /* Half filter by what they also write, if they can. */
    kind filtered =
        choose(random, 2) && has_records(how->writes) ? how->writes : choose_record_kind(random, how);
    how->filters = choose(random, 5) || filtered == how->lacks ? KINDS : filtered;
    how->filtered_field = choose(random, 3) ? TEAM : last_field(filtered);
    how->filtered_value = how->filtered_field == TEAM ? team_of(choose(random, 1000)) : NOBODY;
}

static void choose_declaring_terms(cvy_random *random, script *how)
{
    how->looks_up = choose(random, 3) ? how->looks_up : choose_usable(random, how, true);
    how->writes_by_lookup = how->looks_up > DISABLED && how->looks_up < KINDS &&
                            is_local(how->looks_up) == how->is_local && !choose(random, 3);
    if (how->looks_up < KINDS && choose(random, 2)) {
        how->looks_in = choose_between(random, PLAIN, DISABLED);
    }
    /* Such a system looks up what it writes, but never in its own rows, so it stays parallel. */
    if (how->lacks < DISABLED && !how->writes_by_lookup && !choose(random, 4)) {
        how->looks_up = how->writes;
        how->looks_in = how->lacks;
    }
    if (how->reads_parent < KINDS && !choose(random, 4)) {
        how->reads_parent = choose(random, 2) ? RELATED : PAIRS;
    }
    if (!choose(random, 3)) {
        how->indexes =
            choose(random, 2) && has_records(how->writes) ? how->writes : choose_record_kind(random, how);
        how->indexed_field = (field)choose(random, last_field(how->indexes) + 1);
    }
    if (choose(random, 2)) {
        how->watches = choose_usable(random, how, false);
    }
}

static void choose_sorts_sums_and_claims(cvy_random *random, script *how)
{
    static const kind groupable[] = {OTHER, SUM, RELATED, RELATED, RELATED, SPARSE_RELATED};
    const kind grouped = groupable[choose(random, LENGTH(groupable))];
    how->groups_by = choose(random, 5) || grouped == how->lacks ? KINDS : grouped;
    how->grouped_field = !has_records(grouped) ? FIELDS : choose(random, 3) ? TEAM : OWNER;
    if (how->is_local) {
        return;
    }
    how->accumulates = choose(random, 4) ? KINDS : choose_between(random, SPARSE_SUM, BID);
    how->ranks = !choose(random, how->writes == BID ? 2 : 8);
    how->sorts = !choose(random, 8);
    /* Only a sweep declares the queries that have a sparse or a value term. */
    how->order = choose_ordering(random, SPARSE);
}

static script choose_script(const level *features, cvy_random *random)
{
    script how = {.level = features,
                  .after = -1,
                  .needs = {KINDS, KINDS},
                  .looks_in = KINDS,
                  .filters = KINDS,
                  .indexes = KINDS,
                  .watches = KINDS,
                  .groups_by = KINDS,
                  .accumulates = KINDS};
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
    if (features->beyond_tables) {
        if (!choose(random, 4)) {
            make_local(random, &how);
        }
        choose_matching_terms(random, &how);
        choose_declaring_terms(random, &how);
        choose_sorts_sums_and_claims(random, &how);
    }
    return how;
}

script choose_job(const level *features, cvy_random *random)
{
    script how = choose_script(features, random);
    /* A job has no earlier run from which to count changes, events or reactions. */
    how.read_is_changed = how.receives = false;
    how.watches = KINDS;
    return how;
}

/* Lists the relations in the order of their types' keys, and then of their fields. */
static void choose_relations(cvy_random *random, relation relations[RELATIONS])
{
    relation *end = relations;
    for (kind what = RELATED; what < LOCAL; what++) {
        for (field which = OWNER; which <= last_field(what); which++) {
            relation *at = end++;
            for (; at > relations && kind_key(at[-1].kind) > kind_key(what); at--) {
                *at = at[-1];
            }
            *at = (relation){what, which, choose(random, CVY_THEN_DESTROY + 1)};
        }
    }
}

static void choose_readers(program *self)
{
    reader *readers = self->now.model.readers;
    for (int i = 0; i < READERS; i++) {
        const script *how = i < self->system_count ? &self->scripts[i] : NULL;
        readers[i].watches = how ? how->watches : KINDS;
        readers[i].is_local = !how || how->is_local;
        readers[i].has_begun = how && how->watches < KINDS;
        readers[i].loss_count = 0;
    }
    /* The host has one place for each type, so its readers take different kinds. */
    const kind bounds[HOST_READERS + 1] = {PLAIN, DISABLED, LOCAL, KINDS};
    for (int i = 0; self->level->beyond_tables && i < HOST_READERS; i++) {
        readers[MOST_SYSTEMS + i].watches =
            choose_between(&self->random, bounds[i] == DISABLED ? SPARSE : bounds[i], bounds[i + 1]);
    }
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
        how->exclusive = !how->sweeps && !choose(random, 16) && !how->is_local;
        ranks[i] = choose(random, 100);
    }
    for (int i = 0; i < self->system_count; i++) {
        int other = (int)choose(random, (uint32_t)self->system_count);
        /* Nothing follows a local system, since the server lacks it. */
        bool holds = ranks[other] < ranks[i] && self->scripts[other].group == self->scripts[i].group &&
                     !self->scripts[other].is_local;
        self->scripts[i].after = holds ? other : -1;
    }
    choose_readers(self);
    self->now.model.plain_default = self->level->has_defaults ? PLAIN_DEFAULT : 0;
    if (self->level->beyond_tables) {
        choose_relations(random, self->now.model.relations);
        self->now.model.prefab_has_sparse = choose(random, 2);
    }
}
