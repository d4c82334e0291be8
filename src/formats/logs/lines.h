/* The lines of a file or pipe as UTF-8, whatever its encoding and line ends. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

#define MAX_LINE_BYTES ((size_t)256 * 1024)
#define HEAD_BYTES ((size_t)1024 * 1024) /* the start of the file, which can be read many times */

enum encoding {
    ENCODING_BYTES,
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE,
};

struct lines {
    int fd;
    const char *name;
    struct error *error;
    bool failed;    /* `error` says why */
    int64_t number; /* of the last line given, from 1 */

    char *bytes; /* decoded, with \n ending every line */
    size_t start, end;
    bool in_head, at_eof, after_cr;
    enum encoding encoding;
    unsigned char *raw; /* read but not yet decoded */
    size_t raw_length;
};

struct line {
    const char *bytes; /* not terminated, and valid until the next call */
    size_t length;
    bool ended; /* false for a last line that has no line end */
};

/* Reads the head. Close it even if this fails. */
bool lines_open(struct lines *lines, int fd, const char *name, struct error *error);
void lines_close(struct lines *lines);

/* False at the end, and on failure. Until lines_commit(), the head's end counts as the end. */
bool lines_next(struct lines *lines, struct line *line);
/* Whether the last line given was the file's last. */
static inline bool lines_all_read(const struct lines *lines)
{
    return lines->at_eof && lines->start == lines->end;
}

/* Goes back to the first line, for another look at the head. */
void lines_rewind(struct lines *lines);
/* Goes back for the last time, to read the whole file. */
void lines_commit(struct lines *lines);

/* Copies into a char array as whole UTF-8 characters. Bytes that are not UTF-8 count as Latin-1. */
#define COPY_LABEL(array, string) copy_label((array), sizeof(array), (string))
void copy_label(char *destination, size_t size, const char *string);
