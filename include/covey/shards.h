/* One model in many worlds. The model is cut into a fixed number of shards, each a world. Its result depends
 * on that number, and not on how many workers or processes run them. docs/shards.md is the guide.
 *
 * "Host" is here the one thread that drives all of a process's shards, between their steps. Where several
 * processes hold the shards, each makes the same calls in the same order. */
#ifndef COVEY_SHARDS_H
#define COVEY_SHARDS_H

#include <covey/parcels.h>
#include <covey/save.h>
#include <covey/state.h>
#include <covey/system.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVY_MAX_SHARDS 65536
#define CVY_MAX_NEIGHBOURS 1024 /* of one shard */

/* A resource of every shard's world, which only the library writes. */
typedef struct cvy_shard {
    uint32_t index, count;
    CVY_ALIGNAS_(8) uint64_t exchanges; /* so far */
} cvy_shard;
CVY_COMPONENT(cvy_shard,
              .fields = CVY_FIELDS(CVY_FIELD(cvy_shard, index, CVY_U32), CVY_FIELD(cvy_shard, count, CVY_U32),
                                   CVY_FIELD(cvy_shard, exchanges, CVY_U64)));

/* On the read-only copy of an entity that another shard owns. It hides the copy from every query that does
 * not name it, and only the library writes it. */
typedef struct cvy_ghost {
    uint32_t owner;    /* the shard that sent it */
    uint32_t exchange; /* the low bits of cvy_shard.exchanges when it did */
} cvy_ghost;
CVY_COMPONENT(cvy_ghost, .fields = CVY_FIELDS(CVY_FIELD(cvy_ghost, owner, CVY_U32),
                                              CVY_FIELD(cvy_ghost, exchange, CVY_U32)));

/* The events that ask an exchange for a migrant or a ghost. The host may send them too. */
typedef struct cvy_migrate_request {
    CVY_ALIGNAS_(8) cvy_entity entity;
    uint64_t shard;
} cvy_migrate_request, cvy_mirror_request;
CVY_COMPONENT(cvy_migrate_request, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(cvy_migrate_request, entity),
                                                        CVY_FIELD(cvy_migrate_request, shard, CVY_U64)));
CVY_COMPONENT(cvy_mirror_request, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(cvy_mirror_request, entity),
                                                       CVY_FIELD(cvy_mirror_request, shard, CVY_U64)));

/* System, CVY_SEND(cvy_migrate_request). The next exchange of migrants moves an entity that this shard owns
 * to a neighbour, with its descendants. The last request for an entity counts, and one for this shard keeps
 * it here. */
static inline cvy_result cvy_migrate(cvy_batch *batch, cvy_entity entity, uint32_t shard)
{
    const cvy_migrate_request request = {entity, shard};
    return cvy_send_many(batch, cvy_migrate_request, &request, 1);
}

/* System, CVY_SEND(cvy_mirror_request). The next exchange of ghosts gives a neighbour a ghost of an entity
 * that this shard owns. The ghost lasts, with one handle, until an exchange of ghosts does not renew it. */
static inline cvy_result cvy_mirror_entity(cvy_batch *batch, cvy_entity entity, uint32_t shard)
{
    const cvy_mirror_request request = {entity, shard};
    return cvy_send_many(batch, cvy_mirror_request, &request, 1);
}

/* Declares an event that can be posted, as CVY_COMPONENT does. Its first entity field is its addressee. It
 * declares T_posted too, the type of those that wait for an exchange. */
#define CVY_POSTABLE(T, ...)                                                                                 \
    CVY_COMPONENT(T, __VA_ARGS__);                                                                           \
    typedef T T##_posted;                                                                                    \
    CVY_COMPONENT(T##_posted, __VA_ARGS__)

/* System, CVY_POST(T). The next exchange of events takes these to the shard that owns their addressee, which
 * may be this one, for its systems with CVY_RECEIVE(T). T must be among the shards' `events`. */
#define CVY_POST(T) CVY_SEND(T##_posted)
#define cvy_post(batch, T, ...) cvy_send(batch, T##_posted, __VA_ARGS__)
#define cvy_post_many(batch, T, events, count) cvy_send_many(batch, T##_posted, events, count)

/* The bytes that one shard has for another in one exchange. There may be none. */
typedef struct cvy_message {
    uint32_t from, to;
    const void *bytes;
    size_t size;
} cvy_message;

/* Joins the shards of several processes; covey/mpi.h has one. The host calls these functions, and a result
 * other than CVY_OK fails its call. The struct is frozen. */
typedef struct cvy_carrier {
    /* Sends `outgoing`, and sets the bytes and size of each of `incoming`, which must last until the next
     * call. Both lists have every pair of neighbours of which this process holds one, by `from`, then `to`.
     */
    cvy_result (*exchange)(const cvy_message *outgoing, size_t outgoing_count, cvy_message *incoming,
                           size_t incoming_count, void *context);
    /* `parts` has `size` bytes for each shard. Fills in those of the shards that other processes hold. */
    cvy_result (*gather)(void *parts, size_t size, void *context);
    /* A call has failed in this process, and so the others must not wait for it. Need not return. */
    void (*fail)(cvy_result code, const char *message, void *context);
    void *context;
} cvy_carrier;

typedef struct cvy_shards_desc {
    uint32_t count; /* of shards: a part of the model */
    int workers;    /* of the shards' own pool; default: one for each CPU that the process may use */
    /* Makes the systems of a shard's world, and none of its contents. It runs again in each process that
     * takes the shard over. An error in the world fails the call that made it. */
    void (*create)(cvy_world *world, uint32_t shard, void *context);
    /* Lists the shards that `shard` exchanges with, in `out`, which has room for CVY_MAX_NEIGHBOURS, and
     * returns how many. Each must list it in turn. Repeats and the shard itself are ignored. Default: all. */
    size_t (*neighbours)(uint32_t shard, uint32_t count, uint32_t *out, void *context);
    void *context;

    /* The descriptors in these lists must outlast the shards. */
    const cvy_types *ghosts; /* what a ghost has of its entity's components */
    const cvy_types *events; /* those that are posted; each is declared with CVY_POSTABLE */
    const cvy_types *types;  /* what migrants may bring, if no system names it */

    const char *name;               /* copied; a shard's world is named by it and its index */
    cvy_pool *pool;                 /* instead of a pool of their own; must outlast the shards */
    const cvy_allocator *allocator; /* copied */
    cvy_error_fn on_error; /* for the worlds' errors too, which then name their shard. Default: stderr */
    void *error_context;
    const cvy_carrier *carrier; /* copied. With one, the process starts with no shard: see cvy_shards_hold. */
} cvy_shards_desc;

/* The figures count what has happened since this process took the shard, and no result follows them. */
typedef struct cvy_shard_info {
    cvy_world *world;           /* null if another process holds the shard */
    const uint32_t *neighbours; /* ascending */
    size_t neighbour_count;
    uint64_t nanoseconds;              /* of work on it */
    uint64_t messages, bytes;          /* that it sent to neighbours; an empty message does not count */
    uint64_t migrants, ghosts, events; /* in those */
    uint64_t undelivered;              /* events that it dropped, since their addressee was dead */
    uint64_t reserved[4];
} cvy_shard_info;

/* Only the library makes one. Between calls on it, the host may use each world as it would any other. */
typedef struct cvy_shards {
    uint32_t count;
    const cvy_shard_info *shard; /* by index */
    cvy_pool *pool;
} cvy_shards;

/* Any thread. Makes the shards, valid until destroyed. Null on failure. */
CVY_API cvy_shards *cvy_shards_create_sized(const cvy_shards_desc *desc, size_t desc_size);
static inline cvy_shards *cvy_shards_create(const cvy_shards_desc *desc)
{
    return cvy_shards_create_sized(desc, sizeof *desc);
}

/* Host. Destroys their worlds too. Null is allowed. */
CVY_API void cvy_shards_destroy(cvy_shards *shards);

/* Host, for shards with a carrier, and in this process alone. Makes the shard's world, with its systems and
 * no contents, or destroys it. To move a shard, save its world in one process and load it in another. */
CVY_API cvy_result cvy_shards_hold(cvy_shards *shards, uint32_t shard, bool held);

typedef struct cvy_shards_each_desc {
    /* Drives one world as its host. `part` is `size` zeroed bytes, aligned as by malloc. */
    void (*each)(cvy_world *world, uint32_t shard, void *part, void *context);
    void *context;
    /* For a total, all three. In every process, `total` becomes the first shard's part with each later one
     * combined into it, in order. A part is plain bytes, with no pointer, and no more than
     * CVY_MAX_COMPONENT_SIZE. */
    size_t size;
    cvy_combine_fn combine;
    void *total;
} cvy_shards_each_desc;

/* Host. Calls `each` for the shards of this process, in parallel. Returns the error of the lowest shard in
 * whose world one happened meanwhile, and then leaves `total` as it was. */
CVY_API cvy_result cvy_shards_each_sized(cvy_shards *shards, const cvy_shards_each_desc *desc,
                                         size_t desc_size);
static inline cvy_result cvy_shards_each(cvy_shards *shards, const cvy_shards_each_desc *desc)
{
    return cvy_shards_each_sized(shards, desc, sizeof *desc);
}

enum cvy_cargo {
    CVY_MIGRANTS = 1,
    CVY_GHOSTS = 2,
    CVY_EVENTS = 4,
    CVY_ALL_CARGO = 7
};

/* Host. A sync point of all shards, which carries out the requests of the kinds in `cargo`; others wait. Each
 * shard takes migrants, then ghosts, then events, each by their source shard and then in replay order.
 *
 * A request for a dead entity is skipped. One for an entity that the shard does not own, or for a shard that
 * is no neighbour, is skipped too, and is the exchange's error. After any other error what was under way may
 * be lost, so go back to a checkpoint. */
CVY_API cvy_result cvy_shards_exchange(cvy_shards *shards, unsigned cargo);

/* The machinery of the three calls below. */
typedef struct cvy_shards_run_ {
    const char *group;
    double dt;
} cvy_shards_run_;

static inline void cvy_shard_run_(cvy_world *world, uint32_t shard, void *part, void *context)
{
    const cvy_shards_run_ *run = CVY_CAST_(const cvy_shards_run_ *, context);
    const cvy_group group = run->group ? cvy_system_find(world, run->group) : CVY_FRAME;
    (void)shard, (void)part;
    if (group) {
        cvy_group_run(world, group, 1, run->dt);
    } else {
        char message[CVY_MAX_NAME + 32] = "no group is named ";
        cvy_world_fail(world, strncat(message, run->group, CVY_MAX_NAME));
    }
}

static inline void cvy_shard_hash_(cvy_world *world, uint32_t shard, void *part, void *context)
{
    (void)shard, (void)context;
    *CVY_CAST_(uint64_t *, part) = cvy_world_hash(world);
}

static inline void cvy_shard_fold_(void *total, const void *part, void *context)
{
    uint64_t *hash = CVY_CAST_(uint64_t *, total);
    (void)context;
    *hash = (*hash ^ *hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) + *CVY_CAST_(const uint64_t *, part);
}

/* Host. cvy_group_run, once, of the group of that name in every shard; of the whole frame if that is null. */
static inline cvy_result cvy_shards_run(cvy_shards *shards, const char *group, double dt)
{
    cvy_shards_run_ run = {group, dt};
    const cvy_shards_each_desc desc = {cvy_shard_run_, &run, 0, CVY_NULL_, CVY_NULL_};
    return cvy_shards_each(shards, &desc);
}

/* Host. Runs a frame in every shard, and then exchanges all cargo, unless the frame has failed. */
static inline cvy_result cvy_shards_step(cvy_shards *shards, double dt)
{
    const cvy_result result = cvy_shards_run(shards, CVY_NULL_, dt);
    return result ? result : cvy_shards_exchange(shards, CVY_ALL_CARGO);
}

/* Host. The hashes of all shards' worlds, folded in order. Zero on failure. */
static inline uint64_t cvy_shards_hash(cvy_shards *shards)
{
    uint64_t hash = 0;
    const cvy_shards_each_desc desc = {cvy_shard_hash_, CVY_NULL_, sizeof hash, cvy_shard_fold_, &hash};
    cvy_shards_each(shards, &desc);
    return hash;
}

#ifdef __cplusplus
}
#endif

#endif
