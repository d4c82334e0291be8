/* How the names of windows lie among one another: their nesting, their phases, and the rest. */
#pragma once

#include "analysis/mark_queue.h"
#include "analysis/nesting.h"
#include "analysis/phases/phases.h"
#include "analysis/window_totals.h"

/* One channel's time with no window open, from its first window's start to its last one's end. */
struct pauses {
    struct busy_time busy;
    int64_t first_ns;
    bool started;
    struct tally tally;
};

struct channel_layout {
    struct pauses pauses;
    struct phases *phases;
};

struct window_layout {
    struct nesting nesting;
    struct busy_time busy; /* on any channel */
    double busy_s;
    LIST(struct channel_layout) channels; /* by index. Empty until a mark has arrived */
    int slot_count, lone_slot_count;
};

struct window_layout window_layout_new(void);
void window_layout_free(struct window_layout *layout);

/* These return false when memory runs out. A copy must be freed even then. */
bool window_layout_copy(struct window_layout *copy, const struct window_layout *layout);
/* Follows every channel from now on. */
bool window_layout_follow(struct window_layout *layout, const struct timelines *timelines,
                          int64_t now_ns);
/* Marks must come in time order. `slot` is that of the mark's name. */
bool window_layout_apply(struct window_layout *layout, const struct queued_mark *queued, int slot,
                         const struct timelines *timelines);

/* Gives a name a part in the fit, if there is room, as one of its windows is known to begin. */
void window_layout_admit(struct window_layout *layout, struct window_totals *windows);
/* Ends the windows that are still open. */
void window_layout_close(struct window_layout *layout, int64_t end_ns);
