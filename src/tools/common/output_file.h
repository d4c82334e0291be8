/* A file that the user asked for. Opening proves that it can be written, and changes nothing. */
#pragma once

#include "base/text.h"

#include <sys/stat.h>

/* Not open when zeroed. Every call but output_file_open() is then harmless. */
struct output_file {
    char *path;
    int fd;
    struct stat identity;
    struct text backlog; /* what a slow reader has yet to take */
    bool created, unlinked;
    bool is_stream;  /* stdout or stderr, which is not ours to empty or close */
    int write_errno; /* of the first failure, after which nothing more is written */
};

#define NO_RANK (-1)

/* "-" is stdout. With a rank, a regular file "a.json" becomes "a.RANK.json". */
bool output_file_open(struct output_file *file, const char *path, int rank, struct error *error);
/* Whether writing to it would disturb that other file. */
bool output_file_is(const struct output_file *file, const struct stat *other);
bool output_file_is_stdout(const struct output_file *file);
/* If opening created it, it is gone until output_file_begin(), so that a signal leaves nothing. */
void output_file_unlink_if_new(struct output_file *file);
/* Throws away what the file held before. */
void output_file_begin(struct output_file *file);
/* Creates the file again if it has been removed since it was opened. */
void output_file_recreate(struct output_file *file);
/* Empties the text, whatever happens. output_file_close() tells of any failure. */
void output_file_write(struct output_file *file, struct text *text);
/* The same, but it never waits for the reader of a pipe. The rest goes with a later write. */
void output_file_write_nonblocking(struct output_file *file, struct text *text);
/* Whether it is a regular file of our own, and all has been written so far. */
bool output_file_can_rewrite(const struct output_file *file);
/* As csv_widen_file(), for such a file. */
bool output_file_widen(struct output_file *file, struct text *header, size_t width);
/* False, after complaining, if any of it was lost. */
bool output_file_close(struct output_file *file);
/* Makes the text all that it holds, frees the text and closes it. */
bool output_file_replace(struct output_file *file, struct text *text);
/* Closes it, and removes it if opening created it. */
void output_file_abandon(struct output_file *file);
