/* The reference ECS. */
#include "model/reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int reference_conceive(reference *model, uint64_t label, int frame)
{
    if (model->count == MOST_ENTITIES) {
        (void)fputs("a random program outgrew MOST_ENTITIES\n", stderr);
        abort();
    }
    model->things[model->count] = (thing){.label = label, .born = frame};
    return model->count++;
}

bool reference_selects(const thing *it, kind over)
{
    return over == DISABLED ? it->alive && it->has[over]
                            : shows(it, over) && (!has_records(over) || reference_holds(it, over, TEAM, 0));
}

int reference_depth(const reference *model, int subject)
{
    int depth = 0;
    while ((subject = model->things[subject].parent)) {
        depth++;
    }
    return depth;
}

int reference_child(const reference *model, int parent, int previous)
{
    int next = NOBODY;
    for (int at = 1; at < model->count; at++) {
        const thing *it = &model->things[at];
        if (it->parent == parent && it->attached > model->things[previous].attached &&
            (!next || it->attached < model->things[next].attached)) {
            next = at;
        }
    }
    return next;
}

static void set_presence(reference *model, int subject, kind what, bool present)
{
    thing *it = &model->things[subject];
    if (it->has[what] != present) {
        if (what == DISABLED ? present : !present) {
            reference_lose(model, subject, what == DISABLED ? KINDS : what);
        }
        it->has[what] = present;
        it->value[what] = present && what == PLAIN ? model->plain_default : 0;
        it->has_token[what] = false;
        it->written[what] = ++model->clock;
        it->off &= what != SWITCHED;
        it->bid = what == BID ? (bid){0} : it->bid;
        if (has_records(what)) {
            it->records[what - RELATED][0] = (record){0};
        }
    }
    it->alive &= !it->lingers || it->has[CLEANUP];
    for (int child = NOBODY; what == DISABLED && (child = reference_child(model, subject, child));) {
        set_presence(model, child, what, present);
    }
}

static void destroy(reference *model, int subject)
{
    for (int child; (child = reference_child(model, subject, NOBODY));) {
        destroy(model, child);
    }
    thing *it = &model->things[subject];
    it->parent = NOBODY;
    it->lingers = true;
    it->is_linked = false;
    it->base = it->root = NOBODY;
    it->always_lived = 0;
    for (kind what = PLAIN; what < KINDS; what++) {
        set_presence(model, subject, what, what == CLEANUP && it->has[CLEANUP]);
    }
}

static cvy_result attach(reference *model, int child, int parent)
{
    for (int above = parent; above; above = model->things[above].parent) {
        if (above == child) {
            return CVY_ERROR_CYCLE;
        }
    }
    model->things[child].parent = parent;
    model->things[child].attached = ++model->clock;
    if (model->things[parent].has[DISABLED]) {
        set_presence(model, child, DISABLED, true);
    }
    return CVY_OK;
}

static void give_records(thing *it, action act)
{
    record *records = it->records[act.kind - RELATED];
    uint32_t *value = &it->value[act.kind];
    if (act.verb == APPEND) {
        if (*value == MOST_RECORDS) {
            (void)fputs("a random program outgrew MOST_RECORDS\n", stderr);
            abort();
        }
        records[(*value)++] = record_of(act.kind, act.value, act.object);
        return;
    }
    *value = holds_pairs(act.kind) ? items_set_by(act) : act.value;
    for (uint32_t i = 0; i < record_count(it, act.kind); i++) {
        records[i] = record_of(act.kind, act.value + 3 * i, act.object);
    }
}

static void set_field(reference *model, action act)
{
    thing *it = &model->things[act.subject];
    record *changed = it->records[act.kind - RELATED];
    it->written[act.kind] = ++model->clock;
    switch (field_set_by(act)) {
    case TEAM:
        changed->team = team_of(act.value);
        break;
    case OWNER:
        changed->targets[0] = (uint16_t)act.object;
        break;
    case PEERS:
        changed->targets[2] = (uint16_t)act.object;
        break;
    default:
        it->value[act.kind] = act.value;
    }
}

static void give(reference *model, action act)
{
    thing *it = &model->things[act.subject];
    set_presence(model, act.subject, act.kind, true);
    if (act.verb == ADD || !has_data(act.kind) || (model->plain_default && spawns_default(act))) {
        return;
    }
    it->has_token[act.kind] = has_hooks(act.kind);
    it->written[act.kind] = ++model->clock;
    if (has_records(act.kind)) {
        give_records(it, act);
        return;
    }
    if (act.kind == BID) {
        it->value[BID] = bid_key_of(act.value);
        it->bid = bid_of(act.value);
        return;
    }
    if (act.verb == APPEND) {
        /* Only the first few items are remembered. */
        if (it->value[ITEMS] < MOST_ITEMS) {
            it->items[it->value[ITEMS]] = act.value;
        }
        it->value[ITEMS]++;
        return;
    }
    it->value[act.kind] = act.kind == ITEMS ? items_set_by(act) : act.value;
    for (uint32_t i = 0; act.kind == ITEMS && i < it->value[ITEMS]; i++) {
        it->items[i] = act.value + i;
    }
}

static bool gives(action act)
{
    return act.verb == SET || act.verb == ADD || act.verb == APPEND;
}

static bool is_whole(const thing *it)
{
    return it->alive && !it->lingers;
}

bool reference_refuses(const reference *model, action act)
{
    const thing *it = &model->things[act.subject];
    if (act.is_child) {
        return !is_whole(&model->things[act.object]);
    }
    if (gives_birth(act) || act.verb == SET_RESOURCE || act.verb == REMOVE_RESOURCE ||
        act.verb == SWITCH_SYSTEM) {
        return false;
    }
    if (act.verb == SET_FIELD) {
        return !it->has[act.kind];
    }
    if (act.verb == ATTACH) {
        return !is_whole(it) || (act.object && !is_whole(&model->things[act.object]));
    }
    return act.verb == AIM || (gives(act) && act.kind != CLEANUP) ? !is_whole(it) : !it->alive;
}

cvy_result reference_apply(reference *model, action act)
{
    if (reference_refuses(model, act)) {
        return CVY_ERROR_DEAD;
    }
    if (act.verb == SET_RESOURCE || act.verb == REMOVE_RESOURCE) {
        model->resources[act.kind] = act.verb == SET_RESOURCE ? (resource){true, act.value} : (resource){0};
        return CVY_OK;
    }
    if (act.verb == SWITCH_SYSTEM) {
        model->switches[system_switched_by(act)] = (system_switch){.host_disabled = !switches_system_on(act)};
        return CVY_OK;
    }
    if (act.verb == CLONE) {
        reference_apply(model, (action){SPAWN, OTHER, PREFAB_VALUE, act.subject, act.object, false, false});
        if (model->prefab_has_sparse) {
            give(model, (action){SET, SPARSE, PREFAB_VALUE, act.subject, NOBODY, false, false});
        }
        act.verb = SET;
    }
    thing *it = &model->things[act.subject];
    it->alive |= act.verb == SPAWN;
    if (act.verb == SPAWN || act.verb == AIM) {
        it->target = act.object;
    }
    if (gives(act) || act.verb == SPAWN) {
        give(model, act);
    } else if (act.verb == REMOVE) {
        set_presence(model, act.subject, act.kind, false);
    } else if (act.verb == ENABLE || act.verb == DISABLE) {
        it->off = it->has[SWITCHED] && act.verb == DISABLE;
    } else if (act.verb == SET_FIELD) {
        set_field(model, act);
    } else if (act.verb == DESTROY) {
        destroy(model, act.subject);
    }
    return act.verb == ATTACH || act.is_child ? attach(model, act.subject, act.object) : CVY_OK;
}

void reference_obey(reference *model, action act)
{
    if (act.verb == SWITCH_SYSTEM) {
        model->switches[system_switched_by(act)].is_commanded = true;
        model->switches[system_switched_by(act)].command_disabled = !switches_system_on(act);
    } else {
        reference_apply(model, act);
    }
}

/* A new thing with the components of another, but no local ones. All of them count as written now. */
static int duplicate(reference *model, int original, bool with_cleanup, int frame)
{
    int copy = reference_conceive(model, 0, 0);
    thing *it = &model->things[copy];
    *it = model->things[original];
    it->born = frame;
    memset(it->seen, 0, sizeof it->seen);
    memset(it->always_shown, 0, sizeof it->always_shown);
    it->always_lived = 0;
    it->known_to = 0;
    for (kind what = PLAIN; what < KINDS; what++) {
        if (is_local(what) || (what == CLEANUP && !with_cleanup)) {
            it->has[what] = false;
            it->value[what] = 0;
        }
        it->written[what] = ++model->clock;
    }
    return copy;
}

/* Each copy holds its original in `id` until references are rewritten. */
static int copy_tree(reference *model, int original, int parent, int frame)
{
    int copy = duplicate(model, original, false, frame);
    thing *it = &model->things[copy];
    it->parent = parent;
    it->attached = ++model->clock;
    it->id = (cvy_entity)original;
    for (int child = NOBODY; (child = reference_child(model, original, child));) {
        copy_tree(model, child, copy, frame);
    }
    return copy;
}

/* Replaces each thing that the label, the bid and the records name by its entry in `replacements`. */
static void redirect(thing *it, const int replacements[MOST_ENTITIES])
{
    it->target = replacements[it->target];
    it->base = replacements[it->base];
    it->root = replacements[it->root];
    it->bid.partner = (uint16_t)replacements[it->bid.partner];
    for (kind what = RELATED; what < LOCAL; what++) {
        record *records = it->records[what - RELATED];
        for (record *at = records; at < records + record_count(it, what); at++) {
            for (int i = 0; i < 3; i++) {
                at->targets[i] = (uint16_t)replacements[at->targets[i]];
            }
        }
    }
}

/* With an heir, the copy is a pushed child. */
static int instantiate(reference *model, int root, int heir, int frame)
{
    static int replacements[MOST_ENTITIES];
    for (int at = 0; at < model->count; at++) {
        replacements[at] = heir ? reference_counterpart(model, heir, at) : at;
    }
    const int first = copy_tree(model, root, NOBODY, frame);
    const int top = !heir ? first : model->things[heir].root ? model->things[heir].root : heir;
    for (int copy = first; copy < model->count; copy++) {
        replacements[model->things[copy].id] = copy;
    }
    for (int copy = first; copy < model->count; copy++) {
        thing *it = &model->things[copy];
        redirect(it, replacements);
        if (heir || model->things[root].is_linked) {
            it->is_linked = true;
            it->base = (int)it->id;
            it->root = copy == top ? NOBODY : top;
            memset(it->pins, 0, sizeof it->pins);
        }
    }
    return first;
}

int reference_instantiate(reference *model, int root, int frame)
{
    return instantiate(model, root, NOBODY, frame);
}

int reference_graft(reference *model, int original, int heir, int frame)
{
    const int copy = instantiate(model, original, heir, frame);
    attach(model, copy, heir);
    return copy;
}

static bool is_in_scene(const reference *model, int subject, kind over)
{
    while (subject && !reference_selects(&model->things[subject], over)) {
        subject = model->things[subject].parent;
    }
    return subject != NOBODY;
}

void reference_round_trip(reference *model, kind over, bool moved_out, bool moved_back, int frame,
                          int arrivals[MOST_ENTITIES])
{
    static bool leaves[MOST_ENTITIES];
    const int originals = model->count;
    const bool with_cleanup = moved_out && moved_back;
    for (int at = 0; at < originals; at++) {
        leaves[at] = is_in_scene(model, at, over);
        bool arrives = leaves[at] && (with_cleanup || !model->things[at].lingers);
        arrivals[at] = arrives ? duplicate(model, at, with_cleanup, frame) : NOBODY;
    }
    for (thing *it = &model->things[originals]; it < &model->things[model->count]; it++) {
        redirect(it, arrivals);
        it->parent = arrivals[it->parent];
        it->alive = false; /* it is away while the rules apply */
    }
    for (int at = 0; moved_out && at < originals; at++) {
        thing *it = &model->things[at];
        if (leaves[at]) {
            reference_lose(model, at, KINDS);
            *it = (thing){.label = it->label, .id = it->id};
        }
    }
    if (moved_out) {
        reference_apply_rules(model);
    }
    for (int at = originals; at < model->count; at++) {
        model->things[at].alive = true;
    }
}
