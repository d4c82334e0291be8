#include "analysis/phases/equations.h"

/* The usual power reading stands in once instant power has not been read for this long. */
#define INSTANT_PATIENCE_S 1.5
/* A reading that covers more than this says little about any window that needs a fit. */
#define LONGEST_READING_S 1.5
/* A few minutes of readings already make the fit as sure as it gets. */
#define READINGS_PER_STRIDE 2000
#define LONGEST_STRIDE 17
/* The first readings wait until the times of the updates are well known, and then catch up. */
#define FIRST_WAIT_S 60.0
#define MOST_WAITING_VISITS 20000

/* The sharpest of a sample's sensors whose timing is stated, or QUANTITY_COUNT. */
static enum quantity sharpest(const struct phases *phases, unsigned believed, double read_s)
{
    const struct channel *channel = timeline_channel(phases->timeline);
    if (channel_counter_is_fresh(channel))
        return believed & BIT(COUNTER_J) ? COUNTER_J : QUANTITY_COUNT;
    if (believed & BIT(INSTANT_POWER_W) && channel->instant.period_s > 0)
        return INSTANT_POWER_W;
    bool has_instant = read_s - phases->instant_read_s < INSTANT_PATIENCE_S;
    return believed & BIT(POWER_W) && channel->power.period_s > 0 && !has_instant ? POWER_W
                                                                                  : QUANTITY_COUNT;
}

void phases_add_sample(struct phases *phases, const struct sample *sample, unsigned believed)
{
    struct waiting_reading reading = {.read_s = phases_seconds(phases, sample->time_ns)};
    reading.quantity = sharpest(phases, believed, reading.read_s);
    if (reading.quantity == QUANTITY_COUNT || isnan(sample->values[reading.quantity]))
        return;
    if (reading.quantity == COUNTER_J) {
        reading.value = phases->counter_read_s;
        phases->counter_read_s = reading.read_s;
    } else {
        reading.value = sample->values[reading.quantity];
        if (reading.quantity == INSTANT_POWER_W)
            phases->instant_read_s = reading.read_s;
        if (!update_times_add(&phases->updates[reading.quantity], reading.read_s, reading.value,
                              &reading.update))
            return;
        const struct channel *channel = timeline_channel(phases->timeline);
        struct timing timing = reading.quantity == POWER_W ? channel->power : channel->instant;
        bool is_blind = !isnan(reading.update.rough_s) && timing.window_s < timing.period_s;
        phases->blind_period_s = is_blind ? timing.period_s : 0;
    }
    phases->out_of_memory |= !LIST_APPEND(&phases->readings, reading);
}

/* The index of the first visit that ends after time_s. */
static size_t visit_after(const struct phases *phases, double time_s)
{
    size_t low = phases->first_visit;
    for (size_t high = phases->visits.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (phases->visits.items[middle].end_s > time_s)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The visit that is going on must be long, if the times reach into it. */
static struct visit visit_at(struct phases *phases, size_t index)
{
    return index < phases->visits.count
               ? phases->visits.items[index]
               : (struct visit){INFINITY, phases_state(phases, VISIT_LONG)};
}

/* A reading's window at one width, before any lag. */
struct sensor_window {
    double begin_s, width_s;
};

/* At each lag, the share of the window that lies between two times. */
static void find_overlaps(struct sensor_window window, double from_s, double to_s,
                          struct by_lag *restrict shares)
{
    /* None of these is NaN, and the test for it in lesser() would keep to one lag at a time. */
    for (int lag = 0; lag < LAG_ROOM; lag++) {
        double begin_s = window.begin_s - fit_lags_s.at[lag];
        double end_s = begin_s + window.width_s;
        double length_s = (to_s < end_s ? to_s : end_s) - (from_s > begin_s ? from_s : begin_s);
        double share = length_s * (1 / window.width_s);
        shares->at[lag] = share > 0 ? share : 0;
    }
}

static void add_share(struct shares *shares, struct sensor_window window, double from_s,
                      struct visit visit)
{
    struct by_lag *own = &shares->of[visit.state];
    if (shares->states >> visit.state & 1) {
        struct by_lag more;
        find_overlaps(window, from_s, visit.end_s, &more);
        for (int lag = 0; lag < LAG_ROOM; lag++)
            own->at[lag] += more.at[lag];
    } else {
        find_overlaps(window, from_s, visit.end_s, own);
        shares->states |= UINT64_C(1) << visit.state;
    }
}

/* Adds a reading at every lag of one width. */
static void add_lags(struct phases *phases, int width, struct sensor_window window, double power_w,
                     double weight)
{
    size_t index = visit_after(phases, window.begin_s - fit_lags_s.at[FIT_LAGS - 1]);
    struct visit visit = visit_at(phases, index);
    double latest_s = window.begin_s - fit_lags_s.at[0] + window.width_s;
    /* Among long windows this is the usual case, and far quicker. */
    if (!phases->out_of_memory && visit.end_s >= latest_s) {
        fit_add_one_state(&phases->fit, width, visit.state, power_w, weight);
        return;
    }
    struct shares shares;
    shares.states = 0;
    add_share(&shares, window, -INFINITY, visit);
    while (visit.end_s < latest_s) {
        double from_s = visit.end_s;
        visit = visit_at(phases, ++index);
        add_share(&shares, window, from_s, visit);
    }
    if (!phases->out_of_memory)
        fit_add_shares(&phases->fit, width, &shares, power_w, weight);
}

/* A reading is the mean over window_s around middle_s, a time that has this variance. */
static void add_equation(struct phases *phases, double middle_s, double window_s,
                         double variance_s2, double power_w)
{
    double reach_s = window_s / 2 + NEAR_MARK_S;
    size_t next = visit_after(phases, middle_s - reach_s);
    if (window_s > LONGEST_READING_S || next == phases->visits.count ||
        phases->visits.items[next].end_s > middle_s + reach_s)
        return;
    /* Before the first mark, a program may do anything. */
    if (middle_s - window_s / 2 < phases->first_mark_s)
        return;
    /* In a long run, one reading stands for several. */
    double weight = ++phases->skipped_readings;
    if (weight < lesser(phases->fit.count / READINGS_PER_STRIDE, LONGEST_STRIDE))
        return;
    phases->skipped_readings = 0;
    fit_add_reading(&phases->fit, power_w, weight);
    for (int width = 0; width < FIT_WIDTHS; width++) {
        /* A window whose place is in doubt is, on average, a wider one. */
        double width_s = lesser(window_s * fit_width(width), LONGEST_READING_S);
        width_s = sqrt(width_s * width_s + 12 * variance_s2);
        add_lags(phases, width, (struct sensor_window){middle_s - width_s / 2, width_s}, power_w,
                 weight);
    }
}

static void use_reading(struct phases *phases, const struct waiting_reading *reading)
{
    if (reading->quantity == COUNTER_J) {
        /* The curve has dealt with the counter's wraps and faults. */
        double length_s = reading->read_s - reading->value;
        if (!(length_s > SHORTEST_WINDOW_S))
            return;
        struct tally tally = phases_measure(phases, reading->value, reading->read_s);
        if (tally.curve[CURVE_ANCHORED_S] > 0.99 * length_s)
            add_equation(phases, reading->read_s - length_s / 2, length_s, 0,
                         tally.curve[CURVE_ENERGY_J] / length_s);
        return;
    }
    const struct channel *channel = timeline_channel(phases->timeline);
    struct timing timing = reading->quantity == POWER_W ? channel->power : channel->instant;
    double variance_s2;
    double end_s =
        update_time_s(&phases->updates[reading->quantity], reading->update, &variance_s2);
    double window_s = greater(timing.window_s, SHORTEST_WINDOW_S);
    add_equation(phases, end_s - window_s / 2, window_s, variance_s2, reading->value);
}

/* Uses the readings up to read_s. Lists shed their used halves, which costs little per item. */
static void use_readings(struct phases *phases, double read_s)
{
    for (; phases->first_reading < phases->readings.count && !phases->out_of_memory &&
           phases->readings.items[phases->first_reading].read_s <= read_s;
         phases->first_reading++)
        use_reading(phases, &phases->readings.items[phases->first_reading]);
    phases->first_visit = visit_after(phases, read_s - LONGEST_READING_S - 2 * NEAR_MARK_S);
    if (2 * phases->first_reading > phases->readings.count) {
        LIST_DROP_FIRST(&phases->readings, phases->first_reading);
        phases->first_reading = 0;
    }
    if (2 * phases->first_visit > phases->visits.count) {
        LIST_DROP_FIRST(&phases->visits, phases->first_visit);
        phases->first_visit = 0;
    }
}

void phases_advance(struct phases *phases, int64_t until_ns)
{
    /* By then it is known whether each visit that a reading may overlap is long. */
    double until_s = phases_seconds(phases, until_ns) - 3 * NEAR_MARK_S;
    if (!channel_counter_is_fresh(timeline_channel(phases->timeline)) &&
        phases->visits.count - phases->first_visit < MOST_WAITING_VISITS)
        until_s = lesser(until_s, 2 * (until_s - FIRST_WAIT_S));
    use_readings(phases, until_s);
}

void phases_use_all_readings(struct phases *phases)
{
    use_readings(phases, phases->last_mark_s);
}
