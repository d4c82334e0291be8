/* Changes how many cells the rows of a CSV file have. No cell may hold a line end. */
#pragma once

#include "base/text.h"

/* Moves the whole lines of `rows` to `out`, each cut or padded to `width` cells. */
void csv_fit_rows(struct text *rows, size_t width, struct text *out);
/* The same from one descriptor to another. False, with errno set, on failure. */
bool csv_copy_rows(int from, size_t width, int to);

/*
 * Gives the regular file at `real_path`, to which `fd` writes, a header of `width` cells, and pads
 * its rows. It renames a new file into place, so a kill loses nothing. Returns a new descriptor
 * to write on with. On failure it returns -1, and the rows are as they were.
 */
int csv_widen_file(const char *real_path, int fd, struct text *header, size_t width);
