/* The invariants of the index, tables, values and links. Each check may rely on those before it. */
#include "state/validate.h"

#include "features/blobs.h"
#include "tables/links.h"
#include "types/values.h"

#include <stdio.h>

bool cvy_flaw_found(cvy_flaw *flaw, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(flaw->text, sizeof flaw->text, format, arguments);
    va_end(arguments);
    return false;
}

static bool entity_is_flawed(cvy_flaw *flaw, cvy_entity entity, const char *fault)
{
    return cvy_flaw_found(flaw, CVY_ENTITY_FORMAT " %s", CVY_ENTITY_PARTS(entity), fault);
}

static bool epoch_is_sound(const cvy_store *store, const _Atomic uint64_t *epoch)
{
    return atomic_load_explicit(epoch, memory_order_relaxed) <= store->epoch;
}

static const char *columns_fault(const cvy_store *store, const cvy_table *table)
{
    uint64_t signature = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const cvy_column *column = &table->columns[i];
        const cvy_component *component = column->component;
        if ((i < table->stored) != (column->size != 0) || (i != 0) != (component != NULL) ||
            (i > 1 && i != table->stored && column[-1].key >= column->key)) {
            return "has its columns out of order";
        }
        size_t alignment = CVY_MAX(component ? component->type.alignment : 1, CVY_CACHE_LINE);
        if (column->size && (column->capacity < table->capacity || (uintptr_t)column->data % alignment ||
                             (column->capacity && !column->data))) {
            return "has a column that is too short or misaligned";
        }
        if (!component) {
            continue;
        }
        const cvy_type *type = &component->type;
        if (cvy_table_column(table, column->key) != column ||
            cvy_component_find(&store->types, type->key) != component ||
            column->size != (cvy_column_is_component(column) ? type->size : 1) ||
            !cvy_table_column(table, cvy_switch_key(type->key)) != !(type->kind & CVY_ENABLEABLE)) {
            return "has a column that does not fit its component";
        }
        if (!cvy_column_is_listed(store, table, column)) {
            return "has a column that lookups would miss";
        }
        signature += cvy_column_is_component(column) ? cvy_key_signature(type->key) : 0;
    }
    return signature == table->signature ? NULL : "has the wrong signature";
}

static const char *table_fault(const cvy_store *store, const cvy_table *table, size_t id)
{
    if (table->id != id || (id && cvy_map_find(&store->tables.by_signature, table->signature) != table)) {
        return "is not where its id and signature lead";
    }
    if (table->count > table->capacity || table->capacity > (uint64_t)table->stamp_chunks * CVY_CHUNK_ROWS ||
        (!id && table->count)) {
        return "has more rows than room";
    }
    for (size_t i = 0; i < (size_t)table->stamp_chunks * table->stored; i++) {
        if (cvy_stamp_version(&table->stamps[i]) > store->context.version ||
            !epoch_is_sound(store, &table->stamps[i].epoch)) {
            return "has a change from the future";
        }
    }
    const char *fault = columns_fault(store, table);
    return table->revision > store->tables.revision ? "has a shape from the future" : fault;
}

static bool lingers_soundly(const cvy_store *store, const cvy_table *table)
{
    for (size_t i = 1; i < table->column_count; i++) {
        const cvy_component *component = table->columns[i].component;
        if (component != store->types.destroyed && !(component->type.kind & CVY_CLEANUP)) {
            return false;
        }
    }
    return table->traits & CVY_TABLE_CLEANUP;
}

static bool buffer_is_sound(const cvy_type *type, const void *value)
{
    const cvy_buffer *buffer = value;
    return !cvy_buffer_fault(type, value) && buffer->spilled <= CVY_MAX_BUFFER_ITEMS &&
           (!buffer->spilled || (buffer->count <= buffer->spilled && cvy_buffer_items(type, value)));
}

static bool rows_are_sound(const cvy_store *store, const cvy_table *table, cvy_flaw *flaw)
{
    const cvy_entity *entities = cvy_table_entities(table);
    for (size_t row = 0; row < table->count; row++) {
        const cvy_record *record = cvy_index_find(&store->index, entities[row]);
        if (!record || record->table != table->id || record->row != row) {
            return entity_is_flawed(flaw, entities[row], "is in a row that the index does not lead to");
        }
    }
    if (table->count && (table->traits & CVY_TABLE_DESTROYED) && !lingers_soundly(store, table)) {
        return entity_is_flawed(flaw, entities[0],
                                "was destroyed, and has no cleanup component or others too");
    }
    for (const cvy_column *column = table->columns + 1; column < table->columns + table->stored; column++) {
        const cvy_type *type = &column->component->type;
        bool is_switch = !cvy_column_is_component(column);
        for (size_t row = 0; (is_switch || type->item_size) && row < table->count; row++) {
            const unsigned char *value = cvy_column_at(column, row);
            if (is_switch ? *value > 1 : !buffer_is_sound(type, value)) {
                return cvy_flaw_found(flaw, "%s of " CVY_ENTITY_FORMAT " %s", type->name,
                                      CVY_ENTITY_PARTS(entities[row]),
                                      is_switch ? "is neither on nor off" : "has more items than room");
            }
        }
    }
    return true;
}

static bool tables_are_sound(const cvy_store *store, cvy_flaw *flaw)
{
    size_t rows = 0;
    for (size_t id = 0; id < store->tables.count; id++) {
        const cvy_table *table = store->tables.items[id];
        const char *fault = table_fault(store, table, id);
        if (fault) {
            return cvy_flaw_found(flaw, "table %zu %s", id, fault);
        }
        if (!rows_are_sound(store, table, flaw)) {
            return false;
        }
        rows += table->count;
    }
    /* Rows lead to distinct living records, so with equal numbers every such record leads to a row. */
    return rows == store->index.alive ||
           cvy_flaw_found(flaw, "%zu entities are alive, but tables hold %zu", store->index.alive, rows);
}

static bool records_are_sound(const cvy_store *store, cvy_flaw *flaw)
{
    const cvy_index *index = &store->index;
    if (index->records.count > index->room || index->free.count > index->records.count ||
        index->room > CVY_MIN(index->records.capacity, index->free.capacity) ||
        index->epochs.count < cvy_divide_up(index->room, CVY_CHUNK_ROWS)) {
        return cvy_flaw_found(flaw, "the entity index has more entries than room");
    }
    size_t alive = 0;
    size_t unused = 0;
    for (size_t slot = 0; slot < index->records.count; slot++) {
        const cvy_record *record = &index->records.items[slot];
        if (record->generation > CVY_LAST_GENERATION || (record->table ? !record->generation : record->row)) {
            return entity_is_flawed(flaw, cvy_entity_make((uint32_t)slot, record->generation),
                                    "has an impossible entry in the index");
        }
        alive += record->table != 0;
        unused += !record->table && record->generation;
    }
    if (alive != index->alive || unused != index->free.count + index->reserved) {
        return cvy_flaw_found(flaw, "the index has %zu living and %zu unused ids, but counts %zu and %zu",
                              alive, unused, index->alive, index->free.count + index->reserved);
    }
    for (size_t i = 0; i < index->epochs.count; i++) {
        if (!epoch_is_sound(store, &index->epochs.items[i].records) ||
            !epoch_is_sound(store, &index->epochs.items[i].free)) {
            return cvy_flaw_found(flaw, "the entity index has a change from the future");
        }
    }
    return true;
}

/* A dead record's row is zero, which leaves it free to note that its id was listed. */
static bool free_ids_are_sound(const cvy_index *index, cvy_flaw *flaw)
{
    size_t sound = 0;
    for (; sound < index->free.count; sound++) {
        uint32_t slot = index->free.items[sound];
        cvy_record *record = slot < index->records.count ? &index->records.items[slot] : NULL;
        if (!record || record->table || record->row || !record->generation) {
            break;
        }
        record->row = 1;
    }
    for (size_t i = 0; i < sound; i++) {
        index->records.items[index->free.items[i]].row = 0;
    }
    return sound == index->free.count ||
           cvy_flaw_found(flaw, "id %u is listed as free, but is not, or twice", index->free.items[sound]);
}

static bool neighbours_agree(const cvy_store *store, cvy_entity entity, const cvy_links *links)
{
    const cvy_links *parent = cvy_links_find(store, links->parent);
    const cvy_links *first = cvy_links_find(store, links->first_child);
    const cvy_links *last = cvy_links_find(store, links->last_child);
    const cvy_links *previous = cvy_links_find(store, links->previous_sibling);
    const cvy_links *next = cvy_links_find(store, links->next_sibling);
    if ((links->first_child || links->last_child) &&
        !(first && last && first->parent == entity && last->parent == entity && !first->previous_sibling &&
          !last->next_sibling)) {
        return false;
    }
    if (!parent) {
        return !links->parent && !links->previous_sibling && !links->next_sibling;
    }
    return (links->previous_sibling ? previous && previous->next_sibling == entity
                                    : parent->first_child == entity) &&
           (links->next_sibling ? next && next->previous_sibling == entity && next->parent == links->parent
                                : parent->last_child == entity);
}

/* Once neighbours agree, each entity has one way in, so a walk from a root ends and no two walks meet. What
 * none of them reaches hangs from a cycle. */
static bool links_are_sound(const cvy_store *store, cvy_flaw *flaw)
{
    size_t linked = 0;
    size_t reached = 0;
    for (int walking = 0; walking < 2; walking++) {
        for (size_t id = 0; id < store->tables.count; id++) {
            const cvy_table *table = store->tables.items[id];
            const cvy_column *column = cvy_table_column(table, store->types.links->type.key);
            for (size_t row = 0; column && row < table->count; row++) {
                const cvy_links *links = cvy_column_at(column, row);
                cvy_entity entity = cvy_table_entities(table)[row];
                if (!walking && !neighbours_agree(store, entity, links)) {
                    return entity_is_flawed(flaw, entity, "disagrees with its parent, children or siblings");
                }
                linked += !walking;
                for (cvy_entity at = walking && !links->parent ? entity : 0; at;
                     at = cvy_tree_next(store, entity, at, false)) {
                    reached++;
                }
            }
        }
    }
    return linked == reached || cvy_flaw_found(flaw, "the parents or siblings of some entities form a cycle");
}

static bool list_is_sound(const cvy_collection *collection, size_t item_size)
{
    const cvy_list *list = &collection->list;
    if (list->count > collection->items_size / CVY_MAX(item_size, 1) ||
        (list->count && list->items != collection->items)) {
        return false;
    }
    if (!list->key_count) {
        return true;
    }
    if (list->keys != collection->keys.items || list->starts != collection->starts.items ||
        list->key_count > collection->keys.capacity || list->key_count >= collection->starts.capacity) {
        return false;
    }
    for (size_t i = 0; i < list->key_count; i++) {
        if (list->starts[i] >= list->starts[i + 1] || (i && list->keys[i - 1] >= list->keys[i])) {
            return false;
        }
    }
    return !list->starts[0] && list->starts[list->key_count] == list->count;
}

static const char *component_fault(const cvy_store *store, const cvy_component *component, size_t id)
{
    const cvy_type *type = &component->type;
    const cvy_events *events = &component->events;
    if (component->id != id || cvy_component_find(&store->types, type->key) != component) {
        return "is not where its id and key lead";
    }
    if (component->resource && !component->resource_is_bound && type->item_size &&
        !buffer_is_sound(type, component->resource)) {
        return "is a resource with more items than room";
    }
    if (events->count > events->capacity || cvy_events_end(events) < events->first ||
        (!component->is_channel && (events->count || component->collection.list.count))) {
        return "has more events or collected items than room";
    }
    return list_is_sound(&component->collection, type->size) ? NULL : "has a collected list out of order";
}

static bool shared_data_is_sound(const cvy_store *store, cvy_flaw *flaw)
{
    for (size_t id = 0; id < store->types.count; id++) {
        const char *fault = component_fault(store, store->types.items[id], id);
        if (fault) {
            return cvy_flaw_found(flaw, "type %s %s", store->types.items[id]->type.name, fault);
        }
    }
    for (size_t i = 0; i < store->blobs.capacity; i++) {
        const cvy_blob_record *blob = store->blobs.slots[i].value;
        if (blob && (!blob->references || blob->handle != store->blobs.slots[i].key)) {
            return cvy_flaw_found(flaw, "a blob has no references, or the handle of another");
        }
    }
    for (size_t slot = 0; slot < store->workspace.marks.count; slot++) {
        if (cvy_mark_get(store, slot)) {
            return cvy_flaw_found(flaw, "id %zu is still claimed by an operation that has ended", slot);
        }
    }
    return true;
}

bool cvy_store_is_sound(cvy_store *store, cvy_flaw *flaw)
{
    return records_are_sound(store, flaw) && free_ids_are_sound(&store->index, flaw) &&
           tables_are_sound(store, flaw) && links_are_sound(store, flaw) && shared_data_is_sound(store, flaw);
}
