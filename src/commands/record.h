/* What the recording of plain and of complex commands share. */
#ifndef COVEY_COMMANDS_RECORD_H
#define COVEY_COMMANDS_RECORD_H

#include "commands/queue.h"

/* Starts a recording with room for `size` bytes, for a command on `type`, which may be null. Reports failure,
 * or a command that breaks the rule between local and simulated state. A command on a local type has a
 * recording to itself, so a local system never has an open one, and that rule costs other commands nothing.
 */
cvy_result cvy_commands_make_room(cvy_commands *commands, size_t size, const cvy_type *type);

/* The same without that check. A recording that `comes_last` is closed after its one command. */
cvy_result cvy_commands_open(cvy_commands *commands, size_t size, bool comes_last);

/* Counts the command that was written at the cursor. */
static inline void cvy_commands_advance(cvy_commands *commands, size_t size)
{
    CVY_ASSERT(size % 8 == 0 && cvy_writer_has_room(&commands->writer, size));
    commands->writer.cursor += size;
    commands->writer.recording->count++;
}

/* Gives the open recording `count` new pending handles, and returns the first. */
static inline cvy_entity cvy_commands_take_pending(cvy_commands *commands, size_t count)
{
    cvy_recording *recording = commands->writer.recording;
    cvy_entity first = recording->first_pending + recording->spawns;
    recording->spawns += count;
    commands->spawned += count;
    return first;
}

/* Checks and records a complex change to one entity, other than an append. */
cvy_result cvy_record_complex_change(cvy_commands *commands, cvy_change_kind change, cvy_entity entity,
                                     const cvy_type *type, const void *data);

/* Reports unless there are commands to record into, and the descriptor is sound and its type can be set. */
cvy_result cvy_record_check_type(cvy_commands *commands, const cvy_type *type);

/* Records a complex command with `size` bytes behind its header, and returns those for the caller to fill.
 * `type` is null unless it changes one. Null after reporting a failure, which is then in `result`. */
void *cvy_record_complex(cvy_commands *commands, cvy_command_kind kind, cvy_entity target,
                         const cvy_type *type, size_t size, cvy_result *result);

#endif
