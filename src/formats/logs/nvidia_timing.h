/* How often NVIDIA's power sensors update, and over how long they average. */
#pragma once

#include "model/channel.h"

struct nvidia_timing {
    int least_capability;       /* 90 for CUDA's compute capability 9.0 */
    struct timing power;        /* of power.draw */
    struct timing instant;      /* the same, unless `power` is a long average */
    const char *instant_driver; /* how the versions begin whose power.draw is instant; or NULL */
};

/* Never NULL. A capability of 0 means unknown, and counts as the newest. */
const struct nvidia_timing *nvidia_timing_by_capability(int capability);
/* By a product's name, such as "Tesla T4". NULL if it is not known. */
const struct nvidia_timing *nvidia_timing_by_name(const char *name);
