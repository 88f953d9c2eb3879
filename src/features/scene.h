/* Moves or copies entities from one store to another. */
#ifndef COVEY_FEATURES_SCENE_H
#define COVEY_FEATURES_SCENE_H

#include "tables/store.h"

typedef struct cvy_scene {
    cvy_store *to, *from;
    bool copying;
    const cvy_entity_list *roots; /* these go, with their descendants; if null, every entity does */
    cvy_entity *handles;          /* rewritten as entity fields are */
    size_t handle_count;
} cvy_scene;

/* Reports failure to `to`, after which both stores hold what they did. */
cvy_result cvy_scene_carry(const cvy_scene *scene);

#endif
