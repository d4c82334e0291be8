#include "tools/run/tune/tuner.h"

#include "base/clock.h"
#include "base/extremes.h"
#include "control/clock_check.h"

#include <stdlib.h>

/* The thresholds are judgements, checked on the jobs of tests/unit/test_tuner.c. */

/* A trial spans some 15 updates of a sensor, and enough steps to show how they scatter. */
#define LEAST_TRIAL_S 1.5
#define LEAST_TRIAL_STEPS 8
/* Uneven steps get longer trials, until one's time is known this well. */
#define MOST_TRIAL_SCATTER 0.02
#define MOST_LENGTHENING 8
#define MOST_DOUBLINGS 4
/* A search takes at most this many trials' lengths, which is 48 s for short steps. */
#define SEARCH_TRIAL_LENGTHS 32
#define TRIALS_PER_ROUND 3 /* the last is of the default */

/* Warm-up is over once two spans agree this well, or after so many that none ever will. */
#define STEADY_CHANGE 0.05
#define MOST_WARM_UP_SPANS 10
/* A step that is late by this share of a trial, and by a whole step, is a hiccup. */
#define HICCUP_SHARE 0.1
/* With no step for this many trials' lengths, the job is doing something that was not tuned. */
#define PAUSE_TRIAL_LENGTHS 2

/* The steps have changed if spans in a row differ this much from what was measured. */
#define SEARCH_CHANGE 0.1
#define SEARCH_SPANS_TO_CHANGE 2
#define HELD_TIME_CHANGE 0.04
#define HELD_POWER_CHANGE 0.1
#define HELD_DEVIATIONS 3
#define HELD_SPANS_TO_CHANGE 3
/* It gives up after so many spans in a row that cannot be judged. */
#define MOST_UNKNOWN_SPANS 5

/* Where this much may be forgone it looks again, with longer trials: after a while, or at once. */
#define NOTABLE_FORGONE 0.02
#define LARGE_FORGONE 0.1
#define HOLD_PER_SEARCH 10
/* It rests after this many searches in a row that did not last, for up to an hour or so. */
#define WASTED_SEARCHES_TO_REST 3
#define MOST_REST_DOUBLINGS 6

#define SEARCH_TICK_NS (25 * NS_PER_MS)
#define CALM_TICK_NS (250 * NS_PER_MS)

static void enter(struct tuner *tuner, enum tuner_state state, int64_t now_ns)
{
    tuner->state = state;
    tuner->state_ns = now_ns;
    tuner->look_ns = 0;
    tuner->unexpected_spans = tuner->pauses = tuner->warm_up_spans = 0;
}

/* 0 after a failure. */
static int64_t apply(struct tuner *tuner, double value)
{
    int64_t applied_ns =
        tuner->hooks.apply(tuner->hooks.self, ladder_value_to_set(&tuner->ladder, value));
    if (applied_ns == 0)
        tuner->state = TUNER_FAILED;
    return applied_ns;
}

/* How long a new setting takes to act, and to show in the readings. */
static double settle_time_s(enum setting_part part)
{
    /* A power limit acts through the clock, by feedback on a reading that takes time too. */
    return part == SETS_CLOCK ? CLOCK_SWITCH_S : 2 * CLOCK_SWITCH_S;
}

static void begin_span_at(struct tuner *tuner, double value)
{
    bool is_new = value != (tuner->is_paused ? tuner->ladder.values[0] : tuner->value);
    int64_t ready_ns =
        is_new ? apply(tuner, value) + s_to_ns(settle_time_s(tuner->outcome.part)) : 0;
    tuner->value = value;
    tuner->is_paused = false;
    span_begin(&tuner->span, tuner->plan, ready_ns);
    tuner->last_moves = (struct counter_moves){0};
}

static void warm_up(struct tuner *tuner, int64_t now_ns)
{
    enter(tuner, TUNER_WARMING_UP, now_ns);
    tuner->previous.work = 0;
    tuner->plan = (struct span_plan){LEAST_TRIAL_STEPS, LEAST_TRIAL_S, .most_s = INFINITY};
    begin_span_at(tuner, tuner->ladder.values[0]);
}

static void move_to_rung(struct tuner *tuner, size_t rung, int64_t now_ns)
{
    tuner->stays_s[tuner->rung] += ns_to_s(now_ns - tuner->rung_ns);
    tuner->rung = rung;
    tuner->rung_ns = now_ns;
}

/* `decision` is NULL for one that is given up. */
static void end_search(struct tuner *tuner, const struct decision *decision, int64_t now_ns)
{
    move_to_rung(tuner, 0, now_ns);
    tuner->last_search_s = ns_to_s(now_ns - tuner->state_ns);
    if (tuner->search.count > 0)
        outcome_add_search(&tuner->outcome, &tuner->search, tuner->stays_s, decision, now_ns);
    tuner->search.count = 0;
}

/* A job that keeps changing would otherwise spend its life in trials. */
static void take_change(struct tuner *tuner, int64_t now_ns)
{
    bool has_lasted =
        tuner->state == TUNER_HOLDING && ns_to_s(now_ns - tuner->state_ns) > tuner->last_search_s;
    if (tuner->state == TUNER_SEARCHING)
        end_search(tuner, NULL, now_ns);
    tuner->wasted_searches = has_lasted ? 0 : tuner->wasted_searches + 1;
    tuner->doublings = has_lasted ? 0 : tuner->doublings;
    warm_up(tuner, now_ns);
    if (tuner->wasted_searches < WASTED_SEARCHES_TO_REST || tuner->state == TUNER_FAILED)
        return;
    enter(tuner, TUNER_RESTING, now_ns);
    double rest_s =
        SEARCH_TRIAL_LENGTHS * tuner->trial_s *
        exp2(fmin(1 + tuner->wasted_searches - WASTED_SEARCHES_TO_REST, MOST_REST_DOUBLINGS));
    tuner->look_ns = now_ns + s_to_ns(rest_s);
}

/* Every trial has the same number of steps, so a pattern in them falls alike in each. */
static void plan_trials(struct tuner *tuner)
{
    const struct span *span = &tuner->span;
    double lengthening =
        confined(pow(span_scatter(span) / MOST_TRIAL_SCATTER, 2), 1, MOST_LENGTHENING);
    double cycle_s = span_length_s(span) / span->steps;
    double steps = round(span->steps * lengthening * exp2(tuner->doublings));
    tuner->trial_s = steps * cycle_s;
    tuner->plan = (struct span_plan){
        .least_steps = steps,
        .most_s = 2 * tuner->trial_s,
        .s_per_work = span_length_s(span) / span->work,
        .hiccup_s = fmax(HICCUP_SHARE * tuner->trial_s, fmax(cycle_s, span_mean_step_s(span))),
    };
}

static double trial_change(const struct tuner *tuner, const struct measured_trial *from,
                           const struct measured_trial *to, enum metric metric)
{
    return trial_metric(to, metric, tuner->goal) - trial_metric(from, metric, tuner->goal);
}

static void take_warm_up_span(struct tuner *tuner, const struct measured_trial *trial,
                              int64_t now_ns)
{
    double allowed = fmax(STEADY_CHANGE, 2 * span_scatter(&tuner->span));
    bool is_steady = tuner->previous.work > 0 &&
                     fabs(trial_change(tuner, &tuner->previous, trial, METRIC_TIME)) <= allowed;
    tuner->previous = *trial;
    if (is_steady || ++tuner->warm_up_spans >= MOST_WARM_UP_SPANS) {
        plan_trials(tuner);
        enter(tuner, TUNER_SEARCHING, now_ns);
        tuner->search = (struct search){&tuner->ladder, .goal = tuner->goal};
        tuner->rung_ns = now_ns;
        memset(tuner->stays_s, 0, sizeof tuner->stays_s);
    }
    begin_span_at(tuner, tuner->value);
}

static bool differs_from_its_rung(const struct tuner *tuner, const struct measured_trial *trial)
{
    const struct search *search = &tuner->search;
    for (size_t i = search->count; i-- > 0;) {
        const struct measured_trial *earlier = &search->trials[i];
        if (earlier->rung == trial->rung)
            return fabs(trial_change(tuner, earlier, trial, METRIC_TIME)) > SEARCH_CHANGE ||
                   fabs(trial_change(tuner, earlier, trial, METRIC_ENERGY)) >
                       fmax(SEARCH_CHANGE, earlier->uncertainty + trial->uncertainty);
    }
    return false;
}

static bool has_time_for_a_round(const struct tuner *tuner, int64_t now_ns)
{
    double spent_s = ns_to_s(now_ns - tuner->state_ns);
    double round_s = TRIALS_PER_ROUND * spent_s / (double)tuner->search.count;
    return spent_s + round_s <= SEARCH_TRIAL_LENGTHS * tuner->trial_s &&
           tuner->search.count + TRIALS_PER_ROUND <= MAX_SEARCH_TRIALS;
}

static void hold(struct tuner *tuner, int64_t now_ns)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        tuner->expected[metric] = search_expect(&tuner->search, tuner->decision.position, metric);
    end_search(tuner, &tuner->decision, now_ns);
    enter(tuner, TUNER_HOLDING, now_ns);
    double forgone = tuner->decision.forgone;
    double wait_s = forgone > LARGE_FORGONE ? 0 : HOLD_PER_SEARCH * tuner->last_search_s;
    if (forgone > NOTABLE_FORGONE && tuner->doublings < MOST_DOUBLINGS)
        tuner->look_ns = now_ns + s_to_ns(wait_s);
    begin_span_at(tuner, tuner->decision.position.value);
}

static void take_trial(struct tuner *tuner, const struct measured_trial *trial, int64_t now_ns)
{
    struct search *search = &tuner->search;
    if (differs_from_its_rung(tuner, trial)) {
        if (++tuner->unexpected_spans >= SEARCH_SPANS_TO_CHANGE)
            take_change(tuner, now_ns);
        else
            begin_span_at(tuner, tuner->value);
        return;
    }
    tuner->unexpected_spans = 0;
    search->trials[search->count++] = *trial;
    search_refit(search);
    /* Only after the default, so that every other trial lies between two of those. */
    if (trial->rung == 0 && search->count > 1) {
        tuner->decision = search_decide(search);
        if (tuner->decision.is_settled || !has_time_for_a_round(tuner, now_ns)) {
            hold(tuner, now_ns);
            return;
        }
    }
    move_to_rung(tuner, search->count % TRIALS_PER_ROUND ? search_next_rung(search) : 0, now_ns);
    begin_span_at(tuner, tuner->ladder.values[tuner->rung]);
}

static void take_held_span(struct tuner *tuner, const struct measured_trial *trial, int64_t now_ns)
{
    const struct drift_fit *fits = tuner->search.fits;
    double time = trial_metric(trial, METRIC_TIME, tuner->goal) - tuner->expected[METRIC_TIME];
    double power =
        trial_metric(trial, METRIC_ENERGY, tuner->goal) - tuner->expected[METRIC_ENERGY] - time;
    int side = 0;
    if (fabs(time) > fmax(HELD_TIME_CHANGE, HELD_DEVIATIONS * fits[METRIC_TIME].deviation))
        side = COMPARE(time, 0);
    else if (fabs(power) > fmax(HELD_POWER_CHANGE + trial->uncertainty,
                                HELD_DEVIATIONS * fits[METRIC_ENERGY].deviation))
        side = COMPARE(power, 0);
    tuner->unexpected_spans =
        side * tuner->unexpected_spans > 0 ? tuner->unexpected_spans + side : side;
    if (abs(tuner->unexpected_spans) >=
        (fabs(time) > SEARCH_CHANGE ? SEARCH_SPANS_TO_CHANGE : HELD_SPANS_TO_CHANGE))
        take_change(tuner, now_ns);
    else
        begin_span_at(tuner, tuner->value);
}

static void take_span(struct tuner *tuner, int64_t now_ns)
{
    const struct span *span = &tuner->span;
    double powers_w[MAX_CHANNELS];
    for (size_t i = 0; i < tuner->counters.count; i++)
        powers_w[i] = counter_mean_power_w(&tuner->first_moves, &tuner->last_moves, i);
    struct portion energy = tuner->hooks.measure(tuner->hooks.self, span->time, powers_w);
    struct measured_trial trial = {tuner->rung,     span->time,
                                   span->steps,     span->work,
                                   energy.energy_j, energy.uncertainty_j / energy.energy_j};
    tuner->pauses = 0;
    tuner->unknown_spans = trial.energy_j > 0 && trial.work > 0 ? 0 : tuner->unknown_spans + 1;
    if (tuner->unknown_spans >= MOST_UNKNOWN_SPANS) {
        tuner_end(tuner, now_ns);
        tuner->state = TUNER_FAILED;
    } else if (tuner->unknown_spans > 0) {
        begin_span_at(tuner, tuner->value);
    } else if (tuner->state == TUNER_WARMING_UP) {
        take_warm_up_span(tuner, &trial, now_ns);
    } else if (tuner->state == TUNER_SEARCHING) {
        take_trial(tuner, &trial, now_ns);
    } else {
        take_held_span(tuner, &trial, now_ns);
    }
}

/* Whatever the job does without steps runs at the default. Returns whether it is paused. */
static bool follow_pauses(struct tuner *tuner, int64_t now_ns)
{
    bool is_stepping =
        ns_to_s(now_ns - tuner->last_step_ns) <= PAUSE_TRIAL_LENGTHS * tuner->trial_s;
    if (!is_stepping && !tuner->is_paused) {
        tuner->is_paused = true;
        tuner->paused_ns = now_ns;
        if (tuner->value != tuner->ladder.values[0])
            apply(tuner, NAN);
    } else if (is_stepping && tuner->is_paused) {
        tuner->state_ns += now_ns - tuner->paused_ns;
        tuner->rung_ns += now_ns - tuner->paused_ns;
        /* Two pauses with no span between are not pauses, but longer steps. */
        if (++tuner->pauses >= 2)
            take_change(tuner, now_ns);
        else
            begin_span_at(tuner, tuner->value);
    }
    return tuner->is_paused;
}

/* False while it waits for a counter to move. */
static bool time_counters(struct tuner *tuner, int64_t now_ns)
{
    const struct span *span = &tuner->span;
    if (tuner->first_moves_of_ns != span->time.begin_ns) {
        tuner->first_moves_of_ns = span->time.begin_ns;
        tuner->first_moves = (struct counter_moves){0};
    }
    return span->time.begin_ns == 0 ||
           (counter_moves_poll(&tuner->first_moves, tuner->counters, now_ns) &&
            (!span->is_closed || counter_moves_poll(&tuner->last_moves, tuner->counters, now_ns)));
}

void tuner_begin(struct tuner *tuner)
{
    tuner->value = tuner->ladder.values[0];
    warm_up(tuner, tuner->outcome.start_ns);
}

void tuner_take_step(struct tuner *tuner, const struct step *step)
{
    tuner->last_step_ns = later_ns(tuner->last_step_ns, step->end_ns);
    span_take(&tuner->span, step);
}

int64_t tuner_update(struct tuner *tuner, int64_t now_ns)
{
    if (tuner->state != TUNER_FAILED && tuner->look_ns && now_ns >= tuner->look_ns) {
        tuner->doublings += tuner->doublings < MOST_DOUBLINGS;
        warm_up(tuner, now_ns);
    }
    if (tuner->state == TUNER_RESTING || tuner->state == TUNER_FAILED ||
        (tuner->state != TUNER_WARMING_UP && follow_pauses(tuner, now_ns)))
        return CALM_TICK_NS;
    if (tuner->state == TUNER_SEARCHING && !time_counters(tuner, now_ns))
        return COUNTER_POLL_NS;
    if (span_is_final(&tuner->span, now_ns))
        take_span(tuner, now_ns);
    return tuner->state == TUNER_SEARCHING ? SEARCH_TICK_NS : CALM_TICK_NS;
}

void tuner_end(struct tuner *tuner, int64_t now_ns)
{
    if (tuner->search.count > 0)
        end_search(tuner, NULL, tuner->is_paused ? tuner->paused_ns : now_ns);
}
