/* A comparison as GitHub's Markdown. A user's text never begins a line, as a list would. */
#include "tools/compare/views/views.h"

#include "base/escape.h"
#include "render/markdown/document.h"
#include "tools/compare/views/phrases.h"

/* The grids are the rows of one table. */
static void show_grid(void *self, const char *caption, struct grid *grid)
{
    struct text *out = self;
    for (size_t i = 0; i < grid->rows.count; i++) {
        text_add_char(out, '|');
        markdown_cell(out, i == 0 ? caption : "");
        for (size_t column = 0; grid->columns[column].title; column++)
            markdown_cell(out, text_string(&grid->rows.items[i].cells[column]));
        text_add_char(out, '\n');
    }
    out->failed |= !grid_free(grid);
}

void render_comparison_markdown(const struct comparison *comparison, struct text *out)
{
    struct text words = {0};
    add_comparison_subject(&words, comparison);
    markdown_line(out, "**joules compare:** ", text_string(&words));
    text_add_char(out, '\n');
    for (size_t i = 1; i < comparison->sides.count; i++) {
        const struct side *side = &comparison->sides.items[i];
        text_add(out, "- **");
        add_markdown_text(out, text_string(&side->title));
        text_consume(&words, words.length);
        add_energy_verdict(&words, comparison, side);
        markdown_line(out, "**: ", text_string(&words));
    }
    text_free(&words);
    text_add(out, "\n| Figure | Name | Runs | Mean | Change | 95% interval | Verdict |\n"
                  "|---|---|--:|--:|--:|--:|---|\n");
    show_comparison_grids(comparison, show_grid, out);
    for (size_t i = 0; i < comparison->notes.list.count; i++)
        markdown_note(out, comparison->notes.list.items[i].text);
    markdown_line(out, "\n", comparison_interval_meaning(comparison));
}
