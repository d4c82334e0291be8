/*
 * Finds the best setting from a job's steps, holds it, and looks again if the steps change. It
 * reads no clock and calls no driver. docs/reference/method.md gives the method.
 */
#pragma once

#include "model/summary.h"
#include "tools/run/tune/counter_timing.h"
#include "tools/run/tune/outcome.h"
#include "tools/run/tune/span.h"

/* How it reaches the GPUs. */
struct tuner_hooks {
    /* NaN is the default. Returns when it came into force, or 0 if it failed. */
    int64_t (*apply)(void *self, double value);
    /* NaN if some of it is unknown. It takes each counter's mean power where that is known. */
    struct portion (*measure)(void *self, struct interval time, const double *counter_power_w);
    void *self;
};

enum tuner_state {
    TUNER_WARMING_UP,
    TUNER_SEARCHING,
    TUNER_HOLDING,
    TUNER_RESTING, /* at the default, after searches that came to nothing */
    TUNER_FAILED,  /* a hook did */
};

/* Set the first part, zero the rest, and call tuner_begin(). It must not move afterwards. */
struct tuner {
    struct ladder ladder;
    struct tuning_goal goal;
    struct tuner_hooks hooks;
    struct counter_reader counters;
    struct tuning_outcome outcome;

    enum tuner_state state;
    int64_t state_ns;     /* when that began */
    int64_t look_ns;      /* when to search again whatever the steps do, or 0 */
    int64_t last_step_ns; /* the end of the newest, or 0 */
    double value;         /* what is wanted, which is in force unless it is paused */
    bool is_paused;
    int64_t paused_ns;
    int pauses;           /* since the last whole span */
    int unexpected_spans; /* in a row; negative if they were below what was expected */
    int warm_up_spans;    /* that were not yet steady */
    int unknown_spans;    /* in a row, whose energy or work is unknown */
    int wasted_searches;  /* in a row, whose result did not last */
    int doublings;        /* of the trials' length */
    double last_search_s;

    struct span span;
    struct span_plan plan;
    struct counter_moves first_moves, last_moves; /* of a trial */
    int64_t first_moves_of_ns;                    /* the beginning of the span that they are for */
    double trial_s;
    struct measured_trial previous; /* while warming up */
    struct search search;
    size_t rung;
    int64_t rung_ns; /* since when the search has been there */
    double stays_s[MAX_RUNGS];
    struct decision decision;
    double expected[METRIC_COUNT]; /* of a span while that is held */
};

void tuner_begin(struct tuner *tuner);
void tuner_take_step(struct tuner *tuner, const struct step *step);
/* After giving it the steps that have come. Returns how soon it should be called again. */
int64_t tuner_update(struct tuner *tuner, int64_t now_ns);
/* Gives up a search that is under way. It applies nothing. */
void tuner_end(struct tuner *tuner, int64_t now_ns);
