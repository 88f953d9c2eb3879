/* The summands that values give, and the sum over all kinds of state. */
#include "state/hash.h"

#include "types/values.h"

enum {
    LONGEST_CHAINED = 64, /* beyond this many bytes, the lanes of cvy_hash_bytes are quicker */
    SAVED_FORM_ON_STACK = 4096
};

/* `size` is the same for every summand with this salt. */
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

/* One link of the chain of each value in a block. A size that the compiler knows makes it much quicker. */
CVY_INLINE void chain_block(uint64_t *hashes, size_t count, const char *bytes, size_t stride, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 0;
        memcpy(&word, bytes + i * stride, size);
        hashes[i] = cvy_mix(hashes[i] ^ word);
    }
}

/* The sum of chain_bytes over a block. It goes word by word across the values, since their chains are
 * independent, and the processor can then work on many at once. */
static uint64_t sum_plain(const cvy_owned_values *block, uint64_t salt, size_t offset, size_t size)
{
    const size_t count = block->count;
    const size_t stride = block->type->size;
    const char *bytes = block->values + offset;
    uint64_t hashes[CVY_BLOCK_ROWS];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = cvy_summand_seed(salt, block->owners[i]);
    }
    if (size > LONGEST_CHAINED) {
        for (size_t i = 0; i < count; i++) {
            hashes[i] = cvy_hash_bytes(hashes[i], bytes + i * stride, size);
        }
        size = 0;
    }
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t), bytes += sizeof(uint64_t)) {
        chain_block(hashes, count, bytes, stride, sizeof(uint64_t));
    }
    if (size == 4) {
        chain_block(hashes, count, bytes, stride, 4);
    } else if (size == 2) {
        chain_block(hashes, count, bytes, stride, 2);
    } else if (size == 1) {
        chain_block(hashes, count, bytes, stride, 1);
    } else if (size) {
        chain_block(hashes, count, bytes, stride, size);
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += hashes[i];
    }
    return sum;
}

/* Adds one value or item to a chain. `field` is null for all of its bytes. */
static uint64_t chain_field(uint64_t hash, const cvy_field *field, const char *item, size_t size)
{
    if (!field) {
        return chain_bytes(hash, item, size);
    }
    if (!cvy_field_exists(field, item)) {
        return hash;
    }
    if (cvy_field_is_bits(field)) {
        return cvy_mix(hash ^ cvy_field_read(field, item, 0));
    }
    const char *at = item + field->offset;
    return cvy_field_base(field) == CVY_CHAR ? cvy_hash_bytes(hash, at, strnlen(at, size))
                                             : chain_bytes(hash, at, size);
}

/* Buffers, text, unions and bitfields, in which not every byte counts. */
static uint64_t sum_varying(const cvy_owned_values *values, uint64_t salt, const cvy_field *field,
                            size_t size)
{
    const cvy_type *type = values->type;
    uint64_t sum = 0;
    for (size_t i = 0; i < values->count; i++) {
        const void *value = values->values + i * type->size;
        const char *items = type->item_size ? cvy_buffer_items(type, value) : value;
        size_t count = type->item_size ? ((const cvy_buffer *)value)->count : 1;
        uint64_t hash = cvy_summand_seed(salt, values->owners[i]);
        for (size_t item = 0; item < count; item++) {
            hash = chain_field(hash, field, items + item * type->item_size, size);
        }
        sum += count ? hash : 0;
    }
    return sum;
}

/* At most `most` of the values, from `first` on. */
static cvy_owned_values some_values(const cvy_owned_values *values, size_t first, size_t most)
{
    return (cvy_owned_values){values->type, values->values + first * values->type->size,
                              values->owners + first, CVY_MIN(values->count - first, most)};
}

/* Adds the summands of one field; or, if that is null, of all the bytes of each value or item. */
static void add_field_summands(const cvy_owned_values *values, const cvy_field *field, uint64_t *sums)
{
    const cvy_type *type = values->type;
    uint64_t salt = cvy_hash_word(type->key, CVY_SALT_BYTES);
    size_t offset = 0;
    size_t size = cvy_described_size(type);
    if (field) {
        salt = cvy_hash_bytes(salt, field->name, strlen(field->name));
        offset = field->offset;
        size = cvy_field_size(field);
    }
    const bool varies =
        type->item_size ||
        (field && (field->kind == CVY_CHAR || cvy_field_is_bits(field) || cvy_field_case(field)));
    for (size_t first = 0; first < values->count; first += CVY_BLOCK_ROWS) {
        const cvy_owned_values block = some_values(values, first, CVY_BLOCK_ROWS);
        sums[first / CVY_BLOCK_ROWS] +=
            varies ? sum_varying(&block, salt, field, size) : sum_plain(&block, salt, offset, size);
    }
}

void cvy_hash_blocks(const cvy_owned_values *values, uint64_t *sums)
{
    const cvy_type *type = values->type;
    CVY_ASSERT(values->count <= CVY_CHUNK_ROWS);
    if (type->kind & CVY_TRANSIENT) {
        return;
    }
    for (size_t i = 0; type->item_size && i < values->count; i++) {
        const cvy_buffer *buffer = (const void *)(values->values + i * type->size);
        sums[i / CVY_BLOCK_ROWS] +=
            cvy_summand_of_word(cvy_hash_word(type->key, CVY_SALT_LENGTH), values->owners[i], buffer->count);
    }
    for (size_t i = 0; type->fields && i < type->fields->count; i++) {
        add_field_summands(values, &type->fields->items[i], sums);
    }
    if (!type->fields && !type->copy && !type->destroy && !type->save) {
        add_field_summands(values, NULL, sums);
    }
}

static uint64_t hash_saved_form(cvy_hasher *hasher, const cvy_type *type, const void *value, uint64_t seed)
{
    _Alignas(CVY_VECTOR_ALIGNMENT) char nearby[SAVED_FORM_ON_STACK];
    cvy_store *store = hasher->store;
    const size_t size = cvy_value_save(&store->context, type, value, nearby, sizeof nearby, &hasher->failed);
    if (size <= sizeof nearby || hasher->failed) {
        return hasher->failed ? 0 : cvy_hash_bytes(seed, nearby, size);
    }
    if (!CVY_RESERVE(&store->context.allocator, &store->workspace.bytes, size)) {
        hasher->failed = cvy_fail(&store->context, CVY_ERROR_MEMORY,
                                  "out of memory while hashing the saved form of %s", type->name);
        return 0;
    }
    cvy_value_save(&store->context, type, value, store->workspace.bytes.items, size, &hasher->failed);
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
                                   cvy_summand_seed(salt, values->owners[i]));
        }
        cvy_gate_swap(&hasher->store->context, gate);
    }
    uint64_t sums[CVY_CHUNK_BLOCKS] = {0};
    for (size_t first = 0; first < values->count; first += CVY_CHUNK_ROWS) {
        const cvy_owned_values chunk = some_values(values, first, CVY_CHUNK_ROWS);
        cvy_hash_blocks(&chunk, sums);
    }
    for (size_t i = 0; i < CVY_CHUNK_BLOCKS; i++) {
        sum += sums[i];
    }
    return sum;
}

uint64_t cvy_hash_presence(uint64_t key, const cvy_entity *owners, size_t count)
{
    uint64_t salt = cvy_hash_word(key, CVY_SALT_PRESENCE);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += cvy_summand_of_word(salt, owners[i], 0);
    }
    return sum;
}

uint64_t cvy_states_hash(cvy_store *store, const cvy_component *only, uint64_t since)
{
    cvy_hasher hasher = {.store = store, .since = since};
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
