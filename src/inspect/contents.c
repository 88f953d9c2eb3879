/* Lists a store's tables and an entity's components. */
#include "inspect/contents.h"

#include "change/sparse.h"
#include "types/values.h"

/* Makes room for all that an entity of the table can have. */
static bool reserve_types(cvy_store *store, const cvy_table *table, cvy_type_list *types)
{
    return CVY_RESERVE(&store->context.allocator, types, table->column_count + store->sparse_sets.count);
}

cvy_result cvy_contents_gather(cvy_contents *contents, cvy_store *store)
{
    *contents = (cvy_contents){.store = store};
    for (size_t i = 1; i < store->tables.count; i++) {
        const cvy_table *table = store->tables.items[i];
        if (table->capacity && !(CVY_PUSH(&store->context.allocator, &contents->tables, table) &&
                                 reserve_types(store, table, &contents->types))) {
            cvy_contents_release(contents);
            return cvy_fail_memory(&store->context, "listing tables");
        }
    }
    cvy_sort((void *)contents->tables.items, contents->tables.count, sizeof(cvy_table *), cvy_table_precedes);
    return CVY_OK;
}

void cvy_contents_release(cvy_contents *contents)
{
    CVY_FREE(&contents->store->context.allocator, &contents->tables);
    CVY_FREE(&contents->store->context.allocator, &contents->types);
}

size_t cvy_table_bytes(const cvy_table *table)
{
    size_t bytes = 0;
    for (size_t i = 0; i < table->stored; i++) {
        bytes += (size_t)table->columns[i].size * table->columns[i].capacity;
    }
    return bytes;
}

cvy_table_info cvy_table_describe(const cvy_table *table, cvy_type_list *types)
{
    CVY_ASSUME(types->items);
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (cvy_column_is_component(&table->columns[i])) {
            types->items[count++] = &table->columns[i].component->type;
        }
    }
    cvy_sort((void *)types->items, count, sizeof(cvy_type *), cvy_type_name_precedes);
    return (cvy_table_info){
        .types = types->items,
        .type_count = count,
        .entities = cvy_table_entities(table),
        .rows = table->count,
        .capacity = table->capacity,
        .bytes = cvy_table_bytes(table),
    };
}

void cvy_entity_list_types(const cvy_store *store, const cvy_table *table, size_t row, cvy_type_list *types)
{
    types->count = cvy_table_describe(table, types).type_count;
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        const cvy_sparse_set *set = store->sparse_sets.items[i];
        if (cvy_sparse_place(set, cvy_table_entities(table)[row]) != CVY_NO_PLACE) {
            types->items[types->count++] = &set->component->type;
        }
    }
    cvy_sort((void *)types->items, types->count, sizeof(cvy_type *), cvy_type_name_precedes);
}

cvy_component_info cvy_component_describe(const cvy_store *store, const cvy_table *table, size_t row,
                                          const cvy_type *type)
{
    const cvy_column *switches =
        type->kind & CVY_ENABLEABLE ? cvy_table_column(table, cvy_switch_key(type->key)) : NULL;
    cvy_component_info info = {.type = type, .enabled = !switches || !switches->data[row]};
    if (type->size) {
        const cvy_sparse_set *set = cvy_type_is_sparse(type) ? cvy_sparse_set_of(store, type->key) : NULL;
        const void *value = set ? cvy_sparse_value(set, cvy_sparse_place(set, cvy_table_entities(table)[row]))
                                : cvy_column_at(cvy_table_column(table, type->key), row);
        info.values = type->item_size ? cvy_buffer_items(type, value) : value;
        info.count = type->item_size ? ((const cvy_buffer *)value)->count : 1;
    }
    return info;
}

const char *cvy_entity_name(const cvy_store *store, cvy_entity entity)
{
    cvy_cell cell = cvy_cell_find(store, entity, cvy_key_of(CVY_TYPE(cvy_name)));
    if (!cell.column || cell.column->component->type.item_size != 1) {
        return NULL;
    }
    cvy_component_info name =
        cvy_component_describe(store, cell.table, cell.row, &cell.column->component->type);
    return name.values && memchr(name.values, 0, name.count) ? name.values : NULL;
}

cvy_result cvy_tables_visit(cvy_store *store, void (*visit)(const cvy_table_info *, void *), void *context)
{
    cvy_contents contents;
    cvy_result result = cvy_contents_gather(&contents, store);
    if (result) {
        return result;
    }
    for (size_t i = 0; i < contents.tables.count; i++) {
        cvy_table_info table = cvy_table_describe(contents.tables.items[i], &contents.types);
        visit(&table, context);
    }
    cvy_contents_release(&contents);
    return CVY_OK;
}

typedef struct inspected_entity {
    const cvy_table *table;
    size_t row;
    cvy_type_list types; /* by name */
} inspected_entity;

/* On success the caller frees the types. */
static cvy_result inspect_entity(cvy_store *store, cvy_entity entity, inspected_entity *out)
{
    *out = (inspected_entity){0};
    const cvy_record *record = cvy_index_find(&store->index, entity);
    if (!record) {
        return cvy_fail_entity(store, entity, "inspect", NULL);
    }
    out->table = cvy_table_of_record(store, record);
    out->row = record->row;
    if (!reserve_types(store, out->table, &out->types)) {
        return cvy_fail_memory(&store->context, "listing components");
    }
    cvy_entity_list_types(store, out->table, out->row, &out->types);
    return CVY_OK;
}

cvy_result cvy_components_visit(cvy_store *store, cvy_entity entity,
                                void (*visit)(const cvy_component_info *, void *), void *context)
{
    inspected_entity found;
    cvy_result result = inspect_entity(store, entity, &found);
    for (size_t i = 0; i < found.types.count; i++) {
        cvy_component_info component =
            cvy_component_describe(store, found.table, found.row, found.types.items[i]);
        visit(&component, context);
    }
    CVY_FREE(&store->context.allocator, &found.types);
    return result;
}

static void print_inspected(cvy_printer *printer, cvy_entity entity, const inspected_entity *found)
{
    const char *name = cvy_entity_name(printer->store, entity);
    cvy_print_entity_id(printer, entity);
    cvy_print(printer, name ? " \"%s\"\n" : "%s\n", name ? name : "");
    for (size_t i = 0; i < found->types.count; i++) {
        const cvy_type *type = found->types.items[i];
        cvy_component_info component = cvy_component_describe(printer->store, found->table, found->row, type);
        cvy_print(printer, "  %s%s%s", type->name, type->kind & CVY_LOCAL ? " (local)" : "",
                  type->size || !component.enabled ? ": " : "");
        cvy_print_component(printer, &component);
        cvy_print(printer, "\n");
    }
}

cvy_result cvy_entity_write(cvy_store *store, cvy_entity entity, const cvy_output *output)
{
    inspected_entity found;
    cvy_printer printer;
    cvy_result result = inspect_entity(store, entity, &found);
    result = result ? result : cvy_printer_open(&printer, store, output, CVY_DIALECT_TEXT);
    if (!result) {
        print_inspected(&printer, entity, &found);
        result = cvy_printer_close(&printer);
    }
    CVY_FREE(&store->context.allocator, &found.types);
    return result;
}
