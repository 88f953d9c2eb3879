/* Fills the finders through which cvy_get and cvy_lookup reach a component without a call. */
#include "storage/store.h"

enum {
    GUESS_SAMPLES = 8,
    FEWEST_RECORDS_TO_GUESS = 16384 /* fewer stay in the cache */
};

void cvy_component_look_up(cvy_store *store, cvy_component *component)
{
    if (!component->is_looked_up) {
        component->is_looked_up = true;
        component->next_looked_up = store->looked_up;
        store->looked_up = component;
    }
}

static bool locate_component(cvy_store *store, cvy_component *component)
{

    if (!CVY_RESERVE(&store->allocator, &component->columns, store->tables.count)) {
        return false;
    }
    for (size_t id = component->columns.count; id < store->tables.count; id++) {
        const cvy_column *column = cvy_table_column(store->tables.items[id], component->type.key);
        component->columns.items[component->columns.count++] = column ? column->data : NULL;
    }
    return true;
}

void cvy_finder_follow(const cvy_store *store, const cvy_table *table)
{
    /* A snapshot's copy of a table has its id. */
    if (table->id >= store->tables.count || store->tables.items[table->id] != table) {
        return;
    }
    for (const cvy_column *column = table->columns + 1; column < table->columns + table->stored; column++) {
        if (cvy_column_is_component(column) && table->id < column->component->columns.count) {
            column->component->columns.items[table->id] = column->data;
        }
    }
}

bool cvy_components_locate(cvy_store *store)
{
    bool whole = true;
    for (cvy_component *component = store->looked_up; component && whole;
         component = component->next_looked_up) {
        whole = locate_component(store, component);
    }
    return whole;
}

_Static_assert(sizeof(cvy_record) == 12 && offsetof(cvy_record, table) == 4 && offsetof(cvy_record, row) == 8,
               "cvy_find_ reads records");

/* Entities that were spawned together have consecutive indexes and rows until they move. If most of a few
 * samples lie in one such run, guesses that every entity does. */
static void guess_addresses(cvy_shortcut_ *shortcut, const cvy_index *index, size_t size)
{
    const cvy_record *records = index->records.items;
    const size_t step = index->records.count / GUESS_SAMPLES;
    for (size_t anchor = step / 2; anchor < step * GUESS_SAMPLES / 2; anchor += step) {
        const cvy_record *first = &records[anchor];
        const char *column = shortcut->columns[first->table];
        size_t agreeing = 0;
        for (size_t at = anchor; column && at < index->records.count; at += step) {
            agreeing += records[at].table == first->table && records[at].row == first->row + (at - anchor);
        }
        if (2 * agreeing > GUESS_SAMPLES) {
            shortcut->guess = (uintptr_t)column + (first->row - anchor) * size;
            shortcut->guess_stride = size;
            return;
        }
    }
}

static void see_index(cvy_finder_ *finder, const cvy_index *index)
{
    finder->records = (const uint32_t *)(const void *)index->records.items;
    finder->record_count = index->records.count;
}

void cvy_finder_add(cvy_finder_ *finder, const cvy_store *store, const cvy_component *component)
{
    see_index(finder, &store->index);
    cvy_shortcut_ *shortcut = &finder->shortcuts[CVY_SHORTCUT_(component->type.key)];
    *shortcut = (cvy_shortcut_){.key_plus_size = component->type.key + component->type.size,
                                .columns = component->columns.items,
                                .guess = (uintptr_t)finder};
    if (finder->record_count >= FEWEST_RECORDS_TO_GUESS) {
        guess_addresses(shortcut, &store->index, component->type.size);
    }
}

void cvy_finder_learn(cvy_store *store, cvy_component *component)
{
    /* A shortcut that is taken stays so, but entities may have been added since. */
    if (store->finder.shortcuts[CVY_SHORTCUT_(component->type.key)].key_plus_size) {
        see_index(&store->finder, &store->index);
        return;
    }
    /* Each type costs a pointer for every table, so only so many are learnt. */
    if (!component->columns.capacity && store->host_lookups == CVY_MAX_HOST_LOOKUPS) {
        return;
    }
    store->host_lookups += !component->columns.capacity;
    if (locate_component(store, component)) {
        cvy_finder_add(&store->finder, store, component);
    }
}
