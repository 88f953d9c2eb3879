/* Puts the rows of a table in another order, through the commit. */
#ifndef COVEY_CHANGE_REORDER_H
#define COVEY_CHANGE_REORDER_H

#include "change/commit.h"

/* Consecutive rows that stay consecutive. */
typedef struct cvy_shift {
    uint32_t from, to, count;
} cvy_shift;

/* A new order. The strays go from the rows in `from` to those in `to`, which ascend. The other rows keep
 * their order, and those of them that move are in `shifts`, which ascend too. If every row is a stray, `to`
 * is null. */
typedef struct cvy_reordering {
    cvy_table *table;
    const uint32_t *from, *to;
    size_t stray_count;
    const cvy_shift *shifts;
    size_t shift_count;
} cvy_reordering;

/* The working memory that it takes. */
size_t cvy_reorder_bytes(const cvy_reordering *order);

/* It cannot fail, and spreads the work on a large table. */
void cvy_reorder(cvy_store *store, const cvy_reordering *order, char *room);

#endif
