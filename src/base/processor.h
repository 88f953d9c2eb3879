/* What the pool needs of the processor itself: a pause for spin loops, and the floating-point mode, which
 * fenv.h would read more slowly and only through libm. */
#ifndef COVEY_BASE_PROCESSOR_H
#define COVEY_BASE_PROCESSOR_H

#include <stdint.h>

/* Rounding, flush-to-zero and exception masks, without the sticky exception flags. */
typedef uint32_t cvy_float_mode;

#if defined(__SSE__)

static inline void cvy_pause(void)
{
    __builtin_ia32_pause();
}

/* The x87, which computes long double, has a rounding and a precision of its own. They need not agree with
 * MXCSR, and a mode keeps them above its 16 bits. */
#define CVY_X87_MODE_BITS 0xf00U
#define CVY_SSE_FLAG_BITS 0x3fU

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
