/* Reads numbers, names and values, within the bounds of a section. */
#include "state/save/decoder.h"

#include "types/values.h"

bool cvy_decode_require(cvy_decoder *decoder, bool condition, const char *fault)
{
    if (!condition && !decoder->result) {
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_FORMAT,
                                   "it is corrupt: a %s section %s", decoder->tag, fault);
    }
    return condition && !decoder->result;
}

bool cvy_decode_allocated(cvy_decoder *decoder, bool succeeded)
{
    if (!succeeded && !decoder->result) {
        decoder->result = cvy_fail_memory(&decoder->store.context, "decoding it");
    }
    return succeeded && !decoder->result;
}

void cvy_decode_await_checksum(cvy_decoder *decoder)
{
    if (!cvy_checksum_wait(&decoder->checksum)) {
        decoder->result =
            cvy_fail(&decoder->store.context, CVY_ERROR_FORMAT, "it is corrupt: its checksum does not match");
    }
}

void cvy_decode_outcome(cvy_decoder *decoder, cvy_result result)
{
    decoder->result = !result || result == CVY_ERROR_MEMORY
                          ? result
                          : cvy_fail(&decoder->store.context, CVY_ERROR_FORMAT, "it is corrupt: %s",
                                     decoder->store.context.failures.reporter.message);
}

bool cvy_decode_fits(cvy_decoder *decoder, uint64_t count, size_t size)
{
    uint64_t total = 0;
    bool fits = !__builtin_mul_overflow(count, size, &total) && total <= (size_t)(decoder->end - decoder->at);
    return cvy_decode_require(decoder, fits, "is too short for what it declares");
}

const char *cvy_decode_bytes(cvy_decoder *decoder, uint64_t count, size_t size)
{
    if (!cvy_decode_fits(decoder, count, size)) {
        return NULL;
    }
    const char *bytes = decoder->at;
    decoder->at += count * size;
    return bytes;
}

static uint64_t decode_number(cvy_decoder *decoder, size_t size)
{
    uint64_t number = 0;
    const char *bytes = cvy_decode_bytes(decoder, 1, size);
    if (bytes) {
        memcpy(&number, bytes, size);
    }
    return number;
}

uint32_t cvy_decode_u32(cvy_decoder *decoder)
{
    return (uint32_t)decode_number(decoder, sizeof(uint32_t));
}

uint64_t cvy_decode_u64(cvy_decoder *decoder)
{
    return decode_number(decoder, sizeof(uint64_t));
}

uint64_t cvy_decode_counter(cvy_decoder *decoder)
{
    uint64_t number = cvy_decode_u64(decoder);
    if (number < CVY_SAVE_COUNTER_LIMIT) {
        return number;
    }
    decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_LIMIT,
                               "a %s section has a counter of 2^62 or more", decoder->tag);
    return 0;
}

uint64_t cvy_decode_version(cvy_decoder *decoder)
{
    uint64_t version = cvy_decode_u64(decoder);
    return cvy_decode_require(decoder, version <= decoder->store.context.version,
                              "has a change from the future")
               ? version
               : 0;
}

bool cvy_decode_flag(cvy_decoder *decoder)
{
    uint32_t number = cvy_decode_u32(decoder);
    return cvy_decode_require(decoder, number <= 1, "has a flag that is neither 0 nor 1") && number;
}

void cvy_decode_name(cvy_decoder *decoder, char name[CVY_MAX_NAME + 1])
{
    uint32_t length = cvy_decode_u32(decoder);
    const char *text = cvy_decode_bytes(decoder, length, 1);
    name[0] = 0;
    if (text && cvy_decode_require(decoder, length && length <= CVY_MAX_NAME && !memchr(text, 0, length),
                                   "has an impossible name")) {
        memcpy(name, text, length);
        name[length] = 0;
    }
}

cvy_saved_type *cvy_decode_type_key(cvy_decoder *decoder)
{
    cvy_saved_type *saved = cvy_map_find(&decoder->types, cvy_decode_u64(decoder));
    return cvy_decode_require(decoder, saved, "uses a type that the file does not describe") ? saved : NULL;
}

/* Transient data and inline capacity take memory but no bytes in the file. */
static bool spend_allowance(cvy_decoder *decoder, cvy_saved_type *saved, uint64_t count, size_t size)
{
    const cvy_type *type = &saved->component->type;
    uint64_t needed = saved->unknown && count ? count * size + type->alignment : 0;
    if (needed > decoder->allowance) {
        decoder->result =
            cvy_fail(&decoder->store.context, CVY_ERROR_LIMIT,
                     "the values of %s would take far more memory than the file has bytes; if that "
                     "is right, list the type in the load",
                     type->name);
        return false;
    }
    decoder->allowance -= needed;
    return true;
}

bool cvy_decode_admit(cvy_decoder *decoder, cvy_saved_type *saved, uint64_t count)
{
    const cvy_type *type = &saved->component->type;
    if (cvy_type_has_hooks(type)) {
        cvy_decode_await_checksum(decoder); /* so that no hook runs for a damaged file */
    }
    if (!decoder->result && !cvy_type_can_be_saved(type)) {
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_TYPE,
                                   "type %s has hooks, but not both a save and a load hook", type->name);
    }
    return cvy_decode_fits(decoder, count, saved->least_bytes) &&
           spend_allowance(decoder, saved, count, type->size);
}

static bool saved_verbatim(const cvy_saved_type *saved)
{
    size_t size = cvy_described_size(&saved->component->type);
    return saved->item_bytes == size && saved->spans.count == 1 && saved->spans.items[0].size == size;
}

static void migrate_special_field(const cvy_saved_field *field, char *to, const char *from)
{
    if (!cvy_field_is_selected(&field->theirs, cvy_field_case(&field->theirs) ? &field->selector : NULL,
                               from)) {
        return;
    }
    if (cvy_field_is_bits(field->ours)) {
        cvy_field_write_bits(field->ours, to, cvy_field_read(&field->theirs, from, 0));
    } else {
        memcpy(to + field->ours->offset, from + field->theirs.offset, cvy_field_size(field->ours));
    }
}

/* Reads values that have no hooks, or a buffer's items. The memory is zeroed, unless they fill all of it. */
static void read_items(cvy_decoder *decoder, cvy_saved_type *saved, char *items, size_t count)
{
    size_t stride = cvy_described_size(&saved->component->type);
    const char *from = cvy_decode_bytes(decoder, count, saved->item_bytes);
    if (from && saved_verbatim(saved)) {
        memcpy(items, from, count * stride);
        return;
    }
    for (size_t item = 0; from && item < count; item++) {
        for (size_t i = 0; i < saved->gaps.count && !saved->lost_bytes; i++) {
            const cvy_saved_span *gap = &saved->gaps.items[i];
            for (size_t at = gap->from; at < gap->from + gap->size; at++) {
                saved->lost_bytes |= from[item * saved->item_bytes + at] != 0;
            }
        }
        for (size_t i = 0; i < saved->spans.count; i++) {
            const cvy_saved_span *span = &saved->spans.items[i];
            cvy_bytes_copy(items + item * stride + span->to, from + item * saved->item_bytes + span->from,
                           span->size);
        }
        for (size_t i = 0; i < saved->special_fields.count; i++) {
            migrate_special_field(&saved->special_fields.items[i], items + item * stride,
                                  from + item * saved->item_bytes);
        }
    }
}

static void read_buffer(cvy_decoder *decoder, cvy_saved_type *saved, void *buffer)
{
    const cvy_type *type = &saved->component->type;
    uint32_t count = cvy_decode_u32(decoder);
    if (cvy_decode_fits(decoder, count, saved->item_bytes) &&
        spend_allowance(decoder, saved, count > type->inline_capacity ? count : 0, type->item_size)) {
        decoder->result = cvy_buffer_extend(&decoder->store.context, type, buffer, NULL, count);
        read_items(decoder, saved, cvy_buffer_items(type, buffer), count);
    }
}

static void read_through_hook(cvy_decoder *decoder, const cvy_type *type, void *value)
{
    uint64_t size = cvy_decode_u64(decoder);
    const char *bytes = cvy_decode_bytes(decoder, size, 1);
    if (bytes && !type->load(value, bytes, (size_t)size, type->context)) {
        memset(value, 0, type->size);
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_FORMAT,
                                   "the load hook of %s refused a value", type->name);
    }
}

void cvy_decode_values(cvy_decoder *decoder, cvy_saved_type *saved, void *values, size_t count)
{
    if (!count) {
        return;
    }
    const cvy_type *type = &saved->component->type;
    cvy_encoding encoding = cvy_encoding_of(type);
    if (type->item_size || !saved_verbatim(saved)) {
        memset(values, 0, count * type->size);
    }
    if (encoding == CVY_ENCODING_TRANSIENT) {
        cvy_decode_bytes(decoder, count, 1);
    } else if (encoding != CVY_ENCODING_HOOK && !type->item_size) {
        read_items(decoder, saved, values, count);
    } else {
        for (size_t i = 0; i < count && !decoder->result; i++) {
            void *value = (char *)values + i * type->size;
            if (type->item_size) {
                read_buffer(decoder, saved, value);
            } else {
                read_through_hook(decoder, type, value);
            }
        }
    }
}

void cvy_decode_column(cvy_decoder *decoder, cvy_saved_type *saved, void *values, size_t count)
{
    const cvy_type *type = &saved->component->type;
    if (type->item_size || (type->kind & CVY_MANAGED_) || !saved_verbatim(saved)) {
        cvy_decode_values(decoder, saved, values, count);
        return;
    }
    const cvy_transfer copy = {.to = values,
                               .from = cvy_decode_bytes(decoder, count, type->size),
                               .size = type->size,
                               .count = count};
    if (copy.from &&
        cvy_decode_allocated(decoder, !cvy_transfers_expect(&decoder->store, &decoder->transfers, 1))) {
        decoder->result = cvy_transfers_add(&decoder->store, &decoder->transfers, copy);
    }
}
