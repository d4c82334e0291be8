/* The summary as a table for the terminal, at most 80 columns wide. */
#pragma once

#include "base/text.h"
#include "model/summary.h"

void render_table(const struct summary *summary, bool colour, struct text *out);
