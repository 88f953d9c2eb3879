/* Opens and closes recordings, and sorts the deliveries in an inbox. */
#include "commands/recordings.h"

#include "base/assert.h"

bool cvy_writer_open(cvy_writer *writer, cvy_arena *arena, cvy_slabs *slabs, cvy_recordings *recordings,
                     size_t size)
{
    CVY_ASSERT(!writer->recording);
    cvy_slab *slab = size < SIZE_MAX / 2 ? cvy_arena_take(arena, slabs, sizeof(cvy_recording) + size) : NULL;
    if (!slab) {
        return false;
    }
    cvy_recording *recording = (cvy_recording *)(void *)slab->cursor;
    *recording = (cvy_recording){.begin = (char *)(recording + 1)};
    *writer = (cvy_writer){recording->begin, slab->limit, recording, slab};
    cvy_recordings_append(recordings, &(cvy_recordings){recording, recording});
    return true;
}

static void reverse_words(uint64_t *begin, uint64_t *end)
{
    for (; end - begin > 1; begin++) {
        uint64_t held = *--end;
        *end = *begin;
        *begin = held;
    }
}

void cvy_writer_close(cvy_writer *writer, cvy_arena *arena)
{
    if (writer->recording) {
        CVY_ASSERT(writer->cursor <= writer->limit);
        reverse_words((uint64_t *)(void *)writer->limit, (uint64_t *)(void *)writer->slab->limit);
        writer->recording->labels = writer->slab->limit = writer->limit;
        writer->recording->end = writer->cursor;
        writer->slab->cursor =
            writer->recording->begin + cvy_round_up((size_t)(writer->cursor - writer->recording->begin), 8);
        cvy_arena_put_back(arena, writer->slab);
        *writer = (cvy_writer){0};
    }
}

void cvy_inbox_drop(cvy_inbox *inbox, cvy_recordings *recordings, uint64_t piece)
{
    cvy_recording *delivery = recordings->first;
    delivery->last = recordings->last;
    delivery->piece = piece;
    delivery->next_delivery = atomic_exchange_explicit(inbox, delivery, memory_order_relaxed);
    *recordings = (cvy_recordings){0};
}

static cvy_recording *merge_deliveries(cvy_recording *a, cvy_recording *b)
{
    cvy_recording *first = NULL;
    cvy_recording **link = &first;
    while (a && b) {
        cvy_recording **lesser = a->piece < b->piece ? &a : &b;
        *link = *lesser;
        link = &(*lesser)->next_delivery;
        *lesser = *link;
    }
    *link = a ? a : b;
    return first;
}

void cvy_inbox_empty(cvy_inbox *inbox, cvy_recordings *recordings)
{
    cvy_recording *delivery = atomic_load_explicit(inbox, memory_order_relaxed);
    if (!delivery) {
        return;
    }
    atomic_store_explicit(inbox, NULL, memory_order_relaxed);
    /* This merge sort counts in binary: sorted[k] holds 2^k deliveries, or none. */
    cvy_recording *sorted[64];
    size_t ranks = 0;
    while (delivery) {
        cvy_recording *carry = delivery;
        delivery = delivery->next_delivery;
        carry->next_delivery = NULL;
        size_t rank = 0;
        for (; rank < ranks && sorted[rank]; rank++) {
            carry = merge_deliveries(sorted[rank], carry);
            sorted[rank] = NULL;
        }
        sorted[rank] = carry;
        ranks += rank == ranks;
    }
    for (size_t rank = 0; rank < ranks; rank++) {
        delivery = merge_deliveries(sorted[rank], delivery);
    }
    for (; delivery; delivery = delivery->next_delivery) {
        cvy_recordings_append(recordings, &(cvy_recordings){delivery, delivery->last});
    }
}
