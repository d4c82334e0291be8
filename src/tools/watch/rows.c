/*
 * A CSV row per channel and period, in the form of --csv. Sparse raw readings would miss energy,
 * so each channel is written as a perfect counter of what the monitor made of all its readings.
 */
#include "tools/watch/watch.h"

#include "base/clock.h"
#include "formats/recording/readings_csv.h"
#include "monitor/windows/windows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A driver that hangs makes no figure final. */
#define FINAL_PATIENCE_NS (4 * NS_PER_S)
/* Instead of a last period shorter than this, the one before it is made longer. */
#define SHORTEST_PERIOD_NS (50 * NS_PER_MS)
#define LOOK_EVERY_S 1.0

struct watch_rows {
    struct live *live;
    size_t channel_count;
    unsigned revision; /* of the channels as they were described */
    struct text out;
    struct reading_rows csv;
    int64_t written_ns;
    double counters_j[MAX_CHANNELS]; /* NaN after a gap */
    LIST(struct sample) waiting;     /* for each period that is not final, every channel's status */
};

static void describe_channels(struct watch_rows *rows)
{
    struct sink sink = reading_rows_sink(&rows->csv);
    size_t known_count = rows->channel_count;
    rows->revision = monitor_channels_revision(rows->live->monitor);
    rows->channel_count = monitor_channel_count(rows->live->monitor);
    for (size_t i = 0; i < rows->channel_count; i++) {
        struct channel channel = *monitor_channel(rows->live->monitor, i);
        if (channel.quantities & ENERGY_QUANTITIES)
            channel.quantities = BIT(COUNTER_J) | (channel.quantities & STATUS_QUANTITIES);
        channel.power = channel.instant = (struct timing){0};
        channel.counter_period_s = channel.counter_range_j = 0;
        channel.max_step_s = fmax(channel.max_step_s, 3 * rows->live->every_s);
        (i < known_count ? emit_update : emit_channel)(sink, (int)i, &channel);
        if (i >= known_count)
            rows->counters_j[i] = NAN;
    }
}

static struct sample status_at(const struct watch_rows *rows, size_t channel, int64_t time_ns)
{
    struct sample sample = live_readings(rows->live->monitor, channel);
    sample.time_ns = time_ns;
    sample.present &= STATUS_QUANTITIES;
    return sample;
}

static void add_first_rows(struct watch_rows *rows)
{
    for (size_t i = 0; i < rows->channel_count; i++) {
        struct sample sample = status_at(rows, i, rows->written_ns);
        bool readable = monitor_channel(rows->live->monitor, i)->quantities & ENERGY_QUANTITIES;
        rows->counters_j[i] = readable ? 0 : NAN;
        sample_set(&sample, COUNTER_J, rows->counters_j[i]);
        emit_sample(reading_rows_sink(&rows->csv), (int)i, &sample);
    }
}

static void end_period(struct watch_rows *rows, int64_t time_ns)
{
    if (rows->revision != monitor_channels_revision(rows->live->monitor)) {
        rows->waiting.count = 0; /* those periods join this one */
        describe_channels(rows);
    }
    if (rows->waiting.count > 0 &&
        time_ns - rows->waiting.items[rows->waiting.count - 1].time_ns < SHORTEST_PERIOD_NS)
        rows->waiting.count -= rows->channel_count;
    for (size_t i = 0; i < rows->channel_count; i++) {
        struct sample *sample = LIST_ADD(&rows->waiting);
        if (sample)
            *sample = status_at(rows, i, time_ns);
        rows->out.failed |= !sample;
    }
}

/* After a gap the counter starts again, so that no reader takes the gap for a time of low power. */
static double advance_counter(double counter_j, const struct figures *period)
{
    if (period->coverage < 1)
        return NAN;
    return isnan(counter_j) ? 0 : counter_j + period->energy_j;
}

static void add_period(struct watch_rows *rows, struct sample *samples)
{
    struct summary period;
    rows->out.failed |= !monitor_summarise_between(rows->live->monitor, rows->written_ns,
                                                   samples->time_ns, &period);
    for (size_t i = 0; i < period.channels.count && i < rows->channel_count; i++) {
        const struct figures *figures = &period.channels.items[i].figures;
        rows->counters_j[i] = advance_counter(rows->counters_j[i], figures);
        sample_set(&samples[i], POWER_W, figures->mean_power_w);
        sample_set(&samples[i], COUNTER_J, rows->counters_j[i]);
        emit_sample(reading_rows_sink(&rows->csv), (int)i, &samples[i]);
    }
    rows->written_ns = samples->time_ns;
    summary_free(&period);
}

static bool print_final_periods(struct watch_rows *rows)
{
    while (rows->waiting.count > 0 && !rows->out.failed) {
        struct sample *oldest = rows->waiting.items;
        if (!monitor_is_final(rows->live->monitor, oldest->time_ns) &&
            monotonic_ns() < oldest->time_ns + FINAL_PATIENCE_NS)
            break;
        add_period(rows, oldest);
        rows->waiting.count -= rows->channel_count;
        memmove(oldest, oldest + rows->channel_count, rows->waiting.count * sizeof *oldest);
    }
    return live_print(rows->live, &rows->out);
}

bool watch_as_rows(struct live *live)
{
    struct watch_rows rows = {
        .live = live,
        .csv.out = &rows.out,
        .written_ns = live->tick_ns,
    };
    reading_rows_header(&rows.out);
    emit_origin(reading_rows_sink(&rows.csv), monitor_origin(live->monitor));
    describe_channels(&rows);
    add_first_rows(&rows);
    bool printed = print_final_periods(&rows);
    for (enum live_event event = LIVE_TICK; printed && event != LIVE_END;) {
        event = live_wait(live, -1, rows.waiting.count > 0 ? LOOK_EVERY_S : INFINITY);
        if (event == LIVE_END)
            live_stop(live);
        if (event == LIVE_TICK || event == LIVE_END)
            end_period(&rows, event == LIVE_END ? monitor_now_ns(live->monitor) : live->tick_ns);
        printed = print_final_periods(&rows);
    }
    reading_rows_free(&rows.csv);
    free(rows.waiting.items);
    return printed;
}
