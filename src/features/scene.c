/* Copies or moves entities between stores, a range of rows at a time. New rows are built past
 * the end of their tables, and counted only when nothing more can fail.
 *
 * The source's marks say who goes. Once the new ids are known, each mark is the new id plus one. */
#include "features/scene.h"

#include "change/commit.h"
#include "change/links.h"
#include "change/sparse.h"
#include "features/blobs.h"

/* The entities that go from one table. */
typedef struct scene_rows {
    cvy_table *from, *to;
    size_t count;
    size_t row; /* of the first, in `to` */
} scene_rows;

typedef struct scene_transfer {
    const cvy_scene *scene;
    CVY_VECTOR(scene_rows) tables; /* by the source's table id while marking, then by signature */
    bool takes_spills;             /* buffers keep their memory, which both stores can free */
    size_t total;                  /* the entities that go */
    size_t separated;              /* buffer columns that have memory of their own, counted over all tables */
} scene_transfer;

/* Consecutive marked rows of one table, and where they go. */
typedef struct row_range {
    size_t begin, count, to_row;
} row_range;

static bool next_row_range(const scene_transfer *self, const scene_rows *rows, row_range *range)
{
    const cvy_entity *entities = cvy_table_entities(rows->from);
    size_t done = range->count ? range->to_row + range->count - rows->row : 0;
    if (done == rows->count) {
        return false;
    }
    range->begin += range->count;
    range->to_row = rows->row + done;
    while (!cvy_mark_get(self->scene->from, entities[range->begin])) {
        range->begin++;
    }
    range->count = rows->count == rows->from->count ? rows->count : 1;
    while (done + range->count < rows->count &&
           cvy_mark_get(self->scene->from, entities[range->begin + range->count])) {
        range->count++;
    }
    return true;
}

static bool may_go(const scene_transfer *self, const cvy_table *table)
{
    return !self->scene->copying || !(table->traits & CVY_TABLE_DESTROYED);
}

/* The descendants of an entity that is marked already are too. */
static void mark_tree(scene_transfer *self, cvy_entity root)
{
    const cvy_store *from = self->scene->from;
    for (cvy_entity at = root; at;) {
        scene_rows *rows = &self->tables.items[from->index.records.items[(uint32_t)at].table];
        bool marked = cvy_mark_get(from, at) != 0;
        if (!marked && may_go(self, rows->from)) {
            cvy_mark_set(from, at, 1);
            rows->count++;
        }
        at = rows->from->traits & CVY_TABLE_LINKS || at != root ? cvy_tree_next(from, root, at, marked) : 0;
    }
}

static bool scene_rows_precedes(const void *a, const void *b)
{
    return ((const scene_rows *)a)->from->signature < ((const scene_rows *)b)->from->signature;
}

static void mark_scene(scene_transfer *self)
{
    const cvy_scene *scene = self->scene;
    const cvy_store *from = scene->from;
    for (size_t id = 0; id < from->tables.count; id++) {
        cvy_table *table = from->tables.items[id];
        size_t count = !scene->roots && may_go(self, table) ? table->count : 0;
        self->tables.items[id] = (scene_rows){.from = table, .count = count};
        for (size_t row = 0; row < count; row++) {
            cvy_mark_set(from, cvy_table_entities(table)[row], 1);
        }
    }
    for (size_t i = 0; scene->roots && i < scene->roots->count; i++) {
        mark_tree(self, scene->roots->items[i]);
    }
    for (size_t id = 0; id < from->tables.count; id++) {
        if (self->tables.items[id].count) {
            self->tables.items[self->tables.count++] = self->tables.items[id];
        }
    }
    cvy_sort(self->tables.items, self->tables.count, sizeof(scene_rows), scene_rows_precedes);
}

/* A type that the destination has written keeps its hooks there. */
static cvy_result meet_component(cvy_store *to, const cvy_component *theirs, cvy_component **ours)
{
    *ours = cvy_component_find(&to->types, theirs->type.key);
    if (!*ours) {
        return cvy_component_copy(&to->types, theirs, ours);
    }
    if (cvy_type_conflict(&(*ours)->type, &theirs->type)) {
        return cvy_fail_type(&to->context, *ours, &theirs->type);
    }
    if (cvy_component_awaits_hooks(*ours)) {
        cvy_component_take_hooks(*ours, &theirs->type, CVY_USE_WRITE);
    }
    return CVY_OK;
}

static cvy_result reserve_scene_rows(const scene_transfer *self, scene_rows *rows)
{
    cvy_store *to = self->scene->to;
    to->workspace.components.count = 0;
    if (!CVY_RESERVE(&to->context.allocator, &to->workspace.components, rows->from->column_count)) {
        return cvy_fail_memory(&to->context, "making a table");
    }
    for (size_t i = 1; i < rows->from->column_count; i++) {
        const cvy_column *column = &rows->from->columns[i];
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
    rows->to = cvy_table_of_list(to);
    if (!rows->to || cvy_table_expect(to, rows->to, rows->count)) {
        return CVY_ERROR_MEMORY;
    }
    rows->row = rows->to->count + rows->to->expected - rows->count;
    return CVY_OK;
}

static cvy_result reserve_scene(scene_transfer *self)
{
    cvy_result result = CVY_OK;
    self->scene->to->tables.reservation++;
    for (size_t i = 0; i < self->tables.count && !result; i++) {
        result = reserve_scene_rows(self, &self->tables.items[i]);
        self->total += self->tables.items[i].count;
    }
    return result ? result : cvy_index_reserve(self->scene->to, self->total);
}

static const cvy_type *buffer_type_in(const cvy_column *column)
{
    return cvy_column_is_component(column) && column->component->type.item_size ? &column->component->type
                                                                                : NULL;
}

static cvy_result copy_scene_rows(scene_transfer *self, const scene_rows *rows)
{
    for (row_range range = {0}; next_row_range(self, rows, &range);) {
        cvy_move_copy_values(&(cvy_move){
            rows->from, rows->to, {.first = range.begin, .count = range.count}, .to_row = range.to_row});
    }
    for (size_t i = 1; !self->takes_spills && i < rows->to->stored; i++) {
        const cvy_column *column = &rows->to->columns[i];
        const cvy_type *type = buffer_type_in(column);
        if (type && !cvy_values_separate(&self->scene->to->context, type, cvy_column_at(column, rows->row),
                                         rows->count, NULL, 0)) {
            return cvy_fail(&self->scene->to->context, CVY_ERROR_MEMORY,
                            "out of memory while copying buffer %s", type->name);
        }
        self->separated += type != NULL;
    }
    return CVY_OK;
}

static void drop_separated(scene_transfer *self)
{
    for (const scene_rows *rows = self->tables.items; self->separated; rows++) {
        for (size_t i = 1; self->separated && i < rows->to->stored; i++) {
            const cvy_column *column = &rows->to->columns[i];
            if (buffer_type_in(column)) {
                cvy_values_drop(&self->scene->to->context, &column->component->type,
                                cvy_column_at(column, rows->row), rows->count);
                self->separated--;
            }
        }
    }
}

static void take_scene_ids(const scene_transfer *self, const scene_rows *rows)
{
    cvy_entity *named = cvy_table_entities(rows->to);
    cvy_index_take_many(self->scene->to, named + rows->row, rows->count);
    for (row_range range = {0}; next_row_range(self, rows, &range);) {
        for (size_t i = 0; i < range.count; i++) {
            cvy_mark_set(self->scene->from, cvy_table_entities(rows->from)[range.begin + i],
                         (uint32_t)named[range.to_row + i] + 1);
        }
    }
}

static cvy_entity map_across(void *context, cvy_entity entity)
{
    const cvy_scene *scene = context;
    uint32_t mark = cvy_index_find(&scene->from->index, entity) ? cvy_mark_get(scene->from, entity) : 0;
    return mark ? cvy_entity_make(mark - 1, scene->to->index.records.items[mark - 1].generation) : 0;
}

static void settle_column(const scene_transfer *self, const scene_rows *rows, const cvy_column *column)
{
    const cvy_scene *scene = self->scene;
    const cvy_type *type = &column->component->type;
    for (row_range range = {0}; scene->copying && type->copy && next_row_range(self, rows, &range);) {
        cvy_values_separate(&scene->to->context, type, cvy_column_at(column, range.to_row), range.count,
                            cvy_column_at(cvy_table_column(rows->from, column->key), range.begin),
                            type->size);
    }
    if (column->component->has_entities) {
        cvy_values_map_entities(type, cvy_column_at(column, rows->row), rows->count, map_across,
                                (void *)scene);
    }
    for (size_t i = 0; column->component == scene->to->types.links && i < rows->count; i++) {
        cvy_links *links = cvy_column_at(column, rows->row + i);
        if (!links->parent) {
            links->previous_sibling = links->next_sibling = 0;
        }
    }
}

static void spawn_scene_rows(const scene_transfer *self, const scene_rows *rows)
{
    for (size_t i = 1; i < rows->to->stored; i++) {
        if (cvy_column_is_component(&rows->to->columns[i])) {
            settle_column(self, rows, &rows->to->columns[i]);
        }
    }
    CVY_ASSERT(rows->row == rows->to->count);
    cvy_commit_spawns(self->scene->to, rows->to, rows->count, true, NULL);
}

/* Lets go of what the rows have in the source, apart from the rows themselves. */
static void release_scene_rows(const scene_transfer *self, const scene_rows *rows)
{
    cvy_store *from = self->scene->from;
    for (row_range range = {0}; next_row_range(self, rows, &range);) {
        for (size_t i = 1; i < rows->from->stored; i++) {
            const cvy_column *column = &rows->from->columns[i];
            if (buffer_type_in(column) && !self->takes_spills) {
                cvy_values_drop(&from->context, &column->component->type, cvy_column_at(column, range.begin),
                                range.count);
            }
            for (size_t row = range.begin;
                 column->component == from->types.links && row < range.begin + range.count; row++) {
                cvy_entity parent = ((const cvy_links *)cvy_column_at(column, row))->parent;
                if (parent && !cvy_mark_get(from, parent)) {
                    cvy_tree_detach(from, cvy_table_entities(rows->from)[row]);
                }
            }
        }
    }
}

/* Last row first, so that a hole is never filled with a row that has yet to go. */
static void unmark_scene_rows(cvy_store *from, const scene_rows *rows, bool ending)
{
    for (size_t row = rows->from->count; row-- > 0;) {
        cvy_entity entity = cvy_table_entities(rows->from)[row];
        if (ending && cvy_mark_get(from, entity)) {
            cvy_commit_entity(from, entity, cvy_nowhere(from), CVY_NOTHING_COPIED);
        }
        cvy_mark_set(from, entity, 0);
    }
}

static bool sparse_value_goes(const cvy_scene *scene, const cvy_sparse_set *set, size_t place)
{
    return !cvy_type_is_local(&set->component->type) && cvy_mark_get(scene->from, set->entities[place]);
}

static cvy_result stage_scene_set(const scene_transfer *self, const cvy_sparse_set *theirs)
{
    cvy_store *to = self->scene->to;
    cvy_component *ours = NULL;
    cvy_result result = CVY_OK;
    for (size_t id = 0, place = 0; !result && (place = cvy_sparse_seek(theirs, &id)) != CVY_NO_PLACE; id++) {
        if (!sparse_value_goes(self->scene, theirs, place)) {
            continue;
        }
        if (!ours) {
            result = meet_component(to, theirs->component, &ours);
            if (!result && self->scene->copying) {
                result = cvy_component_check_copy(&to->context, ours, "copy a scene");
            }
            if (!result &&
                (!cvy_sparse_keep(to, ours) || cvy_sparse_expect(to, ours->set, NULL, self->total))) {
                result = CVY_ERROR_MEMORY;
            }
        }
        result = result ? result : cvy_sparse_stage(to, ours->set, cvy_sparse_value(theirs, place), 1, false);
    }
    return result;
}

static void deliver_scene_set(const cvy_scene *scene, cvy_sparse_set *theirs)
{
    const cvy_component *ours = cvy_component_counterpart(&scene->to->types, theirs->component);
    for (size_t id = 0, place = 0; (place = cvy_sparse_seek(theirs, &id)) != CVY_NO_PLACE; id++) {
        if (sparse_value_goes(scene, theirs, place)) {
            const cvy_entity entity = map_across((void *)scene, theirs->entities[place]);
            void *value = cvy_sparse_value(ours->set, ours->set->count);
            if (scene->copying && ours->type.copy) {
                cvy_values_separate(&scene->to->context, &ours->type, value, 1,
                                    cvy_sparse_value(theirs, place), 0);
            }
            cvy_values_map_entities(&ours->type, value, ours->has_entities, map_across, (void *)scene);
            cvy_sparse_commit(scene->to, ours->set, entity, cvy_table_of_entity(scene->to, entity));
        }
    }
    /* A value with hooks has moved as it is, but a buffer's items were copied. */
    for (size_t id = 0, place = 0; !scene->copying && (place = cvy_sparse_seek(theirs, &id)) != CVY_NO_PLACE;
         id++) {
        if (sparse_value_goes(scene, theirs, place)) {
            cvy_sparse_remove(scene->from, theirs, place,
                              cvy_table_of_entity(scene->from, theirs->entities[place]),
                              ours->type.item_size != 0);
        }
    }
}

static void deliver_scene(const scene_transfer *self)
{
    const cvy_scene *scene = self->scene;
    for (size_t i = 0; i < self->tables.count; i++) {
        take_scene_ids(self, &self->tables.items[i]);
    }
    for (size_t i = 0; i < self->tables.count; i++) {
        spawn_scene_rows(self, &self->tables.items[i]);
    }
    for (size_t i = 0; i < scene->from->sparse_sets.count; i++) {
        deliver_scene_set(scene, scene->from->sparse_sets.items[i]);
    }
    for (size_t i = 0; i < scene->handle_count; i++) {
        scene->handles[i] = map_across((void *)scene, scene->handles[i]);
    }
    for (size_t i = 0; !scene->copying && i < self->tables.count; i++) {
        release_scene_rows(self, &self->tables.items[i]);
    }
}

cvy_result cvy_scene_carry(const cvy_scene *scene)
{
    cvy_store *to = scene->to;
    cvy_store *from = scene->from;
    scene_transfer self = {.scene = scene,
                           .takes_spills =
                               !scene->copying && !memcmp(&to->context.allocator, &from->context.allocator,
                                                          sizeof to->context.allocator)};
    if (!cvy_store_reserve_marks(from) ||
        !cvy_vector_grow(&to->context.allocator, &self.tables.items, &self.tables.capacity, 0,
                         from->tables.count, sizeof(scene_rows))) {
        return cvy_fail_memory(&to->context, "listing the entities of a scene");
    }
    mark_scene(&self);
    cvy_result result = reserve_scene(&self);
    for (size_t i = 0; i < self.tables.count && !result; i++) {
        result = copy_scene_rows(&self, &self.tables.items[i]);
    }
    for (size_t i = 0; i < from->sparse_sets.count && !result; i++) {
        result = stage_scene_set(&self, from->sparse_sets.items[i]);
    }
    /* A blob's handle can lie anywhere, in another blob too, so every blob goes. */
    result = result ? result : cvy_blobs_share(to, from);
    if (result) {
        drop_separated(&self);
        cvy_sparse_unstage(to);
    } else {
        deliver_scene(&self);
    }
    for (size_t i = 0; i < self.tables.count; i++) {
        unmark_scene_rows(from, &self.tables.items[i], !result && !scene->copying);
    }
    CVY_FREE(&to->context.allocator, &self.tables);
    return result;
}
