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
    bool fits = !cvy_product_overflows(count, size, &total) && total <= (size_t)(decoder->end - decoder->at);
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
    uint64_t needed = saved->component->is_from_file && count ? count * size + type->alignment : 0;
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
    if (cvy_type_has_hooks(type) || type->migrate) {
        cvy_decode_await_checksum(decoder); /* so that no hook runs for a damaged file */
    }
    if (!decoder->result && !cvy_type_is_local(type) && !cvy_type_can_be_saved(type)) {
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_TYPE,
                                   "type %s has hooks, but not both a save and a load hook", type->name);
    }
    return cvy_decode_fits(decoder, count, saved->least_bytes) &&
           spend_allowance(decoder, saved, count, type->size);
}

/* Returns the next value's items, or its saved form, and sets `count` as cvy_migrate_value takes it. */
static const char *read_old_value(cvy_decoder *decoder, cvy_saved_type *saved, size_t *count)
{
    const cvy_type *was = &saved->was->type;
    if (saved->is_transient || !was->size) {
        *count = 0;
        return cvy_decode_bytes(decoder, saved->is_transient, 1);
    }
    const uint64_t number = saved->had_hooks ? cvy_decode_u64(decoder)
                            : was->item_size ? cvy_decode_u32(decoder)
                                             : 1;
    const char *bytes = cvy_decode_bytes(decoder, number, saved->had_hooks ? 1 : cvy_described_size(was));
    *count = (size_t)number;
    return bytes && spend_allowance(decoder, saved,
                                    was->item_size && number > was->inline_capacity ? number : 0,
                                    was->item_size)
               ? bytes
               : NULL;
}

void cvy_decode_skip(cvy_decoder *decoder, cvy_saved_type *saved, size_t count)
{
    for (size_t i = 0; saved->least_bytes && i < count && !decoder->result; i++) {
        read_old_value(decoder, saved, &(size_t){0});
    }
}

void cvy_decode_values(cvy_decoder *decoder, cvy_saved_type *saved, void *values, size_t count)
{
    const size_t size = saved->component->type.size;
    if (!count || !(size || saved->least_bytes)) {
        return;
    }
    if (saved->is_verbatim) {
        cvy_bytes_copy(values, cvy_decode_bytes(decoder, count, size), count * size);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        size_t items = 0;
        const char *from = read_old_value(decoder, saved, &items);
        char *value = size ? (char *)values + i * size : NULL;
        if (from) {
            decoder->result =
                cvy_migrate_value(&decoder->store.context, saved->migration, value, from, items);
        } else if (value) {
            memset(value, 0, size);
        }
    }
}

void cvy_decode_column(cvy_decoder *decoder, cvy_saved_type *saved, void *values, size_t count)
{
    const cvy_type *type = &saved->component->type;
    if ((type->kind & CVY_MANAGED_) || !saved->is_verbatim || decoder->reshapes) {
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
