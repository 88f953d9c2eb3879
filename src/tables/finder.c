/* Keeps column lists, and fills finders from them. */
#include "tables/finder.h"

#include "tables/store.h"

enum {
    MOST_HOST_LISTS = 64 /* each costs a pointer for every table */
};

_Static_assert(sizeof(cvy_record) == 12 && offsetof(cvy_record, table) == 4 && offsetof(cvy_record, row) == 8,
               "cvy_find_ reads records");

/* Null if the type has no list. */
static cvy_column_list *column_list_of(const cvy_store *store, const cvy_component *component)
{
    const cvy_column_lists *lists = &store->column_lists;
    return component->id < lists->by_type.count ? lists->by_type.items[component->id] : NULL;
}

/* Finds or makes the type's list, and extends it over every table. Null if memory runs out. */
static cvy_column_list *provide_column_list(cvy_store *store, const cvy_component *component)
{
    const cvy_allocator *allocator = &store->context.allocator;
    cvy_column_list *list = column_list_of(store, component);
    if (!list && CVY_EXTEND(allocator, &store->column_lists.by_type, component->id + (size_t)1)) {
        list = store->column_lists.by_type.items[component->id] = CVY_NEW(allocator, cvy_column_list);
    }
    if (!list || !CVY_RESERVE(allocator, list, store->tables.count)) {
        return NULL;
    }
    if (!list->component) {
        list->component = component;
    }
    while (list->count < store->tables.count) {
        const cvy_column *column = cvy_table_column(store->tables.items[list->count], component->type.key);
        list->items[list->count++] = column ? column->data : NULL;
    }
    return list;
}

const cvy_column_list *cvy_column_lists_keep(cvy_store *store, const cvy_component *component)
{
    cvy_column_list *list = provide_column_list(store, component);
    if (list && !list->is_for_systems) {
        list->is_for_systems = true;
        list->next_for_systems = store->column_lists.for_systems;
        store->column_lists.for_systems = list;
    }
    return list;
}

bool cvy_column_lists_extend(cvy_store *store)
{
    const cvy_column_list *list = store->column_lists.for_systems;
    while (list && provide_column_list(store, list->component)) {
        list = list->next_for_systems;
    }
    return !list;
}

/* The entry for a table's column in its type's list; null if there is none. */
static char **listed_address(const cvy_store *store, const cvy_table *table, const cvy_column *column)
{
    const cvy_column_list *list =
        cvy_column_is_component(column) ? column_list_of(store, column->component) : NULL;
    return list && table->id < list->count ? &list->items[table->id] : NULL;
}

void cvy_column_lists_follow(const cvy_store *store, const cvy_table *table)
{
    /* Snapshots keep tables too, of the same components, which the store does not list. */
    if (table->id >= store->tables.count || store->tables.items[table->id] != table) {
        return;
    }
    for (const cvy_column *column = table->columns + 1; column < table->columns + table->stored; column++) {
        char **address = listed_address(store, table, column);
        if (address) {
            *address = column->data;
        }
    }
}

bool cvy_column_is_listed(const cvy_store *store, const cvy_table *table, const cvy_column *column)
{
    char **address = listed_address(store, table, column);
    return !address || *address == column->data;
}

void cvy_column_lists_release(cvy_store *store)
{
    cvy_column_lists *lists = &store->column_lists;
    for (size_t id = 0; id < lists->by_type.count; id++) {
        if (lists->by_type.items[id]) {
            CVY_FREE(&store->context.allocator, lists->by_type.items[id]);
            CVY_DELETE(&store->context.allocator, cvy_column_list, lists->by_type.items[id]);
        }
    }
    CVY_FREE(&store->context.allocator, &lists->by_type);
}

static void point_at_index(cvy_finder_ *finder, const cvy_index *index)
{
    finder->records = (const uint32_t *)(const void *)index->records.items;
    finder->record_count = index->records.count;
}

void cvy_finder_add(cvy_finder_ *finder, const cvy_store *store, const cvy_column_list *list)
{
    const cvy_component *component = list->component;
    CVY_ASSERT(list->count == store->tables.count);
    point_at_index(finder, &store->index);
    /* Programs built with release 1.0 prefetch `guess`, so it is an address that is in the cache anyway. */
    finder->shortcuts[CVY_SHORTCUT_(component->type.key)] =
        (cvy_shortcut_){.key_plus_size = component->type.key + component->type.size,
                        .columns = list->items,
                        .guess = (uintptr_t)finder};
}

void cvy_finder_learn(cvy_store *store, const cvy_component *component)
{
    cvy_finder_ *finder = &store->context.finder;
    /* This or another type has the shortcut. Keep it, and only refresh the pointer to the entity index. */
    if (finder->shortcuts[CVY_SHORTCUT_(component->type.key)].key_plus_size) {
        point_at_index(finder, &store->index);
        return;
    }
    const bool is_new = !column_list_of(store, component);
    const cvy_column_list *list = is_new && store->column_lists.for_host == MOST_HOST_LISTS
                                      ? NULL
                                      : provide_column_list(store, component);
    if (list) {
        store->column_lists.for_host += is_new;
        cvy_finder_add(finder, store, list);
    }
}
