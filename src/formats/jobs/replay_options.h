/* How to put recordings together. Zero asks for one job, and windows as they were marked. */
#pragma once

#include "model/quantity.h"

#include <stdbool.h>
#include <string.h>

#define MAX_CHOSEN_NAMES 16

struct chosen_names {
    unsigned count;
    const char *items[MAX_CHOSEN_NAMES];
};

/* BIT(i) for the i-th name, or 0 for one that is not among them. */
static inline unsigned bit_of_name(const struct chosen_names *names, const char *name)
{
    for (unsigned i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return BIT(i);
    return 0;
}

struct replay_options {
    bool adds_jobs;
    const char *group_key; /* a label, "user" or "job". It implies `adds_jobs` */
    bool only_last_run;
    const char *monitor_id; /* if given, only the run of the recording that has this id */
    struct chosen_names for_all_hosts; /* of windows */
    bool is_system_scope;
};
