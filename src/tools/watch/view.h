/* One frame of `joules watch`: lines of text that fit a terminal of any size. */
#pragma once

#include "model/snapshot.h"
#include "render/text/page.h"

#define HISTORY_FRAMES 120

/* Zero it and set the size. */
struct live_view {
    size_t width, height;
    size_t frames;                               /* how many have been remembered */
    float power_w[MAX_CHANNELS][HISTORY_FRAMES]; /* each a ring */
    double limit_w[MAX_CHANNELS];                /* the last that was known, or 0 */
};

/* Adds each channel's power to its history. */
void live_view_remember(struct live_view *view, const struct snapshot *snapshot);
void render_live_view(const struct live_view *view, const struct snapshot *snapshot,
                      struct page page);
