/* Assertions of the library's own invariants. A failed one is a bug in Covey, never a user's mistake, which
 * gets an error in every build. The sanitizer builds define CVY_CHECK_INVARIANTS. Other builds only compile
 * the condition, so a user's debug build of Covey never aborts either. */
#ifndef COVEY_BASE_ASSERT_H
#define COVEY_BASE_ASSERT_H

#ifdef CVY_CHECK_INVARIANTS
#include <stdio.h>
#include <stdlib.h>

#define CVY_ASSERT(condition)                                                                                \
    ((condition) ? (void)0                                                                                   \
                 : ((void)fprintf(stderr, "%s:%d: broken invariant: %s\n", __FILE__, __LINE__, #condition),  \
                    abort()))
#else
#define CVY_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

#endif
