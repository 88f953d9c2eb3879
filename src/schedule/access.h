/* Checks what a callback asks for against what its system declared. */
#ifndef COVEY_SCHEDULE_ACCESS_H
#define COVEY_SCHEDULE_ACCESS_H

#include "schedule/call.h"

/* What is asked: the accesses that allow it, and the words for refusing it. */
typedef struct cvy_request {
    uint32_t allowed_by;
    uint32_t read_only; /* accesses that would allow reading it */
    const char *verb, *term;
} cvy_request;

/* Reports why a request fails. */
cvy_result cvy_access_refuse(cvy_batch *batch, const cvy_type *type, const cvy_request *request);

/* Null, after reporting, unless the system declared it. */
CVY_INLINE cvy_grant *cvy_access_grant(cvy_batch *batch, const cvy_type *type, const cvy_request *request,
                                       cvy_result *result)
{
    cvy_grant *grant = batch && type ? cvy_system_grant(cvy_call_of(batch)->system, cvy_key_of(type)) : NULL;
    if (CVY_LIKELY(grant && (grant->allows & request->allowed_by) && grant->size == type->size)) {
        return grant;
    }
    *result = cvy_access_refuse(batch, type, request);
    return NULL;
}

#endif
