/* The file of --trace: the run's events, alone or among those of a profiler's trace. */
#pragma once

#include "formats/profiler_trace.h"
#include "render/trace/chrome_trace.h"
#include "tools/common/output_file.h"

struct trace_output {
    struct chrome_trace events;
    struct profiler_trace joined;
};

/* The text that is yet to be written goes to `pending`. */
void trace_output_init(struct trace_output *trace, struct text *pending, bool is_joined);
/* Before the first event. */
bool trace_output_join(struct trace_output *trace, const char *path, struct error *error);
/* After the last. It complains if the two traces' times do not fit, and may leave text pending. */
void trace_output_finish(struct trace_output *trace, struct output_file *file);
void trace_output_free(struct trace_output *trace);
