/* What the pool needs of the processor itself: a pause for spin loops, and the floating-point mode, which
 * fenv.h would read more slowly and only through libm. */
#ifndef COVEY_BASE_PROCESSOR_H
#define COVEY_BASE_PROCESSOR_H

#include "base/compiler.h"

/* Rounding, flush-to-zero and exception masks, without the sticky exception flags. */
typedef uint32_t cvy_float_mode;

#define CVY_SSE_FLAG_BITS 0x3fU

#if defined(CVY_GNU_C) && defined(__SSE__) && !defined(__wasm__)

static inline void cvy_pause(void)
{
    __builtin_ia32_pause();
}

/* The x87, which computes long double, has a rounding and a precision of its own. They need not agree with
 * MXCSR, and a mode keeps them above its 16 bits. */
#define CVY_X87_MODE_BITS 0xf00U

static inline uint32_t cvy_x87_control(void)
{
    uint16_t control;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    return control;
}

static inline cvy_float_mode cvy_float_mode_get(void)
{
    return (__builtin_ia32_stmxcsr() & 0xffffU & ~CVY_SSE_FLAG_BITS) | (cvy_x87_control() & CVY_X87_MODE_BITS)
                                                                           << 16U;
}

static inline void cvy_float_mode_set(cvy_float_mode mode)
{
    __builtin_ia32_ldmxcsr((mode & 0xffffU) | (__builtin_ia32_stmxcsr() & CVY_SSE_FLAG_BITS));
    const uint16_t control = (uint16_t)((cvy_x87_control() & ~CVY_X87_MODE_BITS) | mode >> 16U);
    __asm__ volatile("fldcw %0" : : "m"(control) : "memory");
}

#elif defined(_M_X64) || (defined(_M_IX86_FP) && _M_IX86_FP >= 2)

/* MSVC never defines __SSE__. Its long double is a double, so all its arithmetic follows MXCSR. */

static inline void cvy_pause(void)
{
    _mm_pause();
}

static inline cvy_float_mode cvy_float_mode_get(void)
{
    return _mm_getcsr() & 0xffffU & ~CVY_SSE_FLAG_BITS;
}

static inline void cvy_float_mode_set(cvy_float_mode mode)
{
    _mm_setcsr(mode | (_mm_getcsr() & CVY_SSE_FLAG_BITS));
}

#elif defined(_M_ARM64) && !defined(CVY_GNU_C)

#define CVY_FPCR 0x5a20 /* ARM64_FPCR of winnt.h */

static inline void cvy_pause(void)
{
    __isb(_ARM64_BARRIER_SY);
}

static inline cvy_float_mode cvy_float_mode_get(void)
{
    return (cvy_float_mode)_ReadStatusReg(CVY_FPCR);
}

static inline void cvy_float_mode_set(cvy_float_mode mode)
{
    _WriteStatusReg(CVY_FPCR, mode);
}

#elif defined(__aarch64__)

static inline void cvy_pause(void)
{
    __asm__ volatile("isb"); /* `yield` takes no time on most cores */
}

static inline cvy_float_mode cvy_float_mode_get(void)
{
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return (cvy_float_mode)control;
}

static inline void cvy_float_mode_set(cvy_float_mode mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
}

#elif defined(__arm__) && defined(__ARM_FP)

/* FPSCR also holds the results of comparisons and the sticky flags, which are no part of a mode. */
#define CVY_FPSCR_MODE_BITS 0x07c09f00U

static inline void cvy_pause(void)
{
#if __ARM_ARCH >= 7
    __asm__ volatile("yield");
#endif
}

static inline uint32_t cvy_fpscr(void)
{
    uint32_t status = 0;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(status));
    return status;
}

static inline cvy_float_mode cvy_float_mode_get(void)
{
    return cvy_fpscr() & CVY_FPSCR_MODE_BITS;
}

static inline void cvy_float_mode_set(cvy_float_mode mode)
{
    __asm__ volatile("vmsr fpscr, %0" : : "r"((cvy_fpscr() & ~CVY_FPSCR_MODE_BITS) | mode) : "memory");
}

#else /* Elsewhere each thread keeps its own mode. */

static inline void cvy_pause(void)
{
}

static inline cvy_float_mode cvy_float_mode_get(void)
{
    return 0;
}

static inline void cvy_float_mode_set(cvy_float_mode mode)
{
    (void)mode;
}

#endif

#endif
