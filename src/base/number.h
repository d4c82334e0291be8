/* Numbers from text, whatever the program's locale, and their quantiles. */
#pragma once

#include "base/ascii.h"

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The "C" locale. */
locale_t plain_locale(void);

/* 10^exponent, exactly, for an exponent of 0 to 18. */
static inline double power_of_ten(int exponent)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    return powers[exponent];
}

/* Read a finite decimal number at *cursor and move past it. False leaves the cursor alone. */
bool scan_decimal(const char **cursor, double *value);
bool scan_integer(const char **cursor, int64_t *value);

/*
 * scan_decimal() for inner loops, where it can: no sign, no exponent, and at most 15 digits, for
 * which one division gives the correctly rounded double.
 */
static inline bool scan_plain_decimal(const char **cursor, double *value)
{
    uint64_t mantissa = 0;
    const char *at = *cursor;
    for (; is_digit(*at); at++)
        mantissa = 10 * mantissa + (uint64_t)(*at - '0');
    ptrdiff_t digits = at - *cursor;
    int decimals = 0;
    if (*at == '.')
        for (at++; is_digit(*at); at++, decimals++)
            mantissa = 10 * mantissa + (uint64_t)(*at - '0');
    if (digits + decimals == 0 || digits + decimals > 15 || *at == 'e' || *at == 'E')
        return false;
    *value = (double)(int64_t)mantissa;
    if (decimals > 0)
        *value /= power_of_ten(decimals);
    *cursor = at;
    return true;
}

/* As scanning, where the number must be the whole string. */
bool parse_decimal(const char *string, double *value);
bool parse_integer(const char *string, int64_t *value);

/* Sorts the numbers. NaN if there are none. */
double quantile(double *numbers, size_t count, double share);
