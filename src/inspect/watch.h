/* One watch: what it last saw of its fields, and a ring of the changes that it has noticed. One thread at a
 * time uses it. It keeps values by the name of their field, so it outlasts a change of the type's layout. */
#ifndef COVEY_INSPECT_WATCH_H
#define COVEY_INSPECT_WATCH_H

#include "features/resources.h"
#include "schedule/item.h"

/* What there is of the watched component or resource at one moment. */
typedef struct cvy_sight {
    bool is_whole; /* the entity lives and awaits no cleanup; always true of a resource */
    bool is_held, is_off;
    bool is_unwritten; /* the value is what it was, and `value` says nothing */
    const void *value; /* null stands for zero */
} cvy_sight;

typedef struct cvy_watch_record {
    cvy_watch handle;
    cvy_store *store;
    cvy_entity entity;
    char selector[CVY_MAX_NAME + 1]; /* the descriptor's field, or empty */
    const cvy_component *component;  /* null once the watch has ended */
    cvy_resource *resource;          /* as cvy_watch_refresh last found it */

    cvy_sight seen; /* its value is only compared */
    size_t value_size;
    struct cvy_watched_field *fields;
    size_t field_count;

    /* The ring has `capacity` entries. Two more follow: the one that the user holds, and working memory. */
    char *entries;
    size_t capacity, first, count;
    uint64_t dropped; /* since the user last took a change */
} cvy_watch_record;

/* The descriptor has its defaults filled in. Reports failure, and returns null. */
cvy_watch_record *cvy_watch_create(cvy_store *store, const cvy_watch_desc *desc);
void cvy_watch_destroy(cvy_watch_record *watch);

/* Finds the fields again, since the type may have been replaced. No system may be running. */
void cvy_watch_refresh(cvy_watch_record *watch, const cvy_author *author, const cvy_moment *moment);

/* What the world holds now. */
cvy_sight cvy_watch_sight(const cvy_watch_record *watch);

/* Records how a sight differs from the last. It allocates nothing. */
void cvy_watch_observe(cvy_watch_record *watch, cvy_sight sight, const cvy_author *author,
                       const cvy_moment *moment);

/* Removes the oldest change, which is valid until the next such call. Null if there is none. */
const cvy_watch_change *cvy_watch_pop(cvy_watch_record *watch);

#endif
