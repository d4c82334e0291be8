/* Drops power readings that cannot be true, and spots a power sensor that has stuck. */
#pragma once

#include "timeline/findings.h"

/* How far a quantity has moved while power stood still. */
struct extent {
    double low, high;
};

/* Zeroed at first. */
struct screen {
    double same_power_w, same_since_s;
    struct extent temperature_c, utilisation_percent;
};

bool power_is_impossible(const struct channel *channel, double power_w);
void screen_sample(struct screen *screen, const struct channel *channel, double time_s,
                   struct sample *sample, struct findings *findings);
