/* The reference ECS. */
#include "model/reference.h"

int reference_conceive(reference *model, uint64_t label, int frame)
{
    model->things[model->count] = (thing){.label = label, .born = frame};
    return model->count++;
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
    if (parent && (!model->things[parent].alive || model->things[parent].lingers)) {
        return CVY_ERROR_DEAD;
    }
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

cvy_result reference_apply(reference *model, action act)
{
    thing *it = &model->things[act.subject];
    it->alive |= act.verb == SPAWN;
    bool gives = act.verb == SET || act.verb == ADD || act.verb == APPEND;
    if (!it->alive ||
        (it->lingers && (gives ? act.kind != CLEANUP : act.verb == ATTACH || act.verb == AIM))) {
        return CVY_ERROR_DEAD;
    }
    if (act.verb == SPAWN || act.verb == AIM) {
        it->target = act.object;
    }
    if (gives || act.verb == SPAWN) {
        give(model, act);
    } else if (act.verb == REMOVE) {
        set_presence(model, act.subject, act.kind, false);
    } else if (act.verb == ENABLE || act.verb == DISABLE) {
        it->off = it->has[SWITCHED] && act.verb == DISABLE;
    } else if (act.verb == DESTROY) {
        destroy(model, act.subject);
    }
    return act.verb == ATTACH ? attach(model, act.subject, act.object) : CVY_OK;
}

/* Each copy holds its original in `id` until references are rewritten. */
static int copy_tree(reference *model, int original, int parent, int frame)
{
    int copy = model->count++;
    thing *it = &model->things[copy];
    *it = model->things[original];
    it->has[CLEANUP] = false;
    it->value[CLEANUP] = 0;
    it->parent = parent;
    it->attached = ++model->clock;
    it->born = frame;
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
