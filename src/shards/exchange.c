/* Runs an exchange: both passes, and between them the handing over of messages. */
#include "shards/shards.h"

static bool message_precedes(const void *a, const void *b)
{
    const cvy_message *left = a, *right = b;
    return left->from != right->from ? left->from < right->from : left->to < right->to;
}

/* Hands over the messages between shards of this process, and lists the others. */
static bool route_messages(cvy_shard_set *set)
{
    set->outgoing.count = set->incoming.count = 0;
    for (size_t i = 0; i < set->held.count; i++) {
        const cvy_shard_record *shard = set->held.items[i];
        for (const cvy_mailbox *mailbox = shard->mailboxes; mailbox <= cvy_own_mailbox(shard); mailbox++) {
            const uint32_t to = cvy_mailbox_partner(shard, mailbox);
            const cvy_byte_span span = {mailbox->outgoing.items, mailbox->outgoing.count};
            const cvy_shard_record *receiver = cvy_shard_find(set, to);
            if (receiver) {
                cvy_mailbox_for(receiver, shard->index)->incoming = span;
            } else if (!CVY_PUSH(&set->allocator, &set->outgoing,
                                 (cvy_message){shard->index, to, span.bytes, span.size}) ||
                       !CVY_PUSH(&set->allocator, &set->incoming, (cvy_message){to, shard->index, NULL, 0})) {
                return false;
            }
        }
    }
    cvy_sort(set->incoming.items, set->incoming.count, sizeof(cvy_message), message_precedes);
    return true;
}

static cvy_result carry_messages(cvy_shard_set *set)
{
    if (!route_messages(set)) {
        return cvy_report(&set->reporter, CVY_ERROR_MEMORY,
                          "out of memory while listing an exchange's messages");
    }
    const cvy_result result =
        set->carrier.exchange
            ? set->carrier.exchange(set->outgoing.items, set->outgoing.count, set->incoming.items,
                                    set->incoming.count, set->carrier.context)
            : CVY_OK;
    if (result) {
        return cvy_report(&set->reporter, result, "the carrier could not exchange the shards' messages");
    }
    for (size_t i = 0; i < set->incoming.count; i++) {
        const cvy_message *message = &set->incoming.items[i];
        cvy_mailbox_for(cvy_shard_find(set, message->to), message->from)->incoming =
            (cvy_byte_span){message->bytes, message->size};
    }
    return CVY_OK;
}

cvy_result cvy_shards_exchange(cvy_shards *shards, unsigned cargo)
{
    cvy_shard_set *set = (cvy_shard_set *)shards;
    cvy_result result = cvy_shards_enter(set, __func__);
    if (result) {
        return result;
    }
    if (!cargo || cargo > CVY_ALL_CARGO) {
        return cvy_shards_leave(
            set, cvy_report(&set->reporter, CVY_ERROR_ARGUMENT,
                            "cvy_shards_exchange was given %u, which is no set of cvy_cargo", cargo));
    }
    result = cvy_shards_settle_events(set);
    if (result) {
        return cvy_shards_leave(set, result);
    }
    set->cargo = cargo;
    /* Migrants have left by the end of the first pass, so the second follows even if some shard has failed.
     */
    const cvy_result packed = cvy_shards_pass(set, cvy_shard_pack, NULL);
    if (packed && set->carrier.fail) {
        set->carrier.fail(packed, set->reporter.message, set->carrier.context);
    }
    result = carry_messages(set);
    result = result ? result : cvy_shards_pass(set, cvy_shard_unpack, NULL);
    cvy_shards_leave(set, packed ? CVY_OK : result);
    return packed ? packed : result;
}
