/* Appends to a saved form, and encodes values. */
#include "state/save/encoder.h"

#include "types/values.h"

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
                     void (*encode)(cvy_encoder *encoder, cvy_map_slot entry))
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
    char no_room = 0; /* so that a hook never sees null */
    size_t size = type->save(value, room ? encoder->bytes + begin : &no_room, room, type->context);
    char *to = encoder_advance(encoder, size);
    if (to && size > room && type->save(value, to, size, type->context) != size) {
        encoder->result = cvy_fail(&encoder->store->context, CVY_ERROR_TYPE,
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
        cvy_encode_bytes(encoder, values, count * type->size);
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

void cvy_encoder_release(cvy_encoder *encoder)
{
    cvy_release(&encoder->store->context.allocator, encoder->bytes, encoder->capacity, CVY_VECTOR_ALIGNMENT);
}
