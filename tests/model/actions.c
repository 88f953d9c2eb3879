/* A random program's actions in a real world, directly and by command. */
#include "model/program.h"

#include <string.h>

/* Where a buffer's items lie until the call that takes them. */
typedef union item_room {
    uint32_t items[MOST_ITEMS];
    Pair pairs[MOST_ITEMS];
} item_room;

static Record record_with(kind what, uint32_t value, cvy_entity object)
{
    const record made = record_of(what, value, 1);
    return (Record){
        value, made.team, made.targets[0] * object, {made.targets[1] * object, made.targets[2] * object}};
}

Pair pair_of(uint32_t value, cvy_entity object)
{
    const Record made = record_with(PAIRS, value, object);
    return (Pair){made.team, made.owner};
}

/* Like every kind, a bid begins with its value, whatever the byte order. */
Bid bid_with(uint32_t value)
{
    const uint32_t key = bid_key_of(value);
    Bid made = {.role = bid_of(value).role, .priority = bid_of(value).priority};
    memcpy(&made.key, &key, sizeof key);
    return made;
}

static cell make_cell(side *self, action act, cvy_entity object, item_room *room)
{
    cell made = {.words = {act.value, has_hooks(act.kind) ? (uint32_t)act.kind : 0}};
    if (has_hooks(act.kind)) {
        atomic_fetch_add(&self->tokens, 1);
    }
    if (act.kind == ITEMS) {
        for (uint32_t i = 0; i < MOST_ITEMS; i++) {
            room->items[i] = act.value + i;
        }
        made.items = (Items)CVY_ITEMS(room->items, items_set_by(act));
    } else if (holds_pairs(act.kind)) {
        for (uint32_t i = 0; i < MOST_ITEMS; i++) {
            room->pairs[i] = pair_of(act.value + 3 * i, object);
        }
        made.pairs = (Pairs)CVY_ITEMS(room->pairs, items_set_by(act));
    } else if (has_records(act.kind)) {
        made.record = record_with(act.kind, act.value, object);
    } else if (act.kind == BID) {
        made.bid = bid_with(act.value);
    }
    return made;
}

static bool leaves_out(const side *self, action act)
{
    return self->is_server && is_local(act.kind);
}

static cvy_result set_value(side *self, cvy_commands *commands, action act, cvy_entity subject,
                            cvy_entity object)
{
    item_room room;
    cell made = make_cell(self, act, object, &room);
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

/* Directly, this is a write through cvy_modify. Of the peers, it sets the second. */
static cvy_result set_field(side *self, cvy_commands *commands, action act, cvy_entity subject,
                            cvy_entity object)
{
    static const struct {
        size_t offset, size;
    } members[FIELDS + 1] = {
        [TEAM] = {offsetof(Record, team), sizeof(int32_t)},
        [OWNER] = {offsetof(Record, owner), sizeof(cvy_entity)},
        [PEERS] = {offsetof(Record, peers) + sizeof(cvy_entity), sizeof(cvy_entity)},
        [FIELDS] = {offsetof(Record, value), sizeof(uint32_t)},
    };
    const size_t offset = members[field_set_by(act)].offset, size = members[field_set_by(act)].size;
    const Record whole = {act.value, team_of(act.value), object, {0, object}};
    const char *member = (const char *)&whole + offset;
    if (commands) {
        return cvy_defer_set_field_type(commands, subject, &self->types[act.kind], offset, size, member);
    }
    char *value = cvy_modify_type(self->world, subject, &self->types[act.kind]);
    if (value) {
        memcpy(value + offset, member, size);
    }
    return value ? CVY_OK : CVY_ERROR_DEAD;
}

static cvy_result switch_system(side *self, cvy_commands *commands, action act)
{
    const cvy_system system = self->switchable[system_switched_by(act)];
    if (!system) {
        return CVY_OK;
    }
    return commands ? cvy_defer_system_enable(commands, system, switches_system_on(act))
                    : cvy_system_enable(self->world, system, switches_system_on(act));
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
        side_act(self, commands, act, born[i], labels[i].target, labels[i]);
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
    item_room room;
    const size_t value_count = leaves_out(self, act) ? 1 : 2;
    cell made = leaves_out(self, act) ? (cell){{0}} : make_cell(self, act, first.target, &room);
    cvy_value values[] = {count == 1 ? CVY_COPY(Label, labels) : CVY_ARRAY(Label, labels),
                          {.type = &self->types[act.kind], .data = &made}};
    if (spawns_default(act) && self->types[PLAIN].defaults) {
        values[1] = cvy_default_(&self->types[PLAIN]); /* what CVY_DEFAULT calls */
    }
    if (act.is_child) {
        *born = commands ? cvy_defer_spawn_with(commands, &(cvy_spawn_desc){.parent = first.target,
                                                                            .values = values,
                                                                            .value_count = value_count,
                                                                            .needs_parent = true})
                         : cvy_spawn_with(self->world, &(cvy_spawn_desc){.parent = first.target,
                                                                         .values = values,
                                                                         .value_count = value_count,
                                                                         .needs_parent = true});
        if (!*born && has_hooks(act.kind) && !leaves_out(self, act)) {
            atomic_fetch_sub(&self->tokens, 1);
        }
    } else if (count == 1) {
        *born = commands ? cvy_defer_spawn_values(commands, values, value_count)
                         : cvy_spawn_values(self->world, values, value_count);
    } else if (commands) {
        cvy_defer_spawn_many_values(commands, count, born, values, value_count);
    } else {
        cvy_spawn_many_values(self->world, count, born, values, value_count);
    }
}

cvy_result side_act(side *self, cvy_commands *commands, action act, cvy_entity entity, cvy_entity object,
                    Label label)
{
    cvy_world *world = self->world;
    const cvy_type *type = &self->types[act.kind];
    const Pair pair = pair_of(act.value, object);
    const void *item = act.kind == ITEMS ? (const void *)&act.value : &pair;
    label.target = object;
    if (leaves_out(self, act)) {
        return CVY_OK;
    }
    switch (act.verb) {
    case ADD:
        return commands ? cvy_defer_add_type(commands, entity, type) : cvy_add_type(world, entity, type);
    case REMOVE:
        return commands ? cvy_defer_remove_type(commands, entity, type)
                        : cvy_remove_type(world, entity, type);
    case APPEND:
        return commands ? cvy_defer_append_type(commands, entity, type, item, 1)
                        : cvy_append_type(world, entity, type, item, 1);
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
    case SET_FIELD:
        return set_field(self, commands, act, entity, object);
    case SWITCH_SYSTEM:
        return switch_system(self, commands, act);
    default:
        return set_value(self, commands, act, entity, object);
    }
}

cvy_result side_edit(side *self, cvy_commands *commands, enum cvy_edit edit, action act, cvy_entity entity,
                     cvy_entity object, const char *name)
{
    item_room room;
    const cell made = edit == CVY_PUSH_SET ? make_cell(self, act, object, &room) : (cell){{0}};
    const void *data = edit == CVY_PUSH_SET ? &made : NULL;
    const cvy_type *type = edit == CVY_PUSH_DESTROY || edit == CVY_PUSH_CHILD ? NULL : &self->types[act.kind];
    return commands ? cvy_defer_edit_type(commands, entity, type, name, edit, data)
                    : cvy_edit_type(self->world, entity, type, name, edit, data);
}

static cvy_result change_matches(side *self, cvy_commands *commands, action act, cvy_query query,
                                 cvy_entity object)
{
    cvy_world *world = self->world;
    const cvy_type *type = &self->types[act.kind];
    item_room room;
    cell made = act.verb == SET ? make_cell(self, act, object, &room) : (cell){{0}};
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

void side_sweep(side *self, cvy_commands *commands, action act, kind over, cvy_entity object)
{
    if (leaves_out(self, act)) {
        return;
    }
    const cvy_query query = self->with[over] ? self->with[over] : side_make_query(self, over);
    change_matches(self, commands, act, query, object);
    if (!self->with[over]) {
        cvy_query_destroy(self->world, query);
    }
}
