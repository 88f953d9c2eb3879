/* The first pass of an exchange: turns a shard's requests into a message for each neighbour.
 *
 * While the requests are read, a migrant's mark is one more than the place of its mailbox. */
#include "shards/shards.h"

#include "change/links.h"

#include <inttypes.h>

#define MARK_IS_LISTED (1U << 31)

static uint32_t mailbox_mark(const cvy_shard_record *shard, const cvy_mailbox *mailbox)
{
    return (uint32_t)(mailbox - shard->mailboxes) + 1;
}

/* Null if the request is to be skipped. Reports the first mistake of an exchange. */
static cvy_mailbox *admit_request(cvy_shard_record *shard, const cvy_migrate_request *request,
                                  const char *verb)
{
    cvy_context *context = &shard->world->store.context;
    const cvy_presence presence = cvy_presence_of(shard, request->entity);
    cvy_mailbox *mailbox = cvy_mailbox_for(shard, request->shard);
    if (presence == CVY_PRESENCE_OWNED && mailbox) {
        return mailbox;
    }
    if (presence != CVY_PRESENCE_DEAD && !context->failures.reporter.code) {
        cvy_fail(context, mailbox ? CVY_ERROR_ACCESS : CVY_ERROR_ARGUMENT,
                 "cannot %s " CVY_ENTITY_FORMAT " to shard %" PRIu64 ": %s", verb,
                 CVY_ENTITY_PARTS(request->entity), request->shard,
                 mailbox ? "another shard owns it" : "that is no neighbour");
    }
    return NULL;
}

static bool list_migrant(cvy_shard_record *shard, cvy_mailbox *mailbox, cvy_entity entity)
{
    if (!CVY_PUSH(&shard->set->allocator, &mailbox->migrants, entity)) {
        return false;
    }
    cvy_mark_set(&shard->world->store, entity, mailbox_mark(shard, mailbox) | MARK_IS_LISTED);
    return true;
}

/* A descendant with a request of its own goes its own way. */
static bool list_migrants_descendants(cvy_shard_record *shard, cvy_mailbox *mailbox)
{
    const cvy_store *store = &shard->world->store;
    for (size_t i = 0; i < mailbox->migrants.count; i++) {
        const cvy_links *links = cvy_links_find(store, mailbox->migrants.items[i]);
        for (cvy_entity child = links ? links->first_child : 0; child;
             child = cvy_links_find(store, child)->next_sibling) {
            if (!cvy_mark_get(store, child) && cvy_presence_of(shard, child) == CVY_PRESENCE_OWNED &&
                !list_migrant(shard, mailbox, child)) {
                return false;
            }
        }
    }
    return true;
}

static bool list_migrants(cvy_shard_record *shard, const cvy_migrate_request *requests, size_t count)
{
    const cvy_store *store = &shard->world->store;
    for (size_t i = 0; i < count; i++) {
        const cvy_mailbox *mailbox = admit_request(shard, &requests[i], "migrate");
        if (mailbox) {
            cvy_mark_set(store, requests[i].entity, mailbox_mark(shard, mailbox));
        }
    }
    bool listed = true;
    for (size_t i = 0; i < count; i++) {
        const cvy_entity entity = requests[i].entity;
        const uint32_t mark = cvy_index_find(&store->index, entity) ? cvy_mark_get(store, entity) : 0;
        if (mark && !(mark & MARK_IS_LISTED)) {
            cvy_mark_set(store, entity, 0);
            listed = listed && list_migrant(shard, &shard->mailboxes[mark - 1], entity);
        }
    }
    for (cvy_mailbox *mailbox = shard->mailboxes; mailbox < cvy_own_mailbox(shard); mailbox++) {
        listed = listed && list_migrants_descendants(shard, mailbox);
    }
    return listed;
}

/* A shard gets no ghost of an entity that it gets in the same exchange. */
static bool list_ghosts(cvy_shard_record *shard, const cvy_mirror_request *requests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cvy_mailbox *mailbox = admit_request(shard, &requests[i], "mirror");
        if (mailbox && mailbox != cvy_own_mailbox(shard) &&
            cvy_mark_get(&shard->world->store, requests[i].entity) !=
                (mailbox_mark(shard, mailbox) | MARK_IS_LISTED) &&
            !CVY_PUSH(&shard->set->allocator, &mailbox->ghosts, requests[i].entity)) {
            return false;
        }
    }
    return true;
}

static void unmark_listed(const cvy_store *store, const cvy_entity_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        cvy_mark_set(store, list->items[i], 0);
    }
}

static void drop_repeated_entities(const cvy_store *store, cvy_entity_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const cvy_entity entity = list->items[i];
        list->items[kept] = entity;
        kept += !cvy_mark_get(store, entity);
        cvy_mark_set(store, entity, MARK_IS_LISTED);
    }
    list->count = kept;
    unmark_listed(store, list);
}

static cvy_result read_requests(cvy_shard_record *shard)
{
    cvy_world *world = shard->world;
    size_t migrations = 0, mirrorings = 0;
    const cvy_migrate_request *migrate =
        shard->set->cargo & CVY_MIGRANTS ? cvy_world_receive(world, cvy_migrate_request, &migrations) : NULL;
    const cvy_mirror_request *mirror =
        shard->set->cargo & CVY_GHOSTS ? cvy_world_receive(world, cvy_mirror_request, &mirrorings) : NULL;
    if (!migrate && !mirror) {
        return CVY_OK;
    }
    const bool listed = (!migrate || list_migrants(shard, migrate, migrations)) &&
                        (!mirror || list_ghosts(shard, mirror, mirrorings));
    for (cvy_mailbox *mailbox = shard->mailboxes; mailbox <= cvy_own_mailbox(shard); mailbox++) {
        unmark_listed(&world->store, &mailbox->migrants);
    }
    for (cvy_mailbox *mailbox = shard->mailboxes; mailbox < cvy_own_mailbox(shard); mailbox++) {
        drop_repeated_entities(&world->store, &mailbox->ghosts);
    }
    return listed ? CVY_OK : cvy_fail_memory(&world->store.context, "listing migrants and ghosts");
}

static cvy_result write_section(cvy_mailbox *mailbox, int section, cvy_codec *codec,
                                const cvy_entity_list *list)
{
    const size_t before = mailbox->outgoing.count;
    cvy_result result = list->count ? cvy_codec_give_ids(codec, list->items, list->count) : CVY_OK;
    if (!result && list->count) {
        result = cvy_codec_write(codec, list->items, list->count, &mailbox->outgoing);
    }
    if (!result && list->count && section == CVY_MIGRANT_SECTION) {
        result = cvy_codec_require_whole_values(codec);
    }
    mailbox->sections[section].size = mailbox->outgoing.count - before;
    return result;
}

static cvy_result write_parcels(cvy_shard_record *shard, cvy_mailbox *mailbox)
{
    if (!CVY_EXTEND(&shard->set->allocator, &mailbox->outgoing, sizeof(cvy_message_header))) {
        return cvy_fail_memory(&shard->world->store.context, "writing a message");
    }
    const cvy_result result =
        write_section(mailbox, CVY_MIGRANT_SECTION, shard->migrant_codec, &mailbox->migrants);
    return result ? result : write_section(mailbox, CVY_GHOST_SECTION, shard->ghost_codec, &mailbox->ghosts);
}

static cvy_result retire_migrants(cvy_shard_record *shard, const cvy_mailbox *mailbox)
{
    const cvy_entity_list *migrants = &mailbox->migrants;
    const cvy_result result = cvy_directory_note_moves(shard, migrants, cvy_mailbox_partner(shard, mailbox));
    return result ? result : cvy_codec_retire(shard->migrant_codec, migrants->items, migrants->count);
}

static void seal_message(cvy_shard_record *shard, cvy_mailbox *mailbox)
{
    cvy_parcel_bytes *message = &mailbox->outgoing;
    if (message->count <= sizeof(cvy_message_header)) {
        message->count = 0;
        return;
    }
    const size_t migrants = mailbox->sections[CVY_MIGRANT_SECTION].size;
    const size_t ghosts = mailbox->sections[CVY_GHOST_SECTION].size;
    const cvy_message_header header = {
        shard->exchange,
        shard->set->cargo,
        shard->set->event_types,
        {migrants, ghosts, message->count - sizeof header - migrants - ghosts}};
    memcpy(message->items, &header, sizeof header);
    if (mailbox != cvy_own_mailbox(shard)) {
        shard->info->messages++;
        shard->info->bytes += message->count;
        shard->info->migrants += mailbox->migrants.count;
        shard->info->ghosts += mailbox->ghosts.count;
    }
}

static cvy_result count_exchange(cvy_shard_record *shard)
{
    cvy_shard *own = cvy_modify_resource(shard->world, cvy_shard);
    if (!own || own->index != shard->index || own->count != shard->set->public.count) {
        return cvy_fail(&shard->world->store.context, CVY_ERROR_ARGUMENT,
                        "its resource cvy_shard is missing or another shard's: was the wrong save loaded?");
    }
    shard->exchange = ++own->exchanges;
    return CVY_OK;
}

/* This opens an exchange, so the host can use every handle that one gives it until the next. Without marks a
 * sweep would silently wait, and that would change the hash. */
static cvy_result sweep_stand_ins(cvy_shard_record *shard)
{
    cvy_store *store = &shard->world->store;
    if (!cvy_store_reserve_marks(store)) {
        return cvy_fail_memory(&store->context, "starting an exchange");
    }
    cvy_stand_ins_sweep(store);
    return CVY_OK;
}

void cvy_shard_pack(cvy_shard_record *shard, void *context)
{
    (void)context;
    cvy_mailbox *own = cvy_own_mailbox(shard);
    for (cvy_mailbox *mailbox = shard->mailboxes; mailbox <= own; mailbox++) {
        mailbox->migrants.count = mailbox->ghosts.count = mailbox->outgoing.count = 0;
    }
    cvy_world_sync(shard->world);
    cvy_result result = count_exchange(shard);
    result = result ? result : sweep_stand_ins(shard);
    result = result ? result : read_requests(shard);
    own->migrants.count = 0;
    for (cvy_mailbox *mailbox = shard->mailboxes; mailbox <= own && !result; mailbox++) {
        result = write_parcels(shard, mailbox);
    }
    /* A message goes only if its migrants have left, so that no failure loses or doubles an entity here. */
    for (cvy_mailbox *mailbox = shard->mailboxes; mailbox <= own; mailbox++) {
        result = result ? result : retire_migrants(shard, mailbox);
        mailbox->outgoing.count = result ? 0 : mailbox->outgoing.count;
    }
    if (!result && shard->set->posted.count && (shard->set->cargo & CVY_EVENTS)) {
        cvy_shard_post(shard);
    }
    for (cvy_mailbox *mailbox = shard->mailboxes; mailbox <= own; mailbox++) {
        seal_message(shard, mailbox);
    }
}
