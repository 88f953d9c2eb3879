/* The report's tables and entities: a bounded choice of them, as JSON. */
#include "inspect/report_page.h"

#include <string.h>

enum {
    MOST_REPORTED_TABLES = 200,
    MOST_REPORTED_ENTITIES = 2000,
    MOST_REPORTED_VALUES = 64,     /* in one component */
    MOST_REPORTED_NAME = 255,      /* bytes */
    REPORT_PART_BYTES = 512 << 10, /* the listing of tables, or of entities, stops once past this */
};

static bool table_is_larger(const void *a, const void *b)
{
    const cvy_table *first = *(const cvy_table *const *)a, *second = *(const cvy_table *const *)b;
    size_t first_bytes = cvy_table_bytes(first), second_bytes = cvy_table_bytes(second);
    return first_bytes != second_bytes ? first_bytes > second_bytes : first->signature < second->signature;
}

static void report_tables(cvy_printer *printer, cvy_contents *contents)
{
    size_t bytes = 0, limit = printer->total + REPORT_PART_BYTES;
    cvy_print(printer, "\"tables\":[");
    for (size_t i = 0; i < contents->tables.count; i++) {
        bytes += cvy_table_bytes(contents->tables.items[i]);
        if (i >= MOST_REPORTED_TABLES || printer->total > limit) {
            continue;
        }
        cvy_table_info table = cvy_table_describe(contents->tables.items[i], &contents->types);
        cvy_print(printer, "%s{\"rows\":%zu,\"capacity\":%zu,\"bytes\":%zu,\"types\":[",
                  cvy_separator(i, ","), table.rows, table.capacity, table.bytes);
        for (size_t k = 0; k < table.type_count; k++) {
            cvy_print(printer, "%s\"%s\"", cvy_separator(k, ","), table.types[k]->name);
        }
        cvy_print(printer, "]}\n");
    }
    cvy_print(printer, "],\"tableCount\":%zu,\"tableBytes\":%zu,", contents->tables.count, bytes);
}

static void report_entity(cvy_printer *printer, cvy_contents *contents, const cvy_table *table, size_t row)
{
    cvy_table_info info = cvy_table_describe(table, &contents->types);
    const char *name = cvy_entity_name(contents->store, info.entities[row]);
    cvy_print(printer, "{\"id\":\"");
    cvy_print_entity_id(printer, info.entities[row]);
    cvy_print(printer, "\",\"name\":\"%.*s\",\"prefab\":%d,\"components\":[", MOST_REPORTED_NAME,
              name ? name : "", cvy_table_has(table, contents->store->types.prefab));
    for (size_t i = 0; i < info.type_count; i++) {
        cvy_component_info component = cvy_component_describe(table, row, info.types[i]);
        cvy_print(printer, "%s[\"%s\",\"", cvy_separator(i, ","), component.type->name);
        cvy_print_component(printer, &component, MOST_REPORTED_VALUES);
        cvy_print(printer, "\"]");
    }
    cvy_print(printer, "]}\n");
}

typedef enum entity_rank {
    RANK_PREFAB,
    RANK_NAMED,
    RANK_OTHER,
    RANK_COUNT
} entity_rank;

static entity_rank rank_table(const cvy_store *store, const cvy_table *table)
{
    if (cvy_table_has(table, store->types.prefab)) {
        return RANK_PREFAB;
    }
    return cvy_table_column(table, cvy_key_of(CVY_TYPE(cvy_name))) ? RANK_NAMED : RANK_OTHER;
}

/* Takes rows from the tables in turn, so that a small table shows beside a huge one. Where there are too
 * many, a rank leaves a quarter of the remaining room to those that follow. */
static void report_entities(cvy_printer *printer, cvy_contents *contents)
{
    size_t rows[RANK_COUNT] = {0};
    for (size_t i = 0; i < contents->tables.count; i++) {
        rows[rank_table(contents->store, contents->tables.items[i])] += contents->tables.items[i]->count;
    }
    size_t shown = 0, later = contents->store->index.alive, limit = printer->total + REPORT_PART_BYTES;
    cvy_print(printer, "\"entityCount\":%zu,\"entities\":[", later);
    for (entity_rank rank = 0; rank < RANK_COUNT; rank++) {
        size_t room = MOST_REPORTED_ENTITIES - shown;
        later -= rows[rank];
        size_t end = shown + CVY_MIN(rows[rank], room - CVY_MIN(later, room / 4));
        for (size_t row = 0; shown < end && printer->total <= limit; row++) {
            for (size_t i = 0; i < contents->tables.count && shown < end && printer->total <= limit; i++) {
                const cvy_table *table = contents->tables.items[i];
                if (row < table->count && rank_table(contents->store, table) == rank) {
                    cvy_print(printer, "%s", cvy_separator(shown++, ","));
                    report_entity(printer, contents, table, row);
                }
            }
        }
    }
    cvy_print(printer, "]");
}

void cvy_report_contents(cvy_printer *printer, cvy_contents *contents)
{
    cvy_sort((void *)contents->tables.items, contents->tables.count, sizeof(cvy_table *), table_is_larger);
    report_tables(printer, contents);
    report_entities(printer, contents);
}
