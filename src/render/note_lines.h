/* A summary's notes as people read them. One that several channels share is said once. */
#pragma once

#include "model/summary.h"

/* `index` is 0 for the first line alone. The line may hold any bytes. */
typedef void note_line_taker(void *self, size_t index, const char *line);

/* False when memory runs out. */
bool for_each_note_line(const struct summary *summary, note_line_taker *take, void *self);
