/* Text for a terminal of 80 columns. Whatever passes through here comes out printable. */
#pragma once

#include "base/text.h"

#define PAGE_WIDTH 80

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_WARNING,
};

struct page {
    struct text *out;
    bool colour;
};

/* These two take a string that is printable already. */
void page_add(struct page page, enum style style, const char *printable);
/* Cuts it to `width` columns, ending with "..." if it was longer. Returns the columns used. */
size_t page_add_cut(struct page page, enum style style, const char *printable, size_t width);

void page_add_spaces(struct page page, size_t count);

/* How a paragraph is set. Zero means none, or plain. */
struct paragraph {
    const char *lead; /* begins the first line */
    enum style lead_style, style;
    size_t indent; /* where the text begins, on every line that has room for that */
};

/* Wraps the text at spaces, and ends the line. */
void page_paragraph(struct page page, struct paragraph paragraph, const char *format, ...)
    PRINTF_LIKE(3);
void page_note(struct page page, const char *note);
