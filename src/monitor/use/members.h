/* The processes of a job on this host, and the CPU time that they have used. */
#pragma once

#include "base/clock.h"
#include "monitor/ipc/job.h"
#include "monitor/use/job_identity.h"
#include "sensors/processes.h"

/* How long a driver is trusted to remember who used a GPU. NVIDIA's does for just so long. */
#define DRIVER_MEMORY_NS (10 * NS_PER_S)

struct process_list {
    struct process *items;
    size_t count, capacity;
};

struct ended_process {
    int pid;
    int64_t missed_ns;
};

struct members {
    struct job_identity job;
    struct process_list list; /* by pid */
    /* Those that have ended lately, and that a driver may yet name. */
    LIST(struct ended_process) ended;
    /* The children of the root's ancestors, by pid. An orphan becomes one of them. */
    struct process_list ancestors_children;
    int64_t lost_ticks; /* of those that ended with none of the job's to wait for them */
    /* One of them has asked a daemon to run things, which are the job's but cannot be told. */
    bool uses_daemon;
    bool seeks_orphans; /* set it where their CPU time matters: a GPU's driver names its own */
    bool is_stale;      /* set it to have members_kinship() look again, once, if it must */
};

void members_free(struct members *members);

/* Finds them anew. Returns their CPU time, whose rise is what they used meanwhile, or NaN. */
double members_refresh(struct members *members);
/* Of any process, even one that has started or ended since. */
enum kinship members_kinship(struct members *members, int pid);
