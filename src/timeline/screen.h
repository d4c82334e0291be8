/* Drops power readings that cannot be true, and spots a power sensor that has stuck. */
#pragma once

#include "timeline/findings.h"

/* How far a quantity has moved while power stood still. NaN while it is unknown. */
struct extent {
    double low, high;
};

/* Zeroed at first. */
struct screen {
    double same_power_w, same_since_s;
    struct extent temperature_c, utilisation_percent;
};

bool power_is_impossible(const struct channel *channel, double power_w);
/* Returns BIT(quantity) for each reading of power or energy that is kept, failed ones included. */
unsigned screen_sample(struct screen *screen, const struct channel *channel, double time_s,
                       const struct sample *sample, struct findings *findings);
