/* The steps of the lookahead. Each reads only what the one before it has prefetched. */
#include "commands/lookahead.h"

#include "change/links.h"

enum {
    RELATIVES = 4 /* whose links a new parent edits, besides the child's and its own */
};

/* Finds the links of entities, any of which may be dead or have none, and prefetches them. */
static void prefetch_links(const cvy_store *store, const cvy_entity *entities, size_t count,
                           const cvy_links **links)
{
    static const cvy_links none;
    for (size_t i = 0; i < count; i++) {
        cvy_prefetch_record(&store->index, entities[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const cvy_links *found = cvy_links_find(store, entities[i]);
        links[i] = found ? found : &none;
    }
    for (size_t i = 0; i < count; i++) {
        CVY_PREFETCH(&links[i]->parent);
        CVY_PREFETCH(&links[i]->next_sibling);
    }
}

/* `pairs` lists a child and then its new parent, `count` times. */
static void prefetch_families(const cvy_store *store, const cvy_entity *pairs, size_t count)
{
    const cvy_links *links[RELATIVES * CVY_LOOKAHEAD_WINDOW];
    cvy_entity relatives[RELATIVES * CVY_LOOKAHEAD_WINDOW];
    prefetch_links(store, pairs, 2 * count, links);
    for (size_t i = 0; i < count; i++) {
        const cvy_links *child = links[2 * i];
        const cvy_entity found[RELATIVES] = {child->parent, child->previous_sibling, child->next_sibling,
                                             links[2 * i + 1]->last_child};
        memcpy(relatives + RELATIVES * i, found, sizeof found);
    }
    prefetch_links(store, relatives, RELATIVES * count, links);
}

/* Returns the cell that a change sets or appends to. If it may move a row instead, this prefetches that. */
CVY_INLINE cvy_cell find_changed_cell(const cvy_store *store, const cvy_command *command)
{
    const cvy_record *record = cvy_index_find(&store->index, command->target);
    if (!record || command->change == CVY_CHANGE_ENABLE || command->change == CVY_CHANGE_DISABLE) {
        return (cvy_cell){0};
    }
    if (command->is_complex && cvy_type_is_sparse(cvy_command_packed(command)->type)) {
        return (cvy_cell){0};
    }
    cvy_table *table = cvy_table_of_record(store, record);
    const bool writes = command->change == CVY_CHANGE_SET || command->change == CVY_CHANGE_APPEND;
    cvy_column *column =
        writes ? cvy_table_column(table, cvy_key_of(cvy_command_packed(command)->type)) : NULL;
    if (!column) {
        cvy_prefetch_row(table, record->row);
        cvy_prefetch_row(table, table->count - 1);
    }
    return (cvy_cell){table, column && column->size ? column : NULL, record->row};
}

/* Lists the memory beyond a value's first bytes that a change to it will touch, and returns the list's new
 * end. A value with a destroy hook most often begins with a pointer to a small block, and freeing that reads
 * the allocator's words on both sides of it. Prefetching by any other word does no harm. */
CVY_INLINE const void **list_owned_memory(const cvy_type *type, const void *value, const void **list)
{
    if (type->item_size) {
        *list++ =
            cvy_buffer_items(type, value) + (size_t)((const cvy_buffer *)value)->count * type->item_size;
    } else if (type->destroy && type->size >= sizeof(uintptr_t)) {
        uintptr_t block = 0;
        memcpy(&block, value, sizeof block);
        const uintptr_t ends[] = {block - sizeof(size_t), block + CVY_CACHE_LINE / 2};
        memcpy((void *)list, ends, sizeof ends);
        list += CVY_LENGTH(ends);
    }
    return list;
}

static void prefetch_addresses(const void *const *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        CVY_PREFETCH(addresses[i]);
    }
}

void cvy_lookahead_fill(cvy_lookahead *self, const cvy_merge *merge, size_t begin)
{
    const cvy_store *store = merge->store;
    cvy_command *const *commands = merge->commands.items + begin;
    const size_t count = CVY_MIN(merge->commands.count - begin, CVY_LOOKAHEAD_WINDOW);
    self->begin = begin;
    self->end = begin + count;
    self->revision = store->tables.revision;
    for (size_t i = 0; i < count; i++) {
        cvy_prefetch_record(&store->index, commands[i]->target);
    }
    const void *values[CVY_LOOKAHEAD_WINDOW];
    const cvy_type *types[CVY_LOOKAHEAD_WINDOW];
    cvy_entity pairs[2 * CVY_LOOKAHEAD_WINDOW];
    size_t value_count = 0;
    size_t pair_count = 0;
    for (size_t i = 0; i < count; i++) {
        const cvy_command *command = commands[i];
        const bool changes = command->kind == CVY_COMMAND_CHANGE && !command->is_void;
        const cvy_cell cell = self->cells[i] = changes ? find_changed_cell(store, command) : (cvy_cell){0};
        if (cell.column) {
            CVY_PREFETCH(cvy_table_stamp(cell.table, cell.column, cell.row));
            types[value_count] = &cell.column->component->type;
            values[value_count++] = cvy_cell_value(cell);
        } else if (command->kind == CVY_COMMAND_SET_PARENT) {
            pairs[2 * pair_count] = command->target;
            pairs[2 * pair_count++ + 1] = cvy_command_parent(command) ? *cvy_command_parent(command) : 0;
        }
    }
    if (value_count) {
        prefetch_addresses(values, value_count);
    }
    if (pair_count) {
        prefetch_families(store, pairs, pair_count);
    }
    const void *owned[2 * CVY_LOOKAHEAD_WINDOW];
    const void **owned_end = owned;
    for (size_t i = 0; i < value_count; i++) {
        owned_end = list_owned_memory(types[i], values[i], owned_end);
    }
    prefetch_addresses(owned, (size_t)(owned_end - owned));
    prefetch_addresses((const void *const *)commands + count,
                       CVY_MIN(merge->commands.count - self->end, CVY_LOOKAHEAD_WINDOW));
}
