/* Two ways for parallel batches to act on the same thing, with one result in any order: adding to another
 * entity's component, and bidding for a key.
 *
 * Both take effect when the system ends. Sums are also added when a `run` system's parallel-for returns.
 * Until then the system sees T as it was, or as it wrote it. For the graph, both terms write T on every
 * entity. An exclusive system can have neither. */
#ifndef COVEY_CONTENTION_H
#define COVEY_CONTENTION_H

#include <covey/batch.h>

#ifdef __cplusplus
extern "C" {
#endif

/* System, CVY_ACCUMULATE. Adds a value to an entity's T, field by field, or one of `values` to each of
 * `entities`. An entity that lacks T, or is dead or pending, is passed over. T consists of declared fields
 * that are all 32-bit or all 64-bit integers, and sums wrap around. A call for many is much the quicker. */
#define cvy_accumulate(batch, entity, T, ...)                                                                \
    cvy_accumulate_many(batch, CVY_LITERAL_(cvy_entity, {entity}), 1, T, CVY_LITERAL_(T, __VA_ARGS__))
#define cvy_accumulate_many(batch, entities, count, T, values)                                               \
    cvy_accumulate_type(batch, entities, count, CVY_TYPE(T), CVY_POINTER_(T, values))
CVY_API cvy_result cvy_accumulate_type(cvy_batch *batch, const cvy_entity *entities, size_t count,
                                       const cvy_type *type, const void *values);

enum cvy_bid_role {
    CVY_ABSTAINS,
    CVY_WANTS, /* the entity wants what the key stands for: a cell, a prey, a job */
    CVY_OFFERS /* the entity is one such thing, for one of those that want the key */
};

/* One entity's bid for a key. A system writes the first three members, and CVY_RANK the others, which are
 * zero for an entity that abstains. Prefabs, disabled entities and switched-off bids abstain. */
typedef struct cvy_bid {
    CVY_ALIGNAS_(8) uint64_t key;
    uint32_t role;      /* a cvy_bid_role */
    uint32_t priority;  /* the lowest goes first; among equals, the first in the order of a query */
    uint32_t rank;      /* from zero, among those of the same key and role */
    uint32_t rivals;    /* how many those are, itself included */
    cvy_entity partner; /* the entity of the same key and rank in the other role, or null */
} cvy_bid;

/* Declares Name as a component whose C type is cvy_bid. Members of cvy_type may follow. */
#define CVY_BID(...) CVY_EXPAND_(CVY_BID_(__VA_ARGS__, CVY_NO_OPTION_))
#define CVY_BID_(Name, ...)                                                                                  \
    typedef cvy_bid Name;                                                                                    \
    CVY_COMPONENT_(Name,                                                                                     \
                   .fields =                                                                                 \
                       CVY_FIELDS(CVY_FIELD(cvy_bid, key, CVY_U64), CVY_FIELD(cvy_bid, role, CVY_U32),       \
                                  CVY_FIELD(cvy_bid, priority, CVY_U32), CVY_FIELD(cvy_bid, rank, CVY_U32),  \
                                  CVY_FIELD(cvy_bid, rivals, CVY_U32), CVY_ENTITY_FIELD(cvy_bid, partner)),  \
                   __VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
