/* Opens and closes runs, and sorts bundles. */
#include "commands/recordings.h"

bool cvy_writer_open(cvy_writer *writer, cvy_lane *lane, cvy_blocks *blocks, cvy_recordings *chain,
                     size_t size)
{
    cvy_block *block = size < SIZE_MAX / 2 ? cvy_lane_take(lane, blocks, sizeof(cvy_recording) + size) : NULL;
    if (!block) {
        return false;
    }
    cvy_recording *run = (cvy_recording *)(void *)block->cursor;
    *run = (cvy_recording){.begin = (char *)(run + 1)};
    *writer = (cvy_writer){run->begin, block->limit, run, block};
    cvy_recordings_append(chain, &(cvy_recordings){run, run});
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

void cvy_writer_close(cvy_writer *writer, cvy_lane *lane)
{
    if (writer->run) {
        reverse_words((uint64_t *)(void *)writer->limit, (uint64_t *)(void *)writer->block->limit);
        writer->run->labels = writer->block->limit = writer->limit;
        writer->run->end = writer->cursor;
        writer->block->cursor =
            writer->run->begin + cvy_round_up((size_t)(writer->cursor - writer->run->begin), 8);
        cvy_lane_put_back(lane, writer->block);
        *writer = (cvy_writer){0};
    }
}

void cvy_inbox_drop(cvy_inbox *inbox, cvy_recordings *chain, size_t piece)
{
    cvy_recording *bundle = chain->first;
    bundle->last = chain->last;
    bundle->piece = piece;
    bundle->next_bundle = atomic_exchange_explicit(inbox, bundle, memory_order_relaxed);
    *chain = (cvy_recordings){0};
}

static cvy_recording *merge_bundles(cvy_recording *a, cvy_recording *b)
{
    cvy_recording *first = NULL;
    cvy_recording **link = &first;
    while (a && b) {
        cvy_recording **lesser = a->piece < b->piece ? &a : &b;
        *link = *lesser;
        link = &(*lesser)->next_bundle;
        *lesser = *link;
    }
    *link = a ? a : b;
    return first;
}

void cvy_inbox_empty(cvy_inbox *inbox, cvy_recordings *chain)
{
    cvy_recording *bundle = atomic_load_explicit(inbox, memory_order_relaxed);
    if (!bundle) {
        return;
    }
    atomic_store_explicit(inbox, NULL, memory_order_relaxed);
    /* A merge sort that counts in binary: sorted[k] holds 2^k bundles, or none. */
    cvy_recording *sorted[64];
    size_t ranks = 0;
    while (bundle) {
        cvy_recording *carry = bundle;
        bundle = bundle->next_bundle;
        carry->next_bundle = NULL;
        size_t rank = 0;
        for (; rank < ranks && sorted[rank]; rank++) {
            carry = merge_bundles(sorted[rank], carry);
            sorted[rank] = NULL;
        }
        sorted[rank] = carry;
        ranks += rank == ranks;
    }
    for (size_t rank = 0; rank < ranks; rank++) {
        bundle = merge_bundles(sorted[rank], bundle);
    }
    for (; bundle; bundle = bundle->next_bundle) {
        cvy_recordings_append(chain, &(cvy_recordings){bundle, bundle->last});
    }
}
