/* The live view's titles and its row per channel. */
#pragma once

#include "render/text/page.h"
#include "tools/watch/view_state.h"

/* Adds the titles, and the first `count` channels. */
void add_live_table(const struct live_view *view, const struct snapshot *snapshot, size_t count,
                    struct page page);
