/* What /proc says of this machine's processes. */
#pragma once

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

/* Ends a walk up the parents, which reused pids could make a circle. No real tree is so deep. */
#define MAX_ANCESTORS 64

struct process {
    int pid, parent_pid; /* the parent is 0 for the first process of a namespace */
    int thread_count;
    int64_t start_ticks; /* it tells a process from a later one of the same pid */
    int64_t cpu_ticks;   /* with those of the children that it has waited for */
    char name[16];
    bool has_ended; /* and waits to be reaped */
};

/* False, with errno set, if it cannot be seen from here. */
bool process_read(int pid, struct process *process);
/* Appends the whole of a file such as "environ" or "cmdline". False, with errno set, on failure. */
bool process_read_file(int pid, const char *file, struct text *contents);
/* False where the kernel does not list them. */
bool process_each_child(const struct process *parent, void (*visit)(void *self, int pid),
                        void *self);

/* As getenv(), in the contents of "environ". The name ends at any equals sign. */
const char *environment_value(const struct text *environment, const char *name);
/* Whether the process has written over it, as setproctitle() does to make room for a title. */
bool environment_is_erased(const struct text *environment);

/* Whether process ids here are the host's, and not a container's own. */
bool has_host_pids(void);
/* The time that all CPUs together have spent working, or NaN. */
double machine_busy_ticks(void);
