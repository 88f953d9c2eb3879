/* Changes one entity. */
#include "change/change.h"

#include "change/links.h"
#include "change/sparse.h"

const char *cvy_change_verb(cvy_change_kind kind)
{
    static const char *const verbs[] = {
        [CVY_CHANGE_ADD] = "add",         [CVY_CHANGE_SET] = "set",       [CVY_CHANGE_APPEND] = "append to",
        [CVY_CHANGE_REMOVE] = "remove",   [CVY_CHANGE_ENABLE] = "enable", [CVY_CHANGE_DISABLE] = "disable",
        [CVY_CHANGE_DESTROY] = "destroy",
    };
    return verbs[kind];
}

static cvy_result check_items(cvy_store *store, const cvy_change *change)
{
    const cvy_type *type = &change->component->type;
    if (change->count && !change->data) {
        return cvy_fail(&store->context, CVY_ERROR_ARGUMENT, "the items to append to %s are null",
                        type->name);
    }
    if (change->count > CVY_MAX_BUFFER_ITEMS) {
        return cvy_fail(&store->context, CVY_ERROR_LIMIT,
                        "%zu more items in buffer %s would pass CVY_MAX_BUFFER_ITEMS", change->count,
                        type->name);
    }
    cvy_component item = {.type = cvy_type_read(type), .has_entities = change->component->has_entities};
    item.type.item_size = 0;
    cvy_result result = CVY_OK;
    for (size_t i = 0; item.has_entities && i < change->count && !result; i++) {
        result = cvy_value_check(&store->context, &item, (const char *)change->data + i * type->item_size);
    }
    return result;
}

cvy_result cvy_change_prepare(cvy_store *store, cvy_change *change, const cvy_type *type)
{
    if (change->kind == CVY_CHANGE_DESTROY) {
        return CVY_OK;
    }
    cvy_result result = cvy_component_resolve(&store->types, type, &change->component);
    result = result ? result : cvy_type_check_local(&store->context, type);
    if (result) {
        return result;
    }
    const char *fault = cvy_change_fault(change->kind, type);
    if (fault) {
        return cvy_fail(&store->context, CVY_ERROR_TYPE, "cannot %s %s, which %s",
                        cvy_change_verb(change->kind), type->name, fault);
    }
    return change->kind == CVY_CHANGE_APPEND
               ? check_items(store, change)
               : cvy_value_check(&store->context, change->component, change->data);
}

cvy_table *cvy_change_destination(cvy_store *store, cvy_table *table, const cvy_change *change)
{
    if (change->component && cvy_type_is_sparse(&change->component->type)) {
        return table;
    }
    uint64_t key = change->component ? change->component->type.key : 0;
    return cvy_destination(store, table, change->kind, key, key && cvy_table_column(table, key), true);
}

bool cvy_edge_find(cvy_store *store, cvy_table *table, uint64_t key, cvy_table_edge *edge)
{
    cvy_column *column = cvy_table_column(table, key);
    /* Following an edge overwrites the value that is removed, before a subscriber could read it. */
    const bool is_followed = column && column->component->subscribers;
    cvy_table *to = table->id && !(table->traits & CVY_TABLE_DESTROYED) && !is_followed
                        ? cvy_destination(store, table, column ? CVY_CHANGE_REMOVE : CVY_CHANGE_ADD, key,
                                          column != NULL, false)
                        : NULL;
    column = to && !column ? cvy_table_column(to, key) : column;
    if (!to || !column || (column->component->type.kind & CVY_ENABLEABLE)) {
        return false;
    }
    *edge = (cvy_table_edge){to, column};
    return true;
}

void cvy_change_move(cvy_store *store, cvy_entity entity, cvy_table *to)
{
    const cvy_record *record = cvy_record_of(&store->index, entity);
    cvy_table *from = cvy_table_of_record(store, record);
    if (from->traits & ~to->traits & CVY_TABLE_LINKS) {
        cvy_tree_detach(store, entity);
    }
    cvy_rows_drop(store, from, record->row, 1, to);
    cvy_commit_entity(store, entity, to, CVY_NOTHING_COPIED);
}

/* Writes the change into a row of the table that it leads to. */
static cvy_result write_change(cvy_store *store, cvy_table *table, uint32_t row, const cvy_change *change)
{
    const cvy_type *type = &change->component->type;
    bool switches = change->kind == CVY_CHANGE_ENABLE || change->kind == CVY_CHANGE_DISABLE;
    cvy_cell cell = {table, cvy_table_column(table, switches ? cvy_switch_key(type->key) : type->key), row};
    if (!cell.column || !cell.column->size || change->kind == CVY_CHANGE_ADD) {
        return CVY_OK;
    }
    if (switches) {
        *(char *)cvy_cell_value(cell) = (char)(change->kind == CVY_CHANGE_DISABLE);
    } else if (change->kind == CVY_CHANGE_APPEND || row < table->count) {
        return cvy_change_cell(store, cell, change->kind, change->data, change->count);
    } else if (!cvy_value_adopt(&store->context, change->component, cvy_cell_value(cell), change->data)) {
        return cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while setting buffer %s",
                        type->name);
    }
    cvy_cell_stamp(store, cell);
    return CVY_OK;
}

/* Growing a table moves its values. The change's data may be one of them or a buffer's inline items, and so
 * may the items of a buffer that it sets. */
static CVY_NOINLINE cvy_result grow_for_change(cvy_store *store, cvy_table *table, cvy_change *change)
{
    const cvy_type *type = change->data ? &change->component->type : NULL;
    const char *source = change->data;
    char *buffer = NULL;
    if (type && type->item_size && change->kind == CVY_CHANGE_SET &&
        ((const cvy_buffer *)change->data)->spilled) {
        if (!CVY_RESERVE(&store->context.allocator, &store->workspace.bytes, type->size)) {
            return cvy_fail_memory(&store->context, "setting a buffer");
        }
        change->data = buffer = memcpy(store->workspace.bytes.items, source, type->size);
        source = cvy_buffer_items(type, buffer);
    }
    const cvy_column *holder = NULL;
    for (const cvy_column *column = table->columns; source && column < table->columns + table->stored;
         column++) {
        holder = cvy_lies_in(source, column->data, (size_t)table->count * column->size) ? column : holder;
    }
    const size_t offset = holder ? (size_t)(source - holder->data) : 0;
    const cvy_result result = cvy_table_reserve(store, table, table->count + (size_t)1);
    if (holder && buffer) {
        cvy_buffer_point(type, buffer, holder->data + offset, ((const cvy_buffer *)change->data)->spilled);
    } else if (holder) {
        change->data = holder->data + offset;
    }
    return result;
}

cvy_result cvy_change_entity(cvy_store *store, cvy_entity entity, const cvy_change *change)
{
    const cvy_type *type = change->component ? &change->component->type : NULL;
    const cvy_record *record = cvy_index_find(&store->index, entity);
    cvy_table *from = record ? cvy_table_of_record(store, record) : NULL;
    bool gives = type && cvy_change_gives(change->kind);
    if (!from || (gives && !cvy_table_accepts(from, type))) {
        return cvy_fail_entity(store, entity, cvy_change_verb(change->kind), type ? type->name : NULL);
    }
    if (type && cvy_type_is_sparse(type)) {
        return cvy_sparse_change(store, entity, from, change);
    }
    /* Destroying a leaf concerns nobody else. A change to its inherited tags makes its ancestors' trees
     * uneven.
     */
    if ((from->traits & CVY_TABLE_LINKS) && cvy_change_reaches_descendants(change) &&
        (type || cvy_links_find(store, entity)->first_child)) {
        return cvy_change_many(store, &(cvy_selection){.entities = &entity, .count = 1}, 1, change, NULL);
    }
    cvy_table *to = cvy_change_destination(store, from, change);
    if (!to) {
        return CVY_ERROR_MEMORY;
    }
    if (to == from) {
        return type ? write_change(store, from, record->row, change) : CVY_OK;
    }
    cvy_change moved = *change;
    cvy_result result = to->id && to->count == to->capacity ? grow_for_change(store, to, &moved) : CVY_OK;
    if (result) {
        return result;
    }
    if (!gives) {
        cvy_change_move(store, entity, to);
        return CVY_OK;
    }
    /* The new row is finished first, since that can fail, and its value may come from the row that will fill
     * the hole. */
    cvy_move_copy_values(&(cvy_move){from, to, {.first = record->row, .count = 1}, .to_row = to->count});
    result = write_change(store, to, to->count, &moved);
    if (!result) {
        cvy_commit_entity(store, entity, to, CVY_NEW_ROW_WRITTEN);
    }
    return result;
}
