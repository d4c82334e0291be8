/* One window, once its figures are final. */
#pragma once

#include "model/summary.h"

struct window_row {
    const struct mark *mark; /* an END or a BIN */
    double begin_unix_s;     /* NaN for a log with no dates */
    int64_t unix_offset_ns;  /* from the mark's times to those of a power_interval */
    const char *host;
    struct total total;
    double share_j, concurrency; /* as a struct window_summary's */
    bool estimated, complete;
};

struct row_sink {
    void (*take)(void *self, const struct window_row *row);
    void *self;
};
