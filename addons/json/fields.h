/* One element of one field, as bits and as JSON. */
#ifndef COVEY_JSON_FIELDS_H
#define COVEY_JSON_FIELDS_H

#include "errors.h"

#include <covey/details.h>

#define BYTES_KEY "$bytes" /* holds, in hexadecimal, what has no fields or is not text */
#define SAVED_KEY "$saved" /* holds, likewise, what a save hook wrote */

/* A cvy_field, unpacked. */
typedef struct cvy_json_field {
    const char *name;
    uint32_t kind; /* a plain cvy_field_kind */
    uint32_t offset, count;
    uint32_t size, shift, width; /* of an element: the bytes that it touches, its first bit and its bits */
    uint32_t when;               /* the selector's value for which the field exists */
    const struct cvy_json_field *selector; /* null outside a union */
    const cvy_constants *constants;
} cvy_json_field;

/* Leaves out the selector and the constants. */
cvy_json_field cvy_json_field_of(const cvy_field *field);

static inline bool cvy_json_is_signed(const cvy_json_field *field)
{
    return field->kind <= CVY_I64 || field->kind == CVY_SIGNED_BITS;
}

/* The highest value of an integer field. */
static inline uint64_t cvy_json_highest(const cvy_json_field *field)
{
    return UINT64_MAX >> ((64 - field->width + cvy_json_is_signed(field)) & 63) &
           (field->width == 1 && cvy_json_is_signed(field) ? 0 : UINT64_MAX);
}

/* The bits are extended by their sign, if they have one. */
uint64_t cvy_json_get_bits(const cvy_json_field *field, const char *item, size_t element);
void cvy_json_set_bits(const cvy_json_field *field, char *item, size_t element, uint64_t bits);

/* False for the member of a union that holds another. */
static inline bool cvy_json_exists(const cvy_json_field *field, const char *item)
{
    return !field->selector || cvy_json_get_bits(field->selector, item, 0) == field->when;
}

/* How entities other than null are named. Without one, they are handles. */
typedef struct cvy_json_naming {
    json_t *(*write)(void *context, cvy_entity entity); /* null if memory runs out */
    cvy_result (*read)(void *context, const cvy_json_place *place, const char *text, cvy_entity *entity);
    void *context;
} cvy_json_naming;

/* Every function that returns a json_t gives null if memory runs out. */
json_t *cvy_json_write_handle(cvy_entity entity);
json_t *cvy_json_write_element(const cvy_json_field *field, const char *item, size_t element,
                               const cvy_json_naming *naming);
cvy_result cvy_json_read_element(const cvy_json_place *place, const cvy_json_field *field, const json_t *json,
                                 char *item, size_t element, const cvy_json_naming *naming);

json_t *cvy_json_write_hex(const void *bytes, size_t size);

/* Fills `bytes`, which has room for half of the string's length. */
cvy_result cvy_json_read_hex(const cvy_json_place *place, const json_t *json, char *bytes);

/* A string if the `size` bytes are UTF-8 that ends in their only zero, and otherwise {BYTES_KEY: ...}. */
json_t *cvy_json_write_text(const char *text, size_t size);

/* The first gives the size, and with it the second fills `text`. */
cvy_result cvy_json_measure_text(const cvy_json_place *place, const json_t *json, size_t *size);
cvy_result cvy_json_read_text(const cvy_json_place *place, const json_t *json, char *text);

#endif
