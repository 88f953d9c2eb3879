/* Keeps column lists, fills finders from them, and finds many values at once. */
#include "tables/finder.h"

#include "tables/store.h"

enum {
    SHORTEST_LIST = 32,
    /* Lists up to this length are kept for every type. A longer one needs a share of the tables. */
    ALWAYS_LISTED = 512,
    ENTRIES_PER_TABLE = 128,
    MOST_NEIGHBOURS = 16, /* shortcuts in a row, which bounds the probes for any type */
    RECORDS_AHEAD = 16
};

_Static_assert(sizeof(cvy_record) == 12 && offsetof(cvy_record, table) == 4 && offsetof(cvy_record, row) == 8,
               "cvy_find_ reads records");
_Static_assert(offsetof(cvy_context, shortcuts) == sizeof(cvy_finder_) &&
                   offsetof(cvy_lookup_finder, shortcuts) == sizeof(cvy_finder_),
               "cvy_find_ reads shortcuts");
_Static_assert(offsetof(cvy_index, records.items) == offsetof(cvy_finder_index_, records) &&
                   offsetof(cvy_index, records.count) == offsetof(cvy_finder_index_, count),
               "cvy_find_ reads the index");

const cvy_lookup_finder cvy_empty_finder = {.finder.index = &cvy_no_index};

void cvy_shortcuts_add(cvy_shortcut_ *shortcuts, size_t count, const cvy_column_list *list)
{
    CVY_ASSERT(list->items && count > MOST_NEIGHBOURS);
    if (cvy_component_was_replaced(list->component)) {
        return;
    }
    const cvy_type *type = &list->component->type;
    const cvy_shortcut_ added = {CVY_SHORTCUT_CHECK_(type->key, type), list->items};
    const size_t mask = count - 1;
    size_t at = (size_t)CVY_SHORTCUT_HOME_(type->key) & mask;
    while (shortcuts[at].columns && shortcuts[at].check != added.check) {
        at = (at + 1) & mask;
    }
    size_t neighbours = 1;
    for (size_t i = 1; !shortcuts[at].columns && shortcuts[(at + i) & mask].columns; i++) {
        neighbours++;
    }
    for (size_t i = 1; !shortcuts[at].columns && shortcuts[(at - i) & mask].columns; i++) {
        neighbours++;
    }
    if (neighbours <= MOST_NEIGHBOURS) {
        shortcuts[at] = added;
    }
}

/* Null if the type has no list. */
static cvy_column_list *column_list_of(const cvy_store *store, const cvy_component *component)
{
    const cvy_column_lists *lists = &store->column_lists;
    return component->id < lists->by_type.count ? lists->by_type.items[component->id] : NULL;
}

static void refill_host_finder(cvy_store *store)
{
    memset(store->context.shortcuts, 0, sizeof store->context.shortcuts);
    for (size_t id = 0; id < store->column_lists.by_type.count; id++) {
        if (store->column_lists.by_type.items[id]) {
            cvy_shortcuts_add(store->context.shortcuts, CVY_WORLD_SHORTCUTS_,
                              store->column_lists.by_type.items[id]);
        }
    }
}

/* A tag has no column, so the table's own address says that it is there. */
static char *listed_address(const cvy_table *table, const cvy_column *column)
{
    return column->size ? column->data : (char *)table;
}

static void delete_column_list(cvy_store *store, size_t id)
{
    cvy_column_list **list = &store->column_lists.by_type.items[id];
    CVY_FREE(&store->context.allocator, *list);
    CVY_DELETE(&store->context.allocator, cvy_column_list, *list);
    *list = NULL;
}

/* Finds or makes the type's list. Null if memory runs out. */
static cvy_column_list *provide_column_list(cvy_store *store, const cvy_component *component)
{
    const cvy_allocator *allocator = &store->context.allocator;
    cvy_column_lists *lists = &store->column_lists;
    cvy_column_list *list = column_list_of(store, component);
    if (list || !CVY_EXTEND(allocator, &lists->by_type, component->id + (size_t)1)) {
        return list;
    }
    list = CVY_NEW(allocator, cvy_column_list);
    if (!list || !CVY_EXTEND(allocator, list, lists->length)) {
        CVY_DELETE(allocator, cvy_column_list, list);
        return NULL;
    }
    list->component = component;
    const cvy_table_ids ids = cvy_tables_with(&store->tables, component);
    for (size_t i = 0; i < ids.count; i++) {
        const cvy_table *table = store->tables.items[ids.items[i]];
        list->items[table->id] = listed_address(table, cvy_table_column(table, component->type.key));
    }
    lists->by_type.items[component->id] = list;
    cvy_shortcuts_add(store->context.shortcuts, CVY_WORLD_SHORTCUTS_, list);
    return list;
}

static bool deserves_list(const cvy_store *store, const cvy_component *component, size_t length)
{
    return length <=
           CVY_MAX(ALWAYS_LISTED, ENTRIES_PER_TABLE * cvy_tables_with(&store->tables, component).count);
}

static bool lengthen_column_lists(cvy_store *store)
{
    cvy_column_lists *lists = &store->column_lists;
    const size_t length = CVY_MAX(2 * lists->length, SHORTEST_LIST);
    bool whole = true;
    for (size_t id = 0; whole && id < lists->by_type.count; id++) {
        cvy_column_list *list = lists->by_type.items[id];
        if (list && !list->is_for_systems && !deserves_list(store, list->component, length)) {
            delete_column_list(store, id);
        } else if (list) {
            whole = CVY_EXTEND(&store->context.allocator, list, length);
        }
    }
    refill_host_finder(store);
    lists->length = whole ? length : lists->length;
    return whole;
}

bool cvy_column_lists_reserve(cvy_store *store)
{
    bool whole = store->tables.count < store->column_lists.length || lengthen_column_lists(store);
    for (size_t i = 0; whole && i < store->workspace.components.count; i++) {
        const cvy_component *component = store->workspace.components.items[i];
        whole = !deserves_list(store, component, store->column_lists.length) ||
                provide_column_list(store, component);
    }
    return whole;
}

const cvy_column_list *cvy_column_lists_keep(cvy_store *store, const cvy_component *component)
{
    cvy_column_list *list = provide_column_list(store, component);
    if (list) {
        list->is_for_systems = true;
    }
    return list;
}

/* The entry for a table's column in its type's list; null if there is none. */
static char **entry_of_column(const cvy_store *store, const cvy_table *table, const cvy_column *column)
{
    const cvy_column_list *list =
        cvy_column_is_component(column) ? column_list_of(store, column->component) : NULL;
    CVY_ASSERT(!list || table->id < list->count);
    return list ? &list->items[table->id] : NULL;
}

void cvy_column_lists_follow(const cvy_store *store, const cvy_table *table)
{
    for (const cvy_column *column = table->columns + 1; column < table->columns + table->column_count;
         column++) {
        char **entry = entry_of_column(store, table, column);
        if (entry) {
            *entry = listed_address(table, column);
        }
    }
}

void cvy_column_lists_forget(cvy_store *store, const cvy_table *table)
{
    for (const cvy_column *column = table->columns + 1; column < table->columns + table->column_count;
         column++) {
        char **entry = entry_of_column(store, table, column);
        if (entry) {
            *entry = NULL;
        }
    }
}

void cvy_column_lists_drop_newest(cvy_store *store)
{
    cvy_column_lists *lists = &store->column_lists;
    while (lists->by_type.count > store->types.count) {
        if (lists->by_type.items[--lists->by_type.count]) {
            delete_column_list(store, lists->by_type.count);
        }
    }
    refill_host_finder(store);
}

void cvy_column_lists_renumber(cvy_store *store)
{
    cvy_column_lists *lists = &store->column_lists;
    while (lists->length / 2 >= CVY_MAX(store->tables.count, SHORTEST_LIST)) {
        lists->length /= 2;
    }
    for (size_t id = 0; id < lists->by_type.count; id++) {
        cvy_column_list *list = lists->by_type.items[id];
        if (list) {
            list->count = lists->length;
            memset((void *)list->items, 0, list->count * sizeof *list->items);
            CVY_SHRINK(&store->context.allocator, list);
        }
    }
    for (size_t id = 0; id < store->tables.count; id++) {
        cvy_column_lists_follow(store, store->tables.items[id]);
    }
    refill_host_finder(store);
}

bool cvy_column_is_listed(const cvy_store *store, const cvy_table *table, const cvy_column *column)
{
    char **entry = entry_of_column(store, table, column);
    return !entry || *entry == listed_address(table, column);
}

void cvy_column_lists_release(cvy_store *store)
{
    cvy_column_lists *lists = &store->column_lists;
    for (size_t id = 0; id < lists->by_type.count; id++) {
        if (lists->by_type.items[id]) {
            delete_column_list(store, id);
        }
    }
    CVY_FREE(&store->context.allocator, &lists->by_type);
}

/* A prefetch does not hold up the instructions after it as a load does, so many more misses overlap. */
cvy_result cvy_values_find(cvy_store *store, const cvy_component *component, const cvy_entity *entities,
                           size_t count, const void **values)
{
    if (count && (!entities || !values)) {
        return cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                        "the entities to find, or the array for their values, is null");
    }
    if (component && cvy_type_is_sparse(&component->type)) {
        for (size_t i = 0; i < count; i++) {
            values[i] = cvy_held_find(store, entities[i], component).value;
        }
        return CVY_OK;
    }
    const cvy_index index = store->index;
    const size_t size = component ? component->type.size : 0;
    const cvy_column_list *list = size ? column_list_of(store, component) : NULL;
    char *const *columns = list ? list->items : NULL;
    for (size_t i = 0; i < count; i++) {
        const uint32_t later = (uint32_t)entities[CVY_MIN(i + RECORDS_AHEAD, count - 1)];
        if (CVY_LIKELY(later < index.records.count)) {
            CVY_PREFETCH(&index.records.items[later]);
        }
        const cvy_record *record = cvy_index_match(&index, entities[i]);
        const char *column = NULL;
        if (CVY_LIKELY(record && columns)) {
            column = columns[record->table];
        } else if (record && size) {
            const cvy_column *found =
                cvy_table_column(cvy_table_of_record(store, record), component->type.key);
            column = found ? found->data : NULL;
        }
        values[i] = CVY_LIKELY(column) ? column + record->row * size : NULL;
        CVY_PREFETCH(values[i]);
    }
    return CVY_OK;
}
