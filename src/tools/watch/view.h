/* One frame of `joules watch`: lines of text that fit a terminal of any size. */
#pragma once

#include "render/text/page.h"
#include "tools/watch/view_state.h"

/* Adds each channel's power to its history. */
void live_view_remember(struct live_view *view, const struct snapshot *snapshot);
void render_live_view(const struct live_view *view, const struct snapshot *snapshot,
                      struct page page);
