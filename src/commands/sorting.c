/* Records the command that sorts a query's rows. */
#include "commands/record.h"

#include "query/sort.h"

cvy_result cvy_defer_query_sort_sized(cvy_commands *commands, const cvy_sort_desc *given, size_t desc_size)
{
    cvy_sort_desc desc;
    if (!cvy_descriptor_read(&desc, sizeof desc, given, desc_size)) {
        return cvy_commands_fail(commands, CVY_ERROR_ARGUMENT,
                                 "a cvy_sort_desc sets a field that this Covey lacks");
    }
    cvy_result result = CVY_OK;
    const char *unsound = desc.type ? cvy_type_fault(desc.type, &result) : NULL;
    if (unsound) {
        return cvy_commands_fail(commands, result, "type %.255s %s",
                                 desc.type->name ? desc.type->name : "(null)", unsound);
    }
    cvy_sort_request request;
    char fault[CVY_SORT_FAULT_ROOM];
    result = cvy_sort_request_make(&desc, &request, fault);
    if (result || !desc.query) {
        return cvy_commands_fail(commands, result ? result : CVY_ERROR_STALE, "%s",
                                 result ? fault : "the query to sort is null");
    }
    void *recorded = cvy_record_complex(commands, CVY_COMMAND_SORT, 0, NULL, sizeof request, &result);
    if (recorded) {
        memcpy(recorded, &request, sizeof request);
    }
    return result;
}
