/* Prefab variants in the reference: bases, overrides, pins and pushes, by recursion over plain copies. */
#include "model/reference.h"

#include <string.h>

int reference_base(const reference *model, int subject)
{
    const thing *base = &model->things[model->things[subject].base];
    return base->alive && !base->lingers ? model->things[subject].base : NOBODY;
}

static int root_of(const reference *model, int subject)
{
    return model->things[subject].root ? model->things[subject].root : subject;
}

bool reference_lies_under(const reference *model, int subject, int root)
{
    while (subject && subject != root) {
        subject = model->things[subject].parent;
    }
    return subject != NOBODY;
}

bool reference_has_twins(const reference *model)
{
    for (int at = 1; at < model->count; at++) {
        for (int other = at + 1; reference_base(model, at) && other < model->count; other++) {
            if (model->things[other].base == model->things[at].base &&
                root_of(model, other) == root_of(model, at)) {
                return true;
            }
        }
    }
    return false;
}

int reference_counterpart(const reference *model, int heir, int original)
{
    const int base = reference_base(model, heir), root = root_of(model, heir);
    const bool is_attached = reference_lies_under(model, heir, root) &&
                             reference_lies_under(model, base, reference_base(model, root));
    const int top = is_attached ? root : heir;
    if (!reference_lies_under(model, original, reference_base(model, top))) {
        return original;
    }
    for (int at = 1; at < model->count; at++) {
        if (reference_base(model, at) == original && root_of(model, at) == root &&
            reference_lies_under(model, at, top)) {
            return at;
        }
    }
    return NOBODY;
}

size_t reference_descent(const reference *model, int start, int listed[MOST_ENTITIES])
{
    size_t count = 1;
    listed[0] = start;
    for (size_t done = 0; done < count; done++) {
        const size_t first = count;
        for (int heir = 1; heir < model->count; heir++) {
            if (reference_base(model, heir) != listed[done]) {
                continue;
            }
            size_t at = count++;
            const uint32_t index = cvy_entity_index(model->things[heir].id);
            for (; at > first && cvy_entity_index(model->things[listed[at - 1]].id) > index; at--) {
                listed[at] = listed[at - 1];
            }
            listed[at] = heir;
        }
    }
    return count;
}

/* What a thing has of one kind. */
typedef struct holding {
    bool has, off, has_token;
    uint32_t value;
    record records[MOST_RECORDS];
} holding;

static holding holding_of(const thing *it, kind what)
{
    holding held = {it->has[what], what == SWITCHED && it->off, it->has_token[what], it->value[what], {{0}}};
    if (has_records(what)) {
        memcpy(held.records, it->records[what - RELATED], record_count(it, what) * sizeof(record));
    }
    return held;
}

/* A base's holding in the terms of its heir, unless that is NOBODY. */
static holding translated(const reference *model, int heir, holding held, bool forgets_the_dead)
{
    for (record *at = held.records; at < held.records + MOST_RECORDS; at++) {
        for (uint16_t *target = at->targets; target < at->targets + 3; target++) {
            const thing *named = &model->things[*target];
            *target = forgets_the_dead && (!named->alive || named->lingers) ? NOBODY : *target;
            *target = heir && *target ? (uint16_t)reference_counterpart(model, heir, *target) : *target;
        }
    }
    return held;
}

static void take_aspect(holding *to, const holding *from, aspect which)
{
    if (which == WHOLE_ASPECT) {
        to->value = from->value;
        to->has_token = from->has_token;
        memcpy(to->records, from->records, sizeof to->records);
    } else if (which == SWITCH_ASPECT) {
        to->off = from->off;
    } else if (which == VALUE_ASPECT) {
        to->value = from->value;
    } else if (which == TEAM_ASPECT) {
        to->records->team = from->records->team;
    } else if (which == OWNER_ASPECT) {
        to->records->targets[0] = from->records->targets[0];
    } else {
        memcpy(to->records->targets + 1, from->records->targets + 1, 2 * sizeof(uint16_t));
    }
}

static bool are_same(const holding *a, const holding *b, aspect which)
{
    holding taken = *a;
    take_aspect(&taken, b, which);
    return taken.value == a->value && taken.off == a->off && taken.has_token == a->has_token &&
           !memcmp(taken.records, a->records, sizeof a->records);
}

static bool agrees(const reference *model, int heir, const holding *ours, const holding *theirs, aspect which)
{
    const holding left = translated(model, NOBODY, *ours, true),
                  right = translated(model, heir, *theirs, true);
    return are_same(&left, &right, which);
}

static void hold(reference *model, int subject, kind what, const holding *held)
{
    thing *it = &model->things[subject];
    reference_apply(model, (action){.verb = held->has ? ADD : REMOVE, .kind = what, .subject = subject});
    const holding old = holding_of(it, what);
    it->off = what == SWITCHED ? held->has && held->off : it->off;
    if (held->has && !are_same(&old, held, WHOLE_ASPECT)) {
        it->written[what] = ++model->clock;
        it->value[what] = held->value;
        it->has_token[what] = held->has_token;
        if (has_records(what)) {
            memcpy(it->records[what - RELATED], held->records, sizeof held->records);
        }
    }
}

/* What an heir holds once its base has gone from `was` to `is`. */
static holding follow(reference *model, int heir, kind what, const holding *was, const holding *is)
{
    uint8_t *pins = &model->things[heir].pins[what];
    const holding old = holding_of(&model->things[heir], what), offered = translated(model, heir, *is, false);
    holding next = old;
    if (*pins >> WHOLE_ASPECT & 1) {
        return old;
    }
    if (was->has != is->has) {
        *pins = old.has == is->has ? *pins | 1 << WHOLE_ASPECT : 0;
        return old.has == is->has ? old : offered;
    }
    for (aspect which = VALUE_ASPECT; is->has && old.has && which < ASPECTS; which++) {
        const bool is_free = !(model->things[heir].pins[what] >> which & 1);
        if (has_aspect(what, which) && is_free && !are_same(was, is, which)) {
            if (agrees(model, heir, &old, was, which)) {
                take_aspect(&next, &offered, which);
            } else if (agrees(model, heir, &old, is, which)) {
                *pins |= (uint8_t)(1 << which);
            }
        }
    }
    return next;
}

static void push(reference *model, int subject, kind what, const holding *was, const holding *is)
{
    hold(model, subject, what, is);
    for (int heir = 1; heir < model->count; heir++) {
        if (reference_base(model, heir) == subject) {
            const holding old = holding_of(&model->things[heir], what),
                          next = follow(model, heir, what, was, is);
            push(model, heir, what, &old, &next);
        }
    }
}

/* The holding that a SET gives. */
static holding holding_set_by(action act)
{
    holding held = {.has = true, .has_token = has_hooks(act.kind)};
    held.value = holds_pairs(act.kind) ? items_set_by(act) : has_data(act.kind) ? act.value : 0;
    for (uint32_t i = 0; has_records(act.kind) && i < (holds_pairs(act.kind) ? held.value : 1); i++) {
        held.records[i] = record_of(act.kind, act.value + 3 * i, act.object);
    }
    return held;
}

void reference_edit(reference *model, enum cvy_edit edit, action act, aspect which)
{
    thing *it = &model->things[act.subject];
    const holding was = holding_of(it, act.kind);
    holding is = was;
    if (edit == CVY_PIN) {
        it->pins[act.kind] |= (uint8_t)(1 << which);
    } else if (edit == CVY_REVERT) {
        const holding theirs =
            translated(model, act.subject,
                       holding_of(&model->things[reference_base(model, act.subject)], act.kind), false);
        take_aspect(&is, &theirs, which);
        is = which == WHOLE_ASPECT ? theirs : is;
        it->pins[act.kind] &= (uint8_t)(which == WHOLE_ASPECT ? 0 : ~(1 << which));
    } else if (edit == CVY_PUSH_SET) {
        const holding given = holding_set_by(act);
        take_aspect(&is, &given, which);
        is.has = true;
    } else {
        is.has = was.has && edit != CVY_PUSH_REMOVE;
        is.off = is.has && edit == CVY_PUSH_DISABLE;
    }
    push(model, act.subject, act.kind, &was, &is);
}

unsigned reference_overrides(const reference *model, int subject, kind what)
{
    const int base = reference_base(model, subject);
    const holding ours = holding_of(&model->things[subject], what);
    const holding theirs = holding_of(&model->things[base], what);
    const unsigned pins = model->things[subject].pins[what];
    const bool is_whole = (pins >> WHOLE_ASPECT & 1) || ours.has != theirs.has;
    unsigned found = is_whole ? 1U << WHOLE_ASPECT : 0;
    for (aspect which = VALUE_ASPECT; ours.has && theirs.has && which < ASPECTS; which++) {
        const bool differs = (pins >> which & 1) || !agrees(model, subject, &ours, &theirs, which);
        if (has_aspect(what, which) &&
            (which == SWITCH_ASPECT ? differs || is_whole : differs && !is_whole)) {
            found |= 1U << which;
        }
    }
    return base ? found : 0;
}
