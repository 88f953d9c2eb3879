/* Writes a view to its output. Text reaches a view only through `%s`, which always escapes it, so that a
 * user's name cannot become syntax. */
#ifndef COVEY_INSPECT_PRINTER_H
#define COVEY_INSPECT_PRINTER_H

#include "tables/store.h"

#include <covey/inspect.h>

#include <stdio.h>

typedef enum cvy_dialect {
    CVY_DIALECT_TEXT, /* one line for a terminal */
    CVY_DIALECT_DOT,  /* the inside of a quoted label */
    CVY_DIALECT_JSON, /* the inside of a string, which may itself lie in an HTML script element */
} cvy_dialect;

typedef struct cvy_printer {
    cvy_store *store;
    cvy_output output;
    FILE *file; /* null if the output is a writer */
    cvy_dialect dialect;
    bool failed; /* nothing more is written, and closing reports it */
    int cause;   /* errno, if the file failed */
    size_t total;
    size_t used;
    char buffer[4096];
} cvy_printer;

/* Opening truncates a file, so do first whatever else can fail. On failure it reports, and needs no close. */
cvy_result cvy_printer_open(cvy_printer *printer, cvy_store *store, const cvy_output *output,
                            cvy_dialect dialect);

/* Flushes and closes the output, and reports any failure since the printer was opened. */
cvy_result cvy_printer_close(cvy_printer *printer);

/* Like printf, with only %s, %.*s, %.*g, and %u and %d with their lengths. No locale affects it. */
CVY_PRINTF(2) void cvy_print(cvy_printer *printer, const char *format, ...);

/* Prints the library's own text, unescaped. */
void cvy_print_verbatim(cvy_printer *printer, const char *text, size_t size);

/* Returns what goes before item `index` of a list. */
static inline const char *cvy_separator(size_t index, const char *separator)
{
    return index ? separator : "";
}

#endif
