/* What /proc/PID/fdinfo/FD says of a DRM client, as Linux's drm-usage-stats.rst describes it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A class of engines, such as "compute". */
struct drm_engine {
    char name[24];
    int64_t busy;         /* in cycles where there is a total, and else in nanoseconds */
    int64_t total_cycles; /* 0 where there is none */
    int64_t capacity;     /* how many engines it has */
};

struct drm_fdinfo {
    int64_t client_id;
    char pci_address[32]; /* "" where it is not given */
    struct drm_engine engines[12];
    size_t engine_count;
};

/* False if the text is not a client's. */
bool drm_fdinfo_parse(const char *text, struct drm_fdinfo *info);
/* NULL if it has none of that name. */
const struct drm_engine *drm_fdinfo_engine(const struct drm_fdinfo *info, const char *name);
