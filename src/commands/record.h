/* What the recording of plain and of complex commands share. */
#ifndef COVEY_COMMANDS_RECORD_H
#define COVEY_COMMANDS_RECORD_H

#include "commands/queue.h"

/* Opens a run with room for `size` bytes. Reports failure. */
cvy_result cvy_commands_make_room(cvy_commands *commands, size_t size);

/* Counts the command that was written at the cursor. */
static inline void cvy_commands_advance(cvy_commands *commands, size_t size)
{
    commands->writer.cursor += size;
    commands->writer.run->count++;
}

/* The first of `count` new pending handles of the open run. */
static inline cvy_entity cvy_commands_take_pending(cvy_commands *commands, size_t count)
{
    cvy_recording *run = commands->writer.run;
    cvy_entity first = run->first_pending + run->spawns;
    run->spawns += count;
    commands->spawned += count;
    return first;
}

typedef struct cvy_complex_request {
    cvy_command_kind kind;
    cvy_change_kind change;
    cvy_entity target;
    const cvy_entity *entities; /* to copy; null to leave room */
    size_t entity_count;
    size_t item_count;
    const cvy_value *values;
    size_t value_count;
} cvy_complex_request;

/* Checks and records a complex command. `recorded`, unless null, gets it. */
cvy_result cvy_record_complex(cvy_commands *commands, const cvy_complex_request *request,
                              cvy_arguments **recorded);

#endif
