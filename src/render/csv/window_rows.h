/* Windows as CSV, one row each. An unknown figure is an empty cell. */
#pragma once

#include "base/text.h"
#include "model/window_row.h"

void window_rows_header(struct text *out);
void window_rows_add(const struct window_row *row, struct text *out);
