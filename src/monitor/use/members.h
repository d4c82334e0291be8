/* The processes of a job on this host, and the CPU time that they have used. */
#pragma once

#include "monitor/ipc/job.h"
#include "monitor/options.h"
#include "sensors/processes.h"

struct process_list {
    struct process *items;
    size_t count, capacity;
};

struct leaver {
    int pid;
    int64_t missed_ns;
};

struct members {
    int root_pid;       /* they are its descendants, */
    struct text cgroup; /* or if this is not empty, they are in it */
    /* "NAME=value": any process that started with one of these is the job's too. */
    struct text run_variable, job_variable;
    struct process_list list;    /* by pid */
    LIST(struct leaver) leavers; /* those that have ended lately, and that a driver may yet name */
    /* One of them has asked a daemon to run things, which are the job's but cannot be told. */
    bool uses_daemon;
    bool is_stale; /* set it to have members_kinship() look again, once, if it must */
};

/* `run_variable` is what the monitor gives its command, or empty. It reads the environment. */
void members_init(struct members *members, const struct job_processes *processes,
                  const char *run_variable);
void members_free(struct members *members);

/* Finds them anew. Returns their CPU time, whose rise is what they used meanwhile, or NaN. */
double members_refresh(struct members *members);
/* Of any process, even one that has started or ended since. */
enum kinship members_kinship(struct members *members, int pid);
