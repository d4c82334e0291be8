/*
 * Sorts the processes that a GPU's driver names into the job's, others' and the unknown. In a
 * container the driver's ids may be the host's, so one that is not the job's proves no neighbour.
 */
#pragma once

#include "monitor/use/members.h"

struct gpu_user {
    int pid;
    enum kinship kinship;
    bool came_first; /* it was there before the job began */
    uint64_t first_round, last_round;
};

/* Zeroed at first, apart from `has_host_pids`. */
struct gpu_users {
    LIST(struct gpu_user) known;
    uint64_t round;
    bool has_host_pids;
    /* The driver has named one of the job's as a holder, and as busy. The two ids may differ. */
    bool names_holders, names_busy;
};

/* Before each reading of all the GPUs. */
void gpu_users_begin_round(struct gpu_users *users, struct members *members);
/* All but the times. `before_job` says that none of the job's processes can be among them. */
struct use gpu_users_sort(struct gpu_users *users, struct members *members,
                          const struct device_use *device, bool before_job);
