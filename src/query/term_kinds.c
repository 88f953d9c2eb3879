/* The table of term kinds. It is a switch with no default, so that a kind with no row does not compile. */
#include "query/term_kinds.h"

#include "base/compiler.h"

#include <covey/query.h>

#define CVY_ROW(kind, verb, role, space, flags, serial_reason)                                               \
    case CVY_ACCESS_##kind: {                                                                                \
        _Static_assert(CVY_ACCESS_##kind < 32, "cvy_grant.allows has a bit for each kind");                  \
        return (cvy_term_traits){verb, CVY_ROLE_##role, CVY_SPACE_##space, flags, serial_reason};            \
    }

CVY_BEGIN_FULL_SWITCHES
cvy_term_traits cvy_traits_of(uint32_t access)
{
    const unsigned emits = CVY_TRAIT_CHANNEL | CVY_TRAIT_EMITS | CVY_TRAIT_WRITES;
    switch ((enum cvy_access)access) {
        CVY_ROW(READ, "read", COLUMN, COMPONENT, 0, NULL)
        CVY_ROW(WRITE, "write", COLUMN, COMPONENT, CVY_TRAIT_WRITES, NULL)
        CVY_ROW(WITH, "with", WITH, COMPONENT, 0, NULL)
        CVY_ROW(WITHOUT, "without", WITHOUT, COMPONENT, 0, NULL)
        CVY_ROW(LOOKUP, "look up", GRANT, COMPONENT, CVY_TRAIT_LOOKS_UP, NULL)
        CVY_ROW(LOOKUP_WRITE, "write by lookup", GRANT, COMPONENT, CVY_TRAIT_LOOKS_UP | CVY_TRAIT_WRITES,
                "writes by lookup")
        CVY_ROW(PARENT, "read parent's", GRANT, COMPONENT, CVY_TRAIT_PARENTS_FIRST, NULL)
        CVY_ROW(READ_RESOURCE, "read resource", GRANT, RESOURCE, 0, NULL)
        CVY_ROW(WRITE_RESOURCE, "write resource", GRANT, RESOURCE, CVY_TRAIT_WRITES, "writes resource")
        CVY_ROW(REDUCE, "reduce", GRANT, RESOURCE, emits | CVY_TRAIT_REPLACES, NULL)
        CVY_ROW(SEND, "send", GRANT, EVENTS, emits, NULL)
        CVY_ROW(RECEIVE, "receive", GRANT, EVENTS, CVY_TRAIT_CHANNEL, NULL)
        CVY_ROW(COLLECT, "collect", GRANT, LIST, emits | CVY_TRAIT_REPLACES, NULL)
        CVY_ROW(COLLECT_BY_KEY, "collect by key", GRANT, LIST, emits | CVY_TRAIT_REPLACES, NULL)
        CVY_ROW(READ_COLLECTED, "read collected", GRANT, LIST, CVY_TRAIT_CHANNEL, NULL)
        CVY_ROW(REACT, "react to", GRANT, COMPONENT, CVY_TRAIT_REACTS, NULL)
        CVY_ROW(INDEX, "read index of", GRANT, COMPONENT, CVY_TRAIT_NAMES_FIELD, NULL)
        CVY_ROW(WHERE, "where", WITH, COMPONENT, CVY_TRAIT_NAMES_FIELD, NULL)
        CVY_ROW(GROUP_BY, "group by", WITH, COMPONENT, CVY_TRAIT_NAMES_FIELD, NULL)
        CVY_ROW(ACCUMULATE, "accumulate", GRANT, COMPONENT, CVY_TRAIT_WRITES | CVY_TRAIT_SETTLES, NULL)
        CVY_ROW(RANK, "rank", GRANT, COMPONENT, CVY_TRAIT_WRITES | CVY_TRAIT_SETTLES, NULL)
    }
    return (cvy_term_traits){0};
}
CVY_END_FULL_SWITCHES
