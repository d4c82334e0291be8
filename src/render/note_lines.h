/* A summary's notes as people read them. One that several channels share is said once. */
#pragma once

#include "model/summary.h"

/* A line may hold any bytes. `index` is 0 for the first alone. */
typedef void distinct_note_taker(void *self, const struct note *note, const char *line);
typedef void note_line_taker(void *self, size_t index, const char *line);

/* The first gives every line, and the second a few of each code. False when memory runs out. */
bool for_each_distinct_note(const struct summary *summary, distinct_note_taker *take, void *self);
bool for_each_note_line(const struct summary *summary, note_line_taker *take, void *self);
