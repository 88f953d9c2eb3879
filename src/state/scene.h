/* Moves or copies entities from one store to another. */
#ifndef COVEY_STATE_SCENE_H
#define COVEY_STATE_SCENE_H

#include "query/catalog.h"

typedef struct cvy_scene {
    cvy_store *to, *from;
    bool copying;
    cvy_view view;       /* of `from`; with no query, everything goes */
    cvy_entity *handles; /* rewritten as entity fields are */
    size_t handle_count;
} cvy_scene;

/* Reports failure to `to`, after which both stores hold what they did. */
cvy_result cvy_scene_carry(const cvy_scene *scene);

#endif
