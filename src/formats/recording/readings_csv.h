/* The sensors' own readings as CSV: a row per sample, with an empty cell where there is none. */
#pragma once

#include "base/array.h"
#include "base/text.h"
#include "model/event.h"

struct channel_cells {
    struct text identity;    /* in every row */
    struct text description; /* in its first row alone, so that the table can be read back */
};

/* Start with {.out = text}. The caller may empty the text between events. */
struct reading_rows {
    struct text *out;
    struct origin origin;
    bool has_first;
    int64_t first_ns;
    LIST(struct channel_cells) channels;
};

void reading_rows_header(struct text *out);
/* Takes any number of hosts' streams. */
struct sink reading_rows_sink(struct reading_rows *rows);
void reading_rows_free(struct reading_rows *rows);
