/* Fills the finders through which cvy_get and cvy_lookup reach a component without a call. */
#include "storage/store.h"

enum {
    GUESS_SAMPLES = 8,
    CALM_STEPS = 3,                 /* so that a table which keeps changing is not read through each time */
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
    /* Snapshots keep tables too, of the same components, which the store does not list. */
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

/* From a few samples, most of which must agree. */
static cvy_lineup sample_lineup(const cvy_store *store)
{
    const cvy_record *records = store->index.records.items;
    const size_t count = store->index.records.count;
    const size_t step = count < FEWEST_RECORDS_TO_GUESS ? 0 : count / GUESS_SAMPLES;
    for (size_t anchor = step / 2; anchor < step * GUESS_SAMPLES / 2; anchor += step) {
        const cvy_record *first = &records[anchor];
        size_t agreeing = 0;
        for (size_t at = anchor; at < count; at += step) {
            agreeing += records[at].table == first->table && records[at].row == first->row + (at - anchor);
        }
        if (2 * agreeing > GUESS_SAMPLES) {
            const cvy_table *table = cvy_table_of_record(store, first);
            return (cvy_lineup){.table = table, .offset = first->row - anchor, .shape = table->shape};
        }
    }
    return (cvy_lineup){0};
}

static bool lineup_holds(const cvy_lineup *lineup)
{
    return lineup->table && lineup->table->shape == lineup->shape;
}

static void find_longest_run(cvy_lineup *lineup)
{
    const cvy_entity *entities = cvy_table_entities(lineup->table);
    const uint32_t count = lineup->table->count;
    for (uint32_t begin = 0, end = 1; begin < count; begin = end++) {
        while (end < count && entities[end] == entities[begin] + (end - begin)) {
            end++;
        }
        if (end - begin > lineup->sure_count) {
            lineup->first_sure = begin;
            lineup->sure_count = end - begin;
            lineup->offset = begin - (size_t)(uint32_t)entities[begin];
        }
    }
}

void cvy_finder_survey(cvy_store *store)
{
    cvy_lineup *lineup = &store->lineup;
    if (!lineup_holds(lineup)) {
        *lineup = sample_lineup(store);
    } else if (lineup->calm < CALM_STEPS && ++lineup->calm == CALM_STEPS) {
        find_longest_run(lineup);
    }
}

static void see_index(cvy_finder_ *finder, const cvy_index *index)
{
    finder->records = (const uint32_t *)(const void *)index->records.items;
    finder->record_count = index->records.count;
}

static void add_shortcut(cvy_finder_ *finder, const cvy_index *index, const cvy_component *component,
                         cvy_lineup lineup)
{
    see_index(finder, index);
    const size_t size = component->type.size;
    cvy_shortcut_ *shortcut = &finder->shortcuts[CVY_SHORTCUT_(component->type.key)];
    *shortcut = (cvy_shortcut_){.key_plus_size = component->type.key + size,
                                .columns = component->columns.items,
                                .guess = (uintptr_t)finder};
    const char *column = lineup.table ? component->columns.items[lineup.table->id] : NULL;
    if (!column) {
        return;
    }
    shortcut->guess = (uintptr_t)column + lineup.offset * size;
    shortcut->guess_stride = size;
    if (lineup.sure_count && lineup_holds(&lineup)) {
        shortcut->first_sure = cvy_table_entities(lineup.table)[lineup.first_sure];
        shortcut->sure_count = lineup.sure_count;
    }
}

void cvy_finder_add(cvy_finder_ *finder, const cvy_store *store, const cvy_component *component)
{
    add_shortcut(finder, &store->index, component, store->lineup);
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
        /* A fresh sample is never sure, as the host may change the table with this finder open. */
        add_shortcut(&store->finder, &store->index, component, sample_lineup(store));
    }
}
