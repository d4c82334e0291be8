/* A slow driver's readings are far apart and stale, but must still be joined up. */
#pragma once

#include "monitor/state.h"

/* Tells the stream how slow the channel's driver is. The monitor must be locked. */
void follow_pace(struct monitor *monitor, int index);
