/* cmocka, with the headers it needs and a comparison of doubles. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* base/error.h has a fail() of its own. */
#undef fail
#undef fail_msg
#define fail_msg(format, ...) (print_error(format "\n", ##__VA_ARGS__), _fail(__FILE__, __LINE__))

/* Fails unless actual is within tolerance of expected. NaN always fails. */
#define assert_near(actual, expected, tolerance)                                                   \
    check_near((actual), (expected), (tolerance), #actual, __FILE__, __LINE__)

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line);
