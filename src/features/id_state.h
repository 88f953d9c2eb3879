/* The kind of state that remembers how far a world has counted its ids. */
#ifndef COVEY_FEATURES_ID_STATE_H
#define COVEY_FEATURES_ID_STATE_H

#include "state/kind.h"

extern const cvy_state_kind cvy_ids_kind;

/* Something of a higher layer that ends with its world, unless it has left the list before. */
typedef struct cvy_id_user {
    struct cvy_id_user *next;
    void (*release)(struct cvy_id_user *user);
} cvy_id_user;

/* The head of that list. */
static inline cvy_id_user **cvy_id_users(const cvy_store *store)
{
    return (cvy_id_user **)cvy_state_of(store, &cvy_ids_kind)->data;
}

#endif
