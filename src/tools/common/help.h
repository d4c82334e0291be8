/* A command's --help, made from the tables that parse its options. */
#pragma once

#include "tools/common/usage.h"

/* Returns the exit status. */
int print_help(const struct usage *usage, const struct option_group *groups);
