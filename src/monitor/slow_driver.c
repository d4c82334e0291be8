#include "monitor/slow_driver.h"

#include "base/clock.h"
#include "monitor/sampling/schedule.h"
#include "monitor/stream.h"

#include <math.h>

/* The margins keep a figure from changing at every read. */
#define RISE_MARGIN 1.25
#define FALL_MARGIN 2.0

static bool follow(double *stated_s, double needed_s)
{
    bool changes = needed_s > RISE_MARGIN * *stated_s || FALL_MARGIN * needed_s <= *stated_s;
    if (changes)
        *stated_s = needed_s;
    return changes;
}

void update_channel_timing(struct monitor *monitor, int index)
{
    struct monitored_channel *monitored = &monitor->channels.items[index];
    struct channel *channel = &monitored->channel;
    if (channel->max_step_s == 0)
        return; /* it is read at edges alone */
    double round_s = ns_to_s(monitored->ring->round_time * RING_TIME_UNIT_NS);
    double read_s = ns_to_s(monitored->ring->read_time * RING_TIME_UNIT_NS);
    double usual_step_s = monitored->usual_max_step_s;
    double step_s = fmax(usual_step_s, GAP_AFTER_INTERVALS * round_s);
    bool changed = follow(&channel->max_step_s, step_s);
    if (channel->quantities & BIT(COUNTER_J))
        changed |= follow(&channel->counter_period_s, monitored->counter_period_s + read_s);
    if (changed)
        emit_update(stream_sink(monitor), index, channel);
    /* One slow read may be the machine's fault rather than the driver's. */
    if (step_s > RISE_MARGIN * usual_step_s && monitored->sample_count > 1 &&
        !monitored->slowness_noted) {
        monitored->slowness_noted = true;
        emit_note(stream_sink(monitor), index, NOTE_SLOW_READS,
                  "The driver is so slow that readings came over half a second apart, which blurs "
                  "shorter windows. `joules doctor` times the reads.");
    }
}
