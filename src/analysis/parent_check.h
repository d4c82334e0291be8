/* Nothing draws less than what it contains, so a channel that reads less is wrong. */
#pragma once

#include "analysis/disjoint_channels.h"

#define READS_LOW_TEXT                                                                             \
    "It reads less than the channels inside it, so it does not cover what it should, or is "       \
    "faulty. Totals use those channels instead."

bool channel_tree_has_nesting(const struct channel_tree *tree);

/* Judges by each channel's energy, uncertainty and coverage over the same time. */
struct channel_set parents_below_children(const struct channel_tree *tree,
                                          const struct figures *figures);
