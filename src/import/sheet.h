/* A text file as rows of cells. It finds the separator, and removes quotes and padding. */
#pragma once

#include "import/lines.h"

#define MAX_COLUMNS 4096

struct sheet {
    struct lines lines;
    char separator; /* ' ' means any run of spaces and tabs */

    /* The current row. */
    char **cells;
    size_t count;
    size_t filled; /* the count, less empty cells at the end */
    bool comment;  /* it begins with #, as some headers do too */
    bool ended;    /* false for a last line that has no line end */
    bool open_quote;
    char *text;
};

/* Close it even if this fails. */
bool sheet_open(struct sheet *sheet, int fd, const char *name, struct error *error);
void sheet_close(struct sheet *sheet);

/* The next row that is not blank. False at the end, and once lines.failed is set. */
bool sheet_next(struct sheet *sheet);

/* The cell, or "" past the row's end. */
static inline const char *sheet_cell(const struct sheet *sheet, size_t index)
{
    return index < sheet->count ? sheet->cells[index] : "";
}

/* Whether the cell is a number or a time. */
bool is_value(const char *cell);

/* Fails with a message that names the file and the line. */
bool sheet_fail(struct sheet *sheet, int64_t line, const char *format, ...) PRINTF_LIKE(3);
