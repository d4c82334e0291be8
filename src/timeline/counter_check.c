#include "timeline/counter_check.h"

/* Sound counters are reported to differ from power by up to 4%. */
#define NORMAL_DISAGREEMENT 0.06
/* An idle device draws more than this share of its full load. */
#define STUCK_SHARE 0.02
/* The longest lag that is known of a sensor whose timing is not stated: an MI210's is 1.8 s. */
#define UNSTATED_LAG_S 2.0
/* Polling jitter alone makes a full-time sensor miss a little. */
#define FULL_TIME_UNSEEN 0.4
/* With power for less than this share of an interval, there is nothing to compare. */
#define COMPARABLE_SHARE 0.7
#define STEADY_RANGE 0.1
/* A power limit holds over a second to within a few percent. */
#define OVER_LIMIT 1.25

static const double horizons_s[HORIZONS] = {
    [LAST_INTERVAL] = 1e-9, [LAST_SECONDS] = 8, [LAST_MINUTES] = 1000};

/* What the power readings say about the time between two counter readings. */
struct witness {
    double power_j; /* NaN where they cover too little of it */
    double variance_j2, lagged_j;
    double missed_j, made_up_j; /* by luck, in the time that they did not see */
    bool full_time, dense, steady;
};

static struct witness hear_power(const struct counter_context *context, double begin_s,
                                 double end_s)
{
    const struct trace *power = context->power;
    double length_s = end_s - begin_s;
    struct survey survey = trace_survey(power, begin_s, end_s);
    if (survey.covered_s < COMPARABLE_SHARE * length_s)
        return (struct witness){.power_j = NAN};
    double mean_w = survey.energy_j / survey.covered_s;
    double most_w = greater(context->channel->rated_power_w, 4 * mean_w);
    double between_s = greater(power->timing.period_s, survey.step_s);
    struct witness witness = {
        .power_j = mean_w * length_s,
        .full_time = trace_unseen_share(power, survey.step_s) <= FULL_TIME_UNSEEN,
        .dense = length_s > 4 * between_s,
        .lagged_j = survey.rise_w * (power->timing.period_s > 0 ? power->lag_s : UNSTATED_LAG_S),
    };
    witness.steady = witness.dense && survey.range_w < STEADY_RANGE * mean_w;
    /* Even a full-time sensor can have an update that no read caught. Others can miss any three. */
    witness.missed_j = witness.full_time ? most_w * power->timing.period_s : 3 * most_w * between_s;
    witness.made_up_j = witness.full_time ? 0 : 3 * mean_w * between_s;

    double unsure_s = length_s - survey.covered_s;
    /* Over less than a whole number of its windows, an average hides how the power was spread. */
    if (trace_is_smeared(power))
        unsure_s += fabs(remainder(length_s, power->timing.window_s));
    witness.variance_j2 = unsure_s * most_w * unsure_s * most_w / 4;
    /* Long averages overlap, so what one reading mistimes the next makes up. */
    bool overlap = between_s < power->timing.window_s / 4;
    for (size_t i = trace_index_after(power, begin_s);
         !overlap && i < power->readings.count && power->readings.items[i].begin_s < end_s; i++)
        witness.variance_j2 += trace_variance_j2(power, i);
    return witness;
}

static double slack_j(const struct counter_context *context, struct counter_reading reading)
{
    return reading.stale_j / 2 + trace_smear_j(context->power, reading.time_s);
}

/* The counter's rise, across a wrap. NaN where it may have wrapped more than once. */
static double rise_j(const struct counter_context *context, double change_j, double length_s)
{
    const struct channel *channel = context->channel;
    if (channel->counter_range_j == 0)
        return change_j;
    if (length_s > 2 * greater(channel->max_step_s, 1) &&
        length_s * greater(channel->rated_power_w, 2 * context->recent_w) >
            channel->counter_range_j)
        return NAN;
    return change_j < 0 ? change_j + channel->counter_range_j : change_j;
}

/* Faults that need no close comparison. */
static enum counter_state plain_state(const struct counter_check *check,
                                      const struct channel *channel, double length_s,
                                      double counter_j, double power_j, double stale_j)
{
    double period_s = channel->counter_period_s;
    bool too_brief = length_s < (isnan(power_j) ? greater(3 * period_s, 0.25) : 1.5 * period_s);
    /* Where reads cost the counter energy, it falls a little between two updates. */
    double lowest_j = too_brief ? -stale_j / 2 : 0;
    double highest_j = channel_ceiling_w(channel) * (length_s + period_s + 0.1);
    if (!(counter_j >= lowest_j && counter_j <= highest_j))
        return COUNTER_JUMPED;
    if (counter_j > greater(0, STUCK_SHARE * power_j))
        return COUNTER_SOUND;
    return too_brief && check->state != COUNTER_STUCK ? COUNTER_SOUND : COUNTER_STUCK;
}

/* How far the counter has stayed below power, less what a stale reading can account for. */
static double short_share(const struct comparison_sums *sums)
{
    double short_j = -sums->lead_j - sums->slack_j;
    return short_j > 0 ? short_j / sums->power_j : 0;
}

/* Adds an interval to the sums. Returns the first that nothing explains, or NULL. */
static const struct comparison_sums *add_to_sums(struct counter_check *check,
                                                 struct comparison_sums interval, double length_s,
                                                 double end_slack_j, const struct witness *witness)
{
    const struct comparison_sums *unexplained = NULL;
    /* An alias keeps the counter steadily short of power. Only a fall below that is a dip. */
    double usual_short_j = short_share(&check->sums[LAST_SECONDS]) * interval.power_j;
    for (int i = 0; i < HORIZONS; i++) {
        struct comparison_sums *sums = &check->sums[i];
        double kept = sums->power_j > 0 ? horizons_s[i] / (horizons_s[i] + length_s) : 0;
        sums->lead_j = kept * sums->lead_j + interval.lead_j;
        sums->power_j = kept * sums->power_j + interval.power_j;
        sums->variance_j2 = kept * kept * sums->variance_j2 + interval.variance_j2;
        sums->lagged_j = kept * sums->lagged_j + interval.lagged_j;
        sums->missed_j = greater(kept * sums->missed_j, interval.missed_j);
        sums->made_up_j = greater(kept * sums->made_up_j, interval.made_up_j);
        sums->slack_j = kept * sums->slack_j + (1 - kept) * interval.slack_j;
        sums->tolerance_j = NORMAL_DISAGREEMENT * sums->power_j + 3 * sqrt(sums->variance_j2) +
                            sums->slack_j + end_slack_j;
        /* Steady readings that the counter has just confirmed did not all become false at once. */
        bool confirmed = i == LAST_INTERVAL && check->agreed_steadily && witness->steady;
        double above_j = greater(sums->lagged_j, 0) + sums->missed_j;
        double below_j = greater(-sums->lagged_j, 0) +
                         (confirmed ? lesser(usual_short_j, sums->made_up_j) : sums->made_up_j);
        if (!unexplained &&
            greater(sums->lead_j - above_j, -sums->lead_j - below_j) > sums->tolerance_j)
            unexplained = sums;
    }
    return unexplained;
}

static void compare(struct counter_check *check, const struct counter_context *context,
                    struct counter_reading from, struct counter_reading to,
                    const struct witness *witness, struct counter_verdict *verdict)
{
    double length_s = to.time_s - from.time_s;
    double lead_j = verdict->counter_j + (to.stale_j - from.stale_j) / 2 - witness->power_j;
    double normal_j = NORMAL_DISAGREEMENT * witness->power_j;
    verdict->is_short = -lead_j > normal_j;
    /* It is making up for what power has already counted. */
    if (check->behind_j > 0 && lead_j > check->behind_j / 2 + 2 * sqrt(witness->variance_j2)) {
        verdict->state = COUNTER_JUMPED;
        check->behind_j = 0;
        return;
    }
    struct comparison_sums interval = {lead_j,
                                       witness->power_j,
                                       witness->variance_j2,
                                       witness->lagged_j,
                                       witness->missed_j,
                                       witness->made_up_j,
                                       .slack_j = slack_j(context, from)};
    const struct comparison_sums *unexplained =
        add_to_sums(check, interval, length_s, slack_j(context, to), witness);
    if (!unexplained) {
        verdict->doubted_j = witness->dense ? -lead_j : 0;
        verdict->believed = true;
        return;
    }
    verdict->state = COUNTER_DISAGREES;
    double allowed_j = context->limit_w > 0 ? OVER_LIMIT * context->limit_w * length_s : INFINITY;
    bool counter_over_limit = verdict->counter_j > allowed_j + from.stale_j;
    verdict->power_over_limit = witness->power_j > allowed_j && !counter_over_limit;
    bool dipped = lead_j < 0 && unexplained == &check->sums[LAST_INTERVAL] &&
                  check->agreed_steadily && witness->steady;
    verdict->believed =
        verdict->power_over_limit || !(witness->full_time || dipped || counter_over_limit);
    /* Where the counter is used, power may be too rough to say more than the ratio of the two. */
    double ratio = unexplained->power_j / (unexplained->power_j + unexplained->lead_j);
    if (!verdict->believed)
        verdict->disputed_j = witness->power_j - verdict->counter_j;
    else if (check->state == COUNTER_DISAGREES)
        verdict->disputed_j = (ratio - 1) * verdict->counter_j;
    else
        verdict->disputed_j = -unexplained->lead_j; /* with what has built up unnoticed */
}

struct counter_verdict counter_check_judge(struct counter_check *check,
                                           const struct counter_context *context,
                                           struct counter_reading from, struct counter_reading to)
{
    double length_s = to.time_s - from.time_s;
    struct witness witness = hear_power(context, from.time_s, to.time_s);
    struct counter_verdict verdict = {.counter_j =
                                          rise_j(context, to.value_j - from.value_j, length_s)};
    verdict.state = plain_state(check, context->channel, length_s, verdict.counter_j,
                                witness.power_j, to.stale_j);
    if (verdict.state == COUNTER_SOUND && !isnan(witness.power_j))
        compare(check, context, from, to, &witness, &verdict);
    else
        verdict.believed = verdict.state == COUNTER_SOUND;

    double short_j = witness.power_j - verdict.counter_j;
    if (!verdict.believed && !isnan(short_j))
        check->behind_j = greater(check->behind_j + short_j, 0);
    check->agreed_steadily = verdict.state == COUNTER_SOUND && witness.steady &&
                             short_j < NORMAL_DISAGREEMENT * witness.power_j + to.stale_j / 2;
    check->state = verdict.state;
    return verdict;
}
