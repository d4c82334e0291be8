/* Which rows a table keeps, where it has no room for them all. */
#pragma once

#include "model/summary.h"

/* An item's claim to a row. */
typedef double weigher(const struct summary *summary, size_t index);

/* By energy, but a host with a caveat or a channel with a gap outweighs any other. */
double host_weight(const struct summary *summary, size_t index);
double channel_weight(const struct summary *summary, size_t index);
double window_weight(const struct summary *summary, size_t index);

/* Fills `kept` with the indices of the `limit` heaviest items, rising. Returns how many. */
size_t top_rows(const struct summary *summary, size_t count, weigher *weigh, size_t *kept,
                size_t limit);
