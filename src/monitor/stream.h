/* Where a monitor's events go: its analysis, its observer, its recording and the run above. */
#pragma once

#include "monitor/state.h"

/* The monitor must be locked while it is used. */
struct sink stream_sink(struct monitor *monitor);
