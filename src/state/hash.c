/* The terms of a world's hash. Users keep golden hashes, so these never change. */
#include "state/hash.h"

#include "base/hash.h"
#include "types/values.h"

enum {
    LONGEST_CHAINED = 64, /* beyond this many bytes, the lanes of cvy_hash_bytes are quicker */
    SAVED_FORM_ON_STACK = 4096,
    HASHED_ROWS_PER_PART = 16384
};

/* Keeps apart the terms that one entity and one key give. */
typedef enum term_kind {
    TERM_BYTES = 1,
    TERM_SAVED,
    TERM_LENGTH,
    TERM_SWITCH,
    TERM_PRESENCE,
    TERM_ROW,
    TERM_FREE
} term_kind;

static uint64_t term_seed(uint64_t salt, cvy_entity owner)
{
    return owner * UINT64_C(0x9e3779b97f4a7c15) + salt;
}

static uint64_t term_of_word(uint64_t salt, cvy_entity owner, uint64_t word)
{
    return cvy_mix(term_seed(salt, owner) ^ word);
}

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
        sum += chain_bytes(term_seed(salt, values->owners[i]), at, size);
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
        uint64_t hash = term_seed(salt, values->owners[i]);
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
    uint64_t salt = cvy_hash_word(type->key, TERM_BYTES);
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

static bool hashes_by_hook(const cvy_type *type)
{
    return type->save && !(type->kind & CVY_TRANSIENT);
}

uint64_t cvy_hash_values(cvy_hasher *hasher, const cvy_owned_values *values)
{
    const cvy_type *type = values->type;
    uint64_t sum = 0;
    if (!type->size || (type->kind & CVY_TRANSIENT)) {
        return sum;
    }
    if (hashes_by_hook(type)) {
        uint64_t salt = cvy_hash_word(type->key, TERM_SAVED);
        unsigned gate = cvy_gate_shut_for_hooks(&hasher->store->context);
        for (size_t i = 0; i < values->count && !hasher->failed; i++) {
            sum += hash_saved_form(hasher, type, values->values + i * type->size,
                                   term_seed(salt, values->owners[i]));
        }
        cvy_gate_swap(&hasher->store->context, gate);
    }
    for (size_t i = 0; type->item_size && i < values->count; i++) {
        const cvy_buffer *buffer = (const void *)(values->values + i * type->size);
        sum += term_of_word(cvy_hash_word(type->key, TERM_LENGTH), values->owners[i], buffer->count);
    }
    if (!type->fields) {
        return type->copy || type->destroy || type->save ? sum : sum + cvy_hash_field(values, NULL);
    }
    for (size_t i = 0; i < type->fields->count; i++) {
        sum += cvy_hash_field(values, &type->fields->items[i]);
    }
    return sum;
}

static uint64_t hash_column(cvy_hasher *hasher, const cvy_table *table, const cvy_column *column, size_t row,
                            size_t count)
{
    const cvy_owned_values values = {&column->component->type, cvy_column_at(column, row),
                                     cvy_table_entities(table) + row, count};
    if (cvy_column_is_component(column)) {
        return cvy_hash_values(hasher, &values);
    }
    uint64_t salt = cvy_hash_word(values.type->key, TERM_SWITCH);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values.values[i] ? term_of_word(salt, values.owners[i], 0) : 0;
    }
    return sum;
}

static uint64_t hash_rows(cvy_hasher *hasher, const cvy_table *table, size_t begin, size_t end)
{
    uint64_t salt = cvy_hash_word(table->signature, TERM_ROW);
    uint64_t sum = 0;
    for (size_t row = begin; row < end; row++) {
        sum += term_of_word(salt, cvy_table_entities(table)[row], row);
    }
    for (size_t i = 1; begin < end && i < table->stored; i++) {
        sum += hash_column(hasher, table, &table->columns[i], begin, end - begin);
    }
    return sum;
}

uint64_t cvy_hash_chunk(cvy_hasher *hasher, const cvy_table *table, size_t chunk)
{
    size_t begin = chunk * CVY_CHUNK_ROWS;
    return hash_rows(hasher, table, begin, CVY_MIN(begin + CVY_CHUNK_ROWS, table->count));
}

typedef struct table_sum {
    cvy_store *store;
    const cvy_table *table;
    size_t chunks, parts;
    _Atomic uint64_t sum; /* relaxed: the join of the spread orders it */
} table_sum;

static uint64_t hash_chunks(cvy_hasher *hasher, const cvy_table *table, size_t begin, size_t end)
{
    uint64_t sum = 0;
    for (size_t chunk = begin; chunk < end; chunk++) {
        sum += cvy_hash_chunk(hasher, table, chunk);
    }
    return sum;
}

static void hash_part_of_table(void *context, size_t part)
{
    table_sum *self = context;
    uint64_t sum = hash_chunks(&(cvy_hasher){.store = self->store}, self->table,
                               cvy_part_begin(self->chunks, self->parts, part),
                               cvy_part_begin(self->chunks, self->parts, part + 1));
    atomic_fetch_add_explicit(&self->sum, sum, memory_order_relaxed);
}

static uint64_t hash_table(cvy_hasher *hasher, const cvy_table *table)
{
    size_t chunks = cvy_divide_up(table->count, CVY_CHUNK_ROWS);
    for (size_t i = 1; i < table->stored; i++) {
        if (hashes_by_hook(&table->columns[i].component->type)) {
            return hash_chunks(hasher, table, 0, chunks);
        }
    }
    cvy_executor *executor = &hasher->store->context.executor;
    table_sum self = {hasher->store, table, chunks,
                      cvy_count_parts(executor, chunks, HASHED_ROWS_PER_PART / CVY_CHUNK_ROWS), 0};
    cvy_spread(executor, NULL, self.parts, hash_part_of_table, &self);
    return atomic_load_explicit(&self.sum, memory_order_relaxed);
}

static uint64_t hash_presence(uint64_t key, const cvy_entity *owners, size_t count)
{
    uint64_t salt = cvy_hash_word(key, TERM_PRESENCE);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += term_of_word(salt, owners[i], 0);
    }
    return sum;
}

static uint64_t hash_resource(cvy_hasher *hasher, const cvy_component *component)
{
    const cvy_entity nobody = 0;
    if (!cvy_resource_is_hashed(component)) {
        return 0;
    }
    return hash_presence(component->type.key, &nobody, 1) +
           cvy_hash_values(hasher, &(cvy_owned_values){&component->type, component->resource, &nobody, 1});
}

/* Rows cover the living. A slot that is neither alive nor free is retired, which the count of slots shows. */
static uint64_t hash_free_ids(const cvy_index *index)
{
    uint64_t salt = cvy_hash_word(index->records.count, TERM_FREE);
    uint64_t sum = salt;
    for (size_t i = 0; i < index->free.count; i++) {
        uint32_t slot = index->free.items[i];
        sum += term_of_word(salt, cvy_entity_make(slot, index->records.items[slot].generation), i);
    }
    return sum;
}

static uint64_t finish_hash(const cvy_hasher *hasher, uint64_t sum)
{
    uint64_t hash = cvy_hash_word(0, sum);
    return hasher->failed ? 0 : hash + !hash;
}

uint64_t cvy_hash_store(cvy_store *store)
{
    cvy_hasher hasher = {.store = store};
    uint64_t sum = hash_free_ids(&store->index);
    for (size_t i = 0; i < store->tables.count; i++) {
        sum += store->tables.items[i]->count ? hash_table(&hasher, store->tables.items[i]) : 0;
    }
    for (size_t i = 0; i < store->types.count; i++) {
        sum += hash_resource(&hasher, store->types.items[i]);
    }
    return finish_hash(&hasher, sum);
}

uint64_t cvy_hash_component(cvy_store *store, uint64_t key)
{
    cvy_hasher hasher = {.store = store};
    uint64_t sum = hash_resource(&hasher, cvy_component_find(&store->types, key));
    for (size_t i = 0; i < store->tables.count; i++) {
        const cvy_table *table = store->tables.items[i];
        const cvy_column *column = table->count ? cvy_table_column(table, key) : NULL;
        if (column) {
            const cvy_column *switches = cvy_table_column(table, cvy_switch_key(key));
            sum += hash_presence(key, cvy_table_entities(table), table->count);
            sum += column->size ? hash_column(&hasher, table, column, 0, table->count) : 0;
            sum += switches ? hash_column(&hasher, table, switches, 0, table->count) : 0;
        }
    }
    return finish_hash(&hasher, sum);
}
