/* What each kind of term means. The public API calls a term's kind its access (enum cvy_access). Code that
 * treats several kinds alike asks for their traits, and never relies on the order of that enum. */
#ifndef COVEY_QUERY_TERM_KINDS_H
#define COVEY_QUERY_TERM_KINDS_H

#include <stdint.h>

/* A term's part in choosing entities. */
typedef enum cvy_term_role {
    CVY_ROLE_COLUMN,  /* entities must have the type, and batches get its column */
    CVY_ROLE_WITH,    /* entities must have the type */
    CVY_ROLE_WITHOUT, /* entities must lack the type */
    CVY_ROLE_GRANT,   /* none: the term only allows its system some use of the type */
} cvy_term_role;

/* The separate things that one type can name. Uses of a type in different spaces never conflict. */
typedef enum cvy_space {
    CVY_SPACE_COMPONENT,
    CVY_SPACE_RESOURCE,
    CVY_SPACE_EVENTS,
    CVY_SPACE_LIST,
    CVY_SPACE_THREAD,     /* has no type: the stepping thread, which pinned systems share */
    CVY_SPACE_CONSTRAINT, /* has no type: marks the edges that come from before, after, first or last */
    CVY_SPACE_COUNT
} cvy_space;

enum {
    CVY_TRAIT_WRITES = 1,
    CVY_TRAIT_LOOKS_UP = 2,      /* the system finds values by entity, through its finder */
    CVY_TRAIT_PARENTS_FIRST = 4, /* the system's batches run in order of depth in the hierarchy */
    CVY_TRAIT_CHANNEL = 8,       /* the system uses events, a list or a reduction: see schedule/channels.c */
    CVY_TRAIT_EMITS = 16,        /* the system writes to that channel, through an emitter */
    CVY_TRAIT_REPLACES = 32,     /* each update replaces the channel's content, unless with CVY_APPEND */
    CVY_TRAIT_REACTS = 64,       /* the system reads reactions, which only sync points change */
    CVY_TRAIT_NAMES_FIELD = 128, /* the term's `reserved` points to a cvy_field_value */
    CVY_TRAIT_SETTLES = 256, /* the library writes the type when the system ends: see schedule/settling.c */
};

typedef struct cvy_term_traits {
    const char *verb; /* as the views print it; null if no such kind exists */
    cvy_term_role role;
    cvy_space space;
    unsigned flags;            /* CVY_TRAIT_* */
    const char *serial_reason; /* why the term keeps its system's batches on one worker, or null */
} cvy_term_traits;

cvy_term_traits cvy_traits_of(uint32_t access);

#endif
