/* What one channel drew while it was left idle. */
#pragma once

#include "analysis/use_history.h"

#define IDLE_PARTS 4

struct idle_draw {
    double power_w, uncertainty_w; /* NaN unless it was read throughout */
    double part_power_w[IDLE_PARTS], part_uncertainty_w[IDLE_PARTS];
    bool was_used;
};

struct idle_draw measure_idle_draw(struct timeline *timeline, const struct use_history *use,
                                   struct interval idle);
