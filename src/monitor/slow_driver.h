/* Fits a channel's `max_step_s` and `counter_period_s` to how long its driver's reads take. */
#pragma once

#include "monitor/state.h"

/* Tells the stream how slow the channel's driver is. The monitor must be locked. */
void update_channel_timing(struct monitor *monitor, int index);
