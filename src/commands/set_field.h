/* The command that sets one member of a component. */
#ifndef COVEY_COMMANDS_SET_FIELD_H
#define COVEY_COMMANDS_SET_FIELD_H

#include "commands/command.h"

/* `is_certain` is false for a union's member whose selector is not written: the bytes may be another
 * member's.
 */
typedef cvy_entity (*cvy_field_map_fn)(void *context, cvy_entity entity, bool is_certain);

/* Replaces each handle that lies wholly within the bytes to write by what `map` returns. */
void cvy_field_write_map_entities(cvy_field_write *write, cvy_field_map_fn map, void *context);

/* Returns false, with nothing written, if the entity is dead or lacks the component. */
bool cvy_field_write_apply(cvy_store *store, cvy_entity entity, const cvy_field_write *write);

#endif
