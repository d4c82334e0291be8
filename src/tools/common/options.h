/* Command lines, described by tables. The same tables make --help. */
#pragma once

#include "tools/common/console.h"
#include "tools/common/usage.h"

/*
 * Leaves only the operands in `words`. False means that the command is done, having printed its
 * help or a complaint, and is to return *status.
 */
bool parse_options(const struct usage *usage, const struct option_group *groups, char **words,
                   int *status);

/* Complains, points to --help, and returns the command's status for wrong usage. */
int wrong_usage(const struct usage *usage, const char *format, ...) PRINTF_LIKE(2);
