/* One window, once its figures are final. */
#pragma once

#include "model/summary.h"

struct window_row {
    const struct mark *mark; /* an END or a BIN */
    double begin_unix_s;
    const char *host;
    struct total total;
    bool estimated, complete;
};

struct row_sink {
    void (*take)(void *self, const struct window_row *row);
    void *self;
};
