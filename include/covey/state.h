/* A world's state as a whole: hashing and comparing it, rolling it back, and moving it to another world. */
#ifndef COVEY_STATE_H
#define COVEY_STATE_H

#include <covey/query.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reader. A hash of ids, free ids, row order, values, switches and resources held by value: the same in any
 * process and on any platform. A value counts through its fields, else its save hook, else its bytes; the
 * bytes of a type with hooks, and CVY_TRANSIENT data, never count. Zero on failure, which takes a misplaced
 * call, a save hook that calls cvy_world_fail, or no memory for a saved form of over 4,096 bytes. */
CVY_API uint64_t cvy_world_hash(cvy_world *world);

/* Reader. The same for one type: who has it, with which value and switch, and its resource. Row order and
 * other components play no part. */
#define cvy_component_hash(world, T) cvy_component_hash_type(world, CVY_TYPE(T))
CVY_API uint64_t cvy_component_hash_type(cvy_world *world, const cvy_type *type);

/* Its names are valid as long as both worlds. */
typedef struct cvy_difference {
    cvy_entity entity;     /* zero if it is in a resource or the free ids */
    const char *component; /* null if it is in ids or row order */
    const char *field;     /* null unless it is in a declared field */
    char message[1024];    /* all of this as a sentence, with both values */
} cvy_difference;

/* Reader of both. False if the worlds hash alike. Otherwise true, as on failure, and `out`, unless null, gets
 * the first difference: in entities, lowest index first, then resources, row order and free ids. */
CVY_API bool cvy_world_diff(cvy_world *first, cvy_world *second, cvy_difference *out);

/* Reader. Checks every invariant of the world, and reports the first that is broken as CVY_ERROR_FORMAT. */
CVY_API cvy_result cvy_world_validate(cvy_world *world);

/* All that shapes a world's future, apart from systems' own state and what the host keeps. Only the world
 * that made a snapshot accepts it. */
typedef struct cvy_snapshot cvy_snapshot;

/* Host. Makes a snapshot that holds nothing yet, valid until it or its world is destroyed. Null on failure.
 */
CVY_API cvy_snapshot *cvy_snapshot_create(cvy_world *world);

/* Host. Frees a snapshot, running destroy hooks on its values. Null is allowed. */
CVY_API cvy_result cvy_snapshot_destroy(cvy_world *world, cvy_snapshot *snapshot);

/* Host, between steps. Makes the snapshot hold the world as it is, copying only the rows in which the two
 * may differ. Refused while commands await a sync point, or if a value has a destroy hook but no copy hook.
 */
CVY_API cvy_result cvy_snapshot_take(cvy_world *world, cvy_snapshot *snapshot);

/* Host, between steps. Puts the world back, likewise, and discards the commands that await a sync point. The
 * snapshot stays as it is. Pointers into the world end here, even on failure. */
CVY_API cvy_result cvy_snapshot_restore(cvy_world *world, cvy_snapshot *snapshot);

/* Host of both. Moves what `query`, a query of `from`, matches, with its descendants, into `to`; or every
 * entity if `query` is zero. They get new ids. Entity fields that name one of them are rewritten and others
 * become null, as do the `count` handles in `entities`. Each blob of `from` gains one reference in `to`.
 * A failure changes neither world. */
CVY_API cvy_result cvy_scene_move(cvy_world *to, cvy_world *from, cvy_query query, cvy_entity *entities,
                                  size_t count);

/* Host of both. The same, but leaves `from` as it is, and leaves out cleanup components. */
CVY_API cvy_result cvy_scene_copy(cvy_world *to, cvy_world *from, cvy_query query, cvy_entity *entities,
                                  size_t count);

#ifdef __cplusplus
}
#endif

#endif
