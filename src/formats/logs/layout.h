/* How a log is laid out: which columns give time, device and readings. Found from its head. */
#pragma once

#include "formats/logs/column.h"
#include "formats/logs/import.h"
#include "formats/logs/scanner.h"
#include "formats/logs/stamps.h"
#include "model/notes.h"

#define NO_COLUMN (-1)
#define MAX_SAMPLED_ROWS 400
#define HIGHEST_INDEX 255

/* The cells of some rows from the head, for judging columns by what they hold. */
struct excerpt {
    size_t row_count, width;
    int64_t first_line;
    LIST(char *) cells;
};

static inline const char *excerpt_cell(const struct excerpt *excerpt, size_t row, size_t column)
{
    return excerpt->cells.items[row * excerpt->width + column];
}

/* A column that is read, and the sensor whose reading it is. */
struct column_use {
    size_t column, sensor;
};

struct layout {
    struct column *columns;
    size_t width;
    int64_t header_line; /* 0 if there is none */
    uint64_t header_hash;
    size_t header_width;
    size_t header_filled, filled_width; /* without empty cells at the end */

    int where[ROLE_COUNT]; /* the column used for each role up to ROLE_NAME, or NO_COLUMN */
    int date_column;       /* where the day stands apart from the time */
    int entity_column;     /* where dcgmi says what kind of thing a row is about */
    int key_column;        /* what tells devices apart */
    bool keys_are_numbers, gpu_names_differ;
    bool times_on_own_lines;
    struct stamp_format stamp_format; /* its form is STAMP_NONE if the log has no times */
    char decimal_mark;

    LIST(struct subject) sensors; /* each row holds one reading of each */
    LIST(struct column_use) fields;
    enum vendor dialect;
    struct notes notes;
};

/* Free it even if this fails. */
bool find_layout(struct scanner *scanner, const struct import_options *options,
                 struct layout *layout);
void layout_free(struct layout *layout);

/* The steps of find_layout(), in order. */
bool find_header(struct scanner *scanner, struct layout *layout, struct excerpt *excerpt);
bool guess_columns(struct scanner *scanner, const struct excerpt *excerpt, struct layout *layout);
bool find_time_columns(struct scanner *scanner, const struct excerpt *excerpt,
                       const struct import_options *options, struct layout *layout);
bool find_sensors(struct scanner *scanner, const struct excerpt *excerpt, struct layout *layout);

/* If the scanner's row names a column of power or energy, a hash of its names. Otherwise 0. */
uint64_t hash_header(const struct scanner *scanner);

/* Whether the scanner's row has the layout's columns. */
static inline bool fits_layout(const struct scanner *scanner, const struct layout *layout)
{
    return scanner->count >= layout->width && scanner->filled <= layout->width;
}

/* The row's timestamp, joined in `room` if it has two cells. */
const char *stamp_text(const struct scanner *scanner, const struct layout *layout, char room[96]);

/* Whether the cell is a date with no time. */
bool is_day(const char *cell);
/* Whether the cell is a product name, such as "Tesla T4". */
bool names_a_gpu(const char *cell);
