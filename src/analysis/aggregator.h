/* Takes one host's events into a timeline per channel, and totals per window name. */
#pragma once

#include "analysis/aggregator_state.h"

/* It borrows the options. NULL when memory runs out. */
struct aggregator *aggregator_new(const struct analysis_options *options);
void aggregator_free(struct aggregator *aggregator);

void aggregator_take(struct aggregator *aggregator, const struct event *event);
/* Says that the stream has ended, which makes every figure final and sends the last rows. */
void aggregator_finish(struct aggregator *aggregator);
