/* Prints a component's value by the fields that its type declares. */
#include "inspect/contents.h"

#include "types/details.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

void cvy_print_entity_id(cvy_printer *printer, cvy_entity entity)
{
    cvy_print(printer, entity ? "#%u.%u" : "null", CVY_ENTITY_PARTS(entity));
}

/* Prints a number with the fewest digits that read back as it, starting from FLT_DIG or DBL_DIG. */
static void print_exactly(cvy_printer *printer, double value, bool single)
{
    int digits = single ? FLT_DIG : DBL_DIG;
    for (; digits < (single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG); digits++) {
        char text[DBL_MAX_10_EXP + 64];
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if ((single ? strtof(text, NULL) : strtod(text, NULL)) == value) {
            break;
        }
    }
    cvy_print(printer, "%.*g", digits, value);
}

void cvy_print_element(cvy_printer *printer, const cvy_type *type, const cvy_field *field, uint64_t bits)
{
    const union {
        uint64_t bits;
        float f32;
        double f64;
    } value = {bits};
    const uint32_t kind = cvy_field_base(field);
    const char *name = cvy_constant_name(cvy_constants_of(type, field->name), bits);
    if (name) {
        cvy_print(printer, "%s", name);
    } else if (kind == CVY_F32 || kind == CVY_F64) {
        print_exactly(printer, kind == CVY_F32 ? value.f32 : value.f64, kind == CVY_F32);
    } else if (kind == CVY_BOOL) {
        cvy_print(printer, bits ? "true" : "false");
    } else if (kind == CVY_ENTITY) {
        cvy_print_entity_id(printer, bits);
    } else if (cvy_field_is_signed(field)) {
        cvy_print(printer, "%" PRId64, (int64_t)bits);
    } else {
        cvy_print(printer, "%" PRIu64, bits);
    }
}

static void print_letters(cvy_printer *printer, const char *text, size_t count)
{
    cvy_print(printer, "\"%.*s\"", (int)CVY_MIN(count, (size_t)INT_MAX), count ? text : "");
}

static void print_field(cvy_printer *printer, const cvy_type *type, const cvy_field *field, const char *item)
{
    if (cvy_field_base(field) == CVY_CHAR) {
        print_letters(printer, item + field->offset, field->count);
        return;
    }
    cvy_print(printer, "%s", field->count == 1 ? "" : "[");
    for (size_t i = 0; i < field->count; i++) {
        cvy_print(printer, "%s", cvy_separator(i, ", "));
        cvy_print_element(printer, type, field, cvy_field_read(field, item, i));
    }
    cvy_print(printer, "%s", field->count == 1 ? "" : "]");
}

void cvy_print_bytes(cvy_printer *printer, const char *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < size; i++) {
        unsigned byte = (unsigned char)bytes[i];
        const char pair[] = {digits[byte >> 4], digits[byte & 15], 0};
        cvy_print(printer, "%s%s", i % 4 ? "" : cvy_separator(i, " "), pair);
    }
}

/* True for a type that is one unnamed value: see CVY_VALUE_FIELD. */
static bool is_bare_value(const cvy_type *type)
{
    return type->fields && type->fields->count == 1 && strcmp(type->fields->items[0].name, "value") == 0;
}

bool cvy_type_is_text(const cvy_type *type)
{
    return type->item_size == 1 && is_bare_value(type) && type->fields->items[0].kind == CVY_CHAR;
}

static void print_item(cvy_printer *printer, const cvy_type *type, const char *item)
{
    const cvy_fields *fields = type->fields;
    if (!fields) {
        cvy_print(printer, "bytes ");
        cvy_print_bytes(printer, item, cvy_described_size(type));
    } else if (is_bare_value(type)) {
        print_field(printer, type, &fields->items[0], item);
    } else {
        cvy_print(printer, "{");
        for (size_t i = 0; i < fields->count; i++) {
            if (cvy_field_exists(&fields->items[i], item)) {
                cvy_print(printer, "%s%s = ", cvy_separator(i, ", "), fields->items[i].name);
                print_field(printer, type, &fields->items[i], item);
            }
        }
        cvy_print(printer, "}");
    }
}

void cvy_print_component(cvy_printer *printer, const cvy_component_info *component)
{
    const cvy_type *type = component->type;
    const char *items = component->values;
    if (!component->enabled) {
        cvy_print(printer, "switched off%s", type->size ? ", " : "");
    }
    if (cvy_type_is_text(type)) {
        print_letters(printer, items, component->count);
    } else if (type->item_size) {
        cvy_print(printer, "%zu item%s [", component->count, component->count == 1 ? "" : "s");
        for (size_t i = 0; i < component->count; i++) {
            cvy_print(printer, "%s", cvy_separator(i, ", "));
            print_item(printer, type, items + i * type->item_size);
        }
        cvy_print(printer, "]");
    } else if (type->size) {
        print_item(printer, type, items);
    }
}
