#include "analysis/idle_draw.h"

#include "base/clock.h"

static struct figures measure(struct timeline *timeline, int64_t begin_ns, int64_t end_ns)
{
    struct tally tally = timeline_measure(timeline, begin_ns, end_ns);
    return tally_figures(&tally, timeline_channel(timeline));
}

struct idle_draw measure_idle_draw(struct timeline *timeline, const struct use_history *use,
                                   struct interval idle)
{
    /* The sensor blurs the job's start back into the last of this time. */
    int64_t blur_ns = s_to_ns(2 * timeline_resolution_s(timeline));
    idle.end_ns -= earlier_ns(blur_ns, (idle.end_ns - idle.begin_ns) / 2);

    struct figures whole = measure(timeline, idle.begin_ns, idle.end_ns);
    struct use_split split = use_history_split(use, timeline, idle);
    struct idle_draw draw = {
        .power_w = has_gap(&whole) ? NAN : whole.mean_power_w,
        .uncertainty_w = whole.uncertainty_j / whole.duration_s,
        .was_used = whole.means[UTILISATION_PERCENT] >= IDLE_BELOW_PERCENT ||
                    split.others_busy_percent >= IDLE_BELOW_PERCENT ||
                    (timeline_channel(timeline)->kind == KIND_GPU && split_has_neighbour(&split)),
    };
    int64_t part_ns = (idle.end_ns - idle.begin_ns) / IDLE_PARTS;
    for (int i = 0; i < IDLE_PARTS; i++) {
        int64_t begin_ns = idle.begin_ns + i * part_ns;
        struct figures part = measure(timeline, begin_ns, begin_ns + part_ns);
        draw.part_power_w[i] = part.mean_power_w;
        draw.part_uncertainty_w[i] = part.uncertainty_j / part.duration_s;
    }
    return draw;
}
