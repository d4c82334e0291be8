/* Runs a vendor's command from inside somebody else's program, which must not notice. */
#pragma once

#include "base/text.h"

/* Looks in the absolute folders of PATH. */
bool find_program(const char *name, char *path, size_t size);

struct subprocess_result {
    struct text output;   /* what it printed. The caller frees it */
    bool is_missing;      /* it, or what a shell was to run, could not be started */
    struct error failure; /* with the first line of its complaint */
};

/*
 * Runs the program whose path is arguments[0], and calls it `name` in a failure. False if it fails
 * or is still running after timeout_s. It runs in `folder`, unless that is NULL or has gone.
 *
 * This process gets no SIGCHLD, and its wait() calls see no child. The program inherits none of
 * its descriptors, and is killed, with its process group, if this process dies in any way.
 */
bool subprocess_run(const char *name, const char *const *arguments, const char *folder,
                    double timeout_s, struct subprocess_result *result);
