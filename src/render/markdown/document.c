#include "render/markdown/document.h"

#include "base/escape.h"

void markdown_line(struct text *out, const char *markup, const char *text)
{
    text_add(out, markup);
    add_markdown_text(out, text);
    text_add_char(out, '\n');
}

void markdown_cell(struct text *out, const char *text)
{
    text_add_char(out, ' ');
    add_markdown_text(out, text);
    text_add(out, " |");
}

/* Nothing can be escaped in code, so it is fenced by more backticks in a row than it holds. */
void markdown_code(struct text *out, const char *printable)
{
    struct text fence = {0};
    do
        text_add_char(&fence, '`');
    while (!fence.failed && strstr(printable, text_string(&fence)));
    const char *pad = fence.length > 1 ? " " : "";
    text_printf(out, "%s%s%s%s%s", text_string(&fence), pad, printable, pad, text_string(&fence));
    out->failed |= fence.failed;
    text_free(&fence);
}

void markdown_note(struct text *out, const char *text)
{
    markdown_line(out, "\n**Note:** ", text);
}

static bool has_content(const struct grid *grid, size_t column)
{
    for (size_t i = 0; i < grid->rows.count; i++)
        if (!grid->rows.items[i].is_remark && grid->rows.items[i].cells[column].length > 0)
            return true;
    return false;
}

static void add_table(struct text *out, const struct grid *grid)
{
    size_t shown[MAX_GRID_COLUMNS];
    size_t count = 0;
    for (size_t column = 0; grid->columns[column].title; column++)
        if (has_content(grid, column))
            shown[count++] = column;
    text_add(out, "\n|");
    for (size_t i = 0; i < count; i++)
        markdown_cell(out, grid->columns[shown[i]].title);
    text_add(out, "\n|");
    for (size_t i = 0; i < count; i++) {
        enum column_type type = grid->columns[shown[i]].type;
        text_add(out, type == COLUMN_NUMBER || type == COLUMN_SPARE ? "--:|" : "---|");
    }
    for (size_t row = 0; row < grid->rows.count; row++) {
        if (grid->rows.items[row].is_remark)
            continue;
        text_add(out, "\n|");
        for (size_t i = 0; i < count; i++)
            markdown_cell(out, text_string(&grid->rows.items[row].cells[shown[i]]));
    }
    text_add_char(out, '\n');
}

void markdown_grid(void *document, const char *caption, struct grid *grid)
{
    struct text *out = document;
    if (grid->rows.count > 0) {
        if (caption)
            markdown_line(out, "\n#### ", caption);
        add_table(out, grid);
    }
    for (size_t i = 0; i < grid->rows.count; i++)
        if (grid->rows.items[i].is_remark)
            markdown_line(out, "\n", text_string(&grid->rows.items[i].cells[0]));
    out->failed |= !grid_free(grid);
}
