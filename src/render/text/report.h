/* The summary as text for the terminal, at most 80 columns wide. */
#pragma once

#include "base/text.h"
#include "model/summary.h"

void render_text(const struct summary *summary, bool colour, struct text *out);
