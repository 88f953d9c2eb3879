/* Copies bytes and buffers on the executor, in parts of equal size, with hooks before and after on this
 * thread. A buffer keeps the memory that it has, so copying to and fro soon stops allocating. */
#include "state/transfer.h"

#include "types/values.h"

enum {
    TRANSFER_BYTES_PER_PART = 256 * 1024,
    TRANSFERS_AHEAD = 2,
    PREFETCHED_TRANSFER_BYTES = 512
};

static const cvy_type *buffer_type_of(const cvy_transfer *transfer)
{
    return transfer->owner && transfer->owner->type.item_size ? &transfer->owner->type : NULL;
}

cvy_result cvy_transfers_expect(cvy_store *store, cvy_transfers *transfers, size_t count)
{
    transfers->most += count;
    return CVY_RESERVE(&store->context.allocator, &transfers->list, transfers->most)
               ? CVY_OK
               : cvy_fail_memory(&store->context, "listing the values to copy");
}

/* Gives each target the capacity for its new items, and keeps its old ones. */
static cvy_result widen_buffers(cvy_store *store, const cvy_transfer *transfer, const cvy_type *type)
{
    if (transfer->count > transfer->held) {
        memset(transfer->to + transfer->held * type->size, 0,
               (transfer->count - transfer->held) * type->size);
    }
    cvy_result result = CVY_OK;
    for (size_t i = 0; i < transfer->count && !result; i++) {
        cvy_buffer *to = (void *)(transfer->to + i * type->size);
        const cvy_buffer *from = (const void *)(transfer->from + i * type->size);
        if (from->count > (to->spilled ? to->spilled : type->inline_capacity)) {
            uint32_t count = to->count;
            result = cvy_buffer_extend(&store->context, type, to, NULL, from->count - count);
            to->count = count;
        }
    }
    return result;
}

cvy_result cvy_transfers_add(cvy_store *store, cvy_transfers *transfers, cvy_transfer transfer)
{
    if (transfer.owner && transfer.count &&
        cvy_component_check_copy(&store->context, transfer.owner, "take a snapshot")) {
        return CVY_ERROR_TYPE;
    }
    CVY_ASSERT(transfers->list.count < transfers->most);
    transfer.start = transfers->bytes;
    transfers->bytes += transfer.count * transfer.size;
    transfers->list.items[transfers->list.count++] = transfer;
    const cvy_type *buffer_type = buffer_type_of(&transfer);
    return buffer_type ? widen_buffers(store, &transfer, buffer_type) : CVY_OK;
}

typedef struct transfer_run {
    cvy_store *store;
    const cvy_transfers *transfers;
    size_t parts;
} transfer_run;

/* The values of a transfer that begin below this byte of the whole list. */
static size_t values_below(const cvy_transfer *transfer, size_t byte)
{
    size_t within = byte - CVY_MIN(byte, transfer->start);
    return within >= transfer->count * transfer->size ? transfer->count
           : !within                                  ? 0
                                                      : cvy_divide_up(within, transfer->size);
}

/* Most transfers are too short for the processor to notice that they are streams. */
static void prefetch_transfer(const cvy_transfer *transfer)
{
    const size_t size = CVY_MIN(transfer->count * transfer->size, PREFETCHED_TRANSFER_BYTES);
    for (size_t at = 0; at < size; at += CVY_CACHE_LINE) {
        CVY_PREFETCH(transfer->to + at);
        CVY_PREFETCH(transfer->from + at);
    }
}

static void transfer_part(void *context, size_t part)
{
    const transfer_run *self = context;
    const cvy_transfer *list = self->transfers->list.items;
    size_t count = self->transfers->list.count;
    size_t low = cvy_part_begin(self->transfers->bytes, self->parts, part);
    size_t high = cvy_part_begin(self->transfers->bytes, self->parts, part + 1);
    size_t first = 0;
    for (size_t beyond = count; beyond - first > 1;) {
        size_t middle = first + (beyond - first) / 2;
        *(list[middle].start <= low ? &first : &beyond) = middle;
    }
    for (const cvy_transfer *transfer = list + first; transfer < list + count && transfer->start < high;
         transfer++) {
        if (transfer + TRANSFERS_AHEAD < list + count) {
            prefetch_transfer(transfer + TRANSFERS_AHEAD);
        }
        size_t at = values_below(transfer, low) * transfer->size;
        size_t end = values_below(transfer, high) * transfer->size;
        if (at < end && !buffer_type_of(transfer)) {
            memcpy(transfer->to + at, transfer->from + at, end - at);
            continue;
        }
        for (; at < end; at += transfer->size) {
            cvy_value_overwrite(&self->store->context, transfer->owner, transfer->to + at,
                                transfer->from + at);
        }
    }
}

static void drop_targets(cvy_store *store, const cvy_transfer *transfer, size_t begin, size_t end)
{
    if (transfer->owner && begin < end) {
        cvy_values_drop(&store->context, &transfer->owner->type, transfer->to + begin * transfer->size,
                        end - begin);
    }
}

static void finish_transfer(cvy_store *store, const cvy_transfer *transfer)
{
    if (transfer->owner && transfer->owner->type.copy) {
        cvy_values_separate(&store->context, &transfer->owner->type, transfer->to, transfer->count,
                            transfer->from, transfer->size);
    }
}

static void clear_transfers(cvy_transfers *transfers)
{
    transfers->list.count = transfers->bytes = transfers->most = 0;
}

void cvy_transfers_run(cvy_store *store, cvy_transfers *transfers)
{
    for (size_t i = 0; i < transfers->list.count; i++) {
        const cvy_transfer *transfer = &transfers->list.items[i];
        drop_targets(store, transfer, buffer_type_of(transfer) ? transfer->count : 0, transfer->held);
    }
    if (transfers->bytes) {
        transfer_run self = {
            store, transfers,
            cvy_count_parts(&store->context.executor, transfers->bytes, TRANSFER_BYTES_PER_PART)};
        cvy_spread(&store->context.executor, NULL, self.parts, transfer_part, &self);
    }
    for (size_t i = 0; i < transfers->list.count; i++) {
        finish_transfer(store, &transfers->list.items[i]);
    }
    clear_transfers(transfers);
}

void cvy_transfers_cancel(cvy_store *store, cvy_transfers *transfers)
{
    for (size_t i = 0; i < transfers->list.count; i++) {
        const cvy_transfer *transfer = &transfers->list.items[i];
        if (buffer_type_of(transfer)) {
            drop_targets(store, transfer, transfer->held, transfer->count);
        }
    }
    clear_transfers(transfers);
}
