/* Reactions tell a reader which entities have gained or lost a type, by whatever means.
 *
 * A reader gets the net change since it last asked: the entities that it knew to have the type and that have
 * lost it, and those that it does not know yet. Handle the removed ones first, since an entity that lost the
 * type and gained it again is in both lists. One that gained it and lost it again is in neither. A new reader
 * is told of all that have the type. As in a query, prefabs, disabled entities and ghosts count as lacking
 * it. Overwriting a value or switching it off is no reaction.
 *
 * A system that is not local is rewound by a restore or load, and then replays as it did. The host and local
 * systems are not rewound. A restore tells them the difference, and a load that every entity was replaced. */
#ifndef COVEY_REACTIONS_H
#define COVEY_REACTIONS_H

#include <covey/batch.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Only the library makes these. */
typedef struct cvy_reactions {
    const cvy_entity *removed; /* the entities that have lost the type */
    /* An array of the values that they had then; null if the type is a tag or a buffer, or has hooks. */
    const void *last_values;
    size_t removed_count;
    const cvy_entity *added; /* the entities that have gained it */
    size_t added_count;
} cvy_reactions;

/* System, CVY_REACT. The change since the last turn in which the system made this call for T. It is the same
 * in each batch of a turn, and valid until the callback returns. Null on failure. */
#define cvy_read_reactions(batch, T) cvy_read_reactions_type(batch, CVY_TYPE(T))
CVY_API const cvy_reactions *cvy_read_reactions_type(cvy_batch *batch, const cvy_type *type);

/* Host, but no exclusive system. The change since the last such call for T, valid until the next one or a
 * trim. Null on failure, which loses nothing. */
#define cvy_world_reactions(world, T) cvy_world_reactions_type(world, CVY_TYPE(T))
CVY_API const cvy_reactions *cvy_world_reactions_type(cvy_world *world, const cvy_type *type);

#ifdef __cplusplus
}
#endif

#endif
