#include "render/trace/chrome_trace.h"

#include "base/clock.h"
#include "base/escape.h"

#include <stdlib.h>

/* PyTorch's profiler counts from a multiple of this, so the two traces' times agree as they are. */
#define BASE_PERIOD_NS (7889238 * NS_PER_S)
/* Linux's highest, so that no process in a joined trace has a host's number. */
#define FIRST_PID (1 << 22)

static void begin_event(struct chrome_trace *trace, char phase, int pid, const char *name)
{
    text_add(trace->out, trace->event_count++ > 0 ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
    text_add_char(trace->out, phase);
    text_add(trace->out, "\",\"pid\":");
    text_add_integer(trace->out, pid);
    text_add(trace->out, ",\"name\":");
    add_json_string(trace->out, name);
}

static void add_time(struct chrome_trace *trace, int64_t unix_ns)
{
    if (trace->base_ns == UNSET_BASE_NS)
        trace->base_ns = unix_ns / BASE_PERIOD_NS * BASE_PERIOD_NS;
    text_add(trace->out, ",\"ts\":");
    text_add_integer(trace->out, (unix_ns - trace->base_ns) / NS_PER_US);
}

/* Each host is a process. */
static int pid_of(struct chrome_trace *trace, const char *host)
{
    size_t known_count = trace->hosts.strings.count;
    int index = names_add(&trace->hosts, host);
    trace->out->failed |= index < 0;
    if ((size_t)index == known_count) {
        struct text title = {0};
        text_printf(&title, "joules%s%s", *host ? " on " : "", host);
        begin_event(trace, 'M', FIRST_PID + index, "process_name");
        text_add(trace->out, ",\"args\":{\"name\":");
        add_json_string(trace->out, text_string(&title));
        text_add(trace->out, "}}");
        text_free(&title);
    }
    return FIRST_PID + index;
}

/*
 * Writes a slice, with any `args` as JSON. It is a pair of asynchronous events, because windows may
 * overlap without nesting. Perfetto gives each name a track.
 */
static void add_slice(struct chrome_trace *trace, int pid, const char *name,
                      struct interval unix_time, const char *args)
{
    int64_t id = trace->event_count;
    for (int is_end = 0; is_end <= 1; is_end++) {
        begin_event(trace, is_end ? 'e' : 'b', pid, name);
        add_time(trace, is_end ? unix_time.end_ns : unix_time.begin_ns);
        text_add(trace->out, ",\"cat\":\"joules\",\"id2\":{\"local\":");
        text_add_integer(trace->out, id);
        text_add_char(trace->out, '}');
        if (args && !is_end)
            text_printf(trace->out, ",\"args\":{%s}", args);
        text_add_char(trace->out, '}');
    }
}

/* Perfetto names the track by the channel and the unit: "nvidia:0 W". */
static void add_counter(struct chrome_trace *trace, const struct trace_channel *channel,
                        int64_t unix_ns, const char *unit, double value)
{
    begin_event(trace, 'C', channel->pid, channel->id);
    add_time(trace, unix_ns);
    text_add(trace->out, ",\"args\":{");
    add_json_string(trace->out, unit);
    text_add_char(trace->out, ':');
    text_add_decimal(trace->out, value, 3);
    text_add(trace->out, "}}");
}

/* A counter cannot be unknown: Perfetto holds its last value. So a slice says that it is. */
static void add_gap(struct chrome_trace *trace, const struct trace_channel *channel, int64_t end_ns)
{
    if (end_ns / NS_PER_US <= channel->known_until_ns / NS_PER_US)
        return;
    char name[sizeof channel->id + sizeof " not measured"];
    stpcpy(stpcpy(name, channel->id), " not measured");
    add_slice(trace, channel->pid, name, (struct interval){channel->known_until_ns, end_ns}, NULL);
}

/* NULL when memory runs out. */
static struct trace_channel *find_channel(struct chrome_trace *trace,
                                          const struct power_interval *interval)
{
    int pid = pid_of(trace, interval->host);
    struct text key = {0};
    text_add_integer(&key, pid);
    text_add(&key, interval->channel->id);
    int index = key.failed ? -1 : names_add(&trace->channel_keys, text_string(&key));
    text_free(&key);
    if (index >= 0 && (size_t)index == trace->channels.count) {
        struct trace_channel added = {
            .pid = pid, .known_until_ns = interval->unix_time.begin_ns, .power_w = NAN};
        COPY_STRING(added.id, interval->channel->id);
        FOR_EACH_QUANTITY (quantity, CHARTED_QUANTITIES)
            added.levels[quantity] = NAN;
        trace->out->failed |= !LIST_APPEND(&trace->channels, added);
    }
    trace->out->failed |= index < 0;
    return (size_t)index < trace->channels.count ? &trace->channels.items[index] : NULL;
}

void chrome_trace_add_head(struct text *out)
{
    text_add(out, "{\"traceEvents\":[");
}

void chrome_trace_add_power(struct chrome_trace *trace, const struct power_interval *interval)
{
    struct interval time = interval->unix_time;
    trace->unix_time = trace->channels.count > 0 ? interval_span(trace->unix_time, time) : time;
    struct trace_channel *channel = find_channel(trace, interval);
    if (!channel)
        return;
    channel->until_ns = time.end_ns;
    if (isfinite(interval->power_w)) {
        add_gap(trace, channel, time.begin_ns);
        add_counter(trace, channel, time.begin_ns, "W", interval->power_w);
        channel->known_until_ns = time.end_ns;
        channel->power_w = interval->power_w;
    }
    FOR_EACH_QUANTITY (quantity, CHARTED_QUANTITIES) {
        double level = round(interval->figures->means[quantity]);
        if (isfinite(level) && level != channel->levels[quantity]) {
            add_counter(trace, channel, time.begin_ns, quantity_table[quantity].unit, level);
            channel->levels[quantity] = level;
        }
    }
}

/* The keys are the columns of --windows-csv. */
static void add_key(struct text *args, const char *prefix, const char *name)
{
    char key[sizeof "joules_per." + MAX_NAME_BYTES];
    size_t prefix_bytes = (size_t)(stpcpy(key, prefix) - key);
    copy_string(key + prefix_bytes, sizeof key - prefix_bytes, name);
    text_add(args, args->length > 0 ? "," : "");
    add_json_string(args, key);
    text_add_char(args, ':');
}

static void add_figure(struct text *args, const char *prefix, const char *name, double value)
{
    if (isfinite(value)) {
        add_key(args, prefix, name);
        text_printf(args, "%.9g", value);
    }
}

void chrome_trace_add_window(struct chrome_trace *trace, const struct window_row *row)
{
    const struct mark *mark = row->mark;
    struct text args = {0};
    add_figure(&args, "", "energy_j", row->total.energy_j);
    add_figure(&args, "", "uncertainty_j", row->total.uncertainty_j);
    add_figure(&args, "", "mean_power_w", row->total.mean_power_w);
    add_figure(&args, "", "share_j", row->share_j);
    add_figure(&args, "", "count", mark->type == MARK_BIN ? (double)mark->count : 1);
    add_key(&args, "", "complete");
    text_add(&args, row->complete ? "true" : "false");
    add_key(&args, "", "estimated");
    text_add(&args, row->estimated ? "true" : "false");
    for (const struct work *work = mark->work.items; work < mark->work.items + mark->work.count;
         work++) {
        add_figure(&args, "work.", work->unit, work->amount);
        add_figure(&args, "joules_per.", work->unit, joules_per_unit(&row->total, work));
    }
    for (unsigned i = 0; mark->tags && i < mark->tags->count; i++) {
        add_key(&args, "tag.", mark->tags->items[i].key);
        add_json_string(&args, mark->tags->items[i].value);
    }
    struct interval time = {mark->begin_ns + row->unix_offset_ns,
                            mark->end_ns + row->unix_offset_ns};
    add_slice(trace, pid_of(trace, row->host), mark->name, time, text_string(&args));
    trace->out->failed |= args.failed;
    text_free(&args);
}

void chrome_trace_finish(struct chrome_trace *trace)
{
    for (size_t i = 0; i < trace->channels.count; i++) {
        const struct trace_channel *channel = &trace->channels.items[i];
        /* The last value has no width until another follows it. */
        if (isfinite(channel->power_w))
            add_counter(trace, channel, channel->known_until_ns, "W", channel->power_w);
        add_gap(trace, channel, channel->until_ns);
    }
}

void chrome_trace_add_tail(const struct chrome_trace *trace, struct text *out)
{
    text_add(out, "\n],\n\"displayTimeUnit\":\"ms\",\n\"baseTimeNanoseconds\":");
    text_add_integer(out, trace->base_ns == UNSET_BASE_NS ? 0 : trace->base_ns);
    text_add(out, "}\n");
}

void chrome_trace_free(struct chrome_trace *trace)
{
    names_free(&trace->hosts);
    names_free(&trace->channel_keys);
    free(trace->channels.items);
}
