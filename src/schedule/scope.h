/* Scoped lookups: those that a system declares over one query, which is their scope.
 *
 * The system's finder gets a column list of its own, in which the tables outside the scope are null, so the
 * inline cvy_lookup needs no other check. Whether a table matches never changes, and no lookup reads the
 * entry of an empty table, so entries are only ever added or refreshed, until a trim renumbers the tables.
 * The list is a cache: without it, each lookup is a call that matches the entity's table. */
#ifndef COVEY_SCHEDULE_SCOPE_H
#define COVEY_SCHEDULE_SCOPE_H

#include "schedule/system.h"

/* Takes the query, or the lack of one, from a lookup term that is about to join the grant. Reports failure.
 */
cvy_result cvy_scope_declare(cvy_system_record *system, cvy_grant *grant, const cvy_term *term);

/* Brings a scoped grant's list up to date with its query, and puts it in the system's finder. */
void cvy_scope_open(cvy_system_record *system, const cvy_grant *grant);

/* True if the entity is alive and within a scoped grant's query. */
bool cvy_scope_has(const cvy_system_record *system, const cvy_grant *grant, cvy_entity entity);

/* Returns the entity, or the null entity if the grant has a scope and the entity is outside it. */
static inline cvy_entity cvy_scoped(const cvy_system_record *system, const cvy_grant *grant,
                                    cvy_entity entity)
{
    return !grant->scope || cvy_scope_has(system, grant, entity) ? entity : 0;
}

/* Frees what the system's lists hold. They fill again at its next update. */
void cvy_scope_trim(cvy_system_record *system);

#endif
