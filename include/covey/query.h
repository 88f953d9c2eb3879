/* Terms, which say what is matched and what may be touched, and queries, which keep a list of them. */
#ifndef COVEY_QUERY_H
#define COVEY_QUERY_H

#include <covey/world.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVY_MAX_TERMS 4096
#define CVY_CHUNK_ROWS 1024

typedef struct cvy_batch cvy_batch;
typedef void (*cvy_batch_fn)(cvy_batch *batch);

/* A plain handle, which may be stored in a component. Zero is null. */
typedef uint64_t cvy_query;

/* One for each of the term macros below. */
enum cvy_access {
    CVY_ACCESS_READ = 1,
    CVY_ACCESS_WRITE,
    CVY_ACCESS_WITH,
    CVY_ACCESS_WITHOUT,
    CVY_ACCESS_LOOKUP,
    CVY_ACCESS_LOOKUP_WRITE,
    CVY_ACCESS_PARENT,
    CVY_ACCESS_READ_RESOURCE,
    CVY_ACCESS_WRITE_RESOURCE,
    CVY_ACCESS_REDUCE,
    CVY_ACCESS_SEND,
    CVY_ACCESS_RECEIVE,
    CVY_ACCESS_COLLECT,
    CVY_ACCESS_COLLECT_BY_KEY,
    CVY_ACCESS_READ_COLLECTED,
    CVY_ACCESS_REACT,
    CVY_ACCESS_INDEX,
    CVY_ACCESS_WHERE,
    CVY_ACCESS_GROUP_BY,
    CVY_ACCESS_ACCUMULATE,
    CVY_ACCESS_RANK
};

/* Flags of read, write and with terms, unless their comment says otherwise. */
enum cvy_term_flag {
    CVY_OPTIONAL = 1, /* matches with or without the component; its column is then null */
    /* Only chunks in which this, or another such term's column, was written or that got new rows, since the
     * system last ran or the host last iterated the query. With CVY_PARENT, also the rows whose parent has
     * changed or is visited. */
    CVY_CHANGED = 2,
    CVY_OFF = 4,       /* enableable types: the rows that are switched off, rather than on */
    CVY_ON_OR_OFF = 8, /* enableable types: all rows */
    /* On any one term, for the whole query: where switches or depths leave gaps, a batch spans them, and
     * lists the rows that pass in `batch->rows`. Without it, each run of adjacent rows is a batch. */
    CVY_ROW_LIST = 16,
    /* Collecting and reducing terms: adds to what earlier systems gave. The list or total starts afresh once
     * a tick, at the turn of the first system with this flag, even if that is skipped. */
    CVY_APPEND = 32
};

/* A flag: of the terms that share a number (1 to 65535), at least one must match. Any other number gives a
 * flag that is refused. Evaluates `number` twice. */
#define CVY_ANY_OF(number)                                                                                   \
    (CVY_NUMBER_(uint64_t, number) - 1 < 65535 ? CVY_NUMBER_(uint32_t, number) << 16 : 1U << 15)

typedef struct cvy_term {
    const cvy_type *type;
    uint32_t access; /* a cvy_access */
    uint32_t flags;
    /* The address of a cvy_field_value, for the terms that name a field; a lookup's query, if it has one. */
    uint64_t reserved;
} cvy_term;

/* A declared field's name, and a value as cvy_holders takes it. */
typedef struct cvy_field_value {
    const char *field;
    uint64_t value;
} cvy_field_value;

typedef struct cvy_terms {
    const cvy_term *items;
    size_t count;
} cvy_terms;

/* A list of terms. In C it lasts to the end of its block; in C++, until its line next runs on this thread. */
#define CVY_TERMS(...) CVY_LIST_(cvy_terms, cvy_term, __VA_ARGS__)

/* Terms that match. The first three take flags too: CVY_READ(Mass, CVY_OPTIONAL | CVY_CHANGED). CVY_WITH and
 * CVY_WITHOUT give no access, and CVY_WITHOUT means absent, not switched off. */
#define CVY_READ(...) CVY_EXPAND_(CVY_TERM_(CVY_ACCESS_READ, __VA_ARGS__, 0, 0))
#define CVY_WRITE(...) CVY_EXPAND_(CVY_TERM_(CVY_ACCESS_WRITE, __VA_ARGS__, 0, 0))
#define CVY_WITH(...) CVY_EXPAND_(CVY_TERM_(CVY_ACCESS_WITH, __VA_ARGS__, 0, 0))
#define CVY_WITHOUT(T) CVY_TERM_(CVY_ACCESS_WITHOUT, T, 0, 0)

/* Matches the entities that have this value in a declared field of T, or in that field of one of its items:
 * CVY_WHERE(Team, number, 2). The value is as cvy_holders takes it, or the null entity. This counts as
 * reading all of T. */
#define CVY_WHERE(T, field, value) CVY_FIELD_TERM_(CVY_ACCESS_WHERE, T, #field, value)

/* Matches the entities that have T, and cuts batches so that each has one value of a declared field, which is
 * one integer, bool, entity or text. A query has one such term at most. It counts as reading T, but only a
 * read term gives the column. */
#define CVY_GROUP_BY(T, field) CVY_FIELD_TERM_(CVY_ACCESS_GROUP_BY, T, #field, 0)

/* Terms that only declare, for systems and entity jobs; batch.h has the call that each allows. Leave to write
 * is also leave to read. Collecting and reducing take a flag: CVY_COLLECT(Hit, CVY_APPEND). */
#define CVY_LOOKUP(T) CVY_TERM_(CVY_ACCESS_LOOKUP, T, 0, 0)
#define CVY_LOOKUP_WRITE(T) CVY_TERM_(CVY_ACCESS_LOOKUP_WRITE, T, 0, 0)
#define CVY_PARENT(T) CVY_TERM_(CVY_ACCESS_PARENT, T, 0, 0) /* also runs parents before their children */
#define CVY_READ_RESOURCE(T) CVY_TERM_(CVY_ACCESS_READ_RESOURCE, T, 0, 0)
#define CVY_WRITE_RESOURCE(T) CVY_TERM_(CVY_ACCESS_WRITE_RESOURCE, T, 0, 0)
#define CVY_REDUCE(...) CVY_EXPAND_(CVY_TERM_(CVY_ACCESS_REDUCE, __VA_ARGS__, 0, 0))
#define CVY_SEND(T) CVY_TERM_(CVY_ACCESS_SEND, T, 0, 0)
#define CVY_RECEIVE(T) CVY_TERM_(CVY_ACCESS_RECEIVE, T, 0, 0)
#define CVY_COLLECT(...) CVY_EXPAND_(CVY_TERM_(CVY_ACCESS_COLLECT, __VA_ARGS__, 0, 0))
#define CVY_COLLECT_BY_KEY(...) CVY_EXPAND_(CVY_TERM_(CVY_ACCESS_COLLECT_BY_KEY, __VA_ARGS__, 0, 0))
#define CVY_READ_COLLECTED(T) CVY_TERM_(CVY_ACCESS_READ_COLLECTED, T, 0, 0)
#define CVY_REACT(T) CVY_TERM_(CVY_ACCESS_REACT, T, 0, 0) /* see reactions.h; not for entity jobs */
#define CVY_INDEX(T, field) CVY_FIELD_TERM_(CVY_ACCESS_INDEX, T, #field, 0) /* see index.h */
#define CVY_ACCUMULATE(T) CVY_TERM_(CVY_ACCESS_ACCUMULATE, T, 0, 0)         /* see contention.h */
#define CVY_RANK(T) CVY_TERM_(CVY_ACCESS_RANK, T, 0, 0)                     /* see contention.h */

/* Lookups that find only the entities that a query matches, and so conflict only with what can meet that
 * query. It has no changed, enableable, sparse or value term, and cannot be destroyed before the system. All
 * of a system's lookups of one type name the same query. */
#define CVY_LOOKUP_IN(T, query) CVY_SCOPED_TERM_(CVY_ACCESS_LOOKUP, T, query)
#define CVY_LOOKUP_WRITE_IN(T, query) CVY_SCOPED_TERM_(CVY_ACCESS_LOOKUP_WRITE, T, query)

/* Host. Makes a query from terms that match; null matches every visible entity. Valid until destroyed. Zero
 * on failure. */
CVY_API cvy_query cvy_query_create(cvy_world *world, const cvy_terms *terms);

/* Host. Ends a query that no system uses. Its handle is an error from then on. */
CVY_API cvy_result cvy_query_destroy(cvy_world *world, cvy_query query);

/* Reader or system. The entities that match, and the chunks that hold them. A system must declare a query
 * that has a changed, enableable, sparse or value term in its `queries`. */
CVY_API size_t cvy_query_count(cvy_world *world, cvy_query query);
CVY_API size_t cvy_query_chunks(cvy_world *world, cvy_query query);

/* Reader or system, likewise. Copies up to `capacity` matches, in order, and returns how many there are. */
CVY_API size_t cvy_query_entities(cvy_world *world, cvy_query query, cvy_entity *out, size_t capacity);

/* Host. Calls `each` for every batch, in order, on this thread. It may read and overwrite through the world,
 * but makes structural changes as commands, which apply at the next sync point. This is no Reader call, even
 * if the terms only read: it moves the query's change filter on, and may record commands. */
CVY_API cvy_result cvy_query_each(cvy_world *world, cvy_query query, cvy_batch_fn each, void *context);

/* Host. Calls `visit` for each entity that matches now and is still alive at its turn, as one that awaits
 * cleanup is. It may change the world freely. If it calls cvy_world_fail, the visits stop and this returns
 * CVY_ERROR_CALLBACK. */
CVY_API cvy_result cvy_query_visit(cvy_world *world, cvy_query query,
                                   void (*visit)(cvy_world *world, cvy_entity entity, void *context),
                                   void *context);

/* Host. The same in a random order, each as likely as any other, which follows from the seed and the number
 * of matches alone. For a new order in each tick, give a new seed. */
CVY_API cvy_result cvy_query_visit_shuffled(cvy_world *world, cvy_query query, uint64_t seed,
                                            void (*visit)(cvy_world *world, cvy_entity entity, void *context),
                                            void *context);

/* Host. What entity.h does to one entity, done to all that match, table by table. */
#define cvy_add_all(world, query, T) cvy_add_all_type(world, query, CVY_TYPE(T))
#define cvy_set_all(world, query, T, ...)                                                                    \
    cvy_set_all_type(world, query, CVY_TYPE(T), CVY_LITERAL_(T, __VA_ARGS__))
#define cvy_set_all_from(world, query, T, pointer)                                                           \
    cvy_set_all_type(world, query, CVY_TYPE(T), CVY_NULLABLE_(T, pointer))
#define cvy_remove_all(world, query, T) cvy_remove_all_type(world, query, CVY_TYPE(T))
#define cvy_enable_all(world, query, T, on) cvy_enable_all_type(world, query, CVY_TYPE(T), on)
CVY_API cvy_result cvy_add_all_type(cvy_world *world, cvy_query query, const cvy_type *type);
CVY_API cvy_result cvy_set_all_type(cvy_world *world, cvy_query query, const cvy_type *type,
                                    const void *data);
CVY_API cvy_result cvy_remove_all_type(cvy_world *world, cvy_query query, const cvy_type *type);
CVY_API cvy_result cvy_enable_all_type(cvy_world *world, cvy_query query, const cvy_type *type, bool on);
CVY_API cvy_result cvy_destroy_all(cvy_world *world, cvy_query query);

#ifdef __cplusplus
}
#endif

#endif
