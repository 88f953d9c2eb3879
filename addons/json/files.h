/* Reading and writing whole files. Paths are UTF-8 on Windows too. */
#ifndef COVEY_JSON_FILES_H
#define COVEY_JSON_FILES_H

#include "errors.h"

/* The caller frees `text`. It stops reading once it has more than `most` bytes. */
cvy_result cvy_json_read_file(const cvy_json_place *document, const char *path, size_t most, char **text,
                              size_t *size);

/* Lays out `json` and releases it. A null path is stdout. */
cvy_result cvy_json_write_file(const cvy_json_place *document, const char *path, json_t *json);

#endif
