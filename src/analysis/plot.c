#include "analysis/plot.h"

#include "base/clock.h"
#include "timeline/timeline.h"

#include <stdlib.h>
#include <string.h>

/* Bins in all. These keep a page under 5 MB; a channel's bin has more figures than a host's. */
#define CHANNEL_BIN_BUDGET 40000
#define HOST_BIN_BUDGET 100000

static void tracks_free(struct tracks *tracks)
{
    for (size_t i = 0; i < tracks->list.count; i++)
        series_free(&tracks->list.items[i].series);
    free(tracks->list.items);
    *tracks = (struct tracks){0};
}

/* Takes the series over. */
static bool tracks_add(struct tracks *tracks, size_t index, struct series *series, size_t budget)
{
    struct track *track = LIST_ADD(&tracks->list);
    if (!track)
        return false;
    *track = (struct track){index, *series};
    *series = (struct series){0};
    for (size_t i = 0; i < tracks->list.count; i++)
        series_fit(&tracks->list.items[i].series, budget / tracks->list.count);
    return true;
}

static void drop_host(struct plot *plot)
{
    for (size_t i = 0; i < plot->host.channels.count; i++)
        tracer_free(&plot->host.channels.items[i].tracer);
    free(plot->host.channels.items);
    bars_free(&plot->host.windows);
    memset(&plot->host, 0, sizeof plot->host);
}

static bool add_channel(struct plot *plot, const struct channel *channel)
{
    if (plot->host.channels.count == MAX_CHANNELS)
        return true;
    struct timeline *timeline = timeline_new(channel);
    struct plot_channel *added = timeline ? LIST_ADD(&plot->host.channels) : NULL;
    if (added)
        *added = (struct plot_channel){{.timeline = timeline}, {INT64_MIN, INT64_MAX}};
    else
        timeline_free(timeline);
    return added;
}

static void take(void *self, const struct event *event)
{
    struct plot *plot = self;
    bool has_channel = (size_t)event->channel_index < plot->host.channels.count;
    struct plot_channel *channel =
        has_channel ? &plot->host.channels.items[event->channel_index] : NULL;
    switch (event->type) {
    case EVENT_ORIGIN:
        drop_host(plot);
        plot->host.is_open = true;
        plot->host.run = (struct interval){INT64_MAX, INT64_MAX};
        break;
    case EVENT_CHANNEL:
        plot->out_of_memory |= !add_channel(plot, event->channel);
        break;
    case EVENT_UPDATE:
        if (channel)
            timeline_update(channel->tracer.timeline, event->channel);
        break;
    case EVENT_START:
        plot->host.run.begin_ns = event->time_ns;
        break;
    case EVENT_SAMPLE:
        if (channel)
            plot->out_of_memory |= !tracer_add(&channel->tracer, event->sample, plot->host.run);
        break;
    case EVENT_MARK:
        plot->out_of_memory |= !bars_add_mark(&plot->host.windows, event->mark);
        break;
    case EVENT_ACTIVE_INTERVAL:
        if (channel)
            channel->active = event->active;
        break;
    case EVENT_STOP:
        plot->host.run.end_ns = event->time_ns;
        break;
    case EVENT_NOTE:
        break;
    }
}

static bool finish_channel(struct plot_channel *channel, struct interval run)
{
    if (!tracer_finish(&channel->tracer, run))
        return false;
    series_clip(
        &channel->tracer.series, later_ns(channel->active.begin_ns, run.begin_ns) - run.begin_ns,
        later_ns(earlier_ns(channel->active.end_ns, run.end_ns), run.begin_ns) - run.begin_ns);
    return true;
}

/* A run's summary lists every channel of a host, in the stream's order. */
static bool keep_channels(struct plot *plot, const struct summary *summary, struct series *host)
{
    size_t count = plot->host.channels.count;
    bool has_room = summary->hosts.count == 1 || summary->channels.count <= MAX_PLOTTED_CHANNELS;
    if (!has_room)
        tracks_free(&plot->channels);
    for (size_t i = 0; i < count && count <= summary->channels.count; i++) {
        size_t index = summary->channels.count - count + i;
        struct plot_channel *channel = &plot->host.channels.items[i];
        struct series *series = &channel->tracer.series;
        if (!finish_channel(channel, plot->host.run) ||
            (summary->channels.items[index].in_total && !series_stack(host, series)) ||
            (has_room && !tracks_add(&plot->channels, index, series, CHANNEL_BIN_BUDGET)))
            return false;
    }
    return true;
}

static bool keep_host(struct plot *plot, const struct summary *summary)
{
    /* A host with better sensors has put the earlier ones out of the total. */
    if (summary->scope != plot->scope) {
        series_free(&plot->job);
        tracks_free(&plot->hosts);
        plot->scope = summary->scope;
    }
    struct series host = {0};
    bool kept = keep_channels(plot, summary, &host) && series_stack(&plot->job, &host) &&
                bars_add_host(&plot->windows, &plot->host.windows, plot->host.run.begin_ns,
                              plot->host.run.end_ns);
    if (kept && host.bins.count > 0 && plot->hosts.list.count < MAX_PLOTTED_HOSTS)
        kept = tracks_add(&plot->hosts, summary->hosts.count - 1, &host, HOST_BIN_BUDGET);
    series_free(&host);
    bars_tidy(&plot->windows);
    return kept;
}

void plot_free(struct plot *plot)
{
    drop_host(plot);
    series_free(&plot->job);
    tracks_free(&plot->channels);
    tracks_free(&plot->hosts);
    bars_free(&plot->windows);
}

struct sink plot_sink(struct plot *plot)
{
    return (struct sink){take, plot};
}

void plot_end_host(struct plot *plot, const struct summary *summary)
{
    struct interval run = plot->host.run;
    if (plot->host.is_open && run.begin_ns <= run.end_ns && run.end_ns < INT64_MAX &&
        summary->hosts.count > 0)
        plot->out_of_memory |= !keep_host(plot, summary);
    drop_host(plot);
}
