/* Command lines, described by tables. The same tables make --help. */
#pragma once

#include "base/option.h"
#include "tools/common/console.h"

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
