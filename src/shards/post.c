/* Takes events to the shard that owns their addressee, and the directory's notices to their birth shards.
 *
 * An event is bound for one shard at a time, its goal, and goes there by a shortest way, one shard in each
 * round. The first shard on the way that owns the addressee takes it. Otherwise the goal's directory names
 * the next goal. */
#include "shards/shards.h"

#include "types/values.h"

cvy_presence cvy_presence_of(const cvy_shard_record *shard, cvy_entity entity)
{
    const cvy_store *store = &shard->world->store;
    const cvy_record *record = cvy_index_find(&store->index, entity);
    const cvy_table *table = record ? cvy_table_of_record(store, record) : NULL;
    if (!table || (table->traits & CVY_TABLE_DESTROYED)) {
        return CVY_PRESENCE_DEAD;
    }
    return cvy_table_has(table, shard->ghost) ||
                   ((table->traits & CVY_TABLE_DISABLED) && cvy_has(shard->world, entity, cvy_stand_in))
               ? CVY_PRESENCE_ELSEWHERE
               : CVY_PRESENCE_OWNED;
}

typedef struct event_mapping {
    cvy_shard_record *shard;
    cvy_result result;
    bool is_corrupt;
} event_mapping;

static cvy_entity handle_to_id(void *argument, cvy_entity entity)
{
    event_mapping *mapping = argument;
    cvy_world *world = mapping->shard->world;
    if (mapping->result || cvy_presence_of(mapping->shard, entity) == CVY_PRESENCE_DEAD) {
        return 0;
    }
    if (!cvy_id_of(&world->store, entity)) {
        mapping->result = cvy_add(world, entity, cvy_id);
    }
    return cvy_id_of(&world->store, entity);
}

static cvy_entity id_to_handle(void *argument, cvy_entity id)
{
    event_mapping *mapping = argument;
    cvy_entity entity = 0;
    mapping->is_corrupt |= !cvy_id_is_sound(id);
    if (!mapping->result && !mapping->is_corrupt) {
        mapping->result = cvy_stand_in_keep(&mapping->shard->world->store, id, &entity);
    }
    return entity;
}

/* Returns the message's copy of the event, or null after a failure, which it reports. */
static char *append_event(cvy_shard_record *shard, cvy_mailbox *mailbox, cvy_event_label label,
                          const void *event, size_t size)
{
    cvy_parcel_bytes *message = &mailbox->outgoing;
    if (!CVY_RESERVE(&shard->set->allocator, message, message->count + sizeof label + size)) {
        cvy_fail_memory(&shard->world->store.context, "posting events");
        return NULL;
    }
    char *end = message->items + message->count;
    message->count += sizeof label + size;
    memcpy(end, &label, sizeof label);
    return memcpy(end + sizeof label, event, size);
}

static cvy_entity addressee_of(const cvy_shard_record *shard, size_t place, const char *event)
{
    cvy_entity addressee = 0;
    memcpy(&addressee, event + shard->set->posted.items[place].addressee, sizeof addressee);
    return addressee;
}

/* An event whose goal is this shard, which does not own the addressee, gets the next from the directory. */
static cvy_result post_event(cvy_shard_record *shard, uint16_t place, const char *event, uint32_t goal)
{
    const cvy_component *component = cvy_posted_component(shard, place);
    const cvy_entity addressee = addressee_of(shard, place, event);
    const cvy_presence presence = cvy_presence_of(shard, addressee);
    event_mapping mapping = {.shard = shard};
    if (presence == CVY_PRESENCE_ELSEWHERE && goal == shard->index) {
        mapping.result = cvy_directory_look_up(shard, cvy_id_of(&shard->world->store, addressee), &goal);
    }
    cvy_mailbox *mailbox = presence == CVY_PRESENCE_OWNED       ? cvy_own_mailbox(shard)
                           : presence == CVY_PRESENCE_ELSEWHERE ? cvy_mailbox_towards(shard, goal)
                                                                : NULL;
    if (!mailbox || mapping.result) {
        shard->info->undelivered++;
        return mapping.result;
    }
    const size_t before = mailbox->outgoing.count;
    char *copy =
        append_event(shard, mailbox, (cvy_event_label){place, (uint16_t)goal}, event, component->type.size);
    if (copy && mailbox != cvy_own_mailbox(shard)) {
        cvy_values_map_entities(&component->type, copy, 1, handle_to_id, &mapping);
        shard->info->events++;
    }
    mailbox->outgoing.count = mapping.result ? before : mailbox->outgoing.count;
    return copy ? mapping.result : CVY_ERROR_MEMORY;
}

/* The first goal of an event for a ghost is the ghost's owner. */
static cvy_result post_new_events(cvy_shard_record *shard, uint16_t place)
{
    const cvy_component *component = cvy_posted_component(shard, place);
    cvy_result result = CVY_OK;
    size_t count = 0;
    const char *events =
        cvy_world_receive_type(shard->world, &component->twins[CVY_TWIN_POSTED]->type, &count);
    for (size_t i = 0; i < count && !result; i++) {
        const char *event = events + i * component->type.size;
        const cvy_ghost *ghost = cvy_get(shard->world, addressee_of(shard, place, event), cvy_ghost);
        result = post_event(shard, place, event, ghost ? ghost->owner : shard->index);
    }
    return result;
}

/* Returns a copy that may be changed, and that lasts until the next; or null after a failure. */
static char *copy_event(cvy_shard_record *shard, const cvy_component *component, const char *event)
{
    if (!CVY_RESERVE(&shard->set->allocator, &shard->event, component->type.size)) {
        cvy_fail_memory(&shard->world->store.context, "delivering events");
        return NULL;
    }
    return memcpy(shard->event.items, event, component->type.size);
}

/* The addressee is found anew by its id, since the model may have destroyed its ghost or stand-in here. */
static cvy_result post_onward_events(cvy_shard_record *shard, uint16_t place)
{
    const cvy_component *component = cvy_posted_component(shard, place);
    event_mapping mapping = {.shard = shard};
    size_t count = 0, goal_count = 0;
    const char *events =
        cvy_world_receive_type(shard->world, &component->twins[CVY_TWIN_ONWARD]->type, &count);
    const cvy_goal *goals =
        cvy_world_receive_type(shard->world, &component->twins[CVY_TWIN_GOALS]->type, &goal_count);
    for (size_t i = 0; i < CVY_MIN(count, goal_count) && !mapping.result; i++) {
        char *event = copy_event(shard, component, events + i * component->type.size);
        if (!event) {
            return CVY_ERROR_MEMORY;
        }
        const cvy_entity addressee = id_to_handle(&mapping, goals[i].id);
        memcpy(event + shard->set->posted.items[place].addressee, &addressee, sizeof addressee);
        if (!mapping.result) {
            mapping.result = post_event(shard, place, event, (uint32_t)goals[i].shard);
        }
    }
    return mapping.result;
}

static cvy_result post_notices(cvy_shard_record *shard)
{
    size_t count = 0;
    const cvy_notice *notices = cvy_world_receive(shard->world, cvy_notice, &count);
    for (size_t i = 0; i < count; i++) {
        const cvy_event_label label = {CVY_NOTICE_PLACE, (uint16_t)cvy_birth_shard(notices[i].id)};
        cvy_mailbox *mailbox = cvy_mailbox_towards(shard, label.goal);
        if (mailbox && !append_event(shard, mailbox, label, &notices[i], sizeof *notices)) {
            return CVY_ERROR_MEMORY;
        }
    }
    return CVY_OK;
}

cvy_result cvy_shard_post(cvy_shard_record *shard)
{
    cvy_result result = cvy_directory_begin_round(shard);
    result = result ? result : post_notices(shard);
    for (size_t place = 0; place < shard->set->posted.count && !result; place++) {
        result = post_onward_events(shard, (uint16_t)place);
        result = result ? result : post_new_events(shard, (uint16_t)place);
    }
    return result;
}

static cvy_result refuse_events(cvy_shard_record *shard, const cvy_mailbox *mailbox)
{
    return cvy_fail(&shard->world->store.context, CVY_ERROR_FORMAT,
                    "the events from shard %u are truncated or corrupt", cvy_mailbox_partner(shard, mailbox));
}

static cvy_result deliver_event(cvy_shard_record *shard, const cvy_mailbox *mailbox, cvy_event_label label,
                                const char *bytes)
{
    const cvy_component *component = cvy_posted_component(shard, label.place);
    char *event = copy_event(shard, component, bytes);
    event_mapping mapping = {.shard = shard, .result = event ? CVY_OK : CVY_ERROR_MEMORY};
    if (event && mailbox != cvy_own_mailbox(shard)) {
        cvy_values_map_entities(&component->type, event, 1, id_to_handle, &mapping);
    }
    if (!event || mapping.result || mapping.is_corrupt) {
        return mapping.result ? mapping.result : refuse_events(shard, mailbox);
    }
    const cvy_entity addressee = addressee_of(shard, label.place, event);
    if (cvy_presence_of(shard, addressee) == CVY_PRESENCE_OWNED) {
        return cvy_world_send_type(shard->world, &component->type, event, 1);
    }
    const cvy_goal goal = {cvy_id_of(&shard->world->store, addressee), label.goal};
    const cvy_result result =
        cvy_world_send_type(shard->world, &component->twins[CVY_TWIN_ONWARD]->type, event, 1);
    return result ? result
                  : cvy_world_send_type(shard->world, &component->twins[CVY_TWIN_GOALS]->type, &goal, 1);
}

static cvy_result deliver_notice(cvy_shard_record *shard, const char *bytes)
{
    cvy_notice notice;
    memcpy(&notice, bytes, sizeof notice);
    return cvy_directory_take_notice(shard, &notice);
}

/* Zero if the label names no type. */
static size_t size_of_labelled(const cvy_shard_record *shard, cvy_event_label label)
{
    const cvy_shard_set *set = shard->set;
    return label.place < set->posted.count ? cvy_posted_component(shard, label.place)->type.size
           : label.place == CVY_NOTICE_PLACE && set->posted.count ? sizeof(cvy_notice)
                                                                  : 0;
}

cvy_result cvy_shard_deliver(cvy_shard_record *shard, const cvy_mailbox *mailbox)
{
    const cvy_byte_span events = mailbox->sections[CVY_EVENT_SECTION];
    cvy_result result = CVY_OK;
    for (size_t offset = 0; offset < events.size && !result;) {
        cvy_event_label label;
        if (events.size - offset < sizeof label) {
            return refuse_events(shard, mailbox);
        }
        memcpy(&label, events.bytes + offset, sizeof label);
        offset += sizeof label;
        const size_t size = size_of_labelled(shard, label);
        if (!size || events.size - offset < size) {
            return refuse_events(shard, mailbox);
        }
        result = label.place == CVY_NOTICE_PLACE
                     ? deliver_notice(shard, events.bytes + offset)
                     : deliver_event(shard, mailbox, label, events.bytes + offset);
        offset += size;
    }
    return result;
}
