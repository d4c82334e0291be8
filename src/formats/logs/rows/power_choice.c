#include "formats/logs/rows/power_choice.h"

#include "base/clock.h"
#include "base/number.h"
#include "formats/logs/nvidia_timing.h"

#include <math.h>

#define LONG_WINDOW_S 1.0
#define USUAL_PERIOD_S 0.1
#define LONGEST_PERIOD_S 0.25 /* slower changes than this are the load's, not the sensor's */
#define FEWEST_UPDATES 12

static double value_w(const struct head_readings *head, size_t index, unsigned slot)
{
    const struct log_point *point = &head->items[index];
    if (slot == POWER_W)
        return point->power_w;
    return slot == INSTANT_POWER_W ? point->instant_w : point->average_w;
}

/* How often a sensor that was read faster than that updates. 0 if the readings do not show it. */
static double find_update_period_s(const struct head_readings *head, unsigned slot)
{
    double intervals_s[MAX_HEAD_POINTS];
    size_t count = 0;
    size_t changed = 0;
    for (size_t i = 1; i < head->count; i++) {
        if (!(fabs(value_w(head, i, slot) - value_w(head, i - 1, slot)) > 0))
            continue;
        if (changed)
            intervals_s[count++] = ns_to_s(head->items[i].time_ns - head->items[changed].time_ns);
        changed = i;
    }
    /* An update may repeat the value, so intervals are whole numbers of periods. */
    double step_s = find_spacing(head).step_s;
    double rough_s = quantile(intervals_s, count, 0.4); /* which leaves them sorted */
    if (count < FEWEST_UPDATES || rough_s < 1.5 * step_s || rough_s > LONGEST_PERIOD_S ||
        rough_s <= 0)
        return 0;
    double total_s = 0;
    double periods = 0;
    for (size_t i = 0; i < count && intervals_s[i] < 2.5 * rough_s; i++) {
        total_s += intervals_s[i];
        periods += fmax(1, round(intervals_s[i] / rough_s));
    }
    return total_s > 0 ? total_s / periods : 0;
}

/*
 * A GPU's load begins at once, so readings that only ever ramp are smoothed. Returns how many
 * updates the steepest ramp takes, or 0 if some change is a jump or none is large.
 */
static double count_ramp_updates(const struct head_readings *head, unsigned slot)
{
    double jump_w = 0;
    double ramp_w = 0;
    double peak_w = 0;
    size_t second_ago = 0;
    for (size_t i = 1; i < head->count; i++) {
        while (head->items[i].time_ns - head->items[second_ago].time_ns > NS_PER_S &&
               second_ago < i)
            second_ago++;
        jump_w = fmax(jump_w, fabs(value_w(head, i, slot) - value_w(head, i - 1, slot)));
        ramp_w = fmax(ramp_w, fabs(value_w(head, i, slot) - value_w(head, second_ago, slot)));
        peak_w = fmax(peak_w, value_w(head, i, slot));
    }
    return ramp_w > 0.3 * peak_w && jump_w > 0 && jump_w < 0.25 * ramp_w ? ramp_w / jump_w : 0;
}

/* Columns are read one after another, so an update can fall between two that are the same. */
static bool columns_agree(const struct head_readings *head, unsigned a, unsigned b)
{
    size_t same = 0;
    size_t both = 0;
    for (size_t i = 0; i < head->count; i++) {
        double difference_w = value_w(head, i, a) - value_w(head, i, b);
        same += difference_w == 0;
        both += !isnan(difference_w);
    }
    return 4 * same >= 3 * both;
}

/* Old drivers accept the newer fields and fill them with [N/A]. */
static unsigned find_useful_slots(const struct head_readings *head, unsigned slots)
{
    unsigned useful = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        for (size_t i = 0; (BIT(slot) & slots & POWER_SLOTS & ~useful) && i < head->count; i++)
            useful |= isnan(value_w(head, i, slot)) ? 0 : BIT(slot);
    return useful ? useful : slots & POWER_SLOTS;
}

static void choose_slots(const struct head_readings *head, unsigned useful,
                         struct power_choice *choice)
{
    static const unsigned smoothest_first[] = {AVERAGE_POWER_W, POWER_W, INSTANT_POWER_W};
    unsigned smoothest = NO_SLOT;
    unsigned quickest = NO_SLOT;
    for (size_t i = 0; i < COUNT_OF(smoothest_first); i++) {
        if (useful & BIT(smoothest_first[i])) {
            quickest = smoothest_first[i];
            smoothest = smoothest == NO_SLOT ? quickest : smoothest;
        }
    }
    bool two = smoothest != quickest && !columns_agree(head, smoothest, quickest);
    choice->usual_slot = two || quickest != INSTANT_POWER_W ? smoothest : quickest;
    choice->instant_slot = two ? quickest : NO_SLOT;
}

/* The timing of the reading that is used, and in `evidence` what its averaging was judged by. */
static struct timing infer_timing(const struct head_readings *head, unsigned useful, unsigned slot,
                                  const struct power_choice *choice, const char *name,
                                  const char **evidence)
{
    const struct nvidia_timing *model = nvidia_timing_by_name(name);
    double measured_s = find_update_period_s(head, slot);
    double period_s = model ? model->instant.period_s : USUAL_PERIOD_S;
    period_s = measured_s > 0 ? measured_s : period_s;
    bool alone = choice->instant_slot == NO_SLOT;
    *evidence = "its column";
    if (slot == AVERAGE_POWER_W)
        return (struct timing){period_s, LONG_WINDOW_S};
    *evidence = "the GPU's name";
    if (model && slot == POWER_W && alone && model->power.window_s == LONG_WINDOW_S)
        return (struct timing){period_s, LONG_WINDOW_S};
    if (model)
        return (struct timing){period_s, fmin(period_s, model->instant.window_s)};
    *evidence = "the readings, as the log does not name a GPU that joules knows";
    if (slot == POWER_W && alone && measured_s == 0)
        return (struct timing){0};
    double ramp_s = slot == POWER_W && alone ? period_s * count_ramp_updates(head, slot) : 0;
    if (ramp_s > 0)
        return (struct timing){period_s, ramp_s > LONG_WINDOW_S / 2 ? LONG_WINDOW_S : ramp_s};
    if (period_s < USUAL_PERIOD_S / 2)
        return (struct timing){period_s, period_s / 2};
    /* Of the cards whose power.draw is no long average, the A100 sees least of each period. */
    if (slot == INSTANT_POWER_W && alone && (useful & BIT(POWER_W)))
        return (struct timing){period_s, period_s / 4};
    return (struct timing){period_s, period_s};
}

struct power_choice choose_power(const struct head_readings *head, unsigned slots,
                                 enum vendor vendor, const char *name, struct timing given,
                                 struct notes *notes)
{
    struct power_choice choice = {0};
    unsigned useful = find_useful_slots(head, slots);
    choose_slots(head, useful, &choice);
    bool two = choice.instant_slot != NO_SLOT;
    struct timing *used = two ? &choice.instant : &choice.usual;
    const char *evidence = "";
    if (given.period_s > 0 || given.window_s > 0)
        *used = given;
    else if (vendor == VENDOR_NVIDIA && useful)
        *used = infer_timing(head, useful, two ? choice.instant_slot : choice.usual_slot, &choice,
                             name, &evidence);
    if (two && vendor == VENDOR_NVIDIA)
        choice.usual = (struct timing){used->period_s, LONG_WINDOW_S};

    if (*evidence && used->period_s > 0)
        notes_add(notes, NOTE_TIMING_ASSUMED,
                  "%s was taken to update every %.0f ms, as a mean over %.0f ms, going by %s. "
                  "--sensor-timing overrides this.",
                  two ? "Instant power" : "Power", 1e3 * used->period_s, 1e3 * used->window_s,
                  evidence);
    else if (useful && used->period_s == 0 && used->window_s == 0)
        notes_add(notes, NOTE_TIMING_ASSUMED,
                  "The log does not show how late its sensor is, so readings count at their "
                  "timestamps. For windows of a few seconds, give --sensor-timing%s.",
                  *evidence ? " (100/1000 for most GPUs since Ampere, 100/25 for an A100)" : "");
    return choice;
}
