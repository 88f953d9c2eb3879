/* Saves and loads every kind of state that a store lists. No step is under
 * way. These report failure, and are otherwise their namesakes in covey/save.h. */
#ifndef COVEY_STATE_SAVE_ARCHIVE_H
#define COVEY_STATE_SAVE_ARCHIVE_H

#include "state/kind.h"

#include <covey/save.h>

cvy_result cvy_archive_save(cvy_store *store, const char *path);
size_t cvy_archive_save_memory(cvy_store *store, void *bytes, size_t capacity);

/* From the file, or if `path` is null, from the bytes. */
cvy_result cvy_archive_load(cvy_store *store, const char *path, const void *bytes, size_t size,
                            const cvy_types *types);

#endif
