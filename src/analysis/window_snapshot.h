/* One host's windows as if its run ended now, with the marks that still wait. It changes nothing.
 */
#pragma once

#include "analysis/aggregator_state.h"
#include "analysis/window_fit.h"

struct window_snapshot {
    const struct aggregator *aggregator;
    int64_t end_ns;
    struct window_totals **changed; /* by name: a copy, where waiting marks or the fit need one */
    struct window_layout layout;
    struct window_fit *fits; /* for each channel of the layout */
};

/* False when memory runs out. Free it even then. */
bool window_snapshot_take(struct window_snapshot *snapshot, struct aggregator *aggregator,
                          int64_t end_ns);
void window_snapshot_free(struct window_snapshot *snapshot);

/* One name's totals, which the caller frees even if this returns false, and each channel's method.
 */
bool window_snapshot_totals(const struct window_snapshot *snapshot, size_t name_index,
                            struct window_totals *windows, enum window_method *methods);
/* The index of a name's parent, or NO_NAME. */
int window_snapshot_parent(const struct window_snapshot *snapshot, size_t name_index);
/* One channel over the part of a time in which no window was open on it. */
struct tally window_snapshot_outside(const struct window_snapshot *snapshot, unsigned channel,
                                     struct interval time);
