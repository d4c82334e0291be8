#include "timeline/interval.h"

/* From one interval to the next. A fault is caught within a few. */
#define FOLLOWED_MEMORY 0.8
#define INTERVALS_TO_CONVICT 2

static const struct trace *shape_trace(const struct estimator *estimator)
{
    return shape_is_instant(&estimator->shape) ? &estimator->instant : &estimator->power;
}

/* The energy of one update of the counter. */
static double stale_j(const struct estimator *estimator, double time_s)
{
    double period_s = estimator->channel->counter_period_s;
    struct survey last = trace_survey(shape_trace(estimator), time_s - period_s, time_s);
    return last.covered_s > 0 ? period_s * last.energy_j / last.covered_s : 0;
}

/* The reference rose by rise_j. Its readings lie in bands of these widths. */
static void tie(struct estimator *estimator, enum reference reference, double rise_j,
                double begin_band_j, double end_band_j, struct derivation *derivation)
{
    if (estimator->reference != reference)
        filter_start(&estimator->filter, begin_band_j);
    const struct trace *trace = shape_trace(estimator);
    double begin_s = estimator_done_s(estimator);
    double smear_j =
        trace_smear_j(trace, begin_s) + trace_smear_j(trace, begin_s + estimator->shape.length_s);
    filter_correct(&estimator->filter, &estimator->shape, rise_j, end_band_j, smear_j * smear_j);
    derivation->tied = true;
    derivation->begin_band_j = begin_band_j / 2;
    derivation->end_band_j = end_band_j / 2;
    estimator->reference = reference;
}

/* With no counter to believe, the long average still keeps instant power from aliasing. */
static void tie_to_average(struct estimator *estimator, double end_s, struct derivation *derivation)
{
    const struct shape *shape = &estimator->shape;
    const struct trace *power = &estimator->power;
    double begin_s = estimator_done_s(estimator);
    struct survey average = {0};
    if (shape_is_instant(shape) && trace_is_smeared(power) && shape->gap_s == 0 &&
        estimator->instant.timing.window_s < estimator->instant.timing.period_s / 2)
        average = trace_survey(power, begin_s, end_s);
    if (average.covered_s == 0 || average.covered_s < shape->length_s - 1e-6) {
        estimator->reference = REFERENCE_NONE;
        return;
    }
    double band_j = power->timing.period_s * average.energy_j / shape->length_s;
    derivation->stale_s = power->timing.window_s;
    tie(estimator, REFERENCE_AVERAGE, average.energy_j, band_j + 2 * trace_smear_j(power, begin_s),
        band_j + 2 * trace_smear_j(power, end_s), derivation);
}

static void tie_to_counter(struct estimator *estimator, const struct counter_verdict *verdict,
                           struct counter_reading reading, struct derivation *derivation)
{
    struct shape *shape = &estimator->shape;
    double counter_j = verdict->counter_j;
    double stale_s = estimator->channel->counter_period_s;
    double read_s = shape->length_s - shape->gap_s;
    double read_j = shape->energy_j;
    derivation->by_counter = true;
    derivation->stale_s = stale_s;
    if (read_s < shape->gap_s) {
        double gap_w = greater(counter_j - read_j, 0) / shape->gap_s;
        double peak_w = counter_peak_add(&estimator->peak, gap_w, estimator_done_s(estimator),
                                         reading.time_s, stale_s);
        shape_bridge(shape, gap_w, peak_w, stale_s);
        shape_correct(shape, counter_j - shape->energy_j, 0);
        derivation->tied = true;
        derivation->begin_band_j = derivation->end_band_j =
            greater(reading.stale_j, stale_s * counter_j / shape->length_s);
        estimator->reference = REFERENCE_NONE;
        return;
    }
    shape_bridge(shape, read_j / read_s, 0, stale_s);
    read_j = shape->energy_j;
    double was_stale_j = estimator->last.stale_j;
    tie(estimator, REFERENCE_COUNTER, counter_j + (reading.stale_j - was_stale_j) / 2, was_stale_j,
        reading.stale_j, derivation);
    double taken_j = read_j - shape->energy_j;
    estimator->followed_j = FOLLOWED_MEMORY * estimator->followed_j - taken_j;
    /* A small fault of the counter would look the same, unless the average sides with it. */
    if (shape_is_instant(shape))
        taken_j = taken_j * verdict->doubted_j < 0
                      ? 0
                      : copysign(lesser(fabs(taken_j), fabs(verdict->doubted_j)), taken_j);
    derivation->disputed_j += verdict->doubted_j == 0 ? 0 : taken_j;
}

/* The time that sparse readings missed, though the sensor had news of it. */
static double unwatched_s(const struct trace *power, double begin_s, double end_s)
{
    if (power->timing.period_s == 0)
        return 0;
    struct survey survey = trace_survey(power, begin_s, end_s);
    bool sparse = survey.step_s > greater(INTERVAL_S / 3, 2 * power->timing.period_s);
    return sparse ? trace_unseen_share(power, survey.step_s) * survey.covered_s : 0;
}

static void add_rows(struct estimator *estimator, const struct derivation *derivation)
{
    size_t count = estimator->rows.count + estimator->shape.segments.count;
    while (estimator->rows.capacity <= count) {
        if (!array_grow(&estimator->rows.items, &estimator->rows.capacity, sizeof estimator->row)) {
            estimator->out_of_memory = true;
            return;
        }
    }
    curve_extend(&estimator->row, &estimator->shape, derivation,
                 estimator->rows.items + estimator->rows.count);
    estimator->rows.count = count;
}

static void extend_curve(struct estimator *estimator, double end_s, struct derivation *derivation)
{
    const struct shape *shape = &estimator->shape;
    derivation->unplaced_j = estimator->filter.unplaced_j;
    if (!derivation->tied || derivation->in_dispute)
        derivation->alias_w =
            trace_alias_w(shape_trace(estimator), estimator_done_s(estimator), end_s);
    estimator->out_of_memory |= shape->out_of_memory;
    estimator->findings.length_s += shape->length_s;
    if (!derivation->by_counter)
        estimator->findings.unwatched_s +=
            unwatched_s(&estimator->power, estimator_done_s(estimator), end_s);
    add_rows(estimator, derivation);
    estimator->row.at[ROW_TIME_S] = end_s;
    if (shape->energy_j > 0)
        estimator->mean_power_w = shape->energy_j / shape->length_s;
    trace_forget(&estimator->power, end_s - INTERVAL_S);
    trace_forget(&estimator->instant, end_s - INTERVAL_S);
}

static void keep_findings(struct estimator *estimator, const struct counter_verdict *verdict)
{
    struct findings *findings = &estimator->findings;
    const struct shape *shape = &estimator->shape;
    if (!verdict->believed)
        findings->rejected_s[verdict->state] += shape->length_s;
    else if (verdict->power_over_limit)
        findings->over_limit_s += shape->length_s;
    else if (verdict->state == COUNTER_DISAGREES)
        findings->disputed_j += verdict->disputed_j;
    if (verdict->believed && estimator->power.readings.count > 0)
        findings->bridged_s += shape->gap_s;
    bool is_short = verdict->state == COUNTER_DISAGREES && !verdict->believed &&
                    verdict->is_short && shape_is_instant(shape);
    estimator->short_intervals = is_short ? estimator->short_intervals + 1 : 0;
    findings->counter_disturbed |= estimator->short_intervals >= INTERVALS_TO_CONVICT;
}

void interval_end_at_counter(struct estimator *estimator, struct counter_reading reading)
{
    struct shape *shape = &estimator->shape;
    if (!estimator->counting) {
        if (reading.time_s > estimator_done_s(estimator))
            interval_end_without_counter(estimator, reading.time_s, false);
        reading.stale_j = stale_j(estimator, reading.time_s);
        estimator->last = reading;
        estimator->counting = true;
        return;
    }
    if (reading.time_s <= estimator_done_s(estimator))
        return;
    shape_build(shape, &estimator->instant, &estimator->power, estimator_done_s(estimator),
                reading.time_s);
    reading.stale_j = stale_j(estimator, reading.time_s);
    const struct channel *channel = estimator->channel;
    struct counter_context context = {channel, &estimator->power,
                                      estimator->limit_w > 0 ? estimator->limit_w
                                                             : channel->rated_power_w,
                                      estimator->mean_power_w};
    struct counter_verdict verdict =
        counter_check_judge(&estimator->check, &context, estimator->last, reading);
    keep_findings(estimator, &verdict);

    struct derivation derivation = {
        .counter_j = verdict.state == COUNTER_JUMPED ? NAN : verdict.counter_j,
        .in_dispute = verdict.state == COUNTER_DISAGREES && !verdict.power_over_limit,
        .disputed_j = verdict.power_over_limit ? 0 : verdict.disputed_j,
    };
    /* A counter that has never moved proves nothing, least of all that the energy is zero. */
    bool has_energy = verdict.counter_j > 0 || shape->energy_j > 0 || estimator->mean_power_w > 0;
    if (verdict.believed && has_energy) {
        tie_to_counter(estimator, &verdict, reading, &derivation);
    } else {
        tie_to_average(estimator, reading.time_s, &derivation);
        /* A counter that is caught astray began to stray before, and the curve followed it. */
        if (verdict.state != COUNTER_JUMPED)
            derivation.disputed_j += shape_correct(shape, -estimator->followed_j, 0);
        estimator->followed_j = 0;
    }
    extend_curve(estimator, reading.time_s, &derivation);
    estimator->last = reading;
}

void interval_end_without_counter(struct estimator *estimator, double end_s, bool is_last)
{
    struct shape *shape = &estimator->shape;
    shape_build(shape, &estimator->instant, &estimator->power, estimator_done_s(estimator), end_s);
    struct derivation derivation = {.counter_j = NAN};
    /* The next counter reading is not due yet, so this is no failure of the counter. */
    derivation.by_counter =
        is_last && estimator->counting && !estimator->counter_failing &&
        (estimator->check.state == COUNTER_SOUND || estimator->reference == REFERENCE_COUNTER);
    if (derivation.by_counter && !estimator->power.started && estimator->mean_power_w > 0 &&
        shape->length_s <= estimator->power.max_step_s)
        shape_bridge(shape, estimator->mean_power_w, 0, estimator->channel->counter_period_s);
    else
        tie_to_average(estimator, end_s, &derivation);
    estimator->counting = false;
    extend_curve(estimator, end_s, &derivation);
}
