/* Makes and destroys the world of a shard that this process takes or gives up. */
#include "shards/shards.h"

#include "features/events.h"

#include <stdio.h>

static void report_from_shard(cvy_result code, const char *message, void *context)
{
    const cvy_shard_record *shard = context;
    cvy_report(&shard->set->reporter, code, "shard %u: %s", shard->index, message);
}

/* A system that matches ghosts must leave alone what their owners send. */
static void check_ghosts_stay_unwritten(const cvy_system_info *system, void *context)
{
    const cvy_shard_record *shard = context;
    const cvy_term *terms = system->terms.items;
    const size_t count = system->queries.count ? 0 : system->terms.count;
    bool matches_ghosts = false;
    for (size_t i = 0; i < count; i++) {
        matches_ghosts |= cvy_key_of(terms[i].type) == shard->ghost->type.key &&
                          (terms[i].access == CVY_ACCESS_WITH || terms[i].access == CVY_ACCESS_READ ||
                           terms[i].access == CVY_ACCESS_WRITE);
    }
    const cvy_descriptor_list *mirrored = &shard->set->ghost_types;
    for (size_t i = 0; matches_ghosts && i < count; i++) {
        bool is_sent = cvy_key_of(terms[i].type) == shard->ghost->type.key;
        for (size_t j = 0; j < mirrored->count; j++) {
            is_sent |= cvy_key_of(terms[i].type) == cvy_key_of(mirrored->items[j]);
        }
        if (is_sent && terms[i].access == CVY_ACCESS_WRITE) {
            cvy_fail(&shard->world->store.context, CVY_ERROR_ACCESS,
                     "system \"%s\" writes %s of ghosts, which are read-only: post an event to their owner",
                     system->name, terms[i].type->name);
        }
    }
}

/* An exchange reads requests as the host. Its cursor is listed with those of the systems, so that the
 * stand-ins which a waiting request refers to are not swept. */
static bool keep_requests(cvy_world *world, const cvy_type *type)
{
    cvy_store *store = &world->store;
    cvy_component *component = NULL;
    cvy_events *log = NULL;
    if (cvy_component_resolve(&store->types, type, &component) || cvy_events_keep(store, component, &log)) {
        return false;
    }
    log->host_reads = true;
    return CVY_PUSH(&store->context.allocator, &log->cursors, &log->host_cursor) ||
           !cvy_fail_memory(&store->context, "making a shard");
}

static bool meet_shard_types(cvy_shard_record *shard)
{
    const cvy_shard_set *set = shard->set;
    cvy_registry *types = &shard->world->store.types;
    cvy_component *met = NULL;
    bool sound = !cvy_component_resolve(types, CVY_TYPE(cvy_ghost), &shard->ghost) &&
                 keep_requests(shard->world, CVY_TYPE(cvy_migrate_request)) &&
                 keep_requests(shard->world, CVY_TYPE(cvy_mirror_request)) &&
                 (!set->posted.count || keep_requests(shard->world, CVY_TYPE(cvy_notice)));
    for (size_t i = 0; sound && i < set->other_types.count; i++) {
        sound = !cvy_component_resolve(types, set->other_types.items[i], &met);
    }
    for (size_t i = 0; sound && i < set->posted.count; i++) {
        sound = !cvy_component_resolve(types, set->posted.items[i].type, &met) &&
                keep_requests(shard->world, &set->posted.items[i].posted.type) &&
                keep_requests(shard->world, &set->posted.items[i].onward.type) &&
                keep_requests(shard->world, &set->posted.items[i].goals.type);
        if (sound) {
            cvy_shard_link_twins(shard, i);
        }
    }
    return sound;
}

static bool furnish_shard(cvy_shard_record *shard)
{
    const cvy_shard_set *set = shard->set;
    cvy_world *world = shard->world;
    if (!meet_shard_types(shard) ||
        cvy_set_resource(world, cvy_shard, {shard->index, set->public.count, 0}) ||
        (set->posted.count && cvy_directory_create(shard))) {
        return false;
    }
    shard->migrant_codec = cvy_codec_create(&world->store, NULL);
    shard->ghost_codec =
        cvy_codec_create(&world->store, &(cvy_types){set->ghost_types.items, set->ghost_types.count});
    shard->ghosts =
        cvy_query_create(world, CVY_TERMS(CVY_READ(cvy_ghost), CVY_WITH(cvy_disabled, CVY_OPTIONAL),
                                          CVY_WITH(cvy_prefab, CVY_OPTIONAL)));
    if (set->desc.create && !cvy_world_error(world, NULL)) {
        set->desc.create(world, shard->index, set->desc.context);
    }
    return !cvy_world_error(world, NULL) && !cvy_inspect_systems(world, check_ghosts_stay_unwritten, shard) &&
           !cvy_world_error(world, NULL);
}

void cvy_shard_free(cvy_shard_record *shard)
{
    const cvy_allocator *allocator = &shard->set->allocator;
    const size_t mailboxes = shard->mailboxes ? shard->info->neighbour_count + 1 : 0;
    for (size_t i = 0; i < mailboxes; i++) {
        CVY_FREE(allocator, &shard->mailboxes[i].migrants);
        CVY_FREE(allocator, &shard->mailboxes[i].ghosts);
        CVY_FREE(allocator, &shard->mailboxes[i].outgoing);
    }
    cvy_release(allocator, shard->mailboxes, mailboxes * sizeof(cvy_mailbox), _Alignof(cvy_mailbox));
    CVY_FREE(allocator, &shard->event);
    CVY_FREE(allocator, &shard->ways);
    if (shard->migrant_codec) {
        cvy_codec_destroy(shard->migrant_codec);
    }
    if (shard->ghost_codec) {
        cvy_codec_destroy(shard->ghost_codec);
    }
    cvy_world_destroy(shard->world);
    *shard->info = (cvy_shard_info){.neighbours = shard->info->neighbours,
                                    .neighbour_count = shard->info->neighbour_count};
    CVY_DELETE(allocator, cvy_shard_record, shard);
}

cvy_result cvy_shard_take(cvy_shard_set *set, uint32_t index)
{
    cvy_shard_record *shard = CVY_RESERVE(&set->allocator, &set->held, set->held.count + 1)
                                  ? CVY_NEW(&set->allocator, cvy_shard_record)
                                  : NULL;
    if (!shard) {
        return cvy_shards_fail_memory(set);
    }
    *shard = (cvy_shard_record){.set = set, .index = index, .info = &set->infos.items[index]};
    shard->mailboxes = cvy_allocate_zeroed(
        &set->allocator, (shard->info->neighbour_count + 1) * sizeof(cvy_mailbox), _Alignof(cvy_mailbox));
    char name[CVY_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, "%.*s, shard %u", CVY_LONGEST_SHARDS_NAME, set->name, (uint16_t)index);
    if (shard->mailboxes) {
        shard->world = cvy_world_create(&(cvy_world_desc){.name = name,
                                                          .birth_shard = index,
                                                          .pool = set->public.pool,
                                                          .allocator = set->desc.allocator,
                                                          .on_error = report_from_shard,
                                                          .error_context = shard});
    } else {
        cvy_shards_fail_memory(set);
    }
    if (!shard->world || !furnish_shard(shard)) {
        const cvy_result result = set->reporter.code;
        cvy_shard_free(shard);
        return result;
    }
    shard->info->world = shard->world;
    set->records.items[index] = shard;
    size_t place = set->held.count++;
    for (; place && set->held.items[place - 1]->index > index; place--) {
        set->held.items[place] = set->held.items[place - 1];
    }
    set->held.items[place] = shard;
    return CVY_OK;
}

static void drop_shard(cvy_shard_set *set, cvy_shard_record *shard)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->held.count; i++) {
        set->held.items[kept] = set->held.items[i];
        kept += set->held.items[i] != shard;
    }
    set->held.count = kept;
    set->records.items[shard->index] = NULL;
    cvy_shard_free(shard);
}

cvy_result cvy_shards_hold(cvy_shards *shards, uint32_t shard, bool held)
{
    cvy_shard_set *set = (cvy_shard_set *)shards;
    cvy_result result = cvy_shards_enter(set, __func__);
    if (result) {
        return result;
    }
    if (!set->carrier.exchange || shard >= shards->count) {
        result =
            cvy_report(&set->reporter, CVY_ERROR_ARGUMENT, "cvy_shards_hold was given shard %u, but %s",
                       shard, set->carrier.exchange ? "there are not so many" : "the shards have no carrier");
    } else if (held && !cvy_shard_find(set, shard)) {
        result = cvy_shard_take(set, shard);
    } else if (!held && cvy_shard_find(set, shard)) {
        drop_shard(set, cvy_shard_find(set, shard));
    }
    return cvy_shards_leave(set, result);
}
