/* The stages of the lookahead for commands that move rows or edit links. */
#include "commands/lookahead.h"

static void prefetch_links(const cvy_store *store, cvy_entity entity)
{
    const cvy_links *links = cvy_links_find(store, entity);
    if (links) {
        CVY_PREFETCH(&links->parent);
        CVY_PREFETCH(&links->next_sibling);
    }
}

void cvy_prefetch_structure(const cvy_store *store, const cvy_command *command, const cvy_table *table,
                            size_t row)
{
    if (command->kind == CVY_COMMAND_SET_PARENT) {
        const cvy_entity *parent = cvy_command_parent(command);
        prefetch_links(store, command->target);
        prefetch_links(store, parent ? *parent : 0);
    } else if (command->kind == CVY_COMMAND_CHANGE && command->change != CVY_CHANGE_ENABLE &&
               command->change != CVY_CHANGE_DISABLE) {
        cvy_prefetch_row(table, row);
        cvy_prefetch_row(table, table->count - 1);
    }
}

/* A new parent edits the links of four more entities. This prefetches their records or, once it
 * `has_records`, their links. */
void cvy_prefetch_relatives(const cvy_store *store, const cvy_command *command, bool has_records)
{
    static const cvy_links none;
    const cvy_entity *parent = cvy_command_parent(command);
    const cvy_links *own = cvy_links_find(store, command->target);
    const cvy_links *above = parent ? cvy_links_find(store, *parent) : NULL;
    own = own ? own : &none;
    const cvy_entity relatives[] = {own->parent, own->previous_sibling, own->next_sibling,
                                    above ? above->last_child : 0};
    for (size_t i = 0; i < CVY_LENGTH(relatives); i++) {
        if (has_records) {
            prefetch_links(store, relatives[i]);
        } else {
            cvy_prefetch_record(&store->index, relatives[i]);
        }
    }
}
