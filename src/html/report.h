/* A run as one self-contained HTML page. */
#pragma once

#include "base/text.h"
#include "plot/plot.h"

void render_html(const struct summary *summary, const struct plot *plot, struct text *out);
