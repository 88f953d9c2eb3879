/* A host that derives things from each other, edits them, and asks what they override. */
#include "model/program.h"

#include <string.h>

/* The reference knows all that values of these kinds hold. */
static const kind edited_kinds[] = {PLAIN, SWITCHED,       OWNING,  TAG,          SPARSE,  SPARSE_OWNING,
                                    PAIRS, SPARSE_RELATED, RELATED, SPARSE_PAIRS, RELATED, SPARSE_TAG};

static const char *const aspect_names[ASPECTS] = {"value", "team", "owner", "peers", CVY_SWITCH, NULL};

static bool is_editable(const program *self, int subject)
{
    const thing *it = &self->now.model.things[subject];
    return it->id && it->alive && !it->lingers;
}

/* Mostly a relative: the thing's base, parent or first child, or one of its heirs. */
static int choose_relative(program *self, int subject)
{
    static int descent[MOST_ENTITIES];
    const reference *model = &self->now.model;
    const int heir = descent[choose(&self->random, (uint32_t)reference_descent(model, subject, descent))];
    const int relatives[] = {reference_base(model, subject),
                             reference_base(model, subject),
                             model->things[subject].parent,
                             reference_child(model, subject, NOBODY),
                             heir,
                             heir};
    const int chosen = relatives[choose(&self->random, LENGTH(relatives))];
    return is_editable(self, chosen) ? chosen : subject;
}

static size_t tree_size(const reference *model, int root)
{
    size_t size = 0;
    for (int at = 1; at < model->count; at++) {
        size += reference_lies_under(model, at, root);
    }
    return size;
}

static void derive(program *self, int base)
{
    reference *model = &self->now.model;
    cvy_entity made = 0;
    if (model->count > MOST_ENTITIES / 4 || tree_size(model, base) > 32) {
        return;
    }
    model->things[base].is_linked = true;
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        cvy_add(other->world, model->things[base].id, cvy_lineage);
        cvy_instantiate(other->world, model->things[base].id, 1, &made);
    }
    relabel_tree(self, reference_instantiate(model, base, self->now.frame - 1), made);
}

static void edit_worlds(program *self, enum cvy_edit edit, action act, aspect which, bool by_command)
{
    const thing *things = self->now.model.things;
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        cvy_commands *commands = by_command ? cvy_commands_create(other->world) : NULL;
        const cvy_result result = side_edit(other, commands, edit, act, things[act.subject].id,
                                            things[act.object].id, aspect_names[which]);
        side_submit(other, commands);
        expect(self, !result && (!by_command || !cvy_world_sync(other->world)), "an edit failed");
    }
}

/* There are few values, so that overrides often come to equal their bases. */
static void edit_component(program *self, action act, bool by_command)
{
    static const enum cvy_edit edits[] = {CVY_PUSH_SET,    CVY_PUSH_SET,     CVY_PUSH_SET, CVY_PUSH_REMOVE,
                                          CVY_PUSH_ENABLE, CVY_PUSH_DISABLE, CVY_REVERT,   CVY_PIN};
    reference *model = &self->now.model;
    const int base = reference_base(model, act.subject);
    enum cvy_edit edit = edits[choose(&self->random, LENGTH(edits))];
    const bool switches = edit == CVY_PUSH_ENABLE || edit == CVY_PUSH_DISABLE;
    const bool needs_base = edit == CVY_REVERT || edit == CVY_PIN;
    edit = (switches && act.kind != SWITCHED) || (needs_base && !base) ? CVY_PUSH_SET : edit;
    aspect which = (aspect)choose(&self->random, ASPECTS);
    const bool takes_aspect =
        edit == CVY_PUSH_SET ? which != SWITCH_ASPECT
                             : edit == CVY_PIN || (edit == CVY_REVERT && model->things[base].has[act.kind]);
    if (!takes_aspect || !has_aspect(act.kind, which) || !model->things[act.subject].has[act.kind]) {
        which = WHOLE_ASPECT;
    }
    edit_worlds(self, edit, act, which, by_command);
    reference_edit(model, edit, act, which);
    if (by_command) {
        reference_apply_rules(model);
    }
}

static void push_destroy(program *self, int subject, bool by_command)
{
    static int descent[MOST_ENTITIES];
    edit_worlds(self, CVY_PUSH_DESTROY, (action){.subject = subject}, WHOLE_ASPECT, by_command);
    for (size_t i = reference_descent(&self->now.model, subject, descent); i--;) {
        reference_apply(&self->now.model, (action){.verb = DESTROY, .subject = descent[i]});
    }
    reference_apply_rules(&self->now.model);
}

static void push_child(program *self, int child)
{
    static int descent[MOST_ENTITIES], copies[MOST_ENTITIES];
    reference *model = &self->now.model;
    const int parent = model->things[child].parent;
    const size_t count = parent ? reference_descent(model, parent, descent) : 0;
    bool is_possible = count && count * tree_size(model, child) < 128 && model->count < MOST_ENTITIES / 4;
    for (size_t i = 1; i < count; i++) {
        is_possible &= !reference_lies_under(model, descent[i], child);
    }
    if (!is_possible) {
        return;
    }
    edit_worlds(self, CVY_PUSH_CHILD, (action){.subject = child}, WHOLE_ASPECT, false);
    copies[parent] = child;
    for (const int *heir = descent + 1; heir < descent + count; heir++) {
        const int original = copies[reference_base(model, *heir)];
        copies[*heir] = reference_counterpart(model, *heir, original);
        if (!copies[*heir]) {
            copies[*heir] = reference_graft(model, original, *heir, self->now.frame - 1);
            relabel_tree(self, copies[*heir],
                         cvy_get_links(self->sides[0].world, model->things[*heir].id).last_child);
        }
    }
}

static void compare_overrides(program *self, int subject)
{
    const reference *model = &self->now.model;
    cvy_override found[8 * KINDS];
    /* Only one world is asked, which must not change its future. */
    const size_t count =
        cvy_get_overrides(self->sides[0].world, model->things[subject].id, found, LENGTH(found));
    for (const kind *what = edited_kinds; what < edited_kinds + LENGTH(edited_kinds); what++) {
        unsigned aspects = 0;
        for (const cvy_override *at = found; at < found + count; at++) {
            aspect which = at->field                         ? VALUE_ASPECT
                           : at->kind == CVY_OVERRIDE_SWITCH ? SWITCH_ASPECT
                                                             : WHOLE_ASPECT;
            while (at->field && which < SWITCH_ASPECT && strcmp(at->field->name, aspect_names[which]) != 0) {
                which++;
            }
            aspects |= at->type->key == kind_key(*what) ? 1U << which : 0;
        }
        expect(self, aspects == reference_overrides(model, subject, *what), "overrides differ");
    }
}

void host_edit_variants(program *self)
{
    static const uint32_t values[] = {0, 1, 9, 21};
    int subject = choose_thing(self);
    const kind what = edited_kinds[choose(&self->random, LENGTH(edited_kinds))];
    const bool by_command = !choose(&self->random, 4);
    if (by_command) {
        sync_all(self);
    }
    for (int move = 0; move < 16 && is_editable(self, subject) && !self->fault; move++) {
        /* Which of two such copies a reference leads to is not promised. */
        if (reference_has_twins(&self->now.model)) {
            return;
        }
        action act = {.verb = SET, .kind = what, .subject = subject};
        act.value = values[choose(&self->random, LENGTH(values))];
        act.object = choose_relative(self, subject);
        const uint32_t drawn = move < 2 ? 0 : choose(&self->random, 32);
        compare_overrides(self, subject);
        if (drawn < 10) {
            act.verb = drawn == 4                       ? REMOVE
                       : drawn == 5                     ? ATTACH
                       : drawn == 6 && what == SWITCHED ? DISABLE
                                                        : SET;
            act.subject = act.verb == ATTACH ? choose_thing(self) : subject;
            if (drawn < 4) {
                derive(self, subject);
            } else {
                change_thing(self, act, false);
            }
        } else if (drawn == 10) {
            push_destroy(self, subject, by_command);
        } else if (drawn < 15) {
            push_child(self, subject);
        } else {
            edit_component(self, act, by_command);
        }
        subject = is_editable(self, subject) ? choose_relative(self, subject) : NOBODY;
    }
}
