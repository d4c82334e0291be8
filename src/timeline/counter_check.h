/* Decides, interval by interval, whether the energy counter can be believed: equation 5. */
#pragma once

#include "timeline/trace.h"

enum horizon {
    LAST_INTERVAL,
    LAST_SECONDS,
    LAST_MINUTES,
    HORIZONS
};

enum counter_state {
    COUNTER_SOUND,
    COUNTER_STUCK,
    COUNTER_JUMPED, /* it went back, or further than any load explains */
    COUNTER_DISAGREES,
    COUNTER_STATE_COUNT
};

struct counter_reading {
    double time_s, value_j;
    double stale_j; /* what it may not show yet */
};

/* The counter against power, as sums that fade. */
struct comparison_sums {
    double lead_j, power_j, variance_j2;
    double lagged_j;            /* what a lagging power sensor may not have shown yet */
    double missed_j, made_up_j; /* by luck, in the time that the sensor did not see */
    double slack_j; /* how far apart staleness and smear may have put the two, where sums begin */
    double tolerance_j; /* the lead that all of these explain, either way */
};

/* Zeroed at first. */
struct counter_check {
    struct comparison_sums sums[HORIZONS];
    enum counter_state state;
    bool agreed_steadily; /* over the last interval */
    double behind_j;      /* what the counter missed during its faults, and may yet catch up on */
};

struct counter_verdict {
    enum counter_state state;
    bool believed;         /* also where it disagrees, if power is the likelier to be wrong */
    bool power_over_limit; /* which is why */
    bool is_short;         /* over this interval alone, by more than is normal */
    double doubted_j;      /* power less the counter, where many readings found it sound */
    double counter_j;      /* its rise, across a wrap */
    double disputed_j;     /* power less the counter, where nothing settles which is right */
};

/* What a check needs to know besides two readings of the counter. */
struct counter_context {
    const struct channel *channel;
    const struct trace *power;
    double limit_w;  /* the most that the device may draw for long, or 0 */
    double recent_w; /* its mean power lately, or NaN */
};

struct counter_verdict counter_check_judge(struct counter_check *check,
                                           const struct counter_context *context,
                                           struct counter_reading from, struct counter_reading to);
