/* Files for what is too large for memory, or must be read again. */
#pragma once

#include <stdbool.h>

/* A nameless file under TMPDIR, or -1 with errno set. */
int open_scratch_file(void);
/* Copies until the end of `from`. False, with errno set, on failure. */
bool copy_rest(int from, int to);
