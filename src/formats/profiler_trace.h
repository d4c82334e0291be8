/*
 * Finds the clock of a trace that PyTorch's profiler wrote, and the place for more events. Such a
 * file can have gigabytes and is passed on as it is, so it is scanned, and never held in memory.
 */
#pragma once

#include "base/text.h"
#include "model/event.h"

/* Not open when zeroed. */
struct profiler_trace {
    const char *path;
    int fd;                    /* at its first event */
    struct text head;          /* what comes before that */
    int64_t base_ns;           /* the Unix time from which its events count */
    struct interval unix_time; /* from the first event's start to the last one's */
};

bool profiler_trace_open(struct profiler_trace *trace, const char *path, struct error *error);
void profiler_trace_close(struct profiler_trace *trace);
