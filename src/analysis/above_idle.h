/* The idle draw of a summary's channels, and the energy above it. */
#pragma once

#include "analysis/summarise_host.h"

/* The channels that an idle draw is given for: those of the whole run's total. */
struct idle_scope {
    size_t count;
    const struct channel *first;
    bool is_mixed; /* they are not all of one model, so its division among them is unknown */
};

void idle_scope_add(struct idle_scope *scope, const struct channel *channel);

/* For the channels that summarise_host() has just placed, if the host had an idle period. */
void set_measured_idle(struct summary *summary, const struct aggregator *aggregator,
                       const struct channel_set *listed, const struct placement *placement);
/* These come once every host is in. The second is for a measured draw. */
void take_off_given_idle(struct summary *summary, double idle_power_w,
                         const struct idle_scope *scope);
void take_off_idle(struct summary *summary);
