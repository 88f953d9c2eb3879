/* The terms that values give, and the sum over all kinds of state. */
#include "state/hash.h"

#include "types/values.h"

enum {
    LONGEST_CHAINED = 64, /* beyond this many bytes, the lanes of cvy_hash_bytes are quicker */
    SAVED_FORM_ON_STACK = 4096
};

/* `size` is the same for every term with this salt. */
CVY_INLINE uint64_t chain_bytes(uint64_t hash, const char *bytes, size_t size)
{
    if (size > LONGEST_CHAINED) {
        return cvy_hash_bytes(hash, bytes, size);
    }
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t), bytes += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes, sizeof word);
        hash = cvy_mix(hash ^ word);
    }
    if (size) {
        uint64_t word = 0;
        memcpy(&word, bytes, size);
        hash = cvy_mix(hash ^ word);
    }
    return hash;
}

CVY_INLINE uint64_t sum_plain(const cvy_owned_values *values, uint64_t salt, size_t offset, size_t size)
{
    uint64_t sum = 0;
    const char *at = values->values + offset;
    for (size_t i = 0; i < values->count; i++, at += values->type->size) {
        sum += chain_bytes(cvy_term_seed(salt, values->owners[i]), at, size);
    }
    return sum;
}

/* Buffers and text, whose lengths vary. */
static uint64_t sum_varying(const cvy_owned_values *values, uint64_t salt, size_t offset, size_t size,
                            bool is_text)
{
    const cvy_type *type = values->type;
    uint64_t sum = 0;
    for (size_t i = 0; i < values->count; i++) {
        const void *value = values->values + i * type->size;
        const char *items = type->item_size ? cvy_buffer_items(type, value) : value;
        size_t count = type->item_size ? ((const cvy_buffer *)value)->count : 1;
        uint64_t hash = cvy_term_seed(salt, values->owners[i]);
        for (size_t item = 0; item < count; item++) {
            const char *at = items + item * type->item_size + offset;
            hash = is_text ? cvy_hash_bytes(hash, at, strnlen(at, size)) : chain_bytes(hash, at, size);
        }
        sum += count ? hash : 0;
    }
    return sum;
}

uint64_t cvy_hash_field(const cvy_owned_values *values, const cvy_field *field)
{
    const cvy_type *type = values->type;
    uint64_t salt = cvy_hash_word(type->key, CVY_SALT_BYTES);
    size_t offset = 0;
    size_t size = type->item_size ? type->item_size : type->size;
    if (field) {
        salt = cvy_hash_bytes(salt, field->name, strlen(field->name));
        offset = field->offset;
        size = (size_t)field->count * (field->kind & 0xffU);
    }
    bool is_text = field && field->kind == CVY_CHAR;
    if (type->item_size || is_text) {
        return sum_varying(values, salt, offset, size, is_text);
    }
    /* A size that the compiler knows makes the loop several times as fast. */
    switch (size) {
    case 1:
        return sum_plain(values, salt, offset, 1);
    case 4:
        return sum_plain(values, salt, offset, 4);
    case 8:
        return sum_plain(values, salt, offset, 8);
    case 12:
        return sum_plain(values, salt, offset, 12);
    default:
        return sum_plain(values, salt, offset, size);
    }
}

static uint64_t hash_saved_form(cvy_hasher *hasher, const cvy_type *type, const void *value, uint64_t seed)
{
    _Alignas(CVY_VECTOR_ALIGNMENT) char nearby[SAVED_FORM_ON_STACK];
    size_t size = type->save(value, nearby, sizeof nearby, type->context);
    if (size <= sizeof nearby) {
        return cvy_hash_bytes(seed, nearby, size);
    }
    cvy_store *store = hasher->store;
    if (!CVY_RESERVE(&store->context.allocator, &store->workspace.bytes, size)) {
        cvy_fail(&store->context, CVY_ERROR_MEMORY, "out of memory while hashing the saved form of %s",
                 type->name);
        hasher->failed = true;
        return 0;
    }
    type->save(value, store->workspace.bytes.items, size, type->context);
    return cvy_hash_bytes(seed, store->workspace.bytes.items, size);
}

uint64_t cvy_hash_values(cvy_hasher *hasher, const cvy_owned_values *values)
{
    const cvy_type *type = values->type;
    uint64_t sum = 0;
    if (!type->size || (type->kind & CVY_TRANSIENT)) {
        return sum;
    }
    if (cvy_type_hashes_by_hook(type)) {
        uint64_t salt = cvy_hash_word(type->key, CVY_SALT_SAVED);
        unsigned gate = cvy_gate_shut_for_hooks(&hasher->store->context);
        for (size_t i = 0; i < values->count && !hasher->failed; i++) {
            sum += hash_saved_form(hasher, type, values->values + i * type->size,
                                   cvy_term_seed(salt, values->owners[i]));
        }
        cvy_gate_swap(&hasher->store->context, gate);
    }
    for (size_t i = 0; type->item_size && i < values->count; i++) {
        const cvy_buffer *buffer = (const void *)(values->values + i * type->size);
        sum += cvy_term_of_word(cvy_hash_word(type->key, CVY_SALT_LENGTH), values->owners[i], buffer->count);
    }
    if (!type->fields) {
        return type->copy || type->destroy || type->save ? sum : sum + cvy_hash_field(values, NULL);
    }
    for (size_t i = 0; i < type->fields->count; i++) {
        sum += cvy_hash_field(values, &type->fields->items[i]);
    }
    return sum;
}

uint64_t cvy_hash_presence(uint64_t key, const cvy_entity *owners, size_t count)
{
    uint64_t salt = cvy_hash_word(key, CVY_SALT_PRESENCE);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += cvy_term_of_word(salt, owners[i], 0);
    }
    return sum;
}

uint64_t cvy_states_hash(cvy_store *store, const cvy_component *only)
{
    cvy_hasher hasher = {.store = store};
    uint64_t sum = 0;
    CVY_EACH_STATE (state, store) {
        if (only && state->kind->hash_type) {
            sum += state->kind->hash_type(state, &hasher, only);
        } else if (!only && state->kind->hash) {
            sum += state->kind->hash(state, &hasher);
        }
    }
    return hasher.failed ? 0 : cvy_hash_of_sum(sum);
}
