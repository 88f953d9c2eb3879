/* What a store holds, in an order fit to show: its tables, and the components of their entities. */
#ifndef COVEY_INSPECT_CONTENTS_H
#define COVEY_INSPECT_CONTENTS_H

#include "inspect/printer.h"

typedef CVY_VECTOR(const cvy_table *) cvy_table_list;
typedef CVY_VECTOR(const cvy_type *) cvy_type_list;

/* The tables that hold rows or memory, by signature, and room to describe any of them. */
typedef struct cvy_contents {
    cvy_store *store;
    cvy_table_list tables;
    cvy_type_list types;
} cvy_contents;

/* Lists the tables. On failure it reports, and `contents` needs no release. */
cvy_result cvy_contents_gather(cvy_contents *contents, cvy_store *store);
void cvy_contents_release(cvy_contents *contents);

/* `types` must have room for the table's columns. The result points into it until it is next used. */
cvy_table_info cvy_table_describe(const cvy_table *table, cvy_type_list *types);
size_t cvy_table_bytes(const cvy_table *table);

/* Describes one row's value. The table must have `type`. */
cvy_component_info cvy_component_describe(const cvy_table *table, size_t row, const cvy_type *type);

/* Returns the entity's name, or null if it has none that ends within its buffer. */
const char *cvy_entity_name(const cvy_store *store, cvy_entity entity);

/* Prints a component's fields, or its bytes if it declares none; at most about `most` numbers or letters. */
void cvy_print_component(cvy_printer *printer, const cvy_component_info *component, size_t most);

void cvy_print_entity_id(cvy_printer *printer, cvy_entity entity);

/* These three implement cvy_inspect_tables, cvy_inspect_components and cvy_view_entity. */
cvy_result cvy_tables_visit(cvy_store *store, void (*visit)(const cvy_table_info *, void *), void *context);
cvy_result cvy_components_visit(cvy_store *store, cvy_entity entity,
                                void (*visit)(const cvy_component_info *, void *), void *context);
cvy_result cvy_entity_write(cvy_store *store, cvy_entity entity, const cvy_output *output);

#endif
