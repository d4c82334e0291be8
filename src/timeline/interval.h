/* Ends one interval: builds its shape, judges the counter, corrects, and extends the curve. */
#pragma once

#include "timeline/estimator.h"

void interval_end_at_counter(struct estimator *estimator, struct counter_reading reading);
void interval_end_without_counter(struct estimator *estimator, double end_s, bool is_last);
