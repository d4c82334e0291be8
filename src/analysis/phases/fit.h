/*
 * Least squares for the mean power of each state, in sums that do not grow with the run:
 * equation 6. A sensor's timing is not quite as stated, so there is a set of sums for each of many
 * timings.
 */
#pragma once

#include "base/array.h"

#include <stdint.h>

#define MAX_STATES 48
#define FIT_LAGS 25
#define FIT_WIDTHS 13
#define FIT_TIMINGS (FIT_LAGS * FIT_WIDTHS)
/* Compilers work on two lags at once only if there is an even number. The spare is never read. */
#define LAG_ROOM (FIT_LAGS + FIT_LAGS % 2)

struct by_lag {
    double at[LAG_ROOM];
};

/* Empty when zeroed. */
struct fit {
    int state_count;
    /* For each state and width: its products with each state so far, then with power. */
    struct by_lag *sums;
    double count, weight, squares_w2; /* of the readings */
    double last_w, changes;           /* from one to the next */
};

/* The shares of one reading's window, at one width, that were spent in some states. */
struct shares {
    uint64_t states;              /* a bit for each */
    struct by_lag of[MAX_STATES]; /* by state; meaningless for all others */
};

struct fit_solution {
    double power_w[MAX_STATES];
    double covariance_w2[MAX_STATES][MAX_STATES];
};

/* A timing has the middle of a reading's window this much earlier, and its width times this. */
extern const struct by_lag fit_lags_s;
double fit_width(int width);

/* These return false when memory runs out. */
bool fit_add_state(struct fit *fit);
bool fit_copy(struct fit *copy, const struct fit *fit);
void fit_free(struct fit *fit);

/* A reading is added once, and then its shares at every width. */
void fit_add_reading(struct fit *fit, double power_w, double weight);
void fit_add_shares(struct fit *fit, int width, const struct shares *shares, double power_w,
                    double weight);
/* The same, where that state has all of the reading. */
void fit_add_one_state(struct fit *fit, int width, int state, double power_w, double weight);

struct fit_result {
    struct fit_solution best;
    struct fit_solution as_stated; /* with no doubt about the sensor's timing */
    double level_sd_w;             /* of the power of a state that filled every reading */
};

/* What the readings cannot tell stays at mean_w. No state draws more than most_w. */
void fit_solve(const struct fit *fit, double mean_w, double most_w, struct fit_result *result);
