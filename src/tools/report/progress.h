/* One line on a terminal that says how far a long read has come. Short reads show nothing. */
#pragma once

#include "model/event.h"

struct progress {
    struct sink next;
    int fd;
    int64_t readings;
    int64_t due_ns;
    size_t shown_width;
};

/* Passes events on to `next`. `fd` is the file that is being read, or -1 if there are several. */
struct sink progress_begin(struct progress *progress, int fd, struct sink next);
/* Wipes the line. */
void progress_end(struct progress *progress);
