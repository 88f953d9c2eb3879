/* The report's tables, resources and entities: a bounded choice of them, as JSON. */
#include "inspect/report_page.h"

#include "change/links.h"
#include "features/resources.h"
#include "state/type_records.h"

#include <string.h>

enum {
    MOST_REPORTED_TABLES = 200,
    MOST_REPORTED_ENTITIES = 2000,
    MOST_REFERRED_ENTITIES = 4000, /* beyond those, because a reported entity refers to them */
    MOST_REPORTED_VALUES = 64,     /* in one component */
    MOST_REPORTED_TEXT = 255,      /* bytes */
    REPORT_PART_BYTES =
        1 << 20, /* the listing of tables, or of either kind of entities, stops once past this */
};

static bool table_is_larger(const void *a, const void *b)
{
    const cvy_table *first = *(const cvy_table *const *)a, *second = *(const cvy_table *const *)b;
    size_t first_bytes = cvy_table_bytes(first), second_bytes = cvy_table_bytes(second);
    return first_bytes != second_bytes ? first_bytes > second_bytes : first->signature < second->signature;
}

void cvy_report_tables(cvy_printer *printer, cvy_contents *contents)
{
    cvy_sort((void *)contents->tables.items, contents->tables.count, sizeof(cvy_table *), table_is_larger);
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
    cvy_print(printer, "],\"tableCount\":%zu,\"tableBytes\":%zu", contents->tables.count, bytes);
}

cvy_result cvy_sample_reserve(cvy_sample *sample, cvy_store *store)
{
    const cvy_allocator *allocator = &store->context.allocator;
    const size_t most = CVY_MIN(store->index.alive, (size_t)MOST_REPORTED_ENTITIES + MOST_REFERRED_ENTITIES);
    return CVY_RESERVE(allocator, &sample->entities, most) &&
                   cvy_map_reserve(allocator, &sample->by_entity, most)
               ? CVY_OK
               : cvy_fail_memory(&store->context, "choosing the report's entities");
}

void cvy_sample_release(cvy_sample *sample, cvy_store *store)
{
    CVY_FREE(&store->context.allocator, &sample->entities);
    cvy_map_release(&store->context.allocator, &sample->by_entity);
}

typedef struct entity_report {
    cvy_printer *printer;
    cvy_contents *contents;
    cvy_sample *sample;
    size_t most_entities, most_bytes; /* in the sample and in the output, at which listing stops */
} entity_report;

/* One element of a field, or a whole text. */
typedef struct reported_value {
    const cvy_component_info *component;
    const cvy_field *field;
    const char *item;
    size_t item_index, element;
    size_t place; /* among the component's values */
} reported_value;

/* Visits a component's first values. Returns true if it has more. */
static bool visit_reported_values(entity_report *report, const cvy_component_info *component,
                                  void (*visit)(entity_report *, const reported_value *))
{
    const cvy_type *type = component->type;
    const size_t items = cvy_type_is_text(type) ? CVY_MIN(component->count, 1) : component->count;
    reported_value value = {.component = component};
    for (; type->fields && type->fields->count && value.item_index < items; value.item_index++) {
        value.item = (const char *)component->values + value.item_index * type->item_size;
        for (size_t i = 0; i < type->fields->count; i++) {
            value.field = &type->fields->items[i];
            size_t elements = cvy_field_base(value.field) == CVY_CHAR ? 1 : value.field->count;
            elements = cvy_field_exists(value.field, value.item) ? elements : 0;
            for (value.element = 0; value.element < elements; value.element++, value.place++) {
                if (value.place == MOST_REPORTED_VALUES) {
                    return true;
                }
                visit(report, &value);
            }
        }
    }
    return false;
}

static void report_text(cvy_printer *printer, const char *text, size_t size)
{
    size_t length = strnlen(text, size), shown = CVY_MIN(length, MOST_REPORTED_TEXT);
    while (shown && shown < length && (text[shown] & 0xc0) == 0x80) {
        shown--;
    }
    cvy_print(printer, "%.*s%s", (int)shown, text, shown < length ? "\xe2\x80\xa6" : "");
}

/* A value is its field's name, the subscripts before and after that, its kind and its text. */
static void report_value(entity_report *report, const reported_value *value)
{
    cvy_printer *printer = report->printer;
    const cvy_type *type = value->component->type;
    const cvy_field *field = value->field;
    const uint32_t base = cvy_field_base(field);
    cvy_print(printer, "%s[\"%s\",", cvy_separator(value->place, ","), field->name);
    cvy_print(printer, type->item_size && !cvy_type_is_text(type) ? "%zu," : "-1,", value->item_index);
    cvy_print(printer, field->count > 1 && base != CVY_CHAR ? "%zu," : "-1,", value->element);
    cvy_print(printer, "\"%s\",\"", base == CVY_CHAR ? "text" : base == CVY_ENTITY ? "entity" : "");
    if (base == CVY_CHAR) {
        report_text(printer, value->item + field->offset,
                    cvy_type_is_text(type) ? value->component->count : field->count);
    } else {
        cvy_print_element(printer, type, field, cvy_field_read(field, value->item, value->element));
    }
    cvy_print(printer, "\"");
    if (base == CVY_ENTITY) {
        const cvy_entity entity = cvy_field_read(field, value->item, value->element);
        cvy_print(printer, ",%d", cvy_index_find(&printer->store->index, entity) != NULL);
    }
    cvy_print(printer, "]");
}

static void report_component(entity_report *report, const cvy_component_info *component)
{
    cvy_printer *printer = report->printer;
    const cvy_type *type = component->type;
    cvy_print(printer, "{\"name\":\"%s\"", type->name);
    cvy_print(printer, component->enabled ? "" : ",\"off\":1");
    cvy_print(printer, type->kind & CVY_LOCAL ? ",\"local\":1" : "");
    if (type->item_size) {
        cvy_print(printer, ",\"items\":%zu", component->count);
    }
    bool more = false;
    if (type->fields) {
        cvy_print(printer, ",\"values\":[");
        more = visit_reported_values(report, component, report_value);
        cvy_print(printer, "]");
    } else if (type->size) {
        const size_t size = type->item_size ? component->count * type->item_size : type->size;
        more = size > MOST_REPORTED_VALUES;
        cvy_print(printer, ",\"bytes\":\"");
        cvy_print_bytes(printer, component->values, more ? MOST_REPORTED_VALUES : size);
        cvy_print(printer, "\"");
    }
    cvy_print(printer, more ? ",\"more\":1}" : "}");
}

static bool sample_has_room(const entity_report *report)
{
    return report->sample->entities.count < report->most_entities &&
           report->printer->total <= report->most_bytes;
}

/* Prints an entity, unless it is dead or printed already, or there is no more room. The page shows the
 * hierarchy and the name in its own way, so their components go without values. */
static void report_entity(entity_report *report, cvy_entity entity)
{
    cvy_printer *printer = report->printer;
    cvy_store *store = printer->store;
    cvy_sample *sample = report->sample;
    cvy_type_list *types = &report->contents->types;
    const cvy_record *record = cvy_index_find(&store->index, entity);
    if (!record || !sample_has_room(report) || cvy_map_find(&sample->by_entity, entity)) {
        return;
    }
    const cvy_table *table = cvy_table_of_record(store, record);
    const char *name = cvy_entity_name(store, entity);
    const cvy_links *links = cvy_links_find(store, entity);
    cvy_print(printer, "%s{\"id\":\"", cvy_separator(sample->entities.count, ","));
    sample->entities.items[sample->entities.count++] = entity;
    cvy_map_insert(&sample->by_entity, entity, sample);
    cvy_print_entity_id(printer, entity);
    cvy_print(printer, "\",\"name\":\"");
    report_text(printer, name ? name : "", MOST_REPORTED_TEXT + 1);
    cvy_print(printer, "\",\"prefab\":%d,", cvy_table_has(table, store->types.prefab));
    if (links && links->parent) {
        cvy_print(printer, "\"parent\":\"#%u.%u\",", CVY_ENTITY_PARTS(links->parent));
    }
    cvy_print(printer, "\"components\":[");
    cvy_entity_list_types(store, table, record->row, types);
    for (size_t i = 0; i < types->count; i++) {
        const cvy_type *type = types->items[i];
        cvy_component_info component = cvy_component_describe(store, table, record->row, type);
        cvy_print(printer, "%s", cvy_separator(i, ","));
        if (type == &store->types.links->type || (name && component.values == name)) {
            cvy_print(printer, "{\"name\":\"%s\"}", type->name);
        } else {
            report_component(report, &component);
        }
    }
    cvy_print(printer, "]}\n");
}

static void report_referred(entity_report *report, const reported_value *value)
{
    if (cvy_field_base(value->field) == CVY_ENTITY) {
        report_entity(report, cvy_field_read(value->field, value->item, value->element));
    }
}

/* Prints the entity's parent, and the entities that its reported values name. */
static void report_references_of(entity_report *report, cvy_entity entity)
{
    const cvy_store *store = report->printer->store;
    const cvy_record *record = cvy_index_find(&store->index, entity);
    const cvy_table *table = cvy_table_of_record(store, record);
    cvy_type_list *types = &report->contents->types;
    cvy_entity_list_types(store, table, record->row, types);
    for (size_t i = 0; i < types->count; i++) {
        const cvy_component_info component =
            cvy_component_describe(store, table, record->row, types->items[i]);
        const size_t printed = report->sample->entities.count;
        if (component.type == &store->types.links->type) {
            report_entity(report, ((const cvy_links *)component.values)->parent);
        } else {
            visit_reported_values(report, &component, report_referred);
        }
        if (report->sample->entities.count != printed) {
            /* Printing an entity has listed that one's types instead. */
            cvy_entity_list_types(store, table, record->row, types);
        }
    }
}

/* Returns a resource's value, or no values if it has none or is bound: the host's object may be gone. */
static cvy_component_info describe_resource(const cvy_resource *resource)
{
    const cvy_type *type = &resource->component->type;
    cvy_component_info info = {.type = type, .enabled = true};
    if (resource->value && !resource->is_bound) {
        info.values = type->item_size ? cvy_buffer_items(type, resource->value) : resource->value;
        info.count = type->item_size ? ((const cvy_buffer *)resource->value)->count : 1;
    }
    return info;
}

static void report_resources(entity_report *report, const cvy_type_records *resources)
{
    size_t shown = 0;
    cvy_print(report->printer, "\"resources\":[");
    CVY_EACH_RECORD (const cvy_resource, resource, resources) {
        const cvy_component_info value = describe_resource(resource);
        cvy_print(report->printer, "%s", resource->value ? cvy_separator(shown++, ",") : "");
        if (resource->value && resource->is_bound) {
            cvy_print(report->printer, "{\"name\":\"%s\",\"bound\":1}", value.type->name);
        } else if (resource->value) {
            report_component(report, &value);
        }
    }
    cvy_print(report->printer, "],");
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
static void report_rows(entity_report *report)
{
    const cvy_contents *contents = report->contents;
    size_t rows[RANK_COUNT] = {0};
    for (size_t i = 0; i < contents->tables.count; i++) {
        rows[rank_table(contents->store, contents->tables.items[i])] += contents->tables.items[i]->count;
    }
    size_t later = contents->store->index.alive;
    for (entity_rank rank = 0; rank < RANK_COUNT; rank++) {
        const size_t shown = report->sample->entities.count, room = MOST_REPORTED_ENTITIES - shown;
        later -= rows[rank];
        report->most_entities = shown + CVY_MIN(rows[rank], room - CVY_MIN(later, room / 4));
        for (size_t row = 0; sample_has_room(report); row++) {
            for (size_t i = 0; i < contents->tables.count; i++) {
                const cvy_table *table = contents->tables.items[i];
                if (row < table->count && rank_table(contents->store, table) == rank) {
                    report_entity(report, cvy_table_entities(table)[row]);
                }
            }
        }
    }
}

/* For each reported parent: its children that are reported, in order, and how many it has. */
static void report_families(cvy_printer *printer, const cvy_sample *sample)
{
    size_t parents = 0;
    cvy_print(printer, "\"families\":[");
    for (size_t i = 0; i < sample->entities.count; i++) {
        const cvy_links *links = cvy_links_find(printer->store, sample->entities.items[i]);
        if (!links || !links->first_child) {
            continue;
        }
        size_t children = 0, shown = 0;
        cvy_print(printer, "%s[\"#%u.%u\",[", cvy_separator(parents++, ","),
                  CVY_ENTITY_PARTS(sample->entities.items[i]));
        for (cvy_entity child = links->first_child; child; children++) {
            if (cvy_map_find(&sample->by_entity, child)) {
                cvy_print(printer, "%s\"#%u.%u\"", cvy_separator(shown++, ","), CVY_ENTITY_PARTS(child));
            }
            child = cvy_links_find(printer->store, child)->next_sibling;
        }
        cvy_print(printer, "],%zu]", children);
    }
    cvy_print(printer, "]");
}

/* After the rows that are sampled come the entities that those and the resources refer to, nearest first. */
void cvy_report_entities(cvy_printer *printer, cvy_contents *contents, cvy_sample *sample)
{
    const cvy_type_records *resources = cvy_state_of(contents->store, &cvy_resources_kind)->data;
    entity_report report = {.printer = printer, .contents = contents, .sample = sample};
    report_resources(&report, resources);
    cvy_print(printer, "\"entityCount\":%zu,\"entities\":[", (size_t)contents->store->index.alive);
    report.most_bytes = printer->total + REPORT_PART_BYTES;
    report_rows(&report);

    report.most_entities = sample->entities.count + MOST_REFERRED_ENTITIES;
    report.most_bytes = printer->total + REPORT_PART_BYTES;
    CVY_EACH_RECORD (const cvy_resource, resource, resources) {
        const cvy_component_info value = describe_resource(resource);
        visit_reported_values(&report, &value, report_referred);
    }
    for (size_t i = 0; i < sample->entities.count && sample_has_room(&report); i++) {
        report_references_of(&report, sample->entities.items[i]);
    }
    cvy_print(printer, "],");
    report_families(printer, sample);
}
