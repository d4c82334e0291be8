/* The idle draw of a summary's channels, and the energy above it. */
#pragma once

#include "analysis/summarise_host.h"

/* For the channels that summarise_host() has just placed, if the host had an idle period. */
void set_measured_idle(struct summary *summary, const struct aggregator *aggregator,
                       const struct channel_set *listed, const struct placement *placement);
/* Once every host is in. A given draw takes the place of a measured one. */
void set_above_idle(struct summary *summary, const struct factor *idle_power_w);
/* The same for a window's summary, which may have only some of the channels that it is given for.
 */
void set_window_above_idle(struct summary *summary, struct aggregator *host, struct interval time);
