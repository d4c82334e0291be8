#include "analysis/analysis.h"

#include "analysis/above_idle.h"
#include "analysis/aggregator.h"
#include "analysis/attribution.h"
#include "analysis/curve_builder.h"
#include "analysis/outliers.h"
#include "analysis/partial_windows.h"
#include "analysis/power_intervals.h"
#include "analysis/run_work.h"
#include "analysis/sum/sum.h"
#include "analysis/summarise_windows.h"

#include <stdlib.h>

/* Above the dirtiest grid in kilograms, and below the cleanest in grams. */
#define MOST_KG_PER_KWH 2

struct analysis {
    struct analysis_options options;
    struct summary earlier_hosts;
    struct aggregator *host;
    struct curve_builder curves; /* of that host */
    struct power_intervals intervals;
    struct run_work work;
    struct tuning tuning;
    LIST(struct trial) trials;
    struct run_sum *earlier_runs;
    bool has_origin, out_of_memory;
};

static bool add_channels(struct summary *summary, struct aggregator *host,
                         const struct channel_set *channels, struct interval time,
                         struct placement *placement)
{
    if (!summarise_host(summary, host, channels, time, placement))
        return false;
    attribute_channels(summary, host, channels, time, placement);
    set_measured_idle(summary, host, channels, placement);
    return true;
}

static bool add_host(struct analysis *analysis, int64_t now_ns, struct summary *summary)
{
    struct aggregator *host = analysis->host;
    int64_t end_ns = host->stopped ? host->stop_ns : now_ns;
    int64_t begin_ns = host->started && host->start_ns < end_ns ? host->start_ns : end_ns;
    struct channel_set all = channel_set_first(host->timelines.count);
    struct interval run = {begin_ns, end_ns};
    struct placement placement;
    if (!add_channels(summary, host, &all, run, &placement) ||
        !summarise_windows(summary, host, run, &placement) ||
        !run_sum_measure_host(analysis->earlier_runs, host, run, &placement))
        return false;
    if (analysis->options.wants_curves && host->finished)
        curve_builder_finish(&analysis->curves, host, summary);
    return true;
}

static bool begin_next_host(struct analysis *analysis)
{
    analysis_finish(analysis);
    if (analysis->out_of_memory || !add_host(analysis, 0, &analysis->earlier_hosts))
        return false;
    struct aggregator *next = aggregator_new(&analysis->options);
    if (next) {
        aggregator_free(analysis->host);
        analysis->host = next;
    }
    return next;
}

static bool end_run(struct analysis *analysis, const struct run_place *place)
{
    struct summary *run = &analysis->earlier_hosts;
    analysis->has_origin = false;
    if (!begin_next_host(analysis) || !note_outliers(run))
        return false;
    if (!place->is_inner)
        note_windows_on_some_hosts(run);
    bool added = run_work_end_run(&analysis->work, run->outcome, place) &&
                 run_sum_add(analysis->earlier_runs, run, place);
    summary_free(run);
    return added;
}

static void take_event(void *self, const struct event *event)
{
    struct analysis *analysis = self;
    if (event->type == EVENT_ORIGIN) {
        if (analysis->has_origin && !analysis->out_of_memory)
            analysis->out_of_memory = !begin_next_host(analysis);
        analysis->has_origin = true;
    }
    if (event->type == EVENT_RUN_END && !analysis->out_of_memory)
        analysis->out_of_memory = !end_run(analysis, event->place);
    if (event->type == EVENT_OVERLAP)
        run_sum_watch_host(analysis->earlier_runs, analysis->host);
    if (event->type == EVENT_WORK)
        run_work_take(&analysis->work, event->work);
    if (event->type == EVENT_TUNING)
        analysis->tuning = *event->tuning;
    if (event->type == EVENT_TRIAL && !LIST_APPEND(&analysis->trials, *event->trial))
        analysis->out_of_memory = true;
    if (analysis->out_of_memory)
        return;
    aggregator_take(analysis->host, event);
    if (analysis->options.wants_curves)
        curve_builder_take(&analysis->curves, analysis->host, event);
    if (analysis->options.power.take && event->type == EVENT_SAMPLE)
        analysis->out_of_memory =
            !power_intervals_take(&analysis->intervals, analysis->host,
                                  (unsigned)event->channel_index, event->sample->time_ns);
}

static void set_factors(struct summary *summary, const struct factors *factors)
{
    summary->factors = *factors;
    double carbon_g_per_kwh = factor_value(factors->carbon_g_per_kwh);
    if (carbon_g_per_kwh > 0 && carbon_g_per_kwh < MOST_KG_PER_KWH)
        notes_add(&summary->notes, NOTE_CARBON_INTENSITY_LOW,
                  "The carbon intensity was taken as grams per kWh, and is very low. If it is in "
                  "kilograms, multiply it by 1000.");
}

struct analysis *analysis_new(const struct analysis_options *options)
{
    struct analysis *analysis = calloc(1, sizeof *analysis);
    struct aggregator *host = analysis ? aggregator_new(&analysis->options) : NULL;
    struct run_sum *earlier_runs = host ? run_sum_new() : NULL;
    if (!earlier_runs) {
        aggregator_free(host);
        free(analysis);
        return NULL;
    }
    *analysis = (struct analysis){.options = *options, .host = host, .earlier_runs = earlier_runs};
    summary_init(&analysis->earlier_hosts);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    summary_free(&analysis->earlier_hosts);
    aggregator_free(analysis->host);
    curve_builder_free(&analysis->curves);
    power_intervals_free(&analysis->intervals);
    run_work_free(&analysis->work);
    free(analysis->trials.items);
    run_sum_free(analysis->earlier_runs);
    free(analysis);
}

struct sink analysis_sink(struct analysis *analysis)
{
    return (struct sink){take_event, analysis};
}

void analysis_finish(struct analysis *analysis)
{
    if (analysis->options.power.take && !analysis->host->finished)
        analysis->out_of_memory |= !power_intervals_finish(&analysis->intervals, analysis->host);
    aggregator_finish(analysis->host);
}

static bool summarise_run(struct analysis *analysis, int64_t now_ns, struct summary *summary)
{
    *summary = analysis->earlier_hosts;
    summary_init(&analysis->earlier_hosts);
    if (!add_host(analysis, now_ns, summary) || !note_outliers(summary))
        return false;
    note_windows_on_some_hosts(summary);
    summary->tuning = analysis->tuning;
    return LIST_COPY(&summary->trials, &analysis->trials);
}

/* All that can follow the last run is notes on the whole. */
static bool summarise_sum(struct analysis *analysis, struct summary *summary)
{
    const struct notes *notes = &analysis->host->notes;
    bool finished = run_sum_finish(analysis->earlier_runs, summary);
    notes_add_all(&summary->notes, notes);
    if (notes_have_any(notes, NOTES_DATA_LOST))
        summary->complete = summary->system_complete = false;
    return finished;
}

bool analysis_summarise(struct analysis *analysis, int64_t now_ns, struct summary *summary)
{
    summary_init(summary);
    if (analysis->out_of_memory ||
        !(run_sum_count(analysis->earlier_runs) > 0 ? summarise_sum(analysis, summary)
                                                    : summarise_run(analysis, now_ns, summary)))
        return false;
    finish_windows(summary);
    attribute_total(summary);
    set_above_idle(summary, &analysis->options.choices.idle_power_w);
    set_factors(summary, &analysis->options.factors);
    return run_work_summarise(&analysis->work, &analysis->options.choices.work, summary);
}

bool analysis_summarise_window(struct analysis *analysis, const struct mark *mark,
                               struct summary *summary)
{
    struct interval time = {mark->begin_ns, mark->end_ns};
    struct placement placement;
    summary_init(summary);
    if (!add_channels(summary, analysis->host, &mark->channels, time, &placement) ||
        (mark->name && !summarise_one_window(summary, analysis->host, mark, &placement)))
        return false;
    attribute_total(summary);
    set_window_above_idle(summary, analysis->host, time);
    return true;
}

bool analysis_covers_scope(const struct analysis *analysis)
{
    const struct channel_tree *tree = &analysis->host->tree;
    struct channel_set all = channel_set_first(tree->count);
    enum scope scope;
    return !channel_set_is_empty(
        disjoint_for_job(tree, &all, &all, analysis->options.choices.scope, &scope));
}

bool analysis_is_final(const struct analysis *analysis, int64_t time_ns)
{
    for (unsigned i = 0; i < analysis->host->timelines.count && !analysis->host->finished; i++)
        if (!timeline_is_final(analysis->host->timelines.items[i], time_ns))
            return false;
    return true;
}

struct advice analysis_advice(const struct analysis *analysis, int channel_index)
{
    const struct timeline *timeline = analysis->host->timelines.items[channel_index];
    return (struct advice){timeline_counter_is_useless(timeline),
                           timeline_counter_is_disturbed(timeline)};
}

struct sample analysis_latest(const struct analysis *analysis, int channel_index)
{
    return analysis->host->channels.items[channel_index].latest;
}
