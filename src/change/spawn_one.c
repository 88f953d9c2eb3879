/* Spawns single entities quickly. A program spawns from a limited number of lists of types, each many times,
 * so the store remembers for every such list which table it leads to and where each value goes. */
#include "change/spawn.h"

#include "change/commit.h"
#include "change/ids.h"

enum {
    LAYOUTS_PER_TABLE =
        8 /* several places in a program may list one table's types; beyond that, start afresh */
};

/* Addresses only say where to look: a descriptor may have changed, so each spawn compares it again. */
CVY_INLINE uint64_t hash_of_descriptors(const cvy_value *values, size_t count)
{
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++) {
        hash = 9 * hash + (uintptr_t)values[i].type;
    }
    return hash;
}

CVY_INLINE bool fits_place(const cvy_value *value, const cvy_spawn_place *place)
{
    const cvy_type *type = value->type;
    return type && cvy_known_key_of(type) == place->key && cvy_layout_of(type) == place->layout &&
           type->kind == place->kind && type->fields == place->fields &&
           !(type->item_size | (uintptr_t)type->copy | (uintptr_t)type->destroy) &&
           !cvy_value_has_unknown_bits(value);
}

static CVY_NOINLINE bool some_value_holds_pending(const cvy_spawn_layout *layout, const cvy_value *values)
{
    for (size_t i = 0; i < layout->count; i++) {
        if (cvy_plain_value_holds_pending(layout->places[i].column->component, values[i].data)) {
            return true;
        }
    }
    return false;
}

/* True if the values are of the layout's types and need no closer look, and its table has room. */
CVY_INLINE bool fits_layout(const cvy_spawn_layout *layout, const cvy_value *values, size_t count)
{
    const cvy_table *table = layout->table;
    if (CVY_UNLIKELY(table->count == table->capacity || count != layout->count)) {
        return false;
    }
    cvy_row_prefetch(table, table->count);
    for (size_t i = 0; i < count; i++) {
        if (CVY_UNLIKELY(!fits_place(&values[i], &layout->places[i]))) {
            return false;
        }
    }
    return CVY_LIKELY(!(table->traits & CVY_TABLE_ENTITY_FIELDS)) ||
           !some_value_holds_pending(layout, values);
}

/* Switches a new row on, and gives it back the id that the commit gave it. */
static CVY_NOINLINE void finish_new_row(const cvy_store *store, const cvy_table *table, size_t row)
{
    const cvy_column *ids = cvy_id_column(store, table);
    if (ids) {
        memcpy(cvy_column_at(ids, row), &store->ids.state.last, sizeof(cvy_id));
    }
    for (const cvy_column *column = table->columns + 1; column < table->columns + table->stored; column++) {
        if (!cvy_column_is_component(column)) {
            column->data[row] = 0;
        }
    }
}

/* Remembers where a spawn that has just succeeded went, if its types are plain and memory allows. */
static void remember_layout(cvy_store *store, cvy_table *table, const cvy_value *values, size_t count)
{
    const cvy_allocator *allocator = &store->context.allocator;
    for (size_t i = 0; i < count; i++) {
        const cvy_column *column = cvy_table_column(table, cvy_known_key_of(values[i].type));
        if (!column || !cvy_component_recognises_plain(column->component, values[i].type)) {
            return;
        }
    }
    const uint64_t hash = hash_of_descriptors(values, count);
    cvy_spawn_layout *layout = cvy_map_find(&store->spawn_layouts, hash);
    if (!layout) {
        if (store->spawn_layouts.count >= LAYOUTS_PER_TABLE * store->tables.count) {
            cvy_spawn_layouts_release(store);
        }
        layout = cvy_map_reserve(allocator, &store->spawn_layouts, 1)
                     ? cvy_allocate(allocator, cvy_spawn_layout_bytes(count), _Alignof(cvy_spawn_layout))
                     : NULL;
        if (!layout) {
            return;
        }
        layout->count = count;
        cvy_map_insert(&store->spawn_layouts, hash, layout);
    }
    if (layout->count == count) {
        layout->table = table;
        for (size_t i = 0; i < count; i++) {
            const cvy_type *type = values[i].type;
            const cvy_column *column = cvy_table_column(table, cvy_known_key_of(type));
            layout->places[i] =
                (cvy_spawn_place){column->key, cvy_layout_of(type), type->fields, column, type->kind};
        }
    }
}

static CVY_NOINLINE cvy_entity spawn_and_remember(cvy_store *store, const cvy_value *values, size_t count)
{
    cvy_entity entity = 0;
    if (!cvy_spawn_rows(store, &(cvy_spawn_ids){.count = 1, .out = &entity}, values, count)) {
        remember_layout(store, cvy_table_of_entity(store, entity), values, count);
    }
    return entity;
}

cvy_entity cvy_spawn_one(cvy_store *store, const cvy_value *values, size_t value_count)
{
    if (CVY_UNLIKELY(!values || value_count > CVY_MAX_TYPES || !cvy_index_has_room(&store->index))) {
        return spawn_and_remember(store, values, value_count);
    }
    const cvy_spawn_layout *layout =
        cvy_map_find(&store->spawn_layouts, hash_of_descriptors(values, value_count));
    if (CVY_UNLIKELY(!layout || !fits_layout(layout, values, value_count))) {
        return spawn_and_remember(store, values, value_count);
    }
    /* The values go last. The processor makes the commit's loads wait for the addresses of earlier stores. */
    cvy_table *table = layout->table;
    const size_t row = table->count;
    const cvy_entity entity = cvy_index_take(&store->index);
    cvy_table *nowhere = cvy_nowhere(store);
    CVY_ASSUME(!nowhere->id && table->id);
    cvy_commit_one(store, entity, nowhere, 0, table, CVY_NEW_ROW_WRITTEN);
    for (size_t i = 0; i < value_count; i++) {
        const cvy_column *column = layout->places[i].column;
        if (column->size) {
            cvy_bytes_copy(cvy_column_at(column, row), values[i].data, column->size);
        }
    }
    if (CVY_UNLIKELY(table->traits & (CVY_TABLE_SWITCHES | CVY_TABLE_IDS))) {
        finish_new_row(store, table, row);
    }
    return entity;
}
