/* A cell is one single value within a component: one element of one declared field, in one item if the
 * component is a buffer. A whole text is one cell. The explorer shows, searches and edits cells. */
#ifndef COVEY_EXPLORER_CELLS_H
#define COVEY_EXPLORER_CELLS_H

#include "request.h"

#include <covey/details.h>

enum {
    CVX_PATH_SIZE = CVY_MAX_NAME + 64
};

/* A component's items: those of a buffer, or the component itself. A buffer of text counts as one item. */
typedef struct cvx_items {
    const char *bytes;
    size_t count;
    size_t text_size; /* of a buffer of text */
} cvx_items;

typedef struct cvx_cell {
    const cvy_type *type;
    const cvy_field *field;
    const char *item;
    size_t item_index, element;
    size_t text_size;
} cvx_cell;

static inline size_t cvx_field_count(const cvy_type *type)
{
    return type->fields ? type->fields->count : 0;
}

/* A cvy_field_kind. A bitfield counts as CVY_I32 or CVY_U32. */
static inline uint32_t cvx_field_kind(const cvy_field *field)
{
    const uint32_t family = field->kind & 0xf00U;
    return family == CVY_UNSIGNED_BITS ? CVY_U32 : family == CVY_SIGNED_BITS ? CVY_I32 : field->kind & 0xfffU;
}

/* The cells that a field has in each item. */
static inline size_t cvx_field_cells(const cvy_field *field)
{
    return cvx_field_kind(field) == CVY_CHAR ? 1 : field->count;
}

static inline bool cvx_is_text_buffer(const cvy_type *type)
{
    return type->item_size == 1 && cvx_field_count(type) == 1 && type->fields->items[0].kind == CVY_CHAR;
}

/* The number of items in a buffer's value. */
uint32_t cvx_buffer_count(const void *value);

/* `value` is what cvy_get gives. */
cvx_items cvx_items_of(const cvy_type *type, const void *value);

/* The first cell of a field in one item. */
static inline cvx_cell cvx_cell_at(const cvy_type *type, const cvy_field *field, cvx_items items, size_t item)
{
    return (cvx_cell){.type = type,
                      .field = field,
                      .item = items.bytes + item * type->item_size,
                      .item_index = item,
                      .text_size = cvx_is_text_buffer(type) ? items.text_size : field->count};
}

/* False if the cell is a member of a union that holds another now. */
bool cvx_cell_exists(const cvx_cell *cell);

/* Of any cell but a text: its bits, extended by their sign; and its value, which is exact. */
uint64_t cvx_cell_bits(const cvx_cell *cell);
long double cvx_cell_number(const cvx_cell *cell);

/* Of a text, which need not end with a zero byte. */
const char *cvx_cell_text(const cvx_cell *cell, size_t *length);

/* Such as "range", "xy[1]" or "[3].count". */
void cvx_cell_path(const cvx_cell *cell, char path[CVX_PATH_SIZE]);

/* Finds the cell of that path in a value. False if it failed the request. */
bool cvx_cell_find(cvx_request *request, const cvy_type *type, const void *value, const char *path,
                   cvx_cell *out);

/* The names of a field's values, or null if it is no enum. */
const cvy_constants *cvx_field_constants(const cvy_type *type, const cvy_field *field);

const cvy_field *cvx_field_named(const cvy_type *type, const char *name);

/* Such as "f32". */
const char *cvx_kind_name(uint32_t kind);

/* The cell's value, as docs/explorer-api.md describes it. */
json_t *cvx_cell_json(const cvx_cell *cell);

/* Reads a number, a bool or an enum's name as a person types it. A float is rounded as the field would. */
bool cvx_read_number(const cvy_type *type, const cvy_field *field, const char *text, long double *out);

/* If the cell selects a union's member, zeroes that member, in a value that may be written. */
void cvx_clear_selected(const cvx_cell *selector);

#endif
