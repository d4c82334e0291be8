/* A run's charts. A few devices get a line each; many get one band, and a heat map. */
#include "base/clock.h"
#include "render/html/chart.h"
#include "render/html/report_parts.h"

#include <math.h>
#include <stdlib.h>

#define MAX_LINES 16
/* No energy is surer than this. */
#define NEGLIGIBLE_SHARE 0.01

struct grid_columns {
    double mean[MAX_BINS], low[MAX_BINS], high[MAX_BINS];
    double throttled_percent[MAX_BINS], reasons[MAX_BINS];
};

struct canvas {
    const struct summary *summary;
    const struct curves *curves;
    struct text *out;
    struct grid_columns columns;
};

/* The tracks of one chart. */
struct track_group {
    const struct tracks *tracks;
    bool of_hosts, in_total;
    size_t count;
};

static bool is_member(const struct canvas *canvas, const struct track_group *group,
                      const struct track *track)
{
    return group->of_hosts ||
           canvas->summary->channels.items[track->index].in_total == group->in_total;
}

static struct track_group group_of(const struct canvas *canvas, bool in_total)
{
    const struct curves *curves = canvas->curves;
    bool of_hosts = in_total && curves->channels.list.count == 0;
    struct track_group group = {of_hosts ? &curves->hosts : &curves->channels, of_hosts, in_total,
                                0};
    for (size_t i = 0; i < group.tracks->list.count; i++)
        group.count += is_member(canvas, &group, &group.tracks->list.items[i]);
    return group;
}

static bool has_measure(const struct series *series, enum measure measure)
{
    for (size_t i = 0; i < series->bins.count; i++)
        if (series->bins.items[i].levels[measure].seconds > 0)
            return true;
    return false;
}

static bool has_any_power(const struct curves *curves)
{
    for (size_t i = 0; i < curves->channels.list.count; i++)
        if (has_measure(&curves->channels.list.items[i].series, MEASURE_POWER_W))
            return true;
    return has_measure(&curves->job, MEASURE_POWER_W);
}

static bool group_has(const struct canvas *canvas, const struct track_group *group,
                      enum measure measure)
{
    for (size_t i = 0; i < group->tracks->list.count; i++) {
        const struct track *track = &group->tracks->list.items[i];
        if (is_member(canvas, group, track) && has_measure(&track->series, measure))
            return true;
    }
    return false;
}

static struct chart_series line_of(struct grid_columns *columns, const struct series *series,
                                   enum measure measure)
{
    bool throttled = false;
    for (size_t i = 0; i < series->bins.count; i++) {
        const struct bin *bin = &series->bins.items[i];
        const struct bin_statistics *level = &bin->levels[measure];
        double throttled_share = level_mean(&bin->levels[MEASURE_THROTTLED_SHARE]);
        columns->mean[i] = level_mean(level);
        columns->low[i] = level->seconds > 0 ? level->low : NAN;
        columns->high[i] = level->seconds > 0 ? level->high : NAN;
        columns->throttled_percent[i] = bin->reasons ? fmax(round(100 * throttled_share), 0.1) : 0;
        columns->reasons[i] = bin->reasons;
        throttled |= bin->reasons && measure == MEASURE_POWER_W;
    }
    return (struct chart_series){
        .count = series->bins.count,
        .step_s = ns_to_s(series_bin_ns(series)),
        .mean = columns->mean,
        .low = columns->low,
        .high = columns->high,
        .throttled_percent = throttled ? columns->throttled_percent : NULL,
        .reasons = throttled ? columns->reasons : NULL,
    };
}

static void begin_chart(const struct canvas *canvas, struct chart chart)
{
    chart.duration_s = canvas->summary->total.duration_s;
    /* Each host's time counts from its own start, so only a single host has a time of day. */
    chart.start_unix_s = canvas->summary->hosts.count == 1 ? canvas->summary->start_unix_s : NAN;
    html_chart_begin(canvas->out, &chart);
}

static void add_track(struct canvas *canvas, const struct track_group *group,
                      const struct track *track, enum measure measure, int colour)
{
    struct text name = {0};
    if (group->of_hosts)
        text_add(&name, canvas->summary->hosts.items[track->index].name);
    else
        add_channel_name(&name, canvas->summary, track->index);
    struct chart_series line = line_of(&canvas->columns, &track->series, measure);
    line.name = text_string(&name);
    line.colour = colour;
    if (group->count > MAX_LINES) {
        line.colour = 1;
        line.is_row = measure == MEASURE_POWER_W;
        line.is_only_picked = true;
        if (!line.is_row)
            line.low = line.high = NULL;
    }
    html_chart_series(canvas->out, &line);
    text_free(&name);
}

static void add_group_chart(struct canvas *canvas, const struct track_group *group,
                            enum measure measure, struct chart chart)
{
    if (!group_has(canvas, group, measure))
        return;
    begin_chart(canvas, chart);
    if (group->in_total && group->count > MAX_LINES) {
        struct chart_series all = line_of(&canvas->columns, &canvas->curves->job, measure);
        all.name = "All devices";
        html_chart_series(canvas->out, &all);
    }
    int colour = 0;
    for (size_t i = 0; i < group->tracks->list.count; i++) {
        const struct track *track = &group->tracks->list.items[i];
        if (!is_member(canvas, group, track))
            continue;
        if (has_measure(&track->series, measure))
            add_track(canvas, group, track, measure, colour);
        colour++;
    }
    html_chart_end(canvas->out);
}

static void add_window_chart(const struct canvas *canvas)
{
    const struct bars *windows = &canvas->curves->windows;
    if (windows->names.strings.count == 0)
        return;
    begin_chart(canvas, (struct chart){CHART_BARS, .title = "Windows"});
    for (size_t i = 0; i < windows->names.strings.count; i++)
        html_chart_bars(canvas->out, windows->names.strings.items[i], &windows->rows[i]);
    html_chart_end(canvas->out);
}

/* The share by which the energy exceeds the area under the lines, or 0 if it is negligible. */
static double undrawn_share(const struct summary *summary)
{
    const struct series *job = &summary->curves.job;
    double area_j = 0;
    for (size_t i = 0; i < job->bins.count; i++)
        area_j += job->bins.items[i].levels[MEASURE_POWER_W].sum;
    double share = area_j > 0 ? summary->total.energy_j / area_j - 1 : 0;
    return fabs(share) > NEGLIGIBLE_SHARE ? share : 0;
}

static void add_area_remark(const struct canvas *canvas)
{
    double share = undrawn_share(canvas->summary);
    if (share == 0)
        return;
    struct text remark = {0};
    text_printf(&remark,
                "The lines stay within the power that was read. The energy follows the counters, "
                "and is %s %s than the area under the lines.",
                percent_label(fabs(share)).text, share > 0 ? "more" : "less");
    html_element(canvas->out, "p", "remark", text_string(&remark));
    text_free(&remark);
}

static void add_total_chart(struct canvas *canvas)
{
    const struct series *job = &canvas->curves->job;
    struct chart_series total = line_of(&canvas->columns, job, MEASURE_POWER_W);
    for (size_t i = 0; i < job->bins.count; i++)
        canvas->columns.mean[i] = bin_total_w(&job->bins.items[i]);
    const char *caption = NULL;
    if (!canvas->summary->complete)
        caption = "It leaves out a device while that has no readings.";
    else if (undrawn_share(canvas->summary) == 0)
        caption = "The area under it is the job's energy.";
    begin_chart(canvas, (struct chart){.title = canvas->summary->estimated ? "Estimated total power"
                                                                           : "Total power",
                                       .caption = caption,
                                       .unit = "W",
                                       .from_zero = true,
                                       .is_small = true});
    html_chart_series(canvas->out,
                      &(struct chart_series){"Total", NEUTRAL_COLOUR, .count = total.count,
                                             .step_s = total.step_s, .mean = total.mean});
    html_chart_end(canvas->out);
}

static void add_charts(struct canvas *canvas)
{
    const struct track_group job = group_of(canvas, true);
    const struct track_group others = group_of(canvas, false);
    const char *caption = job.of_hosts || job.count > MAX_LINES
                              ? "A line is the mean over devices. Its band runs from the lowest "
                                "device to the highest."
                              : "A line is the mean. Its band runs from the lowest to the peak.";
    add_window_chart(canvas);
    add_group_chart(
        canvas, &job, MEASURE_POWER_W,
        (struct chart){.title = canvas->summary->estimated ? "Estimated power" : "Power per device",
                       .caption = caption,
                       .unit = "W",
                       .from_zero = true});
    if ((job.count > 1 || job.of_hosts) && has_measure(&canvas->curves->job, MEASURE_POWER_W))
        add_total_chart(canvas);
    FOR_EACH_QUANTITY (quantity, CHARTED_QUANTITIES)
        add_group_chart(canvas, &job, measure_of(quantity),
                        (struct chart){.title = quantity_table[quantity].title,
                                       .unit = quantity_table[quantity].unit,
                                       .is_small = true});
    add_group_chart(canvas, &others, MEASURE_POWER_W,
                    (struct chart){.title = "Other channels",
                                   .caption = "These are not in the total, and may overlap.",
                                   .unit = "W",
                                   .from_zero = true,
                                   .is_small = true});
}

void add_chart_section(const struct summary *summary, struct text *out)
{
    const struct curves *curves = &summary->curves;
    if (!(summary->total.duration_s > 0) || !has_any_power(curves))
        return;
    struct canvas *canvas = calloc(1, sizeof *canvas);
    out->failed |= !canvas;
    if (!canvas)
        return;
    canvas->summary = summary;
    canvas->curves = curves;
    canvas->out = out;
    html_section_begin(out, "timeline", "Over time");
    add_area_remark(canvas);
    add_charts(canvas);
    if (summary->hosts.count > 1)
        html_element(out, "p", "remark",
                     "Hosts' clocks need not agree, so each one's time counts from its own start.");
    if (curves->channels.list.count == 0 && curves->hosts.list.count == MAX_CURVE_HOSTS)
        html_element(out, "p", "remark",
                     "The heat map has only the first hosts. The lines and bands have them all.");
    html_section_end(out);
    free(canvas);
}
