#include "analysis/channel_curve.h"

#include "base/clock.h"
#include "timeline/timeline.h"

#define SHORTEST_STEP_NS (25 * NS_PER_MS)
/* Crosses a long gap in a few hundred steps. */
#define STEPS_PER_BACKLOG 64
/* Bins far finer than the readings would cost time and show nothing. */
#define FEWEST_BINS 256
#define BINS_PER_SAMPLE 4

static bool extend_until(struct channel_curve *curve, int64_t start_ns, int64_t until_ns,
                         int64_t step_ns, bool finishing)
{
    int64_t length_ns = until_ns - start_ns;
    series_widen_to(&curve->series, length_ns, FEWEST_BINS + BINS_PER_SAMPLE * curve->sample_count);
    int64_t bin_ns = series_bin_ns(&curve->series);
    while (curve->done_ns < length_ns) {
        int64_t begin_ns = curve->done_ns;
        int64_t stride_ns = later_ns(step_ns, (length_ns - begin_ns) / STEPS_PER_BACKLOG);
        stride_ns = earlier_ns(stride_ns, bin_ns - begin_ns % bin_ns);
        int64_t end_ns = begin_ns + earlier_ns(stride_ns, length_ns - begin_ns);
        if (!finishing && !timeline_is_final(curve->timeline, start_ns + end_ns))
            break;
        struct tally tally =
            timeline_measure(curve->timeline, start_ns + begin_ns, start_ns + end_ns);
        const struct channel *channel = timeline_channel(curve->timeline);
        struct figures figures = tally_figures(&tally, channel);
        read_range_add(&curve->range, &tally, channel, ns_to_s(curve->sample_step_ns));
        if (!series_add(&curve->series, begin_ns, &figures))
            return false;
        curve->done_ns = end_ns;
    }
    return true;
}

bool channel_curve_extend(struct channel_curve *curve, int64_t sample_ns, struct interval run)
{
    int64_t previous_ns = curve->sample_count++ > 0 ? curve->newest_ns : sample_ns;
    curve->newest_ns = later_ns(previous_ns, sample_ns);
    curve->sample_step_ns = curve->newest_ns - previous_ns;
    if (previous_ns <= run.begin_ns)
        return true;
    /* Two steps to a reading, so that one of them lies wholly within a dip of a single reading. */
    int64_t step_ns = later_ns(curve->sample_step_ns / 2, SHORTEST_STEP_NS);
    return extend_until(curve, run.begin_ns, earlier_ns(previous_ns, run.end_ns), step_ns, false);
}

bool channel_curve_finish(struct channel_curve *curve, struct interval run)
{
    if (!extend_until(curve, run.begin_ns, run.end_ns, SHORTEST_STEP_NS, true))
        return false;
    if (read_range_finish(&curve->range))
        series_confine_power(&curve->series, curve->range.low_w, curve->range.high_w);
    return !timeline_ran_out_of_memory(curve->timeline);
}
