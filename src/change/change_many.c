/* Changes a selection of entities: whole tables at once, and lists one entity at a time. */
#include "change/change.h"

#include "change/sparse.h"
#include "change/tree.h"

/* One change on its way over a selection. */
typedef struct sweep {
    cvy_store *store;
    const cvy_change *change;
    size_t reached, skipped;
    const void *value; /* the value to set, in memory that the sweep does not move */
    char *buffers;     /* when setting a spilled buffer, a finished copy for each entity reached */
    size_t buffers_used;
} sweep;

static bool table_refuses(const cvy_table *table, const cvy_change *change)
{
    return cvy_change_gives(change->kind) && !cvy_table_accepts(table, &change->component->type);
}

static const cvy_entity *selected_entities(const cvy_selection *selection)
{
    return selection->table ? cvy_table_entities(selection->table) : selection->entities;
}

static bool selects_links(const cvy_store *store, const cvy_selection *selections, size_t count)
{
    for (const cvy_selection *selection = selections; store->tables.any_needs_teardown && count--;
         selection++) {
        if (selection->table && (selection->table->traits & CVY_TABLE_LINKS)) {
            return true;
        }
        for (size_t i = 0; !selection->table && i < selection->count; i++) {
            if (cvy_links_find(store, selection->entities[i])) {
                return true;
            }
        }
    }
    return false;
}

/* Lists the entity and its descendants. It passes over a tree whose root is listed already, and over the
 * descendants in a tree that is known to need no change. `tag_bit` is that of the change's tag, or zero. */
static bool list_tree(cvy_store *store, cvy_entity root, const cvy_change *change, uint32_t tag_bit)
{
    if (!cvy_index_find(&store->index, root)) {
        return CVY_PUSH(&store->context.allocator, &store->workspace.entities, root);
    }
    for (cvy_entity at = root; at;) {
        bool listed = cvy_mark_get(store, at) != 0;
        if (!listed && !CVY_PUSH(&store->context.allocator, &store->workspace.entities, at)) {
            return false;
        }
        cvy_mark_set(store, at, 1);
        bool is_done = false;
        if (cvy_tree_uniform_tags(store, at) & tag_bit) {
            is_done = cvy_table_has(cvy_table_of_entity(store, at), change->component) ==
                      cvy_change_gives(change->kind);
            if (!is_done) {
                cvy_tree_forget_uniform(store, at, tag_bit);
            }
        }
        at = cvy_tree_next(store, root, at, listed || is_done);
    }
    return true;
}

/* Notes that the trees of the listed entities are now uniform in a tag. */
static void note_listed_trees(cvy_store *store, uint32_t tag_bit)
{
    const cvy_entity_list *listed = &store->workspace.entities;
    const bool notes = cvy_tree_prepare_notes(store, listed->count);
    for (size_t i = 0; notes && i < listed->count; i++) {
        if (cvy_index_find(&store->index, listed->items[i])) {
            cvy_tree_note_uniform(store, listed->items[i], tag_bit);
        }
    }
}

static cvy_result list_descendants(cvy_store *store, const cvy_selection *selections, size_t count,
                                   const cvy_change *change, uint32_t tag_bit)
{
    store->workspace.entities.count = 0;
    bool whole = cvy_store_reserve_marks(store);
    for (const cvy_selection *selection = selections; whole && selection < selections + count; selection++) {
        for (size_t i = 0; whole && i < selection->count; i++) {
            whole = list_tree(store, selected_entities(selection)[i], change, tag_bit);
        }
    }
    for (size_t i = 0; i < store->workspace.entities.count; i++) {
        if (cvy_index_find(&store->index, store->workspace.entities.items[i])) {
            cvy_mark_set(store, store->workspace.entities.items[i], 0);
        }
    }
    return whole ? CVY_OK : cvy_fail_memory(&store->context, "listing descendants");
}

static cvy_result reserve_rows(sweep *self, cvy_table *from, size_t count)
{
    if (!from || table_refuses(from, self->change)) {
        self->skipped += count;
        return CVY_OK;
    }
    self->reached += count;
    cvy_table *to = cvy_change_destination(self->store, from, self->change);
    if (!to) {
        return CVY_ERROR_MEMORY;
    }
    return to == from || !to->id ? CVY_OK : cvy_table_expect(self->store, to, count);
}

static bool changes_sparse_type(const sweep *self)
{
    return self->change->component && cvy_type_is_sparse(&self->change->component->type);
}

/* Makes room in a sparse set for the entities of a selection, which are among those reached so far. */
static cvy_result reserve_holders(const sweep *self, const cvy_selection *selection)
{
    cvy_store *store = self->store;
    cvy_sparse_set *set = cvy_sparse_keep(store, self->change->component);
    if (!set) {
        return CVY_ERROR_MEMORY;
    }
    const size_t most = CVY_MIN(set->count + self->reached, store->index.alive);
    cvy_result result = cvy_sparse_reserve(&store->context.allocator, set, most)
                            ? CVY_OK
                            : cvy_sparse_fail(store, set->component);
    for (size_t i = 0; i < selection->count && !result; i++) {
        const cvy_entity *entity = &selected_entities(selection)[i];
        result = cvy_sparse_expect(store, set, entity, cvy_index_find(&store->index, *entity) != NULL);
    }
    return result;
}

static cvy_result reserve_selection(sweep *self, const cvy_selection *selection)
{
    if (selection->table) {
        return reserve_rows(self, selection->table, selection->count);
    }
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < selection->count && !result; i++) {
        const cvy_record *record = cvy_index_find(&self->store->index, selection->entities[i]);
        result = reserve_rows(self, record ? cvy_table_of_record(self->store, record) : NULL, 1);
    }
    return result;
}

/* Copies the value aside, since it may be one that the sweep moves or overwrites. A value with hooks cannot
 * be, as the user has handed it over. */
static cvy_result stage_value(sweep *self)
{
    cvy_store *store = self->store;
    const cvy_type *type = &self->change->component->type;
    if (!self->value || !type->size || type->copy || type->destroy) {
        return cvy_component_check_copy(&store->context, self->change->component, "set it on many entities");
    }
    if (!CVY_RESERVE(&store->context.allocator, &store->workspace.bytes, type->size)) {
        return cvy_fail_memory(&store->context, "setting a value on many entities");
    }
    self->value = memcpy(store->workspace.bytes.items, self->value, type->size);
    if (type->item_size &&
        !cvy_values_separate(&store->context, type, store->workspace.bytes.items, 1, NULL, 0)) {
        self->value = NULL;
        return cvy_fail_memory(&store->context, "copying a buffer");
    }
    return CVY_OK;
}

static cvy_result copy_buffers(sweep *self)
{
    const cvy_type *type = &self->change->component->type;
    if (!type->item_size || !self->value || !((const cvy_buffer *)self->value)->spilled || !self->reached) {
        return CVY_OK;
    }
    self->buffers = cvy_allocate(&self->store->context.allocator,
                                 cvy_block_bytes(0, self->reached, type->size), type->alignment);
    if (self->buffers) {
        cvy_bytes_repeat(self->buffers, self->value, type->size, self->reached);
        if (cvy_values_separate(&self->store->context, type, self->buffers, self->reached, NULL, 0)) {
            return CVY_OK;
        }
    }
    return cvy_fail_memory(&self->store->context, "copying a buffer to many entities");
}

/* Sets some consecutive values. `fresh` ones are zero, and have only just been added. */
static void write_values(sweep *self, char *values, size_t count, bool fresh)
{
    const cvy_type *type = &self->change->component->type;
    cvy_values_drop(&self->store->context, type, values, fresh ? 0 : count);
    if (self->buffers) {
        memcpy(values, self->buffers + self->buffers_used * type->size, count * type->size);
        self->buffers_used += count;
    } else {
        cvy_bytes_repeat(values, self->value, type->size, count);
        cvy_values_separate(&self->store->context, type, values, self->value ? count : 0, self->value, 0);
    }
}

/* Writes the change into rows of the table that it leads to. `fresh` rows have only just got the component.
 */
static void write_rows(sweep *self, cvy_table *table, size_t row, size_t count, bool fresh)
{
    cvy_change_kind kind = self->change->kind;
    if (kind != CVY_CHANGE_SET && kind != CVY_CHANGE_ENABLE && kind != CVY_CHANGE_DISABLE) {
        return;
    }
    const cvy_type *type = &self->change->component->type;
    const cvy_column *column =
        cvy_table_column(table, kind == CVY_CHANGE_SET ? type->key : cvy_switch_key(type->key));
    if (!column || !column->size) {
        return;
    }
    char *values = cvy_column_at(column, row);
    cvy_rows_stamp(self->store, table, column, row, count);
    if (kind == CVY_CHANGE_SET) {
        cvy_journal_written(table, column, row, fresh ? 0 : count);
        write_values(self, values, count, fresh);
    } else {
        memset(values, kind == CVY_CHANGE_DISABLE, count);
    }
}

/* Adding a zeroed value, for which there is room, cannot fail, and neither can removing one. */
static void sweep_holder(sweep *self, cvy_entity entity, const cvy_table *table)
{
    cvy_component *component = self->change->component;
    const bool sets = self->change->kind == CVY_CHANGE_SET;
    const bool fresh = !cvy_held_find(self->store, entity, component).is_held;
    cvy_sparse_change(
        self->store, entity, table,
        &(cvy_change){.kind = sets ? CVY_CHANGE_ADD : self->change->kind, .component = component});
    if (sets && component->type.size) {
        write_values(self, cvy_value_edit(self->store, entity, component), 1, fresh);
    }
}

static void sweep_table(sweep *self, cvy_table *from, size_t count)
{
    cvy_table *to = cvy_change_destination(self->store, from, self->change);
    if (to == from) {
        /* Rows beyond `count` came from another selected table, and are done. */
        write_rows(self, from, 0, count, false);
        return;
    }
    CVY_ASSERT(count == from->count);
    cvy_rows_drop(self->store, from, 0, count, to);
    cvy_commit_table(self->store, from, to);
    write_rows(self, to, to->count - count, count, true);
}

static void sweep_entity(sweep *self, cvy_entity entity)
{
    const cvy_record *record = cvy_index_find(&self->store->index, entity);
    cvy_table *from = record ? cvy_table_of_record(self->store, record) : NULL;
    if (!from || table_refuses(from, self->change)) {
        return;
    }
    if (changes_sparse_type(self)) {
        sweep_holder(self, entity, from);
        return;
    }
    cvy_table *to = cvy_change_destination(self->store, from, self->change);
    if (to != from) {
        cvy_change_move(self->store, entity, to);
    }
    write_rows(self, to, record->row, 1, to != from);
}

/* Most entities need no teardown. The list says which rows will be holes, so those are fetched early. */
static void destroy_listed(sweep *self, const cvy_entity *entities, size_t count)
{
    enum {
        AHEAD = 6
    };
    cvy_store *store = self->store;
    cvy_table *nowhere = cvy_nowhere(store);
    for (size_t i = 0; i < count; i++) {
        const cvy_record *later = cvy_index_find(&store->index, entities[CVY_MIN(i + AHEAD, count - 1)]);
        const cvy_table *ahead = later ? cvy_table_of_record(store, later) : NULL;
        for (size_t k = 0; ahead && k < ahead->stored; k++) {
            CVY_PREFETCH(cvy_column_at(&ahead->columns[k], later->row));
        }
        if (ahead && ahead->count > AHEAD) {
            cvy_prefetch_record(&store->index,
                                cvy_table_entities(ahead)[ahead->count - 1 - AHEAD]); /* a filler's */
        }
        const cvy_record *record = cvy_index_find(&store->index, entities[i]);
        cvy_table *from = record ? cvy_table_of_record(store, record) : NULL;
        if (CVY_UNLIKELY(!from || (from->traits & CVY_TABLE_NEEDS_TEARDOWN))) {
            sweep_entity(self, entities[i]);
        } else {
            CVY_ASSUME(from->id && !nowhere->id);
            cvy_commit_one(store, entities[i], from, record->row, nowhere, CVY_NOTHING_COPIED);
        }
    }
}

static void sweep_selection(sweep *self, const cvy_selection *selection)
{
    if (!selection->table && self->change->kind == CVY_CHANGE_DESTROY) {
        destroy_listed(self, selection->entities, selection->count);
    } else if (!selection->table || changes_sparse_type(self)) {
        for (size_t i = 0; i < selection->count; i++) {
            sweep_entity(self, selected_entities(selection)[i]);
        }
    } else if (selection->count && !table_refuses(selection->table, self->change)) {
        sweep_table(self, selection->table, selection->count);
    }
}

static void release_value(sweep *self, bool applied)
{
    const cvy_type *type = &self->change->component->type;
    if (self->buffers) {
        cvy_release(&self->store->context.allocator, self->buffers, self->reached * type->size,
                    type->alignment);
    }
    bool staged = self->value != self->change->data;
    if (self->value && (type->item_size ? staged : applied)) {
        cvy_values_drop(&self->store->context, type, (void *)self->value, 1);
    }
}

cvy_result cvy_change_many(cvy_store *store, const cvy_selection *selections, size_t count,
                           const cvy_change *change, uint64_t *skipped)
{
    cvy_selection family = {0};
    uint32_t tag_bit = 0;
    if (cvy_change_reaches_descendants(change) && selects_links(store, selections, count)) {
        tag_bit = change->component ? cvy_tree_tag_bit(store, change->component) : 0;
        if (list_descendants(store, selections, count, change, tag_bit)) {
            return CVY_ERROR_MEMORY;
        }
        family = (cvy_selection){.entities = store->workspace.entities.items,
                                 .count = store->workspace.entities.count};
        selections = &family;
        count = 1;
    }
    bool sets = change->kind == CVY_CHANGE_SET;
    sweep self = {.store = store, .change = change, .value = change->data};
    cvy_result result = sets ? stage_value(&self) : CVY_OK;
    store->tables.reservation++;
    for (size_t i = 0; i < count && !result; i++) {
        result = reserve_selection(&self, &selections[i]);
        if (!result && changes_sparse_type(&self) && cvy_change_gives(change->kind)) {
            result = reserve_holders(&self, &selections[i]);
        }
    }
    if (sets && !result) {
        result = copy_buffers(&self);
    }
    for (size_t i = 0; i < count && !result; i++) {
        sweep_selection(&self, &selections[i]);
    }
    if (sets) {
        release_value(&self, !result);
    }
    if (tag_bit && !result) {
        note_listed_trees(store, tag_bit);
    }
    if (skipped && !result) {
        *skipped += self.skipped;
    }
    return result;
}
