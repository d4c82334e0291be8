/* One channel over any number of stretches of time, in a form that adds up. */
#pragma once

#include "model/summary.h"
#include "timeline/curve.h"
#include "timeline/status.h"

/* Empty when zeroed. */
struct tally {
    double curve[CURVE_FIGURES_END]; /* the rise of each column; the time column is the duration */
    double status[STATUS_WIDTH];
    double uncertainty_j;
};

/* Adds a share of `more`. */
void tally_add(struct tally *tally, const struct tally *more, double share);
struct figures tally_figures(const struct tally *tally, const struct channel *channel);
