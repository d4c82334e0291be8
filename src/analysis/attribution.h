/* The job's share of each channel's energy, by the convention in docs/reference/method.md. */
#pragma once

#include "analysis/summarise_host.h"

/* For the channels that summarise_host() has just placed. It also tells of neighbours. */
void attribute_channels(struct summary *summary, const struct aggregator *aggregator,
                        const struct channel_set *listed, struct interval time,
                        const struct placement *placement);
/* Once every host is in: the share of the total. */
void attribute_total(struct summary *summary);
