/* Options that are given as text, described by tables. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Stores an option's value in `field`. A failure says what was expected: "a number". */
typedef bool option_parser(const char *value, void *field, struct error *expected);

struct option_spec {
    const char *name;       /* without the dashes; NULL ends a table */
    const char *value_name; /* "FILE"; NULL for a flag, whose field is a bool */
    const char *help;
    size_t offset;        /* of its field in the group's struct */
    option_parser *parse; /* NULL keeps the value as a const char * */
    char letter;
};

/* `value` is ignored for a flag. A failure says what was expected. */
bool option_set(const struct option_spec *option, const char *value, void *values,
                struct error *expected);

/* For parsers: a number from `least` to `most`. */
bool parse_in_range(const char *value, double least, double most, const char *unit, double *number,
                    struct error *expected);
bool parse_whole_in_range(const char *value, int least, int most, int *number,
                          struct error *expected);
bool parse_milliseconds(const char *value, double least_ms, double most_ms, double *time_s,
                        struct error *expected);
