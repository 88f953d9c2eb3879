/* A world's own copy of what a descriptor says beyond its layout: its enums, former names and defaults, in
 * the flat form that covey/details.h describes. No stored byte depends on them, so a type that was met
 * without any, as in an older file, takes those of the first descriptor that has some. */
#ifndef COVEY_TYPES_NOTES_H
#define COVEY_TYPES_NOTES_H

#include "types/details.h"

typedef struct cvy_notes cvy_notes;

/* True if a sound descriptor has a sort of note that the world's flat one lacks. */
bool cvy_notes_add_to(const cvy_type *type, const cvy_type *flat);

/* Copies the notes of `type`, and points `flat` to them. `older`, which may be null, is kept until the new
 * notes are destroyed, since readers may hold it. Null if memory runs out. */
cvy_notes *cvy_notes_create(const cvy_allocator *allocator, const cvy_type *type, cvy_type *flat,
                            cvy_notes *older);
void cvy_notes_destroy(const cvy_allocator *allocator, cvy_notes *notes);

#endif
