/* Appends to a saved form, and encodes values. */
#include "state/save/encoder.h"

#include "state/save/checksum.h"
#include "types/values.h"

enum {
    LEAST_DEFERRED_BYTES = 64,
    PREFETCHED_COPY_BYTES = 512
};

bool cvy_encode_allocated(cvy_encoder *encoder, bool succeeded)
{
    if (!succeeded && !encoder->result) {
        encoder->result = cvy_fail_memory(&encoder->store->context, "saving the world");
    }
    return succeeded && !encoder->result;
}

static size_t encoder_room(const cvy_encoder *encoder)
{
    return encoder->capacity - CVY_MIN(encoder->size, encoder->capacity);
}

/* The next `size` bytes, to be filled; null if they do not fit. */
static char *encoder_advance(cvy_encoder *encoder, size_t size)
{
    if (encoder->result || !size) {
        return NULL;
    }
    if (size > SIZE_MAX / 4 - encoder->size ||
        (encoder->grows && size > encoder_room(encoder) &&
         !cvy_vector_grow(&encoder->store->context.allocator, &encoder->bytes, &encoder->capacity,
                          encoder->size, encoder->size + size, 1))) {
        cvy_encode_allocated(encoder, false);
        return NULL;
    }
    char *bytes = size <= encoder_room(encoder) ? encoder->bytes + encoder->size : NULL;
    encoder->size += size;
    return bytes;
}

void cvy_encode_bytes(cvy_encoder *encoder, const void *bytes, size_t size)
{
    char *to = encoder_advance(encoder, size);
    if (to) {
        cvy_bytes_copy(to, bytes, size);
    }
}

/* Makes the part of a copy that begins in a range of the saved form. */
static void make_encoder_copy(char *bytes, const cvy_encoder_copy *copy, size_t begin, size_t end)
{
    begin = CVY_MAX(begin, copy->begin) - copy->begin;
    end = CVY_MIN(end, copy->end) - copy->begin;
    char *to = bytes + copy->begin;
    const char *from = copy->from;
    const size_t stride = copy->stride;
    if (!stride) {
        memcpy(to + begin, from + begin, end - begin);
        return;
    }
    for (size_t i = cvy_divide_up(begin, sizeof(uint32_t)); i * sizeof(uint32_t) < end; i++) {
        memcpy(to + i * sizeof(uint32_t), from + i * stride, sizeof(uint32_t));
    }
}

static void encode_copy(cvy_encoder *encoder, const void *from, size_t size, size_t stride)
{
    const cvy_encoder_copy copy = {encoder->size, encoder->size + size, from, stride};
    if (!encoder_advance(encoder, size)) {
        return;
    }
    if (size < LEAST_DEFERRED_BYTES) {
        make_encoder_copy(encoder->bytes, &copy, copy.begin, copy.end);
    } else {
        cvy_encode_allocated(encoder, CVY_PUSH(&encoder->store->context.allocator, &encoder->copies, copy));
    }
}

void cvy_encode_array(cvy_encoder *encoder, const void *bytes, size_t size)
{
    encode_copy(encoder, bytes, size, 0);
}

void cvy_encode_u32_of_each(cvy_encoder *encoder, const void *items, size_t count, size_t item_size)
{
    encode_copy(encoder, items, count * sizeof(uint32_t), item_size);
}

void cvy_encode_u32(cvy_encoder *encoder, uint32_t number)
{
    cvy_encode_bytes(encoder, &number, sizeof number);
}

void cvy_encode_u64(cvy_encoder *encoder, uint64_t number)
{
    cvy_encode_bytes(encoder, &number, sizeof number);
}

void cvy_encode_name(cvy_encoder *encoder, const char *name)
{
    uint32_t length = (uint32_t)strlen(name);
    cvy_encode_u32(encoder, length);
    cvy_encode_bytes(encoder, name, length);
}

/* Writes, in the eight bytes before `begin`, how many have followed them. */
static void write_length_before(const cvy_encoder *encoder, size_t begin)
{
    uint64_t length = encoder->size - begin;
    if (!encoder->result && encoder->size <= encoder->capacity) {
        memcpy(encoder->bytes + begin - sizeof length, &length, sizeof length);
    }
}

void cvy_section_begin(cvy_encoder *encoder)
{
    cvy_encode_bytes(encoder, encoder->tag, CVY_TAG_SIZE);
    cvy_encode_u64(encoder, 0);
    encoder->section = encoder->size;
}

void cvy_section_end(cvy_encoder *encoder)
{
    write_length_before(encoder, encoder->section);
}

void cvy_encode_each(cvy_encoder *encoder, const cvy_map *map,
                     void (*encode)(cvy_encoder *encoder, cvy_map_bucket entry))
{
    cvy_sorted_map sorted = {0};
    cvy_encode_allocated(encoder, cvy_map_sort(&encoder->store->context.allocator, map, &sorted));
    for (size_t i = 0; i < sorted.count; i++) {
        encode(encoder, sorted.items[i]);
    }
    CVY_FREE(&encoder->store->context.allocator, &sorted);
}

static void write_through_hook(cvy_encoder *encoder, const cvy_type *type, const void *value)
{
    cvy_encode_u64(encoder, 0);
    size_t begin = encoder->size;
    size_t room = encoder_room(encoder);
    cvy_context *context = &encoder->store->context;
    size_t size =
        cvy_value_save(context, type, value, room ? encoder->bytes + begin : NULL, room, &encoder->result);
    char *to = encoder_advance(encoder, size);
    if (to && size > room && cvy_value_save(context, type, value, to, size, &encoder->result) != size &&
        !encoder->result) {
        encoder->result = cvy_fail(context, CVY_ERROR_TYPE,
                                   "cannot save %s: its save hook gave two sizes for one value", type->name);
    }
    write_length_before(encoder, begin);
}

void cvy_encode_values(cvy_encoder *encoder, const cvy_type *type, const void *values, size_t count)
{
    if (!encoder->result && !cvy_type_can_be_saved(type)) {
        encoder->result =
            cvy_fail(&encoder->store->context, CVY_ERROR_TYPE,
                     "cannot save %s: a type with hooks needs both a save and a load hook, unless "
                     "it is CVY_TRANSIENT",
                     type->name);
    }
    cvy_encoding encoding = cvy_encoding_of(type);
    if (encoding == CVY_ENCODING_TRANSIENT) {
        cvy_encode_bytes(encoder, NULL, count);
    } else if (encoding != CVY_ENCODING_HOOK && !type->item_size) {
        /* Every byte is saved, since what no field covers may be an undeclared member rather than padding. */
        cvy_encode_array(encoder, values, count * type->size);
    } else {
        for (size_t i = 0; i < count && !encoder->result; i++) {
            const void *value = (const char *)values + i * type->size;
            if (type->item_size) {
                const cvy_buffer *buffer = value;
                cvy_encode_u32(encoder, buffer->count);
                cvy_encode_bytes(encoder, cvy_buffer_items(type, buffer),
                                 (size_t)buffer->count * type->item_size);
            } else {
                write_through_hook(encoder, type, value);
            }
        }
    }
}

static void make_encoder_copies(void *context, size_t begin, size_t end)
{
    const cvy_encoder *encoder = context;
    const cvy_encoder_copy *copies = encoder->copies.items;
    const size_t count = encoder->copies.count;
    size_t at = 0;
    for (size_t beyond = count; at < beyond;) {
        const size_t middle = at + (beyond - at) / 2;
        if (copies[middle].end <= begin) {
            at = middle + 1;
        } else {
            beyond = middle;
        }
    }
    for (; at < count && copies[at].begin < end; at++) {
        const cvy_encoder_copy *next = &copies[CVY_MIN(at + 1, count - 1)];
        for (size_t i = 0; i < CVY_MIN(next->end - next->begin, PREFETCHED_COPY_BYTES); i += CVY_CACHE_LINE) {
            CVY_PREFETCH(next->from + i);
        }
        make_encoder_copy(encoder->bytes, &copies[at], begin, end);
    }
}

void cvy_encoder_finish(cvy_encoder *encoder)
{
    if (!encoder->result && encoder->size <= encoder->capacity) {
        cvy_envelope_write_header(encoder->bytes, encoder->size);
        cvy_checksum_write(&encoder->store->context.executor, encoder->bytes, encoder->size,
                           make_encoder_copies, encoder);
    }
}

void cvy_encoder_release(cvy_encoder *encoder)
{
    const cvy_allocator *allocator = &encoder->store->context.allocator;
    CVY_FREE(allocator, &encoder->copies);
    cvy_release(allocator, encoder->grows ? encoder->bytes : NULL, encoder->capacity, CVY_VECTOR_ALIGNMENT);
}
