#include "tools/common/trace_output.h"

#include "base/scratch.h"
#include "tools/common/console.h"

#include <errno.h>

void trace_output_init(struct trace_output *trace, struct text *pending, bool is_joined)
{
    *trace = (struct trace_output){.events = {.out = pending, .base_ns = UNSET_BASE_NS}};
    if (!is_joined)
        chrome_trace_add_head(pending);
}

bool trace_output_join(struct trace_output *trace, const char *path, struct error *error)
{
    if (!profiler_trace_open(&trace->joined, path, error))
        return false;
    text_add_bytes(trace->events.out, trace->joined.head.bytes, trace->joined.head.length);
    trace->events.base_ns = trace->joined.base_ns;
    return true;
}

static void check_times(const struct profiler_trace *joined, struct interval own)
{
    if (joined->unix_time.begin_ns > own.end_ns || joined->unix_time.end_ns < own.begin_ns)
        complain("%s was not profiled during this run, so the trace has no power beside its "
                 "events; check that both are of one run, and for a log that TZ is right",
                 joined->path);
    else if (own.begin_ns < joined->base_ns)
        complain("the clock of %s starts in the middle of this run, and Perfetto leaves out what "
                 "came before; write a trace without --join to see that part",
                 joined->path);
}

void trace_output_finish(struct trace_output *trace, struct output_file *file)
{
    struct text *pending = trace->events.out;
    chrome_trace_finish(&trace->events);
    if (!trace->joined.path) {
        chrome_trace_add_tail(&trace->events, pending);
        return;
    }
    check_times(&trace->joined, trace->events.unix_time);
    text_add(pending, trace->events.event_count > 0 ? "," : "");
    output_file_write(file, pending);
    if (!file->write_errno && !copy_rest(trace->joined.fd, file->fd))
        file->write_errno = errno;
}

void trace_output_free(struct trace_output *trace)
{
    chrome_trace_free(&trace->events);
    profiler_trace_close(&trace->joined);
}
