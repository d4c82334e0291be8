/* The renderings of a sweep's result. */
#pragma once

#include "base/text.h"
#include "tools/bench/sweep/result.h"

/* At most 80 columns wide. */
void render_sweep_table(const struct sweep_result *result, bool colour, struct text *out);
void render_sweep_json(const struct sweep_result *result, struct text *out);
void render_sweep_markdown(const struct sweep_result *result, struct text *out);
/* CSV, with a row per run. An unknown figure is an empty cell. */
void render_sweep_csv(const struct sweep_result *result, struct text *out);
