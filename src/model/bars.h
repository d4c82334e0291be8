/* When windows were open, as a bounded number of bars per name. */
#pragma once

#include "base/names.h"
#include "model/mark.h"

/* The last row is for all further names. */
#define MAX_BAR_ROWS 10

/* One window, or several that lie close together. */
struct bar {
    int64_t begin_ns, end_ns;
    int64_t count;
    double busy_ns; /* the time for which one of them was open */
};

struct bar_row {
    LIST(struct bar) bars;
    int64_t grain_ns; /* neighbours that fit within this become one bar */
    int64_t open_count, open_since_ns;
};

/* Empty when zeroed. */
struct bars {
    struct names names; /* in step with `rows` */
    struct bar_row rows[MAX_BAR_ROWS];
};

void bars_free(struct bars *bars);

/* These fail when memory runs out. */
bool bars_add_mark(struct bars *bars, const struct mark *mark);
/* Adds a host's bars, cut to its run and timed from its start. Open windows end with the run. */
bool bars_add_host(struct bars *bars, struct bars *host, int64_t start_ns, int64_t stop_ns);

/* Puts each row in time order, with no overlaps. */
void bars_tidy(struct bars *bars);
