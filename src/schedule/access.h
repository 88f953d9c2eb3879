/* Checks what a callback asks for against what its system declared. */
#ifndef COVEY_SCHEDULE_ACCESS_H
#define COVEY_SCHEDULE_ACCESS_H

#include "schedule/call.h"

/* One kind of request from a callback: the terms that allow it, and the words for refusing it. */
typedef struct cvy_request {
    uint32_t allowed_by;
    uint32_t read_only; /* the terms that would allow only reading */
    const char *verb, *term;
} cvy_request;

/* Reports why a request is refused, and returns the error. */
cvy_result cvy_access_refuse(cvy_batch *batch, const cvy_type *type, const cvy_request *request);

/* Returns the system's grant for the type if that allows the request. Otherwise reports why, sets `result`
 * and returns null. */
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
