/*
 * Which processes have a node of /dev/dri open. Only /proc/PID/fd tells, and to look at them all
 * takes tens of milliseconds. So a round looks at young processes, and at a few old ones.
 */
#pragma once

#include "base/array.h"

#include <limits.h>
#include <stdint.h>

#define DRM_NO_NODE (-1)

struct drm_file {
    int32_t pid;
    int fd;
    int minor;
    int64_t absent_ns; /* when it was last known not to be open; 0 if it never was */
};

struct watched_process {
    int32_t pid;
    bool has_gone;
    bool has_no_files;              /* that we may see */
    int64_t first_round, due_round; /* the second is INT64_MAX for one that was there before us */
    int64_t seen_ns;
};

/* Empty when zeroed. */
struct drm_openers {
    LIST(struct drm_file) files;
    int64_t round; /* how many there have been */
    char proc[PATH_MAX];

    LIST(struct watched_process) processes; /* by pid */
    int64_t round_ns;
    double last_pid;
    long young_credit, old_credit; /* in look-ups */
    int32_t swept_pid;
    unsigned lap;
};

/* One round. The first looks at every process. */
void drm_openers_update(struct drm_openers *openers, int64_t now_ns);
/* For one from calloc(), or NULL. */
void drm_openers_free(struct drm_openers *openers);

/* The number in "card1" or "renderD128", or DRM_NO_NODE. */
int drm_node_minor(const char *name);
