/* Names may hold any bytes. These keep them plain text, and valid UTF-8, wherever they go. */
#pragma once

#include "base/text.h"

/* In quotes. A byte that is not UTF-8 becomes U+FFFD. */
void add_json_string(struct text *out, const char *string);

/* Control characters and bytes that are not UTF-8 are spelt out, as in \x1b. */
void add_printable(struct text *out, const char *string);

/* What a format writes in place of each ASCII character. NULL where it is left as it is. */
struct escapes {
    const char *of[128];
};

/* Printable, and then with the format's own special characters replaced. */
void add_escaped(struct text *out, const char *string, const struct escapes *escapes);

/* Printable, quoted if need be, and behind an apostrophe if a spreadsheet would calculate it. */
void add_csv_field(struct text *out, const char *string);
/* Printable and quoted, for a program that would take that apostrophe for part of the text. */
void add_quoted_csv_field(struct text *out, const char *string);

/* Printable, and safe in a line or a table's cell of GitHub's Markdown. */
void add_markdown_text(struct text *out, const char *string);

/* The terminal columns that a printable string takes, whatever the locale. */
size_t printable_width(const char *string);
/* How many of its bytes fit in `width` columns without splitting a character. */
size_t printable_prefix(const char *string, size_t width);
