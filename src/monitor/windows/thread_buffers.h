/*
 * Where windows begin and end. Each thread writes marks to a lane of its own, so that threads do
 * not contend. A lane's lock is never held over a driver call or I/O.
 */
#pragma once

#include "model/event.h"

#include <stdatomic.h>

#define LANE_COUNT 32

struct lane;

/* Empty when zeroed. */
struct lanes {
    _Atomic(struct lane *) items[LANE_COUNT];
    _Atomic bool stopped;
};

/* A window belongs to its caller. Its strings belong to its lane. */
struct window {
    struct mark mark;
    struct lane *lane; /* NULL once it has ended */
    int name_index;
    unsigned generation; /* of the process that began it */
    bool binned;
};

/* These two return false when memory runs out. */
bool window_begin(struct window *window, struct lanes *lanes, const char *name,
                  const struct channel_set *channels);
bool window_add_work(struct window *window, const char *unit, double amount);
/* It may outlive its lanes. Returns whether they still take marks. */
bool window_end(struct window *window);

/* Emits the marks made since the last call. One thread at a time. */
void lanes_drain(struct lanes *lanes, struct sink sink);
/* Whether nobody holds on to a lane until the deadline. */
bool lanes_come_free(struct lanes *lanes, int64_t deadline_ns);
/* Windows that end from now on make no mark. */
void lanes_stop(struct lanes *lanes);
void lanes_free(struct lanes *lanes);
