/* A cgroup of either version, named by its folder. The cgroups below it count as part of it. */
#pragma once

#include <stdbool.h>

/*
 * Calls `visit` for each process, until that returns false. A pid of 0 is a process outside our
 * PID namespace. False, with errno set, if the folder's own list cannot be read.
 */
bool cgroup_each_process(const char *folder, bool (*visit)(void *self, int pid), void *self);

/* What its processes have used, those that have ended too. NaN if it keeps no count. */
double cgroup_cpu_time_s(const char *folder);
