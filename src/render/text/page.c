#include "render/text/page.h"

#include "base/escape.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_bytes(struct page page, enum style style, const char *bytes, size_t length)
{
    static const char *const codes[] = {
        [STYLE_STRONG] = "\033[1m",
        [STYLE_FAINT] = "\033[2m",
        [STYLE_WARNING] = "\033[33m",
    };
    bool styled = page.colour && style != STYLE_PLAIN && length > 0;
    text_add(page.out, styled ? codes[style] : "");
    text_add_bytes(page.out, bytes, length);
    text_add(page.out, styled ? "\033[0m" : "");
}

/* How many bytes go on a line: up to its last space, or all that fit of a longer word. */
static size_t line_bytes(const char *printable, size_t width)
{
    size_t fitting = printable_prefix(printable, width);
    if (printable[fitting] == '\0')
        return fitting;
    size_t length = fitting;
    while (length > 0 && printable[length] != ' ')
        length--;
    return length > 0 ? length : fitting;
}

static void wrap(struct page page, struct paragraph paragraph, const char *printable)
{
    size_t column = 0;
    if (paragraph.lead) {
        page_add(page, paragraph.lead_style, paragraph.lead);
        column = printable_width(paragraph.lead);
        if (column + 1 > paragraph.indent && *printable) {
            text_add_char(page.out, '\n');
            column = 0;
        }
    }
    do {
        size_t length = line_bytes(printable, PAGE_WIDTH - paragraph.indent);
        if (length > 0)
            page_add_spaces(page, paragraph.indent - column);
        add_bytes(page, paragraph.style, printable, length);
        text_add_char(page.out, '\n');
        printable += length + strspn(printable + length, " ");
        column = 0;
    } while (*printable);
}

void page_add(struct page page, enum style style, const char *printable)
{
    add_bytes(page, style, printable, strlen(printable));
}

size_t page_add_cut(struct page page, enum style style, const char *printable, size_t width)
{
    size_t full_width = printable_width(printable);
    if (full_width <= width) {
        page_add(page, style, printable);
        return full_width;
    }
    size_t length = printable_prefix(printable, width - strlen("..."));
    add_bytes(page, style, printable, length);
    page_add(page, style, "...");
    return full_width - printable_width(printable + length) + strlen("...");
}

void page_add_spaces(struct page page, size_t count)
{
    text_printf(page.out, "%*s", (int)count, "");
}

void page_paragraph(struct page page, struct paragraph paragraph, const char *format, ...)
{
    char *raw;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&raw, format, arguments);
    va_end(arguments);
    if (length < 0) {
        page.out->failed = true;
        return;
    }
    struct text printable = {0};
    add_printable(&printable, raw);
    wrap(page, paragraph, text_string(&printable));
    page.out->failed |= printable.failed;
    text_free(&printable);
    free(raw);
}

void page_note(struct page page, const char *note)
{
    page_paragraph(page, (struct paragraph){"  Note:", STYLE_WARNING, STYLE_PLAIN, 8}, "%s", note);
}
