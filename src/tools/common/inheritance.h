/* What this process was started with, so that a command can be started with just the same. */
#pragma once

#include "base/array.h"

#include <signal.h>

struct inheritance {
    sigset_t blocked, ignored;
    LIST(int) descriptors;
    bool knows_descriptors;
};

/* Call it before any driver is loaded or any signal is touched. */
void inheritance_capture(struct inheritance *inheritance);
void inheritance_free(struct inheritance *inheritance);

/* Marks every descriptor that was opened since, by a driver too, as close-on-exec. */
void inheritance_seal_descriptors(const struct inheritance *inheritance);
/* Puts back the dispositions, then the mask. Safe between fork and exec. */
void inheritance_restore_signals(const struct inheritance *inheritance);

/* The environment, overridden by "NAME=value" strings. Free the array alone. NULL on failure. */
char **environment_with(char *const *additions);
