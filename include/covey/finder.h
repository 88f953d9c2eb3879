/* Not part of the API: the tables that let cvy_get, cvy_has and cvy_lookup find a component without a call.
 * Random reads are bound by how many cache misses fit in the processor's window, so every load counts.
 *
 * Programs compile this in. A library that stores entities in another way leaves the shortcuts empty. */
#ifndef COVEY_FINDER_H
#define COVEY_FINDER_H

#include <covey/type.h>

/* One type's entry in a hash table with linear probing. It is empty if it has no columns. */
typedef struct cvy_shortcut_ {
    uint64_t check;
    char *const *columns; /* by table: the type's column, or null; for a tag, any address or null */
} cvy_shortcut_;

/* How the world's entity index begins. */
typedef struct CVY_MAY_ALIAS_ cvy_finder_index_ {
    const uint32_t *records; /* a generation, a table and a row for each id */
    size_t count;
} cvy_finder_index_;

/* A world begins with one, and a batch points to one. Its shortcuts follow it. Their number is fixed so that
 * the place of a type's shortcut is a constant; a type that finds no room is left to the library. */
typedef struct cvy_finder_ {
    /* Programs built with release 1.0 look for their shortcuts here. They find zeros, and call the library.
     */
    uint64_t zeros[98];
    const cvy_finder_index_ *index; /* an empty one while the caller must be checked or kept waiting */
    uint64_t reserved;
} cvy_finder_;

#define CVY_WORLD_SHORTCUTS_ 1024
#define CVY_BATCH_SHORTCUTS_ 64
#define CVY_SHORTCUT_HOME_(key) ((key) >> 36)

/* It differs for a type of another size. Even for a tag whose key is not known yet, it is not zero. */
#define CVY_SHORTCUT_CHECK_(key, type) ((key) + (type)->size + 1)

/* The key of a descriptor that the macros made. It is zero until the library has filled a key cache. */
static inline uint64_t cvy_key_(const cvy_type *type)
{
    return type->key || !type->key_cache_ ? type->key : CVY_READ_ONCE_(type->key_cache_);
}

/* Finds the entity's row and the type's column there, which is null if it lacks the type. False if the
 * library must be asked. */
static inline bool cvy_find_(const void *address, size_t shortcut_count, cvy_entity entity,
                             const cvy_type *type, const char **column, size_t *row)
{
    const cvy_finder_ *finder = CVY_CAST_(const cvy_finder_ *, address);
    const void *end = finder + 1;
    const cvy_shortcut_ *shortcuts = CVY_CAST_(const cvy_shortcut_ *, end);
    const uint64_t key = cvy_key_(type);
    uint64_t at = CVY_SHORTCUT_HOME_(key) % shortcut_count;
    char *const *columns = shortcuts[at].columns;
    while (CVY_RARELY_(shortcuts[at].check != CVY_SHORTCUT_CHECK_(key, type))) {
        if (!columns) {
            return false;
        }
        at = (at + 1) % shortcut_count;
        columns = shortcuts[at].columns;
    }
    const size_t id = entity & UINT32_MAX;
    if (CVY_RARELY_(id >= finder->index->count)) {
        return false;
    }
    const uint32_t *record = finder->index->records + 3 * id;
    if (CVY_RARELY_(record[0] != CVY_NUMBER_(uint32_t, entity >> 32))) {
        return false;
    }
    *column = columns[record[1]];
    *row = record[2];
    return true;
}

static inline bool cvy_find_value_(const void *address, size_t shortcut_count, cvy_entity entity,
                                   const cvy_type *type, const void **value)
{
    const char *column = CVY_NULL_;
    size_t row = 0;
    if (!cvy_find_(address, shortcut_count, entity, type, &column, &row)) {
        return false;
    }
    *value = CVY_RARELY_(!column) ? CVY_NULL_ : column + row * type->size;
    return true;
}

#endif
