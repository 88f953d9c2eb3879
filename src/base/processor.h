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

static inline cvy_float_mode cvy_float_mode_get(void)
{
    return __builtin_ia32_stmxcsr() & ~0x3fU;
}

static inline void cvy_float_mode_set(cvy_float_mode mode)
{
    __builtin_ia32_ldmxcsr(mode | (__builtin_ia32_stmxcsr() & 0x3fU));
    /* Like fesetround, keep the x87's rounding in step: it governs long double, and fegetround reads it. */
    uint16_t x87 = 0;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    x87 = (uint16_t)((x87 & ~0xc00U) | (mode >> 3U & 0xc00U));
    __asm__ volatile("fldcw %0" : : "m"(x87) : "memory");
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
