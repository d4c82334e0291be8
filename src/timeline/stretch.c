#include "timeline/stretch.h"

#include "base/extremes.h"

#include <math.h>

#define SPARSE_STEP_S 0.3
#define LOOK_BACK_S 1.0
/* From one stretch to the next. A fault is caught within a few. */
#define TAKEN_MEMORY 0.8
#define STRETCHES_TO_CONVICT 2

static const struct trace *main_trace(const struct fold *fold)
{
    return shape_is_sharp(&fold->shape) ? &fold->instant : &fold->power;
}

static enum shape_trust trust_in_shape(const struct fold *fold, const struct evidence *evidence,
                                       double end_s, bool blurred)
{
    const struct trace *trace = main_trace(fold);
    double step_s = trace_survey(trace, fold_done_s(fold), end_s).step_s;
    bool sees_all = trace_observed_share(trace, step_s) >= SEES_ALL_SHARE;
    if (blurred || fold->was_blurred)
        return SHAPE_IS_BLURRED;
    if (fold->shape.gap_s > 0 || (!sees_all && step_s > SPARSE_STEP_S))
        return SHAPE_IS_SPARSE;
    bool hides = trace_is_smeared(trace) && evidence->hidden_j > 0;
    if (sees_all && !hides)
        return SHAPE_SEES_ALL;
    struct survey survey = trace_survey(trace, fold_done_s(fold) - LOOK_BACK_S, end_s);
    bool steady = survey.covered_s > LOOK_BACK_S &&
                  survey.range_w < STEADY_RANGE * survey.energy_j / survey.covered_s;
    return steady ? SHAPE_LOOKS_STEADY : SHAPE_MAY_MISS;
}

/* With no counter to believe, the long average still keeps instant power from aliasing. */
static void tie_to_average(struct fold *fold, double end_s, struct provenance *provenance)
{
    struct shape *shape = &fold->shape;
    struct survey average = {0};
    if (shape_is_sharp(shape) && trace_is_smeared(&fold->power) && shape->gap_s == 0)
        average = trace_survey(&fold->power, fold_done_s(fold), end_s);
    if (average.covered_s == 0 || average.covered_s < shape->length_s - 1e-6) {
        fold->reference = REFERENCE_NONE;
        return;
    }
    double mean_w = average.energy_j / shape->length_s;
    double slack_j = fold->power.timing.period_s * mean_w / 2;
    if (fold->reference != REFERENCE_AVERAGE) {
        double at_begin_j = slack_j + trace_smear_j(&fold->power, fold_done_s(fold));
        anchor_set(&fold->anchor, (struct band){-at_begin_j, at_begin_j});
    }
    slack_j += trace_smear_j(&fold->power, end_s);
    double window_s = fold->power.timing.window_s;
    if (end_s > fold->power.last_read_s - window_s / 2)
        slack_j += trace_survey(&fold->instant, end_s - window_s, end_s).range_w * window_s / 2;
    anchor_pull(&fold->anchor, shape, average.energy_j, (struct band){-slack_j, slack_j},
                SHAPE_MAY_MISS);
    fold->reference = REFERENCE_AVERAGE;
    provenance->anchored = true;
    provenance->band_j = 2 * slack_j;
}

/* The time that sparse readings missed, though the sensor had news of it. */
static double unwatched_s(const struct fold *fold, double end_s)
{
    double period_s = fold->power.timing.period_s;
    if (period_s == 0)
        return 0;
    struct survey survey = trace_survey(&fold->power, fold_done_s(fold), end_s);
    double share = trace_observed_share(&fold->power, survey.step_s);
    bool sparse = survey.step_s > SPARSE_STEP_S && survey.step_s > 2 * period_s;
    return sparse && share < SEES_ALL_SHARE ? (1 - share) * survey.covered_s : 0;
}

static void extend_curve(struct fold *fold, double end_s, const struct provenance *provenance)
{
    const struct shape *shape = &fold->shape;
    fold->out_of_memory |= shape->out_of_memory;
    fold->findings.length_s += shape->length_s;
    if (!provenance->by_counter)
        fold->findings.unwatched_s += unwatched_s(fold, end_s);
    for (size_t i = 0; i < shape->pieces.count; i++) {
        curve_extend(&fold->row, shape, i, provenance);
        fold->out_of_memory |= !LIST_APPEND(&fold->rows, fold->row);
    }
    fold->row.at[ROW_TIME_S] = end_s;
    if (shape->energy_j > 0)
        fold->mean_power_w = shape->energy_j / shape->length_s;
    trace_forget(&fold->power, end_s - LOOK_BACK_S);
    trace_forget(&fold->instant, end_s - LOOK_BACK_S);
}

static void keep_findings(struct fold *fold, struct judgement judgement, double previous_length_s)
{
    struct findings *findings = &fold->findings;
    if (judgement.verdict != COUNTER_SUSPECT)
        findings->verdict_s[judgement.verdict] += fold->shape.length_s;
    if (judgement.drops_suspect)
        findings->verdict_s[COUNTER_SUSPECT] += previous_length_s;
    if (judgement.verdict == COUNTER_TRUSTED && fold->power.cells.count > 0)
        findings->bridged_s += fold->shape.gap_s;
    findings->disputed_j += fabs(judgement.disputed_j);
    bool low = judgement.verdict == COUNTER_TOO_LOW && shape_is_sharp(&fold->shape);
    fold->low_stretches = low ? fold->low_stretches + 1 : 0;
    findings->counter_disturbed |= fold->low_stretches >= STRETCHES_TO_CONVICT;
}

static void start_counting(struct fold *fold, struct counter_reading reading, double band_j)
{
    fold->counting = true;
    fold->last = reading;
    fold->last_band_j = band_j;
    fold->was_blurred = shape_is_blurred_at(fold, reading.time_s, band_j);
}

/* Corrects a stretch for which the counter is believed. */
static void tie_to_counter(struct fold *fold, const struct evidence *evidence,
                           struct counter_reading reading)
{
    struct shape *shape = &fold->shape;
    double read_s = shape->length_s - shape->gap_s;
    if (read_s < COMPARABLE_SHARE * shape->length_s) {
        shape_bridge(shape, greater(evidence->counter_j - shape->energy_j, 0) / shape->gap_s,
                     fold->channel->counter_period_s);
        shape_correct(shape, evidence->counter_j - shape->energy_j);
        fold->reference = REFERENCE_NONE;
        return;
    }
    shape_bridge(shape, shape->energy_j / read_s, fold->channel->counter_period_s);
    if (fold->reference != REFERENCE_COUNTER)
        anchor_set(&fold->anchor, (struct band){0, fold->last_band_j});
    bool blurred = shape_is_blurred_at(fold, reading.time_s, evidence->stale_j);
    anchor_pull(&fold->anchor, shape, evidence->counter_j, (struct band){0, evidence->stale_j},
                trust_in_shape(fold, evidence, reading.time_s, blurred));
    fold->reference = REFERENCE_COUNTER;
}

static void believe_counter(struct fold *fold, const struct evidence *evidence,
                            struct counter_reading reading, struct provenance *provenance)
{
    const struct shape *shape = &fold->shape;
    double read_j = shape->energy_j;
    double explicable_j = shape->doubt_j + shape->unseen_j + evidence->stale_j + fold->last_band_j;
    tie_to_counter(fold, evidence, reading);
    double taken_j = read_j - shape->energy_j;
    double step_s = trace_survey(main_trace(fold), fold_done_s(fold), reading.time_s).step_s;
    if (step_s > SPARSE_STEP_S)
        shape_admit_burst(&fold->shape, fabs(taken_j) - evidence->stale_j / 2);
    fold->taken_j = greater(TAKEN_MEMORY * fold->taken_j + taken_j, 0);
    /* Under a changing load, a dip of the counter looks like a pause that the sensor missed. */
    if (!evidence->sees_all && evidence->dense && taken_j > explicable_j)
        provenance->disputed_j = greater(provenance->disputed_j, taken_j);
    double mean_w = shape->energy_j / shape->length_s;
    provenance->band_j =
        evidence->stale_j > 0 ? evidence->stale_j : fold->channel->counter_period_s * mean_w;
    provenance->anchored = provenance->by_counter = true;
}

/* A counter that is caught falling behind began to before, and the curve followed it down. */
static void give_back(struct fold *fold, enum verdict verdict, struct provenance *provenance)
{
    bool fell_behind = verdict == COUNTER_STUCK || verdict == COUNTER_TOO_LOW;
    if (fell_behind && fold->taken_j > 0 && fold->shape.energy_j > 0)
        provenance->disputed_j += shape_correct(&fold->shape, fold->taken_j);
    fold->taken_j = 0;
}

void stretch_end_at_counter(struct fold *fold, struct counter_reading reading)
{
    if (!fold->counting) {
        if (reading.time_s > fold_done_s(fold))
            stretch_end_without_counter(fold, reading.time_s, false);
        double band_j = counter_stale_j(fold, reading);
        counter_check_start(&fold->check, band_j, trace_smear_j(&fold->power, reading.time_s),
                            trace_burst_smear_j(&fold->power, reading.time_s));
        start_counting(fold, reading, band_j);
        return;
    }
    if (reading.time_s <= fold_done_s(fold))
        return;
    struct shape *shape = &fold->shape;
    double previous_length_s = shape->length_s;
    shape_build(shape, &fold->instant, &fold->power, fold_done_s(fold), reading.time_s);
    struct evidence evidence = gather_evidence(fold, reading);
    struct judgement judgement = counter_check_judge(&fold->check, &evidence);
    keep_findings(fold, judgement, previous_length_s);
    if (judgement.drops_suspect)
        fold->reference = REFERENCE_NONE;

    struct provenance provenance = {
        .counter_j = judgement.verdict == COUNTER_JUMPED ? NAN : evidence.counter_j,
        .disputed_j = judgement.disputed_j,
    };
    /* A counter that has never moved proves nothing, least of all that the energy is zero. */
    bool has_energy = evidence.counter_j > 0 || shape->energy_j > 0 || fold->mean_power_w > 0;
    if (judgement.verdict == COUNTER_TRUSTED && has_energy) {
        believe_counter(fold, &evidence, reading, &provenance);
    } else if (judgement.verdict == COUNTER_SUSPECT && fold->reference == REFERENCE_COUNTER) {
        anchor_defer(&fold->anchor, shape, evidence.counter_j);
    } else {
        tie_to_average(fold, reading.time_s, &provenance);
        give_back(fold, judgement.verdict, &provenance);
    }
    extend_curve(fold, reading.time_s, &provenance);
    start_counting(fold, reading, evidence.stale_j);
}

void stretch_end_without_counter(struct fold *fold, double end_s, bool is_last)
{
    struct shape *shape = &fold->shape;
    shape_build(shape, &fold->instant, &fold->power, fold_done_s(fold), end_s);
    struct provenance provenance = {.counter_j = NAN};
    /* The next counter reading is not due yet, so this is no failure of the counter. */
    provenance.by_counter = is_last && fold->counting && !fold->counter_failing &&
                            fold->check.last_verdict == COUNTER_TRUSTED;
    if (provenance.by_counter && shape->gap_s > 0 && !fold->power.started &&
        fold->mean_power_w > 0 && shape->length_s <= fold->power.max_step_s)
        shape_bridge(shape, fold->mean_power_w, fold->channel->counter_period_s);
    else
        tie_to_average(fold, end_s, &provenance);
    fold->counting = false;
    extend_curve(fold, end_s, &provenance);
}
