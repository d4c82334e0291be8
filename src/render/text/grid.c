#include "render/text/grid.h"

#include "base/escape.h"

#include <stdlib.h>

#define GAP 2 /* before each column, so it is the page's margin too */
#define READABLE_NAME 20
#define SHORT_NAME 8
#define NARROWEST_NAME 4

static size_t column_width(const struct grid *grid, size_t column)
{
    size_t widest = 0;
    for (size_t i = 0; i < grid->rows.count; i++) {
        const struct grid_row *row = &grid->rows.items[i];
        size_t width = row->is_remark ? 0 : printable_width(text_string(&row->cells[column]));
        widest = width > widest ? width : widest;
    }
    size_t title = printable_width(grid->columns[column].title);
    return widest > 0 && title > widest ? title : widest;
}

/* The widest column that is wider than `least` and may be cut, or NULL. */
static size_t *widest_to_cut(const struct grid *grid, size_t *widths, bool ids_too, size_t least)
{
    size_t *widest = NULL;
    for (size_t i = 0; grid->columns[i].title; i++) {
        enum column_type type = grid->columns[i].type;
        if ((type == COLUMN_NAME || (ids_too && type == COLUMN_ID)) && widths[i] > least &&
            (!widest || widths[i] >= *widest))
            widest = &widths[i];
    }
    return widest;
}

/* Whether the page has room for every column, once long names are cut to a readable length. */
static bool has_room_to_spare(const struct grid *grid, const size_t *widths)
{
    size_t total = 0;
    for (size_t i = 0; grid->columns[i].title; i++) {
        bool is_long = grid->columns[i].type == COLUMN_NAME && widths[i] > READABLE_NAME;
        if (widths[i] > 0)
            total += GAP + (is_long ? READABLE_NAME : widths[i]);
    }
    return total <= PAGE_WIDTH;
}

/* Takes the excess from whichever name is the widest, and from ids only once names are short. */
static void fit_columns(const struct grid *grid, size_t *widths)
{
    for (size_t i = 0; grid->columns[i].title; i++)
        widths[i] = column_width(grid, i);
    size_t total = 0;
    for (size_t i = 0; grid->columns[i].title; i++) {
        if (grid->columns[i].type == COLUMN_SPARE && !has_room_to_spare(grid, widths))
            widths[i] = 0;
        total += widths[i] > 0 ? GAP + widths[i] : 0;
    }
    for (; total > PAGE_WIDTH; total--) {
        size_t *widest = widest_to_cut(grid, widths, false, SHORT_NAME);
        if (!widest)
            widest = widest_to_cut(grid, widths, true, NARROWEST_NAME);
        if (!widest)
            return;
        --*widest;
    }
}

/* `row` is NULL for the titles. */
static void add_line(const struct grid *grid, const size_t *widths, const struct grid_row *row,
                     struct page page)
{
    size_t owed = 0; /* spaces wait for a cell to follow them, so that no line ends in any */
    for (size_t i = 0; grid->columns[i].title; i++) {
        const char *cell = row ? text_string(&row->cells[i]) : grid->columns[i].title;
        if (widths[i] == 0)
            continue;
        enum column_type type = grid->columns[i].type;
        bool is_number = type == COLUMN_NUMBER || type == COLUMN_SPARE;
        size_t used = is_number ? printable_width(cell) : widths[i];
        owed += GAP + widths[i] - used;
        if (*cell) {
            page_add_spaces(page, owed);
            owed = 0;
        }
        owed += used - page_add_cut(page, row ? row->style : STYLE_FAINT, cell, used);
    }
    text_add_char(page.out, '\n');
}

static struct grid_row *new_row(struct grid *grid, enum style style)
{
    struct grid_row *row = LIST_ADD(&grid->rows);
    if (row)
        row->style = style;
    grid->failed |= !row;
    return row;
}

void grid_add_row(struct grid *grid, enum style style, const char *const *cells)
{
    struct grid_row *row = new_row(grid, style);
    for (size_t i = 0; row && grid->columns[i].title; i++)
        add_printable(&row->cells[i], cells[i]);
}

void grid_add_remark(struct grid *grid, enum style style, const char *remark)
{
    struct grid_row *row = new_row(grid, style);
    if (row) {
        row->is_remark = true;
        row->remark_indent = grid->remark_indent;
        text_add(&row->cells[0], remark);
    }
}

void grid_add_omitted(struct grid *grid, size_t omitted, const char *what)
{
    if (omitted == 0)
        return;
    struct text remark = {0};
    text_printf(&remark, "... and %s more %s; --json has them all",
                number_label((double)omitted).text, what);
    grid_add_remark(grid, STYLE_FAINT, text_string(&remark));
    text_free(&remark);
}

bool grid_free(struct grid *grid)
{
    for (size_t i = 0; i < grid->rows.count; i++) {
        for (size_t column = 0; column < MAX_GRID_COLUMNS; column++) {
            grid->failed |= grid->rows.items[i].cells[column].failed;
            text_free(&grid->rows.items[i].cells[column]);
        }
    }
    free(grid->rows.items);
    grid->rows.items = NULL;
    grid->rows.count = grid->rows.capacity = 0;
    return !grid->failed;
}

void grid_finish(struct grid *grid, struct page page)
{
    size_t widths[MAX_GRID_COLUMNS] = {0};
    if (grid->rows.count > 0) {
        fit_columns(grid, widths);
        text_add_char(page.out, '\n');
        add_line(grid, widths, NULL, page);
    }
    for (size_t i = 0; i < grid->rows.count; i++) {
        struct grid_row *row = &grid->rows.items[i];
        struct paragraph remark = {.style = row->style, .indent = 2 * GAP + row->remark_indent};
        if (row->is_remark)
            page_paragraph(page, remark, "%s", text_string(&row->cells[0]));
        else
            add_line(grid, widths, row, page);
    }
    page.out->failed |= !grid_free(grid);
}
