/* How an aggregator's host and channels join a summary. */
#pragma once

#include "analysis/aggregator_state.h"

/* Where a host's channels went in the summary, and which of them its totals may count. */
struct placement {
    size_t indices[MAX_CHANNELS];
    struct channel_set reading_low;
    struct channel_set countable;
};

/* Adds the host, its channels and its notes, for the time that begins at begin_ns. False when
 * memory runs out. */
bool summarise_host(struct summary *summary, struct aggregator *aggregator,
                    const struct sheet *sheet, int64_t begin_ns, struct placement *placement);

/* Says which devices throttling slowed down enough to matter, for how long, and why. */
void explain_throttling(const struct aggregator *aggregator, const struct sheet *sheet,
                        struct notes *notes);

/* Adds one channel's figures, if any, to a total that lasts at least duration_s. */
void total_add(struct total *total, const struct figures *figures, double duration_s);
