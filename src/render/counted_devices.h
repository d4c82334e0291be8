/* Names the scope of a figure by the devices that it adds up: " for 4 GPUs and CPU". */
#pragma once

#include "model/summary.h"

/* The channels in the job's total, or in the system's. */
void add_counted_devices(struct text *out, const struct summary *summary, bool system);
void add_window_devices(struct text *out, const struct summary *summary,
                        const struct window_summary *window);
