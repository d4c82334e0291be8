/* What /proc says of this machine's processes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
/* Whether it started with this "NAME=value", or with any value of a "NAME=". */
bool process_has_variable(int pid, const char *variable);
/* False where the kernel does not list them. */
bool process_each_child(const struct process *parent, void (*visit)(void *self, int pid),
                        void *self);

/* Whether process ids here are the host's, and not a container's own. */
bool has_host_pids(void);
/* The time that all CPUs together have spent working, or NaN. */
double machine_busy_ticks(void);
