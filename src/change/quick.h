/* Short ways for the commonest direct calls: plain data, and tables that exist and have room. Each does what
 * the general call would, or nothing, and then says so. */
#ifndef COVEY_CHANGE_QUICK_H
#define COVEY_CHANGE_QUICK_H

#include "change/change.h"
#include "change/rows.h"

/* Copies `middle` to `to`, and then `from` to `middle`. Any two may be the same. */
CVY_INLINE void cvy_bytes_shift(void *to, void *middle, const void *from, size_t size)
{
    if (size == 12) {
        memmove(to, middle, 8);
        memmove((char *)to + 8, (char *)middle + 8, 4);
        memmove(middle, from, 8);
        memmove((char *)middle + 8, (const char *)from + 8, 4);
    } else if (size == 4) {
        memmove(to, middle, 4);
        memmove(middle, from, 4);
    } else if (size == 8) {
        memmove(to, middle, 8);
        memmove(middle, from, 8);
    } else {
        memmove(to, middle, size);
        memmove(middle, from, size);
    }
}

/* True if a value can be taken unchecked. */
CVY_INLINE bool cvy_value_is_plain(const cvy_component *component, const cvy_type *type, const void *data)
{
    return cvy_type_is_plain(type) && cvy_component_recognises(component, type) &&
           !(CVY_UNLIKELY(component->has_entities) && data && cvy_value_holds_pending(type, data));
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
            cvy_cell_stamp(store, (cvy_cell){from, column, record->row});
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
