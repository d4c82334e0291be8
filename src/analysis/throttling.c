#include "analysis/throttling.h"

#include "base/text.h"

#include <math.h>

/* A busy GPU touches its power limit now and then, and loses next to nothing by it. */
#define NOTABLE_SHARE 0.05
/* These cut the clock to half or less and point to a fault, so any time under them matters. */
#define HARDWARE_CAUSES (BIT(THROTTLE_HW_THERMAL_SLOWDOWN) | BIT(THROTTLE_HW_POWER_BRAKE_SLOWDOWN))
#define HARDWARE_REASONS (HARDWARE_CAUSES | BIT(THROTTLE_HW_SLOWDOWN))
/* A reason that held for less of the throttled time than this does not explain it. */
#define MINOR_SHARE 0.1

static const char *const causes[THROTTLE_REASON_COUNT] = {
    [THROTTLE_SW_POWER_CAP] = "the power limit",
    [THROTTLE_HW_SLOWDOWN] = "the hardware's guard against heat or too much current",
    [THROTTLE_SYNC_BOOST] = "a slower GPU in the same sync-boost group",
    [THROTTLE_SW_THERMAL_SLOWDOWN] = "high temperature",
    [THROTTLE_HW_THERMAL_SLOWDOWN] = "critical temperature",
    [THROTTLE_HW_POWER_BRAKE_SLOWDOWN] = "a signal from the power supply",
};

/* The reasons worth naming, or 0 if the throttling does not matter. */
static unsigned notable_reasons(const struct figures *figures)
{
    unsigned reasons = 0;
    for (unsigned reason = 0; reason < THROTTLE_REASON_COUNT && figures->throttled_s > 0;
         reason++) {
        double held_s = figures->throttle[reason] * figures->throttle_known_s;
        double least_s = BIT(reason) & HARDWARE_REASONS ? 0 : MINOR_SHARE * figures->throttled_s;
        reasons |= held_s > least_s ? BIT(reason) & SLOWING_REASONS : 0;
    }
    /* hw_slowdown is set along with either of its causes. */
    if (reasons & HARDWARE_CAUSES)
        reasons &= ~BIT(THROTTLE_HW_SLOWDOWN);
    bool lasted = figures->throttled_s >= NOTABLE_SHARE * figures->throttle_known_s;
    return lasted || (reasons & HARDWARE_REASONS) ? reasons : 0;
}

static void add_time(struct text *out, double time_s)
{
    if (time_s >= 7200)
        text_printf(out, "%.1f h", time_s / 3600);
    else if (time_s >= 120)
        text_printf(out, "%.1f min", time_s / 60);
    else if (time_s >= 1)
        text_printf(out, "%.1f s", time_s);
    else
        text_printf(out, "%.0f ms", fmax(time_s * 1000, 1));
}

static void add_causes(struct text *out, unsigned reasons)
{
    unsigned count = (unsigned)__builtin_popcount(reasons);
    for (unsigned named = 0; reasons; reasons &= reasons - 1) {
        enum throttle_reason reason = __builtin_ctz(reasons);
        text_printf(out, "%s%s (%s)", list_separator(named++, count), causes[reason],
                    throttle_reason_name(reason));
    }
}

/* Speaks of the channel `first`, and of each later one that has the same reasons. */
static void add_sentence(struct text *out, const struct aggregator *aggregator,
                         const struct channel_totals *totals, const unsigned *reasons,
                         unsigned first)
{
    unsigned count = 0;
    for (unsigned i = first; i < aggregator->tree.count; i++)
        count += reasons[i] == reasons[first];
    double shortest_s = INFINITY;
    double longest_s = 0;
    for (unsigned i = first, named = 0; named < count; i++) {
        if (reasons[i] != reasons[first])
            continue;
        text_printf(out, "%s%s", list_separator(named++, count), aggregator->tree.channels[i]->id);
        shortest_s = fmin(shortest_s, totals->figures[i].throttled_s);
        longest_s = fmax(longest_s, totals->figures[i].throttled_s);
    }
    if (*aggregator->origin.host)
        text_printf(out, " on %s", aggregator->origin.host);
    text_add(out, count > 1 ? " were each throttled for " : " was throttled for ");
    if (shortest_s < 0.99 * longest_s) {
        add_time(out, shortest_s);
        text_add(out, " to ");
    }
    add_time(out, longest_s);
    text_add(out, " out of ");
    add_time(out, totals->total.duration_s);
    text_add(out, ", because of ");
    add_causes(out, reasons[first]);
}

void explain_throttling(const struct aggregator *aggregator, const struct channel_totals *totals,
                        struct notes *notes)
{
    unsigned reasons[MAX_CHANNELS] = {0};
    for (unsigned i = 0; i < aggregator->tree.count; i++)
        if (channel_set_has(&totals->listed, i))
            reasons[i] = notable_reasons(&totals->figures[i]);
    bool explained[ALL_THROTTLE_REASONS + 1] = {[0] = true};
    for (unsigned i = 0; i < aggregator->tree.count; i++) {
        if (explained[reasons[i]])
            continue;
        explained[reasons[i]] = true;
        struct text sentence = {0};
        add_sentence(&sentence, aggregator, totals, reasons, i);
        notes_add(notes, NOTE_THROTTLED, "%s.", text_string(&sentence));
        text_free(&sentence);
    }
}
