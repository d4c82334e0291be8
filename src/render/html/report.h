/* A run as one self-contained HTML page. */
#pragma once

#include "model/summary.h"

/* The charts come from the summary's curves. */
void render_html(const struct summary *summary, struct text *out);
