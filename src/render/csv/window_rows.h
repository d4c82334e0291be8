/* Windows as CSV, one row each. An unknown figure is an empty cell. */
#pragma once

#include "base/text.h"
#include "model/window_row.h"

/* A judgement: twice what one window can have. Each may cost one rewriting of the file. */
#define MAX_COLUMN_KEYS 32

/* The units and tags that have columns, in the order in which they came. Empty when zeroed. */
struct window_columns {
    unsigned count;
    struct column_key {
        bool is_tag;
        char text[MAX_NAME_BYTES + 1];
    } keys[MAX_COLUMN_KEYS];
    bool overflowed;
    bool is_for_programs; /* so text is not guarded against spreadsheets */
};

/* The number of cells in the header. */
size_t window_rows_width(const struct window_columns *columns);
void window_rows_header(const struct window_columns *columns, struct text *out);
/* It first adds any columns that the row needs, so earlier rows may be narrower. */
void window_rows_add(const struct window_row *row, struct window_columns *columns,
                     struct text *out);
