#include "tools/bench/views/charts.h"

#include "render/html/chart.h"
#include "render/html/document.h"
#include "render/phrases.h"

#include <math.h>
#include <stdlib.h>

#define ERROR_BARS "Bars are 95% confidence intervals."

enum figure {
    FIGURE_ENERGY,
    FIGURE_TIME,
    FIGURE_POWER,
    FIGURE_THROUGHPUT,
    FIGURE_TEMPERATURE,
    FIGURE_CLOCK,
    FIGURE_CAPPED,
    FIGURE_HOT,
};

/* Empty when zeroed. */
struct curve {
    size_t count;
    double x[MAX_LIMITS], mean[MAX_LIMITS], low[MAX_LIMITS], high[MAX_LIMITS];
    double limits_w[MAX_LIMITS];
};

/* Keeps it in order of x, and leaves out what is unknown. */
static void curve_add(struct curve *curve, double x, struct mean y, double limit_w)
{
    if (!isfinite(y.value))
        return;
    size_t at = curve->count++;
    for (; at > 0 && curve->x[at - 1] > x; at--) {
        curve->x[at] = curve->x[at - 1];
        curve->mean[at] = curve->mean[at - 1];
        curve->low[at] = curve->low[at - 1];
        curve->high[at] = curve->high[at - 1];
        curve->limits_w[at] = curve->limits_w[at - 1];
    }
    curve->x[at] = x;
    curve->mean[at] = y.value;
    curve->low[at] = y.value - y.ci95;
    curve->high[at] = y.value + y.ci95;
    curve->limits_w[at] = limit_w;
}

/* `series` gives all but the values. */
static void add_curve(struct text *out, const struct curve *curve, struct chart_series series)
{
    series.count = curve->count;
    series.x = curve->x;
    series.mean = curve->mean;
    series.low = curve->low;
    series.high = curve->high;
    if (curve->count > 0)
        html_chart_series(out, &series);
}

static struct mean figure_of(const struct sweep_point *point, enum figure figure, size_t unit)
{
    const struct conditions *conditions = &point->conditions;
    const struct mean figures[] = {
        [FIGURE_ENERGY] = point->costs[COST_ENERGY],
        [FIGURE_TIME] = point->costs[COST_TIME],
        [FIGURE_POWER] = point->power_w,
        [FIGURE_THROUGHPUT] = point->per_second[unit],
        [FIGURE_TEMPERATURE] = {conditions->means[TEMPERATURE_C], NAN},
        [FIGURE_CLOCK] = {conditions->means[CLOCK_MHZ], NAN},
        [FIGURE_CAPPED] = {100 * conditions->throttle[THROTTLE_SW_POWER_CAP], NAN},
        [FIGURE_HOT] = {100 * thermal_share(conditions), NAN},
    };
    return figures[figure];
}

static struct curve by_limit(const struct sweep_result *result, enum figure figure, size_t unit)
{
    struct curve curve = {0};
    for (size_t i = 0; i < result->point_count; i++) {
        const struct sweep_point *point = &result->points[i];
        curve_add(&curve, point->limit_w, figure_of(point, figure, unit), point->limit_w);
    }
    return curve;
}

static void begin_limit_chart(struct text *out, struct chart chart)
{
    chart.type = CHART_POINTS;
    chart.x_title = "Power limit";
    chart.x_unit = "W";
    html_chart_begin(out, &chart);
}

static void add_limit_chart(struct text *out, struct chart chart, struct curve curve)
{
    if (curve.count == 0)
        return;
    begin_limit_chart(out, chart);
    add_curve(out, &curve, (struct chart_series){.name = chart.title});
    html_chart_end(out);
}

static void add_throttling(const struct sweep_result *result, struct text *out)
{
    struct curve capped = by_limit(result, FIGURE_CAPPED, 0);
    struct curve hot = by_limit(result, FIGURE_HOT, 0);
    if (capped.count == 0 && hot.count == 0)
        return;
    begin_limit_chart(out, (struct chart){.title = "Throttling",
                                          .caption = "The share of time, as a mean over the GPUs.",
                                          .unit = "%",
                                          .from_zero = true});
    add_curve(out, &capped, (struct chart_series){.name = "Power-capped"});
    add_curve(out, &hot, (struct chart_series){.name = "Too hot", .colour = 1});
    html_chart_end(out);
}

/* Nothing where energy and time are those of a whole run. */
static void add_cost_basis(struct text *caption, const struct sweep_result *result)
{
    if (result->cost_unit != NO_UNIT)
        text_printf(caption, "For each of the %s. ",
                    result->sweep->units.strings.items[result->cost_unit]);
}

static void add_frontier(const struct sweep_result *result, struct text *out)
{
    struct curve frontier = {0};
    struct curve dominated = {0};
    for (size_t i = 0; i < result->point_count; i++) {
        const struct sweep_point *point = &result->points[i];
        curve_add(point->on_frontier ? &frontier : &dominated, point->costs[COST_TIME].value,
                  point->costs[COST_ENERGY], point->limit_w);
    }
    struct text caption = {0};
    add_cost_basis(&caption, result);
    text_add(&caption, "Along the frontier, less energy costs more time.");
    html_chart_begin(out,
                     &(struct chart){CHART_POINTS, "Energy against time", text_string(&caption),
                                     "J", .x_title = "Time", .x_unit = "s"});
    text_free(&caption);
    add_curve(out, &frontier,
              (struct chart_series){.name = "Frontier", .limits_w = frontier.limits_w});
    add_curve(out, &dominated,
              (struct chart_series){"Worse in both", NEUTRAL_COLOUR, .is_unjoined = true,
                                    .limits_w = dominated.limits_w});
    html_chart_end(out);
}

static void add_limit_charts(const struct sweep_result *result, struct text *out)
{
    const struct names *units = &result->sweep->units;
    struct text caption = {0};
    add_cost_basis(&caption, result);
    text_add(&caption, ERROR_BARS);
    add_limit_chart(
        out, (struct chart){.title = "Energy", .caption = text_string(&caption), .unit = "J"},
        by_limit(result, FIGURE_ENERGY, 0));
    add_frontier(result, out);
    add_limit_chart(
        out,
        (struct chart){
            .title = "Time", .caption = text_string(&caption), .unit = "s", .from_zero = true},
        by_limit(result, FIGURE_TIME, 0));
    text_free(&caption);
    for (size_t unit = 0; unit < units->strings.count; unit++) {
        struct text title = {0};
        text_printf(&title, "Throughput in %s", units->strings.items[unit]);
        add_limit_chart(
            out, (struct chart){.title = text_string(&title), .unit = "/s", .from_zero = true},
            by_limit(result, FIGURE_THROUGHPUT, unit));
        text_free(&title);
    }
    add_limit_chart(out,
                    (struct chart){.title = "Power",
                                   .caption = "Of all the GPUs together.",
                                   .unit = "W",
                                   .from_zero = true},
                    by_limit(result, FIGURE_POWER, 0));
    add_limit_chart(out, (struct chart){.title = "Temperature", .unit = "°C"},
                    by_limit(result, FIGURE_TEMPERATURE, 0));
    add_limit_chart(out, (struct chart){.title = "Clock", .unit = "MHz", .from_zero = true},
                    by_limit(result, FIGURE_CLOCK, 0));
    add_throttling(result, out);
}

static void add_run_chart(const struct sweep *sweep, enum figure figure, struct text *out)
{
    bool is_time = figure == FIGURE_TIME;
    const char *title = is_time ? "Time" : energy_title(&sweep->first);
    size_t count = sweep->runs.count;
    double *numbers = calloc(2 * count, sizeof *numbers);
    out->failed |= !numbers;
    if (!numbers)
        return;
    double *values = numbers + count;
    for (size_t i = 0; i < count; i++) {
        const struct sweep_run *run = &sweep->runs.items[i];
        numbers[i] = (double)run->number;
        values[i] = is_time ? run->total.duration_s : run->total.energy_j;
    }
    html_chart_begin(out, &(struct chart){CHART_POINTS, title, NULL, is_time ? "s" : "J",
                                          .from_zero = true, .x_title = "Run", .x_unit = ""});
    html_chart_series(out,
                      &(struct chart_series){title, .count = count, .x = numbers, .mean = values});
    html_chart_end(out);
    free(numbers);
}

void add_sweep_charts(const struct sweep_result *result, struct text *out)
{
    html_section_begin(out, "sweep", has_recommendation(result) ? "Limits" : "Runs");
    if (has_recommendation(result)) {
        add_limit_charts(result, out);
    } else {
        add_run_chart(result->sweep, FIGURE_ENERGY, out);
        add_run_chart(result->sweep, FIGURE_TIME, out);
    }
    html_section_end(out);
}
