/* A file that the library appends to, and opens again if the program closes its descriptor. */
#pragma once

#include "base/descriptor.h"
#include "base/text.h"

/* Closed when zeroed. */
struct appended_file {
    struct descriptor descriptor;
    char *real_path; /* NULL for a pipe or a device, which cannot safely be opened again */
};

/* Creates it if need be. `flags` may be O_EXCL. False, with errno set, on failure. */
bool appended_file_open(struct appended_file *file, const char *path, int flags);
/* Its descriptor, or -1 if the file is out of reach. */
int appended_file_fd(struct appended_file *file);
/* As write_quietly(). EBADF means that the descriptor was closed and the file is out of reach. */
bool appended_file_write(struct appended_file *file, struct text *text);
/* The errno of a failed write, in words. */
const char *appended_file_failure(int cause);
void appended_file_close(struct appended_file *file);
