/* Grows the arrays that follow the entity index, and searches their epochs. */
#include "tables/id_arrays.h"

static bool grow_id_array(const cvy_allocator *allocator, cvy_id_array *array, size_t room)
{
    const size_t size = cvy_divide_up(room, CVY_IDS_PER_BLOCK) * array->block_size;
    if (size <= array->size) {
        return true;
    }
    char *items =
        cvy_reallocate(allocator, array->items, array->size, size, array->size, CVY_VECTOR_ALIGNMENT);
    if (items) {
        memset(items + array->size, 0, size - array->size);
        array->items = items;
        array->size = size;
    }
    return items != NULL;
}

bool cvy_id_array_start(cvy_store *store, cvy_id_array *array, size_t block_size)
{
    *array =
        (cvy_id_array){.block_size = block_size, .next = store->index.arrays, .link = &store->index.arrays};
    if (array->next) {
        array->next->link = &array->next;
    }
    store->index.arrays = array;
    return grow_id_array(&store->context.allocator, array, store->index.room);
}

void cvy_id_array_release(cvy_store *store, cvy_id_array *array)
{
    if (array->link) {
        *array->link = array->next;
    }
    if (array->next) {
        array->next->link = array->link;
    }
    cvy_release(&store->context.allocator, array->items, array->size, CVY_VECTOR_ALIGNMENT);
    *array = (cvy_id_array){0};
}

bool cvy_id_arrays_grow(const cvy_allocator *allocator, const cvy_index *index, size_t room)
{
    cvy_id_array *array = index->arrays;
    while (array && grow_id_array(allocator, array, room)) {
        array = array->next;
    }
    return !array;
}

size_t cvy_id_epochs_seek(const cvy_id_epochs *epochs, uint64_t since, size_t id, size_t end)
{
    while (id < end && epochs->floor <= since) {
        const cvy_id_epoch_block *block = cvy_id_epoch_block_of(epochs, id);
        if (block->ids[id % CVY_IDS_PER_BLOCK] > since) {
            break;
        }
        id += block->latest > since ? 1 : CVY_IDS_PER_BLOCK - id % CVY_IDS_PER_BLOCK;
    }
    return CVY_MIN(id, end);
}

void cvy_id_epochs_renew(cvy_id_epochs *epochs, uint64_t since, uint64_t epoch)
{
    if (epochs->floor > since) {
        epochs->floor = epoch;
        return;
    }
    const size_t end = epochs->blocks.size / sizeof(cvy_id_epoch_block) * CVY_IDS_PER_BLOCK;
    for (size_t id = 0; (id = cvy_id_epochs_seek(epochs, since, id, end)) < end; id++) {
        cvy_id_epochs_stamp(epochs, (uint32_t)id, epoch);
    }
}
