/* The cgroup of --cgroup. joules may be inside it, and never counts as one of its processes. */
#pragma once

#include "base/error.h"

/*
 * The absolute folder, which the caller frees, or NULL. `path` is a folder, a line of
 * /proc/PID/cgroup, or the path from such a line.
 */
char *target_cgroup_find(const char *path, struct error *error);
/* Whether it is empty or removed. A shell that started joules inside it keeps it from emptying. */
bool target_cgroup_has_ended(const char *folder);
