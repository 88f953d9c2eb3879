/* Finds the single rows that were written, for snapshots and cached hashes.
 *
 * A batch writes a whole chunk, and puts the epoch in the chunk's stamp. The host, merges and lookups write
 * single rows. Once a snapshot or a hash has asked about a table, such a write sets a dirty bit instead. When
 * the epoch ends, the bits are collected into a log, which is a ring. An entry that drops out of the ring is
 * folded into its chunk's stamp, and so are bits that lie too thick to be worth following one by one. So
 * memory is bounded, and a lack of it only makes the answer coarser.
 *
 * The invariant: if a value was written, or its row was filled, in some epoch, then a stamp or an entry with
 * that epoch or a later one covers it. What covers the entities' column covers every column. */
#ifndef COVEY_TABLES_WRITES_H
#define COVEY_TABLES_WRITES_H

#include "tables/table.h"

/* Rows of one block of one column that were written in one epoch. They may have been removed since. */
typedef struct cvy_write_entry {
    uint64_t rows; /* a bit for each */
    uint64_t epoch;
    uint32_t table;
    uint32_t word; /* the block's number times the table's `stored`, plus the column's */
} cvy_write_entry;

/* Entries are numbered from the world's start, and their epochs never fall. */
typedef struct cvy_write_log {
    cvy_write_entry *entries;
    size_t capacity; /* zero or a power of two */
    uint64_t begin, end;
} cvy_write_log;

static inline cvy_write_entry *cvy_write_log_at(const cvy_write_log *log, uint64_t number)
{
    return &log->entries[number & (log->capacity - 1)];
}

/* The number of the first entry with an epoch after `since`, or the log's end. */
uint64_t cvy_write_log_seek(const cvy_write_log *log, uint64_t since);

/* Sets the dirty bits of rows that have some, and the version of their chunks. Parts may call it at once. */
void cvy_writes_stamp(const cvy_table *table, const cvy_column *column, size_t row, size_t count,
                      uint64_t version);

/* Counts rows as filled in this epoch, but leaves their versions, so change filters see nothing. */
void cvy_writes_note_filled(const struct cvy_store *store, const cvy_table *table, size_t row, size_t count);

/* Moves all dirty bits into the log, and gives bits to the rows that have none yet. Whoever reads the log or
 * ends an epoch calls this first. False if memory for that ran out, which leaves the invariant whole. */
bool cvy_writes_collect(struct cvy_store *store);

/* Folds everything into the stamps, and frees the bits and the log. */
void cvy_writes_release(struct cvy_store *store);

#endif
