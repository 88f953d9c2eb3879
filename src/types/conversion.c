/* Converts numbers and texts between fields. */
#include "types/conversion.h"

#include "base/compiler.h"

#include <float.h>
#include <string.h>

/* An integer of any field, by sign and size. */
typedef struct whole_number {
    bool is_negative;
    uint64_t size;
} whole_number;

static bool is_float_field(const cvy_field *field)
{
    return cvy_field_base(field) == CVY_F32 || cvy_field_base(field) == CVY_F64;
}

static bool is_number_field(const cvy_field *field)
{
    return cvy_field_base(field) != CVY_CHAR && cvy_field_base(field) != CVY_ENTITY;
}

static whole_number whole_number_of(const cvy_field *field, uint64_t bits)
{
    const bool is_negative = cvy_field_is_signed(field) && bits >> 63;
    return (whole_number){is_negative, is_negative ? 0 - bits : bits};
}

/* The greatest size that the field holds with this sign. */
static uint64_t size_limit_of(const cvy_field *field, bool is_negative)
{
    const uint64_t all = cvy_field_base(field) == CVY_BOOL ? 1 : UINT64_MAX >> (64 - cvy_field_width(field));
    return cvy_field_is_signed(field) ? all / 2 + is_negative : is_negative ? 0 : all;
}

bool cvy_field_holds(const cvy_field *field, uint64_t bits)
{
    const whole_number number = whole_number_of(field, bits);
    return number.size <= size_limit_of(field, number.is_negative);
}

bool cvy_field_converts(const cvy_field *from, const cvy_field *to)
{
    return cvy_field_base(from) == cvy_field_base(to) || (is_number_field(from) && is_number_field(to)) ||
           (cvy_element_size(from) == cvy_element_size(to) &&
            (cvy_field_base(from) <= CVY_U64 || cvy_field_base(to) <= CVY_U64) && !is_float_field(from) &&
            !is_float_field(to) && !cvy_field_is_bits(from) && !cvy_field_is_bits(to));
}

/* Rounds halves away from zero. A NaN gives zero. */
static bool round_to_whole(double real, whole_number *number)
{
    const double size = real < 0 ? -real : real;
    *number = (whole_number){real < 0, size >= 0x1p64 ? UINT64_MAX : size > 0 ? (uint64_t)size : 0};
    const double rest = size - (double)number->size;
    number->size += rest >= 0.5 && size < 0x1p64;
    return rest == 0 && size < 0x1p64;
}

static bool write_whole(const cvy_field *field, char *item, size_t element, whole_number number)
{
    const bool is_bool = cvy_field_base(field) == CVY_BOOL;
    const uint64_t size = CVY_MIN(number.size, size_limit_of(field, number.is_negative && !is_bool));
    cvy_field_store(field, item, element, number.is_negative && !is_bool ? 0 - size : size);
    return size == number.size && !(is_bool && number.is_negative && size);
}

/* A float can hold infinity and NaN. */
static bool overflows_float(double real)
{
    const double size = real < 0 ? -real : real;
    return size > FLT_MAX && size <= DBL_MAX;
}

/* Writes the nearest finite value where a finite one does not fit, and returns what it wrote. */
static double write_real(const cvy_field *field, char *item, size_t element, double real)
{
    char *to = item + field->offset + element * cvy_element_size(field);
    if (cvy_field_base(field) == CVY_F64) {
        memcpy(to, &real, sizeof real);
        return real;
    }
    const float single = !overflows_float(real) ? (float)real : real < 0 ? -FLT_MAX : FLT_MAX;
    memcpy(to, &single, sizeof single);
    return single;
}

bool cvy_element_convert(const cvy_field *from, const char *old_item, const cvy_field *to, char *item,
                         size_t element)
{
    const uint64_t bits = cvy_field_read(from, old_item, element);
    if (!is_number_field(from) || !is_number_field(to) ||
        (cvy_field_base(from) == cvy_field_base(to) && !cvy_field_is_bits(to))) {
        cvy_field_store(to, item, element, bits);
        return true;
    }
    whole_number number = whole_number_of(from, bits), back;
    if (!is_float_field(from)) {
        const double real = number.is_negative ? -(double)number.size : (double)number.size;
        return is_float_field(to)
                   ? round_to_whole(write_real(to, item, element, real), &back) && back.size == number.size
                   : write_whole(to, item, element, number);
    }
    float single = 0;
    double real = 0;
    memcpy(&single, &bits, sizeof single);
    memcpy(&real, &bits, sizeof real);
    real = cvy_field_base(from) == CVY_F32 ? single : real;
    if (is_float_field(to)) {
        const double written = write_real(to, item, element, real);
        return !overflows_float(real) && (written != 0 || real == 0);
    }
    const bool is_whole = round_to_whole(real, &number);
    return write_whole(to, item, element, number) && is_whole;
}

bool cvy_text_convert(const char *from, size_t from_size, char *to, size_t to_size)
{
    const size_t length = strnlen(from, from_size);
    /* A field that was full had no zero byte, and needs none now. */
    size_t kept = length < to_size || (length == to_size && length == from_size) ? length : to_size - 1;
    while (kept && kept < length && ((unsigned char)from[kept] & 0xc0U) == 0x80U) {
        kept--;
    }
    memset(to, 0, to_size);
    memcpy(to, from, kept);
    return kept == length;
}
