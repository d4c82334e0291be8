#include "analysis/use_history.h"

#include "base/clock.h"

#include <stdlib.h>

/* Until the next reading is overdue, the newest still holds. GPUs are read at least this often. */
#define HOLDS_FOR_NS (10 * NS_PER_S)
/* One rank takes the reading over from another within this time. A longer gap stays one. */
#define LONGEST_BRIDGE_NS (4 * NS_PER_S)

enum {
    OWN_J = ROW_FIRST_SUM,
    OTHER_J,
    UNDECIDED_J,
    UNOBSERVED_J,
    CONTESTED_J,
    VARIANCE_J2,
    OTHERS_BUSY_PERCENT_S,
    WIDTH
};

static bool is_present(struct user_group group)
{
    return group.busy_percent > 0 || group.holders > 0;
}

static double total_percent(const struct use *use)
{
    return use->own.busy_percent + use->other.busy_percent + use->unknown.busy_percent;
}

static double total_holders(const struct use *use)
{
    return (double)use->own.holders + use->other.holders + use->unknown.holders;
}

static struct use_split split_by_use(const struct use *use, bool is_gpu)
{
    double total = total_percent(use);
    /* One who is alone on a GPU has it all, however rough the percentage. */
    bool is_exact = is_gpu && !(is_present(use->own) && is_present(use->other));
    return (struct use_split){use->own.busy_percent / total, use->other.busy_percent / total,
                              use->unknown.busy_percent / total,
                              .error = is_exact ? 0 : fmin(use->error_percent / total, 1)};
}

static struct use_split split_by_holders(const struct use *use)
{
    double total = total_holders(use);
    return (struct use_split){use->own.holders / total, use->other.holders / total,
                              .undecided = use->unknown.holders / total};
}

static struct use_split split_interval(const struct use *use, const struct channel *channel,
                                       const struct tally *tally)
{
    if (channel->kind != KIND_GPU)
        return total_percent(use) > 0 ? split_by_use(use, false)
                                      : (struct use_split){.own = 1, .error = 1};
    if (!use->busy_unknown && total_percent(use) >= IDLE_BELOW_PERCENT)
        return split_by_use(use, true);
    bool is_busy = tally_figures(tally, channel).means[UTILISATION_PERCENT] >= IDLE_BELOW_PERCENT;
    /* In a container, a driver may name nobody at all. */
    if (total_holders(use) == 0)
        return is_busy && total_percent(use) == 0 ? (struct use_split){.unobserved = 1}
                                                  : (struct use_split){.own = 1};
    struct use_split equal = split_by_holders(use);
    if (equal.own == 1 || equal.other == 1)
        return equal;
    /* Light kernels keep a GPU busy at an occupancy that reads as none. */
    equal.error = is_busy ? 0.5 : 0;
    return use->busy_unknown ? (struct use_split){.undecided = 1} : equal;
}

/* Adds the part of a reading's interval that lies within `time`. */
static void add_use(double *sums, const struct use *use, struct timeline *timeline,
                    struct interval time)
{
    time =
        interval_intersection(time, (struct interval){use->end_ns - use->length_ns, use->end_ns});
    if (time.begin_ns == time.end_ns)
        return;
    struct tally tally = timeline_measure(timeline, time.begin_ns, time.end_ns);
    struct use_split split = split_interval(use, timeline_channel(timeline), &tally);
    double energy_j = tally.curve[CURVE_ENERGY_J];
    double length_s = ns_to_s(time.end_ns - time.begin_ns);
    sums[OWN_J] += split.own * energy_j;
    sums[OTHER_J] += split.other * energy_j;
    sums[UNDECIDED_J] += split.undecided * energy_j;
    sums[UNOBSERVED_J] += split.unobserved * energy_j;
    sums[CONTESTED_J] += use->other.holders > 0 ? split.undecided * energy_j : 0;
    /* Readings err apart from each other, and a part of one is less sure than the whole. */
    sums[VARIANCE_J2] += pow(split.error * energy_j, 2) * ns_to_s(use->length_ns) / length_s;
    sums[OTHERS_BUSY_PERCENT_S] += (total_percent(use) - use->own.busy_percent) * length_s;
}

/* Adds a time of which no reading tells, as far as it lies within `time`. */
static void add_gap(double *sums, struct timeline *timeline, struct interval gap,
                    struct interval time)
{
    gap = interval_intersection(gap, time);
    if (gap.begin_ns < gap.end_ns)
        sums[UNOBSERVED_J] +=
            timeline_measure(timeline, gap.begin_ns, gap.end_ns).curve[CURVE_ENERGY_J];
}

static void sums_at(const struct use_history *history, int64_t time_ns, double *sums)
{
    double time_s = ns_to_s(time_ns - history->first_ns);
    bracket_blend(history_find(&history->sums, time_s), time_s, WIDTH, sums);
}

static bool settle(struct use_history *history, const struct use *use, struct timeline *timeline)
{
    double sums[WIDTH] = {0};
    int64_t begin_ns = use->end_ns - use->length_ns;
    bool is_first = history->sums.width == 0;
    if (is_first) {
        history->sums.width = WIDTH;
        history->first_ns = begin_ns;
    } else {
        struct interval gap = {history->summed_until_ns, begin_ns};
        sums_at(history, gap.begin_ns, sums);
        add_gap(sums, timeline, gap, gap);
    }
    sums[ROW_TIME_S] = ns_to_s(begin_ns - history->first_ns);
    if ((is_first || begin_ns > history->summed_until_ns) && !history_push(&history->sums, sums))
        return false;
    add_use(sums, use, timeline, (struct interval){begin_ns, use->end_ns});
    sums[ROW_TIME_S] = ns_to_s(use->end_ns - history->first_ns);
    history->summed_until_ns = use->end_ns;
    return history_push(&history->sums, sums);
}

void use_history_free(struct use_history *history)
{
    free(history->waiting.items);
    history_free(&history->sums);
}

/* The newest reading, as if it had been made again by then. Its length is not above 0 if none is.
 */
static struct use held_until(const struct use_history *history, int64_t time_ns)
{
    struct use next = history->newest;
    int64_t holds_ns = later_ns(HOLDS_FOR_NS, 2 * next.length_ns);
    next.length_ns = history->waiting.count > 0 ? earlier_ns(holds_ns, time_ns - next.end_ns) : 0;
    next.end_ns += next.length_ns;
    return next;
}

bool use_history_add(struct use_history *history, const struct use *use, struct timeline *timeline,
                     int64_t settled_ns)
{
    /* Each rank tells of the whole job, so any one's word for a time will do. */
    struct use rest = *use;
    rest.length_ns = earlier_ns(use->length_ns, use->end_ns - history->newest.end_ns);
    if (rest.length_ns <= 0)
        return true;
    struct use between = held_until(history, rest.end_ns - rest.length_ns);
    bool bridges = between.length_ns > 0 && between.length_ns <= LONGEST_BRIDGE_NS;
    history->newest = *use;
    size_t due = 0;
    for (; due < history->waiting.count && history->waiting.items[due].end_ns <= settled_ns; due++)
        if (!settle(history, &history->waiting.items[due], timeline))
            return false;
    if (due > 0)
        LIST_DROP_FIRST(&history->waiting, due);
    return (!bridges || LIST_APPEND(&history->waiting, between)) &&
           LIST_APPEND(&history->waiting, rest);
}

static void add_all_use(double *sums, const struct use_history *history, struct timeline *timeline,
                        struct interval time)
{
    int64_t observed_until_ns = INT64_MIN;
    if (history->sums.head.pushed > 0) {
        double before[WIDTH];
        sums_at(history, time.begin_ns, before);
        sums_at(history, time.end_ns, sums);
        for (int i = 0; i < WIDTH; i++)
            sums[i] -= before[i];
        add_gap(sums, timeline, (struct interval){INT64_MIN, history->first_ns}, time);
        observed_until_ns = history->summed_until_ns;
    }
    struct use held = held_until(history, time.end_ns);
    for (size_t i = 0; i < history->waiting.count + (held.length_ns > 0); i++) {
        const struct use *use = i < history->waiting.count ? &history->waiting.items[i] : &held;
        add_gap(sums, timeline, (struct interval){observed_until_ns, use->end_ns - use->length_ns},
                time);
        add_use(sums, use, timeline, time);
        observed_until_ns = use->end_ns;
    }
    add_gap(sums, timeline, (struct interval){observed_until_ns, INT64_MAX}, time);
}

struct use_split use_history_split(const struct use_history *history, struct timeline *timeline,
                                   struct interval time)
{
    double sums[WIDTH] = {0};
    if (history->waiting.count > 0)
        add_all_use(sums, history, timeline, time);
    double energy_j = sums[OWN_J] + sums[OTHER_J] + sums[UNDECIDED_J] + sums[UNOBSERVED_J];
    if (!(energy_j > 0))
        return (struct use_split){.unobserved = 1};
    double per_j = 1 / energy_j;
    return (struct use_split){
        .own = sums[OWN_J] * per_j,
        .other = sums[OTHER_J] * per_j,
        .undecided = sums[UNDECIDED_J] * per_j,
        .unobserved = sums[UNOBSERVED_J] * per_j,
        .contested = sums[CONTESTED_J] * per_j,
        .error = fmin(sqrt(fmax(sums[VARIANCE_J2], 0)) * per_j, 1),
        .others_busy_percent = sums[OTHERS_BUSY_PERCENT_S] / ns_to_s(time.end_ns - time.begin_ns),
    };
}
