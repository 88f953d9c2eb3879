/* A random program's types, systems and actions in a real world. */
#include "world/world.h"

#include "model/program.h"

#include <stdio.h>
#include <string.h>

static void copy_token(void *to, const void *from, void *context)
{
    (void)from;
    atomic_fetch_add(&((side *)context)->tokens, ((uint32_t *)to)[1]);
}

static void destroy_token(void *value, void *context)
{
    atomic_fetch_sub(&((side *)context)->tokens, ((uint32_t *)value)[1]);
}

static void note_error(cvy_result code, const char *message, void *context)
{
    if (code != CVY_ERROR_CYCLE && code != CVY_ERROR_DEAD) {
        ((side *)context)->error = code;
        (void)fprintf(stderr, "%s\n", message);
    }
}

/* `items` is where a buffer's items lie until the call that takes them. */
static cell make_cell(side *self, action act, uint32_t items[MOST_ITEMS])
{
    cell made = {.words = {act.value, act.kind == OWNING}};
    if (act.kind == OWNING) {
        atomic_fetch_add(&self->tokens, 1);
    }
    for (uint32_t i = 0; act.kind == ITEMS && i < MOST_ITEMS; i++) {
        items[i] = act.value + i;
        made.items = (Items)CVY_ITEMS(items, act.value % MOST_ITEMS);
    }
    return made;
}

static cvy_result set_or_spawn(side *self, cvy_commands *commands, action act, cvy_entity *subject,
                               Label label)
{
    uint32_t items[MOST_ITEMS];
    cell made = make_cell(self, act, items);
    const cvy_type *type = &self->types[act.kind];
    if (act.verb == SPAWN) {
        cvy_value values[] = {CVY_COPY(Label, &label), {.type = type, .data = &made}};
        *subject =
            commands ? cvy_defer_spawn_values(commands, values, 2) : cvy_spawn_values(self->world, values, 2);
        return CVY_OK;
    }
    cvy_result result = commands ? cvy_defer_set_type(commands, *subject, type, &made)
                                 : cvy_set_type(self->world, *subject, type, &made);
    if (result && act.kind == OWNING) {
        destroy_token(&made, self);
    }
    return result;
}

cvy_result side_act(side *self, cvy_commands *commands, action act, cvy_entity *subject, cvy_entity object,
                    Label label)
{
    cvy_world *world = self->world;
    const cvy_type *type = &self->types[act.kind];
    cvy_entity entity = *subject;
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
    default:
        return set_or_spawn(self, commands, act, subject, label);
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

/* Every kind with data begins with its value, or its number of items. */
static uint32_t value_at(const void *values, const cvy_type *type, size_t row)
{
    uint32_t value = 0;
    if (values) {
        memcpy(&value, (const char *)values + row * type->size, sizeof value);
    }
    return value;
}

static void write_row(cvy_batch *batch, const role *self, size_t row, uint32_t value)
{
    const cvy_type *type = &self->side->types[self->recipe->writes];
    char *values = cvy_write_type(batch, type);
    if (self->recipe->writes == ITEMS) {
        cvy_buffer_append_type(batch, type, values + row * type->size, &value, 1);
    } else {
        memcpy(values + row * type->size, &value, sizeof value);
    }
    if (self->recipe->writes == SWITCHED && value % 4 == 0) {
        cvy_row_enable_type(batch, row, type, false);
    }
}

static void record_commands(cvy_batch *batch, const role *self, size_t row, Label label)
{
    action chosen[3];
    int count = choose_commands(self->recipe, (int)batch->frame, label, self->side->spawns, chosen);
    cvy_entity cast[] = {0, batch->entities[row], label.target, 0};
    Label child = {child_label(self->recipe, (int)batch->frame, label.label), 0, (int64_t)batch->frame};
    for (int i = 0; i < count; i++) {
        side_act(self->side, batch->commands, chosen[i], &cast[chosen[i].subject], cast[chosen[i].object],
                 chosen[i].verb == SPAWN ? child : label);
    }
}

static void run_recipe(cvy_batch *batch)
{
    role *self = batch->context;
    const recipe *how = self->recipe;
    const cvy_type *types = self->side->types;
    const Label *labels = cvy_read(batch, Label);
    const void *read = how->reads < KINDS ? cvy_read_type(batch, &types[how->reads]) : NULL;
    size_t event_count = 0;
    const Event *events = how->receives ? cvy_receive(batch, Event, &event_count) : NULL;
    uint32_t heard = 0;
    for (size_t i = 0; i < event_count; i++) {
        heard = heard * 3 + events[i].value;
    }
    if (!batch->first) {
        self->visited = batch->total;
    }
    for (size_t i = 0; i < batch->count; i++) {
        self->labels[batch->first + i] = labels[i].label;
        const void *other =
            how->looks_up < KINDS ? cvy_lookup_type(batch, labels[i].target, &types[how->looks_up]) : NULL;
        uint32_t value =
            next_value(value_at(cvy_read_type(batch, &types[how->writes]), &types[how->writes], i),
                       read ? value_at(read, &types[how->reads], i) : 0, value_at(other, types, 0), heard);
        write_row(batch, self, i, value);
        if (how->sends && value % 16 == 0) {
            cvy_send(batch, Event, {value});
        }
        record_commands(batch, self, i, labels[i]);
    }
}

static void run_sweep(cvy_batch *batch)
{
    const role *self = batch->context;
    cvy_random random = cvy_random_stream(self->recipe->seed, batch->frame, 0);
    kind over = PLAIN;
    action act = choose_sweep(&random, &over);
    if (self->recipe->sweeps) {
        side_sweep(self->side, batch->commands, act, over);
    }
}

static void add_system(side *self, const program *all, int index, cvy_group group)
{
    const recipe *how = &all->recipes[index];
    const struct {
        bool wanted;
        const cvy_type *type;
        uint32_t access, flags;
    } offers[] = {
        {true, CVY_TYPE(Label), CVY_ACCESS_READ, 0},
        {true, self->types + how->writes, CVY_ACCESS_WRITE, 0},
        {how->reads < KINDS, self->types + how->reads, CVY_ACCESS_READ,
         (how->read_is_optional ? CVY_OPTIONAL : 0U) | (how->read_is_changed ? CVY_CHANGED : 0U)},
        {how->lacks < KINDS, self->types + how->lacks, CVY_ACCESS_WITHOUT, 0},
        {how->looks_up < KINDS, self->types + how->looks_up, CVY_ACCESS_LOOKUP, 0},
        {how->sends, CVY_TYPE(Event), CVY_ACCESS_SEND, 0},
        {how->receives, CVY_TYPE(Event), CVY_ACCESS_RECEIVE, 0},
    };
    cvy_term items[CVY_LENGTH(offers)];
    cvy_terms terms = {items, 0};
    bool each = !how->sweeps && !how->exclusive;
    for (size_t i = 0; each && i < CVY_LENGTH(offers); i++) {
        if (offers[i].wanted) {
            items[terms.count++] = (cvy_term){offers[i].type, offers[i].access, offers[i].flags, 0};
        }
    }
    self->roles[index].side = self;
    self->roles[index].recipe = how;
    cvy_system_create(
        self->world,
        &(cvy_system_desc){
            .name = how->name,
            .terms = &terms,
            .each = each ? run_recipe : NULL,
            .run = how->sweeps ? run_sweep : NULL,
            .exclusive = how->exclusive ? run_sweep : NULL,
            .context = &self->roles[index],
            .grain = how->grain,
            .group = group,
            .after = how->after < 0 ? NULL : CVY_NAMES(all->recipes[CVY_MAX(how->after, 0)].name),
            .pinned = how->seed % 8 == 0,
        });
}

void side_open(side *self, const program *all, cvy_pool *pool)
{
    static const cvy_field value = {"value", CVY_U32, 0, 1, 0};
    static const cvy_fields only_value = {&value, 1};
    const cvy_type types[KINDS] = {
        [PLAIN] = {.name = "Plain", .size = 4, .alignment = 4},
        [OTHER] = {.name = "Other", .size = 12, .alignment = 4, .fields = &only_value},
        [ALIGNED] = {.name = "Aligned", .size = 32, .alignment = 32},
        [SWITCHED] = {.name = "Switched", .size = 4, .alignment = 4, .kind = CVY_ENABLEABLE},
        [OWNING] = {.name = "Owning",
                    .size = 8,
                    .alignment = 4,
                    .fields = &only_value,
                    .copy = copy_token,
                    .destroy = destroy_token,
                    .context = self},
        [CLEANUP] = {.name = "Cleanup", .size = 4, .alignment = 4, .kind = CVY_CLEANUP},
        [ITEMS] = *CVY_TYPE(Items),
        [TAG] = {.name = "Tag", .alignment = 1},
        [DISABLED] = *CVY_TYPE(cvy_disabled),
    };
    self->world =
        cvy_world_create(&(cvy_world_desc){.pool = pool, .on_error = note_error, .error_context = self});
    self->snapshot = NULL;
    self->error = CVY_OK;
    atomic_store(&self->tokens, 0);
    for (kind what = PLAIN; what < KINDS; what++) {
        self->types[what] = types[what];
        self->types[what].key = cvy_type_key(types[what].name);
        self->with[what] = cvy_query_create(
            self->world,
            CVY_TERMS({&self->types[what], CVY_ACCESS_WITH, what == SWITCHED ? CVY_ON_OR_OFF : 0U, 0}));
    }
    self->labelled =
        cvy_query_create(self->world, CVY_TERMS(CVY_READ(Label), CVY_WITH(cvy_disabled, CVY_OPTIONAL)));
    cvy_group groups[GROUPS];
    for (int i = 0; i < GROUPS; i++) {
        groups[i] = cvy_group_create(self->world, &(cvy_group_desc){.sync = all->group_syncs[i]});
    }
    for (int i = 0; i < all->system_count; i++) {
        add_system(self, all, i, groups[all->recipes[i].group]);
    }
    self->world->store.context.executor.unfused = self == &all->sides[0];
}
