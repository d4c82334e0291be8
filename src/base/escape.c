#include "base/escape.h"

#include "base/array.h"
#include "base/utf8.h"

#include <string.h>

struct range {
    uint32_t first, last;
};

/* Controls, and the separators and direction marks that would rearrange the rest of a line. */
static const struct range controls[] = {
    {0x00, 0x1f},     {0x7f, 0x9f},     {0x061c, 0x061c},
    {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069},
};

/* East Asian scripts and emoji, generously: a short line is better than one that wraps. */
static const struct range wide[] = {
    {0x1100, 0x115f}, {0x2600, 0x27bf}, {0x2e80, 0xa4cf}, {0xac00, 0xd7a3},   {0xf900, 0xfaff},
    {0xfe30, 0xfe6f}, {0xff00, 0xff60}, {0xffe0, 0xffe6}, {0x1f000, 0x3ffff},
};

static bool is_among(uint32_t code, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count && code >= ranges[i].first; i++)
        if (code <= ranges[i].last)
            return true;
    return false;
}

static size_t width_of(uint32_t code)
{
    return is_among(code, wide, COUNT_OF(wide)) ? 2 : 1;
}

void add_json_string(struct text *out, const char *string)
{
    text_add_char(out, '"');
    /* Most strings are plain ASCII to their end. */
    const char *plain = string;
    while (*string >= ' ' && *string <= '~' && *string != '"' && *string != '\\')
        string++;
    text_add_bytes(out, plain, (size_t)(string - plain));
    while (*string) {
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        if (code == NOT_UTF8)
            text_add(out, "\\ufffd");
        else if (is_among(code, controls, COUNT_OF(controls)))
            text_printf(out, "\\u%04x", code);
        else if (code == '"' || code == '\\')
            text_printf(out, "\\%c", *string);
        else
            text_add_bytes(out, string, length);
        string += length;
    }
    text_add_char(out, '"');
}

void add_printable(struct text *out, const char *string)
{
    while (*string) {
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        if (code != NOT_UTF8 && !is_among(code, controls, COUNT_OF(controls)))
            text_add_bytes(out, string, length);
        else if (code == '\n')
            text_add(out, "\\n");
        else if (length == 1)
            text_printf(out, "\\x%02x", (unsigned char)*string);
        else
            text_printf(out, "\\u%04x", code);
        string += length;
    }
}

void add_escaped(struct text *out, const char *string, const struct escapes *escapes)
{
    struct text printable = {0};
    add_printable(&printable, string);
    for (const char *at = text_string(&printable); *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte < COUNT_OF(escapes->of) && escapes->of[byte])
            text_add(out, escapes->of[byte]);
        else
            text_add_char(out, *at);
    }
    out->failed |= printable.failed;
    text_free(&printable);
}

static const struct escapes csv_escapes = {{['"'] = "\"\""}};

void add_quoted_csv_field(struct text *out, const char *string)
{
    text_add_char(out, '"');
    add_escaped(out, string, &csv_escapes);
    text_add_char(out, '"');
}

void add_csv_field(struct text *out, const char *string)
{
    /* Spreadsheets split on semicolons in some locales, and skip the spaces before a formula. */
    const char *quote = strpbrk(string, ",;\"") ? "\"" : "";
    char first = string[strspn(string, " ")];
    text_add(out, quote);
    text_add(out, first && strchr("=+-@", first) ? "'" : "");
    add_escaped(out, string, &csv_escapes);
    text_add(out, quote);
}

void add_markdown_text(struct text *out, const char *string)
{
    struct text printable = {0};
    add_printable(&printable, string);
    for (const char *at = text_string(&printable); *at; at++) {
        text_add(out, strchr("\\`*_~[]<>&|#$", *at) ? "\\" : "");
        text_add_char(out, *at);
        /* GitHub finds @name, #12 and :emoji: after unescaping, but not across this space. */
        if (strchr("@#:", *at) && at[1] && at[1] != ' ')
            text_add(out, "&#8203;");
    }
    out->failed |= printable.failed;
    text_free(&printable);
}

size_t printable_width(const char *string)
{
    size_t width = 0;
    while (*string) {
        uint32_t code;
        string += utf8_decode(string, &code);
        width += width_of(code);
    }
    return width;
}

size_t printable_prefix(const char *string, size_t width)
{
    size_t bytes = 0;
    while (string[bytes]) {
        uint32_t code;
        size_t length = utf8_decode(string + bytes, &code);
        if (width_of(code) > width)
            break;
        width -= width_of(code);
        bytes += length;
    }
    return bytes;
}
