/* What the live view keeps from frame to frame. */
#pragma once

#include "model/snapshot.h"

#define HISTORY_FRAMES 120

/* Zero it and set the size. */
struct live_view {
    size_t width, height;
    size_t frames;                               /* how many have been remembered */
    float power_w[MAX_CHANNELS][HISTORY_FRAMES]; /* each a ring */
    double limit_w[MAX_CHANNELS];                /* the last that was known, or 0 */
};
