/* Saves and loads all that a schedule drives: its store, queries, and systems' progress. No step is under
 * way. These report failure, and are otherwise their namesakes in covey/save.h. */
#ifndef COVEY_STATE_SAVE_ARCHIVE_H
#define COVEY_STATE_SAVE_ARCHIVE_H

#include "schedule/schedule.h"

#include <covey/save.h>

cvy_result cvy_archive_save(cvy_schedule *schedule, const char *path);
size_t cvy_archive_save_memory(cvy_schedule *schedule, void *bytes, size_t capacity);

/* From the file, or if `path` is null, from the bytes. */
cvy_result cvy_archive_load(cvy_schedule *schedule, const char *path, const void *bytes, size_t size,
                            const cvy_types *types);

#endif
