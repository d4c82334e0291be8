/* Power, clocks and windows as events of a Chrome trace, which Perfetto opens. */
#pragma once

#include "base/text.h"
#include "model/power_interval.h"
#include "model/window_row.h"

#define UNSET_BASE_NS INT64_MIN

struct trace_channel {
    int pid;
    char id[sizeof((struct channel *)0)->id];
    int64_t known_until_ns, until_ns;
    double power_w, levels[QUANTITY_COUNT]; /* as last written */
};

/* Start with `out`, and `base_ns` unset. Each event but the first gets a comma before it. */
struct chrome_trace {
    struct text *out;
    int64_t base_ns; /* the Unix time from which events count */
    int64_t event_count;
    struct interval unix_time; /* of the power so far */
    struct names hosts, channel_keys;
    LIST(struct trace_channel) channels; /* in step with their keys */
};

/* What comes before the events of a trace of our own. */
void chrome_trace_add_head(struct text *out);
void chrome_trace_add_power(struct chrome_trace *trace, const struct power_interval *interval);
void chrome_trace_add_window(struct chrome_trace *trace, const struct window_row *row);
/* The last events. */
void chrome_trace_finish(struct chrome_trace *trace);
/* What comes after them in a trace of our own. */
void chrome_trace_add_tail(const struct chrome_trace *trace, struct text *out);
void chrome_trace_free(struct chrome_trace *trace);
