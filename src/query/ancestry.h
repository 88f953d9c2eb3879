/* A system that runs parents first keeps an ancestry: for each row that it matches, the row's depth in the
 * hierarchy and the place of its parent. The journal says which entities moved or got another parent, and the
 * next refresh looks only at those and at what hangs from them.
 *
 * An ancestry belongs to one system, so a refresh needs no lock, and costs nothing for tables that the system
 * does not match. It is a cache: nothing observable may depend on what it had kept. */
#ifndef COVEY_QUERY_ANCESTRY_H
#define COVEY_QUERY_ANCESTRY_H

#include "change/journal.h"
#include "query/mask.h"
#include "query/query.h"

/* A row of a table, which is given by id. A root's parent is at row zero of nowhere. */
typedef struct cvy_place {
    uint32_t table, row;
} cvy_place;

/* Null if there is no parent at the place, or it has no value of the type. */
static inline const void *cvy_parent_value(const cvy_column_list *type, cvy_place parent)
{
    const char *column = type->items[parent.table];
    const size_t size = type->component->type.size;
    return column && size ? column + parent.row * size : NULL;
}

/* A layer is the rows of one chunk that have one depth. A root's depth is one. */
typedef struct cvy_layer {
    uint32_t depth, count;
    cvy_mask rows;
} cvy_layer;

enum {
    CVY_MOST_PARENT_CHUNKS = 64
};

/* A chunk that holds parents of another chunk's rows. Both sets have a bit for each word of a mask. */
typedef struct cvy_parent_chunk {
    cvy_place first;
    uint16_t parent_words, child_words; /* where those parents lie, and where their children do */
} cvy_parent_chunk;

typedef struct cvy_ancestry_chunk {
    CVY_VECTOR(cvy_layer) layers; /* in no order, and none is empty */
    bool has_layers;              /* or else they must be made again from the depths */

    /* The rest serves change filters: see query/descendants.c. */
    bool has_parent_chunks;
    uint16_t news_words;         /* the words of `news` that are not zero */
    uint32_t parent_chunk_count; /* above CVY_MOST_PARENT_CHUNKS, they were too many to list */
    cvy_parent_chunk parent_chunks[CVY_MOST_PARENT_CHUNKS];
    cvy_mask news; /* the rows whose children the current plan must visit */
} cvy_ancestry_chunk;

/* What an ancestry knows of one table that has links. */
typedef struct cvy_ancestry_table {
    const cvy_table *table;
    CVY_VECTOR(uint32_t) depths; /* by row. Zero is unknown, which no depth is after a refresh. */
    CVY_VECTOR(cvy_place) parents;
    CVY_VECTOR(const void *) parent_values; /* of the first of the parent types; null where there is none */
    CVY_VECTOR(cvy_ancestry_chunk) chunks;  /* those beyond the rows keep their memory */
    size_t first_new;                       /* the rows from here on were added by the current refresh */
    bool is_followed;
} cvy_ancestry_table;

typedef struct cvy_ancestry_note {
    cvy_entity entity;
    bool has_new_parent; /* or else it moved, which changes no depth */
} cvy_ancestry_note;

/* Where a table's column of the first parent type was when the parent values were worked out. */
typedef struct cvy_parent_column {
    const char *data;
    bool holds_parents;
} cvy_parent_column;

typedef struct cvy_ancestry {
    cvy_subscriber subscriber;
    CVY_VECTOR(cvy_ancestry_table *) by_table; /* by id; null for most */
    CVY_VECTOR(cvy_ancestry_table *) followed; /* those that had rows at the last refresh */
    CVY_VECTOR(cvy_ancestry_note) notes;       /* what the journal has said since */
    /* The most notes, and the most entities to walk over for them, that cost less than starting again. */
    size_t budget;
    bool is_void;      /* the next refresh starts again */
    uint64_t revision; /* advances whenever the depth of a row that stayed in place may have changed */

    CVY_VECTOR(const cvy_column_list *) parent_types; /* those that the system reads from parents */
    const cvy_column_list *value_type;                /* the type that the parent values have */
    CVY_VECTOR(cvy_parent_column) parent_columns;     /* by table id */
    cvy_table_ids parent_tables;                      /* those that hold parents */

    /* By table id: while a change filter is applied, the chunks of the tables that its query matches. */
    CVY_VECTOR(const cvy_ancestry_chunk *) matched_chunks;
    uint64_t work; /* counts the entities that it has looked at. Only the tests of cost read it. */

    /* Working memory of a refresh: forgotten rows, and the depths of ancestors in other tables. */
    CVY_VECTOR(cvy_place) forgotten;
    cvy_map other_depths;
    cvy_entity_list others;
} cvy_ancestry;

/* The driving thread calls these three. Creating returns null if memory runs out; the others accept null. */
cvy_ancestry *cvy_ancestry_create(cvy_store *store);
void cvy_ancestry_trim(cvy_store *store, cvy_ancestry *self);
void cvy_ancestry_destroy(cvy_store *store, cvy_ancestry *self);

/* Makes the ancestry right for the query's tables that have links and rows. False if memory runs out. */
bool cvy_ancestry_refresh(const cvy_store *store, cvy_ancestry *self, const cvy_query_record *query);

/* Null unless the ancestry follows the table of this id. */
static inline cvy_ancestry_table *cvy_ancestry_of(const cvy_ancestry *self, size_t id)
{
    cvy_ancestry_table *known = id < self->by_table.count ? self->by_table.items[id] : NULL;
    return known && known->is_followed ? known : NULL;
}

#endif
