/*
 * GitHub's Markdown, piece by piece. Every `text` comes out as text, whatever it holds, so long as
 * it does not begin a line, where it could begin a list.
 */
#pragma once

#include "render/text/grid.h"

/* `markup` is written as it is. */
void markdown_line(struct text *out, const char *markup, const char *text);
/* Of a table. The row's first "|" is the caller's. */
void markdown_cell(struct text *out, const char *text);
/* The text must be printable already, and outside any table. */
void markdown_code(struct text *out, const char *printable);
void markdown_note(struct text *out, const char *text);

/*
 * Adds a terminal's grid to a struct text as a table, unless it has no rows. The caption may be
 * NULL. Frees the rows.
 */
void markdown_grid(void *document, const char *caption, struct grid *grid);
