/* The second pass of an exchange: a shard takes in migrants, then ghosts, then events. A message may have
 * come over a network, so nothing in it is believed unchecked. One that is refused does not stop the others.
 */
#include "shards/shards.h"

#include <inttypes.h>

/* Leaves the sections empty unless the message is sound. */
static void open_message(cvy_shard_record *shard, cvy_mailbox *mailbox)
{
    const cvy_byte_span message = mailbox->incoming;
    memset(mailbox->sections, 0, sizeof mailbox->sections);
    if (!message.size) {
        return;
    }
    cvy_message_header header = {0};
    bool fits = message.bytes && message.size >= sizeof header;
    if (fits) {
        memcpy(&header, message.bytes, sizeof header);
    }
    cvy_byte_span sections[CVY_MESSAGE_SECTIONS];
    size_t offset = sizeof header;
    for (int i = 0; i < CVY_MESSAGE_SECTIONS && fits; i++) {
        fits = header.sizes[i] <= message.size - offset;
        sections[i] = (cvy_byte_span){message.bytes + offset, (size_t)header.sizes[i]};
        offset += sections[i].size;
    }
    const char *fault = !fits || offset != message.size ? "is truncated or corrupt"
                        : header.exchange != shard->exchange || header.cargo != shard->set->cargo
                            ? "belongs to another exchange, or to one of other cargo"
                        : header.event_types != shard->set->event_types
                            ? "was made with another list of `events`, or another version of one"
                            : NULL;
    if (fault) {
        cvy_fail(&shard->world->store.context, CVY_ERROR_FORMAT,
                 "in exchange %" PRIu64 ", the message from shard %u %s", shard->exchange,
                 cvy_mailbox_partner(shard, mailbox), fault);
    } else {
        memcpy(mailbox->sections, sections, sizeof sections);
    }
}

static cvy_result read_section(const cvy_mailbox *mailbox, int section, cvy_codec *codec,
                               const cvy_arrival *arrival)
{
    const cvy_byte_span parcel = mailbox->sections[section];
    return parcel.size ? cvy_codec_read(codec, parcel.bytes, parcel.size, arrival) : CVY_OK;
}

static void take_migrants(cvy_shard_record *shard, cvy_mailbox *mailbox)
{
    mailbox->migrants.count = 0;
    const cvy_arrival arrival = {.without = shard->ghost,
                                 .out = shard->set->posted.count ? &mailbox->migrants : NULL};
    if (!read_section(mailbox, CVY_MIGRANT_SECTION, shard->migrant_codec, &arrival)) {
        cvy_directory_note_moves(shard, &mailbox->migrants, shard->index);
    }
}

static void list_lapsed_ghosts(cvy_batch *batch)
{
    cvy_shard_record *shard = batch->context;
    const cvy_ghost *ghost = cvy_read(batch, cvy_ghost);
    for (size_t i = 0; i < batch->count; i++) {
        if (ghost[i].exchange == (uint32_t)shard->exchange) {
            continue;
        }
        cvy_mailbox *mailbox = cvy_mailbox_for(shard, ghost[i].owner);
        if (mailbox && cvy_id_of(&shard->world->store, batch->entities[i]) &&
            !CVY_PUSH(&shard->set->allocator, &mailbox->ghosts, batch->entities[i])) {
            cvy_fail_memory(&shard->world->store.context, "listing the ghosts that were not renewed");
            return;
        }
    }
}

static void take_ghosts(cvy_shard_record *shard)
{
    const cvy_mailbox *own = cvy_own_mailbox(shard);
    for (cvy_mailbox *mailbox = shard->mailboxes; mailbox < own; mailbox++) {
        const cvy_ghost ghost = {cvy_mailbox_partner(shard, mailbox), (uint32_t)shard->exchange};
        read_section(mailbox, CVY_GHOST_SECTION, shard->ghost_codec,
                     &(cvy_arrival){.with = shard->ghost, .value = &ghost});
        mailbox->ghosts.count = 0;
    }
    cvy_query_each(shard->world, shard->ghosts, list_lapsed_ghosts, shard);
    for (const cvy_mailbox *mailbox = shard->mailboxes; mailbox < own; mailbox++) {
        cvy_codec_retire(shard->ghost_codec, mailbox->ghosts.items, mailbox->ghosts.count);
    }
}

/* The shard's own events take their turn among its neighbours'. */
static void take_events(cvy_shard_record *shard)
{
    const cvy_mailbox *own = cvy_own_mailbox(shard), *mailbox = shard->mailboxes;
    for (; mailbox < own && cvy_mailbox_partner(shard, mailbox) < shard->index; mailbox++) {
        cvy_shard_deliver(shard, mailbox);
    }
    cvy_shard_deliver(shard, own);
    for (; mailbox < own; mailbox++) {
        cvy_shard_deliver(shard, mailbox);
    }
}

void cvy_shard_unpack(cvy_shard_record *shard, void *context)
{
    (void)context;
    for (cvy_mailbox *mailbox = shard->mailboxes; mailbox <= cvy_own_mailbox(shard); mailbox++) {
        open_message(shard, mailbox);
        take_migrants(shard, mailbox);
    }
    if (shard->set->cargo & CVY_GHOSTS) {
        take_ghosts(shard);
    }
    take_events(shard);
}
