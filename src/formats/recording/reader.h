/* One recording file, event by event. */
#pragma once

#include "base/error.h"
#include "formats/recording/line_buffer.h"
#include "formats/recording/parser.h"

struct record_reader {
    const char *path;
    int fd;
    struct line_buffer lines;
    struct record_parser parser;
    struct event event; /* the current one */
    int64_t line_number, damaged_lines, first_damaged_line;
    int64_t unknown_lines, first_unknown_line; /* skipped, whole or in part */
    int64_t failed_checks, first_failed_check; /* they count as damaged lines too */
    int read_errno;
};

/* Whether a file that begins with these bytes is a recording. */
bool is_recording(const char *bytes, size_t length);

/* Opens the file and reads up to its ORIGIN, which becomes the current event. NULL on failure. */
struct record_reader *record_reader_open(const char *path, struct error *error);
/* Moves to the next event. False at the end. A last line with no line end is never used. */
bool record_reader_next(struct record_reader *reader);
/* After the last event: adds notes on the lines that could not be used. */
void record_reader_explain(const struct record_reader *reader, struct notes *notes);
void record_reader_close(struct record_reader *reader);
