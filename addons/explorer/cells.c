/* Finds and reads cells by a type's declared fields. */
#include "cells.h"

#include <covey/json.h>

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_SHOWN_TEXT = 65536
};

/* How every CVY_BUFFER begins. */
typedef struct buffer_header {
    uint32_t count, spilled;
} buffer_header;

uint32_t cvx_buffer_count(const void *value)
{
    return ((const buffer_header *)value)->count;
}

cvx_items cvx_items_of(const cvy_type *type, const void *value)
{
    if (!type->item_size) {
        return (cvx_items){value, 1, 0};
    }
    const buffer_header *header = value;
    const char *items =
        (const char *)value + (type->alignment > sizeof *header ? type->alignment : sizeof *header);
    if (header->spilled) {
        memcpy((void *)&items, (const void *)items, sizeof items);
    }
    return cvx_is_text_buffer(type) ? (cvx_items){items, 1, header->count}
                                    : (cvx_items){items, header->count, 0};
}

/* The parts of a field's `kind`, which CVY_BIT_FIELD and CVY_WHEN put there. */
static size_t element_size(const cvy_field *field)
{
    return field->kind & 0xffU;
}

static unsigned bit_shift(const cvy_field *field)
{
    return field->kind >> 12 & 7U;
}

static uint64_t bit_mask(const cvy_field *field)
{
    const size_t width =
        (field->kind & 0xf00U) >= CVY_UNSIGNED_BITS ? (field->kind >> 15 & 31U) + 1 : 8 * element_size(field);
    return UINT64_MAX >> (64 - width);
}

static uint32_t union_case(const cvy_field *field)
{
    return field->kind >> 20;
}

static bool is_signed(const cvy_field *field)
{
    return cvx_field_kind(field) <= CVY_I64;
}

static const char *cell_bytes(const cvx_cell *cell)
{
    return cell->item + cell->field->offset + cell->element * element_size(cell->field);
}

uint64_t cvx_cell_bits(const cvx_cell *cell)
{
    uint64_t bits = 0;
    memcpy(&bits, cell_bytes(cell), element_size(cell->field));
    const uint64_t mask = bit_mask(cell->field);
    const uint64_t sign = is_signed(cell->field) ? mask - mask / 2 : 0;
    return ((bits >> bit_shift(cell->field) & mask) ^ sign) - sign;
}

bool cvx_cell_exists(const cvx_cell *cell)
{
    cvx_cell selector = {.field = cell->field, .item = cell->item};
    while (union_case(selector.field)) {
        selector.field--;
    }
    return selector.field == cell->field || cvx_cell_bits(&selector) == union_case(cell->field) - 1;
}

long double cvx_cell_number(const cvx_cell *cell)
{
    if (cvx_field_kind(cell->field) == CVY_F32) {
        float number = 0;
        memcpy(&number, cell_bytes(cell), sizeof number);
        return number;
    }
    if (cvx_field_kind(cell->field) == CVY_F64) {
        double number = 0;
        memcpy(&number, cell_bytes(cell), sizeof number);
        return number;
    }
    const uint64_t bits = cvx_cell_bits(cell);
    return is_signed(cell->field) ? (long double)(int64_t)bits : (long double)bits;
}

const char *cvx_cell_text(const cvx_cell *cell, size_t *length)
{
    *length = strnlen(cell_bytes(cell), cell->text_size);
    return cell_bytes(cell);
}

static bool has_items(const cvy_type *type)
{
    return type->item_size && !cvx_is_text_buffer(type);
}

void cvx_cell_path(const cvx_cell *cell, char path[CVX_PATH_SIZE])
{
    char item[32] = "", element[32] = "";
    if (has_items(cell->type)) {
        (void)snprintf(item, sizeof item, "[%zu].", cell->item_index);
    }
    if (cvx_field_cells(cell->field) > 1) {
        (void)snprintf(element, sizeof element, "[%zu]", cell->element);
    }
    (void)snprintf(path, CVX_PATH_SIZE, "%s%s%s", item, cell->field->name, element);
}

/* Reads "[12]", and returns what follows; or null. */
static const char *read_subscript(const char *text, size_t *out)
{
    char *end = NULL;
    if (text[0] != '[' || !isdigit((unsigned char)text[1])) {
        return NULL;
    }
    *out = strtoul(text + 1, &end, 10);
    return *end == ']' ? end + 1 : NULL;
}

bool cvx_cell_find(cvx_request *request, const cvy_type *type, const void *value, const char *path,
                   cvx_cell *out)
{
    const cvx_items items = cvx_items_of(type, value);
    size_t item = 0;
    const char *name = path;
    if (has_items(type)) {
        name = read_subscript(path, &item);
        name = name && *name == '.' && item < items.count ? name + 1 : "";
    }
    for (size_t i = 0; i < cvx_field_count(type); i++) {
        const cvy_field *field = &type->fields->items[i];
        if (strncmp(name, field->name, strlen(field->name)) != 0) {
            continue;
        }
        *out = cvx_cell_at(type, field, items, item);
        const char *rest = name + strlen(field->name);
        rest = cvx_field_cells(field) > 1 ? read_subscript(rest, &out->element) : rest;
        if (rest && !*rest && out->element < cvx_field_cells(field) && cvx_cell_exists(out)) {
            return true;
        }
    }
    return cvx_refuse(request, CVX_NOT_FOUND, "this %s has no value at \"%s\"", type->name, path);
}

const cvy_constants *cvx_field_constants(const cvy_type *type, const cvy_field *field)
{
    for (size_t i = 0; type->details && i < type->details->count; i++) {
        const cvy_detail *detail = &type->details->items[i];
        if (detail->constants && strcmp(detail->member, field->name) == 0) {
            return detail->constants;
        }
    }
    return NULL;
}

const cvy_field *cvx_field_named(const cvy_type *type, const char *name)
{
    for (size_t i = 0; i < cvx_field_count(type); i++) {
        if (strcmp(type->fields->items[i].name, name) == 0) {
            return &type->fields->items[i];
        }
    }
    return NULL;
}

const char *cvx_kind_name(uint32_t kind)
{
    static const struct {
        uint32_t kind;
        const char *name;
    } names[] = {{CVY_I8, "i8"},   {CVY_I16, "i16"}, {CVY_I32, "i32"},   {CVY_I64, "i64"},
                 {CVY_U8, "u8"},   {CVY_U16, "u16"}, {CVY_U32, "u32"},   {CVY_U64, "u64"},
                 {CVY_F32, "f32"}, {CVY_F64, "f64"}, {CVY_BOOL, "bool"}, {CVY_CHAR, "text"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (names[i].kind == kind) {
            return names[i].name;
        }
    }
    return "entity";
}

json_t *cvx_cell_json(const cvx_cell *cell)
{
    if (cvx_field_kind(cell->field) != CVY_CHAR) {
        return cvy_json_from_field(cell->type, cell->field, cell->element, cell->item, &(cvy_json_error){0});
    }
    size_t length = 0;
    const char *text = cvx_cell_text(cell, &length);
    return cvx_text_of(text, length < MOST_SHOWN_TEXT ? length : MOST_SHOWN_TEXT);
}

bool cvx_read_number(const cvy_type *type, const cvy_field *field, const char *text, long double *out)
{
    const uint32_t kind = cvx_field_kind(field);
    const cvy_constants *constants = cvx_field_constants(type, field);
    for (size_t i = 0; constants && i < constants->count; i++) {
        if (strcmp(constants->items[i].name, text) == 0) {
            const int64_t value = constants->items[i].value;
            *out = kind == CVY_U64 ? (long double)(uint64_t)value : (long double)value;
            return true;
        }
    }
    if (kind == CVY_BOOL && (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)) {
        *out = strcasecmp(text, "true") == 0;
        return true;
    }
    char *end = NULL;
    errno = 0;
    *out = kind == CVY_F32 ? strtof(text, &end) : kind == CVY_F64 ? strtod(text, &end) : strtold(text, &end);
    return end != text && !end[strspn(end, " \t")] && !(errno == ERANGE && isinf(*out));
}

void cvx_clear_selected(const cvx_cell *selector)
{
    const cvy_field *end = selector->type->fields->items + selector->type->fields->count;
    for (cvx_cell member = {.field = selector->field + 1, .item = selector->item};
         !union_case(selector->field) && member.field < end && union_case(member.field); member.field++) {
        for (member.element = 0; member.element < member.field->count && cvx_cell_exists(&member);
             member.element++) {
            uint64_t word = 0;
            memcpy(&word, cell_bytes(&member), element_size(member.field));
            word &= ~(bit_mask(member.field) << bit_shift(member.field));
            memcpy((char *)cell_bytes(&member), &word, element_size(member.field));
        }
    }
}
