/* What a command takes: its options' tables, and the text of its help. */
#pragma once

#include "base/option.h"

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
