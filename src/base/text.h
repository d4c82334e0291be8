/* A string that grows. Everything is rendered into one, so that only commands print. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Empty when zeroed. Once memory has run out, `failed` stays set and appending does nothing. */
struct text {
    char *bytes;
    size_t length, capacity;
    bool failed;
};

void text_free(struct text *text);
/* The contents, terminated. Never NULL. */
const char *text_string(const struct text *text);
/* Removes the first `length` bytes. */
void text_consume(struct text *text, size_t length);

void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char character);
void text_add_integer(struct text *text, int64_t value);
/* Rounds to at most `decimals` (0 to 9) places and drops trailing zeros. Ignores the locale. */
void text_add_decimal(struct text *text, double value, int decimals);
/* As printf, but always with a decimal point, whatever the program's locale. */
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2);

/* Writes and consumes all it can. False, with errno set, if some is left. */
bool text_write(struct text *text, int fd);
/* As text_write(), but it waits where another process has made the descriptor non-blocking. */
bool write_all(struct text *text, int fd);

/* Copies into a char array, cutting what does not fit. */
#define COPY_STRING(array, string) copy_string((array), sizeof(array), (string))
void copy_string(char *destination, size_t size, const char *string);

/* What goes before item `index` of `count` in a sentence: nothing, ", " or " and ". */
const char *list_separator(size_t index, size_t count);
