/* Converts numbers, texts and entities so that every value survives exactly. What JSON or its common readers
 * cannot hold as a number, a large integer or a NaN, becomes a string. */
#include "fields.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_EXACT (INT64_C(1) << 53) /* JavaScript and jq hold integers as doubles */

cvy_json_field cvy_json_field_of(const cvy_field *field)
{
    /* The inverse of CVY_BIT_FIELD and CVY_WHEN. */
    const bool is_bits = (field->kind & 0xf00U) >= CVY_UNSIGNED_BITS;
    const uint32_t size = field->kind & 0xffU;
    return (cvy_json_field){.name = field->name,
                            .kind = field->kind & (is_bits ? 0xf00U : 0xfffU),
                            .offset = field->offset,
                            .count = field->count,
                            .size = size,
                            .shift = field->kind >> 12 & 7U,
                            .width = is_bits ? (field->kind >> 15 & 31U) + 1 : 8 * size,
                            .when = (field->kind >> 20) - 1};
}

static uint64_t mask_of(const cvy_json_field *field)
{
    return UINT64_MAX >> ((64 - field->width) & 63);
}

uint64_t cvy_json_get_bits(const cvy_json_field *field, const char *item, size_t element)
{
    uint64_t bits = 0;
    memcpy(&bits, item + field->offset + element * field->size, field->size);
    const uint64_t mask = mask_of(field);
    const uint64_t sign = cvy_json_is_signed(field) ? mask - mask / 2 : 0;
    return ((bits >> field->shift & mask) ^ sign) - sign;
}

void cvy_json_set_bits(const cvy_json_field *field, char *item, size_t element, uint64_t bits)
{
    char *bytes = item + field->offset + element * field->size;
    if (field->kind >= CVY_UNSIGNED_BITS) {
        const uint64_t mask = mask_of(field) << field->shift;
        uint64_t word = 0;
        memcpy(&word, bytes, field->size);
        bits = (word & ~mask) | (bits << field->shift & mask);
    }
    memcpy(bytes, &bits, field->size);
}

json_t *cvy_json_write_hex(const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    char *text = malloc(2 * size + 1);
    for (size_t i = 0; text && i < size; i++) {
        text[2 * i] = digits[((const unsigned char *)bytes)[i] >> 4];
        text[2 * i + 1] = digits[((const unsigned char *)bytes)[i] & 15];
    }
    json_t *json = text ? json_stringn_nocheck(size ? text : "", 2 * size) : NULL;
    free(text);
    return json;
}

/* Sixteen for what is no digit. */
static unsigned digit_value(char digit)
{
    const int letter = digit | 0x20;
    return digit >= '0' && digit <= '9'     ? (unsigned)(digit - '0')
           : letter >= 'a' && letter <= 'f' ? (unsigned)(letter - 'a' + 10)
                                            : 16;
}

cvy_result cvy_json_read_hex(const cvy_json_place *place, const json_t *json, char *bytes)
{
    const char *text = json_string_value(json);
    size_t i = 0;
    for (; text && digit_value(text[i]) < 16 && digit_value(text[i + 1]) < 16; i += 2) {
        bytes[i / 2] = (char)(digit_value(text[i]) << 4 | digit_value(text[i + 1]));
    }
    return text && i == json_string_length(json) ? CVY_OK
                                                 : FAIL_EXPECTED(place, json, "pairs of hexadecimal digits");
}

/* Reads at least one digit, and returns where they end. Null if there is none, or the number overflows. */
static const char *read_digits(const char *text, unsigned base, uint64_t *number)
{
    const char *at = text;
    for (*number = 0; digit_value(*at) < base; at++) {
        if (*number > (UINT64_MAX - digit_value(*at)) / base) {
            return NULL;
        }
        *number = *number * base + digit_value(*at);
    }
    return at == text ? NULL : at;
}

json_t *cvy_json_write_text(const char *text, size_t size)
{
    json_t *json = size && strnlen(text, size) == size - 1 ? json_stringn(text, size - 1) : NULL;
    return json ? json : json_pack("{so}", BYTES_KEY, cvy_json_write_hex(text, size));
}

cvy_result cvy_json_measure_text(const cvy_json_place *place, const json_t *json, size_t *size)
{
    const json_t *hex = json_object_size(json) == 1 ? json_object_get(json, BYTES_KEY) : NULL;
    *size = hex ? json_string_length(hex) / 2 : json_string_length(json) + 1;
    return hex || json_is_string(json) ? CVY_OK : FAIL_EXPECTED(place, json, "a text");
}

cvy_result cvy_json_read_text(const cvy_json_place *place, const json_t *json, char *text)
{
    if (!json_is_string(json)) {
        return cvy_json_read_hex(MEMBER(place, BYTES_KEY), json_object_get(json, BYTES_KEY), text);
    }
    memcpy(text, json_string_value(json), json_string_length(json) + 1);
    return CVY_OK;
}

/* A text that fills its field has no closing zero, which a C program may count on. So only a lone char may be
 * filled by a string; any other takes BYTES_KEY. */
static json_t *write_letters(const cvy_json_field *field, const char *text)
{
    const size_t length = strnlen(text, field->count);
    json_t *lone = field->count == 1 ? json_stringn(text, length) : NULL;
    return lone ? lone : cvy_json_write_text(text, length + (length < field->count));
}

static cvy_result read_letters(const cvy_json_place *place, const cvy_json_field *field, const json_t *json,
                               char *text)
{
    size_t size = 0;
    const cvy_result result = cvy_json_measure_text(place, json, &size);
    if (result) {
        return result;
    }
    if (field->count == 1 && json_string_length(json) == 1) {
        *text = *json_string_value(json);
        return CVY_OK;
    }
    if (size > field->count) {
        return FAIL_FORMAT(place, "the text takes %zu bytes, but only %u fit", size - json_is_string(json),
                           field->count - (json_is_string(json) && field->count > 1));
    }
    memset(text, 0, field->count);
    return cvy_json_read_text(place, json, text);
}

typedef union float_bits {
    uint64_t bits;
    float f32;
    double f64;
} float_bits;

static const struct {
    const char *name;
    uint64_t f32, f64;
} special_floats[] = {
    {"inf", 0x7f800000, UINT64_C(0x7ff0) << 48},
    {"-inf", 0xff800000, UINT64_C(0xfff0) << 48},
    {"nan", 0x7fc00000, UINT64_C(0x7ff8) << 48},
    {"-nan", 0xffc00000, UINT64_C(0xfff8) << 48},
};
enum {
    SPECIAL_FLOATS = sizeof special_floats / sizeof *special_floats
};

/* The double with the fewest digits that rounds to the float, so that 0.1f shows as 0.1. */
static double shortest_double(float value)
{
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        char text[64];
        (void)snprintf(text, sizeof text, "%.*g", digits, (double)value);
        const double candidate = strtod(text, NULL);
        if ((float)candidate == value) {
            return candidate;
        }
    }
    return value;
}

static json_t *write_float(bool is_single, uint64_t bits)
{
    const float_bits value = {bits};
    if (is_single ? isfinite(value.f32) : isfinite(value.f64)) {
        return json_real(is_single ? shortest_double(value.f32) : value.f64);
    }
    for (size_t i = 0; i < SPECIAL_FLOATS; i++) {
        if (bits == (is_single ? special_floats[i].f32 : special_floats[i].f64)) {
            return json_string(special_floats[i].name);
        }
    }
    return json_sprintf("nan:%" PRIx64, bits);
}

static bool read_special_float(const char *text, bool is_single, uint64_t *bits)
{
    for (size_t i = 0; i < SPECIAL_FLOATS; i++) {
        if (strcmp(text, special_floats[i].name) == 0) {
            *bits = is_single ? special_floats[i].f32 : special_floats[i].f64;
            return true;
        }
    }
    const char *end = strncmp(text, "nan:", 4) == 0 ? read_digits(text + 4, 16, bits) : NULL;
    const float_bits value = {*bits};
    return end && !*end && (is_single ? *bits <= UINT32_MAX && isnan(value.f32) : isnan(value.f64));
}

static cvy_result read_float(const cvy_json_place *place, bool is_single, const json_t *json, uint64_t *bits)
{
    if (!json_is_number(json)) {
        return json_is_string(json) && read_special_float(json_string_value(json), is_single, bits)
                   ? CVY_OK
                   : FAIL_EXPECTED(place, json, "a number");
    }
    float_bits value = {0};
    if (is_single) {
        value.f32 = (float)json_number_value(json);
    } else {
        value.f64 = json_number_value(json);
    }
    *bits = value.bits;
    return is_single && isinf(value.f32) ? FAIL_FORMAT(place, "the number is too large for a float") : CVY_OK;
}

static json_t *write_integer(const cvy_json_field *field, uint64_t bits)
{
    for (size_t i = 0; field->constants && i < field->constants->count; i++) {
        const cvy_constant *constant = &field->constants->items[i];
        json_t *name = (uint64_t)constant->value == bits ? json_string(constant->name) : NULL;
        if (name) {
            return name;
        }
    }
    const bool is_negative = cvy_json_is_signed(field) && (int64_t)bits < 0;
    const uint64_t size = is_negative ? 0 - bits : bits;
    return size < MOST_EXACT ? json_integer((json_int_t)bits)
                             : json_sprintf("%s%" PRIu64, is_negative ? "-" : "", size);
}

/* An integer from -2^64 to 2^64, both left out. */
typedef struct wide_integer {
    bool is_negative;
    uint64_t size;
} wide_integer;

static wide_integer widen(int64_t number)
{
    return (wide_integer){number < 0, number < 0 ? 0 - (uint64_t)number : (uint64_t)number};
}

static cvy_result read_integer_text(const cvy_json_place *place, const cvy_json_field *field,
                                    const json_t *json, wide_integer *number)
{
    const char *text = json_string_value(json);
    const cvy_constants *constants = field->constants;
    for (size_t i = 0; constants && i < constants->count; i++) {
        if (strcmp(constants->items[i].name, text) == 0) {
            const int64_t value = constants->items[i].value;
            *number = field->kind == CVY_U64 ? (wide_integer){false, (uint64_t)value} : widen(value);
            return CVY_OK;
        }
    }
    number->is_negative = *text == '-';
    const char *end = read_digits(text + number->is_negative, 10, &number->size);
    if (end && !*end) {
        return CVY_OK;
    }
    cvy_json_guess guess = {.unknown = text};
    for (size_t i = 0; constants && i < constants->count; i++) {
        cvy_json_consider(&guess, constants->items[i].name);
    }
    return constants ? FAIL_UNKNOWN(place, &guess, "value")
                     : FAIL_EXPECTED(place, json, "an integer of at most 64 bits");
}

static cvy_result read_integer(const cvy_json_place *place, const cvy_json_field *field, const json_t *json,
                               uint64_t *bits)
{
    wide_integer number = widen(json_integer_value(json));
    if (json_is_real(json)) {
        const double real = json_real_value(json);
        if (real <= (double)-MOST_EXACT || real >= (double)MOST_EXACT || real != (double)(int64_t)real) {
            return FAIL_FORMAT(place, "expected an integer, but the number has a fraction or is not exact");
        }
        number = widen((int64_t)real);
    } else if (!json_is_integer(json)) {
        const cvy_result result = json_is_string(json) ? read_integer_text(place, field, json, &number)
                                                       : FAIL_EXPECTED(place, json, "an integer");
        if (result) {
            return result;
        }
    }
    const uint64_t highest = cvy_json_highest(field);
    const uint64_t lowest_size = cvy_json_is_signed(field) ? highest + 1 : 0;
    if (number.size > (number.is_negative ? lowest_size : highest)) {
        return FAIL_FORMAT(place, "%s%" PRIu64 " does not fit: the field holds %s%" PRIu64 " to %" PRIu64,
                           number.is_negative ? "-" : "", number.size, lowest_size ? "-" : "", lowest_size,
                           highest);
    }
    *bits = number.is_negative ? 0 - number.size : number.size;
    return CVY_OK;
}

json_t *cvy_json_write_handle(cvy_entity entity)
{
    return json_sprintf("#%" PRIu32 ".%" PRIu32, (uint32_t)entity, (uint32_t)(entity >> 32));
}

static cvy_result read_entity(const cvy_json_place *place, const json_t *json, const cvy_json_naming *naming,
                              cvy_entity *entity)
{
    const char *text = json_string_value(json);
    if (json_is_null(json)) {
        return CVY_OK;
    }
    if (naming) {
        return text ? naming->read(naming->context, place, text, entity)
                    : FAIL_EXPECTED(place, json, "null, or an entity's name, path or #id");
    }
    uint64_t index = 0;
    uint64_t generation = 0;
    const char *dot = text && *text == '#' ? read_digits(text + 1, 10, &index) : NULL;
    const char *end = dot && *dot == '.' ? read_digits(dot + 1, 10, &generation) : NULL;
    *entity = generation << 32 | index;
    return end && !*end && (index | generation) <= UINT32_MAX
               ? CVY_OK
               : FAIL_EXPECTED(place, json, "null, or a handle such as \"#3.1\"");
}

json_t *cvy_json_write_element(const cvy_json_field *field, const char *item, size_t element,
                               const cvy_json_naming *naming)
{
    const uint64_t bits = cvy_json_get_bits(field, item, element);
    switch (field->kind) {
    case CVY_CHAR:
        return write_letters(field, item + field->offset);
    case CVY_F32:
    case CVY_F64:
        return write_float(field->kind == CVY_F32, bits);
    case CVY_BOOL:
        return bits > 1 ? write_integer(field, bits) : json_boolean(bits);
    case CVY_ENTITY:
        return !bits    ? json_null()
               : naming ? naming->write(naming->context, bits)
                        : cvy_json_write_handle(bits);
    default:
        return write_integer(field, bits);
    }
}

cvy_result cvy_json_read_element(const cvy_json_place *place, const cvy_json_field *field, const json_t *json,
                                 char *item, size_t element, const cvy_json_naming *naming)
{
    uint64_t bits = 0;
    cvy_result result = CVY_OK;
    if (field->kind == CVY_CHAR) {
        return read_letters(place, field, json, item + field->offset);
    }
    if (field->kind == CVY_F32 || field->kind == CVY_F64) {
        result = read_float(place, field->kind == CVY_F32, json, &bits);
    } else if (field->kind == CVY_ENTITY) {
        result = read_entity(place, json, naming, &bits);
    } else if (json_is_boolean(json) && (field->kind == CVY_BOOL || cvy_json_highest(field) == 1)) {
        bits = json_is_true(json);
    } else if (field->kind == CVY_BOOL && !json_is_integer(json)) {
        result = FAIL_EXPECTED(place, json, "true or false");
    } else {
        result = read_integer(place, field, json, &bits);
    }
    if (!result) {
        cvy_json_set_bits(field, item, element, bits);
    }
    return result;
}
