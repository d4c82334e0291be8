/* Command lines, described by tables. The same tables make --help. */
#pragma once

#include "tools/common/console.h"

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

/* A table of options, and the struct that they fill. */
struct option_group {
    const struct option_spec *options; /* NULL ends a list of groups */
    void *values;
};

struct usage {
    const char *command;  /* "run" */
    const char *synopsis; /* what follows the command; one form per line */
    const char *about;    /* one paragraph per line */
    const char *examples; /* one per line */
    bool wraps_command;   /* options end at the first operand */
    bool passes_status;   /* it ends as that command does, so wrong usage gives 125 */
};

/*
 * Leaves only the operands in `words`. False means that the command is done, having printed its
 * help or a complaint, and is to return *status.
 */
bool parse_options(const struct usage *usage, const struct option_group *groups, char **words,
                   int *status);

/* Complains, points to --help, and returns the command's status for wrong usage. */
int wrong_usage(const struct usage *usage, const char *format, ...) PRINTF_LIKE(2);

/* For parsers: a number from `least` to `most`. */
bool parse_in_range(const char *value, double least, double most, const char *unit, double *number,
                    struct error *expected);
bool parse_whole_in_range(const char *value, int least, int most, int *number,
                          struct error *expected);
bool parse_milliseconds(const char *value, double least_ms, double most_ms, double *time_s,
                        struct error *expected);
