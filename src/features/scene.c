/* Carries entities between stores, a run of rows at a time: a whole table is one run. New rows are built past
 * the end of their tables, and counted only when nothing more can fail.
 *
 * The source's marks say who goes. Once the new ids are known, each mark is the new index plus one. */
#include "features/scene.h"

#include "change/rows.h"
#include "features/blobs.h"
#include "features/hierarchy.h"

/* The entities that go from one table. */
typedef struct haul {
    cvy_table *from, *to;
    size_t count;
    size_t row; /* of the first, in `to` */
} haul;

typedef struct carrying {
    const cvy_scene *scene;
    CVY_VECTOR(haul) hauls; /* by the source's table id while marking, then by signature */
    bool takes_spills;      /* buffers keep their memory, which both stores can free */
    size_t separated;       /* buffer columns that have memory of their own, counted over all hauls */
} carrying;

/* Consecutive marked rows of a haul, and where they go. */
typedef struct row_run {
    size_t begin, count, to_row;
} row_run;

static bool next_row_run(const carrying *self, const haul *load, row_run *run)
{
    const cvy_entity *entities = cvy_table_entities(load->from);
    size_t done = run->count ? run->to_row + run->count - load->row : 0;
    if (done == load->count) {
        return false;
    }
    run->begin += run->count;
    run->to_row = load->row + done;
    while (!cvy_mark_get(self->scene->from, entities[run->begin])) {
        run->begin++;
    }
    run->count = load->count == load->from->count ? load->count : 1;
    while (done + run->count < load->count &&
           cvy_mark_get(self->scene->from, entities[run->begin + run->count])) {
        run->count++;
    }
    return true;
}

static bool may_go(const carrying *self, const cvy_table *table)
{
    return !self->scene->copying || !(table->traits & CVY_TABLE_DESTROYED);
}

/* The descendants of an entity that is marked already are too. */
static void mark_tree(carrying *self, cvy_entity root)
{
    const cvy_store *from = self->scene->from;
    for (cvy_entity at = root; at;) {
        haul *load = &self->hauls.items[from->index.records.items[(uint32_t)at].table];
        bool marked = cvy_mark_get(from, at) != 0;
        if (!marked && may_go(self, load->from)) {
            cvy_mark_set(from, at, 1);
            load->count++;
        }
        at = load->from->traits & CVY_TABLE_LINKS || at != root ? cvy_tree_next(from, root, at, marked) : 0;
    }
}

static bool haul_precedes(const void *a, const void *b)
{
    return ((const haul *)a)->from->signature < ((const haul *)b)->from->signature;
}

static void mark_scene(carrying *self)
{
    const cvy_scene *scene = self->scene;
    const cvy_store *from = scene->from;
    for (size_t id = 0; id < from->tables.count; id++) {
        cvy_table *table = from->tables.items[id];
        size_t count = !scene->roots && may_go(self, table) ? table->count : 0;
        self->hauls.items[id] = (haul){.from = table, .count = count};
        for (size_t row = 0; row < count; row++) {
            cvy_mark_set(from, cvy_table_entities(table)[row], 1);
        }
    }
    for (size_t i = 0; scene->roots && i < scene->roots->count; i++) {
        mark_tree(self, scene->roots->items[i]);
    }
    for (size_t id = 0; id < from->tables.count; id++) {
        if (self->hauls.items[id].count) {
            self->hauls.items[self->hauls.count++] = self->hauls.items[id];
        }
    }
    cvy_sort(self->hauls.items, self->hauls.count, sizeof(haul), haul_precedes);
}

/* A type that the destination knows keeps its hooks there. */
static cvy_result meet_component(cvy_store *to, const cvy_component *theirs, cvy_component **ours)
{
    *ours = cvy_component_find(&to->types, theirs->type.key);
    if (*ours) {
        return cvy_type_conflict(&(*ours)->type, &theirs->type)
                   ? cvy_fail_type(&to->context, *ours, &theirs->type)
                   : CVY_OK;
    }
    cvy_result result = cvy_component_register(&to->types, &theirs->type, ours);
    if (!result) {
        (*ours)->seen_fields = theirs->seen_fields;
    }
    return result;
}

static cvy_result reserve_haul(const carrying *self, haul *load)
{
    cvy_store *to = self->scene->to;
    to->workspace.components.count = 0;
    if (!CVY_RESERVE(&to->context.allocator, &to->workspace.components, load->from->column_count)) {
        return cvy_fail_memory(&to->context, "making a table");
    }
    for (size_t i = 1; i < load->from->column_count; i++) {
        const cvy_column *column = &load->from->columns[i];
        if (!cvy_column_is_component(column) ||
            (self->scene->copying && (column->component->type.kind & CVY_CLEANUP))) {
            continue;
        }
        cvy_component **ours = &to->workspace.components.items[to->workspace.components.count++];
        cvy_result result = meet_component(to, column->component, ours);
        result = result || !self->scene->copying
                     ? result
                     : cvy_component_check_copy(&to->context, *ours, "copy a scene");
        if (result) {
            return result;
        }
    }
    load->to = cvy_table_of_list(to);
    if (!load->to || cvy_table_expect(to, load->to, load->count)) {
        return CVY_ERROR_MEMORY;
    }
    load->row = load->to->count + load->to->expected - load->count;
    return CVY_OK;
}

static cvy_result reserve_scene(const carrying *self)
{
    size_t total = 0;
    cvy_result result = CVY_OK;
    self->scene->to->tables.reservation++;
    for (size_t i = 0; i < self->hauls.count && !result; i++) {
        result = reserve_haul(self, &self->hauls.items[i]);
        total += self->hauls.items[i].count;
    }
    return result ? result : cvy_index_reserve(self->scene->to, total);
}

static const cvy_type *buffer_type_in(const cvy_column *column)
{
    return cvy_column_is_component(column) && column->component->type.item_size ? &column->component->type
                                                                                : NULL;
}

static cvy_result copy_haul(carrying *self, const haul *load)
{
    for (row_run run = {0}; next_row_run(self, load, &run);) {
        cvy_rows_copy(load->to, run.to_row, load->from, run.begin, run.count);
    }
    for (size_t i = 1; !self->takes_spills && i < load->to->stored; i++) {
        const cvy_column *column = &load->to->columns[i];
        const cvy_type *type = buffer_type_in(column);
        if (type && !cvy_values_separate(&self->scene->to->context, type, cvy_column_at(column, load->row),
                                         load->count, NULL, 0)) {
            return cvy_fail(&self->scene->to->context, CVY_ERROR_MEMORY,
                            "out of memory while copying buffer %s", type->name);
        }
        self->separated += type != NULL;
    }
    return CVY_OK;
}

static void drop_separated(carrying *self)
{
    for (const haul *load = self->hauls.items; self->separated; load++) {
        for (size_t i = 1; self->separated && i < load->to->stored; i++) {
            const cvy_column *column = &load->to->columns[i];
            if (buffer_type_in(column)) {
                cvy_values_drop(&self->scene->to->context, &column->component->type,
                                cvy_column_at(column, load->row), load->count);
                self->separated--;
            }
        }
    }
}

static void name_haul(const carrying *self, const haul *load)
{
    cvy_entity *named = cvy_table_entities(load->to);
    cvy_index_take_many(self->scene->to, NULL, named + load->row, load->count);
    self->scene->to->index.alive += load->count;
    for (row_run run = {0}; next_row_run(self, load, &run);) {
        for (size_t i = 0; i < run.count; i++) {
            cvy_mark_set(self->scene->from, cvy_table_entities(load->from)[run.begin + i],
                         (uint32_t)named[run.to_row + i] + 1);
        }
    }
}

static cvy_entity map_across(void *context, cvy_entity entity)
{
    const cvy_scene *scene = context;
    uint32_t mark = cvy_index_find(&scene->from->index, entity) ? cvy_mark_get(scene->from, entity) : 0;
    return mark ? cvy_entity_make(mark - 1, scene->to->index.records.items[mark - 1].generation) : 0;
}

static void settle_column(const carrying *self, const haul *load, const cvy_column *column)
{
    const cvy_scene *scene = self->scene;
    const cvy_type *type = &column->component->type;
    for (row_run run = {0}; scene->copying && type->copy && next_row_run(self, load, &run);) {
        cvy_values_separate(&scene->to->context, type, cvy_column_at(column, run.to_row), run.count,
                            cvy_column_at(cvy_table_column(load->from, column->key), run.begin), type->size);
    }
    if (column->component->has_entities) {
        cvy_values_map_entities(type, cvy_column_at(column, load->row), load->count, map_across,
                                (void *)scene);
    }
    for (size_t i = 0; column->component == scene->to->types.links && i < load->count; i++) {
        cvy_links *links = cvy_column_at(column, load->row + i);
        if (!links->parent) {
            links->previous_sibling = links->next_sibling = 0;
        }
    }
}

static void settle_haul(const carrying *self, const haul *load)
{
    for (size_t i = 1; i < load->to->stored; i++) {
        if (cvy_column_is_component(&load->to->columns[i])) {
            settle_column(self, load, &load->to->columns[i]);
        }
    }
    cvy_rows_commit(self->scene->to, load->to, load->count);
    if (load->to->traits & CVY_TABLE_LINKS) {
        self->scene->to->tables.links_revision = self->scene->to->tables.revision;
    }
}

/* Lets go of what the rows have in the source, apart from the rows themselves. */
static void uproot_haul(const carrying *self, const haul *load)
{
    cvy_store *from = self->scene->from;
    for (row_run run = {0}; next_row_run(self, load, &run);) {
        for (size_t i = 1; i < load->from->stored; i++) {
            const cvy_column *column = &load->from->columns[i];
            if (buffer_type_in(column) && !self->takes_spills) {
                cvy_values_drop(&from->context, &column->component->type, cvy_column_at(column, run.begin),
                                run.count);
            }
            for (size_t row = run.begin;
                 column->component == from->types.links && row < run.begin + run.count; row++) {
                cvy_entity parent = ((const cvy_links *)cvy_column_at(column, row))->parent;
                if (parent && !cvy_mark_get(from, parent)) {
                    cvy_tree_detach(from, cvy_table_entities(load->from)[row]);
                }
            }
        }
    }
}

/* Last row first, so that a hole is never filled with a row that has yet to go. */
static void unmark_haul(cvy_store *from, const haul *load, bool ending)
{
    for (size_t row = load->from->count; row-- > 0;) {
        cvy_entity entity = cvy_table_entities(load->from)[row];
        if (ending && cvy_mark_get(from, entity)) {
            cvy_row_end(from, load->from, (uint32_t)row, entity);
        }
        cvy_mark_set(from, entity, 0);
    }
    if (ending && (load->from->traits & CVY_TABLE_LINKS)) {
        from->tables.links_revision = from->tables.revision;
    }
}

static void deliver_scene(const carrying *self)
{
    const cvy_scene *scene = self->scene;
    for (size_t i = 0; i < self->hauls.count; i++) {
        name_haul(self, &self->hauls.items[i]);
    }
    for (size_t i = 0; i < self->hauls.count; i++) {
        settle_haul(self, &self->hauls.items[i]);
    }
    for (size_t i = 0; i < scene->handle_count; i++) {
        scene->handles[i] = map_across((void *)scene, scene->handles[i]);
    }
    for (size_t i = 0; !scene->copying && i < self->hauls.count; i++) {
        uproot_haul(self, &self->hauls.items[i]);
    }
}

cvy_result cvy_scene_carry(const cvy_scene *scene)
{
    cvy_store *to = scene->to;
    cvy_store *from = scene->from;
    carrying self = {.scene = scene,
                     .takes_spills =
                         !scene->copying && !memcmp(&to->context.allocator, &from->context.allocator,
                                                    sizeof to->context.allocator)};
    if (!cvy_store_reserve_marks(from) ||
        !cvy_vector_grow(&to->context.allocator, &self.hauls.items, &self.hauls.capacity, 0,
                         from->tables.count, sizeof(haul))) {
        return cvy_fail_memory(&to->context, "listing the entities of a scene");
    }
    mark_scene(&self);
    cvy_result result = reserve_scene(&self);
    for (size_t i = 0; i < self.hauls.count && !result; i++) {
        result = copy_haul(&self, &self.hauls.items[i]);
    }
    /* A blob's handle can lie anywhere, in another blob too, so every blob goes. */
    result = result ? result : cvy_blobs_share(to, from);
    if (result) {
        drop_separated(&self);
    } else {
        deliver_scene(&self);
    }
    for (size_t i = 0; i < self.hauls.count; i++) {
        unmark_haul(from, &self.hauls.items[i], !result && !scene->copying);
    }
    CVY_FREE(&to->context.allocator, &self.hauls);
    return result;
}
