/* Rows in aligned columns, narrowed to fit the page. A column with no content is left out. */
#pragma once

#include "base/array.h"
#include "model/quantity.h"
#include "render/text/page.h"

enum {
    MAX_GRID_COLUMNS = 7 + COUNT_IN(AVERAGED_QUANTITIES)
};

enum column_type {
    COLUMN_WORD,
    COLUMN_NAME,   /* cut short if the page is too narrow */
    COLUMN_ID,     /* cut only if that is not enough, since ids differ at their ends */
    COLUMN_NUMBER, /* set to the right */
    COLUMN_SPARE,  /* a number that is left out, sooner than cut names too short to read */
};

struct grid_column {
    const char *title; /* NULL ends the columns */
    enum column_type type;
};

struct grid_row {
    enum style style;
    bool is_remark;
    size_t remark_indent;
    struct text cells[MAX_GRID_COLUMNS];
};

/* Start with the columns, and the rest zeroed. */
struct grid {
    struct grid_column columns[MAX_GRID_COLUMNS + 1];
    LIST(struct grid_row) rows;
    size_t remark_indent; /* further columns before the remarks that are added next */
    bool failed;
};

/* Copies one cell per column. */
void grid_add_row(struct grid *grid, enum style style, const char *const *cells);
/* A line that belongs to the row above, and takes no notice of the columns. */
void grid_add_remark(struct grid *grid, enum style style, const char *remark);
/* Says how many rows were left out, and where to find them. */
void grid_add_omitted(struct grid *grid, size_t omitted, const char *what);
/* Frees the rows. False if memory ran out while they were being added. */
bool grid_free(struct grid *grid);
/* Adds a blank line and the grid to the page, unless it has no rows. Frees the rows. */
void grid_finish(struct grid *grid, struct page page);
