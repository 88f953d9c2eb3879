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

/* Reports that a call's batch is in use by a callback of its parallel-for, and returns the error. */
cvy_result cvy_access_refuse_callers_batch(const cvy_call *call);

/* The slow path of the next function: for a refusal, or a type that was replaced. */
cvy_grant *cvy_access_examine(cvy_batch *batch, const cvy_type *type, const cvy_request *request,
                              cvy_result *result);

/* Returns the system's grant for the type if that allows the request. Otherwise reports why, sets `result`
 * and returns null. */
CVY_INLINE cvy_grant *cvy_access_grant(cvy_batch *batch, const cvy_type *type, const cvy_request *request,
                                       cvy_result *result)
{
    cvy_grant *grant = batch && type ? cvy_system_grant(cvy_call_of(batch)->system, cvy_key_of(type)) : NULL;
    if (CVY_LIKELY(grant && (grant->allows & request->allowed_by) && grant->size == type->size)) {
        return grant;
    }
    return cvy_access_examine(batch, type, request, result);
}

#endif
