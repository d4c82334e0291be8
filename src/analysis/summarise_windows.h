/* How a host's windows join a summary, once summarise_host() has placed its channels. */
#pragma once

#include "analysis/summarise_host.h"

/* Adds every name, counting open windows up to end_ns. These return false when memory runs out. */
bool summarise_windows(struct summary *summary, struct aggregator *aggregator, int64_t end_ns,
                       const struct placement *placement);
/* Adds the window of one END mark. */
bool summarise_one_window(struct summary *summary, struct aggregator *aggregator,
                          const struct mark *mark, const struct placement *placement);
