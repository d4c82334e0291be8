/* The note on throttling: one sentence for all the devices of a host that share their causes. */
#pragma once

#include "analysis/channel_totals.h"

/* Says which devices throttling slowed down enough to matter, for how long, and why. */
void explain_throttling(const struct aggregator *aggregator, const struct channel_totals *totals,
                        struct notes *notes);
