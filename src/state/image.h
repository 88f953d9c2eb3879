/* A copy of a store, kept in the store's own structures, so that one routine copies either way.
 *
 * Each copy leaves the two equal, notes the store's epoch in the image, and advances the epoch. From then on
 * they can differ only in a chunk that has a later epoch, whose entities' column has one, or that has lost
 * rows. Change versions cannot tell this, since a restore rewinds them and a replay repeats them. A restore
 * epochs what it writes, so that it is a write like any other to every other image. */
#ifndef COVEY_STATE_IMAGE_H
#define COVEY_STATE_IMAGE_H

#include "features/blobs.h"
#include "state/transfer.h"

typedef struct cvy_table_image {
    cvy_table *live;
    cvy_table *copy; /* null until the table has had rows at a take; borrows the live table's `lookup` */
} cvy_table_image;

typedef struct cvy_component_image {
    cvy_component *live;
    cvy_component *copy;  /* null until needed; only its type, resource, events and collection are in use */
    void *fresh_resource; /* during a copy to a side that has no resource */
} cvy_component_image;

typedef struct cvy_held_blob {
    cvy_blob_record *blob;
    uint64_t references;
} cvy_held_blob;

/* A zeroed image holds nothing. */
typedef struct cvy_image {
    uint64_t epoch; /* zero until it is taken */
    uint64_t version;
    cvy_index index;
    /* By signature and by key, since hooks show the order. */
    CVY_VECTOR(cvy_table_image) tables;
    CVY_VECTOR(cvy_component_image) components;
    CVY_VECTOR(cvy_held_blob) blobs;
} cvy_image;

typedef struct cvy_mirror {
    cvy_store *store;
    cvy_image *image;
    cvy_transfers *transfers;
    bool restoring; /* from the image to the store */
} cvy_mirror;

/* Does whatever can fail. Reports failure, after which both sides hold what they did; a commit must follow
 * otherwise. In between, the store may only free the ids that it has reserved. */
cvy_result cvy_mirror_plan(const cvy_mirror *mirror);

/* Makes one side equal to the other. */
void cvy_mirror_commit(const cvy_mirror *mirror);

void cvy_image_release(cvy_store *store, cvy_image *image);

/* For image.c: the same for resources, events, collected lists and blobs. */
cvy_result cvy_mirror_plan_shared(const cvy_mirror *mirror);
void cvy_mirror_commit_shared(const cvy_mirror *mirror);
void cvy_mirror_cancel_shared(const cvy_mirror *mirror);
void cvy_image_release_shared(cvy_store *store, cvy_image *image);

#endif
