#include "timeline/shape.h"

/* A reading across which power rises or falls by more than this share is cut into parts. */
#define NOTABLE_SLOPE 0.04
#define SLOPED_PARTS 4
#define ROUNDING_S 1e-9

static inline void add_segment(struct shape *shape, struct segment segment)
{
    if (segment.length_s <= ROUNDING_S)
        return;
    segment.read_j = segment.energy_j;
    shape->out_of_memory |= !LIST_APPEND(&shape->segments, segment);
    shape->energy_j += segment.energy_j;
    shape->variance_j2 += segment.variance_j2;
    shape->gap_s += segment.read ? 0 : segment.length_s;
}

/* Adds the part of one reading that lies between two times. Its parts keep the reading's mean. */
static void add_reading(struct shape *shape, const struct trace *trace, size_t index,
                        double begin_s, double end_s)
{
    const struct held_reading *held = &trace->readings.items[index];
    double held_s = held->end_s - held->begin_s;
    double variance_j2_per_s = trace_variance_j2(trace, index) / held_s;
    double before_w = index > 0 ? held->power_w - held[-1].power_w : 0;
    double after_w = index + 1 < trace->readings.count ? held[1].power_w - held->power_w : 0;
    double window_s = trace->timing.window_s;
    double range_w = greater(fabs(before_w) + fabs(after_w), 2 * sqrt(trace->scatter_w2.value));
    double rise_w = 0; /* as steep as its neighbours allow without overshooting either */
    if (trace_is_smeared(trace))
        range_w = greater(
            range_w,
            trace_survey(trace, held->begin_s - window_s / 2, held->end_s + window_s / 2).range_w);
    else
        rise_w =
            copysign(2 * lesser(positive_part(bend_w(before_w, after_w)), held->power_w), after_w);

    int parts = fabs(rise_w) > NOTABLE_SLOPE * held->power_w ? SLOPED_PARTS : 1;
    double part_share = parts > 1 ? 1.0 / SLOPED_PARTS : 1;
    double period_s = trace->timing.period_s;
    /* Updates that no read caught blur the time on both sides of one that was. */
    double skipped_s = period_s > 0 ? greater(held->step_s - greater(period_s, window_s), 0) : 0;
    double resolution_s =
        greater(greater(period_s, held->step_s) + skipped_s, window_s + trace->lag_s);
    for (int part = 0; part < parts; part++) {
        double from_s = greater(begin_s, held->begin_s + held_s * part * part_share);
        double to_s = lesser(end_s, held->begin_s + held_s * (part + 1) * part_share);
        double power_w = held->power_w + rise_w * ((part + 0.5) * part_share - 0.5);
        add_segment(shape, (struct segment){
                               .end_s = to_s,
                               .length_s = to_s - from_s,
                               .known = true,
                               .read = true,
                               .energy_j = (to_s - from_s) * power_w,
                               .variance_j2 = (to_s - from_s) * variance_j2_per_s,
                               .lagged_j = (to_s - from_s) / held_s * trace->lag_s * after_w,
                               .peak_w = held->power_w,
                               .range_w = range_w,
                               .resolution_s = resolution_s,
                           });
    }
}

/* Adds the trace's readings from time_s on, up to its first gap or end_s. Returns where it got. */
static double add_unbroken(struct shape *shape, const struct trace *trace, double time_s,
                           double end_s)
{
    for (size_t i = trace_index_after(trace, time_s); i < trace->readings.count; i++) {
        if (trace->readings.items[i].begin_s > time_s || time_s >= end_s)
            break;
        add_reading(shape, trace, i, time_s, end_s);
        time_s = lesser(trace->readings.items[i].end_s, end_s);
    }
    return time_s;
}

/* When the trace next has a reading, or limit_s. */
static double next_reading_s(const struct trace *trace, double time_s, double limit_s)
{
    size_t index = trace_index_after(trace, time_s);
    if (index == trace->readings.count)
        return limit_s;
    return greater(time_s, lesser(trace->readings.items[index].begin_s, limit_s));
}

void shape_build(struct shape *shape, const struct trace *instant, const struct trace *power,
                 double begin_s, double end_s)
{
    shape->segments.count = 0;
    *shape = (struct shape){.segments = shape->segments, .length_s = end_s - begin_s};
    for (double time_s = begin_s; time_s < end_s;) {
        double instant_end_s = add_unbroken(shape, instant, time_s, end_s);
        shape->instant_s += instant_end_s - time_s;
        double instant_resumes_s = next_reading_s(instant, instant_end_s, end_s);
        double power_end_s = add_unbroken(shape, power, instant_end_s, instant_resumes_s);
        time_s = next_reading_s(power, power_end_s, instant_resumes_s);
        add_segment(shape, (struct segment){.end_s = time_s, .length_s = time_s - power_end_s});
    }
}

void shape_bridge(struct shape *shape, double power_w, double peak_w, double stale_s)
{
    for (size_t i = 0; i < shape->segments.count; i++) {
        struct segment *segment = &shape->segments.items[i];
        if (segment->read)
            continue;
        segment->known = true;
        segment->range_w = power_w;
        segment->resolution_s = segment->length_s + stale_s;
        segment->peak_w = peak_w;
        segment->energy_j = power_w * segment->length_s;
        segment->variance_j2 = segment->energy_j * segment->energy_j;
        shape->energy_j += segment->energy_j;
        shape->variance_j2 += segment->variance_j2;
    }
}

double shape_correct(struct shape *shape, double correction_j, double even_j2)
{
    double before_j = shape->energy_j;
    double all_j2 = shape->variance_j2 + even_j2;
    double sum_j = 0;
    for (size_t i = 0; i < shape->segments.count; i++) {
        struct segment *segment = &shape->segments.items[i];
        if (!segment->known)
            continue;
        double own_j2 = segment->variance_j2 + even_j2 * segment->length_s / shape->length_s;
        double share = all_j2 > 0 ? own_j2 / all_j2 : 0;
        segment->energy_j += greater(share * correction_j, -segment->energy_j / 2);
        sum_j += segment->energy_j;
    }
    /* What some could not take scales them all. */
    double scale = sum_j > 0 ? greater(before_j + correction_j, 0) / sum_j : 0;
    for (size_t i = 0; i < shape->segments.count; i++)
        shape->segments.items[i].energy_j *= scale;
    shape->energy_j = sum_j * scale;
    return shape->energy_j - before_j;
}
