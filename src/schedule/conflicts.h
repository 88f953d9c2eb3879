/* Finds the earlier systems that each new one must wait for, in time near-linear in their terms.
 *
 * For each type and space, the tracker lists the reads and writes that a later system could still conflict
 * with. Two queries meet if an entity could match both. A new write removes an earlier touch only if it
 * covers it: every query that meets the earlier one meets the write too. Keeping just the last write would
 * lose the edge to an earlier write of other entities. */
#ifndef COVEY_SCHEDULE_CONFLICTS_H
#define COVEY_SCHEDULE_CONFLICTS_H

#include "schedule/system.h"

typedef struct cvy_tracked_touch {
    const cvy_touch *touch;
    uint32_t node;
    uint32_t next;  /* in its list: an index from one, or zero */
    bool meets_all; /* it conflicts with every later touch: see MOST_OPEN_WRITES */
} cvy_tracked_touch;

typedef struct cvy_touch_lists {
    uint64_t round; /* the lists count as empty unless this is the tracker's round */
    uint32_t readers, writers;
    uint32_t writes; /* since a write last removed all other touches */
} cvy_touch_lists;

typedef struct cvy_conflicts {
    uint64_t round;
    CVY_VECTOR(cvy_touch_lists) lists; /* by component id and space */
    CVY_VECTOR(cvy_tracked_touch) touches;
    /* By component id: whether any system requires it, and whether any excludes it. Only a type with both can
     * keep two queries apart. Types beyond the count are taken to have both. */
    CVY_VECTOR(uint8_t) uses;
} cvy_conflicts;

/* Is told of one edge, and returns false to stop. With `own_rows`, each row of the later system needs only
 * the same row of the earlier. */
typedef bool (*cvy_edge_fn)(void *context, uint32_t from, const cvy_touch *cause, bool own_rows);

/* Calls `edge` for each earlier system that this one must wait for, and then remembers this one as `node`.
 * Returns false if memory runs out or `edge` does; the tracker must then be cleared. */
bool cvy_conflicts_add(cvy_conflicts *conflicts, const cvy_store *store, const cvy_system_record *system,
                       bool with_sends, uint32_t node, cvy_edge_fn edge, void *context);

/* The same for one touch. */
bool cvy_conflicts_add_touch(cvy_conflicts *conflicts, const cvy_store *store, const cvy_touch *touch,
                             uint32_t node, cvy_edge_fn edge, void *context);

static inline bool cvy_touch_sends(const cvy_touch *touch)
{
    return touch->space == CVY_SPACE_EVENTS && touch->writes;
}

/* Notes what a system requires and excludes. Call it for all systems before adding any, or for none. */
bool cvy_conflicts_survey(cvy_conflicts *conflicts, const cvy_store *store, const cvy_system_record *system);

void cvy_conflicts_clear(cvy_conflicts *conflicts);
void cvy_conflicts_free(cvy_conflicts *conflicts, const cvy_allocator *allocator);

/* True if both touch the same type in the same space, at least one writes, and their queries can meet. */
bool cvy_touches_conflict(const cvy_touch *a, const cvy_touch *b);

#endif
