/* The shards that one process holds.
 *
 * All that shapes a shard's future is in its world: requests are events, a ghost's owner is a component, and
 * the directory is a resource. So a save of the world is a save of the shard. What is here is working memory.
 *
 * An exchange has two parallel passes. In the first, each shard writes one message for each neighbour. In the
 * second it reads those for itself, which are the same bytes whether or not a carrier has brought them. */
#ifndef COVEY_SHARDS_SHARDS_H
#define COVEY_SHARDS_SHARDS_H

#include "parcels/codec.h"
#include "state/twins.h"
#include "world/world.h"

/* An event on its way to an entity's birth shard: in that exchange, the entity went to that shard. A notice
 * that names the birth shard itself says that the entity has died. */
typedef struct cvy_notice {
    CVY_ALIGNAS_(8) uint64_t id, exchange, shard;
} cvy_notice;
CVY_COMPONENT(cvy_notice, .fields = CVY_FIELDS(CVY_FIELD(cvy_notice, id, CVY_U64),
                                               CVY_FIELD(cvy_notice, exchange, CVY_U64),
                                               CVY_FIELD(cvy_notice, shard, CVY_U64)));

/* Waits beside an event that must go further: the id of its addressee, and the shard that it is bound for. */
typedef struct cvy_goal {
    CVY_ALIGNAS_(8) uint64_t id, shard;
} cvy_goal;
CVY_COMPONENT(cvy_goal,
              .fields = CVY_FIELDS(CVY_FIELD(cvy_goal, id, CVY_U64), CVY_FIELD(cvy_goal, shard, CVY_U64)));

enum {
    CVY_LONGEST_SHARDS_NAME = CVY_MAX_NAME - sizeof ", shard 65535" + 1
};

enum {
    CVY_MIGRANT_SECTION,
    CVY_GHOST_SECTION,
    CVY_EVENT_SECTION,
    CVY_MESSAGE_SECTIONS
};

/* Opens a message that is not empty. A parcel of migrants, a parcel of ghosts and the events follow. An event
 * is a cvy_event_label and then its bytes, with ids in its entity fields. */
typedef struct cvy_message_header {
    uint64_t exchange, cargo;
    uint64_t event_types; /* a hash of that list */
    uint64_t sizes[CVY_MESSAGE_SECTIONS];
} cvy_message_header;

#define CVY_NOTICE_PLACE UINT16_MAX

typedef struct cvy_event_label {
    uint16_t place; /* of its type in that list, or CVY_NOTICE_PLACE */
    uint16_t goal;  /* the shard that it is bound for */
} cvy_event_label;

typedef struct cvy_byte_span {
    const char *bytes;
    size_t size;
} cvy_byte_span;

/* What passes between a shard and one neighbour. */
typedef struct cvy_mailbox {
    cvy_entity_list migrants, ghosts;
    cvy_parcel_bytes outgoing;
    cvy_byte_span incoming, sections[CVY_MESSAGE_SECTIONS];
} cvy_mailbox;

typedef struct cvy_shard_record {
    struct cvy_shard_set *set;
    uint32_t index;
    cvy_shard_info *info;
    cvy_world *world;
    cvy_result result; /* of the last pass */
    uint64_t exchange; /* the number of the one that is under way */
    /* One for each neighbour, and a last one for the shard itself, whose events keep their handles. */
    cvy_mailbox *mailboxes;
    cvy_codec *migrant_codec, *ghost_codec;
    cvy_component *ghost;
    cvy_query ghosts;
    cvy_parcel_bytes event; /* room for one */
    /* Empty until needed. By shard: one more than the place of the mailbox in which a shortest way there
     * begins. */
    CVY_VECTOR(uint16_t) ways;
} cvy_shard_record;

/* The descriptors serve only to make a shard's world. An exchange uses the world's components, which a hot
 * reload may have changed since. */
typedef struct cvy_posted_type {
    const cvy_type *type;
    cvy_twin_type posted, onward, goals;
    uint32_t id;        /* of its component, which all shards meet in one order */
    uint32_t addressee; /* the offset of that field in the exchange that is under way */
} cvy_posted_type;

typedef CVY_VECTOR(const cvy_type *) cvy_descriptor_list;
typedef CVY_VECTOR(cvy_message) cvy_message_list;

typedef struct cvy_shard_set {
    cvy_shards public; /* first */
    cvy_shards_desc desc;
    cvy_allocator allocator;
    cvy_carrier carrier; /* zero if there is none */
    cvy_reporter reporter;
    char name[CVY_MAX_NAME + 1];
    bool is_busy;   /* in a call. Only the host writes it, while no job of the call runs. */
    unsigned cargo; /* of the exchange that is under way */
    cvy_descriptor_list ghost_types, other_types;
    CVY_VECTOR(cvy_posted_type) posted;
    uint64_t event_types;
    uint32_t forwarding_rounds; /* the exchanges of events for which a forwarding address lasts */
    CVY_VECTOR(cvy_shard_info) infos;
    CVY_VECTOR(uint32_t) neighbours;
    CVY_VECTOR(cvy_shard_record *) records; /* by index; null unless this process holds the shard */
    CVY_VECTOR(cvy_shard_record *) held;    /* the same, without the nulls */
    cvy_message_list outgoing, incoming;
    CVY_VECTOR(char) parts;
} cvy_shard_set;

/* each.c */

/* Begins a call, or reports why it cannot be made. */
cvy_result cvy_shards_enter(cvy_shard_set *set, const char *call);

/* Ends the call, and tells the carrier if it has failed. */
cvy_result cvy_shards_leave(cvy_shard_set *set, cvy_result result);

/* Calls `work` for all held shards in parallel. Returns the error of the lowest in whose world one happened.
 */
cvy_result cvy_shards_pass(cvy_shard_set *set, void (*work)(cvy_shard_record *shard, void *context),
                           void *context);

/* worlds.c. The first reports failure. The second leaves the set's lists as they are. */
cvy_result cvy_shard_take(cvy_shard_set *set, uint32_t index);
void cvy_shard_free(cvy_shard_record *shard);

/* shards.c */

cvy_result cvy_shards_fail_memory(cvy_shard_set *set);

/* Links the component of the posted type at this place to its twins, all of which the world has met. */
void cvy_shard_link_twins(const cvy_shard_record *shard, size_t place);

/* Readies an exchange for the posted types as they are now. Reports it if the held shards disagree on one. */
cvy_result cvy_shards_settle_events(cvy_shard_set *set);

static inline const cvy_component *cvy_posted_component(const cvy_shard_record *shard, size_t place)
{
    return shard->world->store.types.items[shard->set->posted.items[place].id];
}

/* Null unless this process holds the shard. */
static inline cvy_shard_record *cvy_shard_find(const cvy_shard_set *set, uint32_t index)
{
    return set->records.items[index];
}

/* The mailbox for a neighbour, or for the shard itself. Null for any other. */
cvy_mailbox *cvy_mailbox_for(const cvy_shard_record *shard, uint64_t other);

/* The mailbox in which a shortest way to another shard begins. Null if none leads there, or after a failure,
 * which it reports. */
cvy_mailbox *cvy_mailbox_towards(cvy_shard_record *shard, uint64_t other);

static inline cvy_mailbox *cvy_own_mailbox(const cvy_shard_record *shard)
{
    return &shard->mailboxes[shard->info->neighbour_count];
}

/* The shard at a mailbox's other end. */
static inline uint32_t cvy_mailbox_partner(const cvy_shard_record *shard, const cvy_mailbox *mailbox)
{
    return mailbox == cvy_own_mailbox(shard) ? shard->index
                                             : shard->info->neighbours[mailbox - shard->mailboxes];
}

/* departures.c and arrivals.c: the two passes of an exchange. They report their failures to the world. */
void cvy_shard_pack(cvy_shard_record *shard, void *context);
void cvy_shard_unpack(cvy_shard_record *shard, void *context);

/* directory.c. A round is an exchange of events. All of these report failure. */

static inline uint32_t cvy_birth_shard(uint64_t id)
{
    return (uint32_t)(id >> CVY_ID_COUNT_BITS);
}

cvy_result cvy_directory_create(cvy_shard_record *shard);

/* Notes that entities which the shard owns are about to go to another, or have just come to this one. Does
 * nothing unless the model posts events. */
cvy_result cvy_directory_note_moves(cvy_shard_record *shard, const cvy_entity_list *migrants, uint32_t to);

cvy_result cvy_directory_begin_round(cvy_shard_record *shard);

/* Heeds a notice, or keeps it for the next round if it is for another shard. */
cvy_result cvy_directory_take_notice(cvy_shard_record *shard, const cvy_notice *notice);

/* Where to look next for an entity that the shard does not own. This shard itself, if the entity is dead. */
cvy_result cvy_directory_look_up(cvy_shard_record *shard, uint64_t id, uint32_t *out);

/* post.c */

typedef enum cvy_presence {
    CVY_PRESENCE_DEAD,
    CVY_PRESENCE_OWNED,
    CVY_PRESENCE_ELSEWHERE /* it is a ghost or a stand-in */
} cvy_presence;

cvy_presence cvy_presence_of(const cvy_shard_record *shard, cvy_entity entity);

/* Appends notices and posted events to the outgoing messages; or delivers those of an incoming one. */
cvy_result cvy_shard_post(cvy_shard_record *shard);
cvy_result cvy_shard_deliver(cvy_shard_record *shard, const cvy_mailbox *mailbox);

#endif
