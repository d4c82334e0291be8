/* The summary as JSON. */
#pragma once

#include "base/text.h"
#include "model/summary.h"

void render_json(const struct summary *summary, struct text *out);
