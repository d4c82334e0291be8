/* How a host's windows join a summary, once summarise_host() has placed its channels. */
#pragma once

#include "analysis/summarise_host.h"

/* Adds every name, counting open windows to the end. These return false when memory runs out. */
bool summarise_windows(struct summary *summary, struct aggregator *aggregator, struct interval run,
                       const struct placement *placement);
/* Once all hosts are in. */
void finish_windows(struct summary *summary);
/* Adds the window of one END mark. */
bool summarise_one_window(struct summary *summary, struct aggregator *aggregator,
                          const struct mark *mark, const struct placement *placement);
