/* A sweep as one self-contained HTML page. */
#pragma once

#include "base/text.h"
#include "tools/bench/sweep/result.h"

void render_sweep_html(const struct sweep_result *result, struct text *out);
