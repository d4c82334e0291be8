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

/* Puts the digits at `at` behind those of the number, which may wrap. Returns where they end. */
static inline const char *append_digits(const char *at, uint64_t *number)
{
    for (uint64_t digit; (digit = (unsigned char)*at - (uint64_t)'0') < 10; at++)
        *number = 10 * *number + digit;
    return at;
}

/*
 * scan_decimal() for inner loops, where it can: no sign, no exponent, and at most 15 digits, for
 * which one division gives the correctly rounded double.
 */
static inline bool scan_plain_decimal(const char **cursor, double *value)
{
    uint64_t mantissa = 0;
    const char *at = append_digits(*cursor, &mantissa);
    ptrdiff_t digits = at - *cursor;
    ptrdiff_t decimals = 0;
    if (*at == '.') {
        const char *fraction = at + 1;
        at = append_digits(fraction, &mantissa);
        decimals = at - fraction;
    }
    if (digits + decimals == 0 || digits + decimals > 15 || *at == 'e' || *at == 'E')
        return false;
    *value = (double)(int64_t)mantissa;
    if (decimals > 0)
        *value /= power_of_ten((int)decimals);
    *cursor = at;
    return true;
}

/* As scanning, where the number must be the whole string. */
bool parse_decimal(const char *string, double *value);
bool parse_integer(const char *string, int64_t *value);

/* Sorts the numbers. NaN if there are none. */
double quantile(double *numbers, size_t count, double share);
