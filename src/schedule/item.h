/* The schedule is a tree of items. An item is a group, which holds more items, or a system (system.h). */
#ifndef COVEY_SCHEDULE_ITEM_H
#define COVEY_SCHEDULE_ITEM_H

#include "base/array.h"
#include "base/assert.h"

#include <covey/system.h>

#include <float.h>

typedef enum cvy_item_kind {
    CVY_SYSTEM_EACH,
    CVY_SYSTEM_RUN,
    CVY_SYSTEM_EXCLUSIVE,
    CVY_ITEM_GROUP,
} cvy_item_kind;

/* One name from a descriptor's `before` or `after`. */
typedef struct cvy_constraint {
    char *name;
    bool before, warned;
} cvy_constraint;

typedef CVY_VECTOR(struct cvy_item *) cvy_item_list;

/* The first member of every group and system. Updates read only its last members, from `schedule` on. */
typedef struct cvy_item {
    char name[CVY_MAX_NAME + 1];
    cvy_system handle;
    uint64_t serial;         /* its place in the order of creation */
    struct cvy_item *parent; /* a group; null for the schedule's top */
    size_t depth;
    size_t place; /* among its parent's children */
    int tier;     /* -1 for first, 1 for last, otherwise 0 */
    CVY_VECTOR(cvy_constraint) constraints;
    cvy_item_list predecessors, successors; /* the siblings that constraints put before and after it */
    size_t unsorted;                        /* while sorting: its predecessors that have no place yet */
    uint32_t exit_node;                     /* while building a program: see add_item */
    bool is_commanded;                      /* a command has set `enabled` since the host last did */
    bool host_disabled; /* what the host last set, which holds again when no command has the last word */
    bool sits_out;      /* a fixed-step group is in a step that began while it was not active */

    struct cvy_schedule *schedule;
    cvy_item_kind kind;
    bool enabled;
    bool active; /* this item and all groups above it are enabled, and none sits out a step */
} cvy_item;

/* The time that callbacks are told. */
typedef struct cvy_moment {
    uint64_t frame, tick;
    double dt; /* at most FLT_MAX */
} cvy_moment;

/* Callbacks get each dt as a float too, so it must fit one. */
static inline bool cvy_dt_is_sound(double dt)
{
    return dt >= 0 && dt <= FLT_MAX;
}

typedef struct cvy_group_record {
    cvy_item item;
    /* In schedule order, once sorted. A destroyed child leaves a null, until the gaps are closed. */
    cvy_item_list children;
    size_t gaps;
    struct cvy_program *program; /* null until the group is stepped by itself */
    bool sync, is_local;
    /* The rest is for a group that loops, which has one of these two. */
    double fixed_dt;
    uint64_t every;
    int max_steps, steps_left;
    double leftover; /* time that has not made a whole step */
    double dropped;  /* time beyond `max_steps`: a diagnostic, which no snapshot or save holds */
    uint64_t tick;
    struct cvy_emitter *emptied; /* those whose lists and totals it empties before its steps */
    cvy_moment outer_moment;     /* the schedule's moment outside the loop of fixed steps */
} cvy_group_record;

static inline bool cvy_is_group(const cvy_item *item)
{
    return item->kind == CVY_ITEM_GROUP;
}

static inline cvy_group_record *cvy_as_group(const cvy_item *item)
{
    CVY_ASSERT(cvy_is_group(item));
    return CVY_CONTAINER(item, cvy_group_record, item);
}

/* True if the group has ticks of its own, and so may run any number of times in one tick of its parent. */
static inline bool cvy_group_loops(const cvy_group_record *group)
{
    return group->fixed_dt > 0 || group->every;
}

void cvy_group_close_gaps(cvy_group_record *group);

/* A system has no children. */
static inline cvy_item_list cvy_children_of(const cvy_item *item)
{
    if (cvy_is_group(item) && cvy_as_group(item)->gaps) {
        cvy_group_close_gaps(cvy_as_group(item));
    }
    return cvy_is_group(item) ? cvy_as_group(item)->children : (cvy_item_list){0};
}

#endif
