/* Indexes and relations on the reference, which looks at every thing for each answer. */
#include "model/reference.h"

#include <string.h>

/* A field covers the places of a record's targets from the first to the last, both included. */
static int first_place(field which)
{
    return which == OWNER ? 0 : 1;
}

static int last_place(field which)
{
    return which == OWNER ? 0 : 2;
}

size_t reference_targets(const thing *it, kind what, field which, int targets[MOST_RECORDS])
{
    const record *records = it->records[what - RELATED];
    size_t count = 0;
    for (const record *at = records; at < records + record_count(it, what); at++) {
        for (int place = first_place(which); place <= last_place(which); place++) {
            if (at->targets[place]) {
                targets[count++] = at->targets[place];
            }
        }
    }
    return count;
}

bool reference_holds(const thing *it, kind what, field which, int value)
{
    const record *records = it->records[what - RELATED];
    bool holds = false;
    for (const record *at = records; at < records + record_count(it, what); at++) {
        for (int place = first_place(which); place <= last_place(which); place++) {
            holds |= value == (which == TEAM ? at->team : at->targets[place]);
        }
    }
    return holds;
}

size_t reference_walk(const reference *model, kind what, field which, int start, enum cvy_direction direction,
                      int steps[MOST_ENTITIES])
{
    size_t met = 0;
    bool goes_on = true;
    memset(steps, 0, (size_t)model->count * sizeof *steps);
    for (int step = 1; goes_on; step++) {
        goes_on = false;
        for (int holder = 1; holder < model->count; holder++) {
            int targets[MOST_RECORDS];
            for (size_t i = reference_targets(&model->things[holder], what, which, targets); i--;) {
                const int from = direction == CVY_TO_TARGETS ? holder : targets[i];
                const int to = direction == CVY_TO_TARGETS ? targets[i] : holder;
                if ((step == 1 ? from == start : steps[from] == step - 1) && to != start && !steps[to] &&
                    model->things[to].alive) {
                    steps[to] = step;
                    met++;
                    goes_on = true;
                }
            }
        }
    }
    return met;
}

static bool is_gone(const reference *model, int target)
{
    return target && (!model->things[target].alive || model->things[target].lingers);
}

static bool is_dangling(const reference *model, const thing *it, relation how)
{
    int targets[MOST_RECORDS];
    for (size_t i = reference_targets(it, how.kind, how.field, targets); i--;) {
        if (is_gone(model, targets[i])) {
            return true;
        }
    }
    return false;
}

/* Clears the targets that are gone, or takes the items that name them out of a buffer. */
static void mend_records(reference *model, thing *it, relation how)
{
    record *records = it->records[how.kind - RELATED];
    uint32_t kept = 0;
    for (uint32_t i = 0; i < record_count(it, how.kind); i++) {
        bool stays = true;
        for (int place = first_place(how.field); place <= last_place(how.field); place++) {
            if (is_gone(model, records[i].targets[place])) {
                records[i].targets[place] = NOBODY;
                stays = how.rule == CVY_THEN_CLEAR;
            }
        }
        if (stays) {
            records[kept++] = records[i];
        }
    }
    it->value[how.kind] = holds_pairs(how.kind) ? kept : it->value[how.kind];
    it->written[how.kind] = ++model->clock;
}

/* All the holders are found first, so those that this leaves dangling wait for the relation's next turn. */
static bool apply_rule(reference *model, relation how)
{
    static int holders[MOST_ENTITIES];
    size_t count = 0;
    for (int at = 1; how.rule && at < model->count; at++) {
        if (model->things[at].alive && is_dangling(model, &model->things[at], how)) {
            holders[count++] = at;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (how.rule == CVY_THEN_DESTROY) {
            reference_apply(model, (action){.verb = DESTROY, .subject = holders[i]});
        } else if (how.rule == CVY_THEN_REMOVE && !holds_pairs(how.kind)) {
            reference_apply(model, (action){.verb = REMOVE, .kind = how.kind, .subject = holders[i]});
        } else {
            mend_records(model, &model->things[holders[i]], how);
        }
    }
    return count;
}

void reference_apply_rules(reference *model)
{
    /* The rules that destroy go first. */
    for (bool applied = true; applied;) {
        applied = false;
        for (int i = 0; i < RELATIONS; i++) {
            applied |= model->relations[i].rule == CVY_THEN_DESTROY && apply_rule(model, model->relations[i]);
        }
        for (int i = 0; !applied && i < RELATIONS; i++) {
            apply_rule(model, model->relations[i]);
        }
    }
}
