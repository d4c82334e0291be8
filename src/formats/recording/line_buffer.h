/* Splits what a descriptor gives into lines, in bounded memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Empty when zeroed. */
struct line_buffer {
    char *bytes;
    size_t begin, end, capacity;
};

/* Reads once. Returns what read(2) does. */
long line_buffer_fill(struct line_buffer *buffer, int fd);
/*
 * The next whole line, without its line end, or NULL if more must be read first. It is valid until
 * the next fill. A line that is too long or holds a NUL comes out as one that no parser accepts.
 */
char *line_buffer_next(struct line_buffer *buffer);
void line_buffer_free(struct line_buffer *buffer);
