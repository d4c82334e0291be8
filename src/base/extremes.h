/* fmin() and fmax(), which ignore a NaN, without the call into libm that x86 needs for them. */
#pragma once

#include <math.h>

static inline double lesser(double left, double right)
{
    if (__builtin_expect(isnan(right), 0))
        return left;
    return left < right ? left : right;
}

static inline double greater(double left, double right)
{
    if (__builtin_expect(isnan(right), 0))
        return left;
    return left > right ? left : right;
}
