/* What the reader of a window file hands to its sink. */
#pragma once

#include "base/names.h"
#include "formats/logs/windows.h"

struct listed_window {
    const char *name;
    int64_t begin_ns, end_ns; /* Unix time */
    int64_t line;
    size_t first_work, work_count; /* in the file's list. The first stream to end it gets them */
    struct tags *tags;             /* its own, or NULL */
    bool open, touched;            /* in the current stream; in any */
};

struct window_edge {
    int64_t time_ns;
    size_t window;
    bool is_end;
    int64_t end_ns; /* of its window */
};

struct window_file {
    LIST(struct listed_window) windows;
    LIST(struct window_edge) edges; /* in order of time */
    LIST(struct work) work;
    struct names names; /* of windows and units */
    struct notes notes;

    struct sink next;
    size_t next_edge;
    bool running, any_dated;
    int64_t offset_ns, start_ns;    /* of the current stream */
    int64_t earliest_ns, latest_ns; /* of all streams, in Unix time */
};
