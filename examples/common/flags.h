/* Command-line flags, read by a table that also writes the help. */
#ifndef EXAMPLES_FLAGS_H
#define EXAMPLES_FLAGS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Exactly one of `number`, `text`, `choice` and `on` is set. It points at the default, which the command line
 * overwrites. A table ends with a flag that has no name. */
typedef struct Flag {
    const char *name; /* without the dashes */
    const char *help;
    uint64_t *number;
    uint64_t least, most; /* of `number`; a `most` of zero means no limit */
    const char **text;
    const char *value_name; /* what the help calls the value; default: N, FILE or NAME */
    int *choice;            /* an index into `choices`, which ends with null */
    const char *const *choices;
    bool *on;
} Flag;

/* Reads `--flag value` and `--flag=value` by the tables, whose list ends with null. Exits with status 0 after
 * printing the help, and with status 2 after naming a bad flag or value. */
void flags_parse(const char *program, const char *about, const Flag *const *tables, int argc, char **argv);

#ifdef __cplusplus
}
#endif

#endif
