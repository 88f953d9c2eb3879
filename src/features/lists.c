/* Gathers what systems collected into one list, and finds keys in it. list_sort.c orders keyed lists. Lists
 * are a kind of state that snapshots and saves keep, and hashes leave out. */
#include "features/lists.h"

#include "features/list_sort.h"
#include "state/retyping.h"

#include <string.h>

typedef struct appending {
    cvy_list_record *record;
    size_t item_size, parts;
} appending;

static bool reserve_collected_items(cvy_list_record *record, const cvy_allocator *allocator, size_t count,
                                    const cvy_list_input *input)
{
    if (count > SIZE_MAX / 4 / (input->item_size + sizeof(cvy_keyed_item))) {
        return false;
    }
    size_t needed = CVY_MAX(count * input->item_size, 1);
    if (needed <= record->items_size) {
        return true;
    }
    size_t size = CVY_MAX(needed, 2 * record->items_size);
    size_t alignment = CVY_MAX(input->item_alignment, CVY_CACHE_LINE);
    char *items = cvy_reallocate(allocator, record->items, record->items_size, size,
                                 record->list.count * input->item_size, alignment);
    if (!items) {
        return false;
    }
    record->list.items = record->items = items;
    record->items_size = size;
    record->items_alignment = alignment;
    return true;
}

/* The caller has reserved room in record->slices. */
static void place_slice(cvy_list_record *record, cvy_slice slice)
{
    if (slice.count) {
        const size_t begin = cvy_placed_count(record);
        record->slices.items[record->slices.count++] = (cvy_placed_slice){slice, begin};
    }
}

static void copy_unkeyed_part(void *context, size_t part)
{
    const appending *self = context;
    const cvy_list_record *record = self->record;
    cvy_slice_walk walk = cvy_slice_walk_start(record, self->item_size, self->parts, part);
    char *to = record->items + (record->list.count + walk.at) * self->item_size;
    for (cvy_slice slice; cvy_slice_walk_next(&walk, &slice); to += slice.count * self->item_size) {
        memcpy(to, slice.items, slice.count * self->item_size);
    }
}

/* Turns a part of the sorted list back into a slice, to be sorted again ahead of the new ones. */
static void unpack_earlier_part(void *context, size_t part)
{
    const appending *self = context;
    const cvy_list_record *record = self->record;
    const cvy_list *list = &record->list;
    size_t at = cvy_part_begin(list->count, self->parts, part);
    size_t end = cvy_part_begin(list->count, self->parts, part + 1);
    size_t key = 0;
    for (size_t beyond = list->key_count; beyond - key > 1;) {
        size_t middle = key + (beyond - key) / 2;
        *(list->starts[middle] <= at ? &key : &beyond) = middle;
    }
    char *keys = record->earlier.items;
    memcpy(keys + list->count * sizeof(uint64_t) + at * self->item_size, record->items + at * self->item_size,
           (end - at) * self->item_size);
    for (; at < end; at++) {
        key += list->starts[key + 1] == at;
        memcpy(keys + at * sizeof(uint64_t), &list->keys[key], sizeof(uint64_t));
    }
}

cvy_result cvy_list_append(cvy_list_record *record, const cvy_allocator *allocator, cvy_executor *executor,
                           const cvy_list_input *input)
{
    size_t earlier = record->list.count;
    size_t count = earlier;
    for (size_t i = 0; i < input->slice_count; i++) {
        if (input->slices[i].count > UINT32_MAX - count) {
            return CVY_ERROR_LIMIT;
        }
        count += input->slices[i].count;
    }
    if (count == earlier) {
        return CVY_OK;
    }
    record->slices.count = 0;
    if (!reserve_collected_items(record, allocator, count, input) ||
        !CVY_RESERVE(allocator, &record->slices, input->slice_count + 1)) {
        return CVY_ERROR_MEMORY;
    }

    appending self = {.record = record, .item_size = input->item_size};
    if (input->keyed && earlier) {
        if (!CVY_RESERVE(allocator, &record->earlier, earlier * (sizeof(uint64_t) + input->item_size))) {
            return CVY_ERROR_MEMORY;
        }
        self.parts = cvy_count_parts(executor, earlier, CVY_LIST_PART);
        cvy_spread(executor, input->system, self.parts, unpack_earlier_part, &self);
        const char *keys = record->earlier.items;
        place_slice(record, (cvy_slice){keys + earlier * sizeof(uint64_t), keys, earlier});
    }
    for (size_t i = 0; i < input->slice_count; i++) {
        place_slice(record, input->slices[i]);
    }
    if (input->keyed) {
        return cvy_list_sort(record, allocator, executor, input) ? CVY_OK : CVY_ERROR_MEMORY;
    }
    self.parts = cvy_count_parts(executor, count - earlier, 4 * CVY_LIST_PART);
    cvy_spread(executor, input->system, self.parts, copy_unkeyed_part, &self);
    record->list.count = count;
    return CVY_OK;
}

bool cvy_list_holds(const cvy_list_record *record, const void *address)
{
    return cvy_lies_in(address, record->items, record->items_size) ||
           cvy_lies_in(address, record->keys.items, record->keys.capacity * sizeof(uint64_t)) ||
           cvy_lies_in(address, record->starts.items, record->starts.capacity * sizeof(uint32_t));
}

void cvy_list_clear(cvy_list_record *record)
{
    record->list = (cvy_list){.items = record->items};
    record->keys.count = record->starts.count = record->unsorted.count = record->resolved = 0;
}

static void free_list_workspace(cvy_list_record *record, const cvy_allocator *allocator)
{
    CVY_FREE(allocator, &record->unsorted);
    CVY_FREE(allocator, &record->slices);
    CVY_FREE(allocator, &record->earlier);
    CVY_FREE(allocator, &record->counters);
    CVY_FREE(allocator, &record->order);
}

void cvy_list_release(cvy_list_record *record, const cvy_allocator *allocator)
{
    cvy_release(allocator, record->items, record->items_size, record->items_alignment);
    CVY_FREE(allocator, &record->keys);
    CVY_FREE(allocator, &record->starts);
    free_list_workspace(record, allocator);
    *record = (cvy_list_record){.component = record->component};
}

cvy_range cvy_list_search(const cvy_list *list, uint64_t first, uint64_t last)
{
    if (!list || !list->key_count) {
        return (cvy_range){0, 0};
    }
    first = CVY_MAX(first, list->lowest_);
    last = CVY_MIN(last, list->keys[list->key_count - 1]);
    if (first > last) {
        return (cvy_range){0, 0};
    }
    if (list->span_) {
        return (cvy_range){list->below_[first - list->lowest_], list->below_[last - list->lowest_ + 1]};
    }
    size_t beyond = last == UINT64_MAX ? list->key_count : cvy_keys_below(list, last + 1);
    return (cvy_range){list->starts[cvy_keys_below(list, first)], list->starts[beyond]};
}

cvy_result cvy_list_keep(cvy_store *store, const cvy_component *component, cvy_list_record **out)
{
    cvy_result result = cvy_type_check_channel(&store->context, &component->type);
    *out = result ? NULL : cvy_type_record_keep(cvy_state_of(store, &cvy_lists_kind), component);
    return result || *out ? result : CVY_ERROR_MEMORY;
}

static bool list_is_sound(const cvy_list_record *record)
{
    const cvy_list *list = &record->list;
    if (record->unsorted.count || list->count > record->items_size / record->component->type.size ||
        (list->count && list->items != record->items)) {
        return false;
    }
    if (!list->key_count) {
        return true;
    }
    if (list->keys != record->keys.items || list->starts != record->starts.items ||
        list->key_count > record->keys.capacity || list->key_count >= record->starts.capacity) {
        return false;
    }
    for (size_t i = 0; i < list->key_count; i++) {
        if (list->starts[i] >= list->starts[i + 1] || (i && list->keys[i - 1] >= list->keys[i])) {
            return false;
        }
    }
    return !list->starts[0] && list->starts[list->key_count] == list->count;
}

static const char *list_fault(const void *record)
{
    return list_is_sound(record) ? NULL : "has a collected list out of order";
}

static void point_list(cvy_list_record *record)
{
    record->list.items = record->items;
    cvy_list_point(record);
}

static bool reserve_list(const cvy_allocator *allocator, const cvy_type *type, cvy_list_record *to,
                         const cvy_list_record *from)
{
    if (from->list.count * type->size > to->items_size) {
        char *items = cvy_reallocate(allocator, to->items, to->items_size, from->items_size,
                                     to->list.count * type->size, from->items_alignment);
        if (!items) {
            return false;
        }
        to->items = items;
        to->items_size = from->items_size;
        to->items_alignment = from->items_alignment;
    }
    bool reserved = CVY_RESERVE(allocator, &to->keys, from->keys.count) &&
                    CVY_RESERVE(allocator, &to->starts, from->starts.count);
    point_list(to);
    return reserved;
}

/* Lists have no epochs, so they are copied whole. */
static cvy_result plan_list(const cvy_mirror *mirror, void *to_record, const void *from_record)
{
    cvy_list_record *to = to_record;
    const cvy_list_record *from = from_record;
    const cvy_type *type = &to->component->type;
    if (!reserve_list(&mirror->store->context.allocator, type, to, from)) {
        return cvy_fail(&mirror->store->context, CVY_ERROR_MEMORY,
                        "out of memory while copying the list of %s", type->name);
    }
    bool failed =
        cvy_mirror_add_bytes(mirror, to->items, from->items, from->list.count * type->size) ||
        cvy_mirror_add_bytes(mirror, to->keys.items, from->keys.items, from->keys.count * sizeof(uint64_t)) ||
        cvy_mirror_add_bytes(mirror, to->starts.items, from->starts.items,
                             from->starts.count * sizeof(uint32_t));
    return failed ? CVY_ERROR_MEMORY : CVY_OK;
}

static void commit_list(cvy_store *store, void *to_record, const void *from_record)
{
    (void)store;
    cvy_list_record *to = to_record;
    const cvy_list_record *from = from_record;
    to->list = from->list;
    to->resolved = from->resolved;
    to->keys.count = from->keys.count;
    to->starts.count = from->starts.count;
    point_list(to);
}

static void empty_list(cvy_store *store, void *record)
{
    cvy_list_release(record, &store->context.allocator);
}

static bool list_has_items(const void *record)
{
    return ((const cvy_list_record *)record)->list.count;
}

static void encode_list(cvy_encoder *encoder, const void *list_record)
{
    const cvy_list_record *record = list_record;
    const cvy_list *list = &record->list;
    cvy_encode_u32(encoder, (uint32_t)list->count);
    cvy_encode_u32(encoder, list->key_count != 0);
    for (size_t key = 0; key < list->key_count; key++) {
        for (size_t item = list->starts[key]; item < list->starts[key + 1]; item++) {
            cvy_encode_u64(encoder, list->keys[key]);
        }
    }
    cvy_encode_values(encoder, &record->component->type, list->items, list->count);
}

/* Builds the list as a system would have. */
static void collect_saved_items(cvy_decoder *decoder, cvy_list_record *record, const char *keys,
                                const char *items, size_t count)
{
    cvy_store *store = &decoder->store;
    const cvy_list_input input = {.slices = &(cvy_slice){items, keys, count},
                                  .slice_count = 1,
                                  .item_size = record->component->type.size,
                                  .item_alignment = record->component->type.alignment,
                                  .keyed = keys != NULL};
    cvy_decode_allocated(
        decoder, !cvy_list_append(record, &store->context.allocator, &store->context.executor, &input));
    record->resolved = record->list.count;
}

static void decode_list(cvy_decoder *decoder, cvy_saved_type *saved, void *record)
{
    decoder->result = cvy_type_check_channel(&decoder->store.context, &saved->component->type);
    uint32_t count = cvy_decode_u32(decoder);
    const char *keys = cvy_decode_flag(decoder) ? cvy_decode_bytes(decoder, count, sizeof(uint64_t)) : NULL;
    if (!cvy_decode_require(decoder, count && !list_has_items(record), "is empty, or repeats a type") ||
        !cvy_decode_admit(decoder, saved, count)) {
        return;
    }
    const cvy_type *type = &saved->component->type;
    size_t size = cvy_block_bytes(0, (size_t)count, type->size);
    char *items = cvy_allocate(&decoder->store.context.allocator, size, type->alignment);
    if (cvy_decode_allocated(decoder, items)) {
        cvy_decode_values(decoder, saved, items, count);
    }
    if (items && !decoder->result) {
        collect_saved_items(decoder, record, keys, items, count);
    }
    cvy_release(&decoder->store.context.allocator, items, size, type->alignment);
}

static void install_list(cvy_store *store, void *record, void *loaded_record)
{
    cvy_list_record *live = record;
    cvy_list_record *loaded = loaded_record;
    empty_list(store, live);
    if (loaded) {
        CVY_EXCHANGE(cvy_list_record, *live, *loaded);
        CVY_EXCHANGE(const cvy_component *, live->component, loaded->component);
    }
}

static cvy_result retype_list(cvy_retyping *retyping, void *list_record)
{
    cvy_list_record *record = list_record;
    const cvy_type *type = &record->component->type;
    cvy_result result = cvy_type_check_channel(&retyping->store->context, type);
    if (result || !cvy_retyping_set_aside(retyping, record, sizeof *record, NULL)) {
        return result ? result : CVY_ERROR_MEMORY;
    }
    const cvy_allocation before = {record->items_size, record->items_alignment};
    record->items_size = cvy_block_bytes(0, record->list.count, type->size);
    record->items_alignment = CVY_MAX(type->alignment, CVY_CACHE_LINE);
    result =
        cvy_retyping_convert_array(retyping, record->component, &record->items, record->list.count, before,
                                   (cvy_allocation){record->items_size, record->items_alignment});
    record->list.items = record->items;
    return result;
}

static void trim_list(cvy_store *store, void *list_record)
{
    const cvy_allocator *allocator = &store->context.allocator;
    cvy_list_record *record = list_record;
    const size_t size = record->list.count * record->component->type.size;
    if (!size) {
        empty_list(store, record);
        return;
    }
    void *items = record->items;
    if (cvy_shrink(allocator, &items, record->items_size, size, record->items_alignment)) {
        record->items = items;
        record->items_size = size;
    }
    CVY_SHRINK(allocator, &record->keys);
    CVY_SHRINK(allocator, &record->starts);
    free_list_workspace(record, allocator);
    point_list(record);
}

static const cvy_record_operations list_operations = {
    .size = sizeof(cvy_list_record),
    .fault = list_fault,
    .plan_copy = plan_list,
    .commit_copy = commit_list,
    .is_saved = list_has_items,
    .encode = encode_list,
    .decode = decode_list,
    .install = install_list,
    .retype = retype_list,
    .trim = trim_list,
    .release = empty_list,
};

const cvy_state_kind cvy_lists_kind = {
    .name = "list", .tag = "LIST", CVY_RECORD_FOR_EACH_TYPE(&list_operations)};
