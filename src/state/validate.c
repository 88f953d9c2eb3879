/* Asks each kind of state to check itself. */
#include "state/validate.h"

#include "types/values.h"

#include <stdio.h>

bool cvy_flaw_found(cvy_flaw *flaw, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(flaw->text, sizeof flaw->text, format, arguments);
    va_end(arguments);
    return false;
}

bool cvy_flaw_of_entity(cvy_flaw *flaw, cvy_entity entity, const char *fault)
{
    return cvy_flaw_found(flaw, CVY_ENTITY_FORMAT " %s", CVY_ENTITY_PARTS(entity), fault);
}

bool cvy_buffer_is_sound(const cvy_type *type, const void *value)
{
    const cvy_buffer *buffer = value;
    return !cvy_buffer_fault(type, value) && buffer->spilled <= CVY_MAX_BUFFER_ITEMS &&
           (!buffer->spilled || (buffer->count <= buffer->spilled && cvy_buffer_items(type, value)));
}

bool cvy_states_are_sound(const cvy_store *store, cvy_flaw *flaw)
{
    CVY_EACH_STATE (state, store) {
        if (state->kind->validate && !state->kind->validate(state, flaw)) {
            return false;
        }
    }
    return true;
}
