/* Questions about a type's descriptor, the cvy_type that a program gives, that need no world. Any thread may
 * ask them. */
#ifndef COVEY_TYPES_DESCRIPTOR_H
#define COVEY_TYPES_DESCRIPTOR_H

#include "base/compiler.h"
#include "types/fields.h"

#include <covey/type.h>

#include <stdatomic.h>
#include <string.h>

/* The members up to `context` are in every descriptor. A later one may be read only through CVY_LATER_MEMBER
 * or cvy_type_read. */
#define CVY_LEAST_TYPE_SIZE (offsetof(cvy_type, context) + sizeof(void *))

/* A member that comes after `context`, or zero if the descriptor lacks it. */
#define CVY_LATER_MEMBER(type, member)                                                                       \
    ((type)->descriptor_size >= offsetof(cvy_type, member) + sizeof((type)->member) ? (type)->member : 0)

/* A copy of a descriptor, with zero for the members that it lacks. */
static inline cvy_type cvy_type_read(const cvy_type *type)
{
    cvy_type whole = {0};
    const size_t size = CVY_MAX(type->descriptor_size, CVY_LEAST_TYPE_SIZE);
    memcpy(&whole, type, CVY_MIN(size, sizeof whole));
    return whole;
}

/* For cvy_sort of an array of pointers to descriptors. */
static inline bool cvy_type_name_precedes(const void *a, const void *b)
{
    return strcmp((*(const cvy_type *const *)a)->name, (*(const cvy_type *const *)b)->name) < 0;
}

/* Null unless the macros gave the descriptor a place for its key. A copy that was renamed has none. Relaxed:
 * every thread that writes there writes the same value. */
static inline _Atomic uint64_t *cvy_key_cache_of(const cvy_type *type)
{
    uint64_t *cache = CVY_LATER_MEMBER(type, key_cache_);
    return cache && type->name == (const char *)(cache + 1) ? (_Atomic uint64_t *)cache : NULL;
}

/* The descriptor's key if that takes no hashing, and otherwise zero. */
CVY_INLINE uint64_t cvy_known_key_of(const cvy_type *type)
{
    if (CVY_LIKELY(type->key)) {
        return type->key;
    }
    _Atomic uint64_t *cache = cvy_key_cache_of(type);
    return cache ? atomic_load_explicit(cache, memory_order_relaxed) : 0;
}

/* Hashes the name of a descriptor that has no key, unless its key cache is filled, and fills that. */
uint64_t cvy_key_compute(const cvy_type *type);

static inline uint64_t cvy_key_of(const cvy_type *type)
{
    return CVY_LIKELY(type->key) ? type->key : cvy_key_compute(type);
}

static inline size_t cvy_field_count(const cvy_type *type)
{
    return type->fields ? type->fields->count : 0;
}

/* The size of what the type's fields describe: a value, or a buffer's item. */
static inline size_t cvy_described_size(const cvy_type *type)
{
    return type->item_size ? type->item_size : type->size;
}

/* True for a buffer, or a type with a copy or destroy hook: its values own something beyond their bytes. */
static inline bool cvy_type_owns(const cvy_type *type)
{
    return type->item_size || type->copy || type->destroy;
}

/* A bit for each hook that the type has. */
static inline unsigned cvy_hook_set_of(const cvy_type *type)
{
    return (type->copy ? 1U : 0) | (type->destroy ? 2U : 0) | (type->save ? 4U : 0) | (type->load ? 8U : 0);
}

static inline bool cvy_type_has_hooks(const cvy_type *type)
{
    return cvy_hook_set_of(type) != 0;
}

/* True if adding, setting or removing the type changes nothing but bytes in one entity's row: it runs no
 * hook, allocates nothing for the value, reaches no other entity and ends none. This is the only meaning of
 * "plain". The merge orders rows by it, so released programs' hashes depend on it. */
static inline bool cvy_type_is_plain(const cvy_type *type)
{
    return !(type->item_size | (uintptr_t)type->copy | (uintptr_t)type->destroy |
             (type->kind & (CVY_CLEANUP | CVY_INHERITED | CVY_MANAGED_ | CVY_SPARSE | CVY_LOCAL)));
}

/* A local type is sparse, whether or not it says so. */
static inline bool cvy_type_is_sparse(const cvy_type *type)
{
    return (type->kind & (CVY_SPARSE | CVY_LOCAL)) != 0;
}

static inline bool cvy_type_is_local(const cvy_type *type)
{
    return (type->kind & CVY_LOCAL) != 0;
}

/* cvy_type_key of a text that ends at its first zero byte, or after `size` bytes. */
uint64_t cvy_text_hash(const char *text, size_t size);

/* Null, or what is wrong with a descriptor, as words to follow "type NAME". */
const char *cvy_type_fault(const cvy_type *type, cvy_result *code);

/* Null, or how two sound descriptors of one key contradict each other, as words to follow "has another". */
const char *cvy_type_conflict(const cvy_type *known, const cvy_type *type);

#endif
