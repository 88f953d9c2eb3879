/* Not part of the API: the cache that lets cvy_get and cvy_lookup find a component without a call. Random
 * reads are bound by how many cache misses fit in the processor's window, so every load counts.
 *
 * Programs compile this in. A library that stores entities in another way leaves it all zero. */
#ifndef COVEY_FINDER_H
#define COVEY_FINDER_H

#include <covey/type.h>

#define CVY_SHORTCUT_(key) ((key) >> 32 & 15)

typedef struct cvy_shortcut_ {
    uint64_t key_plus_size;
    char *const *columns; /* the type's column in each table, or null */
    /* Only programs built with release 1.0 read these. They prefetch `guess`; the others are zero. */
    uintptr_t guess;
    size_t guess_stride;
    cvy_entity first_sure;
    uint64_t sure_count;
} cvy_shortcut_;

/* A world begins with one. */
typedef struct cvy_finder_ {
    const uint32_t *records; /* a generation, a table and a row for each entity index */
    size_t record_count;
    cvy_shortcut_ shortcuts[16];
} cvy_finder_;

/* Loads all that cvy_find_ needs, to no effect. Done before it and again after the call that it may lead to,
 * this lets the compiler keep the finder in registers throughout a loop. */
static inline void cvy_finder_load_(const cvy_finder_ *finder, const cvy_type *type)
{
    const cvy_shortcut_ *shortcut = &finder->shortcuts[CVY_SHORTCUT_(type->key)];
    CVY_LOAD_(finder->records);
    CVY_LOAD_(finder->record_count);
    CVY_LOAD_(shortcut->key_plus_size);
    CVY_LOAD_(shortcut->columns);
}

/* False if the library must be asked. */
static inline bool cvy_find_(const cvy_finder_ *finder, cvy_entity entity, const cvy_type *type,
                             const void **value)
{
    const size_t index = entity & UINT32_MAX;
    const cvy_shortcut_ shortcut = finder->shortcuts[CVY_SHORTCUT_(type->key)];
    const uint32_t *record = finder->records;
    const size_t record_count = finder->record_count;
    cvy_finder_load_(finder, type);
    if (CVY_RARELY_(shortcut.key_plus_size != type->key + type->size)) {
        return false;
    }
    if (CVY_RARELY_(index >= record_count)) {
        return false;
    }
    record += 3 * index;
    if (CVY_RARELY_(record[0] != entity >> 32)) {
        return false;
    }
    const char *column = shortcut.columns[record[1]];
    const size_t row = record[2];
    *value = CVY_RARELY_(!column) ? CVY_NULL_ : column + row * type->size;
    return true;
}

#endif
