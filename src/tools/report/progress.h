/* One line on a terminal that says how far a long read has come. Short reads show nothing. */
#pragma once

#include "formats/read.h"

struct progress {
    int64_t readings;
    int64_t due_ns;
    size_t shown_width;
};

struct read_progress progress_begin(struct progress *progress);
/* Wipes the line. */
void progress_end(struct progress *progress);
