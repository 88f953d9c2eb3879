/* Takes a kind of state that keeps a record for each type through a retyping. */
#include "state/retyping.h"
#include "state/type_records.h"

static const cvy_component *owner_of_record(const void *record)
{
    return *(const cvy_component *const *)record;
}

static bool type_record_precedes(const void *a, const void *b)
{
    return owner_of_record(*(void *const *)a)->type.key < owner_of_record(*(void *const *)b)->type.key;
}

cvy_result cvy_records_retype(cvy_state *state, void *copies, cvy_retyping *retyping)
{
    cvy_type_records *records = copies ? copies : state->data;
    CVY_EACH_RECORD (void, record, records) {
        const cvy_result result = cvy_retype_of(retyping, owner_of_record(record))
                                      ? state->kind->records->retype(retyping, record)
                                      : CVY_OK;
        if (result) {
            return result;
        }
    }
    return cvy_retyping_sort(retyping, (void *)records->by_key.items, records->by_key.count,
                             type_record_precedes);
}
