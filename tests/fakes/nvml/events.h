/*
 * The events file has a line for each change: "MONOTONIC_NS KIND GPU MILLIWATTS". KIND is 'D' for
 * the demand or 'L' for the limit. GPU -1 is all of them, and a demand of -1 returns to the
 * schedule.
 */
#pragma once

#include "base/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FOLDER_VARIABLE "FAKE_NVML_DIR"

static inline int open_in_folder(const char *file, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv(FOLDER_VARIABLE), file);
    return open(path, flags | O_CREAT | O_CLOEXEC, 0666);
}

static inline void append_event(char kind, long gpu, long milliwatts)
{
    int fd = open_in_folder("events", O_WRONLY | O_APPEND);
    if (dprintf(fd, "%" PRId64 " %c %ld %ld\n", monotonic_ns(), kind, gpu, milliwatts) < 0)
        abort();
    close(fd);
}
