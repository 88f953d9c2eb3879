/* The memory of a sparse set. */
#include "tables/sparse_set.h"

static size_t sparse_alignment(const cvy_sparse_set *set)
{
    return CVY_MAX(set->component->type.alignment, CVY_VECTOR_ALIGNMENT);
}

static size_t sparse_value_bytes(const cvy_sparse_set *set, size_t capacity)
{
    return cvy_round_up(capacity * set->component->type.size, sizeof(uint64_t));
}

static size_t sparse_block_bytes(const cvy_sparse_set *set, size_t capacity)
{
    return sparse_value_bytes(set, capacity) + capacity * (sizeof *set->entities + sizeof *set->versions);
}

bool cvy_sparse_resize(const cvy_allocator *allocator, cvy_sparse_set *set, size_t capacity)
{
    CVY_ASSERT(capacity >= set->count + set->staged);
    char *values = NULL;
    cvy_entity *entities = NULL;
    if (capacity) {
        const bool fits = capacity < SIZE_MAX / 2 / (set->component->type.size + 2 * sizeof(uint64_t));
        values =
            fits ? cvy_allocate(allocator, sparse_block_bytes(set, capacity), sparse_alignment(set)) : NULL;
        if (!values) {
            return false;
        }
        entities = (cvy_entity *)(void *)(values + sparse_value_bytes(set, capacity));
        if (set->capacity) {
            memcpy(values, set->values, (set->count + set->staged) * set->component->type.size);
            memcpy(entities, set->entities, set->count * sizeof *entities);
            memcpy(entities + capacity, set->versions, set->count * sizeof *set->versions);
        }
    }
    cvy_release(allocator, set->values, sparse_block_bytes(set, set->capacity), sparse_alignment(set));
    set->values = values;
    set->entities = entities;
    set->versions = entities ? entities + capacity : NULL;
    set->capacity = capacity;
    return true;
}

void cvy_sparse_empty(cvy_context *context, cvy_sparse_set *set)
{
    cvy_values_drop(context, &set->component->type, set->values, set->count);
    set->count = 0;
    set->has_sum = false;
    cvy_sparse_resize(&context->allocator, set, 0);
    cvy_pages_free(&context->allocator, &set->places, sizeof(uint32_t), false);
}

size_t cvy_sparse_seek(const cvy_sparse_set *set, size_t *id)
{
    while (set->count && *id / CVY_PAGE_ITEMS < set->places.count) {
        const uint32_t *slot = cvy_sparse_slot(set, *id);
        if (slot && *slot) {
            return *slot - 1;
        }
        *id = slot ? *id + 1 : cvy_round_up(*id + 1, CVY_PAGE_ITEMS);
    }
    return CVY_NO_PLACE;
}
