/* Readers of reactions. Each subscribes to the journal for its type, and keeps the net change as it goes.
 *
 * Following a change cannot fail. A reader has room for every id to be added, and whenever it uses up its
 * lists it first makes room for all the entities that it then knows to be removed.
 *
 * The lists of a system that is not local are a kind of state. A local reader instead notes the epoch in
 * which it last heard of each id. A restore can change only the ids that it heard of after the snapshot's
 * epoch, so it counts those as removed before the restore, and as added after it. */
#ifndef COVEY_FEATURES_REACTIONS_H
#define COVEY_FEATURES_REACTIONS_H

#include "change/journal.h"
#include "state/kind.h"
#include "tables/id_arrays.h"

#include <covey/reactions.h>

/* Entities, each with a value of `size` bytes unless that is zero. */
typedef struct cvy_reaction_list {
    cvy_entity_list entities;
    char *values; /* has room for `value_room` */
    size_t value_room;
    uint32_t size, alignment;
} cvy_reaction_list;

/* A copy of a reader's lists. */
typedef struct cvy_reaction_lists {
    cvy_reaction_list removed, added;
} cvy_reaction_lists;

typedef struct cvy_reader {
    cvy_subscriber subscriber; /* has the component */
    cvy_store *store;
    uint32_t hiding;  /* the traits of the tables whose entities count as lacking the type */
    bool is_local;    /* or the host's */
    const char *name; /* of its system; null for the host's */
    uint64_t serial;  /* counts the store's readers */
    cvy_id_array added;
    cvy_id_array places; /* by id: the entity's place in `added`, if that has it there */
    size_t added_count;
    cvy_reaction_list removed;
    size_t known; /* at least the entities that had the type when it last used up its lists */
    cvy_id_epochs heard;
    cvy_reaction_lists taken; /* see cvy_reader_take */
    cvy_reactions view;
    /* A system's current update has asked. Relaxed: the pool orders its batches before its close. */
    atomic_bool was_asked;
    bool has_room; /* for that update to use up the lists */
} cvy_reader;

/* The data of the kind below. */
typedef struct cvy_readers {
    CVY_VECTOR(cvy_reader *) all; /* by serial */
    uint64_t made;
} cvy_readers;

extern const cvy_state_kind cvy_reactions_kind;

/* Makes a reader to which every holder of the type is new. `name` outlasts it. Null after a reported failure.
 */
cvy_reader *cvy_reader_create(cvy_store *store, cvy_component *component, const char *name, bool is_local);
void cvy_reader_destroy(cvy_reader *reader);

/* Finds or makes the host's reader of a type. */
cvy_reader *cvy_reader_of_host(cvy_store *store, cvy_component *component);

/* For a caller that changes nothing while it reads. The first makes room to use up the lists, and points
 * `view` at them; or reports failure, and leaves `view` empty. The second uses them up, if there was room. */
void cvy_reader_show(cvy_reader *reader);
void cvy_reader_use_up(cvy_reader *reader);

/* For any other caller: uses up the lists, and points `view` at a copy of them. Reports failure. */
cvy_result cvy_reader_take(cvy_reader *reader);

/* The rest serves reaction_state.c. */

/* Makes room for `count` entities in a list of the reader's type. False if memory runs out. */
bool cvy_reaction_list_reserve(const cvy_reader *reader, cvy_reaction_list *list, size_t count,
                               bool has_values);
void cvy_reaction_list_free(const cvy_store *store, cvy_reaction_list *list);

/* Copies a reader's lists into some that have room, and one such list into another. */
void cvy_reader_copy_lists(const cvy_reader *reader, cvy_reaction_lists *to);
void cvy_reaction_list_copy(cvy_reaction_list *to, const cvy_reaction_list *from);

/* If the entity that has this id now counts as having the type, tells the reader that it gained or lost it.
 */
void cvy_reader_tell_of_id(cvy_reader *reader, size_t id, cvy_news news);

/* Converts the last values in a list of removals, if the reader's type changes. Reports failure. */
cvy_result cvy_reaction_list_retype(struct cvy_retyping *retyping, const cvy_reader *reader,
                                    cvy_reaction_list *removed);

/* The kind's `after_retyping`. A sparse type is followed in another way. */
void cvy_readers_after_retyping(cvy_state *state, void *copy);

/* Makes every holder new to the reader. */
void cvy_reader_start_afresh(cvy_reader *reader);

/* The size of the last values that readers of a type get, which is zero if they get none. */
static inline uint32_t cvy_last_value_size(const cvy_component *component)
{
    return component->owns || component->has_hooks ? 0 : component->type.size;
}

#endif
