#include "render/html/document.h"

#include "base/escape.h"
#include "render/html/assets.h"

/* The policy makes the browser refuse any request, so the page cannot come to need a network. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n";

static void add_optional(struct text *out, const char *class_name, const char *string)
{
    if (string && *string)
        html_element(out, "p", class_name, string);
}

void html_text(struct text *out, const char *string)
{
    static const struct escapes escapes = {
        {['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"}};
    add_escaped(out, string, &escapes);
}

void html_attribute(struct text *out, const char *name, const char *value)
{
    text_printf(out, " %s=\"", name);
    html_text(out, value);
    text_add_char(out, '"');
}

void html_element(struct text *out, const char *tag, const char *class_name, const char *string)
{
    text_printf(out, "<%s", tag);
    if (class_name)
        html_attribute(out, "class", class_name);
    text_add_char(out, '>');
    html_text(out, string);
    text_printf(out, "</%s>", tag);
}

void html_begin(struct text *out, const char *title, const char *subtitle)
{
    text_add(out, head);
    text_add(out, "<title>joules: ");
    html_text(out, title);
    text_printf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<header>\n",
                (const char *)page_style);
    html_element(out, "p", "brand", "joules");
    html_element(out, "h1", NULL, title);
    add_optional(out, "subtitle", subtitle);
    text_add(out, "\n</header>\n<main>\n");
}

void html_end(struct text *out)
{
    text_add(out, "</main>\n<footer>");
    html_element(out, "p", NULL, "Made by joules " JOULES_VERSION ".");
    text_printf(out,
                "</footer>\n<script type=\"module\">\n%s\nstart();\n</script>\n</body>\n</html>\n",
                (const char *)page_script);
}

void html_section_begin(struct text *out, const char *id, const char *heading)
{
    text_add(out, "<section");
    html_attribute(out, "id", id);
    text_add(out, ">\n");
    html_element(out, "h2", NULL, heading);
    text_add_char(out, '\n');
}

void html_section_end(struct text *out)
{
    text_add(out, "</section>\n");
}

void html_cards_begin(struct text *out)
{
    text_add(out, "<div class=\"cards\">\n");
}

void html_card(struct text *out, struct card card)
{
    text_add(out, "<div class=\"card\">");
    html_element(out, "p", "title", card.title);
    html_element(out, "p", "value", card.value);
    add_optional(out, "detail", card.detail);
    add_optional(out, "warning", card.warning);
    text_add(out, "</div>\n");
}

void html_cards_end(struct text *out)
{
    text_add(out, "</div>\n");
}

void html_note(struct text *out, const char *note)
{
    html_element(out, "p", "note", note);
    text_add_char(out, '\n');
}
