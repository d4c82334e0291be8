/* The columns of work and tags that a file of windows may have, as --windows-csv writes them. */
#pragma once

#include "formats/logs/text/cell_scanner.h"
#include "formats/logs/windows/window_list.h"

/* "work.UNIT" or "tag.KEY". */
struct keyed_column {
    size_t index;
    const char *key;
    bool is_tag;
};

/* There are none when it is zeroed. */
struct detail_columns {
    size_t unit, work, other_work; /* each an index + 1, or 0 */
    LIST(struct keyed_column) keyed;
    size_t width;      /* of a row that has them all */
    char decimal_mark; /* as the user said or a number proved, or 0 */
};

/* Whether a heading ends in a user's own word, so that "tag.start" is no window's start. */
bool is_keyed_heading(const char *heading);
/* joules puts an apostrophe before text that a spreadsheet would take for a formula. */
const char *without_formula_guard(const char *cell);

/* From the scanner's row, which is the header. The keys go into `names`. */
bool detail_columns_find(struct detail_columns *columns, struct scanner *scanner,
                         struct names *names);
/* Takes the decimal mark from this cell, if it proves one and none is known. */
void detail_columns_learn_mark(struct detail_columns *columns, const char *cell);
/* Whether the scanner's row ends before the last of these columns. */
bool lacks_details(const struct detail_columns *columns, const struct scanner *scanner);
/* From the scanner's row to the file's newest window. A unit in several columns counts once. */
bool read_work_and_tags(struct detail_columns *columns, struct scanner *scanner,
                        struct window_file *file);
