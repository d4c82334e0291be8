/* The figures of single windows: a row for each, and its share of its name's energy. */
#pragma once

#include "analysis/channel_totals.h"

/* As each mark comes, which is before it settles. False when memory runs out. */
bool single_windows_expect(struct aggregator *aggregator, const struct queued_mark *queued);
/* As each mark settles. False when memory runs out. */
bool single_windows_settle(struct aggregator *aggregator, const struct queued_mark *queued);
/* With `keeps_shares`: of the window that an END mark describes, which may still be open. */
struct window_share single_window_share(struct aggregator *aggregator, const struct mark *mark,
                                        const struct channel_totals *totals);
void single_windows_free(struct single_windows *windows);
