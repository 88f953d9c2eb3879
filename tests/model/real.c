/* Makes, saves and loads a random program's real world. */
#include "model/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void note_hook(side *self, const uint32_t *words, int change)
{
    atomic_fetch_add(&self->tokens, words[1] ? change : 0);
    if (!self->ignores_hook_order) {
        fold(&self->seen.hooks, change > 0);
        fold(&self->seen.hooks, (uint64_t)words[1] << 32 | words[0]);
    }
}

static void copy_token(void *to, const void *from, void *context)
{
    (void)from;
    note_hook(context, to, 1);
}

static void destroy_token(void *value, void *context)
{
    note_hook(context, value, -1);
}

static size_t save_token(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)context;
    if (capacity >= 2 * sizeof(uint32_t)) {
        memcpy(bytes, value, 2 * sizeof(uint32_t));
    }
    return 2 * sizeof(uint32_t);
}

static bool load_token(void *value, const void *bytes, size_t size, void *context)
{
    if (size != 2 * sizeof(uint32_t)) {
        return false;
    }
    memcpy(value, bytes, size);
    copy_token(value, bytes, context);
    return true;
}

/* Random parents make cycles, random subjects may be dead, and dropping time may earn a warning. */
static void note_error(cvy_result code, const char *message, void *context)
{
    if (code != CVY_ERROR_CYCLE && code != CVY_ERROR_DEAD && code != CVY_WARNING) {
        ((side *)context)->error = code;
        (void)fprintf(stderr, "%s\n", message);
    }
}

cvy_world *side_make_world(side *self)
{
    return cvy_world_create(
        &(cvy_world_desc){.pool = self->pool, .on_error = note_error, .error_context = self});
}

static void describe_types(side *self)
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
                    .save = save_token,
                    .load = load_token,
                    .context = self},
        [CLEANUP] = {.name = "Cleanup", .size = 4, .alignment = 4, .kind = CVY_CLEANUP},
        [ITEMS] = *CVY_TYPE(Items),
        [TAG] = {.name = "Tag", .alignment = 1},
        [DISABLED] = *CVY_TYPE(cvy_disabled),
    };
    memcpy(self->types, types, sizeof types);
    self->types[OTHER_OWNING] = types[OWNING];
    self->types[OTHER_OWNING].name = "OtherOwning";
    for (kind what = PLAIN; what < KINDS; what++) {
        self->types[what].key = cvy_type_key(self->types[what].name);
    }
    self->list_types[0] = (cvy_type){.name = "FirstList", .size = 4, .alignment = 4};
    self->list_types[1] = (cvy_type){.name = "SecondList", .size = 4, .alignment = 4};
}

/* Every query is made here, so none is made after a load or a restore. */
void side_open(side *self, const program *all)
{
    static const char *const group_names[GROUPS] = {"early", "middle", "late"};
    describe_types(self);
    self->world = side_make_world(self);
    self->snapshot = NULL;
    for (kind what = PLAIN; what < all->level->kinds; what++) {
        self->with[what] = cvy_query_create(
            self->world,
            CVY_TERMS({&self->types[what], CVY_ACCESS_WITH, what == SWITCHED ? CVY_ON_OR_OFF : 0U, 0}));
    }
    self->labelled =
        cvy_query_create(self->world, CVY_TERMS(CVY_READ(Label), CVY_WITH(cvy_disabled, CVY_OPTIONAL)));
    for (int i = 0; i < GROUPS; i++) {
        const group_script *how = &all->groups[i];
        self->groups[i] =
            cvy_group_create(self->world, &(cvy_group_desc){.name = group_names[i],
                                                            .sync = how->syncs,
                                                            .fixed_dt = (float)how->step * TIME_UNIT,
                                                            .max_steps = (int)how->most_steps});
    }
    for (int i = 0; i < all->system_count; i++) {
        side_add_system(self, all, i);
    }
    if (all->host_receives) {
        cvy_world_receive(self->world, Event, &(size_t){0});
    }
    cvy_value values[] = {CVY_ZERO(cvy_prefab),
                          CVY_ZERO(Label),
                          {.type = &self->types[OTHER], .data = &(cell){.words = {PREFAB_VALUE}}}};
    self->prefab = cvy_spawn_values(self->world, values, LENGTH(values));
    cvy_world_set_chaos(self->world, self->chaos);
    if (self == &all->sides[0]) {
        switch_off_fusing(self->world);
    }
}

save side_save(side *self)
{
    save made = {.size = cvy_world_save_memory(self->world, NULL, 0)};
    made.bytes = malloc(made.size + 1);
    if (!made.bytes || cvy_world_save_memory(self->world, made.bytes, made.size) != made.size) {
        self->error = CVY_ERROR_MEMORY;
        made.size = 0;
    }
    for (size_t i = 0; i < made.size; i++) {
        fold(&self->seen.saves, made.bytes[i]);
    }
    return made;
}

void side_load(side *self, save from)
{
    self->ignores_hook_order = true;
    cvy_world_load_memory(self->world, from.bytes, from.size, NULL);
    self->ignores_hook_order = false;
}

void side_take_snapshot(side *self)
{
    self->snapshot = self->snapshot ? self->snapshot : cvy_snapshot_create(self->world);
    self->ignores_hook_order = true;
    cvy_snapshot_take(self->world, self->snapshot);
    self->ignores_hook_order = false;
}

void side_restore_snapshot(side *self)
{
    self->ignores_hook_order = true;
    cvy_snapshot_restore(self->world, self->snapshot);
    self->ignores_hook_order = false;
}

void side_drop_snapshot(side *self)
{
    self->ignores_hook_order = true;
    cvy_snapshot_destroy(self->world, self->snapshot);
    self->snapshot = NULL;
    self->ignores_hook_order = false;
}

void side_destroy_world(side *self, cvy_world *world)
{
    self->ignores_hook_order = true;
    cvy_world_destroy(world);
    self->ignores_hook_order = false;
}
