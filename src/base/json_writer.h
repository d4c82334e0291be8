/* Writes indented JSON. `key` is NULL for the outermost value and for the items of an array. */
#pragma once

#include "base/text.h"

/* Start with {.out = text}. */
struct json {
    struct text *out;
    int depth;
    int inline_depth; /* from this depth on, everything stays on one line; 0 for nowhere */
    bool has_items;   /* the innermost open object or array is not empty */
};

/* `bracket` is '{' or '['. */
void json_open(struct json *json, const char *key, char bracket);
/* The same for a value that is to stay on one line. */
void json_open_inline(struct json *json, const char *key, char bracket);
/* `bracket` is '}' or ']'. */
void json_close(struct json *json, char bracket);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_integer(struct json *json, const char *key, int64_t value);
/* null unless it is finite. A whole number keeps its ".0", so that its type never varies. */
void json_number(struct json *json, const char *key, double value);
/* null for NULL. */
void json_string(struct json *json, const char *key, const char *value);
