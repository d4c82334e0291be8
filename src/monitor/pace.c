#include "monitor/pace.h"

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

void follow_pace(struct monitor *monitor, int index)
{
    struct feed *feed = &monitor->feeds.items[index];
    struct channel *channel = &feed->channel;
    if (channel->max_step_s == 0)
        return; /* it is read at edges alone */
    double round_s = ns_to_s(feed->ring->round_time * RING_TIME_UNIT_NS);
    double read_s = ns_to_s(feed->ring->read_time * RING_TIME_UNIT_NS);
    double usual_step_s = feed->usual_max_step_s;
    double step_s = fmax(usual_step_s, MAX_STEP_PER_STEP * round_s);
    bool changed = follow(&channel->max_step_s, step_s);
    if (channel->quantities & BIT(COUNTER_J))
        changed |= follow(&channel->counter_period_s, feed->counter_period_s + read_s);
    if (changed)
        emit_update(stream_sink(monitor), index, channel);
    /* One slow read may be the machine's fault rather than the driver's. */
    if (step_s > RISE_MARGIN * usual_step_s && feed->sample_count > 1 && !feed->slowness_noted) {
        feed->slowness_noted = true;
        emit_note(stream_sink(monitor), index, NOTE_SLOW_READS,
                  "The driver is so slow that readings came over half a second apart, which blurs "
                  "shorter windows. `joules doctor` times the reads.");
    }
}
