/* One channel from one round of its host's readings to the next, once its curve is final there. */
#pragma once

#include "model/event.h"
#include "model/figures.h"

struct power_interval {
    const char *host;
    const struct channel *channel;
    struct interval unix_time;     /* on the log's own clock, if that has no dates */
    double power_w;                /* the mean of the curve that the energy comes from, or NaN */
    const struct figures *figures; /* for clocks and temperature */
};

/* A channel's intervals come in order, and cover the time for which it counts. */
struct power_sink {
    void (*take)(void *self, const struct power_interval *interval);
    void *self;
};
