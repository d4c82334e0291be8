/* What another process was started with, from its files in /proc. */
#pragma once

#include "base/text.h"

/* Appends the whole of a file such as "environ" or "cmdline". False, with errno set, on failure. */
bool process_read_file(int pid, const char *file, struct text *contents);

/* As getenv(), in the contents of "environ". */
const char *environment_value(const struct text *environment, const char *name);
/* Whether the process has written over it, as setproctitle() does to make room for a title. */
bool environment_is_erased(const struct text *environment);
