/* Nothing draws less than what it contains, so a channel that reads less is wrong. */
#pragma once

#include "analysis/disjoint_channels.h"

#define READS_LOW_TEXT                                                                             \
    "It reads less than the channels inside it, so it does not cover what it should, or is "       \
    "faulty. Totals use those channels instead."

bool hardware_has_nesting(const struct hardware *hardware);

/* Judges by each channel's energy, uncertainty and coverage over the same time. */
struct channel_set containers_reading_low(const struct hardware *hardware,
                                          const struct figures *figures);
