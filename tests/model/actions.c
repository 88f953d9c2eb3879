/* A random program's actions in a real world, directly and by command. */
#include "model/program.h"

/* `items` is where a buffer's items lie until the call that takes them. */
static cell make_cell(side *self, action act, uint32_t items[MOST_ITEMS])
{
    cell made = {.words = {act.value, has_hooks(act.kind) ? (uint32_t)act.kind : 0}};
    if (has_hooks(act.kind)) {
        atomic_fetch_add(&self->tokens, 1);
    }
    for (uint32_t i = 0; act.kind == ITEMS && i < MOST_ITEMS; i++) {
        items[i] = act.value + i;
        made.items = (Items)CVY_ITEMS(items, act.value % MOST_ITEMS);
    }
    return made;
}

static cvy_result set_value(side *self, cvy_commands *commands, action act, cvy_entity subject)
{
    uint32_t items[MOST_ITEMS];
    cell made = make_cell(self, act, items);
    const cvy_type *type = &self->types[act.kind];
    if (act.verb == SET_RESOURCE) {
        return commands ? cvy_defer_set_resource_type(commands, type, &made)
                        : cvy_set_resource_type(self->world, type, &made);
    }
    cvy_result result = commands ? cvy_defer_set_type(commands, subject, type, &made)
                                 : cvy_set_type(self->world, subject, type, &made);
    if (result && has_hooks(act.kind)) {
        atomic_fetch_sub(&self->tokens, 1);
    }
    return result;
}

static void clone_prefab(side *self, cvy_commands *commands, action act, const Label *labels, size_t count,
                         cvy_entity *born)
{
    if (act.is_child) {
        *born = commands ? cvy_defer_instantiate_child(commands, labels->target, self->prefab)
                         : cvy_instantiate_child(self->world, labels->target, self->prefab);
    } else if (commands) {
        cvy_defer_instantiate(commands, self->prefab, count, born);
    } else {
        cvy_instantiate(self->world, self->prefab, count, born);
    }
    act.verb = SET;
    for (size_t i = 0; i < count; i++) {
        side_act(self, commands, (action){.verb = AIM}, born[i], labels[i].target, labels[i]);
        set_value(self, commands, act, born[i]);
    }
}

void side_spawn(side *self, cvy_commands *commands, action act, Label first, size_t count, cvy_entity *born)
{
    Label labels[MOST_BORN];
    for (size_t i = 0; i < count; i++) {
        labels[i] = (Label){first.label + i, first.target, first.born};
    }
    if (act.verb == CLONE) {
        clone_prefab(self, commands, act, labels, count, born);
        return;
    }
    uint32_t items[MOST_ITEMS];
    cell made = make_cell(self, act, items);
    cvy_value values[] = {count == 1 ? CVY_COPY(Label, labels) : CVY_ARRAY(Label, labels),
                          {.type = &self->types[act.kind], .data = &made}};
    if (act.is_child) {
        *born = commands ? cvy_defer_spawn_child_values(commands, first.target, 0, values, 2)
                         : cvy_spawn_child_values(self->world, first.target, 0, values, 2);
        if (!*born && has_hooks(act.kind)) {
            atomic_fetch_sub(&self->tokens, 1);
        }
    } else if (count == 1) {
        *born =
            commands ? cvy_defer_spawn_values(commands, values, 2) : cvy_spawn_values(self->world, values, 2);
    } else if (commands) {
        cvy_defer_spawn_many_values(commands, count, born, values, 2);
    } else {
        cvy_spawn_many_values(self->world, count, born, values, 2);
    }
}

cvy_result side_act(side *self, cvy_commands *commands, action act, cvy_entity entity, cvy_entity object,
                    Label label)
{
    cvy_world *world = self->world;
    const cvy_type *type = &self->types[act.kind];
    label.target = object;
    switch (act.verb) {
    case ADD:
        return commands ? cvy_defer_add_type(commands, entity, type) : cvy_add_type(world, entity, type);
    case REMOVE:
        return commands ? cvy_defer_remove_type(commands, entity, type)
                        : cvy_remove_type(world, entity, type);
    case APPEND:
        return commands ? cvy_defer_append_type(commands, entity, type, &act.value, 1)
                        : cvy_append_type(world, entity, type, &act.value, 1);
    case ENABLE:
    case DISABLE:
        return commands ? cvy_defer_enable_type(commands, entity, type, act.verb == ENABLE)
                        : cvy_enable_type(world, entity, type, act.verb == ENABLE);
    case DESTROY:
        return commands ? cvy_defer_destroy(commands, entity) : cvy_destroy(world, entity);
    case ATTACH:
        return commands ? cvy_defer_set_parent(commands, entity, object)
                        : cvy_set_parent(world, entity, object);
    case AIM:
        return commands ? cvy_defer_set_from(commands, entity, Label, &label)
                        : cvy_set_from(world, entity, Label, &label);
    case REMOVE_RESOURCE:
        return commands ? cvy_defer_remove_resource_type(commands, type)
                        : cvy_remove_resource_type(world, type);
    default:
        return set_value(self, commands, act, entity);
    }
}

cvy_result side_sweep(side *self, cvy_commands *commands, action act, kind over)
{
    cvy_world *world = self->world;
    cvy_query query = self->with[over];
    const cvy_type *type = &self->types[act.kind];
    uint32_t items[MOST_ITEMS];
    cell made = act.verb == SET ? make_cell(self, act, items) : (cell){{0}};
    switch (act.verb) {
    case SET:
        return commands ? cvy_defer_set_all_type(commands, query, type, &made)
                        : cvy_set_all_type(world, query, type, &made);
    case ADD:
        return commands ? cvy_defer_add_all_type(commands, query, type)
                        : cvy_add_all_type(world, query, type);
    case REMOVE:
        return commands ? cvy_defer_remove_all_type(commands, query, type)
                        : cvy_remove_all_type(world, query, type);
    case DESTROY:
        return commands ? cvy_defer_destroy_all(commands, query) : cvy_destroy_all(world, query);
    default:
        return commands ? cvy_defer_enable_all_type(commands, query, type, act.verb == ENABLE)
                        : cvy_enable_all_type(world, query, type, act.verb == ENABLE);
    }
}
