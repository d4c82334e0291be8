#include "base/number.h"

#include "base/ascii.h"

#include <math.h>
#include <stdlib.h>

/* Up to this many digits, one division gives the correctly rounded double. */
#define EXACT_DIGITS 15

static int compare_numbers(const void *left, const void *right)
{
    double one = *(const double *)left;
    double other = *(const double *)right;
    return (one > other) - (one < other);
}

locale_t plain_locale(void)
{
    /* glibc and musl hand out one static object for "C", so there is nothing to free. */
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

double power_of_ten(int exponent)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    return powers[exponent];
}

static bool scan_long_decimal(const char **cursor, double *value)
{
    char *end;
    double parsed = strtod_l(*cursor, &end, plain_locale());
    if (!isfinite(parsed))
        return false;
    *value = parsed;
    *cursor = end;
    return true;
}

bool scan_decimal(const char **cursor, double *value)
{
    const char *at = *cursor + (**cursor == '-' || **cursor == '+');
    uint64_t mantissa = 0;
    int digits = 0;
    int decimals = 0;
    for (; is_digit(*at); at++, digits++)
        mantissa = 10 * mantissa + (uint64_t)(*at - '0');
    if (*at == '.')
        for (at++; is_digit(*at); at++, decimals++)
            mantissa = 10 * mantissa + (uint64_t)(*at - '0');
    if (digits + decimals == 0)
        return false;
    if (digits + decimals > EXACT_DIGITS || *at == 'e' || *at == 'E')
        return scan_long_decimal(cursor, value);
    *value = (**cursor == '-' ? -1.0 : 1.0) * (double)mantissa / power_of_ten(decimals);
    *cursor = at;
    return true;
}

bool scan_integer(const char **cursor, int64_t *value)
{
    const char *at = *cursor + (**cursor == '-' || **cursor == '+');
    if (!is_digit(*at))
        return false;
    int64_t magnitude = 0;
    for (; is_digit(*at); at++) {
        if (__builtin_mul_overflow(magnitude, 10, &magnitude) ||
            __builtin_add_overflow(magnitude, *at - '0', &magnitude))
            return false;
    }
    *value = **cursor == '-' ? -magnitude : magnitude;
    *cursor = at;
    return true;
}

bool parse_decimal(const char *string, double *value)
{
    return scan_decimal(&string, value) && *string == '\0';
}

bool parse_integer(const char *string, int64_t *value)
{
    return scan_integer(&string, value) && *string == '\0';
}

double quantile(double *numbers, size_t count, double share)
{
    if (count == 0)
        return NAN;
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return numbers[(size_t)(share * (double)(count - 1))];
}
