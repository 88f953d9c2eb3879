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
    return it->alive && it->has[over] && (over == DISABLED || !it->has[DISABLED]);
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
        it->has[what] = present;
        it->value[what] = 0;
        it->written[what] = ++model->clock;
        it->off &= what != SWITCHED;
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

static void give(reference *model, action act)
{
    thing *it = &model->things[act.subject];
    set_presence(model, act.subject, act.kind, true);
    if (act.verb == ADD || act.kind > ITEMS) {
        return;
    }
    it->written[act.kind] = ++model->clock;
    if (act.verb == APPEND) {
        /* Only the first few items are remembered. */
        if (it->value[ITEMS] < MOST_ITEMS) {
            it->items[it->value[ITEMS]] = act.value;
        }
        it->value[ITEMS]++;
        return;
    }
    it->value[act.kind] = act.kind == ITEMS ? act.value % MOST_ITEMS : act.value;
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
    if (gives_birth(act) || act.verb == SET_RESOURCE || act.verb == REMOVE_RESOURCE) {
        return false;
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
    if (act.verb == CLONE) {
        reference_apply(model, (action){SPAWN, OTHER, PREFAB_VALUE, act.subject, act.object, false, false});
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
    } else if (act.verb == DESTROY) {
        destroy(model, act.subject);
    }
    return act.verb == ATTACH || act.is_child ? attach(model, act.subject, act.object) : CVY_OK;
}

/* A new thing with the components of another. All of them count as written now. */
static int duplicate(reference *model, int original, bool with_cleanup, int frame)
{
    int copy = reference_conceive(model, 0, 0);
    thing *it = &model->things[copy];
    *it = model->things[original];
    it->born = frame;
    memset(it->seen, 0, sizeof it->seen);
    if (!with_cleanup) {
        it->has[CLEANUP] = false;
        it->value[CLEANUP] = 0;
    }
    for (kind what = PLAIN; what < KINDS; what++) {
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

int reference_instantiate(reference *model, int root, int frame)
{
    int first = copy_tree(model, root, NOBODY, frame);
    for (thing *it = &model->things[first]; it < &model->things[model->count]; it++) {
        int target = it->target;
        for (int other = first; other < model->count; other++) {
            it->target = model->things[other].id == (cvy_entity)target ? other : it->target;
        }
    }
    return first;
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
        it->target = arrivals[it->target];
        it->parent = arrivals[it->parent];
    }
    for (int at = 0; moved_out && at < originals; at++) {
        thing *it = &model->things[at];
        if (leaves[at]) {
            *it = (thing){.label = it->label, .id = it->id};
        }
    }
}
