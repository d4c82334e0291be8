#include "base/json_writer.h"

#include "base/escape.h"

#include <math.h>
#include <string.h>

static void break_line(struct json *json)
{
    text_add_char(json->out, '\n');
    for (int i = 0; i < json->depth; i++)
        text_add(json->out, "  ");
}

static void begin_value(struct json *json, const char *key)
{
    if (json->has_items)
        text_add(json->out, json->inline_depth ? ", " : ",");
    if (json->depth > 0 && !json->inline_depth)
        break_line(json);
    if (key) {
        add_json_string(json->out, key);
        text_add(json->out, ": ");
    }
    json->has_items = true;
}

void json_open(struct json *json, const char *key, char bracket)
{
    begin_value(json, key);
    text_add_char(json->out, bracket);
    json->depth++;
    json->has_items = false;
}

void json_open_inline(struct json *json, const char *key, char bracket)
{
    json_open(json, key, bracket);
    if (!json->inline_depth)
        json->inline_depth = json->depth;
}

void json_close(struct json *json, char bracket)
{
    json->depth--;
    if (json->has_items && !json->inline_depth)
        break_line(json);
    if (json->inline_depth > json->depth)
        json->inline_depth = 0;
    text_add_char(json->out, bracket);
    json->has_items = true;
    if (json->depth == 0)
        text_add_char(json->out, '\n');
}

void json_null(struct json *json, const char *key)
{
    begin_value(json, key);
    text_add(json->out, "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
    begin_value(json, key);
    text_add(json->out, value ? "true" : "false");
}

void json_integer(struct json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    text_add_integer(json->out, value);
}

void json_number(struct json *json, const char *key, double value)
{
    if (!isfinite(value)) {
        json_null(json, key);
        return;
    }
    begin_value(json, key);
    size_t start = json->out->length;
    /* Twelve digits hide rounding noise. A Unix time needs sixteen for its microseconds. */
    text_printf(json->out, "%.*g", fabs(value) < 1e9 ? 12 : 16, value);
    if (!strpbrk(text_string(json->out) + start, ".e"))
        text_add(json->out, ".0");
}

void json_string(struct json *json, const char *key, const char *value)
{
    if (!value) {
        json_null(json, key);
        return;
    }
    begin_value(json, key);
    add_json_string(json->out, value);
}
