/* Prints a component's value by the fields that its type declares. */
#include "inspect/contents.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define ELLIPSIS "\xe2\x80\xa6"

typedef struct value_printer {
    cvy_printer *printer;
    size_t left; /* numbers and letters that may still be printed */
    bool cut;
} value_printer;

/* Returns false once there is no room for another number. The first such call prints an ellipsis. */
static bool has_room_to_print(value_printer *values)
{
    if (!values->left && !values->cut) {
        values->cut = true;
        cvy_print(values->printer, ELLIPSIS);
    }
    return values->left != 0;
}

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

static void print_scalar(cvy_printer *printer, const cvy_field *field, uint64_t bits)
{
    const union {
        uint64_t bits;
        float f32;
        double f64;
    } value = {bits};
    const uint32_t kind = cvy_field_base(field);
    if (kind == CVY_F32 || kind == CVY_F64) {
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

static void print_letters(value_printer *values, const char *text, size_t count)
{
    size_t length = strnlen(text, count);
    size_t shown = CVY_MIN(length, CVY_MIN(values->left, (size_t)INT_MAX));
    while (shown && shown < length && (text[shown] & 0xc0) == 0x80) {
        shown--;
    }
    values->left -= CVY_MIN(values->left, shown + 1);
    /* The quotes go through %s so that they are escaped where the whole value lies in a string. */
    cvy_print(values->printer, "%s%.*s%s", "\"", (int)shown, text, shown < length ? ELLIPSIS "\"" : "\"");
}

static void print_field(value_printer *values, const cvy_field *field, const char *item)
{
    if (cvy_field_base(field) == CVY_CHAR) {
        print_letters(values, item + field->offset, field->count);
        return;
    }
    cvy_print(values->printer, "%s", field->count == 1 ? "" : "[");
    for (size_t i = 0; i < field->count && has_room_to_print(values); i++, values->left--) {
        cvy_print(values->printer, "%s", cvy_separator(i, ", "));
        print_scalar(values->printer, field, cvy_field_read(field, item, i));
    }
    cvy_print(values->printer, "%s", field->count == 1 ? "" : "]");
}

static void print_bytes(value_printer *values, const char *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    cvy_print(values->printer, "bytes ");
    for (size_t i = 0; i < size && has_room_to_print(values); i++, values->left--) {
        unsigned byte = (unsigned char)bytes[i];
        const char pair[] = {digits[byte >> 4], digits[byte & 15], 0};
        cvy_print(values->printer, "%s%s", i % 4 ? "" : cvy_separator(i, " "), pair);
    }
}

/* A type that is one unnamed value: see CVY_VALUE_FIELD. */
static bool is_bare_value(const cvy_fields *fields)
{
    return fields && fields->count == 1 && strcmp(fields->items[0].name, "value") == 0;
}

static void print_item(value_printer *values, const cvy_type *type, const char *item)
{
    const cvy_fields *fields = type->fields;
    if (!fields) {
        print_bytes(values, item, type->item_size ? type->item_size : type->size);
    } else if (is_bare_value(fields)) {
        print_field(values, &fields->items[0], item);
    } else {
        cvy_print(values->printer, "{");
        for (size_t i = 0; i < fields->count; i++) {
            if (!cvy_field_exists(&fields->items[i], item)) {
                continue;
            }
            if (!has_room_to_print(values)) {
                break;
            }
            cvy_print(values->printer, "%s%s = ", cvy_separator(i, ", "), fields->items[i].name);
            print_field(values, &fields->items[i], item);
        }
        cvy_print(values->printer, "}");
        values->left -= !fields->count && values->left;
    }
}

void cvy_print_component(cvy_printer *printer, const cvy_component_info *component, size_t most)
{
    const cvy_type *type = component->type;
    const char *items = component->values;
    value_printer values = {.printer = printer, .left = most};
    if (!component->enabled) {
        cvy_print(printer, "switched off%s", type->size ? ", " : "");
    }
    if (type->item_size == 1 && is_bare_value(type->fields) && type->fields->items[0].kind == CVY_CHAR) {
        print_letters(&values, items, component->count);
    } else if (type->item_size) {
        cvy_print(printer, "%zu item%s [", component->count, component->count == 1 ? "" : "s");
        for (size_t i = 0; i < component->count && has_room_to_print(&values); i++) {
            cvy_print(printer, "%s", cvy_separator(i, ", "));
            print_item(&values, type, items + i * type->item_size);
        }
        cvy_print(printer, "]");
    } else if (type->size) {
        print_item(&values, type, items);
    }
}
