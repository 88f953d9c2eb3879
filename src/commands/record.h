/* What the recording of plain and of complex commands share. */
#ifndef COVEY_COMMANDS_RECORD_H
#define COVEY_COMMANDS_RECORD_H

#include "commands/queue.h"

/* Starts a recording with room for `size` bytes. Reports failure. */
cvy_result cvy_commands_make_room(cvy_commands *commands, size_t size);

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

#endif
