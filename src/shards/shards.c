/* Makes and destroys a set of shards: checks its descriptor, and lists each shard's neighbours. */
#include "shards/shards.h"

#include "base/hash.h"
#include "types/fields.h"

#include <stdio.h>

cvy_result cvy_shards_fail_memory(cvy_shard_set *set)
{
    return cvy_report(&set->reporter, CVY_ERROR_MEMORY, "out of memory while keeping track of shards");
}

static size_t count_lower(const uint32_t *sorted, size_t count, uint64_t value)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (sorted[middle] < value) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

/* The count, if `other` is no neighbour. */
static size_t place_among_neighbours(const cvy_shard_info *info, uint64_t other)
{
    const size_t place = count_lower(info->neighbours, info->neighbour_count, other);
    return place < info->neighbour_count && info->neighbours[place] == other ? place : info->neighbour_count;
}

cvy_mailbox *cvy_mailbox_for(const cvy_shard_record *shard, uint64_t other)
{
    const size_t place = place_among_neighbours(shard->info, other);
    return place < shard->info->neighbour_count || other == shard->index ? &shard->mailboxes[place] : NULL;
}

/* Searches breadth first, and fills in `ways` for the shards that can be reached, which must be zero there.
 * `queue` has room for all shards. Returns how many steps away the farthest is. */
static uint32_t search_shards(const cvy_shard_set *set, uint32_t from, uint16_t *ways, uint32_t *queue)
{
    uint32_t steps = 0;
    size_t count = 0;
    queue[count++] = from;
    for (size_t at = 0, level_end = 1; at < count; at++) {
        if (at == level_end) {
            level_end = count;
            steps++;
        }
        const cvy_shard_info *info = &set->infos.items[queue[at]];
        for (size_t i = 0; i < info->neighbour_count; i++) {
            const uint32_t next = info->neighbours[i];
            if (!ways[next] && next != from) {
                ways[next] = at ? ways[queue[at]] : (uint16_t)(i + 1);
                queue[count++] = next;
            }
        }
    }
    return steps;
}

static bool find_ways_to_shards(cvy_shard_record *shard)
{
    cvy_shard_set *set = shard->set;
    CVY_VECTOR(uint32_t) queue = {0};
    const bool has_room = CVY_RESERVE(&set->allocator, &queue, set->public.count) &&
                          CVY_EXTEND(&set->allocator, &shard->ways, set->public.count);
    if (has_room) {
        search_shards(set, shard->index, shard->ways.items, queue.items);
    }
    CVY_FREE(&set->allocator, &queue);
    return has_room;
}

/* A forwarding address must outlast a notice's trip to the birth shard and an event's trip back. No trip is
 * longer than twice the way from any one shard to the farthest that it can reach. */
static cvy_result choose_forwarding_rounds(cvy_shard_set *set)
{
    CVY_VECTOR(uint32_t) queue = {0};
    CVY_VECTOR(uint16_t) ways = {0};
    const bool has_room = CVY_RESERVE(&set->allocator, &queue, set->public.count) &&
                          CVY_EXTEND(&set->allocator, &ways, set->public.count);
    for (uint32_t shard = 0; has_room && shard < set->public.count; shard++) {
        const uint32_t steps = ways.items[shard] ? 0 : search_shards(set, shard, ways.items, queue.items);
        set->forwarding_rounds = CVY_MAX(set->forwarding_rounds, 4 * steps + 2);
    }
    CVY_FREE(&set->allocator, &queue);
    CVY_FREE(&set->allocator, &ways);
    return has_room ? CVY_OK : cvy_shards_fail_memory(set);
}

cvy_mailbox *cvy_mailbox_towards(cvy_shard_record *shard, uint64_t other)
{
    if (other == shard->index || other >= shard->set->public.count) {
        return NULL;
    }
    cvy_mailbox *direct = cvy_mailbox_for(shard, other);
    if (direct) {
        return direct;
    }
    if (!shard->ways.count && !find_ways_to_shards(shard)) {
        cvy_fail_memory(&shard->world->store.context, "finding the way to a shard");
        return NULL;
    }
    return shard->ways.items[other] ? &shard->mailboxes[shard->ways.items[other] - 1] : NULL;
}

static bool shard_precedes(const void *a, const void *b)
{
    return *(const uint32_t *)a < *(const uint32_t *)b;
}

static cvy_result list_neighbours(cvy_shard_set *set, uint32_t shard)
{
    const uint32_t shards = set->public.count;
    uint32_t listed[CVY_MAX_NEIGHBOURS];
    const size_t count =
        set->desc.neighbours ? set->desc.neighbours(shard, shards, listed, set->desc.context) : shards - 1;
    if (count > CVY_MAX_NEIGHBOURS) {
        return cvy_report(
            &set->reporter, CVY_ERROR_LIMIT,
            "shard %u has %zu neighbours, more than CVY_MAX_NEIGHBOURS: list fewer in `neighbours`", shard,
            count);
    }
    for (uint32_t i = 0; !set->desc.neighbours && i < count; i++) {
        listed[i] = i + (i >= shard);
    }
    cvy_sort(listed, count, sizeof *listed, shard_precedes);
    for (size_t i = 0; i < count; i++) {
        if (listed[i] >= shards) {
            return cvy_report(&set->reporter, CVY_ERROR_ARGUMENT,
                              "shard %u lists %u as a neighbour, but there are only %u shards", shard,
                              listed[i], shards);
        }
        if (listed[i] != shard && (!i || listed[i] != listed[i - 1])) {
            if (!CVY_PUSH(&set->allocator, &set->neighbours, listed[i])) {
                return cvy_shards_fail_memory(set);
            }
            set->infos.items[shard].neighbour_count++;
        }
    }
    return CVY_OK;
}

static cvy_result connect_shards(cvy_shard_set *set)
{
    const uint32_t count = set->public.count;
    cvy_shard_info *infos = set->infos.items;
    cvy_result result =
        CVY_RESERVE(&set->allocator, &set->neighbours, 1) ? CVY_OK : cvy_shards_fail_memory(set);
    for (uint32_t shard = 0; shard < count && !result; shard++) {
        result = list_neighbours(set, shard);
    }
    for (uint32_t shard = 0; shard < count && !result; shard++) {
        infos[shard].neighbours =
            shard ? infos[shard - 1].neighbours + infos[shard - 1].neighbour_count : set->neighbours.items;
    }
    for (uint32_t shard = 0; shard < count && !result; shard++) {
        for (size_t i = 0; i < infos[shard].neighbour_count && !result; i++) {
            const uint32_t other = infos[shard].neighbours[i];
            if (place_among_neighbours(&infos[other], shard) == infos[other].neighbour_count) {
                result =
                    cvy_report(&set->reporter, CVY_ERROR_ARGUMENT,
                               "shard %u lists %u as a neighbour, but is not listed in turn", shard, other);
            }
        }
    }
    return result;
}

static cvy_result check_listed_types(cvy_shard_set *set, const cvy_types *types, const char *list)
{
    for (size_t i = 0; types && i < types->count; i++) {
        cvy_result code = CVY_ERROR_ARGUMENT;
        const cvy_type *type = types->items ? types->items[i] : NULL;
        const char *fault = type ? cvy_type_fault(type, &code) : "is null";
        if (fault) {
            return cvy_report(&set->reporter, code, "type %zu of the shards' `%s` %s", i, list, fault);
        }
    }
    return CVY_OK;
}

static cvy_result copy_listed_types(cvy_shard_set *set, cvy_descriptor_list *copy, const cvy_types *types,
                                    const char *list)
{
    cvy_result result = check_listed_types(set, types, list);
    for (size_t i = 0; types && i < types->count && !result; i++) {
        result = CVY_PUSH(&set->allocator, copy, types->items[i]) ? CVY_OK : cvy_shards_fail_memory(set);
    }
    return result;
}

static cvy_result describe_posted(cvy_shard_set *set, cvy_posted_type *posted, const cvy_type *type)
{
    if (!cvy_addressee_field(type)) {
        return cvy_report(
            &set->reporter, CVY_ERROR_TYPE,
            "%s cannot be posted: its addressee must be its first entity field, and in no union", type->name);
    }
    if (!cvy_twin_describe(&posted->posted, type, type->name, "_posted") ||
        !cvy_twin_describe(&posted->onward, type, type->name, "_onward") ||
        !cvy_twin_describe(&posted->goals, CVY_TYPE(cvy_goal), type->name, "_goal")) {
        return cvy_report(&set->reporter, CVY_ERROR_LIMIT, "%s cannot be posted: its name is too long",
                          type->name);
    }
    posted->type = type;
    return CVY_OK;
}

void cvy_shard_link_twins(const cvy_shard_record *shard, size_t place)
{
    const cvy_registry *types = &shard->world->store.types;
    cvy_posted_type *posted = &shard->set->posted.items[place];
    const uint64_t keys[CVY_TWINS] = {posted->posted.type.key, posted->onward.type.key,
                                      posted->goals.type.key};
    cvy_component *original = cvy_component_find(types, cvy_key_of(posted->type));
    posted->id = original->id;
    for (int i = 0; i < CVY_TWINS; i++) {
        original->twins[i] = cvy_component_find(types, keys[i]);
        original->twins[i]->original = original;
    }
}

cvy_result cvy_shards_settle_events(cvy_shard_set *set)
{
    set->event_types = 0;
    for (size_t place = 0; set->held.count && place < set->posted.count; place++) {
        const cvy_component *first = cvy_posted_component(set->held.items[0], place);
        const cvy_type *type = &first->type;
        for (size_t i = 1; i < set->held.count; i++) {
            const cvy_component *other = cvy_posted_component(set->held.items[i], place);
            if ((cvy_component_was_replaced(first) || cvy_component_was_replaced(other)) &&
                cvy_type_conflict(type, &other->type)) {
                return cvy_report(
                    &set->reporter, CVY_ERROR_TYPE,
                    "the event %s of shard %u differs from the %s of shard %u: replace a type in "
                    "every shard before the next exchange",
                    type->name, set->held.items[0]->index, other->type.name, set->held.items[i]->index);
            }
        }
        set->posted.items[place].addressee = cvy_addressee_field(type)->offset;
        const uint64_t traits[] = {type->key, type->size, type->version, cvy_fields_digest(type)};
        set->event_types = cvy_hash_bytes(set->event_types, traits, sizeof traits);
    }
    return CVY_OK;
}

static cvy_result take_shard_types(cvy_shard_set *set)
{
    const cvy_types *events = set->desc.events;
    cvy_result result = copy_listed_types(set, &set->ghost_types, set->desc.ghosts, "ghosts");
    result = result ? result : copy_listed_types(set, &set->other_types, set->desc.types, "types");
    result = result ? result : check_listed_types(set, events, "events");
    if (!result && events && !CVY_EXTEND(&set->allocator, &set->posted, events->count)) {
        return cvy_shards_fail_memory(set);
    }
    for (size_t i = 0; events && i < events->count && !result; i++) {
        result = describe_posted(set, &set->posted.items[i], events->items[i]);
    }
    return result;
}

static cvy_result start_shards(cvy_shard_set *set)
{
    const cvy_shards_desc *desc = &set->desc;
    if (!CVY_EXTEND(&set->allocator, &set->infos, desc->count) ||
        !CVY_EXTEND(&set->allocator, &set->records, desc->count)) {
        return cvy_shards_fail_memory(set);
    }
    set->public = (cvy_shards){desc->count, set->infos.items, desc->pool};
    cvy_result result = take_shard_types(set);
    result = result ? result : connect_shards(set);
    result = result || !set->posted.count ? result : choose_forwarding_rounds(set);
    if (!result && !desc->pool) {
        set->public.pool = cvy_pool_create(&(cvy_pool_desc){.workers = desc->workers,
                                                            .allocator = desc->allocator,
                                                            .on_error = desc->on_error,
                                                            .error_context = desc->error_context});
        result = set->public.pool ? CVY_OK : CVY_ERROR_THREAD;
    }
    for (uint32_t shard = 0; !desc->carrier && shard < desc->count && !result; shard++) {
        result = cvy_shard_take(set, shard);
    }
    return result;
}

static const char *shards_desc_fault(const cvy_shards_desc *desc, cvy_result *code)
{
    const cvy_carrier *carrier = desc->carrier;
    *code = CVY_ERROR_LIMIT;
    if (desc->count > CVY_MAX_SHARDS) {
        return "has a count above CVY_MAX_SHARDS";
    }
    if (desc->name && strlen(desc->name) > CVY_LONGEST_SHARDS_NAME) {
        return "has a name that leaves no room for a shard's index within CVY_MAX_NAME";
    }
    *code = CVY_ERROR_ARGUMENT;
    return !desc->count                  ? "has a count of zero"
           : desc->pool && desc->workers ? "has both `pool` and `workers`"
           : desc->allocator && (!desc->allocator->allocate || !desc->allocator->release)
               ? "has an allocator that lacks a function"
           : carrier && (!carrier->exchange || !carrier->gather)
               ? "has a carrier that lacks `exchange` or `gather`"
               : NULL;
}

cvy_shards *cvy_shards_create_sized(const cvy_shards_desc *desc, size_t desc_size)
{
    cvy_shards_desc read;
    cvy_result code = CVY_ERROR_ARGUMENT;
    const char *fault = cvy_descriptor_read(&read, sizeof read, desc, desc_size)
                            ? shards_desc_fault(&read, &code)
                            : "sets a field that this version of Covey lacks";
    const cvy_allocator allocator = read.allocator ? *read.allocator : (cvy_allocator){0};
    cvy_shard_set *set = fault ? NULL : CVY_NEW(&allocator, cvy_shard_set);
    if (!set) {
        cvy_reporter reporter;
        cvy_reporter_init(&reporter, read.on_error, read.error_context);
        cvy_report(&reporter, fault ? code : CVY_ERROR_MEMORY, "%s %s",
                   fault ? "the descriptor given to cvy_shards_create" : "out of memory while",
                   fault ? fault : "making shards");
        cvy_reporter_release(&reporter);
        return NULL;
    }
    set->desc = read;
    set->allocator = allocator;
    set->desc.allocator = read.allocator ? &set->allocator : NULL;
    set->carrier = read.carrier ? *read.carrier : (cvy_carrier){0};
    (void)snprintf(set->name, sizeof set->name, "%s", read.name ? read.name : "covey");
    cvy_reporter_init(&set->reporter, read.on_error, read.error_context);
    set->reporter.name = set->name;
    if (start_shards(set)) {
        cvy_shards_destroy(&set->public);
        return NULL;
    }
    return &set->public;
}

void cvy_shards_destroy(cvy_shards *shards)
{
    cvy_shard_set *set = (cvy_shard_set *)shards;
    if (!set || cvy_shards_enter(set, __func__)) {
        return;
    }
    for (size_t i = 0; i < set->held.count; i++) {
        cvy_shard_free(set->held.items[i]);
    }
    if (!set->desc.pool) {
        cvy_pool_destroy(shards->pool);
    }
    const cvy_allocator allocator = set->allocator;
    CVY_FREE(&allocator, &set->ghost_types);
    CVY_FREE(&allocator, &set->other_types);
    CVY_FREE(&allocator, &set->posted);
    CVY_FREE(&allocator, &set->infos);
    CVY_FREE(&allocator, &set->records);
    CVY_FREE(&allocator, &set->neighbours);
    CVY_FREE(&allocator, &set->held);
    CVY_FREE(&allocator, &set->outgoing);
    CVY_FREE(&allocator, &set->incoming);
    CVY_FREE(&allocator, &set->parts);
    cvy_reporter_release(&set->reporter);
    CVY_DELETE(&allocator, cvy_shard_set, set);
}
