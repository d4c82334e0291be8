/* A summary for a paper or a model card: a paragraph that stands alone, then tables and notes. */
#pragma once

#include "base/text.h"
#include "model/summary.h"

void render_markdown(const struct summary *summary, struct text *out);
