/* Whole files, written so that a failure loses nothing. Both calls report failure to `store`. */
#ifndef COVEY_STATE_SAVE_FILE_H
#define COVEY_STATE_SAVE_FILE_H

#include "tables/store.h"

/* Whatever happens, `path` holds either what it did or all of the bytes. */
cvy_result cvy_file_replace(cvy_store *store, const char *path, const char *bytes, size_t size);

/* Reads a saved world into store->workspace.bytes, but no further than its header says that it goes, and a
 * byte. */
cvy_result cvy_file_read_saved(cvy_store *store, const char *path);

#endif
