/* Numbers from text, whatever the program's locale, and their quantiles. */
#pragma once

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The "C" locale. */
locale_t plain_locale(void);

/* 10^exponent, exactly, for an exponent of 0 to 18. */
double power_of_ten(int exponent);

/* Read a finite decimal number at *cursor and move past it. False leaves the cursor alone. */
bool scan_decimal(const char **cursor, double *value);
bool scan_integer(const char **cursor, int64_t *value);

/* The same, where the number must be the whole string. */
bool parse_decimal(const char *string, double *value);
bool parse_integer(const char *string, int64_t *value);

/* Sorts the numbers. NaN if there are none. */
double quantile(double *numbers, size_t count, double share);
