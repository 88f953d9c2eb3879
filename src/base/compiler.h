/* The compiler hints and bit operations that the library uses. */
#ifndef COVEY_BASE_COMPILER_H
#define COVEY_BASE_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CVY_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define CVY_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* States an invariant that the compiler and analysers cannot see. UBSan checks it. */
#define CVY_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define CVY_NOINLINE __attribute__((noinline))
#define CVY_INLINE static inline __attribute__((always_inline))
/* To MinGW's gcc, plain printf is Microsoft's, which has no %zu. */
#if defined(__MINGW32__) && !defined(__clang__)
#define CVY_PRINTF(format_index) __attribute__((cold, format(gnu_printf, format_index, (format_index) + 1)))
#else
#define CVY_PRINTF(format_index) __attribute__((cold, format(printf, format_index, (format_index) + 1)))
#endif
#define CVY_PREFETCH(address) __builtin_prefetch(address)
#define CVY_PREFETCH_TO_L2(address) __builtin_prefetch(address, 0, 2)
/* No TLS model is forced. Under initial-exec, dlopen must fit all of a module's thread-local data into a
 * small reserve, which musl does not have. Linking into a program removes the calls that other models make.
 */
#define CVY_THREAD_LOCAL _Thread_local

#define CVY_CACHE_LINE 64
#define CVY_LENGTH(array) (sizeof(array) / sizeof *(array))
#define CVY_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CVY_MAX(a, b) ((a) > (b) ? (a) : (b))
#define CVY_CONTAINER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* `alignment` is a power of two. */
static inline size_t cvy_round_up(size_t value, size_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline size_t cvy_divide_up(size_t value, size_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

/* Unlike a comparison of pointers, this may be asked of any address. */
static inline bool cvy_lies_in(const void *address, const void *block, size_t size)
{
    return (uintptr_t)address - (uintptr_t)block < size;
}

/* `bits` is not zero. */
static inline unsigned cvy_lowest_bit(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

/* `bits` is not zero. */
static inline unsigned cvy_highest_bit(uint64_t bits)
{
    return 63U - (unsigned)__builtin_clzll(bits);
}

/* Without a -march flag, the compiler's builtin for this is a library call. */
static inline size_t cvy_count_bits(uint64_t bits)
{
    bits -= (bits >> 1) & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + ((bits >> 2) & UINT64_C(0x3333333333333333));
    bits = (bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (size_t)((bits * UINT64_C(0x0101010101010101)) >> 56);
}

/* The SplitMix64 finaliser: a bijection in which every input bit affects every output bit. */
static inline uint64_t cvy_mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

#endif
