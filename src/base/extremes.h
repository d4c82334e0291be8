/* fmin() and fmax(), which ignore a NaN, without the call into libm that x86 needs for them. */
#pragma once

#include <math.h>

static inline double lesser(double left, double right)
{
    if (__builtin_expect(isnan(right), 0))
        return left;
    return left < right ? left : right;
}

/* greater(value, 0) of a finite value, with no branch for noisy readings to mispredict. */
static inline double positive_part(double value)
{
    return (value + fabs(value)) / 2;
}

static inline double greater(double left, double right)
{
    if (__builtin_expect(isnan(right), 0))
        return left;
    return left > right ? left : right;
}

static inline double confined(double value, double low, double high)
{
    return lesser(greater(value, low), high);
}
