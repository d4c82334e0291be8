/* A run as one self-contained HTML page. */
#pragma once

#include "analysis/plot.h"
#include "base/text.h"

void render_html(const struct summary *summary, const struct plot *plot, struct text *out);
