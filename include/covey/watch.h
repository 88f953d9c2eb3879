/* Watches, which say who changed a value, when, and from what to what. docs/watching.md has the rules.
 *
 *   cvy_watch watch = cvy_watch_start(
 *       world, &(cvy_watch_desc){.entity = hero, .type = CVY_TYPE(Health), .field = "points"});
 *   cvy_world_step(world, dt);
 *   for (const cvy_watch_change *change; (change = cvy_watch_next(world, watch));) {
 *       printf("frame %d: %s\n", (int)change->frame, change->name);
 *   }
 *
 * A watch is no part of the world's state: it changes no hash, and outlasts restores and loads. */
#ifndef COVEY_WATCH_H
#define COVEY_WATCH_H

#include <covey/system.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVY_MAX_WATCHES 256           /* in one world at once */
#define CVY_MAX_WATCH_BYTES (1 << 30) /* the memory of one watch */

/* Zero is null, and a stopped watch's handle is an error for ever. */
typedef uint64_t cvy_watch;

typedef struct cvy_watch_desc {
    cvy_entity entity; /* which must be alive, but may lack the component; zero for the resource */
    const cvy_type *type;
    /* Copied. A field, or a nested struct such as "weapon" or "slots[2]" for all its fields. Default: every
     * field, or the whole value if the type declares none. */
    const char *field;
    size_t capacity;   /* the unread changes that are kept; past it, the oldest is dropped. Default: 256 */
    size_t value_size; /* the bytes that are kept of each value, at least 8. Default: 256 */
} cvy_watch_desc;

/* What happened. The first five come once for each watched field that has a value before or after, and if
 * none has, as in a tag, once with no field. The others have no field. */
enum cvy_watch_event {
    CVY_WATCH_WRITTEN = 1, /* only for the fields that differ */
    CVY_WATCH_ADDED,
    CVY_WATCH_REMOVED,
    CVY_WATCH_DESTROYED, /* the entity; a cleanup component still has its value afterwards */
    CVY_WATCH_REVIVED,   /* the entity lives again, through a restore or a load, or a spawn after one */
    CVY_WATCH_ENABLED,
    CVY_WATCH_DISABLED,
    /* The type was replaced, and the watch has no field left, or no memory for the new ones. */
    CVY_WATCH_ENDED
};

/* Who did it, and what cvy_watch_change then names. */
enum cvy_watch_cause {
    CVY_BY_HOST = 1, /* `call`, such as "cvy_set" or "cvy_snapshot_restore"; empty for a kept pointer */
    CVY_BY_SYSTEM,   /* `name`; with `call` if an exclusive system or a hook called the world */
    CVY_BY_JOB,      /* the entity job `name` */
    CVY_BY_COMMAND,  /* `call`, such as "cvy_defer_set", from the system or job `name`, or from `buffer` */
    CVY_BY_SUM,      /* what the system or job `name` accumulated */
    CVY_BY_RANK,     /* the ranking of bids by the system or job `name` */
    CVY_BY_RULE,     /* the rule of the relation `name`, such as "Aim.target" */
    CVY_BY_GROUP,    /* the group `name` emptied a total before its steps */
    CVY_BY_UNKNOWN   /* a system that did not declare the write */
};

/* One field's value: its elements, and in a buffer those of each item in turn. */
typedef struct cvy_watch_value {
    const void *data; /* aligned to 8; null where the component, or this member of a union, is absent */
    size_t size;      /* the bytes at `data` */
    size_t full_size; /* more than `size` if the value was longer than the watch's `value_size` */
    /* A cvy_field_kind. A bitfield comes as CVY_I32 or CVY_U32, and a type with no fields as CVY_U8. */
    uint32_t kind;
    uint32_t reserved;
} cvy_watch_value;

/* Its texts are never null, but empty where they do not apply. */
typedef struct cvy_watch_change {
    uint64_t frame, tick; /* as a batch has them; between steps, both are cvy_world_frame */
    uint64_t dropped;     /* the changes just before this one that were dropped unread */
    uint32_t event;       /* a cvy_watch_event */
    uint32_t cause;       /* a cvy_watch_cause */
    const char *field;
    cvy_watch_value before, after;
    const char *name;
    const char *call;
    cvy_system system;          /* the system or group that `name` names, or zero */
    const cvy_commands *buffer; /* only to compare: it may have been destroyed */
} cvy_watch_change;

/* Host, between steps. Starts a watch, valid until it is stopped or the world is destroyed. Zero on failure.
 */
CVY_API cvy_watch cvy_watch_start_sized(cvy_world *world, const cvy_watch_desc *desc, size_t desc_size);
static inline cvy_watch cvy_watch_start(cvy_world *world, const cvy_watch_desc *desc)
{
    return cvy_watch_start_sized(world, desc, sizeof *desc);
}

/* Host, between steps. The watch's oldest unread change, valid until the next call with this watch. Null if
 * there is none, or on failure. */
CVY_API const cvy_watch_change *cvy_watch_next(cvy_world *world, cvy_watch watch);

/* Host, between steps. Frees a watch, with its unread changes. */
CVY_API cvy_result cvy_watch_stop(cvy_world *world, cvy_watch watch);

#ifdef __cplusplus
}
#endif

#endif
