/* The compiler hints and bit operations that the library uses, in GNU C and in MSVC's dialect. No file
 * outside src/base/ uses an extension of either, which tools/check_dialect.py checks. */
#ifndef COVEY_BASE_COMPILER_H
#define COVEY_BASE_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-cl knows GNU C, though it does not define __GNUC__. */
#if defined(__GNUC__) || defined(__clang__)
#define CVY_GNU_C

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
#define CVY_PREFETCH_TO_WRITE(address) __builtin_prefetch(address, 1)
/* Stands before a loop of eight turns. */
#define CVY_UNROLL_8 _Pragma("GCC unroll 8")
/* Between these, a switch over an enum that has no default and lacks a case does not compile. */
#define CVY_BEGIN_FULL_SWITCHES _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic error \"-Wswitch\"")
#define CVY_END_FULL_SWITCHES _Pragma("GCC diagnostic pop")
/* cvy_count_bits for 32 bits, as a constant expression. */
#define CVY_COUNT_BITS(bits) __builtin_popcount(bits)
#define CVY_IS_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
/* No TLS model is forced. Under initial-exec, dlopen must fit all of a module's thread-local data into a
 * small reserve, which musl does not have. Linking into a program removes the calls that other models make.
 */
#define CVY_THREAD_LOCAL _Thread_local

#elif defined(_MSC_VER)

#include <intrin.h>

#define CVY_LIKELY(condition) (!!(condition))
#define CVY_UNLIKELY(condition) (!!(condition))
#define CVY_ASSUME(condition) __assume(condition)
#define CVY_NOINLINE __declspec(noinline)
#define CVY_INLINE static __forceinline
#define CVY_PRINTF(format_index)
#ifdef _M_ARM64
#define CVY_PREFETCH(address) __prefetch(address)
#define CVY_PREFETCH_TO_L2(address) __prefetch(address)
#else
#define CVY_PREFETCH(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#define CVY_PREFETCH_TO_L2(address) _mm_prefetch((const char *)(address), _MM_HINT_T1)
#endif
#define CVY_PREFETCH_TO_WRITE(address) CVY_PREFETCH(address)
#define CVY_UNROLL_8
#define CVY_BEGIN_FULL_SWITCHES __pragma(warning(push)) __pragma(warning(error : 4062))
#define CVY_END_FULL_SWITCHES __pragma(warning(pop))
/* The product and the mask put each of twelve bits in a digit of base 32, and the remainder sums the digits.
 */
#define CVY_COUNT_12_BITS(bits) ((((bits)&0xfffU) * 0x1001001001001ULL & 0x84210842108421ULL) % 31)
#define CVY_COUNT_BITS(bits)                                                                                 \
    ((int)(CVY_COUNT_12_BITS(bits) + CVY_COUNT_12_BITS((bits) >> 12) + CVY_COUNT_12_BITS((bits) >> 24)))
#define CVY_IS_LITTLE_ENDIAN 1
#define CVY_THREAD_LOCAL __declspec(thread)

#else
#error "Covey needs GCC, Clang or MSVC"
#endif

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
#ifdef CVY_GNU_C
    return (unsigned)__builtin_ctzll(bits);
#elif defined(_WIN64)
    unsigned long index = 0;
    _BitScanForward64(&index, bits);
    return index;
#else
    unsigned long index = 0;
    if (_BitScanForward(&index, (uint32_t)bits))
        return index;
    _BitScanForward(&index, (uint32_t)(bits >> 32));
    return index + 32;
#endif
}

/* `bits` is not zero. */
static inline unsigned cvy_highest_bit(uint64_t bits)
{
#ifdef CVY_GNU_C
    return 63U - (unsigned)__builtin_clzll(bits);
#elif defined(_WIN64)
    unsigned long index = 0;
    _BitScanReverse64(&index, bits);
    return index;
#else
    unsigned long index = 0;
    if (_BitScanReverse(&index, (uint32_t)(bits >> 32)))
        return index + 32;
    _BitScanReverse(&index, (uint32_t)bits);
    return index;
#endif
}

/* Sets `product`, which means nothing if it overflowed. */
CVY_INLINE bool cvy_product_overflows(uint64_t first, uint64_t second, uint64_t *product)
{
#ifdef CVY_GNU_C
    return __builtin_mul_overflow(first, second, product);
#else
    *product = first * second;
    return second && first > UINT64_MAX / second;
#endif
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
