#include "timeline/counter_peak.h"

#include "base/extremes.h"

/* The default sampling interval. Over much less, a small error in a time would pass for a peak. */
#define SHORTEST_PEAK_S 0.1

static double proven_w(double energy_j, double length_s, double stale_s)
{
    return energy_j / greater(length_s + stale_s, SHORTEST_PEAK_S);
}

double counter_peak_add(struct counter_peak *peak, double power_w, double begin_s, double end_s,
                        double stale_s)
{
    double length_s = end_s - begin_s;
    double peak_w = proven_w(power_w * length_s, length_s, stale_s);
    double full_s = greater(stale_s, SHORTEST_PEAK_S);
    for (int i = 0; i < COUNTER_SPAN_COUNT; i++) {
        struct counter_span *span = &peak->spans[i];
        if (span->length_s >= full_s || begin_s != peak->end_s)
            *span = (struct counter_span){0};
        span->energy_j += power_w * length_s;
        span->length_s += length_s;
        /* What a span proved earlier belongs to that time, which may be in another window. */
        double span_w = proven_w(span->energy_j, span->length_s, stale_s);
        if (span_w > span->peak_w) {
            span->peak_w = span_w;
            peak_w = greater(peak_w, lesser(span_w, power_w));
        }
        full_s *= 2;
    }
    peak->end_s = end_s;
    return peak_w;
}
