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

/* Lists by name the types of a row's entity, sparse ones included. `types` must have room for them. */
void cvy_entity_list_types(const cvy_store *store, const cvy_table *table, size_t row, cvy_type_list *types);

/* Describes one value of a row's entity, which must have `type`. */
cvy_component_info cvy_component_describe(const cvy_store *store, const cvy_table *table, size_t row,
                                          const cvy_type *type);

/* Returns the entity's name, or null if it has none that ends within its buffer. */
const char *cvy_entity_name(const cvy_store *store, cvy_entity entity);

/* Prints a component's fields as text, or its bytes if it declares none. */
void cvy_print_component(cvy_printer *printer, const cvy_component_info *component);

/* Prints one element of a field of `type`, from its bits: an enum's value by its name. */
void cvy_print_element(cvy_printer *printer, const cvy_type *type, const cvy_field *field, uint64_t bits);

/* Prints bytes in hexadecimal, in groups of four. */
void cvy_print_bytes(cvy_printer *printer, const char *bytes, size_t size);

/* True for a buffer whose items are the letters of one text, such as cvy_name. */
bool cvy_type_is_text(const cvy_type *type);

void cvy_print_entity_id(cvy_printer *printer, cvy_entity entity);

/* These three implement cvy_inspect_tables, cvy_inspect_components and cvy_view_entity. */
cvy_result cvy_tables_visit(cvy_store *store, void (*visit)(const cvy_table_info *, void *), void *context);
cvy_result cvy_components_visit(cvy_store *store, cvy_entity entity,
                                void (*visit)(const cvy_component_info *, void *), void *context);
cvy_result cvy_entity_write(cvy_store *store, cvy_entity entity, const cvy_output *output);

#endif
