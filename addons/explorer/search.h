/* Finds the entities that meet some conditions, by looking at every table that could hold one. It makes no
 * query and no index, since those would use up handles of the world and cost it time afterwards. */
#ifndef COVEY_EXPLORER_SEARCH_H
#define COVEY_EXPLORER_SEARCH_H

#include "request.h"

/* The caller frees `entities`, even after a failure. */
typedef struct cvx_matches {
    cvy_entity *entities; /* in no useful order */
    size_t count;
    cvy_entity exact; /* a match whose id is the search's text, and which `entities` leaves out; or zero */
} cvx_matches;

cvx_matches cvx_find_roots(cvx_request *request, cvy_world *world);

/* docs/explorer-api.md has the syntax. */
cvx_matches cvx_search(cvx_request *request, cvy_world *world, const char *text);

/* The entities that name `target` in a declared field, the hierarchy's aside. */
cvx_matches cvx_find_referrers(cvx_request *request, cvy_world *world, cvy_entity target);

/* Those fields of one such entity, as a list such as ["Projectile.owner"]. */
json_t *cvx_referring_fields(cvx_request *request, cvy_world *world, cvy_entity holder, cvy_entity target);

#endif
