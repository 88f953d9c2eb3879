/* Makes, saves and loads a random program's real world. */
#include "model/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const kind_names[KINDS] = {
    [PLAIN] = "Plain",
    [OTHER] = "Other",
    [ALIGNED] = "Aligned",
    [SWITCHED] = "Switched",
    [OWNING] = "Owning",
    [OTHER_OWNING] = "OtherOwning",
    [CLEANUP] = "Cleanup",
    [ITEMS] = "Items",
    [TAG] = "Tag",
    [DISABLED] = "cvy_disabled",
    [SPARSE] = "Sparse",
    [SPARSE_OWNING] = "SparseOwning",
    [SPARSE_TAG] = "SparseTag",
    [SPARSE_SUM] = "SparseSum",
    [SUM] = "Sum",
    [BID] = "Bid",
    [RELATED] = "Related",
    [SPARSE_RELATED] = "SparseRelated",
    [PAIRS] = "Pairs",
    [SPARSE_PAIRS] = "SparsePairs",
    [LOCAL] = "Local",
    [LOCAL_OWNING] = "LocalOwning",
    [LOCAL_TAG] = "LocalTag",
};

uint64_t kind_key(kind what)
{
    return cvy_type_key(kind_names[what]);
}

static void note_hook(side *self, uint64_t *digest, const uint32_t *words, int change)
{
    atomic_fetch_add(&self->tokens, words[1] ? change : 0);
    if (!self->ignores_hook_order) {
        fold(digest, change > 0);
        fold(digest, (uint64_t)words[1] << 32 | words[0]);
    }
}

static void copy_token(void *to, const void *from, void *context)
{
    (void)from;
    note_hook(context, &((side *)context)->seen.hooks, to, 1);
}

static void destroy_token(void *value, void *context)
{
    note_hook(context, &((side *)context)->seen.hooks, value, -1);
}

static void copy_local_token(void *to, const void *from, void *context)
{
    (void)from;
    note_hook(context, &((side *)context)->seen_locally, to, 1);
}

static void destroy_local_token(void *value, void *context)
{
    note_hook(context, &((side *)context)->seen_locally, value, -1);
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

/* The fields of a kind with records, with this program's rules. */
static const cvy_fields *describe_record(side *self, const reference *model, kind what)
{
    static const cvy_field of_pair[] = {CVY_FIELD(Pair, team, CVY_I64), CVY_ENTITY_FIELD(Pair, owner)};
    static const cvy_field of_record[] = {CVY_FIELD(Record, team, CVY_I32), CVY_ENTITY_FIELD(Record, owner),
                                          CVY_ENTITY_FIELD(Record, peers)};
    cvy_field *fields = self->record_fields[what - RELATED];
    size_t count = 0;
    if (!holds_pairs(what)) {
        fields[count++] = (cvy_field)CVY_FIELD(Record, value, CVY_U32);
    }
    for (field which = TEAM; which <= last_field(what); which++, count++) {
        fields[count] = (holds_pairs(what) ? of_pair : of_record)[which];
        for (const relation *at = model->relations; at < model->relations + RELATIONS; at++) {
            fields[count].reserved |= at->kind == what && at->field == which ? at->rule : 0;
        }
    }
    self->record_field_lists[what - RELATED] = (cvy_fields){fields, count};
    return &self->record_field_lists[what - RELATED];
}

static void describe_types(side *self, const reference *model)
{
    static const cvy_field value = {"value", CVY_U32, 0, 1, 0};
    static const cvy_fields only_value = {&value, 1};
    static const cvy_field wide_value = {"value", CVY_U64, 0, 1, 0};
    static const cvy_fields only_wide_value = {&wide_value, 1};
    const cvy_type owning = {.size = 8,
                             .alignment = 4,
                             .fields = &only_value,
                             .copy = copy_token,
                             .destroy = destroy_token,
                             .save = save_token,
                             .load = load_token,
                             .context = self};
    const cvy_type with_record = {.size = sizeof(Record), .alignment = _Alignof(Record)};
    const cvy_type types[KINDS] = {
        [PLAIN] = {.size = 4, .alignment = 4},
        [OTHER] = {.size = 12, .alignment = 4, .fields = &only_value},
        [ALIGNED] = {.size = 32, .alignment = 32},
        [SWITCHED] = {.size = 4, .alignment = 4, .kind = CVY_ENABLEABLE},
        [OWNING] = owning,
        [OTHER_OWNING] = owning,
        [CLEANUP] = {.size = 4, .alignment = 4, .kind = CVY_CLEANUP},
        [ITEMS] = *CVY_TYPE(Items),
        [TAG] = {.alignment = 1},
        [DISABLED] = *CVY_TYPE(cvy_disabled),
        [SPARSE] = {.size = 32, .alignment = 32},
        [SPARSE_OWNING] = owning,
        [SPARSE_TAG] = {.alignment = 1},
        /* In either byte order, the first word of a 64-bit sum is the sum of the first words. */
        [SPARSE_SUM] = {.size = 8, .alignment = 8, .fields = &only_wide_value},
        [SUM] = {.size = 4, .alignment = 4, .fields = &only_value},
        [BID] = *CVY_TYPE(Bid),
        [RELATED] = with_record,
        [SPARSE_RELATED] = with_record,
        [PAIRS] = *CVY_TYPE(Pairs),
        [SPARSE_PAIRS] = *CVY_TYPE(Pairs),
        [LOCAL] = with_record,
        [LOCAL_OWNING] = owning,
        [LOCAL_TAG] = {.alignment = 1},
    };
    for (kind what = PLAIN; what < KINDS; what++) {
        cvy_type *type = &self->types[what];
        *type = types[what];
        type->name = kind_names[what];
        type->key = kind_key(what);
        type->kind |= is_local(what) ? CVY_LOCAL : is_sparse(what) ? CVY_SPARSE : 0U;
        type->fields = has_records(what) ? describe_record(self, model, what) : type->fields;
    }
    if (model->plain_default) {
        static const uint32_t plain_default = PLAIN_DEFAULT;
        self->types[PLAIN].descriptor_size = sizeof(cvy_type);
        self->types[PLAIN].defaults = &plain_default;
    }
    self->types[LOCAL_OWNING].copy = copy_local_token;
    self->types[LOCAL_OWNING].destroy = destroy_local_token;
    self->list_types[0] = (cvy_type){.name = "FirstList", .size = 4, .alignment = 4};
    self->list_types[1] = (cvy_type){.name = "SecondList", .size = 4, .alignment = 4};
}

cvy_query side_make_query(side *self, kind over)
{
    static const cvy_field_value team_zero = {"team", 0};
    const cvy_type *type = &self->types[over];
    const cvy_term term = has_records(over)
                              ? (cvy_term){type, CVY_ACCESS_WHERE, 0, (uintptr_t)&team_zero}
                              : (cvy_term){type, CVY_ACCESS_WITH, over == SWITCHED ? CVY_ON_OR_OFF : 0U, 0};
    return cvy_query_create(self->world, &(cvy_terms){&term, 1});
}

static bool has_local_sweep(const program *all)
{
    bool found = false;
    for (const script *how = all->scripts; how < all->scripts + all->system_count; how++) {
        found |= how->is_local && how->sweeps;
    }
    return found;
}

/* Every query that lasts is made here, so none is made after a load or a restore. */
void side_open(side *self, const program *all)
{
    static const char *const group_names[GROUPS] = {"early", "middle", "late"};
    describe_types(self, &all->now.model);
    self->world = side_make_world(self);
    memset(self->snapshots, 0, sizeof self->snapshots);
    memset(self->switchable, 0, sizeof self->switchable);
    for (kind what = PLAIN; what < all->level->kinds; what++) {
        self->with[what] = side_make_query(self, what);
    }
    self->labelled =
        cvy_query_create(self->world, CVY_TERMS(CVY_READ(Label), CVY_WITH(cvy_disabled, CVY_OPTIONAL)));
    /* These come last, so that the others have the same handles in the server. Where no system needs them,
     * the world may first meet a local type after a snapshot or a load. */
    for (kind what = LOCAL; what < KINDS; what++) {
        self->with[what] = !self->is_server && has_local_sweep(all) ? side_make_query(self, what) : 0;
    }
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
    const cell given = {.words = {PREFAB_VALUE}};
    cvy_value values[] = {CVY_ZERO(cvy_prefab),
                          CVY_ZERO(Label),
                          {.type = &self->types[OTHER], .data = &given},
                          {.type = &self->types[SPARSE], .data = &given}};
    self->prefab = cvy_spawn_values(self->world, values, LENGTH(values) - !all->now.model.prefab_has_sparse);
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

void side_take_snapshot(side *self, int which)
{
    cvy_snapshot **snapshot = &self->snapshots[which];
    *snapshot = *snapshot ? *snapshot : cvy_snapshot_create(self->world);
    self->ignores_hook_order = true;
    cvy_snapshot_take(self->world, *snapshot);
    self->ignores_hook_order = false;
}

void side_restore_snapshot(side *self, int which)
{
    self->ignores_hook_order = true;
    cvy_snapshot_restore(self->world, self->snapshots[which]);
    self->ignores_hook_order = false;
}

void side_drop_snapshots(side *self)
{
    self->ignores_hook_order = true;
    for (int which = 0; which < SNAPSHOTS; which++) {
        cvy_snapshot_destroy(self->world, self->snapshots[which]);
        self->snapshots[which] = NULL;
    }
    self->ignores_hook_order = false;
}

void side_destroy_world(side *self, cvy_world *world)
{
    self->ignores_hook_order = true;
    cvy_world_destroy(world);
    self->ignores_hook_order = false;
}
