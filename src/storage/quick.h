/* Short ways for the commonest direct calls: plain data, and tables that exist and have room. Each does what
 * the general call would, or nothing, and then says so. */
#ifndef COVEY_STORAGE_QUICK_H
#define COVEY_STORAGE_QUICK_H

#include "storage/change.h"
#include "storage/rows.h"

/* True if a value can be taken unchecked. */
CVY_INLINE bool cvy_value_is_plain(const cvy_component *component, const cvy_type *type, const void *data)
{
    return cvy_component_recognises_plain(component, type) &&
           !(CVY_UNLIKELY(component->has_entities) && data && cvy_value_holds_pending(type, data));
}

/* Compares all of two descriptors up to their destroy hooks, sixteen bytes at a time. */
CVY_INLINE bool cvy_types_begin_alike(const cvy_type *a, const cvy_type *b)
{
    typedef uint64_t pair __attribute__((vector_size(16)));
    _Static_assert(offsetof(cvy_type, save) == 4 * sizeof(pair), "four pairs");
    pair differences = {0, 0};
    for (size_t at = 0; at < offsetof(cvy_type, save); at += sizeof(pair)) {
        pair left;
        pair right;
        memcpy(&left, (const char *)a + at, sizeof left);
        memcpy(&right, (const char *)b + at, sizeof right);
        differences |= left ^ right;
    }
    return !(differences[0] | differences[1]);
}

/* Spawns if the values have the types of the store's recipe, in its order. Otherwise zero. */
CVY_INLINE cvy_entity cvy_quick_spawn(cvy_store *store, const cvy_value *values, size_t count)
{
    cvy_table *table = store->recipe.table;
    const uint32_t row = table->count;
    if (CVY_UNLIKELY(count != store->recipe.count || row == table->capacity ||
                     !cvy_index_has_room(&store->index))) {
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        const cvy_ingredient *known = &store->recipe.ingredients[i];
        const cvy_type *type = values[i].type;
        if (CVY_UNLIKELY(!type || !cvy_types_begin_alike(&known->type, type) ||
                         cvy_value_has_unknown_bits(&values[i]))) {
            return 0;
        }
        if (CVY_UNLIKELY(known->is_special)) {
            if (values[i].data && cvy_value_holds_pending(type, values[i].data)) {
                return 0;
            }
            if (known->switches) {
                known->switches->data[row] = 0;
            }
        }
        const size_t size = known->type.size;
        if (size) {
            cvy_bytes_copy(known->column->data + row * size, values[i].data, size);
        }
    }
    cvy_entity entity = cvy_index_take(&store->index);
    store->index.alive++;
    cvy_table_entities(table)[row] = entity;
    cvy_index_place(&store->index, entity, table->id, row, store->stamp);
    cvy_mark_set(cvy_table_mark(table, table->columns, row), store->version, store->stamp);
    cvy_table_set_count(store, table, row + (size_t)1);
    return entity;
}

/* Copies an entity along a plain edge and fills its hole, in one pass over the columns. */
CVY_INLINE void cvy_quick_move(cvy_store *store, cvy_table *from, uint32_t row, const cvy_neighbour *edge,
                               bool adds, const void *data)
{
    cvy_table *to = edge->table;
    const size_t to_row = to->count;
    const uint32_t last = from->count - 1;
    const size_t odd = edge->column;
    if (adds && to->columns[odd].size) {
        cvy_bytes_copy(cvy_column_at(&to->columns[odd], to_row), data, to->columns[odd].size);
    }
    for (size_t i = 1, stored = from->stored; i < stored; i++) {
        const size_t size = from->columns[i].size;
        char *values = from->columns[i].data;
        char *target = adds       ? to->columns[i + (i >= odd)].data + to_row * size
                       : i == odd ? values + row * size
                                  : to->columns[i - (i > odd)].data + to_row * size;
        cvy_bytes_shift(target, values + row * size, values + last * size, size);
    }
    const cvy_entity *entities = cvy_table_entities(from);
    cvy_row_place(store, to, (uint32_t)to_row, entities[row]);
    if (row != last) {
        cvy_row_place(store, from, row, entities[last]);
    }
    cvy_table_set_count(store, to, to_row + 1);
    cvy_table_set_count(store, from, last);
}

/* Adds, sets or removes. */
CVY_INLINE bool cvy_quick_change(cvy_store *store, cvy_entity entity, cvy_change_kind kind,
                                 const cvy_type *type, const void *data)
{
    const cvy_record *record = cvy_index_match(&store->index, entity);
    if (CVY_UNLIKELY(!record || !type)) {
        return false;
    }
    cvy_table *from = cvy_table_of_record(store, record);
    cvy_column *column = kind == CVY_CHANGE_SET ? cvy_table_column(from, type->key) : NULL;
    if (column) {
        bool plain =
            column->size && !(type->kind & CVY_MANAGED_) && cvy_value_is_plain(column->component, type, data);
        void *value = plain ? cvy_column_at(column, record->row) : NULL;
        if (value && value != data) {
            cvy_cell_mark(store, (cvy_cell){from, column, record->row});
            cvy_bytes_copy(value, data, column->size);
        }
        return value && value != data;
    }
    const cvy_neighbour *edge = &from->edges[cvy_key_home(type->key) % CVY_TABLE_EDGES];
    const bool adds = kind != CVY_CHANGE_REMOVE;
    if (CVY_UNLIKELY(!edge->is_plain || edge->adds != adds || edge->component->type.key != type->key ||
                     edge->table->count == edge->table->capacity ||
                     !cvy_value_is_plain(edge->component, type, data))) {
        return false;
    }
    cvy_quick_move(store, from, record->row, edge, adds, data);
    return true;
}

#endif
